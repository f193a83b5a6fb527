"""`export`: the history in a form that a spreadsheet or another program reads."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from openinvest.calc.ledger.instruments import described
from openinvest.formats import exports, journals
from openinvest.memory.storage.files import replace_file
from openinvest.model.activity import Activity
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.messages import Flag, Message, listed
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

FORMATS = ("csv", "json", "beancount", "hledger", "ghostfolio")


@dataclass(frozen=True, slots=True)
class Export:
    """An exported document, as `text`. `path` is where it was written, if anywhere."""

    status: str
    format: str
    path: str | None
    activities: int
    problems: list[Problem]
    text: str = field(repr=False)


def export_books(
    workspace: Workspace, format: str, output: str | Path | None = None, *, as_of: str | None = None
) -> Export:
    """Export what stands in the books up to `as_of`: hand edits, but no undone rows."""
    if format not in FORMATS:
        hint = Message("Use one of: {formats}.", formats=listed(FORMATS))
        raise InvestError(Message("{text!r} is not a format", text=format[:30]), hint)
    portfolio = PortfolioManager(workspace).read(as_of)
    text = _document(workspace, portfolio, format)
    path = None
    if output is not None:
        path = str(output)
        encoding = "utf-8-sig" if format == "csv" else "utf-8"  # spreadsheets need the BOM
        _write(workspace, Path(output).expanduser(), text.encode(encoding))
    return Export("ok", format, path, len(portfolio.entries), portfolio.books.problems, text)


def _document(workspace: Workspace, portfolio: Portfolio, format: str) -> str:
    entries = portfolio.entries
    state = portfolio.state
    base = portfolio.base
    if format == "csv":
        return exports.write_csv(_activities(portfolio))
    if format == "json":
        return exports.write_json(_activities(portfolio), base, portfolio.day)
    if format == "ghostfolio":
        symbols = {move.symbol for entry in entries for move in entry.moves}
        instruments = {symbol: portfolio.instrument(symbol) for symbol in symbols}
        return exports.write_ghostfolio(entries, instruments, state.cash, base, workspace.now())
    if format == "beancount":
        return journals.write_beancount(entries, state, base, portfolio.day)
    return journals.write_hledger(entries, state, base, portfolio.day)


def _activities(portfolio: Portfolio) -> list[Activity]:
    """List the rows as applied. A holding's last addition carries what portfolio.md calls it."""
    last = {m.symbol: i for i, e in enumerate(portfolio.entries) for m in e.moves if m.units > 0}
    activities = []
    for index, entry in enumerate(portfolio.entries):
        a = entry.activity
        details = dict(a.details)
        symbol = a.to_symbol or a.symbol
        if last.get(symbol) == index and (holding := portfolio.books.snapshot.holding(symbol)):
            details |= described(dict(holding))
        activities.append(replace(a, details=details))
    return activities


def _write(workspace: Workspace, path: Path, content: bytes) -> None:
    home = workspace.home
    if any(path.resolve().is_relative_to(each.resolve()) for each in (home.memory, home.db)):
        reason = Message("is among the books' own files")
        raise FileError(path, None, reason, Message("Export to another folder."))
    if path.exists() and not path.is_file():
        hint = Message("Name a file, or leave {flag} out.", flag=Flag("output"))
        raise FileError(path, None, Message("is not a file"), hint)
    try:
        replace_file(path, content)
    except OSError as error:
        reason = Message("cannot be written: {why}", why=error.strerror)
        raise FileError(path, None, reason, Message("Check its folder and permissions.")) from error
