"""Loading portfolio.md and the ledger together, and working out in memory how they agree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any

from openinvest.calc.ledger.edit_notes import edit_notes
from openinvest.calc.ledger.edits.pricing import (
    Pricing,
    PricingHistory,
    pricing_history,
    repricings,
)
from openinvest.calc.ledger.reconcile import (
    corrections,
    openings,
    restated_openings,
)
from openinvest.calc.ledger.replay import Replay, replay, replay_again
from openinvest.memory.books.ledger_file import Ledger, digest, read_ledger
from openinvest.memory.books.portfolio_file import PortfolioFile, parse_portfolio, read_portfolio
from openinvest.memory.books.seen_edits import Seen, load_seen, nothing_seen
from openinvest.memory.books.strays import MERGE_HINT, awaits_merge, unmerged
from openinvest.model.accounts import NO_ACCOUNTS, Accounts
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Problem, located
from openinvest.model.market import MarketData
from openinvest.model.messages import Command, Message
from openinvest.model.snapshot import Snapshot
from openinvest.services.books.editing.conflicts import mismatch
from openinvest.services.books.editing.currencies import holding_currency
from openinvest.services.books.editing.dates import EditDays, edit_days, misdated_edits
from openinvest.services.books.editing.rolling import edited_from, edits_left_standing
from openinvest.services.books.editing.rolling import roll_forward as roll_forward
from openinvest.services.books.editing.tables import table_edits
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

    `redeclared` means that the file on disk is divided otherwise than accounts.md now has it.
    `unsettled` are the edited totals whose account the user has yet to name.

    `pricing` is how the ledger prices each holding. If it has never kept that, `priced_as` is what
    the next write starts it from. `seen` is what a read should note down, if it `saw_more`.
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
    redeclared: bool = False
    unsettled: list[Problem] = field(default_factory=list)
    _saved: PortfolioFile | None = None
    pricing: PricingHistory = field(default_factory=PricingHistory)
    priced_as: dict[str, Pricing] | None = None
    seen: Seen = field(default_factory=Seen)
    saw_more: bool = False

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
            found += self.describe_edits(together=True) + self.unsettled
        return found + self.notes + self.file.warnings

    def describe_edits(self, *, booked: bool = False, together: bool = False) -> list[Problem]:
        """Note the hand edits, and what looks like a slip or an unrecorded split or rename.

        Unbooked ones make a single notice if they are described `together`.
        """
        if not self.edits or (self.unopened and self.ledger.activities and not booked):
            return []  # an old home's differences are its starting point, not edits
        from openinvest.services.books.editing.notices import gathered

        edits = [a for a in self.edits if not self.is_unsettled(a)]
        notes = edit_notes(edits, self.booked.state, booked=booked, books=self.booked)
        placed = [(a, self._placed(a, note)) for a, note in notes]
        if together:
            return self.with_undo_offers(gathered(placed))
        return self.with_undo_offers([note for _, note in placed])

    def with_undo_offers(self, problems: Sequence[Problem]) -> list[Problem]:
        """Offer to undo each booked edit that is now typed back, which is then no split."""
        from openinvest.calc.ledger.edits.mistakes import undo_offers

        offers = [self._placed(a, offer) for a, offer in undo_offers(self.edits, self.replay)]
        symbols = {offer.symbol for offer in offers}
        kept = [p for p in problems if not (p.code == "looks_like_split" and p.symbol in symbols)]
        return kept + offers

    def _placed(self, edit: Activity, note: Problem) -> Problem:
        return replace(note, file=str(self.file.document.path), line=self.line_of(edit))

    def is_unsettled(self, edit: Activity) -> bool:
        """Tell whether an edit is of a total whose account is yet to be named."""
        name = edit.symbol or edit.currency
        return any(name == (each.symbol or each.currency) for each in self.unsettled)

    def line_of(self, edit: Activity) -> int:
        """Find the line of portfolio.md that an edit was read from."""
        if not self.accounts:
            return self.file.line(edit.symbol, edit.currency)
        from openinvest.services.books.divided.edits import edited_line

        self._saved = self._saved or self.file.as_saved()
        return edited_line(self._saved, edit)


class UnsettledEdit(InvestError):
    """A write was refused, since nobody has said which account an edited total is in."""

    def __init__(self, books: Books) -> None:
        super().__init__(books.unsettled[0].message, books.unsettled[0].hint)
        self.accounts = books.accounts


def load_books(
    workspace: Workspace,
    market: MarketData,
    shown: Sequence[Activity] = (),
    *,
    accounts: Accounts | None = None,
    edits_in: str = "",
    ledger: Ledger | None = None,
) -> Books:
    """Read the snapshot, then the ledger: in that order a reader needs no lock.

    `shown` are activities about to be booked that the snapshot already reflects. `accounts` and
    `ledger` stand in for their files. `edits_in` names the account of edited totals that need one.
    """
    workspace.require_home()
    file = read_portfolio(workspace.home.portfolio)
    ledger = ledger or read_ledger(workspace.home.ledger, file.gold_symbol)
    if accounts is None:
        accounts = declared_accounts(workspace)
    booked = replay([*ledger.activities, *shown], accounts=accounts)
    require_declared(workspace, booked)
    books = Books(file, ledger, booked, booked, conflict=find_conflict(file, ledger))
    if not books.conflict and ledger.last_seq > (file.snapshot.ledger_seq or 0):
        reflected = ledger.activities_through(file.snapshot.ledger_seq or 0)
        typed = partial(_typed_rows, books, market, edits_in)
        books.notes += edits_left_standing(file, ledger.activities, typed)
        roll_forward(file, ledger.activities, books.accounts, reflected)
        books.behind = True
    elif not (books.conflict or books.unopened):
        books.notes += table_edits(file, booked)
    books.notes += unmerged(ledger)
    days = edit_days(file.document.path, ledger, booked, workspace.now())
    if days.last > workspace.today():
        books.notes += misdated_edits(ledger, workspace.today())
    seen = load_seen(workspace.home, ledger)
    books.seen = nothing_seen(ledger)
    _find_edits(books, market, days.last, shown, edits_in)
    _add_pricing_edits(books, seen, days.last, shown)
    if b"acquired" in file.document.original:
        _add_date_edits(books, days.last, shown)
    if books.edits and not (books.unopened and ledger.activities):
        _date_edits(books, seen, days, shown)
    books.saw_more = books.seen != seen
    return books


def require_declared(workspace: Workspace, booked: Replay) -> None:
    """Refuse a row that is about one account alone, if no account has its label any more."""
    for a in (entry.activity for entry in booked.entries):
        if a.account_only and a.account and not booked.accounts.find(a.account):
            from openinvest.services.books.divided.catching_up import orphaned

            raise orphaned(workspace.home.accounts, a)


def declared_accounts(workspace: Workspace) -> Accounts:
    """Read accounts.md. Most homes have none, and load nothing for it."""
    if not workspace.home.accounts.exists():
        return NO_ACCOUNTS
    from openinvest.memory.books.accounts_file import load_accounts

    return load_accounts(workspace.home.accounts)


def find_conflict(file: PortfolioFile, ledger: Ledger) -> Problem | None:
    """Say why the two files cannot be trusted to belong together, if they cannot."""
    reason = mismatch(file.snapshot, ledger)
    if reason is None:
        return None
    message = Message("{path} does not match portfolio.md: {why}", path=ledger.path, why=reason)
    hint: str = SYNC_HINT
    if not ledger.texts:
        from openinvest.services.books.backups import lost_ledger_hint

        hint = lost_ledger_hint(ledger.path)
    elif awaits_merge(ledger):
        hint = MERGE_HINT
    return Problem("ledger_conflict", message, hint, str(ledger.path))


def typed_edits(books: Books, market: MarketData, edits_in: str = "") -> dict[str, Any]:
    """Record the edits of a file that is behind the ledger, as they were typed into it.

    An editor may save the same buffer again. With this key in the ledger, they then count once.
    """
    return edited_from(books.snapshot, _typed_rows(books, market, edits_in))


def _typed_rows(books: Books, market: MarketData, edits_in: str) -> list[Activity]:
    document = books.file.document
    file = parse_portfolio(document.path, document.original)
    reflected = books.ledger.activities_through(file.snapshot.ledger_seq or 0)
    booked = replay(reflected, accounts=books.accounts)
    then = Books(file, replace(books.ledger, activities=reflected), booked, booked)
    day = max((a.day for a in reflected), default=date.min)
    try:
        _find_edits(then, market, day, (), edits_in)
    except InvestError:  # its parts make sense only beside the later rows
        currencies = {each.symbol: "" for each in file.snapshot.holdings} | books.currencies
        then.edits = corrections(file.snapshot, currencies | then.currencies, booked.state, day)
    return then.edits


def _find_edits(
    books: Books, market: MarketData, day: date, shown: Sequence[Activity], edits_in: str
) -> None:
    """Work out the rows of `day` that make the ledger's balances and costs those of the file."""
    file = books.file
    for holding in file.snapshot.holdings:
        currency = holding_currency(file, books.booked.state, holding, market, books.notes)
        books.currencies[holding.symbol] = currency
    if edits_in:
        from openinvest.calc.ledger.account_choice import open_account

        edits_in = open_account(books.accounts, edits_in, day)
    if books.accounts or file.is_divided:
        _reconcile_divided(books, day, shown, edits_in)
    else:
        _reconcile(books, day, shown)


