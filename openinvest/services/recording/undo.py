"""`undo` and `amend`: rows that void a transaction, so that it is as if it never happened."""

from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any

from openinvest.calc.ledger.narration import cite, narrate
from openinvest.calc.ledger.replay import voided_ids
from openinvest.calc.ledger.row_writer import own_details
from openinvest.calc.ledger.trades import consideration, parse_ratio
from openinvest.model.activity import BALANCES, INCOME_AND_CHARGES, Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import Number, parse_currency, parse_positive
from openinvest.model.options import WriteOptions
from openinvest.services.books import holdings
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.payments import reinvested_units
from openinvest.services.recording.trading import with_fee_rate

_TRADES = (Action.BUY, Action.SELL)
_CASH = (Action.DEPOSIT, Action.WITHDRAW, Action.EXCHANGE, *INCOME_AND_CHARGES)
_CONVERSIONS = (Action.SPINOFF, Action.MERGER)
_APPLIES_TO = {
    "symbol": (*_TRADES, *INCOME_AND_CHARGES, Action.RETURN_OF_CAPITAL, Action.SPLIT, Action.GIFT),
    "units": (*_TRADES, Action.GIFT, Action.TRANSFER, Action.FUND_ORDER_CONFIRMED, *_CONVERSIONS),
    "price": (*_TRADES, Action.GIFT),
    "amount": (*_CASH, Action.RETURN_OF_CAPITAL, Action.MERGER, Action.TRANSFER),
    "currency": (*_TRADES, *_CASH, Action.GIFT),
    "fee": (*_TRADES, Action.EXCHANGE),
    "fee_currency": _TRADES,
    "accrued": _TRADES,
    "tax_withheld": (Action.DIVIDEND, Action.INTEREST),
    "ratio": (Action.SPLIT, Action.SPINOFF, Action.MERGER),
    "to_currency": (Action.EXCHANGE,),
    "to_amount": (Action.EXCHANGE,),
}
_SMALL_CORRECTION = Decimal("1.05")
_MAY_BE_ZERO = ("fee", "accrued", "tax_withheld")
_NOT_CARRIED = ("idempotency_key", "risk", "ledger_only", "estimated")


@dataclass(frozen=True, slots=True, kw_only=True)
class Amendment:
    """The fields to change; None keeps one. The options give a new date, note or account."""

    symbol: str | None = None
    units: Number | None = None
    price: Number | None = None
    amount: Number | None = None
    currency: str | None = None
    fee: Number | None = None
    fee_currency: str | None = None
    accrued: Number | None = None
    tax_withheld: Number | None = None
    ratio: Number | None = None
    to_currency: str | None = None
    to_amount: Number | None = None


def undo(
    workspace: Workspace, transaction_id: str | None = None, options: WriteOptions | None = None
) -> Receipt:
    """Void a transaction: by default the latest that stands, hand edits and undos aside."""

    def change(tx: Transaction) -> None:
        rows = _standing(tx, transaction_id) if transaction_id else _latest(tx)
        _void(tx, rows)
        shown = next((a for a in rows if a.action is not Action.VOID), rows[0])
        more = f", and {len(rows) - 1:,} more rows" if len(rows) > 1 else ""
        tx.summary = f"undo {narrate(shown)} on {shown.day}{more}"
        tx.facts = {"action": Action.VOID, "voided": rows[0].transaction_id, "rows": len(rows)}

    return PortfolioManager(workspace).book(
        {"action": "undo", "id": transaction_id}, options, change
    )


def amend(
    workspace: Workspace,
    transaction_id: str,
    changes: Amendment,
    options: WriteOptions | None = None,
) -> Receipt:
    """Replace a transaction by a corrected copy, which keeps its place within its day.

    In a transaction of several rows, `ID.3` names the third. A changed buy goes through the gate.
    """
    fields = {name: _parsed(name, new) for name, new in asdict(changes).items() if new is not None}

    if "price" in fields:
        fields["price"] /= holdings.quoted_in(changes.currency)[1]
    elif changes.currency:
        parse_currency(changes.currency)  # pence make sense only with a price

    def change(tx: Transaction) -> None:
        rows = _standing(tx, transaction_id)
        voids = [a for a in rows if a.action is Action.VOID]
        kept = [a for a in rows if a.action is not Action.VOID]
        named = next((a for a in kept if a.id == transaction_id.strip()), None)
        target = named or next(iter(kept), None)
        if target is None or target.action in BALANCES:
            hint = "Undo it instead, or edit portfolio.md."
            raise InvestError(f"{cite(target or rows[0])} cannot be amended", hint)
        new = _amended(tx, target, fields)
        if new == target:
            raise InvestError("that changes nothing", "Name what to change, such as --price 201.")
        _void(tx, rows)
        for void in voids:
            _add_copy(tx, void)
        for old in kept:
            copy = new if old is target else _following(old, target, new, len(kept))
            added = _add_copy(tx, copy)
            if old is not target and copy.day != old.day:
                hint = f"If the price was different that day, run `amend {added.id} --price`."
                tx.problems.append(Problem("kept_price", f"{narrate(copy)} keeps its price", hint))
            if (reason := _override_that_stands(old, copy)) and not tx.options.override:
                tx.options = replace(tx.options, override=reason)
            elif not _adds_risk(old, copy):
                tx.assess_only.add(added.id)
        tx.summary = f"amend {narrate(target)} to {narrate(new)}"
        tx.facts = {"action": "amend", "voided": target.transaction_id}

    request = {"action": "amend", "id": transaction_id, **fields}
    return PortfolioManager(workspace).book(request, options, change)


