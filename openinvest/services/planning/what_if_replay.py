"""`what_if --replay`: today's holdings through a past period."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from openinvest.calc.planning.scenarios import MAX_GAP_DAYS, growth, held_through
from openinvest.calc.prices.series import Series
from openinvest.model.errors import InvestError, Problem
from openinvest.model.market import Days, Floats
from openinvest.model.messages import Command, Message
from openinvest.model.money import ZERO, as_decimal, round_cash, rounded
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
    scope: list[str] | None = None


@dataclass(frozen=True, slots=True)
class _Part:
    """A holding, or the cash in a currency. No `growth` means no history for the period."""

    name: str
    value: Decimal
    growth: Series | None

    @property
    def after(self) -> Decimal:
        if self.growth is None:
            return self.value
        return self.value * as_decimal(self.growth.values[-1])

    def figures(self, base: str) -> dict[str, Any]:
        found: dict[str, Any] = {
            "cur_value": round_cash(self.value, base),
            "scenario_value": round_cash(self.after, base),
            "delta": round_cash(self.after - self.value, base),
            "return_pct": _return_pct(self.growth),
        }
        if self.growth is None:
            found["unavailable"] = Message("no history for the period")
        return found


def what_if_replay(
    workspace: Workspace,
    period: str,
    as_of: date | str | None = None,
    *,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> Replayed:
    """Run today's holdings through `FROM..TO`, or on to today. Tries to fetch missing history."""
    start, end = _period(workspace, period)
    portfolio = PortfolioManager(workspace).read(as_of).of(account, owner)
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
    return replace(result, problems=result.problems + portfolio.own_problems(fetched))


def replay_of(portfolio: Portfolio, start: date, end: date) -> Replayed:
    """Replay a portfolio that is already read, from stored prices."""
    total = portfolio.appraise().total
    base = portfolio.base
    if total <= 0:
        hint = Message("See {command}.", command=Command("status"))
        raise InvestError(Message("the account has no value to replay"), hint)
    holdings, cash = _parts(portfolio, start, end)
    parts = [*holdings, *cash]
    missing = [part for part in parts if part.growth is None]
    refresh = Command("prices refresh", since=start - timedelta(7))
    hint = Message("Run {command}, or import prices.", command=refresh)
    if not any(part.growth for part in holdings or cash):
        message = Message(
            "nothing that is held has prices from {start} to {end}", start=start, end=end
        )
        raise InvestError(message, hint)
    days, path = held_through(float(total), [(float(p.value), p.growth) for p in parts if p.growth])
    after = sum((part.after for part in parts), ZERO)
    problems = valuation_problems(portfolio)
    for part in missing:
        message = Message(
            "{name} has no history in {base} from {start} to {end}, so it is held flat",
            name=part.name,
            base=base,
            start=start,
            end=end,
        )
        problems.append(Problem("no_history", message, hint))
    return Replayed(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        start=start,
        end=end,
        current_total=round_cash(total, base),
        scenario_total=round_cash(after, base),
        delta=round_cash(after - total, base),
        delta_pct=rounded((after / total - 1) * 100),
        max_drawdown=_drawdown(days, path),
        worst_day=_worst_day(days, path),
        benchmark=_benchmark(portfolio, start, end),
        breakdown={part.name: part.figures(base) for part in holdings},
        cash={part.name: part.figures(base) for part in cash},
        replayed_pct=rounded(100 - sum((part.value for part in missing), ZERO) / total * 100),
        not_replayed=[part.name for part in missing],
        excluded_from_total=excluded_from(portfolio.appraise()),
        complete=is_complete(problems) and not missing,
        problems=problems,
        scope=portfolio.scope_names,
    )


def _parts(portfolio: Portfolio, start: date, end: date) -> tuple[list[_Part], list[_Part]]:
    """List the holdings, and the cash. An open fund order is still money in its currency."""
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
    cash = [
        _Part(currency, value, growth(quotes.rates(currency), start, end))
        for currency, value in money.items()
    ]
    return holdings, cash


def _benchmark(portfolio: Portfolio, start: date, end: date) -> dict[str, Any] | None:
    symbol = portfolio.settings.benchmark_symbol
    if not symbol:
        return None
    levels = portfolio.on(portfolio.today).quotes.total_returns(symbol)
    return {"symbol": symbol, "return_pct": _return_pct(growth(levels, start, end))}


def _return_pct(grown: Series | None) -> Decimal | None:
    if grown is None:
        return None
    return rounded((grown.values[-1] - 1) * 100)


def _period(workspace: Workspace, text: str) -> tuple[date, date]:
    first, dots, last = text.partition("..")
    if not dots:
        message = Message("{text!r} is not a period", text=text[:40])
        raise InvestError(message, Message("Write it as 2020-02-19..2020-03-23."))
    start = workspace.day(first, Message("the start"))
    end = workspace.day(last.strip() or None, Message("the end"))
    if start >= end:
        message = Message("the period starts on {start} and ends on {end}", start=start, end=end)
        raise InvestError(message, Message("Put the earlier first."))
    return start, end


def _drawdown(days: Days, path: Floats) -> dict[str, Any]:
    falls = path / np.maximum.accumulate(path) - 1
    trough = int(falls.argmin())
    pct = rounded(falls[trough] * 100)
    if not trough:
        return {"pct": pct, "peak": None, "trough": None}
    peak = int(path[: trough + 1].argmax())
    return {
        "pct": pct,
        "peak": date.fromordinal(int(days[peak])),
        "trough": date.fromordinal(int(days[trough])),
    }


def _worst_day(days: Days, path: Floats) -> dict[str, Any] | None:
    if len(path) < 2 or path.min() <= 0:
        return None
    returns = path[1:] / path[:-1] - 1
    at = int(returns.argmin())
    return {"date": date.fromordinal(int(days[at + 1])), "pct": rounded(returns[at] * 100)}
