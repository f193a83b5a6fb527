"""Reading a security's name where an operation takes a symbol, the same way at every door."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from openinvest.model.listings import may_be_a_name
from openinvest.operations.argument import Argument, Kind
from openinvest.operations.operation import Effect, Operation

if TYPE_CHECKING:
    from openinvest.services.books.workspace import Workspace

_BY_SYMBOL = (Kind.TARGETS, Kind.WEIGHTS, Kind.ALERTS)
_COMMAS = re.compile("[,，、]")


def with_symbols(
    workspace: Callable[[], "Workspace"], operation: Operation, values: Mapping[str, Any]
) -> dict[str, Any]:
    """Put symbols in place of the names among an operation's values.

    The home is opened only if a value may be a name.
    """
    writing = operation.effect in (Effect.ADDS, Effect.CHANGES)
    read = partial(_symbol, workspace, writing=writing)
    spelt = dict(values)
    for argument in operation.arguments:
        if values.get(argument.name):
            spelt[argument.name] = _value(argument, values[argument.name], read)
    return spelt


def _value(argument: Argument, value: Any, read: Callable[[str], str]) -> Any:
    if argument.kind in _BY_SYMBOL and isinstance(value, Mapping):
        return _by_symbol(value, read)
    if argument.kind is not Kind.SYMBOL:
        return value
    if not argument.many:
        return read(value)
    if isinstance(value, str):
        return _each(value, read)
    return [_each(item, read) for item in value]


def _by_symbol(given: Mapping[str, Any], read: Callable[[str], str]) -> dict[str, Any]:
    """Respell a mapping's keys. A name whose symbol is there too stays, to be refused."""
    spelt: dict[str, Any] = {}
    for key, value in given.items():
        symbol = read(key)
        if symbol in given or symbol in spelt:
            symbol = key
        spelt[symbol] = value
    return spelt


def _each(text: str, read: Callable[[str], str]) -> str:
    return ",".join(map(read, _COMMAS.split(text)))


def _symbol(workspace: Callable[[], "Workspace"], typed: str, *, writing: bool) -> str:
    if not may_be_a_name(typed, writing=writing):
        return typed
    from openinvest.services.notebook.searching.securities import symbol_named

    return symbol_named(workspace(), typed, writing=writing) or typed
