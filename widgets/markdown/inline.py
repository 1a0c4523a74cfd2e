"""Emphasis, code and links within a block."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from widgets.rows import Span, plain
from widgets.text import clean_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SYNTAX = re.compile(r"[*_`~\[\\&<]")
_LOOKS = {"strong": "bold", "em": "italic", "s": "strike", "a": "link"}


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


def inline(text: str, look: str = "") -> list[Span]:
    """The spans of `text`. Line breaks stay, as in a chat, and a link shows where it leads."""
    if not _SYNTAX.search(text):
        return [(text, look)]
    spans: list[Span] = []
    looks, links = [look], []
    for token in _parser().parseInline(text)[0].children or ():
        if token.nesting > 0:
            looks.append(f"{looks[-1]} {_LOOKS[token.tag]}")
            if token.tag == "a":
                links.append((len(spans), str(token.attrs["href"])))
        elif token.nesting < 0:
            looks.pop()
            if token.tag == "a":
                start, address = links.pop()
                if plain(spans[start:]) != address.removeprefix("mailto:"):
                    spans.append((f" ({address})", f"{looks[-1]} quiet"))
        elif token.tag == "br":
            spans.append(("\n", ""))
        elif token.tag == "img":
            spans.append((f"[image: {clean_line(token.content)}] ({token.attrs['src']})", f"{looks[-1]} quiet"))
        else:  # cleaned again, because an entity can spell a control character
            spans.append((clean_line(token.content), f"{looks[-1]} literal" if token.tag == "code" else looks[-1]))
    return spans
