"""Declaring tools, and what each call of one is given."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from openinvest.mcp import tools
from openinvest.services.books.workspace import Workspace

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    """What the user allowed when starting the server. No tool can change it."""

    read_only: bool = False
    allow_override: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """One call of one tool, on a workspace of its own."""

    workspace: Workspace
    access: Access


class Effect(Enum):
    """What a tool does to the home. Topping up the price cache under db/ counts as reading."""

    READS = auto()
    LOGS = auto()
    """Leaves a record of its answer, and under `read_only` answers without one."""
    ADDS = auto()
    CHANGES = auto()
    """Replaces or takes away something that was there."""


@dataclass(frozen=True, slots=True)
class Tool:
    """`paged` names the result's lists that `offset` and the argument `size` page through.

    An `online` tool may use the network. A `gated` one takes `override` where that is allowed.
    A `slow` one holds up no other write.
    """

    name: str
    function: Callable[..., Any]
    effect: Effect
    online: bool = False
    gated: bool = False
    slow: bool = False
    paged: tuple[str, ...] = ()
    size: tuple[str, int] = ("limit", 25)

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    def writes(self, access: Access) -> bool:
        quiet = self.effect is Effect.LOGS and access.read_only
        return self.effect is not Effect.READS and not quiet


_TOOLS: dict[str, Tool] = {}


def tool(effect: Effect, **traits: Any) -> Callable[[_Function], _Function]:
    """Declare a tool whose first parameter is a `Call`, named and described by its function.

    A parameter annotated `WriteOptions` stands for the arguments that every write takes.
    """

    def register(function: _Function) -> _Function:
        name = function.__name__.removesuffix("_")
        _TOOLS[name] = Tool(name, function, effect, **traits)
        return function

    return register


def all_tools() -> dict[str, Tool]:
    for module in iter_modules(tools.__path__):
        import_module(f"{tools.__name__}.{module.name}")
    return dict(sorted(_TOOLS.items()))
