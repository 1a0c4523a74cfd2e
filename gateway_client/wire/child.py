"""A gateway that is our child process: one frame per line on its standard input and output."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import subprocess
from pathlib import Path
from typing import IO

from gateway_client.errors import GatewayGoneError
from gateway_client.home.install import Hermes
from gateway_client.rules.secrets import redact
from gateway_client.wire.frames import MAX_FRAME_BYTES

_STDERR_KEPT = 4096
# Hermes starts a worker with `python -m`, which would import these from the working folder.
_WOULD_SHADOW = ("tui_gateway", "tui_gateway.py", "hermes_bootstrap", "hermes_bootstrap.py")


class ChildTransport:
    """The process starts in the constructor, which needs no event loop, so it can boot while we draw."""

    def __init__(self, hermes: Hermes, cwd: Path) -> None:
        self._stderr = b""
        self._pipes: list[asyncio.BaseTransport] = []
        shadowed = any(os.path.lexists(cwd / name) for name in _WOULD_SHADOW)
        try:
            self.process = subprocess.Popen(
                hermes.module("tui_gateway.entry"),
                cwd="/" if shadowed else cwd,
                env={"HERMES_TUI_TOOL_PROGRESS": "all", "TERMINAL_CWD": str(cwd), **hermes.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # away from our terminal and its signals
            )
        except OSError as error:
            raise GatewayGoneError(f"Cannot start {hermes.python[0]}: {error.strerror}") from error

    async def open(self) -> None:
        self._frames = await self._reader(self.process.stdout)
        self._draining = asyncio.create_task(self._drain(await self._reader(self.process.stderr)))
        self._stdin, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, self.process.stdin)
        self._pipes.append(self._stdin)

    async def send(self, frame: str) -> None:
        if not self._stdin.is_closing():  # if it is, `receive` is about to say why
            self._stdin.write(frame.encode() + b"\n")

    async def receive(self) -> bytes:
        try:
            if line := await self._frames.readline():
                return line
        except ValueError:
            raise GatewayGoneError(f"The gateway sent a frame of over {MAX_FRAME_BYTES >> 20} MiB") from None
        await self._exits_within(1)
        await asyncio.wait([self._draining], timeout=0.2)
        status = self.process.returncode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        last_words = redact(self._stderr.decode(errors="replace")).strip().splitlines()[-1:] if status > 0 else []
        raise GatewayGoneError(": ".join([f"The gateway {how}", *last_words]))

    async def close(self, *, gently: bool) -> None:
        try:
            for pipe in self._pipes[2:]:
                pipe.close()  # the end of its input tells the gateway to leave
            if gently and not await self._exits_within(5):
                self.process.terminate()
                await self._exits_within(2)
        finally:
            self.kill()
            for pipe in self._pipes:
                pipe.close()

    def kill(self) -> None:
        """End the gateway, and whatever it left in its process group, at once."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    async def _reader(self, pipe: IO[bytes] | None) -> asyncio.StreamReader:
        reader = asyncio.StreamReader(MAX_FRAME_BYTES)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, pipe)
        self._pipes.append(transport)
        return reader

    async def _drain(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(1 << 16):
            self._stderr = (self._stderr + data)[-_STDERR_KEPT:]

    async def _exits_within(self, seconds: float) -> bool:
        for _ in range(int(seconds / 0.01)):
            if self.process.poll() is not None:
                return True
            await asyncio.sleep(0.01)
        return False
