"""Where the chat's screen and its session meet: the session's events become what the widgets show."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gateway_client.rules.choice import Choice
from gateway_client.session import events
from gateway_client.session.events import Prompt
from gateway_client.session.session import Session
from tui.screens.chat.completion import Completion
from tui.screens.chat.questions import Asker
from tui.screens.chat.status import pills
from tui.state import wording
from tui.state.launch import Launch
from widgets.entries import Entry, Notice, Reasoning, Reply, Tool, User
from widgets.rows import Tone

if TYPE_CHECKING:
    from tui.screens.chat.screen import ChatScreen

_LOG_SECONDS = 3
_WARMED = ("tui.screens.chat.switching", "tui.screens.chat.writing")


class Chat:
    """What every chat command is given."""

    def __init__(self, screen: ChatScreen, launch: Launch) -> None:
        self.screen, self.app, self.workspace = screen, screen.app, screen.app.workspace
        self.transcript, self.composer = screen.transcript, screen.composer
        self.attachments: list[Path] = list(launch.attachments)
        self.previous: Choice | None = None  # where F2 goes
        self.lane_fault = False  # a background task has failed since the doctor was last opened
        self.quit_asked = 0.0
        self.completion, self._asker = Completion(self), Asker(self)
        self._returned: list[str] = []
        self._reached = asyncio.Event()
        self._showing = self._told_no_agent = False
        self._clock = screen.set_interval(1, self.show_status, pause=True)
        self.session: Session = self.workspace.open_session(launch, self._take)

    @classmethod
    async def start(cls, screen: ChatScreen, launch: Launch) -> Chat:
        workspace = screen.app.workspace
        if workspace.hermes:  # a remote one is read over the network, for which no key may wait
            await workspace.reload()
        chat = cls(screen, launch)
        if workspace.config_error:
            screen.show_error(workspace.config_error)
        if (mode := screen.app.preferences.reasoning) in ("hide", "full"):
            chat.transcript.reasoning = "hide" if mode == "hide" else "full"
        if launch.prompt:
            chat.send(launch.prompt)
        workspace.watchers.append(chat.show_status)
        screen.spawn(chat._follow())
        screen.spawn(asyncio.shield(chat.session.task))  # it ends only by a fault of ours, which must not go unseen
        return chat

    def leave(self) -> None:
        for what in self.session.jobs.waiting:
            if isinstance(what, Prompt):
                self.screen.history.add(what.label or what.text)

    def say(self, text: str, tone: Tone = "info") -> None:
        self.transcript.add(Notice(text, tone))

    def send(self, text: str, label: str = "", *, first: bool = False) -> None:
        self.session.send(Prompt(text, tuple(self.attachments), label), first=first)
        self.attachments = []

    def soon(self, what: str, run: Callable[[], Awaitable[object]]) -> None:
        """In its turn, but beside a running prompt unless something such as `/new` waits and has to come first."""
        if self.session.turns.running and not any(isinstance(waiting, str) for waiting in self.session.jobs.waiting):
            self.screen.spawn(run())
        else:
            self.session.enqueue(what, run)

    def give_back(self, prompt: Prompt) -> None:
        """Put a prompt into the composer, before what the user has written there since."""
        self.attachments += prompt.attachments
        self.show_status()
        draft, before = self.composer.text, "\n\n".join(self._returned)
        if not draft.startswith(before):
            self._returned, before = [], ""
        self._returned.append(prompt.label or prompt.text)
        self.composer.text = "\n\n".join(filter(None, [*self._returned, draft.removeprefix(before).lstrip("\n")]))

    def show_status(self) -> None:
        """Once for all the changes of one moment."""
        if not self._showing:
            self._showing = True
            asyncio.get_running_loop().call_soon(self._show_status)

    def _show_status(self) -> None:
        self._showing, session = False, self.session
        if not self.screen.is_running:
            return
        if session.live:
            self._reached.set()
        self.screen.status.show(list(pills(session, self.lane_fault)))
        notes = [
            *map(wording.waiting_line, session.jobs.waiting),
            *(f"attached: {path.name}" for path in self.attachments),
        ]
        self.composer.set_notes([*self._asker.notes, *notes])
        (self._clock.resume if session.turns.running else self._clock.pause)()
        if session.phase == "no agent" and session.live and not self._told_no_agent:
            self._told_no_agent = True
            self.say(f"Hermes could not start its agent: {session.live.error}", "warning")
            # Another model is no cure for a file that cannot be written.
            if self.screen.is_active and not self.composer.text and "[Errno" not in session.live.error:
                self.app.call_later(self.screen.action_run, "switching.model")

    def _take(self, event: events.Event) -> None:
        if not self.screen.is_running:
            return None
        match event:
            case events.Said(text, reasoning):
                return self.transcript.stream(Reasoning if reasoning else Reply, text)
            case events.ToolUsed():
                self.transcript.add(Tool(*event))
            case events.Started(prompt):
                names = [f"[{path.name}]" for path in prompt.attachments]
                self.transcript.add(User(" ".join([prompt.label or prompt.text, *names])))
            case events.Turn():
                self.transcript.end_stream()
                if event.status == "error":
                    self.say(event.text, "error")
                self.say(wording.turn_line(event, self.session.dial), "warning" if event.fallback else "quiet")
            case events.Switched(route):
                self.say(wording.switched(event, self.session.dial), "success" if event.changed else "quiet")
                used = Choice(*route, self.session.dial.plan.next.pin)
                self.screen.spawn(asyncio.to_thread(self.workspace.models.remember, used, event.fast))
                if event.scope == "global":
                    self.screen.spawn(self.workspace.reload())
            case events.Noted(text, tone):
                self.say(text, tone)
            case events.Loaded(messages):
                self.transcript.replace(_entries(messages))
            case events.Unsent(prompt):
                self.give_back(prompt)
            case events.Question():
                self._asker.ask(event)
        return self.show_status()

    async def _follow(self) -> None:
        """Everything that can wait until the user is able to type."""
        for module in _WARMED:
            await asyncio.to_thread(importlib.import_module, module)
        if self.workspace.remote:
            await self._reached.wait()  # the session says why, if it cannot be
            await self.workspace.reload()
        await self.workspace.models.refresh()
        if self.workspace.hermes:
            from gateway_client.home.log import LogWatch

            log = LogWatch(self.workspace.home)
            while True:
                await asyncio.sleep(_LOG_SECONDS)
                if log.poll():
                    self.lane_fault = True
                    self.show_status()


def _entries(messages: list[events.Message]) -> Iterator[Entry]:
    for number, (role, text, reasoning, tool) in enumerate(messages):
        if reasoning:
            yield Reasoning(reasoning)
        if role == "tool":
            yield Tool(f"stored {number}", tool, text, "done")
        elif text:
            yield User(text) if role == "user" else Reply(text)
