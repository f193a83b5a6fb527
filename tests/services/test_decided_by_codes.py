"""Plans and searches decide by fields, whatever the words say."""

from openinvest.services.books.workspace import Workspace
from openinvest.services.notebook.recall import recall


def test_a_plan_tells_a_tracking_only_holding_from_a_missing_price(cli):
    cli("deposit -c USD -a 1000")
    cli.edit("holdings: []", "holdings:\n  - {symbol: VT, units: 5, is_tracking_only: true}")
    cli("set_allocations --target-pct VT=0.4 --target-pct BND=0.4")
    problems = cli("rebalance_plan")["problems"]
    left_out = {each["symbol"]: each["code"] for each in problems if "left out" in each["message"]}
    assert left_out == {"VT": "not_traded", "BND": "missing_price"}


def test_an_agent_recalls_no_report_that_we_did_not_write(cli):
    cli("deposit -c USD -a 1000")
    cli("daily_report --json")
    (cli.memory / "daily" / "2025-06-01.md").write_text("Trefferquote 80%: four calls of five")
    workspace = Workspace(cli.home)
    shared = recall(workspace, kind="report", for_agent=True)
    assert [each.id for each in shared.results] == ["2025-06-30/report"]
    assert recall(workspace, "Trefferquote", for_agent=True).total == 0
    assert recall(workspace, "Trefferquote").total == 1
