"""What moved the holdings between their last two closes."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.prices.day_move import DayMove, last_move
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.valuation.appraisal import Appraisal, HoldingValue
from openinvest.model.activity import Action
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, round_cash, rounded, tidy

_PLACES = 6


@dataclass(frozen=True, slots=True, kw_only=True)
class HoldingReturn:
    """One holding's part in the day's return.

    `weight` is a fraction of the attributed holdings, at each one's previous close.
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
    """A holding that has no part in the day's return, and why."""

    symbol: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Attribution:
    """The day's return of the holdings, and what each contributed.

    `portfolio_return_pct` is exactly the sum of the contributions; cash is no part of it.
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
    legs = []
    excluded = []
    for holding in appraisal.holdings:
        leg = _leg(holding, quotes, appraisal.day)
        if isinstance(leg, _Leg):
            legs.append(leg)
        else:
            excluded.append(LeftOut(holding.symbol, leg))
    found = _benchmark_alone(benchmark, quotes, appraisal.day, excluded)
    if not legs:
        return found
    index = found.benchmark_return_pct
    opening = math.fsum(leg.opening for leg in legs)
    rows = [_row(leg, leg.opening / opening, index, quotes) for leg in legs]
    total = tidy(sum((row.contribution_pp for row in rows), ZERO))
    if index is not None:
        found = replace(found, vs_benchmark_pp=total - index)
    days = Counter(row.as_of for row in rows)
    return replace(
        found,
        as_of=max(days, key=lambda day: (days[day], day)),
        portfolio_return_pct=total,
        change_base=sum((row.change_base for row in rows), ZERO),
        holdings=sorted(rows, key=lambda row: (-abs(row.contribution_pp), row.symbol)),
    )


def _benchmark_alone(
    benchmark: str, quotes: Quotes, day: date, excluded: list[LeftOut]
) -> Attribution:
    """Start an attribution with the benchmark's move and no holdings."""
    blank = Attribution(
        as_of=None,
        portfolio_return_pct=None,
        change_base=None,
        benchmark_symbol=benchmark or None,
        benchmark_return_pct=None,
        benchmark_as_of=None,
        benchmark_unavailable=None,
        vs_benchmark_pp=None,
        holdings=[],
        excluded=excluded,
    )
    if not benchmark:
        return blank
    move = last_move(benchmark, quotes, day)
    if isinstance(move, str):
        return replace(blank, benchmark_unavailable=move)
    return replace(blank, benchmark_return_pct=_percent(move.growth - 1), benchmark_as_of=move.day)


def _leg(holding: HoldingValue, quotes: Quotes, day: date) -> _Leg | str:
    """Measure one holding's move, or say why it has none.

    Gold held by the gram is quoted in dollars, so its local part is the dollar price's.
    """
    move = last_move(holding.symbol, quotes, day)
    if isinstance(move, str):
        return move
    currency = holding.instrument.currency
    rates = _rates(quotes, currency, move)
    if rates is None:
        return Message(
            "no {currency} to {base} rate on {day}",
            currency=currency,
            base=quotes.base,
            day=move.previous_day,
        )
    if not holding.value or holding.value < 0:
        return Message("no value")
    before, after = rates
    growth = move.growth * after / before
    opening = float(holding.value) / move.growth * before
    quoted = quotes.quote_currency(holding.symbol)
    if quoted_rates := _rates(quotes, quoted, move):
        currency = quoted
        before, after = quoted_rates
    return _Leg(holding.symbol, currency, move, opening, growth - 1, growth * before / after - 1)


def _rates(quotes: Quotes, currency: str, move: DayMove) -> tuple[float, float] | None:
    before = quotes.rate(currency, move.previous_day)
    after = quotes.rate(currency, move.day)
    if before and after:
        return (before, after)
    return None


def _row(leg: _Leg, weight: float, index: Decimal | None, quotes: Quotes) -> HoldingReturn:
    total = _percent(leg.total)
    local = _percent(leg.local)
    lead = None
    if index is not None:
        lead = tidy(total - index)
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
        vs_benchmark_pp=lead,
        change_base=round_cash(leg.opening * leg.total, quotes.base),
        notes=_notes(leg.symbol, leg.move, quotes),
    )


def _notes(symbol: str, move: DayMove, quotes: Quotes) -> list[str]:
    """Say why the figure may differ from what the user made that day."""
    since = move.previous_day
    notes: list[str] = []
    if stored := quotes.stored(symbol):
        notes += [
            Message("went ex-dividend on {day}; the payout is not in its return", day=day)
            for day, _ in stored.dividends
            if since < day <= move.day
        ]
    activities = (entry.activity for entry, _ in quotes.moves(symbol))
    actions = {each.action for each in activities if since < each.day <= quotes.cutoff}
    if actions & {Action.BUY, Action.SELL}:
        notes.append(
            Message("was traded after {day}; its share is that of the units held now", day=since)
        )
    return notes


def _percent(fraction: float) -> Decimal:
    return tidy(rounded(fraction * 100, _PLACES))
