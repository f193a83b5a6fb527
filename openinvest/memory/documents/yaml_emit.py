"""New YAML text that every reader, YAML 1.1 or 1.2, takes the same way."""

import io
import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

_SAFE_BARE = re.compile(r"[^\W\d_][\w.=/-]*( [\w.=/-]+)*")
_NEEDS_NO_ESCAPE = re.compile(r"[\w.:=^+-]*", re.ASCII)
_KEYWORDS = frozenset(["y", "n", "yes", "no", "on", "off", "true", "false", "null"])


class OneLine(dict[str, object]):
    """A mapping that is written on one line, wherever it stands."""


def inline(value: object) -> str:
    """Write a value on one line."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal | int | float):
        return f"{Decimal(str(value)):f}"
    if isinstance(value, str) and _is_bare(value):
        return value
    if isinstance(value, str) and _NEEDS_NO_ESCAPE.fullmatch(value):
        return f'"{value}"'
    if isinstance(value, Mapping | list | tuple):
        return _dump(value, flow=True).strip()
    return _dump([value], flow=True).strip()[1:-1]


def block(value: object) -> list[str]:
    """Write a list or mapping as lines that start at column 0."""
    lines = _dump(value, flow=False).rstrip("\n").split("\n")
    if isinstance(value, list | tuple):
        return [line[2:] for line in lines]
    return lines


def _is_bare(text: str) -> bool:
    return bool(_SAFE_BARE.fullmatch(text)) and text.lower() not in _KEYWORDS


def _dump(value: object, *, flow: bool) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
    from ruamel.yaml.tag import Tag

    string = Tag(suffix="tag:yaml.org,2002:str")  # shared, since each tag is slow to decode

    def node(item: Any) -> Any:
        if isinstance(item, Mapping):
            pairs = [(node(str(key)), node(inner)) for key, inner in item.items()]
            one_line = flow or isinstance(item, OneLine)
            return MappingNode("tag:yaml.org,2002:map", pairs, flow_style=one_line)
        if isinstance(item, list | tuple):
            return SequenceNode("tag:yaml.org,2002:seq", list(map(node, item)), flow_style=flow)
        if item is None:
            return ScalarNode("tag:yaml.org,2002:null", "null")
        if isinstance(item, Decimal | int | float):
            text = inline(item)
            return ScalarNode(emitter.resolver.resolve(ScalarNode, text, (True, False)), text)
        if isinstance(item, date):
            item = item.isoformat()
        text = str(item)
        if _is_bare(text):
            return ScalarNode(string, text)
        return ScalarNode(string, text, style='"')

    emitter = YAML()
    emitter.indent(mapping=2, sequence=4, offset=2)
    emitter.width = 10**9
    stream = io.StringIO()
    emitter.serialize(node(value), stream)
    return stream.getvalue()
