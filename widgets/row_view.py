"""The base of the chat's widgets: it colours rows of spans and repaints only those that changed."""

from __future__ import annotations

from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from widgets.light_strip import LightStrip
from widgets.rows import Spans, cells, clipped, padded, plain

# Theme variables, resolved on first use. As component classes, each look would be styled before the first frame.
LOOKS = {
    "bold": "bold",
    "italic": "italic",
    "strike": "strike",
    "reverse": "reverse",
    "quiet": "$foreground 62%",
    "faint": "$foreground 28%",
    "accent": "$text-primary",
    "info": "$text-primary",
    "success": "$text-success",
    "warning": "$text-warning",
    "error": "$text-error",
    "link": "underline $text-primary",
    "literal": "$text-secondary",
    "panel": "on $foreground 6%",
    "tinted": "on $primary 14%",
    "chosen": "bold on $primary 30%",
    "added": "$text-success on $success 12%",
    "removed": "$text-error on $error 12%",
}


class RowView(Widget):
    """Subclasses keep plain state, say in `rows` how it looks, and call `redraw` when it has changed.

    It takes no border or padding from CSS: the pass in which Textual adds those would cost a third of each frame.
    """

    ALLOW_SELECT = False
    INSET = 1  # blank columns on each side

    def __init__(self) -> None:
        super().__init__()
        self._area = Size()
        self._drawn: list[Spans] = []
        self._strips: dict[Spans, Strip] = {}
        self._looks: dict[str, RichStyle] = {}

    def rows(self, width: int, height: int) -> list[Spans]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Repaint in this call rather than after a message, so that a key shows in the very next frame."""
        if not self._area:
            return
        before = self._drawn
        self._draw()
        if changed := [y for y, (old, new) in enumerate(zip_longest(before, self._drawn)) if old != new]:
            self.refresh(*(Region(0, y, self._area.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.outer_size != self._area:
            self._area = self.outer_size
            self._strips.clear()
            self._draw()
        strips = [self.render_line(y) for y in crop.line_range]
        return strips if crop.width == self._area.width else [strip.crop(crop.x, crop.right) for strip in strips]

    def render_line(self, y: int) -> Strip:
        spans = self._drawn[y] if y < len(self._drawn) else ()
        if (strip := self._strips.get(spans)) is None:
            width, looks = self._area.width, self._looks
            line = ((" " * self.INSET, ""), *spans)
            spare = width - cells(plain(line))
            line = (*line, (" " * spare, "")) if spare >= 0 else padded(clipped(line, width), width)
            segments = [Segment(text, looks.get(look) or self._resolve(look)) for text, look in line if text]
            strip = self._strips[spans] = LightStrip(segments, width)
        return strip

    def notify_style_update(self) -> None:
        self._looks.clear()
        self._strips.clear()
        super().notify_style_update()

    def _draw(self) -> None:
        self._drawn = self.rows(max(1, self._area.width - 2 * self.INSET), self._area.height)
        self._strips = {spans: strip for spans in self._drawn if (strip := self._strips.get(spans))}

    def _resolve(self, look: str) -> RichStyle:
        style = sum((Style.parse(LOOKS[name]) for name in look.split()), self.visual_style)
        segments = [Segment("", style.rich_style)]
        for line_filter in self.get_line_filters():  # such as the one for NO_COLOR
            segments = line_filter.apply(segments, self.background_colors[1])
        self._looks[look] = segments[0].style or RichStyle()
        return self._looks[look]
