"""The chat's screen. It draws its first frame before the client is even imported."""

from __future__ import annotations

import asyncio
import importlib
import inspect
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.screen import Screen

from gateway_client.errors import DialError
from tui.commands.table import bindings, hints
from tui.state.history import History
from tui.state.launch import Launch
from widgets.composer import Composer
from widgets.entries import Notice
from widgets.status_bar import Pill, StatusBar
from widgets.transcript import Transcript

if TYPE_CHECKING:
    from tui.app import DialApp
    from tui.screens.chat.chat import Chat
    from tui.state.workspace import Workspace


class ChatScreen(Screen[None], inherit_bindings=False):
    app: DialApp
    BINDINGS = bindings("chat")
    BLANK = True  # the widgets cover it, so Textual need not draw it beneath them in each frame

    def __init__(self, workspace: Workspace, launch: Launch = Launch()) -> None:
        super().__init__()
        self._launch = launch
        self.history = History(workspace.home)
        self.transcript = Transcript("hermes-dial", hints("chat"))
        self.composer = Composer("Ask Hermes, or type / for commands", self.history.read(), self._suggest)
        self.status = StatusBar()
        self.status.show([Pill("○ starting", "quiet")])
        self.chat: Chat | None = None
        self._started = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.transcript, self.composer, self.status)

    def on_mount(self) -> None:
        self.set_focus(self.composer)
        self.call_after_refresh(self.spawn, self._start())

    def on_unmount(self) -> None:
        self.history.add(self.composer.text)
        if self.chat:
            self.chat.leave()

    def insert_text(self, text: str) -> None:
        self.composer.insert_text(text)

    def show_error(self, error: DialError) -> None:
        self.transcript.add(Notice(str(error), "error"))

    def spawn(self, work: Awaitable[object]) -> None:
        """Do something that may wait for the gateway, which a key must not."""

        async def guarded() -> None:
            try:
                await work
            except DialError as error:
                self.show_error(error)

        self.run_worker(guarded(), group="chat")

    async def action_run(self, function: str, argument: str = "") -> None:
        """Run a function of the command table."""
        if not self.chat:
            await self._started.wait()  # for our own imports and files, and only in the first moments
        module, _, name = function.partition(".")
        outcome = getattr(importlib.import_module(f"{__package__}.{module}"), name)(self.chat, argument)
        if inspect.iscoroutine(outcome):
            await outcome

    async def _start(self) -> None:
        # In a thread, so that typing is echoed meanwhile.
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.chat")
        self.chat = await module.Chat.start(self, self._launch)
        self._started.set()

    def _suggest(self, text: str, cursor: int) -> None:
        if self.chat:
            self.chat.completion.suggest(text, cursor)
