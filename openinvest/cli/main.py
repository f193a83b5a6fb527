"""The entry point: run one command and turn whatever goes wrong into a message and an exit code."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from openinvest.cli.app import build
from openinvest.cli.call import EXIT_FAILED, EXIT_USAGE, Call
from openinvest.cli.usage import misused
from openinvest.model.errors import InvestError, UsageError, from_os_error
from openinvest.model.messages import PROGRAM, Flag, Message, speaking
from openinvest.operations.failures import failure_of


def main() -> None:
    """Run the command line of this process, and exit with its code."""
    if sys.stdout is None:  # it was closed before we started
        sys.stdout = io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting threads costs more than they save
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding none reads every package
    gc.set_threshold(3_000_000)  # most commands end before garbage matters; see `Call.stay_up`
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


def run(arguments: Sequence[str]) -> int:
    """Run a command line in this process and return its exit code."""
    call = Call(json="--json" in arguments, table="--table" in arguments)
    call.typed_homes = _homes_in(arguments)
    if call.typed_homes:
        call.unparsed_home = call.typed_homes[-1]
    with speaking(lambda: call.wording):
        return _run(call, arguments)


def _homes_in(arguments: Sequence[str]) -> tuple[str, ...]:
    """Find each `--home` before the line is parsed, since help and errors are in its language."""
    homes = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word == "--home":
            homes.append(next(words, ""))
        elif word.startswith("--home="):
            homes.append(word.removeprefix("--home="))
    return tuple(filter(None, homes))


def _run(call: Call, arguments: Sequence[str]) -> int:
    try:
        code = build(call).main(arguments, prog_name=PROGRAM, standalone_mode=False)
    except typer.TyperException as error:
        return _fail(call, misused(error.format_message(), getattr(error, "ctx", None)), EXIT_USAGE)
    except UsageError as error:
        return _fail(call, error, EXIT_USAGE)
    except typer.Abort:
        return _fail(call, InvestError(Message("cancelled")), EXIT_FAILED)
    except Exception as error:
        if call.debug:
            raise
        return _fail(call, _explained(error), EXIT_FAILED)
    return code or call.exit_code


def _explained(error: Exception) -> InvestError:
    if isinstance(error, InvestError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    return InvestError(
        Message("unexpected {kind}: {error}", kind=type(error).__name__, error=error),
        Message(
            "This is a fault in openinvest. Run the command again with {flag} to see where.",
            flag=Flag("debug"),
        ),
    )


def _fail(call: Call, error: InvestError, code: int) -> int:
    """Show an error, and give back the exit code."""
    if not call.for_people and call.print_failure(failure_of(error)):
        return code
    from rich.console import Console

    from openinvest.cli.tables import spaced, text

    console = Console(stderr=True, soft_wrap=True)
    console.print(spaced(text(Message("Error:"), "bold red"), error.message))
    if error.hint:
        console.print(text(error.hint))
    return code
