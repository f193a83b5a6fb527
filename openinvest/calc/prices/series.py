"""A value that holds from each of its days until the next."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from openinvest.model.market import Days, Floats

_NO_VALUE = np.array([np.nan])
_NO_DAY = np.array([0], dtype=np.int64)


@dataclass(frozen=True, slots=True)
class Series:
    """Values by day, each in force until the next.

    `dated` is the day each value was really observed: for a cross rate, its older leg's.
    """

    days: Days
    values: Floats
    dated: Days

    @classmethod
    def of(cls, days: object = (), values: object = ()) -> "Series":
        """Make one from points in any order. NaN is dropped; the later of two on one day wins."""
        at = np.asarray(days, dtype=np.int64)
        of = np.asarray(values, dtype=np.float64)
        known = np.isfinite(of)
        at = at[known]
        of = of[known]
        if (at[1:] <= at[:-1]).any():
            at, last = np.unique(at[::-1], return_index=True)
            of = of[::-1][last]
        return cls(at, of, at)

    def __len__(self) -> int:
        return len(self.days)

    def at(self, days: Days) -> Floats:
        """Give the value in force on each day; NaN before the first."""
        return np.concatenate((self.values, _NO_VALUE))[self._index(days)]

    def dated_at(self, days: Days) -> Days:
        """Give the day on which each day's value was observed; 0 before the first."""
        return np.concatenate((self.dated, _NO_DAY))[self._index(days)]

    def on(self, day: date) -> float | None:
        """Give the value in force on one day."""
        index = int(self.days.searchsorted(day.toordinal(), "right"))
        if index:
            return float(self.values[index - 1])
        return None

    def dated_on(self, day: date) -> date | None:
        """Give the day on which that value was observed."""
        index = int(self.days.searchsorted(day.toordinal(), "right"))
        if index:
            return date.fromordinal(int(self.dated[index - 1]))
        return None

    def until(self, day: date) -> "Series":
        """Cut off the points after a day."""
        end = self.days.searchsorted(day.toordinal(), "right")
        return Series(self.days[:end], self.values[:end], self.dated[:end])

    def times(self, factors: Floats | float) -> "Series":
        """Multiply each value. A point whose factor is NaN is dropped."""
        values = self.values * factors
        known = np.isfinite(values)
        if known.all():
            return Series(self.days, values, self.dated)
        return Series(self.days[known], values[known], self.dated[known])

    def overlaid(self, other: "Series") -> "Series":
        """Join the points of both, `other` winning on a day they share."""
        if not len(other):
            return self
        return Series.of(np.append(self.days, other.days), np.append(self.values, other.values))

    def _index(self, days: Days) -> Days:
        return self.days.searchsorted(days, "right") - 1


def union_of_days(*sets: Days) -> Days:
    """List the days in any of the sets, ascending."""
    days = np.concatenate([np.empty(0, np.int64), *sets])
    if not len(days):
        return days
    first = days.min()
    found: Days = np.flatnonzero(np.bincount(days - first)) + first
    return found
