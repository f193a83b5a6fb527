"""The account at a glance: its status, and the daily curves behind its returns."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from openinvest.calc.valuation.returns import Benchmark
from openinvest.calc.valuation.track import DAYS_A_YEAR, Track
from openinvest.calc.valuation.weights import weight_pct
from openinvest.memory.books.kept_answers import WantedPrices
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.market import Floats
from openinvest.model.messages import Message, listed
from openinvest.model.money import ZERO, cash_places, round_cash
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.names import holding_name, strategy_or_empty
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.reuse.answers import are_lasting, reused
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.picker import Picker, picker
from openinvest.services.planning.allocation import Allocation, allocation_of
from openinvest.services.planning.goals import GoalProgress, goal_of
from openinvest.services.valuation.breakdown import Breakdown, breakdown
from openinvest.services.valuation.performance import Performance, performance_of
from openinvest.services.valuation.status import Status, status_of

PERIODS = ("1m", "3m", "ytd", "1y", "3y", "5y", "all")

ABOUT_RETURNS = frozenset(("negative_value", "no_benchmark", "stale_benchmark"))
"""The codes of the problems that say nothing of a value, only of its return."""

_MONTHS = {"1m": 1, "3m": 3, "1y": 12, "3y": 36, "5y": 60}


@dataclass(frozen=True, slots=True)
class Curves:
    """One figure for each of `days`. `paid_in` is all money put in so far, less that taken out.

    `twr`, `benchmark` and `drawdown` are in percent, counted from the first of the days.
    """

    days: list[date]
    value: list[float]
    paid_in: list[float]
    twr: list[float]
    benchmark: list[float] | None
    drawdown: list[float]


@dataclass(frozen=True, slots=True)
class Slice:
    """A part of total assets, in the base currency. Only a holding has a `symbol`.

    `name` is that holding's, if it has one.
    `weight_pct` has six decimals, so that it can be shown with fewer.
    """

    label: str
    symbol: str | None
    value: Decimal
    weight_pct: float | None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class YearReturns:
    """A year's returns. `months` are January to December, and None outside the history."""

    total: Breakdown
    months: list[Breakdown | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """The portfolio at a glance.

    `performance` and `curves` cover `period`; `years`, newest first, the whole history.
    `periods` are the ones that the history is long enough for. `only_stated` says that just
    the balances of outside accounts are measured, such as a house's, which have no return.
    `allocations` has one for each dimension in use, asset classes first. Only the whole portfolio
    has a `goal`.
    """

    status: Status
    period: str
    periods: list[str]
    performance: Performance
    curves: Curves | None
    by_holding: list[Slice]
    by_kind: list[Slice]
    by_currency: list[Slice]
    years: list[YearReturns]
    problems: list[Problem] = field(default_factory=list)
    picker: Picker | None = None
    only_stated: bool = False
    allocations: list[Allocation] = field(default_factory=list)
    goal: GoalProgress | None = None


def overview(
    workspace: Workspace,
    period: str = "all",
    as_of: date | str | None = None,
    *,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> Overview:
    """Gather the overview from stored prices, writing nothing. `period` is one of `PERIODS`."""

    def work() -> tuple[Overview, WantedPrices | None]:
        portfolio = PortfolioManager(workspace).read(as_of).of(account, owner)
        page = _overview_of(workspace, portfolio, period, picker(portfolio, account, owner))
        if are_lasting(portfolio.market.problems):
            return page, WantedPrices()
        return page, None

    return reused(workspace, ["overview", period, as_of, account, owner], work)


def _overview_of(
    workspace: Workspace, portfolio: Portfolio, period: str, picked: Picker | None
) -> Overview:
    period = period.strip().lower()
    start = period_start(period, portfolio.day)
    returns = performance_of(portfolio)
    status = status_of(workspace, portfolio, returns)
    if start:
        returns = performance_of(portfolio, start=start)
    born = status.performance.since or portfolio.day
    parts = _parts(portfolio)
    only_stated = _only_stated(portfolio)
    allocations, unread = _allocations(workspace, portfolio)
    goal, unmeasured = _goal(workspace, portfolio)
    problems = list(dict.fromkeys([*status.problems, *returns.problems]))
    for problem in (*unread, *unmeasured):
        if all(problem.message != said.message for said in problems):
            problems.append(problem)
    if only_stated:
        problems = [each for each in problems if each.code not in ABOUT_RETURNS]
    return Overview(
        status=status,
        period=period,
        periods=[
            each
            for each in PERIODS
            if each in ("all", period) or (period_start(each, portfolio.day) or born) > born
        ],
        performance=returns,
        curves=_curves(portfolio, returns),
        by_holding=_by_holding(workspace, portfolio, parts),
        by_kind=_slices(portfolio, [(p.kind, None, p.value) for p in parts]),
        by_currency=_slices(portfolio, [(p.currency, None, p.value) for p in parts]),
        years=_years(portfolio),
        problems=problems,
        picker=picked,
        only_stated=only_stated,
        allocations=allocations,
        goal=goal,
    )


def _allocations(
    workspace: Workspace, portfolio: Portfolio
) -> tuple[list[Allocation], list[Problem]]:
    """Divide the portfolio by each dimension. A broken file of classes is only a problem."""
    try:
        classes = allocation_of(workspace, portfolio)
        others = [allocation_of(workspace, portfolio, by) for by in classes.dimensions[1:]]
    except FileError as error:
        return [], [Problem("classes_unreadable", error.message, error.hint)]
    return [classes, *others], []


def _goal(workspace: Workspace, portfolio: Portfolio) -> tuple[GoalProgress | None, list[Problem]]:
    if portfolio.scope_names:
        return None, []
    try:
        return goal_of(workspace, portfolio), []
    except FileError as error:
        return None, [Problem("goal_not_measured", error.message, error.hint)]


def _only_stated(portfolio: Portfolio) -> bool:
    outside = {each.name for each in portfolio.accounts if each.outside}
    return portfolio.measured <= outside and not any(entry.moves for entry in portfolio.entries)


def period_start(period: str, day: date) -> date | None:
    """Find the first day of a period that ends on `day`; None for `all`."""
    if period not in PERIODS:
        raise InvestError(
            Message("{text!r} is not a period", text=period[:20]),
            Message("Use one of {choices}.", choices=listed(PERIODS)),
        )
    if period == "all":
        return None
    if period == "ytd":
        return date(day.year, 1, 1)
    year, month = divmod(day.year * 12 + day.month - 1 - _MONTHS[period], 12)
    last = calendar.monthrange(year, month + 1)[1]
    return date(year, month + 1, min(day.day, last)) + timedelta(days=1)


def _curves(portfolio: Portfolio, returns: Performance) -> Curves | None:
    track = returns.track
    nav = portfolio.nav
    if track is None or nav is None or len(track.days) < 2:
        return None
    places_in_history = nav.track.days.searchsorted(track.days, "right") - 1
    paid_in = np.cumsum(nav.track.net_flows)[places_in_history]
    decimals = cash_places(portfolio.base)
    peaks = np.maximum.accumulate(np.maximum(track.index, 1.0))
    return Curves(
        days=[date.fromordinal(day) for day in track.days.tolist()],
        value=_figures(track.values, decimals),
        paid_in=_figures(paid_in, decimals),
        twr=_figures((track.index - 1) * 100),
        benchmark=_benchmark(portfolio, track, returns.benchmark),
        drawdown=_figures((track.index / peaks - 1) * 100),
    )


def _benchmark(portfolio: Portfolio, track: Track, against: Benchmark | None) -> list[float] | None:
    if against is None:
        return None
    levels = portfolio.quotes.total_returns(against.symbol).at(track.days)
    return _figures((levels / levels[0] - 1) * 100)


def _figures(values: Floats, decimals: int = 2) -> list[float]:
    return [round(value, decimals) + 0.0 for value in values.tolist()]


@dataclass(frozen=True, slots=True)
class _Part:
    label: str
    symbol: str | None
    kind: str
    currency: str
    value: Decimal | None


def _parts(portfolio: Portfolio) -> list[_Part]:
    appraisal = portfolio.appraise()
    parts = []
    for held in appraisal.holdings:
        about = held.instrument
        parts.append(_Part(held.symbol, held.symbol, about.kind, about.currency, held.value_base))
    for cash in appraisal.cash:
        parts.append(_Part(Message("Cash"), None, "cash", cash.currency, cash.value_base))
    for order in appraisal.pending:
        parts.append(_Part(Message("On order"), None, "fund", order.currency, order.value_base))
    return parts


def _by_holding(workspace: Workspace, portfolio: Portfolio, parts: list[_Part]) -> list[Slice]:
    """Give each holding a slice, with its name where that says more than its symbol."""
    strategy, _ = strategy_or_empty(workspace)
    slices = []
    for each in _slices(portfolio, [(p.label, p.symbol, p.value) for p in parts]):
        name = each.symbol and holding_name(portfolio, strategy, each.symbol)
        if name == each.symbol:
            name = None
        slices.append(replace(each, name=name))
    return slices


def _slices(
    portfolio: Portfolio, parts: list[tuple[str, str | None, Decimal | None]]
) -> list[Slice]:
    """Add up the parts of each name, and put the largest first."""
    total = portfolio.appraise().total
    sums: dict[tuple[str, str | None], Decimal] = {}
    for label, symbol, value in parts:
        sums[label, symbol] = sums.get((label, symbol), ZERO) + (value or ZERO)
    slices = []
    for (label, symbol), value in sorted(sums.items(), key=lambda item: -item[1]):
        shown = round_cash(value, portfolio.base)
        share = weight_pct(value, total, places=6)
        if shown:
            slices.append(Slice(label, symbol, shown, None if share is None else float(share)))
    return slices


def _years(portfolio: Portfolio) -> list[YearReturns]:
    months = {row.period: row for row in breakdown(portfolio, "month", None, DAYS_A_YEAR)}
    return [
        YearReturns(year, [months.get(f"{year.period}-{month:02}") for month in range(1, 13)])
        for year in reversed(breakdown(portfolio, "year", None, DAYS_A_YEAR))
    ]
