"""The pages of income, gains, the plan and the memory, against the terminal and sums by hand."""

import re
from html import unescape

import pytest

from tests.accounts.household import declare
from tests.support import built_once
from tests.web.homes import acme, judged
from tests.web.test_pages import contents, words

TOPICS = ["/income", "/gains", "/plan", "/memory"]
MARKUP = "<b>buy</b> 100*150, then 50*140"
TAX_YEAR = "from=2024-04-06&to=2025-04-05&taxable=true"
TAX_FLAGS = "--from 2024-04-06 --to 2025-04-05 --taxable"


@built_once
def couple(cli):
    """Ann has 14 ACME left in Bank, and Bo 4 in ISA. All cost 100, and ACME is now at 120."""
    declare(cli, Bank={"owner": "Ann", "tax": "taxable"}, ISA={"owner": "Bo", "tax": "exempt"})
    closes = {"2024-01-02": 100, "2024-06-03": 110, "2025-05-01": 130, "2025-06-30": 120}
    cli.prices("ACME", closes, "USD")
    cli.script("""
        deposit -c USD -a 10000 --account Bank --trade-date 2024-01-02
        deposit -c USD -a 2000 --account ISA --trade-date 2024-01-02
        buy ACME 20 100 --account Bank --trade-date 2024-01-02
        buy ACME 5 100 --account ISA --trade-date 2024-01-02
        sell ACME 4 110 --account Bank --trade-date 2024-06-03
        sell ACME 1 110 --account ISA --trade-date 2024-06-03
        record_dividend --symbol ACME -a 32 --tax-withheld 4 --account Bank --trade-date 2024-09-02
        record_dividend --symbol ACME -a 8 --account ISA --trade-date 2024-09-02
        sell ACME 2 130 --account Bank --trade-date 2025-05-01
        classify ACME Shares
        set_allocations --class Shares=0.6 --cash 0.4
        set_goal 25000 2030-06-30 --return 0%
        plan add sell ACME 1 120 --account Bank --date 2025-06-30
    """)
    cli("plan add buy ACME 2 120 --account ISA --note", MARKUP)
    cli("remember --account ISA --tag goal", MARKUP)
    cli("remember", "The broker charges for wires. " + "And so on. " * 80 + "Last words.")


@pytest.fixture
def shown(site, couple):
    return site.show(couple.home)


@pytest.mark.parametrize(
    ("query", "flags", "realised", "unrealised"),
    [
        ("year=&from=&to=&taxable=false&method=", "", 110, 360),
        ("year=2025", "--year 2025", 60, 360),
        ("owner=bo&method=fifo", "--owner bo --method fifo", 10, 80),
        (TAX_YEAR, TAX_FLAGS, 40, 160),
    ],
)
def test_gains_and_their_csv_are_the_terminals(shown, couple, query, flags, realised, unrealised):
    page = shown.get(f"/gains?{query}")
    assert f"Realised gain+{realised}.00 USD" in words(page)
    assert f"Unrealised gain+{unrealised}.00 USD" in words(page)
    assert couple(f"gains {flags}")["realized_total"] == realised
    (address,) = re.findall(r'href="(/gains\.csv[^"]*)"', page.text)
    assert shown.get(unescape(address)).text == couple.text(f"gains --csv {flags}")


def test_the_lots_still_held_are_listed_and_downloaded_when_asked(shown, couple):
    assert "1,680.00 USD 1,400.00 USD +280.00" in words(shown.get("/gains?held=true"))
    saved = shown.get("/gains.csv?held=true&year=2025")
    assert saved.text == couple.text("gains --csv --unrealized --year 2025")
    assert saved.headers["content-disposition"] == 'attachment; filename="gains_2025.csv"'


def test_income_is_by_month_with_the_forecast(shown, couple):
    page = words(shown.get("/income"))
    assert "Sep 2024 40.00 USD 4.00 USD 36.00" in page
    assert "Next twelve months36.00 USD" in page  # 2 a unit, on the 18 still held
    assert "Sep 2025 136.00" in page
    assert couple("income forecast")["total"] == 36
    assert "Income after tax8.00 USD" in words(shown.get("/income?account=ISA"))
    assert shown.get(f"/income.csv?{TAX_YEAR}").text == couple.text(f"income --csv {TAX_FLAGS}")


def test_the_plan_has_the_drift_the_goal_and_the_gates_word(shown, couple):
    page = words(shown.get("/plan"))
    assert "Shares 2,160.00 17.27% 60.00% −42.73" in page
    assert " ".join(couple("strategy")["goal"]["summary"]) in page
    assert "Sell 1 ACME at 120 USD in Bank Due" in page
    for trade in couple("plan list")["trades"]:
        assert trade["id"] in page
        assert trade["risk"]["summary"] in page


def test_the_plan_follows_the_picker_but_for_the_goal(shown):
    page = words(shown.get("/plan?owner=Bo"))
    assert "Shares 480.00" in page
    assert "Buy 2 ACME" in page
    assert "Sell 1 ACME" not in page
    assert "GoalOf the whole portfolio The goal is 25,000.00 USD" in page


def test_targets_by_holding_show_their_drift(shown, couple):
    couple("track_asset --symbol ACME --target-pct 0.2")
    assert "ACME 17.27% 20.00% −2.73" in words(shown.get("/plan"))


