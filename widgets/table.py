"""Lays the rows of a `Listing` out in aligned columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from widgets.listing import Column, Section
from widgets.matching import matched_runs
from widgets.rows import Span, Spans, cells, clipped, marked, plain
from widgets.spans import Line, clipped_at_start, to_spans, width_of

GAP = 2
_MEASURED_ROWS = 200
_READABLE = 28  # optional columns are dropped before another is shortened below this


def column_widths(sections: Sequence[Section[Any]], room: int) -> list[int]:
    """Widths for sections that share their columns, within `room` cells. 0 leaves a column out."""
    columns = sections[0].columns
    widths = [column.width for column in columns]
    if not all(widths):
        rows = [section.row(item).cells for section in sections for item in section.items[:_MEASURED_ROWS]]
        for number, column in enumerate(columns):
            sizes = (width_of(to_spans(row[number])) for row in rows if number < len(row))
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


def lay_out(row: Sequence[Line], columns: Sequence[Column], widths: Sequence[int], query: str = "") -> Spans:
    """One row, with the letters that match `query` highlighted."""
    laid: list[Span] = []
    gap = 0
    for number, (cell, column, width) in enumerate(zip(row, columns, widths, strict=False), start=1):
        if not width:
            continue
        spans = to_spans(cell)
        text = plain(spans)
        if query and column.searched:
            for start, end in matched_runs(query, text):
                spans = marked(spans, start, end, "bold link")
        size = cells(text)
        if size > width and (number < len(columns) or column.shrinks):  # the last may run on to the edge
            # A path-like name loses its start, since its end tells it from its neighbours.
            spans = clipped_at_start(spans, width) if "/" in text and " " not in text[:width] else clipped(spans, width)
            size = width_of(spans)
        before = width - size if column.right else 0
        if spans:
            laid += ((" " * (gap + before), ""), *spans)
            gap = 0
        gap += width - size - (before if spans else 0) + GAP
    return tuple(laid)
