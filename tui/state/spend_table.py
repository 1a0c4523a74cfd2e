"""Spend as text, the same on the screen and on the command line."""

from __future__ import annotations

from gateway_client.rules.facts import tokens
from gateway_client.spend import Item, Spend, dollars

HEADINGS = ("Task", "Model", "Calls", "In", "Out", "Reasoning", "Cost", "")
NUMERIC = range(2, 7)
BAR_WIDTH = 12
REMOTE = "Usage is kept on the machine where Hermes runs. Run `hermes-dial spend` there."


def cells(spend: Spend, item: Item) -> list[str]:
    used = item.tokens
    counts = [f"{used.calls:,}", tokens(used.total - used.output), tokens(used.output)]
    reasoning = f"{used.reasoning_share:.0%}" if used.reasoning else "–"
    return [item.task, str(item.route), *counts, reasoning, item.price, _bar(spend.weight(item))]


def cheaper(item: Item) -> list[str]:
    return [f"~{dollars(cost)} on {route}" if cost else f"nothing on {route}" for route, cost in item.cheaper]


def period(days: int) -> str:
    return "the last day" if days == 1 else f"the last {days:,} days"


def _bar(share: float) -> str:
    """In eighths of a cell, and never empty for a share above nothing."""
    whole, eighths = divmod(max(round(share * BAR_WIDTH * 8), share > 0), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
