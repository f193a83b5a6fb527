"""The money-weighted return: every yearly rate at which the flows are worth nothing today."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

import numpy as np

from openinvest.model.market import Floats

_STEPS = 0.05 * np.sinh(np.linspace(-10.2, 10.2, 801))
"""Values of ln(1 + rate) to search between: a tenth of a percent apart near zero, out to 670."""


def xirr_roots(flows: Iterable[tuple[date, float]], year_days: float = 365.25) -> list[float]:
    """Find the rates, as fractions, lowest first. Empty when there is none.

    The search brackets every change of sign and bisects it, so it needs no guess.
    """
    netted: dict[int, float] = defaultdict(float)
    for day, amount in flows:
        netted[day.toordinal()] += amount
    days = sorted(day for day, amount in netted.items() if abs(amount) > 1e-9)
    amounts = np.array([netted[day] for day in days])
    changes = int((np.diff(np.sign(amounts)) != 0).sum())
    if not changes:
        return []
    years = (np.array(days) - days[0]) / year_days
    steps = _STEPS
    if changes == 1:  # one change of sign has at most one root
        steps = _STEPS[[0, -1]]
    positive = np.array([_worth(amounts, years, step) > 0 for step in steps])
    brackets = np.flatnonzero(positive[1:] != positive[:-1])
    return [math.expm1(_bisect(amounts, years, steps[i], steps[i + 1])) for i in brackets]


def _worth(amounts: Floats, years: Floats, log_rate: float) -> float:
    """Value the flows at whichever end keeps every factor at most 1, so that none overflows."""
    if log_rate <= 0:
        years = years - years[-1]
    return float(amounts @ np.exp(-log_rate * years))


def _bisect(amounts: Floats, years: Floats, low: float, high: float) -> float:
    positive = _worth(amounts, years, low) > 0
    for _ in range(64):
        middle = (low + high) / 2
        if (_worth(amounts, years, middle) > 0) == positive:
            low = middle
        else:
            high = middle
    return float(low + high) / 2
