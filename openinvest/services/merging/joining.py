"""Adding another ledger's rows, and the rulings that they call for, to this home's."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from openinvest.calc.ledger.merged.rulings import Finding, Ruling
from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.validation import absorbed, explain
from openinvest.calc.merging.clashes import new_faults
from openinvest.calc.merging.meeting import Meeting, View
from openinvest.calc.merging.settling import settled
from openinvest.memory.books.ledger_file import Ledger, parse_ledger
from openinvest.memory.books.strays import MERGE_HINT
from openinvest.memory.storage.files import newline_of, replace_file
from openinvest.model.accounts import Accounts
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import dumps
from openinvest.model.messages import Command, Message
from openinvest.model.money import cash_text, grouped
from openinvest.services.books.editing.rolling import roll_forward
from openinvest.services.books.loading import (
    SYNC_HINT,
    Books,
    load_books,
    require_declared,
)
from openinvest.services.books.prices import open_market
from openinvest.services.books.saving import prepare, save_snapshot
from openinvest.services.books.workspace import Workspace
from openinvest.services.merging.copies import read_if_there
from openinvest.services.merging.incoming import Row, missing_rows, ruling_rows, rulings_in
from openinvest.services.merging.marks import import_twins


def open_books(workspace: Workspace) -> Books:
    """Load the books for a merge, which cannot tell hand edits in files that do not match."""
    books = load_books(workspace, open_market(workspace))
    conflict = books.conflict
    if conflict and conflict.hint == MERGE_HINT:
        raise InvestError(conflict.message, SYNC_HINT)  # no stray copy explained it after all
    if conflict:
        raise InvestError(conflict.message, conflict.hint)
    return books


def view_of(ledger: Ledger, accounts: Accounts) -> View:
    """Give a ledger as the search for twins sees it."""
    return View(ledger.written, rulings_in(ledger), accounts)


def join(workspace: Workspace, theirs: Ledger, books: Books | None = None) -> list[Problem]:
    """Append what only `theirs` has, and say what that calls for.

    The caller holds the lock, and may give the `books` that it has just opened under it.
    """
    books = books or open_books(workspace)
    ours = books.ledger
    rows = missing_rows(ours, theirs)
    known = set(rulings_in(ours))
    heard = [each for each in dict.fromkeys(rulings_in(theirs)) if each not in known]
    if not (rows or heard):
        return []
    both = _extended(ours, rows, books.file.gold_symbol)
    union = View(both.written, [*rulings_in(ours), *heard], books.accounts)
    sides = (view_of(ours, books.accounts), view_of(theirs, books.accounts))
    meeting = settled(Meeting(*sides, union, import_twins))
    require_declared(workspace, meeting.union.replay)
    rulings = [each for each in meeting.union.rulings if each not in known]
    now = workspace.now()
    rows += ruling_rows(rulings, both.last_seq, now.isoformat(timespec="seconds"))
    return [*append(books, rows, now), *_consequences(meeting, rulings)]


def append(books: Books, rows: Sequence[Row], now: datetime) -> list[Problem]:
    """Add rows to the ledger, all or none, and bring portfolio.md up to date.

    Half a merge would count twins twice, so the longer file is swapped in, which is the commit.
    After a crash from there on, portfolio.md is merely behind.
    """
    if books.unopened and books.edits:
        message = Message("portfolio.md has opening balances that are not booked yet")
        raise InvestError(message, Message("Run {command} first.", command=Command("sync")))
    problems = prepare(books, now, settled=True)
    file = books.file
    path = books.ledger.path
    content = _with_rows(read_if_there(path) or b"", rows)
    after = parse_ledger(path, content, file.gold_symbol)
    roll_forward(file, after.activities, books.accounts, books.ledger.activities)
    replace_file(path, content)
    save_snapshot(file, after.last_seq, after.hash_through(after.last_seq))
    return problems


def _extended(ledger: Ledger, rows: Sequence[Row], gold_symbol: str) -> Ledger:
    content = (read_if_there(ledger.path) or b"").removesuffix(ledger.torn)
    return parse_ledger(ledger.path, _with_rows(content, rows), gold_symbol)


def _with_rows(content: bytes, rows: Sequence[Row]) -> bytes:
    newline = newline_of(content[-2:].decode("latin-1"))
    if content and not content.endswith(b"\n"):
        content += b"\n"
    return content + "".join(dumps(row) + newline for row in rows).encode()


def _consequences(meeting: Meeting, rulings: Sequence[Ruling]) -> Iterator[Problem]:
    """Say what counting both copies does that neither copy showed."""
    rows = {a.id: a for a in meeting.union.standing}
    for ruling in rulings:
        if ruling.finding is Finding.CHANGE and ruling.first[0] in rows:
            yield _counted_as_change(rows[ruling.first[0]], ruling)
    together = meeting.union.replay
    sides = (meeting.ours.replay, meeting.theirs.replay)
    if all(meeting.sides):
        yield from dict.fromkeys(each for side in sides for each in absorbed(side, together))
    yield from _lost_between_them(meeting)
    hint = Message("Every row is counted. Record what covered it, or undo what did not happen.")
    for fault in new_faults(together, sides)[:1]:
        yield Problem("merge_shortfall", explain(fault), hint)


def _lost_between_them(meeting: Meeting) -> Iterator[Problem]:
    """Name each pair of twins of which each copy took out a different one, so that none is left."""
    known_as = meeting.union.counting.known_as
    ours, theirs, together = (
        {known_as(a.id): a for a in view.standing}
        for view in (meeting.ours, meeting.theirs, meeting.union)
    )
    together |= {known_as(a.replaces): a for a in meeting.union.standing if a.replaces}
    hint = Message("If it did happen, record it again on one copy.")
    for ruling in meeting.union.counting.rulings:
        pair = set(map(known_as, (*ruling.first, *ruling.second)))
        if not ruling.is_question or pair & together.keys():
            continue
        kept_here = pair & ours.keys()
        kept_there = pair & theirs.keys()
        if kept_here and kept_there and kept_here.isdisjoint(kept_there):
            message = Message(
                "{row} was recorded twice, and each copy took out a different one, "
                "so neither is counted",
                row=cite(ours[min(kept_here)]),
            )
            yield Problem("both_twins_gone", message, hint)


def _counted_as_change(a: Activity, ruling: Ruling) -> Problem:
    assert ruling.change is not None
    change = cash_text(ruling.change, a.currency)
    if a.symbol:
        change = f"{grouped(ruling.change)} {a.symbol}"
    message = Message(
        "{row} was typed without the other copy's rows, so it counts as a change of {change}",
        row=cite(a),
        change=change,
    )
    hint = Message("If it included them already, type the right figure into portfolio.md.")
    return Problem("counted_as_change", message, hint, symbol=a.symbol or None)
