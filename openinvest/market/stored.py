"""The store and the typed prices, read as `MarketData`."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from openinvest.calc.ledger.instruments import is_coin
from openinvest.calc.prices.splits import later_splits
from openinvest.market import reading
from openinvest.market.notes import note_problems
from openinvest.market.reading import Catalogue, Facts
from openinvest.market.slips import find_slip, slip_problem
from openinvest.market.store import StoreError, read_store
from openinvest.model.errors import Problem
from openinvest.model.market import (
    Days,
    Fault,
    Floats,
    PriceNote,
    PriceSeries,
    SymbolInfo,
    TopHolding,
    TradingSeries,
    TypedPrice,
)
from openinvest.model.messages import Command, Flag, Message
from openinvest.model.money import major_unit

Result = TypeVar("Result")

_MINOR_UNITS = {"L": "GBp", "JO": "ZAc", "TA": "ILA", "KW": "KWF"}


class Market:
    """Market data up to `today`, each symbol read once, when first asked for.

    Nothing is written and no connection stays open. `problems` grows as symbols are read, so
    collect it last. Arrays are shared between callers and read-only.
    Inside `with reading_many():`, symbols may be read over one connection.
    """

    def __init__(
        self,
        store: Path,
        today: date,
        typed: Mapping[str, Sequence[TypedPrice]],
        problems: Sequence[Problem] = (),
        reading_many: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.reading_many = reading_many
        self.problems: list[Problem] = list(problems)
        self._store = store
        self._today = today
        self._typed = typed
        self._series: dict[str, PriceSeries | None] = {}
        self._trading: dict[tuple[str, date | None], TradingSeries | None] = {}
        self._bars: dict[str, tuple[date, tuple[Days, Floats] | None]] = {}
        self._splits: dict[str, reading.Events] = {}
        self._holdings: dict[str, list[TopHolding]] = {}

    def symbols(self) -> list[str]:
        """List every symbol with stored bars or typed prices."""
        return sorted({*self._catalogue.spellings, *self._typed})

    def series(self, symbol: str) -> PriceSeries | None:
        """Read a symbol's closes, splits and dividends."""
        symbol = symbol.upper()
        if symbol not in self._series:
            self._series[symbol] = self._read_bars(symbol, self._load_series)
        return self._series[symbol]

    def splits(self, symbol: str) -> Sequence[tuple[date, float]]:
        """List a symbol's stored splits, even if it has no stored closes."""
        symbol = symbol.upper()
        if symbol not in self._splits:
            found = self._read(lambda db: reading.read_actions(db, symbol, "split"))
            self._splits[symbol] = found or []
        return self._splits[symbol]

    def trading(self, symbol: str, since: date | None = None) -> TradingSeries | None:
        """Read a symbol's daily range and traded value."""
        key = symbol.upper(), since
        if key not in self._trading:
            self._trading[key] = self._trading_since(key[0], since)
        return self._trading[key]

    def typed(self, symbol: str) -> Sequence[TypedPrice]:
        """List the prices that the user typed for a symbol."""
        return [each for each in self._typed.get(symbol.upper(), ()) if each.day <= self._today]

    def info(self, symbol: str) -> SymbolInfo | None:
        """Give a symbol's stored currency, name, kind and industry, if any is known."""
        symbol = symbol.upper()
        facts = self._catalogue.facts.get(symbol)
        if facts is None:
            return None
        currency, _ = self._unit(symbol)
        found = SymbolInfo(
            symbol, currency, facts.name, facts.kind, facts.industry, facts.positions
        )
        if found == SymbolInfo(symbol):
            return None
        return found

    def top_holdings(self, symbol: str) -> Sequence[TopHolding]:
        """List a fund's largest positions, largest first; none if they are not stored."""
        symbol = symbol.upper()
        if symbol not in self._funds_with_holdings:
            return []
        if symbol not in self._holdings:
            found = self._read(lambda db: reading.read_top_holdings(db, symbol, self._today))
            self._holdings[symbol] = found or []
        return self._holdings[symbol]

    def repaired_payouts(self, symbol: str) -> list[PriceNote]:
        """List the payouts that were stored at another size than the provider's, in major units."""
        symbol = symbol.upper()
        _, per_major = self._unit(symbol)
        return [
            note._replace(stated=note.stated / per_major, used=(note.used or 0) / per_major)
            for note in self._read(lambda db: self._notes(db, symbol)) or []
            if note.fault in (Fault.GAINS_TWICE, Fault.REPEATED, Fault.PAYOUT_SLIP)
        ]

    def rate_problems(self, symbol: str) -> list[Problem]:
        """Report that a rate's closes were moved by a day, which `problems` leaves out."""
        symbol = symbol.upper()
        notes = self._read(lambda db: reading.read_notes(db, symbol)) or []
        return note_problems(symbol, [note for note in notes if note.fault is Fault.LATE_RATE])

    def read_rate_problems(self) -> list[Problem]:
        """Give the `rate_problems` of every exchange rate that has been read so far."""
        pairs = [name for name, series in self._series.items() if series and name.endswith("=X")]
        return [problem for pair in pairs for problem in self.rate_problems(pair)]

    @cached_property
    def _catalogue(self) -> Catalogue:
        return self._read(reading.read_catalogue) or Catalogue()

    @cached_property
    def _funds_with_holdings(self) -> set[str]:
        return self._read(reading.read_funds_with_holdings) or set()

    def _facts(self, symbol: str) -> Facts:
        return self._catalogue.facts.get(symbol) or Facts()

    def _unit(self, symbol: str) -> tuple[str | None, int]:
        unit = self._facts(symbol).unit
        if unit:
            return major_unit(unit)
        return (None, 1)

    def _read(self, query: Callable[[sqlite3.Connection], Result]) -> Result | None:
        try:
            return read_store(self._store, query)
        except StoreError as error:
            self._note(store_problem(error))
            return None

    def _read_bars(
        self, symbol: str, load: Callable[[sqlite3.Connection, str], Result]
    ) -> Result | None:
        stored = symbol in self._catalogue.spellings
        if stored:
            return self._read(lambda db: load(db, symbol))
        return None

    def _note(self, problem: Problem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def _columns(
        self, db: sqlite3.Connection, symbol: str, *names: str, since: date | None = None
    ) -> tuple[Days, Floats]:
        spellings = self._catalogue.spellings[symbol]
        if names:
            table = reading.read_columns(db, spellings, ["close_raw", *names], since)
        else:
            table = reading.read_closes(db, spellings)
        table = table[: table[:, 0].searchsorted(self._today.toordinal(), "right")].copy()
        table[table[:, 2] == 0, 2] = np.nan
        return table[:, 0].astype(np.int64), table[:, 1:].T

    def _in_major_units(self, symbol: str, days: Days, closes: Floats) -> Floats:
        is_index = symbol.startswith("^")
        if not is_index and (slip := find_slip(days, closes)):
            self._note(slip_problem(symbol, slip))
            if slip.factors is not None:
                closes = closes * slip.factors
        return closes / self._unit(symbol)[1]

    def _notes(self, db: sqlite3.Connection, symbol: str) -> list[PriceNote]:
        """Read the notes up to today, but for the one that nearly every exchange rate has."""
        notes = [note for note in reading.read_notes(db, symbol) if note.day <= self._today]
        return [note for note in notes if note.fault is not Fault.LATE_RATE]

    def _load_series(self, db: sqlite3.Connection, symbol: str) -> PriceSeries | None:
        days, (close, raw) = self._columns(db, symbol)
        if not len(days):
            return None
        facts = self._facts(symbol)
        currency, per_major = self._unit(symbol)
        splits = reading.read_actions(db, symbol, "split")
        dividends = reading.read_actions(db, symbol, "dividend")
        if facts.as_traded:
            raw = raw / later_splits(splits, days)
        if currency is None and (minor := minor_unit_of(symbol)):
            self._note(_unit_unknown(symbol, minor))
        for problem in note_problems(symbol, self._notes(db, symbol), per_major):
            self._note(problem)
        close = self._in_major_units(symbol, days, close)
        raw = self._in_major_units(symbol, days, raw)
        for array in (days, close, raw):
            array.flags.writeable = False
        last = date.fromordinal(int(days[-1]))
        return PriceSeries(
            symbol,
            currency,
            days,
            close,
            raw,
            tuple(splits),
            tuple((day, amount / per_major) for day, amount in dividends if day <= self._today),
            reading.read_source(db, self._catalogue.spellings[symbol], last),
            splits_complete=bool(facts.as_traded),
        )

    def _bars_since(self, symbol: str, since: date | None) -> tuple[Days, Floats] | None:
        """Give the bars from a day on. The store is read only for days not yet asked about."""
        first = since or date.min
        if symbol not in self._bars or first < self._bars[symbol][0]:
            names = ("high", "low", "volume", "traded_value")
            found = self._read_bars(
                symbol, lambda db, _: self._columns(db, symbol, *names, since=since)
            )
            self._bars[symbol] = (first, found)
        _, bars = self._bars[symbol]
        if bars is None:
            return None
        days, columns = bars
        start = days.searchsorted(first.toordinal())
        return days[start:], columns[:, start:]

    def _trading_since(self, symbol: str, since: date | None) -> TradingSeries | None:
        bars = self._bars_since(symbol, since)
        if bars is None or not len(bars[0]):
            return None
        days, columns = bars
        close, raw, high, low, volume, stated = columns
        spread = np.where((low > 0) & (high >= low), (high - low) / close, np.nan)
        price = self._in_major_units(symbol, days, np.where(np.isnan(raw), close, raw))
        value = volume * price
        if is_coin(symbol):  # its volume is published in money
            value = volume
        value = np.where(np.isnan(stated), value, stated / self._unit(symbol)[1])
        if not (value > 0).any():  # rates and mutual funds are published with a volume of 0
            value = np.full(len(days), np.nan)
        for array in (days, spread, value):
            array.flags.writeable = False
        return TradingSeries(days, spread, value)


def minor_unit_of(symbol: str) -> str | None:
    """Name the fraction of a currency that this symbol's exchange usually quotes in, if it does."""
    stem, _, suffix = symbol.rpartition(".")
    if stem:
        return _MINOR_UNITS.get(suffix)
    return None


def store_problem(error: StoreError) -> Problem:
    """Turn a store that cannot be read into a problem of the result."""
    return Problem("price_store_unusable", error.message, error.hint, error.file)


def _unit_unknown(symbol: str, minor: str) -> Problem:
    message = Message(
        "the store does not say whether {symbol}'s prices are in {minor} or {major}, "
        "so they are used as they stand",
        symbol=symbol,
        minor=minor,
        major=major_unit(minor)[0],
    )
    hint = Message(
        "Run {command}, or import them with {flag}.",
        command=Command("prices refresh", symbol),
        flag=Flag("currency", minor),
    )
    return Problem("quote_unit_unknown", message, hint, symbol=symbol)
