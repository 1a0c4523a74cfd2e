"""The things that the picker lists, and how each looks as a row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gateway_client.catalogue import Catalogue
from gateway_client.rules.choice import Route
from gateway_client.rules.clamps import NO_LEVEL, sent_as
from gateway_client.rules.effort import LEVELS, NONE
from gateway_client.rules.facts import MINIMUM_CONTEXT, Facts, tokens
from gateway_client.rules.providers import Provider
from gateway_client.survey import LocalServer
from tui.state.models import Models
from tui.state.saved import Favourite, Use
from widgets.listing import Column, Row
from widgets.spans import Line, Span

_BARS = dict(zip(LEVELS, "▁▂▃▄▅▆█", strict=True))
_UNKNOWN = Span("?", "muted")
_CURRENT = Span("current", "good")
_LONGEST_SHOWN = 64

SHORTCUT_COLUMNS = (Column(shrinks=False), Column(), Column(optional=True), Column(shrinks=False), Column())
PROVIDER_COLUMNS = (Column(), Column())
EXTRA_COLUMNS = (Column(), Column(searched=False, optional=True))


class Extra(NamedTuple):
    """A row that is not a provider, a model or a level."""

    label: str
    value: str
    note: str = ""


class Unlisted(NamedTuple):
    """An id as the user typed it."""

    route: Route


def model_columns(longest_id: int, *, across: Catalogue | None = None) -> tuple[Column, ...]:
    """With a provider column when the search runs `across` a catalogue."""
    names = max((len(provider.name) for provider in across.connected), default=0) if across else 0
    fixed = Column(searched=False, shrinks=False)
    return (
        Column("Model", min(max(longest_id + 2, 20), _LONGEST_SHOWN)),
        *([Column("Provider", min(names, 20))] if across else []),
        fixed._replace(title="Context", width=7, right=True),
        fixed._replace(title="In / out $/M", width=14, right=True, optional=True),
        fixed._replace(title="Reasoning", width=9, optional=True),
        fixed._replace(width=10, optional=True),
    )


class Rows:
    """`current` is the route in force, and `context_used` the size of the conversation that would move."""

    def __init__(self, models: Models, current: Route, context_used: int, *, modern: bool) -> None:
        self._models, self._current, self._context_used, self._modern = models, current, context_used, modern

    def name(self, slug: str) -> str:
        provider = self._models.catalogue.provider(slug)
        return provider.name if provider else slug

    def shortcut(self, entry: Favourite | Use) -> Row:
        favourites = self._models.saved.favourites
        number = favourites.index(entry) + 1 if isinstance(entry, Favourite) and entry in favourites else 0
        provider = self._models.catalogue.provider(entry.provider)
        cells: list[Line] = [
            Span(str(number or ""), "accent"),
            (entry.model, Span(" !" * bool(self._models.warnings(entry.route, self._context_used)), "warn")),
            Span(self.name(entry.provider), "muted"),
            entry.effort or "",
            "" if provider and provider.connected else Span("not connected", "warn"),
        ]
        return Row(cells, self._detail(entry.route))

    def provider(self, provider: Provider) -> Row:
        detail: list[Line] = [" · ".join(filter(None, (provider.slug, provider.url)))]
        if not provider.connected:
            how = provider.key_env or ("sign in" if provider.auth.startswith("oauth") else "set up in Hermes")
            detail.append("Enter to paste its key." if provider.key_env else "Enter shows how to connect it.")
            return Row([provider.name, Span(how, "muted")], detail)
        state = _CURRENT if provider.slug == self._current.provider else Span("")
        if problem := self._models.unreachable.get(provider.slug):
            state = state if state.text else Span("no answer", "warn")
            detail.append(Span(f"Its list of models could not be had: {problem}.", "warn"))
        elif not provider.models:
            detail.append("It lists no models. Enter lets you type an id.")
        return Row([provider.name, (_count(len(provider.models)), "   ", state)], [*detail, provider.note])

    def local_server(self, server: LocalServer) -> Row:
        name = (server.name, Span(" (found on this machine)", "muted"))
        return Row([name, _count(len(server.models))], [server.url, "Enter adds it to config.yaml."])

    def extra(self, extra: Extra) -> Row:
        return Row([extra.label], [extra.note])

    def unlisted(self, typed: Unlisted) -> Row:
        label = (Span("Use ", "muted"), typed.route.model, Span(f" on {self.name(typed.route.provider)}", "muted"))
        return Row([label], ["This id is not listed. It is sent as typed, and the provider may refuse it."])

    def model(self, route: Route, *, across: bool = False) -> Row:
        facts = self._models.catalogue.facts(route)
        starred = any(favourite.route == route for favourite in self._models.saved.favourites)
        # The marks sit in the one column that is never left out.
        marks = [Span(" ★", "accent")] * starred + [Span(" !", "warn")] * bool(facts.warnings(self._context_used))
        tight = facts.context and facts.context < max(MINIMUM_CONTEXT, self._context_used)
        cells: list[Line] = [
            (Span(route.model, "good" if route == self._current else "muted" if facts.locked else "plain"), *marks),
            *([Span(self.name(route.provider), "muted")] if across else []),
            Span(tokens(facts.context), "warn" if tight else "plain") if facts.context else _UNKNOWN,
            _prices(facts),
            {True: Span("yes"), False: Span("no", "muted"), None: _UNKNOWN}[facts.reasoning],
            tuple(part for tag in _tags(facts, route == self._current) for part in (tag, " ")),
        ]
        return Row(cells, self._detail(route, facts))

    def level(self, route: Route, level: str) -> Row:
        catalogue = self._models.catalogue
        provider, listed = catalogue.provider(route.provider), catalogue.facts(route).levels
        sent = sent_as(route, level, endpoint=bool(provider and provider.endpoint), modern=self._modern)
        note = Span("")
        if sent != level:
            note = Span("no level is sent" if sent == NO_LEVEL else f"sent as {sent}", "warn")
        elif listed and level not in listed:
            note = Span("not listed for this model", "muted")
        name = ("none (disable reasoning)",) if level == NONE else (level.ljust(10), Span(_BARS[level], "accent"))
        star = Span(" ★" if Favourite(*route, level) in self._models.saved.favourites else "  ", "accent")
        return Row([(*name, star, " ", note)])

    def fast(self, on: bool) -> Row:
        state = Span("on", "good") if on else Span("off", "muted")
        return Row([("Fast mode  ", state, Span("  quicker, at a higher price", "muted"))])

    def noted(self, label: str, note: str) -> Row:
        return Row([(label, Span(f" ({note})" if note else "", "muted"))])

    def _detail(self, route: Route, facts: Facts | None = None) -> list[Line]:
        facts = facts or self._models.catalogue.facts(route)
        name = (Span(route.model), Span(f" · {self.name(route.provider)}", "muted"))
        if warnings := facts.warnings(self._context_used):
            return [Span(" ".join(warnings), "warn"), name]
        return [name, " · ".join(_particulars(facts)) or "Nothing more is known about this model."]


def _count(models: int) -> Span:
    return Span(f"{models:>3,} model{'s' * (models != 1)}", "muted")


def _money(price: float | None) -> str:
    if price is None:
        return "?"
    return f"{price:.2f}" if price >= 0.01 or not price else f"{price:.1g}"


def _prices(facts: Facts) -> Line:
    if facts.free:
        return Span("free", "good")
    if facts.input_price is None and facts.output_price is None:
        return _UNKNOWN
    return _money(facts.input_price), Span(" /", "muted"), f"{_money(facts.output_price):>6}"


def _tags(facts: Facts, current: bool) -> Iterator[Span]:
    if current:
        yield _CURRENT
    for tag, applies in (
        ("locked", facts.locked),
        ("deprecated", facts.deprecated),
        ("no tools", facts.tools is False),
    ):
        if applies:
            yield Span(tag, "warn")
    if facts.vision:
        yield Span("vision", "muted")


def _particulars(facts: Facts) -> Iterator[str]:
    """What the columns leave out, and what they drop on a narrow screen."""
    if facts.deprecated:
        yield "deprecated"
    if facts.free:
        yield "free"
    elif facts.input_price is not None:
        cached = f", ${_money(facts.cache_price)} cached" if facts.cache_price else ""
        yield f"${_money(facts.input_price)} in, ${_money(facts.output_price)} out{cached}"
    if facts.reasoning is False:
        yield "no reasoning control"
    if facts.max_output:
        yield f"writes up to {tokens(facts.max_output)}"
    yield from (
        name for name, has in (("tools", facts.tools), ("vision", facts.vision), ("fast mode", facts.fast)) if has
    )
    if facts.released:
        yield f"released {facts.released}"
