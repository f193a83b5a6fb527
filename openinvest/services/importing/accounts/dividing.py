"""Rewriting a history so that some of its accounts can stand without the others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import localcontext

from openinvest.calc.ledger.routing import Router
from openinvest.model.accounts import UNDECLARED, Accounts
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.money import EXACT, round_price, rounded
from openinvest.model.state import Entry, Position

DIVISIBLE = frozenset(
    (*BALANCES, Action.MERGER, Action.SPINOFF, Action.DELETE_HOLDING, Action.RETURN_OF_CAPITAL)
)
"""The actions on a whole holding that can be told as one row for each account."""
OF_EVERY_HOLDER = (Action.SPLIT, Action.RENAME)
_COST_PLACES = 12
_NO_ACCOUNT = "(no account)"
_ACROSS = "Transfer between {} and {}"


def own_rows(router: Router, a: Activity) -> list[Activity]:
    """Tell an activity that is about to be applied as a row for each account that it acts on."""
    if a.action not in DIVISIBLE or a.account_only or a.order_id:
        return [a]
    return [_for(router, name, step) for name, step in router.steps(a)]


def standing_alone(
    activities: Sequence[Activity], accounts: Accounts, names: Collection[str]
) -> list[Activity]:
    """Give rows that make the same books for the accounts in `names`, with no other account.

    `activities` are in the order applied. A transfer across the edge becomes money or units in or
    out, at the cost that they carry. A cost that a pool got from another account is stated.
    """
    whole = Router(accounts)
    alone = Router(accounts)
    kept: list[Activity] = []
    with localcontext(EXACT):
        for a in activities:
            divided = own_rows(whole, a)
            parts = whole.apply(a)
            within = [part for part in parts if part.account in names]
            if not within:
                rows = []
            elif a.action in DIVISIBLE and not a.order_id:
                rows = [row for row in divided if accounts.name_of(row.account) in names]
            elif a.action is Action.TRANSFER and len(within) < len(parts):
                rows = [_across_the_edge(within[0], whole, arrives=within[0] is parts[-1])]
            elif a.action in OF_EVERY_HOLDER or a.order_id:
                rows = [replace(a, account=_label(whole, within[0].account))]
            else:
                rows = [a]
            for row in rows:
                alone.apply(row)
            kept += rows
            for symbol in dict.fromkeys(move.symbol for part in parts for move in part.moves):
                kept += _costs_restated(a, symbol, whole, alone, names)
    return kept


def _for(router: Router, name: str, a: Activity) -> Activity:
    return replace(a, account=_label(router, name), account_only=True)


def _label(router: Router, name: str) -> str:
    """Give a label that leads to an account's books, or to those of no declared account."""
    if name == UNDECLARED and router.accounts.find(""):
        return _NO_ACCOUNT
    return name


def _across_the_edge(part: Entry, router: Router, *, arrives: bool) -> Activity:
    """Tell one side of a transfer as money or units that came in or went out."""
    a = part.activity
    note = a.note or _ACROSS.format(a.account or _NO_ACCOUNT, a.to_account or _NO_ACCOUNT)
    row = Activity(Action.WITHDRAW, a.day, a.currency, account=part.account, note=note)
    row = replace(row, source=a.source, id=a.id)
    if not a.symbol and arrives:
        return replace(row, action=Action.DEPOSIT, amount=a.amount)
    if not a.symbol:
        return replace(row, amount=a.amount)
    position = router.states[part.account].positions[a.symbol]
    row = replace(row, action=Action.GIFT, symbol=a.symbol, units=a.units)
    row = replace(row, currency=position.currency, percent_of_face=position.percent_of_face)
    cost = part.moves[0].cost
    if not arrives:
        return replace(row, units=-a.units)
    if not cost:
        return replace(row, price=cost)
    price = round_price(cost / a.units / position.scale)
    amount = rounded(cost, _COST_PLACES).normalize()
    return replace(row, action=Action.BUY, funding=Funding.EXISTING, price=price, amount=amount)


def _costs_restated(
    a: Activity, symbol: str, whole: Router, alone: Router, names: Collection[str]
) -> Iterator[Activity]:
    """State the cost of a pooled holding wherever an account that is left out has changed it."""
    for name in (each.name for each in whole.accounts if each.pool and each.name in names):
        true = whole.states[name].positions.get(symbol)
        found = alone.states[name].positions.get(symbol)
        if not true or not found or true.avg_cost is None or _costs_agree(true, found):
            continue
        row = Activity(
            Action.CORRECTION,
            a.day,
            true.currency,
            symbol,
            percent_of_face=true.percent_of_face,
            avg_cost=rounded(true.avg_cost, _COST_PLACES).normalize(),
            account=name,
            source=a.source,
            note="The average cost of the pool",
            id=a.id,
            account_only=True,
        )
        alone.apply(row)
        yield row


def _costs_agree(one: Position, other: Position) -> bool:
    if one.avg_cost is None or other.avg_cost is None:
        return False
    return not rounded(one.avg_cost - other.avg_cost, _COST_PLACES - 2)
