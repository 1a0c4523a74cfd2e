"""The routing screen: every model and effort that Hermes uses, each on a row that can be changed."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import TYPE_CHECKING, Any

from gateway_client.doctor.results import last_outcomes
from gateway_client.errors import UsageError
from gateway_client.rules.choice import Choice, Route, default_route
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.effort import DEFAULT, read_level
from gateway_client.rules.fields import Field, lane_fields, model_fields
from gateway_client.rules.lanes import Lane
from gateway_client.rules.pins import effort_changes, move_changes, removal_changes, reset_changes
from gateway_client.rules.tasks import MOA_BLOCKS
from gateway_client.rules.tree import REMOVE, Changes, KeyPath, dig
from gateway_client.settings import LocalSettings
from tui.commands.table import key_label
from tui.screens.picker import open_effort, open_picker
from tui.screens.routing import picking
from tui.screens.routing.editor import Editor, EditorScreen
from tui.screens.routing.fields import FieldsScreen, edit_field
from tui.screens.routing.presets import PresetsScreen
from tui.screens.routing.rows import Action, Declared, Item, Override, Rows, identity
from tui.state.picker import Extra, Pick, Request
from widgets.filter_list import Page
from widgets.listing import Section
from widgets.spans import Line, Span

if TYPE_CHECKING:
    from tui.app import DialApp

_LOOK_AGAIN_SECONDS = 2


async def open_routing(app: DialApp, task: str | None = None) -> None:
    """Open the table, with the cursor on the lane named `task`."""
    await app.open(RoutingScreen(task))


class RoutingScreen(EditorScreen[Item]):
    def __init__(self, task: str | None = None) -> None:
        self._testing: set[str] = set()
        self._wanted = task
        super().__init__(Editor(self.app), key=identity)
        self._go_to_wanted()

    def on_mount(self) -> None:
        self.editor.start(self.editor.load(), in_order=False)
        if self.editor.workspace.hermes:
            self.set_interval(_LOOK_AGAIN_SECONDS, self._look_again)

    def sections(self) -> list[Section[Any]]:
        workspace = self.editor.workspace
        if workspace.config_error:
            return []
        tested: dict[str, Outcome | None] = {**last_outcomes(workspace.home, self.routing.lanes)}
        pin = workspace.session.dial.plan.standing.pin if workspace.session else None
        tested |= dict.fromkeys(self._testing)
        return Rows(self.routing, lambda: workspace.models.catalogue, tested, pin).sections()

    def follow(self) -> None:
        super().follow()
        self._go_to_wanted()

    def page(self) -> Page:
        workspace, settings = self.editor.workspace, self.editor.workspace.settings
        if error := workspace.config_error:
            empty = (Span(f"{error}\n\n", "bad"), "Correct the file; nothing is saved until it can be read.")
            return Page("Routing", self.listing, prompt=None, empty=empty, hints=[("Esc", "close")])
        aside: str | Span = f"on {workspace.remote.url}" if workspace.remote else ""
        if not self.routing.abilities.known:
            aside = "asking Hermes for its tasks…"
        if isinstance(settings, LocalSettings) and (reason := settings.file.read_only()):
            aside = Span(f"read-only: {reason}", "warn")
        return Page("Routing", self.listing, aside, detail_height=4, notice=self.notice, hints=self._hints())

    async def choose(self, item: Item) -> None:
        match item:
            case Lane(kind="main"):
                await open_picker(self.app, self._main_picked, picking.request_for(self.editor, item))
            case Lane(name=name) if name in MOA_BLOCKS:
                await self.action_settings()
            case Lane():
                await picking.pick_lane(self.editor, item, partial(self._save_lane, item))
            case Override():
                await self.action_effort()
            case Declared(route):
                await self._declare(route)
            case Field():
                await edit_field(self.editor, item)
            case Action(path=()):
                await self.run_action(item.action)
            case Action():
                await picking.add_entry(self.editor, item.path)

    async def action_effort(self) -> None:
        match item := self.listing.current:
            case Lane(kind="main"):
                await open_effort(self.app, self._main_picked, picking.request_for(self.editor, item))
            case Lane(takes_effort=True):
                await picking.pick_effort(self.editor, item, partial(self._save_lane, item))
            case Override(key):
                path: KeyPath = ("agent", "reasoning_overrides", key)
                level, remove = read_level(dig(self.routing.config, *path)), Extra("Remove this override", DEFAULT)
                request = Request("Override", Route("", str(key)), lambda _: level or "", (), effort_rows=[remove])
                await open_effort(
                    self.app, lambda pick: self.editor.save(effort_changes(path, pick.choice.effort)), request
                )
            case _:
                raise UsageError("This row has no effort of its own.")

    async def action_settings(self) -> None:
        lane, abilities = self.listing.current, self.routing.abilities
        if not isinstance(lane, Lane) or (abilities.known and not lane_fields(lane, abilities)):
            raise UsageError("This row has no other settings.")
        await self.app.open(FieldsScreen(self.editor, lane.title, lambda routing: lane_fields(lane, routing.abilities)))

    def action_clear(self) -> None:
        config, editor = self.routing.config, self.editor
        match item := self.listing.current:
            case Lane(kind="main"):
                if not editor.workspace.session or "session" not in (item.source, item.effort_source):
                    raise UsageError("There is no session pin to clear.")
                editor.start(editor.changed(Choice(*default_route(config), DEFAULT)))
            case Lane(kind="task" | "delegation"):
                self._save_lane(item, reset_changes(config, [item]))
            case Lane():
                editor.save(removal_changes(config, self.routing.abilities, item), f"Removed {item.route}.")
            case Override(key):
                editor.save({("agent", "reasoning_overrides", key): REMOVE}, f"Removed the override of {key}.")
            case Declared(route):
                editor.save({("model_overrides", *route): REMOVE}, f"Removed what was declared of {route}.")
            case Field():
                editor.save(item.changes(DEFAULT))

    def action_move(self, step: int) -> None:
        lane = self.listing.current
        if not isinstance(lane, Lane) or lane.kind != "fallback":
            raise UsageError("Only fallbacks have an order.")
        if changes := move_changes(self.routing.config, lane, step):
            self._wanted = f"fallback.{int(lane.name.rpartition('.')[2]) + step}"
            self.editor.save(changes)

    def action_test(self) -> None:
        self.editor.start(self._test(self._testable(), {}), in_order=False)

    async def action_try(self) -> None:
        lane = self._testable()
        if lane.kind == "main":
            raise UsageError("To try a main model, pick it in the chat for one turn.")
        await picking.pick_lane(
            self.editor, lane, lambda changes: self.editor.start(self._test(lane, changes), in_order=False)
        )

    async def action_presets(self) -> None:
        await self.app.open(PresetsScreen(self.editor))

    def action_reset(self) -> None:
        changes = reset_changes(self.routing.config, self.routing.lanes)
        self.editor.start(self.editor.ask("Reset all to auto", changes, "Every task follows the main model."))

    def action_undo(self) -> None:
        if not isinstance(settings := self.editor.workspace.settings, LocalSettings):
            raise UsageError("There is no undo with --connect: the remote Hermes saves its own file.")

        async def undo() -> None:
            undone = await asyncio.to_thread(settings.file.undo)
            await self.editor.changed()
            self.editor.tell(Span(undone.summary, "good"))

        self.editor.start(undo())

    async def action_add_override(self) -> None:
        await picking.add_override(self.editor)

    async def action_declare(self) -> None:
        request = Request("Declare a model", scopes=(), ask_effort=False)
        await open_picker(self.app, lambda pick: self._declare(pick.choice.route), request)

    async def _declare(self, route: Route) -> None:
        await self.app.open(FieldsScreen(self.editor, str(route), lambda _: model_fields(route)))

    async def _main_picked(self, pick: Pick) -> None:
        # A level that is saved as the default must not stay hidden behind the conversation's pin.
        follow = Choice(*pick.choice.route, pick.choice.effort and DEFAULT)
        await picking.settle_main(self.editor, pick.choice, lambda changes: self.editor.save(changes, follow=follow))

    def _save_lane(self, lane: Lane, changes: Changes) -> None:
        self.editor.save(changes, lambda: "".join(now.summary for now in self.routing.lanes if now.name == lane.name))

    def _testable(self) -> Lane:
        lane = self.listing.current
        if not isinstance(lane, Lane) or lane.name in MOA_BLOCKS:
            raise UsageError("This row has no model to test.")
        return lane

    async def _test(self, lane: Lane, changes: Changes) -> None:
        """Test the lane as it would be after `changes`, and then offer to save those."""
        from gateway_client.doctor.live import try_route

        if not (hermes := self.editor.workspace.hermes):
            raise UsageError("A live test needs Hermes on this machine.")
        self._testing.add(lane.name)
        self.follow()
        try:
            outcome = await try_route(hermes, lane.name, changes)
        finally:
            self._testing.discard(lane.name)
            self.follow()
        if changes and self.is_current:
            body: list[Line] = [Span(outcome.summary, "good" if outcome.ok else "bad"), outcome.error, outcome.note]
            save = partial(self._save_lane, lane, changes)
            await self.editor.confirm(f"Test of {lane.title}", body, "Save", save, risky=not outcome.ok)

    def _look_again(self) -> None:
        """Keep up with a file that is being edited elsewhere."""

        async def look() -> None:
            workspace = self.editor.workspace
            was = str(workspace.config_error)
            await workspace.reload()
            if str(workspace.config_error) != was:
                await self.editor.load()

        self.editor.start(look(), in_order=False)

    def _go_to_wanted(self) -> None:
        """A plugin's task appears only once Hermes has answered, so the wish is kept until it can be met."""
        if any(self.listing.select(lane) for lane in self.routing.lanes if lane.name == self._wanted):
            self._wanted = None
            self.redraw()

    def _hints(self) -> list[tuple[str, str]]:
        match item := self.listing.current:
            case Lane(kind="main"):
                keys = {"effort": "effort"}
                keys |= {"clear": "clear the pin"} if "session" in (item.source, item.effort_source) else {}
                keys |= {"test": "test", "presets": "presets"}
            case Lane(kind="fallback"):
                keys = {"up": "up", "down": "down", "clear": "remove", "test": "test", "settings": "more"}
            case Lane():
                keys = {"effort": "effort"} if item.takes_effort else {}
                keys |= {"settings": "more"} if lane_fields(item, self.routing.abilities) else {}
                keys |= {} if item.is_aggregator else {"clear": "remove" if item.kind == "moa" else "auto"}
                keys |= {} if item.name in MOA_BLOCKS else {"test": "test", "try": "try first"}
            case Override() | Declared() | Field():
                keys = {"clear": "default" if isinstance(item, Field) else "remove"}
            case _:
                keys = {}
        labelled = [(key_label(f"routing.{name}"), label) for name, label in keys.items()]
        return [("Enter", "choose" if isinstance(item, Action) else "change"), *labelled, ("Esc", "close")]
