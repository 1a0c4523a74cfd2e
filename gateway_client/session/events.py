"""What a session tells its listener, in the order in which it happens."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from gateway_client.rules.choice import Route, Scope
from gateway_client.rules.effort import Effort
from gateway_client.wire.dialect import Ask


class Prompt(NamedTuple):
    text: str
    attachments: tuple[Path, ...] = ()
    label: str = ""  # what the user typed, where that was a command which made `text`


class Tokens(NamedTuple):
    input: int = 0  # without the cached ones
    cached: int = 0
    output: int = 0
    reasoning: int = 0  # a part of `output`


class Changed(NamedTuple):
    """Something has changed that is read from the session itself: its phase, model, effort or queue."""


class Message(NamedTuple):
    role: str
    text: str  # for a tool, what it worked on
    reasoning: str = ""
    tool: str = ""


class Loaded(NamedTuple):
    """The conversation is now this."""

    messages: list[Message]


class Started(NamedTuple):
    prompt: Prompt


class Said(NamedTuple):
    """More of the reply, or of the reasoning before it."""

    text: str
    reasoning: bool = False


class ToolUsed(NamedTuple):
    """A tool call or a subagent, first as `running` and again when it ends."""

    id: str
    name: str
    subject: str = ""
    state: Literal["running", "done", "failed", "stopped"] = "running"
    seconds: float | None = None
    arguments: str = ""
    result: str = ""
    diff: str = ""


class Turn(NamedTuple):
    """A turn has ended. `route` and `level` are those that really answered."""

    status: Literal["complete", "interrupted", "error"]
    text: str  # the last part of the reply, or the reason for the error
    route: Route
    level: str | None
    fallback: bool
    seconds: float
    tokens: Tokens


class Switched(NamedTuple):
    route: Route
    effort: Effort | None  # None on a route without reasoning control
    scope: Scope
    fast: bool
    changed: bool


class Noted(NamedTuple):
    text: str
    tone: Literal["quiet", "info", "warning", "error"] = "info"


class Unsent(NamedTuple):
    """A prompt that will not run. It is the user's: give it back."""

    prompt: Prompt


class Question(NamedTuple):
    """Set `answer` to one text for each of `asks`, or to None to refuse. It is cancelled if the question lapses.

    The kind `confirm` is the client's own: `subject` is then its title.
    """

    kind: Literal["approval", "clarify", "sudo", "secret", "confirm"]
    subject: str
    asks: tuple[Ask, ...]
    answer: asyncio.Future[list[str] | None]


Event = Changed | Loaded | Started | Said | ToolUsed | Turn | Switched | Noted | Unsent | Question
Listener = Callable[[Event], object]


def refuse_questions(event: Event) -> None:
    """The listener for when nobody is there."""
    if isinstance(event, Question):
        event.answer.set_result(None)
