"""The three-step picker, put to work for each kind of row."""

from __future__ import annotations

from collections.abc import Callable

from gateway_client.rules.choice import Choice, Route, Scope, default_route
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.lanes import Lane
from gateway_client.rules.pins import (
    AUTO,
    append_changes,
    lane_changes,
    main_changes,
    override_changes,
    shadow_question,
)
from gateway_client.rules.tree import Changes, KeyPath
from tui.screens.dialogs import Question
from tui.screens.picker import open_effort, open_picker
from tui.screens.routing.editor import Editor
from tui.state.picker import Extra, Pick, Request

Chosen = Callable[[Changes], object]

_FOLLOW = Extra("auto (follow the main model)", "auto", "The task runs on whatever the main model is.")
_UNSET = {
    "task": Extra("Provider default", DEFAULT, "no effort is sent"),
    "delegation": Extra("Inherit from the parent", DEFAULT, "the conversation's effort"),
    "moa": Extra("Provider default", DEFAULT, "no effort is sent"),
    "aggregator": Extra("Default", DEFAULT, "the model's override, else the global default"),
    "main": Extra("Provider default", DEFAULT, "no global default"),
}


def request_for(editor: Editor, lane: Lane) -> Request:
    routing, unset = editor.routing, _UNSET.get("aggregator" if lane.is_aggregator else lane.kind)
    request = Request(
        lane.title,
        lane.route,
        lambda _: f"{lane.ignored}, which is ignored" if lane.ignored else lane.effort_text,
        scopes=(),
        effort_rows=[unset] if unset else [],
        ask_effort=lane.takes_effort,
        modern=routing.abilities.modern,
    )
    if lane.kind == "main":
        request = request._replace(title="", route=default_route(routing.config), scopes=[Scope.GLOBAL])
        return request._replace(effort=lambda route: editor.routing.effort(route.model))
    return request


async def pick_lane(editor: Editor, lane: Lane, then: Chosen) -> None:
    """Provider, model and effort for any lane but the main one."""

    async def picked(pick: Pick) -> None:
        choice = pick.choice
        if pick.extra and lane.takes_effort:
            await pick_effort(editor, lane, then, AUTO)
        elif pick.extra:
            then(_changes(editor, lane, AUTO, None))
        elif editor.workspace.models.catalogue.facts(choice.route).reasoning is False:
            then(_changes(editor, lane, choice.route, DEFAULT))  # Hermes would send it the old model's level
        else:
            then(_changes(editor, lane, choice.route, choice.effort))

    request = request_for(editor, lane)
    if lane.kind in ("task", "delegation"):
        request = request._replace(first_rows=[_FOLLOW], route=lane.route if lane.pinned else Route("", ""))
    await open_picker(editor.app, picked, request)


async def pick_effort(editor: Editor, lane: Lane, then: Chosen, route: Route | None = None) -> None:
    request = request_for(editor, lane)
    if route == AUTO:
        request = request._replace(route=editor.routing.lane("main").route)
    await open_effort(editor.app, lambda pick: then(_changes(editor, lane, route, pick.choice.effort)), request)


async def settle_main(editor: Editor, choice: Choice, then: Chosen) -> None:
    """Turn a pick for the main model into changes, asking first if an override would hide its level."""
    routing = editor.routing
    route = choice.route if choice.model else None
    model = choice.model or default_route(routing.config).model
    if shadowed := choice.effort and shadow_question(model, choice.effort, routing.effort(model)):
        switch, (text, answers) = main_changes(routing.config, route) if route else {}, shadowed
        question = Question("An override would shadow this", [text], answers)
        await editor.app.open(question, lambda changes: changes and then({**switch, **changes}))
    else:
        then(_changes(editor, routing.lane("main"), route, choice.effort))


async def add_entry(editor: Editor, path: KeyPath) -> None:
    """A new fallback, or a new reference for a MoA preset."""

    def picked(pick: Pick) -> None:
        routing, choice = editor.routing, pick.choice
        editor.save(append_changes(routing.config, routing.abilities, path, choice.route, choice.effort))

    is_slot = path[0] == "moa"
    title = "New reference" if is_slot else "New fallback"
    await open_picker(
        editor.app, picked, Request(title, effort=lambda _: "provider default", scopes=(), ask_effort=is_slot)
    )


async def add_override(editor: Editor) -> None:
    def picked(pick: Pick) -> None:
        routing, choice = editor.routing, pick.choice
        if choice.effort:
            editor.save(override_changes(routing.config, routing.abilities, choice.model, choice.effort))

    request = Request("New override", effort=lambda route: editor.routing.effort(route.model), scopes=())
    await open_picker(editor.app, picked, request)


def _changes(editor: Editor, lane: Lane, route: Route | None, effort: str | None) -> Changes:
    """The route that is in force already is left as it is written, endpoint and all."""
    routing, catalogue = editor.routing, editor.workspace.models.catalogue
    current = default_route(routing.config) if lane.kind == "main" else lane.route
    if route == catalogue.canonical(current) and lane.source != "auto" and not (lane.notes or lane.endpoint):
        route = None
    return lane_changes(routing.config, routing.abilities, lane, route, effort)
