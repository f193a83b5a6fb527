"""Which kinds of call have been right more often than the market alone would make them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import fmean

from openinvest.calc.judgments.calibration import wilson
from openinvest.model.judgment import CREDIT, Case
from openinvest.model.messages import Message
from openinvest.model.money import rounded

LOOKBACK_DAYS = 365
FEWEST_CASES = 5
_COIN_FLIP = Decimal("0.5")
_Z_ONE_SIDED_95 = 1.644854


@dataclass(frozen=True, slots=True)
class Signal:
    """One scored judgment. With too little history for a base rate, it is a coin flip's."""

    judgment_id: str
    symbol: str
    rating: str
    regime: str
    day: date
    horizon: date
    verdict: str
    return_pct: Decimal | None
    base_rate: Decimal


@dataclass(frozen=True, slots=True)
class Group:
    """The calls of one symbol, rating and regime. Only the independent `cases` are measured.

    It `qualifies` when there are enough and `lower_bound`, the least that the hit rate can be
    with 95% confidence, is above the base rate. `reason` says so in words.
    """

    symbol: str
    rating: str
    regime: str
    settled: int
    cases: tuple[Signal, ...]
    hit_rate: Decimal
    lower_bound: Decimal
    base_rate: Decimal
    qualifies: bool
    reason: str

    @property
    def key(self) -> tuple[str, str, str]:
        """What its calls have in common."""
        return self.symbol, self.rating, self.regime


def collect(cases: Iterable[Case], today: date) -> list[Signal]:
    """Pick the judgments scored in the year to `today`, less the indeterminate."""
    signals = []
    for case in cases:
        judgment = case.judgment
        score = case.score
        if not (judgment.snapshot and score and score.verdict and score.verdict in CREDIT):
            continue
        if not 0 <= (today - score.recorded_at.date()).days <= LOOKBACK_DAYS:
            continue
        signal = Signal(
            judgment_id=judgment.judgment_id,
            symbol=judgment.symbol,
            rating=judgment.rating,
            regime=judgment.snapshot.regime,
            day=judgment.day,
            horizon=judgment.horizon,
            verdict=score.verdict,
            return_pct=score.return_pct,
            base_rate=_COIN_FLIP if score.base_rate is None else score.base_rate,
        )
        signals.append(signal)
    return signals


def independent(signals: Iterable[Signal]) -> list[Signal]:
    """Pick the calls whose spans do not overlap, earliest first, without regard to results."""
    kept: list[Signal] = []
    for signal in sorted(signals, key=lambda each: each.day):
        if not kept or signal.day >= kept[-1].horizon:
            kept.append(signal)
    return kept


def grouped(signals: Iterable[Signal]) -> list[Group]:
    """Group the calls by symbol, rating and regime, and measure each group."""
    members: dict[tuple[str, str, str], list[Signal]] = defaultdict(list)
    for signal in signals:
        members[signal.symbol, signal.rating, signal.regime].append(signal)
    return [_group(key, members[key]) for key in sorted(members)]


def _group(key: tuple[str, str, str], members: Sequence[Signal]) -> Group:
    cases = independent(members)
    hits = sum(CREDIT[case.verdict] for case in cases)
    n = len(cases)
    bound = rounded(wilson(hits, n, _Z_ONE_SIDED_95)[0], 4)
    base = rounded(fmean(case.base_rate for case in cases), 4)
    qualifies = n >= FEWEST_CASES and bound > base
    figures = {"hits": hits, "n": n, "base": base}
    if n < FEWEST_CASES:
        reason = Message("{n} of the {fewest} independent cases needed", n=n, fewest=FEWEST_CASES)
    elif qualifies:
        reason = Message("{hits:g} right of {n} beats the base rate of {base:.0%}", **figures)
    else:
        reason = Message(
            "{hits:g} right of {n} does not clearly beat the base rate of {base:.0%}", **figures
        )
    return Group(
        *key, len(members), tuple(cases), rounded(hits / n, 4), bound, base, qualifies, reason
    )
