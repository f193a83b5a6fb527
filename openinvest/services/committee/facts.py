"""The one fact sheet that every member of a committee works from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from openinvest.calc.judgments.rules import Chart, figure
from openinvest.calc.prices.indicators import regime
from openinvest.calc.text.news_selection import NEWS_DAYS, index_aliases, merge_alike
from openinvest.memory.pages.notes import NOTES, load_pages
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.errors import Problem
from openinvest.model.money import rounded, rounded_or_none
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.charts import Charts
from openinvest.services.judgments.sharing import shared_track_record
from openinvest.services.limits.review import events_until, macro_or_none
from openinvest.services.limits.standing import risk_status_of

_INDICATORS = ("RSI_14", "EMA_50", "EMA_200")
_SPANS = {"1d": 1, "1w": 5, "1m": 21, "3m": 63, "1y": 252}
_MOST_HOLDINGS = 20
_MOST_NEWS = 8
_MOST_NOTES = 6
_TEXT_CHARS = 600


@dataclass(frozen=True, slots=True)
class FactSheet:
    """`facts` is what is sent. `unfit` says why no verdict may be drawn from them, if so."""

    account: Portfolio
    facts: dict[str, Any]
    unfit: Problem | None
    problems: list[Problem]


def fact_sheet(workspace: Workspace, symbol: str) -> FactSheet:
    """Today's facts, after a few seconds' try at fetching stale prices."""
    portfolio, problems = PortfolioManager(workspace).read_fresh(also=[symbol])
    day = portfolio.day
    macro = macro_or_none(workspace, portfolio.day)
    chart = Charts(workspace, {symbol: day}).chart(symbol)
    news, no_news = _news(workspace, portfolio, symbol)
    notes, unread = _notes(workspace, symbol)
    info = portfolio.market.info(symbol)
    readings = macro.readings()
    facts = {
        "symbol": symbol,
        "name": info and info.name,
        "industry": info and info.industry,
        "date": day,
        "base_currency": portfolio.base,
        "risk_tolerance": workspace.settings.risk_tolerance,
        "prices": _prices(chart),
        "indicators": {name: chart.reading(name).value for name in _INDICATORS},
        "regime": regime(chart.closes.values),
        "macro": [each.describe() for each in readings],
        "news": news,
        "portfolio": _portfolio(portfolio, symbol),
        "headroom": _headroom(workspace, portfolio, symbol),
        "notes": notes,
        **_track_record(workspace, symbol),
    }
    state, unfit = _price_health(portfolio, chart)
    parts = {
        "prices": state,
        "indicators": _share_known([v is not None for v in facts["indicators"].values()]),
        "macro": _share_known([each.severity is not None for each in readings]),
        "news": "unreadable" if no_news else "ok" if news else "none",
        "portfolio": "ok" if portfolio.appraise().complete else "incomplete",
        "notes": "partial" if unread else "ok" if notes else "none",
    }
    whole = set(parts.values()) <= {"ok", "none"}
    facts["input_health"] = {"state": "unfit" if unfit else "ok" if whole else "degraded", **parts}
    problems += [*macro.problems, *no_news, *unread, *portfolio.problems]
    return FactSheet(portfolio, facts, unfit, list(dict.fromkeys(problems)))


def _share_known(known: list[bool]) -> str:
    if not any(known):
        return "missing"
    if all(known):
        return "ok"
    return "partial"


def _price_health(portfolio: Portfolio, chart: Chart) -> tuple[str, Problem | None]:
    """A price is stale after `price_stale_days`, and of no use after twice as many."""
    symbol = chart.symbol
    dated = chart.closes.dated_on(portfolio.day)
    hint = f"Run `openinvest prices refresh {symbol}`, or `prices import`."
    if dated is None:
        return "missing", Problem("no_price", f"{symbol} has no prices", hint, symbol=symbol)
    age = (portfolio.day - dated).days
    limit = portfolio.settings.price_stale_days
    if age > 2 * limit:
        message = f"{symbol}'s last price is from {dated}, {age} days ago"
        return "stale", Problem("stale_price", message, hint, symbol=symbol)
    return "stale" if age > limit else "ok", None


def _prices(chart: Chart) -> dict[str, Any] | None:
    if not len(chart.closes):
        return None
    spot = chart.reading("spot")
    levels = chart.levels()
    year = chart.closes.values[chart.closes.days > chart.closes.days[-1] - 365]
    recent = levels.days > levels.days[-1] - 365
    daily = np.diff(np.log(levels.values[recent]))
    years = (levels.days[-1] - levels.days[recent][0]) / 365.25
    return {
        "spot": spot.value,
        "currency": chart.currency,
        "as_of": spot.as_of,
        "closes_stored": len(chart.closes),
        "year_high": figure(year.max()),
        "year_low": figure(year.min()),
        "total_return_pct": {
            name: rounded(float(levels.values[-1] / levels.values[-1 - n] - 1) * 100)
            for name, n in _SPANS.items()
            if len(levels) > n and levels.days[-1] - levels.days[-1 - n] <= 1.5 * n + 10
        },
        "yearly_volatility_pct": rounded(
            float(daily.std(ddof=1) * (len(daily) / years) ** 0.5) * 100
        )
        if len(daily) >= 20
        else None,
    }


def _portfolio(portfolio: Portfolio, symbol: str) -> dict[str, Any]:
    """From the one valuation, which leaves out tracking-only rows."""
    appraisal = portfolio.appraise()
    total = appraisal.total
    held = sorted(
        appraisal.holdings, key=lambda each: (each.symbol != symbol, -(each.value_base or 0))
    )
    position = portfolio.state.positions.get(symbol)
    return {
        "total_assets": rounded(total),
        "cash": {each.currency: each.amount for each in appraisal.cash if each.amount},
        "units_of_symbol": position.units if position else 0,
        "holdings": [
            {
                "symbol": each.symbol,
                "value": rounded_or_none(each.value_base),
                "weight_pct": rounded(each.value_base / total * 100)
                if each.value_base is not None and total > 0
                else None,
            }
            for each in held[:_MOST_HOLDINGS]
        ],
        "more_holdings": len(held[_MOST_HOLDINGS:]),
    }


def _headroom(workspace: Workspace, portfolio: Portfolio, symbol: str) -> dict[str, Any]:
    rules = load_rules(workspace.home.rules)
    proxy = portfolio.instrument(symbol).price_symbol
    cap = load_strategy(workspace.home.strategy).order_cap(symbol, portfolio.base)
    names = ("value", "warn", "restrict", "headroom", "state")
    return {
        "blocklisted": rules.is_blocked(symbol, proxy),
        "watchlisted": rules.is_watched(symbol, proxy),
        "weight_limit": rules.limit("max_single_weight", symbol),
        "cap_per_order": cap and f"{cap[0]} {cap[1]}",
        "limits": {
            each.rule_id: {name: getattr(each, name) for name in names}
            for each in risk_status_of(workspace, portfolio).limits
            if each.value is not None and each.subject in (None, symbol)
        },
    }


def _news(
    workspace: Workspace, portfolio: Portfolio, symbol: str
) -> tuple[list[dict[str, Any]], list[Problem]]:
    """About the symbol or its index, and graded news that is about no symbol."""
    events, problems = events_until(workspace, portfolio.day, NEWS_DAYS)
    source = portfolio.instrument(symbol).price_symbol or symbol
    names = {name.casefold() for name in (symbol, source, *index_aliases(source, ()))}
    about = [
        event
        for event in events
        if names & {name.casefold() for name in (*event.affected_symbols, *event.entities)}
        or (event.rank and not event.affected_symbols)
    ]
    about.sort(key=lambda event: -event.rank)
    return [
        {"date": e.ts.date(), "claim": e.one_line_claim[:_TEXT_CHARS], "severity": e.severity}
        for e in merge_alike(about[: 4 * _MOST_NEWS])[:_MOST_NEWS]
    ], problems


def _notes(workspace: Workspace, symbol: str) -> tuple[list[dict[str, Any]], list[Problem]]:
    """Those on the symbol, then the newest that are on no symbol."""
    pages, problems = load_pages(workspace.home, NOTES)
    pages = [page for page in pages if symbol in page.symbols or not page.symbols]
    pages.sort(key=lambda page: not page.symbols)
    return [{"date": p.date, "text": p.text[:_TEXT_CHARS]} for p in pages[:_MOST_NOTES]], problems


def _track_record(workspace: Workspace, symbol: str) -> dict[str, Any]:
    if not (record := shared_track_record(workspace)):
        return {}
    score = record.calibration.overall
    recent = [
        {"date": e.judgment.day, "rating": e.judgment.rating, "outcome": e.verdict}
        for e in record.recent
        if e.judgment.symbol == symbol
    ]
    insights = [page.text[:_TEXT_CHARS] for page in record.insights if symbol in page.symbols]
    overall = {"n": score.n, "hit_rate": score.hit_rate, "interval": score.interval}
    return {"track_record": {**overall, "recent": recent, "insights": insights[:_MOST_NOTES]}}
