"""A track's returns as results state them: in percent, each with the reason when it is withheld."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from openinvest.calc.prices.series import Series
from openinvest.calc.valuation.track import DAYS_A_YEAR, Track
from openinvest.calc.valuation.xirr import xirr_roots
from openinvest.model.money import rounded

MIN_XIRR_DAYS = 30


@dataclass(frozen=True, slots=True)
class MoneyWeighted:
    """`rate` is None, and `note` says why, unless exactly one rate fits."""

    rate: float | None
    note: str | None = None
    roots: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class SameDeposits:
    """The account had every flow bought or sold the benchmark at that day's close instead."""

    value: Decimal
    difference: Decimal
    xirr: float | None


@dataclass(frozen=True, slots=True)
class Benchmark:
    """Total return in the base currency. `excess` and `difference` are the account's lead."""

    symbol: str
    window: str
    return_same_window: float
    excess: float
    beat_days_pct: float | None
    same_deposits: SameDeposits


def percent(fraction: float, places: int = 2) -> float:
    return round(float(fraction) * 100, places) + 0.0


def money_weighted(
    track: Track, year_days: float = DAYS_A_YEAR, final: float | None = None
) -> MoneyWeighted:
    flows = track.cash_flows(final)
    dated = [day for day, amount in flows if abs(amount) >= 0.005]
    if (dated and 0 < (max(dated) - min(dated)).days < MIN_XIRR_DAYS) or len(track.days) == 1:
        return MoneyWeighted(
            None, f"withheld: under {MIN_XIRR_DAYS} days is too short to annualise"
        )
    roots = tuple(percent(root) for root in xirr_roots(flows, year_days))
    if not roots:
        return MoneyWeighted(None, "undefined: no rate fits these flows (no root)")
    if len(roots) > 1:
        rates = " and ".join(f"{root:g}%" for root in roots)
        return MoneyWeighted(None, f"more than one rate fits these flows: {rates}", roots)
    return MoneyWeighted(roots[0], None, roots)


def against_benchmark(
    track: Track, symbol: str, levels: Series, window: str, year_days: float = DAYS_A_YEAR
) -> Benchmark:
    """`levels` must have a value on the track's first day."""
    level = levels.at(track.days)
    own = level[-1] / level[0] - 1
    ours = np.diff(np.log(track.index[track.trading]))
    theirs = np.diff(np.log(level[track.trading]))
    value = float((track.net_flows / level).sum() * level[-1])
    same = SameDeposits(
        rounded(value),
        rounded(float(track.values[-1])) - rounded(value),
        money_weighted(track, year_days, value).rate,
    )
    beaten = percent((ours > theirs + 1e-12).mean()) if len(ours) else None
    return Benchmark(symbol, window, percent(own, 4), percent(track.twr() - own, 4), beaten, same)
