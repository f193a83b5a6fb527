"""Exports of a home with accounts: back again exactly, a part at a time, and as journals."""

import json
import os
import random
import shutil
import subprocess
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from openinvest.calc.ledger.routing import Router
from openinvest.mcp.server import build_server
from openinvest.model.accounts import EVERYTHING
from openinvest.model.activity import Action, Activity, LotPick
from openinvest.services.books.loading import declared_accounts
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing import ImportOptions, Upload, import_files
from openinvest.services.importing.exporting import export_books
from openinvest.services.valuation.lot_book import lots_of
from tests.accounts.household import declare
from tests.mcp.client import connected
from tests.support import Cli

HOUSEHOLD = {
    "Cash": {"owner": "Ann", "was": ["Old bank"]},
    "Ann's ISA": {"owner": "Ann", "tax": "exempt", "method": "fifo"},
    "=GIA: 1": {"owner": "Bob", "pool": "Bob", "margin": True},
    "证券": {"owner": "Cy", "pool": "Bob"},
    "House": {"owner": "Ann", "outside": True},
}
LABELS = [*HOUSEHOLD, "old BANK", "", "stray"]
NOTES = ["", "", "two\nlines", ' a\r\n2024-01-02,buy,"X",1,2\n', "x\n2024-01-02,a,b,c,d"]
COMMIT = ImportOptions(commit=True)


def random_history(seed, accounts, oversell):
    """Rows of every kind, mostly affordable. The rest leave an account overdrawn or oversold."""
    dice = random.Random(seed)
    router = Router(accounts)
    day = date(2024, 1, 2)
    symbols = ["AAA", "BBB"]
    rows = []
    while len(rows) < 70:
        day += timedelta(days=dice.choice([0, 0, 1, 9]))
        label = dice.choice(LABELS)
        symbol = dice.choice(symbols)
        money = Decimal(dice.randint(1, 90000)) / 100
        units = Decimal(dice.randint(1, 9))
        other = f"N{len(rows)}"
        trade = {"symbol": symbol, "units": units, "price": money / 10, "fee": Decimal(1)}
        trade["amount"] = round(units * money / 10, 2)
        only = {"account_only": bool(accounts.find(label)) and dice.random() < 0.5}
        action, fields = dice.choice(
            [
                *[(Action.DEPOSIT, {"amount": money * 3}), (Action.BUY, trade)] * 5,
                *[(Action.SELL, trade)] * 3,
                (Action.WITHDRAW, {"amount": money}),
                (Action.EXCHANGE, {"amount": money, "to_currency": "EUR", "to_amount": money}),
                (Action.DIVIDEND, {"symbol": symbol, "amount": units}),
                (Action.RETURN_OF_CAPITAL, {"symbol": symbol, "amount": units}),
                (Action.TRANSFER, {"amount": money, "to_account": dice.choice(LABELS)}),
                *[
                    (
                        Action.TRANSFER,
                        {"symbol": symbol, "units": units, "to_account": dice.choice(LABELS)},
                    )
                ]
                * 3,
                (Action.SPLIT, {"symbol": symbol, "ratio": Fraction(3, 2)}),
                (Action.CORRECTION, {"balance": money - 200, **only}),
                (
                    Action.CORRECTION,
                    {"symbol": symbol, "balance": units, "avg_cost": money, **only},
                ),
                (Action.MERGER, {"symbol": symbol, "to_symbol": other, "to_units": units, **only}),
                (Action.RENAME, {"symbol": symbol, "to_symbol": other}),
            ]
        )
        a = Activity(action, day, "USD", account=label, note=dice.choice(NOTES), **fields)
        state = router.states[accounts.name_of(label)]
        takes_units = a.symbol and action not in (Action.BUY, Action.CORRECTION)
        if takes_units and state.units(symbol) < max(a.units, 1) and dice.random() >= oversell:
            continue
        router.apply(a)
        rows.append(replace(a, source="import:random"))
        if a.to_symbol:
            symbols.append(other)
    return rows


