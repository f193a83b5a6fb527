"""Chinese open-end funds, through the real HTTP client. The clock stands at 2025-06-30."""

import json
import re
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.market.sources.fund_calendar import is_trading_day, order_dates
from openinvest.market.sources.fund_returns import Published, fund_history
from openinvest.services.books.workspace import Workspace
from openinvest.services.pricing.funds import FundNav, FundProfile, fund_nav, fund_profile
from tests.market.servers import weekdays
from tests.market.support import closes, codes, market, old_store
from tests.support import SHARED

FUND = "FUND:110020"
WIRE = SHARED / "data/wire/eastmoney"
NAVS = weekdays("2025-03-03", "2025-06-27", lambda n: round(1 + n / 1000, 4))


def nav(day, symbol=FUND):
    return fund_nav(Workspace(), symbol, date.fromisoformat(day))


def test_a_payout_or_conversion_lowers_the_nav_but_not_the_total_return(web, bare_cli):
    navs = {"2025-06-24": 2.0, "2025-06-25": 1.8, "2025-06-26": 0.9, "2025-06-27": 0.99}
    events = {"2025-06-25": "分红：每份派现金0.2元", "2025-06-26": "拆分：每份基金份额折算2份"}
    web.eastmoney.fund("110020", navs, events=events)
    bare_cli("prices refresh 110020.OF")
    series = market().series(FUND)
    assert series.close == pytest.approx([0.9, 0.9, 0.9, 0.99])
    assert series.close_raw == pytest.approx([1.0, 0.9, 0.9, 0.99])
    assert (series.splits, series.splits_complete) == (((date(2025, 6, 26), 2),), True)
    assert (series.currency, series.dividends) == ("CNY", ((date(2025, 6, 25), 0.1),))
    web.requests.clear()
    assert nav("2025-06-25") == FundNav(Decimal("1.8"), date(2025, 6, 25), None)
    assert not web.requests


@given(st.lists(st.tuples(st.integers(0, 400), st.sampled_from([1, 1.25, 2])), max_size=8))
def test_payouts_and_conversions_alone_return_nothing(events):
    rows = [Published(date(2025, 1, 1), 500.0)]
    for n, (per_ten, ratio) in enumerate(events):
        paid = round(per_ten / 1000 * rows[-1].figure, 6)
        text = f"每10份派现金{paid:f}元 每份基金份额分拆{ratio}份"
        rows.append(Published(date(2025, 2, n + 1), (rows[-1].figure - paid / 10) / ratio, text))
    bars = fund_history(FUND, rows, money_market=False).bars
    assert [bar.close for bar in bars] == pytest.approx([rows[-1].figure] * len(rows))


def test_a_money_market_fund_is_worth_1_and_compounds_its_weekend_income(web, bare_cli):
    income = {"2025-06-27": 0.3, "2025-06-28": 0.5, "2025-06-29": 0.5}
    web.eastmoney.fund("110020", {"2025-06-26": 0.3} | income, type="货币型-普通货币")
    bare_cli(f"prices refresh {FUND}")
    web.eastmoney.fund("110020", {"2025-06-26": 0.3} | income | {"2025-06-30": 1}, type="货币型")
    bare_cli(f"prices refresh {FUND}")
    assert closes(FUND) == {"2025-06-26": 1, "2025-06-27": 1, "2025-06-30": 1}
    total = closes(FUND, "close")
    assert total["2025-06-30"] / total["2025-06-27"] - 1 == pytest.approx(2e-4, rel=1e-3)


def test_a_top_up_reads_one_page_until_a_payout_appears(web, bare_cli):
    web.eastmoney.fund("110020", NAVS)
    bare_cli(f"prices refresh {FUND}")
    assert bare_cli(f"prices refresh {FUND}")["symbols"][0]["outcome"] == "updated"
    assert (len(web.asked("pingzhongdata")), len(web.asked("lsjz"))) == (1, 1)
    events = {"2025-06-30": "每份派现金0.0840元"}
    web.eastmoney.fund("110020", NAVS | {"2025-06-30": 1.0}, events=events)
    assert bare_cli(f"prices refresh {FUND}")["symbols"][0]["outcome"] == "reloaded"
    assert closes(FUND, "close")["2025-03-03"] == pytest.approx(1 / 1.084)


def test_the_pages_stand_in_when_the_whole_history_is_unavailable(web, bare_cli):
    web.eastmoney.fund("110020", NAVS)
    web.answer("pingzhongdata", "var Data_netWorthTrend = [{oops")
    bare_cli(f"prices refresh {FUND}")
    assert closes(FUND) == NAVS
    assert [request.query["pageIndex"] for request in web.asked("lsjz")] == list("12345")


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        ("指数型-股票", "沪深300联接A", ("default", 1)),
        ("QDII-普通股票", "全球精选", ("qdii", 2)),
        ("指数型-海外股票", "纳指100联接", ("qdii", 2)),
        ("混合型-偏股", "养老2045(FOF)", ("fof", 3)),
        ("货币型-普通货币", "现金宝", ("money_market", 1)),
    ],
)
def test_the_profile_is_fetched_and_then_works_offline(web, kind, name, expected):
    web.eastmoney.fund("110020", {}, type=kind, name=name, index="<a>沪深300指数</a>")
    for workspace in (Workspace(), Workspace(offline=True)):
        assert fund_profile(workspace, "110020") == FundProfile(name, *expected, "profile")
    assert (market().info(FUND).industry, len(web.requests)) == ("沪深300指数", 1)


