"""Homes written by openinvest 0.67 open as they are, and stay open to it."""

import io
import json
import re

import pytest
import yaml

from openinvest.memory.books.portfolio_body import END, rewritten_body
from openinvest.model.snapshot import Snapshot
from tests.support import SHARED

FOOTER = "## 说明\n\n_schema_version: 2_  此文件由 daily_report / web_api 自动更新；不要手动编辑。"
BODIES = {
    "empty": f"\n# 当前持仓\n\n（暂无持仓）\n\n{FOOTER}",
    "every kind of line": f"""
# 当前持仓

## 现金
- **CNY**: 1,200.50
- **USD**: -5.00

## 持仓
- **KO** (`KO`): 12.0 股，均价 61.99 USD/股
- **金 (银行)** (`GC=F`): 2.0 克，均价 500.00 CNY/克（渠道 银行（App））
- **BTC-USD** (`BTC-USD`): 1e-05 troy oz，均价 60000.00 USD/troy oz
- **FUND:000001** (`FUND:000001`): 0.0 份
- **D** (`D`): 3 （渠道 Q）

## 追踪仓（仅观察，不计 P&L）
- 🔍 **x (y): z** (`B`)

## 在途申购（现金已扣、份额待确认；总资产按面值计入）
- `FUND:000001`: 1,100.00 CNY，下单 2025-06-27，预计 2025-07-01 确认

{FOOTER}""",
    "onboarding": """
# 当前持仓

## 现金
- (无)

## 持仓
- **KO** (KO): 3.0  @ avg 100.0 USD [X]
- **GC=F** (GC=F): 3.0 克 @ avg 700.0 CNY [未指定]

## 说明

由 onboarding 写入。之后通过 CLI `buy`/`sell` 或 MCP 工具调整，不要手动编辑 frontmatter。""",
    "migrated from v1": """
# 当前持仓

## 持仓
- **Nasdaq** (`NDQ.AX`): 5.0 股（渠道 CommSec）

## 说明

此文件由 daily_report / web_api / napcat_bot 自动更新。
不要手动编辑——如需调整，请走 GUI / NapCat /cmd 命令。""",
}
READS = ("status", "performance", "history", "gains", "income", "config", "risk status")
TAKEN_AT = {"a": "2026-12-25T18:00+08:00", "b": "2024-08-21T22:00Z"}


def save_as_old(cli, front, body=BODIES["empty"]):
    """As 0.67 saves it: YAML 1.1, keys sorted, comments gone and the body its own."""
    cli.portfolio.write_text(
        f"---\n{yaml.safe_dump(front, allow_unicode=True)}---\n{body}", "utf-8"
    )


def read_as_old(cli):
    return yaml.safe_load(cli.portfolio.read_text("utf-8").split("---\n")[1])


def append_as_old(cli, day, **row):
    with cli.ledger.open("a") as file:
        print(json.dumps({"ts": f"{day}T10:00:00+08:00", "currency": "CNY", **row}), file=file)


def everything_in(folder):
    paths = [folder, *folder.rglob("*")]
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


def figures(cli):
    performance, status, gains = cli("performance"), cli("status"), cli("gains")
    returns = (
        "nav",
        "twr_all",
        "twr_ytd",
        "xirr",
        "max_drawdown",
        "volatility_annual",
        "benchmark",
    )
    held = {h["symbol"]: (h["units"], h["market_value"], h["pnl"]) for h in status["all_holdings"]}
    realised = gains["realized_total"], gains["unrealized_total"]
    return [performance[key] for key in returns], status["cash"], held, realised


def keys_lacking(theirs, ours, place=""):
    if isinstance(theirs, list) and any(isinstance(each, dict) for each in theirs):
        return {
            key for pair in zip(theirs, ours, strict=True) for key in keys_lacking(*pair, place)
        }
    if not isinstance(theirs, dict):
        return set()
    lacking = {place + key for key in theirs.keys() - ours.keys()}
    inner = (keys_lacking(theirs[k], ours[k], f"{place}{k}.") for k in theirs.keys() & ours.keys())
    return lacking.union(*inner)


