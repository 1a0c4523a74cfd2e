"""A child process that we talk to through pipes.

asyncio's own subprocesses can hang the loop's shutdown for good if they are cancelled while they start.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from gateway_client.errors import GatewayGoneError
from gateway_client.rules.secrets import redact

_STDERR_KEPT = 4096


class Process:
    """It starts in the constructor, which needs no event loop. `input` and `output` are there after `open`."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> None:
        self._stderr = b""
        self._pipes: list[asyncio.BaseTransport] = []
        pipe = subprocess.PIPE
        try:  # in a session of its own, away from our terminal and its signals
            self.popen = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise GatewayGoneError(f"Cannot start {command[0]}: {error.strerror}") from error

    async def open(self, longest_line: int) -> None:
        self.output = await self._reader(self.popen.stdout, longest_line)
        self._draining = asyncio.create_task(self._drain(await self._reader(self.popen.stderr, _STDERR_KEPT)))
        self.input, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, self.popen.stdin)
        self._pipes.append(self.input)

    async def last_words(self) -> str:
        """The last line of its standard error."""
        await asyncio.wait([self._draining], timeout=0.2)
        return redact(self._stderr.decode(errors="replace")).strip().rpartition("\n")[2]

    async def exits_within(self, seconds: float) -> bool:
        for _ in range(int(seconds / 0.01)):
            if self.popen.poll() is not None:
                return True
            await asyncio.sleep(0.01)
        return False

    def close_input(self) -> None:
        for pipe in self._pipes[2:]:
            pipe.close()

    def kill(self) -> None:
        """End it, and whatever it left in its process group, at once."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        for pipe in self._pipes:
            pipe.close()

    async def _reader(self, pipe: IO[bytes] | None, limit: int) -> asyncio.StreamReader:
        reader = asyncio.StreamReader(limit)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, pipe)
        self._pipes.append(transport)
        return reader

    async def _drain(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(1 << 16):
            self._stderr = (self._stderr + data)[-_STDERR_KEPT:]


@contextlib.asynccontextmanager
async def working_on(
    job: object, command: Sequence[str], env: Mapping[str, str], longest_line: int
) -> AsyncIterator[Process]:
    """A script that is given `job` as JSON on its input: in its arguments, other users could read the keys."""
    process = Process(command, env)
    try:
        await process.open(longest_line)
        process.input.write(json.dumps(job, default=str).encode())
        process.close_input()
        yield process
    finally:
        process.kill()
