"""Evaluating a judgment's rules against every close since it was made."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from openinvest.calc.prices.indicators import ema, rsi
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.splits import Split, factor_between
from openinvest.calc.prices.staleness import is_stale
from openinvest.model.judgment import Reading, RuleReading, Snapshot, State
from openinvest.model.judgment_rules import Rule, indicator_of
from openinvest.model.market import Floats
from openinvest.model.messages import Counted, Message
from openinvest.model.money import round_price

LONGEST_CLOSURE_DAYS = 12
"""The longest holiday of an exchange, from close to close."""
_NOISE = 2e-7
"""Providers keep about seven digits, so a close this near a threshold is at it."""
_RESTATED = math.log(1.05)
_INDICATORS: dict[str, Callable[[Floats, int], Floats]] = {"RSI": rsi, "EMA": ema}


@dataclass(frozen=True, slots=True)
class Chart:
    """One symbol's closes, all in today's units. `splits` are those up to today.

    `payouts` times a close is a level that grows with the total return.
    """

    symbol: str
    closes: Series
    payouts: Series = field(default_factory=Series.of)
    splits: Sequence[Split] = ()
    currency: str = ""
    source: str = ""
    fetched_at: datetime | None = None
    _metrics: dict[str, Series] = field(default_factory=dict, init=False, repr=False)

    def metric(self, name: str) -> Series:
        """Give an indicator on the days with enough history; for any other name, the closes."""
        indicator = indicator_of(name)
        if indicator is None:
            return self.closes
        if name not in self._metrics:
            kind, period = indicator
            values = _INDICATORS[kind](self.closes.values, period)
            self._metrics[name] = Series.of(self.closes.days, values)
        return self._metrics[name]

    def levels(self) -> Series:
        """Give the closes with payouts reinvested."""
        return self.closes.times(np.nan_to_num(self.payouts.at(self.closes.days), nan=1.0))

    def reading(self, metric: str) -> Reading:
        """Give the metric's latest value, with where it came from."""
        series = self.metric(metric)
        if not len(series):
            why: str = Message("no prices are stored")
            if count := len(self.closes):
                why = Counted("{count} close is too few", "{count} closes are too few", count)
            return Reading(metric=metric, symbol=self.symbol, note=why)
        return Reading(
            metric=metric,
            symbol=self.symbol,
            value=figure(series.values[-1]),
            as_of=date.fromordinal(int(series.days[-1])),
            source=self.source,
            fetched_at=self.fetched_at,
        )

    def splits_since(self, day: date) -> float:
        """Work out how many of today's units one unit of `day` has become."""
        return factor_between(self.splits, day)


def figure(value: float) -> Decimal:
    """Round a reading as it is recorded: seven significant digits, or cents if that is more."""
    if abs(value) < 1e5:
        return round_price(float(f"{value:.7g}"))
    return round_price(float(f"{value:.2f}"))


def breaches(op: str, values: Floats | float, threshold: float) -> NDArray[np.bool_]:
    """Mark the values on the rule's wrong side. Touching the threshold is not crossing it."""
    gap = np.asarray(values) - threshold
    gap = np.where(np.abs(gap) <= _NOISE * abs(threshold), 0.0, gap)
    beyond = gap
    if op in ("<", "<=", "crosses_below"):
        beyond = -gap
    if op in ("<=", ">="):
        return beyond >= 0
    return beyond > 0


def split_factor(snapshot: Snapshot, chart: Chart) -> float:
    """Work out how many of today's units one unit of the snapshot has become.

    The listed splits say, unless both frozen closes now read otherwise: then the history was
    restated for a split that is not listed, or already was when it was frozen. The spot alone
    proves nothing, since its day's price may simply have moved on.
    """
    listed = chart.splits_since(snapshot.captured_at.date())
    previous = snapshot.previous_close
    if not (previous and previous.as_of and previous.value):
        return listed
    if chart.closes.dated_on(previous.as_of) != previous.as_of:
        return listed
    frozen = [(snapshot.as_of, snapshot.spot), (previous.as_of, previous.value)]
    ratios = [
        float(value) / close
        for day, value in frozen
        if chart.closes.dated_on(day) == day and (close := chart.closes.on(day))
    ]
    gaps = [math.log(ratio / listed) for ratio in ratios]
    restated = gaps and (min(gaps) > _RESTATED or max(gaps) < -_RESTATED)
    if restated:
        return float(f"{ratios[-1]:.6g}")
    return listed


