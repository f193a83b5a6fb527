"""The Python API: reading the books, assigning to them, and tables."""

import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import openinvest as oi
from openinvest.services.books import saving

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")


@pytest.fixture
def books(cli):
    cli("deposit -c USD -a 10000 --trade-date 2025-06-02")
    cli("buy ACME 10 100 -c USD --trade-date 2025-06-03")
    cli.edit("units: 10", "units: 10  # counted in June")
    return oi.PortfolioManager(cli.home)


def units(books):
    return {each["symbol"]: each["units"] for each in books.holdings}


def corrections(cli):
    rows = [row for row in cli.rows() if row["action"] == "correction"]
    keys = ("symbol", "currency", "balance", "price", "avg_cost", "cash_effect", "units_effect")
    return [{key: row.get(key) for key in (*keys, "source", "external")} for row in rows]


def assert_settled(cli):
    """The two files agree, and the rows are enough to say what is held."""
    assert cli("sync")["corrections"] == []
    assert cli("sync --from ledger --dry-run")["replaced"] == []


def interest(tx, amount):
    return oi.Activity(oi.Action.INTEREST, tx.day, "USD", amount=Decimal(amount))


def test_cash_holdings_and_orders_are_read_afresh(books, cli):
    assert books.cash == {"USD": 9000}
    (held,) = books.holdings
    assert (held["symbol"], held["units"], held["avg_cost"]) == ("ACME", 10, 100)
    assert books.pending_fund_orders() == []

    cli("deposit -c CNY -a 5000")
    order_id = cli("place_fund_order --symbol 110020 -a 500")["order_id"]
    cli.edit("USD: 9000", "USD: 9100.50")
    assert books.cash == {"USD": Decimal("9100.50"), "CNY": 4500}
    assert [(o.order_id, o.amount) for o in books.pending_fund_orders()] == [(order_id, 500)]


def test_an_edit_that_nothing_would_book_is_an_error(books):
    with books.with_portfolio_tx() as tx:
        tx.add(interest(tx, 1))
    assert tx["cash"] == {"USD": 9001}
    for mapping in (books.cash, books.holdings[0], tx["cash"], tx["holdings"][0]):
        with pytest.raises(TypeError):
            mapping["units"] = 1
    with pytest.raises(oi.InvestError, match="has ended"):
        tx["cash"] = {}


def test_assigning_books_the_rows_that_the_same_hand_edit_does(books, cli):
    files = {path: path.read_bytes() for path in (cli.portfolio, cli.ledger)}
    cli.edit("USD: 9000", "USD: 8500.25")
    cli.edit("units: 10", "units: 15")
    cli.edit("avg_cost: 100", "avg_cost: 110")
    cli("sync")
    by_hand = corrections(cli)
    for path, content in files.items():
        path.write_bytes(content)

    with books.with_portfolio_tx() as tx:
        tx["cash"] = {"USD": 8500.25}
        tx["holdings"] = [{**each, "units": 15, "avg_cost": "110"} for each in tx.get("holdings")]

    assert len(by_hand) == 3
    assert corrections(cli) == by_hand
    assert "units: 15  # counted in June" in cli.portfolio.read_text("utf-8")
    assert tx.receipt.units_moved == {"ACME": 5}
    assert_settled(cli)
    cli("undo", tx.receipt.id)
    assert (books.cash, units(books)) == ({"USD": 9000}, {"ACME": 10})


def test_edits_in_place_and_added_rows_see_each_other(books, cli):
    with books.with_portfolio_tx() as tx:
        tx.add(interest(tx, 1))
        cash, acme = tx["cash"], tx["holdings"][0]
        cash["USD"] += 100
        tx.add(interest(tx, 2))
        assert cash["USD"] == 9103
        cash["eur"] = 0.1 + 0.2
        acme["units"] -= 3
        assert tx.state.units("ACME") == 7
        tx["holdings"].append({"symbol": "0700.HK", "units": 100, "avg_cost": 400, "shelf": "top"})
    assert books.cash == {"USD": 9103, "EUR": Decimal("0.3")}
    assert units(books) == {"ACME": 7, "0700.HK": 100}
    assert (books.holdings[1]["cost_currency"], books.holdings[1]["shelf"]) == ("HKD", "top")
    assert_settled(cli)


def test_a_name_is_saved_with_no_row_and_reading_changes_nothing(books, cli):
    before = cli.portfolio.read_bytes(), cli.ledger.read_bytes()
    with books.with_portfolio_tx() as tx:
        tx["cash"], tx["holdings"] = books.cash, books.holdings
    assert (cli.portfolio.read_bytes(), cli.ledger.read_bytes()) == before

    with books.with_portfolio_tx() as tx:
        tx["holdings"][0]["display_name"] = "Acme: the #1"
    assert books.holdings[0]["display_name"] == "Acme: the #1"
    assert (tx.receipt.id, cli.ledger.read_bytes()) == (None, before[1])


def test_what_is_left_out_is_gone(books, cli):
    with books.with_portfolio_tx() as tx:
        tx["holdings"].clear()
        del tx["cash"]["USD"]
    assert (books.cash, books.holdings) == ({}, ())
    assert [row["balance"] for row in corrections(cli)] == [0, 0]
    assert_settled(cli)


