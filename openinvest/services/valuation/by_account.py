"""A line for each account, and the net worth that they add up to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.valuation.returns import money_weighted, percent
from openinvest.calc.valuation.totals import left_out, rounded_parts, total_assets, total_cash
from openinvest.calc.valuation.track import Track
from openinvest.model.accounts import UNDECLARED, Account, Scope
from openinvest.model.messages import Message
from openinvest.model.money import ZERO
from openinvest.services.books.portfolio import Portfolio


@dataclass(frozen=True, slots=True, kw_only=True)
class AccountLine:
    """One account, in the base currency. An empty `name` is all that no declared account has.

    `value_base` includes the cash. It leaves out what `excludes` names, and is None if that
    leaves nothing. `twr` and `xirr` are in percent, and None unless they were asked for.
    """

    name: str
    owner: str | None
    tax: str
    outside: bool
    closed: date | None
    cash_base: Decimal | None
    value_base: Decimal | None
    excludes: list[str]
    twr: float | None = None
    xirr: float | None = None

    @property
    def label(self) -> str:
        """What to call it."""
        return account_label(self.name)

    @property
    def is_in_use(self) -> bool:
        """Whether it is open, or has something left in it."""
        return self.closed is None or self.value_base != 0


def account_label(name: str) -> str:
    """Give an account's name, or words for the pot that has none."""
    return name or Message("(no account)")


def account_lines(
    portfolio: Portfolio, *, returns: bool = False, start: date | None = None
) -> list[AccountLine]:
    """Give a line for each account asked about, in the user's order. None declared, none given.

    The lines of the measured accounts add up to `total_assets`, and all of them to `net_worth`,
    to the cent. With `returns`, each account in the portfolio has its own since `start`.
    """
    if not portfolio.accounts:
        return []
    accounts = _asked_about(portfolio)
    alone = {each.name: portfolio.within(Scope(frozenset([each.name]))) for each in accounts}
    exact = {name: own.appraise().total for name, own in alone.items()}
    inside = {name: value for name, value in exact.items() if name in portfolio.measured}
    beyond = {name: value for name, value in exact.items() if name not in inside}
    values = rounded_parts(inside, total_assets(portfolio.appraise()) or ZERO, portfolio.base)
    rest = (net_worth(portfolio) or ZERO) - sum(values.values())
    values |= rounded_parts(beyond, rest, portfolio.base)
    lines = []
    for account in accounts:
        line = _line(account, alone[account.name], values[account.name])
        if returns and not account.outside:
            line = _with_returns(line, alone[account.name], start)
        lines.append(line)
    return lines


def in_use(lines: Iterable[AccountLine]) -> list[AccountLine]:
    """Leave out the accounts that are closed and empty."""
    return [line for line in lines if line.is_in_use]


def net_worth(portfolio: Portfolio) -> Decimal | None:
    """Total the accounts asked about, those outside too. None if nothing held has a value."""
    return total_assets(_with_outside(portfolio).appraise())


def net_worth_excludes(portfolio: Portfolio) -> list[str]:
    """Name the holdings and currencies that the net worth leaves out, for want of a price."""
    return left_out(_with_outside(portfolio).appraise())


def net_worth_curve(portfolio: Portfolio) -> Track | None:
    """Give the net worth on every day so far, as `days` and `values`. None with no history."""
    nav = _with_outside(portfolio).nav
    if nav is None:
        return None
    return nav.track


def _with_outside(portfolio: Portfolio) -> Portfolio:
    scope = portfolio.scope._replace(with_outside=True)
    if portfolio.accounts.measured(scope) == portfolio.measured:
        return portfolio
    return portfolio.within(scope)


def _asked_about(portfolio: Portfolio) -> list[Account]:
    """List the accounts in scope, inside or outside, then the undeclared pot if it has anything."""
    names = _with_outside(portfolio).measured
    accounts = [each for each in portfolio.accounts if each.name in names]
    pot = portfolio.states[UNDECLARED]
    held = [*pot.cash.values(), *(each.units for each in pot.positions.values())]
    if UNDECLARED in names and (any(held) or pot.pending_fund_orders()):
        accounts.append(Account(UNDECLARED))
    return accounts


def _line(account: Account, own: Portfolio, value: Decimal | None) -> AccountLine:
    appraisal = own.appraise()
    if total_assets(appraisal) is None:
        value = None
    cash = value
    if appraisal.holdings or appraisal.pending:
        cash = total_cash(appraisal)
    return AccountLine(
        name=account.name,
        owner=account.owner or None,
        tax=account.tax,
        outside=account.outside,
        closed=account.closed,
        cash_base=cash,
        value_base=value,
        excludes=left_out(appraisal),
    )


def _with_returns(line: AccountLine, own: Portfolio, start: date | None) -> AccountLine:
    if own.nav is None or line.value_base is None:
        return line
    track = own.nav.track.between(start, own.day)
    if not track.invested.any():
        return line
    return replace(line, twr=percent(track.twr()), xirr=money_weighted(track).rate)
