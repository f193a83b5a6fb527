"""Ghostfolio, Wealthfolio, and tables that people keep themselves."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.statement import (
    Entry,
    Kind,
    Security,
)
from openinvest.formats.parsing.tickers import is_exchange
from openinvest.model.listings import listing_symbol
from openinvest.model.messages import Message
from openinvest.model.tables.numbers import currency_named
from openinvest.model.tables.rows import Exact, Line

_CASH = re.compile(r"\$CASH(?:[-_:]([A-Z]{3}))?")
_SHANGHAI = re.compile(r"\d{6}\.SH")
_COIN_IN_DOLLARS = re.compile(r"([A-Z0-9]{2,12})USD")
_GHOSTFOLIO_KEYS = (
    *("date", "type", "symbol", "dataSource", "currency", "quantity", "unitPrice", "fee"),
    *("comment", "account", "name"),
)


def read_plain_names(reading: Reading) -> None:
    """Recognise cash in a list of positions, and a bare Chinese code traded in yuan."""
    entry = reading.entry
    ticker = entry.security.ticker
    if cash := _CASH.fullmatch(ticker):
        entry.security = Security()
        reading.currency = reading.currency or currency_named(cash[1] or "")
        if reading.word == "position":
            reading.word = "cash_position"
    elif _SHANGHAI.fullmatch(ticker) or (ticker.isdecimal() and reading.currency == "CNY"):
        entry.security = replace(entry.security, symbol=listing_symbol(ticker.zfill(6)))


def use_exchanges(entries: list[Entry]) -> None:
    """Take a bare ticker as a local one wherever the table names its exchange: CBA on the ASX."""
    securities = [entry.security for entry in entries if entry.security.exchange]
    exchanges = {each.ticker: each.exchange for each in securities if is_exchange(each.exchange)}
    if not exchanges:
        return
    for entry in entries:
        own = entry.security
        if own.symbol != own.ticker or not own.ticker.isalnum() or own.ticker not in exchanges:
            continue
        exchange = own.exchange
        if not is_exchange(exchange):
            exchange = exchanges[own.ticker]
        entry.security = replace(own, symbol="", exchange=exchange)
        for part in entry.parts:
            if part.security == own:
                part.security = entry.security


def ghostfolio(reading: Reading) -> None:
    """Name the assets that Ghostfolio's user prices by hand, and its coins."""
    entry = reading.entry
    record = reading.record
    source = record.raw("DataSource").upper()
    is_unlisted = not source and record.text("action").upper() in ("FEE", "INTEREST", "LIABILITY")
    if source == "MANUAL" or is_unlisted:
        name = record.text("name") or record.text("symbol")
        entry.security = Security()
        if reading.word in ("buy", "sell", "dividend"):
            entry.security = Security(code=name.upper(), name=name, kind="other")
        entry.note = entry.note or name
    elif coin := _COIN_IN_DOLLARS.fullmatch(entry.security.ticker):
        entry.security = replace(entry.security, symbol=f"{coin[1]}-USD", kind="crypto")


def ghostfolio_lines(document: Mapping[str, Any], text: str) -> list[Line]:
    """Lay out a Ghostfolio export's activities as a table, each at its line of the file."""
    accounts = _names(document.get("accounts"), "id")
    names = _names(document.get("assetProfiles"), "symbol")
    numbered = enumerate(text.split("\n"), 1)
    places = iter([n for n, line in numbered for _ in range(line.count('"unitPrice"'))])
    lines = [Line(1, list(_GHOSTFOLIO_KEYS))]
    for item in document["activities"]:
        row = {}
        if isinstance(item, dict):
            row = dict(item)
        row["account"] = accounts.get(str(row.get("accountId")))
        row["name"] = names.get(str(row.get("symbol")))
        lines.append(Line(next(places, 1), [_cell(row.get(key)) for key in _GHOSTFOLIO_KEYS]))
    return lines


def _names(items: object, key: str) -> dict[str, object]:
    if not isinstance(items, list):
        return {}
    return {str(item.get(key)): item.get("name") for item in items if isinstance(item, dict)}


def _cell(value: object) -> str:
    if isinstance(value, Decimal):
        return Exact(value)
    if value is None:
        return ""
    return str(value)


def wealthfolio(reading: Reading) -> None:
    """Take a split's ratio from its amount, or failing that its quantity."""
    read_plain_names(reading)
    record = reading.record
    if reading.word == "split":
        ratio = record.text("units")
        if record.number("amount"):
            ratio = record.text("amount")
        record.supply({"ratio": ratio})


def mark_drip(reading: Reading) -> None:
    """Add the purchase that a reinvested dividend paid for."""
    entry = reading.entry
    record = reading.record
    if entry.kind is Kind.DIVIDEND and record.raw("subtype").upper() == "DRIP":
        bought = entry.add_part(Kind.TRADE, -entry.cash)
        bought.units = record.number("units") or bought.units
        bought.price = record.number("price")


def keep_true_drips(entries: list[Entry]) -> None:
    """Drop a DRIP's purchase if trades show its price to be the dividend's, not the share's."""
    prices = {e.security.label: e.price for e in entries if e.kind is Kind.TRADE and e.price}
    for entry in entries:
        for part in [each for each in entry.parts if each.kind is Kind.TRADE]:
            traded = prices.get(entry.security.label)
            if not (traded and part.units and part.price and part.price > traded / 10):
                entry.parts.remove(part)
                entry.caution = Message(
                    "a DRIP dividend is booked as cash, as its price does not match the share's; "
                    "record the units that it bought"
                )
