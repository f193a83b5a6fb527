"""How far the data behind a decision can be trusted."""

from collections.abc import Iterator

from openinvest.risk.case import Asset, Case, DataGap
from openinvest.risk.portfolio import Move
from openinvest.risk.result import DataQuality

SHORT_HISTORY = 60
"""Fewer daily prices than this in a year are too few to lean on."""


def data_gaps(move: Move) -> tuple[DataGap, ...]:
    """The gaps in what is known of the assets that the move keeps or buys."""
    case = move.board.case
    gaps = list(case.gaps)
    kept = [i for i, weight in enumerate(move.after.weights) if weight > 0 or i in move.bought]
    for i in kept:
        gaps += _of_asset(case.assets[i], case)
    gaps += _unshared(case, [i for i in kept if case.assets[i].volatility is not None])
    if case.positions_day and (age := (case.day - case.positions_day).days) > case.stale_days:
        message = f"The current positions date from {case.positions_day}, {age} days earlier."
        gaps.append(DataGap("stale_positions", message))
    if lacks_size(move):
        message = (
            "The portfolio's size is unknown: record a deposit, or give `aum` in an intent file."
        )
        gaps.append(DataGap("unknown_size", message))
    return (*gaps, *(case.review.data_gaps if case.review else ()))


def lacks_size(move: Move) -> bool:
    """Whether weights cannot be checked against a day's trading for want of a total."""
    board = move.board
    if board.case.order or board.case.total:
        return False
    traded = move.bought + move.sold
    return any(board.assets[i].on_exchange and board.limit("max_adv_ratio", i) for i in traded)


def is_blind(move: Move) -> bool:
    """Whether weights are proposed with no market data for any of them. An order only warns."""
    board = move.board
    if board.case.order or not move.bought:
        return False
    return not any(a.sessions for a, w in zip(board.assets, move.after.weights, strict=True) if w)


def data_quality(move: Move, gaps: tuple[DataGap, ...]) -> DataQuality:
    if is_blind(move):
        return "blocked"
    if gaps:
        return "degraded"
    return "ok"


def _of_asset(asset: Asset, case: Case) -> Iterator[DataGap]:
    symbol = asset.symbol
    if asset.price_day is None and not asset.sessions and not asset.weight:
        yield DataGap("unknown_symbol", f"No price of {symbol} is stored.", symbol)
    elif not asset.sessions:
        yield DataGap("missing_history", f"{symbol} has no price history in {case.base}.", symbol)
    elif asset.sessions < SHORT_HISTORY:
        days = f"{asset.sessions} day{'s' * (asset.sessions > 1)}"
        yield DataGap("short_history", f"{symbol} has only {days} of prices.", symbol)
    if asset.price_day and (age := (case.day - asset.price_day).days) > case.stale_days:
        message = f"{symbol}'s last price is from {asset.price_day}, {age} days earlier."
        yield DataGap("stale_price", message, symbol)


def _unshared(case: Case, indexes: list[int]) -> Iterator[DataGap]:
    for i in indexes:
        asset = case.assets[i]
        apart = [
            j for j in indexes if j < len(asset.correlations) and asset.correlations[j] is None
        ]
        if apart:
            others = ", ".join(case.assets[j].symbol for j in apart)
            message = f"{asset.symbol} shares too few days with {others}: taken to move as one."
            yield DataGap("no_common_history", message, asset.symbol)
