"""Where the user writes: a box that grows, with history and a list of completions above it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.geometry import Offset, Size

from widgets.draft import Draft
from widgets.row_view import RowView
from widgets.rows import Spans, cells, clipped, marked, padded, plain, with_look
from widgets.text import clean, clean_line

MAX_ROWS = 10
MAX_SUGGESTIONS = 8
MAX_NOTES = 4
LINGER = 0.15  # seconds that an outdated list stays in sight, inert, so that it does not flicker while typing
_LEFT, _RIGHT = 4, 2  # cells of the box on each side of the text

EDITING_KEYS = (
    ("Ctrl+J, \\ Enter", "new line"),
    ("Up, Down", "completions, lines, then history"),
    ("Tab", "accept the completion"),
    ("Ctrl+A, Ctrl+E", "start, end of the line"),
    ("Ctrl+Left, Ctrl+Right", "by word"),
    ("Ctrl+W, Ctrl+K", "delete a word, the rest of the line"),
    ("Ctrl+U", "clear"),
    ("Ctrl+_, Ctrl+Y", "undo, redo"),
)


class Suggestion(NamedTuple):
    text: str
    label: str = ""  # shown instead of the text
    detail: str = ""


class Offer(NamedTuple):
    """Suggestions that hold for one draft and cursor only. Each would replace the `length` characters before it."""

    chars: str
    cursor: int
    length: int
    suggestions: Sequence[Suggestion]


class Composer(RowView, can_focus=True):
    """The owner binds Enter to `submit`, and answers `suggest(text, cursor)`, now or later, with `offer`."""

    DEFAULT_CSS = "Composer { height: auto; }"
    BINDINGS = [
        Binding(keys, action, show=False, id=f"composer.{name}")
        for name, keys, action in (
            ("left", "left", "move('left')"),
            ("right", "right", "move('right')"),
            ("word_left", "ctrl+left,alt+left", "move('word_left')"),
            ("word_right", "ctrl+right,alt+right", "move('word_right')"),
            ("line_start", "home,ctrl+a", "move('line_start')"),
            ("line_end", "end,ctrl+e", "move('line_end')"),
            ("up", "up", "step(-1)"),
            ("down", "down", "step(1)"),
            ("delete_left", "backspace,shift+backspace", "delete('left')"),
            ("delete_right", "delete,ctrl+d", "delete_right"),
            ("delete_word", "ctrl+w,alt+backspace,ctrl+backspace", "delete('word_left')"),
            ("delete_next_word", "alt+d,ctrl+delete", "delete('word_right')"),
            ("delete_line_end", "ctrl+k", "delete('line_end')"),
            ("clear", "ctrl+u", "clear"),
            ("new_line", "ctrl+j,shift+enter,alt+enter", "new_line"),
            ("undo", "ctrl+underscore", "undo"),
            ("redo", "ctrl+y", "redo"),
            ("accept", "tab", "accept"),
            ("dismiss", "escape", "dismiss"),
        )
    ]

    def __init__(
        self, placeholder: str = "", history: Sequence[str] = (), suggest: Callable[[str, int], None] | None = None
    ) -> None:
        super().__init__()
        self.history = list(history)
        self._placeholder = placeholder
        self._suggest = suggest
        self._draft = Draft()
        self._recalled: dict[int, Draft] = {}  # by steps back in history, so that browsing loses no edit
        self._steps_back = 0
        self._notes: list[str] = []
        self._offer: Offer | None = None
        self._chosen: int | None = None  # None until the user moves into the list
        self._first_row = 0
        self._height = 0

    @property
    def text(self) -> str:
        """The draft with every paste unfolded."""
        return self._draft.text

    @text.setter
    def text(self, text: str) -> None:
        self._draft.load(text)
        self._offer = None
        self._update()

    @property
    def cursor(self) -> int:
        """The cursor's place in `text`."""
        return len(self._draft.expanded(self._draft.chars[: self._draft.cursor]))

    @property
    def suggestions(self) -> Sequence[Suggestion]:
        """What can be accepted now."""
        offer = self._offer
        return offer.suggestions if offer and offer[:2] == (self._draft.chars, self._draft.cursor) else ()

    def set_notes(self, notes: Sequence[str]) -> None:
        """Show quiet lines above the box, such as queued prompts."""
        self._notes = [clean_line(note[:500]) for note in notes[:MAX_NOTES]]
        if len(notes) > MAX_NOTES:
            self._notes[-1] = f"and {len(notes) - MAX_NOTES + 1} more"
        self._update()

    def insert_text(self, text: str) -> None:
        self._draft.insert(text)
        self._edited()

    def offer(self, text: str, cursor: int, start: int, suggestions: Sequence[Suggestion]) -> None:
        """Suggest replacements for `text[start:cursor]`. An offer for anything but the present draft is ignored."""
        draft, length = self._draft, cursor - start
        if (text, cursor) == (self.text, self.cursor) and draft.chars[: draft.cursor].endswith(text[start:cursor]):
            chosen = None if self._chosen is None else self.suggestions[self._chosen]
            self._offer = Offer(draft.chars, draft.cursor, length, suggestions) if suggestions else None
            self._chosen = suggestions.index(chosen) if chosen and chosen in suggestions else None
            self._update()

    def remember(self, text: str) -> None:
        """Have Up bring `text` back."""
        if text and self.history[-1:] != [text]:
            self.history.append(text)

    def submit(self) -> str | None:
        """Do what Enter means here. Returns the text to send, if it means that, and leaves the box empty."""
        draft = self._draft
        if self._chosen is not None:
            self.action_accept()
        elif draft.chars[: draft.cursor].endswith("\\"):
            draft.replace(draft.cursor - 1, draft.cursor, "\n")
            self._edited()
        elif (text := draft.text).strip():
            self.remember(text)
            # Sending a line from history brings back the draft that was being written.
            self._draft = self._recalled[0] if self._steps_back else Draft()
            self._recalled, self._steps_back, self._offer = {}, 0, None
            self._update()
            return text
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Keys with nothing to do here are left to the screen."""
        if action in ("accept", "dismiss"):
            return bool(self.suggestions)
        return action != "delete_right" or bool(self._draft.chars)

    def action_move(self, where: str) -> None:
        self._move_to(self._draft.find(where))

    def action_delete(self, where: str) -> None:
        draft = self._draft
        start, end = sorted([draft.cursor, draft.find(where)])
        draft.replace(start, min(end + 1, len(draft.chars)) if start == end and where == "line_end" else end)
        self._edited()

    def action_delete_right(self) -> None:
        self.action_delete("right")

    def action_clear(self) -> None:
        self.text = ""

    def action_new_line(self) -> None:
        self.insert_text("\n")

    def action_undo(self) -> None:
        self._draft.undo()
        self._edited()

    def action_redo(self) -> None:
        self._draft.redo()
        self._edited()

    def action_accept(self) -> None:
        if self._offer and self.suggestions:
            cursor, text = self._draft.cursor, clean(self.suggestions[self._chosen or 0].text)
            self._draft.replace(cursor - self._offer.length, cursor, text)
            self._offer = None
            self._edited()

    def action_dismiss(self) -> None:
        self._move_to(self._draft.cursor)

    def action_step(self, step: int) -> None:
        """Up or Down: in the list if it is open, else in the draft, and from its edge through history."""
        if count := len(self.suggestions):
            self._chosen = (min(step, 0) if self._chosen is None else self._chosen + step) % count
            self._update()
            return
        rows, y, x = self._draft.layout(self._text_width)
        if 0 <= y + step < len(rows):
            self._move_to(self._draft.position(self._text_width, y + step, cells(plain(rows[y])[:x])))
        elif 0 <= (back := self._steps_back - step) <= len(self.history):
            self._recalled[self._steps_back] = self._draft
            if back not in self._recalled:
                self._recalled[back] = Draft()
                self._recalled[back].load(self.history[-back])
            self._draft, self._steps_back = self._recalled[back], back
            self._move_to(self._draft.cursor)

    def on_click(self, event: events.Click) -> None:
        x, y = event.x - self.INSET, event.y
        listed = self._listed()
        above = len(listed) + len(self._notes)
        if y < len(listed) and self.suggestions:
            self._chosen = listed[y]
            self.action_accept()
        elif above < y < self._height - 1:
            self._move_to(self._draft.position(self._text_width, self._first_row + y - above - 1, x - _LEFT))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._height = len(self.rows(width - 2 * self.INSET, 0))
        return self._height

    def rows(self, width: int, height: int) -> list[Spans]:
        room = max(2, width - _LEFT - _RIGHT)
        rows, y, x = self._draft.layout(room)
        count = min(len(rows), MAX_ROWS, max(1, self.app.size.height // 3))
        self._first_row = first = min(max(self._first_row, y - count + 1), y, len(rows) - count)
        if not self._draft.chars:
            rows = [clipped([(self._placeholder or " ", "quiet")], room)]
        above = self._above(width)
        if height and self.has_focus:  # an input method opens its window at the terminal's own cursor
            cursor = Offset(self.INSET + _LEFT + cells(plain(rows[y])[:x]), len(above) + 1 + y - first)
            self.app.cursor_position = self.region.offset + cursor
        rows[y] = marked(rows[y], x, x + 1, "reverse")
        marks = ["› " if first == 0 else "↑ ", *["  "] * (count - 1)]
        if first + count < len(rows):
            marks[-1] = "↓ "
        box = [
            (("│ ", "faint"), (mark, "accent bold"), *padded(row, room), (" │", "faint"))
            for mark, row in zip(marks, rows[first : first + count], strict=True)
        ]
        line = "─" * (width - 2)
        return [*above, ((f"╭{line}╮", "faint"),), *box, ((f"╰{line}╯", "faint"),)]

    @property
    def _text_width(self) -> int:
        return max(2, self._area.width - 2 * self.INSET - _LEFT - _RIGHT)

    def _listed(self) -> range:
        """The numbers of the suggestions in sight."""
        total = len(self._offer.suggestions) if self._offer else 0
        count = min(total, MAX_SUGGESTIONS, max(1, self.app.size.height // 3))
        first = max(0, min((self._chosen or 0) - count // 2, total - count))
        return range(first, first + count)

    def _above(self, width: int) -> list[Spans]:
        notes = [clipped([(f"  {note}", "quiet")], width) for note in self._notes]
        if not self._offer:
            return notes
        listed, suggestions = self._listed(), self._offer.suggestions
        labels = [clean_line(suggestions[number].label or suggestions[number].text) for number in listed]
        column = min(max(map(cells, labels)), width * 2 // 3) + 2
        rows = []
        for number, label in zip(listed, labels, strict=True):
            chosen, next_up = number == self._chosen, number == (self._chosen or 0)
            hint = (f" {number + 1}/{len(suggestions)} " if chosen else " Tab ") if next_up else ""
            name = padded([(f"{label}  ", "accent" if next_up else "")], column)
            spans = [("  ▸ " if chosen else "    ", "accent"), *name, (clean_line(suggestions[number].detail), "quiet")]
            row = (*padded(clipped(spans, width - len(hint)), width - len(hint)), (hint, "quiet"))
            rows.append(with_look(row, "chosen" if chosen else "panel"))
        return rows + notes

    def _move_to(self, position: int) -> None:
        self._draft.cursor, self._offer = position, None
        self._update()

    def _edited(self) -> None:
        self._chosen = None
        if self._suggest:
            self._suggest(self.text, self.cursor)
        if self._offer and not self.suggestions:
            asyncio.get_running_loop().call_later(LINGER, self._drop, self._offer)
        self._update()

    def _drop(self, outdated: Offer) -> None:
        if self._offer is outdated and self.is_attached:
            self._move_to(self._draft.cursor)

    def _update(self) -> None:
        if not self.suggestions:
            self._chosen = None
        self.redraw()
        if self._drawn and len(self._drawn) != self._height:  # a layout costs several key presses, so only then
            self.refresh(layout=True)
