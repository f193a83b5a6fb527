"""CSV text as people and spreadsheets save it. A spelling that the file leaves open is refused."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from io import StringIO
from itertools import islice
from typing import NamedTuple

from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError

_HEADER_WITHIN = 30
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?:[ T,].*)?")
_NAMED_MONTH = re.compile(r"(?:(\d\d?)[- ]([a-z]+)|([a-z]+)\.? (\d\d?))[-,. ]+(\d{4})(?:[ ,].*)?")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_COMMA_DECIMAL = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}([. ]\d{3})+),\d+([eE][+-]?\d+)?")
_POINT_DECIMAL = re.compile(r"[+-]?[\d, ]*\.\d+")
_POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows under a header. `columns` gives the position of each column that was recognised."""

    file: str
    delimiter: str
    header: Row
    columns: Mapping[str, int]
    rows: list[Row]
    numeric: Set[str]

    def text(self, row: Row, column: str) -> str:
        """A cell, or nothing where the row or the file lacks it."""
        index = self.columns.get(column, len(row.cells))
        if index < len(row.cells):
            return row.cells[index].strip()
        return ""

    def require_width(self, row: Row) -> None:
        """Refuse a row that spills past the header, as an unquoted `1,234.5` makes it."""
        if any(cell.strip() for cell in row.cells[len(self.header.cells) :]):
            raise InvestError(
                f"the row has {len(row.cells)} cells and the header {len(self.header.cells)}",
                f"Put quotes around a value that contains {self.delimiter!r}.",
            )

    def day(self, row: Row, column: str = "date") -> date:
        """A date. Whether day or month comes first is settled by the whole column."""
        text = self.text(row, column)
        if match := _YEAR_LAST.fullmatch(text):
            first = int(match[1])
            second = int(match[3])
            if first != second and len(self._day_first) != 1:
                raise InvestError(
                    f"date {text} could have the day or the month first",
                    "Write dates with the year first: 2025-04-03.",
                )
            day, month = (first, second) if True in self._day_first else (second, first)
            return parse_day(f"{match[4]}-{month}-{day}")
        if (match := _NAMED_MONTH.fullmatch(text.lower())) and (match[2] or match[3]) in _MONTHS:
            return parse_day(f"{match[5]}-{_MONTHS[match[2] or match[3]]}-{match[1] or match[4]}")
        if not text:
            raise InvestError("the row has no date", "Give it one, or delete the row.")
        return parse_day(text.removesuffix(".0"))  # pandas writes 20250403.0 in a column with gaps

    def figure(self, row: Row, column: str, *, one_writer: bool = True) -> str:
        """A number's text with a decimal point, whichever mark the file uses.

        Without `one_writer`, decimal commas in other rows do not make `1.234` a thousand.
        """
        text = _bare(self.text(row, column))
        if not _EITHER_MARK.fullmatch(text):
            if _COMMA_DECIMAL.fullmatch(text):
                return re.sub(r"[. ]", "", text).replace(",", ".")
            if _POINT_GROUPS.fullmatch(text):
                return text.replace(".", "")
            return text
        marks = self.decimal_marks
        if marks == {","} and ("," in text or one_writer):
            return text.replace(".", "").replace(",", ".")
        if "," not in marks and ("." in text or self.delimiter == "," or (marks and one_writer)):
            return text.replace(",", "")
        raise InvestError(
            f"{column} {text} could be about {text[:-4]} or about {text[:-4]} thousand",
            f"Write it as {text[:-4]}.{text[-3:]}0 or as {text[:-4]}{text[-3:]}.",
        )

    @cached_property
    def decimal_marks(self) -> Set[str]:
        """The decimal marks that the file's numbers use beyond doubt."""
        marks = set()
        for text in {self.text(row, name) for row in self.rows for name in self.numeric}:
            if not _EITHER_MARK.fullmatch(plain := _bare(text)):
                if _POINT_DECIMAL.fullmatch(plain):
                    marks.add(".")
                elif _COMMA_DECIMAL.fullmatch(plain):
                    marks.add(",")
        return marks

    @cached_property
    def _day_first(self) -> Set[bool]:
        found = set()
        for row in self.rows:
            if match := _YEAR_LAST.fullmatch(self.text(row, "date")):
                if int(match[1]) > 12 or match[2] == ".":
                    found.add(True)
                if int(match[3]) > 12:
                    found.add(False)
        return found

    def fault(self, row: Row, error: InvestError) -> FileError:
        return FileError(self.file, row.line, error.message, error.hint)


def read_sheet(
    text: str,
    file: str,
    headings: Mapping[str, str],
    is_header: Callable[[Set[str]], bool],
    numeric: Set[str] = frozenset(),
) -> Sheet | None:
    """The table under the first line whose columns satisfy `is_header`, if there is one.

    `headings` lists each column's spellings, best first, in lower case without punctuation.
    Blank rows, `#` comments and repeats of the header are left out.
    """
    lines = list(islice(StringIO(text, newline=""), _HEADER_WITHIN))
    for index, line in enumerate(lines):
        for delimiter in ",;\t|":
            cells = next(_rows(file, [line[:10_000]], delimiter, 0, strict=False), Row(0, [])).cells
            names = [re.sub(r"[\W_]", "", _plain(cell).lower()) for cell in cells]
            columns = _find_columns(names, headings)
            if is_header(columns.keys()):
                if twice := [cells[at] for at in columns.values() if names.count(names[at]) > 1]:
                    reason = f"has more than one {twice[0].strip()} column"
                    raise FileError(file, index + 1, reason, "Keep one of them.")
                body = list(StringIO(text, newline=""))[index + 1 :]
                rows = [
                    row for row in _rows(file, body, delimiter, index + 1) if row.cells != cells
                ]
                return Sheet(file, delimiter, Row(index + 1, cells), columns, rows, numeric)
    return None


def _find_columns(names: list[str], headings: Mapping[str, str]) -> dict[str, int]:
    columns = {}
    for column, spellings in headings.items():
        if found := [spelling for spelling in spellings.split() if spelling in names]:
            columns[column] = names.index(found[0])
    return columns


def _rows(
    file: str, lines: list[str], delimiter: str, above: int, *, strict: bool = True
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if strict and reader.line_num - start > 1 and _unclosed(lines[start : reader.line_num]):
                raise csv.Error("a quotation mark is never closed")
            if "".join(cells).strip() and not cells[0].startswith("#"):
                yield Row(above + start + 1, cells)
            start = reader.line_num
    except csv.Error as error:
        hint = "Check the quotation marks on that line."
        raise FileError(file, above + start + 1, f"is not CSV: {error}", hint) from None


def _unclosed(lines: list[str]) -> bool:
    return "".join(lines).count('"') % 2 == 1


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text)


def _bare(figure: str) -> str:
    return _plain(figure).strip("$£€¥% ")
