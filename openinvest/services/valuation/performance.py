"""`performance`: the account's returns, from the price store alone."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from openinvest.calc.valuation.nav import NavHistory
from openinvest.calc.valuation.returns import Benchmark, against_benchmark, money_weighted, percent
from openinvest.calc.valuation.track import DAYS_A_YEAR, Drawdown, Track
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import ZERO, Number, parse_positive, rounded
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.breakdown import Breakdown, breakdown


@dataclass(frozen=True, slots=True)
class DataQuality:
    """What the returns rest on. `unreconciled` is what portfolio.md holds beyond the ledger."""

    days: int = 0
    filled_days: int = 0
    events: int = 0
    skipped_events: int = 0
    unconverted_flows: int = 0
    cost_fallback: list[str] = field(default_factory=list)
    unvalued: list[str] = field(default_factory=list)
    unreconciled: dict[str, dict[str, Decimal]] = field(default_factory=dict)
    income_in_adjusted_price: dict[str, int] = field(default_factory=dict)
    price_basis_gaps: list[str] = field(default_factory=list)
    benchmark_unavailable: dict[str, str] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Performance:
    """Returns are in percent. `twr_all` and all below it cover `since` to `as_of`.

    With `status` `insufficient_history`, `reason` says why and some figures are None.
    """

    status: str = "ok"
    reason: str | None = None
    message: str | None = None
    base_currency: str
    since: date | None = None
    as_of: date
    complete: bool = True
    nav: Decimal
    twr_30d: float | None = None
    twr_ytd: float | None = None
    twr_all: float | None = None
    xirr: float | None = None
    xirr_note: str | None = None
    xirr_roots: tuple[float, ...] = ()
    max_drawdown: Drawdown | None = None
    volatility_annual: float | None = None
    opening_nav: Decimal = ZERO
    net_flows: Decimal = ZERO
    gain: Decimal = ZERO
    benchmark: Benchmark | None = None
    price_basis: dict[str, str] = field(default_factory=dict)
    data_quality: DataQuality = field(default_factory=DataQuality)
    by: str | None = None
    breakdown: list[Breakdown] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    track: Track | None = field(default=None, repr=False, compare=False)


def performance(
    workspace: Workspace,
    *,
    start: date | str | None = None,
    end: date | str | None = None,
    year_days: Number = DAYS_A_YEAR,
    by: str | None = None,
) -> Performance:
    """Returns from the close before `start` to the close of `end`; `by` holding, month or year."""
    portfolio = PortfolioManager(workspace).read(end and min(parse_day(end), workspace.today()))
    first = None if start is None else workspace.day(start, "start date")
    if first and first > portfolio.day:
        raise InvestError(f"the period starts on {first}, after it ends", "Swap --from and --to.")
    year = float(parse_positive(year_days, "--year-days"))
    if not 360 <= year <= 366:
        raise InvestError(f"a year of {year_days} days is not one in use", "Use 365 or 365.25.")
    return performance_of(portfolio, start=first, year_days=year, by=by)


def performance_of(
    portfolio: Portfolio,
    *,
    start: date | None = None,
    year_days: float = DAYS_A_YEAR,
    by: str | None = None,
) -> Performance:
    """As `performance`, for an account that is already loaded."""
    nav = portfolio.nav
    today = portfolio.day
    problems = valuation_problems(portfolio)
    blank = Performance(
        base_currency=portfolio.base,
        as_of=today,
        nav=rounded(portfolio.appraise().total),
        complete=is_complete(problems),
        problems=problems,
    )
    if nav is None:
        return _too_short(blank, "no_ledger", "Nothing has been recorded yet.")
    whole = nav.track
    start = start if start and start > whole.day(0) else None
    track = whole.between(start, today)
    xirr = money_weighted(track, year_days)
    volatility = track.volatility()
    benchmark, unavailable = _benchmark(portfolio, track, start, year_days)
    opening = rounded(float(track.values[0]) if start else nav.opening)
    paid_in = rounded(float(track.net_flows.sum()))
    month_ago = today - timedelta(days=30)
    result = replace(
        blank,
        since=start or whole.day(0),
        complete=blank.complete and not nav.unvalued,
        twr_30d=percent(whole.twr(month_ago)) if whole.day(0) <= month_ago else None,
        twr_ytd=percent(whole.twr(date(today.year - 1, 12, 31))),
        twr_all=percent(track.twr()),
        xirr=xirr.rate,
        xirr_note=xirr.note,
        xirr_roots=xirr.roots,
        max_drawdown=track.drawdown(),
        volatility_annual=None if volatility is None else percent(volatility),
        opening_nav=opening,
        net_flows=paid_in - opening,
        gain=blank.nav - paid_in,
        benchmark=benchmark,
        price_basis=_price_basis(portfolio, nav),
        data_quality=_data_quality(portfolio, nav, track, unavailable),
        by=by,
        breakdown=breakdown(portfolio, by, start, year_days) if by else [],
        problems=problems + _history_problems(portfolio, nav, unavailable),
        track=track,
    )
    if len(track.days) < 2:
        return _too_short(result, "fewer_than_2_valuation_days", "There is only one day so far.")
    return result


def _too_short(result: Performance, reason: str, message: str) -> Performance:
    return replace(result, status="insufficient_history", reason=reason, message=message)


def _benchmark(
    portfolio: Portfolio, track: Track, start: date | None, year_days: float
) -> tuple[Benchmark | None, dict[str, str] | None]:
    symbol = portfolio.settings.benchmark_symbol
    if not symbol:
        return None, None
    levels = portfolio.quotes.total_returns(symbol)
    if levels.on(track.day(0)) is not None:
        window = "period" if start else "since_inception"
        return against_benchmark(track, symbol, levels, window, year_days), None
    reason = "no_rate" if portfolio.quotes.stored(symbol) else "no_data"
    return None, {"symbol": symbol, "reason": "starts_after_inception" if len(levels) else reason}


def _price_basis(portfolio: Portfolio, nav: NavHistory) -> dict[str, str]:
    bases = {symbol: portfolio.quotes.prices(symbol).basis for symbol in nav.held}
    return {symbol: basis for symbol, basis in bases.items() if basis}


def _data_quality(
    portfolio: Portfolio, nav: NavHistory, track: Track, unavailable: dict[str, str] | None
) -> DataQuality:
    edits = {id(a) for a in portfolio.books.edits}
    unreconciled: dict[str, Any] = {"units": {}, "cash": {}}
    for entry in portfolio.entries if edits else ():
        a = entry.activity
        effect = entry.units_effect if a.symbol else entry.cash_effect
        if id(a) in edits and effect:
            unreconciled["units" if a.symbol else "cash"][a.symbol or a.currency] = effect
    booked = (entry.activity for entry in portfolio.entries if id(entry.activity) not in edits)
    bases = _price_basis(portfolio, nav)
    return DataQuality(
        days=int(track.trading.sum()),
        filled_days=nav.filled_days,
        events=sum(a.action not in BALANCES or _is_event(a) for a in booked),
        skipped_events=len(portfolio.books.ledger.unreadable),
        unconverted_flows=nav.unconverted_flows,
        cost_fallback=nav.cost_fallback,
        unvalued=nav.unvalued,
        unreconciled=unreconciled,
        income_in_adjusted_price=dict(nav.income_in_price),
        price_basis_gaps=[symbol for symbol, basis in bases.items() if basis == "adjusted"],
        benchmark_unavailable=unavailable,
    )


def _is_event(stated: Activity) -> bool:
    return stated.action is Action.CORRECTION and stated.balance is not None


def _history_problems(
    portfolio: Portfolio, nav: NavHistory, unavailable: dict[str, str] | None
) -> list[Problem]:
    """What was missing on earlier days, though not on the last."""
    appraisal = portfolio.appraise()
    refresh = "Run `openinvest prices refresh`."
    named = {*appraisal.unpriced, *appraisal.missing_rates}
    named |= {each.symbol for each in appraisal.holdings if each.value_base is None}
    found = []
    if names := [name for name in nav.unvalued if name not in named]:
        message = f"{', '.join(names)} could not be valued on some days, which returns leave out"
        found.append(Problem("missing_history", message, refresh))
    if names := [name for name in nav.cost_fallback if name not in named]:
        message = f"{', '.join(names)} had no price on some days, so its last trade's was used"
        found.append(Problem("missing_history", message, refresh))
    if nav.income_in_price:
        message = f"Income on {', '.join(nav.income_in_price)} is counted in its adjusted closes"
        found.append(Problem("adjusted_prices", message, "Run `openinvest backfill_raw_close`."))
    symbol = portfolio.settings.benchmark_symbol
    if unavailable:
        message = f"The benchmark {symbol} is left out: {unavailable['reason'].replace('_', ' ')}"
        found.append(Problem("no_benchmark", message, refresh, symbol=symbol))
    elif symbol and (last := portfolio.quotes.total_returns(symbol).dated_on(portfolio.day)):
        stale = (portfolio.day - last).days > portfolio.settings.price_stale_days
        message = f"The benchmark {symbol}'s last price is from {last}"
        found += [Problem("stale_benchmark", message, refresh, symbol=symbol)] if stale else []
    return found
