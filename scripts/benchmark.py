"""Time whole processes on generated homes, beside openinvest 0.67, hledger and an earlier release.

    python scripts/benchmark.py [--old OPENINVEST_0_67] [--released OPENINVEST] [--sizes usual]

The programs take turns, so that a busy machine slows all alike. docs/benchmarks.md has the method.
"""

import argparse
import os
import random
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path

OURS = str(Path(sys.executable).with_name("openinvest"))
GENERATOR = Path(__file__).with_name("benchmark_home.py")
SIZES = {"usual": (2000, 30, 10), "tenfold": (20_000, 100, 20), "huge": (200_000, 100, 20)}
ROWS = ["help", "status", "buy", "import", "servers"]
BUY = ["buy", "--symbol", "SYN001", "--units", "1", "--price", "10"]
DEPOSIT = ["deposit", "--currency", "USD", "--amount", "1"]
STORE = Path("db", "market_data.db")
SETTLING_SECONDS = 2.1  # no answer is kept until the price store is two seconds old
QUIET = subprocess.DEVNULL


def nothing() -> None:
    """Leave the home as it is."""


@dataclass(frozen=True)
class Run:
    """A command to time, with the untimed step that comes before it each time."""

    label: str
    command: list[str]
    home: Path
    before: Callable[[], object] = nothing


def environment(home: Path) -> dict[str, str]:
    env = {key: value for key, value in os.environ.items() if not key.startswith("INVEST_")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    return env | {"INVEST_HOME": str(home), "INVEST_OFFLINE": "1"}


def timed(run: Run) -> tuple[float, float]:
    """Run a command once. Give its seconds, and its peak MiB."""
    run.before()
    start = time.perf_counter()
    process = subprocess.Popen(run.command, env=environment(run.home), stdout=QUIET, stderr=QUIET)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(run.command)} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def compare(title: str, ours: list[Run], others: list[Run], times: int) -> None:
    """Print each run's medians, and how many times faster each of ours is than the others."""
    print(f"\n{title}", flush=True)
    results: dict[str, list[tuple[float, float]]] = {run.label: [] for run in ours + others}
    for _ in range(times):
        for run in ours + others:
            results[run.label].append(timed(run))
    seconds = {label: statistics.median(s for s, _ in own) for label, own in results.items()}
    for run in ours + others:
        memory = statistics.median(peak for _, peak in results[run.label])
        line = f"  {run.label:<28} {seconds[run.label]:7.2f} s {memory:6.0f} MiB"
        if run in ours:
            for other in others:
                line += f" {seconds[other.label] / seconds[run.label]:6.1f}x {other.label}"
        print(line, flush=True)


@cache
def generated(tool: Path, folder: Path, size: str) -> Path:
    """Make the home of a size, with its journal beside it. Commands run only on its copies."""
    rows, symbols, years = SIZES[size]
    home = folder / size
    flags = [f"--rows={rows}", f"--symbols={symbols}", f"--years={years}"]
    subprocess.run([sys.executable, tool, home, *flags, f"--hledger={home}.journal"], check=True)
    return home


def copy_of(home: Path, purpose: str) -> Path:
    return shutil.copytree(home, home.with_name(f"{home.name}, {purpose}"))


def used_copy_of(home: Path, purpose: str, program: str = OURS) -> Path:
    """Copy a home, and run the first `status` in it, which packs a large price store."""
    copy = copy_of(home, purpose)
    timed(Run("", [program, "status"], copy))
    time.sleep(SETTLING_SECONDS)
    return copy


def reset_db(home: Path, original: Path) -> None:
    """Put db/ back as it was generated: prices, and nothing derived from them or the ledger."""
    shutil.rmtree(home / "db")
    shutil.copytree(original / "db", home / "db")
    os.sync()  # or the run would wait for this copy to reach the disk


