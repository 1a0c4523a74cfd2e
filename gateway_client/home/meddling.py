"""Taking back what the gateway does to config.yaml on the side.

Listing models makes Hermes write what it discovers into `custom_providers`, and disconnecting a provider makes it
delete other providers' keys that have the same value. Hermes 0.19 drops every comment as it does so.
"""

from __future__ import annotations

import asyncio
import contextlib
import stat
from collections.abc import AsyncIterator, Callable

from gateway_client.errors import ConfigError
from gateway_client.home.paths import Home
from gateway_client.home.store import locked, write_atomically
from gateway_client.rules.tree import REMOVE, Json, KeyPath, mapping, sequence

Meddling = Callable[[KeyPath, object, object], bool]


@contextlib.asynccontextmanager
async def config_kept(home: Home, is_meddling: Meddling | None = None) -> AsyncIterator[None]:
    """If Hermes meddles meanwhile, put the file back as it was, with any values that others have changed.

    With no `is_meddling`, every changed value is wanted, and only the comments and the layout are put back.
    """
    before = _read(home)
    try:
        yield
    finally:
        if before and _read(home) != before:
            await asyncio.to_thread(_restore, home, before, is_meddling)


def _read(home: Home) -> bytes:
    try:
        return home.config.read_bytes()
    except OSError:
        return b""


def _restore(home: Home, original: bytes, is_meddling: Meddling | None) -> None:
    from gateway_client.rules.changes import apply, differences
    from gateway_client.rules.editor.document import Document
    from gateway_client.rules.editor.review import edited

    path = home.config.resolve()
    with contextlib.suppress(OSError, ConfigError, UnicodeDecodeError), locked(path.parent):
        before, after = Document(original.decode()), Document(path.read_bytes().decode())
        changes = list(differences(before.data, after.data))
        if not is_meddling or any(is_meddling(*change) for change in changes):
            wanted = {key: new for key, old, new in changes if not (is_meddling and is_meddling(key, old, new))}
            wanted.pop(("_config_version",), None)
            text = edited(before, apply(before.data, wanted)).source
            write_atomically(path, text.encode(), stat.S_IMODE(path.stat().st_mode))


def is_discovery(path: KeyPath, old: object, new: object) -> bool:
    """Whether a change is only to the model lists in `custom_providers`."""

    def without_models(entries: object) -> list[Json]:
        return [{k: v for k, v in mapping(e).items() if not str(k).startswith("models")} for e in sequence(entries)]

    return path == ("custom_providers",) and without_models(old) == without_models(new)


def is_key_removal(path: KeyPath, old: object, new: object) -> bool:
    return path == ("custom_providers",) or (path[-1] in ("api_key", "api") and new is REMOVE)
