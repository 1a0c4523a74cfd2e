"""Help and the command palette, which are the command table as a list; and the list of themes."""

from __future__ import annotations

from tui.commands.command import Command
from tui.commands.table import COMMANDS, key_labels
from tui.screens.list_screen import ListScreen
from widgets.composer import EDITING_KEYS
from widgets.filter_list import Page
from widgets.listing import Column, Listing, Row, Section
from widgets.spans import Line, Span

_COLUMNS = (Column(width=14), Column(width=13), Column())
_RUNNABLE = ("chat", "app")


class HelpScreen(ListScreen[Command]):
    """Closes with the command to run. With `everything`, it also lists the keys of the editor and the other screens."""

    def __init__(self, *, everything: bool) -> None:
        places: dict[str, list[Command]] = {}
        for command in COMMANDS:
            if command.help and (everything or command.slash):
                places.setdefault("chat" if command.place in _RUNNABLE else command.place, []).append(command)
        if everything:
            editing = [Command("", "editor", what, "", keys) for keys, what in EDITING_KEYS]
            places = {"chat": places.pop("chat"), "editor": editing, **places}
        sections = [Section(place.title() * everything, items, _row, _COLUMNS) for place, items in places.items()]
        super().__init__(Listing(sections))
        self._heading = "Help" if everything else "Commands"

    def page(self) -> Page:
        return Page(
            self._heading,
            self.listing,
            detail_height=2,
            footer="Other /commands and skills go to Hermes. !command runs a shell command, @ names a file.",
            hints=[("Enter", "run"), ("Esc", "close")],
        )

    async def choose(self, item: Command) -> None:
        if item.place in _RUNNABLE:
            await self.app.close(item)


def _row(command: Command) -> Row:
    names = [f"/{name}" for name in command.slash.split()]
    keys = ", ".join(key_labels(command)) if command.id else command.keys
    detail: list[Line] = [
        f"{', '.join(names)} {command.usage}".strip(),
        Span(f"In keys.toml: {command.id}" * bool(command.id), "muted"),
    ]
    return Row([Span(keys, "accent"), "".join(names[:1]), command.help], detail)


class ThemeScreen(ListScreen[str]):
    """The theme under the cursor is tried on at once."""

    def __init__(self, names: list[str], current: str) -> None:
        names = sorted(names, key=lambda name: (not name.startswith("dial"), name))
        super().__init__(Listing([Section("", names, lambda name: Row([name]))]))
        self.listing.select(current)

    def page(self) -> Page:
        self.app.theme = self.listing.current or self.app.theme
        return Page("Theme", self.listing, hints=[("Enter", "keep"), ("Esc", "cancel")])

    async def choose(self, item: str) -> None:
        await self.app.close(item)
