"""Properties of rule evaluation, calibration and the choice of independent cases."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.judgments.calibration import score, strata, wilson
from openinvest.calc.judgments.insights import Signal, independent
from openinvest.calc.judgments.rules import Chart, evaluate_rule, split_factor
from openinvest.calc.judgments.scoring import asset_class, hold_band_pct, take_snapshot
from openinvest.calc.prices.series import Series
from openinvest.model.judgment import Case, Judgment, Outcome, Snapshot
from openinvest.model.judgment_rules import Rule

DAY = date(2025, 1, 1)
NOW = datetime(2025, 1, 1, 22, tzinfo=UTC)
WRONG_SIDE = {
    "<": lambda v: v < 95, "<=": lambda v: v <= 95, "crosses_below": lambda v: v < 95,
    ">": lambda v: v > 105, ">=": lambda v: v >= 105, "crosses_above": lambda v: v > 105,
}  # fmt: skip


def chart(values, splits=()):
    days = DAY.toordinal() - 1 + np.arange(len(values))
    return Chart("X", Series.of(days, values), splits=splits)


@given(
    st.lists(st.integers(93, 107), min_size=1, max_size=12),
    st.sampled_from(list(WRONG_SIDE)),
    st.sampled_from([1, 2, 3, 7, 0.1]),
    st.booleans(),
)
def test_the_first_breach_is_found_whatever_split_follows(later, op, ratio, listed):
    rule = Rule("spot", op, Decimal(95 if WRONG_SIDE[op](0) else 105))
    end = DAY + timedelta(len(later))
    snapshot = take_snapshot(chart([100, 100]), [rule], end, "", None, NOW)
    restated = chart(np.array([100, 100, *later]) / ratio, [(end, ratio)] if listed else [])
    found = evaluate_rule(rule, snapshot, restated, split_factor(snapshot, restated), end, 5)
    breaches = [DAY + timedelta(n) for n, value in enumerate(later, 1) if WRONG_SIDE[op](value)]
    assert (found.state, found.as_of) == (
        ("triggered", breaches[0]) if breaches else ("holding", end)
    )


def test_one_revised_close_is_not_taken_for_a_split():
    snapshot = take_snapshot(chart([100, 100]), [], DAY + timedelta(9), "", None, NOW)
    assert split_factor(snapshot, chart([100, 50, 50])) == 1
    assert split_factor(snapshot, chart([50, 100, 100])) == 1


def test_a_random_walk_stays_inside_the_hold_band_half_the_time():
    levels = 100 * np.exp(np.random.default_rng(1).normal(0, 0.015, 60_000).cumsum())
    bands = [
        float(hold_band_pct(chart(levels[n : n + 365]).closes, 30)) for n in range(0, 9000, 365)
    ]
    moves = 100 * np.abs(levels[30::30] / levels[:-30:30] - 1)
    assert (moves <= np.mean(bands)).mean() == pytest.approx(0.5, abs=0.04)


def case(conviction, verdict, symbol="X"):
    judgment = Judgment(
        judgment_id="j", symbol=symbol, rating="buy", conviction=conviction, horizon=DAY,
        created_at=NOW, snapshot=Snapshot(captured_at=NOW, spot=Decimal(1), as_of=DAY),
    )  # fmt: skip
    scored = Outcome(
        judgment_id="j", verification_status="verified", verdict=verdict, recorded_at=NOW
    )
    return Case(judgment, (scored,))


@given(
    st.lists(
        st.builds(
            case,
            st.sampled_from(["high", "medium", "low"]),
            st.sampled_from(["correct", "wrong", "partly", "indeterminate"]),
            st.sampled_from(["AAPL", "BTC-USD", "600519.SS"]),
        ),
        max_size=40,
    )
)
def test_strata_add_up_to_the_whole(cases):
    whole = score(cases)
    assert whole.n == sum(each.score.verdict != "indeterminate" for each in cases)
    assert whole.sample_too_small == (whole.n < 30)
    for parts in strata(cases).values():
        assert sum(part.n for part in parts.values()) == whole.n
        weighted = sum(part.n * part.brier for part in parts.values())
        assert float(weighted) == pytest.approx(whole.n * float(whole.brier or 0), abs=0.01)
    if whole.n:
        assert whole.interval[0] <= whole.hit_rate <= whole.interval[1]
        assert whole.ece**2 <= whole.brier + Decimal("0.001")


@pytest.mark.parametrize(("hits", "n"), [(81, 263), (15, 148), (1, 29)])
def test_wilson_bounds_are_where_the_score_test_turns(hits, n):
    for bound in wilson(hits, n):
        assert abs(hits / n - bound) / np.sqrt(bound * (1 - bound) / n) == pytest.approx(1.959964)


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(1, 40)), max_size=20))
def test_independent_cases_never_overlap_and_ignore_results(spans):
    def chosen(verdict):
        days = [(DAY + timedelta(a), DAY + timedelta(a + n)) for a, n in spans]
        return independent(
            Signal(str(i), "X", "buy", "uptrend", *span, verdict(i), None, Decimal("0.5"))
            for i, span in enumerate(days)
        )

    kept, mixed = chosen(lambda i: "correct"), chosen(lambda i: ["wrong", "correct"][i % 2])
    assert all(a.horizon <= b.day for a, b in pairwise(kept))
    assert [each.judgment_id for each in kept] == [each.judgment_id for each in mixed]


def test_asset_classes():
    symbols = ["BTC-USD", "BRK-B", "510300.SS", "FUND:110020", "0700.HK"]
    assert list(map(asset_class, symbols)) == ["crypto", "equity", "a_share", "a_share", "equity"]
