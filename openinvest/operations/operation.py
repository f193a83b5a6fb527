"""The declaration of an operation, from which each door derives its command, tool or route."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any

from msgspec import Struct

from openinvest.operations.argument import Argument, Door


class Effect(Enum):
    """What an operation does to the home. Topping up the price cache counts as reading."""

    READS = auto()
    LOGS = auto()
    """Leaves a record of its answer, and can answer without one."""
    ADDS = auto()
    CHANGES = auto()
    """Replaces or takes away something that was there."""


class Form(Struct, frozen=True):
    """Another service that answers for an operation, when the argument `when` is given.

    `renames` sends an argument to another parameter than usual. An argument that the service
    does not take is an error, unless it `ignores` it.
    """

    when: str
    service: str
    view: str
    renames: Mapping[str, str] = {}
    ignores: tuple[str, ...] = ()


class Paging(Struct, frozen=True):
    """The lists of a result that an agent reads a page at a time, `rows` by default.

    `size` names the argument that sets a page's length. If rows are costly to make, `total` names
    the result's count of them all, and the service is asked for none past the page.
    """

    lists: tuple[str, ...]
    size: str = "limit"
    rows: int = 25
    total: str = ""


class Tool(Struct, frozen=True):
    """How an operation is offered to agents. A `slow` one holds up no other write.

    `description` is written for a model, and is not translated.
    """

    description: str
    name: str = ""
    paging: Paging | None = None
    slow: bool = False


class Operation(Struct, frozen=True):
    """One thing that can be asked of openinvest.

    Attributes:
        name: Its command: one word, or two for a subcommand such as `prices refresh`.
        example: What follows `openinvest` on a typical command line. Without one it is no command.
        service: The function that answers, under `openinvest.services`. Its annotation is the
            result's type. Without one, the command line does the work itself.
        view: The function that draws the result in a terminal, under `openinvest.cli.views`.
        forms: Other services, each chosen by an argument.
        fixed: Values that its service is always given.
        ignores: Arguments that are for another form, and do no harm here.
        usage: What to do, when the arguments do not go together.
        online: It may use the network.
        failed: Tells whether a result is a failure, for the exit code.
        progress: What to call the work on a progress bar.
        tool: How it is offered to agents, if it is.
        route: Its path under `/api`, if it has one.
    """

    name: str
    effect: Effect
    summary: str
    details: str = ""
    example: str = ""
    service: str = ""
    view: str = ""
    arguments: tuple[Argument, ...] = ()
    forms: tuple[Form, ...] = ()
    fixed: Mapping[str, object] = {}
    ignores: tuple[str, ...] = ()
    usage: str = ""
    online: bool = False
    failed: Callable[[Any], object] | None = None
    progress: str = ""
    tool: Tool | None = None
    route: str = ""

    @property
    def doors(self) -> list[Door]:
        """List the doors that offer it."""
        offered = {Door.CLI: self.example, Door.MCP: self.tool, Door.API: self.route}
        return [door for door in Door if offered[door]]

    @property
    def only_looks(self) -> bool:
        """Whether it leaves the books as they are, so that one loading serves the whole request."""
        return self.effect in (Effect.READS, Effect.LOGS)

    @property
    def tool_name(self) -> str:
        """Give its name as a tool."""
        if self.tool and self.tool.name:
            return self.tool.name
        return self.name.replace(" ", "_")

    @property
    def usual_form(self) -> Form:
        """Give the form that answers when no argument chooses another."""
        return Form("", self.service, self.view, ignores=self.ignores)

    def arguments_at(self, door: Door) -> list[Argument]:
        """List the arguments that a door offers."""
        return [each for each in self.arguments if door not in each.left_out]

    def always_needs(self, argument: Argument, door: Door) -> bool:
        """Tell whether no request at a door can do without an argument."""
        if not argument.required or self.forms:
            return False
        targets = [each.target for each in self.arguments_at(door)]
        return targets.count(argument.target) == 1


class Group(Struct, frozen=True):
    """Operations that belong together. `name` is what follows `openinvest help`."""

    name: str
    title: str
    operations: tuple[Operation, ...]
