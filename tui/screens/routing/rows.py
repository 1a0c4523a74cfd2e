"""The rows of the routing table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from gateway_client.catalogue import Catalogue
from gateway_client.routing import Routing
from gateway_client.rules.changes import dotted
from gateway_client.rules.choice import Route, default_route
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.effort import COSTLY, read_level
from gateway_client.rules.fields import Field, model_fields, switches
from gateway_client.rules.lanes import PINNED, SAVED, Lane, moa_presets
from gateway_client.rules.pins import QUOTED_OVERRIDES, are_overrides_quoted
from gateway_client.rules.tree import Json, KeyPath, dig, mapping
from widgets.listing import Column, Row, Section
from widgets.matching import Index
from widgets.spans import Line, Span, plain


class Override(NamedTuple):
    key: str


class Declared(NamedTuple):
    """An entry of `model_overrides`."""

    route: Route


class Action(NamedTuple):
    """A row that runs one of the screen's actions. `path` is the list that it adds to."""

    label: str
    action: str
    help: str
    path: KeyPath = ()


Item = Lane | Override | Declared | Field | Action

_COLUMNS = (
    Column("Task"),
    Column(width=1, searched=False),
    Column("Model"),
    Column("Effort", searched=False, shrinks=False),
    Column("From", searched=False, shrinks=False, optional=True),
)
_ADD_FALLBACK = Action(
    "Add a fallback…", "add_entry", "A model to take over when the main one fails.", ("fallback_providers",)
)
_ADD_OVERRIDE = Action("Add an override…", "add_override", "An effort for one model, which beats the global default.")
_DECLARE = Action("Declare a model…", "declare", "Say what a model can do when no catalogue knows it.")
_WHOLE_TABLE = [
    Action("Presets…", "presets", "Save the main model and every task under a name, or apply such a set."),
    Action(
        "Reset all to auto", "reset", "Every task and delegation follows the main model again. Shows the diff first."
    ),
    Action("Undo last change", "undo", "Take back the last change that hermes-dial made to config.yaml."),
]


def identity(item: Item) -> object:
    """A row stays the same row whatever it is set to."""
    return item.name if isinstance(item, Lane) else item.path if isinstance(item, Field) else item


def field_value(field: Field, config: Json) -> Span:
    text = field.text(config)
    return Span(text or "not set", "muted" if dig(config, *field.path) in (None, "", {}, []) else "plain")


