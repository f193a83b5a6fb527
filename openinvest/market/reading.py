"""Queries that work on a store of any age, whatever tables and columns it lacks."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import msgspec
import numpy as np

from openinvest.market.store import columns_of, packs_are_current
from openinvest.model.errors import InvestError
from openinvest.model.market import Bar, Days, Fault, Floats, PriceNote, TopHolding
from openinvest.model.symbols import parse_symbol

Events = list[tuple[date, float]]

_DAY = "substr(date, 1, 10)"
_JULIAN = f"CASE WHEN date(julianday({_DAY})) = {_DAY} THEN julianday({_DAY}) END"
"""A row's Julian day, or NULL. Unchecked, SQLite would take 30 February for a day in March."""
_IS_A_DAY = "date(julianday(date)) = date"
_JULIAN_OF_DAY_0 = 1721424.5
_ORDINAL = f"{_JULIAN} - {_JULIAN_OF_DAY_0}"
_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()
_ISO_DATES = re.compile(r"(?:\d{4}-\d\d-\d\d)*+", re.ASCII)
_DATES_AT_ONCE = 500
"""Given more than this, numpy crashes the process on a day that no month has."""
_ASSET_MIX = msgspec.json.Decoder(dict[str, float])
_USABLE = f"close > 0 AND close < 1e300 AND {_ORDINAL} > 0"
_EACH_SYMBOL = """
    WITH RECURSIVE found(symbol) AS (
        SELECT min(symbol) FROM daily_prices
        UNION ALL
        SELECT (SELECT min(symbol) FROM daily_prices WHERE symbol > found.symbol)
        FROM found WHERE symbol IS NOT NULL
    ) SELECT symbol FROM found WHERE typeof(symbol) = 'text'
"""


@dataclass(frozen=True, slots=True)
class Facts:
    """A row of `symbols`. `fetched_from` is the day from which the provider's history is whole.

    `checked_at` is the time of the last fetch whose figures were checked for known faults.
    """

    unit: str | None = None
    name: str | None = None
    kind: str | None = None
    industry: str | None = None
    as_traded: int | None = None
    fetched_from: str | None = None
    described_on: str | None = None
    fund_kind: str | None = None
    lag_days: int | None = None
    adj_factor: float | None = None
    checked_at: float | None = None
    asset_mix: str | None = None

    @property
    def positions(self) -> tuple[tuple[str, float], ...]:
        """A fund's `asset_mix`, which is stored as a JSON object. A damaged one is unknown."""
        try:
            mix = _ASSET_MIX.decode(self.asset_mix or "{}")
        except (msgspec.DecodeError, TypeError):
            return ()
        return tuple(mix.items())


@dataclass(frozen=True, slots=True)
class Failure:
    """The last fetch of a symbol, when it failed. `at` is Unix time."""

    at: float
    code: str
    reason: str


@dataclass(frozen=True, slots=True)
class Catalogue:
    """Everything but the bars, by upper-case symbol. `spellings` are those in `daily_prices`."""

    spellings: dict[str, list[str]] = field(default_factory=dict)
    facts: dict[str, Facts] = field(default_factory=dict)
    fetched_at: dict[str, float] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)


