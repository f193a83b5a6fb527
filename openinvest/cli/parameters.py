"""An operation's arguments as typer's parameters, and reading back what was typed."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from openinvest.model.errors import UsageError
from openinvest.model.messages import Message, listed, sentences, worded
from openinvest.operations.argument import Argument, Door, Kind, Place
from openinvest.operations.operation import Operation

_SHORT_FORM = "short_form"
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_LONGEST_SHOWN = 40
_LONGEST_METAVAR = 24
_REPEATED = (Kind.TARGETS, Kind.CLASS_TARGETS, Kind.WEIGHTS, Kind.ALIASES, Kind.ALERTS, Kind.RULES)
_TYPES: dict[Kind, Any] = {
    Kind.COUNT: int,
    Kind.FRACTION: float,
    Kind.SWITCH: bool,
    Kind.SETTING: tuple[str, str],
}
_METAVARS = {
    Kind.TEXT: "TEXT",
    Kind.WORDS: "TEXT",
    Kind.SYMBOL: "SYMBOL",
    Kind.DATE: "DATE",
    Kind.CURRENCY: "CCY",
    Kind.NUMBER: "NUMBER",
    Kind.COUNT: "N",
    Kind.FRACTION: "FRACTION",
    Kind.SWITCH: "",
    Kind.SETTING: "KEY VALUE",
    Kind.TARGETS: "SYMBOL=SHARE",
    Kind.CLASS_TARGETS: "NAME=SHARE",
    Kind.WEIGHTS: "SYMBOL=WEIGHT",
    Kind.ALIASES: "ID=SYMBOL",
    Kind.ALERTS: "SYMBOL:RULE=VALUE",
    Kind.RULES: "RULE",
}


def parameters_of(operation: Operation) -> list[inspect.Parameter]:
    """List a command's own parameters."""
    arguments = operation.arguments_at(Door.CLI)
    parameters = [
        parameter_of(each, required=operation.always_needs(each, Door.CLI)) for each in arguments
    ]
    if either := [each for each in arguments if each.place is Place.EITHER]:
        parameters.insert(0, _short_form(either))
    return parameters


def parameter_of(argument: Argument, *, required: bool = False) -> inspect.Parameter:
    """Declare one argument to typer."""
    kind = _TYPES.get(argument.kind, str)
    if _takes_several(argument):
        kind = list[str]
    if argument.place is Place.POSITION:
        declared = typer.Argument(
            metavar=placeholder(argument), help=worded(help_of(argument)), show_default=False
        )
    else:
        declared = typer.Option(
            *argument.spellings,
            metavar=metavar_of(argument) or None,
            help=worded(help_of(argument)),
            hidden=argument.hidden,
            min=argument.least,
        )
    default = argument.default_at(Door.CLI)
    if required and argument.place is not Place.EITHER:
        default = inspect.Parameter.empty
    elif default is None:
        kind = kind | None
    annotation = Annotated[kind, declared]  # type: ignore[valid-type]
    return inspect.Parameter(argument.name, _KEYWORD, annotation=annotation, default=default)


def metavar_of(argument: Argument) -> str:
    """Name what follows an argument's flag."""
    if argument.metavar:
        return argument.metavar
    if not argument.choices:
        return _METAVARS[argument.kind]
    choices = "|".join(argument.choices)
    if len(choices) > _LONGEST_METAVAR:
        return "WORD"
    return choices


def placeholder(argument: Argument) -> str:
    """Name an argument that stands by its position, as a usage line does."""
    name = metavar_of(argument)
    if name.startswith("["):
        return name
    if not argument.required:
        name = f"[{name}]"
    if argument.many:
        return f"{name}..."
    return name


def help_of(argument: Argument) -> str:
    """Explain an argument, with what its metavar has no room for."""
    said = argument.help
    if metavar_of(argument) == "WORD":
        said = argument.described
    if argument.place is not Place.POSITION and _takes_several(argument):
        return sentences(said, Message("Repeat it for more."))
    return said


