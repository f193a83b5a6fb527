"""The typer application, built one command at a time so that start-up stays quick."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache
from pkgutil import resolve_name
from typing import Any

import typer

from openinvest.cli import help
from openinvest.cli.call import Call
from openinvest.cli.flags import GLOBAL_FLAGS, VERSION
from openinvest.cli.parameters import parameter_of, parameters_of, values_of
from openinvest.cli.registry import OWN_WAYS, all_commands
from openinvest.cli.running import open_workspace, run_and_show
from openinvest.cli.usage import Branch, Leaf, warn_of_repeat
from openinvest.model.errors import UsageError
from openinvest.model.messages import PROGRAM, Command, Message, spoken, worded
from openinvest.operations.declared.shared import HOME
from openinvest.operations.operation import Effect, Operation

_SETTINGS = {"help_option_names": ["--help", "-h"], "max_content_width": 100}


def build(call: Call) -> Any:
    """Make the root command. Running it fills in `call` from the global flags."""
    root = copy(_group("", spoken().language))
    root.context_settings = {**root.context_settings, "obj": call}
    return root


class _Subcommands(Mapping[str, Any]):
    """The commands whose names start with `prefix`, each built when asked for."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.declared = [each for each in all_commands().values() if each.name.startswith(prefix)]
        words = (each.name.removeprefix(prefix).partition(" ")[0] for each in self.declared)
        self.words = list(dict.fromkeys(words))

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, word: str) -> Any:
        name = self.prefix + word.replace("-", "_")
        if _Subcommands(f"{name} "):
            return _group(f"{name} ", spoken().language)
        return _leaf(name, word, spoken().language)


class _Group(Branch):
    """Commands that share a first word, such as `prices`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        assert isinstance(self.commands, _Subcommands)
        with formatter.section(worded(Message("Commands"))):
            for line in help.command_lines(self.commands.declared):
                formatter.write(f"{line}\n")


class _Root(Branch):
    """The program itself, whose help fits one screen."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(help.opening_screen())


@cache
def _leaf(name: str, word: str, language: str) -> Any:
    """Make a command that has no subcommands, under the word that it was asked for by.

    Its help is worded as it is made, so one is kept for each `language`.
    """
    operation = all_commands()[name]
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    declare = app.command(word, cls=Leaf, help=_about(operation), epilog=_example(operation))
    declare(_command(operation))
    return typer.main.get_command(app)


@cache
def _group(prefix: str, language: str) -> Any:
    """Make a group of commands. One, such as `income`, may be a command by itself too."""
    app = typer.Typer(add_completion=not prefix, rich_markup_mode=None, context_settings=_SETTINGS)
    operation = all_commands().get(prefix.strip())
    if operation:
        declare = app.callback(
            cls=_Group,
            invoke_without_command=True,
            help=_about(operation),
            epilog=_example(operation),
        )
        declare(_command(operation))
    elif prefix:
        app.callback(cls=_Group, invoke_without_command=True)(_without_command())
    else:
        app.callback(cls=_Root, invoke_without_command=True)(_without_command())
    group: Any = typer.main.get_command(app)
    group.commands = _Subcommands(prefix)
    return group


def _about(operation: Operation) -> str:
    return f"{worded(operation.summary)}\n\n{worded(operation.details)}".strip()


def _example(operation: Operation) -> str:
    return f"\b\n{worded(Message('Example:'))}\n  {PROGRAM} {operation.example}"


def _command(operation: Operation) -> Callable[..., None]:
    """Make the function that typer calls to run an operation."""

    def run(context: typer.Context, typed: Mapping[str, Any]) -> None:
        from openinvest.operations.naming import with_symbols

        way = run_and_show
        if operation.name in OWN_WAYS:
            way = resolve_name(f"openinvest.cli.commands.{OWN_WAYS[operation.name]}")
        try:
            values = values_of(operation, typed)
            if HOME.name not in values and len(set(context.obj.typed_homes)) > 1:
                warn_of_repeat(HOME.flag)
            values = with_symbols(lambda: open_workspace(context.obj, operation), operation, values)
            context.obj.writes = _writes(operation, values)
            way(context.obj, operation, values)
        except UsageError as error:
            if not error.hint:
                error.hint = Message("Run {command}.", command=Command(operation.name, help=True))
            raise

    return _callback(parameters_of(operation), run)


def _writes(operation: Operation, values: Mapping[str, Any]) -> bool:
    """Tell whether a command changes the home, and is no preview of that."""
    asked_for = all(values[name] for name in ("commit", "write") if name in values)
    is_preview = values.get("dry_run") or not asked_for
    return operation.effect in (Effect.ADDS, Effect.CHANGES) and not is_preview


def _without_command() -> Callable[..., None]:
    """Make the function that typer calls when no command is named."""

    def run(context: typer.Context, typed: Mapping[str, Any]) -> None:
        if typed[VERSION.name]:
            from importlib.metadata import version

            typer.echo(f"{PROGRAM} {version(PROGRAM)}")
        else:
            typer.echo(context.get_help())

    return _callback([parameter_of(VERSION)], run)


def _callback(
    own: Sequence[inspect.Parameter],
    run: Callable[[typer.Context, Mapping[str, Any]], None],
) -> Callable[..., None]:
    """Wrap `run` in a function whose signature has its own parameters and the global flags."""
    taken = {each.name for each in own}
    global_flags = [each for each in GLOBAL_FLAGS if each.name not in taken]

    def callback(context: typer.Context, **typed: Any) -> None:
        call: Call = context.obj
        for flag in global_flags:
            if typed[flag.name]:
                setattr(call, flag.name, typed[flag.name])
        if context.invoked_subcommand:
            return
        _start_logging(call)
        run(context, typed)

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    parameters = [context, *own, *map(parameter_of, global_flags)]
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {each.name: each.annotation for each in parameters}
    return callback


def _start_logging(call: Call) -> None:
    if call.debug:
        import logging

        logging.basicConfig(level=logging.INFO, format="%(name)s: %(message)s")
        logging.getLogger("openinvest").setLevel(logging.DEBUG)
        logging.getLogger("httpx").setLevel(logging.WARNING)
