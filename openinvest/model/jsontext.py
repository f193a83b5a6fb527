"""JSON with exact numbers: a `Decimal` is written with its own digits and read back as one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

import msgspec

from openinvest.model.messages import ENGLISH, Text, Wording


class Plain(dict[str, Any]):
    """An object that holds only what `loads` can give, so that writing it converts nothing."""

    __slots__ = ()


_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ALREADY_PLAIN: frozenset[type] = frozenset((str, int, bool, type(None)))
_ENCODED_AS_THEY_ARE = _ALREADY_PLAIN | {Decimal}

FLATTEN = {"flatten": True}
"""Metadata for a dataclass field whose keys belong to the enclosing JSON object."""


def loads(text: str | bytes) -> Any:
    """Parse JSON. Raises `ValueError` on anything else, NaN included."""
    try:
        return _DECODER.decode(text)
    except (msgspec.MsgspecError, RecursionError, ArithmeticError) as error:
        raise ValueError(str(error)) from None


def dumps(value: object, *, indent: int = 0, wording: Wording = ENGLISH) -> str:
    """Write one line of JSON, or an indented document."""
    return msgspec.json.format(_encoded(value, wording), indent=indent).decode()


def read_back(value: object) -> Any:
    """Give a value as `loads` will read it once `dumps` has written it."""
    return loads(_encoded(value, ENGLISH))


def to_builtins(value: object, *, wording: Wording = ENGLISH) -> Any:
    """Turn a result into dicts, lists, strings and floats, for libraries that do their own JSON."""
    return _Simplifier(_ALREADY_PLAIN, _nearest_builtin, wording).plain(value)


def _encoded(value: object, wording: Wording) -> bytes:
    if type(value) is Plain:
        return _ENCODER.encode(value)
    return _ENCODER.encode(_Simplifier(_ENCODED_AS_THEY_ARE, _exact_digits, wording).plain(value))


def _exact_digits(number: Decimal) -> msgspec.Raw:
    digits = str(number)  # much quicker than a format, and the same without an exponent
    if "E" in digits or "e" in digits:
        digits = f"{number:f}"
    return msgspec.Raw(digits)


_ENCODER = msgspec.json.Encoder(decimal_format=_exact_digits)


def _nearest_builtin(number: Decimal) -> int | float:
    if number == int(number):
        return int(number)
    return float(number)


class _Simplifier(msgspec.Struct):
    """Reduces a result to the types that JSON has. Values of the `kept` types stay as they are."""

    kept: frozenset[type]
    decimal: Callable[[Decimal], object]
    wording: Wording

    def plain(self, value: Any) -> Any:
        """Reduce one value. The first three cases are shortcuts for nearly all."""
        kind = type(value)
        if kind in self.kept:
            return value
        if kind is dict:
            return self._mapping(value)
        if kind is list:
            return list(map(self.plain, value))
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, Text):
            return self.wording.whole(value)
        if isinstance(value, str | int):
            return value
        if isinstance(value, Decimal):
            return self.decimal(value)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, date):
            return value.isoformat()
        return self._compound(value)

    def _compound(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return self._mapping(value)
        if isinstance(value, list | tuple | set | frozenset):
            return [self.plain(item) for item in value]
        if is_dataclass(value):
            return self._record(value)
        if hasattr(value, "model_dump"):
            return self.plain(value.model_dump())
        if hasattr(value, "item"):
            return self.plain(value.item())
        return str(value)

    def _mapping(self, mapping: Mapping[Any, Any]) -> dict[str, Any]:
        kept = self.kept
        found = {}
        for key, item in mapping.items():
            if type(item) in kept:
                found[str(key)] = item
            else:
                found[str(key)] = self.plain(item)
        return found

    def _record(self, record: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for field in fields(record):
            if not field.repr:
                continue
            item = self.plain(getattr(record, field.name))
            if field.metadata.get("flatten"):
                found.update(item or {})
            else:
                found[field.name.removesuffix("_")] = item
        return found
