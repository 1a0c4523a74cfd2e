"""`hermes-dial install` and `hermes-dial uninstall`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from gateway_client.errors import UsageError
from tui.hook.installer import Hook

if TYPE_CHECKING:
    from tui.state.workspace import Workspace


def run(args: Namespace, workspace: Workspace) -> int:
    if args.connect or args.demo:
        raise UsageError(f"{args.command} is about your own Hermes on this machine; leave out --connect and --demo")
    hook, home = Hook(workspace.home), workspace.home.path
    if args.command == "uninstall":
        removed = hook.uninstall()
        for what in removed:
            print(f"Removed {what}")
        print("`hermes --tui` opens what it did before." if removed else f"Not installed in {home}; nothing changed.")
        return 0
    if hook.install(workspace.env):
        print(f"Wrote a launcher to {hook.folder}\nAdded one line to {hook.dotenv}:\n  {hook.line}")
    else:
        print(f"Already installed in {hook.dotenv}\nRefreshed the launcher in {hook.folder}")
    profile = f" -p {home.name}" if home.parent.name == "profiles" else ""
    print(f"`hermes{profile} --tui` now opens hermes-dial. To undo this: hermes-dial{profile} uninstall")
    return 0
