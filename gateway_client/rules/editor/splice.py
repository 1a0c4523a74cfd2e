"""Making a document say something new by replacing only the spans that differ.

The splicer knows the ways people write YAML, not all of YAML. Safety comes from the check in `splice`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import yaml

from gateway_client.errors import ConfigError
from gateway_client.rules.changes import same
from gateway_client.rules.editor.document import Document, Node
from gateway_client.rules.editor.render import block, flow_entry, inline, is_nested
from gateway_client.rules.tree import Json


def splice(document: Document, wanted: Json) -> Document | None:
    """The document changed to hold `wanted`; None unless it then holds exactly that, and still has every comment."""
    if same(document.data, wanted):
        return document
    # With its last line ended, the text has no special case there.
    added = "" if document.text[-1:] in ("", "\r", "\n") else document.newline
    try:
        text = _Splicer(Document(document.text + added) if added else document).result(wanted)
        result = Document(document.bom + text.removesuffix(added), document.name)
    except ConfigError:
        return None
    return result if same(result.data, wanted) and _comments(result) == _comments(document) else None


def _comments(document: Document) -> Counter[str]:
    return Counter(match[0].strip() for match in document.comments)


class _Splicer:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.text
        self._edits: list[tuple[int, int, str]] = []
        sections = document.root.entries if document.root and document.root.kind == "mapping" else []
        steps = (
            self._indent(value) - self._indent(key)
            for key, value in sections
            if value.kind == "mapping" and value.is_block
        )
        self._step = next(steps, 2)

    def result(self, wanted: Json) -> str:
        root, end = self._document.root, len(self._text)
        if root and root.children:
            self._mapping(root, self._document.data, wanted)
        else:
            if root and root.start < root.end:  # `{}` or `null`
                self._replace(root.start, root.end, "")
                end = self._document.line_end(root.end)
            self._replace(end, end, self._lines(block(wanted, 0, self._step)))
        pieces, position = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self._text[position:start], text]
            position = end
        return "".join(pieces) + self._text[position:]

    def _in_place(self, node: Node, old: Any, new: Any, *, flow: bool) -> bool:
        """Change a value where it stands. False if it needs other lines, which only its parent can give it."""
        if same(old, new):
            return True
        if node.children and is_nested(new) and type(old) is type(new):
            if node.kind == "mapping":
                self._mapping(node, old, new)
                return True
            if node.is_block or len(old) == len(new):
                return self._list(node, old, new)
        if node.is_block or node.start == node.end or (is_nested(new) and not flow and not node.children):
            return False
        anchor = f"&{node.anchor} " if node.anchor and node.kind != "alias" else ""
        quote = node.style if node.style in ("'", '"') and old != "" else ""
        self._replace(node.start, node.end, anchor + inline(new, flow=flow, quote=quote))
        return True

    def _mapping(self, node: Node, old: Json, new: Json) -> None:
        own, gone = set(), []
        for key, value in node.entries:
            name = self._name(key, old)
            own.add(name)
            if name not in old:  # the merge key, `<<`
                continue
            if name not in new:
                gone.append(key)
                if node.is_block:
                    self._drop_lines(key.start, value.end)
            elif not self._in_place(value, old[name], new[name], flow=not node.is_block):
                self._rewrite(node, key, value, new[name])
        added = {
            name: new[name] for name in new if name not in own and not (name in old and same(old[name], new[name]))
        }
        if not node.is_block:
            self._flow_entries(node, gone, added)
        elif added:
            end = self._document.line_end(node.end)
            self._replace(end, end, self._lines(block(added, self._indent(node), self._step)))

    def _flow_entries(self, node: Node, gone: list[Node], added: Json) -> None:
        """Drop and add entries between braces, minding the commas."""
        start, end = node.children[0].start, node.children[-1].end
        kept = [value for key, value in node.entries if key not in gone]
        tail = kept[-1].end if kept else start
        for key, following in zip(node.children[::2], node.children[2::2], strict=False):
            if key in gone and key.start < tail:
                self._replace(key.start, following.start, "")
        entries = [flow_entry(name, value) for name, value in added.items()]
        self._replace(tail, end, ", ".join(["", *entries] if kept else entries))

    def _rewrite(self, parent: Node, key: Node, value: Node, new: object) -> None:
        """Give a key a value of another shape."""
        if not parent.is_block:
            self._replace(key.end, value.end, f": {inline(new, flow=True)}")
            return
        end, indent = self._document.line_end(value.end), self._indent(parent)
        comments = self._document.comments_between(key.end, end)
        beside = comments.pop(0)[0] if comments and comments[0].end() <= self._document.line_end(key.end) else ""
        lines = [f":{beside}" if is_nested(new) else f": {inline(new)}{beside}", *self._alone(comments, indent)]
        if is_nested(new):
            lines += block(new, indent + self._step, self._step)
        self._replace(key.end, end, self._lines(lines))

    def _list(self, node: Node, old: list[Any], new: list[Any]) -> bool:
        moved = len(old) != len(new) or any(
            not same(before, after)
            and any(same(before, item) for item in new)
            and any(same(after, item) for item in old)
            for before, after in zip(old, new, strict=True)
        )
        if not moved or not node.is_block:
            mark = len(self._edits)
            items = zip(node.children, old, new, strict=True)
            if all(self._in_place(item, before, after, flow=not node.is_block) for item, before, after in items):
                return True
            del self._edits[mark:]
        return node.is_block and self._rearrange(node, old, new)

    def _rearrange(self, node: Node, old: list[Any], new: list[Any]) -> bool:
        """Rebuild a block list. An item that stays takes its lines along, and the comments above them."""
        start = self._document.line_start(node.start)
        if self._text[start : node.start + 1].strip() != "-":
            return False
        indent = node.start - start
        while self._text[(above := self._document.line_start(start - 1)) : start].startswith(" " * indent + "#"):
            start = above
        ends = [self._document.line_end(item.end) for item in node.children]
        spans = dict(enumerate(zip([start, *ends], ends, strict=False)))
        text = ""
        for item in new:
            index = next((index for index in spans if same(old[index], item)), None)
            text += (
                self._lines(block([item], indent, self._step))
                if index is None
                else self._text[slice(*spans.pop(index))]
            )
        for span in spans.values():
            text += self._lines(self._alone(self._document.comments_between(*span), indent))
        self._replace(start, ends[-1], text)
        return True

    def _drop_lines(self, start: int, end: int) -> None:
        """Remove an entry from a block mapping. Its comments stay."""
        line, end = self._document.line_start(start), self._document.line_end(end)
        lead = self._text[line:start].rstrip()  # the dash of a list item
        comments = self._alone(self._document.comments_between(start, end), start - line)
        self._replace(line, end, self._lines([lead, *comments] if lead else comments))

    def _alone(self, comments: list[re.Match[str]], indent: int) -> list[str]:
        """Comments as lines. One that stood beside a value gets `indent`."""
        return [
            match[0] if match.start() == self._document.line_start(match.start()) else " " * indent + match[0].lstrip()
            for match in comments
        ]

    def _name(self, key: Node, data: Json) -> Any:
        """The key as the data has it: a bare `4.5` is a number there."""
        if key.word is None or key.word == "<<" or key.word in data:
            return key.word
        return yaml.load(self._text[key.start : key.end], yaml.CSafeLoader)

    def _indent(self, node: Node) -> int:
        start = (node.children[0] if node.children else node).start
        return start - self._document.line_start(start)

    def _lines(self, lines: Iterable[str]) -> str:
        return "".join(line + self._document.newline for line in lines)

    def _replace(self, start: int, end: int, text: str) -> None:
        self._edits.append((start, end, text))
