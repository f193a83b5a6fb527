"""What every command shares: output, exit codes, help, and what gets imported."""

import json
import os
import shlex
import subprocess
import sys
from importlib.util import find_spec

import pytest
from rich.cells import cell_len

from openinvest.cli.main import run
from openinvest.cli.registry import all_commands
from openinvest.operations.catalogue import GROUPS
from tests.support import SHARED

HEAVY = [
    *("pandas", "yfinance", "highspy", "fastapi", "httpx", "mcp"),
    *("langchain_core", "langgraph", "openai"),
]
LIST_HEAVY = """
import sys
from openinvest.cli.main import run
code = run(sys.argv[1:])
print(code, *sorted(set({heavy}) & set(sys.modules)), file=sys.stderr)
"""


def heavy_imports(cli, line):
    command = [sys.executable, "-c", LIST_HEAVY.format(heavy=HEAVY), *cli.arguments(line, ())]
    return subprocess.run(command, capture_output=True, text=True).stderr.split()


@pytest.mark.parametrize("name", sorted(all_commands()))
def test_each_command_has_help_whose_example_uses_its_real_flags(bare_cli, name):
    shown, example = bare_cli.text(f"{name} --help"), all_commands()[name].example
    assert f"openinvest {example}" in shown
    assert [w for w in shlex.split(example) if w.startswith("--") and shown.count(w) < 2] == []


def test_help_opens_on_one_screen_with_a_dozen_commands_and_every_group(bare_cli):
    lines = bare_cli.text("--help").splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) < 80
    listed = [line.split()[0] for line in lines if line.startswith("  ")]
    assert len(listed) == 12
    assert {"status", "buy", "sell", "import"} <= set(listed) <= set(all_commands())
    assert [group.name for group in GROUPS if group.name not in " ".join(lines)] == []


def test_the_full_list_a_group_and_a_command_are_each_one_command_away(bare_cli):
    every = bare_cli.text("help")
    assert [name for name in all_commands() if f"\n  {name}  " not in every] == []
    assert "$ openinvest sell AAPL 4 230" in bare_cli.text("help trade")
    assert "record_split" not in bare_cli.text("help trade")
    assert bare_cli.text("help prices set") == bare_cli.text("prices set --help")
    assert "Did you mean trade?" in bare_cli("help trades", code=2)["hint"]


def test_a_word_that_several_commands_share_suggests_them_all(bare_cli):
    suggested = bare_cli("dividend AAPL", code=2)["error"]
    assert "record_dividend" in suggested
    assert "stock_dividend" in suggested


def test_hyphens_work_in_a_commands_name(cli):
    assert cli("record-dividend --kind interest -c USD -a 1")["action"] == "interest"


@pytest.mark.parametrize(
    "line", ["nonsense", "deposit -c USD", "buy X 1", "buy X 1 2 3", "status --no"]
)
def test_bad_usage_exits_2_with_json(cli, line):
    assert set(cli(line, code=2)) == {"status", "error", "hint"}


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("config --set display_name Ann --set timezone UTC", "--set"),
        ("deposit -c USD -a 1 --amount 2", "--amount"),
        ("income --year 2024 --year 2025", "--year"),
        ("--home elsewhere history --home {home}", "--home"),
        ("history --home {home} --home {home} --account A --account B --json --json", None),
    ],
)
def test_a_value_that_a_later_flag_replaces_is_pointed_out(cli, capsys, line, flag):
    assert run(shlex.split(line.format(home=cli.home))) == 0
    warning = f"{flag} was given more than once, and only the last counts.\n"
    assert capsys.readouterr().err == (warning if flag else "")


def test_history_points_out_a_period_that_ends_before_it_starts(cli):
    [problem] = cli("history --from 2025-06-01 --to 2025-01-01")["problems"]
    assert (problem["code"], problem["hint"]) == ("reversed_period", "Swap --from and --to.")
    assert cli("history --from 2025-06-01 --to 2025-06-01")["problems"] == []


def test_a_home_that_does_not_exist_is_not_created_by_using_it(bare_cli):
    for line in ("status", "deposit -c USD -a 1"):
        assert "openinvest init" in bare_cli(line, code=1)["hint"]
    assert not bare_cli.home.exists()


