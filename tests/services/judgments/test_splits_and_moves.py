"""Every reader of a price series agrees about splits, the day's move and staleness."""

from datetime import date

import pytest

from openinvest.services.books.manager import PortfolioManager
from openinvest.services.dashboard.holding_page import holding_page
from openinvest.services.dashboard.judgments import invalidations
from tests.support import SHARED

BEFORE = date(2025, 1, 31)
SPLIT_DAY = date(2025, 2, 3)


def store_splits(desk, splits):
    path = desk.cli.home.parent / "events.csv"
    rows = [f"{day},{ratio}" for day, ratio in splits.items()]
    path.write_text("\n".join(["Date,Stock Splits", *rows]))
    desk.cli("prices import --symbol ACME --events", path)


def read(desk):
    return PortfolioManager(desk.workspace).read()


def listed_holding(desk, symbol="ACME"):
    [holding] = [each for each in desk.cli("status")["all_holdings"] if each["symbol"] == symbol]
    return holding


def watch(desk, symbol):
    entry = f"holdings:\n- {{symbol: {symbol}, cost_currency: USD, is_tracking_only: true}}"
    desk.cli.edit("holdings: []", entry)
    desk.cli(f"track_asset {symbol} --alert-day-drop-pct 5")


def hold(desk, units=60, price=400, day="2025-01-06"):
    desk.cli(f"buy ACME {units} {price} -c USD --existing-position --trade-date {day}")


@pytest.fixture
def split(desk):
    """ACME trades at 400, then at 101 from its 4 for 1 split. Only the store knows of the split."""
    desk.prices({"2024-12-02": 100, str(SPLIT_DAY): 101})
    store_splits(desk, {SPLIT_DAY: 4})
    desk.at("2025-03-03")
    return desk


@pytest.mark.parametrize(
    "recorded",
    ["", "4 --trade-date 2025-02-03", "4 --trade-date 2025-02-05", "2 --trade-date 2025-02-03"],
)
def test_a_split_counts_once_whoever_lists_it(split, recorded):
    hold(split)
    if recorded:
        split.cli(f"record_split --symbol ACME --ratio {recorded}")
    portfolio = read(split)
    prices = portfolio.quotes.prices("ACME")
    assert set(portfolio.closes("ACME").values) == {100, 101}
    assert set(prices.in_units_of(BEFORE).values) == {400, 404}
    assert prices.split_factor(BEFORE, portfolio.day) == 4
    assert prices.split_factor(portfolio.day, BEFORE) == 0.25
    assert prices.split_factor(date(2025, 1, 2), BEFORE) == 1
    assert prices.on(BEFORE) == 400
    assert prices.as_paid(0.5, BEFORE) == 2


def test_an_earlier_day_sees_its_own_units(split):
    assert set(read(split).on(BEFORE).closes("ACME").values) == {400}


@pytest.mark.parametrize("recorded", ["", "4 --trade-date 2025-01-10", "2 --trade-date 2025-02-03"])
def test_a_missing_or_wrong_split_is_replayed_once_and_not_written(split, recorded):
    hold(split)
    if recorded:
        split.cli(f"record_split --symbol ACME --ratio {recorded}")
    rows = split.cli.rows()
    mended, [taken_in] = read(split).with_unrecorded_splits()
    assert (taken_in.symbol, taken_in.day, taken_in.ratio) == ("ACME", SPLIT_DAY, 4)
    assert mended.state.units("ACME") == 240
    assert mended.appraise().total == 240 * 101
    assert mended.with_unrecorded_splits() == (mended, [])
    assert split.cli.rows() == rows


def test_a_split_applies_on_its_own_day_at_the_close_before(split):
    hold(split)
    mended, _ = read(split).on(SPLIT_DAY).at_previous_close().with_unrecorded_splits()
    [holding] = mended.appraise().holdings
    assert (holding.units, holding.price) == (240, 100)
    assert read(split).on(BEFORE).with_unrecorded_splits()[1] == []


def test_one_missing_split_can_uncover_the_next(split):
    store_splits(split, {"2025-02-24": 2})
    hold(split, price=800)
    split.cli("sell ACME 60 202 --trade-date 2025-02-10")
    mended, taken_in = read(split).with_unrecorded_splits()
    assert [each.ratio for each in taken_in] == [4, 2]
    assert mended.state.units("ACME") == (60 * 4 - 60) * 2


def test_a_watched_symbol_does_not_fall_on_its_split_day(split):
    watch(split, "ACME")
    split.at(SPLIT_DAY)
    holding = listed_holding(split)
    assert holding["day_change_pct"] == 1
    assert holding["extra"]["prev_close"] == 100
    assert [alert["breached"] for alert in holding["alerts"]] == [False]


