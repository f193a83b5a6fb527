"""`account list`: each account's traits, cash and value, and the labels that nobody declared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.replay import in_order
from openinvest.model.accounts import EVERYTHING, UNDECLARED, Account, Accounts, Scope, label_key
from openinvest.model.activity import Activity
from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Message, Text, listed
from openinvest.model.money import cash_text, round_cash, units_text
from openinvest.model.state import LedgerState
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class AccountLine:
    """One account. `value` is in the base currency, and None if a part of it cannot be valued."""

    name: str
    owner: str | None
    tax: str
    outside: bool
    margin: bool
    pool: str | None
    method: str | None
    closed: date | None
    was: list[str]
    unlabelled: bool
    cash: dict[str, Decimal]
    holdings: list[str]
    value: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class AccountList:
    """The declared accounts. `undeclared_value` is what lies in none of them."""

    as_of: date
    base_currency: str
    accounts: list[AccountLine]
    undeclared_labels: list[str]
    undeclared_value: Decimal | None
    total_assets: Decimal
    net_worth: Decimal
    complete: bool
    problems: list[Problem] = field(default_factory=list)


def list_accounts(workspace: Workspace, as_of: date | str | None = None) -> AccountList:
    """List the accounts with their cash and value, from stored prices."""
    portfolio = reading.read(workspace, as_of)
    everything = portfolio.within(EVERYTHING)
    accounts = portfolio.accounts
    lines = [_line(portfolio, account) for account in accounts]
    labels = undeclared_labels(portfolio.activities, accounts)
    problems = valuation_problems(everything)
    if accounts:
        problems += undeclared_money(portfolio.states[UNDECLARED], labels)
    return AccountList(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        accounts=lines,
        undeclared_labels=labels,
        undeclared_value=_value(portfolio, UNDECLARED),
        total_assets=round_cash(portfolio.appraise().total, portfolio.base),
        net_worth=round_cash(everything.appraise().total, portfolio.base),
        complete=is_complete(problems),
        problems=problems,
    )


def undeclared_labels(activities: Sequence[Activity], accounts: Accounts) -> list[str]:
    """List the labels in use that name no account, each once and as it was first spelt."""
    labels = (label for a in in_order(activities) for label in (a.account, a.to_account))
    return new_names(labels, accounts)


def new_names(labels: Iterable[str], accounts: Accounts) -> list[str]:
    """Pick the labels that name no account. Those that differ in case or spacing are one."""
    found: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if label.strip() and not accounts.find(label):
            found.setdefault(label_key(label), " ".join(label.split()))
    return list(found.values())


def contents(state: LedgerState) -> Text:
    """Word the cash, units and open orders in an account. That is empty if it has none."""
    cash = [cash_text(amount, code) for code, amount in state.cash.items() if amount]
    held = [
        Message("{units} {symbol}", units=units_text(each.units), symbol=each.symbol)
        for each in state.positions.values()
        if each.units
    ]
    orders = [
        Message("an open order for {symbol}", symbol=each.symbol)
        for each in state.pending_fund_orders()
    ]
    return listed([*cash, *held, *orders], 6)


def undeclared_money(pot: LedgerState, labels: Sequence[str]) -> list[Problem]:
    """Report what lies in no declared account, if anything does."""
    held = contents(pot)
    if not held:
        return []
    message = Message("This is in no declared account: {held}", held=held)
    hint = Message(
        "{command} shows what giving it to an account would change.",
        command=Command("account adopt", unlabelled="NAME"),
    )
    if labels:
        hint = Message(
            "{command} declares the labels in use: {labels}.",
            command=Command("account adopt"),
            labels=listed(labels, 8),
        )
    return [Problem("undeclared_money", message, hint)]


def _line(portfolio: Portfolio, account: Account) -> AccountLine:
    state = portfolio.states[account.name]
    return AccountLine(
        name=account.name,
        owner=account.owner or None,
        tax=account.tax,
        outside=account.outside,
        margin=account.margin,
        pool=account.pool or None,
        method=account.method or None,
        closed=account.closed,
        was=list(account.was),
        unlabelled=account.unlabelled,
        cash={code: round_cash(amount, code) for code, amount in state.cash.items() if amount},
        holdings=[symbol for symbol, each in state.positions.items() if each.units],
        value=_value(portfolio, account.name),
    )


def _value(portfolio: Portfolio, name: str) -> Decimal | None:
    appraisal = portfolio.within(Scope(frozenset([name]))).appraise()
    if appraisal.missing_rates or any(each.value_base is None for each in appraisal.holdings):
        return None
    return round_cash(appraisal.total, portfolio.base)
