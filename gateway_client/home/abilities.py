"""Asking the installed Hermes what it understands, once for each time it changes."""

from __future__ import annotations

import contextlib
import json
import subprocess
from pathlib import Path

from gateway_client.errors import GatewayError, StoreError
from gateway_client.home.install import Hermes
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.secrets import redact
from gateway_client.rules.tasks import ASSUMED, Abilities
from gateway_client.rules.tree import Json, dig, mapping, sequence, string

_SCRIPT = Path(__file__).with_name("inside") / "abilities.py"
_PATIENCE = 60


def remembered_abilities(home: Home) -> Abilities:
    """The last answer, which may be out of date, or else a stand-in. It asks nothing, so a screen can draw at once."""
    answer = mapping(_store(home, _SCRIPT).read(), "answer")
    return _abilities(answer) if answer else ASSUMED


def ask_abilities(hermes: Hermes, config: Json) -> Abilities:
    """Blocks. Loading plugins takes seconds, so that is done only if the config enables any."""
    enabled = dig(config, "plugins", "enabled")
    files = sorted((hermes.home.path / "plugins").glob("*/*"))
    ages = [_age(file) for file in files if file.name != "__pycache__"]
    return _abilities(ask_hermes(hermes, _SCRIPT, *(["plugins"] if enabled else []), depends_on=[enabled, ages]))


def ask_hermes(hermes: Hermes, script: Path, *arguments: str, depends_on: object = None) -> Json:
    """Run a script in Hermes's interpreter, unless its answer is cached and nothing has changed since. Blocks.

    The script prints `{"answer": {...}, "source": hermes_cli.__file__}` on a line of its own.
    """

    def stamp(reply: Json) -> str:
        source = Path(string(reply, "source"))  # holds the version number
        return repr([hermes.python, arguments, depends_on, *map(_age, (script, source, source.with_name("config.py")))])

    store = _store(hermes.home, script)
    reply = store.read()
    if not reply.get("source") or reply.get("stamp") != stamp(reply):
        reply = _run(hermes.script(script, *arguments), hermes.env)
        with contextlib.suppress(StoreError):
            store.update(lambda content: content.update(reply, stamp=stamp(reply)))
    return mapping(reply, "answer")


def _run(command: list[str], env: dict[str, str]) -> Json:
    try:
        run = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GatewayError(f"Could not ask Hermes what it supports: {error}") from error
    for line in reversed(run.stdout.splitlines()):
        if line.startswith(b'{"answer"'):
            return mapping(json.loads(line))
    reason = run.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {run.returncode}"
    raise GatewayError(f"Could not ask Hermes what it supports: {redact(reason)}")


def _abilities(answer: Json) -> Abilities:
    return Abilities(mapping(answer, "defaults"), mapping(answer, "plugins"), providers=sequence(answer, "providers"))


def _store(home: Home, script: Path) -> Store:
    return Store(home.cache / f"{script.stem}.json", disposable=True)


def _age(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
