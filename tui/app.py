"""The Textual app: one queue for keys, a stack of screens that hand back results, and a clean way out."""

from __future__ import annotations

import asyncio
import gc
import inspect
import os
import signal
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.screen import Screen

from gateway_client.errors import DialError
from tui import themes
from tui.commands.table import COMMANDS, bindings, rebind
from tui.driver import LoopDriver
from tui.state.preferences import Preferences
from tui.state.workspace import Workspace
from widgets.text import clean

Then = Callable[[Any], object]

_NEVER_HELD = ("escape", "ctrl+c", "ctrl+q")


class DialApp(App[None], inherit_bindings=False):
    """`first` makes the bottom screen; closing that one ends the app."""

    BINDINGS = bindings("app")
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, workspace: Workspace, first: Callable[[], Screen[Any]]) -> None:
        super().__init__(driver_class=LoopDriver)
        self.workspace, self._first = workspace, first
        self.preferences = Preferences(workspace)
        self.animation_level = "none"
        self.last_typed = 0.0  # when a key last went to the composer
        self._thens: dict[Screen[Any], Then] = {}
        self._held: deque[events.Key | events.Paste] = deque()
        self._holding: asyncio.Future[bool] | None = None
        self._keys = self.preferences.keys({command.id for command in COMMANDS})
        rebind(self._keys)
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.set_reactive(App.theme, themes.DARK.name)  # assigning it would style the first screen a second time
        self.stylesheet.set_variables(self.get_css_variables())
        if self.preferences.theme in self.available_themes:
            self.theme = self.preferences.theme

    def get_default_screen(self) -> Screen[Any]:
        return self._first()

    def on_mount(self) -> None:
        if self._keys:
            self.set_keymap(self._keys)

    def on_ready(self) -> None:
        if self.is_headless:
            return
        gc.freeze()  # start-up ran without the collector; what it made stays for good
        gc.enable()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTSTP, self.call_later, self.action_suspend_process)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, self.exit, None, 128 + number)

    async def open(self, screen: Screen[Any], then: Then | None = None) -> None:
        """Show `screen`, ready for the next key. `then` gets its result once it has gone."""
        if then:
            self._thens[screen] = then
        await self.push_screen(screen)

    async def close(self, result: object = None) -> None:
        """Close the top screen."""
        if len(self.screen_stack) == 1:
            return self.exit()
        then = self._thens.pop(self.screen, None)
        self.pop_screen()  # not awaited: that would wait for the screen's own handler, which may be our caller
        if then and inspect.isawaitable(outcome := then(result)):
            await outcome
        return None

    def hold_keys(self, until: Awaitable[bool]) -> None:
        """Keep later keys back. They are played if `until` gives True, and dropped otherwise."""
        self._holding = asyncio.ensure_future(until)
        self._holding.add_done_callback(lambda done: self.call_later(self._release_keys, done))

    async def on_event(self, event: events.Event) -> None:
        # Textual sends text to the focused widget's queue and runs bindings from ours, so the keys of one burst
        # overtake each other. Here each key is done with before the next is looked at.
        if isinstance(event, events.AppBlur):
            pass  # Textual would unfocus the composer, and keys can still come, as from a terminal multiplexer
        elif not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
        elif self._holding and getattr(event, "key", "") not in _NEVER_HELD:
            self._held.append(event)
        else:
            if self._holding:
                self._holding.cancel()
                self._holding = None
                self._held.clear()
            await self._press(event)

    async def _press(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            text = event.text
        else:
            text = event.character if event.character and event.is_printable and "alt+" not in event.key else ""
        if self.focused:
            self.last_typed = time.monotonic()
        await self.screen._mounted_event.wait()  # a key typed during start-up needs the composer to have the focus
        try:
            if text:
                target: Any = self.focused or self.screen
                target.insert_text(text)
            elif isinstance(event, events.Key):
                await self._check_bindings(event.key)
        except DialError as error:
            self.report(error)

    async def _release_keys(self, holding: asyncio.Future[bool]) -> None:
        if holding is not self._holding:
            return
        self._holding = None
        if holding.cancelled() or not holding.result():
            self._held.clear()
        while self._held and not self._holding:
            await self._press(self._held.popleft())

    def report(self, error: DialError) -> None:
        """Show an error that no screen has dealt with."""
        if show := getattr(self.screen, "show_error", None):
            show(error)
        else:
            self.notify(clean(str(error)), severity="error", markup=False)

    def action_suspend_process(self) -> None:
        """Stop our whole process group, so that the shell also returns when `hermes --tui` started us."""
        loop = asyncio.get_running_loop()
        with self.suspend():
            signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.kill(0, signal.SIGTSTP)
        loop.add_signal_handler(signal.SIGTSTP, self.call_later, self.action_suspend_process)

    def _fatal_error(self) -> None:
        self._close_messages_no_wait()  # Textual's own report would print local variables, keys among them

    def panic(self, *renderables: object) -> None:
        self._fatal_error()


def run(workspace: Workspace, first: Callable[[], Screen[Any]]) -> int:
    """Run the app in the terminal, and give its exit status. A crash is raised once the terminal is restored."""
    app = DialApp(workspace, first)

    async def main() -> None:
        try:
            await app.run_async()
        finally:
            await workspace.close()

    asyncio.run(main())
    if app._exception:
        raise getattr(app._exception, "error", app._exception)  # a worker's error comes wrapped
    return app.return_code or 0
