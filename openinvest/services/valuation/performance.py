"""`performance`: the account's returns, from the price store alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal

from openinvest.calc.events.open_contracts import not_valued, noted_contracts
from openinvest.calc.ledger.replay import ON_MARGIN
from openinvest.calc.valuation.nav import NavHistory
from openinvest.calc.valuation.returns import Benchmark, against_benchmark, money_weighted, percent
from openinvest.calc.valuation.totals import total_assets
from openinvest.calc.valuation.track import DAYS_A_YEAR, Drawdown, Track
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.dates import parse_day, require_in_order
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Counted, Flag, Message, listed
from openinvest.model.money import ZERO, Number, known_total, parse_positive, round_cash
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.breakdown import Breakdown, breakdown, opening_value

_REFRESH = Message("Run {command}.", command=Command("prices refresh"))
_NO_BENCHMARK = {
    "no_rate": Message("no rate"),
    "no_data": Message("no data"),
    "starts_after_inception": Message("starts after inception"),
}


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
    """The portfolio's returns, in percent. `twr_all` and all below it cover `since` to `as_of`.

    `nav`, `gain` and the returns are None if nothing that is held can be valued, and `net_flows` if
    nothing that came in or went out can be.
    With `status` `insufficient_history`, `reason` says why and some figures are None.
    `scope` names the accounts measured, and is None for the whole portfolio.
    """

    status: str = "ok"
    reason: str | None = None
    message: str | None = None
    base_currency: str
    since: date | None = None
    as_of: date
    complete: bool = True
    nav: Decimal | None
    twr_30d: float | None = None
    twr_ytd: float | None = None
    twr_all: float | None = None
    xirr: float | None = None
    xirr_note: str | None = None
    xirr_roots: tuple[float, ...] = ()
    max_drawdown: Drawdown | None = None
    volatility_annual: float | None = None
    opening_nav: Decimal = ZERO
    net_flows: Decimal | None = ZERO
    gain: Decimal | None = ZERO
    benchmark: Benchmark | None = None
    price_basis: dict[str, str] = field(default_factory=dict)
    data_quality: DataQuality = field(default_factory=DataQuality)
    by: str | None = None
    breakdown: list[Breakdown] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    track: Track | None = field(default=None, repr=False, compare=False)
    scope: list[str] | None = None


def performance(
    workspace: Workspace,
    *,
    start: date | str | None = None,
    end: date | str | None = None,
    year_days: Number = DAYS_A_YEAR,
    by: str | None = None,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> Performance:
    """Measure returns from the close before `start` to the close of `end`.

    `by` breaks them down by holding, month, year, account or owner.
    """
    portfolio = reading.read(workspace, end and min(parse_day(end), workspace.today()))
    first = None
    if start is not None:
        first = workspace.day(start, Message("start date"))
    require_in_order(first, portfolio.day)
    year = float(parse_positive(year_days, Flag("year_days")))
    if not 360 <= year <= 366:
        raise InvestError(
            Message("a year of {days} days is not one in use", days=year_days),
            Message("Use 365 or 365.25."),
        )
    return performance_of(portfolio.of(account, owner), start=first, year_days=year, by=by)


def performance_of(
    portfolio: Portfolio,
    *,
    start: date | None = None,
    year_days: float = DAYS_A_YEAR,
    by: str | None = None,
) -> Performance:
    """Do as `performance` does, for a portfolio that is already loaded."""
    nav = portfolio.nav
    today = portfolio.day
    contracts = noted_contracts(entry.activity for entry in portfolio.entries)
    problems = valuation_problems(portfolio) + not_valued(contracts, today)
    blank = Performance(
        base_currency=portfolio.base,
        as_of=today,
        nav=total_assets(portfolio.appraise()),
        complete=is_complete(problems),
        problems=problems,
        scope=portfolio.scope_names,
    )
    if nav is None:
        return _too_short(blank, "no_ledger", Message("Nothing has been recorded yet."))
    whole = nav.track
    if start and start <= whole.day(0):
        start = None
    track = whole.between(start, today)
    xirr = money_weighted(track, year_days)
    volatility = track.volatility()
    benchmark, unavailable = _benchmark(portfolio, track, start, year_days)
    opening = round_cash(opening_value(track, start, nav.opening), portfolio.base)
    paid_in = round_cash(float(track.net_flows.sum()), portfolio.base)
    gain = None
    if blank.nav is not None:
        gain = blank.nav - paid_in
    rows = []
    if by:
        rows = breakdown(portfolio, by, start, year_days)
    result = replace(
        blank,
        since=start or whole.day(0),
        complete=blank.complete and not (nav.unvalued or nav.unconverted_costs),
        twr_30d=_last_30_days(whole, today),
        twr_ytd=percent(whole.twr(date(today.year - 1, 12, 31))),
        twr_all=percent(track.twr()),
        xirr=xirr.rate,
        xirr_note=xirr.note,
        xirr_roots=xirr.roots,
        max_drawdown=track.drawdown(),
        volatility_annual=None if volatility is None else percent(volatility),
        opening_nav=opening,
        net_flows=_known_flows(paid_in - opening, nav, start),
        gain=gain,
        benchmark=benchmark,
        price_basis=_price_basis(portfolio, nav),
        data_quality=_data_quality(portfolio, nav, track, unavailable),
        by=by,
        breakdown=rows,
        problems=problems
        + _history_problems(portfolio, nav)
        + _debt_problems(portfolio, track)
        + _benchmark_problems(portfolio, unavailable),
        track=track,
    )
    if result.nav is None or _only_debt(portfolio, track):
        result = _without_returns(result)
    if len(track.days) < 2:
        message = Message("There is only one day so far.")
        return _too_short(result, "fewer_than_2_valuation_days", message)
    return result


def _known_flows(counted: Decimal, nav: NavHistory, start: date | None) -> Decimal | None:
    """Total a period's flows, of which some may have had no price or rate."""
    unknown = [None for day in nav.unknown_flow_days if start is None or day >= start]
    if not unknown:
        return counted
    return known_total([counted, *unknown])


