"""Reading a table's dates, and settling the order of their day, month and year."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.tables.rows import Cell

if TYPE_CHECKING:
    from dateutil.parser import parser

DATE_ORDERS = ("dmy", "mdy", "ymd")

_EITHER_ORDER = "?"
_THREE_NUMBERS = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?![\d:])")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年 ]+(\d\d?)[-/.月 ]+(\d\d?)(?!\d)|(\d\d)(\d\d))")
_STARTS_WITH_YEAR = re.compile(r"(19|20)\d\d[-/.]?[01]?\d[-/.]?\d")
_SLIP_AFTER_DAY = re.compile(r"[a-su-y]|\d{1,3}$", re.IGNORECASE)
"""What cannot follow a day: a letter but a timestamp's T or Z, or too few digits for a time."""
_SPREADSHEET_DAY = re.compile(r"([2-6]\d{4})([.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_FIRST_YEAR_OF_LAST_CENTURY = 50
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?|(?:^|[;T, ])(\d\d?)(\d\d)(\d\d)$")
_GERMAN_MONTHS = {
    "januar": "jan", "jän": "jan", "februar": "feb", "märz": "mar", "mär": "mar", "mrz": "mar",
    "mai": "may", "juni": "jun", "juli": "jul", "oktober": "oct", "okt": "oct",
    "dezember": "dec", "dez": "dec",
}  # fmt: skip


class Doubt(NamedTuple):
    """Why a column's dates do not settle their order, and a line that shows it."""

    line: int
    reason: str
    contradictory: bool = False


def read_day(text: str, order: str) -> date:
    """Read the day that a cell starts with. `order` is for dates such as `03/04/2025`."""
    return split_day(text, order)[0]


@lru_cache(maxsize=8192)
def split_day(text: str, order: str) -> tuple[date, str]:
    """Read the day that a cell starts with, and give the text that may hold its time."""
    text = _bare(text)
    if found := _YEAR_FIRST.match(text):
        rest = _after(found)
        return parse_day("-".join(filter(None, found.groups()))), rest
    if found := _THREE_NUMBERS.match(text):
        return _day_in_order(found, order), _after(found)
    if found := _SPREADSHEET_DAY.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(int(found[1])), ""
    return _day_in_words(text), text


def settle_order(cells: Iterable[tuple[int, str]], usual: str = "") -> str | Doubt:
    """Find the order of a column's dates: the one that they prove, else the format's usual one."""
    first_lines: dict[str, int] = {}
    for line, text in cells:
        first_lines.setdefault(text, line)
    dates = [Cell(line, _bare(text)) for text, line in first_lines.items()]
    dates = [cell for cell in dates if _THREE_NUMBERS.match(cell.text)]
    shown = _orders_shown(dates, usual)
    if "dmy" in shown and "mdy" in shown:
        return _contradiction(shown["mdy"], shown["dmy"])
    proved = shown.keys() - {_EITHER_ORDER}
    if not proved and shown and usual in ("", "ymd"):
        line, text = shown[_EITHER_ORDER]
        reason = Message(
            "{text} could have the day or the month first, and no other date says which", text=text
        )
        return Doubt(line, reason)
    order = min(proved, default=usual or "dmy")
    if not usual and _closer_with_year_first(dates, order):
        line, text = dates[0]
        return Doubt(line, Message("{text} could have the year first or last", text=text))
    return order


def depends_on_order(text: str) -> bool:
    """Tell whether a date needs its column's order to be read."""
    found = _THREE_NUMBERS.match(_bare(text))
    if not found:
        return False
    return int(found[1]) != int(found[2]) or len(found[3]) == 2


@lru_cache(maxsize=8192)
def looks_like_date(text: str) -> bool:
    """Tell whether a text starts with a date in figures."""
    return bool(_THREE_NUMBERS.match(text) or _STARTS_WITH_YEAR.match(text))


@lru_cache(maxsize=1024)
def clock(text: str) -> str:
    """Read a time as `HH:MM:SS`, or nothing for no time. Midnight is how files write no time."""
    found = _CLOCK.search(text)
    if not found:
        return ""
    hour = int(found[1] or found[4])
    minute = int(found[2] or found[5])
    second = int(found[3] or found[6] or 0)
    if half := re.search(r"\d\s*([ap])\.?m", text, re.IGNORECASE):
        hour %= 12
        if half[1] in "pP":
            hour += 12
    is_valid = hour < 24 and minute < 60 and second < 60
    if is_valid and (hour or minute or second):
        return f"{hour:02}:{minute:02}:{second:02}"
    return ""


def _bare(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lstrip("'")


def _after(day: re.Match[str]) -> str:
    rest = day.string[day.end() :]
    if _SLIP_AFTER_DAY.match(rest):
        raise _not_a_date(day.string)
    return rest


def _not_a_date(text: str) -> InvestError:
    message = Message("{text!r} is not a date", text=text[:40])
    return InvestError(message, Message("Write it like 2025-04-03."))


def _orders_shown(dates: Sequence[Cell], usual: str) -> dict[str, Cell]:
    """Find the first date that shows each order. Dots put the day first, unless some cannot."""
    shown: dict[str, Cell] = {}
    dotted: dict[str, Cell] = {}
    for cell in dates:
        if order := _order_shown(cell.text, usual):
            shown.setdefault(order, cell)
            if _DOTTED.match(cell.text):
                dotted.setdefault(order, cell)
    if _EITHER_ORDER in dotted and "mdy" not in dotted and usual != "mdy":
        shown.setdefault("dmy", dotted[_EITHER_ORDER])
    return shown


def _order_shown(text: str, usual: str) -> str:
    found = _THREE_NUMBERS.match(text)
    assert found
    first = int(found[1])
    second = int(found[2])
    if first == second or min(first, second) > 12:
        return ""
    if usual == "ymd" and len(found[3]) == 2:
        return "ymd"
    if first > 12:
        return "dmy"
    if second > 12:
        return "mdy"
    return _EITHER_ORDER


def _contradiction(month_first: Cell, day_first: Cell) -> Doubt:
    reason = Message(
        "{text} has the month first, but {other} on line {line} has the day",
        text=month_first.text,
        other=day_first.text,
        line=day_first.line,
    )
    return Doubt(month_first.line, reason, contradictory=True)


def _closer_with_year_first(dates: Sequence[Cell], order: str) -> bool:
    """Tell whether dates such as `25-06-26` and `25-06-27` are more likely days than years."""
    try:
        as_settled = [read_day(cell.text, order) for cell in dates]
        year_first = [read_day(cell.text, "ymd") for cell in dates]
    except InvestError:
        return False
    if not dates:
        return False
    return max(year_first) - min(year_first) < max(as_settled) - min(as_settled)


def _day_in_order(found: re.Match[str], order: str) -> date:
    places = order
    if order == "ymd" and len(found[3]) == 4:
        places = "dmy"
    parts = dict(zip(places, found.groups(), strict=True))
    year = _whole_year(int(parts["y"]))
    try:
        return parse_day(f"{year:04}-{parts['m']}-{parts['d']}")
    except InvestError as error:
        text = found.string[:40]
        message = Message("{text!r} is not a date in the order {order}", text=text, order=order)
        raise InvestError(message, error.hint) from None


def _whole_year(year: int) -> int:
    if year > 99:
        return year
    if year >= _FIRST_YEAR_OF_LAST_CENTURY:
        return 1900 + year
    return 2000 + year


def _day_in_words(text: str) -> date:
    english = re.sub(r"[^\W\d]+", lambda word: _GERMAN_MONTHS.get(word[0], word[0]), text.lower())
    if len(text) >= 60 or not re.search("[a-z]{3}", english):
        raise _not_a_date(text)
    # Two defaults show up a date that lacks its day, month or year.
    defaults = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2003, 3, 3, tzinfo=UTC))
    try:
        days = {_parser().parse(english, each, ignoretz=True).date() for each in defaults}
    except (ValueError, OverflowError):
        raise _not_a_date(text) from None
    if len(days) > 1:
        raise _not_a_date(text)
    return parse_day(days.pop())


@cache
def _parser() -> "parser":
    """Make a date parser whose century for a two-digit year does not move with the clock."""
    from dateutil.parser import parser, parserinfo

    class FixedCentury(parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            if century_specified:
                return year
            return _whole_year(year)

    return parser(FixedCentury(dayfirst=True))
