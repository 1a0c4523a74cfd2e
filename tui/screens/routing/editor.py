"""What the routing screens share: the table as last read, and saving without making a key wait."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from gateway_client.errors import DialError
from gateway_client.home.abilities import remembered_abilities
from gateway_client.routing import Routing
from gateway_client.rules.changes import check_fresh
from gateway_client.rules.choice import Choice
from gateway_client.rules.lanes import Live
from gateway_client.rules.tree import Changes, Json
from gateway_client.wire.rest import CommentsAtRiskError, RemoteSettings
from tui.commands.table import bindings
from tui.screens.dialogs import Question, diff_lines
from tui.screens.list_screen import ListScreen
from widgets.listing import Listing, Section
from widgets.spans import Line, Span, plain

if TYPE_CHECKING:
    from tui.app import DialApp

T = TypeVar("T")

_NO_CHOICE = Choice()


class Editor:
    """Every change to the routing goes through `save`, or through `ask` when it spans several rows."""

    def __init__(self, app: DialApp, tell: Callable[[Line], None] | None = None) -> None:
        self.app, self.workspace = app, app.workspace
        self.tell = tell or self._tell_on_screen
        self._abilities = remembered_abilities(self.workspace.home)

    @property
    def routing(self) -> Routing:
        session = self.workspace.session
        live = Live(session.dial.route, session.dial.effort) if session and session.dial.route.model else None
        return Routing(self.workspace.settings, self.workspace.config, self._abilities, live)

    async def load(self) -> None:
        """Read the settings again, and then ask Hermes what it understands."""
        await self.workspace.reload()
        if not self.workspace.config_error:
            self._abilities = await self.workspace.settings.abilities()
        self.workspace.changed()

    def _tell_on_screen(self, message: Line) -> None:
        if isinstance(screen := self.app.screen, EditorScreen):
            screen.notice = message
            screen.redraw()
        else:
            self.app.notify(plain(message), markup=False)

    def start(self, work: Awaitable[object], *, in_order: bool = True) -> None:
        """Run `work` in the background. With `in_order`, later keys wait for it, and are dropped if it fails."""

        async def run() -> bool:
            try:
                await work
            except DialError as error:
                await self.app.open(Question("That did not work", str(error).splitlines(), {}))
                return False
            return True

        worker = self.app.run_worker(run(), group="routing")
        if in_order:
            self.app.hold_keys(asyncio.shield(worker.wait()))

    def save(self, changes: Changes, done: str | Callable[[], str] = "", follow: Choice = _NO_CHOICE) -> None:
        """`done` is told afterwards. `follow` is a switch that the open conversation then makes too."""
        self.start(self._save(changes, self.workspace.config, done, follow))

    async def ask(self, title: str, changes: Changes, done: str, follow: Choice = _NO_CHOICE) -> None:
        """Show the diff, and save if the user agrees."""
        save = partial(self._save, changes, self.workspace.config, done, follow)
        if diff := await self.workspace.settings.preview(changes):
            await self.confirm(title, diff_lines(diff), "Save", lambda: self.start(save()))
        else:
            await save()

    async def confirm(
        self, title: str, body: Sequence[Line], verb: str, then: Callable[[], object], *, risky: bool = False
    ) -> None:
        """Offer `verb` and Cancel. If it is `risky`, Enter alone cancels."""
        question = Question(title, body, {verb: True, "Cancel": False}, "Cancel" if risky else verb)
        await self.app.open(question, lambda agreed: agreed and then())

    async def changed(self, follow: Choice = _NO_CHOICE) -> None:
        """Let every screen and the open conversation know that the file has changed."""
        await self.workspace.reload()
        if session := self.workspace.session:
            switch = session.pick(follow) if follow != _NO_CHOICE else session.follow_config()
            switch.add_done_callback(lambda _: self.workspace.changed())

    async def _save(self, changes: Changes, seen: Json, done: str | Callable[[], str], follow: Choice) -> None:
        settings, before = self.workspace.settings, await self.workspace.reload()
        check_fresh(changes, seen, before)
        try:
            await settings.write(changes)
        except CommentsAtRiskError as risk:

            def insist() -> None:
                assert isinstance(settings, RemoteSettings)
                settings.may_erase_comments = True
                self.save(changes, done, follow)

            return await self.confirm("Comments would be lost", [str(risk)], "Save anyway", insist, risky=True)
        await self.changed(follow)
        # One key in the place of another leaves the masked settings as they were.
        if self.workspace.config == before and not any(path[-1] == "api_key" for path in changes):
            return self.tell(Span("Nothing to change.", "muted"))
        return self.tell(Span(f"Saved. {done if isinstance(done, str) else done()}".strip(), "good"))


class EditorScreen(ListScreen[T]):
    """A list that is made from the routing, and follows it. A subclass gives its `sections`."""

    BINDINGS = bindings("routing")

    def __init__(self, editor: Editor, key: Callable[[T], object]) -> None:
        self.editor, self.routing = editor, editor.routing
        super().__init__(Listing(self.sections(), key=key))
        self.notice: Line = ""

    def sections(self) -> Sequence[Section[Any]]:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.editor.workspace.watchers.append(self.follow)

    def on_unmount(self) -> None:
        self.editor.workspace.watchers.remove(self.follow)

    def follow(self) -> None:
        self.routing = self.editor.routing
        self.listing.replace(self.sections())
        self.redraw()

    def show_error(self, error: DialError) -> None:
        self.editor.tell(Span(str(error), "bad"))

    def search(self, query: str) -> None:
        self.notice = ""
        super().search(query)

    def action_step(self, direction: int) -> None:
        self.notice = ""
        super().action_step(direction)
