"""What we note of each conversation. Hermes does not always store its level, nor whether that was a pin."""

from __future__ import annotations

import asyncio
import contextlib
import os
from typing import NamedTuple

from gateway_client.errors import StoreError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.choice import Route
from gateway_client.rules.effort import read_level
from gateway_client.rules.setup import Setup
from gateway_client.rules.tree import Json, mapping, string

_KEPT = 500  # conversations


class Record(NamedTuple):
    setup: Setup
    level: str | None
    left_on: str  # the gateway's model and level, which differ from the above during a switch for one turn
    left_at: str | None
    ours: bool = True  # this client wrote it


class Records:
    def __init__(self, home: Home) -> None:
        self._store = Store(home.data / "conversations.json")
        self._writer = os.urandom(4).hex()

    async def read(self, key: str) -> Record | None:
        if not (entry := mapping(await asyncio.to_thread(self._store.read), "conversations", key)):
            return None
        pin, level, left_at = (read_level(entry.get(name)) for name in ("pin", "level", "left_at"))
        setup = Setup(Route(string(entry, "provider"), string(entry, "model")), pin, entry.get("fast") is True or None)
        return Record(setup, level, string(entry, "left_on"), left_at, entry.get("by") == self._writer)

    async def write(self, key: str, record: Record) -> None:
        (route, pin, fast), level, left_on, left_at, _ = record
        entry = {**route._asdict(), "pin": pin, "fast": fast, "level": level, "left_on": left_on, "left_at": left_at}

        def add(content: Json) -> None:
            older = [item for item in mapping(content, "conversations").items() if item[0] != key]
            content["conversations"] = dict([*older[1 - _KEPT :], (key, entry | {"by": self._writer})])

        with contextlib.suppress(StoreError):  # without it, a resumed level counts as a pin only if it differs
            await asyncio.to_thread(self._store.update, add)
