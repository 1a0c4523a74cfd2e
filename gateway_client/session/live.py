"""One conversation inside one running gateway: opening it, and what the gateway last said about it."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable

from gateway_client.errors import GatewayError, GatewayGoneError, RefusedError
from gateway_client.rules.choice import Route
from gateway_client.rules.tree import Json, dig, mapping, number, sequence, string
from gateway_client.wire.dialect import Dialect
from gateway_client.wire.frames import Notification, Request

_UNKNOWN_SESSION = 4007
_BUILD_SECONDS = 300
_POLL_SECONDS = 0.01


class Live:
    """Hermes has two ids for a conversation: `id` for calls to this gateway, and `key`, under which it is stored."""

    def __init__(self, dialect: Dialect, cwd: str | None, listener: Callable[[Notification | Request], None]) -> None:
        self.dialect, self.gateway = dialect, dialect.gateway
        self.id = self.key = ""
        self.info: Json = {}
        self.asked = Route("", "")  # what it was opened on or switched to; `info` calls every endpoint `custom`
        self.error = ""  # why the agent could not be built
        self._cwd, self._listener = cwd, listener
        self._built: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._early: list[Notification | Request] | None = None

    @property
    def model(self) -> str:
        return string(self.info, "model")

    @property
    def level(self) -> str | None:
        return string(self.info, "reasoning_effort") or None

    async def call(self, method: str, seconds: float = 180, /, **params: object) -> Json:
        return await self.gateway.call(method, seconds, session_id=self.id, **params)

    async def create(self, route: Route, level: str | None) -> None:
        # Naming even the default model keeps a default that is changed elsewhere from moving this conversation.
        provider = None if route.provider in ("", "auto", "custom") else route.provider
        choice = {"model": route.model or None, "provider": provider, "reasoning_effort": level}
        await self.open("session.create", cwd=self._cwd, **choice)

    async def resume(self, key: str, *, transcript: bool = True, lazy: bool = False) -> Json:
        """Empty if nothing is stored under `key`. A `lazy` one has no agent yet, and not its stored model."""
        try:
            reply = await self.open(
                "session.resume", session_id=key, lazy=lazy or None, **{} if transcript else self.dialect.omit_messages
            )
        except RefusedError as refusal:
            if refusal.code == _UNKNOWN_SESSION:
                return {}
            raise
        if reply.get("auto_continue"):
            # Hermes is about to run a crashed turn again, with all that its tools did the first time.
            await self.call("session.interrupt")
        return reply

    async def open(self, method: str, **params: object) -> Json:
        """Go over to the session that `method` gives, and close the one before. If it fails, nothing changes."""
        before, self._early = self.id, []
        try:
            reply = await self.gateway.call(method, **params)
            self.id, self.error = string(reply, "session_id"), ""
            self.key = string(reply, "stored_session_id") or string(reply, "session_key")
            self.asked = Route(string(reply, "info", "provider"), string(reply, "info", "model"))
            self._built = asyncio.get_running_loop().create_future()
            self._read_info(mapping(reply, "info"))
        finally:
            early, self._early = self._early, None
            for frame in early:
                self.take(frame)
        if before and before != self.id:
            await self.gateway.call("session.close", session_id=before)
        return reply

    async def close(self) -> None:
        before, self.id = self.id, ""
        await self.gateway.call("session.close", session_id=before)

    async def built(self) -> None:
        """Wait for the agent, or for its failure. A switch that is sent any earlier is acknowledged and lost."""
        await self.gateway.wait(self._built, _BUILD_SECONDS, "start the agent")

    async def idle(self) -> None:
        """Wait until no turn runs; `message.complete` comes before that.

        This also shows that `id` is still good. With a stale one, Hermes 0.19 saves a session's effort as the default.
        """
        pause = _POLL_SECONDS
        while True:
            sessions = sequence(await self.gateway.call("session.active_list"), "sessions")
            status = next((string(row, "status") for row in sessions if dig(row, "id") == self.id), None)
            if status is None:
                raise GatewayGoneError("The gateway has dropped this conversation")
            if status == "idle":
                return
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.5)

    async def refresh(self) -> None:
        """Not every change is announced, and not every announcement is right."""
        reply = await self.call("session.activate", **self.dialect.omit_messages)
        self._read_info(mapping(reply, "info"))

    async def running_work(self) -> list[str]:
        """What closing this session would end."""
        work = []
        with contextlib.suppress(RefusedError):
            if subagents := int(number(await self.call("session.usage"), "active_subagents")):
                work.append(f"{subagents} subagent{'s' * (subagents > 1)}")
            processes = sequence(await self.call("process.list"), "processes")
            work += [string(row, "command") for row in processes if dig(row, "status") == "running"]
        return work

    def check_built(self) -> None:
        if self.error:
            raise GatewayError(self.error)

    def take(self, frame: Notification | Request) -> None:
        session = frame.session if isinstance(frame, Notification) else string(frame.params, "session_id")
        if session and session != self.id:
            if self._early is not None:
                self._early.append(frame)  # events can precede the reply that tells us their session's id
            return
        if isinstance(frame, Notification):
            if frame.type == "session.info":
                self._read_info(frame.payload)
            elif frame.type == "error" and not self._built.done():
                self.error = string(frame.payload, "message") or "The agent could not start"
                self._built.set_result(None)
                return
        self._listener(frame)

    def _read_info(self, info: Json) -> None:
        if "reasoning_effort" not in info or info.get("lazy"):
            return
        self.info = {name: value for name, value in info.items() if name not in ("system_prompt", "tools", "skills")}
        self.key = string(info, "stored_session_id") or self.key  # compression can move a conversation
        if not self._built.done():
            self._built.set_result(None)
