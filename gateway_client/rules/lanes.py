"""Every place where Hermes calls a model, with the route and effort that the provider really gets there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gateway_client.errors import UsageError
from gateway_client.rules.changes import merged
from gateway_client.rules.choice import Route, default_route
from gateway_client.rules.effort import NONE, Effort, read_level, resolve_effort
from gateway_client.rules.providers import endpoints
from gateway_client.rules.tasks import EFFORT_KEY, MOA_BLOCKS, ROUTE_KEYS, Abilities
from gateway_client.rules.tree import Json, KeyPath, dig, mapping, sequence, string

Kind = Literal["main", "task", "delegation", "moa", "fallback"]

PINNED, SAVED = "pinned", "config.yaml"
_PROVIDER_DEFAULT = "provider default"
_SUBAGENTS = ("delegation", "review")
_WHOLE_PIN_ONLY = ("background_review", "curator")  # agents of their own, which ignore half a pin
_AGENTS = (*_SUBAGENTS, *_WHOLE_PIN_ONLY)


class Live(NamedTuple):
    """What an open conversation runs on. Lanes on `auto` follow this rather than the file."""

    route: Route
    effort: Effort


class Lane(NamedTuple):
    """One row of the routing table.

    `route` and `effort` are in force, and the two sources say why. `ignored` is an effort that the file asks for and
    Hermes does not send. `path` leads to the lane's block in config.yaml; `endpoint` is a URL of its own.
    """

    name: str
    kind: Kind
    title: str
    purpose: str
    path: KeyPath
    route: Route = Route("", "")
    source: str = ""
    effort: str | None = None
    effort_source: str = _PROVIDER_DEFAULT
    takes_effort: bool = True
    ignored: str | None = None
    endpoint: str = ""
    enabled: bool = True
    notes: tuple[str, ...] = ()

    @property
    def pinned(self) -> bool:
        return self.source == PINNED

    @property
    def is_aggregator(self) -> bool:
        return self.kind == "moa" and self.path[-1] == "aggregator"

    @property
    def effort_text(self) -> str:
        return f"{self.effort} · {self.effort_source}" if self.effort else self.effort_source

    @property
    def summary(self) -> str:
        return f"{self.title}: {str(self.route) or 'no model'} ({self.source}), effort {self.effort_text}"

    def noting(self, note: str) -> Lane:
        return self._replace(notes=(*self.notes, note))


def read_lanes(config: Json, abilities: Abilities, live: Live | None = None) -> list[Lane]:
    """The main model, the tasks, delegation, the MoA slots and the fallbacks, in that order."""
    reader = _Reader(config, abilities, live)
    tasks = map(reader.task, abilities.task_names(config))
    lanes = [reader.main, *tasks, reader.delegation(), *reader.moa_slots(), *reader.fallbacks()]
    return [reader.filled_in(lane) for lane in lanes]


def find_lane(lanes: list[Lane], name: str) -> Lane:
    for lane in lanes:
        if lane.name == name:
            return lane
    raise UsageError(f"There is no task {name!r}. The tasks are {', '.join(lane.name for lane in lanes)}")


def moa_presets(config: Json, abilities: Abilities) -> Json:
    """The user's presets replace Hermes's own on a modern Hermes, and join them on an older one."""
    stock, own = mapping(abilities.defaults, "moa", "presets"), mapping(config, "moa", "presets")
    presets = (own or stock) if abilities.modern else merged(stock, own)
    return {name: mapping(stock, "default") | mapping(preset) for name, preset in presets.items()}


def entry_paths(data: Json, *path: str | int) -> list[KeyPath]:
    """Where the entries of a list stand. Hermes takes a lone mapping for a list of one."""
    return [path] if mapping(data, *path) else [(*path, index) for index in range(len(sequence(data, *path)))]


def written_route(block: object) -> Route:
    """Provider and model as a block has them; a word that means "follow the main model" counts as empty."""
    provider, model = (string(block, key).strip() for key in ("provider", "model"))
    return Route("" if provider.lower() in ("auto", "main") else provider, "" if model.lower() == "auto" else model)


class _Reader:
    def __init__(self, config: Json, abilities: Abilities, live: Live | None) -> None:
        self._config, self._abilities, self._modern = config, abilities, abilities.modern
        self._default = default_route(config)
        self._named = {endpoint.slug.removeprefix("custom:") for endpoint in endpoints(config)}
        route, effort = live or (self._default, self._model_effort(self._default))
        source = SAVED if route == self._default else "session"
        purpose = "Answers you, and does every task that is left on auto"
        self.main = Lane("main", "main", "Main model", purpose, ("model",), route, source, effort.level, effort.origin)

    def task(self, name: str) -> Lane:
        block = self._block(name)
        defaults = self._abilities.task_defaults(name)
        lane = Lane(name, "task", *self._abilities.describe(name), ("auxiliary", name))
        takes_effort = EFFORT_KEY in defaults or not mapping(self._abilities.defaults, "auxiliary", name)
        lane = lane._replace(takes_effort=takes_effort, enabled=block.get("enabled") is not False)
        if not defaults and name not in self._abilities.plugins and self._abilities.known:
            lane = lane.noting("Neither this Hermes nor an enabled plugin has such a task")
        lane = self._with_effort(self._with_route(lane, block), block)
        if dig(self._config, "auxiliary", name, EFFORT_KEY) is None and lane.effort_source == "task":
            lane = lane._replace(effort_source="Hermes default")
        return self._with_exceptions(lane, block)

    def delegation(self) -> Lane:
        block = mapping(self._config, "delegation")
        lane = Lane("delegation", "delegation", "Delegation", "Subagents that the main model starts", ("delegation",))
        lane = self._with_effort(self._with_route(lane, block), block)
        if string(block, "provider").strip().lower() == "auto":
            lane = lane.noting("Delegation takes `auto` for a provider's name; reset it to follow the main model")
        if not lane.effort:
            lane = lane._replace(effort=self.main.effort, effort_source="parent")
        return self._after_handover(lane, block)

    def moa_slots(self) -> Iterator[Lane]:
        for name, preset in moa_presets(self._config, self._abilities).items():
            paths = entry_paths(preset, "reference_models")
            slots = {f"reference {number}": path for number, path in enumerate(paths, 1)} | {
                "aggregator": ("aggregator",)
            }
            for slot, path in slots.items():
                yield self._moa_slot(name, slot, path, preset)

    def fallbacks(self) -> Iterator[Lane]:
        paths = [*entry_paths(self._config, "fallback_providers"), *entry_paths(self._config, "fallback_model")]
        purpose = "Takes over, in this order, when the main model fails; tasks on auto use it too"
        for number, path in enumerate(paths, 1):
            entry = mapping(self._config, *path)
            route = written_route(entry)
            lane = Lane(f"fallback.{number}", "fallback", f"Fallback {number}", purpose, path, route, PINNED)
            lane = self._with_effort(lane._replace(takes_effort=False, endpoint=string(entry, "base_url")), entry)
            effort = self._model_effort(route)
            lane = _overruled(lane, effort.level, effort.origin, "a fallback gets its model's effort")
            lane = self._after_handover(lane, entry)
            yield (
                lane if all(route) else lane._replace(enabled=False).noting("Skipped: it needs a provider and a model")
            )

    def filled_in(self, lane: Lane) -> Lane:
        """A modern Hermes never leaves an agent's effort to one of the user's own providers: it asks for medium."""
        is_agent = lane.kind in ("main", "fallback") or lane.name in _AGENTS
        is_own = lane.route.provider == "custom" or self._is_named(lane.route.provider)
        reasons = dig(self._config, "model_overrides", *lane.route, "supports_reasoning") is not False
        if self._modern and is_agent and is_own and reasons and not lane.effort:
            return lane._replace(effort="medium", effort_source="Hermes default")
        return lane

    def _moa_slot(self, preset_name: str, slot: str, path: KeyPath, preset: Json) -> Lane:
        block, whole_path = mapping(preset, *path), ("moa", "presets", preset_name, *path)
        route, is_aggregator = written_route(block), slot == "aggregator"
        purpose = "Writes the answer from the references' advice" if is_aggregator else "Advises the aggregator"
        source = PINNED if dig(self._config, *whole_path) else "stock"
        lane = Lane(f"moa.{preset_name}.{slot.replace(' ', '.')}", "moa", f"{preset_name}: {slot}", purpose, whole_path)
        lane = lane._replace(route=route, source=source, enabled=block.get("enabled") is not False)
        lane = self._with_effort(lane, block)
        if not all(route):
            stock = written_route(dig(self._abilities.defaults, "moa", "presets", "default", "aggregator"))
            lane = _overruled(lane, None, _PROVIDER_DEFAULT, "the slot is incomplete")
            lane = lane._replace(route=stock, source="stock") if is_aggregator else lane._replace(enabled=False)
            lane = lane.noting("Without both provider and model, Hermes drops a slot or uses a paid model of its own")
        if is_aggregator and not lane.effort:
            effort = self._model_effort(lane.route)
            lane = lane._replace(effort=effort.level, effort_source=effort.origin)
        return lane

    def _block(self, name: str, seen: tuple[str, ...] = ()) -> Json:
        """A task's settings over its defaults. A plugin's task may follow another until it is pinned itself."""
        own, defaults = mapping(self._config, "auxiliary", name), self._abilities.task_defaults(name)
        parent = string(self._abilities.plugins, name, "inherit_from")
        if not parent or parent in seen:
            return defaults | own
        inherited = self._block(parent, (*seen, name)) | defaults
        if any(written_route(own)) or own.get("base_url"):
            return {key: value for key, value in inherited.items() if key not in (*ROUTE_KEYS, EFFORT_KEY)} | own
        return inherited | {key: value for key, value in own.items() if value != "" and key != "provider"}

    def _with_route(self, lane: Lane, block: Json) -> Lane:
        (provider, model), url = written_route(block), string(block, "base_url").strip()
        has_key = any(block.get(key) for key in ("api_key", "key_env", "api_key_env"))
        main = self._followed_by(lane)
        if lane.name in _WHOLE_PIN_ONLY and not (provider and model):
            lane = lane._replace(route=main, source="auto")
            return lane.noting("Half a pin is ignored: set both provider and model") if provider or model else lane
        if url and (has_key or lane.name in _SUBAGENTS):
            provider = "custom"
        elif url and not provider:
            lane, url = lane.noting("base_url is ignored without a provider or a key"), ""
        if provider and not model:
            lane = lane.noting("No model is set, so the provider gets the main model's name, or Hermes picks one")
        if block.get("prefer_fast_model") is True and self._modern and not (provider or model):
            lane = lane.noting("prefer_fast_model: Hermes may swap in the provider's fast model")
        if "model" in block and block["model"] is None and lane.kind == "task":
            lane, model = lane.noting("An empty `model:` makes Hermes ask for a model named None"), "None"
        route = Route(provider or main.provider, model or main.model)
        return lane._replace(route=route, source=PINNED if provider or model else "auto", endpoint=url)

    def _followed_by(self, lane: Lane) -> Route:
        """What auto means for a lane."""
        main = self.main.route
        if lane.name == "curator":  # it runs outside any conversation
            return self._default
        if main.provider == "moa" and lane.name not in _AGENTS:  # a single call goes to the aggregator alone
            return written_route(dig(moa_presets(self._config, self._abilities), main.model, "aggregator"))
        return main

    def _with_effort(self, lane: Lane, block: Json) -> Lane:
        written = block.get(EFFORT_KEY)
        if level := read_level(written, modern=self._modern):
            return lane._replace(effort=level, effort_source="slot" if lane.kind == "moa" else "task")
        if written not in (None, ""):
            return lane._replace(ignored=str(written)).noting(f"Effort {written} is ignored: it is not a level")
        return lane

    def _with_exceptions(self, lane: Lane, block: Json) -> Lane:
        """The tasks for which Hermes does not simply send the block's effort."""
        body = mapping(block, "extra_body")
        match lane.name:
            case name if name in MOA_BLOCKS:
                lane = _overruled(lane, None, "per slot", "MoA effort is set on each slot of a preset")
                return lane._replace(route=Route("", ""), source="per slot")
            case "title_generation" if self._modern:
                return _overruled(lane, NONE, "always", "Hermes turns reasoning off for titles")
            case "review" if self._modern:
                parent = self.delegation()
                lane = (
                    lane if lane.pinned or not parent.pinned else lane._replace(route=parent.route, source="delegation")
                )
                return _overruled(lane, parent.effort, "delegation", "the reviewer gets delegation's effort")
            case "curator":
                effort = self._model_effort(lane.route) if self._modern else Effort(None, "provider")
                return _overruled(lane, effort.level, effort.origin, "the curator does not read its own")
            case "background_review" if lane.route == self.main.route:
                reason = "on the main model, the review shares the conversation's"
                return _overruled(lane, self.main.effort, "chat", reason)
            case "background_review":
                return (
                    lane if self._modern else _overruled(lane, None, _PROVIDER_DEFAULT, "this Hermes does not send it")
                )
            case _ if "reasoning" in body or EFFORT_KEY in body:
                level = read_level(body.get("reasoning", body.get(EFFORT_KEY)))
                return _overruled(lane, level, "extra_body", "extra_body sets the reasoning itself")
        return lane

    def _after_handover(self, lane: Lane, block: Json) -> Lane:
        """An older Hermes loses the effort when it hands an agent over to one of the user's own providers."""
        if self._modern or not self._is_named(written_route(block).provider):
            return lane
        return _overruled(lane, None, _PROVIDER_DEFAULT, "here this Hermes sends none to a provider you defined")

    def _is_named(self, provider: str) -> bool:
        """Whether config.yaml defines this provider."""
        return provider.removeprefix("custom:") in self._named

    def _model_effort(self, route: Route) -> Effort:
        return resolve_effort(self._config, route.model, modern=self._modern)


def _overruled(lane: Lane, level: str | None, source: str, reason: str) -> Lane:
    """The lane with the effort that Hermes sends in place of the one it asks for."""
    if lane.effort and lane.effort != level:
        lane = lane._replace(ignored=lane.effort).noting(f"Effort {lane.effort} is ignored: {reason}")
    return lane._replace(effort=level, effort_source=source)
