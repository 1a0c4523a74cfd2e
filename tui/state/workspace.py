"""One Hermes, local or remote, and what every screen and subcommand needs of it. Each part is made on first use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gateway_client.errors import ConfigError
from gateway_client.home.install import Hermes
from gateway_client.home.paths import Home
from gateway_client.rules.choice import Choice
from gateway_client.rules.tree import Json

if TYPE_CHECKING:
    from gateway_client.session.events import Listener
    from gateway_client.session.session import Session
    from gateway_client.settings import Settings
    from gateway_client.wire.gateway import Gateway
    from gateway_client.wire.remote import Remote
    from gateway_client.wire.transport import Transport
    from tui.state.launch import Launch
    from tui.state.models import Models


class Workspace:
    """Give it either `hermes` or `remote`."""

    def __init__(
        self,
        home: Home,
        cwd: Path,
        env: Mapping[str, str],
        *,
        hermes: Hermes | None = None,
        remote: Remote | None = None,
        keys_file: Path | None = None,
    ) -> None:
        self.home, self.cwd, self.env, self.hermes, self.remote = home, cwd, env, hermes, remote
        self.keys_file = keys_file
        self.config: Json = {}  # as last read, secrets masked
        self.config_error: ConfigError | None = None  # why the last read failed, if it did
        self.session: Session | None = None  # the chat's
        self.watchers: list[Callable[[], object]] = []  # told when config.yaml or the catalogue has changed
        self._early: Transport | None = None
        self._gateway: Gateway | None = None

    @cached_property
    def settings(self) -> Settings:
        if self.remote:
            from gateway_client.wire.rest import RemoteSettings

            return RemoteSettings(self.remote.url, self.remote.token)
        from gateway_client.settings import LocalSettings

        return LocalSettings(self.home, self.hermes)

    @cached_property
    def models(self) -> Models:
        from tui.state.models import Models

        return Models(self)

    async def reload(self) -> Json:
        """Read the settings again, as after a save. If they cannot be read, the last good ones stay."""
        try:
            config, self.config_error = await self.settings.read(), None
        except ConfigError as error:
            config, self.config_error = self.config, error
        if config != self.config:
            self.config = config
            self.changed()
        return config

    def changed(self) -> None:
        for watcher in list(self.watchers):
            watcher()

    def start_gateway(self) -> None:
        """Let a local gateway boot while we are still importing. `transport` hands it over."""
        self._early = self.transport() if self.hermes else None

    def transport(self) -> Transport:
        if early := self._early:
            self._early = None
            return early
        if self.hermes:
            from gateway_client.wire.child import ChildTransport

            return ChildTransport(self.hermes, self.cwd)
        from gateway_client.wire.websocket import WebSocketTransport

        assert self.remote
        return WebSocketTransport(self.remote)

    def open_session(self, launch: Launch, listener: Listener) -> Session:
        """Start the one conversation of this run. Call `reload` first."""
        from gateway_client.session.session import Session

        self.session = session = Session(
            self.transport,
            self.home,
            self.settings,
            cwd=str(self.cwd) if self.hermes else None,
            launch=launch.choice,
            listener=listener,
            catalogue=lambda: self.models.catalogue,
            config=self.config,
        )
        if launch.choice.model and not launch.choice.provider and not self.models.catalogue.known.listed:
            session.enqueue("finding the model's provider", self.models.refresh, opens=True)
        if launch.resume is not None:
            session.resume(launch.resume)
            if launch.choice != Choice():
                session.pick(launch.choice)
        return session

    async def call(self, method: str, **params: object) -> Json:
        """Call the chat's gateway or, where there is no chat, one started for the purpose."""
        if self.session:
            return await self.session.call(method, **params)
        from gateway_client.wire.gateway import Gateway

        self._gateway = self._gateway or Gateway(self.transport())
        return await self._gateway.call(method, **params)

    async def restart_gateway(self) -> None:
        """So that it reads .env again. The chat's does so in its turn."""
        if self.session:
            self.session.restart()
        elif gateway := self._gateway:
            self._gateway = None
            await gateway.close()

    async def close(self) -> None:
        for part in (self.session, self._gateway):
            if part:
                await part.close()
        if self._early:
            await self.transport().close(gently=False)
