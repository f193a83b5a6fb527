"""How a table signs its amounts, judged from all its rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from openinvest.formats.parsing.meaning import CHARGES
from openinvest.formats.parsing.profile import STATED_SUMS, SUMMED
from openinvest.formats.parsing.records import Record, Table

_NOT_ZERO = re.compile("[1-9]")
_MINUS = re.compile("(?<![eE])[-−–(]")
_CHARGE_SIGNS = {
    "positive": dict.fromkeys(SUMMED, 1),
    "negative": dict.fromkeys(SUMMED, -1),
    "unsigned": {},
}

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


def read_charge_signs(
    table: Table,
    records: Sequence[Record],
    words: Sequence[str],
    taken_back: set[int],
    *,
    signed: bool,
) -> dict[str, dict[str, int]]:
    """Give, for each action, the sign that its rows' `fee` and `tax` have when they are charged.

    Unless the profile says, a column's minus signs are charges if they outnumber the charges that
    rows of the kind write without one. Reversals, such as the lines `taken_back`, do not count.
    """
    stated = table.profile.charges
    if stated != "auto":
        return dict.fromkeys(words, _CHARGE_SIGNS[stated])
    if not any(_has_minus(records, name) for name in SUMMED):
        return dict.fromkeys(words, _CHARGE_SIGNS["positive"])
    counts: Counter[tuple[str, str, bool]] = Counter()
    for record, word in zip(records, words, strict=True):
        if not record.first_filled(SUMMED):
            continue
        if record.line.number in taken_back or _is_reversal(record, word):
            continue
        for name in SUMMED:
            for text in filter(_NOT_ZERO.search, record.texts(name)):
                counts[_family(word), name, bool(_MINUS.search(text))] += 1
    found: dict[str, dict[str, int]] = {}
    for word in set(words):
        plain = sum(counts[_family(word), name, False] for name in SUMMED)
        found[word] = dict.fromkeys(SUMMED, 1)
        minuses = sum(counts[_family(word), name, True] for name in SUMMED)
        if minuses == 1 and table.profile.name == "openinvest" and not signed:
            continue  # in our own table, one minus sign is no habit
        for name in SUMMED:
            negative = counts[_family(word), name, True]
            if negative > plain or (signed and negative == plain > 0):
                found[word][name] = -1
    return found


def _has_minus(records: Sequence[Record], name: str) -> bool:
    return any(_MINUS.search(text) for record in records for text in record.texts(name))


def _is_reversal(record: Record, word: str) -> bool:
    if word in ("dividend", "interest"):
        sums = (record.text(name) for name in STATED_SUMS)
        return any(map(_MINUS.search, sums))
    return word == "buy" and bool(_MINUS.search(record.text("units")))


def _family(word: str) -> str:
    if word in ("sell", "trade"):
        return "buy"
    return word


def _signs(records: Sequence[Record], words: Sequence[str]) -> _Signs:
    signs: _Signs = defaultdict(list)
    for record, word in zip(records, words, strict=True):
        text = record.text(record.first_filled(("cash", "total", "amount")))
        if _NOT_ZERO.search(text):
            negative = bool(_MINUS.search(text))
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
