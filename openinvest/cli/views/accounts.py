"""The accounts, and changes to them, drawn for a terminal."""

from typing import TYPE_CHECKING

from rich.console import Console

from openinvest.cli.tables import Figures, amount, cash, full_stop, pairs, say, table
from openinvest.model.messages import Command, Joined, Message, Text, listed

if TYPE_CHECKING:
    from openinvest.services.accounts.declaring import Declared
    from openinvest.services.accounts.listing import AccountLine, AccountList

_NO_ACCOUNT = Message("(no account)")
_TAX = {"deferred": Message("tax-deferred"), "exempt": Message("tax-exempt")}
_METHODS = {"average": Message("average cost"), "fifo": Message("FIFO")}


def declared(console: Console, result: "Declared") -> None:
    """Say what changed in accounts.md."""
    console.print(full_stop(result.summary))


def accounts(console: Console, result: "AccountList") -> None:
    """List the accounts, and the labels that are none."""
    if result.accounts:
        _values(console, result)
    else:
        add = Command("account add", "NAME")
        say(console, Message("No account is declared. {add} declares one.", add=add))
    if result.undeclared_labels:
        labels = Message(
            "Labels in use but not declared: {labels}. See {adopt}.",
            labels=listed(result.undeclared_labels, 12),
            adopt=Command("account adopt"),
        )
        say(console, labels)


def _values(console: Console, result: "AccountList") -> None:
    base = result.base_currency
    headings = [
        Message("Account"),
        Message("Owner"),
        Message("Traits"),
        Figures(Message("Cash")),
        Figures(Message("Value ({currency})", currency=base)),
    ]
    rows = [
        (each.name, each.owner or "", _traits(each), _cash(each), amount(each.value, base))
        for each in result.accounts
    ]
    if result.undeclared_value != 0:
        rows.append((_NO_ACCOUNT, "", Joined("", []), "", amount(result.undeclared_value, base)))
    console.print(table("", headings, rows))
    totals: list[tuple[str, object]] = [(Message("Total assets"), cash(result.total_assets, base))]
    if any(each.outside for each in result.accounts):
        totals.append((Message("Net worth"), cash(result.net_worth, base)))
    console.print()
    console.print(pairs(totals))


def _cash(line: "AccountLine") -> str:
    return "\n".join(cash(balance, code) for code, balance in line.cash.items())


def _traits(line: "AccountLine") -> Text:
    traits = [_TAX.get(line.tax), _METHODS.get(line.method or "")]
    if line.outside:
        traits.append(Message("outside"))
    if line.margin:
        traits.append(Message("margin"))
    if line.pool:
        traits.append(Message("pool {pool}", pool=line.pool))
    if line.closed:
        traits.append(Message("closed {day}", day=line.closed))
    return listed(filter(None, traits))
