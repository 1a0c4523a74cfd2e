"""A gateway that is our child process: one frame per line on its standard input and output."""

from __future__ import annotations

import os
from pathlib import Path

from gateway_client.errors import GatewayGoneError
from gateway_client.home.install import Hermes
from gateway_client.wire.frames import MAX_FRAME_BYTES
from gateway_client.wire.process import Process

# Hermes starts a worker with `python -m`, which would import these from the working folder.
_WOULD_SHADOW = ("tui_gateway", "tui_gateway.py", "hermes_bootstrap", "hermes_bootstrap.py")


class ChildTransport:
    """The process starts in the constructor, so it can boot while we draw."""

    def __init__(self, hermes: Hermes, cwd: Path) -> None:
        shadowed = any(os.path.lexists(cwd / name) for name in _WOULD_SHADOW)
        env = {"HERMES_TUI_TOOL_PROGRESS": "all", "TERMINAL_CWD": str(cwd), **hermes.env}
        self.process = Process(hermes.module("tui_gateway.entry"), env, Path("/") if shadowed else cwd)

    async def open(self) -> None:
        await self.process.open(MAX_FRAME_BYTES)

    async def send(self, frame: str) -> None:
        if not self.process.input.is_closing():  # if it is, `receive` is about to say why
            self.process.input.write(frame.encode() + b"\n")

    async def receive(self) -> bytes:
        try:
            if line := await self.process.output.readline():
                return line
        except ValueError:
            raise GatewayGoneError(f"The gateway sent a frame of over {MAX_FRAME_BYTES >> 20} MiB") from None
        await self.process.exits_within(1)
        status = self.process.popen.returncode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        last_words = await self.process.last_words() if status > 0 else ""
        raise GatewayGoneError(": ".join(filter(None, (f"The gateway {how}", last_words))))

    async def close(self, *, gently: bool) -> None:
        try:
            self.process.close_input()  # which tells the gateway to leave
            if gently and not await self.process.exits_within(5):
                self.process.popen.terminate()
                await self.process.exits_within(2)
        finally:
            self.process.kill()
