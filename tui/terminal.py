"""Taking the terminal early, so that keys typed before the first frame arrive as they were pressed."""

from __future__ import annotations

import contextlib
import os
import termios
from collections.abc import Iterator


def is_terminal() -> bool:
    return os.isatty(0) and os.isatty(1) and os.isatty(2)


@contextlib.contextmanager
def typing_ahead() -> Iterator[None]:
    """No echo, no line editing, and Enter stays Enter rather than becoming Ctrl+J."""
    before, mode = termios.tcgetattr(0), termios.tcgetattr(0)
    mode[0] &= ~(termios.ICRNL | termios.IXON)
    mode[3] &= ~(termios.ICANON | termios.ECHO | termios.IEXTEN)
    termios.tcsetattr(0, termios.TCSANOW, mode)  # TCSAFLUSH would discard what is typed already
    _original[:] = [before]
    try:
        yield
    finally:
        restore()
        _original.clear()


def restore() -> None:
    """Back to the mode that the shell gave us, for good or for a program that we run."""
    for mode in _original:
        with contextlib.suppress(termios.error):  # the terminal has hung up
            termios.tcsetattr(0, termios.TCSANOW, mode)


_original: list[list[int | list[bytes | int]]] = []
