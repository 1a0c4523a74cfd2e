"""The dialect of Hermes 0.22: a tool's question is a request to us, and its answer is the result."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from gateway_client.rules.tree import Json, dig, sequence, string
from gateway_client.wire.dialect import Ask, Dialect, Inquiry
from gateway_client.wire.frames import Notification, Request


class Modern(Dialect):
    modern = True
    drops_effort = False
    # Hermes merges its switch notice with the next prompt, and the next switch deletes the notice, prompt and all.
    loses_prompts = True
    keeps_late_steers = True
    omit_messages: Json = {"omit_messages": True}

    def inquiry(self, frame: Notification | Request) -> Inquiry | None:
        if not isinstance(frame, Request):
            return None
        id_, params = str(frame.id), frame.params

        def reply(result: Callable[[list[str]], Json], refusal: Json) -> Callable[[list[str] | None], Awaitable[None]]:
            return lambda answers: self.gateway.send(id=frame.id, result=result(answers) if answers else refusal)

        value = reply(lambda answers: {"value": answers[0]}, {"value": ""})
        match frame.method:
            case "approval":
                ask = Ask(string(params, "description"), _choices(params) or ("once", "deny"))
                choice = reply(lambda answers: {"choice": answers[0]}, {"choice": "deny"})
                return Inquiry("approval", id_, string(params, "command"), (ask,), choice)
            case "clarify":
                questions = sequence(params, "questions")
                asks = tuple(Ask(string(q, "question"), _choices(q), dig(q, "multi_select") is True) for q in questions)
                ids = [string(question, "qid") for question in questions]
                by_id = reply(lambda answers: {"answers": dict(zip(ids, answers, strict=True))}, {})
                return Inquiry("clarify", id_, "", asks, by_id) if asks else None
            case "sudo":
                return Inquiry("sudo", id_, string(params, "command"), (Ask(""),), value)
            case "secret":
                return Inquiry("secret", id_, string(params, "env_var"), (Ask(string(params, "prompt")),), value)
        return None

    def withdrawn(self, frame: Notification) -> Callable[[Inquiry], bool] | None:
        return (lambda inquiry: inquiry.id == string(frame.payload, "id")) if frame.type == "request.cancel" else None


def _choices(question: object) -> tuple[str, ...]:
    return tuple(map(str, sequence(question, "choices")))
