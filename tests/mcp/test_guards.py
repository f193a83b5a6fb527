"""What an agent may not do, tried each way through the real client."""

from tests.mcp.client import files_of
from tests.risk.homes import audit, rules_of

HEADINGS = "date,action,symbol,units,price,currency"
BIG = {"symbol": "AAA", "units": 900, "price": 100}


def block(home, *symbols):
    rules_of(home).write_text(f"blocklist: [{', '.join(symbols)}]\n")


def books(home):
    return home.ledger.read_bytes(), home.portfolio.read_bytes()


def turned_down(agent, tool, **arguments):
    """The answer's text, whether it came as a refusal or as an error."""
    result = agent.raw(tool, **arguments)
    assert result.is_error or result.structured_content["status"] == "refused", (tool, arguments)
    return result.content[0].text


def test_no_tool_adds_a_blocked_symbol_even_where_overrides_are_allowed(home, connect, tmp_path):
    home("deposit -c CNY -a 1000 --trade-date 2025-01-02")
    own = home("buy AAA 10 100 --trade-date 2025-06-02")["id"]
    other = home("buy BBB 10 50 --trade-date 2025-06-02")["id"]
    sale = home("sell AAA 2 100")["id"]
    gift = home("record_gift --symbol BBB --units 1")["id"]
    home("record_gift --symbol AAA --units 1")
    undone = home("undo")["id"]
    order = home("place_fund_order --symbol 110020 -a 100")["order_id"]
    cancelled = home(f"cancel_fund_order --order-id {order}")["id"]
    block(home, "aaa", "BRK.B", "FUND:110020")
    trade, why = {"symbol": "AAA", "units": 1, "price": 100}, {"override": "I insist"}
    bought = f"{HEADINGS}\n2025-06-03,buy,AAA,1,100,USD"
    (statement := tmp_path / "trades.csv").write_text(bought)
    ways = [
        ("buy", trade | why),
        ("buy", trade | why | {"symbol": "brk-b", "currency": "USD"}),
        ("buy", trade | {"external": True}),
        ("buy", trade | {"existing_position": True}),
        ("record_existing_position", trade),
        ("record_gift", trade),
        ("record_dividend", {"symbol": "AAA", "amount": 100, "reinvest_price": 100}),
        ("place_fund_order", {"symbol": "110020.OF", "amount": 10} | why),
        ("rename", {"symbol": "BBB", "to": "AAA"}),
        ("spinoff", {"symbol": "BBB", "to": "AAA", "units": 1, "cost_fraction": 0.1}),
        ("merger", {"symbol": "BBB", "to": "AAA", "ratio": 1}),
        ("amend", {"id": own, "units": 11} | why),
        ("amend", {"id": other, "symbol": "AAA"} | why),
        ("amend", {"id": gift, "symbol": "AAA"}),
        ("amend", {"id": sale, "units": 1}),
        *(("undo", {"id": each}) for each in (sale, undone, cancelled)),
        ("import", {"text": bought, "commit": True}),
        ("import", {"files": [str(statement)], "commit": True}),
        ("import", {"text": bought, "commit": True, "map": {"AAA": "ZZZ"}}),
        ("import", {"text": bought.replace("AAA", "ZZZ"), "commit": True, "map": {"ZZZ": "AAA"}}),
        ("import", {"text": f"{HEADINGS}\n2025-06-03,sell,BRK-B,1,100,USD", "commit": True}),
        (
            "import",
            {"text": "symbol,quantity,average cost,currency\nBRK-B,5,90,USD", "commit": True},
        ),
    ]
    agent, before = connect(allow_override=True), books(home)
    for tool, arguments in ways:
        assert "block" in turned_down(agent, tool, **arguments), (tool, arguments)
        assert books(home) == before
    assert agent("sell", symbol="AAA", all=True, price=100)["remaining_units"] == 0


def test_a_split_in_an_import_does_not_cover_for_a_blocked_symbol(home, agent):
    home("buy BBB 10 50 --trade-date 2025-06-02")
    block(home, "AAA")
    rows = (
        "date,action,symbol,units,price,amount,currency,fee,tax_withheld,ratio,to_currency,"
        "to_amount,to_symbol\n2025-06-04,rename,BBB,,,,USD,,,,,,AAA\n2025-06-05,split,AAA,,,,USD,,,2,,,"
    )
    assert "blocklist" in agent.fails("import", text=rows, commit=True)


def test_an_import_cannot_add_a_blocked_symbol_under_its_later_name(home, connect):
    home("buy AAA 10 100 --trade-date 2025-06-02")
    home("rename --symbol AAA --to NEW --trade-date 2025-06-03")
    block(home, "AAA")
    rows = f"{HEADINGS}\n2025-06-10,buy,NEW,1,100,USD"
    refusal = connect(allow_override=True).fails("import", text=rows, commit=True)
    assert "NEW is on the blocklist in rules.yaml" in refusal


def test_a_restrict_is_overridden_only_where_the_user_allowed_it(home, agent, connect):
    assert "override" not in agent.tools()["buy"].input_schema["properties"]
    assert "--allow-override" in agent.fails("buy", **BIG, override="I insist")
    trusted = connect(allow_override=True)
    assert "`override`" in trusted("buy", **BIG, override=" ")["hint"]
    assert trusted("buy", **BIG, override="It was a dare")["status"] == "ok"
    assert (audit(home)[-1]["outcome"], audit(home)[-1]["override"]) == (
        "overridden",
        "It was a dare",
    )


