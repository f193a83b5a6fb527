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
from openinvest.model.messages import Command, Counted, Flag, Joined, Message
from openinvest.model.money import rounded, rounded_or_none
from openinvest.risk.history import MIN_RETURNS, Levels, correlations, daily_returns
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market, refresh_stale
from openinvest.services.books.symbols import symbols_of
from openinvest.services.books.workspace import Workspace

MAX_SYMBOLS = 100
_DAYS = {"d": 1, "w": 7, "wk": 7, "m": 30.4375, "mo": 30.4375, "y": 365.25}
_FETCH_SECONDS = 15.0


@dataclass(frozen=True, slots=True)
class Pair:
    """How two symbols moved together. `days` counts the returns they share; under 20 give none."""

    a: str
    b: str
    correlation: Decimal | None
    weekly_correlation: Decimal | None
    days: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Correlations:
    """Correlations of daily total returns in the base currency. `pairs` come highest first."""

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
    """Correlate symbols, which may be separated by commas, and default to the holdings."""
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
        raise InvestError(Joined("; ", (each.message for each in problems)), problems[0].hint)
    returns = daily_returns(list(known.values()))
    matrix = correlations(returns)
    listed = list(known)
    pairs = _pairs(listed, returns, matrix, daily_returns([_weekly(v) for v in known.values()]))
    figures = [pair.correlation for pair in pairs if pair.correlation is not None]
    average = None
    if figures:
        average = rounded(sum(figures) / len(figures), 4)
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
        average_correlation=average,
        volatility_pct={
            name: rounded_or_none(each.volatility and each.volatility * 100)
            for name, each in known.items()
        },
        unavailable=[name for name in names if name not in known],
        complete=len(known) == len(names) and len(figures) == len(pairs),
        problems=[*portfolio.problems, *problems, *fetched],
    )


def _symbols(portfolio: Portfolio, given: str | Sequence[str] | None) -> list[str]:
    if not isinstance(given, str):
        given = ",".join(given or ())
    typed = re.findall(r"[^,，;\s]+", given)
    names = list(dict.fromkeys(map(symbols_of(portfolio).resolve, typed)))
    if not names:
        names = [each.symbol for each in portfolio.appraise().holdings]
    if not 2 <= len(names) <= MAX_SYMBOLS:
        message = Message(
            "correlation needs 2 to {most} symbols, not {count}", most=MAX_SYMBOLS, count=len(names)
        )
        hint = Message("Name them: {flag}.", flag=Flag("symbols", "SPY,TLT,GLD"))
        raise InvestError(message, hint)
    return names


def _start(period: str, end: date) -> date:
    text = period.strip().lower()
    if text == "ytd":
        return date(end.year - 1, 12, 31)
    if text == "max":
        return EARLIEST
    match = re.fullmatch(r"([1-9][0-9]{0,3}) ?([a-z]+)", text)
    if not match or match[2] not in _DAYS:
        message = Message("{text!r} is not a period", text=period[:40])
        raise InvestError(message, Message("Use 90d, 6mo, 1y, ytd or max."))
    days = round(int(match[1]) * _DAYS[match[2]])
    return end - timedelta(min(days, (end - EARLIEST).days))


def _levels(portfolio: Portfolio, symbol: str, start: date) -> Levels:
    series = portfolio.quotes.total_returns(symbol)
    inside = (series.days >= start.toordinal()) & (series.values > 0)
    return Levels(series.days[inside], series.values[inside])


def _weekly(levels: Levels) -> Levels:
    """Keep each week's last level, dated on its Friday."""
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
    return sorted(pairs, key=lambda pair: (pair.correlation is None, -(pair.correlation or 0)))


def _lack(portfolio: Portfolio, symbol: str, levels: Levels, start: date) -> Problem:
    """Say why a symbol has too little history: it lacks prices, or a rate to convert them at."""
    quotes = portfolio.quotes
    base = portfolio.base
    quoted = quotes.quote_currency(symbol)
    if not quotes.stored(symbol) or quotes.rate(quoted, portfolio.day) is not None:
        message: str = Counted(
            "{symbol} has {count} price since {start} and needs {least}",
            "{symbol} has {count} prices since {start} and needs {least}",
            levels.days.size,
            symbol=symbol,
            start=start,
            least=MIN_RETURNS + 1,
        )
    elif quoted:
        message = Message(
            "{symbol} has no rate from {quoted} to {base}", symbol=symbol, quoted=quoted, base=base
        )
    else:
        message = Message(
            "{symbol} has no rate from its currency to {base}", symbol=symbol, base=base
        )
    hint = Message(
        "Run {command}, or lengthen {flag}.",
        command=Command("prices refresh", symbol, since=start),
        flag=Flag("period"),
    )
    return Problem("no_history", message, hint, symbol=symbol)


def _stale(portfolio: Portfolio, history: dict[str, Levels]) -> list[Problem]:
    hint = Message("Run {command}.", command=Command("prices refresh"))
    problems = []
    for symbol, levels in history.items():
        last = date.fromordinal(int(levels.days[-1]))
        if portfolio.is_stale(last):
            message = Message("{symbol}'s prices end on {day}", symbol=symbol, day=last)
            problems.append(Problem("stale_price", message, hint, symbol=symbol))
    return problems
