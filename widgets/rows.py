"""Styled text as plain data, measured in terminal cells. Looks are names; `row_view` gives them colours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells

Tone = Literal["quiet", "info", "success", "warning", "error"]
Span = tuple[str, str]
"""Text, and the names of its looks with spaces between them. Later looks are drawn over earlier ones."""
Spans = tuple[Span, ...]


class Row(NamedTuple):
    """One line of the screen."""

    spans: Spans = ()
    margin: int = 0  # how many characters at its start are decoration, which a copy leaves out
    wrapped: bool = False  # its line goes on in the next row
    fill: str = ""  # the look of the space between its end and the right edge

    @property
    def text(self) -> str:
        return plain(self.spans)


def plain(spans: Iterable[Span]) -> str:
    return "".join([text for text, _ in spans])


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def fitting(text: str, width: int) -> int:
    """How many characters at the start of `text` fit in `width` cells."""
    if width <= 0 or cells(text) <= width:
        return len(text) if width > 0 else 0
    head = text[:width] if text.isascii() else chop_cells(text, width)[0]
    return len(head) if cells(head) <= width else 0


def breaks(text: str, width: int) -> list[int]:
    """Where the rows of one line start: after a space if there is one. No character is dropped."""
    starts, start = [0], 0
    # Measuring only a window keeps a long line linear. It is wide enough for a row of joined emoji.
    while (end := start + max(1, fitting(text[start : start + 6 * width], width))) < len(text):
        start = text.rfind(" ", start + 1, end) + 1 or end
        starts.append(start)
    return starts


def between(spans: Iterable[Span], start: int, end: int) -> Spans:
    """The characters from `start` up to `end`, with their looks."""
    found, at = [], 0
    for text, look in spans:
        if at >= end:
            break
        if piece := text[max(0, start - at) : end - at]:
            found.append((piece, look))
        at += len(text)
    return tuple(found)


def with_look(spans: Iterable[Span], look: str) -> Spans:
    """`spans` with `look` beneath their own."""
    return tuple([(text, f"{look} {own}") for text, own in spans])


def split_lines(spans: Iterable[Span]) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for text, look in spans:
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            if not piece:
                continue
            line = lines[-1]
            if line and line[-1][1] == look:  # fewer spans are less to draw
                piece = line.pop()[0] + piece
            line.append((piece, look))
    return lines


def wrap(spans: Iterable[Span], width: int) -> list[Row]:
    """Text of any number of lines as rows of at most `width` cells."""
    rows = []
    for line in split_lines(spans):
        text = plain(line)
        if cells(text) <= width:
            rows.append(Row(tuple(line)))
        else:
            edges = pairwise([*breaks(text, width), len(text)])
            rows += [Row(between(line, start, end), wrapped=end < len(text)) for start, end in edges]
    return rows


def indented(rows: Iterable[Row], *prefix: Span) -> list[Row]:
    """`rows`, each behind the decoration `prefix`."""
    size = len(plain(prefix))
    return [Row(prefix + spans, margin + size, wrapped, fill) for spans, margin, wrapped, fill in rows]


def clipped(spans: Sequence[Span], width: int) -> Spans:
    """`spans` in at most `width` cells, ending in an ellipsis if they were longer."""
    text = plain(spans)[: 6 * max(0, width) + 1]
    if cells(text) <= width:
        return tuple(spans)
    kept = between(spans, 0, fitting(text, width - 1))
    return (*kept, ("…", kept[-1][1] if kept else "")) if width > 0 else ()


def padded(spans: Sequence[Span], width: int, look: str = "") -> Spans:
    """`spans`, then spaces up to `width` cells."""
    spare = width - cells(plain(spans))
    return (*spans, (" " * spare, look)) if spare > 0 else tuple(spans)


def marked(spans: Spans, start: int, end: int, look: str) -> Spans:
    """`spans` with the characters from `start` up to `end` in `look` instead of their own."""
    text = plain(spans)
    return (*between(spans, 0, start), (text[start:end], look), *between(spans, end, len(text)))
