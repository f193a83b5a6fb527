"""FRED's and Tushare's series in the price store. Unlike a close, a value may be 0 or less."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from openinvest.market.store import columns_of, read_store, write_store

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS macro_values
    (origin TEXT, date TEXT, value REAL, PRIMARY KEY (origin, date))""",
    """CREATE TABLE IF NOT EXISTS macro_fetches
    (origin TEXT PRIMARY KEY, fetched_at REAL, fetched_from TEXT)""",
)


@dataclass(frozen=True, slots=True)
class LastFetch:
    """When a series was last fetched, in Unix time, and the first day that was asked for."""

    at: float
    start: date


def stored_values(path: Path, origin: str) -> list[tuple[date, float]]:
    """Read one series, by ascending day."""

    def query(db: sqlite3.Connection) -> list[tuple[date, float]]:
        if not columns_of(db, "macro_values"):
            return []
        select = "SELECT date, value FROM macro_values WHERE origin = ? ORDER BY date"
        rows = db.execute(select, (origin,))
        return [(date.fromisoformat(day), value) for day, value in rows]

    return read_store(path, query)


def last_fetches(path: Path) -> dict[str, LastFetch]:
    """Read when each series was last fetched."""

    def query(db: sqlite3.Connection) -> dict[str, LastFetch]:
        if not columns_of(db, "macro_fetches"):
            return {}
        rows = db.execute("SELECT origin, fetched_at, fetched_from FROM macro_fetches")
        return {origin: LastFetch(at, date.fromisoformat(start)) for origin, at, start in rows}

    return read_store(path, query)


def store_values(path: Path, origin: str, values: Mapping[date, float], fetch: LastFetch) -> None:
    """Add values. A revised one replaces what was stored for its day."""
    with write_store(path) as db:
        for statement in _SCHEMA:
            db.execute(statement)
        rows = [(origin, str(day), value) for day, value in values.items()]
        db.executemany("INSERT OR REPLACE INTO macro_values VALUES (?, ?, ?)", rows)
        logged = (origin, fetch.at, str(fetch.start))
        db.execute("INSERT OR REPLACE INTO macro_fetches VALUES (?, ?, ?)", logged)
