"""A row as Textual's compositor takes it, but cheap to make and to drop."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rich.segment import Segment
from textual.cache import FIFOCache
from textual.strip import Strip

from widgets.rows import cells


class LightStrip(Strip):
    """Textual's makes seven caches and, once drawn, holds itself in one, so that only the collector frees it.

    That costs a tenth of a filter key's time, and a pause of 5 ms in every thirtieth.
    """

    __slots__ = ()

    def __init__(self, segments: list[Segment], cell_length: int) -> None:
        self._segments, self._cell_length = segments, cell_length
        self._render_cache = self._link_ids = self._cell_count = None

    def __getattr__(self, name: str) -> FIFOCache[Any, Any]:
        """A cache is made when it is first wanted."""
        if name not in Strip.__slots__:
            raise AttributeError(name)
        setattr(self, name, cache := FIFOCache[Any, Any](4))
        return cache

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        cuts = [cut for cut in cuts if cut <= self.cell_length]
        return [self] if cuts == [self.cell_length] else super().divide(cuts)

    def crop(self, start: int, end: int | None = None) -> Strip:
        if start or end is None or not 0 < end < self.cell_length:
            return super().crop(start, end)
        room = end
        for count, segment in enumerate(self._segments):
            if (size := cells(segment.text)) >= room:
                return LightStrip([*self._segments[:count], segment.split_cells(room)[0]], end)
            room -= size
        return self
