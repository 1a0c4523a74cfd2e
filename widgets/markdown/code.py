"""Highlighted code and coloured diffs."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from widgets.rows import Row, Span, wrap

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# By Pygments token type; the longest match wins.
_TOKEN_LOOKS = {
    ("Comment",): "quiet italic",
    ("Comment", "Preproc"): "accent",
    ("Keyword",): "accent bold",
    ("Operator", "Word"): "accent bold",
    ("Literal",): "warning",
    ("Literal", "String"): "success",
    ("Literal", "Scalar"): "",
    ("Name", "Attribute"): "accent",
    ("Name", "Builtin"): "literal",
    ("Name", "Class"): "literal bold",
    ("Name", "Decorator"): "literal",
    ("Name", "Function"): "literal bold",
    ("Name", "Tag"): "accent",
    ("Name", "Variable"): "literal",
    ("Generic", "Heading"): "bold",
    ("Generic", "Prompt"): "quiet",
}
_DIFF_LOOKS = {"+": "added", "-": "removed", "@": "accent"}


def code_rows(text: str, language: str, width: int) -> list[Row]:
    if language in ("diff", "patch"):
        return diff_rows(text, width)
    lexer = _lexer(language) if language else None
    if lexer is None:
        return wrap([(text, "")], width)
    spans: list[Span] = [(piece, _look(kind)) for kind, piece in lexer.get_tokens(text + "\n")]
    return wrap(spans, width)[:-1]  # lexers want a final newline, which is no row


def diff_rows(text: str, width: int) -> list[Row]:
    rows = []
    for line in text.split("\n"):
        look = "bold" if line.startswith(("+++ ", "--- ")) else _DIFF_LOOKS.get(line[:1], "")
        rows += [row._replace(fill=look) for row in wrap([(line, look)], width)]
    return rows


@cache
def _look(kind: tuple[str, ...]) -> str:
    return _TOKEN_LOOKS.get(kind[:2], _TOKEN_LOOKS.get(kind[:1], ""))


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Asked for a name it does not know, Pygments would search every installed package for plugins.
    if any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False)):
        return get_lexer_by_name(language, stripnl=False)
    return None
