"""The one list widget: a framed page with a title, a query, text, rows, details and key hints.

It is a single widget that keeps its own scroll position, so a key costs no layout and no message.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from textual.geometry import Region

from widgets.listing import Column, Listing, Section
from widgets.row_view import RowView
from widgets.rows import Spans, cells, split_lines, with_look
from widgets.spans import Line, Span, clipped_at_start, shared_end, spread, to_spans, width_of, wrap
from widgets.table import column_widths, lay_out

_ROOMY = 20  # below this height, rules and details give their lines to the rows
_CRAMPED = 10
_FRAME = "faint"


class Page(NamedTuple):
    """Everything that a `FilterList` draws, from top to bottom. Outside text is safe in every field."""

    title: str
    listing: Listing[Any]
    aside: Line = ""
    """At the right of the title."""
    prompt: str | None = "Search: "
    """None hides the query line."""
    masked: bool = False
    body: Sequence[Line] = ()
    """Text above the rows. It wraps, and scrolls if it is long."""
    empty: Line = "Nothing matches. Esc clears the search."
    detail_height: int = 0
    """Lines kept for the current row's detail."""
    notice: Line = ""
    footer: Line = ""
    last_line: Line = ""
    """If it is too long, its start is left out."""
    hints: Sequence[tuple[str, str]] = ()
    """Keys with what they do, the most useful first: those that do not fit are left out."""


