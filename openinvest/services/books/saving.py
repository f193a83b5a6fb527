"""The steps that put a transaction on disk, in the order that survives a crash at any of them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from openinvest.calc.ledger.reconcile import corrections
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
from openinvest.services.books.loading import Books, roll_forward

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
        copy = ledger.set_torn_aside(now)
        message = f"An unfinished write at the end of the ledger was set aside in {copy}"
        hint = "It was never acknowledged; record it again if it is missing."
        problems.append(Problem("torn_tail", message, hint, str(ledger.path), ledger.torn_line))
    if books.behind:
        message = "portfolio.md lacked the ledger's latest transactions, and now shows them"
        problems.append(Problem("caught_up", message, file=str(path)))
    unmarked = file.snapshot.ledger_seq is None
    redrawn = any(note.code == "table_edited" for note in books.notes)
    if unmarked or file.was_v1 or books.conflict or redrawn:
        copy = keep_copy(path, file.document.original, "bak", now)
        problems.append(Problem("backed_up", f"portfolio.md was first copied to {copy}"))
    if settled or (not books.conflict and (unmarked or file.was_v1 or books.behind)):
        seq = ledger.last_seq
        reconciled = (settled and not seq) or not (seq or books.unopened)
        ledger_hash = digest(ledger.texts) if reconciled else ledger.hash_through(seq)
        if not save_snapshot(file, seq, ledger_hash):
            raise InvestError(f"{path} was saved just now", "Nothing was booked. Try again.")
    return problems


def save_transaction(books: Books, rows: Sequence[dict[str, Any]], step: Advance) -> list[Problem]:
    """Append the rows, which is the commit, then bring portfolio.md up to date."""
    ledger = books.ledger
    file = books.file
    lines = [dumps(row) for row in rows]
    advance(file, step)
    _require_faithful(books, step)
    append_lines(ledger.path, lines)
    mark = rows[-1]["seq"], digest([*ledger.texts, *(line.encode() for line in lines)])
    try:
        for _ in range(_ATTEMPTS):
            if save_snapshot(file, *mark):
                return []
            file = parse_portfolio(file.document.path, read_bytes(file.document.path))
            roll_forward(file, [*ledger.activities, *(read_row(loads(line)) for line in lines)])
        reason = "an editor keeps saving it"
    except (OSError, InvestError) as error:
        reason = str(error)
    message = f"The transaction is in the ledger, but portfolio.md does not show it yet: {reason}"
    hint = (
        "Do not record it again. It is counted, and `openinvest sync` brings the file up to date."
    )
    return [Problem("snapshot_behind", message, hint, str(books.file.document.path))]


def save_snapshot(file: PortfolioFile, seq: int, ledger_hash: str) -> bool:
    """Mark and write portfolio.md, unless an editor has saved it since it was read."""
    document = file.document
    marks = {"schema_version": 2, "ledger_seq": seq, "ledger_hash": ledger_hash}
    document.update([([key], new) for key, new in marks.items() if document.get([key]) != str(new)])
    document.body = rewritten_body(document.body, file.snapshot, document.newline)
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


def _require_faithful(books: Books, step: Advance) -> None:
    """Never write a snapshot that the next command would take for a hand edit."""
    snapshot = books.snapshot
    state = step.after
    currencies = {
        each.symbol: each.cost_currency or books.currencies.get(each.symbol, "")
        for each in snapshot.holdings
    }
    if wrong := corrections(snapshot, currencies, state, date.min):
        line = books.file.line(wrong[0].symbol, wrong[0].currency)
        hint = "Write that part in plain YAML, without anchors or aliases."
        raise FileError(books.file.document.path, line, "cannot be edited safely", hint)
