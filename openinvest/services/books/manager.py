"""The books of a home, and the one way to change them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

from openinvest.calc.ledger.edits.clocks import misdated, redated
from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import replay_again
from openinvest.calc.ledger.validation import absorbed, left_in_closed_accounts, require_sound
from openinvest.calc.prices.price_checks import trades_off_the_close
from openinvest.calc.prices.quotes import is_trade
from openinvest.calc.prices.series import Series
from openinvest.memory.books.ledger_file import Ledger, parse_ledger
from openinvest.memory.books.portfolio_edit import Advance
from openinvest.memory.books.strays import asked_afresh
from openinvest.memory.storage.files import append_lines, locked
from openinvest.model.accounts import EVERYTHING, UNDECLARED
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import dumps
from openinvest.model.messages import Joined, Message, sentences
from openinvest.model.options import WriteOptions
from openinvest.model.state import FundOrder
from openinvest.services.books import reading, screening
from openinvest.services.books.draft import Draft, Holdings, holding_items, read_only
from openinvest.services.books.keys.idempotency import digest_of, earlier_receipt, respelt
from openinvest.services.books.loading import Books, UnsettledEdit, typed_edits
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import reading_many
from openinvest.services.books.receipt import AlreadyBooked, Figures, NotBooked, Receipt
from openinvest.services.books.saving import prepare, save_transaction
from openinvest.services.books.transaction import Transaction, as_booked, ledger_rows, new_id
from openinvest.services.books.verdicts import typos
from openinvest.services.books.verdicts.trials import shared_reading
from openinvest.services.books.workspace import Workspace

_SUMMARY_ROWS = 3

Own = TypeVar("Own", bound=Figures)


class PortfolioManager:
    """The books of one home. It holds no state of its own, so threads may share it."""

    def __init__(self, workspace: Workspace | str | Path | None = None) -> None:
        if not isinstance(workspace, Workspace):
            workspace = Workspace(workspace)
        self.workspace = workspace

    @property
    def cash(self) -> Mapping[str, Decimal]:
        """Today's cash by currency, read afresh. To change it, assign to `tx["cash"]`."""
        return MappingProxyType(self.read().books.snapshot.cash)

    @property
    def holdings(self) -> Holdings:
        """portfolio.md's holdings, read afresh. To change them, assign to `tx["holdings"]`."""
        books = self.read().books
        return read_only(holding_items(books.file, books.currencies))

    def pending_fund_orders(self) -> list[FundOrder]:
        """List the fund orders whose cash has left and whose units have not yet arrived."""
        return self.read().state.pending_fund_orders()

    def read(self, as_of: date | str | None = None) -> Portfolio:
        """Read the portfolio at the end of a day, from stored prices. Takes no lock."""
        return reading.read(self.workspace, as_of)

    def read_fresh(
        self, as_of: date | str | None = None, *, also: Sequence[str] = ()
    ) -> tuple[Portfolio, list[Problem]]:
        """Read after a few seconds' try at fetching stale prices, for `also` as well."""
        return reading.read_fresh(self.workspace, as_of, also=also)

    @contextmanager
    def with_portfolio_tx(
        self,
        options: WriteOptions | None = None,
        request: Mapping[str, object] | None = None,
        *,
        shown: Sequence[Activity] = (),
        despite_conflict: bool = False,
        edits_in: str = "",
    ) -> Iterator[Transaction]:
        """Lock the books, yield a transaction, then validate, gate and commit it.

        Hand edits are booked first, as a transaction of their own. An exception writes nothing.
        An idempotency key is bound to `request`, or to the call of a `keyed` service. A repeat
        raises `AlreadyBooked`, and a refused purchase `RiskRefusal`. `shown` are activities to
        book that portfolio.md already reflects. Fetch prices before entering, never inside.
        `edits_in` names the account of the hand-edited totals that could be in several.
        """
        options = options or WriteOptions()
        workspace = self.workspace
        workspace.require_home()
        with self._lock(options):
            day = workspace.day(options.trade_date, Message("trade date"))
            shared = None
            if not (shown or edits_in):
                shared = shared_reading(options)
            portfolio = shared or reading.load(workspace, day, shown, edits_in)
            portfolio = portfolio.on(day).within(EVERYTHING)
            conflict = portfolio.books.conflict
            if conflict and not despite_conflict:
                raise InvestError(conflict.message, conflict.hint)
            mended: list[Problem] = []
            if not conflict and any(note.code == "misdated_edit" for note in portfolio.books.notes):
                mended, ledger = self._redate(portfolio.books, dry_run=options.dry_run)
                portfolio = reading.load(workspace, day, shown, edits_in, ledger).within(EVERYTHING)
            digest = digest_of(request or {}, respelt(options, portfolio.accounts))
            self._require_new(portfolio.books, options, digest, request or {})
            _require_edits_read(portfolio.books)
            tx = _begin(portfolio, options, shown, is_trial=shared is not None)
            tx.problems += mended
            yield tx
            self._finish(tx, digest, shown=bool(shown), edits_in=edits_in)
        if not options.dry_run and workspace.settings.auto_backup:
            from openinvest.services.books.backups import backup_after_write

            tx.receipt.problems.extend(backup_after_write(workspace, tx.receipt.summary))

    def write(
        self,
        options: WriteOptions | None,
        change: Callable[[Transaction], Own],
        *,
        shown: Sequence[Activity] = (),
    ) -> Receipt[Own]:
        """Book the `change` of a `keyed` service, which returns the receipt's figures."""

        def with_figures(tx: Transaction) -> None:
            tx.figures = change(tx)

        return self.book({}, options, with_figures, shown=shown)

    def book(
        self,
        request: Mapping[str, object],
        options: WriteOptions | None,
        change: Callable[[Transaction], None],
        *,
        shown: Sequence[Activity] = (),
    ) -> Receipt:
        """Run `change` in a transaction. A repeat or a refusal is a receipt too, not an error."""
        try:
            with self.with_portfolio_tx(options, request, shown=shown) as tx:
                change(tx)
        except NotBooked as answer:
            return answer.receipt
        return tx.receipt

    def _lock(self, options: WriteOptions) -> AbstractContextManager[object]:
        if options.dry_run:
            return nullcontext()
        return locked(self.workspace.home.portfolio)

    def _redate(self, books: Books, *, dry_run: bool) -> tuple[list[Problem], Ledger | None]:
        """Book afresh the hand edits that a wrong clock dated, in a transaction of its own.

        portfolio.md is then behind the ledger, and is rolled forward like any other. A dry run
        writes nothing, and gives the ledger as it would be.
        """
        now = self.workspace.now()
        ledger = books.ledger
        wrong = misdated(ledger.activities, now.date())
        own_id = new_id()
        found = redated(wrong, ledger.activities, now.date())
        rows = [as_booked(a, own_id, ledger.last_seq + 1, n) for n, a in enumerate(found, 1)]
        after = replay_again(books.booked, [*ledger.activities, *rows])
        spelt = ledger_rows(rows, after, now.isoformat(timespec="seconds"), {})
        lines = [dumps(row) for row in spelt]
        if dry_run:
            content = b"\n".join([*ledger.texts, *(line.encode() for line in lines), b""])
            notes = [note for note in books.notes if note.code == "misdated_edit"]
            return notes, parse_ledger(ledger.path, content, books.file.gold_symbol)
        problems = []
        if ledger.torn:
            problems = prepare(books, now)
        append_lines(ledger.path, lines)
        message = Message(
            "The hand edits that a wrong clock dated {wrong} are now dated {day}",
            wrong=wrong[0].day,
            day=rows[-1].day,
        )
        return [*problems, Problem("redated", message)], None

    def _require_new(
        self, books: Books, options: WriteOptions, digest: str, request: Mapping[str, object]
    ) -> None:
        """Stop a repeat, after finishing what a crash left undone of the first attempt."""
        key = options.idempotency_key
        if not key:
            return
        earlier = earlier_receipt(books, key, digest, options, request)
        if earlier is None:
            return
        if (books.behind or books.ledger.torn) and not options.dry_run:
            earlier = replace(earlier, problems=prepare(books, self.workspace.now()))
        raise AlreadyBooked(earlier)

    def _finish(self, tx: Transaction, digest: str, *, shown: bool, edits_in: str) -> None:
        tx.close()
        books = tx.books
        dry_run = tx.options.dry_run
        tx.problems += _off_the_close(tx)
        verdicts = self._judge(tx)
        described = books.describe_edits(booked=not dry_run, together=bool(tx.added))
        described = _without_offers_taken(described, tx)
        problems = [
            *tx.before.with_trade_notes(described, booked=not dry_run),
            *tx.problems,
            *absorbed(tx.before.history, tx.after.history),
            *left_in_closed_accounts(tx.before.history, tx.after.history),
            *books.notes,
            *_file_warnings(tx),
        ]
        if not dry_run:
            extras = _row_extras(tx, verdicts, digest)
            if books.behind and (books.edits or shown):
                first = [*books.edits, *tx.added][0]
                typed = typed_edits(books, tx.before.market, edits_in)
                extras.setdefault(first.id, {}).update(typed)
            problems += self._save(tx, extras, shown=shown)
            problems = asked_afresh(problems, books.ledger.path)
        problems += screening.record(self.workspace, tx, verdicts)
        receipt: Receipt = Receipt(
            summary=tx.summary or _summary(tx.added),
            dry_run=dry_run,
            figures=tx.figures,
            facts=_account_named(tx) | tx.facts,
            problems=problems,
            units_moved=tx.units_moved,
            units_moved_inside=screening.units_moved_inside(tx),
        )
        if tx.added:
            receipt = replace(receipt, trade_date=tx.added[-1].day)
        if tx.added and not dry_run:
            receipt = replace(receipt, id=tx.id)
        if verdicts:
            receipt = replace(receipt, risk=verdicts[-1].risk)
        tx.receipt = receipt

    def _judge(self, tx: Transaction) -> list[screening.Verdict]:
        """Refuse a change that the history cannot support, then put it through the gate."""
        try:
            added = {a.id for a in tx.added}
            require_sound(tx.before.history, tx.after.history, added, tx.before.today, tx.excused)
        except InvestError as fault:
            screening.refuse_if_blocklisted(self.workspace, tx)
            typos.refuse_for_the_price(tx, fault)
            raise
        with reading_many(self.workspace):
            return screening.screen(self.workspace, tx)

    def _save(
        self, tx: Transaction, extras: dict[str, dict[str, Any]], *, shown: bool
    ) -> list[Problem]:
        books = tx.books
        after = tx.after.history
        in_file = after if shown else tx.before.history
        now = self.workspace.now()
        written = now.isoformat(timespec="seconds")
        rows = ledger_rows(books.edits, in_file, written, extras)
        rows += tx.rows(written, extras)
        draft = _edited_draft(tx)
        if not rows:
            if draft:
                _adopt(books, draft)
            return prepare(books, now, settled=True)
        problems = prepare(books, now)
        if draft:
            _adopt(books, draft)
            step = Advance([after.state], after.state, tx.after.activities, ())
        else:
            step = Advance([in_file.state], after.state, tx.after.activities, tx.added)
        return problems + save_transaction(
            books, rows, step, drafted=draft is not None, after=after, pricing=tx.after.pricing
        )


