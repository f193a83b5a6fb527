"""How one file spells its numbers and dates, settled once from all its cells."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from openinvest.formats.parsing.grid import Exact
from openinvest.formats.parsing.statement import Hints
from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError, Problem, locate
from openinvest.model.money import is_currency, major_unit, parse_number

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = {"point": ".", "comma": ","}

Cells = Iterable[tuple[int, str]]
"""Cells with their lines."""

_BLANK = {"", "-", "--", "---", "—", "–", "n/a", "na", "not available", "null", "none", "nan"}
_SIGNS = {
    "$": "$", "¥": "¥", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "US$": "USD",
    "HK$": "HKD", "A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD", "NZ$": "NZD", "S$": "SGD",
    "R$": "BRL", "ZŁ": "PLN", "元": "CNY", "RMB": "CNY", "人民币": "CNY", "美元": "USD",
    "港币": "HKD", "港元": "HKD", "欧元": "EUR", "日元": "JPY", "英镑": "GBP", "EURO": "EUR",
}  # fmt: skip
_FIGURE = re.compile(
    r"(?P<before>[^\d.,]*)(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<after>\D*)"
)
_PLAIN = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,12})?")
_EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_THREE_NUMBERS = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年 ]+(\d\d?)[-/.月 ]+(\d\d?)(?!\d)|(\d\d)(\d\d))")
_CLOCK = re.compile(r"(?:(\d\d?):(\d\d)(?::(\d\d))?|(?:^|[;T, ])(\d\d?)(\d\d)(\d\d)$)")
_GERMAN_MONTHS = {
    "januar": "jan", "jän": "jan", "februar": "feb", "märz": "mar", "mär": "mar", "mrz": "mar",
    "mai": "may", "juni": "jun", "juli": "jul", "oktober": "oct", "okt": "oct",
    "dezember": "dec", "dez": "dec",
}  # fmt: skip
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class Moment(NamedTuple):
    day: date
    time: str
    written: date


@dataclass(slots=True)
class Spelling:
    """`decimal` is `.` or `,`, and `order` one of `DATE_ORDERS`."""

    file: str
    hints: Hints
    decimal: str = "."
    order: str = "ymd"
    problems: list[Problem] = field(default_factory=list)

    def settle_numbers(self, cells: Cells, usual: str = "") -> None:
        """Take the decimal mark from the flag, else from the cells, else from the format."""
        shown: dict[str, list[tuple[int, str]]] = {".": [], ",": [], "?": [], "": []}
        for line, text in cells:
            if text and not isinstance(text, Exact) and (figure := _figure(text)):
                shown[_mark(figure["digits"])].append((line, text))
        marks = sorted((m for m in ".," if shown[m]), key=lambda mark: -len(shown[mark]))
        if self.hints.decimal:
            self.decimal = DECIMAL_MARKS[self.hints.decimal]
        elif shown["?"] and (len(marks) == 2 or not (marks or usual)):
            line, text = shown["?"][0]
            why = "the file uses both marks" if marks else "nothing in the file says which"
            reason = f"the mark in {text} could be for decimals or for thousands, and {why}"
            raise FileError(self.file, line, reason, "Add --decimal point or --decimal comma.")
        else:
            self.decimal = marks[0] if marks else DECIMAL_MARKS.get(usual, ".")
        if odd := shown["," if self.decimal == "." else "."]:
            line, text = odd[0]
            message = (
                f"{locate(self.file, line)}: {len(odd)} number(s) such as {text} use the other "
                "decimal mark, and were read with it"
            )
            self.problems.append(Problem("mixed_decimals", message, "Check them.", self.file, line))

    def settle_dates(self, cells: Cells, usual: str = "") -> None:
        """Take the order of day and month from the flag, the cells, or the format."""
        shown: dict[str, tuple[int, str]] = {}
        for line, text in cells:
            if parts := _THREE_NUMBERS.match(text):
                first = int(parts[1])
                second = int(parts[2])
                if first != second and min(first, second) <= 12:
                    order = "dmy" if first > 12 else "mdy" if second > 12 else "?"
                    shown.setdefault(
                        "ymd" if usual == "ymd" and len(parts[3]) == 2 else order, (line, text)
                    )
        flags = "Add --date-order dmy or --date-order mdy."
        if self.hints.date_order:
            self.order = self.hints.date_order
        elif "dmy" in shown and "mdy" in shown:
            (line, text), (other_line, other) = shown["mdy"], shown["dmy"]
            reason = f"{text} has the month first, but {other} on line {other_line} has the day"
            raise FileError(self.file, line, reason, f"Correct the odd one. {flags}")
        elif settled := shown.keys() - {"?"}:
            self.order = min(settled)
        elif "?" in shown and usual in ("", "ymd"):
            line, text = shown["?"]
            reason = f"{text} could have the day or the month first, and no other date says which"
            raise FileError(self.file, line, reason, flags)
        else:
            self.order = usual or "dmy"

    def money(self, text: str, what: str) -> tuple[Decimal | None, str]:
        """A cell's number, if any, and the currency written beside it, if any."""
        if text.lower() in _BLANK:
            return None, ""
        if self.decimal == "." and _PLAIN.fullmatch(text):
            return Decimal(text), ""
        figure = _figure(text)
        if not figure and (alone := currency_named(text.strip("- "))):
            return None, alone
        around = f"{figure['before']} {figure['after']}" if figure else ""
        unit = re.sub(r"[-+()\s]", "", around)
        currency = currency_named(unit)
        if not figure or (unit and not currency and unit not in ("股", "份", "张")):
            raise InvestError(f"{what} {text[:40]!r} is not a number")
        digits = figure["digits"]
        mark = "." if isinstance(text, Exact) else _mark(digits).replace("?", self.decimal)
        if mark == ",":
            digits = digits.translate(str.maketrans(".,", ",."))
        number = parse_number(digits, what)
        return -number if "-" in around or "(" in around else number, currency

    def moment(self, text: str) -> Moment:
        """The day as written. Only a UTC time other than midnight moves to the user's zone."""
        day, rest = _day(text, self.order)
        time = clock(rest)
        if self.hints.zone and time and re.search(r"(Z|UTC|\+00:?00)$", text):
            instant = datetime.fromisoformat(f"{day}T{time}").replace(tzinfo=UTC)
            local = instant.astimezone(self.hints.zone)
            return Moment(local.date(), f"{local:%H:%M:%S}", day)
        return Moment(day, time, day)


