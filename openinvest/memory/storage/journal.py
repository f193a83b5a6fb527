"""An append-only file of JSON lines that several processes may write."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from openinvest.memory.storage.files import append_lines, locked
from openinvest.model import jsontext
from openinvest.model.errors import FileError, InvestError, Problem, locate

Record = TypeVar("Record")
MAX_LINE_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Entry(Generic[Record]):
    """A record and the line it stands on."""

    line: int
    record: Record


def json_object(line: bytes) -> dict[str, Any]:
    """A line as a dict, with its numbers exact."""
    record = jsontext.loads(line)
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    return record


@dataclass(frozen=True, slots=True)
class Journal:
    """Appends are locked and fsynced; reads take no lock and write nothing.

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
        """The records, oldest first, and a problem for each line that `parse` refuses.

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
                        reason = f"is over the limit of {MAX_LINE_BYTES // 2**20} MiB a line"
                        raise FileError(self.path, number, reason, "Remove that line.")
                    yield number, line.removeprefix(b"\xef\xbb\xbf").strip()
        except FileNotFoundError:
            return
        except OSError as error:
            reason = f"cannot be read: {error.strerror}"
            raise FileError(self.path, None, reason, "Check its path and permissions.") from error

    def _unreadable(self, line: int, error: Exception) -> Problem:
        message = f"{locate(str(self.path), line)}: cannot be read ({str(error)[:200]})"
        hint = "The line is kept and left out. Repair or delete it."
        return Problem("unreadable_row", message, hint, str(self.path), line)
