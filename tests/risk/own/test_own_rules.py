"""The rules that the user sets: cash, classes, cooling off, holding periods, blackouts."""

import pytest

from openinvest.mcp.server import build_server
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.model.errors import FileError
from openinvest.risk.result import RuleFinding
from openinvest.risk.rules import Decision, Limit
from openinvest.services.books.verdicts.folding import in_words
from tests.mcp.client import connected
from tests.risk.homes import audit, rules_of, store, tripped


def rule(home, text):
    rules_of(home).write_text(text)


def limit(home, text):
    rule(home, f"profiles:\n  default:\n    {text}\n")


def said(receipt, rule_id):
    [finding] = [each for each in receipt["risk"]["findings"] if each["rule_id"] == rule_id]
    return finding["message"]


def test_all_are_off_until_set(home):
    own = {"min_cash", "max_class_weight", "cooling_off_days", "min_holding_days"}
    assert own <= set(home("rules")["off"])
    home("buy KO 10 60")
    checks = len(audit(home))
    sold = home("sell KO 10 55")["risk"]
    assert (sold["decision"], sold["findings"]) == ("pass", [])
    assert len(audit(home)) == checks
    assert "risk" not in home.rows()[-1]
    assert home("buy KO 10 55")["risk"]["decision"] == "pass"


def test_a_buy_leaves_the_least_cash_after_its_fee(home):
    limit(home, "min_cash: 9000")
    refused = home("buy PEP 10 100 --fee 1", code=3)
    assert said(refused, "min_cash") == (
        "Your cash would go from 10,000 USD to 8,999 USD, below the limit of 9,000 USD."
    )
    assert refused["risk"]["max_units"] == 9
    assert home("buy PEP 10 100")["risk"]["decision"] == "pass"
    assert home("buy KO 1 60 --external")["risk"]["decision"] == "pass"


def test_weights_are_cut_to_leave_the_least_cash(home):
    limit(home, "min_cash: 7000")
    risk = home("check --target KO=0.2 --target PEP=0.2 --target CASH=0.6", code=3)["risk"]
    assert risk["recommended_actions"][0]["target_weights"]["CASH"] == pytest.approx(0.7, abs=1e-3)


def test_a_class_counts_each_holdings_fraction(home):
    home("classify KO Shares")
    home("classify SWPPX Shares=0.5 Bonds=0.5")
    rule(home, "classes:\n  shares: {max_class_weight: 0.25}\nextra_broad_funds: [SWPPX]\n")
    home("buy KO 25 60")
    risk = home("buy SWPPX 201 10", code=3)["risk"]
    assert (tripped(risk)["max_class_weight"], risk["max_units"]) == ("restrict", 200)
    [standing] = [x for x in home("risk status")["limits"] if x["rule_id"] == "max_class_weight"]
    assert (standing["value"], standing["headroom"]) == (0.15, 0.1)
    assert "PEP has no class" in said(home("check PEP 1 100"), "max_class_weight")


def test_a_target_for_a_wider_class_does_not_hide_a_limited_one(home):
    home("classify KO 'Shares / US'")
    rule(home, "classes:\n  Shares / US: {max_class_weight: 0.1}\n")
    home("set_allocations --class Shares=0.8 --class Bonds=0.2")
    assert home("buy KO 20 60", code=3)["risk"]["max_units"] == 16


@pytest.mark.parametrize(
    ("price", "day", "code"),
    [(55, "05-01", 3), (55, "05-31", 3), (55, "06-01", 0), (60, "05-02", 0)],
)
def test_cooling_off_runs_to_the_last_of_its_days_after_a_loss(home, price, day, code):
    limit(home, "cooling_off_days: 30")
    home("buy KO 10 60 --trade-date 2025-04-01")
    home(f"sell KO 5 {price} --trade-date 2025-05-01")
    receipt = home(f"buy KO.US 1 60 --trade-date 2025-{day}", code=code)
    assert ("cooling_off_days" in tripped(receipt["risk"])) == bool(code)
    if day == "05-31":
        assert said(receipt, "cooling_off_days").endswith("again from 2025-06-01.")


def test_cooling_off_spans_accounts_and_ends_with_the_sales_undoing(home):
    limit(home, "cooling_off_days: 30")
    home("account add ISA --tax exempt")
    home("account add Pension --outside")
    home("buy KO 10 60 --external --account Pension --trade-date 2025-04-01")
    sale = home("sell KO 5 55 --account Pension --trade-date 2025-06-20")
    for account in ("ISA", "Pension"):
        refused = home(f"buy KO 1 60 --external --account {account}", code=3)
        assert tripped(refused["risk"]) == {"cooling_off_days": "restrict"}
        assert refused["risk"]["max_units"] == 0
    assert home("risk explain")["reproduced"]
    home("undo", sale["id"])
    assert home("buy KO 1 60 --external --account ISA")["risk"]["decision"] == "pass"


