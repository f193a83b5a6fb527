"""One change to the books, while it is being put together."""

import secrets
from dataclasses import replace
from decimal import Decimal
from typing import Any

from openinvest.calc.ledger.replay import Replay
from openinvest.calc.ledger.row_reader import read_row
from openinvest.calc.ledger.row_writer import effect_fields, row_fields
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import dumps, loads
from openinvest.model.money import tidy
from openinvest.model.options import WriteOptions
from openinvest.model.state import Entry, LedgerState
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import Figures, Receipt

MAX_TEXT = 10_000


class Transaction:
    """Collects activities. Nothing is written unless the `with` block ends without an error.

    `day` is the trade date that was asked for. Put the command's figures in `facts` and anything
    worth saying in `problems`; both reach `receipt`, which is set once the block has ended.
    `assess_only` holds the ids of purchases that the gate judges but may not refuse.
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
        self.receipt = Receipt()
        self.assess_only: set[str] = set()
        self.is_check = False
        self.summary = ""
        self._after: Portfolio | None = before

    def add(self, activity: Activity, *, as_is: bool = False) -> Activity:
        """Add a row. Unless `as_is`, it takes the options' note and account if it has none."""
        filled = replace(activity, source=activity.source or self.options.source)
        if not as_is:
            account = activity.account or self.options.account.strip()
            filled = replace(filled, note=activity.note or self.options.note, account=account)
        self.added.append(as_booked(filled, self.id, self.seq, len(self.added) + 1))
        self._after = None
        return self.added[-1]

    @property
    def after(self) -> Portfolio:
        """The account on `day` with everything added so far."""
        if self._after is None:
            self._after = self.before.with_activities(self.added)
        return self._after

    @property
    def state(self) -> LedgerState:
        """Today's balances with everything added so far."""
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
        """What an added activity does."""
        return next(e for e in reversed(self.after.history.entries) if e.activity is activity)

    def just_before(self, activity: Activity) -> Portfolio:
        """The account on an added activity's day, with only the rows added before it."""
        earlier = self.added[: next(i for i, a in enumerate(self.added) if a is activity)]
        return self.before.with_activities(earlier).on(activity.day)


def new_id() -> str:
    """Starts with a letter, so that no reader takes it for a number."""
    return "t" + secrets.token_hex(5)[:9]


def as_booked(activity: Activity, transaction_id: str, seq: int, part: int) -> Activity:
    """The activity exactly as it will read back from the ledger."""
    for text in (activity.note, activity.account, activity.to_account):
        if len(text) > MAX_TEXT:
            raise InvestError(f"a note or label is over {MAX_TEXT:,} characters", "Shorten it.")
    row_id = transaction_id if part == 1 else f"{transaction_id}.{part}"
    try:
        return read_row(loads(dumps({"id": row_id, "seq": seq, **row_fields(activity)})))
    except UnicodeEncodeError:
        raise InvestError("a note or label is not valid text", "Type it as UTF-8.") from None


def ledger_rows(
    activities: list[Activity], replayed: Replay, written: str, extra: dict[str, dict[str, Any]]
) -> list[dict[str, Any]]:
    """The rows of one transaction. `extra` holds further keys by row id."""
    ids = {a.id for a in activities}
    entries = {e.activity.id: e for e in replayed.entries if e.activity.id in ids}
    return [
        {"schema_version": 2, "id": a.id, "seq": a.seq, "part": part, "of": len(activities)}
        | {"ts": written, **row_fields(a), **effect_fields(a, entries.get(a.id))}
        | extra.get(a.id, {})
        for part, a in enumerate(activities, 1)
    ]
