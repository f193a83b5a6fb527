"""The gate, through the command line on real files."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from tests.risk.homes import audit, fund, rules_of, store, tripped
from tests.support import built_once


@built_once
def home(cli):
    fund(cli, AAA=100, BBB=50)


def test_an_ordinary_buy_passes_and_is_audited(home):
    booked = home("buy AAA 50 100")
    assert (booked["risk"]["decision"], booked["risk"]["findings"]) == ("pass", [])
    [record] = audit(home)
    assert (record["outcome"], record["transaction_id"]) == ("booked", booked["id"])
    assert record["trace_id"] == booked["risk"]["trace_id"] == home.rows()[-1]["risk"]["trace_id"]


def test_check_answers_as_buy_does_and_books_nothing(home):
    books = home.ledger.read_bytes(), home.portfolio.read_bytes()
    asked = home("check --symbol aaa --units 500 --price 100 --fee 5", code=3)["risk"]
    refused = home("buy AAA 500 100 --fee 5", code=3)["risk"]
    for risk in (asked, refused):
        del risk["trace_id"], risk["audit"]["trace_id"]
    assert asked == refused
    assert home("check AAA 5 100")["risk"]["decision"] == "pass"
    assert (home.ledger.read_bytes(), home.portfolio.read_bytes()) == books
    assert [record["outcome"] for record in audit(home)] == ["checked", "refused", "checked"]


@pytest.mark.parametrize(
    ("symbol", "units", "flags", "lot"),
    [
        ("AAA", "900", "--fee 9.99", "1"),
        ("AAA", "900.5", "", "0.0001"),
        ("AAA", "900", "--external", "1"),
        ("BTC-USD", "900", "", "0.00000001"),
        ("600519.SS", "900", "-c USD", "100"),
        ("T2030", "90000", "-c USD --kind bond --percent-of-face", "1"),
    ],
)
def test_max_units_books_and_one_lot_more_does_not(home, symbol, units, flags, lot):
    text = home.text(f"buy {symbol} {units} 97.13 {flags}", code=3)
    most = json.loads(text, parse_float=Decimal)["risk"]["max_units"]
    assert most % Decimal(lot) == 0
    home(f"buy {symbol} {most + Decimal(lot)} 97.13 {flags}", code=3)
    home(f"buy {symbol} {most} 97.13 {flags}")


def test_a_backdated_max_units_leaves_cash_for_what_came_later(home):
    home("withdraw -c USD -a 90000 --trade-date 2025-06-20")
    most = home("check AAA 1 100 --trade-date 2025-06-10")["risk"]["max_units"]
    assert most == 100
    home(f"buy AAA {most} 100 --trade-date 2025-06-10")


def test_the_bought_symbol_is_valued_at_the_trades_price(home):
    home("buy AAA 250 100")
    finding = home("check AAA 1 300", code=3)["risk"]["binding_constraints"][0]
    assert finding["value"] == pytest.approx(251 * 300 / (75_000 + 250 * 300))


def test_the_trade_days_own_bar_is_not_seen(home):
    home("buy BBB 100 50 --trade-date 2025-06-02")
    before = home("check AAA 1 100")["risk"]["metrics"]
    home.prices("BBB", {"2025-06-30": 500}, "USD")
    assert home("check AAA 1 100")["risk"]["metrics"] == before


def test_an_existing_position_is_weighed_at_the_close_not_its_old_cost(home):
    risk = home("buy AAA 1000 1 --existing-position")["risk"]
    assert (risk["decision"], risk["metrics"]["proposed"]["top_weight"]) == ("restrict", 0.5)
    assert audit(home)[-1]["outcome"] == "assessed"


def test_a_days_trading_is_compared_in_one_currency(home):
    store(home, "SHEL.L", 2000, "GBp", volume=10_000)
    store(home, "GBPUSD=X", 1.25, None, swing=0)
    home("deposit -c GBP -a 30000")
    risk = home("check SHEL.L 1500 20", code=3)["risk"]
    assert risk["metrics"]["max_adv_ratio"] == pytest.approx(0.15, rel=0.01)
    assert risk["metrics"]["adv_by_symbol"]["SHEL.L"] == pytest.approx(250_000, rel=0.01)


def test_a_missing_rate_warns(home):
    home("deposit -c EUR -a 500")
    risk = home("buy SAP.DE 2 200")["risk"]
    assert tripped(risk)["max_single_weight"] == "warn"
    assert [gap["code"] for gap in risk["data_gaps"]].count("missing_rate") == 1


def test_a_blocklisted_symbol_or_proxy_is_blocked_with_no_prices(cli):
    cli("deposit -c USD -a 1000")
    cli.edit("blocklist: []", "blocklist: [tsla]", rules_of(cli))
    assert cli("buy TSLA 1 10 -c USD", code=3)["risk"]["decision"] == "block"
    holding = "holdings: [{symbol: CAR, units: 1, cost_currency: USD, yfinance_proxy: Tsla}]"
    cli.edit("holdings: []", holding)
    assert cli("buy CAR 1 10", code=3)["risk"]["max_units"] == 0


def test_gold_accounts_and_open_end_funds_have_no_liquidity_rule(cli):
    cli("deposit -c CNY -a 100000")
    for line in ("GC=F 1 500 -c CNY", "FUND:110020 100 1.5", "VTSAX 1 100 -c CNY --kind fund"):
        assert "max_adv_ratio" not in tripped(cli(f"check {line}")["risk"])
    assert "max_adv_ratio" in tripped(cli("check 600519.SS 100 15")["risk"])


def test_a_fund_order_is_sized_in_money_and_counts_while_it_is_open(cli):
    cli("deposit -c CNY -a 100000")
    store(cli, "CNY=X", 7, None, swing=0)
    order = "place_fund_order --symbol FUND:161725 -a"
    cli(order, 25_000)
    risk = cli(order, 20_000, code=3)["risk"]
    assert (risk["max_units"], risk["max_amount"]) == (None, 15_000)
    cli(order, 15_000)


def test_strategys_cap_per_order_is_converted(home):
    store(home, "CNY=X", 7, None, swing=0)
    (home.memory / "strategy.md").write_text(
        "---\nmax_single_invest_cny: 7000\n"
        "target_assets:\n- {symbol: BBB, max_single_invest_cny: 0}\n---\n"
    )
    assert tripped(home("check AAA 10 100")["risk"]) == {}
    assert tripped(home("check AAA 11 100")["risk"]) == {"max_single_invest": "warn"}
    assert tripped(home("check BBB 100 50")["risk"]) == {}


def test_broken_rules_stop_a_buy(home):
    home.edit("profile: default", "profile: bold", rules_of(home))
    assert "profile 'bold' does not exist" in home("buy AAA 1 100", code=1)["error"]
    assert len(home.rows()) == 1


def test_an_unwritable_audit_is_a_problem_not_a_failure(home):
    (home.memory / ".risk").write_text("in the way")
    booked = home("buy AAA 1 100")
    assert [problem["code"] for problem in booked["problems"]] == ["audit_not_written"]
    assert home.rows()[-1]["id"] == booked["id"]


def test_a_refused_buy_loads_neither_the_solver_nor_pandas(home):
    program = (
        "import sys; from openinvest.cli.main import run; code = run(sys.argv[1:]);"
        "print(code, {'highspy', 'pandas', 'yfinance'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, *home.arguments("buy AAA 900 100", ())]
    assert subprocess.check_output(command, text=True).splitlines()[-1] == "3 set()"


def test_a_price_typed_for_the_day_counts_where_there_is_no_earlier_close(home):
    def weights(flags=""):
        return home(f"check BBB 1 50 {flags}")["risk"]["metrics"]["current"]["weights"]

    home("buy KO 100 50 --trade-date 2025-01-03")
    home("prices set KO 150")
    assert home("status")["all_holdings"][0]["weight_pct"] == 13.64
    assert weights()["KO"] == pytest.approx(15_000 / 110_000, abs=1e-6)
    assert home("risk explain")["reproduced"]
    assert weights("--trade-date 2025-06-29")["KO"] == 0.05
    home("prices set KO 100 --trade-date 2025-06-27")
    assert weights()["KO"] == pytest.approx(10_000 / 105_000, abs=1e-6)
