"""An `Activity` as a ledger row, under 0.67's names wherever it has one."""

from typing import Any

from openinvest.calc.ledger.flows import is_external
from openinvest.calc.ledger.lot_picks import stored_picks
from openinvest.calc.ledger.row_reader import CODES, EXISTING, NUMBERS, REVERSAL, ROW_FIELDS, TEXTS
from openinvest.calc.ledger.trades import consideration, ratio_number
from openinvest.model.activity import INCOME_AND_CHARGES, Action, Activity, Funding
from openinvest.model.state import Entry

_FUNDING_SOURCES = {
    Funding.CASH: "cash_deduct",
    Funding.EXTERNAL: "external_funding",
    Funding.EXISTING: "external_funding",
}
_TRADES = (Action.BUY, Action.SELL)
_STORED_AS_THEY_ARE = (*CODES, *NUMBERS, *TEXTS)
_ZERO_IS_STATED = ("price", "balance", "avg_cost", "cost_fraction")
_NOT_DETAILS = ROW_FIELDS | {
    *("schema_version", "id", "seq", "part", "of", "ts", "ts_origin", "trade_date", "action"),
    *("cash_effect", "units_effect", "external", "funding_source", "reverses", "request_hash"),
    *("total_amount", "price_per_unit", "net_amount", "merged", "counts_as_change"),
}


def row_fields(a: Activity) -> dict[str, Any]:
    """Spell the row from `trade_date` on, without its effects."""
    row: dict[str, Any] = {"trade_date": a.day.isoformat(), "action": str(a.action)}
    given = vars(a)  # a field that is not among these has its empty default
    for name in _STORED_AS_THEY_ARE:
        if name in given:
            value = given[name]
            if value or (value is not None and name in _ZERO_IS_STATED):
                row[name] = value
    if a.ratio and a.action is Action.SPLIT:
        row["split_ratio"] = ratio_number(a.ratio)
    elif a.ratio:
        row["ratio"] = ratio_number(a.ratio)
    if a.percent_of_face:
        row["percent_of_face"] = True
    if a.account_only:
        row["account_only"] = True
    if a.acquired:
        row["acquired"] = a.acquired.isoformat()
    _spell_sizes(a, row)
    row.update(own_details(a))
    return row


def _spell_sizes(a: Activity, row: dict[str, Any]) -> None:
    if a.action in _TRADES:
        _spell_trade(a, row)
    elif a.action is Action.DEPOSIT:
        row.update(symbol=a.currency, units=a.amount, amount=a.amount)
    elif a.action is Action.WITHDRAW:
        row.update(symbol=a.currency, units=-a.amount, amount=a.amount)
    elif a.action in INCOME_AND_CHARGES:
        row["amount"] = a.amount
        if a.amount < 0:
            row |= {key: -row[key] for key in ("amount", "tax_withheld") if key in row}
            row |= {"action": REVERSAL, "reverses": a.action.value}


def own_details(a: Activity) -> dict[str, Any]:
    """Give an activity's details without the keys that its fields and its transaction supply."""
    return {key: value for key, value in a.details.items() if key not in _NOT_DETAILS}


def effect_fields(a: Activity, entry: Entry | None) -> dict[str, Any]:
    """Say what the row did when it was written. A replay works splits and balances out again."""
    if entry is None:
        return {"cash_effect": 0, "units_effect": 0, "external": is_external(a)}
    return {
        "cash_effect": entry.cash_effect,
        "units_effect": entry.units_effect,
        "external": is_external(a),
    }


def _spell_trade(a: Activity, row: dict[str, Any]) -> None:
    row.pop("amount", None)
    implied = None
    if a.price is not None:
        implied = consideration(a.units, a.price, a.currency, percent_of_face=a.percent_of_face)
    if a.amount != implied:
        row["total_amount"] = a.amount
    if a.picked_lots:
        row["picked_lots"] = stored_picks(a.picked_lots)
    if a.accrued:
        row["accrued_interest"] = a.accrued
    if a.action is Action.BUY:
        row["funding_source"] = _FUNDING_SOURCES[a.funding]
        row["source"] = a.source.removesuffix(EXISTING)
        if a.funding is Funding.EXISTING:
            row["source"] += EXISTING
