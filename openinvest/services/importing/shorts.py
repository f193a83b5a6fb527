"""Short sales that stay open from one import to the next.

They are not booked, but the row that holds their cash notes the units, so that a purchase in a
later file is known to cover them and is not taken for a holding.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from openinvest.formats.parsing.sequence import set_aside_shorts
from openinvest.formats.parsing.statement import Entry, Statement
from openinvest.model.activity import Activity

SHORTED = "shorted"
"""The key of a ledger row that holds the change in units sold short, by the file's ticker."""


def with_earlier_shorts(
    statement: Statement, booked: Sequence[Activity], labels: Mapping[str, str]
) -> Statement:
    """Give a statement in which purchases first cover what was short when it began."""
    if not booked:
        return statement
    first = min((entry.day for entry in statement.entries if entry.day), default=date.min)
    owed: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for a in booked:
        if a.day < first and isinstance(noted := a.details.get(SHORTED), dict):
            for account in (name for name, label in labels.items() if label == a.account):
                for ticker, units in noted.items():
                    if isinstance(units, Decimal | int):
                        owed[account, ticker] += units
    if not any(units > 0 for units in owed.values()):
        return statement
    entries = [replace(entry, parts=list(entry.parts)) for entry in statement.entries]
    set_aside_shorts(entries, {key: units for key, units in owed.items() if units > 0})
    return replace(statement, entries=entries)


def to_note(entries: Iterable[Entry]) -> dict[Entry, Decimal]:
    """Give each row's change in units short.

    A row that moves no cash books nothing to note it on, so it goes with the row before it.
    """
    changes: dict[Entry, Decimal] = {}
    last: dict[tuple[str, str], Entry] = {}
    for entry in (each for each in entries if each.shorted):
        key = (entry.account, entry.security.label)
        if entry.cash:
            last[key] = entry
            changes[entry] = entry.shorted
        elif key in last:
            changes[last[key]] += entry.shorted
    return changes
