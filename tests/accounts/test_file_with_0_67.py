"""openinvest 0.67 reads a divided portfolio.md, and what it writes there is never an edit.

To run the real program too, install it anywhere and set OPENINVEST_0_67 to its command.
"""

import json
import os
import shutil
import subprocess

import pytest

from tests.accounts.household import declare
from tests.accounts.test_file import booked, books, front, holding, trade
from tests.test_old_homes import append_as_old, read_as_old, save_as_old

OLD_COMMAND = os.environ.get("OPENINVEST_0_67", "")
DEBTS = {"Taxable": -1000, "ISA": 1400, "Mortgage": -200000}


@pytest.fixture
def home(cli):
    """A margin debt and a mortgage, which take the total cash below zero."""
    declare(cli, Taxable={"margin": True}, ISA={}, Mortgage={"outside": True})
    trade(cli)
    cli("withdraw -c USD -a 97000 --account Taxable")
    cli("withdraw -c USD -a 200000 --account Mortgage")
    return cli


def run_old(cli, line):
    """Run 0.67 on the home, with no network."""
    environment = {"PATH": os.defpath, "HOME": str(cli.home), "INVEST_HOME": str(cli.home)}
    command = [shutil.which("unshare"), "-n", OLD_COMMAND, *line.split()]
    done = subprocess.run(command, env=environment, capture_output=True, check=True, timeout=120)
    return json.loads(done.stdout)


@pytest.mark.skipif(not (OLD_COMMAND and shutil.which("unshare")), reason="0.67 is not installed")
def test_0_67_reads_the_totals_and_its_writes_are_under_no_account(home):
    status = run_old(home, "status")
    assert status["cash"]["all_currencies"] == {"USD": -199600}
    held = [(each["symbol"], each["units"], each["avg_cost"]) for each in status["all_holdings"]]
    assert held == [("MSFT", 50, 140), ("KO", 10, 60)]
    run_old(home, "deposit -c USD -a 50")
    run_old(home, "buy --symbol KO --units 10 --price 70 -c USD --existing-position")
    home("sync")
    assert booked(home) == []
    assert front(home)["cash_accounts"] == {"USD": DEBTS | {"(no account)": 50}}
    assert holding(home, "KO")["accounts"] == {
        "ISA": {"units": 10, "avg_cost": 60},
        "(no account)": {"units": 10, "avg_cost": 70},
    }
    assert run_old(home, "status")["cash"]["all_currencies"] == {"USD": -199550}


def sell_as_old(cli):
    """Sell 5 MSFT at 200 as 0.67 does: it changes the totals, and keeps the parts as they were."""
    old = read_as_old(cli)
    old["cash"]["USD"] += 1000
    old["holdings"][0]["units"] -= 5
    save_as_old(cli, old)
    append_as_old(
        cli, "2025-06-02", action="sell", symbol="MSFT", units=5, price=200, currency="USD"
    )


def test_its_sale_goes_to_the_account_that_takes_unlabelled_rows(home):
    declare(home, Taxable={"margin": True, "unlabelled": True}, ISA={}, Mortgage={"outside": True})
    home("sync")
    sell_as_old(home)
    home("sync")
    assert (booked(home), books(home).notes) == ([], [])
    assert holding(home)["accounts"]["Taxable"] == {"units": 35, "avg_cost": 100}
    assert holding(home)["avg_cost"] == pytest.approx(6500 / 45)
    home.edit("units: 35", "units: 40")
    home("sync")
    assert booked(home) == [("Taxable", "MSFT", 40, None)]


def test_its_sale_from_no_account_is_pointed_out(home):
    sell_as_old(home)
    assert books(home).edits == []
    assert books(home).replay.state.positions["MSFT"].cost == 7000
    assert "sold_from_no_account" in [problem["code"] for problem in home("status")["problems"]]
    declare(home, Taxable={"margin": True}, ISA={"unlabelled": True}, Mortgage={"outside": True})
    home("sync")
    assert (booked(home), books(home).notes) == ([], [])
    assert holding(home)["accounts"]["ISA"] == {"units": 5, "avg_cost": 300}
