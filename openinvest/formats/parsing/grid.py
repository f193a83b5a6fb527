"""Files as rows of text cells: delimited text and workbooks."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from io import BytesIO, StringIO
from itertools import islice
from typing import NamedTuple

from openinvest.model.errors import FileError

MAX_ROWS = 500_000
MAX_COLUMNS = 300
MAX_UNPACKED_BYTES = 256 * 2**20
SEPARATORS = ",;\t|"

_SMALLER = "Export a year at a time."
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_SLIP_HEADING = "证券代码".encode("gb18030")
_TEXT_FORMULA = re.compile(r'="(.*)"', re.DOTALL)
_SWALLOWED_ROW = re.compile(r"[\r\n](?=[^\r\n]*\d[-/.]?\d\d?[-/.]?\d\d)(?:[^\r\n,;\t|]*[,;\t|]){3}")


class Exact(str):
    """A workbook's number: its point is a decimal point, whatever the text cells use."""

    __slots__ = ()


class Line(NamedTuple):
    number: int
    cells: list[str]


def decode(content: bytes) -> str:
    """The text of an export.

    Chinese brokers cut names short in the middle of a GBK character, which no detector accepts,
    so their slips are known by a heading.
    """
    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    encoding = "gb18030" if _SLIP_HEADING in content[:4096] else found["encoding"]
    return content.decode(encoding or "utf-8", "replace").lstrip("\ufeff")


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def split_text(text: str, separator: str, file: str) -> Iterator[Line]:
    """The rows that hold anything, each with the line on which it starts."""
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if any(cleaned := [_clean(cell) for cell in cells]):
                yield Line(start, cleaned)
            start = reader.line_num + 1
    except csv.Error as error:
        raise FileError(file, start, str(error), "Look for a quote that is not closed.") from None


def checked(lines: Iterable[Line], file: str) -> list[Line]:
    """All the rows, unless there are too many or an open quote has swallowed some."""
    found = list(islice(lines, MAX_ROWS + 1))
    if len(found) > MAX_ROWS:
        raise FileError(file, None, f"has over {MAX_ROWS:,} rows", _SMALLER)
    for line in found:
        if any("\n" in cell and _SWALLOWED_ROW.search(cell) for cell in line.cells):
            reason = "a quote opened here runs on over the rows below"
            raise FileError(file, line.number, reason, "Close the quote, or take it out.")
    return found


def read_workbook(content: bytes, file: str) -> dict[str, list[Line]]:
    """The rows of each sheet of an .xlsx or .xls workbook."""
    from xml.etree.ElementTree import ParseError

    from xlrd.biffh import XLRDError
    from xlrd.compdoc import CompDocError

    faults = (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        OSError,
        IndexError,
        SyntaxError,
    )
    try:
        sheets = _xlsx(content, file) if content.startswith(b"PK") else _xls(content)
        return {name: checked(_lines(rows), file) for name, rows in sheets}
    except (*faults, ParseError, XLRDError, CompDocError) as error:
        hint = "Remove any password and save it as .xlsx or CSV."
        raise FileError(file, None, f"is not a readable workbook ({error})", hint) from None


_Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]


def _xlsx(content: bytes, file: str) -> _Sheets:
    from openpyxl import load_workbook

    _check_size(zipfile.ZipFile(BytesIO(content)), file)
    for sheet in load_workbook(BytesIO(content), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # exporters often misstate them
        yield sheet.title, sheet.iter_rows(values_only=True)


def _check_size(archive: zipfile.ZipFile, file: str) -> None:
    """Refuse a workbook that is too big before the slow work of reading its cells."""
    if sum(each.file_size for each in archive.filelist) > MAX_UNPACKED_BYTES:
        reason = f"unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB"
        raise FileError(file, None, reason, _SMALLER)
    for sheet in (name for name in archive.namelist() if "worksheets/" in name):
        if archive.read(sheet).count(b"</c></row>") > MAX_ROWS:  # rows that end in a value
            raise FileError(file, None, f"has over {MAX_ROWS:,} rows", _SMALLER)


def _xls(content: bytes) -> _Sheets:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, logfile=StringIO())

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype != xlrd.XL_CELL_DATE:
            return cell.value
        moment = xlrd.xldate_as_datetime(float(cell.value), book.datemode)
        if float(cell.value) >= 1:
            return moment
        return moment.time()

    for sheet in book.sheets():
        yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _lines(rows: Iterable[Iterable[object]]) -> Iterator[Line]:
    for number, row in enumerate(rows, 1):
        if any(cells := [_cell(value) for value in islice(row, MAX_COLUMNS)]):
            yield Line(number, cells)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return Exact(f"{Decimal(f'{value:.15g}'):f}")
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if value is None:
        return ""
    return _clean(str(value))


def _clean(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b\x00\x1a")
    wrapped = cell.startswith("=") and _TEXT_FORMULA.fullmatch(cell)
    if wrapped:
        return wrapped[1].strip()
    return cell
