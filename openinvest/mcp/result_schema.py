"""The JSON schema of a result, from its dataclass, as `jsontext` writes it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from openinvest.mcp.paging import Page
from openinvest.model.errors import Problem
from openinvest.risk.result import RiskResult

_DEPTH = 2
_KINDS: tuple[tuple[Any, list[str]], ...] = (
    (NoneType, ["null"]),
    (bool, ["boolean"]),
    (str | date, ["string"]),
    (int, ["integer"]),
    (Decimal, ["number"]),
    (float, ["number", "null"]),
    (Mapping, ["object"]),
    (Sequence, ["array"]),
)


def result_schema(annotation: Any, *, paged: bool = False) -> dict[str, Any]:
    """The result's keys, and those of the records in it. Further keys are always allowed."""
    shapes = [_schema(each, _DEPTH) for each in _members(annotation)]
    for shape in shapes if paged else ():
        shape["properties"]["page"] = _schema(Page, 1)
    if len(shapes) == 1:
        return shapes[0]
    return {"type": "object", "anyOf": shapes}


def _members(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) in (Union, UnionType):
        return get_args(annotation)
    return (annotation,)


def _schema(annotation: Any, depth: int) -> dict[str, Any]:
    members = _members(annotation)
    kinds = [_kinds(each) for each in members]
    if not all(kinds):
        return {}
    names = list(dict.fromkeys(name for each in kinds for name in each))
    found: dict[str, Any] = {"type": names[0] if len(names) == 1 else names}
    only, *others = [each for each in members if each is not NoneType] or [NoneType]
    if others or not depth:
        return found
    if is_dataclass(only) and only is not Problem:
        found["properties"] = {name: _schema(hint, depth - 1) for name, hint in _keys(only)}
    elif names[0] == "array" and get_args(only):
        found["items"] = _schema(get_args(only)[0], depth)
    return found


def _kinds(annotation: Any) -> list[str]:
    """The JSON types that a value may take; none if it could be anything."""
    base = get_origin(annotation) or annotation
    if base is Literal:
        return _kinds(type(get_args(annotation)[0]))
    if not isinstance(base, type):
        return []
    if issubclass(base, Enum):
        return _kinds(type(next(iter(base)).value))
    if is_dataclass(base):
        return ["object"]
    return next((names for kind, names in _KINDS if issubclass(base, kind)), [])


def _keys(record: Any) -> Iterator[tuple[str, Any]]:
    hints = _hints(record)
    for field in (each for each in fields(record) if each.repr):
        if not field.metadata.get("flatten"):
            yield field.name.removesuffix("_"), hints[field.name]
        elif is_dataclass(hints[field.name]):
            yield from _keys(hints[field.name])


@cache
def _hints(record: type) -> dict[str, Any]:
    return get_type_hints(record, localns={"RiskResult": RiskResult})
