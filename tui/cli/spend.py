"""`hermes-dial spend`: tokens and cost per task and model."""

from __future__ import annotations

from argparse import Namespace

from gateway_client.errors import UsageError
from gateway_client.rules.tree import Json
from gateway_client.spend import DAYS, MAX_DAYS, Item, Spend, read_spend
from tui.cli.output import say, say_json
from tui.state.spend_table import HEADINGS, NUMERIC, REMOTE, cells, cheaper, period
from tui.state.workspace import Workspace
from widgets.text import clean_line


def run(args: Namespace, workspace: Workspace) -> int:
    days = DAYS if args.days is None else args.days
    if not 1 <= days <= MAX_DAYS:
        raise UsageError(f"--days takes a number from 1 to {MAX_DAYS}")
    if workspace.remote:
        raise UsageError(REMOTE)
    spend = read_spend(workspace.home, days)
    if args.json:
        say_json({"days": days, "rows": [_row(item) for item in spend.items], "total": _amounts(spend.total)})
    elif spend.items:
        _print(spend)
    else:
        say(f"Hermes has recorded no usage in {period(days)}.")
    return 0


def _print(spend: Spend) -> None:
    rows = [[clean_line(cell) for cell in cells(spend, item)] for item in spend.items]
    table = [HEADINGS, *rows, [*cells(spend, spend.total)[:-1], ""]]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    say(f"Spend in {period(spend.days)}\n")
    for row in table:
        aligned = (cell.rjust(widths[i]) if i in NUMERIC else cell.ljust(widths[i]) for i, cell in enumerate(row))
        say("  ".join(aligned).rstrip())
    if spend.legend:
        say(f"\n{spend.legend}")
    for item in spend.items:
        if item.cheaper:
            say("\n  ".join([f"\n{item.task} cost {item.price}. The same tokens would cost", *cheaper(item)]))


def _row(item: Item) -> Json:
    options = [{**option.route._asdict(), "cost_usd": option.cost} for option in item.cheaper]
    return {"task": item.task, **item.route._asdict(), **_amounts(item), "cheaper": options}


def _amounts(item: Item) -> Json:
    calls, *counts = item.tokens._asdict().items()
    return {
        "calls": calls[1],
        **{f"{kind}_tokens": count for kind, count in counts},
        "reasoning_share": round(item.tokens.reasoning_share, 4),
        "cost_usd": item.cost,
        "cost_basis": item.basis,
        "unpriced_calls": item.unpriced_calls,
    }
