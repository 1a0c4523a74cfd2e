"""A direct look at an endpoint, for what Hermes's error leaves open. It sends no key and costs nothing."""

from __future__ import annotations

import asyncio
import contextlib

from gateway_client.rules.doctor.outcome import Cause, Outcome
from gateway_client.rules.secrets import MASK

_PATIENCE = 1.5


async def look_at(failed: Outcome) -> str:
    """One sentence, or none if there is nothing to add."""
    url = failed.endpoint.rstrip("/")
    if MASK in url or failed.cause not in (Cause.TIMEOUT, Cause.MISSING, Cause.LOGIN):
        return ""
    status = await _status(f"{url}/models")
    if failed.cause == Cause.TIMEOUT:
        return "The server is up, so it is the model that is stuck or slow" if status else "Its /models is silent too"
    if failed.cause == Cause.LOGIN:
        return "The server is up, but Hermes never called it" if status else ""
    if status == 404 and await _status(f"{url}/v1/models") in (200, 401):
        return "The API is one level down: add /v1 to the base_url"
    return "The URL is right, so the server does not have this model" if status == 200 else ""


async def _status(url: str) -> int | None:
    import httpx

    with contextlib.suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError, ImportError, ValueError):
        client = await asyncio.to_thread(httpx.AsyncClient)  # loading certificates would stall the screen
        async with client, asyncio.timeout(_PATIENCE), client.stream("GET", url) as response:
            return response.status_code
    return None
