"""Work that is shared within a request is done once, and gives what doing it afresh gives."""

from dataclasses import replace
from datetime import date
from decimal import Decimal as D

import pytest

from openinvest.calc.ledger import combining, replay
from openinvest.calc.ledger.lots import LotBook
from openinvest.market import reading as store
from openinvest.mcp.toolbox import Toolbox
from openinvest.memory.storage import stamps
from openinvest.model.activity import Action, Activity
from openinvest.services.agent_policy import Access
from openinvest.services.books import loading, reading
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace
from openinvest.services.limits import standing
from openinvest.services.notebook.recall import recall
from tests.risk.homes import fund
from tests.services.report_homes import strategy
from tests.services.test_gate_splits import store_split
from tests.support import built_once


@built_once
def books(cli):
    """A FIFO account whose 60 ACME have since split 4 for 1, which the ledger lacks."""
    fund(cli, OTHER=100)
    store_split(cli, "ACME", 4)
    cli("buy ACME 60 500 --trade-date 2025-06-20")
    cli("account adopt --unlabelled Main --commit")
    accounts = cli.memory / "accounts.md"
    accounts.write_text(accounts.read_text().replace("name: Main", "name: Main\n    method: fifo"))
    cli("rules set min_holding_days 5")
    cli("plan add buy OTHER 1 100")


@pytest.fixture
def calls_of(monkeypatch):
    """Give a list that gains the arguments of each call of a function."""

    def watch(owner, name):
        calls = []
        function = getattr(owner, name)

        def watched(*arguments, **options):
            calls.append(arguments)
            return function(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)
        return calls

    return watch


def from_the_start(replays):
    return sum(not earlier.rows for earlier, *_ in replays)


@pytest.mark.parametrize(
    "command",
    ["context", "daily_report", "prepare_committee ACME", "recall acme", "why acme"],
)
def test_a_request_that_only_looks_loads_the_books_once(books, calls_of, command):
    loads = calls_of(loading, "read_portfolio")
    books.text(command)
    assert len(loads) == 1


def test_a_new_account_loads_the_books_as_they_were_and_as_they_will_be(books, calls_of):
    loads = calls_of(loading, "read_portfolio")
    books("account add ISA")
    assert len(loads) == 2


def test_the_doctor_looks_at_the_plans_in_the_books_that_it_loaded(books, calls_of):
    loads = calls_of(loading, "read_portfolio")
    books("doctor", code=1)  # for the split
    assert len(loads) == 1


@pytest.mark.parametrize(
    ("tool", "given"), [("recall", {"query": "acme"}), ("why", {"symbol": "ACME"})]
)
def test_a_tool_that_only_looks_loads_the_books_once(books, calls_of, tool, given):
    loads = calls_of(loading, "read_portfolio")
    assert not Toolbox(Access(), [tool]).call(Workspace(books.home), tool, given).is_error
    assert len(loads) == 1


def test_a_search_does_not_keep_books_that_its_request_loaded_before_a_write(books, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_SECONDS", 0)
    request = Workspace(books.home).loading_once()
    reading.read(request)
    books("deposit -c USD -a 5 --note windfall")
    assert not recall(request, "windfall").results
    assert [each.kind for each in recall(Workspace(books.home), "windfall").results] == ["trade"]


def test_the_brief_measures_the_limits_once(books, calls_of):
    measures = calls_of(standing, "gather")
    assert "Overall" in books("context")["context"]
    assert len(measures) == 1


@pytest.mark.parametrize("command", ["gains", "status"])
def test_the_names_in_a_chinese_table_come_from_the_same_loading(books, calls_of, command):
    books("config --set language zh")
    loads = calls_of(reading, "load_books")
    assert "ACME" in books.text(f"{command} --table")
    assert len(loads) == 1


def test_online_a_later_read_of_the_request_sees_the_prices_stored_meanwhile(books):
    request = Workspace(books.home, offline=False, env={"INVEST_NOW": "2025-06-30T12:00Z"})
    request = request.loading_once()
    first = reading.read(request)
    assert first.closes("ACME").on(first.day) == 125
    books("prices set ACME 130")
    second = reading.read(request)
    assert second.closes("ACME").on(first.day) == 130
    assert second.books is first.books


@pytest.mark.parametrize("edited", [False, True])
def test_more_plans_take_no_more_whole_replays_or_books_of_lots(books, calls_of, edited):
    def work():
        replays = calls_of(replay, "_replay_from")
        lots = calls_of(LotBook, "__init__")
        assert all(each["risk"]["decision"] for each in books("plan list")["trades"])
        return from_the_start(replays), len(lots)

    if edited:
        books.edit("USD: 70000", "USD: 70500")
    of_one = work()
    books.script("plan add buy OTHER 2 100\nplan add buy OTHER 3 100")
    assert work() == of_one


def test_a_further_plan_adds_up_and_follows_no_row_but_its_own(books, calls_of):
    def work():
        sums = calls_of(combining, "_combined")
        lots = calls_of(LotBook, "_follow")
        books("plan list")
        return len(sums), sum(len(entries) for _, entries in lots)

    books("plan add sell ACME 2 125")
    sums, lots = work()
    books("plan add sell ACME 1 125")
    more_sums, more_lots = work()
    assert (more_sums - sums, more_lots - lots) == (1, 2)  # in the replay, and for its gain


@pytest.mark.parametrize(
    ("first", "last", "count"), [("2025-06-09", "2025-06-13", 5), ("2025-06-25", "2025-06-27", 3)]
)
def test_a_longer_fill_takes_no_more_whole_replays(books, calls_of, first, last, count):
    """The second comes after the split that the ledger lacks."""
    books("deposit -c USD -a 1 --trade-date 2025-06-26")

    def work(end):
        terms = f"symbol: OTHER, units: 1, every: day, start: {first}, end: {end}"
        strategy(books, f"recurring:\n  - {{{terms}}}")
        replays = calls_of(replay, "_replay_from")
        return books("recurring fill")["count"], from_the_start(replays)

    _, of_one = work(first)
    assert work(last) == (count, of_one)


@pytest.mark.parametrize("day", [date(2025, 6, 20), date(2025, 6, 30)])
def test_a_trade_is_split_only_if_it_came_before_the_split_that_the_ledger_lacks(books, day):
    bought = Activity(Action.BUY, day, "USD", "ACME", D(10), amount=D(1000), id="new")
    after = reading.read(Workspace(books.home)).with_activities([bought])
    mended, splits = after.at_previous_close().with_unrecorded_splits()
    afresh, found = replace(after).with_unrecorded_splits()
    assert (mended.state, splits) == (afresh.state, found)
    assert mended.state.units("ACME") == {20: 280, 30: 250}[day.day]
    assert mended.cutoff == date(2025, 6, 29)


def test_trading_since_a_later_day_is_cut_from_what_was_read(books, calls_of):
    workspace = Workspace(books.home)
    later = date(2025, 6, 2)
    alone = open_market(workspace).trading("ACME", later)
    market = open_market(workspace)
    assert len(market.trading("ACME", date(2025, 3, 3)).days) > len(alone.days)
    reads = calls_of(store, "read_columns")
    cut = market.trading("ACME", later)
    assert cut.days.tolist() == alone.days.tolist()
    assert cut.traded_value.tolist() == alone.traded_value.tolist()
    assert not reads
    assert market.trading("ACME", date(2025, 2, 3)).days[0] == date(2025, 2, 3).toordinal()
