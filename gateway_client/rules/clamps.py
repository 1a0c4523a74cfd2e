"""Levels that Hermes is known to change on their way to a provider."""

from __future__ import annotations

from typing import NamedTuple

from gateway_client.rules.choice import Route

NO_LEVEL = "no level"

_ABOVE_HIGH = ("xhigh", "max", "ultra")


class _Clamp(NamedTuple):
    providers: tuple[str, ...]
    model: str  # a part of the id
    old: dict[str, str]
    modern: dict[str, str]  # what a modern Hermes does on top of that


_KIMI = ("kimi-coding", "kimi-coding-cn")
_GLM = dict.fromkeys(("minimal", "low", "medium"), "high") | dict.fromkeys(_ABOVE_HIGH, "max")
# The first that fits applies.
_CLAMPS = (
    _Clamp(("deepseek",), "v4", {"minimal": NO_LEVEL, "xhigh": "max", "ultra": "max"}, {"minimal": "low"}),
    _Clamp(("anthropic",), "opus-4-6", {"minimal": "low", "xhigh": "max", "ultra": "max"}, {}),
    _Clamp(("anthropic",), "opus-4-8", {"minimal": "low", "ultra": "max"}, {}),
    _Clamp(("openai-codex",), "gpt-5-4", {"minimal": "low"}, {"max": "xhigh", "ultra": "xhigh"}),
    _Clamp(("openai-codex",), "gpt-5-6", {"minimal": "low", "ultra": "max"}, {}),
    _Clamp(
        _KIMI,
        "k3",
        dict.fromkeys(("minimal", *_ABOVE_HIGH), NO_LEVEL),
        {"minimal": "low", "medium": "high"} | dict.fromkeys(_ABOVE_HIGH, "max"),
    ),
    _Clamp(("zai",), "glm-5-2", _GLM, {}),
    _Clamp(("custom", "openrouter", "nous"), "", {}, {"ultra": "max"}),
)


def sent_as(route: Route, level: str, *, endpoint: bool, modern: bool) -> str:
    """What the provider gets for `level`, as far as we know. `endpoint` says that the user defined the provider."""
    provider, model = "custom" if endpoint else route.provider, route.model.lower().replace(".", "-")
    for clamp in _CLAMPS:
        if provider in clamp.providers and clamp.model in model:
            return (clamp.old | clamp.modern if modern else clamp.old).get(level, level)
    return level
