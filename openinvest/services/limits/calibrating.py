"""Calibrating rules.yaml on the stored symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from openinvest.memory.preferences.rules_file import load_rules, save_limits
from openinvest.model.errors import InvestError, Problem
from openinvest.model.symbols import parse_symbol
from openinvest.risk.calibration import (
    MAX_DRAWS,
    PERCENTILES,
    Candidate,
    Change,
    Method,
    Window,
    calibrate,
)
from openinvest.risk.spelling import listing
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.risk_inputs import levels_of
from openinvest.services.books.workspace import Workspace

_MIN_SAMPLES = 100


@dataclass(frozen=True, slots=True)
class LimitCalibration:
    """`changes` has the old beside the new for each profile and rule."""

    as_of: date
    base_currency: str
    n: int
    samples: int
    seed: int
    written: bool
    changes: list[Change]
    windows: list[Window]
    problems: list[Problem]


def calibrate_rules(
    workspace: Workspace,
    as_of: date | str | None = None,
    *,
    n: int = 5,
    samples: int = 5000,
    seed: int = 0,
    symbols: Sequence[str] = (),
    max_drift: float = 0.25,
    write: bool = False,
) -> LimitCalibration:
    """Propose limits from stored prices, and with `write` put them in rules.yaml.

    `symbols` defaults to every stored one but exchange rates and indices.
    """
    method = _method(n, samples, seed, max_drift)
    portfolio = PortfolioManager(workspace).read(as_of)
    path = workspace.home.rules
    today = {profile: load_rules(path, profile).limits for profile in PERCENTILES}
    names = sorted({listing(parse_symbol(each)) for each in symbols}) or [
        each for each in portfolio.market.symbols() if not each.endswith("=X") and each[0] != "^"
    ]
    changes, windows = calibrate(stored_candidates(portfolio, names), portfolio.day, today, method)
    if write:
        new = {p: {c.rule_id: c.new for c in changes if c.profile == p} for p in PERCENTILES}
        save_limits(path, new)
    problems = [*_shortfalls(names, windows, method), *portfolio.problems]
    if (active := load_rules(path).profile) not in PERCENTILES:
        message = f"the profile in force, {active}, changes only where it follows default"
        problems.append(Problem("own_profile", message))
    return LimitCalibration(
        portfolio.day, portfolio.base, method.n, samples, seed, write, changes, windows, problems
    )


def _method(n: int, samples: int, seed: int, max_drift: float) -> Method:
    for wrong, message in (
        (n < 2, "--n must be 2 or more"),
        (samples < _MIN_SAMPLES, f"--samples must be {_MIN_SAMPLES} or more"),
        (n * samples > MAX_DRAWS, f"--n times --samples must be at most {MAX_DRAWS:,}"),
        (seed < 0, "--seed must be zero or more"),
        (not 0 <= max_drift < 1, "--max-drift must be a fraction below 1"),
    ):
        if wrong:
            raise InvestError(message, "See `openinvest risk calibrate --help`.")
    return Method(n=n, samples=samples, seed=seed, max_drift=max_drift)


def stored_candidates(portfolio: Portfolio, symbols: Sequence[str]) -> list[Candidate]:
    """Each symbol's total returns and trading, in the base currency."""
    quotes = portfolio.quotes
    found = []
    for symbol in symbols:
        stored = quotes.stored(symbol)
        trading = portfolio.market.trading(stored.symbol) if stored else None
        if trading:
            rates = quotes.rates(quotes.quote_currency(symbol)).at(trading.days)
            trading = replace(trading, traded_value=trading.traded_value * rates)
        found.append(Candidate(symbol, levels_of(quotes, symbol), trading))
    return found


def _shortfalls(names: Sequence[str], windows: list[Window], method: Method) -> Iterator[Problem]:
    used = {symbol for window in windows for symbol in window.symbols}
    if left_out := [name for name in names if name not in used]:
        message = f"left out for want of recent prices or a rate: {', '.join(left_out)}"
        yield Problem("short_history", message)
    if len(windows) < method.windows:
        message = f"only {len(windows)} of {method.windows} windows have enough symbols"
        yield Problem("few_windows", message, "Three years of prices fill them all.")
