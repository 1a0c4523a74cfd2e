"""The changes to config.yaml that reroute a lane.

One contract holds throughout: what is left out stays as it is, `default` removes it, and a value sets it.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable

from gateway_client.errors import UsageError
from gateway_client.rules.changes import Copy
from gateway_client.rules.choice import Route, check_route, default_route
from gateway_client.rules.effort import DEFAULT, Effort, parse_level
from gateway_client.rules.lanes import Lane, entry_paths, moa_presets, written_route
from gateway_client.rules.overrides import matching_keys
from gateway_client.rules.providers import endpoints, free_slug, same_server
from gateway_client.rules.tasks import EFFORT_KEY, ENDPOINT_KEYS, MOA_BLOCKS, ROUTE_KEYS, Abilities
from gateway_client.rules.tree import REMOVE, Changes, Json, KeyPath, dig, mapping, sequence

AUTO = Route("auto", "")  # follow the main model
QUOTED_OVERRIDES = (
    "agent.reasoning_overrides is one quoted string, so it has no effect. Saving an override makes it a real mapping."
)

# Providers that are nothing but the base_url beside them.
BARE_ENDPOINTS = ("custom", "ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp")


def lane_changes(
    config: Json, abilities: Abilities, lane: Lane, route: Route | None = None, effort: str | None = None
) -> Changes:
    """Give `lane` a route (or `AUTO`), an effort (or `DEFAULT`), or both."""
    if route and route != AUTO:
        _check_pin(route)
    if route == AUTO and lane.kind not in ("task", "delegation"):
        raise UsageError(f"{lane.name} cannot follow the main model; give it a provider and a model")
    if lane.name in MOA_BLOCKS and (route not in (None, AUTO) or effort not in (None, DEFAULT)):
        raise UsageError(
            f"{lane.name} has no model or effort of its own: set them on a slot, as in moa.PRESET.aggregator"
        )
    if effort not in (None, DEFAULT) and not lane.takes_effort:
        raise UsageError(f"{lane.name} has no effort setting in this Hermes")
    if lane.kind == "main":
        return {**(main_changes(config, route) if route else {}), **effort_changes(effort_path(lane), effort)}
    changes: dict[KeyPath, object] = {}
    if lane.kind == "moa" and (route or effort not in (None, DEFAULT)):
        changes |= _own_slots(config, abilities, lane.path[:4])
        route = route or lane.route  # Hermes swaps a slot that lacks either half for a paid model
        _check_pin(route)
    if route == AUTO:
        changes |= cleared(config, lane.path, ROUTE_KEYS)
    elif route:
        changes |= {(*lane.path, "provider"): route.provider, (*lane.path, "model"): route.model}
        current = (lane.route.provider, written_route(dig(config, *lane.path)).provider)
        if not (route.provider in BARE_ENDPOINTS and route.provider in current):
            changes |= cleared(config, lane.path, ENDPOINT_KEYS)
    return {**changes, **effort_changes(effort_path(lane), effort)}


def main_changes(config: Json, route: Route) -> Changes:
    """Make `route` the default model, leaving nothing behind that described the old one."""
    old = default_route(config)
    if route in (old, Route(old.provider or "auto", old.model)):
        return {}
    if not isinstance(config.get("model"), dict | None):
        changes: dict[KeyPath, object] = {("model",): {"default": route.model, "provider": route.provider}}
    else:
        changes = {("model", "default"): route.model, ("model", "provider"): route.provider}
    stale = ["context_length"]
    if route.provider != old.provider and not (route.provider == "custom" and old.provider in ("", "auto")):
        stale += [*ENDPOINT_KEYS, "api", "api_base"]
    elif route.provider not in BARE_ENDPOINTS:
        stale += ["api_mode"]  # one provider may speak another protocol for each model
    # Hermes also reads these three at the top level.
    top = [key for key in ("context_length", "base_url", "api_base") if key in stale]
    kept = named_endpoint(config)[1] if "base_url" in stale else {}
    return {**kept, **changes} | cleared(config, ("model",), stale) | cleared(config, (), top)


def named_endpoint(config: Json) -> tuple[str, Changes]:
    """The slug of the endpoint that `model` defines in place, and the entry that gives it one if it has none."""
    found = {endpoint.slug: endpoint for endpoint in endpoints(config)}
    if not (bare := found.pop("custom", None)):
        return "", {}
    if twin := next((slug for slug, endpoint in found.items() if same_server(endpoint.url, bare.url)), ""):
        return twin, {}
    slug = free_slug("custom", mapping(config, "providers"))
    copied = {key: Copy(("model", key)) for key in ENDPOINT_KEYS if bare.entry.get(key)}
    return slug, {
        ("providers", slug, key): value for key, value in {**copied, "model": default_route(config).model}.items()
    }


def effort_path(lane: Lane) -> KeyPath:
    return ("agent", EFFORT_KEY) if lane.kind == "main" else (*lane.path, EFFORT_KEY)


def override_changes(config: Json, abilities: Abilities, model: str, effort: str) -> Changes:
    """Set or remove a model's own effort. A key that already matches the model is the one that changes."""
    path, overrides = ("agent", "reasoning_overrides"), dig(config, "agent", "reasoning_overrides")
    if not model:
        raise UsageError("An override needs a model")
    check_route(Route("", model))
    changes: dict[KeyPath, object] = {}
    if are_overrides_quoted(config):
        with contextlib.suppress(ValueError, RecursionError):
            changes[path] = overrides = mapping(json.loads(overrides))
    keys = list(matching_keys(mapping(overrides), model, modern=abilities.modern)) or [model]
    for key in keys if effort.strip().lower() == DEFAULT else keys[:1]:
        changes |= effort_changes((*path, key), effort)
    return changes