@pytest.fixture
def old(bare_cli):
    """1,000 CNY and 100 units that no row explains, then a deposit and a purchase."""
    bare_cli.memory.mkdir(parents=True)
    (bare_cli.memory / "user.md").write_text("---\ndisplay_name: Li\nname: user\n---\n")
    holding = {"symbol": "600000.SS", "kind": "stock", "cost_currency": "CNY", "channel": None}
    front = {"schema_version": 2, "name": "portfolio", "cash": {"CNY": 5000.0}}
    front["holdings"] = [holding | {"units": 200.0, "avg_cost": 9.0}]
    front |= {"ledger_idempotency_keys": ["pay-jan"], "synced_trade_ids": ["7@2025-01-03"]}
    save_as_old(bare_cli, front, BODIES["every kind of line"] + "\n\n## Mine\n\nKeep calm.\n")
    append_as_old(bare_cli, "2025-01-02", action="deposit", symbol="CNY", units=5000.0)
    append_as_old(bare_cli, "2025-01-03", action="buy", symbol="600000.SS", units=100, price=10.0)
    bare_cli.prices("600000.SS", {"2025-01-02": 10, "2025-01-03": 10, "2025-06-30": 12}, "CNY")
    return bare_cli


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", BODIES)
def test_a_generated_body_is_replaced_whole(name, newline):
    body = rewritten_body(BODIES[name].replace("\n", newline), Snapshot(), newline)
    assert body == rewritten_body("", Snapshot(), newline)


def test_the_users_lines_inside_generated_sections_are_kept():
    own = [
        "- **KO** (`KO`): thinking of selling",
        "- **KO** (`KO`): 12.0 股，均价 61.99 USD/股 <- bought for Mum",
        "- **USD**: 500 more is at the bank",
    ]
    body = BODIES["every kind of line"].replace("## 持仓\n", "\n".join(["## 持仓", *own, ""]))
    notes = "First thought.\n\nSecond thought.\n\n## 追踪仓的想法\n\n- **CNY**: 9.00\n"
    kept = rewritten_body(f"{body}\n\n{notes}", Snapshot(), "\n").partition(END)[2]
    assert kept == "\n\n" + "\n".join(own) + "\n\n" + notes


def test_reading_changes_nothing(old):
    before = everything_in(old.memory)
    for line in (*READS, "doctor", "migrate --dry-run", "deposit -c CNY -a 1 --dry-run"):
        old(line)
    assert everything_in(old.memory) == before


def test_the_first_write_keeps_a_copy_and_books_what_no_row_explains(old):
    portfolio, ledger, before = old.portfolio.read_bytes(), old.ledger.read_bytes(), figures(old)
    old.script("deposit -c CNY -a 1\nundo")
    assert [p.read_bytes() for p in old.memory.glob("portfolio.md.bak.*")] == [portfolio]
    assert old.ledger.read_bytes().startswith(ledger)
    opened = [(r["balance"], r.get("price")) for r in old.rows() if r["action"] == "opening"]
    assert opened == [(1000, None), (100, 8)]
    assert old.portfolio.read_text("utf-8").endswith(f"{END}\n\n## Mine\n\nKeep calm.\n")
    assert figures(old) == before
    assert before[0][0] == 7400


def test_what_we_write_meets_the_old_schema(old):
    old.script("""
        buy 0700.HK 100 300 --existing-position
        buy ON 1 50 -c USD --existing-position
        buy GC=F 2 700 --existing-position
        place_fund_order --symbol 000001 -a 100 --override test
    """)
    front = read_as_old(old)
    assert (front["schema_version"], front["ledger_idempotency_keys"]) == (2, ["pay-jan"])
    symbols = ["600000.SS", "0700.HK", "ON", "GC=F", "FUND:000001"]
    assert [each["symbol"] for each in front["holdings"]] == symbols
    for each in front["holdings"]:
        assert each["kind"] in ("stock", "equity", "metal", "fund")
        assert re.fullmatch("[A-Z]{3}", each["cost_currency"])
    assert front["holdings"][-1]["extra"]["pending_orders"][0]["nav_date"] == "2025-07-01"
    assert all(row["ts"] and row["currency"] for row in old.rows())


