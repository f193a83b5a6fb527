"""Prices that the user supplies: files, and single typed ones."""

import sqlite3
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np

from openinvest.formats import price_files, price_lists
from openinvest.market import reading, writing
from openinvest.market.store import write_store
from openinvest.market.stored import Market, minor_unit_of
from openinvest.memory.books.manual_prices import append_typed_price, typed_price
from openinvest.memory.storage.files import read_text
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.market import History, TypedPrice
from openinvest.model.money import Number, major_unit, parse_currency, parse_number, round_price
from openinvest.model.sheet import Sheet
from openinvest.model.symbols import implied_currency, parse_symbol
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ImportedSymbol:
    """What a file held for one symbol. `currency` is the major unit that prices are read in."""

    symbol: str
    currency: str | None = None
    rows: int = 0
    first: date | None = None
    last: date | None = None
    dividends: int = 0
    splits: int = 0


@dataclass(frozen=True, slots=True)
class PriceImport:
    """`content` is prices, events, descriptions or holdings."""

    status: str
    file: str
    content: str
    rows: int
    symbols: list[ImportedSymbol]
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PriceSet:
    status: str
    symbol: str
    trade_date: date
    price: Decimal
    currency: str | None
    dry_run: bool
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PricesForgotten:
    status: str
    symbol: str
    rows: int
    problems: list[Problem] = field(default_factory=list)


def import_prices(
    workspace: Workspace,
    file: str | Path,
    symbol: str | None = None,
    *,
    currency: str | None = None,
    events: bool = False,
    adjusted: bool = False,
) -> PriceImport:
    """Store a CSV file whole or not at all. Its columns say what it holds.

    `events` takes only dividends and splits. `adjusted` says that Close includes payouts.
    """
    path = Path(file).expanduser()
    text = read_text(path, price_files.MAX_PRICE_FILE_BYTES)
    sheet = price_files.open_price_file(text, str(path))
    symbol = parse_symbol(symbol) if symbol else None
    columns = sheet.columns.keys()
    if events and not price_files.has_events(columns):
        reason = "has no Dividends or Stock Splits column"
        raise FileError(path, sheet.header.line, reason, "Leave out --events to import prices.")
    if not events and price_lists.lists_holdings(columns):
        return _import_holdings(workspace, sheet, symbol)
    if not price_files.has_prices(columns) and not price_files.has_events(columns):
        return _import_descriptions(workspace, sheet)
    events = events or not price_files.has_prices(columns)
    histories, problems = price_files.read_histories(
        sheet, symbol, events_only=events, adjusted=adjusted
    )
    if not events and not any(each.bars for each in histories):
        raise FileError(path, None, "has no row with a close above zero", "Export it again.")
    with write_store(workspace.home.price_store) as db:
        histories = [replace(each, unit=_unit_for(db, each, currency)) for each in histories]
        for history in histories:
            problems += writing.save_history(db, history)
    market = Market(workspace.home.price_store, date.max, {})
    for history in histories:
        market.series(history.symbol)
    imported = [_summary(history) for history in histories]
    rows = sum(each.dividends + each.splits if events else each.rows for each in imported)
    content = "events" if events else "prices"
    return PriceImport("ok", str(path), content, rows, imported, problems + market.problems)


def set_price(
    workspace: Workspace,
    symbol: str,
    price: Number,
    *,
    currency: str | None = None,
    trade_date: date | str | None = None,
    note: str = "",
    dry_run: bool = False,
) -> PriceSet:
    """Type a price or a rate, as traded that day. A later one for the same day wins."""
    day = workspace.day(trade_date, "trade date")
    typed = typed_price(parse_symbol(symbol), day, parse_number(price, "price"), currency)
    market = open_market(workspace)
    doubts = _hundredfold_off(market, typed)
    if not dry_run:
        append_typed_price(workspace.home.manual_prices, typed, note)
    problems = doubts + market.problems
    return PriceSet("ok", typed.symbol, day, typed.price, typed.currency, dry_run, problems)


def forget_prices(workspace: Workspace, symbol: str) -> PricesForgotten:
    """Drop a symbol's stored bars and events. Typed prices stay."""
    symbol = parse_symbol(symbol)
    with write_store(workspace.home.price_store) as db:
        catalogue = reading.read_catalogue(db)
        if symbol not in catalogue.spellings and symbol not in catalogue.facts:
            raise InvestError(f"nothing is stored for {symbol}", "See `openinvest prices list`.")
        rows = len(reading.read_bars(db, catalogue.spellings.get(symbol, ())))
        writing.forget_history(db, symbol)
    return PricesForgotten("ok", symbol, rows)


def _unit_for(db: sqlite3.Connection, history: History, given: str | None) -> str | None:
    symbol = history.symbol
    unit = (given or "").strip() or history.unit or reading.read_facts(db, symbol).unit
    if unit:
        major, per_major = major_unit(unit)
        if per_major == 1:
            return parse_currency(major)
        return unit
    if (minor := minor_unit_of(symbol)) and history.bars:
        raise InvestError(
            f"{symbol}'s exchange quotes in both {minor} and {major_unit(minor)[0]}",
            f"Say which with --currency. Yahoo's files are mostly in {minor}: --currency {minor}",
        )
    return implied_currency(symbol)


def _summary(history: History) -> ImportedSymbol:
    events = [*history.splits, *history.dividends]
    days = [bar.day for bar in history.bars] or [day for day, _ in events]
    return ImportedSymbol(
        history.symbol,
        major_unit(history.unit)[0] if history.unit else None,
        len(history.bars),
        min(days, default=None),
        max(days, default=None),
        len(history.dividends),
        len(history.splits),
    )


def _import_holdings(workspace: Workspace, sheet: Sheet, fund: str | None) -> PriceImport:
    funds = price_lists.read_holdings(sheet, fund, workspace.today())
    with write_store(workspace.home.price_store) as db:
        for symbol, holdings in funds.items():
            writing.save_top_holdings(db, symbol, holdings)
    imported = [ImportedSymbol(symbol, rows=len(holdings)) for symbol, holdings in funds.items()]
    return PriceImport("ok", sheet.file, "holdings", len(sheet.rows), imported)


def _import_descriptions(workspace: Workspace, sheet: Sheet) -> PriceImport:
    described = price_lists.read_descriptions(sheet)
    with write_store(workspace.home.price_store) as db:
        for info in described:
            writing.save_info(db, info, overwrite=True)
    imported = [ImportedSymbol(info.symbol, rows=1) for info in described]
    return PriceImport("ok", sheet.file, "descriptions", len(described), imported)


def _hundredfold_off(market: Market, typed: TypedPrice) -> list[Problem]:
    series = market.series(typed.symbol)
    before = np.searchsorted(series.days, typed.day.toordinal(), "right") if series else 0
    if series is None or not before:
        return []
    close = float(series.close[before - 1])
    if not 1.7 < abs(np.log10(float(typed.price) / close)) < 2.3:
        return []
    message = f"{typed.price} is about a hundred times off the stored close of {round_price(close)}"
    hint = "Prices are in major units. For pence, type it again with -c GBp."
    return [Problem("unit_slip", f"{typed.symbol}: {message}", hint, symbol=typed.symbol)]