def test_the_holding_period_goes_by_the_lots_that_are_sold(home):
    rule(home, "profiles:\n  default: {min_holding_days: 90}\n")
    home("buy KO 10 60 --trade-date 2025-04-01")
    home("buy KO 10 60 --trade-date 2025-04-02")
    assert home("check --sell KO 10 60")["risk"]["decision"] == "pass"
    assert said(home("check --sell KO 13 60"), "min_holding_days") == (
        "This sells 3 KO held under your minimum of 90 days. The newest were bought on 2025-04-02."
    )
    assert home("check --sell KO 1 60 --lot 2025-04-02")["risk"]["decision"] == "warn"
    assert home("check --sell KO --all --price 60")["units_sold"] == 20
    assert "min_holding_days" in tripped(home("check --target CASH=1")["risk"])
    home("rules set min_holding_days 30 --symbol KO")
    assert home("sell KO 20 60")["risk"]["decision"] == "pass"


def test_a_sale_is_booked_with_every_warning_and_replays(home):
    home("buy KO 10 60")
    rule(
        home,
        "never_sell: [KO.US]\nsymbols:\n  KO: {min_holding_days: {restrict: 5}}\n"
        "blackouts:\n  - {symbols: ['NYSE:KO'], from: 2025-06-30, to: 2025-06-30}\n",
    )
    warnings = dict.fromkeys(("never_sell", "blackouts", "min_holding_days"), "warn")
    assert tripped(home("check --sell KO 4 60")["risk"]) == warnings
    assert "never_sell list" in home.text("--table check --sell KO 4 60")
    assert len(home.rows()) == 2
    sale = home("sell KO 4 60")
    assert (tripped(sale["risk"]), sale["remaining_units"]) == (warnings, 6)
    assert [each["outcome"] for each in audit(home)[-2:]] == ["checked", "booked"]
    assert "a sale of 4 KO" in home.text("--table risk explain")
    status = home("risk status")
    assert (status["never_sold"], len(status["blackouts"])) == (["KO"], 1)


def test_rules_that_do_not_read_stop_no_sale(home):
    home("buy KO 10 60")
    rule(home, "blackouts: soon\n")
    assert "rules.yaml" in home("sell KO 4 60")["problems"][0]["message"]
    assert home("check --sell KO 4 60", code=1)["line"] == 1


def test_a_blackout_has_both_its_ends_and_without_symbols_covers_all(home):
    rule(home, "blackouts:\n  - {from: 2025-06-10, to: 2025-06-12, reason: exams}\n")
    for day, code in {"09": 0, "10": 3, "12": 3, "13": 0}.items():
        home(f"check KO 1 60 --trade-date 2025-06-{day}", code=code)
    booked = home("buy PEP 1 100 --trade-date 2025-06-11 --override 'a standing order'")
    assert said(booked, "blackouts").endswith("Your reason: exams")


@pytest.mark.parametrize("typed", ["JNJ.US", "NYSE:JNJ", "XNYS:JNJ", "jnj.nyse", "JNJ_US_EQ"])
def test_the_blocklist_knows_every_spelling(home, typed):
    rule(home, "blocklist: [JNJ]\n")
    assert home(f"buy {typed} 1 150 -c USD", code=3)["risk"]["decision"] == "block"


def test_an_order_with_no_rate_is_weighed_at_the_stored_quote(home):
    risk = home("buy KO 15000 60 -c EUR --external", code=3)["risk"]
    assert tripped(risk)["max_single_weight"] == "restrict"
    assert risk["max_units"] == 111  # 111 * 60 / (10,000 + 111 * 60) is just under 40%
    assert home("risk explain")["reproduced"]


def test_closes_imported_with_no_currency_weigh_an_order_with_no_rate(home):
    store(home, "JNJ", 60, currency=None, swing=0.004)
    assert home("buy JNJ 15000 60 -c EUR --external", code=3)["risk"]["max_units"] == 111
    home("buy JNJ 100 60 -c EUR --external")
    assert home("buy JNJ 100 60 -c EUR --external", code=3)["risk"]["max_units"] == 11


def test_a_point_that_may_mark_thousands_is_read_as_elsewhere_and_remarked_on(home):
    limit(home, "min_cash: 5.000\n    max_single_invest: {warn: 2.500}\n    max_hhi: 0.250")
    assert load_rules(rules_of(home)).limit("min_cash").restrict == 5
    doubts = home("rules")["problems"]
    assert [(each["line"], each["hint"]) for each in doubts] == [
        (3, "If it marks thousands, write 5000."),
        (4, "If it marks thousands, write 2500."),
    ]
    assert "min_cash is 5.000, which is read as 5:" in home.text("doctor")
    assert "read as 7:" in home("rules set min_cash 7.000")["problems"][0]["message"]
    for clear in ("7,000", "7000.000", "7.50", "1.500万"):
        assert home("rules set min_cash", clear)["problems"] == []


