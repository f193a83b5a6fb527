"""Commands that fill and show the price store."""

from typing import Annotated

from typer import Argument, Option

from openinvest.cli.call import EXIT_FAILED, Call
from openinvest.cli.flags import AnySymbol
from openinvest.cli.registry import Task, command

QuoteUnit = Annotated[
    str | None, Option("--currency", "-c", metavar="CCY", help="As quoted: USD, or GBp for pence.")
]
OneSymbol = Annotated[str, Argument(metavar="SYMBOL", help="Such as AAPL, FUND:110020 or JPY=X.")]
Symbols = Annotated[list[str] | None, Argument(metavar="[SYMBOL]...", show_default=False)]


@command("prices refresh", Task.PRICES, "prices refresh")
def refresh(
    call: Call,
    symbols: Symbols = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Reach back to this day.")] = None,
    full: Annotated[bool, Option("--full", help="Load each history anew.")] = False,
) -> None:
    """Fetch prices and exchange rates.

    With no symbols, fetches all that the portfolio and its benchmark need.
    """
    from openinvest.services.pricing.refreshing import refresh_prices

    with call.progress("Fetching prices") as progress:
        result = refresh_prices(
            call.workspace, symbols or (), since=since, full=full, progress=progress
        )
    call.exit_code = EXIT_FAILED if result.error else 0
    call.show(result, "prices.refreshed")


@command("prices list", Task.PRICES, "prices list")
def list_(call: Call, symbols: Symbols = None) -> None:
    """Show which prices are stored, and how old they are."""
    from openinvest.services.pricing.listing import list_prices

    call.show(list_prices(call.workspace, symbols or ()), "prices.listed")


@command("prices import", Task.PRICES, "prices import SHEL.L.csv --symbol SHEL.L --currency GBp")
def import_(
    call: Call,
    file: Annotated[str, Argument(metavar="FILE", help="A CSV file.")],
    symbol: AnySymbol = None,
    currency: QuoteUnit = None,
    events: Annotated[bool, Option("--events", help="Take only dividends and splits.")] = False,
    adjusted: Annotated[
        bool, Option("--adjusted", help="Close is already adjusted for dividends.")
    ] = False,
) -> None:
    """Store prices from a CSV file.

    Reads one symbol as Yahoo shapes it, a long table of many as Tushare exports it, a list of
    symbols with name, kind and industry, or a fund's holdings with their weights.
    """
    from openinvest.services.pricing.importing import import_prices

    result = import_prices(
        call.workspace, file, symbol, currency=currency, events=events, adjusted=adjusted
    )
    call.show(result, "prices.imported")


@command("prices set", Task.PRICES, "prices set JPY=X 150")
def set_(
    call: Call,
    symbol: OneSymbol,
    price: Annotated[str, Argument(metavar="PRICE", help="As traded that day.")],
    currency: QuoteUnit = None,
    trade_date: Annotated[str | None, Option(metavar="DATE", help="Default: today.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="A note kept on the row.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Show it, but write nothing.")] = False,
) -> None:
    """Type a price or an exchange rate."""
    from openinvest.services.pricing.importing import set_price

    result = set_price(
        call.workspace,
        symbol,
        price,
        currency=currency,
        trade_date=trade_date,
        note=note,
        dry_run=dry_run,
    )
    call.show(result, "prices.typed")


@command("prices forget", Task.PRICES, "prices forget AAPL")
def forget(call: Call, symbol: OneSymbol) -> None:
    """Drop a symbol's fetched and imported prices."""
    from openinvest.services.pricing.importing import forget_prices

    call.show(forget_prices(call.workspace, symbol), "prices.forgotten")


@command("backfill_raw_close", Task.UPKEEP, "backfill_raw_close")
def backfill(
    call: Call,
    symbol: Annotated[
        list[str] | None, Option("--symbols", "--symbol", metavar="A,B", help="Only these.")
    ] = None,
) -> None:
    """Fetch unadjusted closes for price rows that lack them."""
    from openinvest.services.pricing.refreshing import backfill_raw_close

    with call.progress("Fetching prices") as progress:
        symbols = [each for given in symbol or () for each in given.split(",") if each.strip()]
        result = backfill_raw_close(call.workspace, symbols, progress=progress)
    call.exit_code = EXIT_FAILED if result.error else 0
    call.show(result, "prices.refreshed")
