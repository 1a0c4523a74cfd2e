"""What tests share, beside the fixtures in conftest.py."""

import asyncio
import contextlib
import re
import subprocess
import sys
import time
from pathlib import Path

from gateway_client.home.install import find_hermes
from gateway_client.wire.remote import TOKEN_VARIABLE

ROOT = Path(__file__).parent.parent
DIAL = str(Path(sys.executable).with_name("hermes-dial"))
TOKEN = "a-token-for-tests"
GENERATIONS = ("0.19", "0.22")


def hermes_bin(generation):
    """The folder with that generation's `python` and `hermes`."""
    folder = ROOT / ".hermes" / generation / "bin"
    assert folder.is_dir(), "Run scripts/setup dev to install Hermes"
    return folder


def environment(sandbox, generation):
    """For a child process that should find that generation as the user's own Hermes."""
    terminal = {"LANG": "C.UTF-8", "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    env = {name: value for name, value in sandbox.env.items() if not name.startswith(("HERMES_PYTHON", "NO_COLOR"))}
    return env | terminal | {"PATH": f"{hermes_bin(generation)}:{env['PATH']}"}


def hermes_in(sandbox, generation):
    return find_hermes(environment(sandbox, generation), sandbox.home)


@contextlib.contextmanager
def serving(sandbox, generation):
    """A real `hermes serve` on loopback. Yields its address."""
    env = environment(sandbox, generation) | {TOKEN_VARIABLE: TOKEN}
    command = [hermes_bin(generation) / "hermes", "serve", "--port", "0"]
    with subprocess.Popen(command, env=env, cwd=sandbox.cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = next(match[1] for line in process.stdout if (match := re.search(r"READY port=(\d+)", line)))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


async def until(condition, timeout=60):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held"
        await asyncio.sleep(0.01)
    return result
