"""Every provider and model that can be picked, with what is known about each.

Facts come from these sources, and a later one wins: models.dev, `_default` in `model_overrides`, the endpoint's own
`/models`, the gateway, the endpoint's entry in config.yaml, the model's entry in `model_overrides`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gateway_client.errors import StoreError, UsageError
from gateway_client.home.models_dev import ALIASES, ModelsDev
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.choice import Route, default_route
from gateway_client.rules.facts import Facts, from_override, is_sound
from gateway_client.rules.providers import Models, Provider, endpoints
from gateway_client.rules.tree import Json, mapping, sequence, string


class Known(NamedTuple):
    """What was learnt by asking, and is kept between runs."""

    listed: Sequence[Provider] = ()
    """By the gateway."""
    served: Mapping[str, Models] = {}
    """By the user's endpoints themselves, under their URLs."""

    @classmethod
    def read(cls, home: Home) -> Known:
        content = _cache(home).read()
        return cls([Provider(*row) for row in content.get("listed", ())], content.get("served", {}))

    def save(self, home: Home) -> None:
        with contextlib.suppress(StoreError):  # without a cache, the next start only asks again
            _cache(home).update(lambda content: content.update(self._asdict()))


class Catalogue:
    """It never changes: new knowledge makes a new catalogue."""

    def __init__(self, config: Json, known: Known, models_dev: ModelsDev) -> None:
        self.config, self.known, self.models_dev = config, known, models_dev
        self._endpoints = {endpoint.slug: endpoint for endpoint in endpoints(config)}
        self.providers = {provider.slug: provider for provider in self._merge()}
        default = default_route(config)
        if default.provider not in ("", "auto") and not known.listed and not self.provider(default.provider):
            self.providers[default.provider] = Provider(default.provider, default.provider, {})
        if default.model and (provider := self.provider(default.provider)) and provider.connected:
            provider.models.setdefault(default.model, {})

    @classmethod
    def load(cls, home: Home, config: Json) -> Catalogue:
        """The last known catalogue, from files alone. Blocks for about 0.1 s when Hermes has a newer models.dev."""
        models_dev = ModelsDev(home)
        models_dev.follow_hermes()
        return cls(config, Known.read(home), models_dev)

    @property
    def connected(self) -> list[Provider]:
        """The providers that can be used now. Virtual ones come last, and only if there are others."""
        usable = [provider for provider in self.providers.values() if provider.connected]
        real = [provider for provider in usable if provider.auth != "virtual"]
        return real + [provider for provider in usable if real and provider.auth == "virtual"]

    def provider(self, name: str) -> Provider | None:
        """By its slug, or by another of the spellings that Hermes accepts."""
        if name in self.providers:
            return self.providers[name]
        wanted = _bare(name)
        return next((p for p in self.providers.values() if wanted in (_bare(p.slug), _bare(p.name))), None)

    def canonical(self, route: Route) -> Route:
        """`route` with its provider spelt as in this catalogue, or inferred if it names none."""
        provider = self.provider(route.provider)
        if route.provider in ("", "auto", "custom") and not (provider and provider.connected):
            provider = next((p for p in self.connected if route.model in p.models), None)
        return Route(provider.slug, route.model) if provider else route

    def facts(self, route: Route) -> Facts:
        provider = self.provider(route.provider) or Provider(route.provider, route.provider, {})
        published = self._published(provider).get(route.model, {})
        if published.get("reasoning") is False and self.known.listed:
            # Only the gateway's word hides the effort step: it knows what Hermes will send.
            published = {field: value for field, value in published.items() if field != "reasoning"}
        overrides = mapping(self.config, "model_overrides")
        own = mapping(overrides, provider.slug) or mapping(overrides, ALIASES.get(provider.slug, ""))
        explicit = own.get(route.model) or next((v for k, v in own.items() if str(k).lower() == route.model.lower()), 0)
        fallback = None if published or explicit else own.get("_default") or overrides.get("_default")
        stated = provider.models.get(route.model, {})
        return Facts(**published | from_override(fallback) | stated | from_override(explicit))

    def omitted(self, provider: Provider) -> Models:
        """The usable models that models.dev has for `provider`, but that Hermes's short list leaves out.

        An endpoint's own list is whole, and a subscription has fewer models than its maker's API.
        """
        if provider.endpoint or provider.slug.endswith(("-oauth", "-codex")):
            return {}
        usable = (item for item in self._published(provider).items() if item[1].get("tools"))
        return {model: known for model, known in usable if model not in provider.models and not known.get("deprecated")}

    def resolve(self, name: str, provider: str, current: Route) -> Route:
        """The route that a typed name means: `model`, `provider/model`, or `model` with `--provider`.

        An id that is not listed is taken as typed, since lists are often incomplete.
        """
        current = self.canonical(current)
        if provider:
            named = self.provider(provider)
            if not name and named and named.models:
                name = current.model if current.model in named.models else next(iter(named.models))
            if not name:
                raise UsageError(f"Name a model as well: none is listed for {provider}")
            return Route(named.slug if named else provider, name)
        if not name:
            return current
        holders = [holder.slug for holder in self.connected if name in holder.models]
        if current.provider in holders:
            return Route(current.provider, name)
        prefix, _, rest = name.partition("/")
        named = self.provider(prefix) if rest else None
        if named and named.connected and (rest in named.models or not holders):
            return Route(named.slug, rest)
        if len(holders) > 1:
            raise UsageError(f"{name} is offered by {' and '.join(holders)}; add --provider, or type PROVIDER/{name}")
        return Route(holders[0] if holders else current.provider, name)

    def _merge(self) -> Iterator[Provider]:
        listed = {provider.slug: provider for provider in self.known.listed}
        for slug, endpoint in self._endpoints.items():
            defined, row = endpoint.provider(), listed.pop(slug, None)
            served = self.known.served.get(defined.url, {})
            stale = row is None or row.url.rstrip("/") != defined.url.rstrip("/")
            reported = {} if row is None or stale else row.models
            ids = defined.models | reported | served if endpoint.discovers else defined.models
            models = {id_: served.get(id_, facts) for id_, facts in ids.items()}
            for source in (reported, defined.models):
                models |= {id_: models[id_] | facts for id_, facts in source.items() if facts and id_ in models}
            yield defined._replace(models=models)
        for provider in listed.values():
            # What is left of the user's own has since been removed, or is an empty row for a block of settings.
            if provider.slug != "custom" and not (provider.endpoint and (self.config or not provider.models)):
                yield provider._replace(models=dict(provider.models))

    def _published(self, provider: Provider) -> Models:
        if not provider.endpoint:
            return self.models_dev.models(ALIASES.get(provider.slug, provider.slug))
        endpoint = self._endpoints.get(provider.slug)
        resold = string(endpoint.entry, "catalog_provider") if endpoint else ""
        return self.models_dev.models(ALIASES.get(resold, resold) or provider.url)


def _bare(name: str) -> str:
    return name.strip().lower().removeprefix("custom:").replace(" ", "-")


def _cache(home: Home) -> Store:
    return Store(home.cache / "catalogue.json", valid=_is_cache, disposable=True)


def _is_cache(content: Json) -> bool:
    shape = [type(field) for field in Provider("", "", {})]
    rows = sequence(content, "listed")
    if rows != content.get("listed") or not isinstance(content.get("served"), dict):
        return False
    if not all(isinstance(row, list) and [type(field) for field in row] == shape for row in rows):
        return False
    lists = [*(Provider(*row).models for row in rows), *content["served"].values()]
    return all(isinstance(models, dict) and all(k == {} or is_sound(k) for k in models.values()) for models in lists)
