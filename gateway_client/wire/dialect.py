"""What differs between gateway generations. `classic.py` is Hermes 0.19; `modern.py` is 0.22."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from gateway_client.rules.choice import Choice
from gateway_client.rules.tree import Json
from gateway_client.wire.frames import Notification, Request
from gateway_client.wire.gateway import Gateway


class Ask(NamedTuple):
    """One thing to answer, in words or by one of `choices`."""

    text: str
    choices: tuple[str, ...] = ()
    many: bool = False


class Inquiry(NamedTuple):
    """A tool waits for the user. `reply` takes one answer for each of `asks`, or None to refuse."""

    kind: Literal["approval", "clarify", "sudo", "secret"]
    id: str
    subject: str  # the command, or the variable
    asks: tuple[Ask, ...]
    reply: Callable[[list[str] | None], Awaitable[object]]


class Dialect(ABC):
    modern: bool  # how it reads `agent.reasoning_overrides`; see `rules.effort`
    drops_effort: bool  # none is sent to a user-defined provider, unless the agent was built on it
    loses_prompts: bool  # a switch takes the prompt that followed the previous switch out of the model's context
    keeps_late_steers: bool  # a steer that no tool call follows becomes a turn of its own
    omit_messages: Json  # parameters that spare us a transcript that we already have

    def __init__(self, gateway: Gateway, *, takes_reasoning: bool) -> None:
        self.gateway = gateway
        self.takes_reasoning = takes_reasoning  # one command carries model, provider, effort and scope

    async def switch(self, session: str, choice: Choice, *, confirmed: bool) -> Json:
        """Send the switch, with as much of `choice` as this gateway takes."""
        value = (choice if self.takes_reasoning else choice._replace(effort=None)).arguments()
        return await self.gateway.call(
            "config.set", session_id=session, key="model", value=value, confirm_expensive_model=confirmed or None
        )

    @abstractmethod
    def inquiry(self, frame: Notification | Request) -> Inquiry | None:
        """What `frame` asks the user, if anything."""

    @abstractmethod
    def withdrawn(self, frame: Notification) -> Callable[[Inquiry], bool] | None:
        """Which open inquiries `frame` ends, if any."""
