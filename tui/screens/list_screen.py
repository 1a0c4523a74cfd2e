"""The base of every screen that is a list: it turns keys, pastes and the mouse into changes of a `Listing`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from gateway_client.errors import DialError
from tui.commands.table import bindings
from widgets.filter_list import FilterList, Page
from widgets.listing import Listing
from widgets.text import clean_line

if TYPE_CHECKING:
    from tui.app import DialApp

T = TypeVar("T")

_WHEEL_LINES = 3


class ListScreen(Screen[Any], Generic[T]):
    """A subclass sets `listing`, describes itself in `page` and acts in `choose`.

    After changing anything outside a key's own action, such as in a worker, it calls `redraw`.
    """

    app: DialApp
    AUTO_FOCUS = ""
    BINDINGS = bindings("list")

    def __init__(self, listing: Listing[T]) -> None:
        super().__init__()
        self.listing = listing
        self.view = FilterList()

    def page(self) -> Page:
        raise NotImplementedError

    async def choose(self, item: T) -> None:
        """Enter or a click on a row."""

    def click_text(self, text: str) -> None:
        """A click on a span outside the rows."""

    def compose(self) -> ComposeResult:
        self.redraw()
        yield self.view

    def redraw(self) -> None:
        self.view.show(self.page())

    def search(self, query: str) -> None:
        if self.view.page.prompt is not None:
            self.listing.search(query)
            self.redraw()

    def insert_text(self, text: str) -> None:
        """A typed character or a paste."""
        self.search(self.listing.query + clean_line(text if len(text) == 1 else text.strip()))

    async def action_accept(self) -> None:
        if (item := self.listing.current) is not None:
            await self.choose(item)

    async def action_back(self) -> None:
        if self.listing.query:
            self.search("")
        else:
            await self.action_close()

    async def action_close(self) -> None:
        await self.app.close(None)

    def action_erase(self) -> None:
        self.search(self.listing.query[:-1])

    def action_erase_word(self) -> None:
        self.search(re.sub(r"\w*\W*$", "", self.listing.query, count=1))

    def action_erase_all(self) -> None:
        self.search("")

    def action_step(self, direction: int) -> None:
        if len(self.listing):
            self.listing.step(direction)
        else:
            self.view.body_top += direction
        self.redraw()

    def action_turn_page(self, direction: int) -> None:
        self._scroll(direction * (self.view.body_height if self.view.body_overflows else self.view.rows_height))

    def action_end(self, direction: int) -> None:
        self.listing.jump(direction * len(self.listing))
        self.redraw()

    async def on_click(self, event: events.Click) -> None:
        x, y = event.screen_offset - self.view.region.offset
        line = self.view.line_at(y)
        if line is None:
            self.click_text(self.view.text_at(x, y))
        elif event.chain == 1:  # the second half of a double click would land on whatever the first one opened
            self.listing.jump(line)
            self.redraw()
            if self.listing.cursor == line:
                try:
                    await self.action_accept()
                except DialError as error:
                    self.app.report(error)

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_WHEEL_LINES)

    def _scroll(self, lines: int) -> None:
        if self.view.body_overflows:
            self.view.body_top += lines
        else:
            self.listing.jump(self.listing.cursor + lines)
        self.redraw()