def evaluate_rule(
    rule: Rule, snapshot: Snapshot, chart: Chart, factor: float, until: date, stale_days: int
) -> RuleReading:
    """Scan the closes from the snapshot to `until`, or to the rule's own horizon if earlier.

    A breach stands though the metric recovered. With none, a rule holds only if its readings
    reach to within `stale_days` of the end.
    """
    if rule.metric.startswith("RSI_"):
        factor = 1.0
    frozen = snapshot.baseline.get(rule.metric)
    found = _restated(rule, frozen, factor)
    end = min(until, rule.horizon or until)
    start = _first_day(snapshot, frozen)
    series = chart.metric(rule.metric).until(end)
    if not len(series):
        note = Message(
            "there is no reading of {metric} for {symbol}", metric=rule.metric, symbol=chart.symbol
        )
        return replace(found, note=note)
    wrong_side = breaches(rule.op, series.values, float(rule.threshold) / factor)
    first = int(series.days.searchsorted(start.toordinal()))
    hits = np.flatnonzero(wrong_side[first:]) + first
    if len(hits):
        found = _read_at(found, series, int(hits[0]))
        began_clear = found.baseline is not None or (first > 0 and not wrong_side[first - 1])
        if began_clear or not rule.op.startswith("crosses"):
            return replace(found, state="triggered")
        return replace(found, note=Message("it has no baseline to have crossed from"))
    found = _read_at(found, series, -1)
    allowed_days = stale_days
    if len(chart.metric(rule.metric)) > len(series):  # trading resumed, so it was a closure
        allowed_days = max(stale_days, LONGEST_CLOSURE_DAYS)
    if is_stale(found.as_of, end, allowed_days):
        note = Message(
            "the last reading of {metric} is of {day}", metric=rule.metric, day=found.as_of
        )
        return replace(found, note=note)
    if is_stale(start, date.fromordinal(int(series.days[0])), stale_days):
        note = Message("the readings of {metric} begin after the judgment", metric=rule.metric)
        return replace(found, note=note)
    return replace(found, state="holding")


def _restated(rule: Rule, frozen: Reading | None, factor: float) -> RuleReading:
    """Start a rule's reading, with its threshold and baseline in today's units."""
    threshold = rule.threshold
    if factor != 1:
        threshold = figure(float(threshold) / factor)
    baseline = None
    if frozen and frozen.value is not None:
        baseline = figure(float(frozen.value) / factor)
    return RuleReading(
        metric=rule.metric,
        op=rule.op,
        threshold=threshold,
        horizon=rule.horizon,
        state="unknown",
        baseline=baseline,
        split_factor=figure(factor),
    )


def _read_at(reading: RuleReading, series: Series, at: int) -> RuleReading:
    day = date.fromordinal(int(series.days[at]))
    return replace(reading, value=figure(series.values[at]), as_of=day)


def overall_state(readings: Sequence[RuleReading]) -> State:
    """Sum up the rules: triggered if any is; holding only if there are rules and all hold."""
    states = {reading.state for reading in readings}
    if "triggered" in states:
        return "triggered"
    if states == {"holding"}:
        return "holding"
    return "unknown"


def _first_day(snapshot: Snapshot, baseline: Reading | None) -> date:
    """Give the judgment's day, or its eve if the baseline's session may still have been open."""
    day = snapshot.captured_at.date()
    eve = day - timedelta(days=1)
    if not (baseline and baseline.as_of == eve and baseline.fetched_at):
        return day
    if baseline.fetched_at.timestamp() < _utc_midnight(day):
        return eve
    return day


def _utc_midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * 86400
