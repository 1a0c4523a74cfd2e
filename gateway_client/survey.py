"""Asking servers what they serve: the user's endpoints, local model servers and models.dev.

The asking is done by a child process (`survey_script`), so that httpx and the parsed catalogue, some 30 MB together,
never enter the app and never hold up a key.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import NamedTuple

from gateway_client.home import models_dev
from gateway_client.home.paths import Home
from gateway_client.rules.providers import Endpoint, Models
from gateway_client.rules.tree import string
from gateway_client.wire.process import working_on

LARGEST_REPLY = 32 * 2**20
_LOCAL_SERVERS = (
    "Ollama=http://127.0.0.1:11434/v1,llama.cpp=http://127.0.0.1:8080/v1,LM Studio=http://127.0.0.1:1234/v1"
)


class Target(NamedTuple):
    url: str
    key: str = ""
    seconds: float = 8


class Answer(NamedTuple):
    """`url` is empty when the news is that our digest of models.dev has been renewed."""

    url: str
    models: Models
    problem: str = ""
    wants_key: bool = False


class LocalServer(NamedTuple):
    name: str
    url: str
    models: Models


def is_offline(env: Mapping[str, str]) -> bool:
    """Whether we may make no request of our own accord."""
    return env.get("HERMES_DIAL_OFFLINE", "") not in ("", "0")


def local_servers(env: Mapping[str, str]) -> dict[str, str]:
    """Where to look for model servers on this machine: names by URL."""
    pairs = (pair.partition("=") for pair in env.get("HERMES_DIAL_LOCAL_SERVERS", _LOCAL_SERVERS).split(","))
    return {url.strip(): name.strip() for name, _, url in pairs if url}


def target_of(endpoint: Endpoint, variables: Mapping[str, str | None]) -> Target:
    """An endpoint's address and key, with `${VAR}` filled in."""

    def expand(text: str) -> str:
        return re.sub(r"\$\{(?:env:)?([^}]+)\}", lambda match: variables.get(match[1]) or "", text)

    key = expand(string(endpoint.entry, "api_key")) or variables.get(string(endpoint.entry, "key_env"))
    return Target(expand(endpoint.url), key or "")


async def survey(
    home: Home, env: Mapping[str, str], targets: Sequence[Target], *, fetch: bool = False
) -> AsyncGenerator[Answer, None]:
    """The targets' answers as they come. Our digest of models.dev follows Hermes's copy, or else `fetch`es its own."""
    source = env.get("HERMES_DIAL_MODELS_DEV_URL", models_dev.URL) if fetch else ""
    job = {"home": [str(folder) for folder in home], "targets": targets, "models_dev": source}
    command = (sys.executable, "-P", "-m", "gateway_client.survey_script")
    async with working_on(job, command, env, 2 * LARGEST_REPLY) as child:
        async for line in child.output:
            yield Answer(*json.loads(line))
