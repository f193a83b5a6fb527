"""Rows under a row of headings, read by field."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
    """Each column that is read, as its field and its place, in the order of preference."""
    _numbers: list[tuple[str, int]] = field(init=False)

    def __post_init__(self) -> None:
        cells = self.profile.translated(self.headings.cells)
        self.columns = self.profile.locate(cells)
        self._read = [(name, index) for name, places in self.columns.items() for index in places]
        self._numbers = [(name, index) for name, index in self._read if name in NUMBERS]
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
        cells = line.cells
        texts = {}
        for name, index in self._read:
            if index < len(cells) and name not in texts and not is_blank(cells[index]):
                texts[name] = cells[index]
        return texts

    def figures_in(self, line: Line) -> list[tuple[str, str, str]]:
        """List the field, text and currency of each of a row's cells that should hold a number."""
        found = []
        for name, index in self._numbers:
            text, unit = self._cell(line, index)
            if text:
                found.append((name, text, unit))
        return found

    def figures(self) -> Iterator[tuple[int, str]]:
        """Yield every cell that should hold a number, and is not empty."""
        for line in self.lines:
            for _, text, _ in self.figures_in(line):
                yield line.number, text


@dataclass(slots=True)
class Record:
    """One row, read once, when its `spelling` of numbers is settled.

    `found` holds fields drawn from its text, which stand in for empty columns. A cell that is no
    number is an error only when its field is asked for, since many rows have no use for it.
    It is read again once `found` or `line` has changed.
    """

    table: Table
    line: Line
    spelling: Spelling
    found: dict[str, str] = field(default_factory=dict)
    _sums: dict[str, list[tuple[Decimal, str]]] = field(default_factory=dict)
    _faults: dict[str, InvestError] = field(init=False)
    _texts: dict[str, str] = field(init=False)
    _line_read: Line = field(init=False)
    _found_read: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self._read()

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
        self._keep_up()
        for sums in self._sums.values():
            for _, currency in sums:
                if currency in SHARED_SIGNS:
                    return True
        return False

    def _keep_up(self) -> None:
        if self.line is not self._line_read or self.found != self._found_read:
            self._read()

    def _read(self) -> None:
        self._line_read = self.line
        self._found_read = dict(self.found)
        self._texts = self.table.texts_in(self.line)
        self._sums = {}
        self._faults = {}
        figures = self.table.figures_in(self.line)
        for name, text in self.found.items():
            self._texts.setdefault(name, text)
            if name in NUMBERS:
                figures.append((name, text, ""))
        for name, text, unit in figures:
            if name in self._sums and name not in SUMMED:
                continue
            try:
                self._read_number(name, text, unit)
            except InvestError as error:
                self._faults.setdefault(name, error)

    def _read_number(self, name: str, text: str, unit: str) -> None:
        number, currency = self.spelling.money(text, name)
        if number is None:
            return
        if unit and not currency_named(unit):
            raise InvestError(Message("{text!r} is not a currency", text=unit[:20]))
        if unit and currency in ("", *SHARED_SIGNS):
            currency = unit
        self._sums.setdefault(name, []).append((number, currency))

    def text(self, name: str) -> str:
        """Give the first of a field's cells that is filled in."""
        self._keep_up()
        return self._texts.get(name, "")

    def texts(self, name: str) -> list[str]:
        """List all of a field's cells that are filled in."""
        self._keep_up()
        if name not in self._texts:
            return []
        places = self.table.columns.get(name, ())
        if len(places) < 2:
            return [self._texts[name]]
        filled = [text for text in map(self.at, places) if not is_blank(text)]
        return filled or [self._texts[name]]

    def first_filled(self, names: Iterable[str]) -> str:
        """Name the first of these fields that is filled in, if any is."""
        self._keep_up()
        for name in names:
            if self._texts.get(name):
                return name
        return ""

    def number(self, name: str) -> Decimal | None:
        """Read a field's number, if it has one."""
        return self.money(name)[0]

    def money(self, name: str) -> Money:
        """Read a field's number and its currency."""
        sums = self.sums(name)
        if sums:
            return sums[0]
        return (None, "")

    def sums(self, name: str) -> Sequence[tuple[Decimal, str]]:
        """Read the numbers in a field's columns: all of them if it is summed, else the first."""
        self._keep_up()
        if name in self._faults:
            raise self._faults[name]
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
