"""The entry point. It imports next to nothing until it knows what is wanted."""

from __future__ import annotations

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import warnings
from typing import TYPE_CHECKING

from gateway_client.errors import DialError, UsageError
from tui import terminal

if TYPE_CHECKING:
    from argparse import Namespace


def main() -> int:
    gc.disable()  # saves 15 ms of start-up; what runs for long turns it on again
    os.environ.setdefault("TEXTUAL_FPS", "240")  # Textual reads both when it is imported
    os.environ.setdefault("ESCDELAY", "25")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # they would land on the screen, or after it
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale without our typography is no reason to fail
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that the terminal is restored and no child is left
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        from tui.cli.parser import parse

        status = _run(parse(sys.argv[1:]))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # as in `hermes-dial routing | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except Exception as error:
        _report(error)
        return 2 if isinstance(error, UsageError) else 1
    return status


def _run(args: Namespace) -> int:
    if args.version:
        from importlib.metadata import version

        print("hermes-dial", version("hermes-dial"))
        return 0
    module = {None: "chat" if args.prompt is None else "oneshot", "uninstall": "install"}.get(
        args.command, args.command
    )
    with contextlib.ExitStack() as stack:
        if module in ("chat", "model"):
            if not terminal.is_terminal():
                raise UsageError("This needs a terminal. In a script, use -z PROMPT or a subcommand with --json.")
            stack.enter_context(terminal.typing_ahead())
        from tui.cli.target import open_workspace

        workspace = stack.enter_context(open_workspace(args))
        status: int = importlib.import_module(f"tui.cli.{module}").run(args, workspace)
        return status


def _report(error: Exception) -> None:
    """One message: a traceback helps no user, and its values could hold a key."""
    from gateway_client.rules.secrets import redact
    from widgets.text import clean

    message = str(error)
    if not isinstance(error, DialError | OSError):
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{place.filename.rpartition('/')[2]}:{place.lineno}"
        message = f"This is a bug; please report it. {type(error).__name__} at {where}: {message}"
    with contextlib.suppress(OSError):
        print(f"hermes-dial: {clean(redact(message))}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
