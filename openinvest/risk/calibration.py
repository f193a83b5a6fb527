"""Limits from random portfolios: warn and restrict where few sensible portfolios would be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from openinvest.calc.prices.staleness import is_stale
from openinvest.model.errors import InvestError
from openinvest.model.market import Floats, TradingSeries
from openinvest.model.messages import Flag, Message
from openinvest.risk.history import YEAR_DAYS, Levels, correlations, daily_returns, liquidity
from openinvest.risk.rules import RULES, Limit

CALIBRATED = (
    "max_single_weight", "max_hhi", "min_effective_n", "max_portfolio_volatility",
    "min_weighted_adv", "max_weighted_range_bps",
)  # fmt: skip
PERCENTILES = {"default": (80, 90), "conservative": (70, 80)}
"""Warn and restrict, counted from the good end."""
MAX_DRAWS = 5_000_000
_STEP_DAYS = 182
_MIN_SESSIONS = 120
_STALE_DAYS = 30
_CHUNK = 1_000_000


@dataclass(frozen=True, slots=True)
class Candidate:
    """A symbol that random portfolios may hold. `trading` is in the base currency."""

    symbol: str
    levels: Levels
    trading: TradingSeries | None = None


@dataclass(frozen=True, slots=True)
class Method:
    """How portfolios are drawn. Each safeguard can be switched off, to measure what it is worth."""

    n: int = 5
    samples: int = 5000
    seed: int = 0
    windows: int = 5
    strata: int = 3
    winsor: float = 0.05
    weight_cap: bool = True
    stress: bool = True
    max_drift: float | None = 0.25


@dataclass(frozen=True, slots=True)
class Change:
    """One limit. `measured` is before the stress check and the limit on drift.

    `stress_refused` is the share of random portfolios that `new` restricts in the most volatile
    window.
    """

    profile: str
    rule_id: str
    old: Limit
    new: Limit
    measured: Limit
    drift_limited: bool
    stress_refused: float


@dataclass(frozen=True, slots=True)
class Window:
    """The year to `end`. `volatility` is the median random portfolio's."""

    end: date
    symbols: tuple[str, ...]
    volatility: float
    most_volatile: bool


@dataclass(frozen=True, slots=True)
class _Year:
    end: int
    symbols: tuple[str, ...]
    covariance: Floats
    adv: Floats
    range_bps: Floats


def calibrate(
    candidates: Sequence[Candidate],
    as_of: date,
    today: Mapping[str, Mapping[str, Limit]],
    method: Method,
) -> tuple[list[Change], list[Window]]:
    """Work out new limits for each profile of `today`, and name the windows used.

    A rule that is switched off stays off. The same arguments give the same answer.
    """
    ends = [as_of.toordinal() - step * _STEP_DAYS for step in range(method.windows)]
    found = [_year(candidates, end, method.winsor) for end in ends]
    years = [year for year in found if len(year.symbols) >= method.n]
    if not years:
        raise _too_few_symbols(method.n, max(len(year.symbols) for year in found), as_of)
    changes: list[Change] = []
    windows: list[Window] = []
    for profile, limits in today.items():
        cap = 1.0
        if method.weight_cap:
            cap = limits["max_single_weight"].restrict or cap
        samples = [_sample(year, method, max(cap, 1 / method.n)) for year in years]
        typical = [float(np.median(each["max_portfolio_volatility"])) for each in samples]
        worst = int(np.argmax(typical))
        windows = windows or [
            Window(date.fromordinal(year.end), year.symbols, round(typical[i], 4), i == worst)
            for i, year in enumerate(years)
        ]
        for key in CALIBRATED:
            if limits[key] and samples[worst][key].size:
                values = [each[key] for each in samples if each[key].size]
                changes.append(
                    _change(profile, key, limits[key], values, samples[worst][key], method)
                )
    return changes, windows


def _too_few_symbols(needed: int, usable: int, as_of: date) -> InvestError:
    message = Message(
        "portfolios of {needed} need as many symbols with recent prices, not {usable}",
        needed=needed,
        usable=usable,
    )
    hint = Message(
        "Store {sessions} or more days of prices up to {day} for more symbols, "
        "lower {n}, or give an earlier {as_of}.",
        sessions=_MIN_SESSIONS,
        day=as_of,
        n=Flag("n"),
        as_of=Flag("as_of"),
    )
    return InvestError(message, hint)


def random_weights(rng: np.random.Generator, samples: int, n: int, cap: float) -> Floats:
    """Draw Dirichlet weights, with whatever is above `cap` shared among the rest of the row."""
    weights = rng.dirichlet(np.ones(n), samples)
    for _ in range(n):
        if (weights <= cap).all():
            break
        full = weights >= cap
        rest = np.where(full, 0, weights)
        room = 1 - cap * full.sum(axis=1, keepdims=True)
        rest_total = np.maximum(rest.sum(axis=1, keepdims=True), 1e-300)
        weights = np.where(full, cap, rest * room / rest_total)
    return weights


