"""The largest order that would be allowed."""

from collections.abc import Callable
from decimal import Decimal

from openinvest.model.activity import Funding
from openinvest.model.money import EXACT, MAX_AMOUNT, ZERO, tidy
from openinvest.risk.case import Order
from openinvest.risk.constraints import is_allowed
from openinvest.risk.portfolio import Board


def largest_order(board: Board, order: Order) -> Decimal | None:
    """Find the units that are allowed and affordable, where one lot more is not.

    None means that nothing bounds the order. The search runs the rules themselves: upward from an
    allowed order, downward from a refused one.
    """
    lot = board.assets[board.symbols.index(order.symbol)].lot
    fits = is_allowed(board.buying(order, order.units))
    if not order.price:
        return None if fits else ZERO

    def allowed(lots: int) -> bool:
        return is_allowed(board.buying(order, lots * lot))

    paid_from_cash = order.funding is Funding.CASH and order.cash is not None
    budget = MAX_AMOUNT
    if paid_from_cash:
        budget = max((order.cash or ZERO) - order.costs, ZERO)
    affordable = int(EXACT.divide_int(budget, EXACT.multiply(order.price, lot)))
    if fits and not paid_from_cash and allowed(affordable):
        return None
    asked = min(int(EXACT.divide_int(order.units, lot)), affordable)
    if fits:
        lots = _last_allowed(allowed, asked, affordable)
        units = EXACT.multiply(lots, lot)
        if order.units * order.price <= budget:
            units = max(units, order.units)  # what was asked need not be whole lots
        return tidy(units)
    lots = _last_allowed(allowed, 0, asked)
    return tidy(EXACT.multiply(lots, lot))


def _last_allowed(allowed: Callable[[int], bool], least: int, most: int) -> int:
    """Search by halves for the most lots allowed, taking `least` to be."""
    if most > 0 and allowed(most):
        return most
    low = least
    high = most + 1
    while high - low > 1:
        middle = (low + high) // 2
        if allowed(middle):
            low = middle
        else:
            high = middle
    return low
