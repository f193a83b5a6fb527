"""Kinds of wrong number that other portfolio trackers have shipped, each with the right one."""

from datetime import date

import pytest

from openinvest.calc.ledger.replay import replay_ledger
from openinvest.calc.valuation.xirr import xirr_roots

OWN = "-c USD --external --override test"


def holding(cli, symbol, flags=""):
    return next(h for h in cli(f"status {flags}")["all_holdings"] if h["symbol"] == symbol)


@pytest.fixture
def euro_cli(bare_cli):
    bare_cli("init --base-currency EUR --benchmark none")
    return bare_cli


def provider_split(cli, symbol, day, ratio):
    path = cli.home.parent / "events.csv"
    path.write_text(f"Date,Dividends,Stock Splits\n{day},0,{ratio}\n")
    cli("prices import", path, "--symbol", symbol, "--events")


@pytest.mark.parametrize("provider_lists_it", [False, True])
def test_split_adjusted_closes_are_undone(cli, provider_lists_it):
    cli.prices("X", {"2025-01-02": 50, "2025-05-30": 50, "2025-06-02": 50})
    if provider_lists_it:
        provider_split(cli, "X", "2025-06-01", 4)
    cli(f"buy X 10 200 --trade-date 2025-01-02 {OWN}")
    cli("record_split --symbol X --ratio 4 --trade-date 2025-06-01")
    for day in ("2025-01-02", "2025-05-30", "2025-06-01", "2025-06-02"):
        assert cli(f"status --as-of {day}")["total_assets"] == 2000
    returns = cli("performance")
    assert (returns["twr_all"], returns["max_drawdown"]["pct"]) == (0, 0)


def test_a_position_sold_before_a_split_is_valued_as_traded(cli):
    cli.prices("X", {"2025-01-02": 50, "2025-02-03": 55, "2025-06-02": 60})
    provider_split(cli, "X", "2025-06-01", 4)
    cli(f"buy X 10 200 --trade-date 2025-01-02 {OWN}")
    cli("sell X 10 220 --trade-date 2025-02-03")
    assert cli("status --as-of 2025-01-02")["total_assets"] == 2000
    returns = cli("performance")
    assert (returns["twr_all"], returns["max_drawdown"]["pct"], returns["problems"]) == (10, 0, [])


def test_a_backdated_buy_goes_through_a_split_already_recorded(cli):
    cli("record_split --symbol X --ratio 2 --trade-date 2025-06-01")
    cli(f"buy X 10 100 --trade-date 2025-03-01 {OWN}")
    cli("prices set X 50")
    x = holding(cli, "X")
    assert (x["units"], x["cost_base"], x["market_value"]) == (20, 1000, 1000)


def test_a_split_that_two_accounts_list_applies_once(cli):
    cli(f"buy X 10 100 --account A --trade-date 2025-03-01 {OWN}")
    cli(f"buy X 5 100 --account B --trade-date 2025-03-01 {OWN}")
    split = "record_split --symbol X --ratio 2 --trade-date 2025-06-01 --account"
    assert [cli(split, label)["status"] for label in "AB"] == ["ok", "duplicate"]
    for _ in range(2):
        cli("sync")
        assert holding(cli, "X")["accounts"] == {"A": 20, "B": 10}
    rows = [*cli.rows(), cli.rows()[-1] | {"id": "other", "seq": 9, "account": "B"}]
    assert replay_ledger(rows).state.units("X") == 30


def test_pence_are_not_pounds_and_a_unit_slip_is_flagged(bare_cli):
    cli = bare_cli
    cli("init --base-currency GBP --benchmark none")
    loaded = cli.prices("X.L", {"2025-06-02": 450, "2025-06-03": 4.52, "2025-06-04": 455}, "GBp")
    cli("buy X.L 200 450 -c GBp --existing-position --trade-date 2025-06-02")
    totals = [cli(f"status --as-of 2025-06-0{day}")["total_assets"] for day in (2, 3, 4)]
    assert totals == [900, 904, 910]
    assert "2025-06-03" in loaded["problems"][0]["message"]
    assert holding(cli, "X.L")["avg_cost"] == 4.5


