"""Which splits a provider's closes reflect, so that they can be turned back into traded prices."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np

from openinvest.calc.prices.series import Series
from openinvest.model.market import Days, Floats

Split = tuple[date, float]
SAME_SPLIT_DAYS = 14
"""Brokers book a split up to this long from its ex-date."""
_TELLING_RATIO = math.log(1.24)
_NEARBY_DAYS = 7


def later_splits(splits: Sequence[Split], days: Days) -> Floats:
    """For each day, the product of the ratios of the splits after it."""
    factors = np.ones(len(days))
    for day, ratio in splits:
        factors[days < day.toordinal()] *= ratio
    return factors


def is_recorded(split: Split, recorded: Sequence[Split]) -> bool:
    return any(_same(split, other) for other in recorded)


def reflected_splits(
    closes: Series, provider: Sequence[Split], ledger: Sequence[Split], trades: Series
) -> list[Split]:
    """The provider's splits, and those of the ledger that it does not list but did adjust for.

    The provider's come first. One that both list takes the ledger's date, when the units changed.
    `trades` are the prices paid.
    """
    found = [
        (next((own[0] for own in ledger if _same(split, own)), split[0]), split[1])
        for split in provider
    ]
    for split in sorted(ledger, reverse=True):
        listed = any(abs((split[0] - day).days) <= SAME_SPLIT_DAYS for day, _ in provider)
        earlier = max((day.toordinal() for day, _ in ledger if day < split[0]), default=0)
        undone = closes.times(later_splits(found, closes.days))
        if not listed and _is_adjusted_for(undone, split, trades, earlier):
            found.append(split)
    return found


def _same(one: Split, other: Split) -> bool:
    near = abs((one[0] - other[0]).days) <= SAME_SPLIT_DAYS
    return near and math.isclose(one[1], other[1], rel_tol=0.005)


def _is_adjusted_for(closes: Series, split: Split, trades: Series, since: int) -> bool:
    """Judge by the step across the split, else a trade before it, else the last close's day."""
    day = split[0].toordinal()
    size = math.log(split[1])
    after = int(closes.days.searchsorted(day))
    if abs(size) >= _TELLING_RATIO and after:
        if after < len(closes) and closes.days[after] - closes.days[after - 1] <= _NEARBY_DAYS:
            step = math.log(closes.values[after - 1] / closes.values[after])
            return abs(step) < abs(step - size)
        near = trades.days - closes.dated_at(trades.days) <= _NEARBY_DAYS
        usable = np.flatnonzero(near & (trades.days < day) & (trades.days >= since))
        if len(usable):
            gap = math.log(trades.values[usable[-1]] / closes.at(trades.days)[usable[-1]])
            return abs(gap - size) < abs(gap)
    return after < len(closes)