def shadow_question(model: str, level: str, in_force: Effort) -> tuple[str, dict[str, Changes]] | None:
    """What to ask before saving a global `level` that an override would hide from `model`: a text, and the answers."""
    if in_force.source != "model" or level in (in_force.level, DEFAULT):
        return None
    default = effort_changes(("agent", EFFORT_KEY), level)
    override = effort_changes(("agent", "reasoning_overrides", in_force.key), level)
    text = (
        f"agent.reasoning_overrides has {in_force.key}: {in_force.level}, which beats the global default. "
        f"With only the default set to {level}, {model} would still run on {in_force.level}."
    )
    return text, {
        f"Change the override to {level}, and the global default too": {**default, **override},
        f"Change only the override to {level}": override,
        f"Save only the global default; this model stays on {in_force.level}": default,
    }


def are_overrides_quoted(config: Json) -> bool:
    overrides = dig(config, "agent", "reasoning_overrides")
    return isinstance(overrides, str) and bool(overrides)


def effort_changes(path: KeyPath, effort: str | None) -> Changes:
    if effort is None:
        return {}
    try:
        return {path: REMOVE if effort.strip().lower() == DEFAULT else parse_level(effort, "The effort")}
    except UsageError as error:
        raise UsageError(f"{error}; `{DEFAULT}` removes it") from None


def reset_changes(config: Json, lanes: list[Lane]) -> Changes:
    """Put every task and delegation back on auto, with no effort of its own. Timeouts and the like stay."""
    changes: dict[KeyPath, object] = {}
    for lane in lanes:
        if lane.kind in ("task", "delegation"):
            changes |= cleared(config, lane.path, (*ROUTE_KEYS, EFFORT_KEY))
    return changes


def append_changes(
    config: Json, abilities: Abilities, path: KeyPath, route: Route, effort: str | None = None
) -> Changes:
    """Add an entry to the list at `path`: `fallback_providers`, or a MoA preset's `reference_models`."""
    _check_pin(route)
    changes = _own_slots(config, abilities, path) if path[0] == "moa" else {}
    if mapping(config, *path):
        changes[path] = [Copy(path)]
    entries = changes.get(path, dig(config, *path))
    entry: KeyPath = (*path, len(sequence(entries)))
    changes |= {entry: route._asdict()} if entries else {path: [route._asdict()]}
    return {**changes, **effort_changes((*entry, EFFORT_KEY), effort)}


def removal_changes(config: Json, abilities: Abilities, lane: Lane) -> Changes:
    """Take a fallback or a MoA reference out of its list."""
    if lane.kind == "fallback":
        return {lane.path: REMOVE}
    if lane.kind != "moa" or lane.is_aggregator:
        raise UsageError(f"{lane.name} cannot be removed")
    if len(entry_paths(moa_presets(config, abilities), *lane.path[2:4])) < 2:
        raise UsageError("A preset needs one reference: without any, Hermes uses paid models of its own choice")
    return {**_own_slots(config, abilities, lane.path[:4]), lane.path: REMOVE}


def move_changes(config: Json, lane: Lane, step: int) -> Changes:
    """Swap a fallback with its neighbour; nothing at either end of the list."""
    *parent, index = lane.path
    if not isinstance(index, int) or not 0 <= index + step < len(sequence(config, *parent)):
        return {}
    other = (*parent, index + step)
    return {lane.path: Copy(other), other: Copy(lane.path)}


def _check_pin(route: Route) -> None:
    if route.provider.lower() == "auto" or route.model.lower() == "auto":
        raise UsageError("`auto` follows the main model and is not a provider or a model; use --auto by itself")
    if not all(route):
        raise UsageError("A pin needs both a provider and a model")
    check_route(route)


def _own_slots(config: Json, abilities: Abilities, path: KeyPath) -> dict[KeyPath, object]:
    """Before one of Hermes's stock MoA slots can change, the file needs its own copy of that part of the preset."""
    return {} if dig(config, *path) else {path: dig(moa_presets(config, abilities), *path[2:])}


def cleared(config: Json, block: KeyPath, keys: Iterable[str]) -> dict[KeyPath, object]:
    """Remove those of `keys` that say something."""
    return {(*block, key): REMOVE for key in keys if _says_something(config, (*block, key))}


def _says_something(config: Json, path: KeyPath) -> bool:
    """Hermes's own placeholders can stay. A null cannot: Hermes reads it as the word None."""
    value = mapping(config, *path[:-1]).get(str(path[-1]), "")
    return value != "" and not (value == "auto" and path[0] == "auxiliary")
