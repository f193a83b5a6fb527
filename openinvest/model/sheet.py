"""A table with one header and named columns. A spelling that the file leaves open is refused."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from openinvest.model.errors import FileError, InvestError
from openinvest.model.messages import Message
from openinvest.model.tables.days import Doubt, depends_on_order, read_day, settle_order
from openinvest.model.tables.numbers import (
    EITHER_MARK,
    PLAIN_NUMBER,
    SHARED_SIGNS,
    Figure,
    cells_by_mark,
    currency_named,
    find_figure,
    settle_mark,
)
from openinvest.model.tables.rows import TOP_ROWS, Line, find_separator, read_rows
from openinvest.model.tables.words import heading_key

Row = Line
IsHeader = Callable[[Set[str]], bool]
"""Tells from the columns that a row names whether it is the header."""

_DECORATIONS = ("", "%", "€", "£", *SHARED_SIGNS)


@dataclass(frozen=True)
class Sheet:
    """The rows under a header. `columns` gives the position of each column that was recognised.

    A workbook has no `delimiter`.
    """

    file: str
    delimiter: str
    header: Row
    columns: Mapping[str, int]
    rows: list[Row]
    numeric: Set[str]

    def text(self, row: Row, column: str) -> str:
        """Give a cell, or nothing where the row or the file lacks it."""
        index = self.columns.get(column, len(row.cells))
        if index < len(row.cells):
            return row.cells[index]
        return ""

    def require_width(self, row: Row) -> None:
        """Refuse a row that spills past the header, as an unquoted `1,234.5` makes it."""
        width = len(self.header.cells)
        if not any(row.cells[width:]):
            return
        message = Message(
            "the row has {cells} cells and the header {width}", cells=len(row.cells), width=width
        )
        hint = Message("Give each column a heading.")
        if self.delimiter:
            hint = Message("Put quotes around a value that contains {mark!r}.", mark=self.delimiter)
        raise InvestError(message, hint)

    def day(self, row: Row, column: str = "date") -> date:
        """Read a date. Whether day or month comes first is settled by the whole column."""
        text = self.text(row, column)
        if not text:
            hint = Message("Give it one, or delete the row.")
            raise InvestError(Message("the row has no date"), hint)
        if not depends_on_order(text):
            return read_day(text, "dmy")
        order = self._date_order
        if not isinstance(order, Doubt):
            return read_day(text, order)
        message = order.reason
        if order.line != row.line:
            message = Message("the file does not settle the order of the date {text}", text=text)
        raise InvestError(message, Message("Write dates with the year first: 2025-04-03."))

    def figure(
        self, row: Row, column: str, *, one_writer: bool = True, priced: bool = False
    ) -> str:
        """Spell a number with a decimal point, whichever mark the file uses.

        Without `one_writer`, decimal commas in other rows do not make `1.234` a thousand. With
        `priced` a currency may stand beside it, which the caller gets from `currency`. A cell
        that is no number comes back as it is.
        """
        text = self.text(row, column)
        if text[-4:-3] != "." and PLAIN_NUMBER.fullmatch(text):
            return text
        figure = find_figure(text)
        if not figure:
            return text
        if figure.unit not in _DECORATIONS and not (priced and currency_named(figure.unit)):
            return text
        if figure.mark != EITHER_MARK:
            return figure.with_point(figure.mark)
        return figure.with_point(self._decimal_mark(figure, column, one_writer=one_writer))

    def currency(self, row: Row, column: str) -> str:
        """Give the row's currency: that of its currency column, or the one beside a number."""
        stated = self.text(row, "currency")
        text = self.text(row, column)
        if PLAIN_NUMBER.fullmatch(text) or not (figure := find_figure(text)):
            return stated
        beside = currency_named(figure.unit)
        if not beside or beside in SHARED_SIGNS:
            return stated
        if stated and currency_named(stated) != beside:
            message = Message(
                "{text} is not in the row's currency, {currency}", text=text, currency=stated[:20]
            )
            raise InvestError(message, Message("Correct one of them."))
        return stated or beside

    @cached_property
    def decimal_marks(self) -> Set[str]:
        """The decimal marks that the file's numbers use beyond doubt."""
        texts = {self.text(row, name) for row in self.rows for name in self.numeric}
        return cells_by_mark(enumerate(texts)).keys() - {EITHER_MARK}

    def fault(self, row: Row, error: InvestError) -> FileError:
        """Place an error at a row of the file."""
        return FileError(self.file, row.line, error.message, error.hint)

    @cached_property
    def _date_order(self) -> str | Doubt:
        return settle_order((row.line, self.text(row, "date")) for row in self.rows)

    def _decimal_mark(self, figure: Figure, column: str, *, one_writer: bool) -> str:
        """Settle the decimal mark for a number such as `1,234`."""
        whole = figure.digits[:-4]
        written = figure.digits[-4]
        last_three = figure.digits[-3:]
        usual = ""
        if written == "." or self.delimiter == ",":
            usual = "."
        mark = settle_mark(self.decimal_marks, usual)
        if mark and (one_writer or mark in (usual, written)):
            return mark
        message = Message(
            "{column} {text} could be about {whole} or about {whole} thousand",
            column=column,
            text=figure.digits,
            whole=whole,
        )
        hint = Message(
            "Write it as {small} or as {large}.",
            small=f"{whole}.{last_three}0",
            large=f"{whole}{last_three}",
        )
        raise InvestError(message, hint)


def read_sheet(
    text: str,
    file: str,
    headings: Mapping[str, str],
    is_header: IsHeader,
    numeric: Set[str] = frozenset(),
) -> Sheet | None:
    """Read the table under the first line whose columns satisfy `is_header`, if there is one.

    `headings` lists each column's spellings, best first, in lower case without punctuation.
    Blank rows, `#` comments and repeats of the header are left out.
    """
    separator = find_separator(text, file, lambda top: bool(_header(top, headings, is_header)))
    if not separator:
        return None
    lines = list(read_rows(text, separator, file))
    return find_sheet(lines, file, headings, is_header, numeric, separator)


def find_sheet(
    lines: Sequence[Line],
    file: str,
    headings: Mapping[str, str],
    is_header: IsHeader,
    numeric: Set[str] = frozenset(),
    separator: str = "",
) -> Sheet | None:
    """Find the table among rows that are already split, as `read_sheet` does in text."""
    header = _header(lines[:TOP_ROWS], headings, is_header)
    if header is None:
        return None
    names = _names(header)
    columns = _find_columns(names, headings)
    for index in columns.values():
        if names.count(names[index]) > 1:
            reason = Message("has more than one {heading} column", heading=header.cells[index])
            raise FileError(file, header.number, reason, Message("Keep one of them."))
    below = (line for line in lines if line.number > header.number)
    rows = [line for line in below if line.cells != header.cells and not _is_comment(line)]
    return Sheet(file, separator, header, columns, rows, numeric)


def _header(top: Iterable[Line], headings: Mapping[str, str], is_header: IsHeader) -> Line | None:
    for line in top:
        if not _is_comment(line) and is_header(_find_columns(_names(line), headings).keys()):
            return line
    return None


def _is_comment(line: Line) -> bool:
    return line.cells[0].startswith("#")


def _names(header: Line) -> list[str]:
    return [heading_key(cell[:200]).replace("%", "") for cell in header.cells]


def _find_columns(names: list[str], headings: Mapping[str, str]) -> dict[str, int]:
    columns = {}
    for column, spellings in headings.items():
        if found := [spelling for spelling in spellings.split() if spelling in names]:
            columns[column] = names.index(found[0])
    return columns
