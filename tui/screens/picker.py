"""The picker: one screen over the three steps of `Picker`. It hands a pick to its caller and switches nothing."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from gateway_client.errors import DialError, UsageError
from gateway_client.rules.choice import Scope
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.providers import Provider
from gateway_client.rules.secrets import redact
from gateway_client.survey import LocalServer
from tui.commands.table import bindings, key_label
from tui.screens.list_screen import ListScreen
from tui.state.picker import ADD_ENDPOINT, FAST, Item, Pick, Picker, Request, Step
from tui.state.saved import Favourite
from tui.state.shelf import Shelf
from widgets.filter_list import Page
from widgets.spans import Line, Span

if TYPE_CHECKING:
    from tui.app import DialApp
    from tui.screens.provider_setup import ProviderSetup

_PATIENCE_SECONDS = 10
_TITLES = {Step.PROVIDER: "Provider", Step.MODEL: "Model", Step.EFFORT: "Reasoning effort"}
_SCOPES = {
    Scope.SESSION: "For this conversation. Nothing is saved.",
    Scope.ONCE: "For the next turn only.",
    Scope.GLOBAL: "The default from now on, saved in config.yaml.",
}


async def open_picker(
    app: DialApp, then: Callable[[Pick], object], request: Request, *, effort_only: bool = False
) -> None:
    """`then` is called if something is picked."""
    workspace = app.workspace
    if not workspace.config and not workspace.remote:
        await workspace.reload()
    workspace.models.saved.reload()
    picker = Picker(workspace.models, request, effort_only=effort_only)
    await app.open(PickerScreen(picker), lambda pick: then(pick) if pick else None)


async def open_effort(app: DialApp, then: Callable[[Pick], object], request: Request) -> None:
    """Step 3 alone, for the route in force. The choice names no route."""
    await open_picker(app, then, request, effort_only=True)


class PickerScreen(ListScreen[Item]):
    BINDINGS = bindings("picker")
    BLANK = True  # the list covers it, so there is no background to paint

    def __init__(self, picker: Picker) -> None:
        super().__init__(picker.listing)
        self.picker = picker
        self._said: tuple[object, Line] = (None, "")
        """An outcome, shown for as long as the user stays at the place where it was said."""
        self._busy = ""
        self._prepared: Shelf | None = None
        self._loaded = asyncio.Event()

    def on_mount(self) -> None:
        self.app.workspace.watchers.append(self._take_news)
        self.call_after_refresh(self._look_around)
        self.call_after_refresh(self.redraw)

    def on_unmount(self) -> None:
        self.app.workspace.watchers.remove(self._take_news)

    def redraw(self) -> None:
        self.listing = self.picker.listing
        super().redraw()
        if self.is_mounted and (shelf := self.picker.shelf) is not self._prepared:
            # Indexing 50,000 ids takes 0.1 s, which the first letter typed should not have to wait for.
            self._prepared = shelf
            self.call_after_refresh(self.run_worker, shelf.prepare, thread=True)

    def page(self) -> Page:
        picker, step = self.picker, self.picker.step
        steps = "" if picker.effort_only else f" (step {step}/{3 if picker.request.ask_effort else 2})"
        if self._said[0] != self._place():
            self._said = (None, "")
        return Page(
            _TITLES[step] + steps,
            self.listing,
            aside=self._aside(),
            body=self._body(),
            empty=self._empty(),
            detail_height=0 if step is Step.EFFORT else 2,
            notice=self._said[1] or self._notice(),
            footer=self._scope_line(),
            last_line=self._last_line(),
            hints=self._hints(),
        )

    def say(self, line: Line) -> None:
        self._said = (self._place(), line)
        self.redraw()

    def show_error(self, error: DialError) -> None:
        self.say(Span(redact(str(error)), "bad"))

    def work(self, progress: str, job: Coroutine[Any, Any, object]) -> None:
        """Run a job that takes a moment. Keys typed meanwhile wait for it; Esc stops the waiting, not the job."""

        async def run() -> bool:
            try:
                await job
            except DialError as error:
                self._busy = ""
                self.app.report(error)
                return False
            self._busy = ""
            self.redraw()
            return True

        self._busy = progress
        self.say("")
        self.app.hold_keys(asyncio.shield(self.app.run_worker(run()).wait()))

    def enter_provider(self, slug: str) -> None:
        """Go on to the models of a provider that has just been connected, unless the user has moved on meanwhile."""
        if provider := self.picker.models.catalogue.provider(slug):
            if self.is_active and self._said[0] == self._place() and self.picker.step is Step.PROVIDER:
                self.listing.search("")
                self.listing.select(provider)
                self.picker.accept(provider)
            self.say(Span(f"{provider.name} is connected.", "good"))

    def search(self, query: str) -> None:
        self.picker.search(query)
        self.redraw()

    async def action_accept(self) -> None:
        if self.picker.premature:
            self._loaded.clear()
            self.say(Span("Waiting for the full list before choosing…", "muted"))
            self.app.hold_keys(self._accept_once_loaded())
        else:
            await super().action_accept()

    async def choose(self, item: Item) -> None:
        if isinstance(item, Provider) and not item.connected:
            await self._setup().connect(item)
        elif isinstance(item, LocalServer):
            self._setup().add_local_server(item)
        elif item == ADD_ENDPOINT:
            await self._setup().add_endpoint()
        elif pick := self.picker.accept(item):
            await self.finish(pick)
        else:
            self.redraw()

    async def finish(self, pick: Pick) -> None:
        await self.app.close(pick)

    def click_text(self, text: str) -> None:
        self._set_scope(text.strip())

    async def action_back(self) -> None:
        if not self.listing.query and self.picker.back():
            self.redraw()
        else:
            await super().action_back()

    def action_next_scope(self, direction: int) -> None:
        self.picker.next_scope(direction)
        self.redraw()

    def _set_scope(self, scope: str) -> None:
        if scope in self.picker.request.scopes:
            self.picker.scope = Scope(scope)
            self.redraw()

    def action_toggle_global(self) -> None:
        self._set_scope(Scope.SESSION if self.picker.scope is Scope.GLOBAL else Scope.GLOBAL)

    def action_favourite(self) -> None:
        self.say(Span(self.picker.toggle_favourite(), "good"))

    def action_move_favourite(self, places: int) -> None:
        self.picker.move_favourite(places)
        self.redraw()

    def action_ask_again(self) -> None:
        self.say("")
        self._look_around(force=True)

    async def action_disconnect(self) -> None:
        provider = self.listing.current
        if not isinstance(provider, Provider) or not provider.connected or provider.auth == "virtual":
            raise UsageError("To disconnect a provider, put the cursor on it in step 1.")
        await self._setup().disconnect(provider)

    def _setup(self) -> ProviderSetup:
        from tui.screens.provider_setup import ProviderSetup

        return ProviderSetup(self)

    def _look_around(self, *, force: bool = False) -> None:
        workspace = self.app.workspace

        async def look() -> None:
            await workspace.reload()
            await workspace.models.explore(force=force)

        self.app.run_worker(look())  # the app's worker, so that the answers are kept if the picker has closed

    def _take_news(self) -> None:
        self.picker.update()
        self.redraw()
        if not self.picker.models.loading:
            self._loaded.set()

    async def _accept_once_loaded(self) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._loaded.wait(), _PATIENCE_SECONDS)
        if self.picker.models.loading or self.picker.models.problem:
            self.listing.moved = True
            self.say("The full list has not come. Enter now takes the row under the cursor.")
            return False
        self.picker.restart()
        self.say("")
        try:
            await self.action_accept()
        except DialError as error:
            self.show_error(error)
            return False
        return True

    def _place(self) -> object:
        listing = self.picker.listing
        return self.picker.step, listing.query, listing.moved and listing.cursor - listing.top

    def _aside(self) -> Line:
        picker, request = self.picker, self.picker.request
        state = "loading… · " if picker.models.loading and picker.step is not Step.EFFORT else ""
        if picker.step is not Step.PROVIDER:
            return state + " · ".join(filter(None, (request.title, picker.provider_name)))
        if request.title or not picker.current.model:
            return state + (request.title or "no model yet")
        reasons = picker.models.catalogue.facts(picker.current).reasoning is not False
        effort = f" · {str(request.effort(picker.current)).partition(' · ')[0]}" if reasons else ""
        return f"{state}now: {picker.current}{effort}"

    def _body(self) -> list[Line]:
        picker = self.picker
        if picker.step is Step.EFFORT and picker.route.model:
            return [(Span("Reasoning effort for ", "muted"), Span(picker.route.model, "strong"))]
        if picker.step is Step.PROVIDER and not picker.models.catalogue.connected and not picker.models.loading:
            return [
                Span("No provider is connected yet.", "strong"),
                Span("Choose one and paste its key, or add a server of your own.", "muted"),
            ]
        return []

    def _empty(self) -> str:
        if self.listing.query:
            return "Nothing matches. Esc clears the search."
        if self.picker.step is Step.EFFORT:
            return "This model has no reasoning control. If it should, set supports_reasoning in model_overrides."
        return "Loading models…" if self.picker.models.loading else "No models are listed. Type an id to use it."

    def _notice(self) -> Line:
        picker, workspace = self.picker, self.app.workspace
        if self._busy:
            return Span(self._busy, "muted")
        if picker.step is Step.EFFORT:
            return " ".join(picker.facts.warnings(picker.request.context_used))
        if workspace.config_error:
            return str(workspace.config_error)
        if picker.models.problem and not picker.models.loading:
            return f"This list may be out of date ({key_label('picker.refresh')} asks again): {picker.models.problem}"
        return ""

    def _scope_line(self) -> Line:
        picker = self.picker
        scopes = [scope for scope in Scope if scope in picker.request.scopes]
        words = [Span(f" [{s}]", "accent") if s is picker.scope else Span(f" {s}", "muted") for s in scopes]
        unverified = picker.step is Step.EFFORT and len(self.listing) and not picker.facts.levels
        note = Span("   levels unverified" if unverified else "", "muted")
        return (Span("Scope:", "muted"), *words, note) if words else ""

    def _last_line(self) -> str:
        """The command that Enter will send, which teaches the typed form, or else what the scope means."""
        picker, pick = self.picker, self.picker.pick_for(self.listing.current)
        if pick and not pick.extra and not picker.request.title:
            choice = pick.choice
            if choice.model and choice.effort != DEFAULT:
                return f"/model {choice.arguments()}"
            if choice.effort and not choice.model:
                return f"/reasoning {choice.effort} --{choice.scope}"
        return _SCOPES[picker.scope] if picker.request.scopes else ""

    def _hints(self) -> list[tuple[str, str]]:
        picker, item = self.picker, self.listing.current
        finishes = "choose" if picker.request.title else "switch"
        enter = "toggle" if item == FAST else finishes if picker.pick_for(item) else "next"
        leave = (
            "clear" if self.listing.query else "close" if picker.step is Step.PROVIDER or picker.effort_only else "back"
        )
        hints = {
            "list.accept": enter,
            "picker.scope": "scope" * (len(picker.request.scopes) > 1),
            "list.back": leave,
            "picker.favourite": "favourite",
            "picker.favourite_up": "move up" * isinstance(item, Favourite),
            "picker.refresh": "refresh" * (picker.step is not Step.EFFORT),
            "picker.disconnect": "disconnect" * (isinstance(item, Provider) and item.connected),
        }
        return [(key_label(command), label) for command, label in hints.items() if label]
