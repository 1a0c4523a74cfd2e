"""Cutting text into small blocks while it arrives.

A CommonMark parser needs a whole list, table or code block at once, so streaming a long one would cost the square
of its length. Here every list item is a block and nothing is longer than a few screens. Each block says all that is
needed to draw it and to cut the next one.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from widgets.text import clean

MAX_LINES = 60
MAX_CHARACTERS = 3000

# A line, or a piece of an overlong one, which has no newline and ends at a space if it can.
_LINE = re.compile(r"[^\n]{0,2000}+\n|[^\n]{1,2000}+\Z|[^\n]{1000,1999} |[^\n]{2000}")
_MARKER = r"(?:[-*+]|\d{1,9}[.)]) {1,4}"
_START = re.compile(
    rf"(?P<indent> *+)(?:(?P<before>{_MARKER})?(?P<fence>`{{3,}}+(?!.*`)|~{{3,}}+) *+(?P<language>[\w+#-]*+)"
    r"|(?P<rule>(?P<stroke>[-*_])(?: *+(?P=stroke)){2,}+ *+$)"
    rf"|(?P<item>{_MARKER})|(?P<heading>#{{1,6}}) |(?P<quote>>))"
)
_UNDERLINE = re.compile(r" {0,3}(={3,}+|-{3,}+) *+$")
_DELIMITERS = re.compile(r"(?=.*\|)[ |:]*+-[ |:-]*+$")
_QUOTE = re.compile(r"^ *> ?", re.MULTILINE)

Kind = Literal["plain", "diff", "text", "item", "heading", "rule", "quote", "code", "table"]


class Block(NamedTuple):
    kind: Kind
    text: str
    indent: int = 0
    mark: str = ""  # an item's bullet or number, a heading's hashes
    gap: bool = False  # a blank row goes above it
    runs_on: bool = False  # its last line goes on in the next block
    language: str = ""
    opens: bool = False  # it is the first piece of its code block
    fence: str = ""  # the fence that is still open after it


Cut = Callable[[list[str], int, Block], tuple[Block, int]]
"""From lines, where to start and the block before: the next block and the line after it."""


class Blocks:
    """The blocks of a growing text. Feeding only stores; the work is done when somebody looks."""

    __slots__ = ("_blocks", "_cut", "_fed", "_last_line", "_open_text", "_settled", "_start")

    def __init__(self, kind: Literal["plain", "diff", "text"], text: str = "") -> None:
        self._cut: Cut = _cut_markdown if kind == "text" else _cut_plain
        self._start = kind
        self._fed = [text]
        self._last_line = ""  # not yet cleaned, because an escape sequence in it may be incomplete
        self._open_text = ""
        self._blocks: list[Block] = []
        self._settled = 0

    def feed(self, text: str) -> None:
        self._fed.append(text)

    def all(self) -> list[Block]:
        if self._fed:
            raw = self._last_line + "".join(self._fed)
            self._fed.clear()
            end = raw.rfind("\n") + 1
            if len(raw) - end > 2 * MAX_CHARACTERS:
                end = len(raw)
            self._last_line = raw[end:]
            self._extend(self._open_text + _tidy(raw[:end]), _tidy(self._last_line))
        return self._blocks

    def _extend(self, text: str, last_line: str) -> None:
        blocks = self._blocks
        del blocks[self._settled :]
        lines = _LINE.findall(text + last_line)
        block, at = blocks[-1] if blocks else Block(self._start, ""), 0
        size = settled_size = 0
        while at < len(lines):
            start = at
            block, at = self._cut(lines, start, block)
            size += sum(map(len, lines[start:at]))
            if at < len(lines) and not lines[at - 1].endswith("\n"):
                block = block._replace(runs_on=True)
            if block.text or block.kind == "code":
                blocks.append(block)
            # A cut looks two lines ahead. If both are final, no text to come can move it.
            if size + sum(map(len, lines[at : at + 2])) < len(text):
                self._settled, settled_size = len(blocks), size
        self._open_text = text[settled_size:]


def _tidy(text: str) -> str:
    return clean(text).replace("\t", "    ")


def _run(lines: list[str], start: int, belongs: Callable[[int], object]) -> int:
    """The end of the lines after `start` that belong with it, as far as a block has room."""
    end, size = start + 1, len(lines[start])
    limit = min(len(lines), start + MAX_LINES)
    while end < limit and size < MAX_CHARACTERS and lines[end - 1].endswith("\n") and belongs(end):
        size += len(lines[end])
        end += 1
    return end


def _cut_plain(lines: list[str], start: int, previous: Block) -> tuple[Block, int]:
    end = _run(lines, start, lambda _: True)
    return Block(previous.kind, "".join(lines[start:end])), end


def _cut_markdown(lines: list[str], start: int, previous: Block) -> tuple[Block, int]:
    if previous.fence:
        return _cut_code(lines, start, previous._replace(opens=False, gap=False, mark=""))
    if previous.runs_on:
        hang = previous.indent + len(previous.mark) * (previous.kind == "item")
        return _cut_text(lines, start, Block("text", "", hang))
    first = next((at for at in range(start, len(lines)) if not lines[at].isspace()), None)
    if first is None:
        return Block("text", ""), len(lines)
    line, gap = lines[first], first > start and bool(previous.text or previous.opens)
    indent = len(line) - len(line.lstrip(" "))
    if found := _START.match(line):
        return _cut_marked(lines, first, found, Block("text", "", indent, gap=gap))
    if _starts_table(lines, first):
        end = _run(lines, first, lambda at: "|" in lines[at])
        return Block("table", "".join(lines[first:end]), indent, gap=gap), end
    if previous.kind == "table" and not gap and "|" in line:  # a long table repeats its head, as on a new page
        end = _run(lines, first, lambda at: "|" in lines[at])
        return Block("table", "".join(previous.text.splitlines(True)[:2] + lines[first:end]), indent, gap=True), end
    if previous.kind == "item" or previous.indent or indent < 4:
        return _cut_text(lines, first, Block("text", "", indent, gap=gap))
    end = _run(lines, first, lambda at: lines[at].startswith("    "))
    return Block("plain", "".join(lines[first:end]), gap=gap), end


def _cut_marked(lines: list[str], start: int, found: re.Match[str], block: Block) -> tuple[Block, int]:
    """A block whose first line says what it is."""
    if fence := found["fence"]:
        mark, language = found["before"] or "", found["language"].lower()
        indent = block.indent + len(mark)
        code = Block("code", "", indent, mark, block.gap, language=language, opens=True, fence=fence)
        return _cut_code(lines, start + 1, code)
    if found["item"]:
        return _cut_text(lines, start, block._replace(kind="item", mark=found["item"]), found.end())
    if found["heading"]:
        return block._replace(kind="heading", text=lines[start][found.end() - 1 :], mark=found["heading"]), start + 1
    if found["rule"]:
        return block._replace(kind="rule", text=lines[start]), start + 1
    end = _run(lines, start, lambda at: _QUOTE.match(lines[at]))
    return block._replace(kind="quote", text=_QUOTE.sub("", "".join(lines[start:end])) or " "), end


def _cut_text(lines: list[str], start: int, block: Block, skip: int = 0) -> tuple[Block, int]:
    def belongs(at: int) -> bool:
        line = lines[at]
        return not (line.isspace() or _START.match(line) or _UNDERLINE.match(line) or _starts_table(lines, at))

    end = _run(lines, start, belongs)
    text = "".join(lines[start:end])[skip:] or " "
    if block.kind == "text" and end < len(lines) and (underline := _UNDERLINE.match(lines[end])):
        return block._replace(kind="heading", text=text, mark="#" if "=" in underline[1] else "##"), end + 1
    return block._replace(text=text), end


def _cut_code(lines: list[str], start: int, block: Block) -> tuple[Block, int]:
    def closes(at: int) -> bool:
        line = lines[at].strip()
        at_margin = not lines[at].startswith(" " * (block.indent + 4))
        return line.startswith(block.fence) and not line.strip(block.fence[0]) and at_margin

    def belongs(at: int) -> bool:
        # The highlighter starts afresh in each piece, which does least harm before a top-level statement.
        statement = lines[at - 1].isspace() and not lines[at][block.indent : block.indent + 1].isspace()
        return not (closes(at) or (statement and at - start >= MAX_LINES // 2))

    end = start if start == len(lines) or closes(start) else _run(lines, start, belongs)
    closed = end < len(lines) and closes(end)
    text = "".join(lines[start:end])
    return block._replace(text=text, runs_on=False, fence="" if closed else block.fence), end + closed


def _starts_table(lines: list[str], at: int) -> bool:
    line = lines[at]
    return "|" in line and line.endswith("\n") and at + 1 < len(lines) and bool(_DELIMITERS.match(lines[at + 1]))
