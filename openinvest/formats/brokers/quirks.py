"""Small habits of particular brokers' tables."""

import re
from dataclasses import replace

from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.statement import (
    Entry,
    Kind,
    Security,
)
from openinvest.model.messages import Message

_FIDELITY_ACCOUNT = re.compile(r"\b[A-Z]?\d{8,9}$")


def schwab(reading: Reading) -> None:
    """Take the day traded from a late trade's date, which is `posted as of traded`."""
    _, late, traded = reading.record.text("date").partition(" as of ")
    if late and reading.word in ("buy", "sell"):
        reading.entry.day = reading.record.spelling.moment(traded).day


def fidelity(reading: Reading) -> None:
    """Name an account by its number alone, and mend a statement's row of cash."""
    record = reading.record
    entry = reading.entry
    if record.raw("Symbol/CUSIP") == "CASH" and not record.text("value"):
        record.supply({"value": record.raw("Beginning Value")})  # the row lacks its description
    if not entry.account and record.table.profile.otherwise == "position":
        earlier = (line for line in record.table.lines if line.number < entry.line)
        titles = [line.cells[0] for line in earlier if not any(line.cells[1:])]
        entry.account = next(filter(_FIDELITY_ACCOUNT.search, reversed(titles)), "")
    if number := _FIDELITY_ACCOUNT.search(entry.account):
        entry.account = number[0]
    if entry.security.name == "No Description":
        entry.security = replace(entry.security, name="")


def ibkr_history(reading: Reading) -> None:
    """Drop a price that the amount does not match: amounts are in the base currency."""
    entry = reading.entry
    if entry.kind is Kind.TRADE and entry.price and not entry.price_currency:
        worth = abs(entry.units * entry.price)
        if abs(abs(entry.cash + entry.fee) - worth) > worth / 200:
            entry.security = replace(entry.security, currency="")
            entry.price = None


def revolut_coin(reading: Reading) -> None:
    """Price a coin in the currency that it was traded in: BTC-EUR."""
    entry = reading.entry
    coin = entry.security.ticker
    symbol = ""
    if entry.currency:
        symbol = f"{coin}-{entry.currency}"
    entry.security = Security(coin, symbol=symbol, kind="crypto")


def revolut_rewards(entries: list[Entry]) -> None:
    """Add rewards, which have no currency, to the coin's latest holding."""
    latest: dict[str, Entry] = {}
    for entry in entries:
        coin = entry.security.ticker
        if entry.kind is Kind.IGNORED or not coin:
            continue
        if not entry.currency:
            entry.currency = "USD"
            if coin in latest:
                entry.currency = latest[coin].currency
            entry.security = replace(entry.security, symbol=f"{coin}-{entry.currency}")
        if coin in latest and latest[coin].currency != entry.currency:
            entry.caution = Message(
                "{coin} is kept as one holding for each currency it was traded in", coin=coin
            )
        latest[coin] = entry
