"""The picker's three steps as plain state: what is listed, where the cursor starts, and what Enter leads to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

from gateway_client.errors import UsageError
from gateway_client.rules.choice import Choice, Route, Scope, check_route, default_route
from gateway_client.rules.effort import LEVELS, NONE
from gateway_client.rules.facts import Facts
from gateway_client.rules.providers import Provider
from gateway_client.survey import LocalServer
from tui.state.models import Models
from tui.state.picker_rows import EXTRA_COLUMNS, PROVIDER_COLUMNS, SHORTCUT_COLUMNS, Rows, Unlisted, model_columns
from tui.state.picker_rows import Extra as Extra
from tui.state.saved import Favourite, Use
from tui.state.shelf import Shelf, shelf
from widgets.listing import Listing, Row, Section
from widgets.matching import Index

Item = Provider | Route | Unlisted | Favourite | Use | LocalServer | Extra | str
"""In step 3, a level is a bare word."""

ADD_ENDPOINT = Extra("Add an endpoint…", "endpoint", "Any server with an OpenAI-compatible API, by its URL.")
KEEP = Extra("Keep current", "")
FAST = Extra("Fast mode", "fast")

_RECENTS_SHOWN = 4
_ROWS_KEPT = 128  # from one letter to the next, most rows in view stay the same
_NONE_WORDS = "none (disable reasoning) off"


class Step(IntEnum):
    PROVIDER = 1
    MODEL = 2
    EFFORT = 3


class Request(NamedTuple):
    """What a caller wants picked."""

    title: str = ""
    """What the choice is for, if not for the conversation."""
    route: Route = Route("", "")
    """The one in force."""
    effort: Callable[[Route], object] = lambda _: ""
    """The effort that a route would get if none were picked."""
    scopes: Sequence[Scope] = tuple(Scope)
    """The first is the default."""
    first_rows: Sequence[Extra] = ()
    """More rows for step 1. Picking one gives its value as `Pick.extra`."""
    effort_rows: Sequence[Extra] = ()
    """More rows for step 3. Picking one gives its value as the choice's effort."""
    ask_effort: bool = True
    fast: bool | None = None
    """Whether fast mode is on. None does not offer it."""
    context_used: int = 0
    modern: bool = True
    """Whether this Hermes clamps levels as newer ones do."""


class Pick(NamedTuple):
    choice: Choice
    extra: str = ""


