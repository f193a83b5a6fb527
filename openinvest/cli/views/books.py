"""History, gains and income, drawn for a terminal."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from rich.console import Console

from openinvest.cli.tables import (
    Figures,
    amount,
    amount_change,
    cash,
    cash_change,
    quantity,
    say,
    spaced,
    table,
    text,
)
from openinvest.model.labels import label
from openinvest.model.messages import Command, Flag, Joined, Message, listed, sentences
from openinvest.model.money import units_text

if TYPE_CHECKING:
    from openinvest.services.recording.income_suggest import Suggestion, Suggestions
    from openinvest.services.valuation.gains import Gains, LotGain
    from openinvest.services.valuation.history import History
    from openinvest.services.valuation.income import Income


def history(console: Console, result: "History") -> None:
    """List the ledger's rows."""
    if not result.recent_trades:
        say(console, Message("Nothing recorded matches."))
        return
    headings = [Message("Date"), Message("Id"), Message("What"), Message("Notes")]
    rows = [_history_row(row) for row in result.recent_trades]
    console.print(table("", headings, rows))
    if result.total > len(rows):
        note = Message(
            "{shown} of {total:,} rows; {flag} shows all.",
            shown=len(rows),
            total=result.total,
            flag=Flag("limit", 0),
        )
        say(console, note, "dim")


def gains(console: Console, result: "Gains") -> None:
    """Draw realised and unrealised gains, lot by lot."""
    base = result.base_currency
    method = label(result.method)
    if result.year:
        title = Message("Realised in {year} ({method} cost):", year=result.year, method=method)
    else:
        title = Message("Realised ({method} cost):", method=method)
    _lots(console, title, result.realized, result.realized_total, base)
    title = Message("Unrealised on {day} ({method} cost):", day=result.as_of, method=method)
    _lots(console, title, result.unrealized, result.unrealized_total, base)


def income(console: Console, result: "Income") -> None:
    """Draw income by month and by holding."""
    base = result.base_currency
    say(console, Message("Income after tax: {total}", total=cash(result.total, base)), "bold")
    columns = [
        Figures(Message("Received")),
        Figures(Message("Tax withheld")),
        Figures(Message("In {currency}", currency=base)),
    ]
    groups = {Message("Month"): result.by_month, Message("Holding"): result.by_symbol}
    for heading, group in groups.items():
        rows = [
            (
                row.month or row.symbol or label("cash"),
                _amounts(row.net),
                _amounts(row.tax_withheld),
                amount(row.net_base, base),
            )
            for row in group
        ]
        if rows:
            console.print()
            console.print(table("", [heading, *columns], rows))


def suggestions(console: Console, result: "Suggestions") -> None:
    """List the dividends and splits that the ledger lacks."""
    if not result.suggestions:
        say(console, Message("The ledger has every dividend and split in the price store."))
        return
    headings = [
        Message("Ex-date"),
        Message("Holding"),
        Figures(Message("Held")),
        Message("What"),
        Figures(Message("Before tax")),
    ]
    console.print(table("", headings, map(_suggestion_row, result.suggestions)))
    if result.committed:
        outcome = Message("Booked as {id}.", id=result.id)
    else:
        outcome = Message("Add {flag} to book these.", flag=Flag("commit"))
    tax = Message(
        "The provider knows nothing of tax withheld: {command} adds it.", command=Command("amend")
    )
    say(console, sentences(outcome, tax))


def _history_row(row: Mapping[str, Any]) -> Sequence[object]:
    said = text(row["summary"])
    remarks = [row.get("account"), row.get("note")]
    if row["voided"]:
        said.stylize("strike dim")
        remarks.insert(0, label("undone"))
    risk = row.get("risk")
    if isinstance(risk, dict) and risk.get("override"):
        remarks.append(Message("override: {reason}", reason=risk["override"]))
    return row["trade_date"], row["id"], said, Joined("; ", remarks)


def _lots(
    console: Console, title: str, lots: "Sequence[LotGain]", total: Decimal | None, base: str
) -> None:
    console.print(spaced(text(title, "bold"), cash_change(total, base)))
    headings = [
        Message("Holding"),
        Figures(Message("Units")),
        Message("Bought"),
        Message("Sold"),
        Figures(Message("Days")),
        Figures(Message("Gain")),
        Figures(Message("In {currency}", currency=base)),
    ]
    rows = [
        (
            lot.symbol,
            units_text(lot.units),
            lot.acquired,
            lot.sold or "",
            f"{lot.holding_days:,}",
            cash_change(lot.gain, lot.currency),
            amount_change(lot.gain_base, base),
        )
        for lot in lots
    ]
    if rows:
        console.print(table("", headings, rows))
    console.print()


def _suggestion_row(event: "Suggestion") -> Sequence[object]:
    if event.ratio:
        what = Message("split {ratio:g} for 1", ratio=event.ratio)
    else:
        what = Message("dividend of {amount} a unit", amount=quantity(event.per_unit))
    gross = cash(event.amount, event.currency) if event.amount else ""
    return event.trade_date, event.symbol, quantity(event.units), what, gross


def _amounts(by_currency: Mapping[str, Decimal]) -> str:
    return listed(cash(paid, currency) for currency, paid in by_currency.items() if paid)
