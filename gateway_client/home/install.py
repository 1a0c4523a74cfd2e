"""Finding the Hermes to drive, and running things in its interpreter."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gateway_client.errors import HermesMissingError, StoreError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.tree import Json

# The newest file formats that the Hermes of our [hermes] extra knows.
_EXTRA_CONFIG_VERSION = 33
_EXTRA_SCHEMA_VERSION = 22

_HOW_TO_GET = (
    "Install it from https://hermes-agent.nousresearch.com (or set HERMES_PYTHON to its interpreter), "
    'or reinstall hermes-dial with its own copy: pip install ".[hermes]" in a checkout.'
)
# Lets a launcher's `python -c BOOTSTRAP` take `-m MODULE` or a script, as python itself does.
_LIKE_PYTHON = """
import runpy, sys
del sys.argv[0]
if sys.argv[0] == "-m":
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
else:
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Hermes(NamedTuple):
    """An installed Hermes and one of its homes. Start `module(...)` or `script(...)` with `env`."""

    python: tuple[str, ...]
    env: dict[str, str]
    home: Home

    def module(self, name: str, *arguments: str) -> list[str]:
        return [*self.python, "-m", name, *arguments]

    def script(self, path: Path, *arguments: str) -> list[str]:
        return [*self.python, str(path), *arguments]

    def __repr__(self) -> str:  # the environment holds keys
        return f"Hermes({self.python[0]!r}, {str(self.home.path)!r})"


def find_hermes(env: Mapping[str, str], home: Home) -> Hermes:
    """The user's own Hermes (`HERMES_PYTHON`, else `hermes` on PATH), else the one from our extra."""
    env = {**env, "HERMES_HOME": str(home.path)}
    if named := env.get("HERMES_PYTHON"):
        if not (python := shutil.which(named, path=env.get("PATH"))):
            raise HermesMissingError(f"HERMES_PYTHON is {named}, which is not a program")
        return Hermes(_plain(python), _with_source_root(env), home)
    command = shutil.which("hermes", path=env.get("PATH"))
    if command and Path(command).resolve().parent != Path(sys.prefix, "bin").resolve():
        if python := _shebang_python(Path(command)):
            return Hermes(_plain(python), env, home)
        found = _ask_once(Path(command), env, home)
        return Hermes(tuple(found["python"]), _with_source_root(env | found["env"]), home)
    if importlib.util.find_spec("tui_gateway") is None:
        raise HermesMissingError(f"Hermes Agent was not found. {_HOW_TO_GET}")
    if _is_newer_than_extra(home):
        raise HermesMissingError(
            f"A newer Hermes has written {home.path}, so the 0.19 that came with hermes-dial will not open it. "
            "Put your own `hermes` on PATH, or set HERMES_PYTHON to its interpreter."
        )
    return Hermes(_plain(sys.executable), env, home)


def _plain(python: str) -> tuple[str, ...]:
    # -P keeps the user's folder off sys.path. PYTHONSAFEPATH would too, but the agent's commands would inherit it.
    return (str(Path(python).absolute()), "-P")


def _with_source_root(env: dict[str, str]) -> dict[str, str]:
    paths = [path for path in (env.get("HERMES_PYTHON_SRC_ROOT"), env.get("PYTHONPATH")) if path]
    return env | {"PYTHONPATH": ":".join(paths)} if paths else env


def _shebang_python(command: Path) -> str | None:
    """The interpreter of a script that pip, pipx or uv made. Other launchers have to be asked."""
    with command.open("rb") as file:
        head = file.read(2048).decode(errors="replace")
    match = re.match(r"#!(/\S*/python[\d.]*)\s", head)
    return match[1] if match and "from hermes_cli.main import" in head else None


def _ask_once(command: Path, env: dict[str, str], home: Home) -> Json:
    """Asking takes up to a second, so the answer is kept until the launcher changes."""
    store = Store(home.cache / "launcher.json", disposable=True)
    stamp = [str(command.resolve()), command.stat().st_mtime_ns]
    found = store.read()
    if found.get("stamp") != stamp or not Path(found["python"][0]).exists():
        found = _ask_runtime(command, env) or _ask_tui(command, env)
        if not found:
            raise HermesMissingError(f"{command} did not say which Python it runs on. Set HERMES_PYTHON to that.")
        with contextlib.suppress(StoreError):
            store.update(lambda content: content.update(found, stamp=stamp))
    return found


def _ask_runtime(command: Path, env: dict[str, str]) -> Json:
    """Current launchers print how they would run a module; we name one that does nothing."""
    for line in _output([str(command), "--print-runtime-command", "--module", "keyword"], env).splitlines():
        if line.startswith('["') and (argv := json.loads(line))[-2:-1] == ["-c"]:
            return {"python": [*argv[:-1], argv[-1] + _LIKE_PYTHON], "env": {}}
    return {}


def _ask_tui(command: Path, env: dict[str, str]) -> Json:
    """Any Hermes tells its UI where its interpreter is. For one call, that UI is a script that repeats it."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="hermes-dial-") as folder:
        ui = Path(folder, "dist", "entry.js")
        ui.parent.mkdir()
        ui.write_text("#!/bin/sh\nenv\nexit 1\n")
        ui.chmod(0o700)
        Path(folder, "config.yaml").write_text("model: {provider: custom, base_url: 'http://127.0.0.1:9'}\n")
        # In a home of its own, so that neither first-run questions nor the user's .env get in the way.
        scratch = {"HERMES_HOME": folder, "HERMES_TUI_DIR": folder, "HERMES_NODE": str(ui)}
        output = _output([str(command), "--tui"], env | scratch)
    told = dict(re.findall(r"^(HERMES_PYTHON\w*|HERMES_BUNDLED_\w+|PYTHONPATH)=(.*)$", output, re.MULTILINE))
    return {"python": _plain(told["HERMES_PYTHON"]), "env": told} if "HERMES_PYTHON" in told else {}


def _output(argv: list[str], env: dict[str, str]) -> str:
    try:
        run = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return run.stdout.decode(errors="replace")


def _is_newer_than_extra(home: Home) -> bool:
    with contextlib.suppress(OSError):
        stamp = re.search(rb"^\W*_config_version\W+(\d{1,9})", home.config.read_bytes(), re.MULTILINE)
        if stamp and int(stamp[1]) > _EXTRA_CONFIG_VERSION:
            return True
    if not (database := home.path / "state.db").exists():
        return False
    import sqlite3

    try:
        with contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            query = "SELECT 1 FROM schema_version WHERE version > ?"
            return bool(connection.execute(query, [_EXTRA_SCHEMA_VERSION]).fetchone())
    except sqlite3.Error:
        return False
