"""A few settings as a list: a switch flips on Enter, and anything else asks for its value."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gateway_client.routing import Routing
from gateway_client.rules.changes import dotted
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.fields import Field
from gateway_client.rules.secrets import MASK, is_secret_name
from tui.commands.table import key_label
from tui.screens.dialogs import TextPrompt
from tui.screens.routing.editor import Editor, EditorScreen
from tui.screens.routing.rows import field_value
from widgets.filter_list import Page
from widgets.listing import Column, Row, Section

_COLUMNS = (Column(shrinks=False), Column(searched=False))


class FieldsScreen(EditorScreen[Field]):
    def __init__(self, editor: Editor, heading: str, fields: Callable[[Routing], Sequence[Field]]) -> None:
        self._heading, self._fields = heading, fields
        super().__init__(editor, key=lambda field: field.path)

    def sections(self) -> list[Section[Field]]:
        def row(field: Field) -> Row:
            return Row([field.name, field_value(field, self.routing.config)], [field.help, dotted(field.path)])

        return [Section("", self._fields(self.routing), row, _COLUMNS)]

    def page(self) -> Page:
        hints = [("Enter", "change"), (key_label("routing.clear"), "default"), ("Esc", "back")]
        empty = "Nothing matches." if self.routing.abilities.known else "Asking Hermes what it understands…"
        return Page(self._heading, self.listing, empty=empty, detail_height=3, notice=self.notice, hints=hints)

    async def choose(self, item: Field) -> None:
        await edit_field(self.editor, item)

    def action_clear(self) -> None:
        if field := self.listing.current:
            self.editor.save(field.changes(DEFAULT))


async def edit_field(editor: Editor, field: Field) -> None:
    text = field.text(editor.workspace.config)
    if field.is_switch:
        wanted = text != "true"
        editor.save(field.changes(DEFAULT if wanted is field.default else str(wanted)))
        return
    secret = is_secret_name(field.name)
    # A hidden value is not offered for editing, so there an empty answer must not remove it.
    hidden = MASK in text
    how = (
        f"Now {text}. Leave this empty to keep it; `default` removes it." if hidden else "Empty means Hermes's default."
    )

    def answered(answer: str | None) -> None:
        if answer is not None and answer != ("" if hidden else text):
            editor.save(field.changes(answer))

    start = "" if hidden else text
    prompt = TextPrompt(dotted(field.path), [field.help, how], text=start, masked=secret, check=field.changes)
    await editor.app.open(prompt, answered)
