"""Time `risk calibrate`, and measure how much steadier its limits are than the plain method's.

    python scripts/benchmark_calibration.py FOLDER

FOLDER holds one Yahoo-shaped CSV file of prices in USD for each symbol, named SYMBOL.csv.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from openinvest.risk.calibration import Candidate, Method, calibrate
from openinvest.risk.history import Levels
from openinvest.risk.rules import default_limits
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.limits.calibrating import stored_candidates
from openinvest.services.pricing.importing import import_prices

RUNS = 5
QUARTERS = 12
METHODS = {
    "plain": Method(windows=1, strata=1, winsor=0, weight_cap=False, stress=False, max_drift=None),
    "robust, no drift limit": Method(max_drift=None),
    "robust": Method(),
}
TODAY = {"default": default_limits()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("*.csv"))
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(home, offline=True, env={})
        workspace.home.memory.mkdir()
        workspace.home.user.write_text("---\nbase_currency: USD\n---\n")
        workspace.home.portfolio.write_text("---\ncash: {}\nholdings: []\n---\n")
        for file in files:
            import_prices(workspace, file, file.stem, currency="USD")
        account = PortfolioManager(workspace).read()
        candidates = stored_candidates(account, account.market.symbols())
        last = date.fromordinal(int(max(each.levels.days[-1] for each in candidates)))
        print(f"{len(candidates)} symbols up to {last}; median of {RUNS} runs, 5,000 portfolios")
        _time(home, candidates, last)
    _steadiness(candidates, last)


def _time(home: str, candidates: Sequence[Candidate], last: date) -> None:
    command = [sys.executable, "-m", "openinvest", "--home", home, "--offline"]
    command += ["risk", "calibrate", "--as-of", str(last)]
    both = TODAY | {"conservative": default_limits("conservative")}
    timed: dict[str, Callable[[], object]] = {
        "whole command": lambda: subprocess.run(command, check=True, capture_output=True),
        "simulation alone": lambda: calibrate(candidates, last, both, Method()),
    }
    for label, run in timed.items():
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            run()
            seconds.append(time.perf_counter() - start)
        print(f"  {label:<18} {statistics.median(seconds):.2f} s")


def _steadiness(candidates: Sequence[Candidate], last: date) -> None:
    days = [last - timedelta(days=91 * back) for back in reversed(range(QUARTERS))]
    spoilt = [_with_bad_tick(candidates[0]), *candidates[1:]]
    print(f"\nThe volatility limit (restrict) at {QUARTERS} dates, a quarter apart, from {days[0]}")
    print(f"  {'':<24}{'lowest':>8}{'highest':>9}{'largest step':>14}{'one bad price':>15}")
    for name, method in METHODS.items():
        levels = [_limit(candidates, day, method) for day in days]
        step = max(abs(after / before - 1) for before, after in pairwise(levels))
        shift = _limit(spoilt, last, method) / levels[-1] - 1
        print(f"  {name:<24}{min(levels):>8.1%}{max(levels):>9.1%}{step:>14.0%}{shift:>+15.0%}")


def _limit(candidates: Sequence[Candidate], day: date, method: Method) -> float:
    changes, _ = calibrate(candidates, day, TODAY, method)
    return next(c.new.restrict or 0 for c in changes if c.rule_id == "max_portfolio_volatility")


def _with_bad_tick(candidate: Candidate) -> Candidate:
    """One recent close in cents rather than dollars."""
    values = candidate.levels.values.copy()
    values[-20] *= 100
    return replace(candidate, levels=Levels(candidate.levels.days, values))


if __name__ == "__main__":
    main()
