"""Completing the arguments of `/model`: ids, providers, flags and levels."""

from __future__ import annotations

from typing import NamedTuple

from gateway_client.catalogue import Catalogue
from gateway_client.rules.choice import Scope
from gateway_client.rules.effort import LEVELS, NONE
from tui.state.shelf import shelf

_MOST = 50
_SCOPES = {
    f"--{Scope.SESSION}": "for this conversation",
    f"--{Scope.ONCE}": "for the next turn",
    f"--{Scope.GLOBAL}": "as the default, saved in config.yaml",
}
_OPTIONS = {"--provider": "who serves the model", "--reasoning": "the effort"}


class Completion(NamedTuple):
    text: str
    detail: str = ""


def complete_model(text: str, catalogue: Catalogue, provider: str = "") -> list[Completion]:
    """Replacements for the last word of `text`, which is what follows `/model `. `provider` is the current one.

    A word that is complete gets none, so that Enter runs the command.
    """
    *before, word = text.split(" ")
    before = [earlier for earlier in before if earlier]
    if before[-1:] == ["--provider"]:
        options = {connected.slug: connected.name for connected in catalogue.connected}
    elif before[-1:] == ["--reasoning"]:
        options = dict.fromkeys((*LEVELS, NONE), "")
    elif word.startswith("-") and (before or word != "-"):
        flags = _OPTIONS | ({} if _SCOPES.keys() & before else _SCOPES)
        options = {flag: detail for flag, detail in flags.items() if flag not in before}
    elif word == "-" or not _name_is_next(before):
        options = {}
    else:
        return _models(word, before, catalogue, provider)
    matching = (Completion(*option) for option in options.items() if option[0].lower().startswith(word.lower()))
    return [] if word in options else list(matching)


def _name_is_next(words: list[str]) -> bool:
    return all(
        word.startswith("--") or previous in _OPTIONS for previous, word in zip(["", *words], words, strict=False)
    )


def _models(word: str, before: list[str], catalogue: Catalogue, current: str) -> list[Completion]:
    named = catalogue.provider(before[before.index("--provider") + 1]) if "--provider" in before else None
    found = shelf(catalogue, named.slug if named else "", current)
    positions = found.index.search(word) if word else range(len(found.routes))
    routes = [found.routes[positions[rank]] for rank in range(min(_MOST, len(positions)))]
    if any(word in (route.model, "/".join(route)) for route in routes):
        return []
    # Spelt with --provider, since `provider/model` can also be another provider's id.
    return [
        Completion(
            route.model if named or route.provider == current else f"{route.model} --provider {route.provider}",
            catalogue.providers[route.provider].name,
        )
        for route in routes
    ]
