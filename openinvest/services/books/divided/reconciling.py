"""Working out in memory how a divided portfolio.md and the ledger agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from openinvest.calc.ledger.reconcile import corrections, openings, restated_openings
from openinvest.calc.ledger.replay import Replay, replay
from openinvest.memory.books import portfolio_parts as parts
from openinvest.memory.books.portfolio_file import PortfolioFile
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError
from openinvest.model.messages import Command, Message
from openinvest.services.books.divided.catching_up import follow_declarations, follow_shown
from openinvest.services.books.divided.edits import EditReader, Edits


@dataclass(frozen=True)
class Reconciler:
    """Compares a file with `booked`: the replay of the `ledger`, and of the rows `shown`.

    `day` dates the edits. `unopened` says that the two were never reconciled.
    """

    file: PortfolioFile
    currencies: Mapping[str, str]
    ledger: Sequence[Activity]
    shown: Sequence[Activity]
    booked: Replay
    day: date
    unopened: bool
    in_conflict: bool

    def follow_declarations(self) -> tuple[bool, list[Activity]]:
        """Divide the file as accounts.md does. Say if that changed it, and give its openings."""
        rows = []
        reflected = self.ledger
        if self._is_being_adopted():
            rows = self._opening_rows()
            reflected = [*self.ledger, *self.shown, *rows]
        return follow_declarations(self.file, reflected, self.booked.accounts), rows

    def edits(self, opened: Sequence[Activity], edits_in: str) -> Edits:
        """Find the rows that make the ledger add up to the file, starting with those `opened`.

        `edits_in` is the account of the edited totals that could be in several.
        """
        accounts = self.booked.accounts
        snapshot = self.file.snapshot
        if not opened:
            opened = restated_openings(
                snapshot, self.currencies, self.booked, self.ledger, self.shown
            )
            self._require_one_opening(opened)
        activities = [*self.ledger, *self.shown, *opened]
        books = self.booked
        if opened:
            books = replay(activities, accounts=accounts)
        if self.shown and not self.unopened:
            follow_shown(self.file, replay(self.ledger, accounts=accounts), books)
        reader = EditReader(
            self.file,
            self.currencies,
            books,
            activities,
            self.day,
            otherwise=edits_in,
            opening=self.unopened and not (self.ledger or opened or self.in_conflict),
            trusted=self.in_conflict,
        )
        found = reader.read()
        found.rows[:0] = opened
        return found

    def _is_being_adopted(self) -> bool:
        """Tell whether the file starts from opening balances that name no account."""
        if self.in_conflict or not self.unopened:
            return False
        return bool(self.ledger) or not any(parts.typed_division(self.file).values())

    def _opening_rows(self) -> list[Activity]:
        """Make the ledger add up to the totals, under the declarations that those reflect."""
        activities = [*self.ledger, *self.shown]
        old = parts.recorded_accounts(self.file)
        snapshot = self.file.snapshot
        first = min((a.day for a in activities), default=self.day)
        rows = openings(snapshot, self.currencies, replay(activities, accounts=old), first)
        if not old:
            state = replay([*activities, *rows]).state
            rows += corrections(snapshot, self.currencies, state, self.day)
        return rows

    def _require_one_opening(self, restated: Sequence[Activity]) -> None:
        """Refuse to restate as one total the opening balances of several accounts."""
        for symbol in (a.symbol for a in restated):
            rows = (a for a in self.ledger if a.symbol == symbol and a.action is Action.OPENING)
            if len({a.account for a in rows if a.account_only}) > 1:
                reason = Message(
                    "{symbol} has an opening balance in several accounts", symbol=symbol
                )
                hint = Message(
                    "Record it with {command} alone, then correct each account's line in "
                    "portfolio.md.",
                    command=Command("record_split"),
                )
                raise InvestError(reason, hint)
