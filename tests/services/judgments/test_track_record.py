"""Calibration, and who may see it."""

import pytest

from openinvest.model import jsontext
from openinvest.model.settings import Settings
from openinvest.services.judgments.decisions import decisions
from openinvest.services.judgments.sharing import may_share, shared_track_record
from openinvest.services.notebook.recall import recall

PRIVATE = ["judgments.jsonl", "DREAMS.md", "insights/a.md", ".dreams/x", "notes/../Dreams.md"]


def test_an_empty_record_claims_nothing(desk):
    found = desk.cli("calibration")
    assert [found[key] for key in ("n", "hit_rate", "brier", "ece")] == [0, None, None, None]
    assert (found["coin_flip_brier"], found["sample_too_small"]) == (0.25, True)
    assert "too small" in desk.cli.text("calibration --table")


def test_the_figures_worked_by_hand(flat):
    flat.prices({"2024-12-02": 5}, "BTC-USD")
    for conviction, verdict, symbol, author in [
        ("high", "correct", "ACME", "ann"),
        ("high", "wrong", "ACME", "ann"),
        ("medium", "partly", "BTC-USD", "bot"),
        ("low", "correct", "BTC-USD", "bot"),
        ("low", "indeterminate", "ACME", "bot"),
    ]:
        key = flat.make(conviction=conviction, symbol=symbol, author=author)
        flat.cli("judgment outcome", key, "--verdict", verdict)
    flat.make()
    found = flat.cli("calibration")
    assert (found["n"], found["hit_rate"]) == (4, 2.5 / 4)
    assert found["brier"] == pytest.approx((0.09 + 0.49 + 0 + 0.49) / 4)
    assert found["ece"] == pytest.approx((2 * 0.2 + 0 + 0.7) / 4)
    assert (found["open"], found["indeterminate"], found["scored_by_hand"]) == (1, 1, 4)
    table = [(row["probability"], row["n"], row["hit_rate"]) for row in found["reliability"]]
    assert table == [(0.7, 2, 0.5), (0.5, 1, 0.5), (0.3, 1, 1)]
    strata = found["strata"]
    assert strata["asset_class"]["crypto"] == strata["author"]["bot"]
    assert strata["quarter"]["2025-Q1"].items() <= found.items()
    assert strata["author"]["ann"].items() <= flat.cli("calibration --author ANN").items()
    assert "coin flip 0.25" in flat.cli.text("calibration --table")


def test_the_track_record_reaches_no_agent_until_the_setting_is_on(flat):
    assert Settings().share_track_record is False
    key = flat.make()
    flat.cli("judgment outcome --verdict partly --note private-note", key)

    def told():
        home = flat.workspace
        answers = (recall(home, "grows", for_agent=True), decisions(home, for_agent=True))
        return [flat.cli.text("context"), *map(jsontext.dumps, answers)]

    assert shared_track_record(flat.workspace) is None
    assert not [text for text in told() if "partly" in text or "private-note" in text]
    assert not [path for path in PRIVATE if may_share(flat.workspace, path)]
    assert not may_share(flat.workspace, flat.journal)
    assert may_share(flat.workspace, "notes/insights.md")
    flat.cli("config set share_track_record true")
    assert all("partly" in text for text in told())
    assert all(may_share(flat.workspace, path) for path in PRIVATE)
