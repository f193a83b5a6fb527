"""`export`: the history in a form that a spreadsheet or another program reads."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from openinvest.calc.ledger.instruments import described
from openinvest.formats import exports, journals
from openinvest.memory.storage.files import replace_file
from openinvest.model.activity import Activity
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

FORMATS = ("csv", "json", "beancount", "hledger", "ghostfolio")


@dataclass(frozen=True, slots=True)
class Export:
    """`text` is the document; `path` is where it was written, if anywhere."""

    status: str
    format: str
    path: str | None
    activities: int
    problems: list[Problem]
    text: str = field(repr=False)


def export_books(
    workspace: Workspace, format: str, output: str | Path | None = None, *, as_of: str | None = None
) -> Export:
    """What stands in the books up to `as_of`: no undone rows, and hand edits included."""
    if format not in FORMATS:
        raise InvestError(f"{format[:30]!r} is not a format", f"Use one of: {', '.join(FORMATS)}.")
    portfolio = PortfolioManager(workspace).read(as_of)
    text = _document(workspace, portfolio, format)
    if output is not None:
        _write(workspace, Path(output).expanduser(), text, with_bom=format == "csv")
    path = None if output is None else str(output)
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
    write = journals.write_beancount if format == "beancount" else journals.write_hledger
    return write(entries, state, base, portfolio.day)


def _activities(portfolio: Portfolio) -> list[Activity]:
    """In the order applied. A holding's last addition carries what portfolio.md says it is."""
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


def _write(workspace: Workspace, path: Path, text: str, *, with_bom: bool) -> None:
    """Spreadsheets need the BOM to read a CSV file as UTF-8."""
    home = workspace.home
    if any(path.resolve().is_relative_to(each.resolve()) for each in (home.memory, home.db)):
        raise FileError(path, None, "is among the books' own files", "Export to another folder.")
    if path.exists() and not path.is_file():
        raise FileError(path, None, "is not a file", "Name a file, or leave --output out.")
    try:
        replace_file(path, text.encode("utf-8-sig" if with_bom else "utf-8"))
    except OSError as error:
        reason = f"cannot be written: {error.strerror}"
        raise FileError(path, None, reason, "Check its folder and permissions.") from error
