"""The pages of a holding and of risk in Chromium, beside what the commands say."""

import pytest
from playwright.sync_api import expect

from tests.support import built_once
from tests.web.homes import acme

TYPED = "buy 100*150, then 50*140\n# _not_ a `heading` &amp; a\\*b"


@built_once
def books(cli):
    """A rename, a merger, two lots, and a symbol that was held in two currencies."""
    cli.prices("META", {"2024-01-02": 100, "2024-03-01": 120, "2025-06-30": 150}, "USD")
    cli.prices("OLD", {"2024-01-02": 20, "2024-04-01": 30}, "USD")
    cli.prices("BIG", {"2024-04-01": 60, "2025-06-30": 70}, "USD")
    cli.prices("AAPL", {"2024-01-02": 127.79, "2025-06-30": 216.75}, "USD")
    cli.prices("DUAL", {"2024-01-02": 11, "2025-06-30": 15}, "USD")
    cli.script("""
        prices set EURUSD=X 1.1 --trade-date 2024-01-02
        deposit -c USD -a 100000 --trade-date 2024-01-02
        buy FB 10 100 -c USD --trade-date 2024-01-02
        record_dividend --symbol FB --amount 7 --trade-date 2024-02-01
        sell FB 4 120 --trade-date 2024-03-01
        rename --symbol FB --to META --trade-date 2025-01-06
        record_dividend --symbol META --amount 5 --trade-date 2025-02-03
        buy OLD 10 20 --trade-date 2024-01-02
        record_dividend --symbol OLD --amount 3 --trade-date 2024-02-01
        sell OLD 2 25 --trade-date 2024-03-01
        merger --symbol OLD --to BIG --ratio 1:2 --trade-date 2024-04-01
        buy AAPL 10 127.79 --trade-date 2024-01-02
        buy AAPL 10 163.20 --trade-date 2024-02-01
        sell AAPL 12 145.31 --trade-date 2024-03-01
        buy DUAL 10 10 -c EUR --external --trade-date 2024-01-02
        sell DUAL 10 12 --trade-date 2024-03-01
        buy DUAL 5 14 -c USD --trade-date 2024-06-03
    """)
    cli("remember", TYPED, "--symbol", "FB")


@pytest.fixture
def shown(tab, books):
    tab.site.show(books.home)
    return tab


def figure(page, label):
    return page.locator(f".tiles .card:has(dt:text-is('{label}')) dd").first


def test_a_renamed_holding_has_one_history_and_its_note_as_typed(shown):
    page = shown.open("/holdings/FB")
    expect(page.locator("h1")).to_have_text("META equity", ignore_case=True)
    expect(page.locator(".point")).to_have_count(2)
    expect(figure(page, "Realised gain")).to_have_text("+80.00 USD")
    expect(figure(page, "Total gain")).to_have_text("+392.00 USD")  # 80 + 6 * 50 + 7 + 5
    expect(page.locator("#income tfoot")).to_contain_text("12.00")
    expect(page.locator(".what")).to_have_count(5)
    assert page.locator("#notes .as-typed").inner_text() == TYPED
    expect(shown.open("/holdings").locator("main")).to_contain_text("Nothing sold out")


def test_a_merged_holding_is_part_of_what_it_became(shown):
    shown.open("/holdings/OLD").get_by_role("link", name="Merged into BIG").click()
    page = shown.page
    expect(page.locator("#sales")).to_contain_text("OLD")
    expect(figure(page, "Total gain")).to_have_text("+133.00 USD")  # 10 + 3 + 4 * 70 - 160
    expect(page.locator("#income tfoot")).to_contain_text("3.00")


def test_the_commands_follow_renames_and_mergers(books):
    for symbol, gain, income in (("META", 80, 12), ("FB", 80, 12), ("BIG", 10, 3), ("OLD", 10, 3)):
        assert books("gains --symbol", symbol)["realized_total"] == gain
        assert books("income --symbol", symbol)["total"] == income
    before = books("gains --symbol META --year 2024")
    assert (before["realized_total"], before["unrealized_total"]) == (80, 120)
    assert books("history --symbol META")["total"] == 5


def test_a_symbol_bought_again_after_its_rename_is_another_holding(shown, books):
    books.prices("FB", {"2024-01-02": 100, "2025-03-03": 40, "2025-06-30": 41}, "USD")
    books("buy FB 3 40 --trade-date 2025-03-03")
    again = books("gains --symbol FB")
    assert (again["realized"], again["unrealized_total"]) == ([], 3)
    assert books("gains --symbol META")["unrealized_total"] == 300
    expect(figure(shown.open("/holdings/FB"), "Total gain")).to_have_text("+3.00 USD")
    expect(figure(shown.open("/holdings/META"), "Total gain")).to_have_text("+392.00 USD")


def test_a_merger_in_one_account_leaves_two_holdings(cli):
    cli.script("""
        account add A
        account add B
        buy OLD 10 20 -c USD --existing-position --account A --trade-date 2024-01-02
        buy OLD 10 20 -c USD --existing-position --account B --trade-date 2024-01-02
        merger --symbol OLD --to BIG --ratio 1:2 --account A --trade-date 2024-04-01
    """)
    assert [lot["symbol"] for lot in cli("gains --symbol BIG")["unrealized"]] == ["BIG"]
    cli("sell OLD 2 25 --account B --trade-date 2024-05-01")
    cli("merger --symbol OLD --to BIG --ratio 1:2 --account B --trade-date 2024-06-03")
    assert cli("gains --symbol BIG")["realized_total"] == 10


