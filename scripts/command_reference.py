"""Write docs/commands.md from the declarations of the operations."""

from pathlib import Path

from openinvest.cli.flags import GLOBAL_FLAGS
from openinvest.cli.parameters import metavar_of, placeholder
from openinvest.operations.argument import Argument, Door, Kind, Place
from openinvest.operations.catalogue import GROUPS
from openinvest.operations.declared.shared import WRITE_OPTIONS
from openinvest.operations.operation import Operation

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
_OPENING = """\
# Commands

Look up a command's flags here, with its tool for [agents](agents.md) and its route in the
[API](dashboard.md). `openinvest help` lists the same commands in a terminal.
`scripts/command_reference.py` writes this page from the code.

A tool's argument is its flag with underscores, unless the table gives another name.
"""
_HEADINGS = "| Argument | Meaning |\n|---|---|"


def reference() -> str:
    """Write the whole page."""
    parts = [
        _OPENING,
        "Every command takes these flags:\n",
        _table(GLOBAL_FLAGS),
        "A command marked *write flags* takes these too:\n",
        _table(WRITE_OPTIONS),
    ]
    for group in GROUPS:
        parts.append(f"## {group.title}\n")
        parts.extend(_section(each) for each in group.operations)
    return "\n".join(parts)


def _section(operation: Operation) -> str:
    arguments = [each for each in operation.arguments if not each.hidden]
    notes = []
    if all(each in arguments for each in WRITE_OPTIONS):
        arguments = [each for each in arguments if each not in WRITE_OPTIONS]
        notes.append("*Write flags.*")
    if not operation.example:
        notes.append("Not a command.")
    if operation.tool:
        notes.append(f"Tool: `{operation.tool_name}`.")
    if operation.route:
        notes.append(f"Route: `GET /api/{operation.route}`.")
    about = " ".join(filter(None, [operation.summary, operation.details, *notes]))
    parts = [f"### {operation.name}\n", f"{_escaped(about)}\n"]
    if operation.example:
        parts.append(f"```text\nopeninvest {operation.example}\n```\n")
    if arguments:
        parts.append(_table(arguments, operation))
    return "\n".join(parts)


def _table(arguments, operation: Operation | None = None) -> str:
    rows = [f"| {_spelling(each, operation)} | {_meaning(each, operation)} |" for each in arguments]
    return "\n".join([_HEADINGS, *rows, ""])


def _door(argument: Argument, operation: Operation | None) -> Door:
    """Choose the door that an argument's row describes: the command line, where it is offered."""
    if Door.CLI in argument.left_out or (operation and not operation.example):
        return Door.MCP
    return Door.CLI


def _spelling(argument: Argument, operation: Operation | None) -> str:
    if _door(argument, operation) is not Door.CLI:
        return f"`{argument.name}`"
    if argument.place is Place.POSITION:
        return f"`{placeholder(argument)}`"
    value = "WORD" if argument.choices else metavar_of(argument)
    return ", ".join(f"`{f'{flag} {value}'.strip()}`" for flag in argument.spellings)


def _meaning(argument: Argument, operation: Operation | None) -> str:
    said = [argument.described]
    if argument.default is not None:
        said.append(f"Default: {argument.default}.")
    door = _door(argument, operation)
    needed = operation and operation.always_needs(argument, door)
    if needed and argument.kind is not Kind.SWITCH:
        said.append("Required.")
    if argument.place is Place.EITHER and door is Door.CLI:
        said.append("The flag itself may be left out.")
    if operation:
        said.extend(_at_other_doors(argument, operation))
    return _escaped(" ".join(said))


def _at_other_doors(argument: Argument, operation: Operation) -> list[str]:
    if reason := argument.left_out.get(Door.MCP):
        return [f"Not in the tool. {reason}"]
    if reason := argument.left_out.get(Door.CLI):
        return [f"Only in the tool. {reason}"]
    said = []
    spelt_alike = "--" + argument.name.replace("_", "-") in argument.spellings
    renamed = argument.place is Place.POSITION or not spelt_alike
    if operation.tool and operation.example and renamed:
        said.append(f"In the tool: `{argument.name}`.")
    if operation.tool and argument.agent_default:
        said.append(f"An agent's default: {argument.agent_default}.")
    return said


def _escaped(text: str) -> str:
    return text.replace("<", "\\<").replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
