"""Our own files: JSON with a format version, written atomically, private to the user, safe for two running copies."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from gateway_client.errors import StoreError
from gateway_client.rules.tree import Json


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace the file at `path` (not a link to it), so that a crash leaves either the old bytes or the new."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take turns with other copies of hermes-dial over a folder, creating it if need be. Not re-entrant."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Store:
    """One JSON object in one file.

    `valid` tells whether the content has the expected shape. A damaged file reads as empty. On the next write it is
    kept aside as `NAME.damaged-TIME`, unless the store is `disposable`, as a cache is.
    """

    def __init__(
        self, path: Path, version: int = 1, *, valid: Callable[[Json], bool] = lambda _: True, disposable: bool = False
    ) -> None:
        self.path, self._version, self._valid, self._disposable = path, version, valid, disposable

    def read(self) -> Json:
        """The content; empty if the file is missing, damaged or unreadable."""
        try:
            return self._load() or {}
        except (OSError, StoreError):
            return {}

    def update(self, change: Callable[[Json], object]) -> Json:
        """Let `change` alter the newest content in place, save it, and return it."""
        try:
            with locked(self.path.parent):
                content = self._load()
                if content is None and not self._disposable:
                    self.path.rename(self.path.with_name(f"{self.path.name}.damaged-{time.time_ns()}"))
                content = content or {}
                change(content)
                write_atomically(self.path, json.dumps({"format": self._version, **content}).encode())
        except OSError as error:
            raise StoreError(f"Cannot save {self.path}: {error.strerror}") from error
        return content

    def _load(self) -> Json | None:
        """None if the file is damaged."""
        try:
            content = json.loads(self.path.read_bytes())
        except FileNotFoundError:
            return {}
        except (ValueError, RecursionError):
            return None
        version = content.pop("format", None) if isinstance(content, dict) else None
        if isinstance(version, int) and version > self._version and not self._disposable:
            raise StoreError(f"{self.path} was written by a newer hermes-dial; upgrade to change it")
        return content if version == self._version and self._valid(content) else None