def test_cost_is_converted_at_the_rate_of_its_own_day(euro_cli):
    cli = euro_cli
    cli.prices("USDEUR=X", {"2025-01-02": 0.9, "2025-06-30": 0.8})
    cli.prices("X", {"2025-01-02": 100, "2025-06-30": 110}, "USD")
    cli(f"buy X 10 100 --trade-date 2025-01-02 {OWN}")
    x = holding(cli, "X")
    assert (x["cost_base"], x["market_value_base"], x["pnl_base"]) == (900, 880, -20)
    assert (x["pnl_price_base"], x["pnl_currency_base"]) == (80, -100)


def test_a_missing_rate_is_named_and_is_never_one(cli):
    cli("deposit -c USD -a 1000 --trade-date 2025-01-02")
    cli("deposit -c JPY -a 300000 --trade-date 2025-01-02")
    before = cli("status")
    assert (before["total_assets"], before["complete"]) == (1000, False)
    assert before["total_assets_excludes"] == ["JPY"]
    cli("prices set JPY=X 150")
    after = cli("status")
    assert (after["total_assets"], after["complete"]) == (3000, True)
    assert after["performance"]["twr_all"] == 0


@pytest.mark.parametrize("rate_known_at_the_time", [True, False])
def test_a_fee_stays_in_its_own_currency(euro_cli, rate_known_at_the_time):
    cli = euro_cli
    steps = [
        "prices set EURJPY=X 160",
        "buy 7203.T 100 1600 --fee 5 --fee-currency EUR --override x",
    ]
    cli.script("deposit -c JPY -a 160000\ndeposit -c EUR -a 5")
    cli.script("\n".join(steps if rate_known_at_the_time else steps[::-1]))
    assert holding(cli, "7203.T")["cost_base"] == 1005
    assert cli("status")["cash"]["all_currencies"] == {"JPY": 0, "EUR": 0}


def test_an_exchange_is_internal_so_its_spread_is_a_loss(euro_cli):
    cli = euro_cli
    cli("prices set EURUSD=X 1.10 --trade-date 2025-06-27")
    cli("deposit -c EUR -a 1000 --trade-date 2025-06-27")
    cli("exchange -c EUR -a 1000 --to-currency USD --to-amount 1080")
    returns = cli("performance")
    assert (returns["nav"], returns["net_flows"], returns["twr_all"]) == (981.82, 1000, -1.82)


def test_old_cost_does_not_survive_selling_everything(cli):
    cli(f"buy X 10 10 {OWN}")
    assert cli("sell X 10 15")["realized_gain"] == 50
    assert cli(f"buy X 10 30 {OWN}")["avg_cost"] == 30
    assert cli("sell X 10 33")["realized_gain"] == 30
    assert cli("gains")["realized_total"] == 80


def test_a_same_day_sale_listed_before_its_buy_waits_for_it():
    trade = {"ts": "2025-01-02", "symbol": "X", "units": 10, "currency": "USD"}
    result = replay_ledger(
        [trade | {"action": "sell", "price": 11}, trade | {"action": "buy", "price": 10}]
    )
    sale = result.entries[-1].moves[0]
    assert (result.state.units("X"), sale.proceeds - sale.cost, result.faults) == (0, 10, [])


def test_a_same_day_sale_and_rebuy_keep_their_order(cli):
    cli(f"buy X 10 10 --trade-date 2025-01-02 {OWN}")
    cli.script(f"sell X 10 20\nbuy X 10 20 {OWN}")
    assert cli("gains")["realized_total"] == 100


def test_a_move_between_brokers_keeps_cost_and_is_no_flow(cli):
    cli.prices("X", {"2025-01-02": 50, "2025-03-03": 80, "2025-05-02": 90})
    cli(f"buy X 10 50 --account A --trade-date 2025-01-02 {OWN}")
    moved = cli("transfer --symbol X --account A --to-account B --trade-date 2025-03-03")
    assert moved["account_flows"] == {"A": -800, "B": 800}
    assert "than A holds" in cli("sell X 10 90 --account A", code=1)["error"]
    cli("sell X 10 90 --account B --trade-date 2025-05-02")
    (lot,) = cli("gains")["realized"]
    assert (lot["gain"], lot["acquired"]) == (400, "2025-01-02")
    assert cli("performance")["net_flows"] == 500


