"""`hermes-dial effort`: show the level and where it comes from, or set the default or an override."""

from __future__ import annotations

import asyncio
import shlex
import sys
from argparse import Namespace

from gateway_client.routing import Routing
from gateway_client.rules.choice import default_route
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.pins import QUOTED_OVERRIDES, are_overrides_quoted
from tui.cli.output import say, say_json, say_saved
from tui.state.workspace import Workspace
from widgets.text import clean


def run(args: Namespace, workspace: Workspace) -> int:
    asyncio.run(_run(args, workspace))
    return 0


async def _run(args: Namespace, workspace: Workspace) -> None:
    routing = await Routing.open(workspace.settings)
    if args.level is not None:
        diff = await routing.set_effort(args.level, args.model or "")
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


def _warn(text: str) -> None:
    print(clean(text), file=sys.stderr)
