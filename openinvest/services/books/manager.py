"""The one way to read the books, and the one way to change them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import replay
from openinvest.calc.ledger.validation import absorbed, require_sound
from openinvest.calc.prices.price_checks import trades_off_the_close
from openinvest.calc.prices.quotes import is_trade
from openinvest.calc.prices.series import Series
from openinvest.memory.books.portfolio_edit import Advance
from openinvest.memory.storage.files import locked
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.options import WriteOptions
from openinvest.services.books import screening
from openinvest.services.books.idempotency import earlier_receipt, request_hash
from openinvest.services.books.loading import load_books
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market, pack_large_store, refresh_stale
from openinvest.services.books.receipt import AlreadyBooked, NotBooked, Receipt
from openinvest.services.books.saving import prepare, save_transaction
from openinvest.services.books.transaction import Transaction, as_booked, ledger_rows, new_id
from openinvest.services.books.workspace import Workspace

_SUMMARY_ROWS = 3


class PortfolioManager:
    """The books of one home. It holds no state of its own, so threads may share it."""

    def __init__(self, workspace: Workspace | str | Path | None = None) -> None:
        self.workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace)

    def read(self, as_of: date | str | None = None) -> Portfolio:
        """The account at the end of a day, from stored prices. Takes no lock and writes nothing."""
        return self._account(self.workspace.day(as_of, "as-of date"))

    def read_fresh(
        self, as_of: date | str | None = None, *, also: Sequence[str] = ()
    ) -> tuple[Portfolio, list[Problem]]:
        """As `read`, after a few seconds' try at fetching stale prices, for `also` as well."""
        pack_large_store(self.workspace)
        portfolio = self.read(as_of)
        if self.workspace.offline:
            return portfolio, []
        problems = refresh_stale(self.workspace, *portfolio.wanted_prices(also))
        return replace(portfolio, market=open_market(self.workspace)), problems

    @contextmanager
    def with_portfolio_tx(
        self,
        options: WriteOptions | None = None,
        request: Mapping[str, object] | None = None,
        *,
        shown: Sequence[Activity] = (),
        despite_conflict: bool = False,
    ) -> Iterator[Transaction]:
        """Lock the books, yield a transaction, then validate, gate and commit it.

        Hand edits are booked first, as a transaction of their own. An exception writes nothing.
        `request` is what an idempotency key is bound to; a repeat raises `AlreadyBooked`, and a
        refused purchase `RiskRefusal`. `shown` are activities to book that portfolio.md already
        reflects. Fetch prices before entering, never inside.
        """
        options = options or WriteOptions()
        workspace = self.workspace
        workspace.require_home()
        fingerprint = request_hash(request or {}, options)
        with nullcontext() if options.dry_run else locked(workspace.home.portfolio):
            portfolio = self._account(workspace.day(options.trade_date, "trade date"), shown)
            books = portfolio.books
            if books.conflict and not despite_conflict:
                raise InvestError(books.conflict.message, books.conflict.hint)
            key = options.idempotency_key
            if key and (earlier := earlier_receipt(books, key, fingerprint)):
                mend = (books.behind or books.ledger.torn) and not options.dry_run
                problems = prepare(books, workspace.now()) if mend else []
                raise AlreadyBooked(replace(earlier, problems=problems))
            tx = _begin(portfolio, options, shown)
            yield tx
            self._finish(tx, fingerprint, shown=bool(shown))
        if not options.dry_run and workspace.settings.auto_backup:
            from openinvest.services.books.backups import backup_after_write

            tx.receipt.problems.extend(backup_after_write(workspace, tx.receipt.summary))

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

    def _account(self, day: date, shown: Sequence[Activity] = ()) -> Portfolio:
        market = open_market(self.workspace)
        settings = self.workspace.settings
        books = load_books(self.workspace, market, shown)
        books.notes += self.workspace.settings_problems
        today = self.workspace.today()
        return Portfolio(books, market, settings, books.activities, books.replay, day, day, today)

    def _finish(self, tx: Transaction, fingerprint: str, *, shown: bool) -> None:
        books = tx.books
        before = tx.before.history
        after = tx.after.history
        tx.problems += _off_the_close(tx)
        try:
            require_sound(before, after, {a.id for a in tx.added})
        except InvestError:
            screening.refuse_if_blocklisted(self.workspace, tx)
            raise
        verdicts = screening.screen(self.workspace, tx)
        problems = [*books.describe_edits(booked=not tx.options.dry_run), *tx.problems]
        problems += [*absorbed(before, after), *books.notes, *books.file.warnings]
        if not tx.options.dry_run:
            extra: dict[str, dict[str, Any]] = {v.purchase.id: v.row_fields() for v in verdicts}
            if key := tx.options.idempotency_key:
                extra[tx.id] = extra.get(tx.id, {}) | {"idempotency_key": key}
                extra[tx.id]["request_hash"] = fingerprint
            now = self.workspace.now()
            written = now.isoformat(timespec="seconds")
            rows = ledger_rows(books.edits, after if shown else before, written, {})
            rows += ledger_rows(tx.added, after, written, extra)
            states = [after.state if shown else before.state]
            step = Advance(states, after.state, tx.after.activities, tx.added)
            problems += prepare(books, now, settled=not rows)
            problems += save_transaction(books, rows, step) if rows else []
        tx.receipt = Receipt(
            id=tx.id if tx.added and not tx.options.dry_run else None,
            summary=tx.summary or _summary(tx.added),
            trade_date=tx.added[-1].day if tx.added else None,
            dry_run=tx.options.dry_run,
            figures=tx.figures,
            facts=tx.facts,
            units_moved=tx.units_moved,
            risk=verdicts[-1].risk if verdicts else None,
            problems=problems + screening.record(self.workspace, tx, verdicts),
        )


def _begin(portfolio: Portfolio, options: WriteOptions, shown: Sequence[Activity]) -> Transaction:
    """Number the hand edits as a transaction of their own, and open the one after it."""
    books = portfolio.books
    seq = books.ledger.last_seq + 1
    edits_id = new_id()
    if books.edits or shown:
        books.edits = [as_booked(a, edits_id, seq, part) for part, a in enumerate(books.edits, 1)]
        portfolio = replace(
            portfolio, activities=books.activities, history=replay(books.activities)
        )
    tx = Transaction(portfolio, options, seq + bool(books.edits))
    for activity in shown:
        tx.add(activity)
    return tx


def _off_the_close(tx: Transaction) -> Iterator[Problem]:
    """A typed price that the day's close contradicts. An import reports its own."""
    for a in tx.added:
        if is_trade(a) and a.price and not a.source.startswith("import"):
            paid = Series.of([a.day.toordinal()], [a.price])
            yield from trades_off_the_close(a.symbol, paid, tx.after.on(a.day).quotes)


def _summary(added: Sequence[Activity]) -> str:
    more = [f"and {len(added) - _SUMMARY_ROWS:,} more"] if len(added) > _SUMMARY_ROWS else []
    return "; ".join([*map(narrate, added[:_SUMMARY_ROWS]), *more])
