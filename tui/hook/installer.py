"""Putting the hook in place and taking it away. Of .env, only our own line is ever touched."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from gateway_client.errors import ConfigError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store, locked, write_atomically

VARIABLE = "HERMES_TUI_DIR"
FOLDER_NAME = "hermes-dial-hook"
MAX_BYTES = 1 << 20
# Known by the folder's name alone, since a cloned profile or a moved home has a copy of the line with another path.
_OUR_LINE = re.compile(
    rf"""^[ \t]*(?:export[ \t]+)?{VARIABLE}[ \t]*=.*/{FOLDER_NAME}["']?[ \t]*(?:#.*)?\r?(?:\n|\Z)""", re.MULTILINE
)


class Hook:
    def __init__(self, home: Home) -> None:
        self.dotenv = home.dotenv
        self.folder = home.data / FOLDER_NAME
        self.line = f"{VARIABLE}='" + re.sub(r"(['\\])", r"\\\1", str(self.folder)) + "'"
        # Node reads this file too, and learns from it that entry.js is no ES module.
        self._settings = Store(self.folder / "package.json")

    def install(self, env: Mapping[str, str]) -> bool:
        """Returns whether .env had to change. The folder is always written anew, so repeating this repairs it."""
        with self._turn():
            before = self._read()
            theirs = _OUR_LINE.sub("", before)
            newline = "\r\n" if "\r\n" in theirs else "\n"
            joint = newline if theirs and not theirs.endswith("\n") else ""
            # The last line wins, so a value of the user's own stays where it is and counts again after `uninstall`.
            after = before if _value(before) == str(self.folder) else theirs + joint + self.line + newline
            if _value(after) != str(self.folder) or "${" in self.line:
                raise ConfigError(f"Hermes would not read {self.line} at the end of {self.dotenv}. Is a quote open?")
            here = Path(__file__).parent
            settings: dict[str, object] = {"type": "commonjs", "python": sys.executable, "app": str(here.parent)}
            if (former := _value(theirs) or env.get(VARIABLE)) and Path(former).name != FOLDER_NAME:
                settings["former"] = former
            if theirs == before:
                settings |= {"created": not self.dotenv.exists(), "joint": joint}
            self._settings.update(lambda content: content.update(settings))
            (self.folder / "dist").mkdir(exist_ok=True)
            write_atomically(self.folder / "dist" / "entry.js", (here / "entry.js").read_bytes())
            if after != before:
                self._write(after)
            return after != before

    def uninstall(self) -> list[str]:
        """Returns what was removed."""
        with self._turn():
            removed = []
            before, settings = self._read(), self._settings.read()
            if (after := _OUR_LINE.sub("", before)) != before:
                if before.startswith(after):  # nothing was added below, so the file can end as it did
                    after = after.removesuffix(settings.get("joint", ""))
                if not after and settings.get("created"):
                    self.dotenv.resolve().unlink()
                else:
                    self._write(after)
                removed.append(f"the {VARIABLE} line from {self.dotenv}")
            if self.folder.exists():
                shutil.rmtree(self.folder)
                removed.append(str(self.folder))
            return removed

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with locked(self.folder.parent):
                yield
        except OSError as error:
            raise ConfigError(f"Cannot change {error.filename or self.dotenv}: {error.strerror}") from error

    def _read(self) -> str:
        if not self.dotenv.exists():
            return ""
        if self.dotenv.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{self.dotenv} is larger than 1 MiB")
        text = self.dotenv.read_bytes().decode(errors="surrogateescape")
        if "\0" in text:
            raise ConfigError(f"{self.dotenv} is not UTF-8 text. Save it as that, and try again.")
        return text

    def _write(self, text: str) -> None:
        path = self.dotenv.resolve()  # a link into somebody's dotfiles stays a link
        if path.exists() and not os.access(path, os.W_OK):
            raise ConfigError(f"{self.dotenv} is read-only")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o7777 if path.exists() else 0o600
        write_atomically(path, text.encode(errors="surrogateescape"), mode)


def _value(text: str) -> str | None:
    """The variable as Hermes would read it from this .env."""
    return {binding.key: binding.value for binding in parse_stream(io.StringIO(text))}.get(VARIABLE)
