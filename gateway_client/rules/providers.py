"""Providers, as the gateway lists them and as config.yaml defines them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from gateway_client.errors import UsageError
from gateway_client.rules.facts import from_endpoint, from_gateway
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import Json, dig, mapping, sequence, string

Models = dict[str, Json]
"""Model ids in their provider's order, each with the fields of `Facts` that one source knows."""

OPENROUTER_KEY = "OPENROUTER_API_KEY"


class Provider(NamedTuple):
    slug: str
    name: str
    models: Models
    connected: bool = True
    endpoint: bool = False
    """Whether the user defined it by a URL."""
    url: str = ""
    """With any secret in it masked."""
    auth: str = ""
    """How one connects it: `api_key`, a kind of `oauth`, and so on. `virtual` is made of other providers."""
    key_env: str = ""
    note: str = ""


class Endpoint(NamedTuple):
    """An entry of `providers` or `custom_providers`, or a bare `model.base_url`."""

    slug: str
    entry: Json

    @property
    def url(self) -> str:
        return next(filter(None, (string(self.entry, key).strip() for key in ("base_url", "api", "url"))), "")

    @property
    def discovers(self) -> bool:
        """Whether what it serves counts, besides what config.yaml names."""
        return string(self.entry, "discover_models").lower() not in ("false", "no", "0")

    def provider(self) -> Provider:
        named = {string(self.entry, key): None for key in ("default_model", "model", "default")}
        listed = {string(item) or string(item, "id"): item for item in sequence(self.entry, "models")}
        listed |= {str(model): item for model, item in mapping(self.entry, "models").items()}
        models = {model: from_endpoint(item) for model, item in (named | listed).items() if model}
        name = string(self.entry, "name") or self.slug
        return Provider(self.slug, name, models, endpoint=True, url=redact(self.url))


def endpoints(config: object) -> Iterator[Endpoint]:
    """Those with a URL. An entry without one only holds settings for a provider that is defined elsewhere."""
    found = [Endpoint(str(slug), mapping(entry)) for slug, entry in mapping(config, "providers").items()]
    for entry in sequence(config, "custom_providers"):
        if name := string(entry, "name").strip():
            found.append(Endpoint("custom:" + name.lower().replace(" ", "-"), entry))
    if string(config, "model", "provider") == "custom":
        found.append(Endpoint("custom", mapping(config, "model")))
    return (endpoint for endpoint in found if endpoint.url and endpoint.entry.get("enabled") is not False)


def read_options(reply: object) -> list[Provider]:
    """The providers in a reply to `model.options`."""
    providers = []
    for row in sequence(reply, "providers"):
        if slug := string(row, "slug"):
            provider = Provider(
                slug,
                string(row, "name") or slug,
                from_gateway(row),
                connected=dig(row, "authenticated") is not False,
                endpoint=dig(row, "is_user_defined") is True,
                url=redact(string(row, "api_url")),
                auth=string(row, "auth_type"),
                key_env=string(row, "key_env"),
                note=redact(string(row, "warning")),
            )
            if slug == "openrouter":  # Hermes keeps it outside its registry, so the row may lack these
                provider = provider._replace(name="OpenRouter", key_env=OPENROUTER_KEY)
            providers.append(provider)
    return providers


def is_loopback(url: str) -> bool:
    return bool(re.match(r"(?:https?://)?(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$)", url, re.IGNORECASE))


def same_server(one: str, other: str) -> bool:
    first, second = (url.lower().replace("//localhost", "//127.0.0.1").rstrip("/") for url in (one, other))
    return first.removesuffix("/v1") == second.removesuffix("/v1")


def parse_url(text: str) -> str:
    """An API's base URL from what people paste: a bare host, or the address of one of its calls."""
    if "://" not in text:
        text = ("http://" if is_loopback(text) else "https://") + text
    try:
        url = urlsplit(text)
        sound = url.scheme in ("http", "https") and url.hostname and url.port != 0 and " " not in text
    except ValueError:
        sound = False
    if not sound or not text.isprintable():
        raise UsageError("That is not a web address. One looks like http://localhost:8000/v1")
    if url.username or url.password or url.query:
        raise UsageError("Leave the user name, password and query out of the address. A key is asked for next.")
    path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
    return f"{url.scheme}://{url.netloc}{path or '/v1'}"


def parse_key(text: str) -> str:
    """A key from what people paste: bare, quoted, or as a line of a shell script."""
    key = re.sub(r"^(?:export +)?[A-Z_]+_(?:KEY|TOKEN) *= *|^Bearer +", "", text.strip()).strip("\"'")
    if not re.fullmatch(r"[!-~]+", key) or "${" in key:
        raise UsageError("That is not a key: a key is one word of plain characters. Ctrl+U clears the line.")
    return key


def free_slug(name: str, taken: Collection[str]) -> str:
    """A slug for a new endpoint. The suffix keeps it from being taken for one of Hermes's own providers."""
    base = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") + "-api"
    return next(slug for n in range(1, len(taken) + 2) if (slug := base if n == 1 else f"{base}-{n}") not in taken)
