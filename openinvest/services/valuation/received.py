"""What was received: the rows that are income, and the last 30 days of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

from openinvest import moved
from openinvest.model.activity import Action, Activity
from openinvest.model.messages import Message, listed
from openinvest.model.money import (
    ZERO,
    cash_text,
)
from openinvest.services.books.portfolio import Portfolio


@dataclass(frozen=True, slots=True)
class RecentIncome:
    """The last 30 days, by currency."""

    since: date
    dividend: dict[str, Decimal]
    interest: dict[str, Decimal]
    line: str


@moved.portfolio_was_account
def recent_income(portfolio: Portfolio) -> RecentIncome:
    """Add up the dividends and the interest of the last 30 days."""
    since = portfolio.day - timedelta(days=30)
    recent = [a for a in income_activities(portfolio) if a.day >= since]
    dividends = by_currency((a.currency, net_of(a)) for a in recent if a.action is Action.DIVIDEND)
    interest = by_currency((a.currency, net_of(a)) for a in recent if a.action is Action.INTEREST)
    return RecentIncome(since, dividends, interest, _recent_line(dividends, interest))


def _recent_line(dividends: dict[str, Decimal], interest: dict[str, Decimal]) -> Message:
    if dividends and interest:
        return Message(
            "Last 30 days: dividends {dividends}; interest {interest}",
            dividends=_amounts(dividends),
            interest=_amounts(interest),
        )
    if dividends:
        return Message("Last 30 days: dividends {dividends}", dividends=_amounts(dividends))
    if interest:
        return Message("Last 30 days: interest {interest}", interest=_amounts(interest))
    return Message("Last 30 days: no income")


def _amounts(sums: dict[str, Decimal]) -> str:
    return listed(cash_text(amount, currency) for currency, amount in sums.items())


def income_activities(portfolio: Portfolio) -> list[Activity]:
    """List dividends and interest. A bond's accrued interest comes with a sale, goes with a buy."""
    paid = []
    for entry in portfolio.entries:
        a = entry.activity
        if a.accrued:
            received = a.accrued if a.action is Action.SELL else -a.accrued
            interest = Activity(Action.INTEREST, a.day, a.currency, a.symbol, amount=received)
            paid.append(replace(interest, account=entry.account or a.account, id=a.id))
        elif a.action in (Action.DIVIDEND, Action.INTEREST):
            if entry.account not in ("", a.account):
                a = replace(a, account=entry.account)
            paid.append(a)
    return paid


def net_of(a: Activity) -> Decimal:
    """Give a payment after the tax withheld."""
    return a.amount - a.tax_withheld


def by_currency(amounts: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    """Add amounts up, each currency apart."""
    sums: dict[str, Decimal] = {}
    for currency, amount in amounts:
        sums[currency] = sums.get(currency, ZERO) + amount
    return sums
