"""Several homes on one server, tried on every route that the application has."""

import json
import re
import socket
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue
from threading import Thread
from types import SimpleNamespace

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from playwright.sync_api import sync_playwright

from openinvest.operations.listening import Listener
from openinvest.services.books.workspace import Workspace
from openinvest.web.app import create_app
from openinvest.web.server import SharedDashboard
from tests.support import NOW, Cli
from tests.web.browsing import CHROMIUM

KEY = "INVEST_API_TOKEN"
STARTERS = {KEY: "the-token-of-the-process", "INVEST_PORTFOLIO_BASE_CURRENCY": "JPY"}
CHINESE = re.compile("[\u4e00-\u9fff]")
ROUTES = [
    (method, route.path)
    for route in iter_route_contexts(create_app().routes)
    for method in sorted((route.methods or {"GET"}) - {"HEAD"})
]


def make_home(folder, mark, keys=""):
    """Make a home whose folder, holding, note and token all have `mark` in them."""
    home = Cli(folder / mark)
    home("init --base-currency USD --benchmark none")
    home.prices(mark, {"2025-05-01": 100, "2025-06-30": 120}, "USD")
    home("deposit -c USD -a 10000 --trade-date 2025-05-01")
    home(f"buy {mark} 10 100 --trade-date 2025-05-01")
    home(f"remember 'Keep {mark}' --symbol {mark}")
    home.text("daily_report")
    token = f"the-token-that-opens-{mark}"
    (home.home / ".env").write_text(f"{KEY}={token}\n{keys}")
    return SimpleNamespace(cli=home, mark=mark, token=token, auth=("", token))


@contextmanager
def running(server):
    thread = Thread(target=server.run, daemon=True)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
            yield client
    finally:
        server.stop()
        thread.join()


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("several")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INVEST_NOW", NOW)
        patch.setenv("INVEST_OFFLINE", "1")
        return make_home(folder, "YIN", "INVEST_LANG=zh\n"), make_home(folder, "YANG")


@pytest.fixture(scope="module")
def client(homes):
    env = {"INVEST_NOW": NOW} | STARTERS
    workspaces = [Workspace(each.cli.home, env=env) for each in homes]
    with running(SharedDashboard(workspaces, "127.0.0.1", 0, allow_writes=True)) as client:
        yield client


def address(path, home):
    """Fill in a route's parameters with what a home has."""
    if path == "/static":
        return "/static/app.css"
    return re.sub(r"\{[^}]*\}", home.mark, path.replace("{name:path}", NOW[:10]))


def test_the_walk_finds_pages_the_api_the_writes_and_the_files():
    expected = {"/", "/api/status", "/api/trades/record", "/openapi.json", "/static"}
    assert expected < {path for _, path in ROUTES}


@pytest.mark.parametrize(("method", "path"), [*ROUTES, ("GET", "/nowhere")])
def test_a_token_opens_its_own_home_and_no_other(client, homes, method, path):
    for own, other in (homes, homes[::-1]):
        answer = client.request(method, address(path, own), auth=own.auth)
        assert answer.status_code in (200, 400, 404)
        assert not re.search(rf"\b{other.mark}\b", answer.text) or path.endswith(".js")
        assert own.token not in answer.text
        assert "set-cookie" not in answer.headers
        assert answer.headers["cache-control"].startswith(("no-store", "private"))
        if answer.headers["content-type"].startswith("text/html"):
            assert ('<html lang="zh' in answer.text) == (own.mark == "YIN")
    if method == "GET":
        head = client.head(address(path, own), auth=own.auth)
        assert (head.status_code, head.content) == (answer.status_code, b"")
        assert head.headers["content-length"] == answer.headers["content-length"]
    for stranger in (None, ("", ""), ("", STARTERS[KEY]), (own.token, "")):
        answer = client.request(method, address(path, own), auth=stranger)
        assert answer.status_code == 401
        assert answer.headers["www-authenticate"].startswith("Basic")
        assert not CHINESE.search(answer.json()["error"])


def test_each_sees_their_own_books_while_the_other_is_asking(client, homes):
    def ask(home):
        return client.get("/api/status", auth=home.auth)

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, homes * 4))
    for home, answer in zip(homes * 4, answers, strict=True):
        assert set(re.findall("YIN|YANG", answer.text)) == {home.mark}
        assert answer.json()["base_currency"] == "USD"
    yin, yang = homes
    assert "YANG" in client.get(f"/reports/{NOW[:10]}", auth=yang.auth).text
    assert client.get("/holdings/YIN", auth=yin.auth).status_code == 200
    assert client.get("/holdings/YIN", auth=yang.auth).status_code == 404


def test_a_write_reaches_only_the_home_of_its_token(client, homes):
    yin, yang = homes
    before = yin.cli.ledger.read_bytes()
    trade = {"symbol": "YANG", "direction": "buy", "units": 1, "price": 120}
    planned = client.post("/api/trades/record", json=trade, auth=yang.auth).json()
    execute = f"/api/trades/{planned['id']}/status?status=executed"
    assert client.patch(execute, auth=yin.auth).status_code == 404
    assert client.patch(execute, auth=yang.auth).status_code == 200
    assert yang.cli.rows()[-1]["units"] == 1
    assert yin.cli.ledger.read_bytes() == before
    assert "YANG" not in client.get("/api/trades", auth=yin.auth).text


