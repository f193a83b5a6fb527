"""Looking for a file's rows in the books of the accounts that they go to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from openinvest.calc.ledger.replay import Replay
from openinvest.calc.ledger.routing import Router
from openinvest.formats.brokers.ibkr_report import WHOLE_PERIOD
from openinvest.formats.parsing.statement import Entry, Kind, Statement
from openinvest.model.accounts import UNDECLARED
from openinvest.model.activity import Action, Activity
from openinvest.services.importing import matching
from openinvest.services.importing.accounts.dividing import DIVISIBLE, OF_EVERY_HOLDER, own_rows
from openinvest.services.importing.accounts.labels import under_its_name
from openinvest.services.importing.corporate import SAME_ACTION_DAYS
from openinvest.services.importing.matching import Mark


class Found(NamedTuple):
    """Each row's mark, the rows that are booked, and those of them that now read differently."""

    marks: dict[Entry, Mark]
    duplicates: set[Entry]
    changed: list[Entry]


def find_booked(
    currencies: Mapping[Entry, str],
    labels: Mapping[str, str],
    booked: Sequence[Activity],
    history: Replay,
    exact: Mapping[Entry, Sequence[Activity]],
) -> Found:
    """Find which rows, given with their currencies, the books have. `exact` is from `restored`."""
    accounts = history.accounts
    in_use = sorted({a.currency for a in booked})
    marked_as = {}
    for written in {row.account for row in currencies}:
        name = written or labels.get("", "")
        if accounts.name_of(name) == labels.get(written):
            name = labels[written]
        marked_as[written] = name
    marks = {
        row: matching.mark_of(row, marked_as[row.account], currency, in_use)
        for row, currency in currencies.items()
        if not row.activity
    }
    if not accounts:
        duplicates, changed = matching.find_duplicates(marks, booked)
        ours = {replace(r, account=labels.get(r.account, "")): r for r in currencies if r.activity}
        duplicates |= {ours[each] for each in matching.find_same_activities(ours, booked)}
        changed += _cancellations_traded(marks, changed, booked)
        return Found(marks, _with_summaries(duplicates, marks), changed)
    duplicates = matching.find_restored({r: exact[r] for r in currencies if r.activity}, booked)
    changed = []
    for name in dict.fromkeys(labels.values()):
        own = {row: mark for row, mark in marks.items() if labels.get(row.account) == name}
        # Rows under no declared label may be this account's, from before it was declared.
        near = [
            a for a in booked if name in (a.account, a.to_account) or not accounts.find(a.account)
        ]
        same, different = matching.find_duplicates(own, near, _spellings(name, history))
        duplicates |= same
        changed += different
    changed += _cancellations_traded(marks, changed, booked)
    return Found(marks, _with_summaries(duplicates, marks), changed)


def _cancellations_traded(
    marks: Mapping[Entry, Mark], changed: Sequence[Entry], booked: Sequence[Activity]
) -> list[Entry]:
    """Find the cancellations of the file's own trades that the books have as trades."""
    cancelling = [row for row in marks if row.cancels and row not in changed]
    if not cancelling:
        return []
    trades = (a for a in booked if a.action in (Action.BUY, Action.SELL))
    traded = {mark for a in trades for mark in matching.marks_in(a)[:1]}
    standing = {(marks[row].security, row.units, row.price) for row in marks if not row.cancels}
    return [
        row
        for row in cancelling
        if str(marks[row]) in traded and (marks[row].security, -row.units, row.price) in standing
    ]


def _with_summaries(duplicates: set[Entry], rows: Iterable[Entry]) -> set[Entry]:
    """Add the rows that sum up a period of which the books have exchanges already."""
    begun = {row.account for row in duplicates if row.kind is Kind.EXCHANGE}
    return duplicates | {row for row in rows if row.group == WHOLE_PERIOD and row.account in begun}


def restored(
    statement: Statement, labels: Mapping[str, str], history: Replay
) -> dict[Entry, list[Activity]]:
    """Give the rows of our own export as they are to be booked among declared accounts.

    What the file says of a whole holding is true of its own accounts. Where the books have others,
    such a row is divided among the file's, and a split or rename that they have stands for its own.
    """
    accounts = history.accounts
    rows = {}
    for entry in statement.entries:
        if a := entry.activity:
            a = replace(a, account=labels.get(a.account, a.account))
            if a.action is Action.TRANSFER:
                a = replace(a, to_account=labels.get(a.to_account, a.to_account))
            rows[entry] = [under_its_name(a, accounts)]
    booked = [under_its_name(entry.activity, accounts) for entry in history.entries]
    as_they_are = matching.find_restored(rows, booked)
    if not _has_others(rows, history):
        return rows
    router = Router(accounts)
    shared = [a for a in booked if a.action in OF_EVERY_HOLDER and not a.account_only]
    for entry, (a,) in rows.items():
        if a.action in DIVISIBLE and entry not in as_they_are:
            rows[entry] = own_rows(router, a)
        elif a.action in OF_EVERY_HOLDER and entry not in as_they_are:
            rows[entry] = [next((each for each in shared if _is_same_action(each, a)), a)]
        router.apply(a)
    return rows


def _is_same_action(one: Activity, other: Activity) -> bool:
    """Tell whether two accounts' rows tell of one split or rename."""
    terms = attrgetter("action", "symbol", "to_symbol", "ratio")
    is_near = abs((one.day - other.day).days) <= SAME_ACTION_DAYS
    return is_near and terms(one) == terms(other)


def _has_others(rows: Mapping[Entry, Sequence[Activity]], history: Replay) -> bool:
    """Tell whether the books have a history in an account that the rows do not name."""
    labels = {label for (a,) in rows.values() for label in (a.account, a.to_account) if label}
    names = {history.accounts.name_of(label) for label in labels}
    if any(not a.account and a.action not in DIVISIBLE for (a,) in rows.values()):
        names.add(UNDECLARED)
    return any(part.account not in names for part in history.parts)


def _spellings(name: str, history: Replay) -> list[str]:
    """List an account's name, then every other label that its rows may have been marked with."""
    account = history.accounts.find(name)
    if account is None:
        return []
    labels = dict.fromkeys(entry.activity.account for entry in history.entries)
    in_use = [label for label in labels if history.accounts.find(label) == account]
    return [name, *account.was, *in_use]
