"""Lays the rows of a `Listing` out in aligned columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from widgets.listing import Column, Section
from widgets.matching import matched_letters
from widgets.spans import Line, Span, Spans, shorten, to_spans, width_of

GAP = 2
_MEASURED_ROWS = 200
_READABLE = 24  # optional columns are dropped before another is shortened below this


def column_widths(sections: Sequence[Section[Any]], room: int) -> list[int]:
    """Widths for sections that share their columns, within `room` cells. 0 leaves a column out."""
    columns = sections[0].columns
    widths = [column.width for column in columns]
    if not all(widths):
        rows = [section.row(item).cells for section in sections for item in section.items[:_MEASURED_ROWS]]
        for number, column in enumerate(columns):
            sizes = (width_of(to_spans(cells[number])) for cells in rows if number < len(cells))
            widths[number] = column.width or max(sizes, default=0)
    widths = [width and max(width, len(column.title)) for column, width in zip(columns, widths, strict=True)]

    def capped(cap: int) -> list[int]:
        return [min(width, cap) if column.shrinks else width for column, width in zip(columns, widths, strict=True)]

    def fits(cap: int) -> bool:
        return sum(width + GAP for width in capped(cap) if width) - GAP <= room

    for number in reversed(range(len(columns))):
        if columns[number].optional and not fits(_READABLE):
            widths[number] = 0
    return capped(next((cap for cap in range(room, 8, -1) if fits(cap)), 8))


def lay_out(cells: Sequence[Line], columns: Sequence[Column], widths: Sequence[int], query: str = "") -> Spans:
    """One row, with the letters that match `query` highlighted."""
    row: list[Span] = []
    for cell, column, width in zip(cells, columns, widths, strict=False):
        if not width:
            continue
        spans = to_spans(cell)
        if query and column.searched:
            spans = tuple(_highlight(spans, query))
        size = width_of(spans)
        if size > width:
            spans, size = _elide(spans, width), width
        padding = Span(" " * (width - size))
        row += (padding, *spans) if column.right else (*spans, padding)
        row.append(Span(" " * GAP))
    while row and not row[-1].text.strip():
        row.pop()
    return tuple(row)


def _elide(spans: Spans, width: int) -> Spans:
    """A path-like name loses its start, since its end tells it from its neighbours. Other text loses its end."""
    text = "".join(span.text for span in spans)
    return shorten(spans, width, keep_end="/" in text and " " not in text.strip())


def _highlight(spans: Spans, query: str) -> Iterator[Span]:
    letters = matched_letters(query, "".join(span.text for span in spans))
    start = 0
    for span in spans:
        if not letters:
            yield span
            continue
        offset = 0
        for matched, run in groupby(range(start, start + len(span.text)), letters.__contains__):
            end = offset + len(list(run))
            yield Span(span.text[offset:end], "match" if matched else span.tone)
            offset = end
        start += offset
