"""Reading what the gateway says about messages, tools and subagents. No state and no IO."""

from __future__ import annotations

import json
import re
from typing import Literal

from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import Json, dig, mapping, number, sequence, string
from gateway_client.session.events import Message, Noted, Tokens, ToolUsed
from gateway_client.wire.frames import Notification

# Hermes stores its own notes to the model as if the user had written them.
_NOTICE = r"\[System: The active model for this chat has changed.*?is active\.\]"
_SWITCH_NOTICES = re.compile(rf"\A(?:{_NOTICE}\s*)+|\n\n{_NOTICE}")
_ADDITIONS = re.compile(r"\n\n--- (?:Context Warnings|Attached Context) ---\n.*", re.DOTALL)
_MAIN_ARGUMENTS = ("command", "path", "query", "url", "goal", "pattern", "question")


def as_written(text: str) -> str:
    """A stored prompt without what Hermes has added before and after it."""
    return _ADDITIONS.sub("", _SWITCH_NOTICES.sub("", text))


def read_messages(reply: Json) -> list[Message]:
    """The stored conversation in a reply, with the turn that is still running, if there is one."""
    messages = []
    for row in sequence(reply, "messages"):
        role, text = string(row, "role"), string(row, "text")
        if role == "tool":
            messages.append(Message(role, string(row, "context"), tool=string(row, "name")))
        elif role == "assistant":
            messages.append(Message(role, text, string(row, "reasoning") or string(row, "reasoning_content")))
        elif role == "user" and (text := as_written(text)):
            messages.append(Message(role, text))
    if reply.get("running"):
        asked, said = string(reply, "inflight", "user"), string(reply, "inflight", "assistant")
        if asked and asked != next((message.text for message in reversed(messages) if message.role == "user"), ""):
            messages.append(Message("user", asked))
        if said:
            messages.append(Message("assistant", said))
    return messages


def read_tokens(usage: object) -> Tokens:
    fresh, prompt, output, reasoning = (int(number(usage, name)) for name in ("input", "prompt", "output", "reasoning"))
    return Tokens(fresh, max(0, prompt - fresh), output, reasoning)


def read_tool(frame: Notification) -> ToolUsed:
    """From `tool.start` or `tool.complete`."""
    payload, arguments = frame.payload, mapping(frame.payload, "args")
    subject = next(filter(None, (string(arguments, name) for name in _MAIN_ARGUMENTS)), string(payload, "context"))
    tool = ToolUsed(
        string(payload, "tool_id"), string(payload, "name"), redact(subject, code=True), arguments=_readable(arguments)
    )
    if frame.type == "tool.start":
        return tool
    result = payload.get("result")
    failed = dig(result, "error") or dig(result, "exit_code") or dig(result, "success") is False
    return tool._replace(
        state="failed" if failed else "done",
        seconds=number(payload, "duration_s") or None,
        result=_readable(result),
        diff=redact(string(payload, "inline_diff"), code=True),
    )


def read_subagent(frame: Notification) -> ToolUsed:
    """From `subagent.start` or `subagent.complete`."""
    payload = frame.payload
    state: Literal["running", "done", "failed", "stopped"] = "running"
    if frame.type == "subagent.complete":
        status = string(payload, "status")
        state = (
            "stopped" if status == "interrupted" else "failed" if status in ("failed", "error", "timeout") else "done"
        )
    return ToolUsed(
        f"subagent {string(payload, 'subagent_id') or string(payload, 'task_index')}",
        "subagent",
        string(payload, "goal"),
        state,
        number(payload, "duration_seconds") or None,
        _readable({"goal": payload.get("goal"), "model": payload.get("model")}),
        _readable(payload.get("summary") or payload.get("text")) if state != "running" else "",
    )


def read_note(frame: Notification) -> Noted | None:
    """Anything else that is worth a line."""
    text = redact(string(frame.payload, "text") or string(frame.payload, "message")).strip()
    kind = string(frame.payload, "kind") or string(frame.payload, "level")
    if not text or text == "ready":
        return None
    match frame.type:
        case "error":
            return Noted(text, "error")
        case "status.update" | "notification.show":
            return Noted(text, "warning" if kind in ("warn", "error") else "quiet")
        case "background.complete" | "btw.complete" | "review.summary" | "notice":
            return Noted(text)
    return None


def _readable(value: object) -> str:
    """Fields one below the other, and texts as they are rather than escaped."""
    if isinstance(value, str | None):
        return redact(value or "", code=True)
    if not isinstance(value, dict):
        return _readable(json.dumps(value, ensure_ascii=False))
    texts = {name: _readable(item).rstrip() for name, item in value.items() if item not in (None, "", [], {})}
    return "\n".join(name + (":\n" if "\n" in text else ": ") + text for name, text in texts.items())
