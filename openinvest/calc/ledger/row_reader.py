"""A ledger row as an `Activity`."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from openinvest.calc.ledger.lot_picks import read_picks
from openinvest.calc.ledger.old_rows import modernised
from openinvest.calc.ledger.trades import consideration, parse_ratio
from openinvest.model.activity import BALANCES, INCOME_AND_CHARGES, Action, Activity, Funding
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, parse_number
from openinvest.model.symbols import GOLD, parse_symbol

NUMBERS = (
    *("units", "price", "amount", "fee", "fx_rate", "tax_withheld"),
    *("to_units", "to_amount", "cost_fraction", "balance", "avg_cost"),
)
TEXTS = ("to_account", "order_id", "voids", "replaces", "account", "source", "note", "nature")
CODES = ("symbol", "to_symbol", "currency", "fee_currency", "to_currency")
REVERSAL = "reversal"
EXISTING = ":existing_position"
"""What ends the `source` of a buy of units that were owned already."""
_NUMBER_KEYS = frozenset(NUMBERS)
_CODE_KEYS = frozenset(CODES)

_REMEDY = Message("Correct the row, or record it again with a command.")
_ISO_DAY = re.compile(r"20\d\d-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])", re.ASCII)
_ITS_DATE = Message("its date")
_NEEDS = {
    Action.EXCHANGE: ("currency", "amount", "to_currency", "to_amount"),
    Action.BUY: ("symbol", "currency", "units"),
    Action.SELL: ("symbol", "currency", "units"),
    Action.GIFT: ("symbol", "currency", "units"),
    Action.DIVIDEND: ("currency", "amount"),
    Action.RETURN_OF_CAPITAL: ("symbol", "currency", "amount"),
    Action.SPLIT: ("symbol", "ratio"),
    Action.DELETE_HOLDING: ("symbol",),
    Action.RENAME: ("symbol", "to_symbol"),
    Action.SPINOFF: ("symbol", "to_symbol"),
    Action.MERGER: ("symbol", "currency"),
    Action.TRANSFER: (),
    Action.FUND_ORDER_PLACED: ("symbol", "currency", "amount", "order_id"),
    Action.FUND_ORDER_CONFIRMED: ("symbol", "currency", "amount", "order_id", "units"),
    Action.FUND_ORDER_CANCELLED: ("symbol", "currency", "amount", "order_id"),
    Action.CORRECTION: ("currency",),
    Action.OPENING: ("currency",),
    Action.VOID: ("voids",),
}
_CASH_SIGN = {
    **dict.fromkeys((Action.DEPOSIT, Action.DIVIDEND, Action.INTEREST), 1),
    **dict.fromkeys((Action.RETURN_OF_CAPITAL, Action.FUND_ORDER_CANCELLED), 1),
    **dict.fromkeys((Action.WITHDRAW, Action.FEE, Action.TAX, Action.FUND_ORDER_PLACED), -1),
    Action.DERIVATIVE_GAIN: 1,
    Action.DERIVATIVE_LOSS: -1,
}
_TRADES = frozenset((Action.BUY, Action.SELL))
_PAID_IN_OR_OUT = frozenset((Action.DEPOSIT, Action.WITHDRAW))
_ACTIONS = {action.value: action for action in Action}


def read_row(
    row: Mapping[str, Any], line: int = 0, *, row_id: str = "", gold_symbol: str = GOLD
) -> Activity:
    """Read a row of any age. Its stated `cash_effect` and `units_effect` win over its other fields.

    `row_id` names a row that has no id of its own.
    """
    seq = row.get("seq")
    if type(seq) is int:
        data = row
        row_id = str(row.get("id") or row_id)
    else:
        data = modernised(row, gold_symbol)
        seq = None
    action = _action(data)
    fields = _fields(data)
    if action in _TRADES:
        _settle_trade(action, data, fields)
    elif action in _CASH_SIGN:
        _settle_cash(action, data, fields)
    elif action in BALANCES and not _states_something(data, fields):
        raise InvestError(Message("it states no balance"), _REMEDY)
    for name in _NEEDS.get(action, ("currency", "amount")):
        if name not in fields:
            message = Message("this {action} has no {key}", action=action, key=name)
            raise InvestError(message, _REMEDY)
    fields["action"] = action
    fields["day"] = _day(str(data.get("trade_date", "")))
    fields["details"] = row
    fields["id"] = row_id
    fields["seq"] = seq
    fields["line"] = line
    return Activity.of(fields)


def _fields(data: Mapping[str, Any]) -> dict[str, Any]:
    """Read the keys that become fields. The first two cases are shortcuts for nearly all."""
    fields: dict[str, Any] = {}
    for key, value in data.items():
        if key not in ROW_FIELDS or value is None:
            continue
        if type(value) is Decimal and key in _NUMBER_KEYS:
            fields[key] = _number(value, key)
        elif type(value) is str and value and key in _CODE_KEYS:
            fields[key] = _code(value)
        elif value != "":
            name, parse = _FIELDS[key]
            fields[name] = parse(value, key)
    return fields


def _states_something(data: Mapping[str, Any], fields: Mapping[str, Any]) -> bool:
    """Tell whether a correction gives a balance, a cost, a purchase date or a way of pricing."""
    if "balance" in fields or "avg_cost" in fields or "acquired" in fields:
        return True
    return isinstance(data.get("pricing"), dict)


def _action(data: Mapping[str, Any]) -> Action:
    name = str(data.get("action"))
    action = _ACTIONS.get(name)
    if name == REVERSAL:
        action = _ACTIONS.get(str(data.get("reverses")))
    if action is None or (name == REVERSAL and action not in INCOME_AND_CHARGES):
        raise InvestError(Message("the action {name!r} is not known", name=name[:40]), _REMEDY)
    if "order" in data and not isinstance(data["order"], dict):
        raise InvestError(Message("its order is not a JSON object"), _REMEDY)
    return action


def _settle_cash(action: Action, data: Mapping[str, Any], fields: dict[str, Any]) -> None:
    if action in _PAID_IN_OR_OUT:
        fields.pop("symbol", None)
        fields.pop("units", None)
    if data["action"] == REVERSAL:
        fields |= {key: -fields[key] for key in ("amount", "tax_withheld") if key in fields}
    if data.get("cash_effect") is not None:
        gross = _number(data["cash_effect"], "cash_effect") * _CASH_SIGN[action]
        if _CASH_SIGN[action] > 0:
            gross += fields.get("tax_withheld", ZERO)
        if fields.get("amount") != gross:
            fields["amount"] = gross


def _settle_trade(action: Action, data: Mapping[str, Any], fields: dict[str, Any]) -> None:
    buying = action is Action.BUY
    if data.get("units_effect"):
        fields["units"] = _number(data["units_effect"], "units_effect")
        if not buying:
            fields["units"] = abs(fields["units"])
    if buying and (data.get("external") or data.get("funding_source") == "external_funding"):
        fields["funding"] = Funding.EXTERNAL
        if str(data.get("source")).endswith(EXISTING):
            fields["funding"] = Funding.EXISTING
    if data.get("cash_effect") is not None and "funding" not in fields:
        amount = _number(data["cash_effect"], "cash_effect")
        if "fee_currency" not in fields:
            amount += fields.get("fee", ZERO)
        if buying:
            amount = -amount
        fields["amount"] = amount - fields.get("accrued", ZERO)
    elif data.get("total_amount") is not None:
        fields["amount"] = _number(data["total_amount"], "total_amount")
    elif "price" in fields and "units" in fields:
        face = fields.get("percent_of_face", False)
        currency = fields.get("currency", "")
        fields["amount"] = consideration(
            fields["units"], fields["price"], currency, percent_of_face=face
        )
    else:
        raise InvestError(Message("this {action} has no units or no price", action=action), _REMEDY)


def _number(value: Any, what: str) -> Decimal:
    if type(value) is Decimal and value.is_finite() and -25 < value.adjusted() < 14:
        return value
    return parse_number(value, what)


@lru_cache(maxsize=4096)
def _code(text: str) -> str:
    return parse_symbol(text)


@lru_cache(maxsize=16384)
def _day(text: str) -> date:
    """Read the day that a text starts with, as a timestamp does."""
    try:
        if _ISO_DAY.match(text):  # a shortcut for nearly all
            return date.fromisoformat(text[:10])
        return parse_day(text[:10], _ITS_DATE)
    except InvestError:
        parse_day(text, _ITS_DATE)  # for an error that quotes all of it
        raise


_Parser = Callable[[Any, str], Any]
_FIELDS: dict[str, tuple[str, _Parser]] = {
    **{name: (name, _number) for name in NUMBERS},
    **{name: (name, lambda value, _: str(value)) for name in TEXTS},
    **{name: (name, lambda value, _: _code(str(value))) for name in CODES},
    "accrued_interest": ("accrued", _number),
    "split_ratio": ("ratio", lambda value, _: parse_ratio(value)),
    "ratio": ("ratio", lambda value, _: parse_ratio(value)),
    "percent_of_face": ("percent_of_face", lambda value, _: value is True),
    "picked_lots": ("picked_lots", lambda value, _: read_picks(value)),
    "acquired": ("acquired", lambda value, _: _day(str(value))),
    "account_only": ("account_only", lambda value, _: value is True),
}
ROW_FIELDS = frozenset(_FIELDS)
"""The keys of a row that become fields of an `Activity`."""