def test_init_writes_a_private_home_and_never_overwrites(cli):
    files = {
        path.name: path.read_bytes() for path in cli.memory.glob("*.*") if path.suffix != ".lock"
    }
    assert set(files) == {"user.md", "strategy.md", "portfolio.md", "rules.yaml", "MEMORY.md"}
    assert cli.home.stat().st_mode & 0o077 == 0
    assert cli("init --base-currency EUR --force")["status"] == "skipped"
    assert files == {name: (cli.memory / name).read_bytes() for name in files}


def test_config_changes_one_line_and_the_environment_wins(cli, monkeypatch):
    user = cli.memory / "user.md"
    before = user.read_text()
    assert cli("config --set base_currency eur")["settings"]["base_currency"] == "EUR"
    assert user.read_text() == before.replace("USD", "EUR")
    assert "Use CNY" in cli("config base_currency RMB", code=1)["hint"]
    assert "base_currency" in cli("config base_curency EUR", code=1)["hint"]
    monkeypatch.setenv("INVEST_PORTFOLIO_BASE_CURRENCY", "JPY")
    assert cli("status")["base_currency"] == "JPY"


def test_today_is_the_users_calendar_day(cli):
    cli("config timezone Australia/Sydney")
    assert cli("deposit -c USD -a 1")["trade_date"] == "2025-07-01"


def test_tables_align_chinese_names_and_keep_markup_as_text(cli):
    cli.edit(
        "holdings: []",
        "holdings:\n- {symbol: A, units: 1, avg_cost: 1, display_name: 沪深三百}\n"
        "- {symbol: B, units: 1, avg_cost: 1, display_name: '[red]x'}",
    )
    rows = [line for line in cli.text("status --table").splitlines() if line[:2] in ("A ", "B ")]
    assert len({cell_len(row.partition("USD")[0]) for row in rows}) == 1
    assert "[red]x" in rows[1]


def test_output_survives_a_console_that_is_not_utf8(cli):
    cli("deposit -c USD -a 1 --note 工资 --trade-date 2025-01-02")
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    piped = cli.process("history", env=env, encoding="utf-8").communicate()[0]
    assert json.loads(piped)["recent_trades"][0]["note"] == "工资"
    drawn = cli.process("history --table", env=env)
    assert ("deposit 1.00 USD" in drawn.communicate()[0], drawn.returncode) == (True, 0)


def test_the_demo_keeps_to_its_own_folder_and_its_suggestions_run(bare_cli, tmp_path):
    shown = bare_cli.text("demo --table --dir", tmp_path / "sample")
    assert ("made up" in shown, "Refused" in shown, bare_cli.home.exists()) == (True, True, False)
    steps = [
        line.split(maxsplit=1)[1] for line in shown.splitlines() if "openinvest --home" in line
    ]
    assert len(steps) > 2
    assert steps.pop().endswith(" serve --open")  # which would stay up
    for step in steps:
        assert bare_cli.text(f"{step} --table").strip()


def test_the_check_for_heavy_modules_names_real_ones_and_sees_them(cli):
    assert [name for name in HEAVY if find_spec(name) is None] == []
    assert "fastapi" in heavy_imports(cli, "serve --allow-host example.test")


def test_everyday_commands_load_nothing_heavy(cli):
    cli("deposit -c USD -a 1000")
    assert [heavy_imports(cli, line) for line in ("buy X 1 1 -c USD", "status")] == [["0"], ["0"]]


@pytest.mark.realdata
def test_status_on_a_large_home_loads_nothing_heavy(bare_cli):
    size = ["--rows", "2000", "--symbols", "30", "--years", "10", "--end", "2025-06-30"]
    subprocess.run(
        [sys.executable, SHARED / "tools/make_home.py", bare_cli.home, *size], check=True
    )
    assert heavy_imports(bare_cli, "status") == ["0"]
    status = bare_cli("status")
    assert (status["complete"], status["performance"]["data_quality"]["unreconciled"]) == (
        True,
        {"units": {}, "cash": {}},
    )
