"""Taking back what an earlier import had to assume, once a later file shows what happened.

The earlier transaction is voided and its rows are booked again inside the new one, so undoing the
new one restores it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from openinvest.calc.ledger.row_writer import own_details
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity
from openinvest.services.importing.booking import MOVED
from openinvest.services.importing.events import Event
from openinvest.services.importing.matching import marks_in

TRANSFER_DAYS = 21
"""How long units may take to get from one broker to another."""


def join_transfers(events: Sequence[Event], booked: Sequence[Activity]) -> dict[str, None]:
    """Make one move of units that left one broker's file and arrive in another's, keeping their
    cost. Returns the ids of the booked halves, which the whole moves replace."""
    halves = [a for a in booked if a.details.get(MOVED)]
    replaced: dict[str, None] = {}
    for event in events if halves else ():
        entry = event.entry
        if entry.kind is not Kind.TRANSFER or event.other:
            continue
        for half in halves:
            waited = (event.day - half.day).days * (1 if entry.units > 0 else -1)
            matches = (half.symbol, half.units) == (event.symbol, -entry.units)
            if matches and half.account != entry.account and 0 <= waited <= TRANSFER_DAYS:
                origin = entry.account
                destination = half.account
                if entry.units > 0:
                    origin, destination, event.day = destination, origin, half.day
                entry.account, entry.units = origin, -abs(entry.units)
                arrival = Entry(entry.line, Kind.TRANSFER, account=destination)
                event.other = Event(arrival, event.day, event.symbol, [])
                event.marks += marks_in(half)
                halves.remove(half)
                replaced[half.id] = None
                break
    return replaced


def rebooked(
    booked: Sequence[Activity], shrunk: Mapping[str, Activity | None], today: date, source: str
) -> list[Activity]:
    """A void for each transaction that has a changed row, then its rows as they now stand."""
    transactions = list(dict.fromkeys(row_id.partition(".")[0] for row_id in shrunk))
    note = "Booked again below, without what this import shows it had assumed"
    rows = [
        Activity(Action.VOID, today, voids=each, source=source, note=note) for each in transactions
    ]
    for a in booked if transactions else ():
        if a.transaction_id in transactions and (kept := shrunk.get(a.id, a)):
            details = {k: v for k, v in own_details(a).items() if k != "idempotency_key"}
            rows.append(replace(kept, replaces=a.id, details=details))
    return rows


def voids_within(activities: Sequence[Activity], rows: Sequence[Activity]) -> list[Activity]:
    """The voids inside the transactions that `rows` void, repeated so as to stay in force."""
    voided = {a.voids for a in rows if a.action is Action.VOID}
    inner = (a for a in activities if a.action is Action.VOID and a.transaction_id in voided)
    return [replace(a, details={}) for a in inner]
