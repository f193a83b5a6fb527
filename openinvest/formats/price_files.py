"""Price files: one symbol as Yahoo shapes it, or a long table of many as Tushare exports it."""

import math
import re
from collections.abc import Set
from dataclasses import dataclass, field
from datetime import date

from openinvest.formats.price_lists import HEADINGS as LIST_HEADINGS
from openinvest.formats.price_lists import is_list, read_info
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.listings import listing_symbol
from openinvest.model.market import Bar, History
from openinvest.model.money import MAX_AMOUNT, parse_number
from openinvest.model.sheet import Row, Sheet, read_sheet

MAX_PRICE_FILE_BYTES = 128 * 2**20
_SHARES_PER_LOT = 100
_AMOUNT_UNIT = 1000
_FIGURES = {
    "close": "close closelast closeprice unitnav nav price rate 收盘 收盘价 单位净值",
    "adjusted": "adjclose adjustedclose adjnav",
    "high": "high 最高 最高价",
    "low": "low 最低 最低价",
    "volume": "volume vol",
    "amount": "amount",
    "factor": "adjfactor 复权因子",
    "dividend": "dividends dividend",
    "gains": "capitalgains",
    "split": "stocksplits splits split",
}
_HEADINGS = {
    **LIST_HEADINGS,
    **_FIGURES,
    "date": "date tradedate navdate datetime 日期 交易日期 净值日期",
    "lots": "vol",
    "currency": "currency ccy",
}
_EMPTY = {"", "null", "nan", "none", "n/a", "na", "#n/a", "-", "--"}
_DOWNLOAD_HEADER = re.compile(r"\APrice([,;\t].*\n)Ticker[,;\t].*(\n)Date[,;\t]+(?=\r?\n)")


@dataclass(slots=True)
class _Rows:
    """One symbol's rows as they are read."""

    first: Row
    bars: dict[date, tuple[Bar, float | None, int]] = field(default_factory=dict)
    splits: dict[date, float] = field(default_factory=dict)
    dividends: dict[date, float] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)


def open_price_file(text: str, file: str) -> Sheet:
    """Find the table in a file of prices, events, descriptions or fund holdings."""
    text = _DOWNLOAD_HEADER.sub(
        r"Date\1\2", text
    )  # yfinance's `download` writes three header lines
    sheet = read_sheet(text, file, _HEADINGS, _is_header, {*_FIGURES, "weight"})
    if sheet is None:
        raise FileError(
            file,
            None,
            "has no header line that names Date and Close columns",
            "Give a CSV file headed like: Date,Open,High,Low,Close,Adj Close,Volume",
        )
    if not sheet.rows:
        raise FileError(file, sheet.header.line, "has no rows under its header", "Export it again.")
    return sheet


def has_prices(columns: Set[str]) -> bool:
    return "date" in columns and bool(columns & {"close", "adjusted"})


def has_events(columns: Set[str]) -> bool:
    return "date" in columns and bool(columns & {"dividend", "split"})


def read_histories(
    sheet: Sheet, symbol: str | None, *, events_only: bool = False, adjusted: bool = False
) -> tuple[list[History], list[Problem]]:
    """Each symbol's history. The first row that cannot be read refuses the file.

    `symbol` names a file with no symbol column, and picks from one that has it. `adjusted` says
    that Close is adjusted for payouts too.
    """
    histories = []
    problems = []
    for name, rows in _by_symbol(sheet, symbol).items():
        found = _Rows(rows[0])
        for row in rows:
            try:
                _read_row(sheet, row, found, events_only=events_only, adjusted=adjusted)
            except InvestError as error:
                raise sheet.fault(row, error) from None
        histories.append(_history(sheet, name, found, _unit(sheet, rows)))
        problems += _remarks(sheet, name, found, adjusted=adjusted)
    lacking = [h.symbol for h in histories if h.as_traded and h.bars and not h.adj_factor]
    if lacking and "adjusted" not in sheet.columns:
        more = f" and {len(lacking) - 1} more" if lacking[1:] else ""
        message = f"there is no adj_factor for {lacking[0]}{more}"
        hint = "Dividends and bonus shares will look like falls in price. Add the column."
        problems.append(Problem("no_adjustment", message, hint, sheet.file))
    return histories, problems


def _is_header(columns: Set[str]) -> bool:
    return has_prices(columns) or has_events(columns) or is_list(columns)


def _is_tushare(sheet: Sheet) -> bool:
    """Tushare's closes are as traded, its `vol` is in lots and its `amount` in thousands."""
    return "factor" in sheet.columns or {"symbol", "lots"} <= sheet.columns.keys()


def _by_symbol(sheet: Sheet, symbol: str | None) -> dict[str, list[Row]]:
    if "symbol" not in sheet.columns:
        if symbol is None:
            hint = "Name it with --symbol, as in --symbol AAPL."
            raise FileError(sheet.file, None, "does not say which symbol it is for", hint)
        return {symbol: sheet.rows}
    groups: dict[str, list[Row]] = {}
    for row in sheet.rows:
        try:
            groups.setdefault(listing_symbol(sheet.text(row, "symbol")), []).append(row)
        except InvestError as error:
            raise sheet.fault(row, error) from None
    if symbol is None:
        return groups
    if listing_symbol(symbol) not in groups:
        hint = f"It has {', '.join(sorted(groups)[:8])}. Leave out --symbol to import them all."
        raise FileError(sheet.file, None, f"has no rows for {symbol}", hint)
    return {listing_symbol(symbol): groups[listing_symbol(symbol)]}


