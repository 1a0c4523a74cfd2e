"""Routes made ready for searching, once for each catalogue."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

from gateway_client.catalogue import Catalogue
from gateway_client.rules.choice import Route
from gateway_client.rules.providers import Provider
from widgets.matching import Index


class Shelf:
    """The routes of some providers. Searched `across` them, a query such as `openrouter/qwen` can name one."""

    def __init__(self, providers: Sequence[Provider], *, across: bool = False) -> None:
        self._providers = providers
        self.parts = {provider.slug: Shelf([provider]) for provider in providers if across}

    @cached_property
    def routes(self) -> list[Route]:
        if self.parts:
            return [route for part in self.parts.values() for route in part.routes]
        return [Route(provider.slug, model) for provider in self._providers for model in provider.models]

    @cached_property
    def index(self) -> Index:
        prefixes = ((f"{provider.slug}/" if self.parts else "", provider.models) for provider in self._providers)
        return Index([prefix + model for prefix, models in prefixes for model in models], shortest_first=True)

    @cached_property
    def longest_id(self) -> int:
        return max((max(map(len, provider.models), default=0) for provider in self._providers), default=0)

    def prepare(self) -> tuple[object, ...]:
        """Do now what would otherwise be done on first use."""
        return self.routes, self.index, self.longest_id


_EMPTY = Shelf([])


def shelf(catalogue: Catalogue, slug: str, first: str, *, omitted: bool = False) -> Shelf:
    """One provider's routes or, if `slug` is empty, those of all connected ones with `first` in front.

    `omitted` gives instead those that only models.dev lists.
    """
    everything = _everything(catalogue, first, omitted)
    return everything.parts.get(slug, _EMPTY) if slug else everything


@lru_cache(maxsize=2)
def _everything(catalogue: Catalogue, first: str, omitted: bool) -> Shelf:
    providers = sorted(catalogue.connected, key=lambda provider: provider.slug != first)
    return Shelf([p._replace(models=catalogue.omitted(p)) for p in providers] if omitted else providers, across=True)
