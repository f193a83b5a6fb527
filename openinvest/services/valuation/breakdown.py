"""`performance --by`: the same returns for each holding, month or year."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from openinvest.calc.prices.series import Series
from openinvest.calc.valuation.holding_tracks import holding_tracks
from openinvest.calc.valuation.returns import money_weighted, percent
from openinvest.calc.valuation.track import Track
from openinvest.model.errors import InvestError
from openinvest.model.money import rounded
from openinvest.services.books.portfolio import Portfolio


@dataclass(frozen=True, slots=True)
class Breakdown:
    """One holding (`symbol`) or `period`, in the base currency. Returns are in percent."""

    symbol: str | None
    period: str | None
    start_value: Decimal
    net_flows: Decimal
    end_value: Decimal
    gain: Decimal
    twr: float
    xirr: float | None
    benchmark: float | None = None


def breakdown(
    portfolio: Portfolio, by: str, start: date | None, year_days: float
) -> list[Breakdown]:
    if by not in ("holding", "month", "year"):
        raise InvestError(f"returns cannot be shown by {by!r}", "Use holding, month or year.")
    nav = portfolio.nav
    end = portfolio.day
    if nav is None:
        return []
    if by == "holding":
        tracks = holding_tracks(portfolio.entries, portfolio.quotes, nav)
        parts = {symbol: track.between(start, end) for symbol, track in tracks.items()}
        active = {symbol: part for symbol, part in parts.items() if part.net_flows.any()}
        rows = [_row(part, start, year_days, symbol=symbol) for symbol, part in active.items()]
        return sorted(rows, key=lambda row: -row.gain)
    whole = nav.track
    symbol = portfolio.settings.benchmark_symbol
    levels = portfolio.quotes.total_returns(symbol) if symbol else None
    rows = []
    for first, last in _periods(start or whole.day(0), end, by):
        after = first if first > whole.day(0) else None
        label = f"{first:%Y-%m}" if by == "month" else str(first.year)
        rows.append(_row(whole.between(after, last), after, year_days, period=label, levels=levels))
    return rows


def _periods(first: date, end: date, by: str) -> Iterator[tuple[date, date]]:
    while first <= end:
        year, month = divmod(first.year * 12 + (first.month if by == "month" else 12), 12)
        following = date(year, month + 1, 1)
        yield first, min(following - timedelta(days=1), end)
        first = following


def _row(
    track: Track,
    start: date | None,
    year_days: float,
    *,
    symbol: str | None = None,
    period: str | None = None,
    levels: Series | None = None,
) -> Breakdown:
    opening = rounded(float(track.values[0]) if start else 0.0)
    closing = rounded(track.values[-1])
    paid_in = rounded(float(track.net_flows.sum()))
    ends = (levels.on(track.day(0)), levels.on(track.day(-1))) if levels else (None, None)
    return Breakdown(
        symbol,
        period,
        start_value=opening,
        net_flows=paid_in - opening,
        end_value=closing,
        gain=closing - paid_in,
        twr=percent(track.twr()),
        xirr=money_weighted(track, year_days).rate,
        benchmark=percent(ends[1] / ends[0] - 1) if ends[0] and ends[1] else None,
    )
