"""Where a Hermes profile keeps its files, and where we keep ours for it."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import platformdirs

from gateway_client.errors import UsageError


class Home(NamedTuple):
    """`path` is Hermes's home. `data` and `cache` are our folders for it; they may not exist yet."""

    path: Path
    data: Path
    cache: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def dotenv(self) -> Path:
        return self.path / ".env"

    @property
    def is_full(self) -> bool:
        return self.path.is_dir() and (disk := os.statvfs(self.path)).f_bavail * disk.f_frsize < 2**20


def find_home(env: Mapping[str, str], profile: str | None = None) -> Home:
    """The home that `hermes [-p PROFILE]` would use. A gateway started directly does not work this out itself."""
    path = Path(env.get("HERMES_HOME", "").strip() or "~/.hermes").expanduser().absolute()
    in_profile = path.parent.name == "profiles"
    root = path.parent.parent if in_profile else path
    if profile is None and not in_profile and (active := root / "active_profile").is_file():
        profile = active.read_text(encoding="utf-8-sig", errors="replace").strip()
    if profile:
        profile = profile.lower()
        path = root if profile == "default" else root / "profiles" / profile
        if path != root and not (re.fullmatch(r"[a-z0-9][a-z0-9_-]*", profile) and path.is_dir()):
            raise UsageError(f"Hermes has no profile {profile!r} in {root}; `hermes profile list` shows them")
    return Home(path, *_our_folders(path.name, str(path.resolve())))


def remote_home(url: str) -> Home:
    """Our folders for a remote Hermes. Its own files are out of reach, so `path` names a folder that never exists."""
    data, cache = _our_folders("remote", url)
    return Home(data / "remote", data, cache)


def _our_folders(label: str, identity: str) -> tuple[Path, Path]:
    name = f"{label.strip('.')}-{zlib.crc32(identity.encode(errors='surrogateescape')):08x}"
    return platformdirs.user_data_path("hermes-dial") / name, platformdirs.user_cache_path("hermes-dial") / name
