"""The spend screen: what each task has cost, and the way from there to its routing."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from gateway_client.errors import DialError, UsageError
from gateway_client.spend import DAYS, Item, Spend, read_spend
from tui.commands.table import bindings, hints
from tui.screens.list_screen import ListScreen
from tui.state.spend_table import BAR_WIDTH, HEADINGS, NUMERIC, REMOTE, cells, cheaper, period
from widgets.filter_list import Page
from widgets.listing import Column, Listing, Row, Section
from widgets.spans import Line, Span

if TYPE_CHECKING:
    from tui.app import DialApp

_PERIODS = (1, 7, DAYS, 365)
_COLUMNS = (
    *(Column(title) for title in HEADINGS[:2]),
    *(Column(HEADINGS[i], right=True, searched=False, shrinks=False, optional=HEADINGS[i] != "Cost") for i in NUMERIC),
    Column(width=BAR_WIDTH, searched=False, shrinks=False, optional=True),
)


async def open_spend(app: DialApp) -> None:
    if app.workspace.remote:
        raise UsageError(REMOTE)
    await app.open(SpendScreen())


class SpendScreen(ListScreen[Item]):
    BINDINGS = bindings("spend")

    def __init__(self) -> None:
        super().__init__(Listing(key=lambda item: (item.task, item.route)))
        self.spend: Spend | None = None
        self._days = DAYS
        self._problem: Line = ""

    def on_mount(self) -> None:
        self.run_worker(self._read(), exclusive=True)

    def page(self) -> Page:
        spend = self.spend
        calls = spend.total.tokens.calls if spend else 0
        empty: Line = self._problem or "Reading Hermes's records…"
        if spend:
            nothing = f"Hermes has recorded no usage in {period(spend.days)}."
            empty = "Nothing matches. Esc clears the search." if spend.items else nothing
        return Page(
            f"Spend in {period(spend.days if spend else self._days)}",
            self.listing,
            f"{calls:,} call{'s' * (calls != 1)} · {spend.total.price}" if spend and spend.items else "",
            empty=empty,
            detail_height=5,
            footer=Span(spend.legend if spend else "", "muted"),
            hints=[("Enter", "reroute"), *hints("spend"), ("Esc", "close")],
        )

    async def choose(self, item: Item) -> None:
        from tui.screens.routing.table import open_routing

        await open_routing(self.app, f"moa.{item.route.model}.aggregator" if item.task == "moa" else item.task)

    def action_period(self) -> None:
        self._days = next((days for days in _PERIODS if days > self._days), _PERIODS[0])
        self.run_worker(self._read(), exclusive=True)

    async def _read(self) -> None:
        try:
            self.spend = spend = await asyncio.to_thread(read_spend, self.app.workspace.home, self._days)
            self.listing.replace([Section("", spend.items, lambda item: _row(spend, item), _COLUMNS)])
        except DialError as error:
            self.spend, self._problem = None, Span(str(error), "warn")
            self.listing.replace([])
        self.redraw()


def _row(spend: Spend, item: Item) -> Row:
    *texts, price, bar = cells(spend, item)
    used = item.tokens
    counts = f"{used.input:,} in, {used.cache_read + used.cache_write:,} cached, {used.output:,} out,"
    detail: list[Line] = [f"{item.route}: {counts} of which {used.reasoning:,} reasoning"]
    if item.cheaper:
        detail += [Span("The same tokens would cost", "muted"), *(Span(f"  {line}", "good") for line in cheaper(item))]
    elif item.cost is None:
        detail.append(Span("Neither Hermes nor the catalogue has a price for this model here.", "muted"))
    return Row([*texts, Span(price, "muted" if item.cost is None else "strong"), Span(bar, "accent")], detail)
