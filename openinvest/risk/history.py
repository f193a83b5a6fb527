"""From daily series to the figures that a case holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from openinvest.model.market import Days, Floats, TradingSeries

YEAR_DAYS = 365
TRADING_DAYS = 252
LIQUIDITY_SESSIONS = 60
MIN_RETURNS = 20
"""Fewer daily returns than this give no volatility, correlation or shortfall."""


@dataclass(frozen=True, slots=True)
class Levels:
    """A total-return series in the base currency."""

    days: Days
    values: Floats

    def year_to(self, day: int) -> "Levels":
        """Cut out the year that ends at the last known level on or before `day`."""
        known = (self.days <= day) & np.isfinite(self.values) & (self.values > 0)
        days = self.days[known]
        values = self.values[known]
        if not days.size:
            return Levels(days, values)
        recent = days >= days[-1] - YEAR_DAYS
        return Levels(days[recent], values[recent])

    @property
    def volatility(self) -> float | None:
        """The yearly volatility, from 252 returns a year, or 365 for what trades at weekends."""
        if self.days.size <= MIN_RETURNS:
            return None
        trades_at_weekends = float(np.mean(_is_weekend(self.days))) > 0.2
        sessions_a_year = YEAR_DAYS if trades_at_weekends else TRADING_DAYS
        returns = self.values[1:] / self.values[:-1] - 1
        return float(np.std(returns, ddof=1) * np.sqrt(sessions_a_year))


def daily_returns(series: Sequence[Levels]) -> Floats:
    """Make a column of returns for each series, on the weekdays when any has a price.

    A holiday is no change and a weekend's move falls on Monday. Outside a series' span is NaN.
    """
    grid = np.array(sorted({day for each in series for day in each.days.tolist()}), np.int64)
    grid = grid[~_is_weekend(grid)]
    levels = np.full((grid.size, len(series)), np.nan)
    for column, each in enumerate(series):
        if each.days.size:
            inside = (grid >= each.days[0]) & (grid <= each.days[-1])
            at = np.searchsorted(each.days, grid[inside], side="right") - 1
            levels[inside, column] = each.values[at]
    return levels[1:] / levels[:-1] - 1


def correlations(returns: Floats) -> Floats:
    """Correlate each pair over the days they share: NaN if too few, 0 if one never moves."""
    known = np.isfinite(returns).astype(float)
    filled = np.where(known > 0, returns, 0.0)
    shared = known.T @ known
    count = np.maximum(shared, 1)
    sums = filled.T @ known
    spread = np.maximum((filled**2).T @ known - sums**2 / count, 0)
    scale = np.sqrt(spread * spread.T)
    together = filled.T @ filled - sums * sums.T / count
    found = np.divide(together, scale, out=np.zeros_like(scale), where=scale > 1e-20)
    return np.where(shared >= MIN_RETURNS, np.clip(found, -1, 1), np.nan)


def liquidity(trading: TradingSeries | None, day: int) -> tuple[float | None, float | None]:
    """Average the daily traded value, in the quote currency, and range in bps, over 60 sessions.

    A series that reports no trading on any of them has no figure, rather than a figure of zero.
    """
    if trading is None:
        return None, None
    end = int(np.searchsorted(trading.days, day, side="right"))
    recent = slice(max(end - LIQUIDITY_SESSIONS, 0), end)
    traded_value = _mean(trading.traded_value[recent]) or None
    range_bps = _mean(trading.range_fraction[recent] * 1e4)
    return traded_value, range_bps


def _mean(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    if known.size:
        return float(known.mean())
    return None


def _is_weekend(days: Days) -> np.ndarray:
    return np.asarray((days - 1) % 7 >= 5)
