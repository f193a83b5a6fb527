import json
import re
import shutil
import signal

import pytest

from openinvest.memory.storage.files import locked
from openinvest.model.errors import InvestError
from openinvest.services.books.workspace import Workspace
from openinvest.services.heartbeat.rounds import Job
from openinvest.services.heartbeat.running import heartbeat
from tests.market.servers import web
from tests.services.inboxes import SECRET, address, hooks
from tests.services.report_homes import CLOSES, fill, held, strategy
from tests.support import Cli

__all__ = ["held", "hooks", "web"]

ALERT = "target_assets:\n  - {symbol: AAPL, alerts: {price_above: 205}}"
TOMORROW = "2025-07-01T18:00Z"


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr("openinvest.services.heartbeat.running.BACKOFF_SECONDS", (0.01, 0.02))


@pytest.fixture
def online(held, web, hooks):
    web.yahoo.quote("AAPL", CLOSES)
    address(held, hooks.url())
    return held


def statuses(result, home=0):
    return {job["job"]: job["status"] for job in result["homes"][home]["jobs"]}


def propose(cli):
    call = "judgment propose --symbol AAPL --rating buy --conviction high --horizon 2025-12-01"
    proposed = cli(call, "--thesis", "Up", "--invalidation", "Down", "--rule", "spot < 150")
    cli("judgment confirm", proposed["judgment_id"])


def test_daily_jobs_run_once_a_day(online, hooks, web, monkeypatch):
    first = statuses(online("heartbeat"))
    assert {first[job] for job in ("prices", "news", "report", "backup", "send")} == {"done"}
    asked, second = len(web.asked("AAPL")), statuses(online("heartbeat"))
    assert {second[job] for job in ("news", "judgments", "dream", "report", "backup")} == {
        "not_due"
    }
    assert (len(hooks.got()), len(web.asked("AAPL"))) == (1, asked)
    monkeypatch.setenv("INVEST_NOW", TOMORROW)
    assert statuses(online("heartbeat --daily-at 18:01"))["report"] == "not_due"
    online("heartbeat --daily-at 18:00")
    titles = [message.partition("\n")[0] for message in hooks.got()]
    assert titles == ["Daily report, 2025-06-30", "Daily report, 2025-07-01"]


def test_each_home_reaches_only_its_own_address(online, hooks, tmp_path, monkeypatch):
    monkeypatch.setenv("INVEST_NOTIFY_URL", hooks.url("inherited"))
    ann, bob = Cli(tmp_path / "ann"), Cli(tmp_path / "bob")
    for person in (ann, bob):
        person("init --base-currency USD --benchmark none")
    ann("deposit -c USD -a 777")
    address(ann, hooks.url("ann"))
    homes = [tmp_path / "nobody", ann.home, bob.home, ann.home]
    result = online("heartbeat", *(word for home in homes for word in ("--home", home)), code=1)
    assert [home["status"] for home in result["homes"]] == ["ok", "error", "ok", "ok"]
    assert [name for name, _ in hooks.posts] == ["me", "ann"]
    assert "777.00" in hooks.got("ann")[0]
    assert "777.00" not in hooks.got("me")[0]
    assert (bob.memory / "daily" / "2025-06-30" / "report.md").exists()


def test_a_delivery_is_retried_with_backoff_and_next_round_but_never_repeated(online, hooks):
    address(online, hooks.url(), hooks.url("flaky"))
    hooks.failing["flaky"] = 4
    failed = online("heartbeat", code=1)
    assert failed["homes"][0]["jobs"][-1]["attempts"] == 3
    assert (len(hooks.got()), hooks.got("flaky")) == (1, [])
    assert SECRET not in json.dumps(failed) + (online.memory / ".state/heartbeat.json").read_text()
    online("heartbeat")
    online("heartbeat")
    assert hooks.got("flaky") == hooks.got() != []
    assert len(hooks.posts) == 2
    assert len(list((online.memory / "daily").rglob("*.md"))) == 1


