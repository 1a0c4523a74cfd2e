"""The questions that wait for the user: the tools', and the client's own."""

from __future__ import annotations

import asyncio
import contextlib

from gateway_client.errors import DeclinedError, GatewayError
from gateway_client.rules.secrets import remember_secret
from gateway_client.session.events import Listener, Question
from gateway_client.wire.dialect import Ask, Dialect, Inquiry
from gateway_client.wire.frames import METHOD_NOT_FOUND, Notification, Request


class Questions:
    def __init__(self, emit: Listener) -> None:
        self._emit = emit
        self._open: dict[asyncio.Future[list[str] | None], Inquiry] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def confirm(self, title: str, body: str, *choices: str) -> str:
        """The user's choice. Refusing raises."""
        answer: asyncio.Future[list[str] | None] = asyncio.get_running_loop().create_future()
        self._emit(Question("confirm", title, (Ask(body, choices),), answer))
        if not (answers := await answer):
            raise DeclinedError(f"Not confirmed: {title}")
        return answers[0]

    def take(self, dialect: Dialect, frame: Notification | Request) -> None:
        if inquiry := dialect.inquiry(frame):
            answer: asyncio.Future[list[str] | None] = asyncio.get_running_loop().create_future()
            self._open[answer] = inquiry
            self._keep(asyncio.create_task(self._reply(inquiry, answer)))
            self._emit(Question(inquiry.kind, inquiry.subject, inquiry.asks, answer))
        elif isinstance(frame, Request):  # saying so makes the tool fail at once, rather than wait
            error = {"code": METHOD_NOT_FOUND, "message": f"hermes-dial does not support {frame.method}"}
            self._keep(asyncio.create_task(dialect.gateway.send(id=frame.id, error=error)))
        elif self._open and (is_withdrawn := dialect.withdrawn(frame)):
            for answer, inquiry in self._open.items():
                if is_withdrawn(inquiry):
                    answer.cancel()

    def withdraw_all(self) -> None:
        for answer in self._open:
            answer.cancel()

    async def _reply(self, inquiry: Inquiry, answer: asyncio.Future[list[str] | None]) -> None:
        try:
            answers = await answer
        finally:
            del self._open[answer]
        if answers and inquiry.kind in ("sudo", "secret"):
            remember_secret(answers[0])
        with contextlib.suppress(GatewayError):  # it has lapsed meanwhile
            await inquiry.reply(answers)

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
