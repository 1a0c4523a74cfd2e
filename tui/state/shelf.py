"""Routes made ready for searching, once for each catalogue."""

from __future__ import annotations

from functools import cached_property, lru_cache

from gateway_client.catalogue import Catalogue
from gateway_client.rules.choice import Route
from widgets.matching import Index


class Shelf:
    """The routes of one provider or, if `slug` is empty, of all connected ones, with those of `first` in front."""

    def __init__(self, catalogue: Catalogue, slug: str, first: str) -> None:
        self._across = not slug
        providers = [provider for provider in catalogue.connected if slug in ("", provider.slug)]
        self._providers = sorted(providers, key=lambda provider: provider.slug != first)

    @cached_property
    def routes(self) -> list[Route]:
        return [Route(provider.slug, model) for provider in self._providers for model in provider.models]

    @cached_property
    def index(self) -> Index:
        """Across providers, `openrouter/qwen` and `openrouter qwen` narrow the search to one."""
        prefixes = ((f"{provider.slug}/" if self._across else "", provider.models) for provider in self._providers)
        return Index([prefix + model for prefix, models in prefixes for model in models], shortest_first=True)

    @cached_property
    def longest_id(self) -> int:
        return max((max(map(len, provider.models), default=0) for provider in self._providers), default=0)

    def prepare(self) -> tuple[object, ...]:
        """Do now what would otherwise be done on first use."""
        return self.routes, self.index, self.longest_id


@lru_cache(maxsize=3)
def shelf(catalogue: Catalogue, slug: str, first: str, /) -> Shelf:
    return Shelf(catalogue, slug, first)
