"""Reading the store, whoever wrote it and whatever state it is in."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openinvest.market.slips import find_slip
from openinvest.market.store import held_open, read_store, write_store
from openinvest.market.stored import Market
from openinvest.market.writing import save_history
from openinvest.model.market import Bar, History
from openinvest.services.books.workspace import Workspace
from tests.market.support import closes, codes, import_text, market, old_store, sql

KO = ("KO", "2025-06-02", 70, "yfinance")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_missing_store_reads_as_empty_and_is_not_created(bare_cli):
    read = market()
    assert (read.series("KO"), read.trading("KO"), read.info("KO")) == (None, None, None)
    assert (read.typed("KO"), read.top_holdings("KO"), read.problems) == ([], [], [])
    assert not bare_cli.home.exists()


def test_an_old_store_is_read_as_it_is_and_left_untouched():
    junk = [("ko", f"2025-06-1{n}", bad, "") for n, bad in enumerate([None, 0, -1, "n/a", 9e999])]
    rows = [KO, ("ko", "2025-06-02", 1, ""), ("ko", "2025-06-03 00:00:00+10:00", 71, "old")]
    path = old_store([*rows, *junk, ("KO", "1st of June", 5, ""), (None, None, 5, None)])
    before = files(path.parent)
    assert closes("Ko", "close") == {"2025-06-02": 70, "2025-06-03": 71}
    assert np.isnan(market().series("KO").close_raw).all()
    assert np.isnan(market().trading("KO").traded_value).all()
    assert files(path.parent) == before


def test_a_day_that_no_month_has_is_passed_over_in_a_long_history():
    days = [str(date(2023, 1, 1) + timedelta(n)) for n in range(600)]
    path = old_store([("KO", day, 70, "") for day in days] + [("KO", "2024-02-30", 7, "")])
    with write_store(path) as db:
        db.execute("INSERT INTO price_actions VALUES ('KO', '2024-02-30', 'split', 2)")
    assert closes("KO", "close") == dict.fromkeys(days, 70)
    assert not market().series("KO").splits


def test_a_held_store_is_opened_once_until_it_changes():
    path = old_store([KO])
    os.utime(path, (0, 0))
    before = files(path.parent)
    with held_open(path):
        assert read_store(path, lambda db: db) is read_store(path, lambda db: db)
        assert closes("KO", "close") == {"2025-06-02": 70}
        assert files(path.parent) == before
        with write_store(path) as db:
            db.execute("UPDATE daily_prices SET close_raw = 71")
        assert closes("KO", "close_raw") == {"2025-06-02": 71}


def test_a_held_store_that_is_damaged_or_gone_reads_as_it_would_otherwise():
    path = old_store([KO])
    path.write_bytes(b"not a database" * 100)
    with held_open(path):
        damaged = market()
        assert damaged.series("KO") is None
    assert [problem.code for problem in damaged.problems] == ["price_store_unusable"]
    path.unlink()
    with held_open(path):
        assert market().series("KO") is None
    assert not path.exists()


def test_a_copy_taken_while_its_writer_was_open_is_read_whole(tmp_path):
    path = old_store([KO])
    (tmp_path / "copy ?#%").mkdir()
    with closing(sqlite3.connect(path)) as db:
        db.execute("INSERT INTO daily_prices VALUES ('KO', '2025-06-03', 71, '')")
        db.commit()
        assert len(closes("KO")) == 2
        for suffix in ("", "-wal"):
            Path(shutil.copy(f"{path}{suffix}", tmp_path / "copy ?#%")).chmod(0o444)
    before = files(tmp_path / "copy ?#%")
    copy = Market(tmp_path / "copy ?#%" / path.name, date.max, {})
    assert copy.series("KO").close.tolist() == [70, 71]
    assert files(tmp_path / "copy ?#%") == before


def test_a_writer_killed_halfway_leaves_the_old_prices(bare_cli):
    bare_cli.prices("KO", {"2025-06-02": 70})
    script = """if True:
        import os, sqlite3, sys
        db = sqlite3.connect(sys.argv[1])
        db.execute("PRAGMA cache_size = 1")
        db.execute("UPDATE daily_prices SET close_raw = 1")
        rows = [(str(n),) for n in range(9000)]
        db.executemany("INSERT INTO daily_prices (symbol) VALUES (?)", rows)
        os._exit(0)"""
    subprocess.run([sys.executable, "-c", script, Workspace().home.price_store], check=True)
    assert "market_data.db-journal" in files(bare_cli.home / "db")
    assert closes("KO") == {"2025-06-02": 70}


def test_readers_see_whole_histories_while_threads_write():
    path = Workspace().home.price_store

    def write_then_read(price):
        bars = [Bar(date(2025, 1, day), price, price) for day in range(1, 29)]
        with write_store(path) as db:
            save_history(db, History("KO", "test", "USD", bars))
        return set(Market(path, date.max, {}).series("KO").close)

    with ThreadPoolExecutor(8) as pool:
        assert [len(seen) for seen in pool.map(write_then_read, range(1, 25))] == [1] * 24


def test_a_damaged_store_is_a_problem_and_typed_prices_still_work(bare_cli):
    old_store([KO]).write_text("not a database" * 100)
    bare_cli("prices set KO 71")
    read = market()
    assert (read.series("KO"), read.top_holdings("KO"), len(read.typed("KO"))) == (None, [], 1)
    assert codes(read.problems) == ["price_store_unusable"]
    assert (
        "Move it away" in import_text(bare_cli, "Date,Close\n2025-06-02,1", "--symbol A", 1)["hint"]
    )


def test_later_bars_and_dividends_are_hidden_but_later_splits_are_not(bare_cli):
    rows = "2025-06-30,25,25,0,0\n2025-07-01,26,26,1,4"
    import_text(bare_cli, f"Date,Close,Adj Close,Dividends,Stock Splits\n{rows}", "--symbol KO")
    series = market().series("KO")
    assert (len(series.days), len(market().trading("KO").days), series.dividends) == (1, 1, ())
    assert series.splits == ((date(2025, 7, 1), 4),)
    assert bare_cli("prices list")["symbols"][0]["price"] == 100


def test_rows_that_another_program_changes_are_seen(bare_cli):
    bare_cli.prices("KO", {"2025-06-02": 70, "2025-06-03": 71})
    sql("INSERT INTO daily_prices (symbol, date, close) VALUES ('KO', '2025-06-04', 72)")
    assert list(closes("KO", "close").values()) == [70, 71, 72]
    for change, expected in [
        ("UPDATE daily_prices SET close = 9", 9),
        ("DELETE FROM daily_prices", 71),
    ]:
        bare_cli.prices("KO", {"2025-06-02": 70})
        bare_cli.prices("KO", {"2025-06-03": 71})
        sql(f"{change} WHERE date = '2025-06-02'")
        assert market().series("KO").close[0] == expected


def test_a_table_rebuilt_by_another_program_is_read_afresh(bare_cli):
    bare_cli.prices("KO", {"2025-06-02": 70})
    sql("DROP TABLE daily_prices")
    old_store([("KO", "2025-06-02", 35, "")])
    assert closes("KO", "close") == {"2025-06-02": 35}
    bare_cli.prices("PEP", {"2025-06-02": 130})
    assert closes("KO", "close") == {"2025-06-02": 35}


def test_old_highs_are_on_the_adjusted_basis_and_crypto_volume_is_money():
    columns = "symbol, date, close REAL, high REAL, low REAL, volume REAL, close_raw REAL"
    bar = ("2025-06-02", 50, 51, 49, 1000, 100)
    old_store([(symbol, *bar) for symbol in ("BRK-B", "BTC-USD")], columns)
    assert market().trading("BRK-B").range_fraction.tolist() == [0.04]
    assert market().trading("BRK-B").traded_value.tolist() == [100_000]
    assert market().trading("BTC-USD").traded_value.tolist() == [1000]


def test_an_old_store_does_not_say_whether_london_is_in_pence(bare_cli):
    old_store([("VOD.L", "2025-06-02", 75, "yfinance")])
    assert codes(bare_cli("prices list")["problems"]) == ["quote_unit_unknown"]
    bare_cli.prices("VOD.L", {"2025-06-03": 76}, "GBp")
    assert closes("VOD.L", "close") == {"2025-06-02": 0.75, "2025-06-03": 0.76}


def test_old_top_holdings_are_names_and_percentages():
    old_store([KO])
    sql("CREATE TABLE etf_holdings (etf_symbol TEXT, date TEXT, asset_name TEXT, weight REAL)")
    for row in [
        ("2025-01-02", "GONE", 9),
        ("2025-06-02", "MSFT", 8),
        ("2025-06-02", "Apple Inc", 9),
    ]:
        sql("INSERT INTO etf_holdings VALUES ('ndq.ax', ?, ?, ?)", *row)
    held = [(each.symbol, each.name, each.weight) for each in market().top_holdings("NDQ.AX")]
    assert held == [(None, "Apple Inc", 0.09), ("MSFT", "MSFT", 0.08)]


def test_case_4_a_slip_into_pounds_is_repaired_and_named(bare_cli):
    pence = {"2025-06-02": 450, "2025-06-03": 4.52, "2025-06-04": 455}
    (problem,) = bare_cli.prices("ABC.L", pence, "GBp")["problems"]
    assert (problem["code"], "2025-06-03" in problem["message"]) == ("unit_slip_repaired", True)
    assert 200 * market().series("ABC.L").close_raw == pytest.approx([900, 904, 910])


@pytest.mark.parametrize("quoted", [[450, 452, 4.55], [450, 4.5, 4.5, 4.5, 450]])
def test_a_slip_that_could_go_either_way_is_only_named(bare_cli, quoted):
    bars = {f"2025-06-0{day}": close for day, close in enumerate(quoted, 2)}
    assert codes(bare_cli.prices("ABC", bars)["problems"]) == ["unit_slip"]
    assert closes("ABC") == bars


@given(
    st.lists(st.floats(0.8, 1.25), min_size=12, max_size=40),
    st.sets(st.integers(1, 10), max_size=5),
    st.sampled_from([100, 0.01]),
)
def test_any_few_slipped_days_are_put_back(moves, slipped, by):
    true = np.cumprod(moves)
    quoted = true.copy()
    quoted[list(slipped)] *= by
    slip = find_slip(np.arange(1, len(true) + 1), quoted)
    assert bool(slip) == bool(slipped)
    assert quoted * (slip.factors if slip else 1) == pytest.approx(true)


def test_list_gives_coverage_and_age(bare_cli):
    bare_cli.prices("KO", {"2025-06-02": 70, "2025-06-20": 71}, "USD")
    bare_cli.prices("PEP", {"2025-06-02": 130})
    bare_cli("prices set PEP 131 --trade-date 2025-06-29")
    listed = bare_cli("prices list")["symbols"]
    assert [(s["price"], s["age_days"], s["stale"], s["source"]) for s in listed] == [
        (71, 10, True, "csv"),
        (131, 1, False, "typed"),
    ]
    assert "10d!" in bare_cli.text("prices list --table")
    assert bare_cli("prices forget ko")["rows"] == 2
    assert codes(bare_cli("prices list KO")["problems"]) == ["no_price"]


@pytest.mark.realdata
@pytest.mark.parametrize(("name", "symbols", "rows"), [("a", 13, 4179), ("b", 9, 3948)])
def test_the_stores_of_old_homes(old_home, monkeypatch, name, symbols, rows):
    monkeypatch.setenv("INVEST_NOW", "2026-12-25T18:00+08:00")
    cli = old_home(name)
    before = files(cli.home / "db")
    listed = cli("prices list")
    assert (len(listed["symbols"]), listed["problems"]) == (symbols, [])
    assert sum(each["rows"] for each in listed["symbols"]) == rows
    assert files(cli.home / "db") == before