def _without_offers_taken(notes: list[Problem], tx: Transaction) -> list[Problem]:
    """Drop the offers to undo an edit that the transaction undoes."""
    voided = {a.voids for a in tx.added if a.voids}
    if not voided:
        return notes
    symbols = {a.symbol or None for a in tx.books.activities if a.transaction_id in voided}
    return [p for p in notes if not (p.code == "reverses_edit" and p.symbol in symbols)]


def _account_named(tx: Transaction) -> dict[str, Any]:
    """Give the receipt's `account`, if the transaction is all in one that is declared."""
    if not tx.before.accounts:
        return {}
    voided = {a.voids for a in tx.added if a.voids}
    undone = (p.account for p in tx.before.history.parts if p.activity.transaction_id in voided)
    touched = tx.accounts_touched or list(set(undone))
    if len(touched) == 1 and touched[0] != UNDECLARED:
        return {"account": touched[0]}
    return {}


def _with_known_account(options: WriteOptions, portfolio: Portfolio) -> WriteOptions:
    """Spell the options' account as the books do. Once any is declared, a new label is an error."""
    typed = options.account.strip()
    if not typed or not portfolio.accounts:
        return options
    from openinvest.calc.ledger.account_choice import known_label

    label = known_label(typed, portfolio.accounts, portfolio.states[UNDECLARED])
    return replace(options, account=label)