def test_rows_that_it_appends_later_count_once_and_need_no_correction(old):
    old("deposit -c CNY -a 1000")
    front = read_as_old(old)
    holding = front["holdings"][0]
    for units, price in ((1.333, 12.126), (1.333, 12.126), (7.77, 12.004)):
        append_as_old(old, "2025-06-30", action="buy", symbol="600000.SS", units=units, price=price)
        cost = holding["units"] * holding["avg_cost"] + units * price
        holding["units"] = round(holding["units"] + units, 6)
        holding["avg_cost"] = round(cost / holding["units"], 6)
        front["cash"]["CNY"] = round(front["cash"]["CNY"] - units * price, 2)
    save_as_old(old, front)
    assert old("doctor")["findings"] == []
    assert old("deposit -c CNY -a 1")["new_balance"] == 5875.41
    assert read_as_old(old)["holdings"][0]["units"] == 210.436
    assert "correction" not in [row["action"] for row in old.rows()]


@pytest.mark.parametrize("key", ["pay-jan", "7@2025-01-03"])
def test_its_keys_are_remembered_before_and_after_the_first_write(old, key):
    for _ in range(2):
        assert old("deposit -c CNY -a 9 --idempotency-key", key)["status"] == "duplicate"
        old("migrate")
    assert read_as_old(old)["cash"] == {"CNY": 5000}


def test_migrate_upgrades_a_v1_file_once(bare_cli):
    bare_cli.memory.mkdir(parents=True)
    front = {"cash_cny": 100.5, "aud_cash": 3, "ndq_shares": 5, "ndq_avg_cost_aud_per_share": 30}
    front |= {"gold_grams": 2, "gold_avg_cost_cny_per_gram": 500, "mine": "kept"}
    save_as_old(bare_cli, front, BODIES["migrated from v1"] + "\n\nMy note.")
    original, cash = bare_cli.portfolio.read_bytes(), bare_cli("status")["cash"]
    checks = {each["name"]: each["status"] for each in bare_cli("doctor", code=1)["checks"]}
    assert checks["portfolio_schema"] == "needs_migration"
    result = bare_cli("migrate")
    assert (result["status"], result["from_version"]) == ("migrated", 1)
    assert (bare_cli.memory / result["backup"]).read_bytes() == original
    after = read_as_old(bare_cli)
    held = [(each["symbol"], each["units"], each["avg_cost"]) for each in after["holdings"]]
    assert held == [("NDQ.AX", 5, 30), ("GC=F", 2, 500)]
    assert (after["cash"], after["mine"]) == ({"CNY": 100.5, "AUD": 3}, "kept")
    assert "cash_cny" not in after
    assert bare_cli.portfolio.read_text("utf-8").endswith(f"{END}\n\nMy note.")
    assert bare_cli("status")["cash"] == cash
    assert "up to date" in bare_cli.text("migrate --table")


def test_init_takes_its_profile(bare_cli, monkeypatch):
    holdings = [
        {"symbol": "KO", "kind": "stock", "units": 3, "avg_cost": 0, "cost_currency": "USD"}
    ]
    profile = {"name": "Li", "current_assets": {"cash_cny": 5000, "gold_grams": 2}}
    profile["holdings_v2"] = {"cash": {"USD": 10}, "holdings": holdings}
    given = {"profile": profile, "env": {"LLM_API_KEY": "sk-secret"}}
    monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps(given)))
    result = bare_cli("init --from-stdin")
    assert result["cash_recorded"] == {"CNY": 5000, "USD": 10}
    assert (result["completion"], result["user_review_required"]) == ("completed_partial", True)
    assert result["parsed_holdings_for_user_review"]["holdings"][0]["units"] == 3
    assert "gold_grams was not read" in result["holdings_parse_note"]
    assert "avg_cost" not in read_as_old(bare_cli)["holdings"][0]
    assert "target_allocation_stock: 0.7" in (bare_cli.memory / "strategy.md").read_text()
    assert "sk-secret" in (bare_cli.home / ".env").read_text()
    assert "sk-secret" not in f"{result}{everything_in(bare_cli.memory)}"


