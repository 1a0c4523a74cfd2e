"""YAML text, the data that Hermes reads from it, and where each value stands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from gateway_client.errors import ConfigError
from gateway_client.rules.tree import Json

MAX_DEPTH = 64
MAX_VALUES = 500_000  # counted with every alias written out, which is what stops an alias bomb

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n|\Z")


class Node:
    """A value and its span. A mapping's children are its keys and values in turn."""

    __slots__ = ("children", "end", "event", "height", "start")

    def __init__(self, event: Any) -> None:
        self.event = event
        self.start: int = event.start_mark.index
        self.end: int = event.end_mark.index
        self.children: list[Node] = []
        self.height = 0

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def is_block(self) -> bool:
        return bool(self.children) and not self.event.flow_style

    @property
    def word(self) -> str | None:
        """A scalar's text, before it is given a type."""
        return getattr(self.event, "value", None)

    @property
    def entries(self) -> list[tuple[Node, Node]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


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

    def comments(self, node: Node | None, start: int, end: int) -> list[re.Match[str]]:
        """The comments between two places, each with the spaces before it. `node` holds every value there."""
        found: list[re.Match[str]] = []
        comment = re.compile(r"[ \t]*+#[^\r\n]*")
        for part in node.walk() if node else ():
            if part.word is not None and start <= part.start < end:
                found += comment.finditer(self.text, start, part.start)
                start = part.end
        return [*found, *comment.finditer(self.text, start, end)]

    def _outline(self) -> Node | None:
        """Read the structure without recursion, so that the limits hold before anything is built from it."""
        root, count = None, 0
        parents: list[tuple[Node, int]] = []
        anchored: dict[str, tuple[int, int]] = {}  # how many values each anchor stands for, and how many levels
        for event in yaml.parse(self.text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionEndEvent):
                node, counted = parents.pop()
                self._close(node, event)
                anchored[node.event.anchor] = count - counted, node.height
            elif isinstance(event, yaml.NodeEvent):
                node = Node(event)
                root = root or node
                if parents:
                    parents[-1][0].children.append(node)
                if isinstance(event, yaml.CollectionStartEvent):
                    parents.append((node, count))
                    anchored[node.event.anchor] = MAX_VALUES, 0  # an alias inside its own anchor never ends
                elif isinstance(event, yaml.AliasEvent):
                    repeated, node.height = anchored.get(node.event.anchor, (0, 0))
                    count += repeated
                elif node.event.style in ("|", ">"):  # its span runs on over the blank lines after it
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
        for key in node.children[::2] if node.is_mapping else ():
            first = seen.setdefault(key.word, key)
            if first is not key and key.word not in (None, "<<"):
                # Hermes 0.19 silently drops the first copy; 0.22 rejects the whole file.
                raise self._fault(key.start, f"`{key.word}` is already set in line {self._line(first.start)}; keep one")

    def _syntax_fault(self, error: yaml.MarkedYAMLError) -> ConfigError:
        index = error.problem_mark.index if error.problem_mark else 0
        problem = error.problem or "not valid YAML"
        if self.text[index : index + 1] == "\t":
            problem = "a tab where YAML allows only spaces"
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
