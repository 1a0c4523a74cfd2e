"""The one list widget: a framed page with a title, a query, text, rows, details and key hints.

It is a single Line API widget that keeps its own scroll position, so a key costs no layout and no message,
and only the lines that changed are sent to the terminal.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, get_args

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from widgets.listing import Column, Listing, Section
from widgets.spans import Line, Span, Spans, Tone, shorten, spread, to_spans, width_of, wrap
from widgets.table import column_widths, lay_out

_ROOMY = 20  # below this height, rules and details give their lines to the rows
_CRAMPED = 10
_RULE = Span("─", "frame")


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


class _Drawn(NamedTuple):
    """One line of the screen, before it has colours."""

    left: str
    spans: Spans
    right: str
    selected: bool = False
    line: int | None = None


class FilterList(Widget):
    """Draws a `Page`. Whoever changes the page or its listing calls `show` again."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"list--{name}" for name in (*get_args(Tone), "cursor")}
    DEFAULT_CSS = """
    FilterList { width: 1fr; height: 1fr; background: $background; color: $foreground; }
    FilterList > .list--strong { text-style: bold; }
    FilterList > .list--muted { color: $foreground 60%; }
    FilterList > .list--accent { color: $text-primary; text-style: bold; }
    FilterList > .list--good { color: $text-success; }
    FilterList > .list--warn { color: $text-warning; }
    FilterList > .list--bad { color: $text-error; }
    FilterList > .list--match { color: $text-primary; text-style: bold underline; }
    FilterList > .list--frame { color: $primary 60%; }
    FilterList > .list--cursor { background: $primary 25%; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.page = Page("", Listing())
        self.rows_height = 1
        self.body_top = 0
        self.body_height = 0
        self.body_overflows = False
        self._area = Size()
        self._lines: list[_Drawn] = []
        self._strips: dict[_Drawn, Strip] = {}
        self._palette: dict[tuple[Tone, bool], Style] = {}
        self._body: tuple[Sequence[Line], list[Spans]] = ((), [])
        self._arranged: object = None
        self._widths: dict[tuple[Column, ...], list[int]] = {}
        self._rows: dict[tuple[int, bool], Spans] = {}

    def show(self, page: Page) -> None:
        self.page = page
        if not self._area:
            return
        before, self._lines = self._lines, self._draw()
        changed = [y for y, line in enumerate(self._lines) if line != before[y]]
        if changed:
            self.refresh(*(Region(0, y, self._area.width, 1) for y in changed))

    def line_at(self, y: int) -> int | None:
        """The listing's line that is drawn at height `y`."""
        return self._lines[y].line if 0 <= y < len(self._lines) else None

    def action_at(self, x: int, y: int) -> str:
        """The action of the text that is drawn at a cell, if it has one."""
        if 0 <= y < len(self._lines):
            x -= len(self._lines[y].left)
            for span in self._lines[y].spans:
                if 0 <= x < (width := width_of([span])):
                    return span.action
                x -= width
        return ""

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette.clear()
        self._strips.clear()

    def render_lines(self, crop: Region) -> list[Strip]:
        # This replaces Textual's border and padding pass, which has nothing to do here and costs 1 ms a page.
        if self._area != (size := self.size):
            self._area, self._arranged, self._body = size, None, ((), [])
            self._lines = self._draw()
        if len(self._strips) > 4 * size.height:
            self._strips.clear()
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if y >= len(self._lines):
            return Strip.blank(self._area.width)
        line = self._lines[y]
        if line not in self._strips:
            frame = self._style("frame", False)
            inside = (Segment(span.text, self._style(span.tone, line.selected)) for span in line.spans if span.text)
            strip = Strip([Segment(line.left, frame), *inside, Segment(line.right, frame)], self._area.width).simplify()
            for line_filter in self.get_line_filters():
                strip = strip.apply_filter(line_filter, self.background_colors[1])
            self._strips[line] = strip
        return self._strips[line]

    def _style(self, tone: Tone, selected: bool) -> Style:
        if (tone, selected) not in self._palette:
            style = self.get_component_rich_style(f"list--{tone}")
            if selected:
                background = self.get_component_rich_style("list--cursor").bgcolor
                style += Style(bgcolor=background, bold=tone == "plain" or None)
            self._palette[tone, selected] = style
        return self._palette[tone, selected]

    def _draw(self) -> list[_Drawn]:
        page, height = self.page, self._area.height
        rule = [_Drawn("├", (Span("─" * (self._area.width - 2), "frame"),), "┤")] if height >= _ROOMY else []
        head = [self._border("╭─", to_spans(page.title, "accent"), to_spans(page.aside, "muted"), "─╮")]
        if page.prompt is not None:
            head += [self._query_line(page.prompt), *rule]
        foot = self._foot()
        foot = [*(rule if foot else []), *foot, self._border("╰─", self._hints(), (), "─╯")]
        foot = foot[max(0, len(head) + len(foot) + 2 - height) :]
        return [*head, *self._middle(max(1, height - len(head) - len(foot))), *foot][:height]

    def _border(self, left: str, title: Spans, aside: Spans, right: str) -> _Drawn:
        title, aside = ((Span(" "), *spans, Span(" ")) if spans else () for spans in (title, aside))
        return _Drawn(left, spread(title, aside, self._area.width - 4, _RULE), right)

    def _text(self, left: Spans = (), right: Spans = ()) -> _Drawn:
        return _Drawn("│ ", spread(left, right, self._area.width - 4), " │")

    def _query_line(self, prompt: str) -> _Drawn:
        listing = self.page.listing
        query = to_spans("•" * len(listing.query) if self.page.masked else listing.query, "strong")
        query = shorten(query, self._area.width - 5 - len(prompt), keep_end=True)
        count = to_spans(f"{listing.found:,} found", "muted") if listing.query and listing.sections else ()
        return self._text((*to_spans(prompt, "muted"), *query, Span("▏", "accent")), count)

    def _hints(self) -> Spans:
        hints: Spans = ()
        for key, label in self.page.hints:
            hint = (Span(" · " if hints else "", "frame"), Span(key, "accent"), Span(f" {label}", "muted"))
            if width_of(hints + hint) <= self._area.width - 6:
                hints += hint
        return hints

    def _foot(self) -> list[_Drawn]:
        page, listing, (width, height) = self.page, self.page.listing, self._area
        notice = wrap(page.notice, width - 4, "warn")[: max(1, height // 5)] if page.notice else []
        room = page.detail_height if height >= _ROOMY else min(page.detail_height, height // 8)
        detail: list[Spans] = []
        if room and len(listing):
            section, position = listing.entry(listing.cursor)
            for line in section.row(section.items[position or 0]).detail:
                detail += wrap(line, width - 4, "muted")
        # A notice borrows the detail's lines, so that the rows stay where they are.
        room = max(0, room - len(notice))
        lines = [self._text(spans) for spans in [*(detail + [()] * room)[:room], *notice]]
        if page.footer:
            lines.append(self._text(to_spans(page.footer)))
        if page.last_line and height >= _CRAMPED:
            lines.append(self._text(shorten(to_spans(page.last_line, "muted"), width - 4, keep_end=True)))
        return lines

    def _middle(self, height: int) -> list[_Drawn]:
        page, listing = self.page, self.page.listing
        if self._arranged is not listing.arrangement:
            self._arranged, self._widths, self._rows = listing.arrangement, {}, {}
        lines = self._body_lines(height - min(len(listing), max(1, height // 2)))
        if lines and len(listing) and len(lines) + len(listing) < height:
            lines.append(self._text())
        if not len(listing):
            lines += [self._text(spans) for spans in wrap(page.empty, self._area.width - 4, "muted") if page.empty]
        elif height - len(lines) > 3 and (header := self._header()):
            lines.append(self._text((Span("  "), *header)))
        self.rows_height = max(1, height - len(lines))
        shown = listing.scroll(self.rows_height)
        thumb = _thumb(shown.start, self.rows_height, len(listing))
        for y, line in enumerate(shown):
            selected = line == listing.cursor
            if (line, selected) not in self._rows:
                self._rows[line, selected] = self._row(line, selected)
            lines.append(_Drawn("│", self._rows[line, selected], "┃" if y in thumb else "│", selected, line))
        if len(self._rows) > 4 * height:
            self._rows.clear()
        return (lines + [self._text()] * height)[:height]

    def _body_lines(self, height: int) -> list[_Drawn]:
        if self._body[0] != self.page.body:
            self._body = self.page.body, [row for line in self.page.body for row in wrap(line, self._area.width - 4)]
        rows = self._body[1]
        self.body_overflows = len(rows) > height > 1
        self.body_height = height = max(0, height - self.body_overflows)
        self.body_top = top = max(0, min(self.body_top, len(rows) - height))
        lines = [self._text(spans) for spans in rows[top : top + height]]
        if self.body_overflows:
            place = f"lines {top + 1}-{top + height} of {len(rows)} · PgUp PgDn"
            lines.append(self._text((), (Span(place, "warn" if top + height < len(rows) else "muted"),)))
        return lines

    def _header(self) -> Spans:
        """The titles of the first listed section's columns, which stay in view above the rows."""
        section = self.page.listing.entry(0).section
        if not any(column.title for column in section.columns):
            return ()
        titles = [Span(column.title, "muted") for column in section.columns]
        return lay_out(titles, section.columns, self._widths_of(section))

    def _row(self, line: int, selected: bool) -> Spans:
        listing = self.page.listing
        section, position = listing.entry(line)
        if position is None:
            spans = (Span(" "), *to_spans(section.title, "accent"))
        else:
            cells = section.row(section.items[position]).cells
            row = lay_out(cells, section.columns, self._widths_of(section), listing.query if section.filtered else "")
            spans = (Span(" ▸ ", "accent") if selected else Span("   "), *row)
        return spread(spans, (), self._area.width - 2)

    def _widths_of(self, section: Section[Any]) -> list[int]:
        if section.columns not in self._widths:
            alike = [other for other in self.page.listing.sections if other.columns == section.columns]
            self._widths[section.columns] = column_widths(alike, self._area.width - 6)
        return self._widths[section.columns]


def _thumb(top: int, height: int, total: int) -> range:
    """The rows of the right border that show where a view is in a longer list."""
    total = max(total, top + height)
    if total == height:
        return range(0)
    size = max(1, height * height // total)
    start = min(height - size, (height - size) * top // (total - height))
    return range(start, start + size)
