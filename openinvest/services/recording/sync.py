"""`sync`: booking hand edits, and settling a disagreement between the two files."""

from dataclasses import replace
from datetime import date

from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.reconcile import corrections
from openinvest.calc.ledger.replay import replay
from openinvest.memory.books.ledger_file import read_ledger
from openinvest.memory.books.new_home import empty_portfolio
from openinvest.memory.books.portfolio_edit import Advance, advance
from openinvest.memory.books.portfolio_file import PortfolioFile, parse_portfolio, read_portfolio
from openinvest.memory.storage.files import keep_copy, locked
from openinvest.model.errors import InvestError, Problem
from openinvest.model.options import WriteOptions
from openinvest.model.state import LedgerState
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.saving import save_snapshot
from openinvest.services.books.workspace import Workspace


def sync(workspace: Workspace, source: str | None = None, *, dry_run: bool = False) -> Receipt:
    """Book the hand edits in portfolio.md.

    A `source` of `portfolio` does so even when the ledger has changed under it. `ledger` rewrites
    the balances in portfolio.md from the ledger instead, after keeping a copy.
    """
    if source == "ledger":
        return _rebuild(workspace, dry_run=dry_run)
    if source not in (None, "portfolio"):
        raise InvestError(f"cannot sync from {source!r}", "Use --from ledger or --from portfolio.")
    manager = PortfolioManager(workspace)
    options = WriteOptions(dry_run=dry_run)
    with manager.with_portfolio_tx(options, despite_conflict=bool(source)) as tx:
        edits = tx.books.edits
        effects = {e.activity.id: e for e in tx.before.history.entries}
        tx.summary = f"hand edits: {len(edits)}" if edits else "portfolio.md and the ledger agree"
        tx.facts["corrections"] = [
            {"action": a.action, "trade_date": a.day, "symbol": a.symbol or None}
            | {"currency": a.currency, "balance": a.balance, "avg_cost": a.avg_cost}
            | {"cash_effect": effects[a.id].cash_effect, "units_effect": effects[a.id].units_effect}
            | {"summary": narrate(a)}
            for a in edits
        ]
    booked = edits[0].transaction_id if edits and not dry_run else None
    return replace(tx.receipt, id=booked, problems=tx.receipt.problems + tx.books.ledger.unreadable)


def _rebuild(workspace: Workspace, *, dry_run: bool) -> Receipt:
    workspace.require_home()
    path = workspace.home.portfolio
    now = workspace.now()
    with locked(path):
        existed = path.exists()
        file = read_portfolio(path) if existed else parse_portfolio(path, empty_portfolio())
        ledger = read_ledger(workspace.home.ledger, file.gold_symbol)
        if existed and file.snapshot.ledger_seq is None and not ledger.last_seq:
            hint = "Run `openinvest sync` to book them as opening balances."
            raise InvestError("the ledger has never held this portfolio's opening balances", hint)
        state = replay(ledger.activities).state
        shown = _as_state(file)
        changes = [
            narrate(a)
            for a in corrections(file.snapshot, _currencies(file, state), state, now.date())
        ]
        advance(file, Advance([shown], state, ledger.activities, ()))
        problems = list(ledger.unreadable)
        if not dry_run:
            if existed:
                copy = keep_copy(path, file.document.original, "bak", now)
                problems.append(Problem("backed_up", f"portfolio.md was first copied to {copy}"))
            if not save_snapshot(file, ledger.last_seq, ledger.hash_through(ledger.last_seq)):
                raise InvestError(f"{path} was saved just now", "Nothing changed. Try again.")
    dropped = [change.removeprefix("correction: ") for change in changes] if existed else []
    summary = "rebuild portfolio.md from the ledger"
    return Receipt(summary=summary, dry_run=dry_run, facts={"replaced": dropped}, problems=problems)


def _currencies(file: PortfolioFile, state: LedgerState) -> dict[str, str]:
    booked = {symbol: position.currency for symbol, position in state.positions.items()}
    return {h.symbol: h.cost_currency or booked.get(h.symbol, "") for h in file.snapshot.holdings}


def _as_state(file: PortfolioFile) -> LedgerState:
    """The balances that the file shows."""
    empty = LedgerState()
    edits = corrections(file.snapshot, _currencies(file, empty), empty, date.min)
    return replay(edits).state
