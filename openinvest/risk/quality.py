"""How far the data behind a decision can be trusted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from openinvest.calc.prices.staleness import age_in_days, is_stale
from openinvest.model.messages import Counted, Message, listed
from openinvest.risk.case import Asset, Case, DataGap, PartQuality, Review
from openinvest.risk.portfolio import Move
from openinvest.risk.result import DataQuality

SHORT_HISTORY = 60
"""Fewer daily prices than this in a year are too few to lean on."""
_OF_POSITIONS = (
    "stale_positions", "unknown_size", "negative_total", "unrecorded_split", "unrecorded_spinoff",
)  # fmt: skip


def data_gaps(move: Move) -> tuple[DataGap, ...]:
    """List the gaps in what is known of the assets that the move keeps or buys."""
    review = move.board.case.review or Review()
    return (*_own_gaps(move), *review.data_gaps)


def quality_by_part(move: Move) -> dict[str, PartQuality]:
    """Grade the market data, the macro series, the policies and the positions, each by itself."""
    case = move.board.case
    codes = [gap.code for gap in _own_gaps(move)]
    price_days = [day for i in _kept(move) if (day := case.assets[i].price_day)]
    oldest = min(price_days, default=None)
    market = part_quality(
        (code for code in codes if code not in _OF_POSITIONS),
        oldest,
        case.day,
        stale="stale_price" in codes or "stale_rate" in codes,
    )
    if is_blind(move):
        market = replace(market, status="blocked")
    positions = part_quality(
        (code for code in codes if code in _OF_POSITIONS),
        case.positions_day or case.day,
        case.day,
        stale="stale_positions" in codes,
    )
    reviewed = (case.review or Review()).quality
    return {
        "market": market,
        "macro": reviewed.get("macro", PartQuality()),
        "compliance": reviewed.get("compliance", PartQuality()),
        "positions": positions,
    }


def part_quality(
    gaps: Iterable[str], as_of: date | None, day: date, *, stale: bool = False
) -> PartQuality:
    """Grade one part of the data on `day`, from its gaps' codes and the date that it is of."""
    part = PartQuality("ok", gaps=tuple(dict.fromkeys(gaps)))
    if part.gaps:
        part = replace(part, status="degraded")
    if as_of is None:
        return part
    part = replace(part, as_of=as_of, age_days=age_in_days(as_of, day))
    return replace(part, freshness="stale" if stale else "fresh")


def _kept(move: Move) -> list[int]:
    return [i for i, weight in enumerate(move.after.weights) if weight > 0 or i in move.bought]


def _own_gaps(move: Move) -> list[DataGap]:
    case = move.board.case
    gaps = list(case.gaps)
    kept = _kept(move)
    for i in kept:
        gaps += _of_asset(case.assets[i], case, on_plan=move.after.is_on_plan(i))
    gaps += _unshared(case, [i for i in kept if case.assets[i].volatility is not None])
    if case.positions_day and is_stale(case.positions_day, case.day, case.stale_days):
        age = age_in_days(case.positions_day, case.day)
        message = Message(
            "The current positions date from {day}, {age} days earlier.",
            day=case.positions_day,
            age=age,
        )
        gaps.append(DataGap("stale_positions", message))
    if lacks_size(move):
        message = Message(
            "The portfolio's size is unknown: record a deposit, or give `aum` in an intent file."
        )
        gaps.append(DataGap("unknown_size", message))
    return gaps


def lacks_size(move: Move) -> bool:
    """Tell whether weights cannot be checked against a day's trading for want of a total."""
    board = move.board
    if board.case.order or board.case.total:
        return False
    traded = move.bought + move.sold
    return any(board.assets[i].on_exchange and board.limit("max_adv_ratio", i) for i in traded)


def is_blind(move: Move) -> bool:
    """Tell whether weights are proposed with no market data for any. An order only warns."""
    board = move.board
    if board.case.order or not move.bought:
        return False
    proposed = zip(board.assets, move.after.weights, strict=True)
    return not any(asset.sessions for asset, weight in proposed if weight)


def data_quality(move: Move, gaps: tuple[DataGap, ...]) -> DataQuality:
    """Grade the data behind a move, given its gaps."""
    if is_blind(move):
        return "blocked"
    if gaps:
        return "degraded"
    return "ok"


def _of_asset(asset: Asset, case: Case, *, on_plan: bool) -> Iterator[DataGap]:
    """Yield an asset's gaps. For a broad fund `on_plan`, any history with a volatility will do."""
    symbol = asset.symbol
    short_will_do = on_plan and asset.volatility is not None
    priced_that_day = asset.price_day == case.day and asset.price is not None
    lacks_earlier_price = asset.price_day is None or priced_that_day
    message: str
    if lacks_earlier_price and not asset.sessions and not asset.weight:
        message = Message(
            "No price of {symbol} before {day} is stored.", symbol=symbol, day=case.day
        )
        yield DataGap("unknown_symbol", message, symbol)
    elif not asset.sessions:
        message = Message("{symbol} has no price history in {base}.", symbol=symbol, base=case.base)
        yield DataGap("missing_history", message, symbol)
    elif asset.sessions < SHORT_HISTORY and not short_will_do:
        message = Counted(
            "{symbol} has only {count} day of prices.",
            "{symbol} has only {count} days of prices.",
            asset.sessions,
            symbol=symbol,
        )
        yield DataGap("short_history", message, symbol)
    if asset.price_day and is_stale(asset.price_day, case.day, case.stale_days):
        age = age_in_days(asset.price_day, case.day)
        message = Message(
            "{symbol}'s last price is from {day}, {age} days earlier.",
            symbol=symbol,
            day=asset.price_day,
            age=age,
        )
        yield DataGap("stale_price", message, symbol)


def _unshared(case: Case, indexes: list[int]) -> Iterator[DataGap]:
    for i in indexes:
        asset = case.assets[i]
        apart = [
            j for j in indexes if j < len(asset.correlations) and asset.correlations[j] is None
        ]
        if apart:
            message = Message(
                "{symbol} shares too few days with {others}: taken to move as one.",
                symbol=asset.symbol,
                others=listed(case.assets[j].symbol for j in apart),
            )
            yield DataGap("no_common_history", message, asset.symbol)
