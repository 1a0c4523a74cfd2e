"""One connection to a gateway: calls out, with their replies matched by id, and everything else in, in order."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from gateway_client.errors import GatewayError, GatewayGoneError, RefusedError
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import Json, number, string
from gateway_client.wire.frames import Notification, Reply, Request, decode, encode
from gateway_client.wire.transport import Transport

START_SECONDS = 60
CALL_SECONDS = 180  # a switch to a provider that hangs stalls every other call for up to a minute


class Gateway:
    def __init__(self, transport: Transport, listener: Callable[[Notification | Request], None] | None = None) -> None:
        self.transport, self._listener = transport, listener
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Reply]] = {}
        self._ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._reading = asyncio.create_task(self._read())

    @property
    def gone(self) -> bool:
        return self._reading.done()

    async def call(self, method: str, seconds: float = CALL_SECONDS, /, **params: object) -> Json:
        """Parameters that are None are left out: a modern gateway refuses any that it does not expect."""
        await self.wait(self._ready, START_SECONDS, "start")
        id_ = next(self._ids)
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._replies[id_] = future
        try:
            await self.send(id=id_, method=method, params={k: v for k, v in params.items() if v is not None})
            await self.wait(future, seconds, f"answer {method}")
        finally:
            del self._replies[id_]
        _, result, error = future.result()
        if error is not None:
            raise RefusedError(redact(string(error, "message")) or f"{method} failed", int(number(error, "code")))
        return result

    async def send(self, **fields: object) -> None:
        await self.transport.send(encode(**fields))

    async def wait(self, future: asyncio.Future[Any], seconds: float | None, what: str) -> None:
        """Wait for something that only this gateway can bring about; raise if it goes away first."""
        if not future.done():
            await asyncio.wait([future, self._reading], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if future.done() and not future.cancelled():
            return
        if self.gone:
            raise GatewayGoneError("The gateway was closed" if self._reading.cancelled() else self._reading.result())
        raise GatewayError(f"The gateway did not {what} within {seconds:.0f} s")

    async def close(self, *, gently: bool = False) -> None:
        """`gently` gives a gateway that holds a conversation the time to save it."""
        try:
            await self.transport.close(gently=gently and not self.gone)
        finally:
            self._reading.cancel()

    async def _read(self) -> str:
        """Returns why the connection ended."""
        try:
            await self.transport.open()
            while True:
                for _ in range(32):
                    self._take(decode(await self.transport.receive()))
                await asyncio.sleep(0)  # a backlog is read without ever waiting, which would starve the keyboard
        except GatewayGoneError as error:
            return str(error)

    def _take(self, frame: Reply | Notification | Request | None) -> None:
        if isinstance(frame, Reply):
            if (future := self._replies.get(frame.id)) and not future.done():
                future.set_result(frame)
        elif isinstance(frame, Notification) and frame.type == "gateway.ready":
            if not self._ready.done():
                self._ready.set_result(None)
        elif frame and self._listener:
            self._listener(frame)
