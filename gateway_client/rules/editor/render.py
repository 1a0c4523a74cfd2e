"""Writing new values so that every YAML 1.1 reader takes them as meant."""

from __future__ import annotations

import re

import yaml

_PLAIN = re.compile(r"[A-Za-z_][\w./@+-]*(?::[\w./@+-]+)*", re.ASCII)
_RESERVED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_UNWRAPPED = 2**30


def is_nested(value: object) -> bool:
    """Whether a value gets lines of its own."""
    return isinstance(value, dict | list) and bool(value)


def inline(value: object, *, flow: bool = False, quote: str = "") -> str:
    """A value on one line. `flow` is for use inside brackets; `quote` asks for a kind of quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(flow_entry(key, item) for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, flow=True) for item in value) + "]"
    if not isinstance(value, str):
        return yaml.safe_dump([value], default_flow_style=True, width=_UNWRAPPED).strip()[1:-1]
    if not quote and _PLAIN.fullmatch(value) and value.lower() not in _RESERVED and not (flow and ":" in value):
        return value
    style = "'" if quote == "'" and value.isprintable() else '"'
    return yaml.safe_dump(value, default_style=style, allow_unicode=True, width=_UNWRAPPED).rstrip("\n")


def flow_entry(key: object, value: object) -> str:
    return f"{inline(key, flow=True)}: {inline(value, flow=True)}"


def block(value: object, indent: int = 0, step: int = 2) -> list[str]:
    """A value as lines, `step` columns deeper at each level."""
    margin = " " * indent
    lines = []
    if isinstance(value, dict) and value:
        for key, item in value.items():
            if is_nested(item):
                lines += [f"{margin}{inline(key)}:", *block(item, indent + step, step)]
            else:
                lines.append(f"{margin}{inline(key)}: {inline(item)}")
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = block(item, indent + 2, step)
            lines += [f"{margin}- {first.lstrip()}", *rest]
    else:
        lines.append(margin + inline(value))
    return lines
