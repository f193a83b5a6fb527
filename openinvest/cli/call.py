"""One run of one command: its global flags, and how its result reaches the user."""

import errno
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import typer

from openinvest.model.errors import InvestError, with_remedy
from openinvest.model.messages import ENGLISH, Command, Message, Wording, worded

if TYPE_CHECKING:
    from rich.console import Console

    from openinvest.services.books.workspace import Workspace
    from openinvest.services.dashboard.naming import LeadingNames

Result = TypeVar("Result")

EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_REFUSED = 3


@dataclass
class Call:
    """The global flags of one command, and the exit code that its result calls for.

    One that `writes` prints after the change is made, so failing to print is no failure.
    `typed_homes` holds every `--home` on the line, and `home` the last.
    """

    home: str | None = None
    json: bool = False
    table: bool = False
    offline: bool = False
    debug: bool = False
    exit_code: int = 0
    writes: bool = False
    unparsed_home: str | None = None
    typed_homes: tuple[str, ...] = ()

    @cached_property
    def workspace(self) -> "Workspace":
        """Open the home that the flags name."""
        from openinvest.services.books.workspace import Workspace

        return Workspace(self.home, offline=self.offline)

    @cached_property
    def wording(self) -> Wording:
        """Find the language of the home that the flags name, as it is when words are first due."""
        from openinvest.services.books.workspace import Workspace

        try:
            return Workspace(self.home or self.unparsed_home).wording
        except RuntimeError:  # `~name` is nobody's folder, which the command itself reports
            return ENGLISH

    @property
    def for_people(self) -> bool:
        """Tell whether to draw tables rather than print JSON."""
        return not self.json and (self.table or sys.stdout.isatty())

    @property
    def can_ask(self) -> bool:
        """Tell whether a person is there to answer a prompt."""
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()

    @cached_property
    def console(self) -> "Console":
        """Make the console to draw on. Markup is off, so that users' text stays text."""
        from rich.console import Console

        width = None if sys.stdout.isatty() else 160
        console = Console(markup=False, highlight=False, emoji=False, width=width)
        if console.is_terminal:
            from openinvest.cli.tables import change_theme
            from openinvest.services.books.workspace import Workspace

            with suppress(RuntimeError):  # as for `wording`
                console.push_theme(change_theme(red_rises=Workspace(self.home).red_rises))
        if self.writes:
            console.on_broken_pipe = _raise_broken_pipe  # type: ignore[method-assign]
        return console

    def stay_up(self) -> None:
        """Collect garbage often, as a command that runs for days must."""
        gc.set_threshold(100_000)
        gc.enable()

    def ask(self, question: str, check: Callable[[str], object], default: str | None = None) -> str:
        """Prompt until `check` raises no `InvestError`."""
        while True:
            answer = str(typer.prompt(worded(question), default=default))
            try:
                check(answer)
            except InvestError as error:
                typer.echo(worded(with_remedy(error.message, error.hint)))
            else:
                return answer

    def show(self, result: Result, view: str | Callable[["Console", Result], None]) -> None:
        """Print a result as JSON, or draw it and then its `problems`.

        `view` is a function, or `module.function` under `openinvest.cli.views`, which is imported
        only when there is something to draw.
        """
        if not self.for_people:
            self.print_json(result)
            return
        from pkgutil import resolve_name

        from openinvest.cli.tables import naming, show_problems

        problems = list(getattr(result, "problems", ()))
        with self.printing(), naming(self._name_of):
            if problems and getattr(result, "risk", None) and hasattr(result, "figures"):
                from openinvest.cli.views.risk import doubts_first

                problems = doubts_first(self.console, problems)
            if isinstance(view, str):
                resolve_name(f"openinvest.cli.views.{view}")(self.console, result)
            else:
                view(self.console, result)
            show_problems(self.console, problems)

    @cached_property
    def _names(self) -> "LeadingNames":
        from openinvest.services.dashboard.naming import LeadingNames

        return LeadingNames(self.workspace)

    def _name_of(self, symbol: str) -> str | None:
        """Look up a holding's name. A result is still drawn if the books cannot be read."""
        with suppress(InvestError):
            return self._names.name(symbol)
        return None

    @contextmanager
    def printing(self) -> Iterator[None]:
        """Print a result inside this. A write that is done stays a success if that fails."""
        try:
            yield
        except (OSError, UnicodeError) as error:
            if not self.writes:
                raise
            _discard(sys.stdout)
            notice = Message(
                "The command finished, but its result could not be printed ({why}). Before you "
                "repeat it, see {command}.",
                why=error,
                command=Command("history"),
            )
            try:
                typer.echo(worded(notice), err=True)
            except (OSError, UnicodeError):
                _discard(sys.stderr)

    def print_failure(self, failure: Any) -> bool:
        """Write an error to stdout as JSON, and tell whether it could be written."""
        self.writes = False
        try:
            self.print_json(failure)
        except OSError:
            _discard(sys.stdout)
            return False
        return True

    def print_json(self, result: Any) -> None:
        """Write a result to stdout as indented JSON."""
        from openinvest.model.jsontext import dumps

        self.print_text(dumps(result, indent=2, wording=self.wording))

    def print_text(self, text: str) -> None:
        """Write a document to stdout, as UTF-8 when piped whatever the console's encoding."""
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        with self.printing():
            sys.stdout.flush()
            sys.stdout.buffer.write(f"{worded(text)}\n".encode(encoding, "replace"))
            sys.stdout.buffer.flush()

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Show a bar on a terminal's stderr. Call what this yields with (done, total)."""
        if not (self.for_people and sys.stderr.isatty()):
            yield lambda done, total: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(worded(label), total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)


def _raise_broken_pipe() -> None:
    """Stand in for rich's answer to a closed pipe, which is to exit with 1."""
    raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


def _discard(stream: TextIO) -> None:
    """Send a stream nowhere, or Python would fail again as it flushes that on exit."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
