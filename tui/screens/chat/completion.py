"""What the composer suggests: commands and their arguments after `/`, and files after `@`."""

from __future__ import annotations

import asyncio
import contextlib
import re
from typing import TYPE_CHECKING

from gateway_client.errors import DialError
from gateway_client.rules.effort import DEFAULT, LEVELS, NONE
from gateway_client.rules.tree import number, sequence, string
from tui.commands.table import SLASHES
from widgets.composer import Suggestion

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat

_LONGEST = 500  # characters before the cursor that are looked at
_WORDS = {
    "reasoning": (*LEVELS, NONE, DEFAULT, "show", "hide", "full", "--session", "--once", "--global"),
    "fast": ("on", "off"),
    "yolo": ("on", "off"),
}


class Completion:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._hermes_commands: dict[str, str] | None = None
        self._asking: asyncio.Task[None] | None = None

    def forget(self) -> None:
        self._hermes_commands = None

    def suggest(self, text: str, cursor: int) -> None:
        chat, before = self._chat, text[max(0, cursor - _LONGEST) : cursor]
        word = re.split(r"\s", before)[-1]
        name, space, rest = before[1:].partition(" ")
        command = SLASHES.get(name)
        options: list[Suggestion] = []
        if word.startswith("@"):
            self._ask(text, cursor, "complete.path", word)
        elif not text.startswith("/") or cursor > _LONGEST or "\n" in before or "/" in name or not before:
            return
        elif not space:
            options = self._commands(name.lower())
        elif not command:
            self._ask(text, cursor, "complete.slash", before)
        elif command.id == "attach":
            self._ask(text, cursor, "complete.path", word or "./")
        elif command.id == "model":
            from tui.state.model_completion import complete_model

            found = complete_model(rest, chat.workspace.models.catalogue, chat.session.upcoming.route.provider)
            options = [Suggestion(completion.text, detail=completion.detail) for completion in found]
        else:
            words = sorted(chat.app.available_themes) if command.id == "theme" else _WORDS.get(command.id, ())
            options = [Suggestion(option) for option in words if option.startswith(word) and word not in words]
        if options:
            chat.composer.offer(text, cursor, cursor - len(word), options)

    def _commands(self, prefix: str) -> list[Suggestion]:
        if self._hermes_commands is None:
            self._hermes_commands = {}
            self._chat.screen.spawn(self._load_commands())
        ours = {n: c.help for n, c in SLASHES.items() if prefix or c.slash.split()[0] == n}
        theirs = {name: help_ for name, help_ in self._hermes_commands.items() if name not in SLASHES}
        found = [(name, help_) for name, help_ in (ours | theirs).items() if name.startswith(prefix)]
        return [
            Suggestion(f"/{name} ", f"/{name}", help_) for name, help_ in sorted(found, key=lambda f: f[0] != prefix)
        ]

    async def _load_commands(self) -> None:
        from tui.screens.chat.forwarding import UNAVAILABLE

        try:
            pairs = sequence(await self._chat.session.call("commands.catalog"), "pairs")
        except DialError:
            return self.forget()
        listed = {string(pair, 0).lstrip("/"): string(pair, 1) for pair in pairs}
        self._hermes_commands = {name: help_ for name, help_ in listed.items() if name not in UNAVAILABLE}
        return self.suggest(self._chat.composer.text, self._chat.composer.cursor)

    def _ask(self, text: str, cursor: int, method: str, typed: str) -> None:
        """The composer drops the answer if the draft has changed by then."""

        async def ask() -> None:
            with contextlib.suppress(DialError):
                live = await self._chat.session.opened()
                if method == "complete.path":
                    reply, start = await live.call(method, word=typed), cursor - len(typed.removeprefix("./") or "")
                else:
                    reply = await live.gateway.call(method, text=typed)
                    start = int(number(reply, "replace_from"))
                items = sequence(reply, "items")
                options = [Suggestion(string(i, "text"), string(i, "display"), string(i, "meta")) for i in items]
                self._chat.composer.offer(text, cursor, start, options)

        if self._asking:
            self._asking.cancel()
        self._asking = asyncio.create_task(ask())
