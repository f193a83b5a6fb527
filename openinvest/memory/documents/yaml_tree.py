"""YAML read as the text that was typed, with the place of every value.

No scalar is interpreted here, so `0700`, `000001` and `ON` stay what they look like.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from openinvest.model.errors import FileError

MAX_DEPTH = 32
MAX_VALUES = 200_000
"""Counted with aliases expanded."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_NULLS = ("", "~", "null", "Null", "NULL")
_SYNTAX_HINT = (
    "Check this line and the one above: indent with spaces, put a space after each colon, "
    "and quote text that holds : or #."
)


@dataclass(slots=True)
class Node:
    """A scalar, list or mapping. `start` and `end` are offsets into the YAML text."""

    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    start: int
    end: int
    flow: bool = False
    keys: "dict[str, Node]" = field(default_factory=dict)
    size: int = 1

    def plain(self) -> Any:
        """Strings, lists, dicts and None."""
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return self.value

    def child(self, step: str | int) -> "Node | None":
        if isinstance(self.value, dict):
            return self.value.get(str(step))
        if isinstance(self.value, list) and isinstance(step, int) and step < len(self.value):
            return self.value[step]
        return None


def parse_yaml(text: str, file: object, first_line: int = 1) -> Node:
    """Parse one document. `first_line` is the line of `file` on which `text` starts."""
    try:
        return _Builder(text, file, first_line).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if error.context_mark and re.search("simple key|quoted|flow", error.context or ""):
            mark = error.context_mark
        line = first_line + (mark.line if mark else 0)
        shown = "".join(_LINE_BREAK.split(text)[line - first_line :][:1]).strip()[:60]
        reason = f"not valid YAML ({error.problem})" + (f": {shown}" if shown else "")
        raise FileError(file, line, reason, _SYNTAX_HINT) from None
    except yaml.YAMLError:
        control = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]", text)
        line = first_line + text.count("\n", 0, control.start() if control else 0)
        raise FileError(file, line, "holds a control character", "Delete it.") from None


class _Builder:
    def __init__(self, text: str, file: object, first_line: int) -> None:
        self.events: Iterator[Any] = yaml.parse(text, _LOADER)
        self.starts = [0, *(found.end() for found in _LINE_BREAK.finditer(text))]
        self.length = len(text)
        self.file = file
        self.first_line = first_line
        self.anchors: dict[str, Node] = {}

    def document(self) -> Node:
        root: Node | None = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self.node(event, 0)
                if root and node.value is not None:
                    raise self.error(node, "starts a second YAML document", "Remove the ---.")
                root = root or node
        return root or Node(None, self.first_line, 0, 0)

    def node(self, event: Any, depth: int) -> Node:
        start = self.offset(event.start_mark)
        end = self.offset(event.end_mark)
        node = Node(None, self.first_line + bisect_right(self.starts, start) - 1, start, end)
        if depth > MAX_DEPTH:
            raise self.error(node, f"is nested over {MAX_DEPTH} levels deep", "Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor or "", node)
        if isinstance(event, yaml.ScalarEvent):
            node.value = None if not event.style and event.value in _NULLS else event.value
        else:
            self.collection(event, node, depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def alias(self, anchor: str, node: Node) -> Node:
        if anchor not in self.anchors:
            raise self.error(node, f"*{anchor} names no anchor", "Quote text that starts with *.")
        target = self.anchors[anchor]
        return Node(target.value, node.line, node.start, node.end, True, target.keys, target.size)

    def collection(self, opening: Any, node: Node, depth: int) -> None:
        node.flow = bool(opening.flow_style)
        children: list[Node] = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            children.append(self.node(event, depth + 1))
            node.size += children[-1].size
            if node.size > MAX_VALUES:
                reason = f"holds over {MAX_VALUES:,} values, counting aliases"
                raise self.error(node, reason, "Remove what is repeated.")
        node.end = self.offset(event.end_mark) if node.flow else children[-1].end
        if isinstance(opening, yaml.SequenceStartEvent):
            node.value = children
        else:
            node.value = self.pairs(node, children)

    def pairs(self, node: Node, children: list[Node]) -> dict[str, Node]:
        values: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if isinstance(key.value, list | dict):
                raise self.error(key, "has a list or mapping as a key", _SYNTAX_HINT)
            name = key.value or ""
            if name in values:
                reason = f"repeats the key {name}, first given on line {node.keys[name].line}"
                raise self.error(key, reason, "Keep one of the two.")
            if node.flow and value.value is None and re.fullmatch(r"[\d.]+", name):
                reason = "has a comma inside a number between braces, where commas separate values"
                raise self.error(key, reason, "Write the number without commas.")
            values[name], node.keys[name] = value, key
        return values

    def offset(self, mark: Any) -> int:
        inside = mark.line < len(self.starts)
        if inside:
            return int(self.starts[mark.line] + mark.column)
        return self.length

    def error(self, node: Node, reason: str, hint: str) -> FileError:
        return FileError(self.file, node.line, reason, hint)
