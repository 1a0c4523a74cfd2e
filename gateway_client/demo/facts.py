"""Made-up windows and prices for the demo's models, so that the picker and spend have something to show."""

from __future__ import annotations

import time

from gateway_client.demo.sandbox import Sandbox
from gateway_client.home.models_dev import ModelsDev

# Thousands of tokens, dollars per million in and out, and whether it takes images.
_FACTS = {
    "atlas-large": (400, 2.5, 15, True),
    "atlas-mini": (400, 0.25, 2, True),
    "atlas-deep": (400, 15, 90, True),
    "atlas-plain": (128, 0.1, 0.4, False),
    "minimax/minimax-m2.5": (200, 0.3, 1.2, False),
    "anthropic/claude-opus-4.8": (1000, 5, 25, True),
    "anthropic/claude-sonnet-4.5": (1000, 3, 15, True),
    "qwen/qwen3-coder": (256, 0.2, 1, False),
    "llama3.3:70b": (128, 0, 0, False),
    "qwen3:8b": (128, 0, 0, False),
}


def publish_facts(sandbox: Sandbox) -> None:
    """Put them where those of models.dev would be."""
    provider, entries = sandbox.provider, {}
    for model, (window, fresh, output, vision) in _FACTS.items():
        provider.windows[model] = window * 1000
        entries[model] = {
            "limit": {"context": window * 1000},
            "cost": {"input": fresh, "output": output},
            "modalities": {"input": ["image" if vision else "text"]},
            "reasoning": True,
            "tool_call": True,
        }
    catalogue = {
        slug: {"api": provider.url(slug), "models": {model: entries[model] for model in models}}
        for slug, models in provider.models.items()
    }
    ModelsDev(sandbox.home).digest(catalogue, time.time())
