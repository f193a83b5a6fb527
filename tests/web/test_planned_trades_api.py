"""Planned trades over HTTP, and who may write them."""

import pytest

from tests.services.plans.conftest import held, home, statuses

__all__ = ["home"]

TOKEN = "a-token-that-is-long-enough"
RECORD = "/api/trades/record"
TRADE = {"symbol": "AAA", "direction": "BUY", "units": 10, "price": 100.1, "cost_currency": "USD"}


@pytest.fixture(scope="module")
def writing_server(serving, sample):
    with serving(sample.home, allow_writes=True, INVEST_API_TOKEN=TOKEN) as site:
        site.client.headers["Authorization"] = f"Bearer {TOKEN}"
        yield site


@pytest.fixture
def client(writing_server, home):
    return writing_server.show(home.home).client


def test_without_the_flag_plans_are_only_listed(site, home):
    plan = home("plan add buy AAA 10 100")["id"]
    site.show(home.home)
    (listed,) = home("plan list")["trades"]
    assert site.get("/api/trades").json()["trades"] == [listed | {"direction": "BUY"}]
    answers = [
        site.client.post(RECORD, json=TRADE),
        site.client.patch(f"/api/trades/{plan}/status", json={"status": "executed"}),
    ]
    assert [each.status_code for each in answers] == [405, 405]
    assert "--allow-writes" in answers[0].json()["hint"]
    assert RECORD not in site.get("/openapi.json").json()["paths"]
    assert statuses(home) == ["planned"]


def test_writes_need_a_token_even_on_this_computer(home):
    assert "INVEST_API_TOKEN" in home("serve --allow-writes --port 0", code=1)["hint"]


def test_a_trade_is_recorded_cancelled_reopened_and_executed_once(client, home):
    extra = {"verdict_id": "2025-06-30/AAA", "note": "dip", "intended_date": "2025-07-01"}
    recorded = client.post(RECORD, json=TRADE | extra).json()
    assert recorded["trade"].items() >= extra.items()

    def set_status(status, **more):
        answer = client.patch(
            f"/api/trades/{recorded['id']}/status", json={"status": status, **more}
        )
        return answer.status_code, answer.json()["status"]

    assert set_status("cancelled") == (200, "cancelled")
    assert set_status("executed") == (409, "error")
    assert set_status("planned") == (200, "planned")
    assert set_status("executed", units=900) == (409, "refused")
    assert set_status("executed", prise=1) == (400, "error")
    assert set_status("executed", fee=1) == (200, "executed")
    assert set_status("executed") == (200, "executed")
    assert set_status("planned") == (409, "error")
    assert set_status("done") == (400, "error")
    assert (held(home), home("status")["total_assets"]) == ({"AAA": 10}, 100_000 - 1002 + 1000)
    assert client.patch("/api/trades/77/status?status=executed").status_code == 404
    assert RECORD in client.get("/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        ({"headers": {"Authorization": ""}}, 401),
        ({"headers": {"Origin": "https://example.com"}}, 403),
        ({"headers": {"Origin": "http://127.0.0.1:1"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"headers": {"Sec-Fetch-Site": "same-site"}}, 403),
        ({"headers": {"Content-Type": "text/plain"}}, 415),
        ({"json": TRADE | {"note": "x" * 70_000}}, 413),
        ({"json": TRADE | {"units": -1}}, 400),
        ({"json": TRADE | {"units": "NaN"}}, 400),
        ({"json": TRADE | {"direction": "hold"}}, 400),
        ({"json": [TRADE]}, 400),
    ],
)
def test_a_write_that_is_turned_away_says_why_and_keeps_nothing(client, home, sent, code):
    answer = client.post(RECORD, **{"json": TRADE} | sent)
    assert (answer.status_code, bool(answer.json()["hint"])) == (code, True)
    assert not (home.memory / "planned_trades.jsonl").exists()


def test_only_the_servers_own_origin_may_change_a_status(client, home):
    path = f"/api/trades/{home('plan add buy AAA 1 100')['id']}/status?status=executed"
    assert client.patch(path, headers={"Origin": "https://example.com"}).status_code == 403
    assert held(home) == {}
    client.patch(path, headers={"Origin": str(client.base_url).rstrip("/")})
    assert held(home) == {"AAA": 1}


def test_hints_name_a_field_or_else_the_whole_command(client):
    def execute(trade, **fill):
        plan = client.post(RECORD, json=TRADE | trade).json()["id"]
        answer = client.patch(f"/api/trades/{plan}/status", json={"status": "executed", **fill})
        return plan, answer.json()

    _, unpriced = execute({"price": None})
    assert unpriced["hint"] == "Add `price`."
    plan, overdrawn = execute({}, units=5000)
    assert f"takes `openinvest plan execute {plan} --external`." in overdrawn["hint"]
    plan, unknown = execute({"symbol": "NEW.XX", "cost_currency": None})
    assert f"`openinvest plan execute {plan} --currency USD`" in unknown["hint"]


def test_a_browser_without_the_token_gets_a_page_and_a_program_gets_json(client):
    stranger = {"Authorization": ""}
    browser = stranger | {"Accept": "text/html"}
    page = client.get("/holdings", headers=browser)
    assert (page.status_code, page.headers["cache-control"]) == (401, "no-store")
    assert "your token as the password" in page.text
    assert client.get("/holdings", headers=stranger).json()["status"] == "error"
    assert client.get("/api/status", headers=browser).json()["status"] == "error"


def test_notes_come_with_a_plan_and_its_trade(client, home):
    home("remember --symbol AAA", "Wait for the results")
    recorded = client.post(RECORD, json=TRADE).json()
    booked = client.patch(f"/api/trades/{recorded['id']}/status", json={"status": "executed"})
    for answer in (recorded, booked.json()):
        assert [note["text"] for note in answer["memory"]["notes"]] == ["Wait for the results"]


def test_a_program_written_for_the_old_version_finds_its_keys(client):
    first = client.post(RECORD, json=TRADE).json()
    second = client.post(RECORD, json=TRADE | {"direction": "SELL", "mine": 1}).json()
    assert (first["ok"], second["ok"]) == (True, True)
    assert [each["code"] for each in second["problems"]] == ["unknown_field"]

    def set_status(plan, status, **more):
        return client.patch(f"/api/trades/{plan}/status", json={"status": status, **more}).json()

    assert "Refused" in set_status(first["id"], "executed", units=900)["detail"]
    holding = {"symbol": "AAA", "kind": "equity", "units": 10, "cost_currency": "USD"}
    booked = {"id": first["id"], "status": "executed", "ok": True}
    synced = {"portfolio_synced": True, "synced_holding": holding | {"avg_cost": 100.1}}
    unsynced = {"portfolio_synced": False, "synced_holding": None}
    assert set_status(first["id"], "executed").items() >= (booked | synced).items()
    assert set_status(first["id"], "executed").items() >= (booked | unsynced).items()
    assert set_status(second["id"], "cancelled").items() >= unsynced.items()
    assert "999" in set_status(999, "executed")["detail"]
    listed = client.get("/api/trades").json()["trades"]
    rows = [(each["direction"], each["status"]) for each in listed]
    assert rows == [("SELL", "cancelled"), ("BUY", "executed")]
    newest = client.get("/api/trades?limit=1").json()
    assert (newest["count"], newest["trades"]) == (1, listed[:1])
