"""`prices import`: Yahoo's files, Tushare's long table, descriptions and holdings."""

from datetime import date

import numpy as np
import pytest

from openinvest.model.listings import listing_symbol
from tests.market.servers import weekdays
from tests.market.support import closes, codes, import_text, market
from tests.support import SHARED

CLEAN = "Date,Close,Adj Close,Volume\n2025-06-02,1234.5,1200.25,5000\n2025-06-13,1250,1250,6000\n"
TUSHARE = "ts_code,trade_date,open,high,low,close,vol,amount,adj_factor\n"
PRICES = SHARED / "data/prices"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").upper(),
        "Prices of KO\n\n" + CLEAN + ",,,\n\n",
        "Vol;AdjClose;Close;Date\n6.000;1.250;1.250;13.06.2025\n5.000;1.200,25;1.234,5;02.06.2025",
        'Date,Close*,Adj Close**\n"Jun 13, 2025","1,250","1,250"\n"Jun 2, 2025","1,234.5",1200.25',
        "date,close,adj_close\n6/2/2025,$1234.50,1200.25\n6/13/2025,1250,1250\n6/13/2025,1250,1250",
        "Date,Close,Adj Close\n2025-06-02 00:00:00+10:00,1234.5,1200.25\n20250613,1250,1250",
        "Price,Adj Close,Close\nTicker,KO,KO\nDate,,\n"
        "2025-06-02,1200.25,1234.5\n2025-06-13,1250,1250",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(bare_cli, text):
    assert import_text(bare_cli, text, "--symbol ko")["problems"] == []
    assert closes("KO") == {"2025-06-02": 1234.5, "2025-06-13": 1250}
    assert closes("KO", "close") == {"2025-06-02": 1200.25, "2025-06-13": 1250}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CLEAN + "2025-06-16,12x,12,1", 4, "'12x' is not a number"),
        (CLEAN + "2025-06-16,-5,-5,1", 4, "negative"),
        (CLEAN + "2025-06-16,inf,inf,1", 4, "absurd"),
        (CLEAN + "2025-02-30,5,5,1", 4, "not a day of the calendar"),
        (CLEAN + "2025-06-02,5,5,1", 4, "another close on line 2"),
        (CLEAN + "2025-06-16,1,250,1,250,1", 4, "6 cells"),
        (CLEAN + "2025-06-16,12", 4, "stops before"),
        (CLEAN + '2025-06-16,"5,5,1\n2025-06-17,5,5,1\n', 4, "a quote opened here"),
        ("Date,Close\n03/04/2025,5", 2, "day or the month first"),
        ("Date;Close\n2025-06-02;1,234", 2, "thousand"),
        ("Date,Close,Close\n2025-06-02,1,2", 1, "more than one Close"),
        ("Date,Close\n", 1, "no rows"),
        ("Date,Close\n2025-06-02,null", None, "no row with a close"),
        ("when,what\n1,2", None, "no header line"),
    ],
)
def test_a_bad_file_is_named_by_line_and_nothing_is_stored(bare_cli, text, line, cause):
    error = import_text(bare_cli, text, "--symbol KO", code=1)
    assert (error["line"], cause in error["error"], bool(error["hint"])) == (line, True, True)
    assert market().series("KO") is None


def test_rows_without_a_close_are_counted(bare_cli):
    text = CLEAN + "2025-06-16,null,null,null\n2025-06-17,0,0,0"
    (problem,) = import_text(bare_cli, text, "--symbol KO")["problems"]
    assert (problem["line"], "2 rows" in problem["message"]) == (4, True)


def test_a_lone_close_is_both_closes_unless_said_to_be_adjusted(bare_cli):
    text = "Date,Close,Dividends\n2025-06-02,50,0.5"
    assert codes(import_text(bare_cli, text, "--symbol KO")["problems"]) == ["close_basis_assumed"]
    assert closes("KO") == closes("KO", "close") == {"2025-06-02": 50}
    import_text(bare_cli, text, "--symbol KO --adjusted")
    assert np.isnan(market().series("KO").close_raw).all()


def test_london_needs_its_unit_once_and_events_follow_it(bare_cli):
    assert "--currency GBp" in import_text(bare_cli, CLEAN, "--symbol SHEL.L", code=1)["hint"]
    import_text(bare_cli, CLEAN, "--symbol SHEL.L --currency GBp")
    events = "Date,Close,Dividends,Stock Splits\n2025-06-02,1,25,0\n2025-06-05,1,0,1:2"
    import_text(bare_cli, events, "--symbol SHEL.L --events")
    import_text(bare_cli, "Date,Close\n2025-06-16,13", "--symbol SHEL.L --currency gbp")
    series = market().series("SHEL.L")
    assert (series.currency, series.close_raw.tolist()) == ("GBP", [12.345, 12.5, 13])
    assert series.dividends == ((date(2025, 6, 2), 0.25),)
    assert series.splits == ((date(2025, 6, 5), 0.5),)


def test_another_currency_is_not_mixed_in(bare_cli):
    bare_cli.prices("SAP.DE", {"2025-05-02": 200})
    error = import_text(bare_cli, CLEAN, "--symbol SAP.DE -c USD", code=1)
    assert "stored in EUR" in error["error"]
    assert "CNY" in import_text(bare_cli, CLEAN, "--symbol X -c RMB", code=1)["hint"]


@pytest.mark.parametrize("order", [1, -1])
def test_files_from_before_and_after_a_split_join_on_the_later_basis(bare_cli, order):
    files = [weekdays("2025-05-01", "2025-05-30", 400), weekdays("2025-05-20", "2025-06-20", 100)]
    results = [bare_cli.prices("KO", bars) for bars in files[::order]]
    assert codes(results[1]["problems"]) == ["prices_rebased"]
    assert closes("KO") == closes("KO", "close") == weekdays("2025-05-01", "2025-06-20", 100)
    assert set(market().trading("KO").traded_value[[0, -1]]) == {400e9, 100e9}


