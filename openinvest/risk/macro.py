"""How severe a macro series' latest change is, and thresholds drawn from its history."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal

import numpy as np

from openinvest.calc.prices.staleness import is_stale
from openinvest.model.messages import Message

Point = tuple[date, float]
Unit = Literal["percent", "absolute", "bps"]

CALIBRATION_DAYS = 1096
MIN_CHANGES = 30
_PERCENTILES = (90, 98)
_STATES = ("pass", "warn", "restrict")
_MARKS = {"percent": "%", "absolute": "", "bps": " bps"}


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
    """One series' latest change, graded.

    `state` is pass, warn or restrict; or `stale` or `no_data`, which have no `severity`.
    """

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
        """Say in a sentence what the series did."""
        if self.state == "stale":
            return Message(
                "{name}'s last value is from {day}, too old to grade.",
                name=self.name,
                day=self.date,
            )
        if self.change is None:
            return Message("{name} has too little data to measure a change.", name=self.name)
        mark = _MARKS[self.unit]
        move = {
            "name": self.name,
            "change": f"{self.change:+.4g}{mark}",
            "value": f"{self.value:g}",
            "day": self.date,
        }
        if not self.severity:
            return Message("{name} moved {change} to {value} on {day}.", **move)
        if self.state == "restrict":
            return Message(
                "{name} moved {change} to {value} on {day}, past its restrict level of {level}.",
                level=f"{self.restrict:g}{mark}",
                **move,
            )
        return Message(
            "{name} moved {change} to {value} on {day}, past its warn level of {level}.",
            level=f"{self.warn:g}{mark}",
            **move,
        )


def published(points: Sequence[Point], scale: Scale, day: date) -> list[Point]:
    """Keep the ascending points that were known by the end of `day`."""
    last = day - timedelta(scale.lag_days)
    return [point for point in points if point[0] <= last]


def read_series(
    name: str, source: str, points: Sequence[Point], scale: Scale, day: date
) -> MacroReading:
    """Grade the latest change known on `day`, up or down. Exactly on a level is not past it."""
    known = published(points, scale, day)
    dated = None
    value = None
    previous = None
    change = None
    if known:
        dated, value = known[-1]
        if len(known) > 1:
            _, previous = known[-2]
            change = _change(previous, value, scale.unit)
    severity = None
    if dated and is_stale(dated, day, scale.lag_days + scale.stale_days):
        state = "stale"
    elif change is None:
        state = "no_data"
    else:
        severity = _severity(abs(change), scale)
        state = _STATES[severity]
    return MacroReading(
        name=name,
        source=source,
        state=state,
        severity=severity,
        value=value,
        date=dated,
        previous=previous,
        change=change,
        unit=scale.unit,
        warn=scale.warn,
        restrict=scale.restrict,
    )


def blend(measured: int, text: int, weight: float) -> int:
    """Take the weighted mean of two severities, rounded half up, but at least the measured one."""
    mean = measured + (text - measured) * weight
    return max(measured, math.floor(round(mean, 9) + 0.5))


def recent_changes(points: Sequence[Point], scale: Scale, day: date) -> list[float]:
    """List the size of each change in the three years to `day`."""
    first = day - timedelta(CALIBRATION_DAYS)
    values = [value for dated, value in published(points, scale, day) if dated >= first]
    changes = (_change(before, after, scale.unit) for before, after in pairwise(values))
    return [abs(change) for change in changes if change is not None]


def thresholds(sizes: Sequence[float]) -> tuple[float, float]:
    """Put warn and restrict at the 90th and 98th percentiles, to four significant digits."""
    warn, restrict = (float(f"{each:.4g}") for each in np.percentile(sizes, _PERCENTILES))
    return warn, restrict


def _severity(size: float, scale: Scale) -> int:
    if scale.restrict is not None and size > scale.restrict:
        return 2
    if scale.warn is not None and size > scale.warn:
        return 1
    return 0


def _change(before: float, after: float, unit: Unit) -> float | None:
    """Measure a change. Basis points are hundredths of a value that is itself in percent."""
    if unit == "absolute":
        return round(after - before, 6)
    if unit == "bps":
        return round((after - before) * 100, 6)
    if before:
        return round((after - before) / abs(before) * 100, 6)
    return None
