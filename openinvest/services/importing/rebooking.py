"""Taking back what an earlier import had to assume, once a later file shows what happened.

The earlier transaction is voided and its rows are booked again inside the new one, so undoing the
new one restores it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from openinvest.calc.ledger.replay import voided_ids
from openinvest.calc.ledger.row_writer import own_details
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity
from openinvest.services.importing.booking import MOVED
from openinvest.services.importing.events import Event
from openinvest.services.importing.matching import MARKS, marks_in

TRANSFER_DAYS = 21
"""How long units may take to get from one broker to another."""


def join_transfers(events: Sequence[Event], booked: Sequence[Activity]) -> dict[str, None]:
    """Make one move of units that left one broker's file and arrive in another's, at their cost.

    Returns the ids of the booked halves, which the whole moves replace.
    """
    halves = [a for a in booked if a.details.get(MOVED)]
    if not halves:
        return {}
    replaced: dict[str, None] = {}
    for event in events:
        if event.entry.kind not in (Kind.TRANSFER, Kind.UNEXPLAINED) or event.other:
            continue
        if half := next((each for each in halves if _is_other_half(each, event)), None):
            _make_whole(event, half)
            halves.remove(half)
            replaced[half.id] = None
    return replaced


def _is_other_half(half: Activity, event: Event) -> bool:
    entry = event.entry
    if half.symbol != event.symbol or half.units != -entry.units or half.account == entry.account:
        return False
    if entry.units > 0:
        return 0 <= (event.day - half.day).days <= TRANSFER_DAYS
    return 0 <= (half.day - event.day).days <= TRANSFER_DAYS


def _make_whole(event: Event, half: Activity) -> None:
    """Turn an event into the whole move, dated when the units left."""
    entry = event.entry
    entry.kind = Kind.TRANSFER
    destination = half.account
    if entry.units > 0:
        destination = entry.account
        entry.account = half.account
        entry.units = -entry.units
        event.day = half.day
    arrival = Entry(entry.line, Kind.TRANSFER, account=destination)
    event.other = Event(arrival, event.day, event.symbol, [])
    event.marks += marks_in(half)


def rebooked(
    booked: Sequence[Activity], shrunk: Mapping[str, Activity | None], today: date, source: str
) -> list[Activity]:
    """List a void for each transaction that has a changed row, then its rows as they now stand."""
    transactions = list(dict.fromkeys(row_id.partition(".")[0] for row_id in shrunk))
    note = "Booked again below, without what this import shows it had assumed"
    rows = [
        Activity(Action.VOID, today, voids=each, source=source, note=note) for each in transactions
    ]
    for a in booked:
        if a.transaction_id in transactions and (kept := shrunk.get(a.id, a)):
            details = {k: v for k, v in own_details(a).items() if k != "idempotency_key"}
            rows.append(replace(kept, replaces=a.id, details=details))
    return rows


def voids_within(activities: Sequence[Activity], rows: Sequence[Activity]) -> list[Activity]:
    """Repeat the voids inside the transactions that `rows` void, so that they stay in force."""
    voided = {a.voids for a in rows if a.action is Action.VOID}
    inner = (a for a in activities if a.action is Action.VOID and a.transaction_id in voided)
    return [replace(a, details=_only(a, MARKS)) for a in inner]


def with_marked_voids(booked: Sequence[Activity], activities: Sequence[Activity]) -> list[Activity]:
    """Add to the rows in force the voids that keep the marks of cancelled rows."""
    voids = [a for a in activities if a.action is Action.VOID and MARKS in a.details]
    if not voids:
        return list(booked)
    undone = voided_ids(activities)
    return [*booked, *(a for a in voids if a.transaction_id not in undone)]


def _only(a: Activity, key: str) -> dict[str, object]:
    return {name: value for name, value in a.details.items() if name == key}
