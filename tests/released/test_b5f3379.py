"""What release b5f3379 wrote still opens, and what it offered still imports.

`home/` is a made-up portfolio exactly as that release left it, and the figures here are the ones
that it gave. `modules.txt` lists its modules. Neither is ever regenerated.
"""

import shutil
from importlib import import_module
from pathlib import Path

import pytest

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
