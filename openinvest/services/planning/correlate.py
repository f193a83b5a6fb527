"""`correlate`: how symbols have moved together, measured as the risk gate measures it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations

import numpy as np

from openinvest.model.dates import EARLIEST
from openinvest.model.errors import InvestError, Problem
from openinvest.model.market import Floats
from openinvest.model.money import rounded, rounded_or_none
from openinvest.risk.history import MIN_RETURNS, Levels, correlations, daily_returns
from openinvest.risk.spelling import listing
from openinvest.services.books.holdings import holding_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market, refresh_stale
from openinvest.services.books.workspace import Workspace

MAX_SYMBOLS = 100
_DAYS = {"d": 1, "w": 7, "wk": 7, "m": 30.4375, "mo": 30.4375, "y": 365.25}
_FETCH_SECONDS = 15.0


@dataclass(frozen=True, slots=True)
class Pair:
    """`days` is how many daily returns the two share. Under 20 returns there is no figure."""

    a: str
    b: str
    correlation: Decimal | None
    weekly_correlation: Decimal | None
    days: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Correlations:
    """Of daily total returns in the base currency. `pairs` come most correlated first."""

    status: str = "ok"
    base_currency: str
    period: str
    start: date
    end: date
    symbols: list[str]
    correlation_matrix: dict[str, dict[str, Decimal | None]]
    pairs: list[Pair]
    average_correlation: Decimal | None
    volatility_pct: dict[str, Decimal | None]
    unavailable: list[str]
    complete: bool
    problems: list[Problem] = field(default_factory=list)


def correlate(
    workspace: Workspace,
    symbols: str | Sequence[str] | None = None,
    period: str = "6mo",
    *,
    as_of: date | str | None = None,
) -> Correlations:
    """`symbols` may be separated by commas, and default to the holdings."""
    portfolio = PortfolioManager(workspace).read(as_of)
    names = _symbols(portfolio, symbols)
    start = _start(period, portfolio.day)
    sources = filter(None, (portfolio.instrument(name).price_symbol for name in names))
    currencies = {portfolio.quotes.quote_currency(name) for name in names} - {"", portfolio.base}
    wanted = (dict.fromkeys(sources, start), dict.fromkeys(sorted(currencies), start))
    fetched = refresh_stale(workspace, *wanted, budget_seconds=_FETCH_SECONDS)
    portfolio = replace(portfolio, market=open_market(workspace))
    history = {name: _levels(portfolio, name, start) for name in names}
    known = {name: each for name, each in history.items() if each.days.size > MIN_RETURNS}
    problems = [_lack(portfolio, name, history[name], start) for name in names if name not in known]
    if len(known) < 2:
        raise InvestError("; ".join(each.message for each in problems), problems[0].hint)
    returns = daily_returns(list(known.values()))
    matrix = correlations(returns)
    listed = list(known)
    pairs = _pairs(listed, returns, matrix, daily_returns([_weekly(v) for v in known.values()]))
    figures = [pair.correlation for pair in pairs if pair.correlation is not None]
    problems += _stale(portfolio, known)
    return Correlations(
        base_currency=portfolio.base,
        period=period,
        start=date.fromordinal(min(int(each.days[0]) for each in known.values())),
        end=date.fromordinal(max(int(each.days[-1]) for each in known.values())),
        symbols=listed,
        correlation_matrix={
            a: {b: rounded_or_none(matrix[i, j], 4) for j, b in enumerate(listed)}
            for i, a in enumerate(listed)
        },
        pairs=pairs,
        average_correlation=rounded(sum(figures) / len(figures), 4) if figures else None,
        volatility_pct={
            name: rounded_or_none(each.volatility and each.volatility * 100)
            for name, each in known.items()
        },
        unavailable=[name for name in names if name not in known],
        complete=len(known) == len(names) and len(figures) == len(pairs),
        problems=[*portfolio.problems, *problems, *fetched],
    )


def _symbols(portfolio: Portfolio, given: str | Sequence[str] | None) -> list[str]:
    text = given if isinstance(given, str) else ",".join(given or ())
    held = [each.symbol for each in portfolio.appraise().holdings]
    typed = map(holding_symbol, re.findall(r"[^,，;\s]+", text))
    names = list(dict.fromkeys(s if s in held else listing(s) for s in typed)) or held
    if not 2 <= len(names) <= MAX_SYMBOLS:
        message = f"correlation needs 2 to {MAX_SYMBOLS} symbols, not {len(names)}"
        raise InvestError(message, "Name them: --symbols SPY,TLT,GLD.")
    return names


def _start(period: str, end: date) -> date:
    text = period.strip().lower()
    if text in ("ytd", "max"):
        if text == "ytd":
            return date(end.year - 1, 12, 31)
        return EARLIEST
    match = re.fullmatch(r"([1-9][0-9]{0,3}) ?([a-z]+)", text)
    if not match or match[2] not in _DAYS:
        raise InvestError(f"{period[:40]!r} is not a period", "Use 90d, 6mo, 1y, ytd or max.")
    return end - timedelta(min(round(int(match[1]) * _DAYS[match[2]]), (end - EARLIEST).days))


def _levels(portfolio: Portfolio, symbol: str, start: date) -> Levels:
    series = portfolio.quotes.total_returns(symbol)
    inside = (series.days >= start.toordinal()) & (series.values > 0)
    return Levels(series.days[inside], series.values[inside])


def _weekly(levels: Levels) -> Levels:
    """Each week's last level, dated on its Friday."""
    fridays = levels.days + (5 - levels.days) % 7
    last = np.append(fridays[1:] != fridays[:-1], True)
    return Levels(fridays[last], levels.values[last])


def _pairs(names: list[str], returns: Floats, matrix: Floats, by_week: Floats) -> list[Pair]:
    weekly = correlations(by_week)
    known = np.isfinite(returns)
    pairs = [
        Pair(
            names[i],
            names[j],
            rounded_or_none(matrix[i, j], 4),
            rounded_or_none(weekly[i, j], 4),
            int((known[:, i] & known[:, j]).sum()),
        )
        for i, j in combinations(range(len(names)), 2)
    ]
    return sorted(pairs, key=lambda pair: 2 if pair.correlation is None else -pair.correlation)


def _lack(portfolio: Portfolio, symbol: str, levels: Levels, start: date) -> Problem:
    quoted = portfolio.quotes.quote_currency(symbol)
    message = f"{symbol} has {levels.days.size} prices since {start} and needs {MIN_RETURNS + 1}"
    if portfolio.quotes.stored(symbol) and portfolio.quotes.rate(quoted, portfolio.day) is None:
        message = f"{symbol} has no rate from {quoted or 'its currency'} to {portfolio.base}"
    hint = f"Run `openinvest prices refresh {symbol} --since {start}`, or lengthen --period."
    return Problem("no_history", message, hint, symbol=symbol)


def _stale(portfolio: Portfolio, history: dict[str, Levels]) -> list[Problem]:
    last = {symbol: date.fromordinal(int(each.days[-1])) for symbol, each in history.items()}
    hint = "Run `openinvest prices refresh`."
    return [
        Problem("stale_price", f"{symbol}'s prices end on {day}", hint, symbol=symbol)
        for symbol, day in last.items()
        if (portfolio.day - day).days > portfolio.settings.price_stale_days
    ]
