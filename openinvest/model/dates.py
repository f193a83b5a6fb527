"""Calendar days as people type them. A day is never shifted through UTC."""

import re
from datetime import date

from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Flag, Message
from openinvest.model.money import half_width

EARLIEST = date(1900, 1, 1)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年](\d\d?)[-/.月](\d\d?)日?|(\d\d)(\d\d))(?:[T ].*)?")
_DATE = Message("date")
_YEAR_FIRST_HINT = Message("Write the year first: 2025-04-03.")


def reversed_period(first: date | None, last: date) -> list[Problem]:
    """Report a period that starts after its last day."""
    if first is None or first <= last:
        return []
    message = Message("the period starts on {day}, after it ends", day=first)
    hint = Message("Swap {start} and {end}.", start=Flag("from"), end=Flag("to"))
    return [Problem("reversed_period", message, hint)]


def require_in_order(first: date | None, last: date) -> None:
    """Refuse a period that starts after its last day."""
    for problem in reversed_period(first, last):
        raise InvestError(problem.message, problem.hint)


def parse_day(value: date | str, what: str = _DATE) -> date:
    """Read a year-first date, ignoring any time after it. `03/04/2025` is ambiguous and refused."""
    match = _YEAR_FIRST.fullmatch(half_width(str(value)).strip())
    if not match:
        typed = str(value)[:40]
        message = Message("{what} {text!r} is not a year-first date", what=what, text=typed)
        raise InvestError(message, _YEAR_FIRST_HINT)
    try:
        day = date(*map(int, filter(None, match.groups())))
    except ValueError:
        message = Message("{what} {text} is not a day of the calendar", what=what, text=value)
        raise InvestError(message, _YEAR_FIRST_HINT) from None
    if day < EARLIEST:
        message = Message(
            "{what} {text} is before {year}", what=what, text=value, year=EARLIEST.year
        )
        raise InvestError(message, Message("Check the year."))
    return day
