"""One running UI, and the ways of timing it. Times run from the write of a key to the arrival of its result."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from benchmarks.terminal import Terminal, keystrokes
from benchmarks.uis import UI
from benchmarks.workload import environment
from gateway_client.demo.provider import Reply
from gateway_client.demo.sandbox import Sandbox

PROBE = "ZQ"  # text that no UI shows by itself
SETTLE = 0.15  # a repaint is over once the list has not changed for this long
_MODEL = re.compile(r"[\w/-]+-\d+\.\d[\w-]*")


class Usage(NamedTuple):
    """CPU time in ms, or resident memory in MiB: of the process that draws, and of it with launcher and gateway."""

    ui: float
    total: float


class Driver:
    """Every duration is in ms."""

    def __init__(self, ui: UI, sandbox: Sandbox, term: Terminal) -> None:
        self.ui, self.provider, self.term = ui, sandbox.provider, term

    def cpu(self) -> Usage:
        return self._usage()[0]

    def memory(self) -> Usage:
        return self._usage()[1]

    def since_launch(self, pattern: str) -> float:
        return (self.term.wait(pattern) - self.term.started) * 1000

    def until_typing(self) -> float:
        """An impatient user, who types from the moment that the terminal's own echo is off."""
        term = self.term
        while time.monotonic() < term.started + 60:
            if not term.raw_mode:
                term.pause(0.005)
                continue
            term.type(PROBE, gap=0.005)
            with contextlib.suppress(TimeoutError):
                return (term.wait(PROBE, 0.03) - term.started) * 1000
        raise TimeoutError(f"the prompt never took a key:\n{term.text}")

    def become_calm(self, timeout: float = 15) -> None:
        """Wait until the agent is ready and the work that follows a start has ended."""
        self.term.wait(self.ui.ready, 120)
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            before = self.cpu().total
            self.term.pause(0.5)
            if self.cpu().total - before < 30:
                return

    def timed(self, keys: str, pattern: str, *, check: bool = True) -> float:
        """Type `keys`, hesitating before the last so that completions catch up, and time that one."""
        *first, last = keystrokes(keys)
        self.term.press(first)
        pressed = self.term.press([last], gap=0.2)
        shown = self.term.wait(pattern, 120)
        if check and shown < pressed:
            raise LookupError(f"{pattern!r} was on screen before the last of {keys!r}")
        return (shown - pressed) * 1000

    def close(self, pattern: str) -> None:
        self.term.type("<ctrl+c>")
        self.term.wait(pattern, gone=True)
        self.term.pause(0.2)

    def repaint(self, key: str, echo: str | None = None) -> float:
        """From a key to the last change it causes in the list of models, or to its echo if that is later."""
        state = self._listed()
        pressed = self.term.type(key, gap=0)
        changed = self.term.wait(echo) if echo else None
        while True:
            if (now := self._listed()) != state:
                state, changed = now, self.term.shown
            if next(self.term.frames(pressed + 10 if changed is None else changed + SETTLE), None) is None:
                break
        if changed is None:
            raise TimeoutError(f"{key} changed nothing:\n{self.term.text}")
        return (changed - pressed) * 1000

    def filter_keys(self, count: int, last_model: str) -> list[float]:
        """Type a query, rub out all but one letter, and again. Then check that the list was not cut short."""
        query, length, step, times = "claude-opus", 0, 1, []
        for _ in range(count):
            length += step
            echo = self.ui.filter_echo.replace("{query}", re.escape(query[:length]))
            times.append(self.repaint(query[length - 1] if step > 0 else "<backspace>", echo))
            step = {1: 1, len(query): -1}.get(length, step)
        self.term.type("<backspace>" * length + last_model.partition("/")[2], gap=0.01)
        self.term.wait(re.escape(last_model))
        return times

    def ask(self, text: str, rate: float = 0, reasoning: str = "") -> str:
        """Start a turn, return once the provider has it, and give the text that its reply ends with."""
        count = len(self.provider.turns)
        marker = f"END{count}END"
        reply = Reply(text + marker, reasoning, rate=rate)
        self.provider.script = lambda request: reply if request.is_turn else Reply("A title")
        deadline = self.term.type("go<enter>") + 60
        while len(self.provider.turns) == count:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the turn never reached the provider:\n{self.term.text}")
            self.term.pause(0.01)
        return marker

    def finish(self, marker: str) -> float:
        """Wait for the turn to end. Returns how long after the provider's last byte the reply's end showed."""
        request = self.provider.turns[-1]
        while request.finished is None:
            time.sleep(0.01)  # the emulator rests, so that it takes no CPU from the UI
        drawn = self.term.wait(marker, 300)
        self.term.wait(self.ui.ready, 300)
        return (drawn - request.finished) * 1000

    def echo(self, count: int) -> list[float]:
        """Type at 10 keys a second without waiting, then look up when each letter showed."""
        text = PROBE + ("abcdefghijklmnopqrstuvwxyz" * 2)[:count]
        pressed = []
        for char in text:
            time.sleep(0.1)
            pressed.append(self.term.send(char))
        times = [(self.term.wait(text[: at + 1]) - pressed[at]) * 1000 for at in range(len(PROBE), len(text))]
        self.term.type("<ctrl+u>")
        self.term.wait(PROBE, gone=True)
        return times

    def _listed(self) -> list[object]:
        """Every model id on screen with its place, its marker and its colours."""
        return [
            (y, [self.term.screen.buffer[y][x] for x in range(max(0, match.start() - 8), match.end())])
            for y, row in enumerate(self.term.rows)
            for match in _MODEL.finditer(row)
        ]

    def _usage(self) -> tuple[Usage, Usage]:
        found = []
        for process in self.term.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                times, draws = process.cpu_times(), re.search(self.ui.process, " ".join(process.cmdline()))
                found.append((draws, (times.user + times.system) * 1000, process.memory_info().rss / 2**20))
        if not (own := [usage for draws, *usage in found if draws]):
            raise LookupError(f"no process matches {self.ui.process!r}:\n{self.term.text}")
        cpu = Usage(sum(ms for ms, _ in own), sum(ms for _, ms, _ in found))
        return cpu, Usage(sum(size for _, size in own), sum(size for _, _, size in found))


@contextlib.contextmanager
def launched(ui: UI, sandbox: Sandbox, *arguments: str) -> Iterator[Driver]:
    with Terminal([*ui.command, *arguments], environment(sandbox), sandbox.cwd) as term:
        yield Driver(ui, sandbox, term)
