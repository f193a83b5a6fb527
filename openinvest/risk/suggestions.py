"""Ways out of a refusal. Each is checked again, as weights and as whole lots."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from openinvest.model.market import Floats
from openinvest.model.money import ZERO, cash_text, grouped, round_cash, rounded
from openinvest.risk.case import Order
from openinvest.risk.constraints import breaches, decide, is_allowed
from openinvest.risk.lots import whole_lots
from openinvest.risk.portfolio import UNCHANGED, Board, Move
from openinvest.risk.result import Suggestion, Trade
from openinvest.risk.rules import Decision
from openinvest.risk.solver import bounds_at, cap_and_redistribute, nearest
from openinvest.risk.spelling import CASH

_HALVINGS = 20
_WORTH_TRADING = 1e-4
_MARGINS = (1, 0.999, 0.995, 0.98, 0.95, 0.9, 0.75, 0.5)


def smaller_order(refused: Move, order: Order, units: Decimal) -> Suggestion:
    """The order cut to `units`, or holding still when that is none."""
    board = refused.board
    if not units:
        lot = board.assets[refused.bought[0]].lot
        return _hold(refused, board.buying(order, min(lot, order.units)))
    move = board.buying(order, units)
    cost = cash_text(units * order.price, order.currency)
    size = (
        f"{cost} of {order.symbol}"
        if order.by_amount
        else f"{grouped(units)} {order.symbol} ({cost})"
    )
    value = round_cash(rounded(move.traded.sum(), 8), board.case.base) if order.rate else None
    trade = Trade(order.symbol, "buy", None if order.by_amount else units, value)
    weights = _named(board, _floored(move.after.weights)) if move.weighed else {}
    return Suggestion("reduce_order", f"Buy at most {size}.", decide(move), weights, (trade,))


def other_weights(refused: Move) -> tuple[Suggestion, ...]:
    """The nearest portfolio that is allowed, then any other within every warning level too."""
    allowed = _solve(refused, Decision.RESTRICT, "The nearest portfolio that is allowed.")
    if allowed is None:
        step = refused.change * _WORTH_TRADING / np.abs(refused.change).max()
        return (_hold(refused, refused.board.moving_to(refused.before.weights + step)),)
    if is_allowed(
        refused.board.moving_to(refused.board.vector(allowed.target_weights)), Decision.WARN
    ):
        return (allowed,)
    quiet = _solve(
        refused, Decision.WARN, "The nearest that also stays within every warning level."
    )
    if quiet:
        return (allowed, quiet)
    return (allowed,)


def _solve(refused: Move, severity: Decision, summary: str) -> Suggestion | None:
    board = refused.board
    for method, start, end in _routes(board, refused.after.weights, severity):
        reach = _furthest(board, start, end, severity)
        for margin in _MARGINS:
            weights = _floored(start + reach * margin * (end - start))
            move = board.moving_to(weights)
            if np.abs(move.change).max() < _WORTH_TRADING:
                break
            trades, in_lots = _trades(move)
            if is_allowed(move, severity) and is_allowed(in_lots, severity):
                named = _named(board, weights)
                return Suggestion("rebalance", summary, decide(move), named, trades, method)
    return None


def _routes(
    board: Board, target: Floats, severity: Decision
) -> Iterator[tuple[str, Floats, Floats]]:
    """Lines to search, best first, each from a portfolio that is allowed toward one that is wanted.

    The later ones make the sales in full, since a sale is never refused.
    """
    current = board.current.weights
    bounds = bounds_at(board, severity)
    if (solved := nearest(board, target, bounds)) is not None:
        yield "linear_program", current, solved
    capped = cap_and_redistribute(target, bounds)
    sold = np.minimum(current, capped)
    yield "cap_and_redistribute", sold, capped
    yield "cap_and_redistribute", sold, np.where(board.broad, np.minimum(capped, target), sold)


def _furthest(board: Board, start: Floats, end: Floats, severity: Decision) -> float:
    """How much of the way from `start` to `end` the limits allow, the non-linear ones included."""

    def allowed(share: float) -> bool:
        return is_allowed(board.moving_to(start + share * (end - start)), severity)

    if allowed(1):
        return 1.0
    low = 0.0
    high = 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if allowed(middle) else (low, middle)
    return low


def _trades(move: Move) -> tuple[tuple[Trade, ...], Move]:
    """Sales, rounded up so that they pay for the buys, then buys, rounded down; and their move."""
    board = move.board
    total = move.board.case.total
    weights = move.after.weights.copy()
    trades = []
    for i in move.sold + move.bought:
        asset = board.assets[i]
        selling = i in move.sold
        units = None
        value = abs(float(move.traded[i]))
        if total and asset.price:
            slack = UNCHANGED * total if selling else 0
            units = whole_lots(max(value - slack, 0) / asset.price, asset.lot, up=selling)
            if selling and asset.units:
                units = min(units, asset.units) if weights[i] else asset.units
            value = float(units) * asset.price
            left = asset.weight + (-value if selling else value) / total
            weights[i] = left if left > 1e-9 and weights[i] else 0
        if units != ZERO:
            money = round_cash(rounded(value, 8), board.case.base) if total else None
            trades.append(Trade(asset.symbol, "sell" if selling else "buy", units, money))
    return tuple(trades), board.moving_to(weights)


def _hold(refused: Move, first_step: Move) -> Suggestion:
    """Holding still, and the rules that refuse even the first step, else the whole move."""
    board = refused.board
    against = [*breaches(first_step)] or [*breaches(refused)]
    conflicts = tuple(dict.fromkeys(finding.rule_id for finding in against))
    summary = f"No part of this is allowed by {' and '.join(conflicts)}."
    still = board.moving_to(board.current.weights)
    weights = _named(board, _floored(still.after.weights)) if board.case.total != 0 else {}
    return Suggestion("hold", summary, decide(still), weights, conflicts=conflicts)


def _floored(weights: Floats) -> Floats:
    """Six decimals, rounded down, so that writing a weight out never takes it past a limit."""
    return np.asarray(np.floor(weights * 1e6 + 1e-4) / 1e6)


def _named(board: Board, weights: Floats) -> dict[str, float]:
    named = {symbol: float(w) for symbol, w in zip(board.symbols, weights, strict=True) if w > 0}
    cash = round(1 - sum(named.values()), 6)
    return named | ({CASH: cash} if cash else {})
