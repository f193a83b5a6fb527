"""Loading portfolio.md and the ledger together, and working out in memory how they agree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from itertools import takewhile

from openinvest.calc.ledger.edit_notes import edit_notes
from openinvest.calc.ledger.instruments import GOLD_BY_GRAM
from openinvest.calc.ledger.reconcile import ASSIGNED, corrections, openings, same_cash, same_units
from openinvest.calc.ledger.replay import Replay, replay
from openinvest.memory.books.ledger_file import Ledger, digest, read_ledger
from openinvest.memory.books.portfolio_body import table_figures
from openinvest.memory.books.portfolio_file import PortfolioFile, read_portfolio
from openinvest.model.accounts import NO_ACCOUNTS, Accounts
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.errors import FileError, Problem, located
from openinvest.model.market import MarketData
from openinvest.model.messages import Command, Message
from openinvest.model.money import ZERO, grouped
from openinvest.model.snapshot import Holding, Snapshot
from openinvest.model.state import LedgerState
from openinvest.model.symbols import US_CURRENCY, assume_us_listing, implied_currency
from openinvest.services.books.workspace import Workspace

SYNC_HINT = Message(
    "Run {from_ledger} to rebuild portfolio.md from the ledger, or "
    "{from_portfolio} to keep portfolio.md and book the difference.",
    from_ledger=Command("sync", from_="ledger"),
    from_portfolio=Command("sync", from_="portfolio"),
)


@dataclass(slots=True)
class Books:
    """Both files, with the snapshot rolled forward and the ledger reconciled, in memory only.

    `edits` are the opening balances and corrections that the next write will book; `replay`
    includes them, and `booked` does not. `behind` means that the file on disk lacks committed
    transactions. With a `conflict`, holdings are those of portfolio.md and writes are refused.
    """

    file: PortfolioFile
    ledger: Ledger
    booked: Replay
    replay: Replay
    edits: list[Activity] = field(default_factory=list)
    currencies: dict[str, str] = field(default_factory=dict)
    conflict: Problem | None = None
    behind: bool = False
    notes: list[Problem] = field(default_factory=list)

    @property
    def snapshot(self) -> Snapshot:
        return self.file.snapshot

    @property
    def accounts(self) -> Accounts:
        return self.booked.accounts

    @property
    def activities(self) -> list[Activity]:
        return [*self.ledger.activities, *self.edits]

    @property
    def unopened(self) -> bool:
        """Whether the two files have never been reconciled, so that a difference is an opening."""
        ledger = self.ledger
        snapshot = self.snapshot
        if ledger.last_seq or snapshot.ledger_seq is None:
            return not ledger.last_seq
        return bool(ledger.activities) and snapshot.ledger_hash == digest([])

    @property
    def problems(self) -> list[Problem]:
        """What a reader of these books should be told."""
        ledger = self.ledger
        found = []
        if self.conflict:
            found.append(self.conflict)
        found += ledger.unreadable
        if ledger.torn:
            file = str(ledger.path)
            message: str = located(
                file, ledger.torn_line, Message("an unfinished write is not counted")
            )
            hint = Message("The next write sets it aside in a file beside the ledger.")
            found.append(Problem("torn_tail", message, hint, file, ledger.torn_line))
        if self.behind:
            message = Message(
                "portfolio.md lacks the ledger's latest transactions, which are counted"
            )
            hint = Message(
                "{sync} brings it up to date; {undo} takes one back.",
                sync=Command("sync"),
                undo=Command("undo", "ID"),
            )
            found.append(Problem("snapshot_behind", message, hint, str(self.file.document.path)))
        if not self.conflict:
            found += self.describe_edits()
        return found + self.notes + self.file.warnings

    def describe_edits(self, *, booked: bool = False) -> list[Problem]:
        """Note each hand edit, and what looks like an unrecorded split or rename."""
        if self.unopened and self.ledger.activities and not booked:
            return []  # an old home's differences are its starting point, not edits
        file = str(self.file.document.path)
        return [
            replace(note, file=file, line=self.file.line(a.symbol, a.currency))
            for a, note in edit_notes(self.edits, self.booked.state, booked=booked)
        ]


def load_books(workspace: Workspace, market: MarketData, shown: Sequence[Activity] = ()) -> Books:
    """Read the snapshot, then the ledger: in that order a reader needs no lock.

    `shown` are activities about to be booked that the snapshot already reflects.
    """
    workspace.require_home()
    file = read_portfolio(workspace.home.portfolio)
    ledger = read_ledger(workspace.home.ledger, file.gold_symbol)
    booked = replay([*ledger.activities, *shown], accounts=declared_accounts(workspace))
    books = Books(file, ledger, booked, booked, conflict=find_conflict(file, ledger))
    if not books.conflict and ledger.last_seq > (file.snapshot.ledger_seq or 0):
        roll_forward(file, ledger.activities, books.accounts)
        books.behind = True
    elif not (books.conflict or books.unopened):
        books.notes += _table_edits(books)
    for holding in file.snapshot.holdings:
        currency = holding_currency(file, booked.state, holding, market, books.notes)
        books.currencies[holding.symbol] = currency
    _reconcile(books, _edit_day(workspace, books), shown)
    return books


def declared_accounts(workspace: Workspace) -> Accounts:
    """Read accounts.md. Most homes have none, and load nothing for it."""
    if not workspace.home.accounts.exists():
        return NO_ACCOUNTS
    from openinvest.memory.books.accounts_file import load_accounts

    return load_accounts(workspace.home.accounts)


def find_conflict(file: PortfolioFile, ledger: Ledger) -> Problem | None:
    """Say why the two files cannot be trusted to belong together, if they cannot."""
    reason = _mismatch(file.snapshot, ledger)
    if reason is None:
        return None
    message = Message("{path} does not match portfolio.md: {why}", path=ledger.path, why=reason)
    return Problem("ledger_conflict", message, SYNC_HINT, str(ledger.path))


def holding_currency(
    file: PortfolioFile,
    state: LedgerState,
    holding: Holding,
    market: MarketData,
    notes: list[Problem],
) -> str:
    """Give a holding's currency: as typed, as booked, as quoted, or as its symbol says.

    One that is only assumed adds a warning to `notes`.
    """
    symbol = holding.symbol
    if holding.cost_currency:
        return holding.cost_currency
    position = state.positions.get(symbol)
    if position and position.currency:
        return position.currency
    if holding.proxy_kind == GOLD_BY_GRAM:
        return "CNY"
    info = market.info(symbol)
    if info and info.currency:
        return info.currency
    if implied := implied_currency(symbol):
        return implied
    path = file.document.path
    line = file.line(symbol)
    hint = Message("Add a line such as `cost_currency: USD` to it.")
    warning = assume_us_listing(symbol, hint, str(path), line)
    if warning is None:
        raise FileError(path, line, Message("{symbol} has no currency", symbol=symbol), hint)
    notes.append(warning)
    return US_CURRENCY


def roll_forward(
    file: PortfolioFile, activities: Sequence[Activity], accounts: Accounts = NO_ACCOUNTS
) -> None:
    """Apply our transactions after the snapshot's mark to it, keeping any hand edits.

    Rows without `seq` are another writer's and already in it. So are the balances booked right
    after the mark, unless the file is an older copy that was put back.
    """
    from openinvest.memory.books.portfolio_edit import Advance, advance

    mark = file.snapshot.ledger_seq or 0
    reflected = [a for a in activities if a.seq is None or a.seq <= mark]
    later = [a for a in activities if a.seq is not None and a.seq > mark]
    shown = list(takewhile(_was_in_file, later))
    before = [replay(reflected, accounts=accounts).state]
    if shown:
        kept = {id(a) for a in (*reflected, *shown)}
        before.append(replay([a for a in activities if id(a) in kept], accounts=accounts).state)
    advance(file, Advance(before, replay(activities, accounts=accounts).state, activities, later))


def _mismatch(snapshot: Snapshot, ledger: Ledger) -> Message | None:
    seq = snapshot.ledger_seq
    if seq is None or (seq and snapshot.ledger_hash is None):
        if ledger.last_seq:
            return Message("portfolio.md has lost its ledger_seq or ledger_hash")
    elif ledger.last_seq < seq:
        return Message(
            "it ends at transaction {last}, but portfolio.md reflects {seq}",
            last=ledger.last_seq,
            seq=seq,
        )
    elif seq and ledger.hash_through(seq) != snapshot.ledger_hash:
        return Message("its rows have changed since portfolio.md was written")
    return None


def _was_in_file(a: Activity) -> bool:
    """Tell whether a row books something that portfolio.md showed before it was written."""
    if a.action in BALANCES:
        return not a.details.get(ASSIGNED)
    return bool(a.details.get("ledger_only"))


def _reconcile(books: Books, day: date, shown: Sequence[Activity]) -> None:
    """Work out the openings and corrections that make the ledger add up to the snapshot."""
    snapshot = books.snapshot
    ledger = books.ledger
    activities = [*ledger.activities, *shown]
    opened = {a.symbol: a.day for a in ledger.activities if a.action is Action.OPENING}
    restated = [a.symbol for a in shown if a.symbol in opened]
    if restated:
        first = opened[restated[0]]
        books.edits = openings(snapshot, books.currencies, books.booked, first, restated)
    elif books.unopened and not books.conflict:
        first = min((a.day for a in activities), default=day)
        books.edits = openings(snapshot, books.currencies, books.booked, first)
    if books.edits:
        books.replay = replay([*activities, *books.edits], accounts=books.accounts)
    if found := corrections(snapshot, books.currencies, books.replay.state, day):
        books.edits += found
        books.replay = replay([*activities, *books.edits], accounts=books.accounts)


def _table_edits(books: Books) -> list[Problem]:
    """Report figures in the body's tables that neither the frontmatter nor the ledger gave."""
    file = str(books.file.document.path)
    found = []
    for name, is_cash, figure in table_figures(books.file.document.body):
        if _is_known(books, name, figure, is_cash=is_cash):
            continue
        reason = Message(
            "the table says {figure} {name}, but the tables are not read",
            figure=grouped(figure),
            name=name,
        )
        hint = Message(
            "Make the change at the top of the file. A write keeps a copy, then redraws them."
        )
        found.append(Problem("table_edited", located(file, None, reason), hint, file))
    return found


def _is_known(books: Books, name: str, figure: Decimal, *, is_cash: bool) -> bool:
    state = books.booked.state
    if is_cash:
        if figure == books.snapshot.cash.get(name):
            return True
        return same_cash(figure, state.cash.get(name, ZERO), name)
    holding = books.snapshot.holding(name)
    if holding and figure == holding.units:
        return True
    return same_units(figure, state.units(name))


def _edit_day(workspace: Workspace, books: Books) -> date:
    """Date the hand edits: when portfolio.md was saved, but not after today.

    Nor is that before the last row was written, or before the day of the last transaction.
    """
    now = workspace.now()
    saved = datetime.fromtimestamp(books.file.document.path.stat().st_mtime, now.tzinfo)
    day = max(saved.date(), _last_written(books.ledger))
    day = min(day, now.date())
    entries = books.booked.entries
    if entries:
        return max(day, entries[-1].activity.day)
    return day


def _last_written(ledger: Ledger) -> date:
    if not ledger.activities:
        return date.min
    try:
        return date.fromisoformat(str(ledger.activities[-1].details.get("ts", ""))[:10])
    except ValueError:
        return date.min
