"""Reading hand edits to the totals and their parts as corrections, each in its account."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.division import (
    Part,
    Subject,
    cost_rounds_to,
    division_of,
    edited_parts,
    part_of,
    subject_of,
)
from openinvest.calc.ledger.division_edits import Total
from openinvest.calc.ledger.edit_notes import common_split
from openinvest.calc.ledger.reconcile import HAND_EDIT, corrections
from openinvest.calc.ledger.replay import Replay, replay_again
from openinvest.memory.books import portfolio_parts as parts
from openinvest.memory.books.portfolio_body import account_figures
from openinvest.memory.books.portfolio_file import PortfolioFile
from openinvest.memory.documents.document import Place
from openinvest.model.accounts import UNDECLARED, label_key
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem, located
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import grouped


@dataclass
class Edits:
    """The rows that a file's edits call for, and the books with them.

    `unsettled` are the totals whose account the user must name. They count as whole balances.
    """

    replay: Replay
    rows: list[Activity] = field(default_factory=list)
    unsettled: list[Subject] = field(default_factory=list)


@dataclass(frozen=True)
class EditReader:
    """Compares a file with `books`, the replay of `activities`.

    A total that was edited alone goes to the account `always`, or else to the only one that fits,
    or else to `otherwise`. With `opening`, balances are where the ledger starts. With `trusted`,
    the file is right whatever the ledger says, so its costs need not fit together.
    """

    file: PortfolioFile
    currencies: Mapping[str, str]
    books: Replay
    activities: Sequence[Activity]
    day: date
    always: str = ""
    otherwise: str = ""
    opening: bool = False
    trusted: bool = False

    def read(self) -> Edits:
        """Work out the corrections, and redraw in memory the totals and parts that they change."""
        file = self.file
        found = Edits(self.books)
        shown = parts.read_division(file, self.books.accounts)
        whole = corrections(file.snapshot, self.currencies, self.books.state, self.day)
        stated = [a for a in whole if not a.order_id]
        by_parts = []
        for subject in dict.fromkeys([*map(subject_of, stated), *shown]):
            total = self._total(subject)
            own = [a for a in stated if subject_of(a) == subject]
            if edited := edited_parts(subject, shown.get(subject, {}), total.shown, [self.books]):
                self._require_possible(total, edited)
                found.rows += total.corrections(edited)
                by_parts.append(total)
            elif own:
                self._place(total, own, found)
        if self.opening:
            found.rows = [replace(a, action=Action.OPENING, source="opening") for a in found.rows]
        found.rows += [a for a in whole if a.order_id]
        if found.rows:
            found.replay = replay_again(self.books, [*self.activities, *found.rows])
        for total in by_parts:
            self._require_adding_up(total, found.replay)
        self._redraw(found)
        return found

    def _total(self, subject: Subject) -> Total:
        snapshot = self.file.snapshot
        currency = self.currencies.get(subject.symbol) or subject.held(self.books.state).currency
        blank = Activity(
            Action.CORRECTION, self.day, symbol=subject.symbol, currency=currency, source=HAND_EDIT
        )
        holding = snapshot.holding(subject.symbol)
        return Total(subject, subject.total(snapshot), self.books, blank, holding)

    def _place(self, total: Total, whole: Sequence[Activity], found: Edits) -> None:
        """Find the account for a total that was edited alone. `whole` are its rows without one."""
        name = self.always or total.only_account()
        several = len(total.holders) > 1
        if several and (emptied := total.emptied()):
            found.rows += total.corrections(emptied)
        elif several and not total.size_is_edited and total.is_one_pool:
            found.rows += whole
        elif not (total.size_is_edited or total.cost_is_edited):
            found.rows += total.corrections({})
        elif name is None and not self.otherwise:
            found.rows += whole
            found.unsettled.append(total.subject)
        else:
            if name is None:
                name = self.otherwise
            try:
                found.rows += total.corrections({name: total.taken_up_by(name)})
            except InvestError as error:
                raise self._error(total, None, error.message, error.hint) from None

    def _require_possible(self, total: Total, edited: Mapping[str, Part]) -> None:
        for name, part in edited.items():
            if total.subject.symbol and part.size < 0:
                reason = Message("units cannot be below zero")
                raise self._error(total, name, reason, Message("Write what the account holds."))
            if name == UNDECLARED and name not in total.holders:
                reason = Message("nothing new can be put under no account")
                raise self._error(total, name, reason, Message("Name a declared account."))

    def _require_adding_up(self, total: Total, after: Replay) -> None:
        """Refuse a total that was edited to something other than its edited parts give."""
        subject = total.subject
        summed = subject.held(after.state)
        hint = Message("Make them agree, or put the total back: it is redrawn from its parts.")
        if total.size_is_edited and not subject.same_size(total.shown.size, summed.units):
            reason = Message(
                "the total of {name} is {total}, but its accounts add up to {summed}",
                name=subject.name,
                total=grouped(total.shown.size),
                summed=grouped(part_of(summed).size),
            )
            raise self._error(total, None, reason, hint)
        cost = total.shown.avg_cost
        if self.trusted or cost is None or not total.cost_is_edited:
            return
        if not cost_rounds_to(total.shown, summed):
            reason = Message(
                "the average cost of {name} is {cost}, which its accounts' costs do not give",
                name=subject.name,
                cost=grouped(cost),
            )
            saved = self.file.as_saved()
            place: Place = ["holdings", saved.index(subject.symbol) or 0, "avg_cost"]
            raise saved.document.error(place, reason, hint)

    def _redraw(self, found: Edits) -> None:
        division = division_of(found.replay)
        booked = division_of(self.books)
        for subject in found.unsettled:
            division[subject] = booked.get(subject, {})
        settled = [subject_of(a) for a in found.rows if not a.order_id]
        state = found.replay.state
        totals = {s: part_of(s.held(state)) for s in settled if s not in found.unsettled}
        parts.write_totals(self.file, totals)
        parts.write_division(self.file, division)

    def _error(self, total: Total, name: str | None, reason: str, hint: str) -> InvestError:
        if name == UNDECLARED:
            name = parts.NO_ACCOUNT
        return parts.error_at(self.file, total.subject, name, reason, hint)


def unsettled_problem(file: PortfolioFile, subject: Subject, books: Replay) -> Problem:
    """Ask which account an edited total is in."""
    saved = file.as_saved()
    path = str(file.document.path)
    line = saved.document.line(parts.total_place(saved, subject))
    reason = Message(
        "the total of {name} was edited, but not which account that is in", name=subject.name
    )
    hint: str = Message(
        "It is counted already. Run {command}, or edit that account's own line too. Nothing else "
        "is booked until then.",
        command=Command("sync", account="NAME"),
    )
    if subject.symbol and common_split(
        books.state.units(subject.symbol), subject.total(file.snapshot).size
    ):
        split = Message(
            "If it was a split, put the total back and run {command} instead.",
            command=Command("record_split"),
        )
        hint = sentences(hint, split)
    message = located(path, line, reason)
    return Problem(
        "hand_edit_unsettled",
        message,
        hint,
        path,
        line,
        subject.symbol or None,
        subject.currency or None,
    )


def sold_from_no_account(books: Replay) -> list[Problem]:
    """Report each holding of which more was sold under no account than was ever there."""
    hint = Message(
        "Say whose those rows are with {command}.",
        command=Command("account adopt", unlabelled="NAME"),
    )
    found = []
    for symbol, position in books.states[UNDECLARED].positions.items():
        if position.units < 0 <= books.state.units(symbol):
            message = Message(
                "{units} {symbol} were sold under no account, so the accounts show too many",
                units=grouped(-position.units),
                symbol=symbol,
            )
            found.append(Problem("sold_from_no_account", message, hint, symbol=symbol))
    return found


def edited_line(saved: PortfolioFile, edit: Activity) -> int:
    """Find the line of an edit: that of its account's part if that shows it, else of the total."""
    subject = subject_of(edit)
    for key, part in parts.typed_division(saved).get(subject, {}).items():
        stated = part.size == edit.balance or (edit.avg_cost and part.avg_cost == edit.avg_cost)
        if stated and label_key(key) == label_key(edit.account):
            return parts.part_line(saved, subject, key)
    return saved.line(edit.symbol, edit.currency)


def strange_figures(file: PortfolioFile, booked: Replay) -> list[tuple[str, Decimal]]:
    """List the figures in the table of accounts that neither the parts nor the ledger gave.

    A table that was drawn under other declarations is not judged.
    """
    if parts.record_of(parts.recorded_accounts(file)) != parts.record_of(booked.accounts):
        return []
    known = {
        (subject.name, part.size)
        for division in (parts.typed_division(file), division_of(booked))
        for subject, each in division.items()
        for part in each.values()
    }
    return [figure for figure in account_figures(file.document.body) if figure not in known]


def draw(file: PortfolioFile, books: Replay) -> None:
    """Divide the totals as the books do, in a file that has no edits left to book."""
    parts.write_division(file, division_of(books))


def misdrawn(file: PortfolioFile, books: Replay) -> Subject | None:
    """Find a total whose parts the next command would take for a hand edit."""
    for subject, shown in parts.read_division(file, books.accounts).items():
        if edited_parts(subject, shown, subject.total(file.snapshot), [books]):
            return subject
    return None
