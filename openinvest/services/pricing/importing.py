"""Prices that the user supplies: files, and single typed ones."""

import sqlite3
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np

from openinvest.formats import price_files, price_lists
from openinvest.formats.price_lists import Speller
from openinvest.market import reading, writing
from openinvest.market.store import write_store
from openinvest.market.stored import Market, minor_unit_of
from openinvest.memory.books.manual_prices import append_typed_price, typed_price
from openinvest.memory.storage.files import read_bytes
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.listings import listing_symbol
from openinvest.model.market import History, TypedPrice
from openinvest.model.messages import Command, Flag, Message
from openinvest.model.money import Number, major_unit, parse_currency, parse_number, round_price
from openinvest.model.sheet import Sheet
from openinvest.model.symbols import implied_currency, parse_symbol
from openinvest.services.books.prices import open_market
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace

_HUNDREDFOLD = (1.7, 2.3)
"""The powers of ten between which a price counts as a hundred times off."""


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
    """What a file added to the store. `content` is prices, events, descriptions or holdings."""

    status: str
    file: str
    content: str
    rows: int
    symbols: list[ImportedSymbol]
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PriceSet:
    """A typed price, in major units."""

    status: str
    symbol: str
    trade_date: date
    price: Decimal
    currency: str | None
    dry_run: bool
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PricesForgotten:
    """How many stored days of a symbol were dropped."""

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
    encoding: str = "",
) -> PriceImport:
    """Store a CSV file or a workbook whole or not at all. Its columns say what it holds.

    `events` takes only dividends and splits. `adjusted` says that Close includes payouts.
    `encoding` overrules the one detected.
    """
    path = Path(file).expanduser()
    content = read_bytes(path, price_files.MAX_PRICE_FILE_BYTES)
    sheet, problems = price_files.read_price_file(content, str(path), encoding)
    symbols = symbols_in(workspace)
    named = None
    if symbol:
        named = symbols.resolve_new(symbol, _major(currency))

    def spell(code: str) -> str:
        return symbols.resolve_new(listing_symbol(code), _major(currency))

    columns = sheet.columns.keys()
    if events and not price_files.has_events(columns):
        reason = Message("has no Dividends or Stock Splits column")
        hint = Message("Leave out {flag} to import prices.", flag=Flag("events"))
        raise FileError(path, sheet.header.line, reason, hint)
    if not events and price_lists.lists_holdings(columns):
        return _import_holdings(workspace, sheet, named, spell, problems)
    if not price_files.has_prices(columns) and not price_files.has_events(columns):
        return _import_descriptions(workspace, sheet, spell, problems)
    events = events or not price_files.has_prices(columns)
    histories, remarks = price_files.read_histories(
        sheet, named, events_only=events, adjusted=adjusted, spell=spell
    )
    if not events and not any(each.bars for each in histories):
        reason = Message("has no row with a close above zero")
        raise FileError(path, None, reason, Message("Export it again."))
    imported, doubts = _store(workspace, histories, currency)
    problems += remarks + doubts
    if events:
        rows = sum(each.dividends + each.splits for each in imported)
        return PriceImport("ok", sheet.file, "events", rows, imported, problems)
    rows = sum(each.rows for each in imported)
    return PriceImport("ok", sheet.file, "prices", rows, imported, problems)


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
    symbol = symbols_in(workspace).resolve_new(symbol, _major(currency))
    typed = typed_price(symbol, day, parse_number(price, "price"), currency)
    market = open_market(workspace)
    doubts = _hundredfold_off(market, typed)
    if not dry_run:
        append_typed_price(workspace.home.manual_prices, typed, note)
    problems = doubts + market.problems
    return PriceSet("ok", typed.symbol, day, typed.price, typed.currency, dry_run, problems)


def forget_prices(workspace: Workspace, symbol: str) -> PricesForgotten:
    """Drop a symbol's stored bars and events. Typed prices stay."""
    typed = parse_symbol(symbol)
    with write_store(workspace.home.price_store) as db:
        catalogue = reading.read_catalogue(db)
        stored = {*catalogue.spellings, *catalogue.facts}
        symbol = typed
        if typed not in stored:
            symbol = symbols_in(workspace).resolve(typed, also=stored)
        if symbol not in stored:
            message = Message("nothing is stored for {symbol}", symbol=symbol)
            raise InvestError(message, Message("See {command}.", command=Command("prices list")))
        rows = len(reading.read_bars(db, catalogue.spellings.get(symbol, ())))
        writing.forget_history(db, symbol)
    return PricesForgotten("ok", symbol, rows)


