"""Guessing why the books differ from a statement, and which command would mend it."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from openinvest.calc.ledger.edit_notes import common_split
from openinvest.calc.ledger.narration import cite
from openinvest.calc.prices.price_checks import UnrecordedSplit, unrecorded_splits
from openinvest.calc.prices.splits import is_same_ratio
from openinvest.model.activity import Action
from openinvest.model.messages import Command, Message
from openinvest.model.money import ZERO, minor_unit, tidy
from openinvest.model.state import Entry
from openinvest.services.reconciling.figures import Reading, Subject

_UNITS_DUST = Decimal("0.0001")


class Cause(NamedTuple):
    """A likely cause: its stable code, its words, and the command that mends it."""

    code: str
    words: str
    command: str


def is_nothing(subject: Subject, size: Decimal) -> bool:
    """Tell whether a difference is only a statement's rounding."""
    if subject.is_cash:
        return abs(size) < minor_unit(subject.name)
    return abs(size) < _UNITS_DUST


@dataclass(frozen=True)
class Causes:
    """The differences of one statement. `gaps` are its figures less the `booked` ones."""

    reading: Reading
    booked: Mapping[Subject, Decimal]
    gaps: Mapping[Subject, Decimal]
    import_command: str

    def of(self, subject: Subject) -> Cause:
        """Give the first explanation that accounts for the whole of a difference."""
        guesses = (self._split, self._elsewhere, self._not_imported, self._renamed, self._extra_row)
        for guess in guesses:
            if cause := guess(subject):
                return cause
        if subject.is_cash:
            return self._unexplained_cash(subject)
        return self._unexplained_units(subject)

    def _not_imported(self, subject: Subject) -> Cause | None:
        added = self._imported.get(subject, ZERO) - self.booked.get(subject, ZERO)
        if not is_nothing(subject, added - self.gaps[subject]):
            return None
        words = Message("The statement has rows that the books lack.")
        return Cause("not_imported", words, self.import_command)

    def _split(self, subject: Subject) -> Cause | None:
        held = self.booked.get(subject, ZERO)
        if subject.is_cash or held <= 0:
            return None
        for split in self._unrecorded_splits:
            grown = float((held + self.gaps[subject]) / held)
            if split.maybe_spinoff and not is_same_ratio(split.ratio, grown):
                continue
            if split.symbol == subject.name:
                words = Message("The split on {day} is not recorded.", day=split.day)
                return Cause("split", words, split.command)
        ratio = common_split(held, held + self.gaps[subject])
        if not ratio or self._not_imported(subject) or self._extra_row(subject):
            return None
        spelt = f"{ratio.numerator}:{ratio.denominator}"
        command = Command("record_split", symbol=subject.name, ratio=spelt, trade_date="DATE")
        return Cause("split", Message("It looks like a {ratio} split.", ratio=spelt), command)

    def _elsewhere(self, subject: Subject) -> Cause | None:
        """Find a trade of just the missing units that was booked in another account."""
        if subject.is_cash:
            return None
        account = self.reading.account
        for part in reversed(self.reading.booked.parts):
            a = part.activity
            if part.account == account or a.action not in (Action.BUY, Action.SELL):
                continue
            if _effect(part, subject) == self.gaps[subject] and not self._is_imported(part):
                words = Message("{row} may belong in this account.", row=cite(a))
                return Cause("other_account", words, Command("amend", a.id, account=account))
        return None

    def _renamed(self, subject: Subject) -> Cause | None:
        """Find a holding that the statement has under another symbol."""
        for other, gap in self.gaps.items():
            if subject.is_cash or other.is_cash or gap != -self.gaps[subject]:
                continue
            old, new = sorted((subject, other), key=self.gaps.__getitem__)
            if self.booked.get(new) or self.booked[old] != -self.gaps[old]:
                continue
            words = Message(
                "The books' {old} may be the statement's {new}.", old=old.name, new=new.name
            )
            command = Command("rename", symbol=old.name, to=new.name, trade_date=self.reading.day)
            return Cause("renamed", words, command)
        return None

    def _extra_row(self, subject: Subject) -> Cause | None:
        """Find a typed row without which the figure would agree."""
        for entry in reversed(self.reading.booked.entries):
            if _effect(entry, subject) == -self.gaps[subject] and not self._is_imported(entry):
                a = entry.activity
                words = Message("Without {row} it would agree.", row=cite(a))
                return Cause("extra_row", words, Command("undo", a.transaction_id))
        return None

    def _unexplained_cash(self, subject: Subject) -> Cause:
        gap = self.gaps[subject]
        terms = {"currency": subject.name, "amount": tidy(abs(gap)), **self._where_and_when}
        if any(not other.is_cash for other in self.gaps):
            words = Message("It may follow from the holdings that differ, so mend those first.")
            return Cause("follows_holdings", words, "")
        if gap > 0:
            words = Message("Interest, a dividend or a deposit is missing from the books.")
            return Cause(
                "missing_income", words, Command("record_dividend", kind="interest", **terms)
            )
        words = Message("A fee, a tax or a withdrawal is missing from the books.")
        return Cause("missing_charge", words, Command("record_fee", **terms))

    def _unexplained_units(self, subject: Subject) -> Cause:
        gap = self.gaps[subject]
        terms = (subject.name, tidy(abs(gap)), "PRICE")
        if gap > 0:
            words = Message("A purchase or a reinvested dividend is missing from the books.")
            return Cause("missing_purchase", words, Command("buy", *terms, **self._where_and_when))
        words = Message("A sale or a transfer is missing from the books.")
        return Cause("missing_sale", words, Command("sell", *terms, **self._where_and_when))

    @property
    def _where_and_when(self) -> dict[str, object]:
        return {"account": self.reading.account or None, "trade_date": self.reading.day}

    @cached_property
    def _unrecorded_splits(self) -> list[UnrecordedSplit]:
        own = self.reading.booked
        return list(unrecorded_splits(own.history.entries, own.quotes, own.day))

    @cached_property
    def _imported(self) -> dict[Subject, Decimal]:
        return self.reading.once_imported(self.reading.plan_on(self.reading.portfolio))

    @staticmethod
    def _is_imported(entry: Entry) -> bool:
        """Tell whether a row came from a broker. Undoing it would take its whole file back."""
        return entry.activity.is_imported


def _effect(entry: Entry, subject: Subject) -> Decimal:
    if subject.is_cash:
        return sum((amount for code, amount in entry.cash if code == subject.name), ZERO)
    return sum((move.units for move in entry.moves if move.symbol == subject.name), ZERO)
