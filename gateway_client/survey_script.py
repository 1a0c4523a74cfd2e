"""The child process of `survey`: reads a job from stdin, and prints one `Answer` a line."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import sys
import time
from pathlib import Path

import httpx

from gateway_client.home.models_dev import ModelsDev
from gateway_client.home.paths import Home
from gateway_client.rules.facts import from_endpoint
from gateway_client.rules.providers import is_loopback
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import dig, mapping, string
from gateway_client.survey import LARGEST_REPLY, Answer, Target

_FAILURES = (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError, ValueError, RecursionError)


async def get_json(target: Target) -> object:
    headers = {"Authorization": f"Bearer {target.key}"} if target.key else {}
    local = is_loopback(target.url)  # no proxy can reach this machine's own ports
    async with (
        asyncio.timeout(target.seconds),
        httpx.AsyncClient(trust_env=not local, timeout=None) as client,
        client.stream("GET", target.url, headers=headers) as response,
    ):
        response.raise_for_status()
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > LARGEST_REPLY:
                raise httpx.DecodingError(f"its reply is larger than {LARGEST_REPLY >> 20} MiB")
    return json.loads(body)


async def ask(target: Target) -> Answer:
    try:
        reply = await get_json(target._replace(url=target.url.rstrip("/") + "/models"))
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        return Answer(target.url, {}, f"it answered HTTP {status}", wants_key=status in (401, 403))
    except TimeoutError:
        return Answer(target.url, {}, f"it did not answer in {target.seconds:g} s")
    except httpx.ConnectError as error:
        return Answer(target.url, {}, redact(f"no connection ({error})"))
    except httpx.HTTPError as error:
        return Answer(target.url, {}, str(error) if isinstance(error, httpx.DecodingError) else type(error).__name__)
    except _FAILURES:
        reply = None
    # Ollama without a model says `"data": null`.
    entries = reply if isinstance(reply, list) else mapping(reply).get("data", False)
    if not isinstance(entries, list | None):
        return Answer(target.url, {}, "its reply is not a list of models")
    return Answer(target.url, {string(e, "id"): from_endpoint(e) for e in entries or () if string(e, "id")})


async def renew_models_dev(home: Home, url: str) -> Answer | None:
    digest = ModelsDev(home)
    before = digest.made
    digest.follow_hermes()
    if url and digest.expired:
        with contextlib.suppress(*_FAILURES):  # being offline is normal
            catalogue = await get_json(Target(url, seconds=20))
            if any(dig(provider, "models") for provider in mapping(catalogue).values()):
                digest.digest(catalogue, time.time())
    return Answer("", {}) if digest.made != before else None


async def main() -> None:
    job = json.load(sys.stdin)
    renewal = renew_models_dev(Home(*map(Path, job["home"])), job["models_dev"])
    tasks = [asyncio.create_task(work) for work in (renewal, *(ask(Target(*target)) for target in job["targets"]))]
    for task in asyncio.as_completed(tasks):
        if answer := await task:
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    os.nice(5)
    asyncio.run(main())
