"""What the pages and the export hold, without a browser."""

import re
from html import unescape
from urllib.parse import quote

import pytest

from openinvest.services.books import reading
from tests.risk.homes import fund, rules_of
from tests.web.homes import PAGES, ROUTES, acme


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", response.text)).split())


def contents(home):
    return {p: (p.stat().st_mtime_ns, p.read_bytes()) for p in home.rglob("*") if p.is_file()}


def test_looking_writes_nothing_but_the_day_that_a_hand_edit_was_seen(site, cli):
    acme(cli).edit("units: 10", "units: 11")
    before = contents(cli.home)
    for path in (*PAGES, "/holdings/ACME", *(f"/api/{route}" for route in ROUTES)):
        site.show(cli.home).get(path)
    after = contents(cli.home)
    del after[cli.home / "db" / "seen_edits.json"]
    assert after == before


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_page_loads_the_books_once(site, cli, monkeypatch, language):
    acme(cli)(f"config --set language {language}")
    loads = []
    load_books = reading.load_books

    def counted(*arguments, **options):
        loads.append(path)
        return load_books(*arguments, **options)

    monkeypatch.setattr(reading, "load_books", counted)
    paths = [each for each in (*PAGES, "/holdings/ACME") if each != "/memory"]
    for path in paths:
        assert site.show(cli.home).get(path).status_code == 200
    assert "/income" in loads
    assert len(loads) == len(set(loads))


def test_pages_fetch_no_prices_even_when_allowed_to(serving, cli, monkeypatch):
    acme(cli)
    refresh = "openinvest.services.books.fetching.refresh_within"
    monkeypatch.setattr(refresh, lambda *_: pytest.fail("it fetched"))
    with serving(cli.home, INVEST_NOW="2025-09-01T12:00+00:00") as site:
        assert "ACME's price is from 2025-06-30" in words(site.get("/"))
        assert site.get("/api/status").json()["all_holdings"][0]["is_stale"]
        site.get("/api/risk")


@pytest.mark.parametrize("path", PAGES)
def test_each_page_of_a_new_home_says_what_to_do(site, cli, path):
    page = site.show(cli.home).get(path).text
    assert re.search(r'class="empty[^"]*"><b>.+</b><p>.*<code>openinvest \w+', page)


def test_a_first_day_and_a_missing_price_are_said_rather_than_drawn_as_zero(site, cli):
    cli.script("deposit -c USD -a 5000\nbuy ACME 10 100 -c USD")
    overview = words(site.show(cli.home).get("/"))
    assert "The chart starts with your second day" in overview
    assert "Incomplete" in overview
    assert "ACME has no price and is valued at its last trade" in overview
    assert "Last trade on 30 Jun 2025" in words(site.get("/holdings/ACME"))


def test_what_cannot_be_valued_is_a_dash_on_every_page(site, cli):
    cli.edit("holdings: []", "holdings:\n  - {symbol: 7203.T, units: 100}")
    site.show(cli.home)
    for path in (*PAGES, "/holdings/7203.T"):
        assert not re.search(r"\b(None|nan|NaN)\b", words(site.get(path)))
    assert "No price" in words(site.get("/holdings"))


def test_a_holding_that_was_sold_keeps_its_page(site, cli):
    acme(cli)("sell ACME 10 120")
    assert "ACME +20.00% +200.00" in words(site.show(cli.home).get("/holdings"))
    page = words(site.get("/holdings/acme"))
    assert "No longer held" in page
    assert "30 Jun 2025 10 60 1,000.00 1,200.00 +200.00" in page


def test_activity_is_by_trade_date_marks_what_was_undone_and_pages(site, cli, monkeypatch):
    monkeypatch.setattr("openinvest.services.dashboard.activity.PAGE_SIZE", 2)
    acme(cli)("deposit -c USD -a 7 --trade-date 2025-04-01 --note Birthday")
    cli.script("deposit -c USD -a 99\nundo")
    first, last = (words(site.show(cli.home).get(f"/activity?page={n}")) for n in (1, 99))
    assert re.search(r"Deposit 99.00 USD Undone \w+ –", first)
    assert "Page 3 of 3" in last
    assert re.search(r"Deposit 7.00 USD Birthday · \w+ \+7.00 USD", last)
    assert "1 matching entry" in words(site.get("/activity?text=birthday"))
    assert "Nothing matches" in words(site.get("/activity?symbol=ACME&action=sell"))
    assert 'href="?action=deposit&amp;page=2#entries"' in site.get("/activity?action=deposit").text


