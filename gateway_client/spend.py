"""What each task has used and cost, from Hermes's records and the catalogue's prices."""

from __future__ import annotations

import time
from typing import NamedTuple

from gateway_client.catalogue import Catalogue
from gateway_client.errors import ConfigError
from gateway_client.home.config import ConfigFile
from gateway_client.home.models_dev import ALIASES
from gateway_client.home.paths import Home
from gateway_client.home.usage import Tokens, Usage, read_usage
from gateway_client.rules.choice import Route
from gateway_client.rules.doctor.case import host_of
from gateway_client.rules.facts import MINIMUM_CONTEXT, Facts
from gateway_client.rules.secrets import redact

DAYS = 30
MAX_DAYS = 100_000
_COSTLY_SHARE = 0.05  # of the total: a smaller row is not worth moving
_NEED_A_FULL_WINDOW = ("main", "delegation", "background_review", "curator", "review", "compression")


class Alternative(NamedTuple):
    route: Route
    cost: float


class Item(NamedTuple):
    """One task on one model. `cost` is None where nobody knows a price, and leaves out `unpriced_calls`."""

    task: str
    route: Route
    tokens: Tokens = Tokens()
    cost: float | None = None
    estimated: bool = False
    """Whether any of the cost comes from the catalogue, and not from Hermes."""
    included: bool = False
    """Whether Hermes says that a subscription covers it."""
    unpriced_calls: int = 0
    cheaper: tuple[Alternative, ...] = ()

    @property
    def basis(self) -> str:
        if self.cost is None:
            return "unpriced"
        return "included" if self.included and not self.cost else "estimate" if self.estimated else "hermes"

    @property
    def price(self) -> str:
        if not self.cost:
            return "free" if self.basis == "estimate" else self.basis
        return "~" * self.estimated + dollars(self.cost) + "+" * bool(self.unpriced_calls)

    def plus(self, other: Item) -> Item:
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        unpriced = self.unpriced_calls + other.unpriced_calls
        return self._replace(
            tokens=self.tokens.plus(other.tokens),
            cost=sum(costs) if any(costs) or (costs and not unpriced) else None,
            estimated=self.estimated or other.estimated,
            included=self.included or other.included,
            unpriced_calls=unpriced,
        )


class Spend(NamedTuple):
    """`items` are in order of cost, then of tokens."""

    days: int
    items: list[Item]
    total: Item

    @property
    def legend(self) -> str:
        """What the marks beside the costs mean, as far as any is used."""
        marks = ["~ estimated from the catalogue's prices"] * self.total.estimated
        marks += [f"+ leaves out {self.total.unpriced_calls:,} unpriced calls"] * self.total.price.endswith("+")
        return " · ".join(marks)

    def weight(self, item: Item) -> float:
        """An item's part of the cost, or of the tokens if nothing has a price."""
        if self.total.cost:
            return (item.cost or 0) / self.total.cost
        return item.tokens.total / (self.total.tokens.total or 1)


def read_spend(home: Home, days: int = DAYS) -> Spend:
    """Blocks. Raises DatabaseError if Hermes's records are missing, locked or unfamiliar."""
    usages = read_usage(home, time.time() - days * 24 * 3600)
    try:
        config = ConfigFile(home).read()
    except ConfigError:  # it only helps to name providers; the records stand without it
        config = {}
    catalogue = Catalogue.load(home, config)
    # After a retry or a fallback Hermes records no provider, but its other rows for that model may name it.
    named: dict[str, set[str]] = {}
    for usage in usages:
        if provider := _provider(usage, catalogue):
            named.setdefault(usage.model, set()).add(provider)
    items: dict[tuple[str, Route], Item] = {}
    total = Item("total", Route("", ""))
    for usage in usages:
        provider = _provider(usage, catalogue) or _guess(usage.model, named, catalogue)
        item = _priced(usage, Route(provider, usage.model), catalogue)
        key = (item.task, item.route)
        items[key] = items[key].plus(item) if key in items else item
        total = total.plus(item)
    ranked = sorted(items.values(), key=lambda item: (-(item.cost or 0), -item.tokens.total, item.task))
    costly = [item for item in ranked if item.cost and item.cost >= (total.cost or 0) * _COSTLY_SHARE]
    offers = _offers(catalogue, {item.route.provider for item in ranked}) if costly else []
    ranked[: len(costly)] = [item._replace(cheaper=_cheaper(item, offers)) for item in costly]
    return Spend(days, ranked, total)


