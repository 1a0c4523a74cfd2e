"""One row of the command table."""

from __future__ import annotations

from typing import NamedTuple


class Command(NamedTuple):
    id: str  # what keys.toml calls it
    place: str  # the screen on which it works
    help: str
    action: str  # the Textual action that its keys run
    keys: str = ""  # Textual's names, separated by commas
    slash: str = ""  # its names in the chat, separated by spaces; what follows the name is passed to the action
    usage: str = ""  # what may follow the name
    hint: str = ""  # a word for the line of key hints, if it belongs there
