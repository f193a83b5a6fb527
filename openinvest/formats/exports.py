"""The books as our own CSV and JSON, and as Ghostfolio's JSON."""

import csv
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from io import StringIO
from typing import Any

from openinvest.calc.ledger.instruments import Instrument
from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.trades import scaled_units
from openinvest.formats.brokers.own import COLUMNS, FORMAT, FORMULA, fields_of
from openinvest.model.activity import Action, Activity
from openinvest.model.jsontext import dumps
from openinvest.model.money import ONE, ZERO, plain, tidy
from openinvest.model.state import Entry, MoveKind

_PRICE_DECIMALS = Decimal("1e-10")


def write_csv(activities: Sequence[Activity]) -> str:
    """One row for each activity. No text cell starts a spreadsheet formula."""
    out = StringIO()
    writer = csv.DictWriter(out, COLUMNS)
    writer.writeheader()
    for activity in activities:
        writer.writerow({name: _cell(value) for name, value in fields_of(activity).items()})
    return out.getvalue()


def write_json(activities: Sequence[Activity], base_currency: str, day: date) -> str:
    head = {"format": FORMAT, "version": 1, "as_of": day, "base_currency": base_currency}
    return dumps(head | {"activities": [fields_of(a) for a in activities]}, indent=2) + "\n"


def _cell(value: object) -> str:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, dict | bool):
        return dumps(value)
    if FORMULA.match(str(value)):
        return f"'{value}"
    return str(value)


def write_ghostfolio(
    entries: Sequence[Entry],
    instruments: Mapping[str, Instrument],
    cash: Mapping[str, Decimal],
    base_currency: str,
    now: datetime,
) -> str:
    """Ghostfolio has no splits or cash flows: trades are restated in today's units, and each
    currency's cash is the balance of an account."""
    activities = list(_ghostfolio_activities(entries, instruments))
    labels = sorted({each["accountId"] for each in activities})
    accounts = [(label or "openinvest", base_currency, ZERO) for label in labels]
    accounts += [(f"Cash {code}", code, balance) for code, balance in cash.items() if balance]
    for each in activities:
        each["accountId"] = _account_id(each["accountId"] or "openinvest")
    stamp = f"{now.date()}T00:00:00.000Z"
    listed = [
        {"id": _account_id(name), "name": name, "currency": code, "balance": balance}
        | {"balances": [{"date": stamp, "value": balance}], "platformId": None, "comment": None}
        for name, code, balance in accounts
    ]
    document = {"meta": {"date": stamp, "version": FORMAT}, "accounts": listed}
    return dumps(document | {"activities": activities}, indent=2) + "\n"


def _account_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def _ghostfolio_activities(
    entries: Sequence[Entry], instruments: Mapping[str, Instrument]
) -> Iterator[dict[str, Any]]:
    later: dict[str, Fraction] = {}
    rows: list[dict[str, Any]] = []
    for entry in reversed(entries):
        a = entry.activity
        if a.action is Action.SPLIT and a.ratio:
            later[a.symbol] = later.get(a.symbol, Fraction(1)) * a.ratio
        found = [*_ghostfolio_trades(entry, later), *_ghostfolio_payments(a)]
        for kind, symbol, currency, units, money, fee in reversed(found):
            known = instruments.get(symbol)
            quoted = known and known.proxy_kind == "direct" and known.price_symbol == symbol
            rows.append(
                {
                    "accountId": a.account,
                    "comment": a.note or (narrate(a) if a.action.upper() != kind else None),
                    "currency": currency,
                    "dataSource": "YAHOO"
                    if quoted and kind not in ("FEE", "INTEREST")
                    else "MANUAL",
                    "date": f"{a.day}T00:00:00.000Z",
                    "fee": fee,
                    "quantity": units,
                    "symbol": symbol or kind.capitalize(),
                    "type": kind,
                    "unitPrice": tidy((money / units).quantize(_PRICE_DECIMALS)) if units else ZERO,
                }
            )
    yield from reversed(rows)


_Row = tuple[str, str, str, Decimal, Decimal, Decimal]
"""The type, symbol, currency, quantity, money and fee."""


def _ghostfolio_trades(entry: Entry, later: Mapping[str, Fraction]) -> Iterator[_Row]:
    """Every change in units but a split, at its price or else at its cost."""
    a = entry.activity
    for move in entry.moves:
        if move.units and move.kind is not MoveKind.SCALE:
            traded = a.action in (Action.BUY, Action.SELL)
            money = a.amount if traded else move.proceeds or move.cost or ZERO
            fee = a.fee if traded and not a.fee_currency else ZERO
            units = scaled_units(abs(move.units), later.get(move.symbol, Fraction(1)))
            kind = "BUY" if move.units > 0 else "SELL"
            yield kind, move.symbol, move.currency, units, abs(money), fee


def _ghostfolio_payments(a: Activity) -> Iterator[_Row]:
    """Ghostfolio takes no negative figures, so a reversal changes sides."""
    if a.action in (Action.DIVIDEND, Action.RETURN_OF_CAPITAL, Action.INTEREST) and a.amount > 0:
        kind = "DIVIDEND" if a.symbol and a.action is not Action.INTEREST else "INTEREST"
        yield kind, a.symbol, a.currency, ONE, a.amount, max(a.tax_withheld, ZERO)
    elif a.action in (Action.DIVIDEND, Action.INTEREST) and a.amount:
        yield "FEE", "", a.currency, ZERO, ZERO, abs(a.amount - a.tax_withheld)
    elif a.action in (Action.FEE, Action.TAX) and a.amount < 0:
        yield "INTEREST", "", a.currency, ONE, -a.amount, ZERO
    elif a.action in (Action.FEE, Action.TAX):
        yield "FEE", "", a.currency, ZERO, ZERO, a.amount
    if a.fee and (a.fee_currency or a.action is Action.EXCHANGE):
        yield "FEE", "", a.fee_currency or a.currency, ZERO, ZERO, a.fee
