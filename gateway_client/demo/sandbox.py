"""A throwaway Hermes home whose providers are all the scripted one, in an environment built from nothing."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gateway_client.demo.provider import Provider
from gateway_client.home.paths import Home

MODELS = {
    "atlas": ["atlas-large", "atlas-mini", "atlas-deep", "atlas-plain"],
    "borealis": [
        "minimax/minimax-m2.5",
        "anthropic/claude-opus-4.8",
        "anthropic/claude-sonnet-4.5",
        "qwen/qwen3-coder",
    ],
    "cirrus": ["llama3.3:70b", "qwen3:8b"],
}
PLAIN_MODEL = "atlas-plain"  # has no reasoning control
DEEP_MODEL = "atlas-deep"  # has an override

_CONFIG = """\
# A throwaway set-up. Every provider here is a demo on this machine.
model:
  default: {model}  # the everyday model
  provider: {provider}

agent:
  reasoning_effort: medium  # raise it per task, not here
  reasoning_overrides:
    {deep}: high
  environment_probe: false

model_overrides:
  atlas:
    {plain}:
      supports_reasoning: false

approvals:
  mode: manual

# One request per turn.
auxiliary:
  title_generation:
    enabled: false
memory:
  nudge_interval: 0
skills:
  creation_nudge_interval: 0

# Nothing is fetched, and nothing is written unasked.
model_catalog:
  enabled: false
updates:
  check: false
security:
  allow_lazy_installs: false
  tirith_enabled: false
onboarding:
  seen:
    profile_build_offered: true

providers:
"""
_PROVIDER = """\
  {slug}:
    name: {name} (demo)
    base_url: {url}
    api_key: demo-key-{slug}
    discover_models: false
    models:
"""
_KEPT = ("PATH", "LANG", "LC_ALL", "TERM", "COLORTERM", "NO_COLOR", "HERMES_PYTHON", "HERMES_PYTHON_SRC_ROOT")


class Sandbox(NamedTuple):
    root: Path
    provider: Provider

    @property
    def home(self) -> Home:
        return Home(self.root / "hermes", self.root / "data", self.root / "cache")

    @property
    def cwd(self) -> Path:
        return self.root / "project"

    @property
    def env(self) -> dict[str, str]:
        """A whole environment. No real key can leak in, and whatever calls out meets a proxy that refuses."""
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), self.provider.origin)
        proxies["NO_PROXY"] = "127.0.0.1,localhost"
        return {
            **{name: os.environ[name] for name in _KEPT if name in os.environ},
            **proxies,
            **{name.lower(): value for name, value in proxies.items()},
            "HOME": str(self.root),
            "HERMES_HOME": str(self.home.path),
            "TMPDIR": str(self.root / "tmp"),
            "HERMES_DIAL_OFFLINE": "1",
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            # No certificate is trusted. Loading the usual ones for each new client is a third of Hermes's work here.
            "SSL_CERT_DIR": str(self.root / "no-certificates"),
            "HERMES_SKIP_SSL_GUARD": "1",
        }


def make_sandbox(root: Path, provider: Provider) -> Sandbox:
    """Fill `root`. The default model is the first of the first provider."""
    sandbox = Sandbox(root, provider)
    home = sandbox.home.path
    for folder in (home / "cache", sandbox.cwd, root / "tmp"):
        folder.mkdir(parents=True)
    first, (model, *_) = next(iter(provider.models.items()))
    text = _CONFIG.format(model=model, provider=first, plain=PLAIN_MODEL, deep=DEEP_MODEL)
    for slug, models in provider.models.items():
        text += _PROVIDER.format(slug=slug, name=slug.title(), url=provider.url(slug))
        text += "".join(f"      - {json.dumps(model)}\n" for model in models)
    sandbox.home.config.write_text(text, encoding="utf-8")
    # Hermes fetches each of these unless it finds a fresh copy.
    for name, content in {
        "models_dev_cache.json": {"demo": {"id": "demo", "name": "Demo", "env": [], "models": {}}},
        "cache/openrouter_model_metadata.json": {"demo/demo": {"context_length": 128_000}},
        ".update_check": {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"},
    }.items():
        (home / name).write_text(json.dumps(content), encoding="utf-8")
    return sandbox


@contextlib.contextmanager
def open_sandbox(models: dict[str, list[str]] = MODELS) -> Iterator[Sandbox]:
    """A running provider and a home for it, both gone afterwards."""
    with (
        Provider({slug: list(ids) for slug, ids in models.items()}) as provider,
        tempfile.TemporaryDirectory(prefix="dial-demo-", ignore_cleanup_errors=True) as root,
    ):
        yield make_sandbox(Path(root), provider)
