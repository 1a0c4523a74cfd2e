"""`hermes-dial routing`: the routing screen or, in a script, its table; and presets."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from gateway_client.errors import UsageError
from gateway_client.home.presets import Presets
from gateway_client.routing import Routing
from gateway_client.rules.changes import dotted
from gateway_client.rules.fields import Field, lane_fields, switches
from gateway_client.rules.lanes import Lane
from gateway_client.rules.pins import reset_changes
from gateway_client.rules.presets import capture, left_out, preset_changes
from gateway_client.rules.tree import Changes, Json, dig, mapping
from tui import terminal
from tui.cli.output import ask, say, say_json
from tui.state.workspace import Workspace


def run(args: Namespace, workspace: Workspace) -> int:
    changing = args.preset is not None or args.reset
    only_shows = not changing and args.save_preset is None
    if args.json and not only_shows:
        raise UsageError("--json prints the table, and does not go with a preset or --reset")
    if only_shows and not args.json and terminal.is_terminal():
        return _open_screen(workspace)
    routing = asyncio.run(Routing.open(workspace.settings))
    if args.save_preset is not None:
        preset = capture(routing.config, routing.lanes)
        Presets(workspace.home).save(args.save_preset, preset)
        say(f"Saved the preset {args.save_preset}. {left_out(preset)}".strip())
    elif changing:
        changes = reset_changes(routing.config, routing.lanes)
        if not args.reset:
            preset = Presets(workspace.home).get(args.preset)
            changes = preset_changes(routing.config, routing.abilities, routing.lanes, preset)
        return _confirm(routing, changes, agreed=args.yes)
    elif args.json:
        say_json(_as_json(routing))
    else:
        say(_as_table(routing.lanes))
    return 0


def _open_screen(workspace: Workspace) -> int:
    with terminal.typing_ahead():
        from tui import app
        from tui.screens.routing.table import RoutingScreen

        asyncio.run(workspace.reload())
        return app.run(workspace, RoutingScreen)


def _confirm(routing: Routing, changes: Changes, *, agreed: bool) -> int:
    diff = asyncio.run(routing.settings.preview(changes))
    say(f"{diff}\n" if diff else "Nothing to change.")
    if not diff:
        return 0
    if not (agreed or terminal.is_terminal()):
        raise UsageError("Nothing was changed. Add --yes to save this.")
    agreed = agreed or ask("Save this? [y/N]") in ("y", "yes")
    if agreed:
        asyncio.run(routing.save(changes))
    say("Saved." if agreed else "Nothing was changed.")
    return 0 if agreed else 1


def _as_table(lanes: list[Lane]) -> str:
    rows = [("TASK", "MODEL", "FROM", "EFFORT")]
    rows += [(lane.name, str(lane.route), lane.source if lane.enabled else "off", lane.effort_text) for lane in lanes]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    notes = [f"{lane.name}: {note}" for lane in lanes for note in lane.notes]
    return "\n".join([*lines, "", *notes]).rstrip()


def _as_json(routing: Routing) -> Json:
    def values(fields: list[Field]) -> Json:
        set_ = {field.name: value for field in fields if (value := dig(routing.config, *field.path)) is not None}
        return {field.name: field.default for field in fields} | set_

    return {
        "lanes": [
            {name: value for name, value in lane._asdict().items() if name not in ("route", "path")}
            | lane.route._asdict()
            | {"key": dotted(lane.path), "fields": values(lane_fields(lane, routing.abilities))}
            for lane in routing.lanes
        ],
        "switches": values(switches(routing.abilities)),
        "reasoning_overrides": mapping(routing.config, "agent", "reasoning_overrides"),
        "model_overrides": mapping(routing.config, "model_overrides"),
    }
