"""An append-only file of JSON lines that several processes may write."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from openinvest.memory.storage.files import append_lines, file_error, locked
from openinvest.model import jsontext
from openinvest.model.errors import FileError, InvestError, Problem, located
from openinvest.model.messages import Message

Record = TypeVar("Record")
MAX_LINE_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Entry(Generic[Record]):
    """A record and the line it stands on."""

    line: int
    record: Record


def json_object(line: bytes) -> dict[str, Any]:
    """Read a line as a dict, with its numbers exact."""
    record = jsontext.loads(line)
    if not isinstance(record, dict):
        raise ValueError(Message("it is not a JSON object"))
    return record


def decoded_as(kind: type[Record]) -> Callable[[bytes], Record]:
    """Make a `parse` for `Journal.read` that reads each line as the dataclass `kind`."""

    def parse(line: bytes) -> Record:
        try:
            return msgspec.json.decode(line, type=kind)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise ValueError(str(error)) from None

    return parse


@dataclass(frozen=True, slots=True)
class Journal:
    """A file of JSON lines. Appends are locked and fsynced; reads take no lock and write nothing.

    Nothing is ever removed. A line torn by a crash stays, is named by `read`, and spoils no other.
    """

    path: Path

    def append(self, *records: object) -> None:
        """Add dicts or dataclasses, one a line, all or none. Raises `OSError` if it cannot."""
        with self.writing() as append:
            append(*records)

    @contextmanager
    def writing(self) -> Iterator[Callable[..., None]]:
        """Hold the lock, to read and then append on what was read. Yields the way to append."""
        with locked(self.path):
            yield lambda *records: append_lines(self.path, list(map(jsontext.dumps, records)))

    def read(
        self, parse: Callable[[bytes], Record], *, containing: str = ""
    ) -> tuple[list[Entry[Record]], list[Problem]]:
        """Read the records, oldest first, with a problem for each line that `parse` refuses.

        `parse` is `json_object`, or any function that raises `ValueError` or `InvestError` on a
        bad line. Lines without the text `containing` are passed over unparsed. No file is no
        records.
        """
        entries = []
        problems = []
        wanted = containing.encode()
        for number, line in self._lines():
            if line and wanted in line:
                try:
                    entries.append(Entry(number, parse(line)))
                except (ValueError, InvestError) as error:
                    problems.append(self._unreadable(number, error))
        return entries, problems

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        try:
            with self.path.open("rb") as file:
                for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                    if len(line) == MAX_LINE_BYTES:
                        size = MAX_LINE_BYTES // 2**20
                        reason = Message("this line is over the limit of {size} MiB", size=size)
                        raise FileError(self.path, number, reason, Message("Remove that line."))
                    yield number, line.removeprefix(codecs.BOM_UTF8).strip()
        except FileNotFoundError:
            return
        except OSError as error:
            raise file_error(self.path, error) from error

    def _unreadable(self, line: int, error: Exception) -> Problem:
        reason = Message("this line cannot be read ({reason})", reason=str(error)[:200])
        message = located(self.path, line, reason)
        hint = Message("The line is kept and left out. Repair or delete it.")
        return Problem("unreadable_row", message, hint, str(self.path), line)
