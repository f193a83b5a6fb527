"""An answer that is given again is the one that would be worked out afresh."""

import os
import random
import re
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from openinvest.cli.commands import status as status_command
from openinvest.market import stored
from openinvest.market.store import StoreError
from openinvest.memory.books import ledger_file
from openinvest.memory.storage import stamps
from openinvest.model.errors import InvestError
from openinvest.model.jsontext import dumps
from openinvest.services.books import fetching, reading
from openinvest.services.books.reuse import inputs
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.overview import overview
from openinvest.services.merging.service import merge
from openinvest.services.recording import cash
from openinvest.services.valuation.status import status
from tests.services.merging.conftest import copy_of
from tests.services.merging.test_random_lives import act
from tests.support import NOW, built_once

STEPS = 12
QUESTIONS = (
    lambda cli: cli.text("status"),
    lambda cli: cli.text("status --table"),
    lambda cli: cli.text("status --as-of 2025-06-25"),
    lambda cli: dumps(status(Workspace(cli.home))),
    lambda cli: dumps(overview(Workspace(cli.home))),
)


@built_once
def books(cli):
    """9,000 USD and 10 AAPL, with stored prices."""
    cli("deposit -a 10000 -c USD --trade-date 2025-01-02")
    cli("buy AAPL 10 100 -c USD --trade-date 2025-01-03")
    cli.prices("AAPL", {"2025-01-03": 100, "2025-06-24": 104, "2025-06-30": 110}, "USD")


@pytest.fixture(autouse=True)
def loads(monkeypatch):
    """Keep answers even for a small home that was just written, and list each load of books."""
    monkeypatch.setattr(inputs, "SMALL_LEDGER_BYTES", 0)
    monkeypatch.setattr(stamps, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(status_command, "code_digest", lambda: "one version")
    made = []
    load_books = reading.load_books

    def counted(*arguments, **options):
        made.append(arguments)
        return load_books(*arguments, **options)

    monkeypatch.setattr(reading, "load_books", counted)
    return made


@pytest.fixture
def clock(monkeypatch):
    """The time, to be moved on as a real clock moves: with no change to the environment."""
    moment = [datetime.fromisoformat(NOW)]
    monkeypatch.setattr(Workspace, "now", lambda _: moment[0])
    return moment


@contextmanager
def afresh():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "SMALL_LEDGER_BYTES", 2**60)
        yield


def kept_file(cli):
    return cli.home / "db" / "kept_answers"


def in_store(cli, statement, *values):
    """Change the price store as another program would."""
    with closing(sqlite3.connect(cli.home / "db" / "market_data.db")) as db, db:
        db.execute(statement, values)


