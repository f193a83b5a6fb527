"""Ways out of a refusal. Each is checked again, as weights and as whole lots."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

import numpy as np

from openinvest.model.market import Floats
from openinvest.model.messages import Message, listed
from openinvest.model.money import ZERO, cash_text, grouped, round_cash, rounded
from openinvest.risk.case import Asset, Order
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
    """Suggest the order cut to `units`, or holding still when that is none."""
    board = refused.board
    if not units:
        lot = board.assets[refused.bought[0]].lot
        return _hold(refused, board.buying(order, min(lot, order.units)))
    move = board.buying(order, units)
    cost = cash_text(units * order.price, order.currency)
    value = None
    if order.rate:
        value = round_cash(rounded(move.traded.sum(), 8), board.case.base)
    if order.by_amount:
        summary = Message("Buy at most {cost} of {symbol}.", cost=cost, symbol=order.symbol)
        trade = Trade(order.symbol, "buy", None, value)
    else:
        summary = Message(
            "Buy at most {units} {symbol} ({cost}).",
            units=grouped(units),
            symbol=order.symbol,
            cost=cost,
        )
        trade = Trade(order.symbol, "buy", units, value)
    weights = {}
    if move.weighed:
        weights = _named(board, _floored(move.after.weights))
    return Suggestion("reduce_order", summary, decide(move), weights, (trade,))


def other_weights(refused: Move) -> tuple[Suggestion, ...]:
    """Suggest the nearest portfolio that is allowed, then one within every warning level too."""
    board = refused.board
    allowed = _solve(refused, Decision.RESTRICT, Message("The nearest portfolio that is allowed."))
    if allowed is None:
        step = refused.change * _WORTH_TRADING / np.abs(refused.change).max()
        return (_hold(refused, board.moving_to(refused.before.weights + step)),)
    if is_allowed(board.moving_to(board.vector(allowed.target_weights)), Decision.WARN):
        return (allowed,)
    summary = Message("The nearest that also stays within every warning level.")
    quiet = _solve(refused, Decision.WARN, summary)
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
    """Yield lines to search, best first, each from an allowed portfolio toward a wanted one.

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
    """Find how much of the way from `start` to `end` all the limits allow, linear or not."""

    def allowed(share: float) -> bool:
        return is_allowed(board.moving_to(start + share * (end - start)), severity)

    if allowed(1):
        return 1.0
    low = 0.0
    high = 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if allowed(middle):
            low = middle
        else:
            high = middle
    return low


def _trades(move: Move) -> tuple[tuple[Trade, ...], Move]:
    """Put a move in whole lots: its trades, sales first, and the move that they really make."""
    board = move.board
    total = board.case.total
    weights = move.after.weights.copy()
    sides: list[tuple[int, Literal["buy", "sell"]]] = [(i, "sell") for i in move.sold]
    sides += [(i, "buy") for i in move.bought]
    trades = []
    for i, side in sides:
        asset = board.assets[i]
        units = None
        value = abs(float(move.traded[i]))
        if total and asset.price:
            if side == "sell":
                wanted = max(value - UNCHANGED * total, 0) / asset.price
                units = _units_to_sell(asset, wanted, sells_out=not weights[i])
                left = asset.weight - float(units) * asset.price / total
            else:
                units = whole_lots(value / asset.price, asset.lot)
                left = asset.weight + float(units) * asset.price / total
            value = float(units) * asset.price
            weights[i] = left if left > 1e-9 and weights[i] else 0
        money = None
        if total:
            money = round_cash(rounded(value, 8), board.case.base)
        if units != ZERO:
            trades.append(Trade(asset.symbol, side, units, money))
    return tuple(trades), board.moving_to(weights)


def _units_to_sell(asset: Asset, wanted: float, *, sells_out: bool) -> Decimal:
    """Round a sale up to whole lots, so that it pays for the buys, but not past what is held."""
    units = whole_lots(wanted, asset.lot, up=True)
    if not asset.units:
        return units
    if sells_out:
        return asset.units
    return min(units, asset.units)


def _hold(refused: Move, first_step: Move) -> Suggestion:
    """Suggest holding still. Names the rules that refuse even the first step, else the move."""
    board = refused.board
    against = [*breaches(first_step)] or [*breaches(refused)]
    conflicts = tuple(dict.fromkeys(finding.rule_id for finding in against))
    summary = Message("No part of this is allowed by {rules}.", rules=_all_of(conflicts))
    still = board.moving_to(board.current.weights)
    weights = {}
    if board.case.total != 0:
        weights = _named(board, _floored(still.after.weights))
    return Suggestion("hold", summary, decide(still), weights, conflicts=conflicts)


def _all_of(names: tuple[str, ...]) -> str:
    if len(names) < 2:
        return listed(names)
    return Message("{first} and {last}", first=listed(names[:-1]), last=names[-1])


def _floored(weights: Floats) -> Floats:
    """Round down to six decimals, so that writing a weight out never takes it past a limit."""
    return np.asarray(np.floor(weights * 1e6 + 1e-4) / 1e6)


def _named(board: Board, weights: Floats) -> dict[str, float]:
    named = {symbol: float(w) for symbol, w in zip(board.symbols, weights, strict=True) if w > 0}
    cash = round(1 - sum(named.values()), 6)
    if cash:
        named[CASH] = cash
    return named
