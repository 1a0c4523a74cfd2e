"""`hermes-dial config get KEY` and `hermes-dial config undo`."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from gateway_client.errors import UsageError
from gateway_client.routing import Routing
from gateway_client.rules.editor.render import block
from gateway_client.settings import LocalSettings
from tui.cli.output import say, say_json
from tui.state.workspace import Workspace


def run(args: Namespace, workspace: Workspace) -> int:
    settings = workspace.settings
    if args.action == "undo":
        if not isinstance(settings, LocalSettings):
            raise UsageError("There is no undo with --connect: the remote Hermes saves its own file")
        undone = settings.file.undo()
        say(f"{undone.diff}\n\n{undone.summary}".lstrip("\n"))
        return 0
    value = asyncio.run(Routing.open(settings)).setting(args.key)
    if args.json:
        say_json(value)
    else:
        say(value if isinstance(value, str) else "\n".join(block(value)))
    return 0
