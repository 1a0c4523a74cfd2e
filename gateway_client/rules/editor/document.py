"""YAML text, the data that Hermes reads from it, and where each value stands."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import yaml

from gateway_client.errors import ConfigError
from gateway_client.rules.tree import Json

MAX_DEPTH = 64
MAX_VALUES = 500_000  # counted with every alias written out, which is what stops an alias bomb

_BOM = "\ufeff"
_KINDS = {
    yaml.MappingStartEvent: "mapping",
    yaml.SequenceStartEvent: "list",
    yaml.ScalarEvent: "scalar",
    yaml.AliasEvent: "alias",
}
_COMMENT = re.compile(r"(?<![ \t])[ \t]*+#[^\r\n]*|#[^\r\n]*")
_LINE_END = re.compile(r"\r\n?|\n|\Z")


class Node:
    """A value and its span. A mapping's children are its keys and values in turn.

    `word` is a scalar's text before it is given a type. `anchor` is the name that it defines or, as an alias, uses.
    """

    __slots__ = ("anchor", "children", "end", "height", "kind", "start", "style", "word")

    def __init__(self, event: Any) -> None:
        self.kind = _KINDS[type(event)]
        self.start: int = event.start_mark.index
        self.end: int = event.end_mark.index
        self.anchor: str | None = event.anchor
        self.word: str | None = event.value if self.kind == "scalar" else None
        self.style: str = event.style if self.kind == "scalar" else "flow" * getattr(event, "flow_style", False)
        self.children: list[Node] = []
        self.height = 0

    @property
    def is_block(self) -> bool:
        return bool(self.children) and self.style != "flow"

    @property
    def entries(self) -> list[tuple[Node, Node]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def walk(self) -> Iterator[Node]:
        """This node and all within it, in the order of the text."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


class Document:
    """Raises ConfigError, starting with `name`, unless `source` is a mapping that every Hermes reads the same way."""

    def __init__(self, source: str, name: str = "config.yaml") -> None:
        self.source, self.name = source, name
        self.bom = _BOM if source.startswith(_BOM) else ""
        self.newline = _line_end(source, 0)[0] or "\n"
        self.text = source.removeprefix(_BOM)  # spans count from here
        try:
            self.root = self._outline()
            data = yaml.load(self.text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_fault(error) from None  # the original quotes the line, which may hold a key
        except yaml.reader.ReaderError as error:
            index = len(self.text.encode(errors="replace")[: error.position].decode(errors="ignore"))
            raise self._fault(index, "YAML allows no control characters") from None
        except (ValueError, LookupError, AttributeError):  # how PyYAML reports a value that does not fit its type
            raise ConfigError(f"{name} holds a date, number or tag that is not valid; put it in quotes") from None
        if not isinstance(data, dict | None):
            raise ConfigError(f"{name} must be a mapping of `key: value` lines, not a {type(data).__name__}")
        self.data: Json = data or {}

    def line_start(self, index: int) -> int:
        return self.text.rfind(self.newline[-1], 0, index) + 1

    def line_end(self, index: int) -> int:
        """Where the next line starts."""
        return _line_end(self.text, index).end()

    @cached_property
    def comments(self) -> list[re.Match[str]]:
        """Each with the spaces before it. A `#` inside a value starts none."""
        values = [node for node in self.root.walk() if node.word] if self.root else []
        gaps = zip([0, *(node.end for node in values)], [*(node.start for node in values), len(self.text)], strict=True)
        return [match for gap in gaps if self.text.find("#", *gap) >= 0 for match in _COMMENT.finditer(self.text, *gap)]

    def comments_between(self, start: int, end: int) -> list[re.Match[str]]:
        first, last = (bisect_left(self.comments, index, key=re.Match.start) for index in (start, end))
        return self.comments[first:last]

    def _outline(self) -> Node | None:
        """Read the structure without recursion, so that the limits hold before anything is built from it."""
        root, count = None, 0
        parents: list[tuple[Node, int]] = []
        anchored: dict[str | None, tuple[int, int]] = {}  # how many values and levels each anchor stands for
        for event in yaml.parse(self.text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionEndEvent):
                node, counted = parents.pop()
                self._close(node, event)
                anchored[node.anchor] = count - counted, node.height
            elif isinstance(event, yaml.NodeEvent):
                node = Node(event)
                root = root or node
                if parents:
                    parents[-1][0].children.append(node)
                if node.kind == "alias":
                    repeated, node.height = anchored.get(node.anchor, (0, 0))
                    count += repeated
                elif node.kind != "scalar":
                    parents.append((node, count))
                    anchored[node.anchor] = MAX_VALUES, 0  # an alias inside its own anchor never ends
                elif node.style in ("|", ">"):  # its span runs on over the blank lines after it
                    node.end = node.start + len(self.text[node.start : node.end].rstrip())
                count += 1
                if len(parents) + node.height > MAX_DEPTH:
                    raise self._fault(node.start, f"nested more than {MAX_DEPTH} levels deep")
                if count > MAX_VALUES:
                    raise self._fault(node.start, f"more than {MAX_VALUES:,} values, counting what aliases repeat")
        return root

    def _close(self, node: Node, event: Any) -> None:
        node.end = node.children[-1].end if node.is_block else event.end_mark.index
        node.height = 1 + max((child.height for child in node.children), default=0)
        seen: dict[str | None, Node] = {}
        for key in node.children[::2] if node.kind == "mapping" else ():
            first = seen.setdefault(key.word, key)
            if first is not key and key.word not in (None, "<<"):
                # Hermes 0.19 silently drops the first copy; 0.22 rejects the whole file.
                raise self._fault(key.start, f"`{key.word}` is already set in line {self._line(first.start)}; keep one")

    def _syntax_fault(self, error: yaml.MarkedYAMLError) -> ConfigError:
        index = error.problem_mark.index if error.problem_mark else 0
        problem = error.problem or "not valid YAML"
        above = self.line_start(max(0, self.line_start(index) - 1))
        if self.text.startswith("\t", index):
            problem = "a tab where YAML allows only spaces"
        elif self.text.startswith("```", index):
            problem = "a Markdown fence (```) was pasted along with the settings; remove it"
        elif (space := self.text.find("\xa0", above, self.line_end(index))) >= 0:
            index, problem = space, "a no-break space, as web pages have, where YAML needs a plain one"
        elif error.context and error.context_mark:
            problem += f" ({error.context} from line {self._line(error.context_mark.index)})"
        return self._fault(index, problem)

    def _fault(self, index: int, problem: str) -> ConfigError:
        return ConfigError(f"{self.name}, line {self._line(index)}: {problem}")

    def _line(self, index: int) -> int:
        return self.text.count(self.newline[-1], 0, index) + 1


def _line_end(text: str, index: int) -> re.Match[str]:
    match = _LINE_END.search(text, index)
    assert match  # the end of the text matches too
    return match
