"""The base of the chat's widgets: it colours rows of spans and repaints only those that changed."""

from __future__ import annotations

from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.geometry import Region
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from widgets.rows import Spans, padded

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
    "literal": "$text-accent",
    "panel": "on $foreground 6%",
    "tinted": "on $primary 14%",
    "chosen": "bold on $primary 30%",
    "added": "$text-success on $success 12%",
    "removed": "$text-error on $error 12%",
}


class RowView(Widget):
    """Subclasses keep plain state, say in `rows` how it looks, and call `redraw` when it has changed."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._drawn: list[Spans] = []
        self._drawn_for = (0, 0)
        self._looks: dict[str, RichStyle] = {}

    def rows(self, width: int, height: int) -> list[Spans]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Repaint in this call rather than after a message, so that a key shows in the very next frame."""
        width, height = self._drawn_for
        if not width:
            return
        before, self._drawn = self._drawn, self.rows(width, height)
        changed = [y for y, (old, new) in enumerate(zip_longest(before, self._drawn)) if old != new]
        if changed:
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self.size) != self._drawn_for:
            self._drawn_for = size
            self._drawn = self.rows(*size) if size.area else []
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        spans = padded(self._drawn[y] if y < len(self._drawn) else (), self._drawn_for[0])
        looks = self._looks
        return Strip([Segment(text, looks.get(look) or self._resolve(look)) for text, look in spans if text])

    def notify_style_update(self) -> None:
        self._looks.clear()
        super().notify_style_update()

    def _resolve(self, look: str) -> RichStyle:
        style = sum((Style.parse(LOOKS[name]) for name in look.split()), self.visual_style)
        self._looks[look] = style.rich_style
        return style.rich_style
