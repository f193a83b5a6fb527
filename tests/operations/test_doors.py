"""The same request gets the same answer at every door."""

import pytest

from openinvest.mcp.server import build_server
from openinvest.model.errors import InvestError
from openinvest.model.options import WriteOptions
from openinvest.services.agent_policy import Access, Call, perform
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.calibration import calibration
from openinvest.services.recording.custody import record_gift
from openinvest.services.recording.trading import BuyRequest, buy
from tests.mcp.client import connected
from tests.risk.homes import fund, rules_of


@pytest.fixture
def agent(cli):
    fund(cli, AAA=100)
    with connected(build_server(cli.home)) as connected_agent:
        yield connected_agent


def test_an_agent_can_set_a_lot_size(cli, agent):
    agent("track_asset", symbol="AAA", target_pct=0.33, lot_size=100)
    assert "lot_size: 100" in (cli.memory / "strategy.md").read_text()
    assert agent("rebalance_plan")["rows"][0]["units"] == 300


def test_an_agents_check_of_a_bond_counts_its_price_as_a_percent_of_face(cli, agent):
    typed = cli("check T2030 5000 98 -c USD --percent-of-face --accrued-interest 40")
    terms = {"symbol": "T2030", "units": 5000, "price": 98, "currency": "USD"}
    sent = agent("check", **terms, percent_of_face=True, accrued_interest=40)
    assert (sent["status"], sent["new_balance"]) == ("ok", 100_000 - 4900 - 40)
    assert (typed["status"], typed["new_balance"]) == ("ok", 100_000 - 4900 - 40)


@pytest.mark.parametrize(
    ("line", "tool", "arguments", "words"),
    [
        ("sell AAA --price 1", "sell", {"symbol": "AAA", "price": 1}, "is missing"),
        (
            "sell AAA --units 1 --price 1 --all",
            "sell",
            {"symbol": "AAA", "units": 1, "price": 1, "all": True},
            "does not go with",
        ),
        (
            "what_if --pct 5 --replay 2025-01-02..2025-02-03",
            "what_if",
            {"pct": 5, "replay": "2025-01-02..2025-02-03"},
            "does not go with",
        ),
        (
            "check AAA 1 1 --delta",
            "check",
            {"symbol": "AAA", "units": 1, "price": 1, "delta": True},
            "goes only with",
        ),
    ],
)
def test_arguments_that_do_not_go_together_are_refused_alike(
    cli, agent, line, tool, arguments, words
):
    assert words in cli(line, code=2)["error"]
    said = agent.fails(tool, **arguments)
    assert words in said
    assert "--" not in said
    assert len(cli.rows()) == 1


def test_any_caller_can_ask_for_an_agents_limits(cli):
    fund(cli, AAA=100, BBB=50)
    rules_of(cli).write_text("blocklist: [BBB]\n")
    call = Call(Workspace(cli.home), Access())
    too_many = BuyRequest("AAA", 900, 100)
    assert "400 units" in perform(call, buy, too_many).hint
    with pytest.raises(InvestError, match="does not allow overrides"):
        perform(call, buy, too_many, WriteOptions(override="Why not"))
    with pytest.raises(InvestError, match="refused AAA within the last day"):
        perform(call, record_gift, "AAA", 900)
    with pytest.raises(InvestError, match="blocklist"):
        perform(call, record_gift, "BBB", 1)
    with pytest.raises(InvestError, match="track record"):
        perform(call, calibration)
    assert perform(call, buy, BuyRequest("AAA", 400, 100)).status == "ok"
    assert [row["source"] for row in cli.rows()] == ["cli", "mcp"]