def _read_row(sheet: Sheet, row: Row, found: _Rows, *, events_only: bool, adjusted: bool) -> None:
    sheet.require_width(row)
    day = sheet.day(row)
    if paid := (_number(sheet, row, "dividend") or 0) + (_number(sheet, row, "gains") or 0):
        found.dividends[day] = paid
    if (ratio := _split(sheet, row)) and ratio != 1:
        found.splits[day] = ratio
    if events_only:
        return
    bar = _bar(sheet, row, day, adjusted=adjusted)
    factor = _number(sheet, row, "factor")
    if bar is None:
        found.skipped.append(row.line)
        return
    earlier, _, line = found.bars.setdefault(day, (bar, factor, row.line))
    if earlier[:3] != bar[:3]:
        raise InvestError(
            f"{day} already has another close on line {line}",
            "Keep one row a day for each symbol.",
        )


def _bar(sheet: Sheet, row: Row, day: date, *, adjusted: bool) -> Bar | None:
    quoted = _number(sheet, row, "close")
    total = _number(sheet, row, "adjusted")
    if "adjusted" in sheet.columns and len(row.cells) <= sheet.columns["adjusted"]:
        raise InvestError("the row stops before its adjusted close", "Complete or delete it.")
    close = total if "adjusted" in sheet.columns else quoted
    if not close:
        return None
    high, low = (_number(sheet, row, name) if quoted else None for name in ("high", "low"))
    onto_close = close / quoted if quoted else 1.0
    volume = _number(sheet, row, "volume")
    amount = None
    if _is_tushare(sheet):
        volume = volume and volume * (_SHARES_PER_LOT if "lots" in sheet.columns else 1)
        amount = _number(sheet, row, "amount") if "lots" in sheet.columns else None
    return Bar(
        day,
        close,
        None if adjusted and "adjusted" not in sheet.columns else quoted or None,
        high and high * onto_close,
        low and low * onto_close,
        volume,
        amount and amount * _AMOUNT_UNIT,
    )


def _number(sheet: Sheet, row: Row, column: str) -> float | None:
    if column not in sheet.columns or sheet.text(row, column).lower() in _EMPTY:
        return None
    text = sheet.figure(row, column)
    try:
        number = float(text)
    except ValueError:
        number = float(parse_number(text, sheet.header.cells[sheet.columns[column]].strip()))
    if not math.isfinite(number) or not 0 <= number <= float(MAX_AMOUNT):
        heading = sheet.header.cells[sheet.columns[column]].strip()
        raise InvestError(f"{heading} {text[:40]} is negative or absurd", "Correct or delete it.")
    return number


def _split(sheet: Sheet, row: Row) -> float | None:
    """New units per old, from `4`, `4:1` or `4/1`."""
    if match := re.fullmatch(r"(\d+\.?\d*) ?[:/] ?([1-9]\d*\.?\d*)", sheet.text(row, "split")):
        return float(match[1]) / float(match[2])
    return _number(sheet, row, "split")


def _unit(sheet: Sheet, rows: list[Row]) -> str | None:
    stated = [row for row in rows if sheet.text(row, "currency")]
    unit = sheet.text(stated[0], "currency") if stated else None
    for row in stated:
        if (other := sheet.text(row, "currency")) != unit:
            reason = f"the currency changes from {unit} to {other[:20]}"
            raise FileError(sheet.file, row.line, reason, "Import one currency at a time.")
    return unit


def _history(sheet: Sheet, symbol: str, found: _Rows, unit: str | None) -> History:
    rows = [found.bars[day] for day in sorted(found.bars)]
    bars = [bar for bar, _, _ in rows]
    factors = [factor for _, factor, _ in rows if factor]
    if factors and "adjusted" not in sheet.columns:
        current = factors[0]
        for index, (bar, factor, _) in enumerate(rows):
            current = factor or current
            by = current / factors[-1]
            bars[index] = bar._replace(
                close=bar.close * by, high=bar.high and bar.high * by, low=bar.low and bar.low * by
            )
    return History(
        symbol,
        "tushare" if _is_tushare(sheet) else "csv",
        unit,
        bars,
        sorted(found.splits.items()),
        sorted(found.dividends.items()),
        as_traded=_is_tushare(sheet),
        info=read_info(sheet, found.first, symbol),
        adj_factor=factors[-1] if factors and "adjusted" not in sheet.columns else None,
    )


def _remarks(sheet: Sheet, symbol: str, found: _Rows, *, adjusted: bool) -> list[Problem]:
    problems = []
    if lines := found.skipped:
        message = f"{symbol}: {len(lines)} rows with no close were left out, from line {lines[0]}"
        hint = "The previous close stands for those days."
        problems.append(Problem("rows_without_close", message, hint, sheet.file, lines[0], symbol))
    if found.bars and found.dividends and not adjusted and "adjusted" not in sheet.columns:
        message = f"{symbol}: the file has dividends but no Adj Close, so Close was taken as traded"
        hint = "If it is already adjusted, as yfinance's is by default, import it with --adjusted."
        problems.append(Problem("close_basis_assumed", message, hint, sheet.file, symbol=symbol))
    return problems
