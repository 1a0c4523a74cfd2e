"""Samples, and Markdown tables of them."""

from __future__ import annotations

import math
import os
import platform
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence


class Samples(defaultdict[str, list[float]]):
    """Values by the name of what was measured. A name ends in its unit, in brackets."""

    def __init__(self) -> None:
        super().__init__(list)

    def add(self, name: str, *values: float) -> None:
        self[name] += values

    def figure(self, name: str, *, p95: bool = False) -> float | None:
        if not (values := sorted(self.get(name, ()))):
            return None
        return values[math.ceil(len(values) * 0.95) - 1] if p95 else statistics.median(values)


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 20 or value == int(value) else f"{value:.1f}"


def ratio(above: float | None, below: float | None) -> str:
    return f"{above / below:.1f}x" if above and below and above > 0 < below else "-"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is text, the others are figures."""
    lines = [head, *rows]
    first, *widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    cells = [[line[0].ljust(first), *map(str.rjust, line[1:], widths)] for line in lines]
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}, load {os.getloadavg()[1]:.1f} over the last five minutes, Python {platform.python_version()}."
