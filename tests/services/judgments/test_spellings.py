"""Prices, news and judgments find a holding under any of its spellings."""

import pytest


@pytest.fixture
def moutai(desk):
    """600519.SS is held, and closes at 1,500."""
    desk.prices({"2024-12-02": 1500}, "600519.SS", until="2025-01-06", currency="CNY")
    desk.cli("buy 600519.SS 100 1500 -c CNY --existing-position")
    return desk


@pytest.mark.parametrize("typed", ["600519", "600519.sh"])
def test_a_typed_price_and_the_price_list_are_the_holdings(moutai, typed):
    moutai.cli(f"prices set {typed} 1600")
    [holding] = moutai.cli("status")["all_holdings"]
    [listed] = moutai.cli(f"prices list {typed}")["symbols"]
    assert holding["current_price"] == 1600
    assert (listed["symbol"], listed["price"]) == ("600519.SS", 1600)


def test_a_judgment_is_made_on_the_holding_and_found_by_any_spelling(moutai):
    key = moutai.make("spot < 1000", symbol="600519")
    shown = moutai.cli("judgment show", key)
    assert (shown["symbol"], shown["snapshot"]["spot"]) == ("600519.SS", 1500)
    assert moutai.cli("judgment list --symbol 600519.SH")["total"] == 1
    assert moutai.cli("calibration --symbol 600519")["open"] == 1
    assert moutai.cli("decisions --symbol 600519")["count"] == 1
    assert moutai.cli("judgment list --symbol 600036")["total"] == 0


def test_a_judgment_stored_as_it_was_typed_still_meets_its_trades(moutai):
    key = moutai.make(symbol="600519", rating="sell")
    moutai.journal.write_text(moutai.journal.read_text().replace("600519.SS", "600519"))
    moutai.at("2025-01-07")
    sale = moutai.cli("sell 600519.SS 100 1500")["id"]
    [decision] = moutai.cli("decisions --symbol 600519.SS")["decisions"]
    assert [trade["id"] for trade in decision["matched_trades"]] == [sale]
    assert moutai.cli("record_execution", key, "--trade-ids", sale)["trade_ids"] == [sale]


def test_news_is_filed_under_the_holding(desk):
    desk.cli("buy 0700.HK 100 400 -c HKD --existing-position")
    told = desk.cli("ingest_event --title Results --url https://example.org/a --symbols HK.00700")
    assert told["affected_symbols"] == ["0700.HK"]
    assert desk.cli("news list --symbol 700")["total"] == 1
