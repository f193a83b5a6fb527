"""The typer application, built one command at a time so that start-up stays quick."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from openinvest.cli.call import Call
from openinvest.cli.flags import GLOBAL_FLAGS, WRITE_FLAGS
from openinvest.cli.registry import Command, Task, all_commands
from openinvest.model.options import WriteOptions

_ABOUT = "A portfolio tracker in plain text, with true returns and a risk gate."
_SETTINGS = {"help_option_names": ["--help", "-h"], "max_content_width": 100}


class _Lazy(Mapping[str, Any]):
    """The commands whose names start with `prefix`, each built when asked for."""

    def __init__(self, call: Call, prefix: str) -> None:
        self.call = call
        self.prefix = prefix
        self.declared = [c for name, c in all_commands().items() if name.startswith(prefix)]
        words = (each.name.removeprefix(prefix).partition(" ")[0] for each in self.declared)
        self.words = list(dict.fromkeys(words))

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, word: str) -> Any:
        name = self.prefix + word.replace("-", "_")
        declared = all_commands().get(name)
        if _Lazy(self.call, f"{name} "):
            return _group(self.call, f"{name} ", declared)
        if declared is None:
            raise KeyError(word)
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(word, epilog=_example(declared))(_callback(self.call, declared))
        return typer.main.get_command(app)


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        assert isinstance(self.commands, _Lazy)
        for task in Task:
            listed = [each for each in self.commands.declared if each.task is task]
            if listed:
                with formatter.section(task.value):
                    for each in listed:
                        formatter.write(f"  {each.name:<25} {each.summary}\n")
                        formatter.write(f"  {'':<25}   $ openinvest {each.example}\n")


def build(call: Call) -> Any:
    """The root command. Running it fills in `call` from the global flags."""
    return _group(call, "", None)


def _group(call: Call, prefix: str, bare: Command | None) -> Any:
    """A group of commands. `bare` is what runs when no subcommand follows."""

    def root(
        call: Call, version: Annotated[bool, typer.Option("--version", help="Show it.")] = False
    ) -> None:
        if version:
            from importlib.metadata import version as installed

            typer.echo(f"openinvest {installed('openinvest')}")
        else:
            typer.echo(group.get_help(typer.Context(group, info_name=f"openinvest {prefix}")))

    declared = bare or Command(prefix, Task.START, "", root)
    app = typer.Typer(add_completion=not prefix, rich_markup_mode=None, context_settings=_SETTINGS)
    app.callback(
        cls=_Group,
        invoke_without_command=True,
        help=inspect.getdoc(bare.function) if bare else "" if prefix else _ABOUT,
        epilog=_example(bare) if bare else "Hyphens work in place of underscores.",
    )(_callback(call, declared))
    group: Any = typer.main.get_command(app)
    group.commands = _Lazy(call, prefix)
    return group


def _example(declared: Command) -> str:
    return f"\b\nExample:\n  openinvest {declared.example}"


def _callback(call: Call, declared: Command) -> Callable[..., None]:
    """Wrap a command's function in one that also takes the global and write flags."""
    own = list(inspect.signature(declared.function, eval_str=True).parameters.values())[1:]
    options = next((each.name for each in own if each.annotation is WriteOptions), None)
    shared = {**(WRITE_FLAGS if options else {}), **GLOBAL_FLAGS}

    def run(context: typer.Context, **given: Any) -> None:
        for name in GLOBAL_FLAGS:
            if name not in taken and (value := given.pop(name)):
                setattr(call, name, value)
        if context.invoked_subcommand:
            return
        if options:
            given[options] = WriteOptions(**{name: given.pop(name) for name in WRITE_FLAGS})
        _start_logging(call)
        declared.function(call, **given)

    keyword = inspect.Parameter.KEYWORD_ONLY
    taken = {each.name for each in own}
    parameters = [
        inspect.Parameter("context", keyword, annotation=typer.Context),
        *(each.replace(kind=keyword) for each in own if each.name != options),
        *(
            inspect.Parameter(name, keyword, annotation=annotation, default=default)
            for name, (annotation, default) in shared.items()
            if name not in taken
        ),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__doc__ = declared.function.__doc__
    return run


def _start_logging(call: Call) -> None:
    if call.debug:
        import logging

        logging.basicConfig(level=logging.INFO, format="%(name)s: %(message)s")
        logging.getLogger("openinvest").setLevel(logging.DEBUG)
        logging.getLogger("httpx").setLevel(logging.WARNING)