def values_of(operation: Operation, typed: Mapping[str, Any]) -> dict[str, Any]:
    """Read an operation's values from what typer parsed."""
    arguments = operation.arguments_at(Door.CLI)
    values = {each.name: typed[each.name] for each in arguments}
    _fill_from_short_form(arguments, values, list(typed.get(_SHORT_FORM) or ()))
    for argument in arguments:
        if argument.kind in _READERS and values[argument.name]:
            values[argument.name] = _READERS[argument.kind](argument, values[argument.name])
    return values


def _takes_several(argument: Argument) -> bool:
    return argument.many or argument.kind in (*_REPEATED, Kind.WORDS)


def _short_form(arguments: list[Argument]) -> inspect.Parameter:
    """Declare the words that may stand for flags, as in `buy AAPL 10 210`."""
    names = " ".join(each.metavar or each.name.upper() for each in arguments)
    if arguments[-1].many:
        names = f"{metavar_of(arguments[-1])}..."
    said = Message("In place of {flags}.", flags=listed(each.flag for each in arguments))
    declared = typer.Argument(metavar=f"[{names}]", help=worded(said), show_default=False)
    annotation = Annotated[list[str] | None, declared]
    return inspect.Parameter(_SHORT_FORM, _KEYWORD, annotation=annotation, default=None)


def _fill_from_short_form(
    arguments: list[Argument], values: dict[str, Any], words: list[str]
) -> None:
    """Hand the words out, in order, to the arguments that no flag has settled."""
    settled = {each.target for each in arguments if values[each.name] not in (None, False)}
    for argument in arguments:
        if argument.place is not Place.EITHER or not words:
            continue
        if argument.many:
            values[argument.name] = [*words, *(values[argument.name] or ())]
            words = []
        elif argument.target not in settled:
            values[argument.name] = words.pop(0)
    if words:
        raise UsageError(Message("{word!r} is one value too many", word=words[0]))


def _sentence(argument: Argument, words: list[str]) -> str:
    return " ".join(words)


def _targets(argument: Argument, given: list[str]) -> dict[str, str]:
    return dict(_pair(argument, text, argument.metavar or "VT=0.6") for text in given)


def _aliases(argument: Argument, given: list[str]) -> dict[str, str]:
    """Split each at its first `=`. An empty symbol is for the service to judge."""
    aliases = {}
    for text in given:
        name, equals, symbol = text.replace("＝", "=").partition("=")
        if not name.strip() or not equals:
            raise _not_like(argument, text, "US0378331005=AAPL")
        aliases[name] = symbol
    return aliases


def _alerts(argument: Argument, given: list[str]) -> dict[str, dict[str, str] | None]:
    """Gather alert lines by symbol. The digits in FUND:110020 are not a rule."""
    example = "VT:price_below=90"
    lines: dict[str, dict[str, str] | None] = {}
    for text in given:
        name, value = _pair(argument, text, example)
        symbol, _, rule = name.replace("：", ":").rpartition(":")
        if symbol and not rule.isdigit():
            lines[symbol] = (lines.get(symbol) or {}) | {rule: value}
        elif value.lower() == "none":
            lines[name] = None
        else:
            raise _not_like(argument, text, example)
    return lines


def _pair(argument: Argument, text: str, example: str) -> tuple[str, str]:
    """Split at the last `=`, since a symbol may hold one: GC=F=0.1."""
    name, _, value = text.replace("＝", "=").rpartition("=")
    if not name.strip() or not value.strip():
        raise _not_like(argument, text, example)
    return name.strip(), value.strip()


def _not_like(argument: Argument, text: str, example: str) -> UsageError:
    reason = Message(
        "{flag} {text!r} is not like {example}",
        flag=argument.flag,
        text=text[:_LONGEST_SHOWN],
        example=example,
    )
    return UsageError(reason)


_READERS: dict[Kind, Callable[[Argument, list[str]], object]] = {
    Kind.WORDS: _sentence,
    Kind.TARGETS: _targets,
    Kind.CLASS_TARGETS: _targets,
    Kind.ALIASES: _aliases,
    Kind.ALERTS: _alerts,
}
