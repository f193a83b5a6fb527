"""A hint names tools to an agent, from the command's data and never from its words."""

import pytest

from openinvest.languages.habits import Total
from openinvest.mcp.hints import ToolWording
from openinvest.mcp.registry import all_tools
from openinvest.model.messages import Command, Flag, Message, speaking, worded
from openinvest.operations.catalogue import OPERATIONS
from openinvest.services.books.workspace import Workspace

USERS = " Commands that start with `openinvest` are for the user to run."


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (Command("judgment list"), "The `list_judgments` tool helps."),
        (
            Command("buy", "AAPL", 10, 210),
            "The `buy` tool (symbol: AAPL, units: 10, price: 210) helps.",
        ),
        (Command("history", from_="2024-01-01"), "The `history` tool (start: 2024-01-01) helps."),
        (
            Command("prices refresh", "A", "B", full=True),
            "The `prices_refresh` tool (symbols: A B, full: true) helps.",
        ),
        (Command("doctor", fix=True), "`openinvest doctor --fix` helps." + USERS),
        (Command("sync"), "`openinvest sync` helps." + USERS),
    ],
)
def test_a_command_becomes_a_tool_only_if_the_agent_can_do_all_of_it(command, said):
    hint = Message("{command} helps.", command=command)
    assert worded(hint, ToolWording(all_tools(), ())) == said


def test_a_flag_becomes_the_tools_argument_and_a_users_text_is_left_alone():
    wording = ToolWording(all_tools(), OPERATIONS["set_allocations"].arguments)
    assert worded(Message("Give {flag}.", flag=Flag("cash")), wording) == (
        "Give `target_allocation_cash`."
    )
    note = "run `openinvest history --cash`"
    assert worded(note, wording) == note
    assert worded(Message("Kept: {note}", note=note), wording) == f"Kept: {note}"


@pytest.mark.parametrize(("setting", "shown"), [("auto", "123.46万"), ("full", "1,234,567.00")])
def test_a_total_is_written_as_the_command_line_writes_it(cli, setting, shown):
    cli("config --set language zh")
    cli("config --set large_totals", setting)
    with speaking(Workspace(cli.home).wording):
        wording = ToolWording(all_tools(), ())
    assert worded(Total(1234567, "USD"), wording) == shown
