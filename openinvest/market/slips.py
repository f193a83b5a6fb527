"""Closes quoted in the wrong unit: pounds among pence, or the reverse."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from openinvest.model.errors import Problem
from openinvest.model.market import Days, Floats
from openinvest.model.messages import Command, Message

# A step between 75 and 133 times is a hundredfold slip plus a day's ordinary move.
_WITHIN_LOG10 = 0.125
_SMALLEST_STEP = 10 ** (2 - _WITHIN_LOG10)


@dataclass(frozen=True, slots=True)
class Slip:
    """A change of unit in a series, from the day `first`.

    `factors` multiply the closes back into one unit, and are None when the right unit is in doubt.
    """

    first: date
    factors: Floats | None


def find_slip(days: Days, closes: Floats) -> Slip | None:
    """Find the hundredfold steps in a series, if it has any.

    They can be repaired only when the series starts, ends and mostly stays in one unit.
    """
    if not len(closes) or closes.max() < closes.min() * _SMALLEST_STEP:
        return None
    known = np.flatnonzero(closes > 0)
    moves = np.diff(np.log10(closes[known]))
    hundredfold = np.abs(np.abs(moves) - 2) < _WITHIN_LOG10
    if not hundredfold.any():
        return None
    levels = np.concatenate([[0], np.cumsum(np.sign(moves) * hundredfold)])
    first = date.fromordinal(int(days[known[np.flatnonzero(levels)[0]]]))
    if levels[-1] or np.abs(levels).max() > 1 or 2 * np.count_nonzero(levels) >= len(levels):
        return Slip(first, None)
    factors = np.ones(len(closes))
    factors[known] = 100.0**-levels
    return Slip(first, factors)


def slip_problem(symbol: str, slip: Slip) -> Problem:
    """Tell the reader of a slip, and whether it was repaired."""
    if slip.factors is None:
        message = Message(
            "{symbol}'s price changes a hundredfold on {day}, as if its unit changed, "
            "and is used as it stands",
            symbol=symbol,
            day=slip.first,
        )
        refresh = Command("prices refresh", symbol, full=True)
        hint = Message("Run {command}, or import a corrected file.", command=refresh)
        return Problem("unit_slip", message, hint, symbol=symbol)
    later = int(np.count_nonzero(slip.factors != 1)) - 1
    if later:
        message = Message(
            "{symbol}'s close of {day} and {later} later is a hundred times off the days around "
            "it: a unit slip, repaired when read",
            symbol=symbol,
            day=slip.first,
            later=later,
        )
    else:
        message = Message(
            "{symbol}'s close of {day} is a hundred times off the days around it: "
            "a unit slip, repaired when read",
            symbol=symbol,
            day=slip.first,
        )
    hint = Message("The stored rows are unchanged.")
    return Problem("unit_slip_repaired", message, hint, symbol=symbol)
