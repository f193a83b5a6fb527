"""Symbols and weights as people write them in rules and proposals."""

import re
from functools import lru_cache

from openinvest.model.listings import listing_symbol
from openinvest.model.money import Number, parse_number

CASH = "CASH"


def listing(symbol: str) -> str:
    """The listing that a six-digit code means (`600519`, `600519.SH`); any other as it is."""
    if re.search(r"\d{6}", symbol):
        return listing_symbol(symbol)
    return symbol


@lru_cache(maxsize=4096)
def comparable(symbol: str) -> str:
    """One key for the spellings of a security: BRK.B and brk-b, 700.HK and 0700.HK."""
    key = listing(symbol.strip().upper())
    key = re.sub(r"^0+(\d+\.HK)$", r"\1", key)
    return re.sub(r"^([A-Z]+)\.([ABC])$", r"\1-\2", key)


def meanings(entry: str) -> set[str]:
    """The `comparable` keys that an entry of a list stands for.

    Six bare digits are a mainland listing or an open-end fund, and fewer a Hong Kong or Tokyo one.
    NASDAQ:AAPL and AAPL.US, as brokers and chart sites write it, are also AAPL.
    """
    entry = entry.strip().upper()
    spellings = [entry, re.sub(r"^(NASDAQ|NYSE|NYSEARCA|AMEX):|\.US$", "", entry)]
    if entry.isdigit():
        spellings += [f"FUND:{entry}"] if len(entry) >= 6 else [f"{entry}.HK", f"{entry}.T"]
    return set(map(comparable, spellings))


def parse_fraction(value: Number, what: str) -> float:
    """A number, or a percentage of 1: `0.3` and `30%` are the same."""
    text = str(value).strip()
    if text.endswith(("%", "％")):
        return float(parse_number(text[:-1], what) / 100)
    return float(parse_number(text, what))
