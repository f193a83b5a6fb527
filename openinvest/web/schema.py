"""The JSON Schema of a result, as `jsontext.dumps` writes it."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from inspect import cleandoc
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

Schema = dict[str, Any]

_SIMPLE: dict[Any, Schema] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Decimal: {"type": "number"},
    NoneType: {"type": "null"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string", "format": "date-time"},
}


def schema_of(kind: Any) -> Schema:
    """A type that this does not know, such as `Any`, admits every value."""
    origin = get_origin(kind)
    parts = get_args(kind)
    if origin is Annotated:
        return schema_of(parts[0])
    if origin in (Union, UnionType):
        return {"anyOf": [schema_of(part) for part in parts]}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": schema_of(parts[1])}
    if origin in (list, tuple, Sequence):
        alike = len(set(parts) - {Ellipsis}) == 1
        return {"type": "array", "items": schema_of(parts[0]) if alike else {}}
    if isinstance(kind, type) and issubclass(kind, Enum):
        return {"enum": [member.value for member in kind]}
    if is_dataclass(kind):
        return _record(kind)
    return dict(_SIMPLE.get(kind, {}))


def _record(kind: Any) -> Schema:
    hints = get_type_hints(kind)
    properties = dict[str, Schema]()
    for field in fields(kind):
        if field.metadata.get("flatten"):
            properties |= schema_of(hints[field.name]).get("properties", {})
        elif field.repr:
            properties[field.name.removesuffix("_")] = schema_of(hints[field.name])
    found = {"title": kind.__name__, "type": "object", "properties": properties}
    written = not kind.__doc__.startswith(f"{kind.__name__}(")
    return found | ({"description": cleandoc(kind.__doc__)} if written else {})
