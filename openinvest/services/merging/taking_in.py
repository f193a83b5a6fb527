"""Taking copies into a home: their accounts, their rows and edits, and then their wording."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from openinvest.calc.ledger.narration import stated_balance
from openinvest.calc.ledger.replay import replay
from openinvest.memory.books.accounts_file import accounts_in, open_accounts, put_account
from openinvest.memory.books.ledger_file import Ledger, branches, parse_ledger
from openinvest.memory.books.portfolio_body import rewritten_body
from openinvest.memory.books.portfolio_file import PortfolioFile, parse_portfolio, read_portfolio
from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_bytes, replace_file
from openinvest.model.activity import Activity
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.messages import Joined, Message
from openinvest.model.state import LedgerState
from openinvest.services.books.loading import declared_accounts
from openinvest.services.books.saving import prepare
from openinvest.services.books.workspace import Workspace
from openinvest.services.merging import incoming
from openinvest.services.merging.copies import Copy, read_if_there
from openinvest.services.merging.joining import join, open_books
from openinvest.services.merging.untangling import sides_of, stated_otherwise
from openinvest.services.merging.wording import merge_wording, same_wording


@dataclass(slots=True)
class Intake:
    """What taking in some copies came to. `known` are the ids in their ledgers."""

    problems: list[Problem] = field(default_factory=list)
    known: set[str] = field(default_factory=set)
    text_ahead: bool = False


def take_in(workspace: Workspace, copies: Sequence[Copy]) -> Intake:
    """Merge copies into the home. The caller holds the lock.

    A portfolio.md's edits are read against whichever of the ledgers it was written with. All is
    read before anything is written, so a damaged copy changes nothing.
    """
    intake = Intake()
    gold = read_portfolio(workspace.home.portfolio).gold_symbol
    own = read_if_there(workspace.home.ledger) or b""
    apart = [replace(copy, ledger=each) for copy in copies for each in _ledgers(copy)]
    ledgers = [parse_ledger(Path(copy.name), copy.ledger, gold) for copy in apart]
    files = [(copy, side) for copy in copies for side in _portfolios(copy)]
    unmatched = []
    for copy, file in files:
        booked = _with_its_edits(workspace, copy, file, [*(each.ledger for each in apart), own])
        if booked is None:
            unmatched.append((copy, file))
        elif booked:
            ledgers.append(parse_ledger(Path(copy.name), booked, gold))
    for copy in copies:
        intake.problems += _declare_accounts(workspace, copy)
    ledgers.sort(key=lambda each: -len(each.written))
    for ledger in ledgers:
        ours = open_books(workspace)
        intake.problems += incoming.not_brought(str(ledger.path), ours.ledger, ledger)
        intake.problems += join(workspace, ledger, ours)
        intake.known |= incoming.ids_in(ledger)
    books = open_books(workspace)
    if books.behind or books.redeclared:
        prepare(books, workspace.now())
    for copy, file in unmatched:
        states = [replay(each.activities).state for each in ledgers]
        intake.problems += _figures_not_read(copy, file, [books.replay.state, *states])
    for copy, file in files:
        _take_wording(workspace, copy, file, intake)
    intake.problems = list(dict.fromkeys(intake.problems))
    return intake


def _ledgers(copy: Copy) -> list[bytes]:
    """Give a copy's ledger, or each of the ledgers that are joined in it."""
    if not copy.ledger:
        return []
    ledger = parse_ledger(Path(copy.name), copy.ledger)
    if not (ledger.written or ledger.rulings or copy.portfolio) and copy.ledger.strip():
        reason = Message("it holds no row of a ledger")
        hint = Message(
            "Only a ledger, a portfolio.md or their folder can be merged. Keep other files with "
            "such a name out of memory/."
        )
        raise FileError(copy.name, None, reason, hint)
    if ledger.tangled_line:
        return branches(copy.ledger)
    return [copy.ledger]


def _portfolios(copy: Copy) -> list[PortfolioFile]:
    if copy.portfolio is None:
        return []
    path = Path(copy.name)
    if not copy.lone:
        path = path / "portfolio.md"
    return [parse_portfolio(path, side) for side in sides_of(copy.portfolio)]