class Rows:
    """`tested` has the last live test of each lane, or None while one runs. `pin` is the conversation's effort."""

    def __init__(
        self,
        routing: Routing,
        catalogue: Callable[[], Catalogue],
        tested: Mapping[str, Outcome | None],
        pin: str | None,
    ) -> None:
        self._routing, self._config, self._catalogue = routing, routing.config, catalogue
        self._tested, self._pin = tested, pin

    def sections(self) -> list[Section[Any]]:
        def lanes(*kinds: str) -> list[Item]:
            return [lane for lane in self._routing.lanes if lane.kind in kinds]

        slots: list[Item] = []
        for name in moa_presets(self._config, self._routing.abilities):
            slots += [lane for lane in self._routing.lanes if lane.path[:3] == ("moa", "presets", name)]
            path = ("moa", "presets", name, "reference_models")
            slots.append(
                Action("Add a reference…", "add_entry", f"One more model to advise in the preset {name}.", path)
            )
        overrides = map(Override, mapping(self._config, "agent", "reasoning_overrides"))
        declared = [
            Declared(Route(provider, model))
            for provider, models in mapping(self._config, "model_overrides").items()
            for model, entry in mapping(models).items()
            if isinstance(entry, dict)
        ]
        groups: dict[str, list[Item]] = {
            "": lanes("main", "delegation"),
            "Background tasks": lanes("task"),
            "Mixture of agents": slots,
            "Fallbacks": [*lanes("fallback"), _ADD_FALLBACK],
            "Effort by model": [*overrides, _ADD_OVERRIDE],
            "What models can do": [*declared, _DECLARE],
            "Switches for all tasks": [*switches(self._routing.abilities)],
            "Whole table": [*_WHOLE_TABLE],
        }
        return [self._section(title, items) for title, items in groups.items()]

    def _section(self, title: str, items: list[Item]) -> Section[Item]:
        def words(item: Item) -> str:
            """A task is also found by its name in config.yaml, and by its model if that is its own."""
            if isinstance(item, Lane):
                return f"{item.title} {item.name} {item.route if item.pinned else ''}"
            return plain(self.row(item).cells[0])

        return Section(title, items, self.row, _COLUMNS, index=lambda: Index([*map(words, items)]))

    def row(self, item: Item) -> Row:
        match item:
            case Lane():
                return self._lane(item)
            case Override(key):
                return self._override(key)
            case Declared(route):
                return self._declared(route)
            case Field():
                return Row([item.name, "", field_value(item, self._config)], [item.help])
            case Action(label, _, help_):
                broken = item is _ADD_OVERRIDE and are_overrides_quoted(self._config)
                return Row([label, Span("!" * broken, "warn")], [Span(QUOTED_OVERRIDES, "warn") if broken else help_])

    def _lane(self, lane: Lane) -> Row:
        detail: list[Line] = [Span(f"{note}.", "warn") for note in lane.notes]
        mark = Span("!" * bool(lane.notes), "warn")
        if lane.name in self._tested:
            mark, result = _test_result(self._tested[lane.name])
            detail.append(result)
        detail += self._chain(lane) if lane.kind == "main" else [f"{lane.purpose}."]
        if lane.kind != "main":
            detail.append(
                f"{dotted(lane.path)} · effort {lane.effort_text}" + f" · at {lane.endpoint}" * bool(lane.endpoint)
            )
        own = lane.enabled and (lane.pinned or lane.kind == "main")
        route = Span(str(lane.route) or "none yet" * (lane.kind == "main"), "plain" if own else "muted")
        source = "" if lane.source in (PINNED, SAVED) else lane.source + " → " * bool(route.text)
        level = Span(lane.effort or "default", "warn" if lane.effort in COSTLY else "plain" if lane.effort else "muted")
        origin = Span(lane.effort_source.removesuffix(" default").removesuffix(" override"), "muted")
        cells: list[Line] = [
            lane.title if lane.enabled else (Span(lane.title, "muted"), Span(" (off)", "muted")),
            mark,
            (Span(source, "accent" if lane.source == "session" else "muted"), route),
            level,
            Span(f"{lane.ignored} ignored", "warn") if lane.ignored else origin,
        ]
        return Row(cells, detail)

    def _chain(self, lane: Lane) -> list[Line]:
        """Every place that the main effort can come from, strongest first, with the one in force marked."""
        override, modern = self._routing.effort(lane.route.model), self._routing.abilities.modern
        steps = {
            "session pin": self._pin,
            f"model override{f' {override.key}' * bool(override.key)}": override.level if override.key else None,
            "global default": read_level(dig(self._config, "agent", "reasoning_effort"), modern=modern),
        }
        winner = next((name for name, level in steps.items() if level), "")
        chain: list[str | Span] = []
        for name, level in steps.items():
            chain += [Span(f"{name}: {level or 'unset'}", "strong" if name == winner else "muted"), " › "]
        chain.append(Span("provider default", "muted" if winner else "strong"))
        saved = f" New conversations start on {default_route(self._config)}." * (lane.source == "session")
        return [tuple(chain), f"{lane.purpose}.{saved}"]

    def _override(self, key: str) -> Row:
        written = dig(self._config, "agent", "reasoning_overrides", key)
        level = read_level(written, modern=self._routing.abilities.modern)
        if not level or not isinstance(key, str):  # YAML makes a number of a bare 4.5
            why = "the key needs quotes" if level else f"{written} is not a level"
            return Row(
                [str(key), Span("!", "warn"), "", "", Span("ignored", "warn")], [Span(f"Ignored: {why}.", "warn")]
            )
        routes = [route for route in self._by_stem[_stem(key)] if self._routing.effort(route.model).key == key]
        summary = str(routes[0]) if len(routes) == 1 else f"{len(routes) or 'no'} listed models"
        detail = f"In force for {', '.join(map(str, routes))}." if routes else "No model of your providers gets this."
        return Row([key, "", Span(summary, "muted"), level], [detail])

    def _declared(self, route: Route) -> Row:
        said = [(field.name, field.text(self._config)) for field in model_fields(route)]
        words = [
            {"true": "{}", "false": "no {}"}.get(text, f"{text} {{}}").format(_WORDS[name])
            for name, text in said
            if text
        ]
        detail = [f"{route}: what is declared here beats every catalogue."]
        if not self._routing.abilities.modern:
            detail.append("This Hermes does not read model_overrides; only the picker here does.")
        return Row([str(route.model), "", ", ".join(words)], detail)

    @cached_property
    def _by_stem(self) -> dict[str, list[Route]]:
        """Trying every spelling of a key on every model would take seconds. Only those with its stem can match."""
        stems = {_stem(str(key)) for key in mapping(self._config, "agent", "reasoning_overrides")}
        routes = defaultdict(list)
        for provider in self._catalogue().connected:
            for model in provider.models:
                if (stem := _stem(model)) in stems:
                    routes[stem].append(Route(provider.slug, model))
        return routes


_WORDS = {"supports_reasoning": "reasoning", "supports_vision": "vision", "context_window": "tokens"}


def _stem(model: str) -> str:
    return model.rpartition("/")[2].replace(".", "-")


def _test_result(outcome: Outcome | None) -> tuple[Span, Span]:
    """A mark for the row, and a sentence."""
    if outcome is None:
        return Span("…", "accent"), Span("Testing with one tiny request…", "accent")
    if outcome.ok:
        return Span("✓", "good"), Span(f"Last test: {outcome.summary}.", "good")
    return Span("✗", "bad"), Span(f"Last test: {outcome.summary}. {outcome.note or outcome.error}", "bad")