def _major(unit: str | None) -> str | None:
    if not unit:
        return None
    return major_unit(unit.strip())[0]


def _store(
    workspace: Workspace, histories: list[History], currency: str | None
) -> tuple[list[ImportedSymbol], list[Problem]]:
    """Save histories, and read them back to find what is doubtful about the joined series."""
    problems = []
    with write_store(workspace.home.price_store) as db:
        histories = [replace(each, unit=_unit_for(db, each, currency)) for each in histories]
        for history in histories:
            problems += writing.save_history(db, history)
    market = Market(workspace.home.price_store, date.max, {})
    for history in histories:
        market.series(history.symbol)
    return [_summary(history) for history in histories], problems + market.problems


def _unit_for(db: sqlite3.Connection, history: History, given: str | None) -> str | None:
    """Choose the quote unit: the one given, the file's, the store's, or the symbol's."""
    symbol = history.symbol
    unit = (given or "").strip() or history.unit or reading.read_facts(db, symbol).unit
    if unit:
        major, per_major = major_unit(unit)
        if per_major == 1:
            return parse_currency(major)
        return unit
    if (minor := minor_unit_of(symbol)) and history.bars:
        message = Message(
            "{symbol}'s exchange quotes in both {minor} and {major}",
            symbol=symbol,
            minor=minor,
            major=_major(minor),
        )
        hint = Message(
            "Say which with {flag}. Yahoo's files are mostly in {minor}: {example}",
            flag=Flag("currency"),
            minor=minor,
            example=Flag("currency", minor),
        )
        raise InvestError(message, hint)
    return implied_currency(symbol)


def _summary(history: History) -> ImportedSymbol:
    events = [*history.splits, *history.dividends]
    days = [bar.day for bar in history.bars] or [day for day, _ in events]
    return ImportedSymbol(
        history.symbol,
        _major(history.unit),
        len(history.bars),
        min(days, default=None),
        max(days, default=None),
        len(history.dividends),
        len(history.splits),
    )


def _import_holdings(
    workspace: Workspace, sheet: Sheet, fund: str | None, spell: Speller, problems: list[Problem]
) -> PriceImport:
    funds = price_lists.read_holdings(sheet, fund, workspace.today(), spell)
    with write_store(workspace.home.price_store) as db:
        for symbol, holdings in funds.items():
            writing.save_top_holdings(db, symbol, holdings)
    imported = [ImportedSymbol(symbol, rows=len(holdings)) for symbol, holdings in funds.items()]
    return PriceImport("ok", sheet.file, "holdings", len(sheet.rows), imported, problems)


def _import_descriptions(
    workspace: Workspace, sheet: Sheet, spell: Speller, problems: list[Problem]
) -> PriceImport:
    described = price_lists.read_descriptions(sheet, spell)
    with write_store(workspace.home.price_store) as db:
        for info in described:
            writing.save_info(db, info, overwrite=True)
    imported = [ImportedSymbol(info.symbol, rows=1) for info in described]
    return PriceImport("ok", sheet.file, "descriptions", len(described), imported, problems)


def _hundredfold_off(market: Market, typed: TypedPrice) -> list[Problem]:
    """Question a typed price that looks like pence beside stored pounds, or the reverse."""
    series = market.series(typed.symbol)
    if series is None:
        return []
    before = np.searchsorted(series.days, typed.day.toordinal(), "right")
    if not before:
        return []
    close = float(series.close[before - 1])
    least, most = _HUNDREDFOLD
    if not least < abs(np.log10(float(typed.price) / close)) < most:
        return []
    message = Message(
        "{symbol}: {price} is about a hundred times off the stored close of {close}",
        symbol=typed.symbol,
        price=typed.price,
        close=round_price(close),
    )
    hint = Message(
        "Prices are in major units. For pence, type it again with {flag}.",
        flag=Flag("currency", "GBp"),
    )
    return [Problem("unit_slip", message, hint, symbol=typed.symbol)]
