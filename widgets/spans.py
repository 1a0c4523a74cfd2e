"""Short texts with a tone, and how to fit them into a width. Nothing here is ever read as markup."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from rich.cells import cell_len, chop_cells, set_cell_size

from widgets.text import clean, clean_line

Tone = Literal["plain", "strong", "muted", "accent", "good", "warn", "bad", "match", "frame"]


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"
    action: str = ""
    """The screen's action that a click on this text runs."""


Line: TypeAlias = "str | Span | tuple[str | Span, ...]"
Spans: TypeAlias = tuple[Span, ...]


def to_spans(line: Line, tone: Tone = "plain") -> Spans:
    """`line` made safe to draw on one row. Bare strings take `tone`."""
    parts = (line,) if isinstance(line, str | Span) else line
    spans = (Span(part, tone) if isinstance(part, str) else part for part in parts)
    return tuple(
        span if span.text.isprintable() else span._replace(text=clean_line(span.text)) for span in spans if span.text
    )


def plain(line: Line) -> str:
    return "".join(span.text for span in to_spans(line))


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in spans)


def shorten(spans: Spans, width: int, *, keep_end: bool = False) -> Spans:
    """At most `width` cells, with an ellipsis where text is left out: at the end, or else at the start."""
    if width_of(spans) <= width:
        return spans
    if width <= 0:
        return ()
    if keep_end:
        return _reverse(shorten(_reverse(spans), width))
    kept: list[Span] = []
    room = width - 1
    for span in spans:
        size = cell_len(span.text)
        if size > room:
            kept.append(span._replace(text=set_cell_size(span.text, room) + "…"))
            break
        kept.append(span)
        room -= size
    return tuple(kept)


def spread(left: Spans, right: Spans, width: int, fill: Span = Span(" ")) -> Spans:  # noqa: B008
    """Exactly `width` cells, with `fill` between the two sides. The right one gives way first."""
    left = shorten(left, width)
    room = width - width_of(left)
    if right:
        right = shorten(right, room - 2) if room > 8 or width_of(right) < room else ()
    return (*left, fill._replace(text=fill.text * (room - width_of(right))), *right)


def wrap(line: Line, width: int, tone: Tone = "plain") -> list[Spans]:
    """All of `line` on rows of at most `width` cells, broken at newlines and where possible at spaces."""
    rows: list[list[Span]] = [[]]
    room = width = max(2, width)
    for part in (line,) if isinstance(line, str | Span) else line:
        span = Span(part, tone) if isinstance(part, str) else part
        for number, paragraph in enumerate(clean(span.text).expandtabs(4).split("\n")):
            if number:
                rows.append([])
                room = width
            for piece in [paragraph] if cell_len(paragraph) <= room else _words(paragraph, width):
                size = cell_len(piece)
                if size > room:
                    rows.append([])
                    room = width
                    if piece == " ":
                        continue
                rows[-1].append(span._replace(text=piece))
                room -= size
    return [tuple(row) for row in rows]


def _words(text: str, width: int) -> Iterable[str]:
    for number, word in enumerate(text.split(" ")):
        if number:
            yield " "
        yield from chop_cells(word, width)


def _reverse(spans: Spans) -> Spans:
    return tuple(span._replace(text=span.text[::-1]) for span in reversed(spans))
