"""The day's move: the change between the last two closes, when they do make one day."""

from dataclasses import dataclass
from datetime import date

from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.staleness import is_stale
from openinvest.model.messages import Message

MAX_AGE_DAYS = 10
"""A move that ended longer ago than this is no longer the day's."""
MAX_GAP_DAYS = 14
"""Longer than any exchange's holiday: closes further apart do not make one day's move."""


@dataclass(frozen=True, slots=True)
class DayMove:
    """A symbol's last two closes. `growth` is the later over the earlier, free of splits."""

    day: date
    previous_day: date
    growth: float

    @property
    def change_pct(self) -> float:
        """The move in percent, to four places."""
        return round((self.growth - 1) * 100, 4) + 0.0


def last_move(symbol: str, quotes: Quotes, day: date) -> DayMove | str:
    """Find a symbol's move as of `day`, or the reason why it has none."""
    closes = quotes.prices(symbol).in_units_of(day).until(day)
    if not len(closes):
        quoted = quotes.quote_currency(symbol)
        held = quotes.instrument(symbol).currency
        if quotes.rate(quoted, day, held) is None:
            return Message("no {currency} to {base} rate", currency=quoted, base=held)
    return move_of(closes, day)


def move_of(series: Series, day: date) -> DayMove | str:
    """Find the move as of `day` in a series that is all in one unit, or why there is none."""
    closes = series.until(day)
    if not len(closes):
        return Message("no price")
    if len(closes) < 2 or closes.values[-2] <= 0:
        return Message("under two closes")
    before = date.fromordinal(int(closes.days[-2]))
    last = date.fromordinal(int(closes.days[-1]))
    if is_stale(last, day, MAX_AGE_DAYS):
        return Message(
            "its last close, on {day}, is over {days} days old", day=last, days=MAX_AGE_DAYS
        )
    gap = (last - before).days
    if gap > MAX_GAP_DAYS:
        return Message("its last two closes are {days} days apart", days=gap)
    return DayMove(last, before, float(closes.values[-1] / closes.values[-2]))
