"""A window on a list of entries.

Nothing knows the height of the whole conversation. The window is held by the place of its top row, or by the end,
and rows are laid out from there. So text that arrives elsewhere cannot move it, and no work grows with the history.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Literal, NamedTuple

from widgets.entries import Entry, Notice, Piece, Reasoning, Tool, piece_rows
from widgets.rows import Row

ReasoningMode = Literal["show", "hide", "full"]
GAP = -1  # the number of the piece that is the blank row above an entry


class Place(NamedTuple):
    entry: int
    piece: int = GAP
    row: int = 0


Placed = tuple[Place, Row]
Point = tuple[Place, int]
"""A row and a character in it."""


class Scrollback:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.reasoning: ReasoningMode = "show"
        self.unfolded = False
        self.top: Place | None = None  # None follows the end
        self.width = 80
        self.height = 24

    def window(self) -> list[Placed]:
        """The rows to show. Once the end is in sight the window follows it again."""
        if self.top is not None:
            rows = list(islice(self._rows_from(self.top), self.height + 1))
            if len(rows) > self.height:
                return rows[:-1]
            self.top = None
        return list(islice(self._rows_before(Place(len(self.entries))), self.height))[::-1]

    def scroll(self, count: int) -> None:
        """Move down by `count` rows, or up if it is negative."""
        if window := self.window():
            top = window[0][0]
            rows = islice(self._rows_from(top), count + 1) if count > 0 else islice(self._rows_before(top), -count)
            self.top = [top, *(place for place, _ in rows)][-1]

    def is_unfolded(self, entry: Entry) -> bool:
        if entry.unfolded is not None:
            return entry.unfolded
        return self.unfolded or (isinstance(entry, Reasoning) and self.reasoning == "full")

    def progress(self, place: Place) -> float:
        """Roughly how far down `place` is, from 0 to 1, going by the amount of text."""
        edges = self._edges()
        within = max(0, place.piece) / max(1, len(self._pieces(place.entry)))
        return (edges[place.entry] * (1 - within) + edges[place.entry + 1] * within) / edges[-1]

    def place_at(self, progress: float) -> Place:
        """The reverse of `progress`, for a value below 1."""
        edges = self._edges()
        entry = bisect(edges, progress * edges[-1]) - 1
        within = (progress * edges[-1] - edges[entry]) / (edges[entry + 1] - edges[entry])
        return Place(entry, int(within * len(self._pieces(entry))))

    def text(self, start: Point, end: Point) -> str:
        """What lies between two points, without decoration and with wrapped lines whole again."""
        parts = []
        for place, row in self._rows_from(start[0]):
            if place > end[0]:
                break
            first = max(row.margin, start[1] if place == start[0] else 0)
            parts.append(row.text[first : end[1] if place == end[0] else None])
            parts.append("" if row.wrapped else "\n")
        return "".join(parts).strip("\n")

    def _edges(self) -> list[int]:
        return [0, *accumulate([100 if entry.foldable else 100 + entry.size for entry in self.entries])]

    def _rows_from(self, start: Place) -> Iterator[Placed]:
        for entry in range(start.entry, len(self.entries)):
            pieces = self._pieces(entry)
            for piece in range(start.piece if entry == start.entry else GAP, len(pieces)):
                rows = self._rows(entry, pieces, piece)
                # After a resize the piece may have fewer rows than the place remembers.
                yield from rows[min(start.row, len(rows) - 1) :] if (entry, piece) == start[:2] else rows

    def _rows_before(self, end: Place) -> Iterator[Placed]:
        for entry in reversed(range(min(end.entry + 1, len(self.entries)))):
            pieces = self._pieces(entry)
            for piece in reversed(range(GAP, end.piece + 1 if entry == end.entry else len(pieces))):
                yield from (placed for placed in reversed(self._rows(entry, pieces, piece)) if placed[0] < end)

    def _pieces(self, index: int) -> Sequence[Piece]:
        entry = self.entries[index]
        return () if self._is_hidden(entry) else entry.pieces(self.is_unfolded(entry))

    def _is_hidden(self, entry: Entry) -> bool:
        return self.reasoning == "hide" and isinstance(entry, Reasoning)

    def _rows(self, entry: int, pieces: Sequence[Piece], piece: int) -> list[Placed]:
        if piece == GAP:
            return [(Place(entry), Row())] if pieces and not self._joins_previous(entry) else []
        rows = piece_rows(pieces[piece], self.entries[entry].frame_of(piece), self.width)
        return [(Place(entry, piece, number), row) for number, row in enumerate(rows)]

    def _joins_previous(self, index: int) -> bool:
        """Folded steps make one list, and so do notices of one tone."""
        earlier = (self.entries[at] for at in reversed(range(index)))
        entry, previous = self.entries[index], next((e for e in earlier if not self._is_hidden(e)), None)
        if isinstance(entry, Notice) and isinstance(previous, Notice):
            return entry.tone == previous.tone
        return entry.foldable and isinstance(previous, Tool | Reasoning) and not self.is_unfolded(previous)