def dollars(amount: float) -> str:
    """A cost too small to write is still not nothing."""
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _provider(usage: Usage, catalogue: Catalogue) -> str:
    if usage.provider not in ("", "auto", "custom"):
        known = catalogue.provider(usage.provider)
        return known.slug if known else usage.provider
    url = redact(usage.base_url).rstrip("/")
    if own := next((p.slug for p in catalogue.connected if url and p.url.rstrip("/") == url), ""):
        return own
    company = host_of(url).rpartition(".")[0].rpartition(".")[2]
    return company if company and catalogue.models_dev.models(company) else url  # models.dev also knows many URLs


def _guess(model: str, named: dict[str, set[str]], catalogue: Catalogue) -> str:
    """Only where there is no choice, since the same model has another price elsewhere."""
    providers = named.get(model) or {provider.slug for provider in catalogue.connected if model in provider.models}
    return next(iter(providers)) if len(providers) == 1 else ""


def _priced(usage: Usage, route: Route, catalogue: Catalogue) -> Item:
    item = Item(usage.task, route, usage.tokens)
    if usage.basis != "unpriced":
        return item._replace(cost=usage.cost, included=usage.basis == "included")
    cost = _cost_at(catalogue.facts(route), usage.tokens) if route.provider else None
    return item._replace(
        cost=cost, estimated=cost is not None, unpriced_calls=usage.tokens.calls if cost is None else 0
    )


def _cost_at(facts: Facts, tokens: Tokens) -> float | None:
    """The catalogue has no price for writing a cache, so those tokens count as input."""
    return facts.cost(tokens.input + tokens.cache_write, tokens.cache_read, tokens.output)


def _offers(catalogue: Catalogue, used: set[str]) -> list[tuple[Route, Facts]]:
    """Until a gateway has listed the connected providers, those that have been used stand for them."""
    models = {provider.slug: provider.models for provider in catalogue.connected if provider.endpoint}
    if catalogue.known.listed:
        models |= {provider.slug: provider.models for provider in catalogue.connected}
    else:
        models |= {slug: catalogue.models_dev.models(ALIASES.get(slug, slug)) for slug in sorted(used - set(models))}
    routes = [Route(slug, model) for slug in models for model in models[slug]]
    return [(route, facts) for route in routes if (facts := catalogue.facts(route)).output_price is not None]


def _cheaper(item: Item, offers: list[tuple[Route, Facts]]) -> tuple[Alternative, ...]:
    """The cheapest model that could do the job, and those nearest to a twentieth and a fifth of the cost."""
    paid = item.cost or 0
    options = [
        Alternative(route, cost)
        for route, facts in offers
        if route != item.route and _suits(item, facts) and (cost := _cost_at(facts, item.tokens)) is not None
        if cost < paid
    ]
    picks: list[Alternative] = []
    for share in (0, 0.05, 0.2)[: len(options)]:
        picks.append(min((o for o in options if o not in picks), key=lambda option: abs(option.cost - share * paid)))
    return tuple(sorted(picks, key=lambda option: option.cost))


def _suits(item: Item, facts: Facts) -> bool:
    needs = item.tokens.total / max(item.tokens.calls, 1)
    if item.task in _NEED_A_FULL_WINDOW:
        needs = max(needs, MINIMUM_CONTEXT)
    # Having no tool calls marks the models that make embeddings, speech or pictures.
    lacks = facts.tools is False or (item.task == "vision" and not facts.vision)
    return not (lacks or facts.deprecated or facts.locked or (facts.context or needs) < needs)
