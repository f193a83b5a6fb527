"""The ledger spellings of openinvest 0.67. No other module knows them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from openinvest.model.money import ZERO, parse_number, rounded
from openinvest.model.symbols import GOLD

_BUYS = ("buy", "bought", "dca_reconcile_backfill", "dca_reconcile_reverse")
_SALES = ("sell", "sold")
_GOLD_ALIAS = "GOLD-CNY"


def modernised(row: Mapping[str, Any], gold_symbol: str = GOLD) -> dict[str, Any]:
    """Respell another writer's row as ours. `gold_symbol` is the holding kept in grams."""
    new = dict(row)
    action = str(row.get("action", "")).lower()
    new["action"] = action
    new["trade_date"] = str(row.get("trade_date") or row.get("ts_origin") or row.get("ts") or "")
    new["currency"] = row.get("currency") or "CNY"
    if str(row.get("symbol")).upper() == _GOLD_ALIAS:
        new["symbol"] = gold_symbol
    if row.get("schema_version") != 2:
        for key in ("cash_effect", "units_effect", "external"):
            new.pop(key, None)
    elif row.get("cash_effect") is not None:
        new["cash_effect"] = rounded(_number(row, "cash_effect"))
    if action in _BUYS or action in _SALES or action == "gift":
        new |= _trade(row, action)
    elif action in ("deposit", "withdraw"):
        new["amount"] = abs(_number(row, "units") or _number(row, "amount"))
    elif action == "manual_override":
        new |= {"action": "correction", "balance": row.get("units"), "units": None, "price": None}
    return new


def _trade(row: Mapping[str, Any], action: str) -> dict[str, Any]:
    units = _number(row, "units")
    price = _number(row, "price") or _number(row, "price_per_unit")
    amount = _number(row, "total_amount") or rounded(abs(units) * price)
    if action == "gift":
        if not price and amount and units:
            price = amount / abs(units)
        return {"price": price or None}
    if action in _BUYS:
        if units < 0:
            amount = -abs(amount)
        return {"action": "buy", "price": price, "total_amount": amount, "fee": None}
    fee = _number(row, "fee")
    net = _number(row, "net_amount")
    if net:
        amount = net + fee
    return {"action": "sell", "units": abs(units), "price": price, "total_amount": amount}


def _number(row: Mapping[str, Any], key: str) -> Decimal:
    value = row.get(key)
    if type(value) is Decimal and value.is_finite() and value.adjusted() < 14:
        return value
    if value is None or value == "":
        return ZERO
    return parse_number(value, key)
