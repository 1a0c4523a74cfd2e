"""A list in sections, with a query and a cursor. Plain state: a row is made only when it is looked at."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeVar

from widgets.matching import Index, Matches
from widgets.spans import Line, plain

T = TypeVar("T")

QUERY_LIMIT = 256


class Column(NamedTuple):
    title: str = ""
    width: int = 0
    """In cells. 0 measures the section's first rows."""
    right: bool = False
    searched: bool = True
    shrinks: bool = True
    """Whether it is shortened when space runs out. The widest give way first."""
    optional: bool = False
    """Whether it is left out when shortening is not enough. The rightmost go first."""


class Row(NamedTuple):
    cells: Sequence[Line]
    detail: Sequence[Line] = ()
    """Shown under the list while the cursor is on this row."""


class Section(Generic[T]):
    """Items under a heading. Sections that are given the same `columns` tuple line up with each other.

    The query is matched against the searched cells. A long section passes `index`, which returns an `Index`
    of its items' texts, so that no row is made for the search. An unfiltered section is listed whatever the query.
    """

    def __init__(
        self,
        title: str,
        items: Sequence[T],
        row: Callable[[T], Row],
        columns: tuple[Column, ...] = (Column(), Column()),
        *,
        index: Callable[[], Index] | None = None,
        filtered: bool = True,
    ) -> None:
        self.title, self.items, self.row, self.columns, self.filtered = title, items, row, columns, filtered
        self._make_index = index or self._index_rows
        self._index: Index | None = None

    def search(self, query: str) -> Matches:
        self._index = self._index or self._make_index()
        return self._index.search(query)

    def _index_rows(self) -> Index:
        rows = (zip(self.columns, self.row(item).cells, strict=False) for item in self.items)
        return Index([" ".join(plain(cell) for column, cell in row if column.searched) for row in rows])


class Entry(NamedTuple):
    """One line of the list: a section's item, or its heading if `position` is None."""

    section: Section[Any]
    position: int | None


Sections = Sequence[Section[T]] | Callable[[str], Sequence[Section[T]]]


class Listing(Generic[T]):
    """What a `FilterList` shows. `sections` may be a function of the query. `key` says which items are the same."""

    def __init__(self, sections: Sections[T] = (), *, key: Callable[[T], object] = lambda item: item) -> None:
        self.query = ""
        self.cursor = 0
        """The line that the cursor is on. Headings count as lines, but the cursor passes over them."""
        self.top = 0
        self._source, self._key = sections, key
        self.moved = False
        """Whether the user has moved the cursor since it was last placed for them."""
        self._arrange()
        self.start()

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def current(self) -> T | None:
        """The item under the cursor."""
        return self._item(self.cursor) if len(self) else None

    def entry(self, line: int) -> Entry:
        number = bisect_right(self._starts, line) - 1
        section, positions = self._shown[number]
        rank = line - self._starts[number] - bool(section.title)
        return Entry(section, positions[rank] if rank >= 0 else None)

    def search(self, query: str) -> None:
        """Filter, and go to the best match. Clearing the query keeps the cursor on its item."""
        before = self.current
        self.query = query[:QUERY_LIMIT]
        self._arrange()
        self.start(*([] if query or before is None else [before]))

    def start(self, *items: T) -> None:
        """Place the cursor on the first of `items` that is listed, or else at the top."""
        self.top, self.moved = 0, False
        if not any(map(self.select, items)):
            self._place(0)

    def replace(self, sections: Sections[T]) -> None:
        """Show new contents. The cursor stays on its item, and that item stays on its row of the screen."""
        before, row = self.current, self.cursor - self.top
        self._source = sections
        self._arrange()
        if before is None or not self.select(before):
            self._place(self.cursor if before is not None else 0)
        self.top = max(0, self.cursor - row) if before is not None else 0

    def select(self, item: T) -> bool:
        """Put the cursor on `item`, if it is listed."""
        wanted = self._key(item)
        for start, (section, positions) in zip(self._starts, self._shown, strict=False):
            for rank in range(len(positions)):
                if self._key(section.items[positions[rank]]) == wanted:
                    self.cursor = start + bool(section.title) + rank
                    return True
        return False

    def step(self, direction: int) -> None:
        """One item up (-1) or down (1), round the ends."""
        if len(self):
            self.cursor, self.moved = (self.cursor + direction) % len(self), True
            if self.entry(self.cursor).position is None:
                self.step(direction)

    def jump(self, line: int) -> None:
        """Go to the item on or after `line`, stopping at the ends."""
        self._place(line)
        self.moved = True

    def scroll(self, height: int) -> range:
        """Scroll as little as possible to bring the cursor into a view `height` lines high, and give its lines."""
        has_heading = height > 1 and self.cursor > 0 and self.entry(self.cursor - 1).position is None
        self.top = max(0, min(self.top, self.cursor - has_heading), self.cursor - height + 1)
        return range(self.top, min(len(self), self.top + height))

    def _place(self, line: int) -> None:
        self.cursor = max(0, min(line, len(self) - 1))
        if len(self) and self.entry(self.cursor).position is None:
            self.cursor += 1

    def _item(self, line: int) -> T | None:
        section, position = self.entry(line)
        return None if position is None else section.items[position]

    def _arrange(self) -> None:
        self.arrangement = object()
        """A new object whenever lines change their meaning, so that a view knows what it may keep."""
        self.sections = self._source(self.query) if callable(self._source) else self._source
        literal: list[tuple[Section[T], Matches | range]] = []
        scattered: list[tuple[Section[T], Matches | range]] = []
        for section in self.sections:
            if not self.query.strip():
                literal.append((section, range(len(section.items))))
            elif not section.filtered:
                scattered.append((section, range(len(section.items))))
            elif section.items:
                matches = section.search(self.query)
                (literal if matches.literal else scattered).append((section, matches))
        self.literal = bool(literal)
        """Whether the first item holds the query's words unbroken."""
        self._shown = [(section, positions) for section, positions in literal + scattered if len(positions)]
        self.found = sum(len(positions) for section, positions in self._shown if section.filtered)
        sizes = (bool(section.title) + len(positions) for section, positions in self._shown)
        self._starts = list(accumulate(sizes, initial=0))
