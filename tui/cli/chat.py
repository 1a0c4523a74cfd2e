"""`hermes-dial` with no command: the chat."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
from argparse import Namespace
from pathlib import Path

from tui.state.launch import read_launch
from tui.state.workspace import Workspace


def run(args: Namespace, workspace: Workspace) -> int:
    launch = read_launch(args, workspace.env)
    if launch.prompt or launch.resume is not None or (os.cpu_count() or 1) > 2:
        workspace.start_gateway()  # with no core to spare, its boot would delay our first frame
    from tui import app
    from tui.screens.chat.screen import ChatScreen

    status = app.run(workspace, lambda: ChatScreen(workspace, launch))
    if workspace.session and (key := workspace.session.stored_key) and not args.demo:
        with contextlib.suppress(OSError):
            if report := workspace.env.get("HERMES_TUI_ACTIVE_SESSION_FILE"):  # `hermes --tui` prints its own summary
                Path(report).write_text(json.dumps({"session_id": key}))
            else:
                target = ["--connect", args.connect] if args.connect else ["-p", args.profile] if args.profile else []
                print("Resume this conversation with:", shlex.join(["hermes-dial", *target, "-r", key]))
    return status
