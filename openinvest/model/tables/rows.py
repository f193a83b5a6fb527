"""Splitting delimited text into rows of clean cells."""

import csv
import re
from collections.abc import Callable, Iterator
from io import StringIO
from itertools import islice
from typing import NamedTuple

from openinvest.model.errors import FileError
from openinvest.model.messages import Message

SEPARATORS = ",;\t|"
TOP_ROWS = 60
"""How far down a file its headings may be."""

_UNSEEN = "\ufeff\u200b\x00\x1a"
_TEXT_FORMULA = re.compile(r'="(.*)"', re.DOTALL)
_SWALLOWED_ROW = re.compile(r"[\r\n](?=[^\r\n]*\d[-/.]?\d\d?[-/.]?\d\d)(?:[^\r\n,;\t|]*[,;\t|]){3}")


class Exact(str):
    """A workbook's number: its point is a decimal point, whatever the text cells use."""

    __slots__ = ()


class Line(NamedTuple):
    """A row's cells, and the number of the line on which it starts."""

    number: int
    cells: list[str]

    @property
    def line(self) -> int:
        """Give the number under the name that errors and problems use."""
        return self.number


class Cell(NamedTuple):
    """A cell's text, and the line of its row."""

    line: int
    text: str


def find_separator(text: str, file: str, has_headings: Callable[[list[Line]], bool]) -> str:
    """Find the separator with which the top rows satisfy `has_headings`, or give nothing."""
    for separator in SEPARATORS:
        top = list(islice(split_text(text, separator, file), TOP_ROWS))
        if has_headings(top):
            return separator
    return ""


def read_rows(text: str, separator: str, file: str) -> Iterator[Line]:
    """Yield the rows that hold anything, and refuse a quote that swallows the rows below it."""
    physical_lines: list[str] = []
    for line, last in _records(text, separator, file):
        if last > line.number:
            physical_lines = physical_lines or list(StringIO(text, newline=""))
            written = "".join(physical_lines[line.number - 1 : last])
            if written.count('"') % 2 or swallows_rows(line):
                raise open_quote(file, line)
        yield line


def split_text(text: str, separator: str, file: str) -> Iterator[Line]:
    """Yield the rows that hold anything, unchecked, since the separator may be the wrong one."""
    for line, _ in _records(text, separator, file):
        yield line


def swallows_rows(line: Line) -> bool:
    """Tell whether a cell holds what look like further rows."""
    if "\n" not in "".join(line.cells):
        return False
    return any("\n" in cell and _SWALLOWED_ROW.search(cell) for cell in line.cells)


def open_quote(file: str, line: Line) -> FileError:
    """Make the error for a quote that is not closed on its own row."""
    reason = Message("a quote opened here runs on over the rows below")
    return FileError(file, line.number, reason, Message("Close the quote, or take it out."))


def clean_cell(cell: str) -> str:
    """Drop a cell's padding, and the `="…"` that keeps a spreadsheet from altering a code."""
    cell = cell.strip().strip(_UNSEEN)
    if cell.startswith("=") and (wrapped := _TEXT_FORMULA.fullmatch(cell)):
        return wrapped[1].strip()
    return cell


def _records(text: str, separator: str, file: str) -> Iterator[tuple[Line, int]]:
    """Yield each row that holds anything, with the line on which it ends."""
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    clean: Callable[[str], str] = str.strip
    if any(mark in text for mark in f"={_UNSEEN}"):
        clean = clean_cell
    start = 1
    try:
        for cells in reader:
            cleaned = list(map(clean, cells))
            if any(cleaned):
                yield Line(start, cleaned), reader.line_num
            start = reader.line_num + 1
    except csv.Error as error:
        reason = Message("is not CSV: {error}", error=str(error))
        hint = Message("Look for a quote that is not closed.")
        raise FileError(file, start, reason, hint) from None
