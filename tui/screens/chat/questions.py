"""Putting the session's questions to the user, one at a time, and never while they are typing."""

from __future__ import annotations

import asyncio
import json
import time
from typing import TYPE_CHECKING, Any

from gateway_client.rules.secrets import redact
from gateway_client.session import events
from gateway_client.wire.dialect import Ask
from tui.screens.dialogs import Question, TextPrompt
from tui.screens.list_screen import ListScreen
from widgets.spans import Line, Span, wrap
from widgets.text import reveal

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat

PAUSE_SECONDS = 1.0  # without typing, before a question opens
GRACE_SECONDS = 0.4  # after it has opened, in which a key was still meant for the composer

_POLL_SECONDS = 0.03
_FRAME_ROWS = 5
_APPROVALS = {"once": "Allow once", "session": "Allow for this session", "always": "Always allow"}
_OWN_WORDS, _DONE = "Something else…", "Done"


class Guarded(Question[str]):
    """No letter or digit answers it: what is typed goes on into the draft."""

    def __init__(self, chat: Chat, title: str, body: list[Line], answers: dict[str, str], default: str = "") -> None:
        super().__init__(title, body, answers, default)
        self._chat, self._quiet_since = chat, time.monotonic()

    def insert_text(self, text: str) -> None:
        self._quiet_since = time.monotonic()
        self._chat.composer.insert_text(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("back", "close") or time.monotonic() > self._quiet_since + GRACE_SECONDS

    async def choose(self, item: str) -> None:
        if self.check_action("accept", ()):  # a click does not go through the bindings
            await super().choose(item)


class Asker:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._turn = asyncio.Lock()
        self._waiting = 0

    @property
    def notes(self) -> list[str]:
        return ["Hermes has a question. It opens when you stop typing."] if self._waiting else []

    def ask(self, question: events.Question) -> None:
        self._chat.screen.spawn(self._ask(question))

    async def _ask(self, question: events.Question) -> None:
        async with self._turn:
            answers = []
            for ask in question.asks:
                if not (answer := await self._answer(question, ask)):
                    break
                answers.append(answer)
            if question.answer.cancelled():
                self._chat.say(f"The {question.kind} request has lapsed.", "quiet")
            else:
                question.answer.set_result(answers if len(answers) == len(question.asks) else None)

    async def _answer(self, question: events.Question, ask: Ask) -> str | None:
        chat, subject = self._chat, Span(reveal(redact(question.subject, code=True)), "strong")
        screen: ListScreen[str]
        match question.kind:
            case "approval":
                offered = {label: word for word, label in _APPROVALS.items() if word in ask.choices}
                screen = Guarded(
                    chat, "Run this command?", [subject, "", Span(ask.text, "warn")], {"Deny": ""} | offered
                )
            case "confirm":
                answers = {choice: choice for choice in ask.choices} | {"Cancel": ""}
                screen = Guarded(chat, question.subject, [ask.text], answers, "Cancel" if len(answers) == 2 else "")
            case "sudo":
                body: list[Line] = ["Hermes wants to run a command as root.", subject]
                screen = TextPrompt("sudo password", body, prompt="Password: ", masked=True, exact=True)
            case "secret":
                body = [ask.text, Span("Hermes saves it in its .env; the model does not see it.", "muted")]
                screen = TextPrompt(question.subject, body, prompt="Value: ", masked=True)
            case _:
                return await self._clarify(question, ask)
        return await self._show(question, screen)

    async def _clarify(self, question: events.Question, ask: Ask) -> str | None:
        ticked: list[str] = []
        cursor = ""
        while ask.choices:
            boxes = {choice: ("[x] " if choice in ticked else "[ ] ") if ask.many else "" for choice in ask.choices}
            answers = {box + choice: choice for choice, box in boxes.items()}
            answers |= {label: label for label in ([_DONE] if ticked else []) + [_OWN_WORDS]}
            screen = Guarded(self._chat, "Hermes asks", [ask.text], answers, boxes.get(cursor, "") + cursor)
            if (answer := await self._show(question, screen)) == _OWN_WORDS:
                break
            if answer is None or not ask.many:
                return answer
            if answer == _DONE:
                return json.dumps(ticked)
            cursor, ticked = answer, [choice for choice in ask.choices if (choice in ticked) != (choice == answer)]
        return await self._show(question, TextPrompt("Hermes asks", [ask.text], prompt="Answer: "))

    async def _show(self, question: events.Question, screen: ListScreen[str]) -> str | None:
        chat, app = self._chat, self._chat.app
        self._waiting += 1
        while not question.answer.done() and (
            not chat.screen.is_active or time.monotonic() < app.last_typed + PAUSE_SECONDS
        ):
            chat.show_status()
            await asyncio.sleep(_POLL_SECONDS)
        self._waiting -= 1
        chat.show_status()
        if question.answer.done():
            return None
        closed: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        # A sheet at the bottom, with the end of the conversation in sight above it.
        width, height = app.size
        needed = len(screen.listing) + sum(len(wrap(line, width - 4)) for line in screen.page().body) + _FRAME_ROWS
        screen.styles.background, screen.view.styles.dock = "transparent", "bottom"
        screen.view.styles.height = rows = min(needed, height)
        chat.transcript.styles.margin = (0, 0, max(0, rows - chat.composer.size.height - 1), 0)
        await app.open(screen, closed.set_result)
        await asyncio.wait([closed, question.answer], return_when=asyncio.FIRST_COMPLETED)
        if not closed.done():
            await app.close()
        chat.transcript.styles.margin = 0
        answer: str | None = closed.result()
        return answer
