"""The rules of importing, whatever the format."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from openinvest.model.errors import InvestError
from openinvest.model.options import WriteOptions
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.importing import ImportOptions, Upload, import_files
from tests.market.servers import web
from tests.support import Cli

__all__ = ["web"]

HEAD = "date,action,symbol,units,price,amount,currency\n"
BUY = HEAD + "2025-01-02,buy,AAPL,10,10,,USD\n"
BY_ISIN = "Date,Type,ISIN,Quantity,Price,Currency\n2025-01-02,Buy,IE00B4L5Y983,2,80,EUR\n"


def codes(result):
    return [problem["code"] for problem in result["problems"]]


def test_a_preview_writes_nothing_and_a_commit_is_one_transaction(cli, bring, books):
    text = HEAD + "2025-01-01,deposit,,,,500,USD\n2025-01-02,buy,AAPL,10,10,,USD\n"
    before = cli.portfolio.read_bytes()
    preview = bring(text, commit=False)
    assert (preview["format"], preview["committed"]) == ("openinvest", False)
    assert preview["rows"] == {"new": 2, "duplicate": 0, "ignored": 0, "unsupported": 0}
    assert (preview["effect"]["cash"], preview["effect"]["units"]) == ({"USD": 400}, {"AAPL": 10})
    assert not bring(text, "--dry-run")["committed"]
    assert cli.portfolio.read_bytes() == before
    booked = bring(text)
    assert (books.cash, books.units) == ({"USD": 400}, {"AAPL": 10})
    cli("undo", booked["id"])
    assert (books.cash, books.units) == ({}, {})
    assert bring(text)["rows"]["new"] == 2


def test_case_10_a_newest_first_file_keeps_its_same_day_order(bring, books):
    bring(HEAD + "2025-01-02,sell,X,10,11,,USD\n2025-01-02,buy,X,10,10,,USD\n")
    assert (books.units, books.realised) == ({}, 10)
    rows = "2025-02-03,buy,Y,10,20,,USD\n2025-02-03,sell,Y,10,20,,USD\n2025-02-01,buy,Y,10,10,,USD"
    assert bring(HEAD + rows)["implied"]["units"] == {}
    assert (books.realised, books.cost("Y")) == (110, 200)


def test_case_16_overlapping_files_add_nothing_twice(bring, books):
    head = "id,date,action,symbol,units,price\n"
    t1, t2, t3 = (f"T{n},2025-01-0{n},buy,X,{u},20\n" for n, u in ((1, 10), (2, 5), (3, 2)))
    counts = [bring(head + rows)["rows"]["new"] for rows in (t1 + t2, t2 + t3, t2 + t3)]
    assert (counts, books.units) == ([2, 1, 0], {"X": 17})
    changed = bring(head + t3.replace(",20\n", ",21\n"))
    assert (changed["rows"]["duplicate"], codes(changed)) == (1, ["changed_row"])
    assert bring(head + t3.replace("T3", "T4"))["rows"]["new"] == 1


def test_case_17_identical_fills_are_both_kept_once(bring, books):
    fill = "2025-01-02 10:00:00,buy,X,5,20,,USD\n"
    for _ in range(2):
        bring(HEAD + fill * 2)
        assert (books.units, books.cost("X")) == ({"X": 10}, 200)
    assert bring(HEAD + fill * 3)["rows"] == {
        "new": 1,
        "duplicate": 2,
        "ignored": 0,
        "unsupported": 0,
    }
    assert bring(HEAD + fill.replace("10:00", "15:00"))["rows"]["new"] == 1
    assert bring(HEAD + fill, "--account other")["rows"]["new"] == 1


def test_a_file_saved_another_way_is_still_the_same_file(bring):
    bring(HEAD + "2025-01-22,buy,X,5,20.50,,USD\n")
    again = bring("Datum;Typ;Symbol;Stück;Kurs;Währung\n22.01.2025;Kauf;x;5,0;20,5;USD\n")
    assert again["rows"]["duplicate"] == 1


def test_case_28_a_reversal_takes_the_dividend_back(bring, books):
    rows = "".join(f"2025-01-0{n},dividend,X,,,{a},USD\n" for n, a in ((2, 30), (3, -30), (4, 28)))
    assert bring(HEAD + rows)["effect"]["cash"] == {"USD": 28}
    assert books.cash == {"USD": 28}


def test_unsupported_rows_stop_a_commit_of_every_file(cli, bring, books, tmp_path):
    good, bad = tmp_path / "good.csv", tmp_path / "bad.csv"
    good.write_text(BUY)
    bad.write_text(HEAD + "2025-02-01,deposit,,,,5,USD\n2025-02-02,lend,X,1,1,,USD\n")
    refused = cli("import --commit", good, bad, code=1)
    assert "bad.csv, line 3" in refused["error"]
    assert "--skip-unsupported" in refused["hint"]
    assert books.units == {}
    done = cli("import --commit --skip-unsupported", bad, good)
    assert len({each["id"] for each in done["files"]}) == 2
    assert [(row["line"], row["outcome"]) for row in done["left_out"]] == [(3, "unsupported")]
    assert (books.cash, books.units) == ({"USD": 5}, {"AAPL": 10})


def test_a_row_in_the_future_is_unsupported(bring):
    result = bring(HEAD + "2031-01-01,deposit,,,,5,USD\n", commit=False)
    assert "in the future" in result["left_out"][0]["reason"]


def test_missing_funding_and_positions_are_implied_and_labelled(cli, bring, books):
    rows = "2025-01-02,buy,X,10,10,,USD\n2025-02-03,sell,Y,3,10,,USD\n2025-03-03,buy,X,5,10,,USD\n"
    result = bring(HEAD + rows)
    assert result["effect"]["cash"] == {"USD": -120}
    assert result["implied"] == {"cash": {"USD": 120}, "units": {"Y": 3}}
    implied = [(r["trade_date"], r["implied"], r["external"]) for r in cli.rows() if "implied" in r]
    assert sorted(implied) == [
        ("2025-01-02", "funding", True),
        ("2025-01-02", "opening", True),
        ("2025-03-03", "funding", True),
    ]
    assert (books.cash, books.units) == ({}, {"X": 15})


def test_an_opening_position_is_stated_in_units_before_a_split(bring, books):
    head = "date,action,symbol,units,price,ratio\n"
    rows = "2025-01-02,buy,X,1,100,\n2025-02-03,split,X,,,4\n2025-03-03,sell,X,44,25,\n"
    assert bring(head + rows)["implied"]["units"] == {"X": 10}
    assert (books.units, books.realised) == ({}, 0)


def test_another_accounts_cash_does_not_fund_this_one(cli, bring, books):
    cli("deposit -c USD -a 1000 --account bank --trade-date 2025-01-01")
    assert bring(BUY, "--account broker")["implied"]["cash"] == {"USD": 100}
    assert books.cash == {"USD": 1000}


def test_earlier_history_replaces_what_was_implied(cli, bring, books):
    bring(HEAD + "2025-03-03,sell,X,10,30,,USD\n2025-03-04,buy,Y,10,50,,USD\n")
    assert (books.cash, books.realised) == ({}, 0)
    older = bring(HEAD + "2024-01-02,deposit,,,,1000,USD\n2024-01-03,buy,X,10,10,,USD\n")
    assert "assumptions_replaced" in codes(older)
    assert (books.cash, books.units, books.realised) == ({"USD": 700}, {"Y": 10}, 200)
    bring(HEAD + "2023-01-02,deposit,,,,1,USD\n")
    assert books.cash == {"USD": 701}
    cli("undo")
    cli("undo")
    assert (books.cash, books.units, books.realised) == ({}, {"Y": 10}, 0)


def test_running_balances_give_the_opening_and_the_first_difference(bring, books):
    head = "date,action,amount,balance\n"
    rows = "2025-01-02,deposit,100,150\n2025-01-03,fee,200,-50\n2025-01-06,deposit,80,30\n"
    result = bring(head + rows, "--currency USD")
    assert (result["implied"]["cash"], codes(result), books.cash) == ({"USD": 50}, [], {"USD": 30})
    slipped = bring(head + rows + "2025-01-07,fee,1,19\n2025-01-08,fee,1,18\n", commit=False)
    (problem,) = [each for each in slipped["problems"] if each["code"] == "balance_differs"]
    assert problem["line"] == 5
    assert "19.00" in problem["message"]


def test_a_trade_typed_by_hand_is_pointed_out(cli, bring):
    cli("buy --symbol AAPL --units 10 --price 9 -c USD --existing-position --trade-date 2025-01-03")
    (twin,) = [
        each for each in bring(BUY, commit=False)["problems"] if each["code"] == "likely_twin"
    ]
    assert twin["line"] == 2


def test_positions_become_holdings_and_then_a_reconciliation(bring, books):
    listed = "Symbol,Quantity,Avg Cost,Currency\nAAPL,10,150,USD\nCash,500,,USD\n"
    assert bring(listed)["rows"]["new"] == 2
    assert (books.units, books.cost("AAPL"), books.cash) == ({"AAPL": 10}, 1500, {"USD": 500})
    assert bring(listed)["rows"]["duplicate"] == 2
    (difference,) = bring(listed.replace("10,", "12,"))["differences"]
    assert (difference["stated"], difference["booked"], books.units) == (12, 10, {"AAPL": 10})


def test_history_imported_after_a_list_of_positions_does_not_double_it(bring, books):
    bring("Symbol,Quantity,Avg Cost,Currency\nAAPL,25,10,USD\n")
    bring(BUY)
    assert (books.units, books.cost("AAPL")) == ({"AAPL": 25}, 250)


def test_units_moved_between_two_brokers_files_keep_their_cost(bring, books):
    bring(
        HEAD + "2025-01-02,buy,X,10,50,,USD\n2025-02-03,transfer out,X,10,80,,USD\n", "--account a"
    )
    arrival = HEAD + "2025-02-06,transfer in,X,10,80,,USD\n2025-03-03,sell,X,10,90,,USD\n"
    bring(arrival, "--account b")
    assert (books.units, books.realised) == ({}, 400)
    assert bring(arrival, "--account b")["rows"]["new"] == 0


def test_an_unmapped_isin_keeps_its_id_and_is_priced_from_its_trades(cli, bring, books):
    cli("config set base_currency EUR")
    assert bring(BY_ISIN)["unmapped"][0]["id"] == "IE00B4L5Y983"
    assert PortfolioManager(cli.home).read().appraise().total == 160
    later = BY_ISIN + "2025-02-03,Sell,IE00B4L5Y983,1,90,EUR\n"
    assert "alias_held_back" in codes(bring(later, "--map IE00B4L5Y983=IWDA.AS"))
    cli("rename --symbol IE00B4L5Y983 --to IWDA.AS --trade-date 2025-02-10")
    bring(later + "2025-03-03,Buy,IE00B4L5Y983,4,90,EUR\n")
    assert books.units == {"IWDA.AS": 5}


def test_an_alias_is_saved_by_a_commit_only(cli, bring, books):
    bring(BY_ISIN, "--map ie00b4l5y983=iwda.as", commit=False)
    assert not (cli.memory / "aliases.yaml").exists()
    cli("undo", bring(BY_ISIN, "--map ie00b4l5y983=iwda.as")["id"])
    assert bring(BY_ISIN)["unmapped"] == []
    assert books.units == {"IWDA.AS": 2}


def test_a_search_offers_listings_and_picks_none(web, bring, books):
    quotes = [{"symbol": "IWDA.AS", "longname": "World", "exchDisp": "Amsterdam"}, {"symbol": "?"}]
    web.answer("/v1/finance/search", {"quotes": quotes})
    (unmapped,) = bring(BY_ISIN, "--search")["unmapped"]
    assert unmapped["candidates"] == [
        {"symbol": "IWDA.AS", "name": "World", "exchange": "Amsterdam"}
    ]
    assert web.asked("/finance/search")[0].query["q"] == "IE00B4L5Y983"
    assert books.units == {"IE00B4L5Y983": 2}
    web.answer("/v1/finance/search", status=429)
    assert "search_failed" in codes(bring(BY_ISIN, "--search"))


def test_on_a_terminal_the_listing_that_the_user_picks_is_used_and_saved(web, cli, books):
    pty = pytest.importorskip("pty")
    web.answer("/v1/finance/search", {"quotes": [{"symbol": "SWDA.L"}, {"symbol": "IWDA.AS"}]})
    keyboard, terminal = pty.openpty()
    process = cli.process(
        "import --search --commit --text", BY_ISIN, stdin=terminal, stdout=terminal
    )
    os.write(keyboard, b"2\n")
    process.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert books.units == {"IWDA.AS": 2}
    assert "IWDA.AS" in (cli.memory / "aliases.yaml").read_text()


def test_the_gate_reports_and_only_an_agent_is_refused_a_blocked_symbol(cli, bring, books):
    (cli.memory / "rules.yaml").write_text("blocklist: [AAPL]\n")
    options, agent = ImportOptions(commit=True), WriteOptions(may_add_blocked=False)
    with pytest.raises(InvestError, match="blocklist"):
        import_files(Workspace(cli.home), [Upload("a.csv", BUY.encode())], options, agent)
    assert books.units == {}
    result = bring(BUY)
    assert (result["risk"]["blocklisted"], books.units) == (["AAPL"], {"AAPL": 10})


def test_a_user_adds_a_bank_with_a_profile(cli, bring, books):
    profile = cli.memory / "import_profiles" / "mybank.yaml"
    profile.parent.mkdir()
    profile.write_text(
        "name: mybank\nrecognise: [[Boekdatum, Soort]]\ncurrency: EUR\ndate_order: dmy\n"
        "columns: {date: Boekdatum, action: Soort, symbol: Fonds, units: Aantal, cash: Bedrag}\n"
        "actions: {buy: Aankoop*, deposit: Storting}\nignore: {a notice: [Bericht]}\n"
    )
    text = """