def test_an_empty_stretch_has_no_return(cli):
    cli.prices("X", {"2025-01-02": 100, "2025-02-03": 110, "2025-03-03": 200, "2025-04-01": 210})
    cli.script("""
        deposit -c USD -a 100 --trade-date 2025-01-02
        buy X 1 100 -c USD --trade-date 2025-01-02 --override x
        sell X 1 110 --trade-date 2025-02-03
        withdraw -c USD -a 110 --trade-date 2025-02-03
        deposit -c USD -a 200 --trade-date 2025-03-03
        buy X 1 200 --trade-date 2025-03-03 --override x
    """)
    assert cli("performance")["twr_all"] == 15.5


def grown(cli, first, last, end_price, *, closed=False):
    cli.prices("X", {first: 1000, last: end_price})
    cli(f"buy X 1 1000 --trade-date {first} {OWN}")
    if closed:
        cli(f"sell X 1 {end_price} --trade-date {last}")
        cli(f"withdraw -c USD -a {end_price} --trade-date {last}")


def test_xirr_of_a_heavy_short_loss(cli):
    grown(cli, "2025-01-01", "2025-01-31", 800)
    assert cli("performance --to 2025-01-31 --year-days 365")["xirr"] == -93.38
    young = cli("performance --to 2025-01-30")
    assert young["xirr"] is None
    assert "under 30 days" in young["xirr_note"]


def test_xirr_of_an_account_closed_long_ago(cli):
    grown(cli, "2023-01-01", "2023-03-15", 1200, closed=True)
    assert cli("performance --year-days 365")["xirr"] == 148.83


def test_xirr_says_when_two_rates_fit(cli):
    cli.script("""
        deposit -c USD -a 100 --trade-date 2021-01-01
        record_dividend --kind interest -c USD -a 130 --trade-date 2022-01-01
        withdraw -c USD -a 230 --trade-date 2022-01-01
        deposit -c USD -a 132 --trade-date 2023-01-01
        record_fee -c USD -a 132 --trade-date 2023-01-01
    """)
    returns = cli("performance --year-days 365")
    assert (returns["xirr"], returns["xirr_roots"]) == (None, [10, 20])
    assert "10% and 20%" in returns["xirr_note"]


def test_xirr_of_a_single_flow_is_undefined(cli):
    assert xirr_roots([(date(2025, 1, 1), -1000)]) == []
    cli("deposit -c USD -a 100 --trade-date 2025-01-01")
    cli("record_fee -c USD -a 100 --trade-date 2025-03-01")
    returns = cli("performance")
    assert returns["xirr"] is None
    assert "no root" in returns["xirr_note"]


@pytest.mark.parametrize("basis", ["raw", "adjusted"])
def test_a_dividend_counts_once(cli, basis):
    path = cli.home.parent / "x.csv"
    closes = "Date,Close,Adj Close\n2025-06-02,100,95\n2025-06-03,95,95"
    path.write_text(closes if basis == "raw" else "Date,Adj Close\n2025-06-02,95\n2025-06-03,95")
    cli("prices import", path, "--symbol", "X")
    cli("buy X 1 100 -c USD --existing-position --trade-date 2025-06-02")
    cli("record_dividend --symbol X -a 5 --trade-date 2025-06-03")
    returns = cli("performance")
    assert (returns["twr_all"], returns["nav"], returns["price_basis"]) == (0, 100, {"X": basis})
    assert bool(returns["data_quality"]["income_in_adjusted_price"]) == (basis == "adjusted")


def test_a_missing_quote_is_the_last_one_and_says_so(cli):
    cli.prices("X", {"2025-06-27": 50})
    cli(f"buy X 100 30 --trade-date 2025-06-02 {OWN}")
    cli("record_dividend --symbol X -a 40")
    x = holding(cli, "X")
    assert (x["market_value"], x["last_updated"], x["price_age_days"]) == (5000, "2025-06-27", 3)


def test_crypto_amounts_keep_their_digits(cli):
    assert cli(f"buy SHIB-USD 40000000 0.00001234 {OWN}")["cost"] == 493.60
    assert holding(cli, "SHIB-USD")["avg_cost"] == 0.00001234
    cli.script(f"buy BTC-USD 0.1 100 {OWN}\nbuy BTC-USD 0.2 100 {OWN}")
    assert '"remaining_units": 0,' in cli.text("sell BTC-USD 0.3 100")
    cli(f"buy BTC-USD 0.00000001 100000000 {OWN}")
    assert "units: 0.00000001\n" in cli.portfolio.read_text()


