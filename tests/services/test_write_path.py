"""The write path under concurrency, crashes and interference."""

import errno
import fcntl
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from itertools import count
from multiprocessing import get_context

import pytest

from openinvest.model.activity import Action, Activity
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import cash


def die_at(step, cli, command):
    """Run a command, and be killed just before or after its nth lock, fsync or rename."""
    steps = count()

    def dying(real):
        def call(*arguments):
            for action in (lambda: None, lambda: real(*arguments)):
                action()
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)

        return call

    os.fsync, os.replace, fcntl.flock = map(dying, (os.fsync, os.replace, fcntl.flock))
    cli(command)


def usd(cli):
    status = cli("status")
    assert not {p["code"] for p in status["problems"]} & {"ledger_conflict", "unreadable_row"}
    return status["cash"]["all_currencies"].get("USD", 0)


def test_fifty_threads_lose_nothing(cli):
    workspace = Workspace(cli.home)
    with ThreadPoolExecutor(50) as pool:
        receipts = list(pool.map(lambda n: cash.deposit(workspace, "USD", n), range(1, 51)))
    assert len({each.id for each in receipts}) == 50
    assert usd(cli) == 1275
    assert [row["seq"] for row in cli.rows()] == list(range(1, 51))


def test_twenty_processes_lose_nothing(cli):
    with ProcessPoolExecutor(20, get_context("fork")) as pool:
        receipts = list(pool.map(cli, [f"deposit -c USD -a {n}" for n in range(1, 21)]))
    assert {receipt["status"] for receipt in receipts} == {"ok"}
    assert (usd(cli), len(cli.rows())) == (210, 20)
    assert "USD: 210\n" in cli.portfolio.read_text()


def test_a_changed_copy_among_the_added_rows_is_written_with_its_own_figures(cli):
    with PortfolioManager(cli.home).with_portfolio_tx() as tx:
        added = tx.add(Activity(Action.DEPOSIT, tx.day, "USD", amount=Decimal(100)))
        tx.added[0] = replace(added, amount=Decimal(70))
    (row,) = cli.rows()
    assert (row["amount"], row["units"], row["cash_effect"]) == (70, 70, 70)
    assert usd(cli) == 70


def test_two_racing_buys_cannot_pass_a_limit_together(cli):
    cli("deposit -c USD -a 10000")
    buyers = [cli.forked("buy X 25 100 -c USD") for _ in range(2)]
    assert sorted((each.communicate(), each.returncode)[1] for each in buyers) == [0, 3]
    assert usd(cli) == 7500


@pytest.mark.parametrize("first_write", [False, True])
def test_a_kill_at_any_step_leaves_the_transaction_whole_or_absent(cli, first_write):
    if first_write:
        cli.ledger.write_text(
            '{"ts": "2025-01-02", "action": "deposit", "currency": "USD", "units": 100}\n'
        )
        cli.portfolio.write_text("---\nschema_version: 2\ncash:\n  USD: 1000\nholdings: []\n---\n")
    else:
        cli("deposit -c USD -a 100")
        cli.edit("USD: 100\n", "USD: 1000\n")
    saved = {path: path.read_bytes() for path in (cli.portfolio, cli.ledger)}
    command, seen = "deposit -c USD -a 5 --idempotency-key once", set()
    for step in range(40):
        for path in cli.memory.glob("portfolio.md.*"):
            path.unlink()
        for path, content in saved.items():
            path.write_bytes(content)
        writer = get_context("fork").Process(target=die_at, args=(step, cli, command))
        writer.start()
        writer.join()
        if writer.exitcode == 0:
            break
        assert writer.exitcode == -signal.SIGKILL
        seen.add(found := usd(cli))
        assert cli(command)["status"] == {1000: "ok", 1005: "duplicate"}[found]
        assert (usd(cli), cli("sync")["corrections"]) == (1005, [])
        assert "USD: 1005\n" in cli.portfolio.read_text()
    assert seen == {1000, 1005}
    assert step < 39


def test_a_transaction_cut_at_any_byte_is_absent_and_set_aside(cli):
    cli("buy X 10 10 -c USD --existing-position")
    snapshot, before = cli.portfolio.read_bytes(), cli.ledger.read_bytes()
    command = "record_dividend --symbol X -a 20 --reinvest-price 10 --idempotency-key k"
    cli(command)
    appended = cli.ledger.read_bytes()[len(before) :]
    first_row = appended.index(b"\n") + 1
    for size in (1, first_row - 1, first_row, first_row + 9, len(appended) - 2):
        cli.portfolio.write_bytes(snapshot)
        cli.ledger.write_bytes(before + appended[:size])
        assert cli("status")["all_holdings"][0]["units"] == 10
        assert "torn_tail" in {problem["code"] for problem in cli(command)["problems"]}
        assert (cli("status")["all_holdings"][0]["units"], len(cli.rows())) == (12, 3)
        assert appended[:size] in [path.read_bytes() for path in cli.memory.glob("*.torn.*")]


def test_a_last_line_without_its_newline_is_not_torn(cli):
    cli("deposit -c USD -a 1")
    cli.ledger.write_bytes(cli.ledger.read_bytes().rstrip())
    assert cli("deposit -c USD -a 2")["problems"] == []
    assert (usd(cli), len(cli.rows())) == (3, 2)


