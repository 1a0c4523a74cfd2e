"""Following a turn from its first event to its last. Turns also start unasked, as when a subagent reports back."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import Literal

from gateway_client.rules.choice import Route
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import Json, mapping, number, string
from gateway_client.session.events import Changed, Listener, Noted, Said, Tokens, ToolUsed, Turn
from gateway_client.session.transcript import read_note, read_subagent, read_tokens, read_tool
from gateway_client.wire.frames import Notification

_INFO_SECONDS = 2  # how long an ended turn waits for the `session.info` that tells who answered it


class Turns:
    """`answered` is given the model that a turn's usage names, and says which route and level that was."""

    def __init__(self, emit: Listener, answered: Callable[[str], tuple[Route, str | None, bool]]) -> None:
        self._emit, self._answered = emit, answered
        self.running: asyncio.Future[Turn] | None = None
        self.activity = ""
        self.context_used = self.context_size = 0
        self.total = Tokens()
        self.steers: list[str] = []  # sent since the last tool ended, so not yet seen by the model
        self._counted = Tokens()
        self._started = 0.0
        self._segment: list[str] = []
        self._tools: dict[str, ToolUsed] = {}
        self._complete: Json | None = None
        self._timer: asyncio.TimerHandle | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def begin(self, said: str = "") -> asyncio.Future[Turn]:
        """`said` is what a turn that we join has streamed so far."""
        if self._complete is not None:
            self._finish()
        if not self.running:
            self.running = asyncio.get_running_loop().create_future()
            self._started, self._segment, self.activity, self.steers = time.monotonic(), [said], "", []
            self._emit(Changed())
        return self.running

    def abandon(self) -> None:
        """The turn was refused, or its gateway is gone."""
        if self._complete is not None:
            self._finish()
        if self.running:
            self.running.cancel()
        self._clear()

    def forget(self) -> None:
        """Another conversation begins."""
        self.context_used, self.context_size, self.total = 0, 0, Tokens()

    def take(self, frame: Notification) -> None:
        text = string(frame.payload, "text")
        match frame.type:
            case "message.delta":
                self._segment.append(text)
                self._emit(Said(text))
            case "reasoning.delta":
                self._emit(Said(text, reasoning=True))
            case "message.start":
                self.begin()
            case "message.interim":
                self._close_segment(text)
            case "thinking.delta" if self.running:
                self.activity = redact(text)
                self._emit(Changed())
            case "tool.start" | "tool.complete":
                self._take_tool(read_tool(frame))
            case "subagent.start" | "subagent.complete":
                self._emit(read_subagent(frame))
            case "message.complete":
                self._take_end(frame.payload)
            case "error" if self.running and self._complete is None:  # 0.19 sends nothing after it
                self._take_end({"status": "error", "text": string(frame.payload, "message")})
            case "session.info":
                self._take_info(frame.payload)
            case _ if note := read_note(frame):
                self._emit(note)

    def _take_tool(self, tool: ToolUsed) -> None:
        started = self._tools.pop(tool.id, tool)
        if tool.state == "running":
            self._tools[tool.id] = tool
        else:
            self.steers = []
        self._segment = []
        self._emit(tool._replace(subject=tool.subject or started.subject))

    def _close_segment(self, whole: str) -> None:
        """Providers that do not stream give their text only here."""
        streamed, self._segment = "".join(self._segment).strip(), []
        if whole.strip() and whole.strip() not in streamed:
            self._emit(
                Said(whole.strip().removeprefix(streamed) if whole.strip().startswith(streamed) else f"\n\n{whole}")
            )

    def _take_end(self, payload: Json) -> None:
        if not self.running:
            return
        if string(payload, "status") in ("", "complete"):
            self._close_segment(string(payload, "text"))
        if warning := string(payload, "warning"):
            self._emit(Noted(redact(warning), "warning"))
        if self._complete is None:
            self._timer = asyncio.get_running_loop().call_later(_INFO_SECONDS, self._finish)
        self._complete = {**payload, "seconds": self.seconds}

    def _take_info(self, info: Json) -> None:
        if self._complete is not None:
            self._finish()
        if not self.running:  # the counters start again with each new agent
            self._counted = read_tokens(info.get("usage"))
        self._read_context(info.get("usage"))
        self._emit(Changed())

    def _read_context(self, usage: object) -> None:
        self.context_used = int(number(usage, "context_used")) or self.context_used
        self.context_size = int(number(usage, "context_max")) or self.context_size

    def _finish(self) -> None:
        payload, running = self._complete, self.running
        assert payload is not None and running
        usage = mapping(payload, "usage")
        counted = read_tokens(usage) if usage else self._counted
        tokens = Tokens(*(max(0, now - before) for now, before in zip(counted, self._counted, strict=True)))
        self._counted, self.total = counted, Tokens(*map(sum, zip(self.total, tokens, strict=True)))
        self._read_context(usage)
        status: Literal["complete", "interrupted", "error"] = "complete"
        if payload.get("status") in ("interrupted", "error"):
            status = payload["status"]
        text = string(payload, "text")
        if status == "error":
            text = redact(text or string(payload, "error"))
        turn = Turn(status, text, *self._answered(string(usage, "model")), payload["seconds"], tokens)
        self._clear()
        running.set_result(turn)
        self._emit(turn)

    def _clear(self) -> None:
        if self._timer:
            self._timer.cancel()
        for tool in self._tools.values():
            self._emit(tool._replace(state="stopped"))
        self.running, self._complete, self._tools, self.activity = None, None, {}, ""
