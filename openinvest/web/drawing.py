"""Geometry for the small pictures that templates draw without a script."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from openinvest.risk.headroom import Standing

_HEAT_STEPS = (0.5, 1.5, 3.0, 6.0)


@dataclass(frozen=True, slots=True)
class Gauge:
    """Positions along a bar, in percent of its length. None is not drawn."""

    value: float | None
    warn: float | None
    restrict: float | None


def sparkline(values: Sequence[float], width: int = 96, height: int = 28) -> str:
    """The points of an SVG polyline through two or more values."""
    low = min(values)
    span = max(values) - min(values)
    heights = [(value - low) / span if span else 0.5 for value in values]
    return " ".join(
        f"{at * width / (len(values) - 1):.1f},{2 + (1 - part) * (height - 4):.1f}"
        for at, part in enumerate(heights)
    )


def heat(percent: float) -> str:
    """The class that shades a month's return."""
    if not round(percent, 1):
        return "flat"
    return f"{'gain' if percent > 0 else 'loss'}-{bisect_right(_HEAT_STEPS, abs(percent))}"


def gauge(limit: Standing) -> Gauge:
    """The highest level stands at four fifths of the bar, unless the value runs past its end."""
    levels = [level for level in (limit.warn, limit.restrict) if level is not None]
    scale = max(max(levels, default=0) * 1.25, limit.value or 0) or 1.0
    figures = (limit.value, limit.warn, limit.restrict)
    return Gauge(*(None if each is None else round(each / scale * 100, 1) for each in figures))
