"""Our digest of the models.dev catalogue, which is megabytes of JSON. The digest is read a provider at a time."""

from __future__ import annotations

import contextlib
import json
import time
from functools import cached_property
from pathlib import Path

from gateway_client.errors import StoreError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.facts import from_models_dev, is_sound
from gateway_client.rules.providers import Models
from gateway_client.rules.tree import Json, mapping, string

URL = "https://models.dev/api.json"
_FRESH_SECONDS = 24 * 3600

# Hermes's names for providers, where models.dev has another.
ALIASES = {
    "ai-gateway": "vercel", "bedrock": "amazon-bedrock", "copilot": "github-copilot", "fireworks": "fireworks-ai",
    "gemini": "google", "gmi": "gmicloud", "kilocode": "kilo", "kimi-coding": "kimi-for-coding",
    "kimi-coding-cn": "kimi-for-coding", "meta-ai": "meta", "minimax-oauth": "minimax", "novita": "novita-ai",
    "openai-api": "openai", "openai-codex": "openai", "opencode-zen": "opencode", "qwen-oauth": "alibaba",
    "vertex": "google-vertex", "xai-oauth": "xai",
}  # fmt: skip


class ModelsDev:
    """The digest as it was when first asked. Make a new one to see a later update."""

    def __init__(self, home: Home) -> None:
        self._original = home.path / "models_dev_cache.json"
        self._store = Store(home.cache / "models-dev.json", disposable=True)
        self._providers: dict[str, Models] = {}

    def models(self, provider: str) -> Models:
        """A provider's models, by its id or its API's URL."""
        if provider not in self._providers:
            name = string(self._content, "urls", provider.rstrip("/")) or provider
            try:
                models = mapping(json.loads(string(self._content, "providers", name)))
            except ValueError:
                models = {}
            self._providers[provider] = {model: known for model, known in models.items() if is_sound(known)}
        return self._providers[provider]

    @property
    def behind_hermes(self) -> bool:
        """Whether Hermes has a copy that is newer than the digest."""
        return _modified(self._original) > self.made

    @property
    def expired(self) -> bool:
        return time.time() - self.made > _FRESH_SECONDS

    def follow_hermes(self) -> None:
        """Digest Hermes's copy if it is newer. One that cannot be read is as good as none."""
        if self.behind_hermes:
            with contextlib.suppress(OSError, ValueError, RecursionError):
                self.digest(json.loads(self._original.read_bytes()), _modified(self._original))

    def digest(self, catalogue: object, made: float) -> None:
        providers, urls = {}, {}
        for name, provider in mapping(catalogue).items():
            models = {model: from_models_dev(entry) for model, entry in mapping(provider, "models").items()}
            providers[name] = json.dumps(models, separators=(",", ":"))
            urls[string(provider, "api").rstrip("/")] = name
        urls.pop("", None)
        self._content = {"made": made, "providers": providers, "urls": urls}
        self._providers.clear()
        with contextlib.suppress(StoreError):  # a cache that cannot be saved is made again next time
            self._store.update(lambda content: content.update(self._content))

    @cached_property
    def _content(self) -> Json:
        return self._store.read()

    @property
    def made(self) -> float:
        """When its source was fetched; 0 if there is no digest."""
        made = self._content.get("made")
        return made if isinstance(made, float | int) else 0


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
