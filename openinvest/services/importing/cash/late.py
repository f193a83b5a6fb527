"""Deposits that arrive a few days after what they pay for, and are booked on that day."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import takewhile
from operator import attrgetter

from openinvest.calc.ledger.row_writer import own_details
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity
from openinvest.model.messages import Message
from openinvest.model.money import cash_text
from openinvest.services.importing.events import Event
from openinvest.services.importing.matching import MARKS
from openinvest.services.importing.walk import FUNDING, IMPLIED, Purse, Walk

LATE_DAYS = 7
"""How long after a payment the deposit that settles it may arrive."""
ARRIVED = "arrived"
"""The key of a deposit that is dated before it arrived. It holds the day that it did."""


class LateDeposits:
    """The deposits still to come, in this file's `events` and in earlier imports.

    `book` books an event, and `told` words the rows that were brought forward.
    """

    def __init__(
        self,
        walk: Walk,
        events: Iterable[Event],
        booked: Iterable[Activity],
        book: Callable[[Event], None],
    ) -> None:
        self.told: dict[Entry, str] = {}
        self._walk = walk
        self._book = book
        self._new: dict[Purse, list[Event]] = defaultdict(list)
        self._booked: dict[Purse, list[Activity]] = defaultdict(list)
        for event in sorted(events, key=attrgetter("day")):
            entry = event.entry
            if entry.kind is Kind.CASH and entry.cash > 0:
                self._new[walk.purse(entry.account, entry.currency)].append(event)
        for a in booked:
            is_stated = MARKS in a.details and not {IMPLIED, ARRIVED} & a.details.keys()
            if a.action is Action.DEPOSIT and is_stated:
                self._booked[walk.purse(a.account, a.currency)].append(a)

    def replace_funding(self, day: date, booked: Sequence[Activity]) -> None:
        """Bring new deposits forward in place of the funding that earlier imports implied."""
        assumed: dict[Purse, Decimal] = defaultdict(Decimal)
        for a in booked:
            if a.details.get(IMPLIED) == FUNDING:
                assumed[self._walk.purse(a.account, a.currency)] += a.amount
        for purse, amount in assumed.items():
            self._bring_new(day, purse, amount - self._walk.brought(purse))

    def pay_for(self, day: date) -> None:
        """Bring deposits forward for what a day's payments leave lacking."""
        walk = self._walk
        paid = walk.margin.paid_today()
        for purse in self._new:  # labels share a pot, so another's payment can show what it spent
            if purse not in paid and not walk.margin.debt(purse, day):
                paid[purse] = False
        for purse, was_lent in paid.items():
            if walk.may_owe(*purse) or purse in walk.margin.owing:
                continue
            if was_lent or walk.margin.debt(purse, day) > 0:
                self._settle_debt(day, purse)
            elif walk.brought(purse) < 0 and (lacking := walk.shortfall(purse)) > 0:
                self._bring_new(day, purse, lacking)
                self._bring_booked(day, purse)

    def _settle_debt(self, day: date, purse: Purse) -> None:
        """Bring deposits forward only if they clear a new debit. Otherwise it is a loan."""
        lacking = -self._walk.cash(*purse)
        if sum(each.entry.cash for each in self._coming(day, purse)) >= lacking:
            self._bring_new(day, purse, lacking)

    def _coming(self, day: date, purse: Purse) -> list[Event]:
        deposits = self._new[purse]
        first = bisect_right(deposits, day, key=attrgetter("day"))
        soon = takewhile(lambda each: _is_soon(each.day, day), deposits[first:])
        return [each for each in soon if each.entry.cash]

    def _bring_new(self, day: date, purse: Purse, lacking: Decimal) -> None:
        for event in self._coming(day, purse):
            part = min(lacking, event.entry.cash)
            if part <= 0:
                return
            early = replace(event.entry, cash=part, note=_note(event.entry.note, event.day))
            details = {ARRIVED: event.day.isoformat()}
            self._book(replace(event, day=day, entry=early, details=details))
            event.entry.cash -= part
            event.marks = []
            lacking -= part
            row = event.rows[0]
            said = Message(
                "deposit {amount}, which pays for what was spent on {day}",
                amount=cash_text(row.cash, early.currency),
                day=day,
            )
            self.told.setdefault(row, said)

    def _bring_booked(self, day: date, purse: Purse) -> None:
        walk = self._walk
        for a in self._booked[purse]:
            left = walk.shrunk.get(a.id, a)
            if left is None or not _is_soon(a.day, day):
                continue
            part = min(walk.shortfall(purse), left.amount)
            if part <= 0:
                return
            details: dict[str, object] = {ARRIVED: a.day.isoformat()}
            walk.shrunk[a.id] = replace(left, amount=left.amount - part)
            if part == left.amount:
                walk.shrunk[a.id] = None
                details[MARKS] = own_details(a)[MARKS]
            early = Activity(Action.DEPOSIT, day, a.currency, amount=part, account=a.account)
            early = replace(early, source=a.source, note=_note(a.note, a.day), details=details)
            walk.bring_forward(early)


def _is_soon(arrival: date, day: date) -> bool:
    return 0 < (arrival - day).days <= LATE_DAYS


def _note(note: str, arrival: date) -> str:
    return f"Arrived on {arrival}, and paid for this day's spending. {note}".strip()
