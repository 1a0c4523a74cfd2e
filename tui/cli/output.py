"""What the routing subcommands print."""

from __future__ import annotations

import json

from gateway_client.rules.lanes import Lane
from widgets.text import clean


def say(text: str) -> None:
    print(clean(text))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str, skipkeys=True))


def say_saved(diff: str) -> None:
    say(f"{diff}\n\nSaved." if diff else "Nothing to change.")


def say_lane(lane: Lane) -> None:
    say("\n  ".join([lane.summary, *lane.notes]))