def _reconcile_divided(books: Books, day: date, shown: Sequence[Activity], edits_in: str) -> None:
    """Follow the declarations, then work out the edits in each account."""
    from openinvest.services.books.divided.edits import sold_from_no_account, unsettled_problem
    from openinvest.services.books.divided.reconciling import Reconciler

    file = books.file
    reconciler = Reconciler(
        file,
        books.currencies,
        books.ledger.activities,
        shown,
        books.booked,
        day,
        unopened=books.unopened,
        in_conflict=bool(books.conflict),
    )
    books.redeclared, opened = reconciler.follow_declarations()
    if not books.accounts:
        _reconcile(books, day, shown)
        return
    found = reconciler.edits(opened, edits_in)
    books.edits = found.rows
    books.replay = found.replay
    books.notes += sold_from_no_account(found.replay)
    books.unsettled = [unsettled_problem(file, each, books.booked) for each in found.unsettled]


def _reconcile(books: Books, day: date, shown: Sequence[Activity]) -> None:
    """Work out the openings and corrections that make the ledger add up to the snapshot."""
    snapshot = books.snapshot
    ledger = books.ledger
    activities = [*ledger.activities, *shown]
    books.edits = restated_openings(
        snapshot, books.currencies, books.booked, ledger.activities, shown
    )
    if not books.edits and books.unopened and not books.conflict:
        first = min((a.day for a in activities), default=day)
        books.edits = openings(snapshot, books.currencies, books.booked, first)
    if books.edits:
        books.replay = replay_again(books.booked, [*activities, *books.edits])
    if found := corrections(snapshot, books.currencies, books.replay.state, day):
        books.edits += found
        books.replay = replay_again(books.booked, [*activities, *books.edits])


