"""What would cover a declared account's shortfall: a transfer from another, or margin."""

from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.account_labels import divided_cash, divided_units
from openinvest.calc.ledger.replay import Replay
from openinvest.model.accounts import UNDECLARED
from openinvest.model.activity import Action
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import ZERO, tidy
from openinvest.model.state import Entry, Fault

_ON_CREDIT = (Action.BUY, Action.WITHDRAW, Action.EXCHANGE)


def ways_to_cover(
    fault: Fault, before: Replay, after: Replay, usual: str, today: date | None
) -> str:
    """Add to the `usual` remedy for an overdraft or an oversale those that accounts allow."""
    return sentences(usual, _transfer(fault, before, after, today), _margin(fault, after))


def _transfer(fault: Fault, before: Replay, after: Replay, today: date | None) -> str:
    """Offer a transfer from an account that can spare it from that day on, change or no change."""
    needed = fault.short
    if fault.code == "overdraft":
        needed = -_least(fault, after, fault.account)
    for name in _sources(fault, after):
        if min(_least(fault, before, name), _least(fault, after, name)) < needed:
            continue
        label = name or _undeclared_label(fault, before, needed)
        if label is None:
            continue
        return Message(
            "To move it from {source}, run {command}.",
            source=label or Message("no account"),
            command=_command(fault, label, needed, today),
        )
    return ""


def _sources(fault: Fault, after: Replay) -> list[str]:
    """List the other open accounts. Money in no account is tried first, and outside ones last."""
    accounts = after.accounts
    involved = {fault.account}
    if fault.activity.to_account:
        involved.add(accounts.name_of(fault.activity.to_account))
    usable = [each for each in accounts if each.closed is None or fault.day <= each.closed]
    usable.sort(key=lambda each: each.outside)
    return [UNDECLARED, *(each.name for each in usable if each.name not in involved)]


def _undeclared_label(fault: Fault, before: Replay, needed: Decimal) -> str | None:
    """Find a label that nobody declared, or the empty one, with enough under it."""
    state = before.states[UNDECLARED]
    if fault.code == "overdraft":
        held = divided_cash(state, fault.subject)
    else:
        held = divided_units(state, fault.subject)
    return next((label for label, size in held.items() if size >= needed), None)


def _command(fault: Fault, source: str, size: Decimal, today: date | None) -> Command:
    flags: dict[str, object] = {"symbol": fault.subject, "units": tidy(size)}
    if fault.code == "overdraft":
        flags = {"currency": fault.subject, "amount": tidy(size)}
    flags |= {"account": source or None, "to_account": fault.account}
    if fault.day != today:
        flags["trade_date"] = fault.day
    return Command("transfer", **flags)


def _least(fault: Fault, replayed: Replay, name: str) -> Decimal:
    """Find the least of what is lacking that an account ends any day with, from the fault's on."""
    balance = ZERO
    by_day = {fault.day: ZERO}
    for part in replayed.parts:
        if part.account == name:
            balance += _change(fault, part)
            by_day[max(part.activity.day, fault.day)] = balance
    return min(by_day.values())


def _change(fault: Fault, part: Entry) -> Decimal:
    if fault.code == "overdraft":
        return sum((amount for currency, amount in part.cash if currency == fault.subject), ZERO)
    return sum((move.units for move in part.moves if move.symbol == fault.subject), ZERO)


def _margin(fault: Fault, after: Replay) -> str:
    """Mention margin where a broker would lend: never in a pension or a tax-free account."""
    account = after.accounts.named(fault.account)
    on_credit = fault.code == "overdraft" and fault.activity.action in _ON_CREDIT
    if not on_credit or account.tax != "taxable":
        return ""
    return Message(
        "If {account} may borrow, give it margin: true in accounts.md.", account=account.name
    )
