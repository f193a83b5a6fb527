"""History, gains and income."""

from decimal import Decimal
from typing import TYPE_CHECKING

from rich.console import Console

from openinvest.cli.tables import change, money, quantity, table, text
from openinvest.model.money import cash_text, rounded

if TYPE_CHECKING:
    from openinvest.services.recording.income_suggest import Suggestions
    from openinvest.services.valuation.gains import Gains
    from openinvest.services.valuation.history import History
    from openinvest.services.valuation.income import Income


def history(console: Console, result: "History") -> None:
    if not result.recent_trades:
        console.print(text("Nothing recorded matches."))
        return
    rows = []
    for row in result.recent_trades:
        override = (
            row["risk"].get("override") if isinstance(row.get("risk"), dict) else None
        ) or ""
        remarks = [
            "undone" * row["voided"],
            row.get("account"),
            row.get("note"),
            override and f"override: {override}",
        ]
        said = text(row["summary"], "strike dim" if row["voided"] else "")
        rows.append(
            (row["trade_date"], row["id"], said, "; ".join(map(str, filter(None, remarks))))
        )
    console.print(table("", ["Date", "Id", "What", "Notes"], rows))
    if result.total > len(rows):
        console.print(text(f"{len(rows)} of {result.total:,} rows; -n 0 shows all.", "dim"))


def gains(console: Console, result: "Gains") -> None:
    base = result.base_currency
    sections = (
        (
            f"Realised in {result.year}" if result.year else "Realised",
            result.realized,
            result.realized_total,
        ),
        (f"Unrealised on {result.as_of}", result.unrealized, result.unrealized_total),
    )
    for title, lots, total in sections:
        console.print(text(f"{title} ({result.method} cost): ", "bold") + change(total, f" {base}"))
        rows = [
            (
                lot.symbol,
                quantity(rounded(lot.units, 8 if lot.units < 1 else 4)),
                lot.acquired,
                lot.sold or "",
                f"{lot.holding_days:,}",
                change(lot.gain, f" {lot.currency}"),
                change(lot.gain_base),
            )
            for lot in lots
        ]
        headings = ["Holding", ">Units", "Bought", "Sold", ">Days", ">Gain", f">In {base}"]
        if rows:
            console.print(table("", headings, rows))
        console.print()


def income(console: Console, result: "Income") -> None:
    base = result.base_currency
    console.print(text(f"Income after tax: {cash_text(result.total, base)}", "bold"))
    for label, rows in (("Month", result.by_month), ("Holding", result.by_symbol)):
        cells = [
            (
                row.month or row.symbol or "cash",
                _amounts(row.net),
                _amounts(row.tax_withheld),
                money(row.net_base),
            )
            for row in rows
        ]
        if cells:
            console.print()
            console.print(table("", [label, ">Received", ">Tax withheld", f">In {base}"], cells))


def suggestions(console: Console, result: "Suggestions") -> None:
    rows = [
        (
            each.trade_date,
            each.symbol,
            quantity(each.units),
            f"split {each.ratio:g} for 1"
            if each.ratio
            else f"dividend of {quantity(each.per_unit)} a unit",
            cash_text(each.amount, each.currency) if each.amount else "",
        )
        for each in result.suggestions
    ]
    if not rows:
        console.print(text("The ledger has every dividend and split in the price store."))
        return
    console.print(table("", ["Ex-date", "Holding", ">Held", "What", ">Before tax"], rows))
    done = f"Booked as {result.id}." if result.committed else "Add --commit to book these."
    console.print(text(f"{done} The provider knows nothing of tax withheld: `amend` adds it."))


def _amounts(by_currency: dict[str, Decimal]) -> str:
    return ", ".join(cash_text(amount, code) for code, amount in by_currency.items() if amount)
