"""`hermes-dial effort`: show the level and where it comes from, or set the default or an override."""

from __future__ import annotations

import asyncio
import shlex
import sys
from argparse import Namespace

from gateway_client.errors import DeclinedError
from gateway_client.routing import Routing
from gateway_client.rules.choice import default_route
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.pins import QUOTED_OVERRIDES, are_overrides_quoted, shadow_question
from gateway_client.rules.tree import Changes
from tui import terminal
from tui.cli.output import ask, say, say_json, say_saved
from tui.state.workspace import Workspace
from widgets.text import clean


def run(args: Namespace, workspace: Workspace) -> int:
    asyncio.run(_run(args, workspace))
    return 0


async def _run(args: Namespace, workspace: Workspace) -> None:
    routing = await Routing.open(workspace.settings)
    if args.level is not None:
        changes = None if args.model or args.json else _ask_if_shadowed(routing, args.level)
        diff = await (routing.save(changes) if changes else routing.set_effort(args.level, args.model or ""))
        if not args.json:
            say_saved(diff)
    model = args.model or default_route(routing.config).model
    effort = routing.effort(model)
    if args.json:
        say_json({"level": effort.level, "source": effort.source, "key": effort.key or None, "model": model})
    else:
        say(f"{model or 'No default model'}: {effort}" + (f" ({effort.key})" if effort.key else ""))
    if args.level and not args.model and effort.source == "model" and args.level.lower() not in (effort.level, DEFAULT):
        command = shlex.join(["hermes-dial", "effort", args.level, "--model", model])
        _warn(f"{model} still gets {effort.level}: its override beats the default. To change that too: {command}")
    if are_overrides_quoted(routing.config):
        _warn(QUOTED_OVERRIDES)


def _ask_if_shadowed(routing: Routing, level: str) -> Changes | None:
    """What to save in place of the global default alone. A script is told afterwards."""
    model = default_route(routing.config).model
    if not terminal.is_terminal() or not (question := shadow_question(model, level.lower(), routing.effort())):
        return None
    text, answers = question
    numbered = {str(number): answer for number, answer in enumerate(answers, 1)}
    say("\n".join([text, "", *(f"  {number}  {answer}" for number, answer in numbered.items()), ""]))
    if not (answer := numbered.get(ask("Which? Enter alone cancels."))):
        raise DeclinedError("Nothing was changed.")
    return answers[answer]


def _warn(text: str) -> None:
    print(clean(text), file=sys.stderr)
