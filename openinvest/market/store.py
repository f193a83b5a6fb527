"""db/market_data.db: its tables, and how it is opened to read and to write."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TypeVar

from openinvest.model.errors import FileError
from openinvest.model.messages import Command, Message

Result = TypeVar("Result")

BUSY_SECONDS = 30.0
# The first three tables are shared with openinvest 0.67. A missing column is added on writing,
# and reads as NULL until then.
_TABLES = {
    "daily_prices": (
        "symbol TEXT, date TEXT, close REAL, source TEXT, high REAL, low REAL, volume REAL, "
        "close_raw REAL, traded_value REAL",
        "symbol, date",
    ),
    "fetch_log": ("symbol TEXT, fetched_at REAL", "symbol"),
    "etf_holdings": (
        "etf_symbol TEXT, date TEXT, asset_name TEXT, weight REAL, asset_symbol TEXT",
        "etf_symbol, date, asset_name, weight",
    ),
    "price_actions": ("symbol TEXT, date TEXT, kind TEXT, value REAL", "symbol, date, kind"),
    "price_notes": (
        "symbol TEXT, date TEXT, fault TEXT, stated REAL, used REAL",
        "symbol, date, fault",
    ),
    "symbols": (
        "symbol TEXT, unit TEXT, name TEXT, kind TEXT, industry TEXT, as_traded INTEGER, "
        "fetched_from TEXT, described_on TEXT, fund_kind TEXT, lag_days INTEGER, adj_factor REAL, "
        "checked_at REAL, asset_mix TEXT",
        "symbol",
    ),
    "fetch_failures": ("symbol TEXT, failed_at REAL, code TEXT, reason TEXT", "symbol"),
    "source_failures": ("source TEXT, failed_at REAL", "source"),
    "packed_closes": ("symbol TEXT, closes BLOB", "symbol"),
}
# A symbol's closes are also kept as one array, which reads many times faster than its rows.
# Whichever program changes a row, these triggers drop the array.
_UNPACKING = {
    "unpack_on_insert": ("INSERT", "upper(new.symbol)"),
    "unpack_on_update": ("UPDATE", "upper(old.symbol), upper(new.symbol)"),
    "unpack_on_delete": ("DELETE", "upper(old.symbol)"),
}
# Closing any descriptor of a file drops the process's POSIX locks on it, so threads take turns.
_TURN = threading.RLock()


class StoreError(FileError):
    """The store is damaged, locked or out of reach."""


class _HeldOpen(sqlite3.Connection):
    """A connection that takes no lock, and is good only while the store is in its first `state`."""

    path: Path
    target: Path
    state: tuple[int, int, list[str]]
    columns: dict[str, set[str]]

    def is_current(self) -> bool:
        return _state(self.target) == self.state


_HELD: ContextVar[_HeldOpen | None] = ContextVar("held_store", default=None)


@contextmanager
def held_open(path: Path) -> Iterator[None]:
    """Let this thread's `read_store` calls share one connection, until the store changes.

    Opening it for each symbol takes longer than reading that symbol's closes. A change is told by
    the file's time, so hold only a store that was not just written.
    """
    held = _HELD.get()
    if held and held.path == path:
        yield
        return
    db = None
    with _TURN, suppress(OSError, sqlite3.DatabaseError):  # `read_store` will explain it
        db = _hold(path)
    token = _HELD.set(db)
    try:
        yield
    finally:
        _HELD.reset(token)
        if db:
            with _TURN:
                db.close()


def read_store(path: Path, query: Callable[[sqlite3.Connection], Result]) -> Result:
    """Run `query` on one state of the store, creating and changing no file beside it.

    A missing store reads as an empty one.
    """
    with _TURN, _explained(path):
        held = _HELD.get()
        with suppress(OSError, sqlite3.DatabaseError):
            if held and held.path == path and held.is_current():
                result = query(held)
                if held.is_current():
                    return result
        if not path.exists():
            return _run(":memory:", query)
        target = path.resolve()
        before = _state(target)
        if not _journals(target):
            # Even a read-only connection leaves files beside a WAL store; an immutable one
            # does not, but takes no lock, so its answer counts only if no writer came by.
            with suppress(sqlite3.DatabaseError):
                result = _run(f"{sqlite_uri(target)}?immutable=1", query)
                if _state(target) == before:
                    return result
        if _journals(target) in (["-wal", "-shm"], ["-journal"]):
            with suppress(sqlite3.OperationalError):
                return _run(f"{sqlite_uri(target)}?mode=ro", query)
        return _read_copy(target, query)


@contextmanager
def write_store(path: Path, busy_seconds: float = BUSY_SECONDS) -> Iterator[sqlite3.Connection]:
    """Open one transaction on a store that has every table and column, created if need be."""
    with _TURN, _explained(path):
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=busy_seconds, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            _complete_schema(db)
            yield db
            db.execute("COMMIT")


def sqlite_uri(path: PurePath) -> str:
    """Spell a path as SQLite takes it: it refuses a host, so a share's server joins the path."""
    uri = path.as_uri()
    if uri.startswith("file:///"):
        return uri
    return "file://" + uri.removeprefix("file:")


