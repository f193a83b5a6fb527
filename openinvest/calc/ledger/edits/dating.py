"""Dating each hand edit by the day that it was first seen, and never after today."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from operator import attrgetter

from openinvest.calc.ledger.division import Subject, division_of, subject_of
from openinvest.calc.ledger.edits.pricing import PRICING, is_repricing
from openinvest.calc.ledger.reconcile import HAND_EDIT
from openinvest.calc.ledger.replay import Replay, replay_again
from openinvest.model.activity import Action, Activity
from openinvest.model.jsontext import dumps
from openinvest.model.money import ZERO, tidy
from openinvest.model.snapshot import Sighting
from openinvest.model.state import Entry

Sightings = dict[str, list[Sighting]]
"""What was seen of each edited item, oldest first."""


@dataclass(frozen=True)
class Dating:
    """Dates `edits`, which were worked out to follow all the `activities`.

    `booked` is the replay of those, and `edited` that with the edits. An edit that was not `seen`
    before is dated `saved`, and none before `earliest`.
    """

    edits: Sequence[Activity]
    activities: Sequence[Activity]
    booked: Replay
    edited: Replay
    seen: Mapping[str, Sequence[Sighting]]
    earliest: date
    saved: date
    today: date

    @cached_property
    def sightings(self) -> Sightings:
        """What has been seen of the edits, this time included."""
        return {_item(a): self._sightings_of(a) for a in self.edits}

    def dated(self) -> tuple[list[Activity], Replay]:
        """Give the rows to book, and the books with them. They end on the same balances.

        A balance that was seen to change on several days has a row for each. Where that would end
        on another cost it has one row, and if even that would, it stays as it was worked out.
        """
        wanted = division_of(self.edited)
        attempts = dict.fromkeys(map(subject_of, self.edits), 0)
        while True:
            rows = self._rows(attempts)
            if rows == list(self.edits):
                return list(self.edits), self.edited
            books = replay_again(self.booked, [*self.activities, *rows])
            found = division_of(books)
            wrong = {each for each in attempts if found.get(each) != wanted.get(each)}
            wrong |= {subject_of(a) for a in rows if a.symbol and (a.balance or 0) < 0}
            if not wrong:
                return rows, books
            if all(attempts[each] > 1 for each in wrong):
                return list(self.edits), self.edited
            attempts |= {each: attempts[each] + 1 for each in wrong}

    def _sightings_of(self, a: Activity) -> list[Sighting]:
        """Add today's sighting to an item's. A return to an earlier figure drops those since."""
        now = Sighting(self.saved, self._change(a), _stated(a))
        known = self.seen.get(_item(a)) or self.seen.get(_item(replace(a, account="")), ())
        steps = [each for each in known if each.day <= self.today]
        for index, step in enumerate(steps):
            if (step.change, step.states) == (now.change, now.states):
                return steps[: index + 1]
        if not _is_balance(a):
            return [now]
        return [*(step for step in steps if step.day < now.day), now]

    def _rows(self, attempts: Mapping[Subject, int]) -> list[Activity]:
        rows: list[Activity] = []
        latest: dict[Subject, date] = {}
        for a in self.edits:
            subject = subject_of(a)
            steps = self.sightings[_item(a)]
            if attempts[subject] > 1:
                rows.append(a)
                continue
            if attempts[subject]:
                steps = steps[-1:]
            for step in steps:
                day = max(step.day, self.earliest)
                if _is_balance(a):
                    rows.append(replace(a, day=day, balance=self._balance(a, step)))
                else:  # a cost or a purchase date is that of the units stated before it
                    rows.append(replace(a, day=max(day, latest.get(subject, day))))
                latest[subject] = max(day, latest.get(subject, day))
        return _opened_once(sorted(rows, key=attrgetter("day")))

    def _balance(self, a: Activity, step: Sighting) -> Decimal | None:
        """Give the balance that a step states, less what the rows after today will add to it."""
        shift = step.change - self._change(a) - self._still_to_come(a)
        if a.balance is None or not shift:
            return a.balance
        return tidy(a.balance + shift)

    def _change(self, a: Activity) -> Decimal:
        if not _is_balance(a):
            return ZERO
        return tidy(effect_on(subject_of(a), self._entries[id(a)]))

    def _still_to_come(self, a: Activity) -> Decimal:
        parts = self._future_parts
        if a.account_only:
            name = self.booked.accounts.name_of(a.account)
            parts = [part for part in parts if part.account == name]
        return sum((effect_on(subject_of(a), part) for part in parts), ZERO)

    @cached_property
    def _future_parts(self) -> list[Entry]:
        return [part for part in self.booked.parts if part.activity.day > self.today]

    @cached_property
    def _entries(self) -> dict[int, Entry]:
        return {id(entry.activity): entry for entry in self.edited.entries}


def effect_on(subject: Subject, entry: Entry) -> Decimal:
    """Add up what an entry did to a holding's units, or to the cash in one currency."""
    if subject.symbol:
        return sum((move.units for move in entry.moves if move.symbol == subject.symbol), ZERO)
    return sum((amount for currency, amount in entry.cash if currency == subject.currency), ZERO)


def _opened_once(rows: list[Activity]) -> list[Activity]:
    """Make corrections of the opening balances that were typed after the first day."""
    opened = []
    for a in rows:
        if a.action is Action.OPENING and a.day > rows[0].day:
            opened.append(replace(a, action=Action.CORRECTION, source=HAND_EDIT))
        else:
            opened.append(a)
    return opened


def _is_balance(a: Activity) -> bool:
    return a.balance is not None and not a.order_id


def _item(a: Activity) -> str:
    """Name what an edit is about, as `units:AAPL:ISA`."""
    if a.order_id:
        return f"order:{a.order_id}"
    if not a.symbol:
        return f"cash:{a.currency}:{a.account}"
    about = "acquired"
    if a.balance is not None:
        about = "units"
    elif a.avg_cost is not None:
        about = "cost"
    elif is_repricing(a):
        about = PRICING
    return f"{about}:{a.symbol}:{a.account}"


def _stated(a: Activity) -> str:
    if _is_balance(a):
        return ""
    figures = [a.balance, a.avg_cost, a.acquired, a.details.get(PRICING)]
    return dumps([a.currency, a.percent_of_face, *figures])
