"""Rows under a row of headings, read by field."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from openinvest.formats.parsing.profile import NUMBERS, SUMMED, Profile, split_unit
from openinvest.formats.parsing.spelling import Spelling
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.tables.numbers import SHARED_SIGNS, currency_named
from openinvest.model.tables.rows import Line
from openinvest.model.tables.words import heading_key, is_blank

Money = tuple[Decimal | None, str]
"""A number, if the cell has one, and its currency, if the file says."""
_Sum = tuple[Decimal, str]

_FIGURES_ONLY = re.compile(r"[-+$]?\d[\d.,:/ -]*")


@dataclass(slots=True)
class Table:
    """One run of rows in one profile's columns. `above` is the text before the headings."""

    profile: Profile
    headings: Line
    above: list[Line]
    lines: list[Line] = field(default_factory=list)
    columns: dict[str, list[int]] = field(init=False)
    places: dict[str, int] = field(init=False)
    """Where each heading first stands, by its `heading_key`, as the file has it."""
    lower_headings: set[str] = field(init=False)
    width: int = field(init=False)
    """The cells that a row needs to reach the last heading."""
    _units: dict[int, str] = field(init=False)
    _beside: dict[int, int] = field(init=False)
    _read: list[tuple[str, int]] = field(init=False)
    """Each column that is read, as its field and its place. The preferred ones come last."""
    _numbers: list[tuple[str, int]] = field(init=False)
    """The columns that should hold numbers. The preferred ones come first."""

    def __post_init__(self) -> None:
        cells = self.profile.translated(self.headings.cells)
        self.columns = self.profile.locate(cells)
        read = [(name, index) for name, places in self.columns.items() for index in places]
        self._read = read[::-1]
        self._numbers = [(name, index) for name, index in read if name in NUMBERS]
        self.lower_headings = {each.lower() for each in self.headings.cells}
        self.places = {}
        self.width = 0
        for index, heading in enumerate(self.headings.cells):
            self.places.setdefault(heading_key(heading), index)
            if heading:
                self.width = index + 1
        self._units = {index: split_unit(heading)[1] for index, heading in enumerate(cells)}
        keys = [heading_key(each) for each in cells]
        self._beside = {}
        for index, key in enumerate(keys):
            named = [form for form in (f"currency{key}", f"{key}currency") if key and form in keys]
            if named:
                self._beside[index] = keys.index(named[0])
            elif self.profile.paired_columns and keys[index + 1 : index + 2] == [""]:
                self._beside[index] = index + 1
        for name in ("price", "fee", "tax"):
            if currencies := self.columns.get(f"{name}_currency"):
                self._beside |= dict.fromkeys(self.columns.get(name, ()), currencies[0])

    def unread(self) -> dict[int, str]:
        """Give the headings that the profile neither reads nor passes over, by their place."""
        read = {index for indexes in self.columns.values() for index in indexes}
        read.update(self._beside[index] for index in read & self._beside.keys())
        passed_over = {"", *map(heading_key, self.profile.unread)}
        return {
            index: heading
            for index, heading in enumerate(self.headings.cells)
            if index not in read and heading_key(heading) not in passed_over
        }

    def cells(self, line: Line, name: str) -> list[tuple[str, str]]:
        """List a field's cells, each with the currency of its heading or of the next column."""
        return [self._cell(line, index) for index in self.columns.get(name, ())]

    def _cell(self, line: Line, index: int) -> tuple[str, str]:
        text = _at(line, index)
        unit = self._units[index]
        if index in self._beside and (beside := _at(line, self._beside[index])):
            if currency := currency_named(beside):
                unit = currency
            elif self.profile.paired_columns:
                if not is_blank(text):
                    unit = currency_named(text) or text
                text = beside
            elif not is_blank(beside):
                unit = beside
        return text, unit

    def texts_in(self, line: Line) -> dict[str, str]:
        """Give each field that a row fills in, with the first of its cells that is not blank."""
        cells = self._under_headings(line)
        return {name: cells[at] for name, at in self._read if not is_blank(cells[at])}

    def figures_in(self, line: Line) -> list[tuple[str, str, str]]:
        """List the field, text and currency of each of a row's cells that should hold a number."""
        cells = self._under_headings(line)
        found = []
        for name, index in self._numbers:
            if index in self._beside:
                text, unit = self._cell(line, index)
                if text:
                    found.append((name, text, unit))
            elif cells[index]:
                found.append((name, cells[index], self._units[index]))
        return found

    def _under_headings(self, line: Line) -> list[str]:
        """Give a row's cells, with empty ones for any that it lacks."""
        if lacking := len(self.headings.cells) - len(line.cells):
            return line.cells + [""] * lacking
        return line.cells

    def figures(self) -> Iterator[tuple[int, str]]:
        """Yield every cell that should hold a number, and is not empty."""
        for line in self.lines:
            for _, text, _ in self.figures_in(line):
                yield line.number, text


