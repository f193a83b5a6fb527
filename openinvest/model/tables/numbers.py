"""Reading a table's numbers, and settling which decimal mark they use."""

import re
import unicodedata
from collections.abc import Iterable, Set
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import is_currency, major_unit, parse_number
from openinvest.model.tables.rows import Cell, Exact
from openinvest.model.tables.words import is_blank

DECIMAL_MARKS = {"point": ".", "comma": ","}
EITHER_MARK = "?"
"""What `1,234` shows: its mark could be for decimals or for thousands."""
SHARED_SIGNS = ("$", "¥")
"""The signs that several currencies use."""
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,24})?")

_SIGNS = {
    "$": "$", "¥": "¥", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "US$": "USD",
    "HK$": "HKD", "A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD", "NZ$": "NZD", "S$": "SGD",
    "R$": "BRL", "ZŁ": "PLN", "元": "CNY", "RMB": "CNY", "人民币": "CNY", "美元": "USD",
    "港币": "HKD", "港元": "HKD", "欧元": "EUR", "日元": "JPY", "英镑": "GBP", "EURO": "EUR",
}  # fmt: skip
_COUNTING_WORDS = ("股", "份", "张")
_MULTIPLES = "千万萬亿億"
_FIGURE = re.compile(
    r"(?P<before>[^\d.,]*)(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<after>\D*)"
)
_LONGEST_FIGURE = 80
_ONE_GROUP_OR_THREE_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_RATIO = re.compile(r"([\d.]{1,40})\s*(?::|/|-?for-?)\s*([\d.]{1,40})", re.IGNORECASE)
_SWAP_MARKS = str.maketrans(".,", ",.")
_AS_ONES = str.maketrans("0123456789.,", "0111111111.,")


class Figure(NamedTuple):
    """A number as a cell writes it.

    `unit` is the text beside it. `mark` is the decimal mark that its digits prove, `EITHER_MARK`,
    or nothing for a whole number.
    """

    digits: str
    negative: bool
    unit: str
    mark: str

    def with_point(self, decimal: str) -> str:
        """Spell the number with a decimal point. `decimal` decides where the digits do not."""
        digits = self.digits
        if self.mark.replace(EITHER_MARK, decimal) == ",":
            digits = digits.translate(_SWAP_MARKS)
        if self.negative:
            return f"-{digits}"
        return digits


@lru_cache(maxsize=4096, typed=True)  # typed, since an `Exact` cell is read differently
def find_figure(text: str) -> Figure | None:
    """Take apart a cell such as `(1.234,50 €)`, if it holds one number."""
    is_exact = isinstance(text, Exact)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if len(text) >= _LONGEST_FIGURE:
        return None
    found = _FIGURE.fullmatch(text.lstrip("'"))
    if not found:
        return None
    around = found["before"] + found["after"]
    negative = "-" in around or "(" in around
    unit = re.sub(r"[-+()\s]", "", around)
    if is_exact:
        return Figure(found["digits"], negative, unit, "")
    return Figure(found["digits"], negative, unit, _mark_proved(found["digits"]))


def read_number(text: str, what: str, decimal: str) -> tuple[Decimal | None, str]:
    """Read a cell's number, if any, and the currency written beside it, if any."""
    if decimal == "." and PLAIN_NUMBER.fullmatch(text):
        return Decimal(text), ""
    return _read_figure(text, what, decimal)


@lru_cache(maxsize=4096, typed=True)
def _read_figure(text: str, what: str, decimal: str) -> tuple[Decimal | None, str]:
    if is_blank(text):
        return None, ""
    figure = find_figure(text)
    if not figure and (alone := currency_named(text.strip("- "))):
        return None, alone
    if not figure or not _is_known_unit(unit := figure.unit.lstrip(_MULTIPLES)):
        raise InvestError(Message("{what} {text!r} is not a number", what=what, text=text[:40]))
    multiple = figure.unit.removesuffix(unit)
    number = parse_number(figure.with_point(decimal) + multiple, what)
    if not number:
        number = abs(number)
    return number, currency_named(unit)


def find_ratio(text: str) -> Fraction | None:
    """Read new units per old from `4:1`, `4/1` or `1-for-10`. Any other text gives None."""
    found = _RATIO.fullmatch(text)
    if not found:
        return None
    try:
        return Fraction(found[1]) / Fraction(found[2])
    except (ValueError, ZeroDivisionError):
        message = Message("{text!r} is not a ratio", text=text[:20])
        raise InvestError(message, Message("Give new units per old, such as 4:1.")) from None


def cells_by_mark(cells: Iterable[tuple[int, str]]) -> dict[str, list[Cell]]:
    """Group the cells that have a mark by what it proves: `.`, `,` or `EITHER_MARK`."""
    shown: dict[str, list[Cell]] = {}
    for line, text in cells:
        if not text or text.isdecimal() or isinstance(text, Exact):
            continue
        figure = find_figure(text.translate(_AS_ONES))  # a column has many numbers, in few shapes
        if figure and figure.mark:
            shown.setdefault(figure.mark, []).append(Cell(line, text))
    return shown


def settle_mark(proved: Set[str], usual: str) -> str:
    """Choose the decimal mark for `1,234`: the one that other cells prove, else the usual one.

    Gives nothing when they prove both.
    """
    if not proved:
        return usual
    if len(proved) == 1:
        return min(proved)
    return ""


@lru_cache(maxsize=1024)
def currency_named(text: str) -> str:
    """Give the code or quote unit (`GBp`) that a text names, `$` or `¥` as they are, or nothing."""
    if not text:
        return ""
    text = unicodedata.normalize("NFKC", text)
    major, per_major = major_unit(text)
    if per_major != 1:
        return text
    if is_currency(major):
        return major
    return _SIGNS.get(major, "")


def _is_known_unit(unit: str) -> bool:
    return not unit or unit in _COUNTING_WORDS or bool(currency_named(unit))


def _mark_proved(digits: str) -> str:
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0:
        return ""
    mark = digits[last]
    if digits.count(mark) > 1:  # it groups thousands
        return mark.translate(_SWAP_MARKS)
    if _ONE_GROUP_OR_THREE_DECIMALS.fullmatch(digits):
        return EITHER_MARK
    return mark
