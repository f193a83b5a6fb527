"""Money has its currency's decimals, and an unknown total is no zero, wherever it is shown."""

import re
from decimal import Decimal
from html import unescape

import pytest
from fastapi.testclient import TestClient

from openinvest.web.app import create_app

WITH_DECIMALS = r"\d,\d{3}\.\d+(?![\d%])"
TABLES = (
    "status",
    "performance --by holding",
    "gains",
    "income",
    "what_if --pct -10",
    "rebalance_plan",
    "risk status",
    "daily_report",
    "history",
)
PAGES = ("/", "/holdings", "/holdings/ACME", "/activity")


def page(cli, path):
    response = TestClient(create_app(cli.home), base_url="http://localhost").get(path)
    assert response.status_code == 200
    return response.text


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def invested(cli, currency):
    """Every sum is in the thousands and every price is under 1,000, so the two are told apart."""
    cli(f"init --base-currency {currency} --benchmark none")
    cli.prices(
        "ACME", {"2025-05-01": 100, "2025-06-27": 110.1117, "2025-06-30": 150.1113}, currency
    )
    cli.script(f"""
        deposit -c {currency} -a 100001 --trade-date 2025-05-01
        buy ACME 101 100 --trade-date 2025-05-01
        record_dividend --symbol ACME -a 1234 --trade-date 2025-06-10
        set_allocations --cash 0.8 --target-pct ACME=0.2
    """)
    return cli


def everything_shown(cli):
    shown = {line: cli.text(line, "--table") for line in TABLES}
    shown |= {path: words(page(cli, path)) for path in PAGES}
    shown["portfolio.md"] = cli.portfolio.read_text().rpartition("---\n")[2]
    return shown


def test_a_dinar_keeps_its_third_decimal(bare_cli):
    bare_cli("init --base-currency KWD --benchmark none")
    bare_cli("deposit -c KWD -a 1000.555")
    assert Decimal(str(bare_cli("status")["total_assets"])) == Decimal("1000.555")
    for line in ("status", "performance", "risk status", "daily_report"):
        assert set(re.findall(WITH_DECIMALS, bare_cli.text(line, "--table"))) == {"1,000.555"}, line
    for path in ("/", "/holdings"):
        assert set(re.findall(WITH_DECIMALS, words(page(bare_cli, path)))) == {"1,000.555"}, path
    assert "1,000.555" in bare_cli.portfolio.read_text()


def test_a_holding_in_dinars_is_rounded_once(bare_cli):
    shown = everything_shown(invested(bare_cli, "KWD"))
    for place in ("status", "performance --by holding", "what_if --pct -10", "/", "/holdings"):
        assert "15,161.241" in shown[place], place
    for place in ("status", "gains", "/holdings/ACME"):
        assert "+5,061.241" in shown[place], place
    for place, said in shown.items():
        assert not re.findall(r"\d,\d{3}\.\d{1,2}(?![\d%])", said), place
        assert "106,296.240" not in said, place
    assert "%{y:,.3f} KWD" in page(bare_cli, "/")


def test_yen_has_no_decimals(bare_cli):
    shown = everything_shown(invested(bare_cli, "JPY"))
    for place, said in shown.items():
        assert not re.findall(WITH_DECIMALS, said), place
    assert "Total 106,296 JPY" in shown["status"]
    assert bare_cli("status")["total_assets"] == 106_296
    assert "%{y:,.0f} JPY" in page(bare_cli, "/")


@pytest.fixture
def unvalued(cli):
    cli("deposit -c EUR -a 1000 --trade-date 2025-05-01")
    return cli


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("status", "total_assets"),
        ("performance", "nav"),
        ("what_if --pct 5", "current_total"),
        ("risk status", "total_assets"),
        ("daily_report", "total_assets"),
    ],
)
def test_an_unknown_total_is_null_and_its_cause_is_named(unvalued, line, key):
    assert unvalued(line, "--json")[key] is None
    shown = " ".join(unvalued.text(line, "--table").split())
    assert not re.search(r"\b0\.00\b", shown), shown
    assert re.search("EUR( to |/)USD rate", shown)


def test_an_unknown_total_is_a_dash_for_people(unvalued):
    assert "Total - on 2025-06-30" in unvalued.text("status --table")
    for path, dash in (("/", "Incomplete –"), ("/holdings", "– in all")):
        shown = words(page(unvalued, path))
        assert dash in shown
        assert not re.search(r"\b0\.00\b", shown), shown
        assert "There is no EUR to USD rate" in shown
