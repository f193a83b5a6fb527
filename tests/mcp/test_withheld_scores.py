"""Each answer about a judgment, as a connected agent receives it, with and without sharing."""

import pytest

from tests.mcp.client import CALL


@pytest.fixture(params=[False, True], ids=["withheld", "shared"])
def shared(request, home):
    home(f"config share_track_record {request.param}")
    return request.param


@pytest.fixture
def call(home, agent, monkeypatch):
    """A confirmed call to buy AAA at 100, which has since risen by 12.34%."""
    terms = CALL | {"horizon": "2025-07-02", "rules": ["spot < 80"]}
    key = agent("propose_judgment", **terms)["judgment_id"]
    agent("confirm_judgment", judgment_id=key)
    monkeypatch.setenv("INVEST_NOW", "2025-07-01T23:00:00+00:00")
    home("prices set AAA 112.34")
    return key


def answers(agent, call):
    asked = {
        "show_judgment": {"judgment_id": call},
        "confirm_judgment": {"judgment_id": call},
        "review_judgments": {"judgment_id": call},
        "list_judgments": {},
        "decisions": {},
    }
    return {name: agent.raw(name, **given).content[0].text for name, given in asked.items()}


def test_an_open_call_shows_its_rules_but_not_its_return_so_far(home, agent, call, shared):
    home("judgment review")
    told = answers(agent, call)
    assert "112.34" in told["show_judgment"]
    tells_return = {name: "12.34" in text.replace("112.34", "") for name, text in told.items()}
    assert tells_return == dict.fromkeys(told, shared)


def test_a_score_is_told_only_when_shared(home, agent, call, shared):
    home(f"judgment outcome {call} --verdict partly --note SCORE-NOTE")
    told = answers(agent, call)
    assert {name: "partly" in text for name, text in told.items()} == dict.fromkeys(told, shared)
    assert ("SCORE-NOTE" in told["show_judgment"]) is shared


def test_an_answer_does_not_draw_out_what_the_prices_say(home, agent, call, shared, monkeypatch):
    monkeypatch.setenv("INVEST_NOW", "2025-07-03T23:00:00+00:00")
    home("prices set AAA 112.34 --trade-date 2025-07-02")
    told = agent.raw("record_outcome", judgment_id=call, verdict="wrong").content[0].text
    assert ("would have scored it correct" in told) is shared
    assert home(f"judgment show {call}")["verdict"] == "wrong"
