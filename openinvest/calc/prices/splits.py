"""Stock splits: the factor between two days, and how a provider's list meets the ledger's."""

import math
from collections.abc import Sequence
from datetime import date
from fractions import Fraction

import numpy as np

from openinvest.calc.prices.series import Series
from openinvest.model.market import Days, Floats, PriceSeries

Split = tuple[date, float]
"""The first day of trading in new units, and the new units for each old one."""
SAME_SPLIT_DAYS = 14
"""Brokers book a split up to this long from its ex-date."""
_SAME_RATIO = 0.005
_TELLING_RATIO = math.log(1.24)
_NEARBY_DAYS = 7
_MOST_OLD_UNITS = 20


def factor_between(splits: Sequence[Split], since: date, until: date = date.max) -> float:
    """Work out how many units of `until` one unit of `since` is. Either day may be the earlier."""
    if until < since:
        return 1 / factor_between(splits, until, since)
    return math.prod((ratio for day, ratio in splits if since < day <= until), start=1.0)


def later_splits(splits: Sequence[Split], days: Days) -> Floats:
    """Multiply, for each day, the ratios of the splits after it."""
    factors = np.ones(len(days))
    for day, ratio in splits:
        factors[days < day.toordinal()] *= ratio
    return factors


def in_old_units(prices: Series, splits: Sequence[Split]) -> Series:
    """Undo the splits in prices per unit after all of them, to give each as it was traded."""
    if not splits:
        return prices
    return prices.times(later_splits(splits, prices.days))


def in_new_units(prices: Series, splits: Sequence[Split]) -> Series:
    """Restate prices as they were traded per unit after all of the splits."""
    if not splits:
        return prices
    return prices.times(1 / later_splits(splits, prices.days))


def as_traded(stored: PriceSeries, closes: Floats) -> Series:
    """Undo the provider's own splits in one of its columns, for a reader who has no ledger."""
    return Series.of(stored.days, closes * later_splits(stored.splits, stored.days))


def is_near(one: date, other: date) -> bool:
    """Tell whether two days are close enough to be two records of one split."""
    return abs((one - other).days) <= SAME_SPLIT_DAYS


def is_same_ratio(one: float, other: float) -> bool:
    """Tell whether two ratios differ by no more than a provider's rounding."""
    return math.isclose(one, other, rel_tol=_SAME_RATIO)


def is_companys_ratio(ratio: float) -> bool:
    """Tell a ratio that a company would declare, as 3 for 2 or 3% more, from one such as 1.324.

    A provider lists a spin-off or a rights issue as a split, by whatever the price fell.
    """
    if ratio < 1:
        return True
    declared = (float(Fraction(ratio).limit_denominator(_MOST_OLD_UNITS)), round(ratio, 2))
    is_in_thirds = round(ratio % 1, 3) in (0.333, 0.667)
    return is_in_thirds or any(abs(ratio - each) < 5e-5 for each in declared)


def is_recorded(split: Split, recorded: Sequence[Split]) -> bool:
    """Tell whether a list has this split, on about that day and at about that ratio."""
    return _twin(split, recorded) is not None


def all_splits(provider: Sequence[Split], ledger: Sequence[Split]) -> list[Split]:
    """Join the provider's splits and the ledger's, counting each once, oldest first.

    One that both list is the ledger's, which dates the change of units. Where they give different
    ratios for about the same day, the provider's is the one by which the price moved.
    """
    listed = [_twin(split, ledger) or split for split in provider]
    return sorted([*listed, *_unlisted(ledger, provider)])


def reflected_splits(
    closes: Series, provider: Sequence[Split], ledger: Sequence[Split], trades: Series
) -> list[Split]:
    """List the splits that a provider's closes are adjusted for.

    The provider's own come first; one that the ledger has too takes the ledger's date. Then come
    those that only the ledger lists, where the closes or the prices paid (`trades`) show that they
    were adjusted for.
    """
    found = []
    for split in provider:
        day, _ = _twin(split, ledger) or split
        found.append((day, split[1]))
    for split in sorted(_unlisted(ledger, provider), reverse=True):
        earlier = max((day.toordinal() for day, _ in ledger if day < split[0]), default=0)
        undone = closes.times(later_splits(found, closes.days))
        if _is_adjusted_for(undone, split, trades, earlier):
            found.append(split)
    return found


def _twin(split: Split, others: Sequence[Split]) -> Split | None:
    for other in others:
        if is_near(split[0], other[0]) and is_same_ratio(split[1], other[1]):
            return other
    return None


def _unlisted(ledger: Sequence[Split], provider: Sequence[Split]) -> list[Split]:
    """Pick the ledger's splits near which the provider lists none."""
    return [split for split in ledger if not any(is_near(split[0], day) for day, _ in provider)]


def _is_adjusted_for(closes: Series, split: Split, trades: Series, since: int) -> bool:
    """Judge by the step across the split, else a trade before it, else the last close's day."""
    day = split[0].toordinal()
    size = math.log(split[1])
    after = int(closes.days.searchsorted(day))
    has_later_close = after < len(closes)
    if abs(size) < _TELLING_RATIO or not after:
        return has_later_close
    if has_later_close and closes.days[after] - closes.days[after - 1] <= _NEARBY_DAYS:
        step = math.log(closes.values[after - 1] / closes.values[after])
        return abs(step) < abs(step - size)
    near_a_close = trades.days - closes.dated_at(trades.days) <= _NEARBY_DAYS
    usable = np.flatnonzero(near_a_close & (trades.days < day) & (trades.days >= since))
    if not len(usable):
        return has_later_close
    last = usable[-1]
    gap = math.log(trades.values[last] / closes.at(trades.days)[last])
    return abs(gap - size) < abs(gap)
