"""A gateway inside `hermes serve`: one frame per WebSocket message."""

from __future__ import annotations

import contextlib
import logging
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from gateway_client.errors import GatewayGoneError
from gateway_client.rules.secrets import redact
from gateway_client.wire.frames import MAX_FRAME_BYTES
from gateway_client.wire.remote import TOKEN_VARIABLE, Remote

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)  # the library's debug log holds the token and every frame


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # the token is for the address that the user gave


class WebSocketTransport:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._socket: ClientConnection | None = None

    async def open(self) -> None:
        url, token, loopback = self._remote
        address = f"ws{url.removeprefix('http')}/api/ws?{urlencode({'token': token})}"
        try:
            self._socket = await _Direct(
                address, max_size=MAX_FRAME_BYTES, proxy=None if loopback else True, close_timeout=1, logger=_SILENT
            )
        except InvalidStatus as error:
            status = error.response.status_code
            advice = f": check {TOKEN_VARIABLE}" if status in (401, 403) else ""
            raise GatewayGoneError(f"{url} refused the connection with HTTP {status}{advice}") from None
        except (OSError, WebSocketException) as error:
            raise GatewayGoneError(f"Cannot reach {url}: {redact(str(error)) or 'no answer'}") from None

    async def send(self, frame: str) -> None:
        assert self._socket
        with contextlib.suppress(ConnectionClosed):  # `receive` is about to say so
            await self._socket.send(frame)

    async def receive(self) -> bytes | str:
        assert self._socket
        try:
            return await self._socket.recv()
        except ConnectionClosed:
            raise GatewayGoneError(f"The connection to {self._remote.url} was lost") from None

    async def close(self, *, gently: bool) -> None:
        if self._socket:
            await self._socket.close()
