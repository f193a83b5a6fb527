"""The notes, and which of them each query is after, are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.calc.text.ranking import excerpt, rank

NOTES = {
    "flat": "Saving for a flat; I need the deposit of 70,000 by 2028.",
    "sold": "Sold Apple's shares because the position had grown too large.",
    "rebalance": "I rebalance once a year, in January, and never in between.",
    "dividends": "Dividends are reinvested, except those of the bond funds.",
    "bond": "Bond yields fell. The fund manager of my pension changed.",
    "tencent": "Keep 0700.HK while games grow.",
    "alibaba": "9988.HK is on watch.",
    "onsemi": "ON looks cheap",
    "cafe": "Nestlé is a long-term holding.",
    "house": "三年内要在上海买一套房，首付不能亏。",
    "gold": "黄金只是避险，仓位不超过一成。",
    "funds": "每月定投沪深300指数基金，跌了也不停。",
    "maotai": "茅台估值太高，等回调再买入。",
    "mixed": "看好NVDA的数据中心业务",
}


def found(query):
    return [list(NOTES)[match.index] for match in rank(query, list(NOTES.values()))]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("what am I saving for?", "flat"),
        ("70000", "flat"),
        ("why did I sell apple", "sold"),
        ("rebalancing", "rebalance"),
        ("reinvesting a dividend", "dividends"),
        ("bond fund dividends", "dividends"),
        ("0700", "tencent"),
        ("ON", "onsemi"),
        ("nestle", "cafe"),
        ("long term", "cafe"),
        ("买房", "house"),
        ("我的首付怎么办", "house"),
        ("黄金仓位", "gold"),
        ("基金定投", "funds"),
        ("沪深300", "funds"),
        ("为什么不买茅台", "maotai"),
        ("房", "house"),
        ("ｎｖｄａ", "mixed"),
    ],
)
def test_the_right_note_comes_first(query, best):
    assert found(query)[0] == best


@pytest.mark.parametrize(
    ("query", "only"),
    [
        ("0700.hk", ["tencent"]),
        ("黄金", ["gold"]),
        ("what is the bitcoin", []),
        ("我的比特币", []),
        ("?!", []),
    ],
)
def test_a_shared_suffix_character_or_filler_is_no_match(query, only):
    assert found(query) == only


def test_a_rare_word_outweighs_a_repeated_common_one():
    texts = ["market market market", "market tariff", "market news", "market close"]
    assert rank("market tariff", texts)[0].index == 1


@pytest.mark.parametrize("filler", ["Nothing here. ", "nothing here ", "没有内容"])
def test_an_excerpt_shows_the_match(filler):
    shown = excerpt("tariffs", f"{filler * 200} Tariff news. {filler * 200}", 80)
    assert "Tariff" in shown and len(shown) <= 82


@given(st.text(max_size=20), st.lists(st.text(max_size=40), max_size=5))
def test_any_text_can_be_ranked(query, texts):
    scores = [match.score for match in rank(query, [*texts, query])]
    assert scores == sorted(scores, reverse=True) and all(score > 0 for score in scores)
