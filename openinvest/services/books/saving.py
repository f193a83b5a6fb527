"""The steps that put a transaction on disk, in the order that survives a crash at any of them."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

from openinvest.calc.ledger.edits.pricing import PRICED_AS, Pricing, PricingHistory, pricing_history
from openinvest.calc.ledger.reconcile import corrections
from openinvest.calc.ledger.replay import Replay, replay
from openinvest.calc.ledger.row_reader import read_row
from openinvest.memory.books.ledger_file import digest
from openinvest.memory.books.portfolio_body import rewritten_body
from openinvest.memory.books.portfolio_edit import Advance, advance
from openinvest.memory.books.portfolio_file import PortfolioFile, parse_portfolio
from openinvest.memory.storage.files import (
    append_lines,
    keep_copy,
    read_bytes,
    replace_file,
    require_writable,
)
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.jsontext import dumps, loads
from openinvest.model.messages import Command, Message
from openinvest.services.books.loading import Books, load_books, roll_forward
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace

_ATTEMPTS = 5


def prepare(books: Books, now: datetime, *, settled: bool = False) -> list[Problem]:
    """Make the files fit to append to. Neither changes in meaning.

    The snapshot is marked and caught up first, so that a crash after the append can always be
    rolled forward from it. `settled` says that nothing will be appended, so it is final.
    """
    file = books.file
    ledger = books.ledger
    problems = []
    path = file.document.path
    require_writable(path)
    require_writable(ledger.path)
    if ledger.torn:
        message = Message(
            "An unfinished write at the end of the ledger was set aside in {copy}",
            copy=ledger.set_torn_aside(now),
        )
        hint = Message("It was never acknowledged; record it again if it is missing.")
        problems.append(Problem("torn_tail", message, hint, str(ledger.path), ledger.torn_line))
    if books.behind:
        message = Message(
            "portfolio.md lacked the ledger's latest transactions, and now shows them"
        )
        problems.append(Problem("caught_up", message, file=str(path)))
    upgraded = file.snapshot.ledger_seq is None or file.was_v1
    redrawn = any(note.code == "table_edited" for note in books.notes)
    if upgraded or books.conflict or redrawn:
        problems.append(back_up_snapshot(file, now))
    outdated = not books.conflict and (upgraded or books.behind or books.redeclared)
    if (settled or outdated) and not save_snapshot(file, *_mark(books, settled=settled)):
        message = Message("{path} was saved just now", path=path)
        raise InvestError(message, Message("Nothing was booked. Try again."))
    return problems


def save_declarations(workspace: Workspace, books: Books | None = None) -> list[Problem]:
    """Save portfolio.md as accounts.md now divides it. The caller holds the portfolio's lock.

    Nothing is booked, and hand edits stay to be booked. A file that does not match the ledger, or
    whose opening balances are not in it yet, is left for the next write. `books` are those
    that the caller loaded under the lock, with the new declarations.
    """
    books = books or load_books(workspace, open_market(workspace))
    if books.conflict or (books.unopened and books.edits):
        return []
    if not (books.redeclared or books.behind):
        return []
    return prepare(books, workspace.now())


def back_up_snapshot(file: PortfolioFile, now: datetime) -> Problem:
    """Keep a copy of portfolio.md as it was read, and say where."""
    copy = keep_copy(file.document.path, file.document.original, "bak", now)
    return Problem("backed_up", Message("portfolio.md was first copied to {copy}", copy=copy))


def save_transaction(
    books: Books,
    rows: Sequence[dict[str, Any]],
    step: Advance,
    *,
    drafted: bool = False,
    after: Replay | None = None,
    pricing: PricingHistory | None = None,
) -> list[Problem]:
    """Append the rows, which is the commit, then bring portfolio.md up to date.

    `drafted` says that the text to save has edits that the rows may not carry, such as a name.
    `after` is the replay of the step's history and `pricing` its pricing, if the caller has them.
    """
    ledger = books.ledger
    file = books.file
    path = file.document.path
    advance(file, step)
    pricing = pricing or pricing_history(step.history, books.priced_as)
    lines = [dumps(row) for row in _with_pricing(rows, books, pricing)]
    _require_faithful(books, step)
    if books.accounts:
        _divide(file, after or replay(step.history, accounts=books.accounts))
    append_lines(ledger.path, lines)
    seq = rows[-1]["seq"]
    ledger_hash = digest([*ledger.texts, *(line.encode() for line in lines)])
    problems: list[Problem] = []
    try:
        for _ in range(_ATTEMPTS):
            if save_snapshot(file, seq, ledger_hash):
                return problems
            if drafted:
                problems = [_draft_lost(str(path))]
            file = parse_portfolio(path, read_bytes(path))
            written = [read_row(loads(line)) for line in lines]
            reflected = ledger.activities_through(file.snapshot.ledger_seq or 0)
            roll_forward(file, [*ledger.activities, *written], books.accounts, reflected)
        reason: str = Message("an editor keeps saving it")
    except InvestError as error:
        reason = error.message
    except OSError as error:
        reason = str(error)
    if drafted:
        return [_left_behind(str(path), reason), _draft_lost(str(path))]
    return [_left_behind(str(path), reason)]


def save_snapshot(file: PortfolioFile, seq: int, ledger_hash: str) -> bool:
    """Mark and write portfolio.md, unless an editor has saved it since it was read."""
    document = file.document
    marks = {"schema_version": 2, "ledger_seq": seq, "ledger_hash": ledger_hash}
    document.update([([key], new) for key, new in marks.items() if document.get([key]) != str(new)])
    division = None
    if file.is_divided:
        from openinvest.memory.books.portfolio_parts import typed_division

        division = typed_division(file)
    document.body = rewritten_body(document.body, file.snapshot, document.newline, division)
    content = document.content
    path = document.path
    if content == document.original and path.exists():
        return True

    def untouched() -> bool:
        return not path.exists() or read_bytes(path) == document.original

    if not replace_file(path, content, only_if=untouched):
        return False
    document.original = content
    return True


def _with_pricing(
    rows: Sequence[dict[str, Any]], books: Books, history: PricingHistory
) -> list[dict[str, Any]]:
    """Write down any pricing that portfolio.md will show and the rows would not give."""
    rows = list(rows)
    if books.priced_as is not None:
        rows[0] = _written_down(rows[0], books.priced_as)
    if unsaid := history.differences(books.snapshot, books.currencies):
        rows[-1] = _written_down(rows[-1], unsaid)
    return rows


def _written_down(row: dict[str, Any], pricing: Mapping[str, Pricing]) -> dict[str, Any]:
    """Add to a row's `priced_as`. An imported row may bring one along."""
    own = row.get(PRICED_AS)
    if not isinstance(own, dict):
        own = {}
    return row | {PRICED_AS: {**own, **pricing}}


