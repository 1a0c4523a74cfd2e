"""Saving, applying and deleting presets."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from gateway_client.home.presets import Presets, parse_name
from gateway_client.rules.choice import Choice
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.lanes import written_route
from gateway_client.rules.presets import STARTER_NAME, capture, left_out, preset_changes
from gateway_client.rules.tree import Json, dig, string
from tui.commands.table import key_label
from tui.screens.dialogs import TextPrompt
from tui.screens.routing.editor import Editor, EditorScreen
from widgets.filter_list import Page
from widgets.listing import Column, Row, Section
from widgets.spans import Span

if TYPE_CHECKING:
    from tui.app import DialApp

_SAVE = "Save the present routing…"
_COLUMNS = (Column(shrinks=False), Column(searched=False))


async def apply_preset(app: DialApp, name: str) -> None:
    """Show what the preset would change, and save that on Enter. Without a name, list the presets."""
    editor = Editor(app)
    if name := name.strip():
        _apply(editor, name)
    else:
        await app.open(PresetsScreen(editor))
        editor.start(editor.load(), in_order=False)


class PresetsScreen(EditorScreen[str]):
    def __init__(self, editor: Editor) -> None:
        self._presets = Presets(editor.workspace.home)
        super().__init__(editor, key=lambda name: name)

    def sections(self) -> list[Section[str]]:
        presets = self._presets.all()

        def row(name: str) -> Row:
            if name == _SAVE:
                return Row([name], ["Keeps the model and effort of the main model, every task and delegation."])
            summary = _summary(presets[name])
            return Row(
                [(name, Span(" (built in)" * (name == STARTER_NAME), "muted")), Span(summary, "muted")], [summary]
            )

        return [Section("", [*presets, _SAVE], row, _COLUMNS)]

    def page(self) -> Page:
        hints = [("Enter", "choose"), (key_label("routing.clear"), "delete"), ("Esc", "back")]
        return Page("Presets", self.listing, detail_height=3, notice=self.notice, hints=hints)

    async def choose(self, item: str) -> None:
        if item == _SAVE:
            await self.app.open(TextPrompt("Name of the preset", check=parse_name), self._named)
        else:
            await self.app.close()
            _apply(self.editor, item)

    async def action_clear(self) -> None:
        if (name := self.listing.current) and name != _SAVE:
            title = f"Delete the preset {parse_name(name)}?"
            await self.editor.confirm(title, [], "Delete", lambda: self.editor.start(self._delete(name)), risky=True)

    async def _named(self, name: str | None) -> None:
        if name and parse_name(name) in self._presets.all():
            title = f"There is a preset {name} already"
            await self.editor.confirm(title, [], "Replace", lambda: self.editor.start(self._save(name)), risky=True)
        elif name:
            self.editor.start(self._save(name))

    async def _save(self, name: str) -> None:
        await self.editor.load()
        preset = capture(self.routing.config, self.routing.lanes)
        await asyncio.to_thread(self._presets.save, name, preset)
        self.follow()
        self.editor.tell(Span(f"Saved. /preset {parse_name(name)} applies it. {left_out(preset)}", "good"))

    async def _delete(self, name: str) -> None:
        await asyncio.to_thread(self._presets.delete, name)
        self.follow()


def _apply(editor: Editor, name: str) -> None:
    preset = Presets(editor.workspace.home).get(name)

    async def show() -> None:
        await editor.load()
        routing, main = editor.routing, written_route(dig(preset, "main", "route"))
        changes = preset_changes(routing.config, routing.abilities, routing.lanes, preset)
        await editor.ask(f"Apply the preset {name}", changes, f"The preset {name} is in force.", Choice(*main, DEFAULT))

    editor.start(show())


def _summary(preset: Json) -> str:
    parts = []
    for name, wanted in preset.items():
        words = [written_route(dig(wanted, "route")).model, string(wanted, "effort").removeprefix(DEFAULT)]
        parts += [" ".join([name, *filter(None, words)])] * any(words)
    return " · ".join(parts) or "everything on auto"
