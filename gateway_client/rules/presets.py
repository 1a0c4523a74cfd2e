"""A preset maps lane names to what they should be: `{"route": {...}, "effort": LEVEL}`.

Either half may be missing, and then stays as it is. An empty route is auto; the effort `default` removes it.
"""

from __future__ import annotations

from gateway_client.rules.choice import Route, default_route
from gateway_client.rules.effort import DEFAULT, LEVELS, NONE, read_level
from gateway_client.rules.lanes import Lane, written_route
from gateway_client.rules.pins import cleared, effort_changes, effort_path, lane_changes, main_changes
from gateway_client.rules.secrets import MASK
from gateway_client.rules.tasks import EFFORT_KEY, ENDPOINT_KEYS, MOA_BLOCKS, ROUTE_KEYS, Abilities
from gateway_client.rules.tree import Changes, Json, KeyPath, dig, mapping, string

STARTER_NAME = "starter"
STARTER: Json = {
    "main": {"effort": "medium"},
    "compression": {"effort": "minimal"},
    "title_generation": {"effort": NONE},
    "delegation": {"effort": "low"},
}


def capture(config: Json, lanes: list[Lane]) -> Json:
    """The routing in masked `config` as a preset. A route that holds a key of its own is left out."""
    preset: Json = {}
    for lane in lanes:
        if lane.kind == "fallback" or lane.name in MOA_BLOCKS or (lane.kind == "moa" and not lane.pinned):
            continue
        block = mapping(config, *lane.path)
        pair = default_route(config) if lane.kind == "main" else written_route(block)
        route = pair._asdict() | {key: string(block, key) for key in ENDPOINT_KEYS}
        route = {key: value for key, value in route.items() if value}
        level = read_level(dig(config, *effort_path(lane))) or DEFAULT
        preset[lane.name] = {} if MASK in "".join(route.values()) else {"route": route}
        if lane.takes_effort and level in (*LEVELS, NONE, DEFAULT):
            preset[lane.name]["effort"] = level
    return preset


def left_out(preset: Json) -> str:
    """A sentence on the routes that `capture` could not keep; empty if there are none."""
    names = ", ".join(name for name, wanted in preset.items() if "route" not in wanted)
    return names and f"It leaves out the route of {names}, because a preset holds no keys."


def preset_changes(config: Json, abilities: Abilities, lanes: list[Lane], preset: Json) -> Changes:
    """Lanes that this Hermes does not have are passed over."""
    changes: dict[KeyPath, object] = {}
    for lane in lanes:
        wanted = mapping(preset, lane.name)
        if "route" in wanted:
            changes |= _route_changes(config, abilities, lane, mapping(wanted, "route"))
        level = string(wanted, "effort")
        if level == DEFAULT:
            changes |= cleared(config, effort_path(lane)[:-1], [EFFORT_KEY])
        elif level and (lane.kind != "moa" or lane.pinned or "route" in wanted):
            changes |= effort_changes(effort_path(lane), level)
    return changes


def _route_changes(config: Json, abilities: Abilities, lane: Lane, keys: Json) -> Changes:
    """Exactly the saved keys, and none left over from the route that is there now."""
    route, names = Route(string(keys, "provider"), string(keys, "model")), ENDPOINT_KEYS
    if lane.kind == "main":
        changes = main_changes(config, route._replace(provider=route.provider or "auto")) if route.model else {}
    elif lane.kind == "moa":
        changes = lane_changes(config, abilities, lane, route) if all(route) else {}
    else:
        changes, names = {}, ROUTE_KEYS
    saved = {(*lane.path, key): string(keys, key) for key in names if key in keys}
    return {**changes, **cleared(config, lane.path, names), **saved}
