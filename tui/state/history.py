"""What the user has typed before, kept between runs."""

from __future__ import annotations

import contextlib

from gateway_client.errors import StoreError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import Json, sequence

MAX_CHARACTERS = 2_000_000  # in all; the oldest entries go first
MAX_ENTRIES = 500


class History:
    def __init__(self, home: Home) -> None:
        self._store = Store(home.data / "history.json", valid=_is_sound)

    def read(self) -> list[str]:
        return sequence(self._store.read(), "entries")

    def add(self, text: str) -> None:
        """Keys are left out. A history that cannot be saved is not worth a message."""

        def append(content: Json) -> None:
            entries = [*(old for old in sequence(content, "entries") if old != kept), kept][-MAX_ENTRIES:]
            while sum(map(len, entries)) > MAX_CHARACTERS:
                del entries[0]
            content["entries"] = entries

        if text.strip() and len(text) <= MAX_CHARACTERS:
            kept = redact(text, code=True)
            with contextlib.suppress(StoreError):
                self._store.update(append)


def _is_sound(content: Json) -> bool:
    return all(isinstance(entry, str) for entry in sequence(content, "entries"))
