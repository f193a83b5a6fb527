"""Wording for a model: tools in place of commands, and arguments in place of flags."""

import re
from collections.abc import Collection, Sequence

from openinvest.model.messages import Command, Flag, Message, Rewording, Text, spoken
from openinvest.operations.argument import Argument, Door, Place
from openinvest.operations.catalogue import OPERATIONS

_FOR_THE_USER = Message("Commands that start with `openinvest` are for the user to run.")
_TOOL_OPENING_A_SENTENCE = re.compile(r"(^|\. )the `")


class ToolWording(Rewording):
    """The wording of one answer, by a tool that takes `arguments` on a server with `tools`.

    Its language and habits are those that are spoken as it is made.
    """

    def __init__(self, tools: Collection[str], arguments: Sequence[Argument]) -> None:
        super().__init__(spoken())
        self._tools = tools
        self._arguments = arguments
        self._named_a_users_command = False

    def whole(self, text: Text) -> str:
        self._named_a_users_command = False
        said = _TOOL_OPENING_A_SENTENCE.sub(r"\1The `", text.worded(self))
        if self._named_a_users_command:
            return f"{said} {_FOR_THE_USER.worded(self)}"
        return said

    def command(self, command: Command) -> str:
        operation = OPERATIONS.get(command.name)
        if not operation or not operation.tool or operation.tool_name not in self._tools:
            return self._users_command(command)
        arguments = operation.arguments_at(Door.MCP)
        given = _by_position(arguments, command.values)
        for flag in command.flags:
            argument = _argument_for(arguments, flag)
            if not argument:
                return self._users_command(command)
            given.append(f"{argument.name}: {flag.value or 'true'}")
        tool = Message("the `{name}` tool", name=operation.tool_name).worded(self)
        if not given:
            return tool
        return f"{tool} ({', '.join(given)})"

    def flag(self, flag: Flag) -> str:
        argument = _argument_for(self._arguments, flag)
        if not argument:
            return super().flag(flag)
        if flag.value is None:
            return f"`{argument.name}`"
        return f"`{argument.name}` {flag.value}"

    def _users_command(self, command: Command) -> str:
        self._named_a_users_command = True
        return super().command(command)


def _argument_for(arguments: Sequence[Argument], flag: Flag) -> Argument | None:
    return next((each for each in arguments if flag.name in each.spellings), None)


def _by_position(arguments: Sequence[Argument], values: Sequence[str]) -> list[str]:
    """Name the values that a command line gives with no flag. The last name takes the rest."""
    names = [each.name for each in arguments if each.place is not Place.FLAG]
    if not names or not values:
        return []
    last = len(names) - 1
    gathered = [*values[:last], " ".join(values[last:])]
    return [f"{name}: {value}" for name, value in zip(names, gathered, strict=False) if value]
