"""Typer's commands, with their help and their usage errors in the user's language."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer._click.exceptions import BadOptionUsage, MissingParameter, NoSuchOption
from typer.core import TyperArgument, TyperCommand, TyperGroup

from openinvest.cli.wrapping import wrapped
from openinvest.model.errors import UsageError, did_you_mean
from openinvest.model.messages import (
    PROGRAM,
    Command,
    Counted,
    Joined,
    Message,
    Term,
    listed,
    sentences,
    worded,
)
from openinvest.operations.declared.shared import HOME

_AS_LAID_OUT = "\b\n"
"""What tells typer not to wrap a paragraph again, which it would do by characters."""
_WIDEST_NAME = 30
_HELP_OF_HELP = Message("Show this message and exit.")


def misused(reason: str, context: Any) -> UsageError:
    """Refuse a command line, and point to the help that explains it."""
    way_out = Command("help")
    if context and context.parent:
        way_out = Command(context.command_path.removeprefix(PROGRAM).strip(), help=True)
    return UsageError(reason, Message("Run {command}.", command=way_out))


class Leaf(TyperCommand):
    """A command whose help names its arguments by their metavars alone, with no Python types."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True  # so that they are refused here, in our words
        with _refusing_in_words(self, ctx):
            _warn_of_repeats(self, ctx, args)
            extra = super().parse_args(ctx, args)
        if extra and not ctx.resilient_parsing:
            reason = Message("Got unexpected extra argument(s) ({words})", words=" ".join(extra))
            raise misused(reason, ctx)
        return extra

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in _arguments(self))]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_options(self, ctx, formatter)
        self.format_epilog(ctx, formatter)


class Branch(TyperGroup):
    """Commands that share a first word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _refusing_in_words(self, ctx):
            _warn_of_repeats(self, ctx, args)
            return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name = args[0]
        if self.get_command(ctx, name) or name.startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        reason = Message("No such command {name!r}.", name=name)
        raise misused(sentences(reason, did_you_mean(name, self.commands, cutoff=0.6)), ctx)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_options(self, ctx, formatter)
        self.format_commands(ctx, formatter)
        self.format_epilog(ctx, formatter)


def warn_of_repeat(flag: str) -> None:
    """Say on stderr that a flag with one value was given again."""
    notice = Message("{option} was given more than once, and only the last counts.", option=flag)
    typer.echo(worded(notice), err=True)


def _warn_of_repeats(command: Any, context: Any, args: list[str]) -> None:
    """Warn of a command's repeated flags. `--home` is judged once the command is known."""
    if context.resilient_parsing:
        return
    _, _, given = command.make_parser(context).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and not (option.multiple or option.is_flag or option.name == HOME.name):
            warn_of_repeat(option.opts[0])


@contextmanager
def _refusing_in_words(command: Any, context: Any) -> Iterator[None]:
    """Turn typer's usage errors into ours, worded from their fields."""
    try:
        yield
    except NoSuchOption as error:
        raise misused(_no_such_option(error), context) from None
    except BadOptionUsage as error:
        parameters = command.get_params(context)
        option = next(each for each in parameters if error.option_name in each.opts)
        raise misused(_wrongly_given(error.option_name, option), context) from None
    except MissingParameter as error:
        raise misused(_missing(error.param), context) from None
    except typer.BadParameter as error:
        raise misused(_invalid(error.param), context) from None


def _no_such_option(error: NoSuchOption) -> Message:
    if not error.possibilities:
        return Message("No such option: {option}", option=error.option_name)
    return Message(
        "No such option: {option} (Possible options: {near})",
        option=error.option_name,
        near=listed(sorted(error.possibilities)),
    )


def _wrongly_given(name: str, option: Any) -> str:
    if option.is_flag:
        return Message("Option {option!r} does not take a value.", option=name)
    return Counted(
        "Option {option!r} requires an argument.",
        "Option {option!r} requires {count} arguments.",
        option.nargs,
        option=name,
    )


def _missing(parameter: Any) -> Message:
    if isinstance(parameter, TyperArgument):
        return Message("Missing argument {name}.", name=parameter.get_error_hint())
    return Message("Missing option {name}.", name=parameter.get_error_hint())


def _invalid(parameter: Any) -> Message:
    """Say what a number must be. Typer reads no other kind of value."""
    name = parameter.get_error_hint()
    if parameter.min is not None:
        return Message(
            "Invalid value for {name}: give a whole number of {least} or more.",
            name=name,
            least=parameter.min,
        )
    if parameter.metavar == "FRACTION":
        return Message("Invalid value for {name}: give a number such as 0.25.", name=name)
    return Message("Invalid value for {name}: give a whole number.", name=name)


def _arguments(command: Any) -> list[TyperArgument]:
    return [each for each in command.params if isinstance(each, TyperArgument)]


def _write_options(command: Any, context: Any, formatter: Any) -> None:
    """Write a command's usage line, what it does, and its arguments and options."""
    line = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    formatter.write(worded(Message("Usage: {line}", line=line)) + "\n")
    for paragraph in filter(None, (command.help or "").split("\n\n")):
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(_AS_LAID_OUT + wrapped(paragraph, formatter.width - 2))
    arguments = _arguments(command)
    if arguments:
        rows = [(str(each.metavar), each.help or "") for each in arguments]
        _write_list(formatter, Message("Arguments"), rows)
    options = [each for each in command.get_params(context) if each not in arguments]
    rows = [_option_row(each, context) for each in options if not each.hidden]
    _write_list(formatter, Message("Options"), rows)


def _option_row(option: Any, context: Any) -> tuple[str, str]:
    """Give an option's spellings, and its help with any default, bound or need in brackets."""
    spellings = option.get_help_record(context)[0]
    if "--help" in option.opts:
        return spellings, _HELP_OF_HELP
    facts: list[str] = []
    if option.default not in (None, "") and not option.is_flag:
        facts.append(Message("default: {value}", value=option.default))
    if option.min is not None:
        facts.append(f"x>={option.min}")
    if option.required:
        facts.append(Term("of an option", "required"))
    if not facts:
        return spellings, option.help
    return spellings, f"{option.help}  [{worded(Joined('; ', facts))}]"


def _write_list(formatter: Any, heading: str, rows: list[tuple[str, str]]) -> None:
    names = min(max(len(name) for name, _ in rows), _WIDEST_NAME)
    room = formatter.width - names - 4
    with formatter.section(worded(heading)):
        laid_out = [(name, _AS_LAID_OUT + wrapped(said, room)) for name, said in rows]
        formatter.write_dl(laid_out, col_max=_WIDEST_NAME)