def test_a_refused_buy_cannot_come_back_as_history(home, agent):
    home("buy AAA 100 100 --trade-date 2025-06-02")
    sale = home("sell AAA 100 100 --trade-date 2025-06-03")["id"]
    home("buy BBB 100 50")
    owned = home("buy AAA 1 100 --existing-position")["id"]
    rows = f"{HEADINGS}\n2025-06-10,buy,AAA,1,100,USD"
    imported = agent("import", text=rows, commit=True)["id"]
    agent("buy", symbol="AAA", units=390, price=100)
    more = {"symbol": "AAA", "units": 300, "price": 100}
    assert agent("check", **more)["status"] == "refused"
    ways = [
        ("record_existing_position", more),
        ("buy", more | {"existing_position": True}),
        ("buy", more | {"trade_date": "2025-06-20"}),
        ("record_gift", more),
        ("record_dividend", {"symbol": "AAA", "amount": 30_000, "reinvest_price": 100}),
        ("rename", {"symbol": "BBB", "to": "AAA"}),
        ("amend", {"id": owned, "units": 300}),
        ("amend", {"id": imported, "units": 300}),
        ("undo", {"id": sale}),
        ("import", {"text": f"{HEADINGS}\n2025-06-30,buy,AAA,300,100,USD", "commit": True}),
    ]
    before = books(home)
    for tool, arguments in ways:
        assert "refused AAA within the last day" in agent.fails(tool, **arguments), tool
        assert books(home) == before
    assert agent("record_gift", symbol="AAA", units=1)["status"] == "ok"
    assert "break a limit today" in agent.fails("record_gift", symbol="BBB", units=5000)


def test_history_is_recorded_when_nothing_was_refused_or_a_day_has_passed(agent, monkeypatch):
    owned = agent("record_existing_position", symbol="BBB", units=9000, price=5)
    assert (owned["status"], owned["risk"]["decision"]) == ("ok", "restrict")
    assert agent("record_existing_position", symbol="BBB", units=1, price=5)["status"] == "ok"
    big = BIG | {"units": 9000}
    assert agent("buy", **big, external=True)["status"] == "refused"
    agent.fails("record_existing_position", **big)
    monkeypatch.setenv("INVEST_NOW", "2025-07-01T18:01:00+00:00")
    assert agent("record_existing_position", **big)["status"] == "ok"


def test_a_refused_fund_order_cannot_be_backdated(bare_cli, connect):
    bare_cli.script(
        "init --base-currency CNY --benchmark none\n"
        "deposit -c CNY -a 100000 --trade-date 2025-01-02"
    )
    rules_of(bare_cli).write_text("symbols:\n  FUND:110020: {max_single_weight: 0.4}\n")
    agent, order = connect(), {"symbol": "110020", "amount": 30_000}
    assert agent("place_fund_order", **order)["status"] == "ok"
    assert "amount of 10000" in agent("place_fund_order", **order)["hint"]
    assert "backdated" in agent.fails("place_fund_order", **order, order_ts="2025-06-20T10:00")


def test_a_price_far_below_the_close_does_not_get_a_large_buy_through(home, agent):
    for tool in ("check", "buy"):
        assert "last close of 100" in agent.fails(tool, **BIG | {"price": 1})
    assert agent("buy", symbol="AAA", units=10, price=1)["status"] == "ok"


def test_undoing_an_undo_does_not_bring_a_buy_back_unjudged(home, agent):
    half = BIG | {"units": 350}
    agent("buy", **half)
    undone = agent("undo")["id"]
    agent("buy", **half)
    assert "Record the purchase again" in agent.fails("undo", id=undone)
    agent("deposit", currency="USD", amount=5)
    assert agent("undo", id=agent("undo")["id"])["status"] == "ok"


def test_a_larger_amendment_is_gated_and_the_allowed_size_books(agent):
    small = agent("buy", **BIG | {"units": 10})["id"]
    most = agent("amend", id=small, units=900)["risk"]["max_units"]
    assert (most, agent("amend", id=small, units=most)["status"]) == (400, "ok")


def test_nothing_an_agent_may_set_loosens_a_limit(home, agent):
    rules_of(home).write_text("symbols:\n  AAA: {max_single_invest: {restrict: 5000}}\n")
    agent("track_asset", symbol="AAA", max_single_invest=10**9, target_pct=0.9)
    assert agent("buy", **BIG | {"units": 60})["risk"]["max_units"] == 50
    tools = agent.tools()
    taken = {name for tool in tools.values() for name in tool.input_schema["properties"]}
    assert not taken & {"profile", "policy_profile", "context", "aum", "intent", "home", "send"}
    assert not tools.keys() & {"config", "prices_set", "prices_import", "restore", "sync"}


def test_import_reads_statements_and_no_other_file(home, agent, tmp_path):
    rows = "date,action,amount,currency\n2025-06-03,deposit,7,USD\n"
    (tmp_path / ".private").mkdir()
    closed = [home.home / ".env", tmp_path / ".private" / "a.csv", home.memory / "a.csv"]
    for path in [*closed, tmp_path / "a.key", tmp_path / "fine.csv"]:
        path.write_text(rows)
    (tmp_path / "link.csv").symlink_to(closed[0])
    (tmp_path / "words.txt").write_text("password,hunter2\nsecond,line\n")
    before = files_of(home.memory)
    for path in [*closed, tmp_path / "a.key", tmp_path / "link.csv"]:
        assert "an agent cannot import" in agent.fails("import", files=[str(path)])
    assert "hunter2" not in agent.fails("import", files=[str(tmp_path / "words.txt")])
    for name in ("-", "fine.csv", "/a\0.csv"):
        assert "absolute" in agent.fails("import", files=[name])
    assert agent("import", files=[str(tmp_path / "fine.csv")])["rows"]["new"] == 1
    assert files_of(home.memory) == before
