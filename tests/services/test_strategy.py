import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.strategy import strategy, track_asset
from tests.support import SHARED

MINE = """---
# my plan
zeta: keep me
target_allocation_stock: 80%   # was 0.7
target_assets:
  - symbol: 0700.HK  # Tencent
    why: games
    target_pct: 0.10
  # the core
  - symbol: vt
    target_pct: 0.5
recurring:
  - {symbol: VT, amount: 100, code: 007}
---
My own words.
"""


@pytest.fixture
def path(cli):
    (cli.memory / "strategy.md").write_text(MINE)
    return cli.memory / "strategy.md"


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_an_edit_changes_only_its_own_characters(cli, path, saved):
    path.write_bytes(saved(MINE).encode())
    cli("set_allocations --target-pct VT=0.6")
    assert path.read_bytes() == saved(MINE.replace("pct: 0.5", "pct: 0.6")).encode()
    cli("track_asset ON --alert-price-below 40")
    cli("set_allocations --alert ON=none")
    cli("untrack_asset on")
    assert path.read_bytes() == saved(MINE.replace("pct: 0.5", "pct: 0.6")).encode()


def test_strategy_shows_every_key_with_numbers_as_numbers(cli, path):
    shown = cli("strategy")
    assert shown["strategy"]["target_allocation_stock"] == 0.8
    assert shown["strategy"]["target_assets"][0] == {
        "symbol": "0700.HK",
        "why": "games",
        "target_pct": 0.1,
    }
    assert shown["strategy"]["recurring"] == [{"symbol": "VT", "amount": 100, "code": "007"}]
    assert shown["text"] == "My own words."
    assert "0700.HK" in cli.text("strategy --table")


def test_one_side_of_the_split_implies_the_other(cli):
    result = cli("set_allocations --cash 15% --target-pct GC=F=0.1 --target-pct 510300=0.2")
    assert (result["target_allocation_stock"], result["target_allocation_cash"]) == (0.85, 0.15)
    assert [each["symbol"] for each in result["target_assets"]] == ["GC=F", "510300.SS"]


def test_alerts_are_set_and_cleared_for_symbols_with_colons(cli):
    line = "set_allocations --alert FUND:110020:price_below=1 --alert FUND:110020:day_drop_pct=2"
    assert cli(line)["target_assets"][0]["alerts"] == {"price_below": 1, "day_drop_pct": 2}
    one = cli("set_allocations --alert FUND:110020:price_below=none")
    assert one["target_assets"][0]["alerts"] == {"day_drop_pct": 2}
    assert cli("set_allocations --alert FUND:110020=none")["target_assets"] == [
        {"symbol": "FUND:110020"}
    ]


def test_a_new_cap_replaces_the_one_in_the_other_currency(cli):
    cli("track_asset --symbol VT --max-single-invest 500")
    assets = cli("track_asset --symbol VT --max-single-invest-cny 9000")["target_assets"]
    assert assets == [{"symbol": "VT", "max_single_invest_cny": 9000}]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("set_allocations", "nothing to set"),
        ("set_allocations --stock 0.7 --cash 0.1", "add up to 80%"),
        ("set_allocations --stock 70", "between 0 and 1"),
        ("set_allocations --stock 0.5", "60%, over the 50%"),
        ("set_allocations --target-pct VT=0.1 --target-pct BND=nan", "not a number"),
        ("set_allocations --alert VT:price_belwo=3", "not an alert rule"),
        ("set_allocations --target-pct BND=none", "not tracked"),
        ("track_asset BND --target-pct 0.3", "90%, over the 80%"),
        ("track_asset VT --alert-price-below 9 --alert-price-above 5", "not under"),
        ("track_asset VT --sell-fee-pct 0.5", "between 0 and 0.05"),
        ("untrack_asset VTI", "not tracked"),
    ],
)
def test_a_bad_request_writes_nothing(cli, path, line, said):
    assert said in cli(line, code=1)["error"]
    assert path.read_text() == MINE


def test_a_dry_run_writes_nothing(cli, path):
    assert len(cli("untrack_asset VT --dry-run")["target_assets"]) == 1
    assert path.read_text() == MINE


def test_a_symbol_listed_twice_is_named_by_line(cli, path):
    cli.edit("0700.HK", "VT", path)
    assert "line 10: VT is listed twice" in cli("rebalance_plan", code=1)["error"]


def test_edits_at_the_same_time_are_all_kept(cli):
    symbols = [f"S{n}" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda symbol: track_asset(Workspace(cli.home), symbol), symbols))
    assert sorted(a["symbol"] for a in cli("strategy")["strategy"]["target_assets"]) == symbols


def test_an_agent_sees_insights_only_when_the_track_record_is_shared(cli):
    (cli.memory / "insights").mkdir()
    (cli.memory / "insights/a.md").write_text("---\nhit_rate: 0.9\n---\n# Buys work")
    assert cli("strategy")["long_term_insights"][0]["hit_rate"] == 0.9
    assert strategy(Workspace(cli.home), for_agent=True).long_term_insights == []
    cli("config --set share_track_record true")
    assert strategy(Workspace(cli.home), for_agent=True).insights_count == 1


@pytest.mark.realdata
def test_an_old_home_reads_as_it_did(old_home):
    expected = json.loads((SHARED / "data/homes/a.expected/strategy.json").read_text())
    shown = old_home("a")("strategy")
    assert shown["strategy"] == expected["strategy"]
    assert shown["long_term_insights"][0].items() >= expected["long_term_insights"][0].items()
