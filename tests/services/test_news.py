import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from openinvest.services.books.workspace import Workspace
from openinvest.services.pricing.news import ingest_event
from tests.market.servers import web
from tests.services.report_homes import CLOSES, held

__all__ = ["held", "web"]

STORY = 'ingest_event --title "Apple cuts output" --url https://example.com/a --symbols aapl'
GRADE = "--stance risk --severity high"


def test_an_event_told_twice_is_stored_once(cli):
    first, again = cli(f"{STORY} {GRADE}"), cli(f"{STORY} {GRADE}")
    assert (first["status"], again["status"]) == ("ok", "duplicate")
    assert first["event_id"] == again["event_id"]
    (stored,) = cli("news list")["events"]
    assert (stored["affected_symbols"], stored["severity"]) == (["AAPL"], "high")
    assert [source["name"] for source in stored["sources"]] == ["example.com"]


def test_writers_at_once_store_one_event(cli):
    def tell(_):
        return ingest_event(Workspace(cli.home), "Fire", "https://example.com/f", severity=3).status

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(tell, range(4))) == ["duplicate"] * 3 + ["ok"]


def test_the_same_claim_elsewhere_adds_its_source_but_next_quarter_is_news(cli):
    cli(f"{STORY} {GRADE} --published-at 2025-03-30")
    elsewhere = f"{STORY} {GRADE} --url https://example.org/b"
    assert len(cli(f"{elsewhere} --published-at 2025-03-31")["sources"]) == 2
    later = f"{STORY} {GRADE} --url https://example.org/c"
    assert [cli(later)["status"], cli(later)["status"]] == ["ok", "duplicate"]
    assert cli("news list --days 365")["total"] == 2


@pytest.mark.parametrize("moment", ["2025-07-01T09:00+08:00", "9999-12-31T23:59-08:00"])
def test_a_future_time_becomes_now(cli, moment):
    stored = cli(f"{STORY} {GRADE} --published-at {moment}")
    assert stored["ts"] == "2025-06-30T18:00:00+00:00"
    assert stored["problems"][0]["code"] == "future_time"


def test_a_headline_is_graded_by_id_or_by_telling_it_again(cli):
    ungraded = cli(STORY)
    assert (ungraded["graded"], cli("news list --ungraded")["total"]) == (False, 1)
    told = cli(f"{STORY} {GRADE} --claim 'Output is cut by a tenth'")
    assert (told["status"], told["event_id"]) == ("ok", ungraded["event_id"])
    assert cli(f"{STORY} --severity low")["problems"][0]["code"] == "grade_kept"
    graded = cli(f"news grade {told['event_id']} --stance Neutral --severity medium")
    assert (graded["severity"], graded["one_line_claim"]) == ("mid", "Output is cut by a tenth")
    assert "no event" in cli(f"news grade abc {GRADE}", code=1)["error"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--url javascript:alert(1)", "not a web address"),
        ("--title ' '", "empty"),
        (f"--title {'x' * 501}", "over 500"),
        ("--severity huge", "not a severity"),
        ("--severity mid --stance up", "not a stance"),
        ("--stance risk", "needs a severity"),
        ("--published-at 03/04/2025", "year-first"),
        ("--symbols 'a|b'", "not a symbol"),
    ],
)
def test_bad_input_stores_nothing(cli, flags, words):
    assert words in cli(f"{STORY} {flags}", code=1)["error"]
    assert cli("news list")["events"] == []
    assert not (cli.home / "db" / "events.db").exists()


def test_refresh_stores_headlines_once_and_a_big_mover_shows_one(held, web):
    web.yahoo.quote("AAPL", CLOSES)
    web.yahoo.headline("AAPL", "Why Apple jumped", "2025-06-30T15:00:00Z", "https://example.com/1")
    web.yahoo.headline("AAPL", "An older piece", "2025-06-28T15:00:00Z", "https://example.com/2")
    web.yahoo.headline("AAPL", None, None, None)
    assert [held("news refresh")["stored"], held("news refresh")["known"]] == [2, 2]
    report = held.text("daily_report")
    assert (
        "Why Apple jumped (ungraded headline, 2025-06-30) [Reuters](https://example.com/1)"
        in report
    )
    assert "older piece" not in report


def test_refresh_fails_when_yahoo_does_and_offline(held, web):
    web.answer("nexus-finance", "<html>", status=500)
    assert "No headlines for AAPL" in held("news refresh", code=1)["error"]
    assert "offline" in held("news refresh --offline", code=1)["error"]


@pytest.mark.realdata
def test_an_old_store_is_read_and_its_claims_are_known(old_home, monkeypatch):
    monkeypatch.setenv("INVEST_NOW", "2026-12-25T18:00+08:00")
    cli = old_home("a")
    again = cli(f"{STORY} {GRADE} --claim demo-supplier-warning")
    assert (again["status"], again["event_id"]) == ("duplicate", "9f6ad828bf24452f")
    with closing(sqlite3.connect(cli.home / "db" / "events.db")) as db:
        assert db.execute("SELECT count(*), severity FROM events").fetchall() == [(1, 2)]


def test_ingesting_answers_with_the_older_keys_too(cli):
    first, again = cli(f"{STORY} {GRADE}"), cli(f"{STORY} {GRADE}")
    assert (first["ingested"], first["duplicates"], first["committee_task_id"]) == (1, 0, None)
    assert [(e["event_id"], e["affected_symbols"]) for e in first["events"]] == [
        (first["event_id"], ["AAPL"])
    ]
    assert (again["ingested"], again["duplicates"], again["events"]) == (0, 1, [])
