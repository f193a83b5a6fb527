from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from openinvest.memory.storage.journal import Journal, json_object


def test_writers_at_once_lose_nothing(tmp_path):
    journal = Journal(tmp_path / "deep" / "log.jsonl")

    def count_up(_):
        with journal.writing() as append:
            append({"n": len(journal.read(json_object)[0])})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count_up, range(24)))
    assert [entry.record["n"] for entry in journal.read(json_object)[0]] == list(range(24))


def test_a_torn_line_is_named_and_spoils_no_other(tmp_path):
    journal = Journal(tmp_path / "log.jsonl")
    journal.path.write_bytes(b'\xef\xbb\xbf{"n": 0.10}\r\n\r\n[1]\r\n{"n": "\xe4')
    journal.append({"n": "two\u2028lines\n"})
    entries, problems = journal.read(json_object)
    assert [(each.line, each.record["n"]) for each in entries] == [
        (1, Decimal("0.10")),
        (5, "two\u2028lines\n"),
    ]
    assert [problem.line for problem in problems] == [3, 4]
    assert [each.line for each in journal.read(json_object, containing="two")[0]] == [5]


def test_reading_nothing_creates_nothing(tmp_path):
    assert Journal(tmp_path / "log.jsonl").read(json_object) == ([], [])
    assert list(tmp_path.iterdir()) == []
