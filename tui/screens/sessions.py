"""Stored conversations, newest first. Closes with the id of the one to resume."""

from __future__ import annotations

from datetime import datetime

from gateway_client.errors import DialError
from gateway_client.session.commands import Stored, stored_conversations
from gateway_client.session.session import Session
from tui.screens.list_screen import ListScreen
from widgets.filter_list import Page
from widgets.listing import Column, Listing, Row, Section
from widgets.matching import Index
from widgets.spans import Line, Span

_COLUMNS = (
    Column("Conversation", 60),
    Column("Started", 16, searched=False, shrinks=False),
    Column("Messages", 8, right=True, searched=False, optional=True),
    Column("", 8, searched=False, optional=True),
)


class SessionsScreen(ListScreen[Stored]):
    def __init__(self, session: Session) -> None:
        super().__init__(Listing(key=lambda stored: stored.key))
        self._session = session
        self._empty: Line | None = "Asking Hermes for its conversations…"

    def on_mount(self) -> None:
        self.run_worker(self._load(), group="sessions")

    def page(self) -> Page:
        page = Page("Conversations", self.listing, detail_height=2, hints=[("Enter", "resume"), ("Esc", "close")])
        return page._replace(empty=self._empty or page.empty)

    async def choose(self, item: Stored) -> None:
        await self.app.close(item.key)

    async def _load(self) -> None:
        try:
            found = await stored_conversations(self._session)
        except DialError as error:
            self._empty = Span(str(error), "bad")
        else:
            self._empty = None if found else "There are no conversations yet. One is stored with its first prompt."
            texts = [f"{stored.title or stored.preview} {stored.preview} {stored.key}" for stored in found]
            self.listing.replace([Section("", found, self._row, _COLUMNS, index=lambda: Index(texts))])
        self.redraw()

    def _row(self, stored: Stored) -> Row:
        current = self._session.live and self._session.live.key == stored.key
        cells: list[Line] = [
            stored.title or stored.preview or stored.key,
            Span(f"{datetime.fromtimestamp(stored.started):%Y-%m-%d %H:%M}", "muted"),
            Span(f"{stored.messages:,}", "muted"),
            Span("current", "good") if current else Span(stored.source, "muted"),
        ]
        return Row(cells, [stored.preview, Span(stored.key, "muted")])
