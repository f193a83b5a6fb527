"""What release b5f3379 wrote still opens, and what it offered still imports.

`home/` is a made-up portfolio exactly as that release left it, and the figures here are the ones
that it gave. `modules.txt` lists its modules. Neither is ever regenerated.
"""

import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from openinvest import moved

RELEASE = Path(__file__).with_name("b5f3379")
MODULES = (RELEASE / "modules.txt").read_text().split()
KEYED_WRITES = {
    "first": "deposit -c USD -a 50000 --account Broker",
    "world": "buy WORLD 100 100.25 --fee 1 --kind etf --account Broker",
    "acme": "buy ACME 60 50.2",
    "euros": "exchange -c USD -a 2106 --to-currency EUR --to-amount 2000",
    "dividend": "record_dividend --symbol WORLD -a 40 --tax-withheld 6",
    "sale": "sell ACME 20 52.7 --fee 1",
    "gift": "record_gift --symbol ART --units 2 --price 450 -c USD",
    "out": "withdraw -c USD -a 500",
}


@pytest.fixture
def released(bare_cli, monkeypatch):
    shutil.copytree(RELEASE / "home", bare_cli.home)
    monkeypatch.setenv("INVEST_NOW", "2025-03-31T18:00:00+00:00")
    return bare_cli


def test_its_books_give_the_same_figures(released):
    status = released("status")
    units = {each["symbol"]: each["units"] for each in status["all_holdings"]}
    assert units == {"WORLD": 100, "ACME": 40, "EURO.DE": 50, "ART": 2}
    assert (status["total_assets"], status["complete"]) == (52407.18, True)

    performance = released("performance")
    assert (performance["twr_all"], performance["xirr"]) == (3.77, 16.61)
    assert (performance["net_flows"], performance["gain"]) == (50506.55, 1900.63)

    gains = released("gains")
    assert (gains["realized_total"], gains["unrealized_total"]) == (49, 1857.27)
    assert released("income")["total"] == 34


def test_its_other_files_are_read_whole(released):
    assert released("judgment list")["judgments"][0]["thesis"] == "Orders"
    assert released("recall boat")["results"][0]["text"] == "Saving for a boat"
    assert released("news list")["events"][0]["one_line_claim"] == "Acme wins an order"
    assert released("risk explain")["reproduced"]


@pytest.mark.parametrize("key", KEYED_WRITES)
def test_a_write_that_it_booked_is_not_booked_again(released, key):
    before = released.ledger.read_bytes()
    assert released(KEYED_WRITES[key], "--idempotency-key", key)["status"] == "duplicate"
    assert released.ledger.read_bytes() == before


def test_a_new_write_keeps_every_line(released):
    ledger = released.ledger.read_bytes()
    assert released("buy ACME 1 56")["status"] == "ok"
    assert released.ledger.read_bytes().startswith(ledger)
    portfolio = released.portfolio.read_text("utf-8")
    assert "# counted by hand" in portfolio
    assert "My own note." in portfolio


def test_its_modules_import():
    assert len(MODULES) > 300
    for name in MODULES:
        import_module(name)


def test_every_name_that_moved_is_found_where_it_was():
    was_at = {present: old for old, present in moved.MODULES.items()}
    for name, present in moved.NAMES.items():
        module, _, old_name = name.rpartition(".")
        owner, _, new_name = present.rpartition(".")
        found = getattr(import_module(f"openinvest.{was_at.get(module, module)}"), old_name)
        expected = getattr(import_module(f"openinvest.{owner}"), new_name)
        assert found is expected, name


def test_a_portfolio_can_still_be_given_as_account(released):
    gains_of = import_module("openinvest.services.gains").gains_of
    manager = import_module("openinvest.services.portfolio").PortfolioManager(released.home)
    assert gains_of(account=manager.read()).realized_total == 49


def test_a_type_checker_follows_the_old_paths_that_the_manual_named(tmp_path):
    package = Path(moved.__file__).parent
    stubs = sorted(path.relative_to(package.parent) for path in package.rglob("*.pyi"))
    assert len(stubs) > 10
    program = tmp_path / "program.py"
    program.write_text(
        "".join(f"import {'.'.join(stub.with_suffix('').parts)}\n" for stub in stubs)
        + "from openinvest.services.workspace import Workspace\n"
        + "from openinvest.services.risk_check import check_weights\n"
        + "wrong: int = check_weights(Workspace(), {'SPY': 1}).status\n"
    )
    checked = subprocess.run(
        [
            sys.executable,
            "-m",
            "mypy",
            "--strict",
            "--cache-dir",
            package.parent / ".mypy_cache",
            program,
        ],
        cwd=package.parent,
        capture_output=True,
        text=True,
    )
    errors = [line for line in checked.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1, checked.stdout
    assert 'expression has type "str"' in errors[0]
