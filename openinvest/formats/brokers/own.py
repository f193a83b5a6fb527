"""Our own CSV and JSON: activities field for field, so that they read back as they were."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Any

from openinvest.calc.ledger.lot_picks import read_picks, stored_picks
from openinvest.calc.ledger.row_reader import read_row
from openinvest.calc.ledger.row_writer import own_details, row_fields
from openinvest.calc.ledger.trades import consideration, parse_ratio
from openinvest.formats.brokers.trackers import read_plain_names
from openinvest.formats.parsing.meaning import DONE
from openinvest.formats.parsing.row import Reading
from openinvest.formats.parsing.statement import (
    Entry,
    Kind,
)
from openinvest.model.accounts import Account
from openinvest.model.activity import BALANCES, INCOME_AND_CHARGES, Action, Activity, Funding
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError
from openinvest.model.jsontext import loads
from openinvest.model.messages import Message
from openinvest.model.money import parse_currency, parse_number
from openinvest.model.tables.rows import clean_cell

FORMAT = "openinvest"
COLUMNS = (
    *("date", "action", "symbol", "units", "price", "amount", "currency", "fee", "tax_withheld"),
    *("ratio", "to_currency", "to_amount", "account", "note", "fee_currency", "fx_rate"),
    *("accrued", "funding", "percent_of_face", "to_symbol", "to_units", "to_account"),
    *("cost_fraction", "balance", "avg_cost", "order_id", "source", "details"),
)
FORMULA = re.compile(r"'*\s*[=+\-@\t\r＝＋－＠]")
"""Text that a spreadsheet might run. It is written after an apostrophe, which reading drops."""

OF_ONE_LEDGER = ("idempotency_key", "risk", "ledger_only")
"""The keys of a row that mean nothing in another home."""

DECLARATION = "account"
"""The action of a row of the CSV that declares an account."""
UNSOUND = "unsound"
"""The key in `details` of a row that overdrew or oversold at home, and is to be booked so again."""

_NUMBERS = (
    *("units", "price", "amount", "fee", "tax_withheld", "to_amount", "fx_rate", "accrued"),
    *("to_units", "cost_fraction", "balance", "avg_cost"),
)
_ZERO_IS_STATED = ("price", "cost_fraction", "balance", "avg_cost")
_TEXTS = (
    *("symbol", "currency", "to_currency", "account", "note", "fee_currency", "to_symbol"),
    *("to_account", "order_id", "source"),
)
_ONLY_IN_EXPORTS = frozenset(("funding", "details"))
_ONLY_OURS = frozenset(Action) - {
    *(Action.BUY, Action.SELL, Action.DEPOSIT, Action.WITHDRAW, Action.DIVIDEND, Action.FEE),
    *(Action.INTEREST, Action.TAX, Action.SPLIT, Action.EXCHANGE, Action.RETURN_OF_CAPITAL),
    Action.TRANSFER,
}


def fields_of(a: Activity) -> dict[str, Any]:
    """Give the columns that an activity fills in."""
    found: dict[str, Any] = {"date": a.day, "action": a.action.value}
    for name in (*_NUMBERS, *_TEXTS):
        value = getattr(a, name)
        if value or (value is not None and name in _ZERO_IS_STATED):
            found[name] = value
    if a.ratio:
        found["ratio"] = _spelt_ratio(a.ratio)
    if a.action is Action.BUY:
        found["funding"] = a.funding.value
    if a.percent_of_face:
        found["percent_of_face"] = True
    details = _portable(own_details(a))
    if a.account_only:
        details["account_only"] = True
    if a.nature:
        details["nature"] = str(a.nature)
    if a.acquired:
        details["acquired"] = a.acquired.isoformat()
    if a.picked_lots:
        details["picked_lots"] = stored_picks(pick._replace(id="") for pick in a.picked_lots)
    if details:
        found["details"] = details
    return {name: found[name] for name in COLUMNS if name in found}


def keys_of(account: Account) -> dict[str, Any]:
    """Give an account's keys as accounts.md has them, without those left at their defaults."""
    defaults = Account._field_defaults
    return {key: value for key, value in account._asdict().items() if value != defaults.get(key)}


def declaration_of(keys: object, line: int) -> Entry:
    """Read one account of our export. Its keys are checked as those of accounts.md are."""
    entry = Entry(line, Kind.UNSUPPORTED, reason=Message("the account is not a JSON object"))
    if isinstance(keys, dict):
        entry.declares = keys
        entry.leave_out(Kind.IGNORED, Message("it declares an account"))
    return entry


def on_one_line(note: str) -> str:
    """Give what stands in the cell for a note that the row's `details` hold exactly."""
    return clean_cell(" ".join(note.replace("\0", " ").split()))


def _spelt_ratio(ratio: Fraction) -> Decimal | str:
    """Spell a ratio, but never as 1:10, which a spreadsheet takes for a time."""
    if ratio.denominator == 1:
        return Decimal(ratio.numerator)
    return f"{ratio.numerator}-for-{ratio.denominator}"