def _add_date_edits(books: Books, day: date, shown: Sequence[Activity]) -> None:
    """Add the purchase dates that the file states and the ledger lacks."""
    from openinvest.memory.books.purchase_dates import date_edits

    activities = [*books.ledger.activities, *shown, *books.edits]
    if found := date_edits(books.file, activities, books.replay, day, books.notes):
        books.edits += found
        books.replay = replay_again(books.booked, [*activities, *found])


def _add_pricing_edits(books: Books, seen: Seen, day: date, shown: Sequence[Activity]) -> None:
    """Add a row for each holding whose pricing was changed.

    A ledger that never kept pricing is taken to have the one that the file was first seen with.
    """
    ledger = books.ledger
    history = pricing_history(ledger.activities)
    noted = seen.pricing or {}
    if not history.is_kept:
        if seen.pricing is None:
            noted = history.differences(books.snapshot, books.currencies)
        history.write_down(noted)
        books.priced_as = noted
    books.pricing = history
    if books.unopened or books.conflict or not books.booked.entries:
        return
    changed = history.differences(books.snapshot, books.currencies)
    if books.priced_as is None:
        deleted = {name: each for name, each in noted.items() if name not in books.currencies}
        changed |= deleted
        books.seen = replace(books.seen, pricing=changed or None)
    elif books.booked.state.positions:
        books.seen = replace(books.seen, pricing=noted)
    if found := repricings(changed, history, books.booked, books.edits, day):
        books.edits += found
        books.replay = replay_again(books.booked, [*ledger.activities, *shown, *books.edits])


def _date_edits(books: Books, seen: Seen, days: EditDays, shown: Sequence[Activity]) -> None:
    """Give each edit the day that it was first seen. Rows `shown` explain what was seen before."""
    from openinvest.calc.ledger.edits.dating import Dating

    explained = {a.symbol for a in shown} | {a.to_symbol for a in shown}
    sightings = seen.edits
    if any(a.symbol in explained for a in books.edits if a.symbol):
        sightings = {}
    activities = [*books.ledger.activities, *shown]
    dating = Dating(books.edits, activities, books.booked, books.replay, sightings, *days[:3])
    books.seen = replace(books.seen, edits=dating.sightings)
    books.edits, books.replay = dating.dated()