def clock(text: str) -> str:
    """`HH:MM:SS`, or nothing for no time. Midnight is how files write no time."""
    found = _CLOCK.search(text)
    if not found:
        return ""
    hour, minute, second = (int(part or 0) for part in found.groups()[0 if found[1] else 3 :][:3])
    if half := re.search(r"\d\s*([ap])\.?m", text, re.IGNORECASE):
        hour = hour % 12 + (12 if half[1] in "pP" else 0)
    valid = hour < 24 and minute < 60 and second < 60 and (hour or minute or second)
    if valid:
        return f"{hour:02}:{minute:02}:{second:02}"
    return ""


@lru_cache(maxsize=1024)
def currency_named(text: str) -> str:
    """The code or quote unit (`GBp`) that the text names, `$` or `¥` as they are, or nothing."""
    if not text:
        return ""
    text = unicodedata.normalize("NFKC", text)
    major, per_major = major_unit(text)
    if per_major != 1:
        return text
    if is_currency(major):
        return major
    return _SIGNS.get(major, "")


def is_blank(text: str) -> bool:
    return text.lower() in _BLANK


def looks_like_date(text: str) -> bool:
    return bool(_THREE_NUMBERS.match(text) or re.match(r"(19|20)\d\d[-/.]?[01]?\d[-/.]?\d", text))


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    """Text without case, accents or extra spaces, for matching words."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def _figure(text: str) -> re.Match[str] | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if len(text) < 80:
        return _FIGURE.fullmatch(text.lstrip("'"))
    return None


def _mark(digits: str) -> str:
    """The decimal mark that these digits prove, `?` if it could be either, or nothing."""
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0:
        return ""
    if digits.count(digits[last]) > 1:
        if digits[last] == ".":
            return ","
        return "."
    if _EITHER_MARK.fullmatch(digits):
        return "?"
    return digits[last]


@lru_cache(maxsize=8192)
def _day(text: str, order: str) -> tuple[date, str]:
    """The day that the text starts with, and the rest of the text."""
    text = unicodedata.normalize("NFKC", text).lstrip("'")
    if found := _YEAR_FIRST.match(text):
        return parse_day("-".join(filter(None, found.groups()))), text[found.end() :]
    if found := _THREE_NUMBERS.match(text):
        parts = dict(zip(order, found.groups(), strict=True))
        if order == "ymd" and len(found[3]) == 4:
            parts = dict(zip("dmy", found.groups(), strict=True))
        year = int(parts["y"])
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        try:
            return parse_day(f"{year:04}-{parts['m']}-{parts['d']}"), text[found.end() :]
        except InvestError:
            raise InvestError(f"{text[:40]!r} is not a date in the order {order}") from None
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text[:5])), ""
    return _day_in_words(text), text


def _day_in_words(text: str) -> date:
    from dateutil.parser import parse

    english = re.sub(r"[^\W\d]+", lambda word: _GERMAN_MONTHS.get(word[0], word[0]), text.lower())
    try:
        if len(text) < 60 and re.search("[a-z]{3}", english):
            # Two defaults show up a date that lacks its day, month or year.
            one, other = (datetime(2000 + n, n, n, tzinfo=UTC) for n in (1, 3))
            day = parse(english, default=one, ignoretz=True, dayfirst=True).date()
            if day == parse(english, default=other, ignoretz=True, dayfirst=True).date():
                return parse_day(day)
    except (ValueError, OverflowError):
        pass
    raise InvestError(f"{text[:40]!r} is not a date")
