"""The command table. Bindings, key hints, help, completion and the palette are all made from it."""

from __future__ import annotations

from collections.abc import Mapping

from textual.binding import Binding, BindingType

from tui.commands import chat, doctor, picker, routing
from tui.commands.command import Command

COMMANDS = (*chat.COMMANDS, *picker.COMMANDS, *routing.COMMANDS, *doctor.COMMANDS)
SLASHES = {name: command for command in COMMANDS for name in command.slash.split()}

_LABELS = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "up": "↑", "down": "↓", "left": "←", "right": "→"}
_rebound: dict[str, str] = {}


def rebind(keys: Mapping[str, str]) -> None:
    """Have hints and help name the user's keys. The app binds them."""
    _rebound.clear()
    _rebound.update(keys)


def bindings(place: str) -> list[BindingType]:
    return [Binding(c.keys or "unbound", c.action, c.help, id=c.id) for c in COMMANDS if c.place == place]


def key_labels(command: Command) -> list[str]:
    """Its keys as people write them, such as `Ctrl+O`."""
    keys = [key.strip() for key in _rebound.get(command.id, command.keys).split(",") if key.strip()]
    return ["+".join(_LABELS.get(part, part.title()) for part in key.split("+")) for key in keys]


def key_label(id_: str) -> str:
    """How to run a command: its first key, or else its slash command."""
    command = next(command for command in COMMANDS if command.id == id_)
    return [*key_labels(command), f"/{command.slash.partition(' ')[0]}"][0]


def hints(place: str) -> list[tuple[str, str]]:
    return [(key_label(c.id), c.hint) for c in COMMANDS if c.place == place and c.hint]