def test_what_is_forbidden_of_a_ticker_holds_after_its_rename(home):
    home("buy KO 10 60 --trade-date 2025-06-02")
    rule(
        home,
        "never_sell: [KO]\nblocklist: [KO]\n"
        "blackouts: [{symbols: [KO], from: 2025-06-20, to: 2025-07-20}]\n"
        "symbols: {KO: {min_holding_days: 90, max_single_weight: {warn: 0.1, restrict: 0.9}}}\n",
    )
    home("rename --symbol KO --to COKE --trade-date 2025-06-10")
    sold = home("check --sell COKE 1 60")["risk"]
    assert set(tripped(sold)) == {"never_sell", "blackouts", "min_holding_days"}
    assert home("risk explain")["reproduced"]
    assert home("risk status")["never_sold"] == ["COKE"]
    brief = home.text("context --table")
    assert "Never buy: KO, COKE" in brief
    assert "Never sell: KO, COKE" in brief
    assert "No trading in KO, COKE" in brief
    given = home("record_gift --symbol COKE --units 1 --dry-run")
    assert "blocklisted" in [each["code"] for each in given["problems"]]
    aimed = home("set_allocations --target-pct COKE=5% --dry-run")
    assert "COKE has a target, but is on your blocklist" in str(aimed["problems"])

    findings = home("check COKE 100 60", code=3)["risk"]["findings"]
    limits = {each["rule_id"]: each["limit"] for each in findings}
    assert "blocklist" in limits
    assert limits["max_single_weight"] == 0.4  # the looser 0.9 is not carried
    findings = home("check COKE 10 60", code=3)["risk"]["findings"]
    assert [each["limit"] for each in findings if each["rule_id"] == "max_single_weight"] == [0.1]

    home("rules remove never_sell COKE")
    home("rules remove blackouts COKE")
    assert set(tripped(home("check --sell COKE 1 60")["risk"])) == {"min_holding_days"}


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("min_cash: 5000", 1, "under `profiles:` as `default: {min_cash: LEVEL}`"),
        ("profile:\n  min_cash: 5000", 1, "rules set min_cash LEVEL"),
        ("profiles:\n  cooling_off_days: 30", 2, "rules set cooling_off_days LEVEL"),
        ("max_class_weight: {Shares: 0.9}", 1, "under `classes:`"),
        ("classes:\n  Bonds: 0.3", 2, "rules set max_class_weight LEVEL --class Bonds"),
        ("profiles:\n  default:\n    never_sell: [VT]", 3, "at the start of a line"),
        ("profiles: {default: {cooling_off_days: 1 month}}", 1, "whole number"),
        ("profiles: {default: {cooling_off_days: 9999999}}", 1, "whole number"),
        ("blackouts:\n- {symbols: all, from: 2025-01-01, to: 2025-02-01}", 2, "Take `symbols` out"),
    ],
)
def test_a_rule_written_amiss_is_told_its_line_and_remedy(tmp_path, text, line, remedy):
    path = tmp_path / "rules.yaml"
    path.write_text(text)
    with pytest.raises(FileError) as caught:
        load_rules(path)
    assert caught.value.line == line
    assert remedy in caught.value.hint


@pytest.mark.parametrize("level", ["90", "90 days", "{restrict: 90}"])
def test_a_holding_period_only_warns_however_it_is_written(tmp_path, level):
    path = tmp_path / "rules.yaml"
    path.write_text(f"profiles: {{default: {{min_holding_days: {level}}}}}")
    assert load_rules(path).limit("min_holding_days") == Limit(warn=90)


def test_a_buy_with_no_class_is_told_how_to_give_it_one(home):
    rule(home, "classes: {Shares: {max_class_weight: 0.5}}")
    findings = home("check KO 1 60")["risk"]["findings"]
    said = in_words(RuleFinding(**each | {"severity": Decision.WARN}) for each in findings)
    assert "KO has no class. Give it one with `openinvest classify KO CLASS`." in said


def test_a_table_of_categories_makes_a_fund_broad(home, tmp_path):
    table = tmp_path / "funds.csv"
    table.write_text("symbol,category\nSWPPX,Large Blend\n")
    home("prices import", table)
    assert tripped(home("buy SWPPX 800 10")["risk"])["max_single_weight"] == "warn"


def test_a_rate_typed_for_the_trades_own_day_counts(home):
    home("prices set EURUSD=X 1.25")
    risk = home("check SAP.DE 10 200 -c EUR --external")["risk"]
    assert risk["metrics"]["proposed"]["weights"]["SAP.DE"] == 0.2
    assert "missing_rate" not in [gap["code"] for gap in risk["data_gaps"]]
    earlier = home("check SAP.DE 10 200 -c EUR --external --trade-date 2025-06-29")["risk"]
    assert "missing_rate" in [gap["code"] for gap in earlier["data_gaps"]]


def test_an_agent_can_ask_about_a_sale(home):
    home("buy KO 10 60")
    rule(home, "never_sell: [KO]\n")
    with connected(build_server(home.home)) as agent:
        asked = agent("check", symbol="KO", units=4, price=60, sell=True)
    assert tripped(asked["risk"]) == {"never_sell": "warn"}
    assert len(home.rows()) == 2
