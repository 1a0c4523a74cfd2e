"""Which keys of `agent.reasoning_overrides` Hermes tries for a model, and in what order."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

_VENDORS = (
    "anthropic", "openai", "google", "openrouter", "groq", "mistral",
    "xai", "cohere", "perplexity", "together", "fireworks", "deepseek",
)  # fmt: skip
_AGGREGATORS = ("openrouter", "opencode", "fireworks", "groq", "together")


def matching_keys(keys: Collection[object], model: str, *, modern: bool) -> Iterator[str]:
    """The keys that match `model`, best first. A `modern` Hermes also looks past any prefix on a key."""
    if not keys or not model:
        return
    candidates = _candidates(model)
    yield from (name for name in candidates if name in keys)
    if modern:
        for key in keys:
            if isinstance(key, str) and any(candidates.keys() & _candidates(tail) for tail in _tails(key)):
                yield key


def _tails(name: str) -> list[str]:
    """An id's last segment, and the id without its first."""
    return [name.rpartition("/")[2], name.partition("/")[2]] if "/" in name else []


def _spellings(name: str) -> list[str]:
    def between_digits(text: str, old: str, new: str) -> str:
        return re.sub(rf"(\d){re.escape(old)}(\d)", rf"\1{new}\2", text)

    dashes, dots = name.replace(".", "-"), name.replace("-", ".")
    return [
        *(name, dashes, dots),
        *(between_digits(name, "-", "."), between_digits(name, ".", "-")),
        *(between_digits(dashes, "-", "."), between_digits(dots, ".", "-")),
    ]


@lru_cache(maxsize=512)
def _candidates(model: str) -> dict[str, None]:
    names = dict.fromkeys(spelling for name in (model, *_tails(model)) for spelling in _spellings(name) if spelling)
    for slashes, prefixes in enumerate((_VENDORS, _AGGREGATORS)):
        names |= {f"{prefix}/{name}": None for name in names if name.count("/") == slashes for prefix in prefixes}
    return names
