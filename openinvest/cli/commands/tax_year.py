"""`gains` and `income`, which can print CSV, and need not list the lots still held."""

from collections.abc import Iterable
from dataclasses import replace

from typer import echo

from openinvest.cli.call import Call
from openinvest.cli.running import Values, perform
from openinvest.model.errors import Problem, UsageError, with_remedy
from openinvest.model.messages import Flag, Message
from openinvest.operations.operation import Operation
from openinvest.services.valuation.gains import Gains


def gains(call: Call, operation: Operation, values: Values) -> None:
    """Show the gains. CSV, and the table of a period, list the lots still held only if asked."""
    _require_one_format(call, values)
    result, view = perform(call, operation, values)
    has_period = result.year or result.start or result.end
    sales_only = (values["csv"] or (has_period and call.for_people)) and not values["unrealized"]
    if sales_only:
        result = replace(result, problems=_about_sales(result))
    if values["csv"]:
        from openinvest.services.valuation.tax_csv import gains_csv

        _print_csv(call, gains_csv(result, unrealized=not sales_only), result.problems)
    elif sales_only:
        call.show(result, "books.sales")
    else:
        call.show(result, view)


def income(call: Call, operation: Operation, values: Values) -> None:
    """Show the income, or print each payment as CSV."""
    _require_one_format(call, values)
    result, view = perform(call, operation, values)
    if values["csv"]:
        from openinvest.services.valuation.tax_csv import income_csv

        _print_csv(call, income_csv(result), result.problems)
    else:
        call.show(result, view)


def _require_one_format(call: Call, values: Values) -> None:
    if values["csv"] and call.json:
        reason = Message("{flag} does not go with {other}", flag=Flag("csv"), other=Flag("json"))
        raise UsageError(reason, Message("Choose one."))


def _about_sales(result: Gains) -> list[Problem]:
    """Leave out the problems of holdings that had no sale, and of gains that are not shown."""
    sold = {lot.symbol for lot in result.realized}
    unknown = {lot.symbol for lot in result.realized if lot.gain_base is None}
    unsold = {lot.symbol for lot in result.unrealized} - sold
    return [
        problem
        for problem in result.problems
        if problem.symbol not in unsold
        and (problem.code != "unknown_gain" or problem.symbol in unknown)
    ]


def _print_csv(call: Call, text: str, problems: Iterable[Problem]) -> None:
    call.print_text(text.removesuffix("\n"))
    for problem in problems:
        echo(with_remedy(problem.message, problem.hint), err=True)
