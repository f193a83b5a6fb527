"""`what_if --replay`: today's holdings through a past period."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from openinvest.calc.planning.scenarios import MAX_GAP_DAYS, growth, held_through
from openinvest.calc.prices.series import Series
from openinvest.model.errors import InvestError, Problem
from openinvest.model.market import Days, Floats
from openinvest.model.money import ZERO, rounded, rounded_or_none
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market, refresh_stale
from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.what_if import excluded_from

_FETCH_SECONDS = 15.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Replayed:
    """Today's values, grown by total returns in the base currency from one close to another.

    What `not_replayed` names has no history for the period and stays at today's value;
    `replayed_pct` is the share of the account that does have one.
    """

    status: str = "ok"
    as_of: date
    base_currency: str
    start: date
    end: date
    current_total: Decimal
    scenario_total: Decimal
    delta: Decimal
    delta_pct: Decimal
    max_drawdown: dict[str, Any]
    worst_day: dict[str, Any] | None
    benchmark: dict[str, Any] | None
    breakdown: dict[str, dict[str, Any]]
    cash: dict[str, dict[str, Any]]
    replayed_pct: Decimal
    not_replayed: list[str]
    excluded_from_total: list[str]
    complete: bool
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Part:
    """A holding, or the cash in a currency. No `growth` means no history for the period."""

    name: str
    value: Decimal
    growth: Series | None

    @property
    def after(self) -> Decimal:
        factor = self.growth.values[-1] if self.growth else 1
        return self.value * Decimal(f"{factor:.15g}")

    def figures(self) -> dict[str, Any]:
        found = {"cur_value": rounded(self.value), "scenario_value": rounded(self.after)}
        found["delta"] = rounded(self.after - self.value)
        if self.growth is None:
            return found | {"return_pct": None, "unavailable": "no history for the period"}
        return found | {"return_pct": rounded((self.growth.values[-1] - 1) * 100)}


def what_if_replay(workspace: Workspace, period: str, as_of: date | str | None = None) -> Replayed:
    """`period` is `FROM..TO`; without TO it runs to today. Tries to fetch missing history."""
    start, end = _period(workspace, period)
    portfolio = PortfolioManager(workspace).read(as_of)
    symbols, currencies = portfolio.wanted_prices()
    held = {each.instrument.price_symbol for each in portfolio.appraise().holdings}
    held.add(portfolio.settings.benchmark_symbol)
    first = start - timedelta(MAX_GAP_DAYS)
    fetched = refresh_stale(
        workspace,
        {symbol: min(day, first) for symbol, day in symbols.items() if symbol in held},
        {currency: min(day, first) for currency, day in currencies.items()},
        budget_seconds=_FETCH_SECONDS,
    )
    result = replay_of(replace(portfolio, market=open_market(workspace)), start, end)
    return replace(result, problems=result.problems + fetched)


def replay_of(portfolio: Portfolio, start: date, end: date) -> Replayed:
    """The same for an account already read, from stored prices."""
    total = portfolio.appraise().total
    quotes = portfolio.on(portfolio.today).quotes
    if total <= 0:
        raise InvestError("the account has no value to replay", "See `openinvest status`.")
    holdings, cash = _parts(portfolio, start, end)
    parts = [*holdings, *cash]
    missing = [part for part in parts if part.growth is None]
    hint = f"Run `openinvest prices refresh --since {start - timedelta(7)}`, or import prices."
    if not any(part.growth for part in holdings or cash):
        raise InvestError(f"nothing that is held has prices from {start} to {end}", hint)
    days, path = held_through(float(total), [(float(p.value), p.growth) for p in parts if p.growth])
    after = sum((part.after for part in parts), ZERO)
    problems = valuation_problems(portfolio)
    for part in missing:
        message = f"{part.name} has no history in {portfolio.base} from {start} to {end}"
        problems.append(Problem("no_history", f"{message}, so it is held flat", hint))
    symbol = portfolio.settings.benchmark_symbol
    yardstick = growth(quotes.total_returns(symbol), start, end) if symbol else None
    earned = rounded_or_none((yardstick.values[-1] - 1) * 100 if yardstick else None)
    return Replayed(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        start=start,
        end=end,
        current_total=rounded(total),
        scenario_total=rounded(after),
        delta=rounded(after - total),
        delta_pct=rounded((after / total - 1) * 100),
        max_drawdown=_drawdown(days, path),
        worst_day=_worst_day(days, path),
        benchmark={"symbol": symbol, "return_pct": earned} if symbol else None,
        breakdown={part.name: part.figures() for part in holdings},
        cash={part.name: part.figures() for part in cash},
        replayed_pct=rounded(100 - sum((part.value for part in missing), ZERO) / total * 100),
        not_replayed=[part.name for part in missing],
        excluded_from_total=excluded_from(portfolio.appraise()),
        complete=is_complete(problems) and not missing,
        problems=problems,
    )


def _parts(portfolio: Portfolio, start: date, end: date) -> tuple[list[_Part], list[_Part]]:
    """An open fund order is still money, and counts with its currency."""
    appraisal = portfolio.appraise()
    quotes = portfolio.on(portfolio.today).quotes
    money: dict[str, Decimal] = {}
    for each in (*appraisal.cash, *appraisal.pending):
        if each.value_base:
            money[each.currency] = money.get(each.currency, ZERO) + each.value_base
    holdings = [
        _Part(each.symbol, each.value_base, growth(quotes.total_returns(each.symbol), start, end))
        for each in appraisal.holdings
        if each.value_base is not None
    ]
    return holdings, [_Part(c, v, growth(quotes.rates(c), start, end)) for c, v in money.items()]


def _period(workspace: Workspace, text: str) -> tuple[date, date]:
    first, dots, last = text.partition("..")
    if not dots:
        raise InvestError(f"{text[:40]!r} is not a period", "Write it as 2020-02-19..2020-03-23.")
    start = workspace.day(first, "the start")
    end = workspace.day(last.strip() or None, "the end")
    if start >= end:
        raise InvestError(
            f"the period starts on {start} and ends on {end}", "Put the earlier first."
        )
    return start, end


def _drawdown(days: Days, path: Floats) -> dict[str, Any]:
    falls = path / np.maximum.accumulate(path) - 1
    trough = int(falls.argmin())
    ends = (int(path[: trough + 1].argmax()), trough)
    peak, low = (date.fromordinal(int(days[at])) if trough else None for at in ends)
    return {"pct": rounded(falls[trough] * 100), "peak": peak, "trough": low}


def _worst_day(days: Days, path: Floats) -> dict[str, Any] | None:
    if len(path) < 2 or path.min() <= 0:
        return None
    returns = path[1:] / path[:-1] - 1
    at = int(returns.argmin())
    return {"date": date.fromordinal(int(days[at + 1])), "pct": rounded(returns[at] * 100)}
