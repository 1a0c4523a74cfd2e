"""Making outside text safe to draw. Textual passes escape sequences through to the terminal, even with markup off."""

from __future__ import annotations

import re

_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]{0,4096}(?:\x07|\x1b\\)"
# Controls but for tab and newline, line separators, bidi overrides, lone surrogates. Since every ESC goes,
# a sequence that is split between two pieces of a stream is harmless too.
_UNSAFE = re.compile(_SEQUENCE + r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str) -> str:
    """`text` without escape sequences and control characters. Newlines and tabs stay."""
    return text if text.isascii() and text.isprintable() else _UNSAFE.sub("", text)


def clean_line(text: str) -> str:
    """The same on one line: newlines and tabs become spaces."""
    return clean(text).replace("\n", " ").replace("\t", " ")


def reveal(text: str) -> str:
    """`text` with what `clean` would drop spelt out, where the user must see it all, as in a command to approve."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