def test_the_default_profile_stands_in_and_says_so(web):
    for workspace in (Workspace(), Workspace(offline=True)):
        assert fund_profile(workspace, FUND) == FundProfile(None, "default", 1, "default")


def test_the_nav_of_the_day_or_the_next_one_published(web):
    web.eastmoney.fund("110020", {"2025-03-03": 1.1, "2025-06-24": 1.2345, "2025-06-26": 1.3})
    assert nav("2025-06-24") == FundNav(Decimal("1.2345"), date(2025, 6, 24), None)
    assert nav("2025-06-25").day == date(2025, 6, 26)
    assert nav("2025-04-01").day == date(2025, 6, 24)
    assert nav("2025-06-27").reason == nav("2025-07-02").reason == "nav_not_published"
    web.answer("lsjz", status=502)
    assert nav("2025-06-24").reason == "nav_fetch_failed"


def test_offline_a_later_nav_counts_only_if_none_can_lie_between(bare_cli):
    bare_cli(f"prices set {FUND} 1.50 --trade-date 2025-06-03")
    assert nav("2025-06-03").nav == Decimal("1.50")
    assert nav("2025-06-02").day == date(2025, 6, 3)  # the Dragon Boat Festival
    assert nav("2025-05-29").reason == "nav_fetch_failed"
    bare_cli.prices(FUND, {"2025-06-10": 1.6, "2025-06-12": 1.7})
    assert nav("2025-06-11").nav == Decimal("1.7")
    assert nav("2025-06-09").reason == "nav_fetch_failed"


def test_an_adjusted_nav_of_an_old_store_confirms_no_order():
    old_store([(FUND, "2025-06-24", 3.2, "eastmoney")])
    assert nav("2025-06-24").reason == "nav_fetch_failed"


@pytest.mark.parametrize(
    ("placed", "lag", "priced", "confirmed", "calendar"),
    [
        ("2025-06-26T14:59:59+08:00", 1, "2025-06-26", "2025-06-27", "XSHG"),
        ("2025-06-26T15:00:00+08:00", 1, "2025-06-27", "2025-06-30", "XSHG"),
        ("2025-06-26T22:00:00-04:00", 2, "2025-06-27", "2025-07-01", "XSHG"),
        ("2025-09-28T10:00:00+08:00", 2, "2025-09-29", "2025-10-09", "XSHG"),  # a working Sunday
        ("2024-02-09T10:00:00+08:00", 1, "2024-02-19", "2024-02-20", "XSHG"),
        ("2040-06-01T16:00:00+08:00", 1, "2040-06-04", "2040-06-05", "weekday_only"),
    ],
)
def test_order_dates(placed, lag, priced, confirmed, calendar):
    dates = order_dates(datetime.fromisoformat(placed), lag)
    assert (str(dates.nav_date), str(dates.confirm_date)) == (priced, confirmed)
    assert (dates.calendar, dates.estimated) == (calendar, calendar != "XSHG")


def test_trading_days_are_the_exchanges_sessions():
    import exchange_calendars

    shanghai = exchange_calendars.get_calendar("XSHG", start="2023-01-01", end="2025-12-31")
    days = map(date.fromisoformat, weekdays("2023-01-01", "2025-12-31"))
    assert list(filter(is_trading_day, days)) == list(shanghai.sessions.date)


@pytest.mark.realdata
def test_total_returns_match_those_eastmoney_published(web, bare_cli, monkeypatch):
    monkeypatch.setenv("INVEST_NOW", "2026-03-01T12:00+08:00")
    script = (WIRE / "pingzhongdata_161725.txt").read_bytes()
    web.answer("pingzhongdata", script)
    bare_cli("prices refresh FUND:161725")
    points = json.loads(re.search(r"Data_netWorthTrend = (.*?);", script.decode())[1])
    series = market().series("FUND:161725")
    assert (len(series.splits), len(series.dividends)) == (9, 3)
    assert min(closes("FUND:161725")) == "2015-05-27"
    ours = (series.close[1:] / series.close[:-1] - 1) * 100
    events = np.array([bool(point["unitMoney"]) for point in points[1:]])
    published = np.array([point["equityReturn"] for point in points[1:]])
    assert np.abs(ours - published)[events].max() < 0.02
    assert nav("2015-05-29", "161725").nav == Decimal("0.995")


@pytest.mark.realdata
def test_recorded_pages(web, bare_cli, monkeypatch):
    monkeypatch.setenv("INVEST_NOW", "2026-09-15T12:00+08:00")
    web.answer("lsjz", (WIRE / "lsjz_110022.json").read_bytes())
    assert nav("2026-01-29").nav == Decimal("3.42")
    web.answer("lsjz", (WIRE / "lsjz_blocked.json").read_bytes())
    assert nav("2026-01-29").reason == "nav_fetch_failed"
    web.answer("lsjz", (WIRE / "lsjz_unknown_fund.json").read_bytes())
    assert codes(bare_cli(f"prices refresh {FUND}", code=1)["problems"]) == ["symbol_not_found"]
    web.answer("lsjz", (WIRE / "lsjz_000905_money_fund.json").read_bytes())
    bare_cli("prices refresh FUND:000905")
    assert closes("FUND:000905") == {"2026-09-11": 1, "2026-09-14": 1}
