from datetime import UTC, datetime
from decimal import Decimal

import pytest

from openinvest.calc.text.news_selection import (
    NewsEvent,
    NewsSource,
    index_aliases,
    merge_alike,
    select_news,
)


def event(claim, severity="mid", day=25, about="AAPL", stance="risk", entities=()):
    return NewsEvent(
        one_line_claim=claim,
        ts=datetime(2025, 6, day, tzinfo=UTC),
        stance=severity and stance,
        severity=severity,
        affected_symbols=(about,),
        entities=entities,
        sources=(NewsSource("Wire", f"https://example.com/{claim}"),),
    )


def claims(events, move=0, aliases=()):
    found = select_news(events, {"AAPL": aliases}, {"AAPL": Decimal(move)})
    return [each.one_line_claim for news in found for each in news.events]


def test_the_two_weightiest_are_kept_and_low_severity_never():
    events = [
        event("Old recall", day=24),
        event("Gossip", "low", day=29),
        event("New lawsuit", day=28),
        event("Factory fire", "high", day=23),
        event("Someone else's trouble", "high", about="KO"),
    ]
    assert claims(events) == ["Factory fire", "New lawsuit"]


def test_an_ungraded_headline_stands_in_only_for_a_big_mover_with_nothing_graded():
    headlines = [event("Older", None, day=26), event("Newest", None, day=29)]
    assert claims(headlines, move="2.9") == []
    assert claims(headlines, move=-3) == ["Newest"]
    assert claims([*headlines, event("Recall")], move=9) == ["Recall"]


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("Apple cuts output on weak demand", "Apple cut output amid weak demand", True),
        ("苹果下调第四季度iPhone产量目标", "苹果公司下调第四季度iPhone产量目标", True),
        ("Apple is fined 500 million in EU court", "Apple is fined 2 million in EU court", False),
        ("Apple cuts iPhone output", "Apple loses its finance chief", False),
    ],
)  # fmt: skip
def test_near_duplicates_merge_and_keep_both_sources(first, second, merged):
    kept = merge_alike([event(first), event(second)])
    assert [len(each.sources) for each in kept] == ([2] if merged else [1, 1])


def test_opposite_stances_never_merge():
    good = event("Apple raises its sales guidance for this year", stance="opportunity")
    assert len(merge_alike([good, event("Apple lowers its sales guidance for this year")])) == 2


@pytest.mark.parametrize(
    ("symbol", "name", "index"),
    [
        ("SPY", None, "^GSPC"),
        ("XYZ.L", "Acme Nasdaq-100 UCITS ETF", "^NDX"),
        ("FUND:110020", "易方达沪深300ETF联接A", "000300.SS"),
        ("159999.SZ", "某某创业板指数", "399006.SZ"),
        ("XYZ", "Acme S&P 5000 Madax Fund", None),
    ],
)
def test_a_fund_is_known_by_symbol_or_name(symbol, name, index):
    assert next(iter(index_aliases(symbol, [name])), None) == index


def test_news_of_an_index_says_which():
    named = event("Index falls", about="X", entities=("S&P500",))
    (found,) = select_news([named], {"SPY": index_aliases("SPY", [])}, {})
    assert (found.symbol, found.via) == ("SPY", "S&P500")
