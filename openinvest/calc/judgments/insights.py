"""Which kinds of call have been right more often than the market alone would make them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import fmean

from openinvest.calc.judgments.calibration import wilson
from openinvest.model.judgment import CREDIT, Case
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
        return self.symbol, self.rating, self.regime


def collect(cases: Iterable[Case], today: date) -> list[Signal]:
    """The judgments scored in the year to `today`, less the indeterminate."""
    return [
        Signal(
            *(j.judgment_id, j.symbol, j.rating, j.snapshot.regime, j.day, j.horizon),
            verdict=score.verdict,
            return_pct=score.return_pct,
            base_rate=_COIN_FLIP if score.base_rate is None else score.base_rate,
        )
        for j, score in ((case.judgment, case.score) for case in cases)
        if j.snapshot and score and score.verdict and score.verdict in CREDIT
        if 0 <= (today - score.recorded_at.date()).days <= LOOKBACK_DAYS
    ]


def independent(signals: Iterable[Signal]) -> list[Signal]:
    """The calls whose spans do not overlap, earliest first, chosen without regard to results."""
    kept: list[Signal] = []
    for signal in sorted(signals, key=lambda each: each.day):
        if not kept or signal.day >= kept[-1].horizon:
            kept.append(signal)
    return kept


def grouped(signals: Iterable[Signal]) -> list[Group]:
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
    if n < FEWEST_CASES:
        reason = f"{n} of the {FEWEST_CASES} independent cases needed"
    else:
        verb = "beats" if bound > base else "does not clearly beat"
        reason = f"{hits:g} right of {n} {verb} the base rate of {base:.0%}"
    qualifies = n >= FEWEST_CASES and bound > base
    return Group(
        *key, len(members), tuple(cases), rounded(hits / n, 4), bound, base, qualifies, reason
    )