def book(cli, rows):
    with PortfolioManager(cli.home).with_portfolio_tx() as tx:
        tx.excused = {tx.add(a, as_is=True).id for a in rows}


def random_home(cli, seed, *, declared=True, oversell=0):
    if declared:
        declare(cli, **HOUSEHOLD)
    book(cli, random_history(seed, declared_accounts(Workspace(cli.home)), oversell))


def new_home(cli, name="other"):
    other = Cli(cli.home.parent / name)
    other("init --base-currency USD --benchmark none")
    return other


def exported(cli, format, **scope):
    return export_books(Workspace(cli.home), format, **scope).text


def restore(cli, text, options=COMMIT):
    return import_files(Workspace(cli.home), [Upload("export", text.encode())], options)


def books(cli):
    """Each account's cash, units and cost."""
    found = {}
    for name, state in PortfolioManager(cli.home).read().states.items():
        held = {
            s: (p.units, p.cost and round(p.cost, 6)) for s, p in state.positions.items() if p.units
        }
        found[name] = ({code: size for code, size in state.cash.items() if size}, held)
    return found


@pytest.mark.parametrize("seed", range(4))
def test_random_histories_come_back_exactly(cli, seed):
    random_home(cli, seed, declared=seed % 4 != 2, oversell=0.03)
    format = ["csv", "json"][seed % 2]
    text = exported(cli, format)
    other = new_home(cli)
    result = restore(other, text)
    assert (result.implied.cash, result.implied.units) == ({}, {})
    assert books(other) == books(cli)
    ours, theirs = (PortfolioManager(each.home).read().history for each in (cli, other))
    assert list(theirs.accounts) == list(ours.accounts)
    told = [[(e.activity.note, e.activity.account_only) for e in h.entries] for h in (ours, theirs)]
    assert told[0] == told[1]
    for home in (cli, other):
        assert restore(home, text, ImportOptions()).rows["new"] == 0


@pytest.mark.parametrize("seed", range(2))
def test_each_owners_export_stands_alone_and_they_fit_in_one_home(cli, seed):
    random_home(cli, seed)
    whole = books(cli)
    other = new_home(cli)
    names = []
    for owner in ("Ann", "Bob"):
        text = exported(cli, "csv", owner=owner)
        result = restore(other, text, replace(COMMIT, declare=True))
        assert (result.implied.cash, result.implied.units) == ({}, {})
        names += [name for name, keys in HOUSEHOLD.items() if keys["owner"] == owner]
        assert books(other) == {"": ({}, {})} | {name: whole[name] for name in names}


@pytest.mark.parametrize("where", ["nowhere", "at home", "on import"])
def test_spending_one_accounts_deposit_in_another_adds_no_money(cli, where):
    day = date(2024, 1, 2)
    deposit = Activity(Action.DEPOSIT, day, "USD", amount=Decimal(10000), account="Bank")
    buy = Activity(Action.BUY, day, "USD", "VT", Decimal(6), Decimal(100), Decimal(600))
    book(cli, [deposit, replace(buy, account="Schwab", source="import:typed")])
    if where == "at home":
        declare(cli, "Bank", "Schwab")
    other = new_home(cli)
    restore(other, exported(cli, "csv"), replace(COMMIT, declare=where == "on import"))
    assert other("status")["total_assets"] == 10000
    if where == "on import":
        assert books(other)["Bank"] == ({"USD": 9400}, {})
        assert books(other)["Schwab"] == ({}, {"VT": (6, 600)})


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_sale_keeps_its_picked_lot(cli, format):
    declare(cli, "ISA")
    day = date(2024, 1, 2)
    buy = Activity(Action.BUY, day, "USD", "VT", Decimal(1), account="ISA", source="import:typed")
    trades = [replace(buy, price=Decimal(p), amount=Decimal(p)) for p in (10, 30, 50)]
    book(cli, trades[:2])
    pick = LotPick(day, id=cli.rows()[-1]["id"])
    book(cli, [replace(trades[2], action=Action.SELL, picked_lots=(pick,))])
    other = new_home(cli)
    restore(other, exported(cli, format))
    (sale,) = lots_of(PortfolioManager(other.home).read().within(EVERYTHING), "fifo").disposals
    assert sale.lot.cost == 30


