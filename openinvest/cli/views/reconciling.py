"""A statement beside the books, drawn for a terminal."""

from decimal import Decimal
from typing import TYPE_CHECKING

from rich.console import Console

from openinvest.cli.tables import Figures, amount, quantity, say, show_problems, spaced, table, text
from openinvest.model.messages import Message

if TYPE_CHECKING:
    from openinvest.services.reconciling.service import Compared, Reconciliation


def reconciled(console: Console, result: "Reconciliation") -> None:
    """Show each figure, then each difference's cause and remedy, and end with the verdict."""
    headings = [
        result.account or Message("Holding"),
        Figures(Message("Statement")),
        Figures(Message("Books")),
        Figures(Message("Difference")),
    ]
    console.print(table("", headings, map(_cells, result.rows)))
    for row in result.rows:
        if row.cause:
            console.print()
            console.print(spaced(text(_name(row), "bold"), row.cause))
        if row.command:
            console.print(text(f"  {row.command}"), soft_wrap=True)
    show_problems(console, result.problems)
    console.print()
    say(console, result.verdict, "bold green" if result.agrees else "bold red")


def _cells(row: "Compared") -> list[object]:
    def shown(size: Decimal | None) -> str:
        if row.is_cash:
            return amount(size, row.subject)
        return quantity(size)

    difference = text("")
    if row.difference:
        difference = text(shown(row.difference), "red")
    return [_name(row), shown(row.stated), shown(row.booked), difference]


def _name(row: "Compared") -> str:
    if row.is_cash:
        return Message("{currency} cash", currency=row.subject)
    return row.subject
