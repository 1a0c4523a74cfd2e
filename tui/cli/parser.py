"""The command line. Each subcommand is run by the module of the same name."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

from gateway_client.rules.effort import LEVELS, NONE

_LEVELS = f"{NONE}, {', '.join(LEVELS)}"
_CHAT_FLAGS = {"prompt": "-z", "latest": "-c"} | {
    name: f"--{name}" for name in ("model", "provider", "reasoning", "resume")
}
_ALSO_TAKES = {"effort": ("model",), "route": ("model", "provider", "reasoning")}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hermes-dial",
        description="A terminal client for Hermes Agent. With no command, it opens the chat.",
        allow_abbrev=False,
    )
    parser.add_argument("-m", "--model", help="the model for this run")
    parser.add_argument("--provider", metavar="P", help="its provider")
    parser.add_argument("--reasoning", metavar="LEVEL", help=f"the effort for this run: {_LEVELS}")
    parser.add_argument("-z", dest="prompt", help="run one turn and print the answer; - reads standard input")
    resuming = parser.add_mutually_exclusive_group()
    resuming.add_argument("-c", "--continue", dest="latest", action="store_true", help="resume the last conversation")
    resuming.add_argument("-r", "--resume", metavar="ID", help="resume a conversation by its id or title")
    parser.add_argument("--version", action="store_true", help="print the version")
    _add_target(parser, None)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, help_: str, *, json: bool = False, under: Any = commands) -> argparse.ArgumentParser:
        subparser: argparse.ArgumentParser = under.add_parser(
            name, help=help_, description=help_.capitalize() + ".", allow_abbrev=False
        )
        _add_target(subparser, argparse.SUPPRESS)
        if json:
            subparser.add_argument("--json", action="store_true", help="print JSON")
        return subparser

    # Without a default of its own, a subcommand leaves alone the same flag given before its name.
    unset = argparse.SUPPRESS
    command("model", "pick the default model, with no chat")

    effort = command("effort", "show the effort and where it comes from, or set it", json=True)
    effort.add_argument("level", nargs="?", metavar="LEVEL", help=f"{_LEVELS}, or default to remove it")
    effort.add_argument("-m", "--model", default=unset, help="this model's override, not the global default")

    routing = command("routing", "show the model and effort of every task", json=True)
    whole = routing.add_mutually_exclusive_group()
    whole.add_argument("--preset", metavar="NAME", help="apply a preset")
    whole.add_argument("--save-preset", metavar="NAME", help="save the present routing as a preset")
    whole.add_argument("--reset", action="store_true", help="put every task back on auto")
    routing.add_argument("--yes", action="store_true", help="do not ask after showing the diff")

    route = command("route", "pin a task to a model or an effort")
    route.add_argument("task", metavar="TASK")
    route.add_argument("--provider", metavar="P", default=unset)
    route.add_argument("-m", "--model", metavar="M", default=unset)
    route.add_argument("--auto", action="store_true", help="follow the main model")
    route.add_argument("--reasoning", metavar="LEVEL", default=unset, help=f"{_LEVELS}, or default to remove it")
    route.add_argument("--set", dest="fields", action="append", metavar="KEY=VALUE", help="another field of the task")

    actions = command("config", "read a setting, or undo our last change").add_subparsers(dest="action", required=True)
    command("get", "print the effective value, secrets masked", json=True, under=actions).add_argument("key")
    command("undo", "take back our last change to config.yaml", under=actions)

    doctor = command("doctor", "find the background tasks' silent failures", json=True)
    doctor.add_argument("--live", action="store_true", help="also send one tiny request per route")
    doctor.add_argument("--fix", action="store_true", help="apply the remedies that are config changes")
    doctor.add_argument("--wait", type=float, metavar="SECONDS", help="how long --live waits for an endpoint")

    spend = command("spend", "show tokens and cost per task and model", json=True)
    spend.add_argument("--days", type=int, metavar="N", help="how far to look back")

    command("install", "make `hermes --tui` open hermes-dial")
    command("uninstall", "make `hermes --tui` open Hermes's own UI again")

    args = parser.parse_args(arguments)
    if sum(map(bool, (args.demo, args.connect, args.profile))) > 1:
        parser.error("give only one of --demo, --connect and --profile")
    for name, flag in _CHAT_FLAGS.items():
        if args.command and getattr(args, name) not in (None, False) and name not in _ALSO_TAKES.get(args.command, ()):
            parser.error(f"{flag} does not go with `{args.command}`")
    return args


def _add_target(parser: argparse.ArgumentParser, default: str | None) -> None:
    """Which Hermes; accepted before a subcommand and after it."""
    parser.add_argument("-p", "--profile", default=default, help="a Hermes profile")
    parser.add_argument("--connect", metavar="URL", default=default, help="use a running `hermes serve`")
    parser.add_argument("--demo", action="store_true", default=default, help="try it with no key and no network")
