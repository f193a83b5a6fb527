"""Every page in Chromium. The tests share one browser, which may reach only their own server."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import DESKTOP, PHONE
from tests.web.homes import PAGES, acme, judged

BY_THEME_AND_WIDTH = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
BACKGROUND = "getComputedStyle(document.body).backgroundColor"
LIGHT, DARK = "rgb(245, 246, 249)", "rgb(13, 16, 23)"


@pytest.mark.parametrize(
    ("path", "charts", "text"),
    [
        ("/", 4, "Monthly returns"),
        ("/holdings", 0, "World index (made up)"),
        ("/holdings/DEMO-TECH", 1, "Made up: Sold 8"),
        ("/activity", 0, "28 entries"),
        ("/accounts", 1, "Outside the portfolio"),
        ("/risk", 0, "above the limit of 40%"),
        ("/judgments", 1, "The sample is too small"),
        ("/reports", 0, "What matters today"),
        ("/income", 0, "Income"),
        ("/gains", 0, "Gains"),
        ("/plan", 0, "Drift is in points above the target"),
        ("/memory?query=demo", 0, "Memory"),
    ],
)
def test_each_page_draws_fits_and_passes_axe_in_both_themes_and_widths(tab, path, charts, text):
    page = tab.open(path)
    expect(page.locator("main")).to_contain_text(text)
    expect(page.locator(".chart:has(.trace path, .slice path)")).to_have_count(charts)
    assert page.evaluate(BACKGROUND) == LIGHT
    expect(page.locator("html")).to_have_js_property("scrollWidth", DESKTOP["width"])
    alignments = page.locator("td.num").evaluate_all(
        "l => l.map(e => getComputedStyle(e).textAlign)"
    )
    assert set(alignments) <= {"right"}
    assert all(each[0] == "+" for each in page.locator(".up").all_text_contents())
    assert all(each[0] == "−" for each in page.locator(".down").all_text_contents())
    assert tab.serious_faults() == []
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", DARK)
    expect(page.locator("html")).to_have_js_property("scrollWidth", PHONE["width"])
    assert tab.serious_faults(BY_THEME_AND_WIDTH) == []


def test_the_period_picker_changes_the_figures_and_the_charts(tab, sample):
    page, told = tab.open("/"), sample("performance --from 2025-01-01")
    expect(page.locator("#total")).to_have_text(f"{told['nav']:,.2f} USD")
    page.get_by_role("link", name="YTD").click()
    expect(page.locator("#gain")).to_have_text(f"{told['gain']:+,.2f}".replace("-", "−"))
    drawn = (
        tab.drawn().locator(".chart").nth(1).evaluate("e => [e.data[0].x[0], e.data[0].y.at(-1)]")
    )
    assert drawn == ["2024-12-31", told["twr_all"]]


def test_a_chart_of_a_few_days_names_each_day_once(tab, site, cli):
    cli("deposit -c USD -a 1000 --trade-date 2025-06-26")
    site.show(cli.home)
    dates = tab.open("/").locator(".chart").first.locator(".xtick").all_text_contents()
    assert dates[:3] == ["26 Jun", "27 Jun", "28 Jun"]
    assert len(dates) == len(set(dates))


def test_the_theme_button_recolours_the_charts_and_is_remembered(tab):
    page = tab.open("/holdings/DEMO-TECH")
    line = page.locator(".js-line").first
    expect(line).to_have_css("stroke", "rgb(59, 91, 219)")
    page.locator("#theme").click()
    expect(line).to_have_css("stroke", "rgb(134, 160, 255)")
    assert tab.open("/risk").evaluate(BACKGROUND) == DARK
    page.locator("#theme").click()
    assert page.evaluate(f"[{BACKGROUND}, localStorage.length]") == [LIGHT, 0]


def test_from_the_list_to_a_holding_and_its_marked_trades(tab):
    tab.open("/holdings").get_by_role("link", name="DEMO-TECH").click()
    tab.page.wait_for_url("**/DEMO-TECH")
    page = tab.drawn()
    expect(page.locator(".point")).to_have_count(2)
    tab.hover(page.locator(".point").last)
    expect(page.locator(".hoverlayer")).to_contain_text("2025: sell 8 DEMO-TECH at 168.4 USD")
    expect(page.locator("#sales")).to_contain_text("+140.39")
    expect(page.locator("#judgments article")).to_have_count(3)
    expect(tab.open("/holdings/DEMO-BONDS").locator("#income tfoot")).to_contain_text("326.40")


def test_the_activity_form_filters(tab):
    page = tab.open("/activity")
    page.get_by_label("Symbol").select_option("DEMO-BONDS")
    page.get_by_label("Action").select_option("dividend")
    page.get_by_label("From").fill("2024-06-01")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    expect(page.get_by_label("Action")).to_have_value("dividend")
    page.get_by_role("link", name="Clear").click()
    expect(page.locator("tbody tr")).to_have_count(28)


def test_the_picker_needs_no_script_and_is_kept_from_page_to_page(tab, sample):
    page = tab.page.context.browser.new_page(java_script_enabled=False)
    page.goto(tab.site.url)
    page.get_by_role("link", name="Sam").click()
    page.get_by_role("link", name="YTD").click()
    total = sample("status --owner Sam")["total_assets"]
    expect(page.locator("#total")).to_have_text(f"{total:,.2f} USD")
    page.get_by_role("link", name="Activity").click()
    page.get_by_label("Action").select_option("buy")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator(".picker [aria-current]")).to_have_text("Sam")
    page.close()


def test_a_hand_edit_shows_on_reload_and_a_broken_file_shows_its_error(tab, cli):
    tab.site.show(acme(cli).home)
    page = tab.open("/holdings")
    cli.edit("units: 10", "units: 20")
    page.reload()
    expect(page.locator("#held")).to_contain_text("2,400.00")
    cli.edit("units: 20", "units: lots")
    assert page.reload().status == 500
    expect(page.get_by_role("alert")).to_contain_text("portfolio.md, line")
    assert "500" in tab.complaints.pop()


def test_users_text_stays_text_everywhere(tab, cli):
    text = "<script>console.log(1)</script><u>a|b</u>"
    acme(cli).edit(
        "symbol: ACME", f"symbol: ACME\n    display_name: '{text}'\n    unit_label: '{text}'"
    )
    cli("config name", text)
    cli("buy ACME 50 120 --external --note", text, "--account", text, "--override", text)
    cli("buy ACME 90 120 --external --override", text)
    cli("remember", f"{text} ![](/a-picture) [x](javascript:x)", "--symbol", "ACME", "--tag", "<u>")
    key = judged(cli, "--thesis", text, "--invalidation", text, "--author", text)
    cli("judgment outcome", key, "--verdict", "correct", "--note", text)
    cli.text("daily_report")
    with cli.ledger.open("a") as ledger:
        ledger.write(f'{{"action": "{text}", "ts": "2025-06-30"}}\n')
    tab.site.show(cli.home)
    exported = cli.text("export html")
    assert "&lt;script&gt;console" in exported
    assert text[:20] not in exported
    cli("account add", "Spare", "--owner", text)
    for path in (*PAGES, "/holdings/ACME"):
        page = tab.open(path)
        assert text[:38] in page.locator("main").text_content(), path
        assert page.locator("main :is(script, u, img, [href^=javascript])").count() == 0, path


def test_the_export_draws_from_one_file(tab, sample, tmp_path):
    sample("export html -o", tmp_path / "out.html")
    page = tab.open((tmp_path / "out.html").as_uri())
    expect(page.locator(".chart:has(.trace path, .slice path)")).to_have_count(4)
    expect(page.locator("#total")).to_have_text(f"{sample('status')['total_assets']:,.2f} USD")
    assert page.evaluate(BACKGROUND) == LIGHT
    assert (tab.requests, page.locator("a[href]").count()) == ([page.url], 0)
