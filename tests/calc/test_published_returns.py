"""Returns pinned to answers published by others."""

from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.valuation.returns import money_weighted
from openinvest.calc.valuation.track import Flow, Track
from openinvest.calc.valuation.xirr import xirr_roots
from tests.support import SHARED


def flows(text):
    pairs = (each.split() for each in text.split(";"))
    return [(date.fromisoformat(day), float(amount)) for day, amount in pairs]


def track(*rows):
    """From rows of (day, money in, money out, closing value)."""
    days = np.array([date.fromisoformat(row[0]).toordinal() for row in rows])
    moved = [Flow(at, x) for at, row in enumerate(rows) for x in (row[1], -row[2]) if x]
    return Track(days, np.array([float(row[3]) for row in rows]), moved, np.ones(len(rows), bool))


XIRR = {
    "Microsoft's help": (
        "2008-01-01 -10000; 2008-03-01 2750; 2008-10-30 4250; 2009-02-15 3250; 2009-04-01 2750",
        0.373362535,
        1e-8,
    ),
    "LibreOffice's help, with its second date read as February": (
        "2001-01-01 -10000; 2001-02-01 2000; 2001-03-15 2500; 2001-05-12 5000; 2001-08-10 1000",
        0.1828,
        1e-4,
    ),
    "the xirr crate, unsorted": (
        "2015-06-11 -1000; 2015-07-21 -9000; 2018-06-10 20000; 2015-10-17 -3000",
        0.1635371584432641,
        1e-9,
    ),
    "Portfolio Performance, one year": ("2010-01-01 -200; 2010-12-31 210", 0.050140747, 1e-8),
    "Portfolio Performance, ten years": (
        "2002-11-30 -4398; 2007-06-11 200; 2008-05-11 270; 2009-05-01 280; 2010-06-01 280;"
        "2011-05-02 300; 2012-04-30 330; 2012-12-06 14508",
        0.1444629967,
        1e-4,
    ),
    "Portfolio Performance's manual": (
        "2021-01-15 -155; 2022-01-14 -84; 2022-09-30 -67; 2023-06-12 426.82",
        0.2028,
        1e-4,
    ),
    "hledger": ("2017-01-01 -100; 2017-06-01 -100; 2018-01-01 220", 0.1273, 1e-4),
    "Google Sheets, a heavy loss": ("2014-02-27 -4000; 2015-03-06 2050.2", -0.4809631525, 1e-9),
    "Portfolio Performance, a near total loss": (
        "2019-05-24 -1560.94; 2020-01-13 -1160; 2020-06-29 42.80",
        -0.999251643,
        1e-8,
    ),
    "pyxirr, eleven days": ("2020-03-05 -18480; 2020-03-16 13120", -0.9999884228170087, 1e-12),
    "pyxirr, twelve days": (
        "2024-11-21 -100; 2024-11-28 -100; 2024-12-03 100",
        -0.9999999999999832,
        3e-16,
    ),
    "pyxirr, one day": ("2020-05-27 350; 2020-05-28 -565", 8.181769983749503e75, 8e67),
}


@pytest.mark.parametrize("source", XIRR)
def test_xirr_matches(source):
    text, published, tolerance = XIRR[source]
    assert xirr_roots(flows(text), 365) == [pytest.approx(published, abs=tolerance, rel=0)]


def test_two_roots_near_total_loss_are_both_found():
    found = xirr_roots(
        flows("2021-06-08 -1000000; 2022-06-29 5000; 2023-06-08 -3; 2023-06-30 0"), 365
    )
    assert found == pytest.approx([-0.9995965225, -0.993785049929284], abs=1e-9)


@pytest.mark.realdata
def test_pyxirrs_long_schedule_has_two_roots():
    path = next(SHARED.rglob("xirr_two_roots.csv"))
    found = xirr_roots(flows(";".join(path.read_text().split()).replace(",", " ")), 365)
    assert found == pytest.approx([-0.3154082674273421, -0.028668460065440993], abs=1e-9)


def test_wikipedias_time_weighted_example():
    years = track(
        ("2020-01-01", 500, 0, 500),
        ("2020-12-31", 0, 0, 1000),
        ("2021-01-01", 1000, 0, 2000),
        ("2022-01-01", 0, 0, 1500),
    )
    assert years.twr() == pytest.approx(0.5)
    assert money_weighted(years).rate == 0


def test_portfolio_performances_manual_time_weighted_example():
    example = track(
        ("2021-06-12", 177.94, 0, 177.94),
        ("2022-01-13", 0, 0, 160.26),
        ("2022-09-29", 84, 0, 264.57),
        ("2023-06-12", 67, 0, 426.82),
    )
    assert example.twr() == pytest.approx(0.2558, abs=5e-5)


def test_portfolio_performances_daily_index():
    days = [
        (0, 0, 10230.00, 0.023),
        (200, 0, 10630.00, 0.042616491),
        (0, 400, 9995.59, 0.019624983),
        (0, 0, 10289.58, 0.049614163),
        (0, 0, 10583.57, 0.079603343),
        (5400, 0, 16179.56, 0.092841403),
        (0, 3697.04, 11600.00, 0.03323197),
        (0, 0, 10596.15, -0.056182678),
    ]
    rows = [(f"2012-01-0{n}", *day[:3]) for n, day in enumerate(days, 1)]
    index = track(("2011-12-31", 10000, 0, 10000), *rows).index
    assert list(index[1:] - 1) == pytest.approx([day[3] for day in days], abs=1e-8)


@given(
    st.lists(st.tuples(st.integers(0, 3000), st.integers(1, 10**6)), min_size=1, max_size=20),
    st.floats(-0.9, 3),
)
def test_deposits_grown_at_a_rate_give_that_rate(deposits, rate):
    start, end = date(2010, 1, 1), 3100
    paid = [(start + timedelta(day), -float(amount)) for day, amount in deposits]
    grown = sum(amount * (1 + rate) ** ((end - day) / 365.25) for day, amount in deposits)
    expected = [pytest.approx(rate, abs=1e-8)] if grown > 1e-9 else []
    assert xirr_roots([*paid, (start + timedelta(end), grown)]) == expected


@given(st.lists(st.tuples(st.floats(-0.3, 0.3), st.floats(0, 1e5), st.floats(0, 0.9)), min_size=1))
def test_flows_never_move_the_time_weighted_return(days):
    rows, value, growth = [], 0.0, 1.0
    for n, (change, deposit, withdrawn_share) in enumerate(days):
        grown = (value + deposit + 1) * (1 + change)
        value, growth = grown * (1 - withdrawn_share), growth * (1 + change)
        rows.append((str(date(2020, 1, 1) + timedelta(n)), deposit + 1, grown - value, value))
    assert track(*rows).twr() == pytest.approx(growth - 1, abs=1e-7)
