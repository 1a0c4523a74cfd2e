"""What a transcript holds, and how each kind of entry looks. An entry is drawn piece by piece, on demand."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from widgets.markdown.blocks import Block, Blocks
from widgets.markdown.layout import block_rows
from widgets.rows import Row, Span, Spans, Tone, cells, clipped, indented, plain, with_look
from widgets.text import clean_line

ToolState = Literal["running", "done", "failed", "stopped"]
_TOOL_ICONS: dict[ToolState, Span] = {
    "running": ("◌ ", "accent"),
    "done": ("✓ ", "success"),
    "failed": ("✗ ", "error"),
    "stopped": ("■ ", "warning"),
}
_NOTICE_ICONS: dict[Tone, str] = {"quiet": "  ", "info": "• ", "success": "✓ ", "warning": "! ", "error": "✗ "}


class Frame(NamedTuple):
    """What sets the blocks of one kind of entry apart."""

    bar: Span = ("  ", "")
    look: str = ""
    icon: str = ""  # takes the place of the bar in the first row


class Title(NamedTuple):
    """One row, whose middle is cut to fit."""

    left: Spans
    middle: str = ""
    right: Spans = ()


Piece = Block | Title


class Entry:
    """A piece of the conversation."""

    __slots__ = ("_blocks", "_parts", "size", "unfolded")
    kind: Literal["plain", "text"] = "plain"
    frame = Frame()
    foldable = False

    def __init__(self, text: str = "") -> None:
        self._parts = [text]
        self._blocks: Blocks | None = None
        self.size = len(text)
        self.unfolded: bool | None = None  # None follows the transcript's setting

    @property
    def text(self) -> str:
        self._parts[:] = ["".join(self._parts)]
        return self._parts[0]

    def append(self, text: str) -> None:
        self._parts.append(text)
        self.size += len(text)
        if self._blocks:
            self._blocks.feed(text)

    def pieces(self, unfolded: bool) -> Sequence[Piece]:
        self._blocks = self._blocks or Blocks(self.kind, self.text)
        return self._blocks.all()

    def frame_of(self, index: int) -> Frame:
        return self.frame


class User(Entry):
    __slots__ = ()
    frame = Frame(("▌ ", "tinted accent"), "tinted")


class Reply(Entry):
    __slots__ = ()
    kind = "text"


class Notice(Entry):
    __slots__ = ("tone",)

    def __init__(self, text: str, tone: Tone = "info") -> None:
        super().__init__(text.rstrip())
        self.tone = tone

    def frame_of(self, index: int) -> Frame:
        look = self.tone if self.tone in ("quiet", "warning", "error") else ""
        return Frame(("  ", self.tone), look, "" if index else _NOTICE_ICONS[self.tone])


class Reasoning(Entry):
    """Folded, it is one row: the newest words while they arrive, then the first."""

    __slots__ = ("seconds", "thinking")
    kind = "text"
    frame = Frame(("  │ ", "faint"), "quiet")
    foldable = True

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.thinking = False
        self.seconds = 0.0

    def pieces(self, unfolded: bool) -> Sequence[Piece]:
        done = f"Thought for {_time(self.seconds)}" if self.seconds >= 1 else "Thought"
        label = "Thinking…" if self.thinking else done
        left = (("▾ " if unfolded else "▸ ", "quiet"), (label, "accent" if self.thinking else "quiet"))
        if unfolded:
            return [Title(left), *super().pieces(unfolded)]
        if self.thinking:
            words = "".join(self._parts[-200:])[-400:].rstrip().rpartition("\n")[2].rpartition(". ")[2]
        else:
            words = self.text[:400]
        return [Title(left, words.replace("**", ""))]


class Tool(Entry):
    """A tool call or a subagent: a title, and what went in and came out folded beneath it."""

    __slots__ = ("_body", "arguments", "detail", "diff", "id", "seconds", "state", "title")
    frame = Frame(("  │ ", "faint"))
    foldable = True

    def __init__(
        self,
        id: str,
        title: str,
        detail: str = "",
        state: ToolState = "running",
        seconds: float | None = None,
        arguments: str = "",
        result: str = "",
        diff: str = "",
    ) -> None:
        super().__init__(result)
        self.id, self.title, self.detail, self.state, self.seconds = id, title, detail, state, seconds
        self.arguments, self.diff = arguments, diff
        self._body: list[Piece] | None = None

    @property
    def result(self) -> str:
        return self.text

    def pieces(self, unfolded: bool) -> Sequence[Piece]:
        notes: list[str] = [] if self.state in ("running", "done") else [self.state]
        if self.seconds is not None:
            notes.append(_time(self.seconds))
        if self.arguments or self.result or self.diff:
            notes.append("▾" if unfolded else "▸")
        left = (_TOOL_ICONS[self.state], (clean_line(self.title[:200]), "bold"))
        title = Title(left, self.detail[:400], tuple((f"  {note}", "quiet") for note in notes))
        if not unfolded:
            return [title]
        if self._body is None:
            self._body = [
                *_section("Arguments", Blocks("plain", self.arguments.rstrip())),
                *_section("Changes", Blocks("diff", self.diff.rstrip())),
                *_section("Result", Blocks("plain", self.result.rstrip())),
            ]
        return [title, *self._body]


def _section(name: str, blocks: Blocks) -> list[Block]:
    return [Block("heading", name), *found] if (found := blocks.all()) else []


def _time(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 60 else f"{int(seconds // 60)}m {int(seconds % 60)}s"


@lru_cache(maxsize=256)  # several screens, which is all the memory that drawing holds however long the chat gets
def piece_rows(piece: Piece, frame: Frame, width: int) -> list[Row]:
    if isinstance(piece, Title):
        middle = [("  " + clean_line(piece.middle).strip(), "quiet")] if piece.middle else []
        spans = clipped([*piece.left, *middle], width - cells(plain(piece.right)))
        return [Row(spans + piece.right, margin=2)]
    rows = block_rows(piece, max(2, width - len(frame.bar[0])))
    if look := frame.look:
        rows = [Row(with_look(row.spans, look), row.margin, row.wrapped, f"{look} {row.fill}") for row in rows]
    rows = indented(rows, frame.bar)
    if frame.icon and rows:
        rows[0] = rows[0]._replace(spans=((frame.icon, frame.bar[1]), *rows[0].spans[1:]))
    return rows
