"""config.yaml belongs to the user: we read it as Hermes does, change only our own lines, and can take that back."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gateway_client.errors import ConfigError, StoreError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store, locked
from gateway_client.rules.changes import apply, differences, dotted, merged, reversal, same
from gateway_client.rules.editor.document import Document
from gateway_client.rules.tree import Changes, Json, KeyPath, dig, sequence

MAX_BYTES = 4 * 2**20
UNDO_STEPS = 10

_ATTEMPTS = 20
_UNMANAGED = ("", "0", "false", "no", "off", "brew", "homebrew")
_ROUTING_KEYS = ("provider", "model", "default", "reasoning_effort")


class Undone(NamedTuple):
    """`spared` names the blocks that were left alone because someone else had changed them since."""

    diff: str
    spared: list[KeyPath]

    @property
    def summary(self) -> str:
        done = "Took back the last change." if self.diff else "Nothing of the last change was left to take back."
        names = ", ".join(map(dotted, self.spared))
        return f"{done} Left {names} alone, since that was changed again." if names else done


class ConfigFile:
    """Every method blocks, and raises ConfigError with a message for the user."""

    def __init__(self, home: Home, env: Mapping[str, str] = os.environ) -> None:
        self._home, self._env = home, env
        self._history = Store(home.data / "undo.json", valid=_is_history)
        self._overlay = Path(env.get("HERMES_MANAGED_DIR", "").strip() or "/etc/hermes") / "config.yaml"
        self._parsed = Document("", str(home.config))
        self._drafted = self._parsed, self._parsed  # the last splice: an edit mostly repeats its preview

    def read(self) -> Json:
        """The settings in force, secrets included, without Hermes's defaults. Treat them as read-only."""
        return self._in_force(self._document().data)

    def read_only(self) -> str:
        """Why nothing can be saved; empty if it can."""
        declared = self._env.get("HERMES_MANAGED", "").strip().lower()
        if declared not in _UNMANAGED or (self._home.path / ".managed").exists():
            return "this Hermes is managed by a package manager, which owns the file"
        try:
            status = self._home.config.stat()
        except OSError:
            return ""
        if not status.st_mode & stat.S_IWUSR or not os.access(self._home.config, os.W_OK):
            return "the file is read-only"
        return "the file has hard links, which a safe save would break" if status.st_nlink > 1 else ""

    def preview(self, changes: Changes) -> str:
        """The diff that `edit` would make, secrets masked; empty if there is nothing to change."""
        from gateway_client.rules.editor.review import diff

        before = self._document()
        return diff(before, self._changed(before, changes))

    def edit(self, changes: Changes) -> None:
        """Make all of the changes, or none."""
        self._save(lambda before: self._changed(before, changes), undoable=True)

    def undo(self) -> Undone:
        """Take back our last edit: to the exact bytes, or else around what others have changed since."""
        from gateway_client.rules.editor.review import diff

        steps = sequence(self._history.read(), "steps")
        if not steps:
            raise ConfigError(f"Nothing to undo: hermes-dial has no change to {self._home.config} on record")
        old, new = (Document(text, self._parsed.name) for text in steps[-1])
        spared: list[KeyPath] = []

        def taken_back(now: Document) -> Document:
            if now.source in (old.source, new.source):
                return self._allowed(now, old)
            changes, spared[:] = reversal(old.data, new.data, now.data)
            return self._changed(now, changes)

        before, after = self._save(taken_back, undoable=False)
        self._forget(steps[-1])
        return Undone(diff(before, after), spared)

    def _document(self) -> Document:
        text = _read_text(self._home.config)
        parsed = self._parsed  # parsing is most of the cost of a read, and the text seldom changes
        if text != parsed.source:
            parsed = self._parsed = Document(text, parsed.name)
        return parsed

    def _pinned(self) -> Json:
        """What an administrator has fixed. Hermes ignores that file too when it is broken."""
        try:
            return Document(_read_text(self._overlay)).data
        except ConfigError:
            return {}

    def _in_force(self, data: Json) -> Json:
        settings: Json = self._expanded(merged(data, self._pinned()))
        return settings

    def _expanded(self, value: Any, name: object = "") -> Any:
        """`${VAR}` filled in where it names a provider, a model or a level, and nowhere that may hold a secret."""
        if isinstance(value, dict):
            return {key: self._expanded(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._expanded(item) for item in value]
        if name not in _ROUTING_KEYS or not isinstance(value, str) or "${" not in value:
            return value
        from dotenv import dotenv_values

        known: dict[str, str | None] = {**self._env}
        with contextlib.suppress(OSError, UnicodeDecodeError):  # the reference is then shown as it is written
            known |= dotenv_values(self._home.dotenv, encoding="utf-8-sig")
        return re.sub(r"\$\{(?:env:)?([^}]+)\}", lambda match: known.get(match[1]) or match[0], value)

    def _changed(self, before: Document, changes: Changes) -> Document:
        from gateway_client.rules.editor.review import edited

        in_force, pinned = self._in_force(before.data), self._pinned()
        # A value that is already in force keeps its spelling, which may be a `${VAR}`.
        changes = {path: new for path, new in changes.items() if new is None or not same(dig(in_force, *path), new)}
        for path, _, _ in differences(in_force, apply(in_force, changes)):
            if dig(pinned, *path) not in (None, ""):
                raise ConfigError(f"Nothing was changed: your administrator sets {dotted(path)} in {self._overlay}")
        wanted, (origin, after) = apply(before.data, changes), self._drafted
        if origin is not before or not same(after.data, wanted):
            self._drafted = before, (after := edited(before, wanted))
        return self._allowed(before, after)

    def _allowed(self, before: Document, after: Document) -> Document:
        from gateway_client.rules.editor.review import refusal

        if after.source != before.source and (reason := self.read_only()):
            raise refusal(before, after.data, reason)
        return after

    def _save(self, change: Callable[[Document], Document], *, undoable: bool) -> tuple[Document, Document]:
        """Hermes and editors take no lock, so start again whenever the file changed while we worked."""
        from gateway_client.rules.editor.review import refusal

        target = Path(os.path.realpath(self._home.config))
        before = after = self._parsed
        try:
            with locked(target.parent):
                for _ in range(_ATTEMPTS):
                    before = self._document()
                    after = change(before)
                    if after.source == before.source:
                        return before, after
                    if self._commit(target, before.source, after.source, undoable=undoable):
                        self._parsed = after
                        return before, after
        except OSError as error:
            raise refusal(before, after.data, str(error.strerror).lower()) from error
        except StoreError as error:
            raise refusal(before, after.data, f"the copy for `config undo` failed ({error})") from error
        raise refusal(before, after.data, "another program keeps writing to it")

    def _commit(self, target: Path, old: str, new: str, *, undoable: bool) -> bool:
        """The slow steps come first, so that the last look at the file is followed at once by the rename."""
        draft = target.with_name(f".{target.name}.dial")  # one name, so that a killed save leaves no trail of copies
        recorded = done = False
        try:
            _write_like(target, draft, new.encode())
            if undoable:
                self._history.update(lambda log: log.update(steps=[*log.get("steps", []), [old, new]][-UNDO_STEPS:]))
                recorded = True
            if not old and target.exists():
                time.sleep(0.2)  # a program that saves in place empties the file first
            if _read_text(target) == old:
                draft.replace(target)
                done = True
        finally:
            draft.unlink(missing_ok=True)
            if recorded and not done:
                self._forget([old, new])
        return done

    def _forget(self, step: list[str]) -> None:
        self._history.update(lambda log: sequence(log, "steps")[-1:] == [step] and log["steps"].pop())


def _is_history(log: Json) -> bool:
    steps = log.get("steps", [])
    return isinstance(steps, list) and all(isinstance(s, list) and list(map(type, s)) == [str, str] for s in steps)


def _read_text(path: Path) -> str:
    """A missing file is empty; an unreadable one never is."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ConfigError(f"{path} is not a regular file")
        if status.st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_BYTES >> 20} MiB, which is more than hermes-dial reads")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}, line {line}: not UTF-8, the only encoding Hermes reads; save it as that") from None


def _write_like(original: Path, draft: Path, data: bytes) -> None:
    """Write `draft` to disk with the owner, mode and attributes of `original`; private if there is none."""
    draft.unlink(missing_ok=True)
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        if original.exists():
            status = original.stat()
            os.fchown(file.fileno(), status.st_uid, status.st_gid)
            shutil.copystat(original, draft)
        os.utime(draft, ns=(time.time_ns(),) * 2)  # Hermes notices an edit by its time, and the kernel's is coarse
        os.fsync(file.fileno())