def test_a_doubling_is_warned_of_as_a_split(books):
    with books.with_portfolio_tx() as tx:
        tx["holdings"][0]["units"] = 20
    assert [problem.code for problem in tx.receipt.problems] == ["looks_like_split"]


@pytest.mark.parametrize(
    ("section", "value", "says"),
    [
        ("cash", {"USD": float("nan")}, "not a number"),
        ("cash", {"USD": None}, "not a number"),
        ("cash", {"USD": 1, "usd": 2}, "listed twice"),
        ("cash", {"RMB": 1}, "not a currency"),
        ("cash", {"USD": -1}, "overdraw"),
        ("cash", [1], "must be a mapping"),
        ("holdings", None, "must be a list"),
        ("holdings", ["ACME"], "must be a mapping"),
        ("holdings", [{"units": 1}], "not a symbol"),
        ("holdings", [{"symbol": "ACME"}], "units"),
        ("holdings", [{"symbol": "ACME", "units": -1}], "units"),
        ("holdings", [{"symbol": "A", "units": 1}, {"symbol": "a", "units": 1}], "listed twice"),
        ("holdings", [{"symbol": "SHEL.L", "units": 1}], "no currency"),
    ],
)
def test_a_bad_assignment_writes_nothing(books, cli, section, value, says):
    before = cli.portfolio.read_bytes(), cli.ledger.read_bytes()
    with pytest.raises(oi.InvestError, match=says), books.with_portfolio_tx() as tx:
        tx[section] = value
    assert (cli.portfolio.read_bytes(), cli.ledger.read_bytes()) == before


def test_a_dry_run_writes_nothing_and_a_past_day_is_refused(books):
    with books.with_portfolio_tx(oi.WriteOptions(dry_run=True)) as tx:
        tx["cash"]["USD"] = 1
    assert tx.receipt.summary == "correction: cash is 1.00 USD"
    past = oi.WriteOptions(trade_date="2025-06-10")
    with pytest.raises(oi.InvestError, match="today's"), books.with_portfolio_tx(past) as tx:
        tx["cash"]["USD"] = 1
    assert books.cash == {"USD": 9000}


def test_an_assignment_survives_a_crash_before_the_file_is_saved(books, cli, monkeypatch):
    def die(*args, **kwargs):
        raise KeyboardInterrupt

    cli.edit("USD: 9000", "USD: 9500")
    with monkeypatch.context() as patch:
        patch.setattr(saving, "replace_file", die)
        with pytest.raises(KeyboardInterrupt), books.with_portfolio_tx() as tx:
            tx["cash"]["USD"] += 100
    assert books.cash == {"USD": 9600}
    assert_settled(cli)


def test_an_editor_that_saves_meanwhile_keeps_its_text(books, cli):
    with books.with_portfolio_tx() as tx:
        tx["holdings"][0].update(units=11, display_name="Acme")
        cli.edit("in June", "in July")
    assert "units: 11  # counted in July" in cli.portfolio.read_text("utf-8")
    assert [problem.code for problem in tx.receipt.problems] == ["assignment_incomplete"]


def test_results_become_tables(books, cli):
    cli.prices("ACME", {"2025-06-03": 100, "2025-06-27": 120, "2025-06-30": 130}, "USD")
    cli("sell ACME 4 120 --trade-date 2025-06-27")
    home = books.workspace

    assert books.holdings.to_frame().set_index("symbol").loc["ACME", "units"] == 6
    assert oi.status(home).to_frame()["market_value"].tolist() == [780]
    lots = oi.gains(home).to_frame()
    assert (lots["gain"].tolist(), lots["sold"].isna().tolist()) == ([80, 180], [False, True])
    rows = oi.history(home, 0).to_frame()
    assert rows["trade_date"].dt.day.tolist() == [27, 3, 2]
    assert rows["cash_effect"].sum() == 9480
    daily = books.read().nav.to_frame()
    assert (daily.loc["2025-06-30", "value"], daily["net_flow"].sum()) == (10260, 10000)


def test_an_empty_table_has_its_columns(cli):
    home = oi.Workspace(cli.home)
    assert oi.PortfolioManager(home).holdings.to_frame()["units"].sum() == 0
    assert oi.gains(home).to_frame()["gain"].dtype == float
    assert oi.history(home).to_frame()["trade_date"].dt.year.empty


def test_pandas_loads_only_for_a_table(books, cli):
    program = (
        "import sys, openinvest as oi\n"
        "home = oi.Workspace()\n"
        "held = oi.PortfolioManager().holdings\n"
        "oi.status(home), oi.gains(home), oi.history(home)\n"
        "print('pandas' in sys.modules, len(held.to_frame()), 'pandas' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["False", "1", "True"]


def test_the_manual_runs_and_lists_every_public_name():
    scope = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(example, scope)
    assert scope["tx"].receipt.status == "ok"
    table = PAGE.partition("## Public names")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", table))
    assert set(re.findall(r"`(\w+)[`(]", first_cells)) == set(oi.__all__)
