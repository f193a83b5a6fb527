from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.ledger.instruments import instrument
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.valuation.appraisal import Appraisal, appraise_units
from openinvest.calc.valuation.attribution import attribute
from openinvest.model.market import PriceSeries

TODAY = date(2025, 6, 30)
DAYS = ("2025-06-27", "2025-06-30")


class Stored:
    """Series by symbol, as {day: close}; a symbol ending in .DE is in euros."""

    def __init__(self, closes, splits=()):
        self.closes, self.splits = closes, splits

    def series(self, symbol):
        if bars := self.closes.get(symbol):
            days = np.array([date.fromisoformat(day).toordinal() for day in bars])
            values = np.array(list(bars.values()), dtype=float)
            return PriceSeries(symbol, None, days, values, values, self.splits)
        return None

    def typed(self, symbol):
        return ()


def two(before, after):
    return dict(zip(DAYS, (before, after), strict=True))


def attributed(units, closes, benchmark="", splits=()):
    def about(symbol):
        return instrument(symbol, "" if "^" in symbol else "EUR" if ".DE" in symbol else "USD")

    quotes = Quotes(Stored(closes, splits), "USD", TODAY, [], about)
    held = tuple(appraise_units(s, Decimal(n), quotes, TODAY) for s, n in units.items())
    return attribute(Appraisal(TODAY, "USD", (), held, ()), quotes, benchmark)


def test_a_worked_example():
    closes = {"A": two(100, 95), "B.DE": two(50, 55), "EURUSD=X": two(1.2, 1.26)}
    result = attributed({"A": 4, "B.DE": 10}, closes | {"^GSPC": two(5000, 5050)}, "^GSPC")
    b, a = result.holdings
    assert (b.weight, b.local_return_pct, b.currency_return_pct) == (Decimal("0.6"), 10, 5.5)
    assert (b.return_pct, b.contribution_pp, b.vs_benchmark_pp) == (15.5, Decimal("9.3"), 14.5)
    assert (a.return_pct, a.currency_return_pct, a.contribution_pp) == (-5, 0, -2)
    assert (result.portfolio_return_pct, result.change_base) == (Decimal("7.3"), 73)
    assert (result.benchmark_return_pct, result.vs_benchmark_pp) == (1, Decimal("6.3"))


def test_each_holding_uses_its_own_days_and_their_rates():
    rates = {"2025-06-25": 1.0, "2025-06-26": 1.1, "2025-06-30": 2.0}
    closes = {"A": two(1, 1), "C": two(1, 1), "B.DE": {"2025-06-25": 10, "2025-06-26": 10}}
    result = attributed({"A": 1, "C": 1, "B.DE": 1}, closes | {"EURUSD=X": rates})
    late = result.holdings[0]
    assert (result.as_of, str(late.as_of), late.return_pct) == (TODAY, "2025-06-26", 10)


def test_the_benchmark_stays_in_its_own_currency():
    closes = {"A": two(1, 1), "B.DE": two(50, 51), "EURUSD=X": two(1, 2)}
    assert attributed({"A": 1}, closes, "B.DE").benchmark_return_pct == 2
    assert attributed({"A": 1}, closes, "NONE").benchmark_unavailable == "no price"


@pytest.mark.parametrize(
    ("symbol", "bars", "reason"),
    [
        ("X", {}, "no price"),
        ("X", {"2025-06-30": 5}, "under two closes"),
        ("X", {"2025-06-18": 5, "2025-06-19": 6}, "over 10 days old"),
        ("X", {"2025-01-02": 5, "2025-06-30": 6}, "179 days apart"),
        ("X.DE", two(5, 6), "no EUR to USD rate"),
    ],
)
def test_what_cannot_be_measured_is_left_out_with_the_reason(symbol, bars, reason):
    result = attributed({"A": 1, symbol: 100}, {"A": two(10, 11), symbol: bars})
    assert [(each.symbol, each.weight) for each in result.holdings] == [("A", 1)]
    assert reason in result.excluded[0].reason


def test_a_close_ten_days_old_still_counts():
    assert not attributed({"X": 1}, {"X": {"2025-06-19": 5, "2025-06-20": 6}}).excluded


def test_a_split_that_is_not_recorded_is_no_crash():
    result = attributed({"A": 1}, {"A": two(100, 101)}, splits=((TODAY, 4.0),))
    assert result.portfolio_return_pct == 1


prices = st.floats(0.01, 5000)


@given(st.lists(st.tuples(st.integers(1, 10**5), prices, prices), min_size=1, max_size=6), prices)
def test_the_parts_add_up_exactly(rows, rate):
    closes = {f"S{n}.DE": two(before, after) for n, (_, before, after) in enumerate(rows)}
    units = {symbol: row[0] for symbol, row in zip(closes, rows, strict=True)}
    result = attributed(units, closes | {"EURUSD=X": two(1.1, rate)})
    assert all(h.local_return_pct + h.currency_return_pct == h.return_pct for h in result.holdings)
    assert sum(h.contribution_pp for h in result.holdings) == result.portfolio_return_pct
    growth = sum(n * b * rate for n, _, b in rows) / sum(n * a * 1.1 for n, a, _ in rows)
    assert float(result.portfolio_return_pct) == pytest.approx(growth * 100 - 100, 1e-9, 1e-5)
