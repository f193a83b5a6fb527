"""The accounts side by side, and the net worth that they add up to."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.calc.valuation.totals import total_assets
from openinvest.model.accounts import EVERYTHING
from openinvest.model.errors import Problem
from openinvest.model.money import cash_places, known_total
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.overview import ABOUT_RETURNS
from openinvest.services.valuation.by_account import (
    AccountLine,
    account_lines,
    net_worth,
    net_worth_curve,
)
from openinvest.services.valuation.performance import Performance, performance_of


@dataclass(frozen=True, slots=True, kw_only=True)
class AccountsPage:
    """The accounts `inside` the portfolio and `outside` it. Both are empty if none is declared.

    `returns` are the portfolio's. `worth` is the net worth on each of `days`.
    """

    as_of: date
    base_currency: str
    inside: list[AccountLine]
    outside: list[AccountLine]
    total_assets: Decimal | None
    outside_total: Decimal | None
    net_worth: Decimal | None
    complete: bool
    returns: Performance
    days: list[date]
    worth: list[float]
    problems: list[Problem] = field(default_factory=list)


def accounts_page(workspace: Workspace) -> AccountsPage:
    """Gather the page of accounts from stored prices, writing nothing."""
    portfolio = PortfolioManager(workspace).read()
    lines = account_lines(portfolio, returns=True)
    outside = [line for line in lines if line.outside]
    returns = performance_of(portfolio)
    whole = returns
    if outside:
        whole = performance_of(portfolio.within(EVERYTHING))
    days, worth = _curve(portfolio)
    return AccountsPage(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        inside=[line for line in lines if not line.outside],
        outside=outside,
        total_assets=total_assets(portfolio.appraise()),
        outside_total=known_total([line.value_base for line in outside]),
        net_worth=net_worth(portfolio),
        complete=whole.complete,
        returns=returns,
        days=days,
        worth=worth,
        problems=[each for each in whole.problems if each.code not in ABOUT_RETURNS],
    )


def _curve(portfolio: Portfolio) -> tuple[list[date], list[float]]:
    track = net_worth_curve(portfolio)
    if track is None:
        return [], []
    places = cash_places(portfolio.base)
    days = [date.fromordinal(day) for day in track.days.tolist()]
    return days, [round(value, places) for value in track.values.tolist()]
