"""What importing one file would book: every row's outcome, and the activities to add."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import localcontext
from itertools import groupby

from openinvest.calc.events.open_contracts import not_valued
from openinvest.calc.ledger.replay import in_order
from openinvest.formats.parsing.statement import Entry, Kind, Statement
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Message
from openinvest.model.money import EXACT
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import symbols_of
from openinvest.services.importing import corporate, ratios, remarks, shorts, stated
from openinvest.services.importing.accounts.labels import (
    declared_labels,
    names_in,
    plain_labels,
    rows_of,
    under_its_name,
)
from openinvest.services.importing.accounts.repeats import find_booked, restored
from openinvest.services.importing.booking import Booker
from openinvest.services.importing.cash.balances import StatedCash, stated_cash
from openinvest.services.importing.cash.late import LateDeposits
from openinvest.services.importing.events import Event, copy_of
from openinvest.services.importing.moves import cashless, derivatives, rights, sorting
from openinvest.services.importing.moves.day_order import in_turn
from openinvest.services.importing.naming import Names
from openinvest.services.importing.rebooking import rebooked, voids_within, with_marked_voids
from openinvest.services.importing.results import Difference, Effect, Implied, Outcome
from openinvest.services.importing.walk import FUNDING, IMPLIED, LISTED, OPENING, Walk

_CASES: dict[Kind, Callable[[Booker, Event], None]] = {
    **dict.fromkeys((Kind.TRADE, Kind.OUTSIDE_TRADE), Booker.trade),
    **dict.fromkeys((Kind.DIVIDEND, Kind.INTEREST, Kind.RETURN_OF_CAPITAL), Booker.income),
    **dict.fromkeys((Kind.FEE, Kind.TAX), Booker.charge),
    Kind.CASH: Booker.flow,
    Kind.EXCHANGE: Booker.exchange,
    Kind.TRANSFER: Booker.transfer,
    Kind.REWARD: Booker.reward,
    Kind.ACTIVITY: Booker.exact,
    Kind.UNSUPPORTED: Booker.unsupported,
    Kind.POSITION: stated.book_position,
    Kind.SPLIT: corporate.split,
    Kind.SWAP: corporate.swap,
    Kind.SPINOFF: corporate.spinoff,
    Kind.STOCK_DIVIDEND: cashless.stock_dividend,
    Kind.WRITE_OFF: cashless.write_off,
    Kind.FEE_IN_UNITS: cashless.fee_in_units,
    Kind.RIGHTS: rights.book_rights,
    Kind.CASH_IN_LIEU: ratios.cash_in_lieu,
    Kind.DERIVATIVE: derivatives.book_result,
    Kind.UNEXPLAINED: corporate.swap,
}
_NO_CHANGE = Message("it changes nothing in the books")
_WITHOUT_SYMBOL = (Kind.UNSUPPORTED, Kind.DERIVATIVE)
_AT_CLOSE = (LISTED, FUNDING)
"""What earlier imports assumed about the end of a day, which that day's new rows may replace."""


