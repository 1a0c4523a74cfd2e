"""A Markdown table, fitted to the width of the screen."""

from __future__ import annotations

import re
from itertools import zip_longest

from widgets.markdown.inline import inline
from widgets.rows import Row, Span, Spans, cells, padded, plain, wrap

MIN_COLUMN = 8
_DIVIDER = re.compile(r"(?<!\\)\|")
_BAR = ("│", "faint")


def table_rows(text: str, width: int) -> list[Row]:
    head, delimiters, *body = [_split(line) for line in text.split("\n")]
    count = max(map(len, [head, *body]))
    records = [
        [inline(cell, "" if number else "bold") for cell in line + [""] * (count - len(line))]
        for number, line in enumerate([head, *body])
    ]
    wanted = [max(1, *(cells(plain(cell)) for cell in column)) for column in zip(*records, strict=True)]
    widths = _share(wanted, width - 3 * count - 1)
    if any(given < min(want, MIN_COLUMN) for given, want in zip(widths, wanted, strict=True)):
        return _as_records(records, width)

    def border(left: str, joint: str, right: str) -> Row:
        return Row(((left + joint.join("─" * (size + 2) for size in widths) + right, "faint"),))

    delimiters += [""] * count
    rows = [border("╭", "┬", "╮")]
    for number, record in enumerate(records):
        if number == 1 or (number and widths != wanted):  # wrapped cells need a line between them
            rows.append(border("├", "┼", "┤"))
        for pieces in zip_longest(*map(wrap, record, widths), fillvalue=Row()):
            spans = [_BAR]
            for piece, size, delimiter in zip(pieces, widths, delimiters, strict=False):
                spans += [*_aligned(piece.spans, size, delimiter), _BAR]
            rows.append(Row(tuple(spans)))
    return [*rows, border("╰", "┴", "╯")]


def _split(line: str) -> list[str]:
    found = _DIVIDER.split(line.strip().removeprefix("|"))
    if len(found) > 1 and not found[-1]:
        found.pop()
    return [cell.strip().replace("\\|", "|") for cell in found]


def _share(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and the wide ones share what is left."""
    widths = wanted.copy()
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return widths


def _aligned(spans: Spans, width: int, delimiter: str) -> Spans:
    spare = width - cells(plain(spans))
    before = 0 if not delimiter.endswith(":") else spare // 2 if delimiter.startswith(":") else spare
    return padded(((" " * (before + 1), ""), *spans), width + 2)


def _as_records(records: list[list[list[Span]]], width: int) -> list[Row]:
    """A table with too many columns for the screen: a line of "heading: value" for each cell."""
    head, *body = records
    rows = []
    for record in body or [[[] for _ in head]]:
        for name, value in zip(head, record, strict=True):
            rows += wrap([*name, (": ", "quiet"), *value], width)
        rows.append(Row())
    return rows[:-1]