def test_a_ledger_saved_with_a_bom_crlf_and_blank_lines_still_matches(cli):
    cli.script("deposit -c USD -a 1\ndeposit -c USD -a 2")
    cli.ledger.write_bytes(b"\xef\xbb\xbf" + cli.ledger.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert cli("deposit -c USD -a 4")["new_balance"] == 7
    assert b"}\n" not in cli.ledger.read_bytes()


def test_an_exception_writes_nothing_not_even_hand_edits(cli):
    cli.edit("cash: {}", "cash: {USD: 5}")
    before = cli.portfolio.read_bytes()
    with pytest.raises(ZeroDivisionError), PortfolioManager(cli.home).with_portfolio_tx() as tx:
        tx.add(Activity(Action.DEPOSIT, tx.day, "USD", amount=Decimal(1)))
        raise ZeroDivisionError
    assert (cli.portfolio.read_bytes(), cli.ledger.exists()) == (before, False)


def test_an_editors_save_during_a_write_is_kept(cli):
    cli("deposit -c USD -a 100")
    with PortfolioManager(cli.home).with_portfolio_tx() as tx:
        tx.add(Activity(Action.DEPOSIT, tx.day, "USD", amount=Decimal(5)))
        cli.edit("USD: 100\n", "USD: 130  # found some\n")
    assert "USD: 135  # found some\n" in cli.portfolio.read_text()
    assert [each["cash_effect"] for each in cli("sync")["corrections"]] == [30]


def test_a_broken_save_during_a_write_is_left_alone_and_caught_up_later(cli):
    cli("deposit -c USD -a 100")
    with PortfolioManager(cli.home).with_portfolio_tx() as tx:
        tx.add(Activity(Action.DEPOSIT, tx.day, "USD", amount=Decimal(5)))
        cli.edit("USD: 100\n", "USD: [100\n")
    assert [problem.code for problem in tx.receipt.problems] == ["snapshot_behind"]
    cli.edit("USD: [100\n", "USD: 100\n")
    assert (usd(cli), cli("sync")["corrections"]) == (105, [])


def test_a_full_disk_at_the_append_books_nothing(cli, monkeypatch):
    cli("deposit -c USD -a 100")
    before = cli.ledger.read_bytes()

    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space" in cli("deposit -c USD -a 5", code=1)["error"]
    assert (cli.ledger.read_bytes(), usd(cli)) == (before, 100)


def test_a_read_only_snapshot_stops_the_write_before_it_commits(cli):
    cli.portfolio.chmod(0o444)
    assert "read-only" in cli("deposit -c USD -a 5", code=1)["error"]
    assert not cli.ledger.exists()


def test_the_files_mode_and_symlink_survive(cli, tmp_path):
    real = cli.portfolio.rename(tmp_path / "elsewhere.md")
    real.chmod(0o640)
    cli.portfolio.symlink_to(real)
    cli("deposit -c USD -a 5")
    assert (cli.portfolio.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert "USD: 5" in real.read_text()


def test_an_older_snapshot_put_back_is_rolled_forward(cli):
    cli("deposit -c USD -a 1000")
    older = cli.portfolio.read_bytes()
    cli.edit("USD: 1000\n", "USD: 5000\n")
    cli("buy X 10 100 -c USD")
    cli.portfolio.write_bytes(older)
    assert (usd(cli), cli("sync")["corrections"]) == (4000, [])
    assert "symbol: X" in cli.portfolio.read_text()


@pytest.mark.parametrize(("source", "balance"), [("ledger", 100), ("portfolio", 105)])
def test_an_older_ledger_put_back_stops_writes_until_one_file_is_chosen(cli, source, balance):
    cli("deposit -c USD -a 100")
    older = cli.ledger.read_bytes()
    cli("deposit -c USD -a 5")
    cli.ledger.write_bytes(older)
    status = cli("status")
    assert (status["complete"], status["problems"][0]["code"]) == (False, "ledger_conflict")
    for command in ("deposit -c USD -a 1", "sync"):
        assert "sync --from ledger" in cli(command, code=1)["hint"]
    cli("sync --from", source)
    assert cli("deposit -c USD -a 1")["new_balance"] == balance + 1


@pytest.mark.parametrize("damage", ["edited row", "lost mark", "lost file"])
def test_the_snapshot_is_rebuilt_from_the_ledger(cli, damage):
    cli.script("deposit -c USD -a 1000\nbuy X 2 100 -c USD --kind etf")
    if damage == "edited row":
        cli.ledger.write_text(cli.ledger.read_text().replace("1000", "2000"))
    elif damage == "lost mark":
        cli.edit("ledger_seq: 2\n", "")
    else:
        cli.portfolio.unlink()
    cli("deposit -c USD -a 1", code=1)
    cli("sync --from ledger")
    status = cli("status")
    assert status["total_assets"] == (2000 if damage == "edited row" else 1000)
    assert (status["all_holdings"][0]["kind"], cli("sync")["corrections"]) == ("etf", [])


def test_a_key_is_bound_to_its_request_for_good(cli, monkeypatch):
    first = cli("deposit -c USD -a 10 --idempotency-key k")
    monkeypatch.setenv("INVEST_NOW", "2026-01-01T12:00Z")
    again = cli("deposit -c usd -a 10.00 --idempotency-key k")
    assert (again["status"], again["id"]) == ("duplicate", first["id"])
    assert "different request" in cli("deposit -c USD -a 11 --idempotency-key k", code=1)["error"]
    cli("undo")
    assert "later undone" in cli("deposit -c USD -a 10 --idempotency-key k")["summary"]
    assert usd(cli) == 0


def test_reads_and_dry_runs_write_nothing_but_when_an_edit_was_seen(cli):
    cli("deposit -c USD -a 1000")
    cli.edit("USD: 1000\n", "USD: 2000\n")

    def files():
        return {path: path.read_bytes() for path in cli.home.rglob("*") if path.is_file()}

    before = files()
    cli.script("status\nperformance\nhistory\ngains\nincome\nsync --dry-run")
    assert cli("buy X 1 100 -c USD --dry-run")["new_balance"] == 1900
    after = files()
    del after[cli.home / "db" / "seen_edits.json"]
    assert after == before