def _without_returns(result: Performance) -> Performance:
    """Blank the returns of what cannot be valued or is only debt, which would read as 0%."""
    return replace(
        result,
        twr_30d=None,
        twr_ytd=None,
        twr_all=None,
        xirr=None,
        max_drawdown=None,
        volatility_annual=None,
        benchmark=None,
        breakdown=[row for row in result.breakdown if row.start_value or row.end_value or row.gain],
    )


def _in_debt(portfolio: Portfolio, track: Track) -> bool:
    """Tell whether accounts that may owe ever owed more than they had."""
    if round_cash(float(track.values.min()), portfolio.base) >= 0:
        return False
    measured = portfolio.measured
    if any(each.may_owe for each in portfolio.accounts if each.name in measured):
        return True
    return any(entry.activity.details.get(ON_MARGIN) for entry in portfolio.entries)


def _only_debt(portfolio: Portfolio, track: Track) -> bool:
    return _in_debt(portfolio, track) and not track.invested.any()


def _debt_problems(portfolio: Portfolio, track: Track) -> list[Problem]:
    if not _in_debt(portfolio, track):
        return []
    message = Message(
        "The value was below zero on {day}, and a debt has no rate of return",
        day=track.day(int(track.values.argmin())),
    )
    hint = Message("Go by the gain, or record any deposit that is missing.")
    return [Problem("negative_value", message, hint)]


def _last_30_days(whole: Track, today: date) -> float | None:
    month_ago = today - timedelta(days=30)
    if whole.day(0) > month_ago:
        return None
    return percent(whole.twr(month_ago))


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
        return against_benchmark(track, symbol, levels, window, year_days, portfolio.base), None
    if len(levels):
        reason = "starts_after_inception"
    elif portfolio.quotes.stored(symbol):
        reason = "no_rate"
    else:
        reason = "no_data"
    return None, {"symbol": symbol, "reason": reason}


def _price_basis(portfolio: Portfolio, nav: NavHistory) -> dict[str, str]:
    bases = {symbol: portfolio.quotes.prices(symbol).basis for symbol in nav.held}
    return {symbol: basis for symbol, basis in bases.items() if basis}


def _data_quality(
    portfolio: Portfolio, nav: NavHistory, track: Track, unavailable: dict[str, str] | None
) -> DataQuality:
    edits = {id(a) for a in portfolio.books.edits}
    unreconciled: dict[str, dict[str, Decimal]] = {"units": {}, "cash": {}}
    for entry in portfolio.entries:
        a = entry.activity
        if id(a) not in edits:
            continue
        if a.symbol and entry.units_effect:
            unreconciled["units"][a.symbol] = entry.units_effect
        elif not a.symbol and entry.cash_effect:
            unreconciled["cash"][a.currency] = entry.cash_effect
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


def days_unvalued(names: Sequence[str]) -> Problem:
    """Say that these holdings or currencies had no value on some days."""
    message = Message(
        "{names} could not be valued on some days, which returns leave out", names=listed(names)
    )
    return Problem("missing_history", message, _REFRESH)


def _history_problems(portfolio: Portfolio, nav: NavHistory) -> list[Problem]:
    """Name what was missing on earlier days, though not on the last."""
    appraisal = portfolio.appraise()
    named = {*appraisal.unpriced, *appraisal.missing_rates}
    named |= {each.symbol for each in appraisal.holdings if each.value_base is None}
    found = list({gap.message: gap for gap in nav.unconverted_costs}.values())
    if names := [name for name in nav.unvalued if name not in named]:
        found.append(days_unvalued(names))
    if names := [name for name in nav.cost_fallback if name not in named]:
        unpriced = Counted(
            "{names} had no price on some days, so the price of its last trade was used",
            "{names} had no price on some days, so the prices of their last trades were used",
            len(names),
            names=listed(names),
        )
        found.append(Problem("missing_history", unpriced, _REFRESH))
    if nav.income_in_price:
        message = Message(
            "Income on {names} is counted in its adjusted closes", names=listed(nav.income_in_price)
        )
        hint = Message("Run {command}.", command=Command("backfill_raw_close"))
        found.append(Problem("adjusted_prices", message, hint))
    return found


def _benchmark_problems(portfolio: Portfolio, unavailable: dict[str, str] | None) -> list[Problem]:
    symbol = portfolio.settings.benchmark_symbol
    if not symbol:
        return []
    if unavailable:
        message = Message(
            "The benchmark {symbol} is left out: {reason}",
            symbol=symbol,
            reason=_NO_BENCHMARK[unavailable["reason"]],
        )
        return [Problem("no_benchmark", message, _REFRESH, symbol=symbol)]
    last = portfolio.quotes.total_returns(symbol).dated_on(portfolio.day)
    if last is None or not portfolio.is_stale(last):
        return []
    message = Message("The benchmark {symbol}'s last price is from {day}", symbol=symbol, day=last)
    return [Problem("stale_benchmark", message, _REFRESH, symbol=symbol)]
