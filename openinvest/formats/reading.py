"""Recognising a broker's or tracker's file, and reading it into a statement."""

import re
from collections.abc import Sequence
from itertools import islice

from openinvest.formats.brokers import ibkr_files, ofx, own
from openinvest.formats.brokers.tabular import read_tables
from openinvest.formats.brokers.trackers import ghostfolio_lines
from openinvest.formats.parsing import grid
from openinvest.formats.parsing.grid import Line
from openinvest.formats.parsing.profile import Profile, built_in
from openinvest.formats.parsing.records import Table, find_tables, profile_of
from openinvest.formats.parsing.sequence import cancel_round_trips, set_aside_shorts
from openinvest.formats.parsing.spelling import DATE_ORDERS, DECIMAL_MARKS, fold
from openinvest.formats.parsing.statement import Hints, Statement
from openinvest.model.errors import FileError, InvestError, Problem, did_you_mean
from openinvest.model.jsontext import loads

MAX_BYTES = 64 * 2**20
_TOP_ROWS = 60
"""How far down a file its headings may be."""
_UNKNOWN_HINT = (
    "It needs a row of headings such as date, action, symbol, units, price and currency. "
    "For other headings, write a profile: see docs/import.md."
)


def read_statement(
    content: bytes, file: str, hints: Hints | None = None, profiles: Sequence[Profile] = ()
) -> Statement:
    """What a file says. `profiles` are the user's own, and are tried first."""
    hints = hints or Hints()
    known = [*profiles, *built_in()]
    _check(hints, known)
    known = [each for each in known if hints.format in ("", each.name)]
    if hints.format:
        known = [each.model_copy(update={"mentions": ""}) for each in known]
    if grid.is_workbook(content):
        statement = _read_workbook(content, file, hints, known)
    elif content.startswith(b"%PDF"):
        raise FileError(file, None, "is a PDF", "Export CSV, a workbook or OFX from the broker.")
    else:
        statement = _read_text(grid.decode(content), file, hints, known)
    set_aside_shorts(statement.entries)
    cancel_round_trips(statement.entries)
    return statement


def _check(hints: Hints, profiles: Sequence[Profile]) -> None:
    names = sorted({ofx.FORMAT, *(each.name for each in profiles)})
    for what, given, allowed in (
        ("format", hints.format, names),
        ("date order", hints.date_order, DATE_ORDERS),
        ("decimal mark", hints.decimal, list(DECIMAL_MARKS)),
    ):
        if given and given not in allowed:
            hint = f"{did_you_mean(given, allowed)} Use one of: {', '.join(allowed)}."
            raise InvestError(f"{given[:30]!r} is not a {what}", hint.strip())


def _read_text(text: str, file: str, hints: Hints, profiles: list[Profile]) -> Statement:
    top = text[:4096].lstrip()
    if not top:
        raise FileError(file, None, "is empty", "Export it again.")
    if top.startswith(("{", "[")):
        return _read_json(text, file, hints)
    if ofx.START.search(top):
        return ofx.read_ofx(text, file, hints)
    if top.startswith("<") and "<FlexQueryResponse" in top:
        return ibkr_files.read_flex_xml(text.lstrip(), file, hints)
    if top.startswith("<"):
        raise FileError(file, None, "is a web page or unknown XML", "Save it as CSV or .xlsx.")
    for separator in grid.SEPARATORS:
        if _is_known(list(islice(grid.split_text(text, separator, file), _TOP_ROWS)), profiles):
            lines = grid.checked(grid.split_text(text, separator, file), file)
            return _read_lines(lines, file, hints, profiles, separator)
    raise FileError(file, None, _not_known(hints), _UNKNOWN_HINT)


