"""portfolio_history.jsonl: its whole transactions, its unreadable lines and its torn tail."""

import codecs
import os
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from openinvest.calc.ledger.row_reader import read_row
from openinvest.memory.storage.files import keep_copy, not_utf8, read_bytes
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError, Located, Problem, locate
from openinvest.model.jsontext import loads
from openinvest.model.messages import Message
from openinvest.model.symbols import GOLD

MAX_LEDGER_BYTES = 512 * 2**20
MAX_ROW_BYTES = 2**20


class _Line(NamedTuple):
    number: int
    offset: int
    text: bytes
    row: dict[str, Any] | None
    transaction: tuple[int, str] | None

    @property
    def seq(self) -> int | None:
        if self.transaction:
            return self.transaction[0]
        return None

    @property
    def identity(self) -> object:
        """What a repeat of this line shares with it: its part of a transaction, or its text."""
        if self.transaction and self.row:
            return self.transaction, str(self.row.get("part"))
        return self.text


@dataclass(slots=True)
class Ledger:
    """The ledger as read.

    `activities` are the readable rows of whole transactions, in file order, voided or not.
    """

    path: Path
    activities: list[Activity] = field(default_factory=list)
    unreadable: list[Problem] = field(default_factory=list)
    torn: bytes = b""
    torn_line: int = 0
    size: int = 0
    texts: list[bytes] = field(default_factory=list)
    seqs: list[int | None] = field(default_factory=list)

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
    lines = _lines(content)
    ledger = Ledger(path, size=len(content))
    whole = _before_torn_tail(lines, terminated=content.endswith((b"\n", b"\r")))
    if whole < len(lines):
        ledger.torn = content[lines[whole].offset :]
        ledger.torn_line = lines[whole].number
    del lines[whole:]
    ledger.texts = [line.text for line in lines]
    ledger.seqs = [line.seq for line in lines]
    _read_activities(ledger, lines, gold_symbol)
    return ledger


def _lines(content: bytes) -> list[_Line]:
    lines = []
    offset = 0
    for number, raw in enumerate(content.splitlines(keepends=True), 1):
        if text := raw.removeprefix(codecs.BOM_UTF8).strip():
            row = _parsed(text)
            lines.append(_Line(number, offset, text, row, _transaction(row)))
        offset += len(raw)
    return lines


def _transaction(row: dict[str, Any] | None) -> tuple[int, str] | None:
    """Give the number and id of a row's transaction. Another writer's row has none."""
    if row is None or type(row.get("seq")) is not int:
        return None
    return row["seq"], str(row.get("id")).partition(".")[0]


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


def _read_activities(ledger: Ledger, lines: list[_Line], gold_symbol: str) -> None:
    parts = {line.identity: line.transaction for line in lines if line.transaction}
    arrived = Counter(parts.values())
    seen: dict[object, int] = {}
    for line in lines:
        try:
            if line.row is None:
                raise InvestError(
                    Message("it is not a JSON object of at most 1 MiB"),
                    Message("Correct the line."),
                )
            identity = line.identity
            seen[identity] = seen.get(identity, 0) + 1
            row_id = ""
            if line.transaction is None:
                row_id = "x" + sha256(b"%d%b" % (seen[identity], line.text)).hexdigest()[:9]
            elif seen[identity] > 1:
                raise InvestError(Message("it repeats an earlier row"), Message("Delete the line."))
            elif arrived[line.transaction] != line.row.get("of", 1):
                hint = Message("Restore the missing rows from a backup, or record it again.")
                raise InvestError(Message("other rows of its transaction are missing"), hint)
            activity = read_row(line.row, line.number, row_id=row_id, gold_symbol=gold_symbol)
            ledger.activities.append(activity)
        except InvestError as error:
            ledger.unreadable.append(_uncounted(str(ledger.path), line.number, error))


def _uncounted(file: str, line: int, error: InvestError) -> Problem:
    place = locate(file, line)
    message = Located("{place} is not counted: {reason}", place=place, reason=error.message)
    return Problem("unreadable_row", message, error.hint, file, line)
