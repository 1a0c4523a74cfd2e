"""Short texts with a tone, as screens hand them to a list. They are cleaned here, and never read as markup."""

from __future__ import annotations

from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from widgets import rows
from widgets.rows import Spans, cells, clipped
from widgets.text import clean, clean_line

Tone = Literal["plain", "strong", "muted", "accent", "good", "warn", "bad"]

_LOOKS: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "quiet",
    "accent": "bold accent",
    "good": "success",
    "warn": "warning",
    "bad": "error",
}


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"


Line: TypeAlias = str | Span | tuple[str | Span, ...]


def to_spans(line: Line, tone: Tone = "plain") -> Spans:
    """`line` made safe to draw on one row. Bare strings take `tone`."""
    return tuple(
        [(text if text.isprintable() else clean_line(text), look) for text, look in _parts(line, tone) if text]
    )


def wrap(line: Line, width: int, tone: Tone = "plain") -> list[Spans]:
    """All of `line`, on as many rows as it takes."""
    safe = [(clean(text).expandtabs(4), look) for text, look in _parts(line, tone)]
    return [row.spans for row in rows.wrap(safe, max(2, width))]


def plain(line: Line) -> str:
    return rows.plain(to_spans(line))


def width_of(spans: Spans) -> int:
    return cells(rows.plain(spans))


def clipped_at_start(spans: Spans, width: int) -> Spans:
    """`spans` in at most `width` cells, starting with an ellipsis if they were longer."""
    return spans if width_of(spans) <= width else _reversed(clipped(_reversed(spans), width))


def spread(left: Spans, right: Spans, width: int, fill: rows.Span = (" ", "")) -> Spans:
    """Exactly `width` cells, with `fill` between the two sides. The right one gives way first."""
    room = width - width_of(left)
    if room < 0:
        left = clipped(left, width)
        room = width - width_of(left)
    if right:
        right = clipped(right, room - 2) if room > 8 else ()
        room -= width_of(right)
    return (*left, (fill[0] * room, fill[1]), *right)


def shared_end(old: Spans, new: Spans) -> int:
    """How many cells two rows have in common at their end."""
    count = 0
    for (text, look), (other, other_look) in zip(reversed(old), reversed(new), strict=False):
        if look != other_look:
            break
        if text != other:  # letter by letter only where each takes one cell
            same = takewhile(bool, map(str.__eq__, reversed(text), reversed(other)))
            return count + (sum(same) if text.isascii() else 0)
        count += cells(text)
    return count


def _parts(line: Line, tone: Tone) -> list[rows.Span]:
    parts = (line,) if isinstance(line, (str, Span)) else line
    return [(part, _LOOKS[tone]) if isinstance(part, str) else (part.text, _LOOKS[part.tone]) for part in parts]


def _reversed(spans: Spans) -> Spans:
    return tuple((text[::-1], look) for text, look in reversed(spans))