def _read_workbook(content: bytes, file: str, hints: Hints, profiles: list[Profile]) -> Statement:
    sheets = {name: lines for name, lines in grid.read_workbook(content, file).items() if lines}
    known = {name: lines for name, lines in sheets.items() if _is_known(lines, profiles)}
    if not known:
        raise FileError(file, None, _not_known(hints), _UNKNOWN_HINT)
    first, *others = (_read_lines(lines, file, hints, profiles, "") for lines in known.values())
    for other in others:
        first.entries += other.entries
        first.problems += other.problems
    for name in sheets.keys() - known.keys():
        message = f"{file}: the sheet {name!r} has no known headings, and was not read"
        first.problems.append(Problem("sheet_skipped", message, file=file))
    return first


def _read_json(text: str, file: str, hints: Hints) -> Statement:
    try:
        document = loads(text)
    except ValueError as error:
        place = re.search(r"byte (\d+)", str(error))
        line = text.encode().count(b"\n", 0, int(place[1])) + 1 if place else None
        raise FileError(file, line, f"is not JSON: {error}", "Export it again.") from None
    if not isinstance(document, dict) or not isinstance(document.get("activities"), list):
        hint = "Only openinvest's and Ghostfolio's JSON is read. Export CSV instead."
        raise FileError(file, None, "has no list of activities", hint)
    if document.get("format") == own.FORMAT:
        numbered = enumerate(text.split("\n"), 1)
        places = iter([number for number, line in numbered if '"date":' in line])
        entries = [own.entry_of(item, next(places, 1)) for item in document["activities"]]
        return Statement(file, own.FORMAT, entries)
    profiles = [each for each in built_in() if each.name == "ghostfolio"]
    return read_tables(find_tables(ghostfolio_lines(document, text), profiles), file, hints, "")


def _is_known(lines: Sequence[Line], profiles: Sequence[Profile]) -> bool:
    top = lines[:_TOP_ROWS]
    fitting = _fitting(lines, profiles)
    return ibkr_files.is_ibkr_table(top) or any(profile_of(line, fitting) for line in top)


def _fitting(lines: Sequence[Line], profiles: Sequence[Profile]) -> list[Profile]:
    top = fold(" ".join(cell[:200] for line in lines[:_TOP_ROWS] for cell in line.cells[:3]))
    return [each for each in profiles if fold(each.mentions) in top]


def _read_lines(
    lines: list[Line], file: str, hints: Hints, profiles: list[Profile], separator: str
) -> Statement:
    if ibkr_files.is_ibkr_table(lines[:_TOP_ROWS]) and hints.format in ("", ibkr_files.FORMAT):
        return ibkr_files.read_ibkr_table(lines, file, hints)
    tables = find_tables(lines, _fitting(lines, profiles))
    if not tables:
        raise FileError(file, None, _not_known(hints), _UNKNOWN_HINT)
    first = tables[0]
    if first.profile.name == "generic" and "action" not in first.columns and not hints.format:
        name = _kind_of_list(first, file)
        profile = [each for each in profiles if each.name == name][-1]
        tables = [Table(profile, each.headings, each.above, each.lines) for each in tables]
    return read_tables(tables, file, hints, separator)


def _kind_of_list(table: Table, file: str) -> str:
    """Whether dated units with no action column are trades or holdings."""
    cells = {
        name: [text for line in table.lines for text, _ in table.cells(line, name)]
        for name in ("symbol", "units")
    }
    if any(text.upper().startswith("$CASH") for text in cells["symbol"]):
        return "wealthfolio"
    if table.columns.keys() & {"average_cost", "cost", "value"}:
        return "positions"
    if "fee" in table.columns or any(text.startswith(("-", "(")) for text in cells["units"]):
        return "generic"
    reason = "has no action column, so its rows could be purchases or holdings"
    hint = "Add --format generic for purchases, or --format positions for holdings."
    raise FileError(file, table.headings.number, reason, hint)


def _not_known(hints: Hints) -> str:
    if hints.format:
        return f"is not in the {hints.format} format"
    return "is not in a known format"
