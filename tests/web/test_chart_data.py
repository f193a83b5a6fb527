"""The figures behind the charts agree with the commands', and are worded without loss."""

import math
from datetime import date
from decimal import Decimal

import pytest

from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.holding_page import holding_page
from openinvest.services.dashboard.overview import PERIODS, Slice, overview, period_start
from openinvest.web import charts, wording
from tests.web.homes import acme


def test_curves_worked_by_hand(cli):
    acme(cli)("deposit -c USD -a 100 --trade-date 2025-06-02")
    curves = overview(Workspace(cli.home)).curves
    assert curves.days == [date(2025, 5, 1), date(2025, 6, 2), date(2025, 6, 30)]
    assert curves.value == [10_000, 10_000, 10_300]
    assert curves.paid_in == [10_000, 10_100, 10_100]
    assert curves.twr == [0, -0.99, 1.98]
    assert curves.drawdown == [0, -0.99, 0]


@pytest.mark.parametrize("period", PERIODS)
def test_each_curve_ends_on_the_figure_that_performance_gives(sample, period):
    page = overview(Workspace(sample.home), period)
    start = period_start(period, page.status.as_of)
    told, curves = sample("performance", *(["--from", start] if start else [])), page.curves
    assert curves.value[-1] == told["nav"]
    assert curves.paid_in[-1] == 52_000
    assert curves.twr[-1] == told["twr_all"]
    assert curves.benchmark[-1] == pytest.approx(told["benchmark"]["return_same_window"], abs=0.006)
    assert min(curves.drawdown) == told["max_drawdown"]["pct"]


def test_allocations_add_up_and_months_link_into_years(sample):
    page = overview(Workspace(sample.home))
    for slices in (page.by_holding, page.by_kind, page.by_currency):
        assert abs(sum(each.value for each in slices) - page.status.total_assets) < Decimal("0.03")
    assert [year.total.period for year in page.years] == ["2025", "2024", "2023"]
    for year in page.years:
        linked = math.prod(1 + month.twr / 100 for month in year.months if month)
        assert linked * 100 - 100 == pytest.approx(year.total.twr, abs=0.07)
    assert page.periods == ["1m", "3m", "ytd", "1y", "all"]


@pytest.mark.parametrize(
    ("period", "day", "first"),
    [
        ("1m", "2025-03-31", "2025-03-01"),
        ("3m", "2025-01-15", "2024-10-16"),
        ("1y", "2024-02-29", "2023-03-01"),
        ("ytd", "2025-06-30", "2025-01-01"),
    ],
)
def test_a_period_starts_the_day_after_the_same_day_earlier(period, day, first):
    assert str(period_start(period, date.fromisoformat(day))) == first


def test_a_trade_before_a_split_is_marked_on_the_adjusted_line(cli):
    cli.script("""
        prices set ACME 100 -c USD --trade-date 2025-05-01
        prices set ACME 30 -c USD --trade-date 2025-06-30
        deposit -c USD -a 10000 --trade-date 2025-05-01
        buy ACME 10 100 --trade-date 2025-05-01
        record_split --symbol ACME --ratio 4 --trade-date 2025-06-02
        sell ACME 4 30
    """)
    page = holding_page(Workspace(cli.home), "ACME")
    assert page.closes == [25, 30]
    assert [(mark.side, mark.price) for mark in page.trades] == [("buy", 25), ("sell", 30)]
    assert "at 100 USD" in page.trades[0].summary


def test_small_slices_are_joined_and_nothing_is_dropped():
    slices = charts.largest([Slice(f"S{n}", f"S{n}", Decimal(5), 5.0) for n in range(20)])
    assert (len(slices), slices[-1].label, slices[-1].symbol) == (8, "13 others", None)
    assert sum(each.value for each in slices) == sum(each.weight_pct for each in slices) == 100


def test_figures_keep_their_digits_and_say_their_direction_in_text():
    assert wording.money(Decimal("-1234.5"), "JPY") == "−1,235"
    assert wording.money(Decimal("0.00012345"), "BTC") == "0.00012345"
    assert wording.price(Decimal("0.00001234")) == "0.00001234"
    assert [wording.price(each) for each in (1234.567, 4.942, 39, None)] == [
        "1,234.57",
        "4.942",
        "39.00",
        "–",
    ]
    changes = [wording.signed(wording.percent(each)).striptags() for each in (1.5, -1.5, -0.001)]
    assert changes == ["+1.50%", "−1.50%", "0.00%"]