def _require_edits_read(books: Books) -> None:
    """Refuse to book hand edits while a line is unread, as what it holds would seem to be gone."""
    if not books.edits:
        return
    if books.unsettled:
        raise UnsettledEdit(books)
    for warning in books.file.warnings:
        if warning.code == "false_indent":
            why = Message("Nothing is booked until it can be read.")
            raise InvestError(warning.message, sentences(warning.hint, why))


def _begin(
    portfolio: Portfolio, options: WriteOptions, shown: Sequence[Activity], *, is_trial: bool
) -> Transaction:
    """Number the hand edits as a transaction of their own, and open the one after it.

    A trial books none of them, and leaves the portfolio as it is for the next trial.
    """
    books = portfolio.books
    seq = books.ledger.last_seq + 1
    if shown or (books.edits and not is_trial):
        edits_id = new_id()
        books.edits = [as_booked(a, edits_id, seq, part) for part, a in enumerate(books.edits, 1)]
        books.replay = replay_again(books.booked, books.activities)
        portfolio = replace(portfolio, activities=books.activities, history=books.replay)
    if books.edits:
        seq += 1
    tx = Transaction(portfolio, _with_known_account(options, portfolio), seq)
    for activity in shown:
        tx.add(activity)
    return tx


def _row_extras(
    tx: Transaction, verdicts: Sequence[screening.Verdict], digest: str
) -> dict[str, dict[str, Any]]:
    """Give the further keys of the transaction's rows, by row id: verdicts, and the key."""
    extras = {verdict.purchase.id: verdict.row_fields() for verdict in verdicts}
    key = tx.options.idempotency_key
    if key:
        first_row = extras.setdefault(tx.id, {})
        first_row.update(idempotency_key=key, request_hash=digest)
    return extras


def _edited_draft(tx: Transaction) -> Draft | None:
    if tx.draft and tx.draft.edited:
        return tx.draft
    return None


def _adopt(books: Books, draft: Draft) -> None:
    """Make the draft the text to be saved over the file that was read."""
    draft.file.document.original = books.file.document.original
    draft.file.was_v1 = books.file.was_v1
    books.file = draft.file
    books.currencies = draft.currencies


def _file_warnings(tx: Transaction) -> list[Problem]:
    if draft := _edited_draft(tx):
        return [*draft.notes, *draft.file.warnings]
    return tx.books.file.warnings


def _off_the_close(tx: Transaction) -> Iterator[Problem]:
    """Report a typed price that the day's close contradicts. An import reports its own."""
    for a in tx.added:
        if is_trade(a) and a.price and not a.is_imported:
            paid = Series.of([a.day.toordinal()], [a.price])
            yield from trades_off_the_close(a.symbol, paid, tx.after.on(a.day).quotes)


def _summary(added: Sequence[Activity]) -> str:
    first = Joined("; ", map(narrate, added[:_SUMMARY_ROWS]))
    rest = len(added) - _SUMMARY_ROWS
    if rest > 0:
        return Message("{first}; and {rest:,} more", first=first, rest=rest)
    return first
