"""Markdown pages in memory/: notes, insights and reports, ours or written by hand."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path
from typing import Any

from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_text
from openinvest.memory.storage.home import Home
from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError, Problem

NOTES = "notes"
INSIGHTS = "insights"
DAILY = "daily"
MAX_PAGE_BYTES = 2**20
_SUFFIXES = (".md", ".markdown", ".txt")
_DATE_KEYS = ("date", "created", "updated")
_TITLE_LENGTH = 80


@dataclass(frozen=True, slots=True)
class Page:
    """`id` is the path inside its folder, less `.md`; `path` is the path inside memory/.

    `fields` is the frontmatter as typed, and `text` what follows it.
    """

    id: str
    path: str
    title: str
    date: date
    symbols: tuple[str, ...]
    tags: tuple[str, ...]
    text: str
    fields: dict[str, Any] = field(default_factory=dict, repr=False)


def page_files(home: Home, folder: str) -> dict[str, Path]:
    """The pages under a folder of memory/, by id. Hidden files and folders are not pages."""
    root = home.memory / folder
    found = {path.relative_to(root): path for path in sorted(root.rglob("*"))}
    return {
        name.as_posix().removesuffix(".md"): path
        for name, path in found.items()
        if name.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in name.parts)
        and path.is_file()
    }


def load_pages(home: Home, folder: str) -> tuple[list[Page], list[Problem]]:
    """A folder's pages, newest first. One that cannot be read is a problem and spoils no other."""
    pages = []
    problems = list[Problem]()
    for name, path in page_files(home, folder).items():
        if page := read_page(home, folder, name, path, problems):
            pages.append(page)
    pages.sort(key=lambda page: (page.date, str(page.fields.get("created")), page.id), reverse=True)
    return pages, problems


def read_page(home: Home, folder: str, name: str, path: Path, found: list[Problem]) -> Page | None:
    """One page, or None. Whatever is wrong with it is added to `found`."""
    try:
        if not path.resolve().is_relative_to((home.memory / folder).resolve()):
            hint = "Copy the file in, in place of the link."
            raise FileError(path, None, f"links to a file outside {folder or 'memory'}/", hint)
        text = re.sub(r"\r\n?", "\n", read_text(path, MAX_PAGE_BYTES))
        fields = dict[str, Any]()
    except FileError as error:
        found.append(_problem("unreadable_note", error, "so it is left out"))
        return None
    if re.match(r"\s*---+[ \t]*\n", text):
        try:
            document = Document(path, text.encode(), markdown=True)
            text = document.body
            fields = {k.lower(): v for k, v in document.data.items()}
        except FileError as error:
            found.append(_problem("bad_frontmatter", error, "so all of it is read as text"))
    text = text.strip()
    return Page(
        id=name,
        path=path.relative_to(home.memory).as_posix(),
        title=_title(fields.get("title"), text) or path.stem,
        date=_day(name, path, fields),
        symbols=tuple(each.upper() for each in _words(fields, "symbol", "symbols", "asset")),
        tags=tuple(each.lstrip("#") for each in _words(fields, "tags", "tag")),
        text=text,
        fields=fields,
    )


def write_note(
    home: Home, text: str, now: datetime, symbols: Sequence[str], tags: Sequence[str], source: str
) -> str:
    """Save a new note, named by its day and first words, and return its id. Hold the lock."""
    words = re.findall(r"[^\W_]+", _title(None, text).casefold())
    stem = "-".join([f"{now:%Y-%m-%d}", *words[:6]])[:48].rstrip("-")
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    paths = (home.memory / NOTES / f"{name}.md" for name in names)
    path = next(each for each in paths if not each.exists() and not each.is_symlink())
    about = {"symbol": symbols[0]} if len(symbols) == 1 else {"symbols": list(symbols)}
    fields = {"id": path.stem, "type": "note", "created": now.isoformat(timespec="seconds")}
    header = {**fields, **about, "tags": list(tags), "source": source}
    Document.new(path, {k: v for k, v in header.items() if v}, f"\n{text}\n").save()
    return path.stem


def _problem(code: str, error: FileError, effect: str) -> Problem:
    return Problem(code, f"{error.message}, {effect}", error.hint, error.file, error.line)


def _title(stated: object, text: str) -> str:
    lines = (line for line in text.splitlines() if re.search(r"\w", line))
    line = stated if isinstance(stated, str) else re.sub(r"^\s*#+\s", "", next(lines, ""))
    title = " ".join(line.split())
    if len(title) <= _TITLE_LENGTH:
        return title
    return title[: _TITLE_LENGTH - 1].rstrip() + "…"


def _day(name: str, path: Path, fields: dict[str, Any]) -> date:
    """As the frontmatter says, else its name or its folder's, else its modification time."""
    for given in (*(fields.get(key) for key in _DATE_KEYS), path.stem[:10], name[:10]):
        with suppress(InvestError):
            return parse_day(str(given))
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).astimezone().date()


def _words(fields: dict[str, Any], *keys: str) -> list[str]:
    """The values of these keys, each a list or separated by commas."""
    values = [fields.get(key) for key in keys]
    items = [each for value in values for each in (value if isinstance(value, list) else [value])]
    words = (word for item in items if isinstance(item, str) for word in re.split("[,，、]", item))
    return list(dict.fromkeys(word.strip() for word in words if word.strip()))
