"""The one place that decides whether money crossed the boundary of what is measured."""

from decimal import Decimal

from openinvest.calc.ledger.trades import trade_total
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.state import Entry

_EXTERNAL = frozenset({Action.DEPOSIT, Action.WITHDRAW, Action.GIFT, Action.DELETE_HOLDING})


def is_external(a: Activity) -> bool:
    """Tell whether value came in or went out. Income, charges and trades for cash are internal."""
    if a.action is Action.BUY:
        return a.funding is not Funding.CASH
    if a.action in BALANCES:
        return a.balance is not None
    return a.action in _EXTERNAL


def crosses_the_edge(entry: Entry) -> bool:
    """Tell whether an entry is a flow for the accounts that it was added up for.

    A transfer between two of them has no effect. One with an effect has its other side elsewhere.
    """
    if entry.activity.action is Action.TRANSFER:
        return bool(entry.cash or entry.moves)
    return is_external(entry.activity)


def paid_from_outside(a: Activity) -> list[tuple[str, Decimal]] | None:
    """List the money behind an externally paid buy. Any other outside flow is at market value."""
    if a.action is not Action.BUY or a.funding is not Funding.EXTERNAL:
        return None
    paid = [(a.currency, trade_total(a))]
    if a.fee_currency:
        paid.append((a.fee_currency, a.fee))
    return paid