def _portable(details: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in details.items() if key not in OF_ONE_LEDGER}


def entry_of(item: object, line: int) -> Entry:
    """Read one activity of our JSON export."""
    entry = Entry(line, Kind.ACTIVITY)
    try:
        if not isinstance(item, dict):
            raise InvestError(Message("the activity is not a JSON object"))
        day = parse_day(str(item.get("date")))
        return _fill(entry, day, item, lambda name: parse_number(item[name], name))
    except InvestError as error:
        return entry.leave_out(Kind.UNSUPPORTED, error.message)


def read_exact_row(reading: Reading) -> None:
    """Take a row as it stands if it is from our export, or of a kind that only we have."""
    record = reading.record
    exported = record.table.lower_headings >= _ONLY_IN_EXPORTS
    action = record.text("action").lower()
    if exported and action == DECLARATION:
        _read_declaration(reading)
        return
    added_by_hand = exported and not record.raw("source") and not record.raw("amount")
    ours = action in _ONLY_OURS or (action == Action.TRANSFER and record.raw("to_account"))
    if not ours and (not exported or (added_by_hand and action != Action.SPLIT)):
        read_plain_names(reading)
        return
    cells = {name: _unguarded(record.raw(name)) for name in COLUMNS}
    assert reading.entry.day is not None

    def number(name: str) -> Decimal | None:
        return record.spelling.money(record.raw(name), name)[0]

    _fill(reading.entry, reading.entry.day, cells, number)
    reading.word = DONE


def _read_declaration(reading: Reading) -> None:
    record = reading.record
    try:
        keys = dict(loads(record.raw("details") or "{}"))
    except (ValueError, TypeError) as error:
        raise InvestError(
            Message("its details cannot be read: {error}", error=str(error))
        ) from None
    found = declaration_of({"name": _unguarded(record.raw("account")), **keys}, reading.entry.line)
    reading.entry.declares = found.declares
    reading.ignore(found.reason)


def _fill(
    entry: Entry, day: date, given: Mapping[str, Any], number: Callable[[str], Decimal | None]
) -> Entry:
    filled = {name: value for name, value in given.items() if value not in (None, "")}
    values: dict[str, Any] = {name: str(filled[name]) for name in _TEXTS if name in filled}
    for name in _NUMBERS:
        if name in filled and (found := number(name)) is not None:
            values[name] = found
    if "ratio" in filled:
        values["ratio"] = parse_ratio(filled["ratio"])
    try:
        action = Action(str(filled.get("action")).lower())
        funding = Funding(str(filled.get("funding", "cash")).lower())
        details = filled.get("details", {})
        if isinstance(details, str):
            details = loads(details)
        details = dict(details)
    except (ValueError, TypeError) as error:
        message = Message(
            "its action, funding or details cannot be read: {error}", error=str(error)
        )
        raise InvestError(message) from None
    if action is Action.VOID:
        raise InvestError(Message("an undo cannot be imported"))
    values["account_only"] = details.pop("account_only", False) is True
    values["picked_lots"] = read_picks(details.pop("picked_lots", []))
    values["nature"] = str(details.pop("nature", ""))
    if acquired := details.pop("acquired", None):
        values["acquired"] = parse_day(str(acquired))
    exact_note = str(details.pop("note", ""))
    if exact_note and on_one_line(exact_note) == values.get("note", ""):
        values["note"] = exact_note
    entry.unsound = details.pop(UNSOUND, False) is True
    face = str(filled.get("percent_of_face", "")).lower() in ("true", "wahr", "1")
    activity = Activity(action, day, funding=funding, percent_of_face=face, **values)
    entry.kind = Kind.ACTIVITY
    entry.day = day
    entry.account = activity.account
    entry.activity = replace(activity, details=_portable(details))
    if action in BALANCES and activity.balance is not None and activity.balance < 0:
        entry.unsound = True
    _check(entry.activity, entry)
    return entry


def _check(a: Activity, entry: Entry) -> None:
    """Refuse a row that the ledger could not read back, or that an edit has made senseless."""
    read_row({"id": "row", "seq": 1, **row_fields(a)})
    signed = a.amount < 0 <= a.units and a.action not in INCOME_AND_CHARGES
    if signed or a.fee < 0 or (a.units < 0 and a.action not in (Action.GIFT, Action.BUY)):
        message = Message(
            "a {action} has a negative figure; the action gives the direction", action=a.action
        )
        raise InvestError(message)
    for code in filter(None, (a.currency, a.to_currency, a.fee_currency)):
        parse_currency(code)
    if a.action in (Action.BUY, Action.SELL) and a.price:
        worth = consideration(a.units, a.price, a.currency, percent_of_face=a.percent_of_face)
        if abs(worth - a.amount) > abs(a.amount) / 50 + 1:
            entry.caution = Message("the amount is not units times price; the amount is used")


def _unguarded(cell: str) -> str:
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    return cell