def test_risk_shows_headroom_and_why_a_buy_was_refused(site, cli):
    acme(cli)("buy ACME 60 120", code=3)
    page = words(site.show(cli.home).get("/risk"))
    assert "ACME 11.8% 30.0% 40.0% 28.2% Pass" in page
    assert "Buy 60 ACME for 7,200.00 USDRestrict Dated 30 Jun 2025 · Refused 30 Jun 2025" in page


def test_reports_are_listed_newest_first_with_flat_old_files(site, cli):
    acme(cli).text("daily_report")
    (cli.memory / "daily" / "2025-01-02.md").write_bytes(b"\xef\xbb\xbf# Old one\r\n")
    assert "10,200.00 USD" in words(site.show(cli.home).get("/reports"))
    assert "<h1>Old one</h1>" in site.get("/reports/2025-01-02").text
    site.get("/reports/2025-06-30/report")
    site.get("/reports/..%2Fportfolio", 404)


@pytest.mark.parametrize(
    ("path", "code", "said"),
    [
        ("/?period=decade", 400, "is not a period"),
        ("/holdings/NOPE", 404, "is not in your books"),
        ("/holdings/%3Cscript%3E", 404, "'<SCRIPT>' is not in your books"),
        ("/holdings/DEMO-TECH?method=lifo", 400, "is not a cost method"),
        ("/activity?from=soon", 400, "soon"),
        ("/risk?page=0", 400, "Pages start at 1"),
        ("/static/..%2Fapp.py", 404, "no such page"),
    ],
)
def test_a_bad_address_gets_a_page_that_explains(site, path, code, said):
    assert said in words(site.get(path, code))


def test_broken_rules_spoil_only_the_risk_page(site, cli):
    (acme(cli).memory / "rules.yaml").write_text("limits: [\n")
    assert "rules.yaml, line" in words(site.show(cli.home).get("/risk", 500))
    assert "10,200.00" in words(site.get("/"))


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "now"), [("a", "2026-12-25T18:00+08:00"), ("b", "2024-08-21T22:00+00:00")]
)
def test_every_page_of_an_old_home_opens(serving, old_home, monkeypatch, name, now):
    monkeypatch.setenv("INVEST_NOW", now)
    cli = old_home(name)
    status = cli("status")
    with serving(cli.home, INVEST_NOW=now) as site:
        assert f"{status['total_assets']:,.2f} CNY" in words(site.get("/"))
        symbols = [f"/holdings/{quote(each['symbol'])}" for each in status["all_holdings"]]
        for path in (*PAGES, *symbols):
            assert not re.search(r"\b(nan|NaN)\b", words(site.get(path)))


def test_export_writes_a_private_file_or_prints_it(cli, tmp_path):
    path = tmp_path / "out.html"
    assert acme(cli)("export html --as-of 2025-06-02 -o", path)["path"] == str(path)
    assert "9,900.00" in path.read_text("utf-8")
    assert path.stat().st_mode & 0o077 == 0
    assert cli.text("export html --as-of 2025-06-02").strip() == path.read_text("utf-8").strip()


def test_export_never_lands_on_the_books(cli, tmp_path):
    before = cli.portfolio.read_bytes()
    assert "own files" in cli("export html -o", cli.portfolio, code=1)["error"]
    assert cli.portfolio.read_bytes() == before
    for path in (tmp_path, tmp_path / "no" / "out.html"):
        assert "cannot be written" in cli("export html -o", path, code=1)["error"]


def test_the_risk_page_folds_findings_and_shows_the_limits_of_single_symbols(cli, site):
    fund(cli, KO=60)
    rules_of(cli).write_text("symbols:\n  KO: {max_single_weight: 0.35}\n")
    cli("buy KO 1500 60 --override Sure")
    page = site.show(cli.home).get("/risk").text
    assert "The weight of KO is 90%, past the limit of 35%." in page
    assert "Limits for single symbols" in page
    assert "above the limit of 35%" in page
    assert "(HHI) would" not in page
