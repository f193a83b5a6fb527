"""portfolio_history.jsonl: its whole transactions, its unreadable lines and its torn tail."""

import codecs
import os
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache, partial
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from openinvest.calc.ledger.merged import MERGED, RULING
from openinvest.calc.ledger.row_reader import read_row
from openinvest.memory.storage.files import keep_copy, not_utf8, read_bytes
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Located, Problem, locate
from openinvest.model.jsontext import loads
from openinvest.model.messages import Command, Message
from openinvest.model.symbols import GOLD

if TYPE_CHECKING:
    from openinvest.calc.ledger.merged.counting import Counting
    from openinvest.calc.ledger.merged.rulings import Ruling

MAX_LEDGER_BYTES = 512 * 2**20
MAX_ROW_BYTES = 2**20
_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_MEND = Message("Run {command} to mend the ledger.", command=Command("merge"))


class _Line(Struct, frozen=True):
    """A line that is not blank. Only a row of ours has a `seq`, and a `transaction` with it."""

    number: int
    offset: int
    text: bytes
    row: dict[str, Any] | None
    seq: int | None = None
    transaction: tuple[int, str] | None = None

    @property
    def identity(self) -> object:
        """What a repeat of this line shares with it: its part of a transaction, or its text."""
        if self.transaction and self.row:
            return self.transaction, str(self.row.get("part"))
        return self.text


@dataclass(slots=True)
class Ledger:
    """The ledger as read.

    `written` are the readable rows of whole transactions, in file order, voided or not. So are
    `activities`, until another copy is merged in: then they are in the order that all copies
    share, and without the rows that `rulings` leave out. Each ruling comes with its `seq`.
    `tangled_line` is where git, or a program like it, joined two copies.
    """

    path: Path
    activities: list[Activity] = field(default_factory=list)
    unreadable: list[Problem] = field(default_factory=list)
    torn: bytes = b""
    torn_line: int = 0
    size: int = 0
    texts: list[bytes] = field(default_factory=list)
    seqs: list[int | None] = field(default_factory=list)
    written: list[Activity] = field(default_factory=list)
    rulings: list[tuple[int, "Ruling"]] = field(default_factory=list)
    tangled_line: int = 0
    merged_seq: int = 0
    _counting: "Counting | None" = None

    @property
    def counting(self) -> "Counting":
        """What the rulings make of the rows."""
        if self._counting is None:
            from openinvest.calc.ledger.merged.counting import count

            self._counting = count(self.written, (ruling for _, ruling in self.rulings))
        return self._counting

    @property
    def left_out(self) -> list[Activity]:
        """The rows that a merge found to be another's twin or rival."""
        if not self.rulings:
            return []
        return self.counting.left_out

    def activities_through(self, seq: int) -> list[Activity]:
        """Give `activities` as they were when `seq` was the last transaction."""
        if self.merged_seq <= seq:
            return [a for a in self.activities if a.seq is None or a.seq <= seq]
        from openinvest.calc.ledger.merged.counting import count

        written = [a for a in self.written if a.seq is None or a.seq <= seq]
        return count(written, (ruling for own, ruling in self.rulings if own <= seq)).activities

    def content_through(self, seq: int) -> bytes:
        """Give the file's rows without our transactions after `seq`."""
        lines = zip(self.texts, self.seqs, strict=True)
        return b"".join(text + b"\n" for text, own in lines if own is None or own <= seq)

    @property
    def last_seq(self) -> int:
        """The last transaction that openinvest wrote, or 0."""
        return max(filter(None, self.seqs), default=0)

    def hash_through(self, seq: int) -> str:
        """Digest the rows up to the end of a transaction, whatever their line ends."""
        ours = [index for index, own in enumerate(self.seqs) if own is not None and own <= seq]
        last = max(ours, default=-1)
        return digest(self.texts[: last + 1])

    def set_torn_aside(self, now: datetime) -> Path:
        """Move the torn tail to a file beside the ledger. The caller holds the lock."""
        copy = keep_copy(self.path, self.torn, "torn", now)
        with self.path.open("r+b") as file:
            file.truncate(self.size - len(self.torn))
            os.fsync(file.fileno())
        return copy


_LAST_PLAIN: list[tuple[bytes, str, Ledger]] = []
"""The last ledger read that `_is_plain`, if any, with its bytes and its gold symbol."""


