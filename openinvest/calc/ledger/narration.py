"""An activity in a few plain words."""

from openinvest.calc.ledger.trades import ratio_number
from openinvest.model.activity import BALANCES, INCOME_AND_CHARGES, Action, Activity, Funding
from openinvest.model.money import cash_text, grouped

_FUNDING = {
    Funding.CASH: "",
    Funding.EXTERNAL: ", paid from outside",
    Funding.EXISTING: ", already owned",
}


def narrate(a: Activity) -> str:
    """Such as `buy 10 AAPL at 210 USD`."""
    money = cash_text(abs(a.amount), a.currency)
    if a.action in BALANCES:
        return f"{a.action}: {_stated(a)}"
    if a.action in (Action.BUY, Action.SELL):
        price = money if a.price is None else f"{grouped(a.price)} {a.currency}"
        fee = f", fee {cash_text(a.fee, a.fee_currency or a.currency)}" if a.fee else ""
        word = "for" if a.price is None else "at"
        return f"{a.action} {grouped(a.units)} {a.symbol} {word} {price}{fee}{_FUNDING[a.funding]}"
    if a.action in (*INCOME_AND_CHARGES, Action.RETURN_OF_CAPITAL):
        reversal = "reversal of " if a.amount < 0 else ""
        on = f" on {a.symbol}" if a.symbol else ""
        tax = f", tax {cash_text(abs(a.tax_withheld), a.currency)}" if a.tax_withheld else ""
        return f"{reversal}{a.action.replace('_', ' ')} {money}{on}{tax}"
    moved = f"{grouped(abs(a.units))} {a.symbol}" if a.symbol else money
    return {
        Action.EXCHANGE: f"exchange {money} for {cash_text(a.to_amount, a.to_currency)}",
        Action.SPLIT: f"split {a.symbol} {_terms(a)}",
        Action.GIFT: f"gift of {moved} {'received' if a.units > 0 else 'given'}",
        Action.DELETE_HOLDING: f"delete {a.symbol}",
        Action.RENAME: f"rename {a.symbol} to {a.to_symbol}",
        Action.SPINOFF: f"spin-off of {a.to_symbol} from {a.symbol}, {_terms(a)}",
        Action.MERGER: f"merger of {a.symbol}"
        + (f" into {a.to_symbol}, {_terms(a)}" if a.to_symbol else "")
        + (f", cash {grouped(a.price)} {a.currency} a unit" if a.price else "")
        + (f", cash {money}" if a.amount and not a.price else ""),
        Action.TRANSFER: f"transfer {moved} from {a.account or 'no account'} to {a.to_account}",
        Action.FUND_ORDER_PLACED: f"order {money} of {a.symbol}",
        Action.FUND_ORDER_CONFIRMED: f"confirm {moved} for {money}",
        Action.FUND_ORDER_CANCELLED: f"cancel the order for {money} of {a.symbol}",
        Action.VOID: f"undo {a.voids}",
    }.get(a.action, f"{a.action} {money}")


def cite(a: Activity) -> str:
    """An activity with what is needed to find it in the ledger."""
    return f"{narrate(a)} on {a.day}" + (f" (id {a.id}, ledger line {a.line})" if a.line else "")


def _stated(a: Activity) -> str:
    if a.balance is None:
        return f"{a.symbol} cost {grouped(a.avg_cost or a.amount)} {a.currency} a unit"
    if a.order_id:
        return f"{cash_text(a.balance, a.currency)} on order for {a.symbol}"
    if a.symbol:
        return f"{grouped(a.balance)} {a.symbol} held"
    return f"cash is {cash_text(a.balance, a.currency)}"


def _terms(a: Activity) -> str:
    if a.ratio is None:
        return f"{grouped(a.to_units or a.units)} units"
    if a.ratio.denominator > 100:
        return f"{grouped(ratio_number(a.ratio))} for 1"
    return f"{a.ratio.numerator} for {a.ratio.denominator}"