def test_offline_messages_wait_and_old_ones_are_given_up(online, hooks, monkeypatch):
    assert statuses(online("heartbeat --offline"))["prices"] == "offline"
    monkeypatch.setenv("INVEST_NOW", "2025-07-04T18:00Z")
    problems = online("heartbeat --offline")["homes"][0]["problems"]
    assert 'Gave up on sending "Daily report, 2025-06-30"' in [each["message"] for each in problems]
    online("heartbeat")
    assert [message[:24] for message in hooks.got()] == ["Daily report, 2025-07-04"]


def test_failed_prices_are_told_once_and_fetched_next_round(online, hooks, web):
    web.answer("/chart/AAPL", status=500)
    for _ in range(2):
        jobs = statuses(online("heartbeat", code=1))
    assert (jobs["prices"], jobs["report"]) == ("failed", "not_due")
    assert sum("prices job failed" in message for message in hooks.got()) == 1
    web.recover()
    assert statuses(online("heartbeat"))["prices"] == "done"


def test_an_alert_is_raised_once_for_each_crossing(held):
    strategy(held, ALERT)

    def raised(price):
        held(f"prices set AAPL {price}")
        return len(held("heartbeat --daily-at 23:00")["homes"][0]["notices"])

    assert [raised(price) for price in (204, 206, 230, 204, 205, 205)] == [0, 1, 0, 0, 1, 0]


def test_a_days_fall_is_raised_again_only_on_another_day(held, monkeypatch):
    strategy(held, "target_assets:\n  - {symbol: AAPL, alerts: {day_drop_pct: 5}}")

    def raised(price):
        held(f"prices set AAPL {price}")
        return len(held("heartbeat --daily-at 23:00")["homes"][0]["notices"])

    assert [raised(180), raised(170)] == [1, 0]
    monkeypatch.setenv("INVEST_NOW", TOMORROW)
    assert raised(150) == 1


def test_an_alert_reaches_the_address(online, hooks):
    strategy(online, ALERT)
    online("heartbeat --daily-at 23:00")
    (message,) = hooks.got()
    assert "Price alert: AAPL is at 210.00 USD, at or above your line of 205" in message


def test_a_fund_order_is_confirmed_when_due_and_priced(held, monkeypatch):
    held("prices set CNY=X 7")
    held("deposit -c CNY -a 1000 --trade-date 2025-06-27")
    held("place_fund_order --symbol FUND:110020 -a 1000 --order-ts 2025-06-30T10:00")
    held("prices set FUND:110020 2")
    assert statuses(held("heartbeat --daily-at 23:00"))["fund_orders"] == "idle"
    monkeypatch.setenv("INVEST_NOW", TOMORROW)
    held("heartbeat --daily-at 23:00")
    held("heartbeat --daily-at 23:00")
    confirmed = [row for row in held.rows() if row["action"] == "fund_order_confirmed"]
    assert [(row["units"], row["source"]) for row in confirmed] == [(500, "heartbeat")]


def test_a_quiet_judgment_is_silent_and_a_triggered_one_is_told(held, monkeypatch):
    propose(held)
    assert held("heartbeat")["homes"][0]["notices"] == []
    monkeypatch.setenv("INVEST_NOW", TOMORROW)
    held("prices set AAPL 140")
    (notice,) = held("heartbeat")["homes"][0]["notices"]
    assert notice == "The buy call on AAPL of 2025-06-30 has triggered its rule."
    assert notice in (held.memory / "daily" / "2025-07-01" / "report.md").read_text("utf-8")


def test_a_failed_journal_write_is_loud_and_is_done_next_round(held):
    propose(held)
    journal = held.memory / "judgments.jsonl"
    journal.chmod(0o400)
    process = held.forked("heartbeat --quiet")
    out, err = process.communicate()
    assert (process.returncode, out) == (1, "")
    assert "judgments failed" in err
    assert "judgments.jsonl: the file is read-only" in err
    journal.chmod(0o600)
    jobs = statuses(held("heartbeat"))
    assert (jobs["judgments"], jobs["report"]) == ("done", "not_due")


def test_nothing_starts_if_it_could_not_be_marked_as_done(held):
    held("heartbeat --daily-at 23:00")
    marker = held.memory / ".state" / "heartbeat.json"
    marker.chmod(0o400)
    assert statuses(held("heartbeat", code=1)) == {"heartbeat": "failed"}
    marker.chmod(0o600)
    marker.write_text('{"done": 5}')
    assert "Delete it" in held("heartbeat", code=1)["hint"]
    assert not list(held.memory.glob("daily/*/*"))


