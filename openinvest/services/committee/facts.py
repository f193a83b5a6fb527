"""The one fact sheet that every member of a committee works from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from openinvest.calc.judgments.rules import Chart, figure
from openinvest.calc.paths.profile import path_profile
from openinvest.calc.prices.indicators import regime
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.staleness import age_in_days, is_stale
from openinvest.calc.text.news_selection import NEWS_DAYS, NewsEvent, index_aliases, merge_alike
from openinvest.calc.valuation.totals import total_assets
from openinvest.calc.valuation.weights import weight_pct
from openinvest.memory.preferences.strategy_file import Strategy, load_strategy
from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Message
from openinvest.model.money import round_cash_or_none, rounded
from openinvest.risk.history import MIN_RETURNS
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.names import holding_name
from openinvest.services.books.own_rules.facts import rules_in_force
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.committee.company import company_facts
from openinvest.services.committee.investor import TEXT_CHARS, Investor
from openinvest.services.judgments.charts import Charts
from openinvest.services.limits.review import events_until, macro_or_none
from openinvest.services.limits.standing import risk_status_of

_INDICATORS = ("RSI_14", "EMA_50", "EMA_200")
_SPANS = {"1d": 1, "1w": 5, "1m": 21, "3m": 63, "1y": 252}
_MOST_HOLDINGS = 20
_MOST_NEWS = 8


@dataclass(frozen=True, slots=True)
class FactSheet:
    """The `facts` that are sent. `unfit` says why no verdict may be drawn from them, if so.

    `weighty_news` has the ids of the events of high severity that are about the symbol.
    """

    account: Portfolio
    facts: dict[str, Any]
    unfit: Problem | None
    problems: list[Problem]
    weighty_news: list[str] = field(default_factory=list)


def fact_sheet(workspace: Workspace, symbol: str) -> FactSheet:
    """Gather today's facts, after a few seconds' try at fetching stale prices.

    The holdings are measured as the gate measures them, with any split that the ledger lacks.
    """
    workspace = workspace.loading_once()
    benchmark = workspace.settings.benchmark_symbol
    portfolio, problems = PortfolioManager(workspace).read_fresh(also=[symbol])
    day = portfolio.day
    macro = macro_or_none(workspace, day)
    charts = Charts(workspace, dict.fromkeys(filter(None, (symbol, benchmark)), day))
    chart = charts.chart(symbol)
    events, no_news = events_until(workspace, day, NEWS_DAYS)
    own_events = events_about(portfolio, symbol, events)
    company, no_company = company_facts(workspace, portfolio, symbol)
    info = portfolio.market.info(symbol)
    readings = macro.readings()
    strategy = load_strategy(workspace.home.strategy)
    measured, splits = portfolio.with_unrecorded_splits()
    investor = Investor(workspace, measured, symbol)
    facts = {
        "symbol": symbol,
        "name": holding_name(portfolio, strategy, symbol),
        "industry": info and info.industry,
        "date": day,
        "base_currency": portfolio.base,
        "risk_tolerance": workspace.settings.risk_tolerance,
        "own_words": investor.own_words(),
        "goals": investor.goals(),
        "policies": investor.policies(),
        "targets": investor.targets(),
        "prices": _prices(chart),
        "indicators": {name: chart.reading(name).value for name in _INDICATORS},
        "regime": regime(chart.closes.values),
        "price_paths": path_profile(chart, day),
        "company": company,
        "benchmark": _benchmark(charts, benchmark),
        "macro": [each.describe() for each in readings],
        "news": _news(own_events),
        "market_news": _news(e for e in _market_wide(portfolio, events) if e not in own_events),
        "portfolio": _portfolio(measured, symbol),
        "holding": investor.holding(),
        "headroom": _headroom(workspace, measured, strategy, symbol),
        "notes": investor.notes(),
        "calls": investor.calls(),
        **investor.track_record(),
    }
    state, unfit = _price_health(portfolio, chart)
    parts = {
        "prices": state,
        "indicators": _share_known([v is not None for v in facts["indicators"].values()]),
        "macro": _share_known([each.severity is not None for each in readings]),
        "news": "unreadable" if no_news else _presence(facts["news"] + facts["market_news"]),
        "portfolio": "ok" if measured.appraise().complete and not splits else "incomplete",
        **{name: _presence(facts[name]) for name in ("notes", "own_words", "policies")},
        **dict.fromkeys(sorted(investor.partial), "partial"),
    }
    facts["input_health"] = {"state": _overall_health(parts, unfit), **parts}
    problems += [split.problem for split in splits]
    problems += [*macro.problems, *no_news, *no_company, *investor.problems, *portfolio.problems]
    weighty = [event.event_id for event in own_events if event.severity == "high"]
    return FactSheet(portfolio, facts, unfit, list(dict.fromkeys(problems)), weighty)


def _overall_health(parts: dict[str, str], unfit: Problem | None) -> str:
    if unfit:
        return "unfit"
    if set(parts.values()) <= {"ok", "none"}:
        return "ok"
    return "degraded"


def _presence(items: object) -> str:
    if items:
        return "ok"
    return "none"


def _share_known(known: list[bool]) -> str:
    if not any(known):
        return "missing"
    if all(known):
        return "ok"
    return "partial"


def _price_health(portfolio: Portfolio, chart: Chart) -> tuple[str, Problem | None]:
    """Grade the last price: stale after `price_stale_days`, and of no use after twice that."""
    symbol = chart.symbol
    dated = chart.closes.dated_on(portfolio.day)
    hint = Message(
        "Run {refresh}, or {load}.",
        refresh=Command("prices refresh", symbol),
        load=Command("prices import"),
    )
    if dated is None:
        message = Message("{symbol} has no prices", symbol=symbol)
        return "missing", Problem("no_price", message, hint, symbol=symbol)
    if is_stale(dated, portfolio.day, 2 * portfolio.settings.price_stale_days):
        message = Message(
            "{symbol}'s last price is from {day}, {age} days ago",
            symbol=symbol,
            day=dated,
            age=age_in_days(dated, portfolio.day),
        )
        return "stale", Problem("stale_price", message, hint, symbol=symbol)
    if portfolio.is_stale(dated):
        return "stale", None
    return "ok", None


def _prices(chart: Chart) -> dict[str, Any] | None:
    if not len(chart.closes):
        return None
    spot = chart.reading("spot")
    levels = chart.levels()
    year = chart.closes.values[chart.closes.days > chart.closes.days[-1] - 365]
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
        "yearly_volatility_pct": _yearly_volatility_pct(levels),
    }


def _yearly_volatility_pct(levels: Series) -> Decimal | None:
    recent = levels.days > levels.days[-1] - 365
    daily = np.diff(np.log(levels.values[recent]))
    if len(daily) < MIN_RETURNS:
        return None
    years = (levels.days[-1] - levels.days[recent][0]) / 365.25
    return rounded(float(daily.std(ddof=1) * (len(daily) / years) ** 0.5) * 100)


def _portfolio(portfolio: Portfolio, symbol: str) -> dict[str, Any]:
    """Describe the holdings, the symbol first and then the largest. Watched ones are left out."""
    appraisal = portfolio.appraise()
    held = sorted(
        appraisal.holdings, key=lambda each: (each.symbol != symbol, -(each.value_base or 0))
    )
    return {
        "total_assets": total_assets(appraisal),
        "cash": {each.currency: each.amount for each in appraisal.cash if each.amount},
        "units_of_symbol": portfolio.state.units(symbol),
        "holdings": [
            {
                "symbol": each.symbol,
                "value": round_cash_or_none(each.value_base, portfolio.base),
                "weight_pct": weight_pct(each.value_base, appraisal.total),
            }
            for each in held[:_MOST_HOLDINGS]
        ],
        "more_holdings": len(held[_MOST_HOLDINGS:]),
    }


def _headroom(
    workspace: Workspace, portfolio: Portfolio, strategy: Strategy, symbol: str
) -> dict[str, Any]:
    rules = rules_in_force(workspace, portfolio)
    proxy = portfolio.instrument(symbol).price_symbol
    cap = strategy.order_cap(symbol, portfolio.base)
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


def events_about(portfolio: Portfolio, symbol: str, events: Iterable[NewsEvent]) -> list[NewsEvent]:
    """Pick the events that name a symbol, what it is priced by, or its index."""
    source = portfolio.instrument(symbol).price_symbol or symbol
    names = {name.casefold() for name in (symbol, source, *index_aliases(source, ()))}
    return [
        event
        for event in events
        if names & {name.casefold() for name in (*event.affected_symbols, *event.entities)}
    ]


def _market_wide(portfolio: Portfolio, events: Sequence[NewsEvent]) -> list[NewsEvent]:
    """Pick the events about the benchmark, an index or no symbol."""
    on_benchmark = []
    if benchmark := portfolio.settings.benchmark_symbol:
        on_benchmark = events_about(portfolio, benchmark, events)
    return [
        event
        for event in events
        if event in on_benchmark
        or not event.affected_symbols
        or any(name.startswith("^") for name in event.affected_symbols)
    ]


def _news(events: Iterable[NewsEvent]) -> list[dict[str, Any]]:
    """Quote the weightiest events, and of those the newest."""
    ranked = sorted(events, key=lambda event: -event.rank)
    return [
        {
            "date": event.ts.date(),
            "claim": event.one_line_claim[:TEXT_CHARS],
            "severity": event.severity,
        }
        for event in merge_alike(ranked[: 4 * _MOST_NEWS])[:_MOST_NEWS]
    ]


def _benchmark(charts: Charts, symbol: str) -> dict[str, Any] | None:
    if not symbol:
        return None
    chart = charts.chart(symbol)
    return {"symbol": symbol, "regime": regime(chart.closes.values), "prices": _prices(chart)}
