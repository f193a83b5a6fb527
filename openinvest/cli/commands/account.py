"""Reading the books."""

from typing import Annotated

from typer import Option

from openinvest.cli import flags
from openinvest.cli.call import Call
from openinvest.cli.registry import Task, command

Year = Annotated[int | None, Option(metavar="YEAR", help="Only this calendar year.")]


@command("status", Task.LOOK, "status")
def status(call: Call, as_of: flags.AsOf = None) -> None:
    """Show what you hold and what it is worth."""
    from openinvest.services.valuation.status import status

    call.show(status(call.workspace, as_of), "status.status")


@command("performance", Task.LOOK, "performance --from 2024-01-01 --by month")
def performance(
    call: Call,
    start: flags.Start = None,
    end: flags.End = None,
    by: Annotated[str | None, Option(metavar="holding|month|year", help="Break it down.")] = None,
    year_days: Annotated[
        str, Option(metavar="NUMBER", help="XIRR's year; 365 matches spreadsheets.")
    ] = "365.25",
) -> None:
    """Show TWR, XIRR, drawdown and the benchmark."""
    from openinvest.services.valuation.performance import performance

    result = performance(call.workspace, start=start, end=end, year_days=year_days, by=by)
    call.show(result, "performance.performance")


@command("history", Task.LOOK, "history -n 20 --symbol AAPL")
def history(
    call: Call,
    n: Annotated[int, Option("-n", "--limit", metavar="ROWS", help="0 for all.")] = 10,
    symbol: flags.AnySymbol = None,
    action: Annotated[str | None, Option(metavar="ACTION", help="Such as buy or dividend.")] = None,
    account: Annotated[str | None, Option(metavar="LABEL", help="Only this account.")] = None,
    start: flags.Start = None,
    end: flags.End = None,
) -> None:
    """List what was recorded, newest first."""
    from openinvest.services.valuation.history import history

    rows = history(
        call.workspace, n, symbol=symbol, action=action, account=account, start=start, end=end
    )
    call.show(rows, "books.history")


@command("gains", Task.LOOK, "gains --year 2024 --method fifo")
def gains(
    call: Call,
    year: Year = None,
    method: Annotated[
        str, Option(metavar="average|fifo", help="How sales are costed.")
    ] = "average",
    symbol: flags.AnySymbol = None,
    as_of: flags.AsOf = None,
) -> None:
    """Show realised and unrealised gains, by lot."""
    from openinvest.services.valuation.gains import gains

    call.show(
        gains(call.workspace, year=year, method=method, symbol=symbol, as_of=as_of), "books.gains"
    )


@command("income", Task.LOOK, "income --year 2024")
def income(
    call: Call, year: Year = None, symbol: flags.AnySymbol = None, as_of: flags.AsOf = None
) -> None:
    """Show dividends and interest, by month and symbol."""
    from openinvest.services.valuation.income import income

    call.show(income(call.workspace, year=year, symbol=symbol, as_of=as_of), "books.income")
