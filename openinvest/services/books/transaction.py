"""One change to the books, while it is being put together."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal, localcontext
from types import MappingProxyType
from typing import Any

from openinvest.calc.ledger.combining import combined_state
from openinvest.calc.ledger.edit_notes import lookalikes
from openinvest.calc.ledger.reconcile import ASSIGNED
from openinvest.calc.ledger.replay import Replay
from openinvest.calc.ledger.row_reader import read_row
from openinvest.calc.ledger.row_writer import effect_fields, row_fields
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import Plain, read_back
from openinvest.model.messages import Message
from openinvest.model.money import EXACT, tidy
from openinvest.model.options import WriteOptions
from openinvest.model.state import Entry, LedgerState
from openinvest.services.books.draft import SECTIONS, Draft, read_only
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import Figures, Receipt

MAX_TEXT = 10_000


class Transaction:
    """Collects activities. Nothing is written unless the `with` block ends without an error.

    `day` is the trade date that was asked for. Put the write's own `figures`, or `facts`, here and
    anything worth saying in `problems`; they reach `receipt`, which is set once the block has
    ended. `assess_only` holds the ids of purchases that the gate judges but may not refuse,
    and `excused` those of rows that are restored as they were, with any fault that they had.

    `tx["cash"]` and `tx["holdings"]` are today's, as portfolio.md has them. Assigning to either,
    or changing it in place, edits the file and books the corrections that a hand edit would.
    """

    def __init__(self, before: Portfolio, options: WriteOptions, seq: int) -> None:
        self.before = before
        self.options = options
        self.seq = seq
        self.books = before.books
        self.day = before.day
        self.id = new_id()
        self.added: list[Activity] = []
        self.figures: Figures | None = None
        self.facts: dict[str, Any] = {}
        self.problems: list[Problem] = []
        self.receipt: Receipt = Receipt()
        self.assess_only: set[str] = set()
        self.excused: set[str] = set()
        self.is_check = False
        self.summary = ""
        self.draft: Draft | None = None
        self._booked: list[Activity] = []
        self._after: Portfolio | None = before
        self._closed = False

    def add(self, activity: Activity, *, as_is: bool = False) -> Activity:
        """Add a row. Unless `as_is`, it takes the options' note, and `account_for` labels it."""
        if self.draft is None:
            return self._append(activity, as_is=as_is)
        before = self.state
        added = self._append(activity, as_is=as_is)
        self.draft.follow(before, self._with_added(), [added])
        return added

    def account_for(self, activity: Activity) -> str:
        """Give the label that a new row would be stored with: its own, or else the options'.

        Once any account is declared, that must name an open one. With no label the row takes the
        only account that fits, or `AccountNeeded` lists those that it could be.
        """
        label = activity.account or self.options.account.strip()
        if not self.before.accounts:
            return label
        from openinvest.calc.ledger.account_choice import account_for

        if not label and activity.source == "drip" and self.added:
            return self.added[-1].account
        return account_for(replace(activity, account=label), self.before.accounts, self._states_on)

    def state_in(self, label: str, day: date | None = None) -> LedgerState:
        """Give the balances of a label's account, today or at the end of `day`, as added to so far.

        All the labels that nobody declared share one set of books.
        """
        self._book_assignments()
        return self._states_on(day or date.max)[self.before.accounts.name_of(label)]

    @property
    def accounts_touched(self) -> list[str]:
        """The accounts that the added rows act on, if any is declared."""
        if not self.before.accounts:
            return []
        parts = self.after.history.parts
        ids = {a.id for a in self.added}
        return list(dict.fromkeys(part.account for part in parts if part.activity.id in ids))

    @property
    def own_state(self) -> LedgerState:
        """Today's balances in the accounts that the added rows act on: what a receipt reports."""
        touched = self.accounts_touched
        if not touched:
            return self.state
        with localcontext(EXACT):
            return combined_state(self.after.history.states, touched)

    @property
    def after(self) -> Portfolio:
        """The portfolio on `day` with everything added or assigned so far."""
        self._book_assignments()
        return self._with_added()

    @property
    def state(self) -> LedgerState:
        """Today's balances with everything added or assigned so far."""
        return self.after.history.state

    @property
    def units_moved(self) -> dict[str, Decimal]:
        """What the added rows change in the units held today, by symbol."""
        before = self.before.history.state
        after = self.state
        moved = {}
        for symbol in before.positions | after.positions:
            change = after.units(symbol) - before.units(symbol)
            if change:
                moved[symbol] = tidy(change)
        return moved

    def entry(self, activity: Activity) -> Entry:
        """Find what an added activity does."""
        return next(e for e in reversed(self.after.history.entries) if e.activity is activity)

    def just_before(self, activity: Activity) -> Portfolio:
        """Give the portfolio on an added activity's day, with only the rows added before it."""
        index = next(i for i, a in enumerate(self.added) if a is activity)
        return self.before.with_activities(self.added[:index]).on(activity.day)

    def rows(self, written: str, extra: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
        """Spell what was added as ledger rows. `extra` holds further keys by row id."""
        return ledger_rows(self.added, self.after.history, written, extra, booked=self._booked)

    def close(self) -> None:
        """Book what was assigned, and take no more assignments."""
        self._book_assignments()
        self._closed = True

    def __contains__(self, section: object) -> bool:
        return section in SECTIONS

    def __getitem__(self, section: str) -> Any:
        value = self._draft_for(section).values[section]
        if not self._closed:
            return value
        if section == "cash":
            return MappingProxyType(value)
        return read_only(value)

    def __setitem__(self, section: str, value: Any) -> None:
        if self._closed:
            message = Message("the transaction has ended")
            raise InvestError(message, Message("Assign inside its `with` block."))
        self._draft_for(section).assign(section, value)

    def get(self, section: str, default: Any = None) -> Any:
        """Read `cash` or `holdings`, as from a dict."""
        if section in self:
            return self[section]
        return default

    def _draft_for(self, section: str) -> Draft:
        if section not in SECTIONS:
            raise KeyError(section)
        if self.draft is None:
            self.draft = Draft(self.before)
            # Once it is saved, the file shows the rows already.
            if self.receipt.id is None:
                self.draft.follow(self.before.history.state, self._with_added(), self.added)
        return self.draft

    def _book_assignments(self) -> None:
        if self.draft is None or self._closed:
            return
        before = self._with_added()
        found = self.draft.take_edits(before, self.day, self.options.account.strip())
        for each in found:
            row = replace(each, details={**each.details, ASSIGNED: True}, note=self.options.note)
            self._append(row, as_is=bool(before.accounts))
        self.problems += lookalikes(found, before.history)

    def _append(self, activity: Activity, *, as_is: bool = False) -> Activity:
        filled = activity
        if not activity.source:
            filled = activity.but(source=self.options.source)
        if not as_is:
            filled = filled.but(to_account=self._destination(activity))
            account = self.account_for(filled)
            filled = filled.but(note=activity.note or self.options.note, account=account)
        booked = as_booked(filled, self.id, self.seq, len(self.added) + 1)
        self.added.append(booked)
        self._booked.append(booked)
        self._after = None
        return booked

    def _destination(self, activity: Activity) -> str:
        accounts = self.before.accounts
        if not accounts or activity.action is not Action.TRANSFER:
            return activity.to_account
        from openinvest.calc.ledger.account_choice import open_account

        return open_account(accounts, activity.to_account, activity.day)

    def _states_on(self, day: date) -> Mapping[str, LedgerState]:
        return self._with_added().on(day).states

    def _with_added(self) -> Portfolio:
        if self._after is None:
            self._after = self.before.with_activities(self.added)
        return self._after


def new_id() -> str:
    """Make a transaction's id. It starts with a letter, so that no reader takes it for a number."""
    return "t" + secrets.token_hex(5)[:9]


def as_booked(activity: Activity, transaction_id: str, seq: int, part: int) -> Activity:
    """Give the activity exactly as it will read back from the ledger, its row as `details`."""
    for text in (activity.note, activity.account, activity.to_account):
        if len(text) > MAX_TEXT:
            message = Message("a note or label is over {most:,} characters", most=MAX_TEXT)
            raise InvestError(message, Message("Shorten it."))
    row_id = transaction_id
    if part > 1:
        row_id = f"{transaction_id}.{part}"
    try:
        booked = _written_and_read(activity, row_id, seq)
    except UnicodeEncodeError:
        message = Message("a note or label is not valid text")
        raise InvestError(message, Message("Type it as UTF-8.")) from None
    if _was_respelt(activity, booked):
        return _written_and_read(booked, row_id, seq)
    return booked


def _written_and_read(activity: Activity, row_id: str, seq: int) -> Activity:
    return read_row(read_back({"id": row_id, "seq": seq, **row_fields(activity)}))


def _was_respelt(activity: Activity, booked: Activity) -> bool:
    """Tell whether reading changed a field, as it does a symbol in lower case."""
    numbering = {"id": booked.id, "seq": booked.seq, "line": 0, "details": booked.details}
    expected = vars(activity) | numbering
    return not vars(booked).items() <= expected.items()


def ledger_rows(
    activities: Sequence[Activity],
    replayed: Replay,
    written: str,
    extra: dict[str, dict[str, Any]],
    *,
    booked: Sequence[Activity] = (),
) -> list[dict[str, Any]]:
    """Spell one transaction as ledger rows. `extra` holds further keys by row id.

    `booked` are the very objects that `as_booked` gave, which hold their own rows. Any other
    activity, such as a changed copy of one, is spelt from its fields.
    """
    unchanged = set(map(id, booked))
    entries = {entry.activity.id: entry for entry in replayed.entries}
    rows = []
    for part, a in enumerate(activities, 1):
        row: dict[str, Any] = Plain(
            schema_version=2, id=a.id, seq=a.seq, part=part, of=len(activities), ts=written
        )
        if id(a) in unchanged:
            row.update(a.details)
        else:
            row = row | row_fields(a)
        row.update(effect_fields(a, entries.get(a.id)))
        if a.id in extra:
            row = row | extra[a.id]
        rows.append(row)
    return rows
