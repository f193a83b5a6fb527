"""Running an operation for the command line: its progress bar, its prompt and its exit code."""

import inspect
import os.path
import shutil
from collections.abc import Mapping
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from openinvest.cli.call import EXIT_FAILED, EXIT_REFUSED, Call
from openinvest.cli.wrapping import wrapped
from openinvest.model.errors import InvestError
from openinvest.model.messages import Joined, Message, listed
from openinvest.operations.argument import Door
from openinvest.operations.binding import Request, bind
from openinvest.operations.older_keys import WithOlderKeys, older_keys
from openinvest.operations.operation import Operation
from openinvest.operations.reminding import Reminded, with_reminders

if TYPE_CHECKING:
    from rich.console import Console

    from openinvest.services.books.workspace import Workspace

Values = Mapping[str, Any]


def run_and_show(call: Call, operation: Operation, values: Values) -> None:
    """Run an operation and show its result, with what is remembered about its subject."""
    result, view = perform(call, operation, values)
    answer = with_reminders(call.workspace, operation.name, values, result)
    if not call.for_people and (older := older_keys(result)):
        call.print_json(WithOlderKeys(answer, older))
    elif isinstance(answer, Reminded):
        call.show(answer, partial(_draw_reminded, view))
    else:
        call.show(result, view)


def _draw_reminded(view: str, console: "Console", answer: Reminded) -> None:
    from openinvest.cli.views.notebook.brief import reminders

    resolve_name(f"openinvest.cli.views.{view}")(console, answer.result)
    reminders(console, answer.memory)


def open_workspace(call: Call, operation: Operation) -> "Workspace":
    """Open the call's home for an operation. One that only looks loads the books once."""
    if operation.only_looks:
        call.workspace = call.workspace.loading_once()
    return call.workspace


def perform(call: Call, operation: Operation, values: Values) -> tuple[Any, str]:
    """Run an operation, set the exit code, and give its result and the name of its view."""
    request = bind(operation, Door.CLI, values)
    open_workspace(call, operation)
    try:
        result = _with_progress(call, operation, request)
    except InvestError as error:
        answers = ask_what_it_lacks(call, error, values)
        if not answers:
            raise
        return perform(call, operation, {**values, **answers})
    if getattr(result, "status", None) == "refused":
        call.exit_code = EXIT_REFUSED
    elif operation.failed and operation.failed(result):
        call.exit_code = EXIT_FAILED
    return result, request.view


def named_homes(call: Call, values: Values) -> list["Workspace"]:
    """Open the homes of a command that takes `--home` more than once, or else the usual one.

    They may stand before the command's name or after. What is said of them all is then in the
    language of the first.
    """
    from openinvest.services.books.workspace import Workspace

    given = (*call.typed_homes, call.home, *(values["home"] or ()))
    named = [each for each in dict.fromkeys(given) if each]
    if not named:
        return [Workspace(None, offline=call.offline)]
    # Unlike Path's, this leaves an unknown ~user alone, so that only that home fails.
    roots = [os.path.abspath(os.path.expanduser(each)) for each in named]  # noqa: PTH100, PTH111
    homes = [Workspace(root, offline=call.offline) for root in roots]
    call.wording = homes[0].wording
    return homes


def ask_what_it_lacks(call: Call, error: InvestError, values: Values) -> dict[str, str]:
    """Ask for the currency or the account that an error wants, if a person is there to say."""
    if _currency_is_all_it_lacks(call, error, values):
        return {"currency": _ask_currency(call, values)}
    if not call.can_ask or "account" not in values or values["account"]:
        return {}
    from openinvest.calc.ledger.account_choice import AccountNeeded

    if not isinstance(error, AccountNeeded):
        return {}
    choices = wrapped(
        Message("The accounts to choose from are {names}.", names=listed(error.candidates)),
        shutil.get_terminal_size().columns - 1,
        break_on_hyphens=False,
    )
    question = Joined("\n", [choices, Message("Which account?")])
    return {"account": call.ask(question, error.require_candidate)}


def _with_progress(call: Call, operation: Operation, request: Request) -> Any:
    if not operation.progress:
        return request.service(call.workspace, **request.arguments)
    with call.progress(operation.progress) as progress:
        if "progress" in inspect.signature(request.service).parameters:
            return request.service(call.workspace, **request.arguments, progress=progress)
        return request.service(call.workspace, **request.arguments)


def _currency_is_all_it_lacks(call: Call, error: InvestError, values: Values) -> bool:
    could_be_given = "currency" in values and not values["currency"]
    if not call.can_ask or not could_be_given or not values.get("symbol"):
        return False
    from openinvest.services.books.holdings import CurrencyNeeded

    return isinstance(error, CurrencyNeeded)


def _ask_currency(call: Call, values: Values) -> str:
    from openinvest.services.books.holdings import quoted_in

    question = Message("Which currency does {symbol} trade in?", symbol=values["symbol"].upper())
    return call.ask(question, quoted_in)
