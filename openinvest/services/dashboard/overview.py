"""The account at a glance: its status, and the daily curves behind its returns."""

import calendar
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from openinvest.calc.valuation.returns import percent
from openinvest.calc.valuation.track import DAYS_A_YEAR, Track
from openinvest.model.errors import InvestError, Problem
from openinvest.model.market import Floats
from openinvest.model.money import ZERO, rounded
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.breakdown import Breakdown, breakdown
from openinvest.services.valuation.performance import Performance, performance_of
from openinvest.services.valuation.status import Status, status_of

PERIODS = ("1m", "3m", "ytd", "1y", "3y", "5y", "all")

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
    """A part of total assets, in the base currency. Only a holding has a `symbol`."""

    label: str
    symbol: str | None
    value: Decimal
    weight_pct: float | None


@dataclass(frozen=True, slots=True)
class YearReturns:
    """`months` are January to December; None is a month outside the account's life."""

    total: Breakdown
    months: list[Breakdown | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """`performance` and `curves` cover `period`; `years`, newest first, the whole history.

    `periods` are the ones that the history is long enough for.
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


def overview(
    workspace: Workspace, period: str = "all", as_of: date | str | None = None
) -> Overview:
    """From stored prices, writing nothing. `period` is one of `PERIODS`."""
    portfolio = PortfolioManager(workspace).read(as_of)
    period = period.strip().lower()
    returns = performance_of(portfolio, start=period_start(period, portfolio.day))
    status = status_of(workspace, portfolio)
    born = status.performance.since or portfolio.day
    parts = _parts(portfolio)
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
        by_holding=_slices(portfolio, [(p.label, p.symbol, p.value) for p in parts]),
        by_kind=_slices(portfolio, [(p.kind, None, p.value) for p in parts]),
        by_currency=_slices(portfolio, [(p.currency, None, p.value) for p in parts]),
        years=_years(portfolio),
        problems=list(dict.fromkeys([*status.problems, *returns.problems])),
    )


def period_start(period: str, day: date) -> date | None:
    """The first day of a period that ends on `day`; None for `all`."""
    if period not in PERIODS:
        raise InvestError(f"{period[:20]!r} is not a period", f"Use one of {', '.join(PERIODS)}.")
    if period not in _MONTHS:
        if period == "ytd":
            return date(day.year, 1, 1)
        return None
    year, month = divmod(day.year * 12 + day.month - 1 - _MONTHS[period], 12)
    last = calendar.monthrange(year, month + 1)[1]
    return date(year, month + 1, min(day.day, last)) + timedelta(days=1)


def _curves(portfolio: Portfolio, returns: Performance) -> Curves | None:
    track = returns.track
    nav = portfolio.nav
    if track is None or nav is None or len(track.days) < 2:
        return None
    paid_in = np.cumsum(nav.track.net_flows)[nav.track.days.searchsorted(track.days, "right") - 1]
    peaks = np.maximum.accumulate(np.maximum(track.index, 1.0))
    return Curves(
        days=[date.fromordinal(day) for day in track.days.tolist()],
        value=_listed(track.values),
        paid_in=_listed(paid_in),
        twr=_listed((track.index - 1) * 100),
        benchmark=_benchmark(portfolio, track, returns.benchmark.symbol)
        if returns.benchmark
        else None,
        drawdown=_listed((track.index / peaks - 1) * 100),
    )


def _benchmark(portfolio: Portfolio, track: Track, symbol: str) -> list[float]:
    levels = portfolio.quotes.total_returns(symbol).at(track.days)
    return _listed((levels / levels[0] - 1) * 100)


def _listed(values: Floats) -> list[float]:
    return [round(value, 2) + 0.0 for value in values.tolist()]


@dataclass(frozen=True, slots=True)
class _Part:
    label: str
    symbol: str | None
    kind: str
    currency: str
    value: Decimal | None


def _parts(portfolio: Portfolio) -> list[_Part]:
    appraisal = portfolio.appraise()
    return [
        *(
            _Part(h.symbol, h.symbol, h.instrument.kind, h.instrument.currency, h.value_base)
            for h in appraisal.holdings
        ),
        *(_Part("Cash", None, "cash", c.currency, c.value_base) for c in appraisal.cash),
        *(_Part("On order", None, "fund", o.currency, o.value_base) for o in appraisal.pending),
    ]


def _slices(
    portfolio: Portfolio, parts: list[tuple[str, str | None, Decimal | None]]
) -> list[Slice]:
    """Parts of one name are added up, and the largest comes first."""
    total = portfolio.appraise().total
    sums = dict[tuple[str, str | None], Decimal]()
    for label, symbol, value in parts:
        sums[label, symbol] = sums.get((label, symbol), ZERO) + (value or ZERO)
    return [
        Slice(
            label, symbol, rounded(value), percent(float(value / total), 6) if total > 0 else None
        )
        for (label, symbol), value in sorted(sums.items(), key=lambda item: -item[1])
        if rounded(value)
    ]


def _years(portfolio: Portfolio) -> list[YearReturns]:
    months = {row.period: row for row in breakdown(portfolio, "month", None, DAYS_A_YEAR)}
    return [
        YearReturns(year, [months.get(f"{year.period}-{month:02}") for month in range(1, 13)])
        for year in reversed(breakdown(portfolio, "year", None, DAYS_A_YEAR))
    ]
