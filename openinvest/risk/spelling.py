"""Symbols and weights as people write them in rules and proposals."""

from openinvest.model.listings import possible_symbols, standard_key
from openinvest.model.money import Number, parse_number

CASH = "CASH"


def listing(symbol: str) -> str:
    """Give a symbol's standard spelling."""
    return standard_key(symbol)


def comparable(symbol: str) -> str:
    """Give one key for all spellings of a security: BRK.B and brk-b, 700.HK and 0700.HK."""
    return standard_key(symbol)


def meanings(entry: str) -> set[str]:
    """Give the `comparable` keys that an entry of a list stands for."""
    return set(possible_symbols(entry))


def parse_fraction(value: Number, what: str) -> float:
    """Read a number, or a percentage of 1: `0.3` and `30%` are the same."""
    text = str(value).strip()
    if text.endswith(("%", "％")):
        return float(parse_number(text[:-1], what) / 100)
    return float(parse_number(text, what))
