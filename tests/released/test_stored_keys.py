"""The idempotency keys that release b5f3379 stored still tell a retry from another request.

`keyed/writes.txt` has the commands that it ran, and `keyed/memory` the books that they left.
Neither is ever regenerated.
"""

import shutil
from pathlib import Path

import pytest

KEYED = Path(__file__).with_name("b5f3379") / "keyed"
WRITES = (KEYED / "writes.txt").read_text().splitlines()


@pytest.fixture
def released(bare_cli, monkeypatch):
    shutil.copytree(KEYED / "memory", bare_cli.memory)
    monkeypatch.chdir(KEYED)
    return bare_cli


def test_a_retry_of_any_write_is_a_duplicate(released):
    before = released.ledger.read_bytes()
    statuses = {line: released(line)["status"] for line in WRITES}
    assert statuses == dict.fromkeys(WRITES, "duplicate")
    assert released.ledger.read_bytes() == before


def test_a_key_is_refused_to_the_write_after_it(released):
    for number, line in enumerate(WRITES[1:], 1):
        command = line.rpartition(" ")[0]
        assert "different request" in released(command, f"k{number}", code=1)["error"], line


@pytest.mark.parametrize(
    ("key", "line"),
    [
        ("k3", "withdraw -c USD -a 5.51"),
        ("k10", "buy 600519 2 1400"),
        ("k10", "buy 600036 1 1400"),
        ("k10", "buy 600519 1 1400 --account Other"),
    ],
)
def test_a_key_is_refused_to_a_write_that_is_nearly_the_same(released, key, line):
    assert "different request" in released(line, "--idempotency-key", key, code=1)["error"]
