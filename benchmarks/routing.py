"""Routing on small and large config files: `python -m benchmarks.routing HERMES_PYTHON`."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.terminal import Terminal
from gateway_client.demo.sandbox import open_sandbox

_DIAL = str(Path(sys.executable).with_name("hermes-dial"))
_ROUNDS = 7
_COMMANDS = ("effort", "config get auxiliary.vision", "routing --json", "route vision --reasoning low", "config undo")
_FIVE_LINES = (
    "  # about item {0}\n  item{0}:\n    name: vendor/model-{0}\n    url: http://host/{0}  # why\n    size: {0}\n"
)


def main(python: str) -> None:
    for lines in (0, 5_000, 50_000):
        for name, times in _measure(python, lines).items():
            print(f"{lines:>6,} more lines  {name:<32}{statistics.median(times) * 1000:>6.0f} ms")


def _measure(python: str, lines: int) -> dict[str, list[float]]:
    times = defaultdict(list)
    with open_sandbox() as sandbox:
        env = sandbox.env | {"HERMES_PYTHON": python, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        with sandbox.home.config.open("a") as config:
            config.writelines(["notes:\n", *map(_FIVE_LINES.format, range(lines // 5))])
        for number, command in enumerate(["effort", *_COMMANDS * _ROUNDS]):
            start = time.monotonic()
            subprocess.run([_DIAL, *command.split()], env=env, capture_output=True, check=True)
            times[command if number else "first command"].append(time.monotonic() - start)
        for _ in range(_ROUNDS):
            with Terminal([_DIAL, "routing"], env, sandbox.cwd) as terminal:
                times["launch to table"].append(terminal.wait("Compression") - terminal.started)
                terminal.press([*"vision", "\x14"])
                terminal.wait("Provider default")
                pressed = terminal.press("lo\r")
                times["Enter to saved"].append(terminal.wait("Saved.*effort low") - pressed)
                terminal.press("\x04")
                terminal.wait("Saved.*effort provider")
    return times


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).absolute()))