def read_spellings(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Read how `daily_prices` spells each symbol, upper case first."""
    found: dict[str, list[str]] = {}
    if columns_of(db, "daily_prices"):
        for (spelling,) in db.execute(_EACH_SYMBOL):
            found.setdefault(spelling.upper(), []).append(spelling)
    return found


def read_catalogue(db: sqlite3.Connection) -> Catalogue:
    """Read everything that the store knows but the bars."""
    found = Catalogue(read_spellings(db))
    for symbol, *facts in _select(db, "symbols", ["symbol", *Facts.__slots__]):
        found.facts[symbol] = Facts(*facts)
    logged = "WHERE typeof(fetched_at) = 'real' AND typeof(symbol) = 'text' ORDER BY fetched_at"
    for symbol, moment in _select(db, "fetch_log", ["symbol", "fetched_at"], logged):
        found.fetched_at[symbol.upper()] = moment
    failures = _select(db, "fetch_failures", ["symbol", "failed_at", "code", "reason"])
    for symbol, *failure in failures:
        found.failures[symbol] = Failure(*failure)
    return found


def read_facts(db: sqlite3.Connection, symbol: str) -> Facts:
    """Read one symbol's facts, which are empty if it has none."""
    rows = _select(db, "symbols", Facts.__slots__, "WHERE symbol = ?", symbol)
    if rows:
        return Facts(*rows[0])
    return Facts()


def read_columns(
    db: sqlite3.Connection,
    spellings: Sequence[str],
    names: Sequence[str],
    since: date | None = None,
) -> Floats:
    """Read one row a day, ascending: the day's ordinal, its close, then `names` or NaN.

    Days without a usable close are left out. Of two spellings of one day, the first wins.
    """
    present = columns_of(db, "daily_prices") | {"close"}
    cells = _cells(["close", *names], present)
    rows = "FROM daily_prices WHERE symbol = ?"
    if since:
        rows += f" AND date >= '{since}'"
    try:
        table = _read_plain_rows(db, spellings, cells, rows)
    except ValueError:  # a time after a date, or text for a number: slower to read past
        table = _read_any_rows(db, spellings, cells, rows)
    table[(table < 0) | np.isinf(table)] = np.nan
    usable = np.flatnonzero((table[:, 0] > 0) & (table[:, 1] > 0))
    _, first_of_each_day = np.unique(table[usable, 0], return_index=True)
    return table.take(usable[first_of_each_day], axis=0)


def _read_plain_rows(
    db: sqlite3.Connection, spellings: Sequence[str], cells: Sequence[str], rows: str
) -> Floats:
    """Read rows of ISO dates and numbers. Any other raises `ValueError`.

    SQLite hands the numbers to a function as it goes, which takes half as long as fetching rows.
    """
    numbers: list[object] = []
    db.create_function("collect", -1, lambda *row: numbers.extend(row))
    query = f"SELECT group_concat(date, ''), count(collect({', '.join(cells)})) {rows}"
    dates = ""
    for spelling in spellings:
        [(own_dates, _)] = db.execute(query, (spelling,))
        dates += own_dates or ""
    figures = np.fromiter(numbers, np.float64, len(numbers)).reshape(-1, len(cells))
    return np.column_stack([_days(dates), figures])


def _read_any_rows(
    db: sqlite3.Connection, spellings: Sequence[str], cells: Sequence[str], rows: str
) -> Floats:
    """Read rows as SQLite makes numbers of them, with NaN for a date that it cannot read."""
    columns = [_ORDINAL, *(f"{cell} + 0.0" for cell in cells)]
    query = f"SELECT {', '.join(columns)} {rows} ORDER BY date"
    found = [row for spelling in spellings for row in db.execute(query, (spelling,))]
    return np.array(found, np.float64).reshape(-1, len(columns))


def _days(joined: str) -> Days:
    """Read ordinals from ISO dates run together, which is quicker than a row at a time."""
    if not _ISO_DATES.fullmatch(joined):
        raise ValueError("not all plain dates")
    texts = np.frombuffer(joined.encode(), "S10")
    days = np.empty(len(texts), "datetime64[D]")
    for start in range(0, len(texts), _DATES_AT_ONCE):
        part = slice(start, start + _DATES_AT_ONCE)
        days[part] = texts[part]
    return days.astype(np.int64) + _ORDINAL_OF_1970


def read_closes(db: sqlite3.Connection, spellings: Sequence[str]) -> Floats:
    """Read as `read_columns` does for `close_raw`, from the packed copy where there is one."""
    if packs_are_current(db):
        clause = "WHERE symbol = ? AND typeof(closes) = 'blob' AND length(closes) % 24 = 0"
        for (packed,) in _select(db, "packed_closes", ["closes"], clause, spellings[0].upper()):
            return np.frombuffer(packed, "<f8").reshape(-1, 3)
    return read_columns(db, spellings, ["close_raw"])


def read_unpacked(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Read the spellings of each symbol that has no packed copy."""
    spellings = read_spellings(db)
    if not packs_are_current(db):
        return spellings
    packed = {symbol for (symbol,) in _select(db, "packed_closes", ["symbol"])}
    return {symbol: each for symbol, each in spellings.items() if symbol not in packed}


def read_bars(
    db: sqlite3.Connection, spellings: Sequence[str], since: date | None = None
) -> list[Bar]:
    """Read a symbol's bars by ascending day, with None for a figure that is unknown."""
    return [
        Bar(date.fromordinal(int(day)), close, *(value if value >= 0 else None for value in rest))
        for day, close, *rest in read_columns(db, spellings, Bar._fields[2:], since).tolist()
    ]


def lacks_raw_closes(db: sqlite3.Connection, spellings: Sequence[str]) -> bool:
    """Tell whether any day has only an adjusted close."""
    return not (read_closes(db, spellings)[:, 2] > 0).all()


def read_span(db: sqlite3.Connection, spellings: Sequence[str]) -> tuple[date, date] | None:
    """Find the first and last day with a usable close."""
    query = f"SELECT {_ORDINAL} FROM daily_prices WHERE symbol = ? AND {_USABLE} ORDER BY date"
    ends = [
        date.fromordinal(int(day))
        for spelling in spellings
        for order in ("ASC", "DESC")
        for (day,) in db.execute(f"{query} {order} LIMIT 1", (spelling,))
    ]
    if ends:
        return (min(ends), max(ends))
    return None


def read_source(db: sqlite3.Connection, spellings: Sequence[str], day: date) -> str:
    """Read where the bar of that day came from."""
    clause = "WHERE symbol = ? AND date >= ? ORDER BY date LIMIT 1"
    for spelling in spellings:
        for (source,) in _select(db, "daily_prices", ["source"], clause, spelling, str(day)):
            return str(source or "")
    return ""


def read_source_spans(
    db: sqlite3.Connection, spellings: Sequence[str]
) -> dict[str, tuple[date, date]]:
    """Read the first and last day of a symbol's bars from each source."""
    if "source" not in columns_of(db, "daily_prices"):
        return {}
    marks = ", ".join("?" * len(spellings))
    query = f"""SELECT source, min({_ORDINAL}), max({_ORDINAL}) FROM daily_prices
        WHERE symbol IN ({marks}) AND {_USABLE} GROUP BY source"""
    return {
        str(source or ""): (date.fromordinal(int(first)), date.fromordinal(int(last)))
        for source, first, last in db.execute(query, spellings)
    }


def read_source_failures(db: sqlite3.Connection) -> dict[str, float]:
    """Read when each source that has not answered since was found failing, in Unix time."""
    clause = "WHERE typeof(failed_at) = 'real'"
    return dict(_select(db, "source_failures", ["source", "failed_at"], clause))


def read_actions(db: sqlite3.Connection, symbol: str, kind: str) -> Events:
    """Read the `split` or `dividend` rows of a symbol, by ascending day."""
    clause = f"WHERE symbol = ? AND kind = ? AND value > 0 AND {_IS_A_DAY} ORDER BY date"
    rows = _select(db, "price_actions", ["date", "value"], clause, symbol, kind)
    return [(date.fromisoformat(day), value) for day, value in rows]


def read_notes(db: sqlite3.Connection, symbol: str) -> list[PriceNote]:
    """Read what was repaired or doubted in a symbol's figures. An unknown fault is passed over."""
    clause = f"WHERE symbol = ? AND {_IS_A_DAY} AND typeof(stated) = 'real' ORDER BY date"
    rows = _select(db, "price_notes", ["date", "fault", "stated", "used"], clause, symbol)
    return [
        PriceNote(date.fromisoformat(day), Fault(fault), stated, used)
        for day, fault, stated, used in rows
        if fault in set(Fault)
    ]


def read_funds_with_holdings(db: sqlite3.Connection) -> set[str]:
    """Read which symbols have a stored list of positions, in upper case."""
    rows = _select(db, "etf_holdings", ["etf_symbol"], "GROUP BY 1")
    return {str(symbol).upper() for (symbol,) in rows}


def read_top_holdings(db: sqlite3.Connection, symbol: str, today: date) -> list[TopHolding]:
    """Read a fund's newest list of positions up to today, largest first."""
    clause = f"""WHERE upper(etf_symbol) = ? AND {_IS_A_DAY} AND date <= ?
        AND typeof(weight) = 'real' AND weight > 0 ORDER BY date DESC, weight DESC"""
    names = ["date", "asset_symbol", "asset_name", "weight"]
    rows = _select(db, "etf_holdings", names, clause, symbol, str(today))
    rows = [row for row in rows if row[0] == rows[0][0]]
    scale = 1
    if sum(row[3] for row in rows) > 1.5:  # they are percentages
        scale = 100
    return [
        TopHolding(
            held or _as_symbol(str(name)), str(name), weight / scale, date.fromisoformat(day)
        )
        for day, held, name, weight in rows
    ]


def _as_symbol(name: str) -> str | None:
    """Read a name as a ticker if it is one: 0.67 has one column for tickers and names."""
    try:
        if parse_symbol(name) == name:
            return name
        return None
    except InvestError:
        return None


def _select(
    db: sqlite3.Connection, table: str, names: Sequence[str], clause: str = "", *values: object
) -> list[Any]:
    present = columns_of(db, table)
    if not present:
        return []
    cells = ", ".join(_cells(names, present))
    return db.execute(f"SELECT {cells} FROM {table} {clause}", values).fetchall()


def _cells(names: Sequence[str], present: set[str]) -> list[str]:
    """Spell columns for a SELECT, with NULL for one that the table lacks."""
    return [name if name in present else "NULL" for name in names]