@dataclass
class Plan:
    """What one file would add to the books in `account`.

    `label` is the account that the user named, and `listed_on` the day of an undated list.
    An outcome's detail is why the row is left out, or the activity that it became. `listed` are
    the positions and closing balances that the file states. `why` are the user's answers.
    `added` are those of the `activities` that do not book an earlier import again.
    """

    statement: Statement
    account: Portfolio
    aliases: Mapping[str, str]
    label: str
    listed_on: date
    outcomes: dict[Entry, tuple[Outcome, str | Activity]] = field(default_factory=dict)
    activities: list[Activity] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    listed: list[Event] = field(default_factory=list)
    why: Mapping[str, str] = field(default_factory=dict)
    made: dict[Entry, list[Activity]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.source = f"import:{self.statement.format}"
        self._booked = in_order(self.account.activities)
        self._restored: dict[Entry, list[Activity]] = {}
        if accounts := self.account.accounts:
            self._booked = [under_its_name(a, accounts) for a in self._booked]
            self._labels = declared_labels(self.statement, self.label, accounts)
            self._restored = restored(self.statement, self._labels, self.account.history)
        else:
            self._labels = plain_labels(self.statement, self.label, self._booked)
        self.statement = shorts.with_earlier_shorts(self.statement, self._booked, self._labels)
        self._shorted = shorts.to_note(self.statement.entries)
        self._assumed: list[Entry] = []
        self._held_codes = derivatives.held_as_shares(self._booked, self.account.history.state)
        self.names = Names(
            self.statement.entries, self._booked, self.aliases, symbols_of(self.account)
        )
        with localcontext(EXACT):
            self._work_out()

    @property
    def accounts(self) -> list[str]:
        """The labels that the file's rows are booked under."""
        return sorted(set(filter(None, self._labels.values())))

    def drop(self, reason: str) -> None:
        """Book nothing after all, as for a repeated request: new rows become duplicates."""
        for row, (outcome, _) in self.outcomes.items():
            if outcome in ("new", "unsupported"):
                self.outcomes[row] = ("duplicate", reason)
        self.activities = []
        self.differences = []
        self.problems = []
        self.walk.effect = Effect()
        self.walk.implied = Implied()

    def _work_out(self) -> None:
        history, positions = self._sort_rows()
        cash = stated_cash(self.statement, self._labels, self.account, history, positions)
        self.problems += cash.problems
        fresh = [each for each in history if each.rows[0] not in self._duplicates]
        found = sorting.sort_out(fresh, self._marks, self._booked, self.statement.file, self.why)
        self.happenings = found
        self.outcomes |= found.outcomes
        days = (each.day for each in (*history, *found.events, *positions))
        self._start_walk(min(days, default=self.listed_on), cash)
        self._is_list = not history
        if not found.events:
            cash.openings = []
        self.listed = [*positions, *cash.closing]
        self._run(found.events, self.listed, cash.openings)
        self.outcomes |= {row: ("new", said) for row, said in self._late.told.items()}
        again = rebooked(self._booked, self.walk.shrunk, self.account.day, self.source)
        self.added = self.walk.added
        self.activities = [*voids_within(self.account.activities, again), *again, *self.added]
        self._remember([each.rows[0] for each in fresh])
        self.problems += remarks.of_plan(self, self._booker.cautions, self._assumed, self._booked)

    def _start_walk(self, first: date, cash: StatedCash) -> None:
        found = self.happenings
        self.walk = Walk(
            first,
            self.source,
            cash.exact,
            shrunk=dict.fromkeys(found.replaced),
            accounts=self.account.accounts,
            debits=cash.debits,
        )
        if exact := [row for row in self.statement.entries if row.activity]:
            self.walk.exact |= {
                (self._labels.get(row.account, ""), row.activity.currency)
                for row in exact
                if row.activity
            }
            named = names_in(self.statement)
            self.walk.together = list(dict.fromkeys(self._labels.get(n, n) for n in named))
        self._booker = Booker(self.walk, self.names, self._booked, self.account.quotes)
        self._booker.fractions = {(a.account, a.symbol): a.units for a in found.unpaid}
        self._late = LateDeposits(self.walk, found.events, self._booked, self._book)

    def _remember(self, new_rows: list[Entry]) -> None:
        """Keep in the new activities the marks that have no row, and the open contracts."""
        marks = self.happenings.kept_marks
        rows = dict.fromkeys(new_rows)
        contracts = sorting.contracts_by_account(self.statement, self._labels, rows, self._booked)
        for account in dict.fromkeys((*marks, *contracts)):
            known, after = contracts.get(account, ({}, {}))
            change = derivatives.change_in(known, after)
            sorting.remember(self.activities, account, marks[account], change)
            self.problems += not_valued(after, self.account.day)

    def _sort_rows(self) -> tuple[list[Event], list[Event]]:
        """Give each row its outcome so far, and make the events and positions that are left."""
        history: list[Event] = []
        positions: list[Event] = []
        today = self.account.day
        for row in self.statement.entries:
            day = row.day or self.listed_on
            if row.kind is Kind.IGNORED:
                self.outcomes[row] = ("ignored", row.reason)
            elif day > today:
                reason = Message("its date, {day}, is in the future", day=day)
                self.outcomes[row] = ("unsupported", reason)
            elif row.kind is Kind.POSITION:
                positions += self._events(row, day)
            elif row.kind is Kind.UNSUPPORTED:
                self.outcomes[row] = ("unsupported", row.reason)
                if row.day and (row.cash or row.parts):
                    history += self._events(row, day)
            else:
                self.outcomes[row] = ("new", "")
                history += self._events(row, day)
        self._find_duplicates(history)
        latest = {each.entry.account: each.day for each in sorted(positions, key=lambda e: e.day)}
        superseded = Message("the file has a later list of positions")
        for each in positions:
            self.outcomes[each.rows[0]] = ("ignored", superseded)
        return history, stated.add_up([e for e in positions if e.day == latest[e.entry.account]])

    def _events(self, row: Entry, day: date) -> Iterator[Event]:
        for part in (row, *row.parts):
            entry = copy_of(part, row)
            entry.account = self._labels.get(row.account, row.account)
            if row.kind is Kind.UNSUPPORTED:
                entry.leave_out(Kind.UNSUPPORTED, row.reason)
            if entry.kind is Kind.DERIVATIVE:
                derivatives.prepare(entry, self._held_codes)
            symbol = ""
            if entry.kind not in _WITHOUT_SYMBOL:
                symbol = self.names.symbol(entry.security, entry.kind, day)
                if not symbol:
                    entry.note = entry.note or entry.security.name
            if not entry.currency and not entry.activity:
                entry.currency = self._currency_for(symbol, row)
            event = Event(entry, day, symbol, [row])
            if part in self._shorted:
                event.shorted = self._shorted[part]
            if row in self._restored:
                event.restored = self._restored[row]
            yield event

    def _currency_for(self, symbol: str, row: Entry) -> str:
        """Give a row that names no currency its holding's, its listing's, or else the base one."""
        known = symbol and self.account.currency_of(symbol)
        if not known and (row.cash or row.price or row.balance):
            self._assumed.append(row)
        return known or self.account.base

    def _find_duplicates(self, history: list[Event]) -> None:
        currencies: dict[Entry, str] = {}
        for event in history:
            currencies.setdefault(event.rows[0], event.entry.currency)
        marked = with_marked_voids(self._booked, self.account.activities)
        found = find_booked(currencies, self._labels, marked, self.account.history, self._restored)
        self._marks, self._duplicates, changed = found
        already = Message("it is in the books already")
        for row in self._duplicates:
            self.outcomes[row] = ("duplicate", already)
        message = Message("an earlier import booked this row differently, and the books keep that")
        hint = Message(
            "If the file's are right, {command} the earlier import.", command=Command("undo")
        )
        self.problems += remarks.at_rows(self.statement.file, "changed_row", changed, message, hint)

    def _run(
        self, events: list[Event], positions: list[Event], openings: list[stated.Opening]
    ) -> None:
        accounts = self.account.accounts
        booked = {
            day: [under_its_name(entry.activity, accounts) for entry in run]
            for day, run in groupby(self.account.history.entries, lambda entry: entry.activity.day)
        }
        new: dict[date, list[Event]] = defaultdict(list)
        checks: dict[date, list[Event]] = defaultdict(list)
        for event in events:
            new[event.day].append(event)
        for position in positions:
            checks[position.day].append(position)
        for day in sorted({*booked, *new, *checks, self.walk.first_day}):
            if day == self.walk.first_day:
                self._open(openings)
            todays = booked.get(day, [])
            if todays:
                self._replay([a for a in todays if a.details.get(IMPLIED) not in _AT_CLOSE])
            for event in in_turn(new.get(day, []), self.walk):
                self._book(event)
            if todays:
                self._late.replace_funding(day, todays)
                self._replay([a for a in todays if a.details.get(IMPLIED) in _AT_CLOSE])
            self._late.pay_for(day)
            self.walk.close_day(day)
            for position in checks.get(day, []):
                self._check(position)
            if day in checks:
                self._report_unlisted(checks[day])

    def _replay(self, activities: Sequence[Activity]) -> None:
        for a in activities:
            for short in self.walk.oversold(a):
                self.walk.open(replace(a, details={}), short)
            self.walk.replay(a)

    def _open(self, openings: list[stated.Opening]) -> None:
        first = self.walk.first_day
        seen = set()
        for each in openings:
            key = (each.account, each.subject)
            is_debt = each.size < 0 and key in self.walk.debits
            if (
                (each.size > 0 or is_debt)
                and key not in seen
                and not self._is_known(*key, by=first)
            ):
                if each.event is None:
                    self.walk.fund(first, key, each.size, OPENING)
                else:
                    template = stated.priced(self._booker, each.event)
                    self.walk.open(replace(template, day=first), each.size)
            seen.add(key)

    def _book(self, event: Event) -> None:
        self._booker.begin(event)
        outcome: tuple[Outcome, str | Activity] = ("ignored", _NO_CHANGE)
        try:
            _CASES[event.entry.kind](self._booker, event)
        except corporate.AlreadyDone as done:
            outcome = ("duplicate", done.reason)
        if made := self._booker.made:
            outcome = ("new", _most_telling(made))
        for row in dict.fromkeys(event.rows):
            self.made.setdefault(row, []).extend(made)
            kept, detail = self.outcomes[row]
            if kept != "unsupported" and _tells_more(outcome[1], detail):
                self.outcomes[row] = outcome

    def _check(self, position: Event) -> None:
        if self._is_list and self._can_open(position) and not self._is_booked(position):
            self._book(position)
            return
        found = stated.difference(self.walk, position)
        outcome: Outcome = "ignored"
        reason = Message("a position, checked against the books")
        if found:
            self.differences.append(found)
            reason = Message(
                "the books have {booked:f} {subject}, and are not changed",
                booked=found.booked,
                subject=found.subject,
            )
            self.problems.append(remarks.mismatch(self.statement.file, position.entry.line, found))
        elif self._is_list and stated.size(position):
            outcome = "duplicate"
            reason = Message("the books agree")
        self.outcomes |= dict.fromkeys(position.rows, (outcome, reason))

    def _can_open(self, position: Event) -> bool:
        """Tell a holding, or cash that is there or is owed, from an empty position."""
        size = stated.size(position)
        return size > 0 or (size < 0 and not position.symbol)

    def _report_unlisted(self, positions: list[Event]) -> None:
        known = {a.symbol for a in self._booked if a.units}
        for found in stated.unlisted(self.walk, positions, known):
            self.differences.append(found)
            self.problems.append(remarks.mismatch(self.statement.file, None, found))

    def _is_booked(self, position: Event) -> bool:
        """Tell whether a position is only to be checked: it has a history, or was typed by hand."""
        account = position.entry.account
        traded = any(a.account == account and a.is_imported for a in self._booked)
        known = self._is_known(account, stated.subject(position), by=date.max)
        return known or (traded and bool(account) and not position.symbol)

    def _is_known(self, account: str, subject: str, *, by: date) -> bool:
        if self.account.accounts:
            return stated.is_known(rows_of(self.account.history, account), "", subject, by=by)
        return stated.is_known(self._booked, account, subject, by=by)


def _most_telling(made: Sequence[Activity]) -> Activity:
    """Pick the activity that shows an event best: the first with a symbol, if any has one."""
    for a in made:
        if a.symbol:
            return a
    return made[0]


def _tells_more(new: str | Activity, known: str | Activity) -> bool:
    """Tell whether a row is better shown by this than by what it has become so far."""
    if not isinstance(known, Activity):
        return True
    is_charge = known.action in (Action.FEE, Action.TAX)
    return is_charge and isinstance(new, Activity) and new.action is Action.EXCHANGE
