"""How severe a macro series' latest change is, and thresholds drawn from its history."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal

import numpy as np

Point = tuple[date, float]
Unit = Literal["percent", "absolute", "bps"]

CALIBRATION_DAYS = 1096
MIN_CHANGES = 30
_PERCENTILES = (90, 98)


@dataclass(frozen=True, slots=True)
class Scale:
    """How one series is read. `warn` and `restrict` are sizes of a change, in `unit`.

    A value is known `lag_days` after its date, and is stale `stale_days` after that.
    """

    unit: Unit = "percent"
    warn: float | None = None
    restrict: float | None = None
    lag_days: int = 0
    stale_days: int = 7


@dataclass(frozen=True, slots=True)
class MacroReading:
    """`state` is pass, warn or restrict; or `stale` or `no_data`, which have no `severity`."""

    name: str
    source: str
    state: str
    severity: int | None
    value: float | None
    date: date | None
    previous: float | None
    change: float | None
    unit: Unit
    warn: float | None
    restrict: float | None

    def describe(self) -> str:
        if self.state == "stale":
            return f"{self.name}'s last value is from {self.date}, too old to grade."
        if self.change is None:
            return f"{self.name} has too little data to measure a change."
        mark = {"percent": "%", "absolute": "", "bps": " bps"}[self.unit]
        moved = f"{self.name} moved {self.change:+.4g}{mark} to {self.value:g} on {self.date}"
        if not self.severity:
            return f"{moved}."
        level = self.restrict if self.severity == 2 else self.warn
        return f"{moved}, past its {self.state} level of {level:g}{mark}."


def published(points: Sequence[Point], scale: Scale, day: date) -> list[Point]:
    """The ascending points that were known by the end of `day`."""
    last = day - timedelta(scale.lag_days)
    return [point for point in points if point[0] <= last]


def read_series(
    name: str, source: str, points: Sequence[Point], scale: Scale, day: date
) -> MacroReading:
    """The latest change known on `day`, in either direction. Exactly on a level is not past it."""
    known = published(points, scale, day)
    dated, value = known[-1] if known else (None, None)
    previous = known[-2][1] if len(known) > 1 else None
    change = None if previous is None or value is None else _change(previous, value, scale.unit)
    severity = None
    if dated and (day - dated).days - scale.lag_days > scale.stale_days:
        state = "stale"
    elif change is None:
        state = "no_data"
    else:
        levels = enumerate((scale.warn, scale.restrict), 1)
        severity = max((n for n, at in levels if at is not None and abs(change) > at), default=0)
        state = ("pass", "warn", "restrict")[severity]
    figures = (value, dated, previous, change)
    return MacroReading(
        name, source, state, severity, *figures, scale.unit, scale.warn, scale.restrict
    )


def blend(measured: int, text: int, weight: float) -> int:
    """The weighted mean of two severities, rounded half up, and never below the measured one."""
    mean = measured + (text - measured) * weight
    return max(measured, math.floor(round(mean, 9) + 0.5))


def recent_changes(points: Sequence[Point], scale: Scale, day: date) -> list[float]:
    """The size of each change in the three years to `day`."""
    first = day - timedelta(CALIBRATION_DAYS)
    values = [value for dated, value in published(points, scale, day) if dated >= first]
    changes = (_change(before, after, scale.unit) for before, after in pairwise(values))
    return [abs(change) for change in changes if change is not None]


def thresholds(sizes: Sequence[float]) -> tuple[float, float]:
    """The 90th and 98th percentiles, to four significant digits."""
    warn, restrict = (float(f"{each:.4g}") for each in np.percentile(sizes, _PERCENTILES))
    return warn, restrict


def _change(before: float, after: float, unit: Unit) -> float | None:
    """Basis points are hundredths of a value that is itself in percent."""
    if unit == "percent":
        if before:
            return round((after - before) / abs(before) * 100, 6)
        return None
    return round((after - before) * (100 if unit == "bps" else 1), 6)
