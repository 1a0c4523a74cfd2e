"""The app's knowledge of models: the last known catalogue at once, and a fresh one as answers come in."""

from __future__ import annotations

import asyncio
import contextlib
import time
from functools import cached_property
from typing import TYPE_CHECKING

from gateway_client.accounts import Accounts
from gateway_client.catalogue import Catalogue, Known
from gateway_client.errors import DialError
from gateway_client.home.models_dev import ModelsDev
from gateway_client.rules.choice import Choice, Route
from gateway_client.rules.providers import Models as Served
from gateway_client.rules.providers import endpoints, same_server
from gateway_client.rules.secrets import redact
from gateway_client.survey import LocalServer, Target, is_offline, local_servers, survey, target_of
from tui.state.saved import Saved

if TYPE_CHECKING:
    from tui.state.workspace import Workspace

_FRESH_SECONDS = 60
_LOCAL_SECONDS = 1.5


class Models:
    """The workspace's watchers are told whenever the catalogue, the local servers or the state of loading change."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.problem = ""
        """Why the gateway's list could not be had."""
        self.unreachable: dict[str, str] = {}
        """The user's endpoints that gave no list, by slug, with the reason."""
        self._found: dict[str, LocalServer] = {}
        self._catalogue: Catalogue | None = None
        self._asked = self._answered = self._waiting = 0
        self._asked_at = 0.0
        self._explored: float | None = None

    @cached_property
    def accounts(self) -> Accounts:
        workspace = self._workspace
        return Accounts(workspace.home, workspace.call, local=workspace.hermes is not None)

    @cached_property
    def saved(self) -> Saved:
        saved = Saved(self._workspace.home)
        saved.reload()
        return saved

    @property
    def catalogue(self) -> Catalogue:
        """Always there, from our cache and the workspace's config if from nothing else."""
        config, home = self._workspace.config, self._workspace.home
        if self._catalogue is None:
            self._catalogue = Catalogue(config, Known.read(home), ModelsDev(home))
        elif self._catalogue.config is not config:
            if self._catalogue.config != config:
                self._catalogue = Catalogue(config, self._catalogue.known, self._catalogue.models_dev)
            self._catalogue.config = config
        return self._catalogue

    @property
    def loading(self) -> bool:
        """Whether the gateway's list is on its way."""
        return self._waiting > 0 or not self._asked

    @property
    def local_servers(self) -> list[LocalServer]:
        """Those that run on this machine, and that Hermes does not know yet."""
        urls = [provider.url for provider in self.catalogue.connected]
        return [server for server in self._found.values() if not any(same_server(server.url, url) for url in urls)]

    def warnings(self, route: Route, context_used: int) -> list[str]:
        return self.catalogue.facts(route).warnings(context_used)

    def remember(self, choice: Choice, fast: bool) -> None:
        """Note a confirmed switch. It is only a convenience, so failing to save it is no error."""
        route = self.catalogue.canonical(choice.route)
        with contextlib.suppress(DialError):
            self.saved.remember(choice._replace(provider=route.provider), fast)

    async def refresh(self, *, force: bool = False) -> None:
        """Ask the gateway. A failure leaves the last known list, and its reason in `problem`."""
        turn = self._asked = self._asked + 1
        self._asked_at = time.monotonic()
        self._waiting += 1
        try:
            self._workspace.changed()
            listed = await self.accounts.providers(refresh=force)
            if turn > self._answered:  # replies arrive out of order
                self._answered, self.problem = turn, ""
                await self._learn(self.catalogue.known._replace(listed=listed))
        except DialError as error:
            self.problem = redact(str(error))
        finally:
            self._waiting -= 1
            self._workspace.changed()
        if turn == 1 and self._explored is None and self.catalogue.models_dev.behind_hermes:
            await self._survey({}, {}, fetch=False)

    async def explore(self, *, force: bool = False) -> None:
        """Ask everyone, unless that was done a moment ago: the gateway, endpoints, local servers and models.dev."""
        if not force and not self.problem and self._explored and time.monotonic() - self._explored < _FRESH_SECONDS:
            return
        # The reply at start-up is fresh enough, but for prices, which newer gateways only have the second time.
        priced = any(not provider.endpoint and provider.auth != "virtual" for provider in self.catalogue.connected)
        stale = priced or self.problem or not self._asked or time.monotonic() - self._asked_at > _FRESH_SECONDS
        self._explored = time.monotonic()
        async with asyncio.TaskGroup() as group:
            if force or (stale and not self._waiting):
                group.create_task(self.refresh(force=force))
            env = self._workspace.env
            if not is_offline(env):
                own = await asyncio.to_thread(self._own_endpoints) if self.accounts.local else {}
                await self._survey(own, local_servers(env) if self.accounts.local else {}, fetch=True)
            elif self.catalogue.models_dev.behind_hermes:
                await self._survey({}, {}, fetch=False)

    async def learn_served(self, url: str, models: Served) -> None:
        known = self.catalogue.known
        await self._learn(known._replace(served={**known.served, redact(url): models}))

    def _own_endpoints(self) -> dict[str, Target]:
        """By slug, with their keys, which the workspace's copy of the config does not hold."""
        from dotenv import dotenv_values

        from gateway_client.home.config import ConfigFile

        home, env = self._workspace.home, self._workspace.env
        try:
            variables = {**env, **dotenv_values(home.dotenv, encoding="utf-8-sig")}
            return {own.slug: target_of(own, variables) for own in endpoints(ConfigFile(home, env).read())}
        except (DialError, OSError, UnicodeDecodeError):
            return {}

    async def _survey(self, own: dict[str, Target], local: dict[str, str], *, fetch: bool) -> None:
        home = self._workspace.home
        targets = {url: Target(url, seconds=_LOCAL_SECONDS) for url in local} | {t.url: t for t in own.values()}
        async with contextlib.aclosing(survey(home, self._workspace.env, [*targets.values()], fetch=fetch)) as answers:
            async for answer in answers:
                if not answer.url:
                    self._renew_models_dev()
                elif answer.url in local:
                    self._found.pop(answer.url, None)
                    if not answer.problem:
                        self._found[answer.url] = LocalServer(local[answer.url], answer.url, answer.models)
                for slug in (slug for slug, target in own.items() if target.url == answer.url):
                    self.unreachable[slug] = answer.problem
                    if not answer.problem and (provider := self.catalogue.provider(slug)):
                        await self.learn_served(provider.url, answer.models)
                self._workspace.changed()
        if self.catalogue.models_dev.behind_hermes:  # another process may have done the digesting
            self._renew_models_dev()

    def _renew_models_dev(self) -> None:
        self._catalogue = Catalogue(self.catalogue.config, self.catalogue.known, ModelsDev(self._workspace.home))
        self._workspace.changed()

    async def _learn(self, known: Known) -> None:
        old = self.catalogue
        if known != old.known:
            self._catalogue = Catalogue(old.config, known, old.models_dev)
            self._workspace.changed()
            await asyncio.to_thread(known.save, self._workspace.home)
