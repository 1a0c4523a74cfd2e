"""`hermes-dial model`: pick the default model, with no chat."""

from __future__ import annotations

import asyncio
from argparse import Namespace

from tui.state.workspace import Workspace


def run(args: Namespace, workspace: Workspace) -> int:
    workspace.start_gateway()
    from tui import app
    from tui.cli.output import say
    from tui.screens.routing.default_model import DefaultModelScreen

    workspace.config = asyncio.run(workspace.settings.read())
    said: list[str] = []
    status = app.run(workspace, lambda: DefaultModelScreen(said.append))
    say(said[-1] if said else "The default model is unchanged.")
    return status
