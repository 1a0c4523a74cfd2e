"""What the subcommands print and ask."""

from __future__ import annotations

import json
import sys

from gateway_client.rules.lanes import Lane
from widgets.text import clean


def say(text: str) -> None:
    print(clean(text))


def ask(question: str) -> str:
    """The line that the user answers with, in lower case; empty if the input ends."""
    print(question, end=" ", flush=True)
    return sys.stdin.readline().strip().lower()


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str, skipkeys=True))


def say_saved(diff: str) -> None:
    say(f"{diff}\n\nSaved." if diff else "Nothing to change.")


def say_lane(lane: Lane) -> None:
    say("\n  ".join([lane.summary, *lane.notes]))
