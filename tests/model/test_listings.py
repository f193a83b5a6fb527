"""One spelling for each security."""

import pytest

from openinvest.model.listings import may_mean, new_symbol, standard_symbol

SPELLINGS = {
    "0700.HK": "00700.HK HK.00700 hk00700 700.HK HKEX:700 HKG:0700 00700.XHKG",
    "80700.HK": "HK.80700",
    "JNJ": "jnj US.JNJ JNJ.US NYSE:JNJ JNJ.N",
    "T": "US.T T.US",
    "C": "US.C",
    "BRK-B": "BRK.B US.BRK.B BRK.B.US NYSE:BRK.B BRK-B.US",
    "600519.SS": "600519 600519.SH SH600519 SH.600519 600519.XSHG SSE:600519",
    "000001.SS": "SH.000001 000001.SH",
    "000001.SZ": "000001 SZ000001 SZSE:000001",
    "FUND:110020": "110020.OF",
    "GC=F": "gold-cny",
    "7203.T": "TYO:7203 7203.JP",
    "BP.L": "LSE:BP. LON:BP BP.UK",
    "BBD-B.TO": "TSX:BBD.B",
}


@pytest.mark.parametrize("standard", SPELLINGS)
def test_every_spelling_gives_the_standard_one(standard):
    spellings = [standard, *SPELLINGS[standard].split()]
    assert {standard_symbol(each) for each in spellings} == {standard}


@pytest.mark.parametrize(
    "symbol",
    [
        "ALV.DE",
        "BTC-USD",
        "^GSPC",
        "USDCNY=X",
        "700",
        "005930.KS",
        "REPO:204001",
        "US0378331005",
        "PENSION.US",
        "HOUSE.UK",
        "FLAT.HK",
        "HK",
        "HK1",
        "US",
        "2330.TW",
    ],
)
def test_other_symbols_are_left_alone(symbol):
    assert standard_symbol(symbol) == symbol


@pytest.mark.parametrize(
    ("text", "currency", "written"),
    [
        ("600519", None, "600519.SS"),
        ("600519", "CNY", "600519.SS"),
        ("000001", "CNY", "000001"),
        ("005930", "KRW", "005930"),
        ("512070", "INR", "512070"),
        ("00700", "HKD", "0700.HK"),
        ("9988", "HKD", "9988.HK"),
        ("7203", "JPY", "7203.T"),
        ("700", None, "700"),
    ],
)
def test_bare_digits_get_a_market_only_when_it_is_certain(text, currency, written):
    assert new_symbol(text, currency) == written


def test_a_ticker_does_not_stand_for_another_markets():
    assert may_mean("110020", "FUND:110020")
    assert may_mean("700", "00700.HK")
    assert not may_mean("ALV", "ALV.DE")
    assert not may_mean("000001.SZ", "000001.SS")
    assert not may_mean("000001", "000001.SS")