def _with_its_edits(
    workspace: Workspace, copy: Copy, file: PortfolioFile, ledgers: Sequence[bytes]
) -> bytes | None:
    """Give the ledger that a portfolio.md was written with, with the file's edits booked.

    It is empty if there are no edits, and None if that ledger is not among these. A ledger that
    is not the copy's own ends where the file left it, so the edits get the same id each time.
    """
    text = file.document.original
    candidates = list(ledgers)
    if not copy.lone:
        candidates.insert(0, copy.ledger)
    ledger = next((each for each in candidates if incoming.belong_together(text, each)), None)
    if ledger is None or parse_ledger(Path(), ledger).tangled_line:
        return None
    accounts = copy.accounts
    if accounts is None and file.is_divided:
        accounts = read_if_there(workspace.home.accounts)
    whole = replace(copy, portfolio=text, ledger=ledger, accounts=accounts)
    books = incoming.books_of(workspace, whole)
    others = [parse_ledger(Path(), each) for each in ledgers if each != ledger]
    if books.edits and books.behind and ledger != copy.ledger:
        as_left = books.ledger.content_through(file.snapshot.ledger_seq or 0)
        books = incoming.books_of(workspace, replace(whole, ledger=as_left))
    if books.edits and copy.lone:
        books.edits = _not_copied(books.edits, file, others)
    if not books.edits:
        return b""
    return incoming.with_edits_booked(books, workspace.now().isoformat(timespec="seconds"))


def _not_copied(
    edits: Sequence[Activity], file: PortfolioFile, others: Sequence[Ledger]
) -> list[Activity]:
    """Drop the edits that only show another ledger's figure: git merges such lines unasked."""

    def figure(a: Activity) -> tuple[object, ...]:
        return a.symbol or a.currency, a.order_id

    def is_figure(a: Activity) -> bool:
        return a.balance is not None or a.avg_cost is not None

    typed = list(edits)
    for ledger in others:
        differing = set(map(figure, stated_otherwise(file, replay(ledger.activities).state)))
        typed = [a for a in typed if figure(a) in differing or not is_figure(a)]
    return typed


def _figures_not_read(
    copy: Copy, file: PortfolioFile, states: Sequence[LedgerState]
) -> list[Problem]:
    """Name the figures of a portfolio.md without its ledger that no ledger here accounts for."""
    first, *others = ([stated_balance(a) for a in stated_otherwise(file, each)] for each in states)
    strange = [figure for figure in first if all(figure in each for each in others)]
    if not strange:
        return []
    message = Message(
        "{name} belongs to no ledger here, so these figures of it are not taken: {figures}",
        name=copy.name,
        figures=Joined("; ", strange),
    )
    hint = Message("Merge the ledger that goes with it, or type into portfolio.md what is right.")
    return [Problem("figures_not_merged", message, hint)]


def _declare_accounts(workspace: Workspace, copy: Copy) -> list[Problem]:
    """Declare the accounts that only the copy has, and name those that it declares otherwise.

    An account that both renamed keeps our name, and answers to theirs too.
    """
    if copy.accounts is None:
        return []
    theirs = accounts_in(Document(Path(copy.name) / "accounts.md", copy.accounts))
    ours = declared_accounts(workspace)
    document = open_accounts(workspace.home.accounts)
    problems = []
    for account in theirs:
        own = next(filter(None, map(ours.find, (account.name, *account.was))), None)
        if own is None:
            put_account(document, account)
        elif own.name in account.was and own.name != account.name:
            labels = dict.fromkeys((*own.was, *account.was))
            was = tuple(each for each in labels if each != account.name)
            put_account(document, own._replace(name=account.name, was=was), own)
        elif unheard := [each for each in (account.name, *account.was) if not ours.find(each)]:
            put_account(document, own._replace(was=(*own.was, *unheard)), own)
        if own and own._replace(name=account.name, was=account.was) != account:
            message = Message(
                "{name} declares the account {account} otherwise; this copy's terms stand",
                name=copy.name,
                account=own.name,
            )
            hint = Message("Make accounts.md the same on both.")
            problems.append(Problem("account_differs", message, hint, str(document.path)))
    if document.content != document.original:
        accounts_in(document)
        document.save()
    return problems


def _take_wording(workspace: Workspace, copy: Copy, theirs: PortfolioFile, intake: Intake) -> None:
    path = workspace.home.portfolio
    ours = read_portfolio(path)
    base = _readable(path, copy.base)
    for each in filter(None, (theirs, base)):
        each.document.body = rewritten_body(each.document.body, each.snapshot, "\n")
    if same_wording(ours, theirs):
        return
    content, problems = merge_wording(ours, theirs, base)
    intake.problems += problems
    intake.text_ahead |= not same_wording(parse_portfolio(path, content), theirs)
    if content == ours.document.content:
        return
    if not replace_file(path, content, only_if=lambda: read_bytes(path) == ours.document.original):
        message = Message("{path} was saved just now", path=path)
        raise InvestError(message, Message("Nothing is lost. Try again."))
    books = open_books(workspace)
    if not books.edits:
        prepare(books, workspace.now(), settled=True)


def _readable(path: Path, content: bytes | None) -> PortfolioFile | None:
    """Read the common base. One that is damaged only means that no deletion is carried over."""
    if content is None:
        return None
    try:
        return parse_portfolio(path, content)
    except FileError:
        return None
