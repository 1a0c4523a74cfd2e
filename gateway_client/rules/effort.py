"""The effort ladder, and which level is in force.

A level is a word. There are three states: `None` (unset: the provider decides), `NONE` (off), or one of `LEVELS`.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from gateway_client.errors import UsageError
from gateway_client.rules.overrides import matching_keys
from gateway_client.rules.tree import dig, mapping, string

LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max", "ultra")
NONE = "none"
DEFAULT = "default"  # not a level: the word that removes one
COSTLY = ("xhigh", "max", "ultra")

Source = Literal["once", "session", "model", "global", "provider"]
_SOURCE_LABELS = {"model": "model override", "global": "global default", "provider": "provider default"}


class Effort(NamedTuple):
    """A level and where it comes from. `key` is the override that matched, when the source is `model`."""

    level: str | None
    source: Source
    key: str = ""

    @property
    def origin(self) -> str:
        return _SOURCE_LABELS.get(self.source, self.source)

    def __str__(self) -> str:
        return f"{self.level} · {self.origin}" if self.level else self.origin


def parse_level(word: str, asker: str = "--reasoning") -> str:
    """A level as a user typed it. The refusal starts with `asker`."""
    level = word.strip().lower()
    if level != NONE and level not in LEVELS:
        raise UsageError(f"{asker} takes {NONE}, {', '.join(LEVELS[:-1])} or {LEVELS[-1]}")
    return level


def read_level(value: object, *, modern: bool = True) -> str | None:
    """A level as Hermes reads it from config.yaml; None for whatever it ignores.

    A `modern` Hermes also takes `{enabled, effort}`, and passes any word in there to the provider.
    """
    if isinstance(value, dict):
        if not modern:
            return None
        return NONE if value.get("enabled") is False else string(value, "effort").strip() or None
    word = "" if value is None else str(value).strip().lower()
    if word in (NONE, "false", "disabled"):
        return NONE
    return word if word in LEVELS else None


def resolve_effort(config: object, model: str, pin: str | None = None, *, modern: bool = True) -> Effort:
    """The session's pin, else the model's override, else the global default, else the provider's."""
    if pin:
        return Effort(pin, "session")
    overrides = mapping(config, "agent", "reasoning_overrides")
    for key in matching_keys(overrides, model, modern=modern):
        if level := read_level(overrides[key], modern=modern):
            return Effort(level, "model", key)
    level = read_level(dig(config, "agent", "reasoning_effort"), modern=modern)
    return Effort(level, "global" if level else "provider")


def next_level(level: str | None) -> str:
    """One step up the ladder, wrapping round below the two dearest levels."""
    cycle = LEVELS[: LEVELS.index("max")]
    if level is None:
        return "medium"
    return cycle[(cycle.index(level) + 1) % len(cycle)] if level in cycle else cycle[0]
