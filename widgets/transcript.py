"""The conversation: streaming, scrolling, folding and selecting."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Iterable, Sequence

from textual import events

from widgets.entries import Entry, Notice, Reasoning, Reply, Tool, User
from widgets.row_view import RowView
from widgets.rows import Row, Spans, cells, clipped, fitting, marked, padded, plain
from widgets.scrollback import Place, Placed, Point, ReasoningMode, Scrollback

STREAM_FRAME = 1 / 20  # seconds between two paints of arriving text
WHEEL_ROWS = 3
_EDGE = 2  # columns on the right, for the scroll mark
_WORD = re.compile(r"[\w./~:@%+=#?&-]*[\w/]")


class Transcript(RowView):
    """Takes outside text as it comes. While it is empty it shows `title` and `hints`, each a key and what it does."""

    DEFAULT_CSS = "Transcript { height: 1fr; }"

    def __init__(self, title: str = "", hints: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__()
        self._title, self._hints = title, hints
        self._back = Scrollback()
        self._window: list[Placed] = []
        self._running_tools: dict[str, int] = {}  # their places, by id
        self._streaming: Entry | None = None
        self._stream_started = 0.0
        self._paint_due = False
        self._pressed: Point | None = None
        self._selection: tuple[Point, Point] | None = None

    @property
    def entries(self) -> Sequence[Entry]:
        return self._back.entries

    def add(self, entry: Entry) -> None:
        """Append `entry`. A tool takes the place of a running one with its id; some providers use an id again."""
        entries = self._back.entries
        index = self._running_tools.pop(entry.id, len(entries)) if isinstance(entry, Tool) else len(entries)
        if isinstance(entry, Tool) and entry.state == "running":
            self._running_tools[entry.id] = index
        if index < len(entries):
            entry.unfolded, entries[index] = entries[index].unfolded, entry
        else:
            if not isinstance(entry, Notice):
                self.end_stream()
            if isinstance(entry, User):
                self._back.top = None
            entries.append(entry)
        self._paint_soon(0)

    def stream(self, kind: type[Reply] | type[Reasoning], text: str) -> None:
        """Add `text` to the entry that is being streamed, or start one if there is none of this kind."""
        if not isinstance(self._streaming, kind):
            if not text.strip():
                return
            self.add(entry := kind())
            self._streaming, self._stream_started = entry, time.monotonic()
            if isinstance(entry, Reasoning):
                entry.thinking = True
        self._streaming.append(text)
        self._paint_soon(STREAM_FRAME)

    def end_stream(self) -> None:
        entry, self._streaming = self._streaming, None
        if isinstance(entry, Reasoning):
            entry.thinking, entry.seconds = False, time.monotonic() - self._stream_started
        if entry:
            self._paint_due = False  # the last words do not wait for the next frame
            self._paint_soon(0)

    def replace(self, entries: Iterable[Entry]) -> None:
        self._back.entries, self._back.top = list(entries), None
        self._running_tools = {}
        self._streaming = self._pressed = self._selection = None
        self.redraw()

    def clear(self) -> None:
        self.replace(())

    @property
    def reasoning(self) -> ReasoningMode:
        return self._back.reasoning

    @reasoning.setter
    def reasoning(self, mode: ReasoningMode) -> None:
        self._back.reasoning = mode
        self._refold(Reasoning)

    def toggle_details(self) -> None:
        """Unfold every tool call and all reasoning, or fold them again."""
        self._back.unfolded = not self._back.unfolded
        self._refold(Entry)

    def scroll_rows(self, count: int) -> None:
        self._back.scroll(count)
        self.redraw()

    def scroll_pages(self, count: int) -> None:
        self.scroll_rows(count * max(1, self._back.height - 2))

    def show_start(self) -> None:
        self._back.top = Place(0)
        self.redraw()

    def show_end(self) -> None:
        self._back.top = None
        self.redraw()

    @property
    def selected_text(self) -> str:
        return self._back.text(*self._selection) if self._selection else ""

    def clear_selection(self) -> None:
        self._select(None)

    def rows(self, width: int, height: int) -> list[Spans]:
        back = self._back
        if back.width != width - _EDGE:
            self._pressed = self._selection = None  # its rows are about to be wrapped anew
        back.width, back.height = width - _EDGE, height
        self._window = back.window()
        if not back.entries:
            return self._welcome(width, height)
        rows = [self._spans(place, row) for place, row in self._window]
        if back.top is None:
            return rows
        thumb = round(back.progress(self._window[0][0]) * (height - 1))
        marks = [(" ┃", "accent") if abs(y - thumb) <= 1 else (" │", "faint") for y in range(height - 1)]
        return [
            (*padded(spans, back.width), mark) for spans, mark in zip(rows, [*marks, (" ↓", "accent")], strict=True)
        ]

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._select(None)
        if event.button == 1 and self._window:
            self._pressed = self._point(event)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed is None:
            return
        if event.y >= self._back.height:
            self.scroll_rows(1)
        elif event.y <= 0 and self._pressed[0] > self._window[0][0]:  # there is no row above the screen to drag to
            self.scroll_rows(-1)
        if (point := self._point(event)) != self._pressed or self._selection:
            start, (place, column) = sorted([self._pressed, point])
            self._select((start, (place, column + 1)))

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        pressed, self._pressed = self._pressed, None
        if self._selection:
            self._copy()
        elif pressed and event.y < len(self._window):
            self._click(pressed[0], event)

    def on_click(self, event: events.Click) -> None:
        """A double click copies a word or a path."""
        if event.chain != 2 or event.y >= len(self._window) or self._is_title(self._window[event.y][0]):
            return
        place, column = self._point(event)
        for word in _WORD.finditer(self._window[event.y][1].text):
            if word.start() <= column < word.end():
                self._select(((place, word.start()), (place, word.end())))
                self._copy()

    def _click(self, place: Place, event: events.MouseUp) -> None:
        back = self._back
        if back.top and event.x > back.width:  # on the scroll mark
            last = event.y == back.height - 1
            back.top = None if last else back.place_at(event.y / back.height)
        elif self._is_title(place):
            entry = self.entries[place.entry]
            entry.unfolded = not back.is_unfolded(entry)
            back.top = self._window[0][0]  # the title stays under the pointer
        self.redraw()

    def _is_title(self, place: Place) -> bool:
        return place.piece == 0 and self.entries[place.entry].foldable

    def _point(self, event: events.MouseEvent) -> Point:
        x, y = event.x - self.INSET, event.y
        place, row = self._window[max(0, min(y, len(self._window) - 1))]
        return place, len(row.text) if y >= len(self._window) else fitting(row.text, x)

    def _select(self, selection: tuple[Point, Point] | None) -> None:
        self._selection = selection
        self.redraw()

    def _copy(self) -> None:
        if text := self.selected_text:
            self.app.copy_to_clipboard(text)

    def _spans(self, place: Place, row: Row) -> Spans:
        spans = padded(row.spans, self._back.width, row.fill) if row.fill else row.spans
        if self._selection:
            (first, start), (last, end) = self._selection
            start = max(row.margin, start if place == first else 0)
            end = min(len(row.text), end) if place == last else len(row.text)
            if first <= place <= last and start < end:
                return marked(spans, start, end, "accent reverse")
        return spans

    def _welcome(self, width: int, height: int) -> list[Spans]:
        column = max((cells(key) for key, _ in self._hints), default=0) + 3
        hints: list[Spans] = [((key.ljust(column), "accent"), (what, "quiet")) for key, what in self._hints]
        lines = [((self._title, "bold"),), (), *hints][:height]
        left = max(0, (width - max(cells(plain(line)) for line in lines)) // 2)
        return [()] * ((height - len(lines)) // 2) + [clipped(((" " * left, ""), *line), width) for line in lines]

    def _refold(self, kind: type[Entry]) -> None:
        for entry in self.entries:
            if isinstance(entry, kind):
                entry.unfolded = None
        self._select(None)

    def _paint_soon(self, delay: float) -> None:
        """One paint for however many changes come before it."""
        if not self._paint_due and self.is_mounted:
            self._paint_due = True
            asyncio.get_running_loop().call_later(delay, self._paint)

    def _paint(self) -> None:
        self._paint_due = False
        self.redraw()