Boekdatum;Soort;Fonds;Aantal;Bedrag
01-02-2025;Storting;;;1.000,00
03-02-2025;Aankoop beurs;ASML.AS;1;-700,50
04-02-2025;Bericht;;;
"""
    assert bring(text)["format"] == "mybank"
    assert (books.cash, books.units) == ({"EUR": 299.5}, {"ASML.AS": 1})
    cli.edit("date_order: dmy", "date_order: day", profile)
    assert "mybank.yaml, line 4" in bring(text, code=1)["error"]


def test_the_terminal_preview_and_standard_input(cli):
    shown = cli.text("import --table --text", BUY + "2025-01-03,lend,[red]X,1,1,,USD\n")
    assert "Implied funding" in shown
    assert "line 3: 'lend' is not a known action" in shown
    assert "Add --commit --skip-unsupported" in shown
    out, _ = cli.process("import --commit", stdin=-1).communicate(BUY)
    assert json.loads(out)["effect"]["units"] == {"AAPL": 10}


_ROW = st.tuples(
    st.integers(1, 6),
    st.sampled_from(["buy", "sell", "deposit", "withdraw", "dividend", "fee"]),
    st.sampled_from("XY"),
    st.integers(1, 3),
)


@settings(max_examples=15)
@given(st.lists(_ROW, min_size=1, max_size=8), st.integers(1, 6), st.integers(1, 6))
def test_any_rows_book_soundly_and_once_in_any_overlapping_parts(rows, start, end):
    def text(part):
        lines = (f"2025-01-0{d},{act},{s},{n},10,{n * 10},USD\n" for d, act, s, n in sorted(part))
        return HEAD + "".join(lines)

    with tempfile.TemporaryDirectory() as folder:
        cli = Cli(Path(folder) / "home")
        cli("init --base-currency USD --benchmark none")
        parts = ([r for r in rows if r[0] >= start], [r for r in rows if r[0] <= end], rows)
        results = [cli("import --commit --text", text(part)) for part in parts]
        history = PortfolioManager(cli.home).read().history
    assert sum(each["rows"]["new"] for each in results) == len(rows)
    assert not history.faults
    stated = [e for e in history.entries if "implied" not in e.activity.details]
    sign = {"sell": 1, "deposit": 1, "dividend": 1}
    assert sum(e.cash_effect for e in stated) == sum(
        sign.get(a, -1) * n * 10 for _, a, _, n in rows
    )


DEPOSIT = "date,action,amount,currency\n2025-01-02,deposit,100,USD\n"


def test_a_request_with_a_key_is_booked_once_even_after_an_undo(cli, bring, books):
    first = bring(DEPOSIT, "--idempotency-key k --note moved --account bank")
    assert [(row["note"], row["account"]) for row in cli.rows()] == [("moved", "bank")]
    again = bring(DEPOSIT, "--idempotency-key k --account bank")
    assert (again["status"], again["id"]) == ("duplicate", first["id"])
    flags = "--idempotency-key k --note moved --account bank"
    other = bring(DEPOSIT.replace("100", "200"), flags, code=1)
    assert "a different request" in other["error"]
    cli("undo")
    late = bring(DEPOSIT, "--idempotency-key k --note moved --account bank")
    assert (late["status"], late["rows"]["new"], late["effect"]["cash"]) == ("duplicate", 0, {})
    assert bring(DEPOSIT, "--dry-run")["committed"] is False
    assert books.cash == {}
    bring(DEPOSIT)
    assert books.cash == {"USD": 100}


def test_one_key_covers_several_files(cli, bring, books, tmp_path):
    later = tmp_path / "later.csv"
    later.write_text(DEPOSIT.replace("01-02", "02-03"))
    first, again = (bring(DEPOSIT, f"--idempotency-key k {later}") for _ in range(2))
    assert (first["status"], again["status"]) == ("ok", "duplicate")
    assert [each["id"] for each in again["files"]] == [each["id"] for each in first["files"]]
    assert books.cash == {"USD": 200}


def test_a_dividend_and_its_tax_are_previewed_once(bring):
    text = DEPOSIT.replace("amount", "symbol,amount").replace("deposit", "dividend,KO")
    preview = bring(text + "2025-01-02,tax,KO,15,USD\n", commit=False)["preview"]
    assert [row["reason"] for row in preview] == [
        "dividend 100.00 USD on KO, tax 15.00 USD",
        "booked with line 2",
    ]


@pytest.mark.parametrize(("deposited", "left"), [(5000, 3000), (2000, 0), (500, 0)])
def test_a_deposit_on_the_day_of_a_purchase_replaces_its_implied_funding(
    cli, bring, books, deposited, left
):
    bring("date,action,symbol,units,price,currency\n2025-01-02,buy,AAPL,10,200,USD\n")
    bring(DEPOSIT.replace("100", str(deposited)))
    assert books.cash.get("USD", 0) == left
    cli("undo")
    assert (books.cash, books.units) == ({}, {"AAPL": 10})


def test_a_holding_that_its_accounts_list_lacks_is_a_difference(bring, books):
    heading = "symbol,units,avg cost,currency\n"
    bring(heading + "MSFT,1,400,USD\nPEP,2,150,USD\n")
    assert bring(heading + "AAPL,10,100,USD\nKO,5,60,USD\n", "--account one")["differences"] == []
    for text, flags, missing in (
        ("AAPL,10,100,USD\n", "--account one", ("KO", 0, 5)),
        ("MSFT,1,400,USD\n", "", ("PEP", 0, 2)),
    ):
        found = bring(heading + text, flags)["differences"]
        assert [(d["subject"], d["stated"], d["booked"]) for d in found] == [missing]
    assert bring(heading + "V,1,300,USD\n")["differences"] == []
    assert books.units["KO"] == 5