def random_picks(
    rng: np.random.Generator, samples: int, n: int, adv: Floats, strata: int
) -> np.ndarray:
    """Draw `n` different symbols a row, evenly from `strata` bands of liquidity."""
    keys = np.empty((samples, adv.size))
    thinnest_first = np.argsort(np.nan_to_num(adv), kind="stable")
    for band in np.array_split(thinnest_first, min(strata, adv.size)):
        ranks = rng.permuted(np.tile(np.arange(band.size), (samples, 1)), axis=1)
        keys[:, band] = (ranks + rng.random((samples, 1))) / band.size
    return np.argpartition(keys, n - 1, axis=1)[:, :n]


def _year(candidates: Sequence[Candidate], end: int, winsor: float) -> _Year:
    usable = []
    for each in candidates:
        levels = each.levels.year_to(end)
        recent = levels.days >= end - YEAR_DAYS
        if recent.sum() < _MIN_SESSIONS:
            continue
        last_priced = date.fromordinal(int(levels.days[-1]))
        if not is_stale(last_priced, date.fromordinal(end), _STALE_DAYS):
            usable.append((each, levels))
    volatility = _winsorised(np.array([levels.volatility for _, levels in usable], float), winsor)
    related = np.nan_to_num(correlations(daily_returns([levels for _, levels in usable])), nan=1.0)
    traded = np.array([liquidity(each.trading, end) for each, _ in usable], float).reshape(-1, 2)
    return _Year(
        end,
        tuple(each.symbol for each, _ in usable),
        related * np.outer(volatility, volatility),
        _winsorised(traded[:, 0], winsor),
        _winsorised(traded[:, 1], winsor),
    )


def _winsorised(values: Floats, tail: float) -> Floats:
    """Pull the extremes at each end in to the next value. Fewer than ten are left alone."""
    known = np.sort(values[np.isfinite(values)])
    cut = int(np.ceil(known.size * tail))
    if known.size < 10 or not cut:
        return values
    return np.asarray(np.clip(values, known[cut], known[-1 - cut]))


def _sample(year: _Year, method: Method, cap: float) -> dict[str, Floats]:
    """Measure each calibrated figure on random portfolios, leaving out those that lack it."""
    rng = np.random.default_rng(method.seed)
    size = len(year.symbols)
    step = max(_CHUNK // size, 1)
    parts = [
        _figures(year, method, cap, rng, min(step, method.samples - done))
        for done in range(0, method.samples, step)
    ]
    joined = {key: np.concatenate([part[key] for part in parts]) for key in CALIBRATED}
    return {key: values[np.isfinite(values)] for key, values in joined.items()}


def _figures(
    year: _Year, method: Method, cap: float, rng: np.random.Generator, count: int
) -> dict[str, Floats]:
    held = random_weights(rng, count, method.n, cap)
    weights = np.zeros((count, len(year.symbols)))
    np.put_along_axis(weights, random_picks(rng, count, method.n, year.adv, method.strata), held, 1)

    def average(figures: Floats) -> Floats:
        covered = weights @ np.isfinite(figures)
        return np.asarray(weights @ np.nan_to_num(figures) / np.where(covered > 0, covered, np.nan))

    hhi = (held**2).sum(axis=1)
    variance = ((weights @ year.covariance) * weights).sum(axis=1)
    return {
        "max_single_weight": held.max(axis=1),
        "max_hhi": hhi,
        "min_effective_n": 1 / hhi,
        "max_portfolio_volatility": np.sqrt(np.maximum(variance, 0)),
        "min_weighted_adv": average(year.adv),
        "max_weighted_range_bps": average(year.range_bps),
    }


def _change(
    profile: str, key: str, old: Limit, windows: list[Floats], stressed: Floats, method: Method
) -> Change:
    floor = RULES[key].is_floor
    ranks = list(PERCENTILES[profile])
    if floor:
        ranks = [100 - rank for rank in ranks]
    warn, restrict = np.median([np.percentile(each, ranks) for each in windows], axis=0).tolist()
    measured = Limit(_tidy(warn), _tidy(restrict))
    if method.stress:
        restrict = _looser(floor, restrict, float(np.median(stressed)))
    wanted = Limit(_tidy(warn), _tidy(restrict))
    warn, restrict = _within_drift(warn, restrict, old, floor, method.max_drift)
    restrict = _tidy(restrict)
    new = Limit(_tidy(warn), restrict)
    refused = stressed < restrict if floor else stressed > restrict + 1e-9
    return Change(profile, key, old, new, measured, new != wanted, round(float(refused.mean()), 4))


def _within_drift(
    warn: float, restrict: float, old: Limit, floor: bool, drift: float | None
) -> tuple[float, float]:
    """Hold each level near today's. A level that is new is held near the other one's."""

    def near(level: float, anchor: float | None) -> float:
        if drift is None or anchor is None:
            return level
        return min(max(level, anchor * (1 - drift)), anchor * (1 + drift))

    warn = near(warn, old.first)
    if old.restrict is None:
        return warn, _looser(floor, near(restrict, warn), warn, old.warn or warn)
    restrict = near(restrict, old.restrict)
    return _stricter(floor, warn, restrict), restrict


def _looser(floor: bool, *levels: float) -> float:
    if floor:
        return min(levels)
    return max(levels)


def _stricter(floor: bool, *levels: float) -> float:
    if floor:
        return max(levels)
    return min(levels)


def _tidy(level: float) -> float:
    return float(f"{level:.3g}")