class Picker:
    """With `effort_only` it has just step 3, for the route in force."""

    def __init__(self, models: Models, request: Request, *, effort_only: bool = False) -> None:
        if not request.route.model and not request.title:  # the conversation has not started yet
            request = request._replace(route=default_route(models.catalogue.config))
        self.models, self.request, self.effort_only = models, request, effort_only
        self.scope = request.scopes[0] if request.scopes else Scope.GLOBAL
        self.fast = bool(request.fast)
        self.current = self.route = models.catalogue.canonical(request.route)
        """The route in force, and as much of the new one as is picked."""
        self._rows = Rows(models, self.current, request.context_used, modern=request.modern)
        self._earlier: list[tuple[Step, Listing[Item], Route]] = []
        # Rows that come and go as the user works are settled now, so that the list holds still.
        self._favourites = list(models.saved.favourites)
        starred = {self.current, *(favourite.route for favourite in self._favourites)}
        self._recents = [use for use in models.saved.recents if use.route not in starred][:_RECENTS_SHOWN]
        self._provider_order: dict[str, int] = {}
        self.listing: Listing[Item] = Listing()
        self._begin(Step.EFFORT if effort_only else Step.PROVIDER)

    @property
    def facts(self) -> Facts:
        return self.models.catalogue.facts(self.route)

    @property
    def provider_name(self) -> str:
        return self._rows.name(self.route.provider)

    @property
    def shelf(self) -> Shelf:
        """The routes that typing searches."""
        slug = self.route.provider if self.step is Step.MODEL else ""
        return shelf(self.models.catalogue, slug, self.current.provider)

    def pick_for(self, item: Item | None) -> Pick | None:
        """What Enter on `item` would hand to the caller, or None if it leads to another step."""
        if self.step is Step.EFFORT:
            if item == FAST or not isinstance(item, Extra | str):
                return None
            route = Route("", "") if self.effort_only else self.route
            fast = self.fast if self._offers_fast and self.fast != self.request.fast else None
            return Pick(Choice(*route, item if isinstance(item, str) else item.value or None, self.scope, fast))
        if isinstance(item, Extra) and item != ADD_ENDPOINT:
            return Pick(Choice(scope=self.scope), item.value)
        if picked := route_of(item):
            if not self.request.ask_effort or self.models.catalogue.facts(picked).reasoning is False:
                return Pick(Choice(*picked, None, self.scope))
            if isinstance(item, Favourite):
                return Pick(Choice(*picked, item.effort, self.scope))
        return None

    def accept(self, item: Item) -> Pick | None:
        """Enter on a connected provider, a model or a row of step 3. Refuses an id that cannot be sent."""
        if route := route_of(item):
            check_route(route)
        if pick := self.pick_for(item):
            return pick
        if item == FAST:
            self.fast = not self.fast
            self.listing.search("")
        elif route:
            self._advance(Step.EFFORT, route)
        elif isinstance(item, Provider):
            self._advance(Step.MODEL, Route(item.slug, ""))
        return None

    def search(self, query: str) -> None:
        """Erasing a search returns to what is in force, unless the user had moved to a row that is still listed."""
        chosen = self.listing.current if self.listing.moved else None
        self.listing.search(query)
        if not query and (chosen is None or self.listing.current != chosen):
            self.restart()

    def back(self) -> bool:
        """Return to the step before, as it was left. False if there is none."""
        if not self._earlier:
            return False
        self.step, self.listing, self.route = self._earlier.pop()
        self.update()
        return True

    def next_scope(self, direction: int = 1) -> None:
        if scopes := self.request.scopes:
            self.scope = scopes[(scopes.index(self.scope) + direction) % len(scopes)]

    def update(self) -> None:
        """Take in a new catalogue. The cursor stays on its row, unless it only stood there for want of a better one."""
        if self.current != (current := self.models.catalogue.canonical(self.request.route)):
            self.current = current
            self._rows = Rows(self.models, current, self.request.context_used, modern=self.request.modern)
        stranded = self._stranded
        self.listing.replace(self._sections())
        if stranded:
            self.restart()

    def restart(self) -> None:
        """Put the cursor on the best match or, without a query, on what is in force."""
        self.listing.start(*([] if self.listing.query else self._starts()))

    @property
    def premature(self) -> bool:
        """Whether Enter now might pick something else than it would once the gateway has answered."""
        item, query = self.listing.current, self.listing.query.strip().lower()
        if not self.models.loading or self.step is Step.EFFORT or self.listing.moved:
            return False
        if not query:
            return item is None or item == ADD_ENDPOINT
        if isinstance(item, Route) and not self.models.catalogue.known.listed:
            return query not in (item.model.lower(), "/".join(item).lower())
        return not self.listing.literal

    def toggle_favourite(self) -> str:
        """Star the row under the cursor, or take its star away. Says what was done."""
        item, saved = self.listing.current, self.models.saved
        if self.step is Step.EFFORT and self.route.model:
            favourite = Favourite(*self.route, item if isinstance(item, str) else None)
        elif isinstance(item, Favourite):
            favourite = item
        elif route := route_of(item):
            last = saved.last_use(route)
            new = Favourite(*route, last.effort if last else None)
            favourite = next((starred for starred in saved.favourites if starred.route == route), new)
        else:
            raise UsageError("A favourite is a model or a level: put the cursor on one first.")
        check_route(favourite.route)
        label = " · ".join(filter(None, (favourite.model, favourite.effort)))
        if favourite in saved.favourites:
            saved.remove(favourite)
            self.update()
            return f"{label} is no longer a favourite."
        saved.add(favourite)
        self.update()
        number = saved.favourites.index(favourite) + 1
        return f"{label} is favourite {number}: {f'Alt+{number} or ' * (number < 10)}/use {number}."

    def move_favourite(self, places: int) -> None:
        if isinstance(item := self.listing.current, Favourite) and item in self.models.saved.favourites:
            self.models.saved.move(item, places)
            self._favourites = list(self.models.saved.favourites)
            top = self.listing.top
            self.update()
            self.listing.top = top

    @property
    def _stranded(self) -> bool:
        item = self.listing.current
        return not self.listing.moved and (item is None or item == ADD_ENDPOINT or isinstance(item, Unlisted))

    @property
    def _offers_fast(self) -> bool:
        return self.request.fast is not None and bool(self.facts.fast)

    def _advance(self, step: Step, route: Route) -> None:
        self._earlier.append((self.step, self.listing, self.route))
        self.route, last = route, self.models.saved.last_use(route)
        self.fast = bool(self.request.fast) if route == self.current else bool(last and last.fast)
        self._begin(step)

    def _begin(self, step: Step) -> None:
        self.step = step
        self.listing = Listing(self._sections(), key=_identity)
        self.restart()

    def _starts(self) -> list[Item]:
        """Where the cursor would like to start, the best place first."""
        catalogue, saved = self.models.catalogue, self.models.saved
        if self.step is Step.PROVIDER:
            in_force = [provider for provider in catalogue.connected if provider.slug == self.current.provider]
            return [*in_force, *self.request.first_rows[:1], *catalogue.connected[:1]]
        if self.step is Step.MODEL:
            routes = (self.current, *(use.route for use in saved.recents))
            return [*islice((route for route in routes if route.provider == self.route.provider), 2)]
        last = saved.last_use(self.route) if self.route != self.current and not self.request.title else None
        return [last.effort, KEEP] if last and last.effort else [KEEP]

    def _sections(self) -> Callable[[str], Sequence[Section[Any]]]:
        steps = {Step.PROVIDER: self._first_step, Step.MODEL: self._second_step, Step.EFFORT: self._third_step}
        return steps[self.step]()

    def _first_step(self) -> Callable[[str], Sequence[Section[Any]]]:
        catalogue, rows, order = self.models.catalogue, self._rows, self._provider_order
        connected = sorted(catalogue.connected, key=lambda provider: order.setdefault(provider.slug, len(order)))
        others = [provider for provider in catalogue.providers.values() if not provider.connected]
        others.sort(key=lambda provider: (provider.slug != "openrouter", not provider.key_env, provider.name.lower()))

        def providers(title: str, listed: Sequence[Provider]) -> Section[Provider]:
            names = [p.name if p.slug in p.name.lower() else f"{p.name} {p.slug}" for p in listed]
            return Section(title, listed, rows.provider, PROVIDER_COLUMNS, index=partial(Index, names))

        first = Section("", self.request.first_rows, rows.extra, EXTRA_COLUMNS)
        usable = providers("Providers", connected)
        set_up: list[Section[Any]] = [
            Section("On this machine", self.models.local_servers, rows.local_server, PROVIDER_COLUMNS),
            Section("Your own server", [ADD_ENDPOINT] * self.models.accounts.local, rows.extra, EXTRA_COLUMNS),
            providers("Needs a key", others),
        ]
        favourites = Section("Favourites", self._favourites, rows.shortcut, SHORTCUT_COLUMNS)
        recents = Section("Recent", self._recents, rows.shortcut, SHORTCUT_COLUMNS)
        models = self._searched("Models", "", lru_cache(_ROWS_KEPT)(partial(rows.model, across=True)))

        def sections(query: str) -> Sequence[Section[Any]]:
            if not query.strip():
                return [first, favourites, recents, usable, *set_up]
            listed, omitted = models(query)
            return [usable, first, listed, *set_up, omitted, self._unlisted(query, connected)]

        return sections

    def _second_step(self) -> Callable[[str], Sequence[Section[Any]]]:
        provider = self.models.catalogue.providers.get(self.route.provider) or Provider(self.route.provider, "", {})
        models = self._searched("", provider.slug, lru_cache(_ROWS_KEPT)(self._rows.model))
        # A model in force that is not listed still gets its row, so that three Enters change nothing.
        missing = self.current.provider == provider.slug and self.current.model not in ("", *provider.models)

        def sections(query: str) -> Sequence[Section[Any]]:
            listed, omitted = models(query)
            in_force = Section("", [self.current] * missing, self._rows.model, listed.columns)
            return [in_force, listed, omitted, self._unlisted(query, [provider])]

        return sections

    def _searched(self, title: str, slug: str, row: Callable[[Route], Row]) -> Callable[[str], list[Section[Route]]]:
        """For a query, the models that Hermes lists and those that only models.dev does, which only a search shows."""
        catalogue, first = self.models.catalogue, self.current.provider

        def sections(query: str) -> list[Section[Route]]:
            listed = shelf(catalogue, slug, first)
            omitted = shelf(catalogue, slug, first, omitted=True) if query.strip() else Shelf([])
            columns = model_columns(max(listed.longest_id, omitted.longest_id), across=None if slug else catalogue)
            return [
                Section(title, listed.routes, row, columns, index=lambda: listed.index),
                Section("More from models.dev", omitted.routes, row, columns, index=lambda: omitted.index),
            ]

        return sections

    def _third_step(self) -> Callable[[str], Sequence[Section[Any]]]:
        facts, rows, route = self.facts, self._rows, self.route
        levels = LEVELS if facts.can_disable is False else (*LEVELS, NONE)
        items: list[Extra | str] = []
        if not self.effort_only or facts.reasoning is not False:
            items += [*levels, *self.request.effort_rows, KEEP]
        if self._offers_fast:
            items.append(FAST)

        def row(item: Extra | str) -> Row:
            if isinstance(item, str):
                return rows.level(route, item)
            if item == FAST:
                return rows.fast(self.fast)
            return rows.noted(item.label, str(self.request.effort(route)) if item == KEEP else item.note)

        words = [item.label if isinstance(item, Extra) else _NONE_WORDS if item == NONE else item for item in items]
        section = Section("", items, row, index=partial(Index, words))
        return lambda _: [section]

    def _unlisted(self, query: str, providers: Sequence[Provider]) -> Section[Unlisted]:
        """The typed id on each provider that does not list it. One that is named in front of the id comes first."""
        typed = " ".join(query.split())
        prefix, _, rest = typed.partition("/")
        by_nearness = sorted(providers, key=lambda provider: provider.slug != self.current.provider)
        offers = [(p, rest) for p in providers if rest and p.slug == prefix and self.step is Step.PROVIDER]
        offers += [(provider, typed) for provider in by_nearness if typed]
        listed = any(model in provider.models for provider, model in offers)
        items = [Unlisted(Route(p.slug, model)) for p, model in offers if not listed and p.auth != "virtual"]
        return Section("Not listed", items, self._rows.unlisted, EXTRA_COLUMNS, filtered=False)


def route_of(item: Item | None) -> Route | None:
    if isinstance(item, Unlisted | Favourite | Use):
        return item.route
    return item if isinstance(item, Route) else None


def _identity(item: Item) -> object:
    """A provider or a server is the same one whatever its models."""
    if type(item) is Route:
        return item
    return item.slug if isinstance(item, Provider) else item.url if isinstance(item, LocalServer) else item