def write_to(home: Path) -> None:
    """Book a deposit, so that whatever was kept of the ledger or of an answer is stale."""
    timed(Run("", [OURS, *DEPOSIT], home))


def mark_fresh(home: Path) -> None:
    """Tell 0.67 that it has just fetched every price."""
    with closing(sqlite3.connect(home / STORE)) as db, db:
        symbols = {row[0] for row in db.execute("SELECT DISTINCT symbol FROM daily_prices")}
        rows = [(symbol, time.time()) for symbol in symbols | {"GC=F", "^VIX", "^TNX"}]
        db.executemany("INSERT OR REPLACE INTO fetch_log VALUES (?, ?)", rows)


def old_runs(old: Path | None, home: Path, arguments: list[str]) -> list[Run]:
    """Give 0.67's run of a command, with no network, if 0.67 is given."""
    if not old:
        return []
    copy = copy_of(home, f"{arguments[0]} in 0.67")
    command = ["unshare", "-n", str(old), *arguments]
    return [Run("0.67", command, copy, partial(mark_fresh, copy))]


def time_command(
    home: Path, old: Path | None, released: Path | None, arguments: list[str], times: int
) -> None:
    name = arguments[0]
    ours = Run("ours", [OURS, *arguments], used_copy_of(home, name))
    others = old_runs(old, home, arguments)
    if released:
        copy = used_copy_of(home, f"{name} as released", str(released))
        others.append(Run("released", [str(released), *arguments], copy))
    compare(f"{name}, {home.name}", [ours], others, times)


def time_status(home: Path, old: Path | None, released: Path | None, times: int) -> None:
    command = [OURS, "status"]
    cold = copy_of(home, "cold")
    written = used_copy_of(home, "written")
    repeated = Run("repeated", command, used_copy_of(home, "repeated"))
    timed(repeated)
    ours = [
        repeated,
        Run("after a write", command, written, partial(write_to, written)),
        Run("cold", command, cold, partial(reset_db, cold, home)),
    ]
    others = []
    if home.name != "huge":
        others += old_runs(old, home, ["status"])
    if released:
        theirs = copy_of(home, "cold as released")
        reset = partial(reset_db, theirs, home)
        others.append(Run("released, cold", [str(released), "status"], theirs, reset))
    if home.name == "usual" and shutil.which("hledger"):
        others.append(Run("hledger", ["hledger", "-f", f"{home}.journal", "bal", "-V"], home))
    compare(f"status, {home.name}", ours, others, times)