def columns_of(db: sqlite3.Connection, table: str) -> set[str]:
    """List the columns that a table has in this store: none if it is missing."""
    if not isinstance(db, _HeldOpen):
        return _read_columns_of(db, table)
    if table not in db.columns:
        db.columns[table] = _read_columns_of(db, table)
    return set(db.columns[table])


def packs_are_current(db: sqlite3.Connection) -> bool:
    """Tell whether `packed_closes` can be trusted: a rebuilt `daily_prices` has no triggers."""
    triggers = db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
    return _UNPACKING.keys() <= {name for (name,) in triggers}


def _read_columns_of(db: sqlite3.Connection, table: str) -> set[str]:
    return {row[1] for row in db.execute(f"PRAGMA table_info({table})")}


def _hold(path: Path) -> _HeldOpen | None:
    """Open a store to be held, unless it has a journal, which only a locking reader sees."""
    if not path.exists():
        return None
    target = path.resolve()
    state = _state(target)
    if _journals(target):
        return None
    uri = f"{sqlite_uri(target)}?immutable=1"
    db = sqlite3.connect(uri, uri=True, isolation_level=None, factory=_HeldOpen)
    db.path = path
    db.target = target
    db.state = state
    db.columns = {}
    return db


def _complete_schema(db: sqlite3.Connection) -> None:
    for table, (columns, key) in _TABLES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns}, PRIMARY KEY ({key}))")
        present = columns_of(db, table)
        for column in columns.split(", "):
            if column.split()[0] not in present:
                db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    if not packs_are_current(db):
        db.execute("DELETE FROM packed_closes")
        for name, (event, symbols) in _UNPACKING.items():
            db.execute(
                f"""CREATE TRIGGER IF NOT EXISTS {name} AFTER {event} ON daily_prices
                BEGIN DELETE FROM packed_closes WHERE symbol IN ({symbols}); END"""
            )


def _run(uri: str, query: Callable[[sqlite3.Connection], Result]) -> Result:
    with closing(sqlite3.connect(uri, uri=True, timeout=5.0, isolation_level=None)) as db:
        db.execute("BEGIN")
        return query(db)


def _read_copy(path: Path, query: Callable[[sqlite3.Connection], Result]) -> Result:
    """Read a store whose journal has to be recovered first, which writes."""
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "store.db"
        while True:
            before = _state(path)
            shutil.copyfile(path, copy)
            for suffix in ("-wal", "-journal"):
                Path(f"{copy}{suffix}").unlink(missing_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            if _state(path) == before:
                return _run(sqlite_uri(copy), query)


def _journals(path: Path) -> list[str]:
    exists = os.path.exists  # making a Path would take longer than the call
    return [suffix for suffix in ("-wal", "-shm", "-journal") if exists(f"{path}{suffix}")]


def _state(path: Path) -> tuple[int, int, list[str]]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size, _journals(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn a failure of the disk or of SQLite into a `StoreError` with its remedy."""
    try:
        yield
    except OSError as error:
        raise _out_of_reach(path, error.strerror) from error
    except sqlite3.DatabaseError as error:
        blocked = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM")
        if any(word in getattr(error, "sqlite_errorname", "") for word in blocked):
            raise _out_of_reach(path, error) from error
        reason = Message("is damaged: {error}", error=error)
        remedy = Message(
            "Move it away, then run {command} or import your files again.",
            command=Command("prices refresh"),
        )
        raise StoreError(path, None, reason, remedy) from error


def _out_of_reach(path: Path, cause: object) -> StoreError:
    reason = Message("cannot be used: {error}", error=cause)
    remedy = Message(
        "Check its permissions, the free space on its disk and that no program has it locked."
    )
    return StoreError(path, None, reason, remedy)
