"""The dialect of Hermes 0.19: a tool's question is an event, and its answer is a call."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from gateway_client.rules.tree import Json, sequence, string
from gateway_client.wire.dialect import Ask, Dialect, Inquiry
from gateway_client.wire.frames import Notification, Request


class Classic(Dialect):
    modern = False
    drops_effort = True
    loses_prompts = False
    keeps_late_steers = False
    omit_messages: Json = {}

    def inquiry(self, frame: Notification | Request) -> Inquiry | None:
        if not isinstance(frame, Notification) or not frame.type.endswith(".request"):
            return None
        kind, payload, id_ = frame.type.removesuffix(".request"), frame.payload, string(frame.payload, "request_id")
        choices = tuple(map(str, sequence(payload, "choices")))

        def reply(field: str, refusal: str = "") -> Callable[[list[str] | None], Awaitable[object]]:
            return lambda answers: self.gateway.call(
                f"{kind}.respond",
                session_id=frame.session,
                request_id=id_ or None,
                **{field: answers[0] if answers else refusal},
            )

        match kind:
            case "approval":
                ask = Ask(string(payload, "description"), choices or ("once", "deny"))
                return Inquiry("approval", id_, string(payload, "command"), (ask,), reply("choice", "deny"))
            case "clarify":
                return Inquiry("clarify", id_, "", (Ask(string(payload, "question"), choices),), reply("answer"))
            case "sudo":
                return Inquiry("sudo", id_, "", (Ask(""),), reply("password"))
            case "secret":
                ask = Ask(string(payload, "prompt"))
                return Inquiry("secret", id_, string(payload, "env_var"), (ask,), reply("value"))
        return None

    def withdrawn(self, frame: Notification) -> Callable[[Inquiry], bool] | None:
        if frame.type.endswith(".expire"):
            return lambda inquiry: inquiry.id == string(frame.payload, "request_id")
        if frame.type == "message.complete":
            return lambda _: True
        if frame.type != "tool.complete":
            return None
        # Nothing says that an approval or a question has timed out, except that its tool ends. Approvals have no id
        # and are answered oldest first, so a stale one must go: its answer would approve the next command.
        name = string(frame.payload, "name")
        return lambda inquiry: inquiry.kind == ("clarify" if name == "clarify" else "approval")
