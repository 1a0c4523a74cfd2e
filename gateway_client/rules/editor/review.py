"""An edit in a form for people: as a diff, or as a snippet to paste. Neither shows a secret."""

from __future__ import annotations

import difflib
import re

from gateway_client.errors import ConfigError
from gateway_client.rules.changes import apply, differences, dotted
from gateway_client.rules.editor.document import Document, Node
from gateway_client.rules.editor.render import block
from gateway_client.rules.editor.splice import splice
from gateway_client.rules.secrets import MASK, is_secret_name, mask, redact
from gateway_client.rules.tree import REMOVE, Json

_CONTEXT = 2


def edited(document: Document, wanted: Json) -> Document:
    """The document changed to hold `wanted`, or a refusal with the snippet to paste."""
    if result := splice(document, wanted):
        return result
    reason = "an anchor, a merge key or a comment inside brackets ties this change to other lines"
    raise refusal(document, wanted, reason)


def refusal(document: Document, wanted: Json, reason: str) -> ConfigError:
    changes = {path: new for path, _, new in differences(document.data, wanted)}
    lines = [f"{document.name} was not changed: {reason}. To make the change by hand:", ""]
    if additions := apply({}, changes):
        lines += block(mask(additions))
    lines += [f"# remove {dotted(path)}" for path, new in changes.items() if new is REMOVE]
    return ConfigError("\n".join(lines))


def diff(before: Document, after: Document) -> str:
    """The changed lines with a little context, as in `diff -u`; empty if there are none."""
    old, new = _split(before.text), _split(after.text)
    shown_old, shown_new = _masked_lines(before), _masked_lines(after)
    lines = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        lines.append(f"@@ line {group[0][1] + 1} @@")
        for tag, old_start, old_end, new_start, new_end in group:
            lines += [(" " if tag == "equal" else "-") + line for line in shown_old[old_start:old_end]]
            lines += ["+" + line for line in shown_new[new_start:new_end] if tag != "equal"]
    return "\n".join(map(redact, lines))


def _split(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.rstrip("\r\n")) if text else []


def _masked_lines(document: Document) -> list[str]:
    """The same number of lines, with each secret blanked: also one that spans lines, or stands at its anchor."""
    nodes = list(document.root.walk()) if document.root else []
    entries = [entry for node in nodes if node.kind == "mapping" for entry in node.entries]
    names = set(filter(is_secret_name, {key.word for key, _ in entries}))
    values = [value for key, value in entries if key.word in names]
    anchors = {value.anchor for value in values} - {None}
    secrets = {part for value in values for part in value.walk()} | {node for node in nodes if node.anchor in anchors}
    pieces, position = [], 0
    for node in filter(_is_literal, sorted(secrets, key=lambda node: node.start)):
        line_ends = re.findall(r"\r\n?|\n", document.text[node.start : node.end])
        pieces += [document.text[position : node.start], MASK + "".join(end + MASK for end in line_ends)]
        position = node.end
    return _split("".join(pieces) + document.text[position:])


def _is_literal(node: Node) -> bool:
    return bool(node.word) and mask(node.word, "key") == MASK