class FilterList(RowView):
    """Draws a `Page`. Whoever changes the page or its listing calls `show` again."""

    INSET = 0
    DEFAULT_CSS = "FilterList { width: 1fr; height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.page = Page("", Listing())
        self.rows_height = 1
        self.body_top = self.body_height = 0
        self.body_overflows = False
        self._width = self._height = 0
        self._lines_at: dict[int, int] = {}
        # Kept from key to key: an arrow then lays out two rows rather than a page.
        self._body: tuple[object, list[Spans]] = (None, [])
        self._arranged: object = None
        self._widths: dict[tuple[Column, ...], list[int]] = {}
        self._laid: dict[tuple[int, bool], Spans] = {}

    def show(self, page: Page) -> None:
        """Repaint each row only as far as it changed: a letter typed then sends a third of the bytes."""
        self.page, before = page, self._drawn
        if self._area:
            self._draw()
            changed = [(y, *pair) for y, pair in enumerate(zip(before, self._drawn, strict=True)) if pair[0] != pair[1]]
            if changed:
                self.refresh(*(Region(0, y, max(1, self._width - shared_end(old, new)), 1) for y, old, new in changed))

    def line_at(self, y: int) -> int | None:
        """The listing's line that is drawn at height `y`."""
        return self._lines_at.get(y)

    def text_at(self, x: int, y: int) -> str:
        """The span that is drawn at a cell."""
        for text, _ in self._drawn[y] if 0 <= y < len(self._drawn) else ():
            x -= cells(text)
            if x < 0:
                return text
        return ""

    def rows(self, width: int, height: int) -> list[Spans]:
        page, self._width, self._height = self.page, width, height
        rule = [(("├" + "─" * (width - 2) + "┤", _FRAME),)] if height >= _ROOMY else []
        head = [self._border("╭─", to_spans(page.title, "accent"), to_spans(page.aside, "muted"), "─╮")]
        if page.prompt is not None:
            head += [self._query_line(page.prompt), *rule]
        foot = self._foot()
        foot = [*(rule if foot else []), *foot, self._border("╰─", self._hints(), (), "─╯")]
        foot = foot[max(0, len(head) + len(foot) + 2 - height) :]
        return [*head, *self._middle(len(head), max(1, height - len(head) - len(foot))), *foot][:height]

    def _border(self, left: str, title: Spans, aside: Spans, right: str) -> Spans:
        title, aside = (((" ", ""), *spans, (" ", "")) if spans else () for spans in (title, aside))
        return (left, _FRAME), *spread(title, aside, self._width - 4, ("─", _FRAME)), (right, _FRAME)

    def _text(self, left: Spans = (), right: Spans = ()) -> Spans:
        return ("│ ", _FRAME), *spread(left, right, self._width - 4), (" │", _FRAME)

    def _query_line(self, prompt: str) -> Spans:
        listing = self.page.listing
        query = to_spans("•" * len(listing.query) if self.page.masked else listing.query, "strong")
        query = clipped_at_start(query, self._width - 5 - len(prompt))
        count = to_spans(f"{listing.found:,} found", "muted") if listing.query and listing.sections else ()
        return self._text((*to_spans(prompt, "muted"), *query, ("▏", "accent")), count)

    def _hints(self) -> Spans:
        hints: Spans = ()
        for key, label in self.page.hints:
            hint = to_spans((" · " if hints else "", Span(key, "accent"), f" {label}"), "muted")
            if width_of(hints + hint) <= self._width - 6:
                hints += hint
        return hints

    def _foot(self) -> list[Spans]:
        page, listing, width, height = self.page, self.page.listing, self._width - 4, self._height
        notice = wrap(page.notice, width, "warn")[: max(1, height // 5)] if page.notice else []
        room = page.detail_height if height >= _ROOMY else min(page.detail_height, height // 8)
        detail: list[Spans] = []
        if room and len(listing):
            section, position = listing.entry(listing.cursor)
            for line in section.row(section.items[position or 0]).detail:
                detail += wrap(line, width, "muted")
        # A notice borrows the detail's lines, so that the rows stay where they are.
        room = max(0, room - len(notice))
        lines = [*(detail + [()] * room)[:room], *notice]
        if lines and page.footer and height >= _ROOMY:
            lines.append((("─" * width, _FRAME),))
        if page.footer:
            lines.append(to_spans(page.footer))
        if page.last_line and height >= _CRAMPED:
            lines.append(clipped_at_start(to_spans(page.last_line, "muted"), width))
        return [self._text(spans) for spans in lines]

    def _middle(self, y: int, height: int) -> list[Spans]:
        page, listing = self.page, self.page.listing
        if self._arranged != (listing.arrangement, self._width):
            self._arranged, self._widths, self._laid = (listing.arrangement, self._width), {}, {}
        elif len(self._laid) > 4 * height:
            self._laid.clear()
        lines = self._body_lines(height - min(len(listing), max(1, height // 2)))
        if lines and len(listing) and len(lines) + len(listing) < height:
            lines.append(self._text())
        if not len(listing):
            lines += [self._text(spans) for spans in wrap(page.empty, self._width - 4, "muted") if page.empty]
        elif height - len(lines) > 3 and (titles := self._column_titles(listing.sections[0])):
            lines.append(self._text((("  ", ""), *titles)))
        self.rows_height = max(1, height - len(lines))
        shown = listing.scroll(self.rows_height)
        thumb = _thumb(shown.start, self.rows_height, len(listing))
        self._lines_at = dict(enumerate(shown, start=y + len(lines)))
        for offset, line in enumerate(shown):
            key = line, line == listing.cursor
            if key not in self._laid:
                self._laid[key] = (("│", _FRAME), *split_lines(self._row(*key))[0])
            lines.append((*self._laid[key], ("┃", "accent") if offset in thumb else ("│", _FRAME)))
        return (lines + [self._text()] * height)[:height]

    def _body_lines(self, height: int) -> list[Spans]:
        if self._body[0] != (wanted := (list(self.page.body), self._width)):
            self._body = wanted, [row for line in self.page.body for row in wrap(line, self._width - 4)]
        body = self._body[1]
        self.body_overflows = len(body) > height > 1
        self.body_height = height = max(0, height - self.body_overflows)
        self.body_top = top = max(0, min(self.body_top, len(body) - height))
        lines = [self._text(spans) for spans in body[top : top + height]]
        if self.body_overflows:
            place = f"lines {top + 1}-{top + height} of {len(body)} · PgUp PgDn"
            lines.append(self._text((), to_spans(place, "warn" if top + height < len(body) else "muted")))
        return lines

    def _row(self, line: int, selected: bool) -> Spans:
        listing = self.page.listing
        section, position = listing.entry(line)
        if position is None:
            return spread(self._heading(section), (), self._width - 2)
        row = section.row(section.items[position]).cells
        spans = lay_out(row, section.columns, self._widths_of(section), listing.query if section.filtered else "")
        if selected:
            return with_look(spread(((" ▸ ", "accent"), *spans), (), self._width - 2), "chosen")
        return spread((("   ", ""), *spans), (), self._width - 2)

    def _heading(self, section: Section[Any]) -> Spans:
        """The first section's column titles stay in view above the rows. Other titles go into their heading."""
        title = Span(section.title, "accent")
        if section.columns != self.page.listing.sections[0].columns and (titles := self._column_titles(section, title)):
            return ("   ", ""), *titles
        return spread(to_spans((" ", title, " ")), (), self._width - 3, ("─", _FRAME))

    def _column_titles(self, section: Section[Any], first: Span | None = None) -> Spans:
        if not any(column.title for column in section.columns):
            return ()
        titles = [Span(column.title, "muted") for column in section.columns]
        return lay_out([first or titles[0], *titles[1:]], section.columns, self._widths_of(section))

    def _widths_of(self, section: Section[Any]) -> list[int]:
        if section.columns not in self._widths:
            alike = [other for other in self.page.listing.sections if other.columns == section.columns]
            self._widths[section.columns] = column_widths(alike, self._width - 6)
        return self._widths[section.columns]


def _thumb(top: int, height: int, total: int) -> range:
    """The rows of the right border that show where a view is in a longer list."""
    total = max(total, top + height)
    if total == height:
        return range(0)
    size = max(1, height * height // total)
    start = min(height - size, (height - size) * top // (total - height))
    return range(start, start + size)
