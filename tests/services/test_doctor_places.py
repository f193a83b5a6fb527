"""`doctor` places and words its findings from their fields, and offers renames."""

import json

import pytest

from openinvest.model.errors import Problem, located
from openinvest.services.upkeep.doctor_findings import Examination
from tests.services.test_doctor import finding, remedy


@pytest.mark.parametrize(("odd", "standard"), [("00700.HK", "0700.HK"), ("JNJ.US", "JNJ")])
def test_an_odd_spelling_is_cured_by_the_rename_offered(cli, odd, standard):
    holding = f"{{symbol: {odd}, units: 100, avg_cost: 50, cost_currency: USD}}"
    cli.edit("holdings: []", f"holdings:\n  - {holding}")
    cli("sync")
    found, line = finding(cli, "symbol_spelling", 0)
    assert (found["severity"], found["fixable"]) == ("warning", False)
    assert odd in line
    remedy(cli, found)
    cli.prices(standard, {"2025-06-30": 55}, "USD")
    assert cli("doctor")["findings"] == []
    assert cli("status")["total_assets"] == 5500


def test_a_stale_rate_is_placed_at_its_own_currency(cli):
    cli.prices("GBPUSD=X", {"2025-06-30": 1.3})
    cli.prices("EURUSD=X", {"2025-01-02": 1.1})
    cli.script("deposit -c GBP -a 7\ndeposit -c EUR -a 5")
    assert finding(cli, "stale_rate", 0)[1].strip() == "EUR: 5"


def test_a_slip_is_placed_at_its_row_among_others(cli):
    cli.prices("KO", {"2025-06-02": 60, "2025-06-30": 61}, "USD")
    cli.script("""
        buy KO 1 60 --trade-date 2025-06-02 --external --override test
        buy KO 1 6000 --trade-date 2025-06-02 --external --override test
        buy KO 1 61 --external --override test
    """)
    assert json.loads(finding(cli, "unit_slip", 1)[1])["price"] == 6000


def test_a_finding_keeps_its_place_apart_in_any_language():
    exam = Examination()
    exam.warn("rules", [Problem("x", located("a.md", 3, "文件有误"), file="a.md", line=3)])
    assert [(each.message, each.line) for each in exam.findings] == [("文件有误", 3)]


def test_a_balance_indented_with_no_break_spaces_is_named_and_not_booked_away(cli):
    cli("deposit -c USD -a 500")
    cli.edit("  USD: 500", "\xa0\xa0USD: 500")
    found, line = finding(cli, "false_indent", 0)
    assert "U+00A0 (no-break space), so USD is not read" in found["message"]
    assert "USD: 500" in line
    assert cli("doctor --fix")["fixed"] == []
    assert len(cli.rows()) == 1


def test_a_new_home_and_its_settings_use_the_standard_spelling(bare_cli):
    assert bare_cli("init --benchmark US.SPY")["benchmark_symbol"] == "SPY"
    changed = bare_cli("config --set benchmark 02800.HK")
    assert changed["settings"]["benchmark_symbol"] == "2800.HK"


def test_a_balance_that_differs_from_the_ledger_is_given_both_ways(cli):
    cli("deposit -c USD -a 500")
    older = cli.ledger.read_text()
    cli("deposit -c USD -a 5")
    cli.ledger.write_text(older)
    message = finding(cli, "differs", 1)[0]["message"]
    assert "505.00 USD (was 500.00 USD)" in message
