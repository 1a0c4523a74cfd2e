"""What carries frames to a gateway and back."""

from __future__ import annotations

from typing import Protocol


class Transport(Protocol):
    """Good for one connection. Its end, for whatever reason, is a `GatewayGoneError` that gives the reason."""

    async def open(self) -> None: ...

    async def send(self, frame: str) -> None: ...

    async def receive(self) -> bytes | str: ...

    async def close(self, *, gently: bool) -> None:
        """Let go of everything. `gently` gives a gateway of our own the time to save."""