def test_a_split_of_a_hundred_is_no_unit_slip(desk):
    desk.prices({"2024-12-02": 4}, until=str(SPLIT_DAY))
    store_splits(desk, {SPLIT_DAY: 100})
    desk.at(SPLIT_DAY)
    hold(desk, price=4, day=SPLIT_DAY)
    assert desk.cli("status")["problems"] == []


def test_a_chart_has_no_crash_at_a_split_before_the_purchase(split):
    hold(split, price=101, day="2025-02-10")
    page = holding_page(split.workspace, "ACME")
    assert set(page.closes) == {100, 101}


def test_closes_months_apart_make_no_days_move(desk):
    desk.at("2025-06-30")
    desk.cli.prices("ACME", {"2025-03-03": 100, "2025-06-30": 80}, "USD")
    hold(desk, price=100, day="2025-03-03")
    desk.cli("track_asset ACME --alert-day-drop-pct 5")
    holding = listed_holding(desk)
    assert holding["current_price"] == 80
    assert holding["day_change_pct"] is None
    [alert] = holding["alerts"]
    assert alert["breached"] is None
    assert alert["text"] == "day_drop_pct 5 cannot be checked: no day's move"
    [left_out] = desk.cli("daily_report --json")["attribution"]["excluded"]
    assert left_out["reason"] == "its last two closes are 119 days apart"


@pytest.mark.parametrize(
    ("before", "today", "change"),
    [
        ("2025-06-02", "2025-06-26", -20),
        ("2025-06-01", "2025-06-16", None),
        ("2025-06-02", "2025-06-27", None),
    ],
)
def test_status_the_report_and_live_prices_have_the_same_move(desk, before, today, change):
    desk.at(today)
    for symbol in ("ACME", "^VIX"):
        desk.cli.prices(symbol, {before: 100, "2025-06-16": 80}, "USD")
    hold(desk, price=100, day=before)
    [vix] = [each for each in desk.cli("live_prices")["readings"] if each["symbol"] == "^VIX"]
    assert listed_holding(desk)["day_change_pct"] == change
    assert desk.cli("daily_report --json")["attribution"]["portfolio_return_pct"] == change
    assert vix["change_pct"] == change


@pytest.mark.parametrize(("today", "stale"), [("2025-01-11", False), ("2025-01-12", True)])
def test_a_price_goes_stale_everywhere_on_the_same_day(desk, today, stale):
    desk.prices({"2024-12-02": 100}, until="2025-01-06")
    desk.cli("deposit -c USD -a 100000")
    hold(desk, price=100)
    desk.at(today)
    told = {
        "status": listed_holding(desk)["is_stale"],
        "prices list": desk.cli("prices list ACME")["symbols"][0]["stale"],
        "context": "stale" in desk.cli.text("context"),
        "doctor": "stale_price" in desk.cli.text("doctor --json"),
        "check": "stale_price" in desk.cli.text("check ACME 1 100"),
        "judgment": "stale_price" in [each["code"] for each in desk.propose()["problems"]],
    }
    assert told == dict.fromkeys(told, stale)


def test_every_door_shows_a_threshold_in_the_units_after_a_split(split):
    split.at("2025-01-06")
    key = split.make("spot < 250")
    split.review("2025-02-10")
    [row] = invalidations(split.workspace).invalidations
    assert (row.rule, row.threshold, row.baseline) == ("spot < 62.5", 62.5, 100)
    for command in (f"judgment show {key} --table", "context", "recall grows"):
        shown = split.cli.text(command)
        assert "spot < 62.5" in shown, command
        assert "< 250" not in shown, command


@pytest.mark.realdata
def test_real_splits_make_no_fall(desk):
    prices = SHARED / "data" / "prices"
    desk.at("2024-06-10")
    for symbol in ("NVDA", "TSLA"):
        flags = f"--symbol {symbol} --currency USD"
        desk.cli(f"prices import {flags}", prices / f"{symbol}.csv")
        desk.cli(f"prices import {flags} --events", prices / "events" / f"{symbol}.csv")
    watch(desk, "NVDA")
    desk.cli("buy TSLA 10 242.40 -c USD --existing-position --trade-date 2022-10-03")
    nvda = listed_holding(desk, "NVDA")
    assert nvda["day_change_pct"] == pytest.approx(0.746, abs=0.001)
    assert [alert["breached"] for alert in nvda["alerts"]] == [False]
    page = holding_page(desk.workspace, "TSLA")
    closes = dict(zip(page.days, page.closes, strict=True))
    assert closes[date(2022, 8, 24)] == pytest.approx(297.10, abs=0.01)
    assert closes[date(2022, 8, 25)] == pytest.approx(296.07, abs=0.01)