def test_a_second_heartbeat_leaves_a_busy_home_alone(held):
    with locked(held.memory / ".state" / "heartbeat.json"):
        out, _ = held.forked("heartbeat").communicate()
    assert json.loads(out)["homes"][0]["status"] == "busy"


def test_a_job_that_recovers_is_done(held):
    tries = []

    def flaky(turn):
        tries.append(turn)
        if len(tries) < 3:
            raise InvestError("not yet")
        return "at last"

    def run():
        return heartbeat([Workspace(held.home)], jobs=[Job("flaky", flaky, daily=True)]).homes[0]

    assert [(job.status, job.attempts) for job in run().jobs] == [("done", 3)]
    assert run().jobs[0].status == "not_due"


def test_every_stays_up_until_it_is_stopped(cli):
    process = fill(cli).process("heartbeat --every 1s")
    try:
        rounds = [statuses(json.loads(process.stdout.readline())) for _ in range(2)]
    finally:
        process.send_signal(signal.SIGTERM)
        _, err = process.communicate()
    assert [each["report"] for each in rounds] == ["done", "not_due"]
    assert (process.returncode, err) == (0, "")


@pytest.mark.parametrize("flags", ["--every soon", "--every 0m", "--every 2d", "--daily-at 25:00"])
def test_bad_flags_run_nothing(cli, flags):
    assert "is not" in cli(f"heartbeat {flags}", code=1)["error"]
    assert not (cli.memory / ".state" / "heartbeat.json").exists()


def test_the_index_lists_hand_written_notes_and_the_newest_reports_first(held):
    for _ in range(3):
        held.text("daily_report")
    index = held.memory / "MEMORY.md"
    runs = re.findall(r"\(daily/2025-06-30/(.*)\.md\)", index.read_text("utf-8"))
    assert runs == ["report-3", "report-2", "report"]
    (held.memory / "notes").mkdir(exist_ok=True)
    (held.memory / "notes" / "flat.md").write_text("Saving for a flat")
    rounds = [statuses(held("heartbeat --daily-at 23:00"))["index"] for _ in range(2)]
    assert rounds == ["done", "idle"]
    assert "(notes/flat.md)" in index.read_text("utf-8")


def test_an_unexpected_error_is_loud_and_stops_no_other_job_or_home(held, tmp_path):
    other, tries = Cli(tmp_path / "other"), []
    other("init --base-currency USD --benchmark none")

    def faulty(turn):
        tries.append(turn.workspace.home.root.name)
        return {other.home: "fine"}.get(turn.workspace.home.root) or {}[SECRET]

    jobs = [Job("faulty", faulty, daily=True), Job("next", lambda turn: "ran")]
    for _ in range(2):
        result = heartbeat([Workspace(held.home), Workspace(other.home)], jobs=jobs)
    assert tries == ["home", "other", "home"]
    assert [home.status for home in result.homes] == ["error", "ok"]
    assert [job.status for job in result.homes[0].jobs] == ["failed", "done"]
    assert "faulty failed: unexpected KeyError in faulty (test_heartbeat.py, line" in result.error
    assert SECRET not in result.error + (held.memory / ".state/heartbeat.json").read_text()


def test_homes_before_the_command_are_each_visited_and_drawn_in_their_own_language(cli, tmp_path):
    other = Cli(shutil.copytree(cli.home, tmp_path / "other"))
    (other.home / ".env").write_text("INVEST_LANG=zh\n")
    drawn = cli.text("--home", other.home, "heartbeat", "--daily-at", "23:00", "--table")
    first, second = drawn.split(str(other.home))
    assert first.startswith(str(cli.home))
    assert "Status" in first
    assert "状态" in second


def test_a_home_under_an_unknown_user_fails_alone(held):
    result = held("heartbeat --daily-at 23:00 --home ~no-such-user/openInvest", code=1)
    assert [home["status"] for home in result["homes"]] == ["ok", "error"]
