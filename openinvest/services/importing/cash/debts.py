"""What a file's own balances show an account to have owed its broker."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal

from openinvest.formats.parsing.sequence import Balances
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.services.importing.events import Event
from openinvest.services.importing.margin import Debits
from openinvest.services.importing.walk import Purse


def is_proven(run: Balances, entries: Iterable[Entry]) -> bool:
    """Tell whether a running balance that adds up was truly below zero wherever its sum is.

    That takes a stated debit, or a stated opening balance. Otherwise rows may be missing.
    """
    ours = [e for e in entries if (e.account, e.currency) == (run.account, run.currency) and e.day]
    if any(each.balance is not None and each.balance < 0 for each in ours):
        return True
    return bool(ours) and ours[0].kind is Kind.IGNORED and ours[0].balance is not None


def debits(history: Sequence[Event], openings: Mapping[Purse, Decimal]) -> dict[Purse, Debits]:
    """Follow these purses from their opening balances, and keep those that are ever in debit."""
    if not openings:
        return {}
    changes: dict[Purse, dict[date, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    for event in history:
        if event.entry.kind is not Kind.OUTSIDE_TRADE:
            changes[event.entry.account, event.entry.currency][event.day] += event.entry.cash
    found = {}
    for purse, balance in openings.items():
        owed = [(date.min, -balance)]
        for day, change in sorted(changes[purse].items()):
            balance += change
            owed.append((day, -balance))
        if any(size > 0 for _, size in owed):
            found[purse] = owed
    return found


def borrowers(entries: Iterable[Entry]) -> set[str]:
    """Name the file's accounts whose last stated balance in any currency is a debit."""
    last = {}
    for entry in entries:
        if entry.balance is not None:
            last[entry.account, entry.currency] = entry.balance
    return {account for (account, _), balance in last.items() if balance < 0}
