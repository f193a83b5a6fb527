"""How one statement spells its numbers and dates, settled once from its flags and its cells."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from openinvest.formats.parsing.statement import Hints
from openinvest.model.errors import FileError, Problem, located
from openinvest.model.messages import Counted, Flag, Message, sentences
from openinvest.model.tables.days import Doubt, clock, settle_order, split_day
from openinvest.model.tables.numbers import (
    DECIMAL_MARKS,
    EITHER_MARK,
    cells_by_mark,
    read_number,
    settle_mark,
)
from openinvest.model.tables.rows import Cell

Cells = Iterable[tuple[int, str]]
"""Cells with their lines."""

_IN_UTC = re.compile(r"(Z|UTC|\+00:?00)$")
_OTHER_MARK = {".": ",", ",": "."}


class Moment(NamedTuple):
    """A day and time in the user's zone, and the day as the file has it."""

    day: date
    time: str
    written: date


@dataclass(slots=True)
class Spelling:
    """A file's way with numbers and dates. `decimal` is `.` or `,`, and `order` like `dmy`."""

    file: str
    hints: Hints
    decimal: str = "."
    order: str = "ymd"
    problems: list[Problem] = field(default_factory=list)

    def settle_numbers(self, cells: Cells, usual: str = "") -> None:
        """Take the decimal mark from the flag, else from the cells, else from the format."""
        shown = cells_by_mark(cells)
        doubtful = shown.pop(EITHER_MARK, [])
        if self.hints.decimal:
            self.decimal = DECIMAL_MARKS[self.hints.decimal]
        elif mark := settle_mark(shown.keys(), DECIMAL_MARKS.get(usual, "")):
            self.decimal = mark
        elif doubtful:
            raise self._unsettled_mark(doubtful[0], uses_both=bool(shown))
        else:
            self.decimal = max(".,", key=lambda mark: len(shown.get(mark, ())))
        if odd := shown.get(_OTHER_MARK[self.decimal]):
            self.problems.append(self._mixed_marks(odd))

    def settle_dates(self, cells: Cells, usual: str = "") -> None:
        """Take the order of day and month from the flag, the cells, or the format."""
        order = self.hints.date_order or settle_order(cells, usual)
        if not isinstance(order, Doubt):
            self.order = order
            return
        hint: str = Message(
            "Add {day_first}, {month_first} or {year_first}.",
            day_first=Flag("date_order", "dmy"),
            month_first=Flag("date_order", "mdy"),
            year_first=Flag("date_order", "ymd"),
        )
        if order.contradictory:
            hint = sentences(Message("Correct the odd one."), hint)
        raise FileError(self.file, order.line, order.reason, hint)

    def money(self, text: str, what: str) -> tuple[Decimal | None, str]:
        """Read a cell's number, if any, and the currency written beside it, if any."""
        return read_number(text, what, self.decimal)

    def moment(self, text: str) -> Moment:
        """Read the day as written. Only a UTC time other than midnight moves to the user's zone."""
        return _moment(text, self.order, self.hints.zone)

    def _unsettled_mark(self, cell: Cell, *, uses_both: bool) -> FileError:
        if uses_both:
            reason = Message(
                "the mark in {text} could be for decimals or for thousands, and the file uses "
                "both marks",
                text=cell.text,
            )
        else:
            reason = Message(
                "the mark in {text} could be for decimals or for thousands, and nothing in the "
                "file says which",
                text=cell.text,
            )
        hint = Message(
            "Add {point} or {comma}.",
            point=Flag("decimal", "point"),
            comma=Flag("decimal", "comma"),
        )
        return FileError(self.file, cell.line, reason, hint)

    def _mixed_marks(self, odd: list[Cell]) -> Problem:
        line, text = odd[0]
        reason = Counted(
            "{text} uses the other decimal mark, and was read with it",
            "{count} numbers such as {text} use the other decimal mark, and were read with it",
            len(odd),
            text=text,
        )
        message = located(self.file, line, reason)
        return Problem("mixed_decimals", message, Message("Check them."), self.file, line)


@lru_cache(maxsize=1024)  # a day's rows stand together
def _moment(text: str, order: str, zone: tzinfo | None) -> Moment:
    day, rest = split_day(text, order)
    time = clock(rest)
    if zone and time and _IN_UTC.search(text):
        instant = datetime.fromisoformat(f"{day}T{time}").replace(tzinfo=UTC)
        local = instant.astimezone(zone)
        return Moment(local.date(), f"{local:%H:%M:%S}", day)
    return Moment(day, time, day)
