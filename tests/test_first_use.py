"""Typed prices across splits and renames, and advice that fits what went wrong."""

import pytest

from openinvest.formats.parsing.encoding import decode_file
from tests.cli.test_money_shown import page, words
from tests.risk.homes import fund
from tests.test_unknown_and_unread import codes


def said(cli, line, code=0):
    return " ".join(cli.text(f"{line} --table", code=code).split())


def holding(cli):
    (held,) = cli("status")["all_holdings"]
    return held


def problem(result, code):
    (found,) = [each for each in result["problems"] if each["code"] == code]
    return found


@pytest.fixture
def typed_split(cli, tmp_path):
    events = tmp_path / "events.csv"
    events.write_text("Date,Dividends,Stock Splits\n2025-06-30,0,10\n")
    cli("prices set NVDA 1208.88 -c USD --trade-date 2025-06-27")
    cli("prices set NVDA 121.79 -c USD")
    cli("prices import --symbol NVDA --events", events)
    cli("deposit -c USD -a 100000 --trade-date 2025-06-02")
    cli("buy NVDA 10 1208.88 --trade-date 2025-06-27")
    return cli


def test_a_stored_split_applies_to_typed_prices(typed_split):
    cli = typed_split
    assert holding(cli)["day_change_pct"] == pytest.approx(0.7462, abs=1e-4)
    assert "unrecorded_split" in codes(cli("status"))
    assert cli("risk status")["total_assets"] == 100090.2
    gaps = cli("check NVDA 1 121.79")["risk"]["data_gaps"]
    assert "unrecorded_split" in [gap["code"] for gap in gaps]
    cli("record_split --symbol NVDA --ratio 10 --trade-date 2025-06-30")
    assert holding(cli)["day_change_pct"] == pytest.approx(0.7462, abs=1e-4)
    assert "unrecorded_split" not in codes(cli("status"))


def test_the_audit_trail_sets_commands_as_code(typed_split):
    typed_split("buy NVDA 1 121.79")
    trail = page(typed_split, "/risk").partition('id="audit"')[2].partition("</section>")[0]
    assert "<code>openinvest record_split" in trail
    assert "`" not in trail
    assert words(trail).count("previous close") == 1


def test_a_rename_keeps_the_date_of_the_last_trade(cli):
    cli("buy FB 10 150 --external --trade-date 2025-06-02 --override x")
    cli("rename --symbol FB --to META")
    assert problem(cli("status"), "missing_price")["message"].endswith("on 2025-06-02")


@pytest.mark.parametrize(("new", "priced"), [("MSFT", True), ("OTHER", False)])
def test_a_typed_price_follows_a_respelling_through_a_split(cli, new, priced):
    cli("buy MSFT 10 400 --external --trade-date 2025-06-02 --override x")
    cli("rename --symbol MSFT --to US.MSFT --trade-date 2025-06-03")
    cli("prices set US.MSFT 500 -c USD --trade-date 2025-06-26")
    cli("record_split --symbol US.MSFT --ratio 2 --trade-date 2025-06-27")
    cli(f"rename --symbol US.MSFT --to {new}")
    result = cli("status")
    assert holding(cli)["symbol"] == new
    assert cli("risk status")["total_assets"] == 5000
    assert ("missing_price" not in codes(result)) is priced


def test_several_unpriced_holdings_are_plural(cli):
    for symbol in ("JNJ", "KO"):
        cli(f"buy {symbol} 1 100 --external --trade-date 2025-06-02 --override x")
        cli(f"prices set {symbol} 110 -c USD")
    assert "their last trades" in problem(cli("performance"), "missing_history")["message"]


@pytest.mark.parametrize("command", ["gains", "income", "history"])
def test_a_symbol_never_held_is_named(cli, command):
    cli("buy AAPL 1 100 --external --override x")
    found = problem(cli(f"{command} --symbol APPL"), "never_held")
    assert (found["message"], found["hint"]) == ("APPL was never held", "Did you mean AAPL?")
    assert "APPL was never held" in said(cli, f"{command} --symbol APPL")
    assert "never_held" not in codes(cli(f"{command} --symbol aapl"))


def test_cash_in_the_history_is_no_unknown_symbol(cli):
    cli("deposit -c USD -a 5")
    assert codes(cli("history --symbol usd")) == []


def test_the_gate_says_once_what_prices_it_uses(cli):
    fund(cli, KO=100)
    assert said(cli, "buy KO 900 100", code=3).count("previous close") == 1
    checked = said(cli, "check KO 10 100")
    assert checked.count("previous close") == 1
    assert "The most you could buy: 400 units." in checked


@pytest.mark.parametrize(
    ("line", "advised"), [("withdraw -c USD -a 50", False), ("buy KO 1 50", True)]
)
def test_only_a_buy_is_advised_to_be_external(cli, line, advised):
    cli("deposit -c USD -a 5")
    refusal = cli.text(line, code=1)
    assert "overdraw" in refusal
    assert ("--external" in refusal) is advised


@pytest.mark.parametrize(
    "line", ["track_asset KO --lot-size 0", "record_split --symbol KO --ratio 0"]
)
def test_zero_has_no_sign_to_leave_out(cli, line):
    cli("buy KO 1 100 --external --override x")
    assert "Give a number above zero." in cli.text(line, code=1)


@pytest.mark.parametrize("command", ["import", "prices import --symbol KO"])
def test_a_missing_file_is_not_blamed_on_the_disk(cli, tmp_path, command):
    refusal = cli.text(command, tmp_path / "absent.csv", code=1)
    assert "absent.csv" in refusal
    assert "free space" not in refusal


def test_a_stated_encoding_is_not_asked_for_again():
    content = "Société Générale £5".encode("cp1252")
    (guessed,) = decode_file(content, "f.csv").problems("f.csv")
    (stated,) = decode_file(content, "f.csv", "cp1252").problems("f.csv")
    assert "--encoding" in guessed.hint
    assert "--encoding" not in stated.hint


def test_sync_counts_its_edits(cli):
    cli("deposit -c USD -a 500")
    cli.edit("USD: 500", "USD: 600")
    assert said(cli, "sync").startswith("Booked: 1 hand edit ")


def test_an_unknown_total_has_no_weights(cli):
    cli("deposit -c EUR -a 500")
    limits = cli("risk status")["limits"]
    assert {each["value"] for each in limits} == {None}
    assert limits[0]["state"] == "no_data"
    assert said(cli, "risk status").startswith("Total unknown on 2025-06-30")
    assert "Limits" in page(cli, "/risk")
