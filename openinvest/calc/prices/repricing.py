"""One series of closes for a holding that has been priced in several ways."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from openinvest.calc.ledger.instruments import Instrument, Way
from openinvest.calc.prices.series import Series
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.state import Entry, Move

_SLIP = 30
"""A close this many times a trade's price, or as small a part of it, is in some other unit."""


class Repricing(NamedTuple):
    """A row that changed a holding's pricing. That day's old price was `ratio` times the new."""

    row: Activity
    ratio: float


def ways_used(
    ways: Sequence[Way], closes: Sequence[Series], trades: Series, first_held: date
) -> list[int]:
    """Give, for each way, the index of the one whose `closes` price its period.

    That is the next way's if its own did not work, or if another proxy came on the first day.
    """
    used = list(range(len(ways)))
    for index in reversed(used[:-1]):
        following = ways[index + 1]
        requoted = following.instrument.scale != ways[index].instrument.scale
        was_used = requoted or first_held < following.since
        if not (was_used and _was_working(closes[index], trades, following.since)):
            used[index] = used[index + 1]
    return used


def _was_working(closes: Series, trades: Series, until: date) -> bool:
    """Tell whether a way of pricing gave closes by a day, in the unit of the trades."""
    if not len(closes) or closes.days[0] > until.toordinal():
        return False
    earlier = trades.until(until)
    quoted = closes.at(earlier.days)
    paid = earlier.values[~np.isnan(quoted)]
    quoted = quoted[~np.isnan(quoted)]
    slipped = (quoted > paid * _SLIP) | (paid > quoted * _SLIP)
    return not (len(slipped) and slipped.all())


def spliced(ways: Sequence[Way], closes: Sequence[Series]) -> tuple[Series, list[Repricing]]:
    """Join each way's `closes` for the time that it was in force, and list the steps between them.

    Until a new way has a close, the last one of the old way stands.
    """
    joined = closes[0]
    steps = []
    for way, own in zip(ways[1:], closes[1:], strict=True):
        since = way.since.toordinal()
        old = joined.on(way.since)
        new = own.on(way.since)
        later = _picked(own, own.days > since)
        if new is None:
            joined = _joined(joined.until(way.since), later)
            continue
        first = Series(np.array([since]), np.array([new]), own.dated_at(np.array([since])))
        joined = _joined(_picked(joined, joined.days < since), first, later)
        if way.row and old and new and old != new:
            steps.append(Repricing(way.row, old / new))
    return joined, steps


def in_todays_terms(trades: Series, of: Instrument) -> Series:
    """Quote trades' prices as the holding is quoted now: per unit, or in percent of face value."""
    scales = np.full(len(trades), of.scale)
    for way in of.ways:
        scales[trades.days >= way.since.toordinal()] = way.instrument.scale
    return trades.times(scales / of.scale)


def traded_in(moves: Sequence[tuple[Entry, Move]]) -> str | None:
    """Name the currency that a holding was bought in, if an edit has given its cost another.

    Closes that name no currency are still in that one.
    """
    was_bought = False
    for entry, _ in moves:
        a = entry.activity
        if was_bought and "previous_currency" in a.details:
            return str(a.details["previous_currency"])
        was_bought = was_bought or (a.action is Action.BUY and a.funding is not Funding.EXISTING)
    return None


def _picked(series: Series, which: np.ndarray) -> Series:
    return Series(series.days[which], series.values[which], series.dated[which])


def _joined(*parts: Series) -> Series:
    days = np.concatenate([each.days for each in parts])
    values = np.concatenate([each.values for each in parts])
    return Series(days, values, np.concatenate([each.dated for each in parts]))
