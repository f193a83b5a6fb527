"""`sync`: booking hand edits, and settling a disagreement between the two files."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from openinvest.calc.ledger.narration import narrate, stated_balance
from openinvest.calc.ledger.reconcile import corrections
from openinvest.calc.ledger.replay import replay
from openinvest.memory.books.ledger_file import read_ledger
from openinvest.memory.books.new_home import empty_portfolio
from openinvest.memory.books.portfolio_edit import Advance, advance
from openinvest.memory.books.portfolio_file import PortfolioFile, parse_portfolio, read_portfolio
from openinvest.memory.storage.files import locked
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError
from openinvest.model.messages import Command, Counted, Flag, Message
from openinvest.model.options import WriteOptions
from openinvest.model.state import Entry, LedgerState
from openinvest.services.books.loading import UnsettledEdit, declared_accounts, require_declared
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.saving import back_up_snapshot, save_snapshot
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.figures import HandEdit, Rebuilt, Synced


def sync(
    workspace: Workspace,
    source: str | None = None,
    *,
    dry_run: bool = False,
    account: str | None = None,
) -> Receipt[Synced | Rebuilt]:
    """Book the hand edits in portfolio.md.

    A `source` of `portfolio` does so even when the ledger has changed under it. `ledger` rewrites
    the balances in portfolio.md from the ledger instead, after keeping a copy. `account` is where
    an edited total belongs, if several accounts could have it.
    """
    if source == "ledger":
        return _rebuild(workspace, dry_run=dry_run)
    if source not in (None, "portfolio"):
        hint = Message(
            "Use {ledger} or {portfolio}.",
            ledger=Flag("from_", "ledger"),
            portfolio=Flag("from_", "portfolio"),
        )
        raise InvestError(Message("cannot sync from {source!r}", source=source), hint)
    try:
        return _book(workspace, account or "", despite_conflict=bool(source), dry_run=dry_run)
    except UnsettledEdit as error:
        from openinvest.calc.ledger.account_choice import AccountNeeded

        names = [each.name for each in error.accounts if not each.closed]
        more = Message("Or edit that account's own line too.")
        raise AccountNeeded(error.message, names, more) from None


def _book(
    workspace: Workspace, account: str, *, despite_conflict: bool, dry_run: bool
) -> Receipt[Synced | Rebuilt]:
    manager = PortfolioManager(workspace)
    options = WriteOptions(dry_run=dry_run)
    with manager.with_portfolio_tx(
        options, despite_conflict=despite_conflict, edits_in=account
    ) as tx:
        edits = tx.books.edits
        entries = {e.activity.id: e for e in tx.before.history.entries}
        tx.figures = Synced(corrections=[_hand_edit(entries[a.id]) for a in edits])
        if edits:
            tx.summary = Counted("{count} hand edit", "{count} hand edits", len(edits))
        else:
            tx.summary = Message("portfolio.md and the ledger agree")
    receipt = replace(tx.receipt, problems=tx.receipt.problems + tx.books.ledger.unreadable)
    if edits and not dry_run:
        return replace(receipt, id=edits[0].transaction_id)
    return receipt


def _hand_edit(entry: Entry) -> HandEdit:
    a = entry.activity
    return HandEdit(
        action=a.action,
        trade_date=a.day,
        symbol=a.symbol or None,
        currency=a.currency,
        balance=a.balance,
        avg_cost=a.avg_cost,
        cash_effect=entry.cash_effect,
        units_effect=entry.units_effect,
        summary=narrate(a),
        account=a.account or None,
    )


def _rebuild(workspace: Workspace, *, dry_run: bool) -> Receipt[Rebuilt]:
    workspace.require_home()
    path = workspace.home.portfolio
    now = workspace.now()
    with locked(path):
        existed = path.exists()
        file = _file_or_empty(path)
        ledger = read_ledger(workspace.home.ledger, file.gold_symbol)
        if existed and file.snapshot.ledger_seq is None and not ledger.last_seq:
            raise InvestError(
                Message("the ledger has never held this portfolio's opening balances"),
                Message("Run {command} to book them as opening balances.", command=Command("sync")),
            )
        booked = replay(ledger.activities, accounts=declared_accounts(workspace))
        require_declared(workspace, booked)
        state = booked.state
        replaced: list[str] = []
        if existed:
            replaced = [stated_balance(a) for a in _differences(file, state)]
        shown = replay(_differences(file, LedgerState())).state
        advance(file, Advance([shown], state, ledger.activities, ()))
        if booked.accounts or file.is_divided:
            from openinvest.services.books.divided.catching_up import divide_afresh

            divide_afresh(file, booked, ledger.activities)
        problems = list(ledger.unreadable)
        if not dry_run:
            if existed:
                problems.append(back_up_snapshot(file, now))
            if not save_snapshot(file, ledger.last_seq, ledger.hash_through(ledger.last_seq)):
                message = Message("{path} was saved just now", path=path)
                raise InvestError(message, Message("Nothing changed. Try again."))
    return Receipt(
        summary=Message("rebuild portfolio.md from the ledger"),
        dry_run=dry_run,
        figures=Rebuilt(replaced=replaced),
        problems=problems,
    )


def _file_or_empty(path: Path) -> PortfolioFile:
    if path.exists():
        return read_portfolio(path)
    return parse_portfolio(path, empty_portfolio())


def _differences(file: PortfolioFile, state: LedgerState) -> list[Activity]:
    """List what the file states where it differs from `state`."""
    booked = {symbol: position.currency for symbol, position in state.positions.items()}
    currencies = {
        each.symbol: each.cost_currency or booked.get(each.symbol, "")
        for each in file.snapshot.holdings
    }
    return corrections(file.snapshot, currencies, state, date.min)
