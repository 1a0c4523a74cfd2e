"""Textual's terminal driver without its two threads.

Reading and writing on the event loop saves two hand-overs of the GIL for each key, which matters most while a reply
streams, and lets a lone Escape through after 25 ms rather than 100.
"""

from __future__ import annotations

import codecs
import contextlib
import os
import re
import signal
from collections.abc import Iterable, Iterator
from typing import Any

from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Key, Paste
from textual.message import Message

from tui import terminal

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
# A key with Alt, or a lone Escape. `[` and `O` start longer sequences, and Textual takes `b` and `f` for word moves.
_ESCAPED = re.compile(r"\x1b([^\[Obf\x00-\x1f]|\r|(?=[\x00-\x1f]))")
_NAMES = {"\r": "enter", "\x7f": "backspace"}


class LoopDriver(LinuxDriver):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)  # the app suspends and resumes in one step
        self._unwritten: list[str] = []
        self._parser = XTermParser()
        self._pasted: list[str] = []  # not empty while a paste arrives
        self._decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._loop.add_reader(self.fileno, self._read)

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        terminal.restore()

    def run_input_thread(self) -> None:
        pass

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        super().disable_input()

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def write(self, data: str) -> None:
        if not self._unwritten:
            self._loop.call_soon(self.flush)
        self._unwritten.append(data)

    def flush(self) -> None:
        data = memoryview("".join(self._unwritten).encode(errors="replace"))
        self._unwritten.clear()
        with contextlib.suppress(OSError):  # the terminal has hung up
            while data:
                data = data[os.write(2, data) :]

    def _read(self) -> None:
        try:
            data = os.read(self.fileno, 1 << 16)
        except OSError:
            data = b""
        if not data:
            self._loop.remove_reader(self.fileno)
            self._app.exit(return_code=128 + signal.SIGHUP)
        elif text := self._decode(data):
            self._feed(text)
            if "\x1b" in text[-32:]:
                self._loop.call_later(ESCAPE_DELAY + 0.001, lambda: self._dispatch(self._parser.tick()))

    def _feed(self, text: str) -> None:
        """Pastes go round Textual's parser, which takes a second for a megabyte."""
        while text:
            if self._pasted:  # its end mark may have begun in the last read
                pasted, ended, text = (self._pasted.pop() + text).partition(_PASTE_END)
                self._pasted += [pasted[: -len(_PASTE_END)], pasted[-len(_PASTE_END) :]]
                if ended:
                    self.process_message(Paste("".join(self._pasted)))
                    self._pasted = []
            else:
                keys, started, text = text.partition(_PASTE_START)
                self._dispatch(self._keys(keys))
                self._pasted = [""] if started else []

    def _keys(self, text: str) -> Iterator[Message]:
        """Textual reads Alt+1 as `¡` and Alt+Enter as Enter, and loses an Escape that a control key follows at once."""
        for number, part in enumerate(_ESCAPED.split(text)):
            if number % 2:
                yield Key(f"alt+{_NAMES.get(part, part)}" if part else "escape", None)
            elif part:
                yield from self._parser.feed(part)

    def _dispatch(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.process_message(message)