def test_the_unrealised_gain_is_by_the_chosen_method(shown):
    page = shown.open("/holdings/AAPL")
    expect(figure(page, "Unrealised gain")).to_have_text("+570.04 USD")
    page.get_by_role("link", name="FIFO").click()
    expect(figure(page, "Unrealised gain")).to_have_text("+428.40 USD")
    expect(page.locator(".tiles")).to_contain_text("32.81% on cost")
    expect(page.locator(".legend")).to_contain_text("163.20")


def test_each_lot_is_in_its_own_currency(shown, books):
    page = shown.open("/holdings/DUAL")
    expect(page.locator("h2", has_text="Lots")).to_have_text("Lots")
    expect(page.locator("#sales td").last).to_have_text("+20.00in EUR")
    expect(page.locator("#lots td").last).to_have_text("+5.00in USD")
    [lot] = books("gains --symbol DUAL --as-of 2024-02-01")["unrealized"]
    assert (lot["currency"], lot["cost"], lot["value"]) == ("EUR", 100, 100)


def test_a_missing_rate_is_a_dash_with_its_cause_and_incomplete_until_all_days_have_one(tab, cli):
    cli.script("""
        deposit -c USD -a 1000 --trade-date 2025-05-01
        buy 0700.HK 100 400 -c HKD --existing-position --trade-date 2025-05-01
        sell 0700.HK 100 380 --trade-date 2025-06-02
    """)
    tab.site.show(cli.home)
    steps = (("", False), ("2025-06-30", False), ("2025-05-01", True))
    for rate_day, complete in steps:
        if rate_day:
            cli("prices set HKDUSD=X 0.125 --trade-date", rate_day)
        assert cli("performance")["complete"] is complete
        for path in ("/", "/holdings", "/holdings/0700.HK"):
            assert (">Incomplete<" in tab.site.get(path).text) is not complete, (rate_day, path)
        page = tab.open("/holdings/0700.HK")
        expect(figure(page, "Realised gain")).to_have_text("−250.00 USD" if complete else "–")
        cause = page.get_by_text("there is no HKD to USD rate for 2025-05-01")
        assert cause.is_visible() is not complete


def test_a_holdings_notices_are_about_it_alone(site, cli):
    cli.script("""
        deposit -c USD -a 9000 --trade-date 2025-05-01
        buy 0700.HK 100 400 -c HKD --existing-position --trade-date 2025-05-01 --account A
        sell 0700.HK 100 380 --trade-date 2025-06-02 --account A
        buy OTHER 1 10 -c USD --trade-date 2025-05-01 --account A
        buy OTHER 1 10 --trade-date 2025-05-02 --account B
        prices set OTHER 11 -c USD
    """)
    site.show(cli.home)
    assert "OTHER had no price on some days" in site.get("/").text
    assert "Cost is pooled" in site.get("/holdings/OTHER").text
    page = site.get("/holdings/0700.HK").text
    assert "0700.HK could not be valued on some days" in page
    assert "OTHER" not in page
    assert "Cost is pooled" not in page


def test_the_commands_notices_on_a_symbol_are_about_it_alone(cli):
    cli.script("""
        buy 0700.HK 100 400 -c HKD --existing-position --trade-date 2025-05-01
        buy UNPRICED 1 10 -c USD --existing-position --trade-date 2025-05-01
    """)
    acme(cli)
    own = cli("gains --symbol ACME")
    assert (own["problems"], own["complete"], own["unrealized_total"]) == ([], True, 200)
    assert cli("income --symbol ACME")["problems"] == []
    foreign = cli("gains --symbol 0700.HK")
    assert "missing_rate" in [each["code"] for each in foreign["problems"]]
    assert not foreign["complete"]
    assert "UNPRICED" not in str(foreign)
    assert "UNPRICED" in str(cli("gains")["problems"])


def test_a_past_years_gains_name_the_commands_that_complete_them(tab, cli):
    cli.script("""
        buy 0700.HK 100 400 -c HKD --existing-position --trade-date 2024-12-31
        record_dividend --symbol 0700.HK --amount 80 --trade-date 2025-02-03
        prices set HKDUSD=X 0.13
    """)
    tab.site.show(cli.home)
    page = tab.open("/gains?year=2024&held=true")
    for code, command in (("missing_rate", "HKDUSD=X RATE"), ("missing_price", "0700.HK PRICE")):
        [problem] = [each for each in cli("gains --year 2024")["problems"] if each["code"] == code]
        assert f"prices set {command} --trade-date 2024-12-31`" in problem["hint"]
    expect(page.locator("main")).to_contain_text("0700.HK PRICE --trade-date 2024-12-31")
    assert "HKDUSD=X RATE --trade-date 2025-02-03" in tab.site.get("/income").text
    [lot] = cli("gains --year 2024")["unrealized"]
    expect(page.locator("button.copy")).to_have_text(lot["lot_id"])
    cli("prices set HKDUSD=X 0.125 --trade-date 2024-12-31")
    cli("prices set 0700.HK 410 --trade-date 2024-12-31")
    assert cli("gains --year 2024")["complete"]
    assert cli("income")["total"] == 10


def test_the_audit_trail_dates_a_refusal_and_marks_what_was_undone(shown, books):
    books("buy AAPL 1 200")
    books("undo")
    refused = books("buy AAPL 700 130 --trade-date 2024-05-02", code=3)["risk"]
    checks = shown.open("/risk").locator("#audit article")
    expect(checks.first).to_contain_text("Dated 2 May 2024")
    expect(checks.first).to_contain_text(f"The most you could buy: {refused['max_units']} units.")
    expect(checks.first.locator("li:has(.bad)")).to_contain_text(["above the limit of 40%"])
    expect(checks.first.locator("li:has(.warn)").first).to_be_visible()
    expect(checks.nth(1)).to_contain_text("since undone")
    expect(checks.nth(1)).not_to_contain_text("Booked")
    expect(checks.nth(2)).to_contain_text("Booked")