@pytest.mark.parametrize(
    ("keys", "line", "reason"),
    [
        ("", None, "needs its own"),
        (f"\n{KEY}=the-token-that-opens-YANG\n", 2, "would open both homes"),
        (f'{KEY}="the-token-that-opens-this\n', 1, "quote is not closed"),
        (f"{KEY}=short\n", 1, "easy to guess"),
    ],
)
def test_it_does_not_start_unless_each_has_its_own_token(
    cli, homes, monkeypatch, keys, line, reason
):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    monkeypatch.setenv(KEY, STARTERS[KEY])
    (cli.home / ".env").write_text(keys)
    failure = homes[1].cli("serve --port 0 --home", cli.home, code=1)
    assert reason in failure["error"]
    assert (failure["file"], failure.get("line")) == (str(cli.home / ".env"), line)
    assert "the-token" not in json.dumps(failure)


@pytest.fixture
def visiting(monkeypatch):
    """Have a command's server stay up only while `visit(client)` runs."""

    def during(visit):
        def run(server):
            with monkeypatch.context() as patch:
                patch.setattr(Listener, "run", really_run)
                with running(server) as client:
                    visit(client)

        monkeypatch.setattr(Listener, "run", run)

    really_run = Listener.run
    return during


def test_one_home_named_twice_takes_the_token_of_the_environment(cli, visiting, monkeypatch):
    answers = []
    visiting(lambda client: answers.append(client.get("/api/status", auth=("", STARTERS[KEY]))))
    monkeypatch.setenv(KEY, STARTERS[KEY])
    started = cli("serve --port 0 --home", cli.memory / "..")
    assert (started["homes"], started["needs_token"]) == ([str(cli.home)], True)
    assert answers[0].status_code == 200


def test_homes_before_the_command_count_and_each_is_told_of_in_its_own_language(homes, visiting):
    yin, yang = (each.cli for each in homes)
    visiting(lambda client: None)
    shared, *own = yin.text("--home", yang.home, "serve", "--port", 0, "--table").splitlines()
    assert CHINESE.search(shared)
    assert own == [
        f"{yin.home} 用自己 .env 中的令牌打开。",
        f"{yang.home} opens with the token in its own .env.",
    ]
    assert yang.text("serve --port 0 --table --home", yin.home).startswith("The dashboard is at")
    assert set(re.findall("YIN|YANG", yin.text("--home", yang.home, "status"))) == {"YANG"}


def test_a_fault_in_a_homes_token_is_told_in_its_language(cli, homes):
    (cli.home / ".env").write_text(f"INVEST_LANG=zh\n{KEY}=short\n")
    assert CHINESE.search(homes[1].cli("serve --port 0 --home", cli.home, code=1)["error"])


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
def test_each_signs_in_to_the_command_in_a_browser_and_out_by_keyboard(homes, visiting):
    yin, yang = homes
    seen = []

    def take_turns(client):
        holdings = str(client.base_url.join("/holdings"))
        with sync_playwright() as playwright:
            unresolved = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[unresolved])
            page = browser.new_page()
            to_type = at_the_password_prompt(page)

            def look():
                seen.append(set(re.findall("YIN|YANG|You are signed out", page.content())))

            to_type.append(yang.token)
            page.goto(holdings)
            page.reload()  # the browser remembers the token
            look()
            page.locator("#theme").focus()
            page.keyboard.press("Tab")
            with page.expect_navigation():
                page.keyboard.press("Enter")
            look()
            page.go_back()
            look()
            to_type.append(yin.token)
            page.reload()
            look()

    visiting(take_turns)
    assert yin.cli("serve --port 0 --home", yang.cli.home)["needs_token"]
    assert seen == [{"YANG"}, {"You are signed out"}, {"You are signed out"}, {"YIN"}]


def at_the_password_prompt(page):
    """Answer the browser's own prompt from the list that this gives, or else cancel it."""
    to_type = []
    session = page.context.new_cdp_session(page)

    def answer(event):
        typed = {"response": "CancelAuth"}
        if to_type:
            typed = {"response": "ProvideCredentials", "username": "me", "password": to_type.pop()}
        reply = {"requestId": event["requestId"], "authChallengeResponse": typed}
        session.send("Fetch.continueWithAuth", reply)

    def let_through(event):
        session.send("Fetch.continueRequest", {"requestId": event["requestId"]})

    session.on("Fetch.authRequired", answer)
    session.on("Fetch.requestPaused", let_through)
    pages_only = [{"resourceType": "Document"}]
    session.send("Fetch.enable", {"handleAuthRequests": True, "patterns": pages_only})
    return to_type


def test_there_is_no_signing_out_without_a_token(site):
    assert "sign-out" not in site.get("/accounts").text
    assert site.client.post("/sign-out").status_code in (404, 405)


def test_demo_opens_the_sample_whatever_the_users_own_token(
    bare_cli, tmp_path, visiting, monkeypatch
):
    opened = Queue()
    pages = []
    visiting(lambda client: pages.append(client.get(f"{opened.get(timeout=30)}/holdings").text))
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setenv(KEY, STARTERS[KEY])
    started = bare_cli("demo --serve --dir", tmp_path / "sample")
    assert started["homes"] == [str(tmp_path / "sample")]
    assert "DEMO-WORLD" in pages[0]
    assert not bare_cli.home.exists()
