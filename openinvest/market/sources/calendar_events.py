"""A company's coming dates, as sources give them."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True, slots=True)
class CalendarEvent:
    """A company's date for `earnings`, `ex_dividend` or `payment`.

    An estimate may span the days up to `until`.
    """

    date_: date
    symbol: str
    kind: str
    estimated: bool = False
    until: date | None = None
