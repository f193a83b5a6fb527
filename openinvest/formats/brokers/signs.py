"""How a table signs its amounts, judged from all its rows."""

import re
from collections import defaultdict
from collections.abc import Sequence

from openinvest.formats.parsing.meaning import CHARGES
from openinvest.formats.parsing.records import Record, Table

_Signs = dict[str, list[tuple[int, bool]]]
"""For each action, its rows' lines and whether their amounts are negative."""


def read_signs(
    table: Table, records: Sequence[Record], words: Sequence[str]
) -> tuple[bool, set[int]]:
    """Tell whether money going out is negative, and if so which lines have the opposite sign.

    `words` are the records' actions.
    """
    signs = _signs(records, words)
    declared = table.profile.signs == "signed" or "debit" in table.columns
    if declared or (table.profile.signs == "auto" and _shows_signs(signs)):
        return True, _backwards(signs)
    return False, set()


def _signs(records: Sequence[Record], words: Sequence[str]) -> _Signs:
    signs: _Signs = defaultdict(list)
    for record, word in zip(records, words, strict=True):
        text = record.text("cash") or record.text("total") or record.text("amount")
        if re.search("[1-9]", text):
            negative = bool(re.search("(?<![eE])[-−–(]", text))
            signs[word].append((record.line.number, negative))
    return signs


def _shows_signs(signs: _Signs) -> bool:
    """Tell whether all charges are negative, or most money going out. Charges count double."""
    charges = [negative for word in CHARGES for _, negative in signs[word]]
    payments = [negative for word in ("buy", "withdraw") for _, negative in signs[word]]
    votes = charges * 2 + payments
    return sum(votes) * 2 > len(votes) or (any(charges) and all(charges))


def _backwards(signs: _Signs) -> set[int]:
    """Find the trades and withdrawals whose money moves against that of most of their kind."""
    lines: set[int] = set()
    for word, expected in (("buy", True), ("withdraw", True), ("sell", False)):
        odd = {line for line, negative in signs[word] if negative != expected}
        if len(odd) * 2 <= len(signs[word]):
            lines |= odd
    return lines
