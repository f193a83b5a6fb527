"""memory/policies/: the user's own rules and notices, as passages that can be searched."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_text
from openinvest.memory.storage.home import Home
from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.sheet import Row, Sheet, read_sheet

MAX_FILE_BYTES = 2**20
MAX_PASSAGES = 5_000
_PASSAGE_CHARS = 800
_DATE_HEADINGS = {"date": "date effectivedate effective published 日期 发布日期 生效日期"}
_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d")
_FRONTMATTER = re.compile(r"\s*--- *\n(?:(?:#.*)?\n)*[\w-]+:")


@dataclass(frozen=True, slots=True)
class Passage:
    """`file` is the path inside policies/. `heading` is the section's, or a table's first row."""

    file: str
    line: int
    heading: str
    text: str
    dated: date | None = None

    @property
    def searched(self) -> str:
        return f"{self.heading}\n{self.text}".strip()


def policies_folder(home: Home) -> Path:
    return home.memory / "policies"


def load_policies(home: Home, day: date) -> tuple[list[Passage], list[Problem]]:
    """The passages not dated after `day`. A file that cannot be read is a problem."""
    folder = policies_folder(home)
    passages = list[Passage]()
    problems = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if not path.is_file() or any(part.startswith(".") for part in name.parts):
            continue
        try:
            found = [p for p in _read(path, name.as_posix()) if (p.dated or day) <= day]
            if len(passages) + len(found) > MAX_PASSAGES:
                reason = f"takes the policies past {MAX_PASSAGES:,} passages"
                raise FileError(path, None, reason, "Keep only the parts that apply to you.")
            passages += found
        except FileError as error:
            about = (error.message, error.hint, error.file, error.line)
            problems.append(Problem("unreadable_policy", *about))
    return passages, problems


def _read(path: Path, name: str) -> Iterator[Passage]:
    suffix = path.suffix.lower()
    if suffix not in (".md", ".markdown", ".txt", ".csv", ".tsv"):
        raise FileError(path, None, "is not Markdown, text or CSV", "Save it as .md, .txt or .csv.")
    text = "\n".join(read_text(path, MAX_FILE_BYTES).splitlines())
    if not text.strip():
        raise FileError(path, None, "is empty", "Save the policy in it again, or delete it.")
    if "\0" in text:
        raise FileError(path, None, "is not UTF-8 text", "Save it again as UTF-8.")
    named = _DATED_NAME.match(path.name)
    dated = named and _day(path, None, named[0])
    above = 0
    if suffix in (".csv", ".tsv"):
        return _table(path, name, text, dated)
    if _FRONTMATTER.match(text):
        document = Document(path, text.encode(), markdown=True)
        if stated := document.get(["date"]):
            dated = _day(path, document.line(["date"]), str(stated))
        above = text.count("\n") - document.body.count("\n")
        text = document.body
    return _prose(name, text, above, dated)


def _day(path: Path, line: int | None, text: str) -> date:
    try:
        return parse_day(text)
    except InvestError as error:
        raise FileError(path, line, error.message, error.hint) from None


def _prose(name: str, text: str, above: int, dated: date | None) -> Iterator[Passage]:
    """Lines joined up to a size within each section, so a list stays with its introduction."""
    heading = ""
    lines = list[str]()
    first = 0
    for number, line in enumerate(text.splitlines(), above + 1):
        title = re.match(r"#{1,6}\s+(.*)", line)
        for piece in textwrap.wrap(line, _PASSAGE_CHARS):
            if lines and (title or sum(map(len, lines)) + len(piece) > _PASSAGE_CHARS):
                yield Passage(name, first, heading, " ".join(lines), dated)
                lines = []
            heading = title[1].strip()[:200] if title else heading
            first = first if lines else number
            lines.append(" ".join(piece.split()))
    if lines:
        yield Passage(name, first, heading, " ".join(lines), dated)


def _table(path: Path, name: str, text: str, dated: date | None) -> Iterator[Passage]:
    """A passage a row. Without a date column the rows need no parsing, and stay as typed."""
    if sheet := read_sheet(text, str(path), _DATE_HEADINGS, bool):
        heading = ", ".join(sheet.header.cells)
        rows = [(r.line, ", ".join(r.cells), _row_day(sheet, r) or dated) for r in sheet.rows]
    else:
        rows = [(n, line, dated) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
        heading = rows[0][1] if rows else ""
    for line, said, day in rows:
        for piece in textwrap.wrap(" ".join(said.split()), _PASSAGE_CHARS):
            yield Passage(name, line, heading[:200], piece, day)


def _row_day(sheet: Sheet, row: Row) -> date | None:
    try:
        if sheet.text(row, "date"):
            return sheet.day(row)
        return None
    except InvestError as error:
        raise sheet.fault(row, error) from None
