"""Whether a text states a figure that its facts do not."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

_NUMBER_WORDS = (
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh"
    "|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundreds?|thousands?|[mb]illions?"
    "|trillions?|dozens?|half|halved|twice|doubled?|tripled?|one(?= per ?cent)"
)
_FIGURE = re.compile(
    rf"(?P<whole>\d{{4}}-\d\d-\d\d|\b(?:{_NUMBER_WORDS})\b"
    r"|百分之[零一二两三四五六七八九十百点]+|[一二两三四五六七八九十]+[成倍百千万亿])"
    r"|(?P<sign>(?<![\w%])[+-])?[$€£¥]?(?P<digits>\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
    r"(?: ?(?P<unit>%|percentage points?|per ?cent|[万亿倍]|(?:pp|bps|bn|k|m|x)\b))?"
)
_UNITS = {"percent": "%", "per cent": "%", "percentage point": "pp", "percentage points": "pp"}


class _Figure(NamedTuple):
    size: Decimal | str
    unit: str
    sign: str
    text: str


def unsupported_figures(text: str, facts: str) -> list[str]:
    """List the numbers and dates of `text` that `facts` lack, in digits or in words.

    A figure must keep its unit and any sign, and may not be rounded: 1,200.50 supports 1200.5.
    """
    known = {
        (each.size, each.unit, sign) for each in _figures(facts) for sign in ("", each.sign or "+")
    }
    return [each.text for each in _figures(text) if each[:3] not in known]


def stray_figures(text: str, facts: str) -> list[str]:
    """List the numbers in digits that no figure of `facts` rounds to, as it is or in percent."""
    sizes = {each.size for each in _figures(facts) if isinstance(each.size, Decimal)}
    sizes |= {size * 100 for size in sizes}

    def is_near(size: Decimal) -> bool:
        half_step = Decimal(5).scaleb(int(size.as_tuple().exponent) - 1)
        return any(abs(size - known) <= half_step for known in sizes)

    stated = {each.text: each.size for each in _figures(text)}
    return [
        said for said, size in stated.items() if isinstance(size, Decimal) and not is_near(size)
    ]


def _figures(text: str) -> Iterator[_Figure]:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    for found in _FIGURE.finditer(plain):
        unit = found["unit"] or ""
        size = found["whole"] or Decimal(found["digits"].replace(",", ""))
        yield _Figure(size, _UNITS.get(unit, unit), found["sign"] or "", found[0])