def write_statement(path: Path, rows: int) -> None:
    """Write five rows a day up to yesterday: a deposit, then buys, sales and dividends.

    The figures are drawn from a fixed seed, and few of them recur.
    """
    chance = random.Random(1)
    first = date.today() - timedelta(rows // 5 + 1)  # noqa: DTZ011
    cents = {f"S{number}": chance.randint(500, 30_000) for number in range(80)}
    held = dict.fromkeys(cents, 0)
    lines = ["date,action,symbol,units,price,fee,amount,currency"]
    for number in range(rows):
        day = first + timedelta(number // 5)
        symbol = chance.choice(list(cents))
        cents[symbol] = round(cents[symbol] * chance.uniform(0.97, 1.03))
        price_and_fee = f"{cents[symbol] / 100:.2f},{chance.uniform(0, 10):.2f}"
        draw = chance.random()
        if number % 5 == 0:
            cells = f"deposit,,,,,{chance.uniform(10_000, 30_000):.2f}"
        elif held[symbol] and draw < 0.15:
            cells = f"dividend,{symbol},,,,{chance.uniform(1, 300):.2f}"
        elif held[symbol] and draw < 0.4:
            units = chance.randint(1, min(held[symbol], 100))
            held[symbol] -= units
            cells = f"sell,{symbol},{units},{price_and_fee},"
        else:
            units = chance.randint(1, 100)
            held[symbol] += units
            cells = f"buy,{symbol},{units},{price_and_fee},"
        lines.append(f"{day},{cells},USD")
    path.write_text("\n".join(lines))


def import_run(label: str, program: str, statement: Path) -> Run:
    home = statement.with_name(f"import by {label}")

    def empty_home() -> None:
        shutil.rmtree(home, ignore_errors=True)
        timed(Run("", [program, "init"], home))

    return Run(label, [program, "import", str(statement), "--commit"], home, empty_home)


def time_import(folder: Path, released: Path | None, rows: int, times: int) -> None:
    statement = folder / "rows.csv"
    write_statement(statement, rows)
    ours = import_run("ours", OURS, statement)
    others = []
    if released:
        others.append(import_run("released", str(released), statement))
    compare(f"import --commit, {rows:,} rows", [ours], others, times)


def time_requests(label: str, request: Callable[[], object], home: Path, times: int) -> None:
    """Print the median time of a request to a server, after one that is not timed."""
    request()
    for case, before in [("repeated", nothing), ("after a write", partial(write_to, home))]:
        seconds = []
        for _ in range(times):
            before()
            start = time.perf_counter()
            request()
            seconds.append(time.perf_counter() - start)
        print(f"  {f'{label}, {case}':<28} {statistics.median(seconds):7.3f} s", flush=True)


def time_mcp(home: Path, times: int) -> None:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=OURS, args=["mcp"], env=environment(home))
    with start_blocking_portal() as loop, loop.wrap_async_context_manager(Client(server)) as client:

        def call_status() -> None:
            result = loop.call(client.call_tool, "status", {})
            if result.is_error:
                raise SystemExit(f"status over MCP failed: {result.content}")

        time_requests("MCP status", call_status, home, times)


def time_overview(home: Path, times: int) -> None:
    import httpx

    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [OURS, "serve", "--port", str(port)]
    patient = httpx.HTTPTransport(retries=7)  # until the server listens
    with (
        subprocess.Popen(command, env=environment(home), stdout=QUIET, stderr=QUIET) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=60) as web,
    ):
        try:
            time_requests("Overview", lambda: web.get("/").raise_for_status(), home, times)
        finally:
            server.terminate()


def time_servers(home: Path, times: int) -> None:
    print(f"\nrunning servers, {home.name}", flush=True)
    copy = used_copy_of(home, "served")
    time_mcp(copy, times)
    time_overview(copy, times)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--old", type=Path, help="the openinvest command of version 0.67.0")
    add("--released", type=Path, help="the openinvest command of an earlier release")
    add("--only", nargs="+", choices=ROWS, default=ROWS, help="what to time")
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="the homes for `status`")
    add("--runs", type=int, default=5, help="runs of each command on the usual home")
    add("--long-runs", type=int, default=3, help="at most so many on larger homes, and of imports")
    add("--import-rows", type=int, default=20_000, help="rows of the file to import")
    add("--make-home", type=Path, default=GENERATOR, help="another home generator")
    given = parser.parse_args()
    if min(given.runs, given.long_runs, given.import_rows) < 1:
        parser.error("--runs, --long-runs and --import-rows must be at least 1")
    return given


def main() -> None:
    given = parse_arguments()
    few = min(given.runs, given.long_runs)
    with tempfile.TemporaryDirectory() as name:
        home = partial(generated, given.make_home, Path(name))
        if "help" in given.only:
            time_command(home("usual"), given.old, given.released, ["--help"], given.runs)
        if "status" in given.only:
            for size in dict.fromkeys(given.sizes):
                times = given.runs if size == "usual" else few
                time_status(home(size), given.old, given.released, times)
        if "buy" in given.only:
            time_command(home("usual"), given.old, given.released, BUY, given.runs)
        if "import" in given.only:
            time_import(Path(name), given.released, given.import_rows, few)
        if "servers" in given.only:
            time_servers(home("usual"), given.runs)


if __name__ == "__main__":
    main()