def test_init_refuses_a_flat_profile_rather_than_drop_it(bare_cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO('{"current_assets": {"cash_cny": 5}}'))
    assert "outside a profile" in bare_cli("init --from-stdin", code=1)["error"]
    assert not bare_cli.home.exists()


def test_config_answers_in_its_shape_and_names_its_lost_settings(old):
    listed = {
        each["key"]: each for each in old("config --set staleness.price_stale_days 3")["config"]
    }
    assert (listed["price_stale_days"]["value"], listed["timezone"]["overridden"]) == (3, False)
    assert "no longer exists" in old("config --set dca.auto_dca_enabled true", code=1)["error"]


def test_doctor_says_what_it_left_unknown_and_what_no_longer_runs(old):
    (old.memory / ".state").mkdir()
    overrides = {"dca": {"auto_dca_enabled": True}, "autopilot": {"enabled": False}}
    (old.memory / ".state" / "config_overrides.json").write_text(json.dumps(overrides))
    front = read_as_old(old)
    front["holdings"] += [{"symbol": "KO", "units": 1, "avg_cost": 0.0, "cost_currency": "CNY"}]
    save_as_old(old, front)
    old.prices("KO", {"2025-06-30": 12}, "CNY")
    codes = [each["code"] for each in old("doctor")["findings"]]
    assert codes == ["zero_cost", "no_automatic_trades"]


@pytest.fixture(params=["a", "b", "b.usd"])
def real(request, old_home, monkeypatch):
    """A real home at the time 0.67 was asked, and a reader of what it answered."""
    name, _, variant = request.param.partition(".")
    monkeypatch.setenv("INVEST_NOW", TAKEN_AT[name])
    if variant:
        monkeypatch.setenv("INVEST_PORTFOLIO_BASE_CURRENCY", "USD")
        monkeypatch.setenv("INVEST_PORTFOLIO_BENCHMARK_SYMBOL", "EWG")

    def answer(command):
        file = ".".join(filter(None, [command, variant, "json"]))
        return json.loads(
            (SHARED / "data" / "homes" / f"{name}.expected" / file).read_text("utf-8")
        )

    return old_home(name), answer, name


@pytest.mark.realdata
def test_a_real_home_gives_its_value_and_returns(real):
    cli, answer, name = real
    theirs, ours = answer("performance"), cli("performance")
    assert ours["nav"] == cli("status")["total_assets"] == pytest.approx(theirs["nav"], abs=0.05)
    at_market = 0.24 if name == "a" else 0  # what arrives as a position is valued, not costed
    for key in ("twr_all", "xirr"):
        assert ours[key] == pytest.approx(theirs[key] - at_market, abs=0.02)
    for command in ("performance", "status"):
        assert keys_lacking(answer(command), cli(command)) == set()


@pytest.mark.realdata
@pytest.mark.parametrize("line", ["strategy", "rebalance_plan", "what_if --symbol AAPL --pct -10"])
def test_planning_answers_with_its_keys(old_home, monkeypatch, line):
    monkeypatch.setenv("INVEST_NOW", TAKEN_AT["a"])
    saved = SHARED / "data" / "homes" / "a.expected" / f"{line.split()[0]}.json"
    assert keys_lacking(json.loads(saved.read_text("utf-8")), old_home("a")(line)) == set()


@pytest.mark.realdata
def test_a_real_home_is_untouched_by_reading_and_the_same_after_a_write(real):
    cli, _, name = real
    files, before = everything_in(cli.memory), figures(cli)
    for line in READS:
        cli(line)
    faults = cli("doctor", code=int(name == "b"))["faults"]
    assert faults == {"a": 0, "b": 2}[name]
    assert everything_in(cli.memory) == files
    cli("migrate")
    assert figures(cli) == before
    assert cli("sync")["corrections"] == []
    text = cli.portfolio.read_text("utf-8")
    notes = {"a": "", "b": "## My notes\n\nReview the yen position every March."}[name]
    assert text.partition(END)[2].strip() == notes
    assert ("# sold in June, still watching" in text) is (name == "b")
