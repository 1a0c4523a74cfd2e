"""One row of pills that says what is in force."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from textual import events

from widgets.row_view import RowView
from widgets.rows import Span, Spans, Tone, cells, clipped, fitting, plain
from widgets.text import clean_line

COMFORTABLE = 22  # optional pills go before the shrinking one gets shorter than this
SHORTEST = 6
_DIVIDER = (" │ ", "faint")


class Pill(NamedTuple):
    text: str
    tone: Tone | None = None
    note: str = ""  # follows the text quietly: a scope or a source
    action: str = ""  # runs when the pill is clicked
    shrinks: bool = False  # loses its middle when room is short
    optional: bool = False  # goes when room is short, the last one first
    right: bool = False

    @property
    def spans(self) -> Spans:
        text = (self.text, self.tone or "")
        return (text, (f" · {self.note}", "quiet")) if self.note else (text,)


class StatusBar(RowView):
    DEFAULT_CSS = "StatusBar { height: 1; }"
    INSET = 2

    def __init__(self) -> None:
        super().__init__()
        self.pills: Sequence[Pill] = ()
        self._targets: list[tuple[range, str]] = []

    def show(self, pills: Sequence[Pill]) -> None:
        self.pills = [pill._replace(text=clean_line(pill.text), note=clean_line(pill.note)) for pill in pills]
        self.redraw()

    def rows(self, width: int, height: int) -> list[Spans]:
        pills = sorted(_fitted(list(self.pills), width), key=lambda pill: pill.right)
        spare = max(0, width - _width(pills))
        spans: list[Span] = []
        self._targets = []
        for number, pill in enumerate(pills):
            if pill.right and spare:
                spans.append((" " * (spare + (3 if number else 0)), ""))
                spare = 0
            elif number:
                spans.append(_DIVIDER)
            start = cells(plain(spans))
            spans += pill.spans
            self._targets.append((range(start, cells(plain(spans))), pill.action))
        return [clipped(spans, width)]

    async def on_click(self, event: events.Click) -> None:
        if action := self._action_at(event):
            await self.run_action(action)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self.styles.pointer = "pointer" if self._action_at(event) else "default"

    def _action_at(self, event: events.MouseEvent) -> str:
        return next((action for columns, action in self._targets if event.x - self.INSET in columns), "")


def _width(pills: Sequence[Pill]) -> int:
    return sum(cells(plain(pill.spans)) + 3 for pill in pills) - 3


def _fitted(pills: list[Pill], width: int) -> list[Pill]:
    def shrunk(limit: int) -> list[Pill]:
        excess = _width(pills) - width
        return [
            pill._replace(text=_shortened(pill.text, max(limit, cells(pill.text) - excess))) if pill.shrinks else pill
            for pill in pills
        ]

    for pill in reversed(pills.copy()):
        if pill.optional and _width(shrunk(COMFORTABLE)) > width:
            pills.remove(pill)
    if _width(shrunk(SHORTEST)) > width:
        pills = [pill._replace(note="") for pill in pills]
    if _width(shrunk(SHORTEST)) > width:
        pills = [pill for pill in pills if not pill.shrinks]
    return shrunk(SHORTEST)


def _shortened(text: str, width: int) -> str:
    """`text` without its middle. More of the end stays, because that is where similar names differ."""
    if cells(text) <= width:
        return text
    head = text[: fitting(text, width // 3)]
    return f"{head}…{text[len(text) - fitting(text[::-1], width - cells(head) - 1) :]}"