def test_correcting_one_day_moves_no_other(bare_cli):
    bare_cli.prices("KO", {"2025-06-02": 70, "2025-06-03": 710})
    bare_cli.prices("KO", {"2025-06-03": 71})
    assert closes("KO") == {"2025-06-02": 70, "2025-06-03": 71}


def test_a_long_table_is_split_by_code_and_its_units_converted(bare_cli):
    rows = "600519.SH,20250603,9,9.2,8.8,9,30,27.5,2.2\n600519.SH,20250602,10,10,10,10,20,20,2\n"
    result = import_text(bare_cli, TUSHARE + rows + "1,20250602,5,5,5,5,10,,1")
    assert [each["symbol"] for each in result["symbols"]] == ["600519.SS", "000001.SZ"]
    series, trading = market().series("600519.SS"), market().trading("600519.SS")
    assert (series.currency, series.splits_complete) == ("CNY", True)
    assert (series.close_raw.tolist(), series.close) == ([10, 9], pytest.approx([10 / 1.1, 9]))
    assert trading.traded_value.tolist() == [20_000, 27_500]
    assert trading.range_fraction == pytest.approx([0, 0.4 / 9])
    assert market().trading("000001.SZ").traded_value.tolist() == [5000]


@pytest.mark.parametrize("order", [1, -1])
def test_long_tables_that_share_no_day_join_by_their_factors(bare_cli, order):
    rows = ["600519,20250602,1,1,1,10,1,1,1", "600519,20250603,1,1,1,5,1,1,2"]
    for row in rows[::order]:
        import_text(bare_cli, TUSHARE + row)
    assert list(closes("600519.SS", "close").values()) == [5, 5]
    assert list(closes("600519.SS").values()) == [10, 5]
    import_text(bare_cli, "Date,Stock Splits\n2025-06-03,2", "--symbol 600519.SS")
    assert list(closes("600519.SS").values()) == [5, 5]


def test_a_long_table_without_factors_is_said_to_be_unadjusted(bare_cli):
    result = import_text(bare_cli, "code,date,close,vol\n600519,20250602.0,10,1")
    assert codes(result["problems"]) == ["no_adjustment"]
    assert closes("600519.SS", "close") == {"2025-06-02": 10}


def test_traded_closes_join_split_adjusted_ones(bare_cli):
    text = "Date,Close,Stock Splits\n2025-06-03,5,0\n2025-06-04,5,2"
    import_text(bare_cli, text, "--symbol 600519.SS")
    import_text(bare_cli, TUSHARE + "600519,20250602,1,1,1,10,1,1,1")
    assert list(closes("600519.SS").values()) == [5, 5, 5]


@pytest.mark.parametrize(
    ("code", "symbol"),
    [
        ("510300", "510300.SS"),
        ("159915", "159915.SZ"),
        ("830799", "830799.BJ"),
        ("920002", "920002.BJ"),
        ("000001.sh", "000001.SS"),
        ("sz.000002", "000002.SZ"),
        ("110020.OF", "FUND:110020"),
        ("0700.HK", "0700.HK"),
    ],
)
def test_mainland_codes(code, symbol):
    assert listing_symbol(code) == symbol


def test_descriptions(bare_cli):
    import_text(bare_cli, "ts_code,symbol,name,industry\n600519.SH,600519,贵州茅台,白酒")
    import_text(bare_cli, "symbol,kind\n600519,Equity")
    info = market().info("600519.ss")
    assert (info.name, info.kind, info.industry) == ("贵州茅台", "stock", "白酒")
    assert import_text(bare_cli, "symbol,kind\nKO,drink", code=1)["line"] == 2


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Ticker,Name,Weight (%)\nMSFT,Microsoft,0.5\naapl,Apple,0.75", "--symbol qqq"),
        ("fund,holding,weight\nQQQ,MSFT,0.005\nQQQ,AAPL,0.0075", ""),
        ("fund,holding,weight,date\nQQQ,MSFT,0.5%,2025-06-02\nQQQ,AAPL,0.75%,2025-06-02", ""),
    ],
)
def test_holdings_replace_the_earlier_list(bare_cli, text, flags):
    import_text(bare_cli, "fund,holding,weight,date\nQQQ,OLD,9,2025-01-02")
    import_text(bare_cli, text, flags)
    held = [(each.symbol, each.weight) for each in market().top_holdings("QQQ")]
    assert held == [("AAPL", 0.0075), ("MSFT", 0.005)]


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("symbol", "flags", "close"),
    [
        ("KO", "", 37.56),
        ("SPY", "", 222.95),
        ("HKD=X", "", 7.7588),
        ("CBA.AX", "", 54.26),
        ("SHEL.L", "-c GBp", 11.274),
    ],
)
def test_real_files(bare_cli, symbol, flags, close):
    result = bare_cli(f"prices import --symbol {symbol} {flags}", PRICES / f"{symbol}.csv")
    assert set(codes(result["problems"])) <= {"rows_without_close"}
    assert closes(symbol)["2020-03-23"] == pytest.approx(close, abs=1e-4)


@pytest.mark.realdata
def test_real_events_leave_the_closes_alone(bare_cli):
    bare_cli("prices import --symbol AAPL", PRICES / "AAPL.csv")
    bare_cli("prices import --symbol AAPL --events", PRICES / "events/AAPL.csv")
    assert market().series("AAPL").splits[-1] == (date(2020, 8, 31), 4)
    assert closes("AAPL")["2020-08-31"] == pytest.approx(129.04)
