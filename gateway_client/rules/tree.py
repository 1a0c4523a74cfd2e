"""Reading parsed YAML and JSON, where any value may have any type, and describing changes to it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

Json = dict[str, Any]
KeyPath = tuple[str | int, ...]  # never a dotted string: model ids hold dots
Changes = Mapping[KeyPath, object]


class _Removal(Enum):
    REMOVE = "remove"


REMOVE = _Removal.REMOVE  # as the value of a change: delete the key


def dig(data: object, *path: str | int) -> Any:
    """The value at `path`, or None where the way there is missing or of another type."""
    for key in path:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def mapping(data: object, *path: str | int) -> Json:
    """The mapping at `path`; anything else counts as empty."""
    value = dig(data, *path)
    return value if isinstance(value, dict) else {}


def sequence(data: object, *path: str | int) -> list[Any]:
    """The list at `path`; anything else counts as empty."""
    value = dig(data, *path)
    return value if isinstance(value, list) else []


def string(data: object, *path: str | int) -> str:
    """The scalar at `path` as text; null and collections count as empty."""
    value = dig(data, *path)
    return "" if value is None or isinstance(value, dict | list) else str(value)


def number(data: object, *path: str | int) -> float:
    """The finite number at `path`; anything else counts as 0."""
    value = dig(data, *path)
    return value if isinstance(value, int | float) and abs(value) < 1e18 else 0