def edit_unnoticeably(path, pattern, new):
    """Edit a file and put its time back, as some sync clients do."""
    before = path.stat()
    path.write_text(re.sub(pattern, new, path.read_text(), count=1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def change(kind, dice, cli, other, clock):
    match kind:
        case "write":
            act(dice, cli)
        case "edit":
            edit_unnoticeably(cli.portfolio, r"USD: \d", f"USD: {dice.randint(1, 8)}")
        case "ledger":
            edit_unnoticeably(cli.ledger, r"2025-01-0[3-9]", f"2025-01-0{dice.randint(4, 9)}")
        case "merge":
            cash.deposit(Workspace(other.home), "USD", dice.randint(50, 500))
            merge(Workspace(cli.home), str(other.home))
        case "close":
            price = dice.uniform(90, 120)
            in_store(cli, "UPDATE daily_prices SET close = ?, close_raw = ?", price, price)
        case "typed":
            row = f"2025-06-30,AAPL,{dice.randint(90, 120)},USD"
            (cli.memory / "manual_prices.csv").write_text(f"date,symbol,price,currency\n{row}\n")
        case "day":
            clock[0] += timedelta(days=3)


def damage(dice, path, earlier):
    """Delete the file, cut it, change a digit, or put back an earlier one."""
    if not path.exists():
        return
    content = path.read_bytes()
    match dice.choice(["none", "delete", "cut", "digit", "noise", "earlier"]):
        case "delete":
            path.unlink()
        case "cut":
            path.write_bytes(content[: dice.randrange(len(content) + 1)])
        case "digit":
            path.write_bytes(content[:65] + content[65:].replace(b"00", b"07"))
        case "noise":
            path.write_bytes(dice.randbytes(200))
        case "earlier":
            path.write_bytes(dice.choice([content, *earlier]))
    earlier.append(content)


def test_no_change_and_no_damage_to_the_cache_changes_an_answer(books, loads, clock, life_seed):
    dice = random.Random(life_seed)
    other = copy_of(books)
    kinds = ["write", "edit", "ledger", "merge", "close", "typed", "day"]
    steps = kinds + dice.choices(["write", *kinds], k=STEPS - len(kinds))
    dice.shuffle(steps)
    questions = [QUESTIONS[life_seed % 3], QUESTIONS[3 + life_seed % 2]]
    earlier = []
    reuses = 0
    for kind in steps:
        with suppress(InvestError):
            change(kind, dice, books, other, clock)
        for ask in questions:
            with afresh():
                expected = ask(books)
            for _ in range(2):
                before = len(loads)
                assert ask(books) == expected, kind
                reuses += len(loads) == before
                if dice.random() < 0.4:
                    damage(dice, kept_file(books), earlier)
    assert reuses > STEPS


def test_a_changed_figure_in_the_cache_is_never_printed(books):
    printed = books.text("status")
    content = kept_file(books).read_bytes()
    assert b"10100" in content
    kept_file(books).write_bytes(content.replace(b"10100", b"90100"))
    assert books.text("status") == printed
    assert kept_file(books).read_bytes() == content


def test_every_file_that_a_reused_answer_reads_is_among_its_inputs(books):
    books("account add Broker")
    books("remember 'Keep for years' --symbol AAPL")
    home = Workspace(books.home).home
    opened = set()
    watching = [True]

    def watch(event, arguments):
        if watching and event in ("open", "os.listdir", "os.scandir"):
            opened.add(Path(str(arguments[0])))

    sys.addaudithook(watch)
    with afresh():
        for ask in QUESTIONS:
            ask(books)
    watching.clear()
    own = {path for path in opened if path.is_relative_to(home.root)}
    assert home.ledger in own
    assert own <= {home.memory, *inputs.text_files(home), *inputs.store_files(home)}


def test_reading_keeps_answers_under_db_alone_and_private(books):
    before = {path: path.read_bytes() for path in books.memory.rglob("*") if path.is_file()}
    books("status")
    assert {path: path.read_bytes() for path in books.memory.rglob("*") if path.is_file()} == before
    assert os.name != "posix" or kept_file(books).stat().st_mode & 0o077 == 0


def test_a_cache_that_cannot_be_written_or_read_is_done_without(books):
    kept_file(books).unlink(missing_ok=True)
    kept_file(books).mkdir()
    assert books("status")["total_assets"] == books("status")["total_assets"] == 10100
    assert [path.name for path in (books.home / "db").glob("kept*")] == ["kept_answers"]


def test_another_version_works_the_answer_out_again(books, loads, monkeypatch):
    books("status")
    loads.clear()
    books("status")
    assert not loads
    monkeypatch.setattr(status_command, "code_digest", lambda: "the next version")
    books("status")
    assert len(loads) == 1


def test_the_codes_digest_follows_every_file_of_the_program(tmp_path, monkeypatch):
    module = tmp_path / "openinvest" / "calc" / "sums.py"
    module.parent.mkdir(parents=True)
    module.write_text("one = 1")
    monkeypatch.setattr(inputs.openinvest, "__file__", str(module.parents[1] / "__init__.py"))
    first = inputs.code_digest()
    assert first == inputs.code_digest()
    module.write_text("one = 1.0")
    assert inputs.code_digest() not in (first, None)


def test_nothing_is_kept_from_a_store_that_was_just_written(books, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_SECONDS", 3600)
    books("status")
    assert not kept_file(books).exists()


def test_nothing_is_kept_while_the_store_is_out_of_reach(books):
    def locked(path, query):
        raise StoreError(path, None, "is locked", "Wait.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "read_store", locked)
        assert all("price_store_unusable" in ask(books) for ask in QUESTIONS[2:])
    assert not any("price_store_unusable" in ask(books) for ask in QUESTIONS[2:])


def test_nothing_is_kept_if_a_file_changes_during_the_work(books):
    load_books = reading.load_books

    def interrupted(*arguments, **options):
        shutil.copy(books.portfolio, books.memory / "portfolio (1).md")
        return load_books(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "load_books", interrupted)
        assert "stray_copy" in books.text("status")
    (books.memory / "portfolio (1).md").unlink()
    assert "stray_copy" not in books.text("status")


def test_nothing_is_kept_from_books_that_were_loaded_before_a_change(books):
    request = Workspace(books.home).loading_once()
    reading.read(request)
    books("deposit -a 5 -c USD")
    assert status(request).cash.all_currencies["USD"] == 9000
    assert status(Workspace(books.home)).cash.all_currencies["USD"] == 9005


def test_a_caller_may_change_the_answer_that_it_was_given(books):
    for _ in range(3):
        holdings = status(Workspace(books.home)).all_holdings
        assert holdings.pop().symbol == "AAPL"


def test_online_an_answer_lasts_only_while_its_prices_are_fresh(books, loads, clock, monkeypatch):
    monkeypatch.delenv("INVEST_OFFLINE")
    monkeypatch.setattr(fetching, "fetch_all", lambda *_: ())  # no answer comes in time
    in_store(books, "UPDATE symbols SET fetched_from = '2020-01-01'")
    in_store(books, "INSERT OR REPLACE INTO fetch_log VALUES ('AAPL', ?)", clock[0].timestamp())
    fresh = books("status")
    loads.clear()
    clock[0] += timedelta(minutes=59)
    assert books("status") == fresh
    assert not loads
    clock[0] += timedelta(minutes=2)
    assert len(books("status")["problems"]) > len(fresh["problems"])


def test_a_ledger_read_after_its_beginning_is_the_one_read_whole(books):
    books("buy AAPL 1 100")
    books("undo", books("sell AAPL 1 100")["id"])
    ours = books.ledger.read_bytes().splitlines(keepends=True)
    part = b'{"seq": 9, "id": "a.%d", "part": %d, "of": 2, "action": "fee", "currency": "USD", '
    parts = [part % (n, n) + b'"amount": 1, "trade_date": "2025-06-30"}\n' for n in (1, 2)]
    foreign = b'{"action": "deposit", "currency": "USD", "units": 5, "ts": "2025-01-01"}\r\n'
    odd = [*ours, *parts, foreign, foreign, b"\n", b"\r", b"=======\n", b'{"seq": 1']
    dice = random.Random(1)
    extended = 0
    for _ in range(150):
        lines = [*ours, *parts]
        for _ in range(dice.randint(0, 2)):
            lines.insert(dice.randint(0, len(lines)), dice.choice(odd))
        whole = b"".join(lines)
        ledger_file._read_anywhere.cache_clear()
        start, _ = ledger_file._read_anywhere(b"".join(lines[: dice.randrange(len(lines))]), "G")
        found, errors = ledger_file._read_anywhere(whole, "G")
        expected, expected_errors = ledger_file._read_lines(whole, "G")
        assert found == expected
        assert errors.keys() == expected_errors.keys()
        extended += bool(start.written) and found.written[0] is start.written[0]
    assert extended > 30
