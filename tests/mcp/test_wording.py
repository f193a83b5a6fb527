"""A hint names tools to an agent, from the command's data and never from its words."""

import pytest

from openinvest.mcp.hints import ToolWording
from openinvest.mcp.registry import all_tools
from openinvest.model.messages import Command, Flag, Message, worded
from openinvest.operations.catalogue import OPERATIONS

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