def _standing(tx: Transaction, given: str) -> list[Activity]:
    activities = tx.books.ledger.activities
    wanted = given.strip().partition(".")[0]
    rows = [a for a in activities if a.transaction_id == wanted]
    if not rows:
        raise InvestError(
            f"there is no transaction {given!r}", "`openinvest history` shows the ids."
        )
    if wanted in (voided := voided_ids(activities)):
        by = next(a for a in activities if a.voids == wanted and a.transaction_id not in voided)
        hint = f"To change that, undo or amend {by.transaction_id}."
        raise InvestError(f"{cite(rows[0])} is already undone or amended", hint)
    return rows


def _latest(tx: Transaction) -> list[Activity]:
    activities = tx.books.ledger.activities
    voided = voided_ids(activities)
    for a in reversed(activities):
        if a.action not in (*BALANCES, Action.VOID) and a.transaction_id not in voided:
            return _standing(tx, a.id)
    raise InvestError("there is nothing to undo", "To take back a hand edit, give its id.")


def _void(tx: Transaction, rows: list[Activity]) -> None:
    shown = next((a for a in rows if a.action is not Action.VOID), rows[0])
    today = tx.before.today
    voids = rows[0].transaction_id
    tx.add(Activity(Action.VOID, today, shown.currency, shown.symbol, voids=voids))


def _add_copy(tx: Transaction, a: Activity) -> Activity:
    details = {key: value for key, value in own_details(a).items() if key not in _NOT_CARRIED}
    return tx.add(replace(a, replaces=a.id, details=details), as_is=True)


def _parsed(name: str, value: Any) -> Any:
    if name == "symbol":
        return holdings.holding_symbol(value)
    if name.endswith("currency"):
        if name == "currency":
            return holdings.quoted_in(value)[0]
        return parse_currency(value)
    if name == "ratio":
        return parse_ratio(value)
    return parse_positive(value, name.replace("_", " "), or_zero=name in _MAY_BE_ZERO)


def _amended(tx: Transaction, old: Activity, fields: dict[str, Any]) -> Activity:
    for name in fields:
        if old.action not in _APPLIES_TO[name]:
            hint = "Undo it and record it again instead."
            raise InvestError(f"{cite(old)} has no {name.replace('_', ' ')} to amend", hint)
    signed = {name: -fields[name] for name in ("amount", "tax_withheld") if name in fields}
    fields = fields | (signed if old.amount < 0 else {})
    fields |= {"units": -fields["units"]} if old.units < 0 and "units" in fields else {}
    fields |= {"to_units": None} if "ratio" in fields else {}
    if old.action in _CONVERSIONS:
        fields |= {"to_units": fields.pop("units"), "ratio": None} if "units" in fields else {}
        fields |= {"price": None} if "amount" in fields else {}
    options = tx.options
    new = replace(old, **fields, day=tx.day if options.trade_date else old.day)
    new = replace(
        new, note=options.note or old.note, account=options.account.strip() or old.account
    )
    if abs(new.tax_withheld) > abs(new.amount) or (
        new.to_currency and new.to_currency == new.currency
    ):
        raise InvestError(f"{narrate(new)} cannot be right", "Check the figures and currencies.")
    if new.day != old.day and new.action is Action.FUND_ORDER_PLACED:
        raise InvestError("an order's day decides its NAV", "Undo it and place it again instead.")
    if new.action not in _TRADES:
        return new
    if fields.keys() & {"symbol", "currency"}:
        holdings.require_counted(tx, new.symbol)
        holdings.require_gold_in_grams(new.symbol, new.currency, None)
    if old.source == "drip" and new.price and fields.keys() == {"price"}:
        return replace(new, units=reinvested_units(new.amount, new.price))
    if new.price is not None and fields.keys() & {"units", "price", "currency"}:
        face = new.percent_of_face
        new = replace(
            new, amount=consideration(new.units, new.price, new.currency, percent_of_face=face)
        )
    refix = fields.keys() & {"fee", "fee_currency", "currency"} or new.day != old.day
    if refix:
        return with_fee_rate(tx, new)
    return new


def _following(row: Activity, old: Activity, new: Activity, size: int) -> Activity:
    """A reinvestment follows its dividend. Any other row of the transaction stays as it was."""
    if size != 2 or row.source != "drip" or old.action is not Action.DIVIDEND or not row.price:
        return row
    cash = new.amount - new.tax_withheld
    moved = replace(row, day=new.day, symbol=new.symbol, currency=new.currency, account=new.account)
    return replace(moved, amount=cash, units=reinvested_units(cash, row.price))


def _override_that_stands(old: Activity, new: Activity) -> str | None:
    """The reason that a buy was booked with still covers it after a small correction."""
    risk = old.details.get("risk")
    small = new.amount <= old.amount * _SMALL_CORRECTION
    covered = small and not _adds_risk(old, replace(new, amount=old.amount))
    if covered and isinstance(risk, dict):
        return risk.get("override")
    return None


def _adds_risk(old: Activity, new: Activity) -> bool:
    return (old.symbol, old.day, old.currency) != (new.symbol, new.day, new.currency) or (
        new.units > old.units or new.amount > old.amount
    )