def test_a_stated_total_is_only_about_the_files_own_accounts(cli):
    day = date(2024, 1, 2)
    book(cli, [Activity(Action.CORRECTION, day + timedelta(days=1), "USD", balance=Decimal(70))])
    other = new_home(cli)
    declare(other, "Bank", "ISA")
    book(other, [Activity(Action.DEPOSIT, day, "USD", amount=Decimal(500), account="Bank")])
    for new in (1, 0):
        result = other("import --commit --account isa --text", exported(cli, "csv"))
        assert result["rows"]["new"] == new
        assert books(other) == {"": ({}, {}), "Bank": ({"USD": 500}, {}), "ISA": ({"USD": 70}, {})}


def test_one_accounts_export_can_be_restored_under_another_name(cli):
    declare(cli, "Bank", Loan={"outside": True})
    cli("account balance Loan -c USD --amount=-900")
    other = new_home(cli)
    other("import --commit --account Mortgage --text", cli.text("export csv --account loan"))
    assert books(other) == {"": ({}, {}), "Mortgage": ({"USD": -900}, {})}
    assert other("status")["net_worth"] == -900


def test_an_agent_cannot_declare_accounts_through_a_file(cli):
    declare(cli, Hidden={"outside": True})
    other = new_home(cli)
    with connected(build_server(other.home)) as agent:
        answer = agent.fails("import", text=exported(cli, "json"), commit=True)
    assert "declares accounts" in answer
    assert not (other.memory / "accounts.md").exists()


def test_a_home_with_a_history_takes_a_files_accounts_only_when_told(cli):
    declare(cli, Old={"closed": "2024-05-01", "unlabelled": True})
    other = new_home(cli)
    other("deposit -c USD -a 5")
    text = exported(cli, "csv")
    assert "--declare" in other("import --commit --text", text, code=1)["hint"]
    error = other("import --text", text.replace("closed", "shut"), code=1)["error"]
    assert "line 2" in error
    assert other("import --commit --declare --text", text)["declared"] == ["Old"]
    assert books(other) == {"": ({"USD": 5}, {}), "Old": ({}, {})}


@pytest.mark.parametrize("scope", [{}, {"owner": "Bob"}])
def test_the_journals_have_a_branch_for_each_account_and_balance(cli, scope):
    loader = pytest.importorskip("beancount.loader")
    random_home(cli, 1)
    text = exported(cli, "beancount", **scope)
    assert loader.load_string(text)[1] == []
    cash = books(cli)["=GIA: 1"][0]["USD"]
    assert f"balance Assets:GIA-1:Cash {cash} USD" in text
    assert ("Assets:Cash-2:Cash" in text) == (not scope)
    if shutil.which("hledger"):
        subprocess.run(
            ["hledger", "-f", "-", "check", "--strict", "ordereddates"],
            input=exported(cli, "hledger", **scope),
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            encoding="utf-8",
            check=True,
        )


def test_ghostfolio_has_each_accounts_own_units(cli):
    random_home(cli, 1)
    document = json.loads(cli.text("export ghostfolio --account", "ann's isa"))
    names = {each["id"]: each["name"] for each in document["accounts"]}
    units = {}
    for each in document["activities"]:
        assert names[each["accountId"]] == "Ann's ISA"
        sign = {"BUY": 1, "SELL": -1}.get(each["type"], 0)
        units[each["symbol"]] = units.get(each["symbol"], 0) + sign * each["quantity"]
    held = {symbol: float(size) for symbol, (size, _) in books(cli)["Ann's ISA"][1].items()}
    assert held
    assert {symbol: size for symbol, size in units.items() if abs(size) > 1e-9} == pytest.approx(
        held
    )
