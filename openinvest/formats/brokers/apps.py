"""The habits of Robinhood, Freetrade, Swissquote and pytr that a profile cannot describe."""

import re
from dataclasses import replace

from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.statement import Kind, Security
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import round_cash

_CANCELLATIONS = ("BCXL", "SCXL")
_UNITS_THAT_LEAVE = re.compile(r"([\d.,]+)S")
_CONTRACT = re.compile(r"\S+ \d\d?/\d\d?/\d{4} (?:Call|Put) \$[\d.,]+", re.IGNORECASE)


def read_robinhood(reading: Reading) -> None:
    """Read `3S` as three units that leave, know a cancellation, and name an option's contract."""
    record = reading.record
    entry = reading.entry
    if leaving := _UNITS_THAT_LEAVE.fullmatch(record.text("units")):
        record.rewrite("units", f"-{leaving[1]}")
    if reading.word == "option" and (contract := _CONTRACT.search(entry.note[:200])):
        entry.security = Security(name=contract[0])
    elif reading.word == "swap":
        entry.group = record.text("action")
    elif record.text("action").upper() in _CANCELLATIONS:
        if _CONTRACT.search(entry.note[:200]):
            raise InvestError(Message("it cancels an option trade; take both rows out"))
        entry.cancels = True


def convert_withheld_tax(reading: Reading) -> None:
    """Put the tax on a Freetrade dividend into the account's currency, at the row's rate."""
    entry = reading.entry
    record = reading.record
    if entry.kind is not Kind.DIVIDEND or entry.tax:
        return
    tax = record.number("tax")
    rate, _ = record.spelling.money(record.raw("Base FX Rate"), Message("rate"))
    if tax and rate:
        entry.tax = round_cash(tax * rate, entry.currency)
        entry.note = ""


def drop_doubtful_ticker(reading: Reading) -> None:
    """Go by the ISIN where Swissquote lists a foreign fund in dollars, as it names no exchange."""
    security = reading.entry.security
    if security.code and not security.code.startswith("US") and reading.currency != "CHF":
        reading.entry.security = replace(security, ticker="")


def take_costs_for_tax(reading: Reading) -> None:
    """Read the costs of a Swissquote dividend as the tax that was withheld."""
    entry = reading.entry
    if entry.kind is Kind.DIVIDEND and entry.parts:
        entry.tax = -entry.parts.pop().cash
        entry.cash -= entry.tax


def add_second_security(reading: Reading) -> None:
    """Read pytr's second ISIN: the parent of a spin-off, or what a swap gives in return."""
    entry = reading.entry
    record = reading.record
    second = Security(code=record.raw("ISIN2").upper())
    if entry.kind is Kind.SPINOFF:
        entry.parent = second
    if entry.kind is not Kind.SWAP:
        return
    units, _ = record.spelling.money(record.raw("Stück2") or record.raw("Shares2"), "units")
    if not second or not units:
        raise InvestError(Message("the swap does not say what was received"))
    entry.group = f"line {entry.line}"
    received = entry.add_part(Kind.SWAP, record.number("cash") or entry.cash)
    received.security = second
    received.units = abs(units)
    entry.price = None