def digest(texts: list[bytes]) -> str:
    """Make the short hash of some rows that portfolio.md keeps as `ledger_hash`."""
    return sha256(b"\n".join(texts)).hexdigest()[:12]


def read_ledger(path: Path, gold_symbol: str = GOLD) -> Ledger:
    """Read the ledger. A missing file is an empty one."""
    content = b""
    if path.exists():
        content = read_bytes(path, MAX_LEDGER_BYTES)
    return parse_ledger(path, content, gold_symbol)


@lru_cache(maxsize=1)
def parse_ledger(path: Path, content: bytes, gold_symbol: str = GOLD) -> Ledger:
    """Read a ledger's bytes line by line, so that a damaged line spoils no other.

    The same bytes give the same object, which spares a server the work: do not change it.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise not_utf8(path, 1)
    ledger, errors = _read_anywhere(content, gold_symbol)
    unreadable = [_uncounted(str(path), line, error) for line, error in errors.items()]
    return replace(ledger, path=path, unreadable=unreadable)


@lru_cache(maxsize=2)
def _read_anywhere(content: bytes, gold_symbol: str) -> tuple[Ledger, dict[int, InvestError]]:
    """Read a ledger, with the error of each line that is not counted.

    A merge reads two by turns, and under several names. After a write, only its rows are read.
    """
    errors: dict[int, InvestError] = {}
    ledger = _extended(content, gold_symbol)
    if ledger is None:
        ledger, errors = _read_lines(content, gold_symbol)
    if _is_plain(ledger, errors) and content.endswith(b"\n"):
        _LAST_PLAIN[:] = [(content, gold_symbol, ledger)]
    return ledger, errors


def _extended(content: bytes, gold_symbol: str) -> Ledger | None:
    """Add to the last plain ledger, if these bytes only append later transactions to it."""
    for before, its_gold_symbol, earlier in _LAST_PLAIN.copy():
        if its_gold_symbol != gold_symbol or not content.startswith(before):
            continue
        first_line = len(before.splitlines()) + 1
        added, errors = _read_lines(content[len(before) :], gold_symbol, first_line)
        last = max(earlier.last_seq, 0)
        if _is_plain(added, errors) and all(seq and seq > last for seq in added.seqs):
            rows = earlier.written + added.written
            texts = earlier.texts + added.texts
            seqs = earlier.seqs + added.seqs
            return Ledger(Path(), rows, size=len(content), texts=texts, seqs=seqs, written=rows)
    return None


def _is_plain(ledger: Ledger, errors: dict[int, InvestError]) -> bool:
    """Tell whether every line counts as it stands, so that none bears on how another is read."""
    return not (errors or ledger.torn or ledger.tangled_line or ledger.merged_seq)


def _read_lines(
    content: bytes, gold_symbol: str, first_line: int = 1
) -> tuple[Ledger, dict[int, InvestError]]:
    lines = _lines(content, first_line)
    ledger = Ledger(Path(), size=len(content))
    whole = _before_torn_tail(lines, terminated=content.endswith((b"\n", b"\r")))
    if whole < len(lines):
        ledger.torn = content[lines[whole].offset :]
        ledger.torn_line = lines[whole].number
    del lines[whole:]
    ledger.texts = [line.text for line in lines]
    ledger.seqs = [line.seq for line in lines]
    ledger.tangled_line = _tangled_line(lines)
    errors = _read_activities(ledger, lines, gold_symbol)
    ledger.activities = ledger.written
    if ledger.merged_seq:
        ledger.activities = ledger.counting.activities
    return ledger, errors


def branches(content: bytes) -> list[bytes]:
    """Take apart the copies that were joined in a ledger's bytes, without markers or repeats.

    A copy begins where the numbering starts over, and shares the transactions numbered below that.
    """
    found: list[list[_Line]] = [[]]
    seen = set()
    last = (0, "")
    for line in _lines(content):
        if line.text.startswith(_MARKERS) or (line.transaction and line.text in seen):
            continue
        seen.add(line.text)
        if line.transaction and line.transaction != last and line.transaction[0] <= last[0]:
            seq = line.transaction[0]
            found.append(list(takewhile(partial(_is_before, seq), found[-1])))
        last = line.transaction or last
        found[-1].append(line)
    return [b"".join(line.text + b"\n" for line in lines) for lines in found]


def _is_before(seq: int, line: _Line) -> bool:
    return line.seq is None or line.seq < seq


def _tangled_line(lines: list[_Line]) -> int:
    """Find the first conflict marker, or the first row whose transaction has another's number."""
    seen = set()
    ids: dict[int, str] = {}
    for line in lines:
        if line.row is None and line.text.startswith(_MARKERS):
            return line.number
        if line.transaction:
            seq, own = line.transaction
            if ids.setdefault(seq, own) != own or line.text in seen:
                return line.number
            seen.add(line.text)
    return 0


