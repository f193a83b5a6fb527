"""What is unknown or unread is never taken for zero, and nothing is counted or rounded twice."""

import pytest

from openinvest.model.errors import locate
from tests.cli.test_money_shown import page, words
from tests.risk.homes import fund


def codes(result):
    return [problem["code"] for problem in result["problems"]]


def test_a_deposit_with_no_rate_is_an_unknown_flow(cli):
    cli("deposit -c EUR -a 500 --trade-date 2025-06-02")
    result = cli("performance")
    assert (result["net_flows"], result["complete"]) == (None, False)
    assert "missing_rate" in codes(result)
    assert cli("performance --by month")["breakdown"] == []
    assert cli("performance --from 2025-06-10")["net_flows"] == 0
    cli.prices("EURUSD=X", {"2025-06-02": 1.1, "2025-06-30": 1.1}, "USD")
    assert cli("performance")["net_flows"] == 550


def test_a_fee_paid_from_outside_with_no_rate_is_named(cli):
    cli.prices("KO", {"2025-06-02": 60, "2025-06-30": 60}, "USD")
    cli("buy KO 10 60 --fee 5 --fee-currency EUR --external --trade-date 2025-06-02 --override x")
    result = cli("performance")
    assert (result["complete"], result["data_quality"]["unconverted_flows"]) == (False, 1)
    gaps = [each["message"] for each in result["problems"] if each["code"] == "missing_rate"]
    assert any("EUR" in message and "2025-06-02" in message for message in gaps)
    cli.prices("EURUSD=X", {"2025-06-02": 1.2, "2025-06-30": 1.2}, "USD")
    result = cli("performance")
    assert (result["complete"], result["net_flows"], result["gain"]) == (True, 606, -6)


def test_the_heat_map_rounds_a_return_once(cli):
    cli.prices("KO", {"2025-06-02": 100, "2025-06-30": 106.046}, "USD")
    cli("buy KO 10 100 --external --trade-date 2025-06-02 --override x")
    heat = words(page(cli, "/").partition('<table class="heat">')[2].partition("</table>")[0])
    assert heat.count("6.0") == 2
    assert "6.1" not in heat


def test_two_spellings_of_a_target_add_up_and_one_given_twice_is_refused(cli):
    fund(cli, **{"BRK-B": 100})
    cli("buy BRK-B 50 100")
    result = cli("check --target BRK.B=0.04 --target BRK-B=0.06 --target CASH=0.9")
    assert result["targets"] == {"BRK-B": 0.1, "CASH": 0.9}
    twice = cli.text("check --target BRK-B=0.04 --target brk-b=0.06 --target CASH=0.9", code=1)
    assert "BRK-B is given twice" in twice


@pytest.mark.parametrize("write", ["deposit -c EUR -a 1", "sync", "sync --from portfolio"])
def test_no_write_books_away_cash_indented_with_no_break_spaces(cli, write):
    cli("deposit -c USD -a 500")
    cli.edit("  USD: 500", "\xa0\xa0USD: 500")
    file = cli.portfolio
    before = file.read_text()
    line = before.split("\n").index("\xa0\xa0USD: 500") + 1
    refusal = " ".join(cli.text(write, code=1).split())
    assert locate(str(file), line) in refusal
    assert "Type the line again" in refusal
    assert (file.read_text(), len(cli.rows())) == (before, 1)
    assert "false_indent" in codes(cli("status"))
    cli.edit("\xa0\xa0USD: 500", "  USD: 500")
    assert cli("deposit -c USD -a 1")["new_balance"] == 501
