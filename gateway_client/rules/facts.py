"""What is known about one model at one provider, and how each source words it.

Every `from_*` function gives only the fields that its source knows, so that sources can be laid over each other.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from gateway_client.rules.effort import NONE
from gateway_client.rules.tree import Json, dig, mapping, sequence, string

MINIMUM_CONTEXT = 64_000  # Hermes refuses to run an agent in a smaller window

_WINDOW_KEYS = ("context_length", "context_window", "max_model_len", "max_context_length")


class Facts(NamedTuple):
    """None is unknown. Prices are in dollars per million tokens."""

    name: str | None = None
    released: str | None = None
    context: int | None = None
    max_output: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    cache_price: float | None = None
    reasoning: bool | None = None
    can_disable: bool | None = None
    levels: list[str] | None = None
    """The effort levels that models.dev lists. Others often work as well."""
    fast: bool | None = None
    vision: bool | None = None
    tools: bool | None = None
    deprecated: bool = False
    locked: bool = False
    """Whether the account's plan leaves it out."""

    @property
    def free(self) -> bool:
        return self.input_price == 0 and self.output_price == 0

    def cost(self, fresh: int, cached: int, output: int) -> float | None:
        """In dollars, for so many tokens. Cached input costs as much as fresh input unless it has a price."""
        if self.input_price is None or self.output_price is None:
            return None
        cache_price = self.input_price if self.cache_price is None else self.cache_price
        return (fresh * self.input_price + cached * cache_price + output * self.output_price) / 1e6

    def warnings(self, context_used: int = 0) -> list[str]:
        """What would go wrong if a conversation of `context_used` tokens moved to this model."""
        found = []
        if self.context and self.context < MINIMUM_CONTEXT:
            found.append(f"Its {tokens(self.context)} window is below Hermes's minimum of {tokens(MINIMUM_CONTEXT)}.")
        if self.context and self.context < context_used:
            found.append(f"This conversation ({tokens(context_used)}) does not fit its {tokens(self.context)} window.")
        if self.tools is False:
            found.append("It has no tool calls, so Hermes cannot act with it.")
        if self.locked:
            found.append("Your plan does not include it.")
        return found


def tokens(count: int) -> str:
    """A count the way model cards write it: 200k, 1M."""
    if count >= 999_500:
        return f"{count / 1e6:.1f}".removesuffix(".0") + "M"
    return f"{count // 1000}k" if count >= 1000 else str(count)


def from_models_dev(entry: object) -> Json:
    options = {string(option, "type"): option for option in sequence(entry, "reasoning_options")}
    levels = [level for level in sequence(options, "effort", "values") if isinstance(level, str)]
    inputs = sequence(entry, "modalities", "input")
    return _known(
        name=string(entry, "name") or None,
        released=string(entry, "release_date") or None,
        context=_count(dig(entry, "limit", "context")),
        max_output=_count(dig(entry, "limit", "output")),
        input_price=_price(dig(entry, "cost", "input")),
        output_price=_price(dig(entry, "cost", "output")),
        cache_price=_price(dig(entry, "cost", "cache_read")),
        reasoning=_flag(dig(entry, "reasoning")),
        levels=([*levels, NONE] if "toggle" in options else levels) if levels else None,
        vision="image" in inputs if inputs else None,
        tools=_flag(dig(entry, "tool_call")),
        deprecated=string(entry, "status") == "deprecated" or None,
    )


def from_gateway(row: Json) -> dict[str, Json]:
    """For each model in a provider's row of `model.options`. There, `reasoning: true` also stands for unknown."""
    capabilities, pricing = mapping(row, "capabilities"), mapping(row, "pricing")
    locked = () if row.get("free_tier_pending") else sequence(row, "unavailable_models")

    def known(model: str) -> Json:
        abilities, prices = mapping(capabilities, model), mapping(pricing, model)
        free = prices.get("free") is True
        return _known(
            reasoning=False if abilities.get("reasoning") is False else None,
            can_disable=_flag(abilities.get("can_disable_reasoning")),
            fast=abilities.get("fast") is True or None,
            locked=model in locked or None,
            input_price=0 if free else _price(prices.get("input")),
            output_price=0 if free else _price(prices.get("output")),
            cache_price=_price(prices.get("cache")),
        )

    # Most of a long list says nothing. Seeing that at a glance makes reading it ten times quicker.
    silent = {"fast": False, "reasoning": True}
    return {
        model: known(model) if locked or model in pricing or capabilities.get(model, silent) != silent else {}
        for model in sequence(row, "models")
        if model and isinstance(model, str)
    }


def from_endpoint(entry: object) -> Json:
    """From an entry of an OpenAI-compatible `/models`, or of an endpoint's `models` in config.yaml."""
    windows = [*(dig(entry, key) for key in _WINDOW_KEYS), dig(entry, "meta", "n_ctx")]
    return _known(context=next(filter(None, map(_count, windows)), None))


def from_override(entry: object) -> Json:
    """From an entry of `model_overrides`."""
    if not entry:
        return {}
    return _known(
        context=_count(dig(entry, "context_window")),
        reasoning=_flag(dig(entry, "supports_reasoning")),
        vision=_flag(dig(entry, "supports_vision")),
        tools=_flag(dig(entry, "supports_tools")),
    )


def is_sound(known: object) -> bool:
    """Whether `known`, read back from a cache, has only fields of `Facts`, with numbers where they belong."""
    return isinstance(known, dict) and all(
        isinstance(value, _TYPES.get(field, bool)) and field in Facts._fields for field, value in known.items()
    )


_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("name", "released"), str),
    **dict.fromkeys(("context", "max_output", "input_price", "output_price", "cache_price"), (int, float)),
    "levels": list,
}


def _known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def _price(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        price = float(value.removeprefix("$").replace(",", "") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return 0 if value == "free" else None
    return price if math.isfinite(price) and price >= 0 else None


def _count(value: object) -> int | None:
    return int(_price(value) or 0) or None
