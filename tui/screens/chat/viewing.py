"""Chat commands that move the view."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat


def details(chat: Chat, _: str) -> None:
    chat.transcript.toggle_details()


def page_up(chat: Chat, _: str) -> None:
    chat.transcript.scroll_pages(-1)


def page_down(chat: Chat, _: str) -> None:
    chat.transcript.scroll_pages(1)


def line_up(chat: Chat, _: str) -> None:
    chat.transcript.scroll_rows(-1)


def line_down(chat: Chat, _: str) -> None:
    chat.transcript.scroll_rows(1)


def first_message(chat: Chat, _: str) -> None:
    chat.transcript.show_start()


def last_message(chat: Chat, _: str) -> None:
    chat.transcript.show_end()


def redraw(chat: Chat, _: str) -> None:
    chat.app.refresh(layout=True)
