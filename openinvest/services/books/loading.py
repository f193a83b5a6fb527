"""Loading portfolio.md and the ledger together, and working out in memory how they agree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import takewhile

from openinvest.calc.ledger.edit_notes import edit_notes
from openinvest.calc.ledger.instruments import GOLD_BY_GRAM
from openinvest.calc.ledger.reconcile import corrections, openings, same_cash, same_units
from openinvest.calc.ledger.replay import Replay, replay
from openinvest.memory.books.ledger_file import Ledger, digest, read_ledger
from openinvest.memory.books.portfolio_body import table_figures
from openinvest.memory.books.portfolio_edit import Advance, advance
from openinvest.memory.books.portfolio_file import PortfolioFile, read_portfolio
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.errors import FileError, Problem, locate
from openinvest.model.market import MarketData
from openinvest.model.money import ZERO, grouped
from openinvest.model.snapshot import Holding, Snapshot
from openinvest.model.symbols import implied_currency
from openinvest.services.books.workspace import Workspace

SYNC_HINT = (
    "Run `openinvest sync --from ledger` to rebuild portfolio.md from the ledger, or "
    "`openinvest sync --from portfolio` to keep portfolio.md and book the difference."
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
        found = [*([self.conflict] if self.conflict else []), *ledger.unreadable]
        if ledger.torn:
            file = str(ledger.path)
            message = f"{locate(file, ledger.torn_line)}: an unfinished write is not counted"
            hint = "The next write sets it aside in a file beside the ledger."
            found.append(Problem("torn_tail", message, hint, file, ledger.torn_line))
        if self.behind:
            message = "portfolio.md lacks the ledger's latest transactions, which are counted"
            hint = "`openinvest sync` brings it up to date; `openinvest undo ID` takes one back."
            found.append(Problem("snapshot_behind", message, hint, str(self.file.document.path)))
        if not self.conflict:
            found += self.describe_edits()
        return found + self.notes + self.file.warnings

    def describe_edits(self, *, booked: bool = False) -> list[Problem]:
        """One note for each hand edit, and for what looks like an unrecorded split or rename."""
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
    booked = replay([*ledger.activities, *shown])
    books = Books(file, ledger, booked, booked, conflict=find_conflict(file, ledger))
    if not books.conflict and ledger.last_seq > (file.snapshot.ledger_seq or 0):
        roll_forward(file, ledger.activities)
        books.behind = True
    elif not (books.conflict or books.unopened):
        books.notes += _table_edits(books)
    books.currencies = {h.symbol: _currency(books, h, market) for h in file.snapshot.holdings}
    _reconcile(books, _edit_day(workspace, books), shown)
    return books


def find_conflict(file: PortfolioFile, ledger: Ledger) -> Problem | None:
    """Why the two files cannot be trusted to belong together, if they cannot."""
    seq = file.snapshot.ledger_seq
    marked = file.snapshot.ledger_hash
    if seq is None or (seq and marked is None):
        reason = "portfolio.md has lost its ledger_seq or ledger_hash" if ledger.last_seq else ""
    elif ledger.last_seq < seq:
        reason = f"it ends at transaction {ledger.last_seq}, but portfolio.md reflects {seq}"
    else:
        changed = seq and ledger.hash_through(seq) != marked
        reason = "its rows have changed since portfolio.md was written" if changed else ""
    message = f"{ledger.path} does not match portfolio.md: {reason}"
    if reason:
        return Problem("ledger_conflict", message, SYNC_HINT, str(ledger.path))
    return None


def roll_forward(file: PortfolioFile, activities: Sequence[Activity]) -> None:
    """Apply our transactions after the snapshot's mark to it, keeping any hand edits.

    Rows without `seq` are another writer's and already in it. So are the balances booked right
    after the mark, unless the file is an older copy that was put back.
    """
    mark = file.snapshot.ledger_seq or 0
    reflected = [a for a in activities if a.seq is None or a.seq <= mark]
    later = [a for a in activities if a.seq is not None and a.seq > mark]
    shown = list(takewhile(lambda a: a.action in BALANCES or a.details.get("ledger_only"), later))
    before = [replay(reflected).state]
    if shown:
        kept = {id(a) for a in (*reflected, *shown)}
        before.append(replay([a for a in activities if id(a) in kept]).state)
    advance(file, Advance(before, replay(activities).state, activities, later))


def _reconcile(books: Books, day: date, shown: Sequence[Activity]) -> None:
    snapshot = books.snapshot
    ledger = books.ledger
    activities = [*ledger.activities, *shown]
    state = books.booked.state
    opened = {a.symbol: a.day for a in ledger.activities if a.action is Action.OPENING}
    restated = [a.symbol for a in shown if a.symbol in opened]
    if (books.unopened and not books.conflict) or restated:
        first = opened[restated[0]] if restated else min((a.day for a in activities), default=day)
        only = restated or None
        books.edits = openings(snapshot, books.currencies, books.booked, first, only)
        books.replay = replay([*activities, *books.edits]) if books.edits else books.booked
        state = books.replay.state
    if found := corrections(snapshot, books.currencies, state, day):
        books.edits += found
        books.replay = replay([*activities, *books.edits])


def _table_edits(books: Books) -> list[Problem]:
    """Figures in the body's tables that neither the frontmatter nor the ledger ever gave."""
    snapshot = books.snapshot
    state = books.booked.state
    file = str(books.file.document.path)
    found = []
    for name, is_cash, figure in table_figures(books.file.document.body):
        holding = snapshot.holding(name)
        shown = snapshot.cash.get(name) if is_cash else holding and holding.units
        booked = state.cash.get(name, ZERO) if is_cash else state.units(name)
        if figure != shown and not (
            same_cash(figure, booked, name) if is_cash else same_units(figure, booked)
        ):
            message = (
                f"{file}: the table says {grouped(figure)} {name}, but the tables are not read"
            )
            hint = (
                "Make the change at the top of the file. A write keeps a copy, then redraws them."
            )
            found.append(Problem("table_edited", message, hint, file))
    return found


def _edit_day(workspace: Workspace, books: Books) -> date:
    """When portfolio.md was saved, but not after today or before the last transaction."""
    now = workspace.now()
    saved = datetime.fromtimestamp(books.file.document.path.stat().st_mtime, now.tzinfo)
    entries = books.booked.entries
    rows = books.ledger.activities
    written = str(rows[-1].details.get("ts", ""))[:10] if rows else ""
    day = saved.date() if saved.date().isoformat() >= written else _day_or(written, saved.date())
    return max(min(day, now.date()), entries[-1].activity.day if entries else date.min)


def _day_or(text: str, otherwise: date) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return otherwise


def _currency(books: Books, holding: Holding, market: MarketData) -> str:
    """A holding's currency: as typed, as booked, as quoted, or as its symbol says."""
    symbol = holding.symbol
    position = books.booked.state.positions.get(holding.symbol)
    if known := holding.cost_currency or (position and position.currency):
        return known
    if holding.proxy_kind == GOLD_BY_GRAM:
        return "CNY"
    info = market.info(symbol)
    if known := (info and info.currency) or implied_currency(symbol):
        return known
    file = books.file.document.path
    line = books.file.line(symbol)
    hint = "Add a line such as `cost_currency: USD` to it."
    if not re.fullmatch("[A-Z]{1,5}(-[A-Z])?", symbol):
        raise FileError(file, line, f"{symbol} has no currency", hint)
    message = f"{locate(str(file), line)}: {symbol} has no currency, so it is read as a US listing"
    books.notes.append(Problem("assumed_currency", message, hint, str(file), line, symbol))
    return "USD"
