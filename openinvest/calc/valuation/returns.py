"""A track's returns as results state them: in percent, each with the reason when it is withheld."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from openinvest.calc.prices.series import Series
from openinvest.calc.valuation.track import DAYS_A_YEAR, Track
from openinvest.calc.valuation.xirr import xirr_roots
from openinvest.model.messages import Message, listed
from openinvest.model.money import round_cash, rounded

MIN_XIRR_DAYS = 30
_NO_DECIMALS = 2.0**52
"""A float this large is a whole number already."""


@dataclass(frozen=True, slots=True)
class MoneyWeighted:
    """The money-weighted `rate`. Unless exactly one fits it is None, and `note` says why."""

    rate: float | None
    note: str | None = None
    roots: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class SameDeposits:
    """The portfolio, had every flow bought or sold the benchmark at that day's close instead."""

    value: Decimal
    difference: Decimal
    xirr: float | None


@dataclass(frozen=True, slots=True)
class Benchmark:
    """Total return in the base currency. `excess` and `difference` are the portfolio's lead."""

    symbol: str
    window: str
    return_same_window: float
    excess: float
    beat_days_pct: float | None
    same_deposits: SameDeposits


def percent(fraction: float, places: int = 2) -> float:
    """Turn a fraction into a rounded percentage."""
    in_percent = float(fraction) * 100
    if not math.isfinite(in_percent) or abs(in_percent) >= _NO_DECIMALS:
        return in_percent
    return float(rounded(in_percent, places))


def money_weighted(
    track: Track, year_days: float = DAYS_A_YEAR, final: float | None = None
) -> MoneyWeighted:
    """Work out a track's XIRR, optionally as if it had ended at the value `final`."""
    flows = track.cash_flows(final)
    dated = [day for day, amount in flows if abs(amount) >= 0.005]
    if (dated and 0 < (max(dated) - min(dated)).days < MIN_XIRR_DAYS) or len(track.days) == 1:
        note = Message("withheld: under {days} days is too short to annualise", days=MIN_XIRR_DAYS)
        return MoneyWeighted(None, note)
    roots = tuple(percent(root) for root in xirr_roots(flows, year_days))
    if not roots:
        return MoneyWeighted(None, Message("undefined: no rate fits these flows (no root)"))
    if len(roots) > 1:
        rates = [f"{root:g}%" for root in roots]
        note = Message(
            "more than one rate fits these flows: {rates} and {last}",
            rates=listed(rates[:-1]),
            last=rates[-1],
        )
        return MoneyWeighted(None, note, roots)
    return MoneyWeighted(roots[0], None, roots)


def against_benchmark(
    track: Track,
    symbol: str,
    levels: Series,
    window: str,
    year_days: float = DAYS_A_YEAR,
    base: str = "USD",
) -> Benchmark:
    """Compare a track with a benchmark's `levels`, which must have a value on its first day.

    Money is rounded to the minor unit of `base`.
    """
    level = levels.at(track.days)
    own = level[-1] / level[0] - 1
    value = float((track.net_flows / level).sum() * level[-1])
    theirs = round_cash(value, base)
    ours = round_cash(float(track.values[-1]), base)
    same = SameDeposits(theirs, ours - theirs, money_weighted(track, year_days, value).rate)
    our_steps = np.diff(np.log(track.index[track.trading]))
    their_steps = np.diff(np.log(level[track.trading]))
    beaten = None
    if len(our_steps):
        beaten = percent((our_steps > their_steps + 1e-12).mean())
    return Benchmark(symbol, window, percent(own, 4), percent(track.twr() - own, 4), beaten, same)
