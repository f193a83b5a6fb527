"""Kill busy writers at random moments, and check after each kill that the books lost nothing.

    python scripts/torture.py [--kills 1000] [--seed 1]

Two writers share a home. Each books deposits, gated buys and two-row reinvestments under numbered
keys, and reports each one once it is acknowledged. After both are killed:

- every acknowledged write is in the books;
- repeating the write that was under way books it at most once;
- the cash and units are exactly what those keys add up to;
- portfolio.md and the ledger agree, with nothing unreadable.

It needs fork(), so it runs on Linux and macOS.
"""

import argparse
import os
import random
import select
import signal
import tempfile
import time
from collections import Counter
from decimal import Decimal
from itertools import count
from pathlib import Path

from openinvest.model.options import WriteOptions
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import cash, payments, trading
from openinvest.services.upkeep.setup import init

KILLS_A_HOME = 10
WRITERS = 2
OPENING_CASH, OPENING_UNITS = Decimal(1_000_000), Decimal(1)
EFFECTS = [(Decimal("10.01"), 0), (Decimal(-20), 2), (Decimal(0), 3)]
"""What the writes do to cash and units, by their number modulo three."""


def write(workspace: Workspace, writer: int, number: int) -> str:
    options = WriteOptions(idempotency_key=f"{writer}-{number}")
    if number % 3 == 0:
        return cash.deposit(workspace, "USD", "10.01", options).status
    if number % 3 == 1:
        return trading.buy(workspace, trading.BuyRequest("X", 2, 10), options).status
    return payments.record_dividend(workspace, 30, "USD", "X", options, reinvest_price=10).status


def start_writer(workspace: Workspace, writer: int, first: int) -> tuple[int, int]:
    """Its process id, and a pipe that gets one byte for each acknowledged write."""
    reading, writing = os.pipe()
    if pid := os.fork():
        os.close(writing)
        return pid, reading
    try:
        for number in count(first):
            os.write(writing, b"." if write(workspace, writer, number) == "ok" else b"!")
    finally:
        os._exit(1)


def new_home(folder: Path) -> Workspace:
    init(Workspace(folder, env={}), base_currency="USD", benchmark="none")
    workspace = Workspace(folder, offline=True, env={})
    cash.deposit(workspace, "USD", OPENING_CASH)
    trading.buy(workspace, trading.BuyRequest("X", 1, 10, "USD", existing_position=True))
    return workspace


def kill_round(workspace: Workspace, done: list[int], delay: float, seen: Counter[str]) -> None:
    """Run the writers for `delay` seconds after their first write, kill them, and check."""
    writers = [start_writer(workspace, writer, first) for writer, first in enumerate(done)]
    select.select([pipe for _, pipe in writers], [], [])
    time.sleep(delay)
    for pid, _ in writers:
        os.kill(pid, signal.SIGKILL)
    for writer, (pid, pipe) in enumerate(writers):
        require(os.WIFSIGNALED(os.waitpid(pid, 0)[1]), "a writer failed before it was killed")
        with os.fdopen(pipe, "rb") as rest:
            report = rest.read()
        require(b"!" not in report, "a new write was not booked")
        done[writer] += len(report)
    books = PortfolioManager(workspace).read().books
    keys = Counter(a.details.get("idempotency_key") for a in books.ledger.activities)
    require(not (books.conflict or books.edits or books.ledger.unreadable), "the files disagree")
    seen["kills that left portfolio.md behind the ledger"] += books.behind
    for writer, acknowledged in enumerate(done):
        require(all(keys[f"{writer}-{n}"] == 1 for n in range(acknowledged)), "a write was lost")
        expected = "duplicate" if keys[f"{writer}-{acknowledged}"] else "ok"
        require(write(workspace, writer, acknowledged) == expected, "a retry went wrong")
        seen["unacknowledged writes found whole"] += expected == "duplicate"
        done[writer] += 1
    effects = [EFFECTS[number % 3] for total in done for number in range(total)]
    books = PortfolioManager(workspace).read().books
    shown = books.snapshot.cash["USD"], books.snapshot.holdings[0].units
    expected_sums = (
        OPENING_CASH + sum(e[0] for e in effects),
        OPENING_UNITS + sum(e[1] for e in effects),
    )
    require(shown == expected_sums and not (books.edits or books.behind), "the balances are wrong")


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {fault}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    dice, seen = random.Random(given.seed), Counter[str]()
    while seen["kills"] < given.kills:
        with tempfile.TemporaryDirectory() as folder:
            workspace, done = new_home(Path(folder)), [0] * WRITERS
            for _ in range(min(KILLS_A_HOME, given.kills - seen["kills"])):
                kill_round(workspace, done, dice.uniform(0, 0.04), seen)
                seen["kills"] += 1
            seen["writes"] += sum(done)
    for label, number in seen.items():
        print(f"{number:6} {label}")
    print("Nothing was lost or booked twice.")


if __name__ == "__main__":
    main()