@dataclass(init=False)
class Record:
    """One row, read once, when its `spelling` of numbers is settled.

    `found` holds fields drawn from its text, which stand in for empty columns. A cell that is no
    number is an error only when its field is asked for, since many rows have no use for it.
    """

    table: Table
    line: Line
    spelling: Spelling
    found: dict[str, str]

    def __init__(
        self, table: Table, line: Line, spelling: Spelling, found: dict[str, str] | None = None
    ) -> None:
        self.table = table
        self.spelling = spelling
        self.found = {}
        if found is not None:
            self.found = found
        self.line = line

    @property  # type: ignore[no-redef]
    def line(self) -> Line:
        """The row's cells. Assigning to it reads the row afresh."""
        return self._line

    @line.setter
    def line(self, line: Line) -> None:
        self._line = line
        self._texts = self.table.texts_in(line)
        self._sums: dict[str, Sequence[_Sum]] = {}
        self._faults: dict[str, InvestError] = {}
        for name, text, unit in self.table.figures_in(line):
            try:
                if sums := self._sums_with(name, text, unit):
                    self._sums[name] = sums
            except InvestError as error:
                self._faults.setdefault(name, error)

    def _sums_with(self, name: str, text: str, unit: str) -> Sequence[_Sum]:
        """Give a field's numbers so far, and a further cell's if the field takes it."""
        sums = self._sums.get(name, ())
        if sums and name not in SUMMED:
            return sums
        number, currency = self.spelling.money(text, name)
        if number is None:
            return sums
        if unit and not currency_named(unit):
            raise InvestError(Message("{text!r} is not a currency", text=unit[:20]))
        if unit and currency in ("", *SHARED_SIGNS):
            currency = unit
        return [*sums, (number, currency)]

    def supply(self, found: Mapping[str, str]) -> None:
        """Add to the fields that stand in for empty columns."""
        self.found |= found

    def rewrite(self, name: str, text: str) -> None:
        """Read the row as if a field's first column held this text."""
        cells = list(self.line.cells)
        cells[self.table.columns[name][0]] = text
        self.line = Line(self.line.number, cells)

    @property
    def has_shared_sign(self) -> bool:
        """Whether any of its numbers has a sign such as `$` for its currency."""
        for sums in self._every_sum().values():
            for _, currency in sums:
                if currency in SHARED_SIGNS:
                    return True
        return False

    def _every_sum(self) -> Mapping[str, Sequence[_Sum]]:
        if not self.found:
            return self._sums
        sums = dict(self._sums)
        for name in NUMBERS.intersection(self.found):
            with suppress(InvestError):
                sums[name] = self._sums_with(name, self.found[name], "")
        return sums

    def text(self, name: str) -> str:
        """Give the first of a field's cells that is filled in."""
        if name in self._texts:
            return self._texts[name]
        if name in self.found:
            return self.found[name]
        return ""

    def texts(self, name: str) -> list[str]:
        """List all of a field's cells that are filled in."""
        if name in self._texts:
            places = self.table.columns[name]
            if len(places) == 1:
                return [self._texts[name]]
            return [text for text in map(self.at, places) if not is_blank(text)]
        if name in self.found:
            return [self.found[name]]
        return []

    def first_filled(self, names: Iterable[str]) -> str:
        """Name the first of these fields that is filled in, if any is."""
        for name in names:
            if name in self._texts or self.found.get(name):
                return name
        return ""

    def first_with_sums(self, names: Sequence[str]) -> str:
        """Name the first of these fields that has a number, if any has."""
        if not (self.found or self._faults) and self._sums.keys().isdisjoint(names):
            return ""
        for name in names:
            if self.sums(name):
                return name
        return ""

    def number(self, name: str) -> Decimal | None:
        """Read a field's number, if it has one."""
        return self.money(name)[0]

    def money(self, name: str) -> Money:
        """Read a field's number and its currency."""
        if sums := self.sums(name):
            return sums[0]
        return (None, "")

    def sums(self, name: str) -> Sequence[_Sum]:
        """Read the numbers in a field's columns: all of them if it is summed, else the first."""
        if name in self._faults:
            raise self._faults[name]
        if name in self.found and name in NUMBERS:
            return self._sums_with(name, self.found[name], "")
        return self._sums.get(name, ())

    def at(self, index: int) -> str:
        """Give the cell in a place, which a short row may lack."""
        return _at(self.line, index)

    def raw(self, heading: str) -> str:
        """Give the cell under a heading that the profile does not name."""
        return _at(self.line, self.table.places.get(heading_key(heading), -1))


def find_tables(lines: Sequence[Line], profiles: Sequence[Profile]) -> list[Table]:
    """Split rows at each row of headings. After the first, only its own format's count."""
    tables: list[Table] = []
    for index, line in enumerate(lines):
        if profile := profile_of(line, profiles):
            above = []
            if not tables:
                above = list(lines[:index])
            tables.append(Table(profile, line, above))
            profiles = [each for each in profiles if each.name == profile.name]
        elif tables:
            tables[-1].lines.append(line)
    return tables


def profile_of(line: Line, profiles: Sequence[Profile]) -> Profile | None:
    """Find the first profile for which this is a row of headings."""
    if len(line.cells) < 2 or any(map(_FIGURES_ONLY.fullmatch, line.cells)):
        return None
    return next((each for each in profiles if each.knows(line.cells)), None)


def _at(line: Line, index: int) -> str:
    if 0 <= index < len(line.cells):
        return line.cells[index]
    return ""