def test_a_bonds_quote_is_a_percentage_of_face(cli):
    cli("deposit -c USD -a 5000")
    bought = cli("buy T2030 5000 97.2 -c USD --percent-of-face --accrued-interest 40 --override x")
    assert (bought["cost"], bought["new_balance"], bought["avg_cost"]) == (4900, 100, 97.2)
    cli("prices set T2030 97.2")
    bond = holding(cli, "T2030")
    assert (bond["market_value"], bond["kind"], bond["pnl"]) == (4860, "bond", 0)
    sold = cli("sell T2030 --all 98 --accrued-interest 45")
    assert (sold["proceeds"], sold["realized_gain"]) == (4945, 40)


def test_a_renamed_or_delisted_ticker_keeps_its_history(cli):
    cli.script(f"""
        buy OLD 10 20 --trade-date 2025-01-02 {OWN}
        buy GONE 10 8 --trade-date 2025-01-02 {OWN}
        rename --symbol OLD --to NEW --trade-date 2025-02-03
        sell NEW 10 25 --trade-date 2025-03-03
        merger --symbol GONE --cash-per-unit 9 --trade-date 2025-04-01
    """)
    status = cli("status")
    assert (status["all_holdings"], status["total_assets"]) == ([], 340)
    assert cli("gains")["realized_total"] == 60


def test_a_spinoff_is_neither_income_nor_a_flow(cli):
    cli.prices("P", {"2025-01-02": 100, "2025-03-03": 80})
    cli.prices("C", {"2025-03-03": 40})
    cli("buy P 10 60 -c USD --existing-position --trade-date 2025-01-02")
    cli("spinoff --symbol P --to C --units 5 --trade-date 2025-03-03")
    returns = cli("performance --by holding")
    assert (returns["nav"], returns["twr_all"], returns["net_flows"]) == (1000, 0, 1000)
    assert [row["twr"] for row in returns["breakdown"]] == [0, 0]
    lots = {lot["symbol"]: (lot["cost"], lot["acquired"]) for lot in cli("gains")["unrealized"]}
    assert lots == {"P": (480, "2025-01-02"), "C": (120, "2025-01-02")}


def test_a_merger_for_shares_defers_the_gain(cli):
    cli(f"buy A 30 30 --trade-date 2025-01-02 {OWN}")
    cli.script("merger --symbol A --to B --ratio 2:3\nprices set B 60")
    b, gains = holding(cli, "B"), cli("gains")
    assert (b["units"], b["cost_base"]) == (20, 900)
    assert (gains["realized_total"], gains["unrealized_total"]) == (0, 300)


def test_two_writers_lose_no_update(cli):
    cli("deposit -c USD -a 1000")
    writers = [cli.process("deposit -c USD -a 500"), cli.process("withdraw -c USD -a 200")]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0, 0]
    assert cli("status")["total_assets"] == 1300


def test_a_write_that_fails_partway_leaves_the_rest_readable(cli):
    row = '{"ts": "2025-01-02", "action": "deposit", "currency": "USD", "units": 1}\n'
    cli.ledger.write_text(row * 100 + row[:40])
    cli.edit("cash: {}", "cash: {USD: 100}")
    listed = cli("history -n 0")
    assert listed["total"] == 100
    assert [(p["code"], p["line"]) for p in listed["problems"]] == [("torn_tail", 101)]
    assert cli("deposit -c USD -a 1")["new_balance"] == 101


def test_a_reversal_takes_income_back(cli):
    cli(f"buy X 10 10 --trade-date 2025-01-02 {OWN}")
    cli.script("""
        record_dividend --symbol X -a 30
        record_reversal --symbol X -a 30
        record_dividend --symbol X -a 28
    """)
    assert cli("income")["total"] == 28
    assert cli("status")["income_30d"]["dividend"] == {"USD": 28}
    assert [(row["action"], row["cash_effect"]) for row in cli.rows()[2:3]] == [("reversal", -30)]


def test_a_dividend_after_the_last_sale_belongs_to_the_holding(cli):
    cli.prices("X", {"2025-01-02": 100, "2025-02-03": 98, "2025-03-03": 97})
    cli(f"buy X 1 100 --trade-date 2025-01-02 {OWN}")
    cli("sell X 1 98 --trade-date 2025-02-03")
    cli("record_dividend --symbol X -a 2 --trade-date 2025-03-03")
    (row,) = cli("performance --by holding")["breakdown"]
    assert (row["symbol"], row["twr"], row["gain"]) == ("X", 0, 0)
