"""Importing into declared accounts."""

import pytest

from openinvest.services.books.manager import PortfolioManager
from tests.accounts.household import declare
from tests.support import SHARED, Cli

HEAD = "date,action,symbol,units,price,amount,currency,account\n"
SCHWAB = '"Date","Action","Symbol","Description","Quantity","Price","Fees & Comm","Amount"\n'


def books(cli, name):
    """An account's cash, and its units and cost by symbol."""
    state = PortfolioManager(cli.home).read().states[name]
    held = {
        s: (p.units, p.cost and round(p.cost, 2)) for s, p in state.positions.items() if p.units
    }
    return {code: size for code, size in state.cash.items() if size}, held


def bring(cli, text, flags="", code=0):
    path = cli.home.parent / "statement.csv"
    path.write_text(text)
    return cli(f"import {flags}", path, code=code)


def test_an_account_is_funded_and_opened_by_itself(cli):
    declare(cli, "Bank", "ISA")
    rows = "2024-01-02,deposit,,,,9000,USD,\n2024-01-02,buy,MSFT,40,100,,USD,\n"
    bring(cli, HEAD + rows, "--commit --account Bank")
    rows = "2024-02-01,buy,VT,6,100,,USD,isa\n2024-03-01,sell,MSFT,5,200,,USD,isa\n"
    result = bring(cli, HEAD + rows, "--commit")
    assert result["implied"] == {"cash": {"USD": 600}, "units": {"MSFT": 5}}
    assert result["files"][0]["accounts"] == ["ISA"]
    assert books(cli, "Bank") == ({"USD": 5000}, {"MSFT": (40, 4000)})
    assert books(cli, "ISA") == ({"USD": 1000}, {"VT": (6, 600)})


def test_a_margin_debit_is_not_funded(cli):
    declare(cli, Margin={"margin": True})
    result = bring(cli, HEAD + "2024-02-01,buy,VT,6,100,,USD,\n", "--commit")
    assert result["implied"]["cash"] == {}
    assert books(cli, "Margin") == ({"USD": -600}, {"VT": (6, 600)})


def test_duplicates_are_each_accounts_own_and_outlast_a_rename(cli):
    declare(cli, "Ann", "Bob")
    text = HEAD + "2024-02-01,deposit,,,,50,USD,\n"
    assert "Ann, Bob" in bring(cli, text, code=1)["hint"]
    assert bring(cli, text, "--commit --account ann")["rows"]["new"] == 1
    assert bring(cli, text, "--commit --account Bob")["rows"]["new"] == 1
    cli("account rename Ann Anne")
    for typed in ("Anne", "ANN"):
        assert bring(cli, text, f"--commit --account {typed}")["rows"]["duplicate"] == 1


def test_rows_imported_before_their_account_was_declared_are_not_booked_again(cli):
    text = SCHWAB + '"01/03/2024","Buy","VT","","6","$100.00","","-$600.00"\n'
    assert bring(cli, text, "--commit")["undeclared"] == ["schwab"]
    declare(cli, "Bank", Brokerage={"was": ["Schwab"]})
    assert bring(cli, text, "--commit")["rows"]["duplicate"] == 1


def test_an_undeclared_label_stops_a_commit_until_it_is_declared(cli):
    declare(cli, "Taxable")
    text = HEAD + "2024-02-01,deposit,,,,50,USD,Taxible\n"
    preview = bring(cli, text)
    assert preview["undeclared"] == ["Taxible"]
    assert "undeclared_account" in [each["code"] for each in preview["problems"]]
    hint = bring(cli, text, "--commit", code=1)["hint"]
    assert "Taxable" in hint
    assert "--declare" in hint
    assert bring(cli, text, "--declare")["declared"] == ["Taxible"]
    assert "Taxible" not in (cli.memory / "accounts.md").read_text()
    bring(cli, text, "--commit --declare")
    assert books(cli, "Taxible") == ({"USD": 50}, {})


def test_a_file_that_cannot_be_booked_declares_nothing(cli):
    bring(cli, HEAD + "2024-02-01,juggle,,,,50,USD,New\n", "--commit --declare", code=1)
    assert not (cli.memory / "accounts.md").exists()


def test_a_closed_account_takes_no_later_rows(cli):
    declare(cli, "Bank", Old={"closed": "2024-01-31"})
    error = bring(cli, HEAD + "2024-02-01,deposit,,,,50,USD,Old\n", "--commit", code=1)
    assert "closed" in error["error"]


@pytest.mark.parametrize("bought", [True, False])
def test_a_split_is_booked_once_and_each_broker_rounds_its_own_way(cli, bought):
    declare(cli, "Ann", "Bob")
    buy = '"01/03/2024","Buy","VT","","{}","$90.00","","-${}.00"\n'
    split = '"06/10/2024","Stock Split","VT","","{}","","",""\n'
    bring(cli, SCHWAB + split.format(5) + buy.format(10, 900), "--commit --account Ann")
    if bought:
        bring(cli, SCHWAB + split.format(2) + buy.format(5, 450), "--commit --account Bob")
    else:
        bring(cli, SCHWAB + split.format(2), "--commit --account Bob")
    states = PortfolioManager(cli.home).read().states
    assert states["Ann"].units("VT") == 15
    assert states["Bob"].units("VT") == {True: 7, False: 6}[bought]
    assert [row["action"] for row in cli.rows()].count("split") == 1


def test_each_brokers_merger_is_its_accounts_own(cli):
    declare(cli, "Ann", "Bob")
    rows = (
        '"06/10/2024","Stock Merger","NEW","","{new}","","",""\n'
        '"06/10/2024","Stock Merger","OLD","","-{old}","","",""\n'
        '"01/03/2024","Buy","OLD","","{old}","$10.00","","-${old}0.00"\n'
    )
    bring(cli, SCHWAB + rows.format(old=10, new=3), "--commit --account Ann")
    bring(cli, SCHWAB + rows.format(old=25, new=8), "--commit --account Bob")
    assert books(cli, "Ann") == ({}, {"NEW": (3, 100)})
    assert books(cli, "Bob") == ({}, {"NEW": (8, 250)})


@pytest.mark.realdata
def test_real_histories_give_the_same_books_as_in_homes_of_their_own(cli, monkeypatch):
    monkeypatch.setenv("INVEST_NOW", "2026-12-25T12:00:00+00:00")
    files = {"Ann": "schwab/reds_brokerage_2022.csv", "Bob": "ofx/bi_buy_sell_income.ofx"}
    declare(cli, *files)
    for name, file in files.items():
        alone = Cli(cli.home.parent / name)
        alone("init --base-currency USD --benchmark none")
        line = f"import --commit --skip-unsupported --account {name}"
        ours, theirs = (home(line, SHARED / "data" / "brokers" / file) for home in (cli, alone))
        assert ours["implied"] == theirs["implied"]
        assert books(cli, name) == books(alone, "") != ({}, {})
