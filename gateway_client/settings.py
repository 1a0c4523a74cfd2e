"""Hermes's settings, wherever they are kept."""

from __future__ import annotations

import asyncio
import os
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from gateway_client.home.paths import Home
from gateway_client.rules.secrets import mask
from gateway_client.rules.tree import Changes, Json, mapping

if TYPE_CHECKING:
    from gateway_client.home.config import ConfigFile
    from gateway_client.home.install import Hermes
    from gateway_client.rules.tasks import Abilities


class Settings(Protocol):
    """`LocalSettings` for this machine, `wire.rest.RemoteSettings` for another."""

    async def read(self) -> Json:
        """What the user has set, without Hermes's defaults, and with secrets masked."""

    async def preview(self, changes: Changes) -> str:
        """The diff that `write` would make, with secrets masked; empty if there is nothing to change."""

    async def write(self, changes: Changes) -> None:
        """Save the changes, or raise ConfigError with the reason."""

    async def abilities(self) -> Abilities:
        """What this Hermes understands. The first call may take seconds."""


class LocalSettings:
    """config.yaml in `home`. Without `hermes` to ask, abilities are the remembered or the assumed ones."""

    def __init__(self, home: Home, hermes: Hermes | None = None) -> None:
        self._home, self._hermes = home, hermes
        self._last: tuple[str, Json] = "", {}  # one save reads four times, and masking is most of a read

    @cached_property
    def file(self) -> ConfigFile:
        from gateway_client.home.config import ConfigFile  # with PyYAML, 15 ms that the first frame can do without

        return ConfigFile(self._home, self._hermes.env if self._hermes else os.environ)

    async def read(self) -> Json:
        return await asyncio.to_thread(self._read)

    async def preview(self, changes: Changes) -> str:
        return await asyncio.to_thread(self.file.preview, changes)

    async def write(self, changes: Changes) -> None:
        await asyncio.to_thread(self.file.edit, changes)

    async def abilities(self) -> Abilities:
        from gateway_client.home.abilities import ask_abilities, remembered_abilities

        if hermes := self._hermes:
            return await asyncio.to_thread(lambda: ask_abilities(hermes, self.file.read()))
        return remembered_abilities(self._home)

    def _read(self) -> Json:
        data, last = self.file.read(), self._last
        if (seen := repr(data)) != last[0]:
            last = self._last = seen, mapping(mask(data))
        return last[1]
