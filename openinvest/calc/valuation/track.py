"""Values and flows over time, and the returns that follow from them."""

import math
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from openinvest.model.market import Days, Floats

TRADING_DAYS_A_YEAR = 252
DAYS_A_YEAR = 365.25
_NO_CAPITAL = 1e-6
_LEFTOVER = 0.01
_SPARSE_DAYS_A_YEAR = 120


@dataclass(frozen=True, slots=True)
class Flow:
    """Money in (above zero) or out, on the day at index `at`.

    Money in counts from the start of its day unless `at_close`; money out, from the end.
    """

    at: int
    amount: float
    at_close: bool = False


@dataclass(frozen=True, slots=True)
class Drawdown:
    """The deepest fall of the linked index, in percent. Without a fall it has no dates."""

    pct: float
    peak: date | None
    trough: date | None


@dataclass(frozen=True)
class Track:
    """Closing `values` on `days`, starting from nothing. `trading` marks the days with a close.

    `in_cash` marks the days that end with nothing but cash. `earlier_peak` is the most capital
    there was before these days.
    """

    days: Days
    values: Floats
    flows: list[Flow]
    trading: NDArray[np.bool_]
    in_cash: NDArray[np.bool_] | None = None
    earlier_peak: float = 0.0

    def day(self, at: int) -> date:
        """Give the day at an index."""
        return date.fromordinal(int(self.days[at]))

    def position(self, day: date) -> int:
        """Find the index of the last day on or before `day`; -1 before the first."""
        return int(self.days.searchsorted(day.toordinal(), "right")) - 1

    @cached_property
    def net_flows(self) -> Floats:
        """Each day's money in, less its money out."""
        return self._summed([flow.amount for flow in self.flows])

    @cached_property
    def capital(self) -> Floats:
        """What each day's return is earned on: the day before's value and the money in."""
        early = [0.0 if flow.at_close else max(flow.amount, 0.0) for flow in self.flows]
        return self._summed(early) + np.append(0.0, self.values[:-1]).astype(np.float64)

    @cached_property
    def invested(self) -> NDArray[np.bool_]:
        """The days with capital. The small change left in an emptied account is none.

        A late dividend or fee set against it would swamp every real return.
        """
        invested = self.capital > _NO_CAPITAL
        if self.in_cash is None:
            return invested
        idle = self.in_cash & np.append(True, self.in_cash[:-1])
        peak = np.maximum.accumulate(self.capital.clip(self.earlier_peak))
        leftover = self.capital < peak * _LEFTOVER
        invested[idle & leftover & (abs(self._gains) > self.capital * _LEFTOVER)] = False
        return invested

    @cached_property
    def index(self) -> Floats:
        """The daily r = (end + out - start - in) / (start + in), linked. No capital, no return."""
        nothing = np.zeros(len(self.days))
        returns = np.divide(self._gains, self.capital, out=nothing, where=self.invested)
        return np.cumprod(np.maximum(1 + returns, 1e-12))

    @cached_property
    def _gains(self) -> Floats:
        return np.diff(self.values, prepend=0.0) - self.net_flows

    def twr(self, after: date | None = None) -> float:
        """Give the time-weighted return as a fraction, from the start or the close of `after`."""
        if after and (at := self.position(after)) >= 0:
            return float(self.index[-1] / self.index[at]) - 1
        return float(self.index[-1]) - 1

    def between(self, first: date | None, last: date) -> "Track":
        """Cut out the days from `first` to `last`, opening at the value of the close before."""
        end = self.position(last) + 1
        start = -1
        if first:
            start = self.position(date.fromordinal(first.toordinal() - 1))
        flows = [flow for flow in self.flows if start < flow.at < end]
        part = slice(max(start, 0), end)
        days = self.days[part]
        in_cash = None
        if self.in_cash is not None:
            in_cash = self.in_cash[part]
        if first and start >= 0:
            days = np.append(first.toordinal() - 1, days[1:])
            shifted = [Flow(flow.at - start, flow.amount, flow.at_close) for flow in flows]
            flows = [Flow(0, float(self.values[start]), at_close=True), *shifted]
        peak = float(self.capital[: part.start + 1].max(initial=self.earlier_peak))
        return Track(days, self.values[part], flows, self.trading[part], in_cash, peak)

    def cash_flows(self, final: float | None = None) -> list[tuple[date, float]]:
        """List the flows as the investor sees them: paid in is negative; the last value returns."""
        if final is None:
            final = float(self.values[-1])
        paid = [(self.day(flow.at), -flow.amount) for flow in self.flows]
        return [*paid, (self.day(-1), final)]

    def drawdown(self) -> Drawdown:
        """Find the deepest fall from a peak."""
        levels = np.append(1.0, self.index)
        falls = levels / np.maximum.accumulate(levels) - 1
        trough = int(falls.argmin())
        if falls[trough] > -1e-9:
            return Drawdown(0.0, None, None)
        peak = int(levels[:trough].argmax())
        pct = round(float(falls[trough]) * 100, 2)
        return Drawdown(pct, self.day(max(peak - 1, 0)), self.day(trough - 1))

    def volatility(self) -> float | None:
        """Annualise the standard deviation of log returns between trading days with capital.

        A year is 252 days, or the track's own number when it has weekends or is mostly gaps.
        """
        days = self.days[self.trading]
        invested = np.diff(np.cumsum(self.invested)[self.trading], prepend=0) > 0
        returns = np.diff(np.log(self.index[self.trading]), prepend=0.0)[invested]
        if len(returns) < 2:
            return None
        days_a_year = (len(days) - 1) / float(days[-1] - days[0]) * DAYS_A_YEAR
        has_weekends = ((days - 1) % 7 >= 5).any()
        if not has_weekends and days_a_year >= _SPARSE_DAYS_A_YEAR:
            days_a_year = TRADING_DAYS_A_YEAR
        return float(returns.std(ddof=1)) * math.sqrt(days_a_year)

    def _summed(self, amounts: list[float]) -> Floats:
        places = np.array([flow.at for flow in self.flows], dtype=np.int64)
        return np.bincount(places, amounts, len(self.days)).astype(np.float64)
