"""Calibrating rules.yaml on the stored symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from openinvest.memory.preferences.rules_file import load_rules, save_limits
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Flag, Message, listed
from openinvest.risk.calibration import (
    MAX_DRAWS,
    PERCENTILES,
    Candidate,
    Change,
    Method,
    Window,
    calibrate,
)
from openinvest.risk.rules import Limit
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.risk_inputs import levels_of
from openinvest.services.books.symbols import symbols_of
from openinvest.services.books.workspace import Workspace

_MIN_SAMPLES = 100


@dataclass(frozen=True, slots=True)
class LimitCalibration:
    """The limits proposed. `changes` has the old beside the new for each profile and rule."""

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
    names = sorted(set(map(symbols_of(portfolio).resolve, symbols)))
    if not names:
        stored = portfolio.market.symbols()
        names = [each for each in stored if not each.endswith("=X") and not each.startswith("^")]
    changes, windows = calibrate(stored_candidates(portfolio, names), portfolio.day, today, method)
    if write:
        new: dict[str, dict[str, Limit]] = {profile: {} for profile in PERCENTILES}
        for change in changes:
            new[change.profile][change.rule_id] = change.new
        save_limits(path, new)
    problems = [*_shortfalls(names, windows, method), *portfolio.problems]
    if (active := load_rules(path).profile) not in PERCENTILES:
        message = Message(
            "the profile in force, {profile}, changes only where it follows default", profile=active
        )
        problems.append(Problem("own_profile", message))
    return LimitCalibration(
        portfolio.day, portfolio.base, method.n, samples, seed, write, changes, windows, problems
    )


def _method(n: int, samples: int, seed: int, max_drift: float) -> Method:
    if n < 2:
        message = Message("{flag} must be {least} or more", flag=Flag("n"), least=2)
    elif samples < _MIN_SAMPLES:
        message = Message(
            "{flag} must be {least} or more", flag=Flag("samples"), least=_MIN_SAMPLES
        )
    elif n * samples > MAX_DRAWS:
        message = Message(
            "{n} times {samples} must be at most {most:,}",
            n=Flag("n"),
            samples=Flag("samples"),
            most=MAX_DRAWS,
        )
    elif seed < 0:
        message = Message("{flag} must be zero or more", flag=Flag("seed"))
    elif not 0 <= max_drift < 1:
        message = Message("{flag} must be a fraction below 1", flag=Flag("max_drift"))
    else:
        return Method(n=n, samples=samples, seed=seed, max_drift=max_drift)
    raise InvestError(
        message, Message("See {command}.", command=Command("risk calibrate", help=True))
    )


def stored_candidates(portfolio: Portfolio, symbols: Sequence[str]) -> list[Candidate]:
    """Read each symbol's total returns and trading, in the base currency."""
    quotes = portfolio.quotes
    found = []
    for symbol in symbols:
        trading = None
        if stored := quotes.stored(symbol):
            trading = portfolio.market.trading(stored.symbol)
        if trading:
            rates = quotes.rates(quotes.quote_currency(symbol)).at(trading.days)
            trading = replace(trading, traded_value=trading.traded_value * rates)
        found.append(Candidate(symbol, levels_of(quotes, symbol), trading))
    return found


def _shortfalls(names: Sequence[str], windows: list[Window], method: Method) -> Iterator[Problem]:
    used = {symbol for window in windows for symbol in window.symbols}
    if left_out := [name for name in names if name not in used]:
        message = Message(
            "left out for want of recent prices or a rate: {symbols}", symbols=listed(left_out)
        )
        yield Problem("short_history", message)
    if len(windows) < method.windows:
        message = Message(
            "only {filled} of {wanted} windows have enough symbols",
            filled=len(windows),
            wanted=method.windows,
        )
        yield Problem("few_windows", message, Message("Three years of prices fill them all."))
