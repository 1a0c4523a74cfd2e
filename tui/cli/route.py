"""`hermes-dial route TASK`: show or change one lane."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from gateway_client.errors import UsageError
from gateway_client.routing import Routing
from gateway_client.rules.choice import Route
from gateway_client.rules.pins import AUTO
from tui.cli.output import say_lane, say_saved
from tui.state.workspace import Workspace


def run(args: Namespace, workspace: Workspace) -> int:
    asyncio.run(_run(args, workspace))
    return 0


async def _run(args: Namespace, workspace: Workspace) -> None:
    route = None if args.provider is None and args.model is None else Route(args.provider or "", args.model or "")
    if args.auto and route:
        raise UsageError("Give either --auto, or --provider and --model")
    if any("=" not in field for field in args.fields or ()):
        raise UsageError("--set takes KEY=VALUE, as in --set timeout=60")
    fields = dict(field.split("=", 1) for field in args.fields or ())
    routing = await Routing.open(workspace.settings)
    if route or args.auto or args.reasoning is not None or fields:
        say_saved(await routing.route(args.task, AUTO if args.auto else route, args.reasoning, fields))
    try:
        say_lane(routing.lane(args.task))
    except UsageError:
        if not (args.auto or args.reasoning or fields):  # else the task was only in the file, and went with its keys
            raise