def test_the_memory_lists_whole_notes_and_searches_as_recall_does(shown, couple):
    page = words(shown.get("/memory"))
    assert "2 notes, newest first" in page
    assert "Last words." in page
    ids = re.findall(r'class="copy"[^>]*>([^<]*)', shown.get("/memory?query=ACME").text)
    assert ids == [each["id"] for each in couple("recall ACME")["results"]] != []
    for narrowing in ("owner=Bo", "tag=goal", "query=then&kind=note"):
        page = words(shown.get(f"/memory?{narrowing}"))
        assert MARKUP in page
        assert "wires" not in page
    assert "No note is about these accounts" in words(shown.get("/memory?account=Bank"))


def test_many_notes_come_a_page_at_a_time(site, cli):
    (cli.memory / "notes").mkdir(exist_ok=True)
    for day in range(1, 22):
        (cli.memory / "notes" / f"2025-05-{day:02}.md").write_text(f"Thought {day}.")
    first = site.show(cli.home).get("/memory?kind=note")
    assert "Thought 1." not in first.text
    assert 'href="?kind=note&amp;page=2#found"' in first.text
    assert re.findall(r"Thought \d+", site.get("/memory?kind=note&page=2").text) == ["Thought 1"]


def test_a_replaced_note_is_shown_only_when_asked(shown, couple):
    old = couple("recall wires")["results"][0]["id"]
    new = couple("remember Free --replaces", old)["id"]
    assert "Last words." not in words(shown.get("/memory"))
    assert f"Replaced by {new}." in words(shown.get("/memory?everything=true"))


def test_a_judgment_that_is_found_has_its_codes_in_chinese(site, cli):
    judged(acme(cli), "--thesis", "Orders return.", "--invalidation", "They do not.")
    cli("config --set language zh")
    page = words(site.show(cli.home).get("/memory?kind=judgment"))
    assert "买入 ACME" in page
    assert "high" not in page


def test_users_text_stays_text(shown):
    for path in ("/plan", "/memory", '/memory?query="><b>buy</b>&tag="><b>buy</b>'):
        page = shown.get(path).text
        assert "&lt;b&gt;buy" in page
        assert "<b>buy" not in page


def test_looking_leaves_the_books_as_they_were(shown, couple):
    before = contents(couple.memory)
    for path in (*TOPICS, "/memory?query=ACME", "/gains.csv", "/income.csv"):
        shown.get(path)
    assert contents(couple.memory) == before


def test_forms_keep_the_accounts_picked(shown):
    for path in ("/income", "/gains", "/memory"):
        assert 'type="hidden" name="owner" value="Bo"' in shown.get(f"{path}?owner=bo").text


def test_a_missing_rate_is_a_dash_with_its_cause(site, cli):
    cli.script("""
        buy 0700.HK 10 400 -c HKD --existing-position --trade-date 2025-05-01
        record_dividend --symbol 0700.HK -a 45 --trade-date 2025-05-15
        sell 0700.HK 5 300 --trade-date 2025-06-02
    """)
    site.show(cli.home)
    pages = {path: words(site.get(path)) for path in ("/income", "/gains", "/plan")}
    for page in pages.values():
        assert "Incomplete" in page
        assert "no HKD to USD rate" in page
    assert "Income after tax–" in pages["/income"]
    assert "45.00 HKD" in pages["/income"]
    assert "Realised gain–" in pages["/gains"]
    assert "−500.00 HKD" in pages["/gains"]


def test_an_empty_home_is_told_where_to_start(site, cli):
    site.show(cli.home)
    for path in TOPICS:
        page = site.get(path).text.partition("<footer")[0]
        commands = re.findall(r"<code>openinvest ([a-z_ ]+)", page)
        assert commands
        for command in commands:
            assert cli.text(f"{command} --help").startswith("Usage")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gains?year=soon", "give a whole number"),
        ("/gains.csv?from=2025-06-01&to=2025-01-01", "after it ends"),
        ("/income?account=Nowhere", "Nowhere"),
        ("/memory?kind=poem", "poem"),
    ],
)
def test_a_bad_address_is_explained(site, path, cause):
    assert cause in words(site.get(path, 400))


@pytest.mark.parametrize(
    ("path", "typed"),
    [
        ("/activity?action=buy&text=fee", ['"buy" selected', 'value="fee"']),
        ("/income?taxable=true", ['"true" selected']),
        ("/gains?method=fifo&held=true", ['"fifo" selected', 'name="held" value="true"']),
    ],
)
def test_a_reversed_period_leaves_the_form_as_it_was_typed(site, path, typed):
    page = site.get(f"{path}&from=2025-06-01&to=2025-01-01", 400)
    for field in ('name="from" value="2025-06-01"', 'name="to" value="2025-01-01"', *typed):
        assert field in page.text
    assert "Swap “From” and “To”." in words(page)
    assert "<table" not in page.text


def test_a_refused_search_keeps_its_words(site):
    assert 'name="query" value="gold"' in site.get("/memory?query=gold&kind=poem", 400).text


def test_a_hint_names_a_pages_fields_and_a_routes_parameters(site):
    backwards = "?from=2025-06-01&to=2025-01-01"
    for page in ("/gains", "/income", "/income.csv"):
        assert "Swap “From” and “To”." in words(site.get(page + backwards, 400))
    assert site.get(f"/api/performance{backwards}", 400).json()["hint"] == "Swap `from` and `to`."
