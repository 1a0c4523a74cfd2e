"""The text being written, with its cursor, folded pastes and undo. No screen."""

from __future__ import annotations

import re
from bisect import bisect
from functools import lru_cache
from itertools import accumulate

from rich.cells import get_character_cell_size

from widgets.rows import Span, Spans, between, breaks, cells, fitting, plain
from widgets.text import clean

CHIP_LINES = 10
CHIP_CHARACTERS = 1000
UNDO_STEPS = 200

# A folded paste is one character of the draft, so every editing key takes it whole. Surrogates stand for them:
# `clean` removes those, so no typed text can be mistaken for one.
_CHIPS = range(0xD800, 0xE000)
_CHIP = re.compile(r"([\ud800-\udfff])")
_WORD_AFTER = re.compile(r"[^\w\ud800-\udfff]*+(?:\w+|.)?")


class Draft:
    """`text` is what will be sent. `cursor` and every other position count a chip as one character."""

    def __init__(self) -> None:
        self.chars = ""
        self.cursor = 0
        self._pastes: dict[str, str] = {}
        self._labels: dict[str, str] = {}
        self._undo: list[tuple[str, int]] = []
        self._redo: list[tuple[str, int]] = []
        self._typing_at = -1

    @property
    def text(self) -> str:
        return self.expanded(self.chars)

    def expanded(self, chars: str) -> str:
        return _CHIP.sub(lambda chip: self._pastes[chip[0]], chars) if self._pastes else chars

    def insert(self, text: str) -> None:
        """Type or paste at the cursor."""
        self.replace(self.cursor, self.cursor, self._folded(text, CHIP_LINES, CHIP_CHARACTERS))

    def load(self, text: str) -> None:
        """Replace everything with text that is meant to be edited, and so is folded only if it is huge."""
        self.replace(0, len(self.chars), self._folded(text, 20 * CHIP_LINES, 20 * CHIP_CHARACTERS))

    def replace(self, start: int, end: int, chars: str = "") -> None:
        if start == end and not chars:
            return
        typing = start == end and len(chars) == 1
        if not (typing and start == self._typing_at and not chars.isspace()):  # undo takes back a word at a time
            self._undo = [*self._undo[-UNDO_STEPS:], (self.chars, self.cursor)]
        self._redo.clear()
        self.chars, self.cursor = self.chars[:start] + chars + self.chars[end:], start + len(chars)
        self._typing_at = self.cursor if typing else -1

    def undo(self) -> None:
        self._step(self._undo, self._redo)

    def redo(self) -> None:
        self._step(self._redo, self._undo)

    def find(self, where: str) -> int:
        """The position that a cursor key leads to."""
        chars, at = self.chars, self.cursor
        match where:
            case "left" | "right":
                step = 1 if where == "right" else -1
                at += step
                while 0 < at < len(chars) and self._joins_previous(at):
                    at += step
                return max(0, min(at, len(chars)))
            case "word_left":
                return at - _word_length(chars[:at][::-1])
            case "word_right":
                return at + _word_length(chars[at:])
            case "line_start":
                return chars.rfind("\n", 0, at) + 1
            case _:
                return (chars + "\n").index("\n", at)

    def layout(self, width: int) -> tuple[list[Spans], int, int]:
        """The rows as shown, and the cursor's row and character in them. Each line ends in a space for the cursor."""
        rows = [row for line in self.chars.split("\n") for row in _line_rows(self._spans(line + " "), width)]
        starts = [0, *accumulate(len(plain(row)) for row in rows)]
        shown = len(plain(self._spans(self.chars[: self.cursor])))
        y = bisect(starts, shown) - 1
        return rows, y, shown - starts[y]

    def position(self, width: int, y: int, cell: int) -> int:
        """The position that is shown in row `y`, `cell` cells from the left."""
        texts = [plain(row) for row in self.layout(width)[0]]
        shown = sum(map(len, texts[:y])) + min(fitting(texts[y], cell), len(texts[y]) - 1)
        ends = list(accumulate(4 if char == "\t" else len(self._labels.get(char, char)) for char in self.chars))
        at = bisect(ends, shown)
        # Inside a chip, go to its far end if the near one is where the cursor already is.
        return at + 1 if at == self.cursor and shown > (ends[at - 1] if at else 0) else at

    def _spans(self, chars: str) -> Spans:
        parts = _CHIP.split(chars.replace("\t", "    "))
        spans: list[Span] = [(self._labels[p], "tinted accent") if p in self._labels else (p, "") for p in parts]
        return tuple(spans)

    def _folded(self, text: str, max_lines: int, max_characters: int) -> str:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = text.rstrip("\n").count("\n") + 1
        if (lines <= max_lines and len(text) <= max_characters) or len(self._pastes) == len(_CHIPS):
            return clean(text)
        chip = chr(_CHIPS[len(self._pastes)])
        self._pastes[chip] = text  # never drawn, so it can stay exactly as it came
        self._labels[chip] = f"[Pasted {lines:,} lines]" if lines > 1 else f"[Pasted {len(text):,} characters]"
        return chip

    def _joins_previous(self, at: int) -> bool:
        """Whether this character is an accent or a part of an emoji, which the cursor does not stop before."""
        char = self.chars[at]
        zero_width = not char.isascii() and char not in self._pastes and get_character_cell_size(char) == 0
        return zero_width or self.chars[at - 1] == "\u200d"

    def _step(self, source: list[tuple[str, int]], target: list[tuple[str, int]]) -> None:
        if source:
            target.append((self.chars, self.cursor))
            self.chars, self.cursor = source.pop()
            self._typing_at = -1


def _word_length(chars: str) -> int:
    return found.end() if (found := _WORD_AFTER.match(chars)) else 0


@lru_cache(maxsize=512)
def _line_rows(spans: Spans, width: int) -> list[Spans]:
    text = plain(spans)
    starts = breaks(text, width) if cells(text) > width else [0]
    return [between(spans, start, end) for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
