"""Ghostfolio, Wealthfolio, and tables that people keep themselves."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from openinvest.formats.parsing.meaning import Reading
from openinvest.formats.parsing.statement import Entry, Kind, Security
from openinvest.formats.parsing.tickers import is_exchange
from openinvest.model.listings import listing_symbol
from openinvest.model.tables.numbers import currency_named
from openinvest.model.tables.rows import Exact, Line

_CASH = re.compile(r"\$CASH(?:[-_:]([A-Z]{3}))?")
_COIN_IN_DOLLARS = re.compile(r"([A-Z]{3,6})USD")
_GHOSTFOLIO_KEYS = (
    *("date", "type", "symbol", "dataSource", "currency", "quantity", "unitPrice", "fee"),
    *("comment", "account", "name"),
)


def read_plain_names(reading: Reading) -> None:
    """Know cash in a list of positions, and a bare Chinese code traded in yuan."""
    entry = reading.entry
    ticker = entry.security.ticker
    if cash := _CASH.fullmatch(ticker):
        entry.security = Security()
        reading.currency = reading.currency or currency_named(cash[1] or "")
        reading.word = "cash_position" if reading.word == "position" else reading.word
    elif re.fullmatch(r"\d{6}\.SH", ticker) or (ticker.isdecimal() and reading.currency == "CNY"):
        entry.security = replace(entry.security, symbol=listing_symbol(ticker.zfill(6)))


def use_exchanges(entries: list[Entry]) -> None:
    """A bare ticker is a local one wherever the table names its exchange: CBA on the ASX."""
    listed = {e.security.ticker: e.security for e in entries if is_exchange(e.security.exchange)}
    for entry in entries:
        own = entry.security
        if own.symbol == own.ticker and own.ticker.isalnum() and own.ticker in listed:
            exchange = own.exchange if is_exchange(own.exchange) else listed[own.ticker].exchange
            entry.security = replace(own, symbol="", exchange=exchange)
            for part in (each for each in entry.parts if each.security == own):
                part.security = entry.security


def ghostfolio(reading: Reading) -> None:
    entry = reading.entry
    record = reading.record
    if record.raw("DataSource").upper() == "MANUAL":
        name = record.text("name") or record.text("symbol")
        holds = reading.word in ("buy", "sell", "dividend")
        entry.security = (
            Security(code=name.upper(), name=name, kind="other") if holds else Security()
        )
        entry.note = entry.note or name
    elif coin := _COIN_IN_DOLLARS.fullmatch(entry.security.ticker):
        entry.security = replace(entry.security, symbol=f"{coin[1]}-USD", kind="crypto")


def ghostfolio_lines(document: Mapping[str, Any], text: str) -> list[Line]:
    """A Ghostfolio export's activities as a table, each at its line of the file."""
    accounts = _names(document.get("accounts"), "id")
    names = _names(document.get("assetProfiles"), "symbol")
    numbered = enumerate(text.split("\n"), 1)
    places = iter([n for n, line in numbered for _ in range(line.count('"unitPrice"'))])
    lines = [Line(1, list(_GHOSTFOLIO_KEYS))]
    for item in document["activities"]:
        row = dict(item) if isinstance(item, dict) else {}
        row["account"] = accounts.get(str(row.get("accountId")))
        row["name"] = names.get(str(row.get("symbol")))
        lines.append(Line(next(places, 1), [_cell(row.get(key)) for key in _GHOSTFOLIO_KEYS]))
    return lines


def _names(listed: object, key: str) -> dict[str, object]:
    items = listed if isinstance(listed, list) else []
    return {str(item.get(key)): item.get("name") for item in items if isinstance(item, dict)}


def _cell(value: object) -> str:
    if isinstance(value, Decimal):
        return Exact(value)
    if value is None:
        return ""
    return str(value)


def wealthfolio(reading: Reading) -> None:
    """A split's ratio is its amount, or failing that its quantity."""
    read_plain_names(reading)
    record = reading.record
    if reading.word == "split":
        amount = record.text("amount") if record.number("amount") else ""
        record.found["ratio"] = amount or record.text("units")


def mark_drip(reading: Reading) -> None:
    entry = reading.entry
    record = reading.record
    if entry.kind is Kind.DIVIDEND and record.raw("subtype").upper() == "DRIP":
        bought = entry.add_part(Kind.TRADE, -entry.cash)
        bought.units = record.number("units") or bought.units
        bought.price = record.number("price")


def keep_true_drips(entries: list[Entry]) -> None:
    """A DRIP row's price may be the share's, or the dividend's per share. Trades tell which."""
    prices = {e.security.label: e.price for e in entries if e.kind is Kind.TRADE and e.price}
    for entry in entries:
        for part in [each for each in entry.parts if each.kind is Kind.TRADE]:
            traded = prices.get(entry.security.label)
            if not (traded and part.units and part.price and part.price > traded / 10):
                entry.parts.remove(part)
                entry.caution = (
                    "a DRIP dividend is booked as cash, as its price does not match the share's; "
                    "record the units that it bought"
                )
