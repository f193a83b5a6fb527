"""What moved the holdings between their last two closes."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from openinvest.calc.prices.day_move import DayMove, last_move
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.valuation.appraisal import Appraisal, HoldingValue
from openinvest.model.activity import Action
from openinvest.model.money import ZERO, rounded, tidy

__all__ = ["Attribution", "DayMove", "HoldingReturn", "LeftOut", "attribute", "last_move"]

_PLACES = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class HoldingReturn:
    """`weight` is a fraction of the attributed holdings, at each one's previous close.

    `return_pct`, in the base currency, is exactly `local_return_pct` (in `currency`) plus
    `currency_return_pct`, which takes the cross term.
    """

    symbol: str
    currency: str
    as_of: date
    previous_close_date: date
    weight: Decimal
    return_pct: Decimal
    local_return_pct: Decimal
    currency_return_pct: Decimal
    contribution_pp: Decimal
    vs_benchmark_pp: Decimal | None
    change_base: Decimal
    notes: list[str]


@dataclass(frozen=True, slots=True)
class LeftOut:
    symbol: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Attribution:
    """`portfolio_return_pct` is exactly the sum of the contributions; cash is no part of it.

    `as_of` is the day of most holdings' last close. `holdings` come largest contribution first.
    """

    as_of: date | None
    portfolio_return_pct: Decimal | None
    change_base: Decimal | None
    benchmark_symbol: str | None
    benchmark_return_pct: Decimal | None
    benchmark_as_of: date | None
    benchmark_unavailable: str | None
    vs_benchmark_pp: Decimal | None
    holdings: list[HoldingReturn]
    excluded: list[LeftOut]


@dataclass(frozen=True, slots=True)
class _Leg:
    symbol: str
    currency: str
    move: DayMove
    opening: float
    total: float
    local: float


def attribute(appraisal: Appraisal, quotes: Quotes, benchmark: str = "") -> Attribution:
    """Split the day's return of the appraised holdings among them."""
    found = {each.symbol: _leg(each, quotes, appraisal.day) for each in appraisal.holdings}
    legs = [leg for leg in found.values() if isinstance(leg, _Leg)]
    against = last_move(benchmark, quotes, appraisal.day) if benchmark else None
    index = _percent(against.growth - 1) if isinstance(against, DayMove) else None
    opening = math.fsum(leg.opening for leg in legs)
    rows = [_row(leg, leg.opening / opening, index, quotes) for leg in legs]
    total = tidy(sum((row.contribution_pp for row in rows), ZERO)) if rows else None
    days = Counter(row.as_of for row in rows)
    return Attribution(
        as_of=max(days, key=lambda day: (days[day], day), default=None),
        portfolio_return_pct=total,
        change_base=sum((row.change_base for row in rows), ZERO) if rows else None,
        benchmark_symbol=benchmark or None,
        benchmark_return_pct=index,
        benchmark_as_of=against.day if isinstance(against, DayMove) else None,
        benchmark_unavailable=against if isinstance(against, str) else None,
        vs_benchmark_pp=None if total is None or index is None else total - index,
        holdings=sorted(rows, key=lambda row: (-abs(row.contribution_pp), row.symbol)),
        excluded=[LeftOut(symbol, why) for symbol, why in found.items() if isinstance(why, str)],
    )


def _leg(holding: HoldingValue, quotes: Quotes, day: date) -> _Leg | str:
    """Gold held by the gram is quoted in dollars, so its local part is the dollar price's."""
    move = last_move(holding.symbol, quotes, day)
    held_in = holding.instrument.currency
    if isinstance(move, str):
        return move
    rates = _rates(quotes, held_in, move)
    if rates is None:
        return f"no {held_in} to {quotes.base} rate on {move.previous_day}"
    if not holding.value or holding.value < 0:
        return "no value"
    growth = move.growth * rates[1] / rates[0]
    quoted = quotes.quote_currency(holding.symbol)
    quoted_rates = _rates(quotes, quoted, move)
    currency, (first, second) = (quoted, quoted_rates) if quoted_rates else (held_in, rates)
    opening = float(holding.value) / move.growth * rates[0]
    return _Leg(holding.symbol, currency, move, opening, growth - 1, growth * first / second - 1)


def _rates(quotes: Quotes, currency: str, move: DayMove) -> tuple[float, float] | None:
    before = quotes.rate(currency, move.previous_day)
    after = quotes.rate(currency, move.day)
    if before and after:
        return (before, after)
    return None


def _row(leg: _Leg, weight: float, index: Decimal | None, quotes: Quotes) -> HoldingReturn:
    total = _percent(leg.total)
    local = _percent(leg.local)
    return HoldingReturn(
        symbol=leg.symbol,
        currency=leg.currency,
        as_of=leg.move.day,
        previous_close_date=leg.move.previous_day,
        weight=tidy(rounded(weight, _PLACES + 2)),
        return_pct=total,
        local_return_pct=local,
        currency_return_pct=tidy(total - local),
        contribution_pp=_percent(weight * leg.total),
        vs_benchmark_pp=None if index is None else tidy(total - index),
        change_base=rounded(leg.opening * leg.total),
        notes=_notes(leg.symbol, leg.move, quotes),
    )


def _notes(symbol: str, move: DayMove, quotes: Quotes) -> list[str]:
    """Why the figure may differ from what the user made that day."""
    stored = quotes.stored(symbol)
    since = move.previous_day
    notes = [
        f"went ex-dividend on {day}; the payout is not in its return"
        for day, _ in (stored.dividends if stored else ())
        if since < day <= move.day
    ]
    recent = (
        e.activity for e, _ in quotes.moves(symbol) if since < e.activity.day <= quotes.cutoff
    )
    if any(a.action in (Action.BUY, Action.SELL) for a in recent):
        notes.append(f"was traded after {since}; its weight is that of the units held now")
    return notes


def _percent(fraction: float) -> Decimal:
    return tidy(rounded(fraction * 100, _PLACES))