def _lines(content: bytes, first_line: int = 1) -> list[_Line]:
    lines = []
    offset = 0
    for number, raw in enumerate(content.splitlines(keepends=True), first_line):
        if text := raw.removeprefix(codecs.BOM_UTF8).strip():
            lines.append(_line(number, offset, text))
        offset += len(raw)
    return lines


def _line(number: int, offset: int, text: bytes) -> _Line:
    """Parse a line, and find the number and id of its transaction."""
    row = _parsed(text)
    if row is None or type(row.get("seq")) is not int:
        return _Line(number, offset, text, row)
    seq = row["seq"]
    transaction_id = str(row.get("id")).partition(".")[0]
    return _Line(number, offset, text, row, seq, (seq, transaction_id))


def _parsed(text: bytes) -> dict[str, Any] | None:
    if len(text) > MAX_ROW_BYTES:
        return None
    try:
        row = loads(text)
    except ValueError:
        return None
    if isinstance(row, dict):
        return row
    return None


def _before_torn_tail(lines: list[_Line], *, terminated: bool) -> int:
    """Count the lines before a cut-off last line and the parts of its transaction that arrived."""
    end = len(lines)
    if lines and not terminated and lines[-1].row is None:
        end -= 1
    if not end:
        return 0
    last = lines[end - 1]
    if last.row is None or last.transaction is None:
        return end
    part = last.row.get("part")
    size = last.row.get("of")
    if type(part) is int and type(size) is int and 0 < part < size and part <= end:
        arrived = lines[end - part : end]
        if all(line.transaction == last.transaction for line in arrived):
            return end - part
    return end


def _read_activities(
    ledger: Ledger, lines: list[_Line], gold_symbol: str
) -> dict[int, InvestError]:
    errors = {}
    parts = {line.identity: line.transaction for line in lines if line.transaction}
    arrived = Counter(parts.values())
    seen: dict[object, int] = {}
    for line in lines:
        try:
            if line.row is None and line.text.startswith(_MARKERS):
                raise InvestError(Message("it is a conflict marker"), _MEND)
            if line.row is None:
                raise InvestError(
                    Message("it is not a JSON object of at most 1 MiB"),
                    Message("Correct the line."),
                )
            identity = line.identity
            times = seen.get(identity, 0) + 1
            seen[identity] = times
            row_id = ""
            if line.transaction is None:
                row_id = "x" + sha256(b"%d%b" % (times, line.text)).hexdigest()[:9]
            elif times > 1:
                raise InvestError(Message("it repeats an earlier row"), _MEND)
            elif arrived[line.transaction] != line.row.get("of", 1):
                hint = Message("Restore the missing rows from a backup, or record it again.")
                raise InvestError(Message("other rows of its transaction are missing"), hint)
            if line.seq and (MERGED in line.row or line.row.get("action") == RULING):
                _read_merged(ledger, line.row, line.number, gold_symbol)
                continue
            activity = read_row(line.row, line.number, row_id=row_id, gold_symbol=gold_symbol)
            ledger.written.append(activity)
        except InvestError as error:
            errors[line.number] = error.with_traceback(None)
    return errors


def _read_merged(ledger: Ledger, row: dict[str, Any], line: int, gold_symbol: str) -> None:
    """Read a ruling, or a row that a merge brought in."""
    from openinvest.calc.ledger.merged.reading import read_merged_row
    from openinvest.calc.ledger.merged.rulings import read_ruling

    ledger.merged_seq = max(ledger.merged_seq, row["seq"])
    if row.get("action") == RULING:
        ledger.rulings.append((row["seq"], read_ruling(row)))
    else:
        ledger.written.append(read_merged_row(row, line, gold_symbol))


def _uncounted(file: str, line: int, error: InvestError) -> Problem:
    place = locate(file, line)
    message = Located("{place} is not counted: {reason}", place=place, reason=error.message)
    return Problem("unreadable_row", message, error.hint, file, line)
