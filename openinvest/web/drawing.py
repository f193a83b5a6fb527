"""Geometry for the small pictures that templates draw without a script."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from openinvest.model.money import rounded
from openinvest.risk.headroom import Standing

_HEAT_STEPS = (0.5, 1.5, 3.0, 6.0)


@dataclass(frozen=True, slots=True)
class Gauge:
    """Positions along a bar, in percent of its length. None is not drawn."""

    value: float | None
    warn: float | None
    restrict: float | None


def sparkline(values: Sequence[float], width: int = 96, height: int = 28) -> str:
    """Give the points of an SVG polyline through two or more values."""
    low = min(values)
    span = max(values) - low
    points = []
    for index, value in enumerate(values):
        level = (value - low) / span if span else 0.5
        x = index * width / (len(values) - 1)
        y = 2 + (1 - level) * (height - 4)
        points.append(f"{x:.1f},{y:.1f}")
    return " ".join(points)


def heat(percent: float) -> str:
    """Name the class that shades a month's return."""
    if not rounded(percent, 1):
        return "flat"
    depth = bisect_right(_HEAT_STEPS, abs(percent))
    if percent > 0:
        return f"gain-{depth}"
    return f"loss-{depth}"


def gauge(limit: Standing) -> Gauge:
    """Place a limit's value and levels along a bar.

    The highest level stands at four fifths of it, unless the value runs past its end.
    """
    levels = [level for level in (limit.warn, limit.restrict) if level is not None]
    length = max(max(levels, default=0) * 1.25, limit.value or 0) or 1.0

    def position(figure: float | None) -> float | None:
        if figure is None:
            return None
        return round(figure / length * 100, 1)

    return Gauge(position(limit.value), position(limit.warn), position(limit.restrict))
