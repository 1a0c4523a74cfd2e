"""From one block to its rows."""

from __future__ import annotations

import re

from widgets.markdown.blocks import Block, Blocks
from widgets.markdown.code import code_rows, diff_rows
from widgets.markdown.inline import inline
from widgets.markdown.table import table_rows
from widgets.rows import Row, cells, clipped, indented, with_look, wrap

MIN_WIDTH = 12  # indentation gives way before text gets narrower than this
_HEADING_LOOKS = {"#": "accent bold", "##": "accent bold", "###": "bold"}
_CHECKBOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_INDENTS = re.compile(r"^ +", re.MULTILINE)


def block_rows(block: Block, width: int) -> list[Row]:
    text, mark = block.text.removesuffix("\n"), ""
    if block.kind in ("item", "code"):
        mark = block.mark if block.mark[:1].isdigit() or not block.mark else "•" + block.mark[1:]
    if block.kind == "item" and text[:4] in _CHECKBOXES:
        text, mark = text[4:], _CHECKBOXES[text[:4]]
    hang = block.indent + (len(mark) if block.kind == "item" else 0)
    hang = max(min(hang, width - MIN_WIDTH), len(mark))
    rows = _content(block, text, max(2, width - hang))
    if block.runs_on and rows:
        rows[-1] = rows[-1]._replace(wrapped=True)
    if hang:
        first, rows = rows[:1], indented(rows, (" " * hang, ""))
        if mark and first:
            rows[0] = first[0]._replace(spans=((mark.rjust(hang), "accent"), *first[0].spans))
    return [Row(), *rows] if block.gap else rows


def _content(block: Block, text: str, width: int) -> list[Row]:
    match block.kind:
        case "text" | "item":
            return wrap(inline(_INDENTS.sub("", text)), width)
        case "heading":
            title = re.sub(r" #+$", "", text.strip())
            return wrap(inline(title, _HEADING_LOOKS.get(block.mark, "bold quiet")), width)
        case "rule":
            return [Row((("─" * width, "faint"),))]
        case "quote" if width > MIN_WIDTH:
            rows = [row for inner in Blocks("text", text).all() for row in block_rows(inner, width - 2)]
            return indented(rows or [Row()], ("▎ ", "quiet"))
        case "code":
            return _code(block, text, width)
        case "table":
            return table_rows(text, width)
        case "diff":
            return diff_rows(text, width)
        case _:
            return wrap([(text, "")], width)


def _code(block: Block, text: str, width: int) -> list[Row]:
    if block.indent:
        text = re.sub(rf"(?m)^ {{1,{block.indent}}}", "", text)
    rows = code_rows(text, block.language, max(2, width - 2)) if block.text else []
    if block.opens:
        label = clipped([(block.language, "quiet italic")], width - 2)
        rows.insert(0, Row(label, margin=cells(block.language)))
    if not block.fence:
        rows.append(Row())
    on_panel = [Row(with_look(row.spans, "panel"), row.margin, row.wrapped, f"panel {row.fill}") for row in rows]
    return indented(on_panel, (" ", "panel"))
