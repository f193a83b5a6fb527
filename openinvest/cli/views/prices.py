"""Terminal views of the price commands."""

from rich.console import Console

from openinvest.cli.tables import money, quantity, table, text
from openinvest.services.pricing.importing import PriceImport, PriceSet, PricesForgotten
from openinvest.services.pricing.listing import PriceList
from openinvest.services.pricing.refreshing import Refresh


def refreshed(console: Console, result: Refresh) -> None:
    if not result.symbols:
        console.print("There is nothing to fetch.")
        return
    rows = [
        (s.symbol, text(s.outcome, "red" if s.error else ""), f"{s.rows:,}", s.last)
        for s in result.symbols
    ]
    title = f"Refreshed {result.refreshed} of {len(result.symbols)}"
    console.print(table(title, ["Symbol", "Outcome", ">Days fetched", "Last"], rows))


def listed(console: Console, result: PriceList) -> None:
    if not result.symbols:
        console.print("No prices. Get some with `prices refresh`, `prices import` or `prices set`.")
        return
    rows = [
        (
            s.symbol,
            money(s.price, 2 if s.price >= 100 else 4) if s.price >= 1 else quantity(s.price),
            s.currency,
            s.first,
            s.last,
            text(f"{s.age_days:,}d{'!' * s.stale}", "yellow" if s.stale else ""),
            f"{s.rows + s.typed:,}",
            s.source,
        )
        for s in result.symbols
    ]
    headings = ["Symbol", ">Price", "Ccy", "First", "Last", ">Age", ">Days", "Source"]
    console.print(table(f"Prices on {result.as_of}", headings, rows))
    if any(s.stale for s in result.symbols):
        console.print(text("An age marked ! is stale.", "dim"))


def imported(console: Console, result: PriceImport) -> None:
    console.print(text(f"Imported {result.content} from {result.file}: {result.rows:,} rows."))
    if result.content in ("prices", "events"):
        headings = ["Symbol", "Currency", ">Days", "First", "Last", ">Dividends", ">Splits"]
        rows = [
            (s.symbol, s.currency, f"{s.rows:,}", s.first, s.last, s.dividends, s.splits)
            for s in result.symbols
        ]
        console.print(table("", headings, rows))


def typed(console: Console, result: PriceSet) -> None:
    price = f"{quantity(result.price)} {result.currency or ''}".strip()
    verb = "Would set" if result.dry_run else "Set"
    console.print(text(f"{verb} {result.symbol} to {price} on {result.trade_date}."))


def forgotten(console: Console, result: PricesForgotten) -> None:
    console.print(text(f"Dropped {result.rows:,} days of {result.symbol}."))
