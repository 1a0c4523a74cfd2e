"""What a set of changes does to parsed settings, and how to take it back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gateway_client.errors import ConfigError
from gateway_client.rules.tree import REMOVE, Changes, Json, KeyPath, dig


@dataclass(frozen=True)
class Copy:
    """In a change: the value that stood at `path` beforehand. It moves entries whose secrets the caller cannot see."""

    path: KeyPath


def dotted(path: KeyPath) -> str:
    """A path for a message."""
    return ".".join(map(str, path))


def same(a: object, b: object) -> bool:
    """Equality as YAML means it: `1` is not `true`, and `.nan` is itself."""
    if a is b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(value, b[key]) for key, value in a.items())
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return type(a) is type(b) and (a == b or (a != a and b != b))


def merged(base: Json, top: Json) -> Json:
    """`top` laid over `base`, key by key. An empty section hides nothing."""
    result = dict(base)
    for key, value in top.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = merged(base[key], value or {})
        result[key] = value
    return result


def apply(data: Json, changes: Changes) -> Json:
    """`data` with the changes made in order, sharing whatever they leave alone.

    Missing parents are created, and a mapping goes with its last key. The index after a list's end appends.
    """
    result = data
    for path, value in changes.items():
        result = _put(result, path, 0, _resolve(value, data))
    return result


def differences(old: object, new: object, path: KeyPath = ()) -> Iterator[tuple[KeyPath, object, object]]:
    """Each key that differs, with both values; REMOVE stands for a missing one. A list counts as one value."""
    if same(old, new):
        return
    before, after = (side if isinstance(side, dict) else {} for side in (old, new))
    if (before or after) and all(isinstance(side, dict) or side in (REMOVE, None) for side in (old, new)):
        for key in before | after:
            yield from differences(before.get(key, REMOVE), after.get(key, REMOVE), (*path, key))
    else:
        yield path, old, new


def reversal(before: Json, after: Json, now: Json) -> tuple[Changes, list[KeyPath]]:
    """The changes that take back `before` → `after`, and the blocks they spare because someone rerouted them since.

    A block is spared whole: half a reversal could pair one provider with another's model or key.
    """
    ours = {path: old for path, old, _ in differences(before, after)}
    rerouted = {
        path[:-1] or path
        for path, _, _ in differences(after, now)
        if path in ours or path[-1] in ("provider", "model", "default", "base_url", "api_key")
    }
    spared = {path[:-1] or path for path in ours} & rerouted
    return {path: old for path, old in ours.items() if (path[:-1] or path) not in spared}, sorted(spared, key=dotted)


def check_fresh(changes: Changes, seen: Json, now: Json) -> None:
    """Refuse changes that were worked out from `seen`, if a block or list that they reach into is different `now`."""
    for path in changes:
        first_index = next((place for place, key in enumerate(path) if isinstance(key, int)), len(path) - 1)
        block = path[: first_index or 1]
        if not same(dig(seen, *block), dig(now, *block)):
            raise ConfigError(f"Nothing was saved: something else has just changed {dotted(block)}. Look again first.")


def _resolve(value: object, data: Json) -> object:
    if isinstance(value, list):
        return [_resolve(item, data) for item in value]
    return dig(data, *value.path) if isinstance(value, Copy) else value


def _put(holder: Any, path: KeyPath, depth: int, value: object) -> Any:
    if depth == len(path):
        return value
    key = path[depth]
    if isinstance(holder, list) and isinstance(key, int) and key <= len(holder):
        item = _put(dig(holder, key), path, depth + 1, value)
        return [*holder[:key], *([] if item is REMOVE else [item]), *holder[key + 1 :]]
    if value is REMOVE and not (isinstance(holder, dict) and key in holder):
        return holder
    if holder and not isinstance(holder, dict):
        raise ConfigError(f"Cannot set {dotted(path)}: {dotted(path[:depth])} in config.yaml is not a mapping")
    result = dict(holder or {})
    child = _put(result.get(key), path, depth + 1, value)
    if child is REMOVE or (value is REMOVE and child == {} and result[key]):
        del result[key]
    else:
        result[key] = child
    return result