def _mark(books: Books, *, settled: bool) -> tuple[int, str]:
    """Give the sequence number and hash that say which rows the snapshot reflects.

    Where no row is ours yet, the hash covers another writer's once the two files are reconciled.
    """
    ledger = books.ledger
    if not ledger.last_seq and (settled or not books.unopened):
        return 0, digest(ledger.texts)
    return ledger.last_seq, ledger.hash_through(ledger.last_seq)


def _left_behind(path: str, reason: str) -> Problem:
    message = Message(
        "The transaction is in the ledger, but portfolio.md does not show it yet: {why}", why=reason
    )
    hint = Message(
        "Do not record it again. It is counted, and {command} brings the file up to date.",
        command=Command("sync"),
    )
    return Problem("snapshot_behind", message, hint, path)


def _draft_lost(path: str) -> Problem:
    message = Message(
        "Of what was assigned, only balances and costs were kept, since portfolio.md was busy"
    )
    return Problem("assignment_incomplete", message, Message("Assign the other keys again."), path)


def _require_faithful(books: Books, step: Advance) -> None:
    """Refuse to write a snapshot that the next command would take for a hand edit."""
    snapshot = books.snapshot
    state = step.after
    currencies = {
        each.symbol: each.cost_currency or books.currencies.get(each.symbol, "")
        for each in snapshot.holdings
    }
    if wrong := corrections(snapshot, currencies, state, date.min):
        raise _not_editable(books.file, wrong[0].symbol, wrong[0].currency)


def _divide(file: PortfolioFile, after: Replay) -> None:
    """Redraw the totals' parts, and refuse any that the next command would take for an edit."""
    from openinvest.services.books.divided.edits import draw, misdrawn

    draw(file, after)
    if wrong := misdrawn(file, after):
        raise _not_editable(file, wrong.symbol, wrong.currency)


def _not_editable(file: PortfolioFile, symbol: str, currency: str) -> FileError:
    hint = Message("Write that part in plain YAML, without anchors or aliases.")
    reason = Message("cannot be edited safely")
    return FileError(file.document.path, file.line(symbol, currency), reason, hint)
