"""Gathering a report's sections, so that one that fails costs no other."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta

from openinvest.calc.text.news_selection import NEWS_DAYS, HoldingNews, index_aliases, select_news
from openinvest.calc.valuation.attribution import Attribution, attribute
from openinvest.market.news_fetching import ask_each
from openinvest.market.sources.provider import RELAY_VARIABLE
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.memory.storage.files import read_text
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import rounded
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.pricing.live_prices import MACRO_SERIES, live_prices_of
from openinvest.services.pricing.news import event_store, unanswered
from openinvest.services.report.attention import CHECKS
from openinvest.services.report.content import Attention, Calendar, CommitteeVerdict, DailyReport
from openinvest.services.report.summary import summary
from openinvest.services.valuation.income import recent_income
from openinvest.services.valuation.performance import performance_of

CALENDAR_DAYS = 7
CALENDAR_SECONDS = 10.0
_LABELLED = re.compile(r"^\*\*(Symbol|Verdict)(?:\*\*:|:\*\*)(.+)$", re.MULTILINE)


def build_report(
    workspace: Workspace, as_of: date | str | None = None, *, opening: Sequence[str] = ()
) -> DailyReport:
    """The report, after a few seconds' try at fetching stale prices. Saves and sends nothing.

    `opening` is lines that a model wrote; every format marks them so.
    """
    portfolio, problems = PortfolioManager(workspace).read_fresh(as_of, also=watched(workspace))
    report = report_of(workspace, portfolio, opening=opening)
    stale = [Attention("data", each.message, each.hint, each.symbol) for each in problems]
    return replace(report, attention=report.attention + stale, problems=report.problems + problems)


def watched(workspace: Workspace) -> list[str]:
    """The symbols that a report reads besides the holdings. A broken strategy.md is told later."""
    try:
        assets = load_strategy(workspace.home.strategy).target_assets
    except InvestError:
        assets = ()
    alerted = [each.symbol for each in assets if any(line is not None for _, line in each.alerts)]
    return [*MACRO_SERIES, *alerted]


def report_of(
    workspace: Workspace, portfolio: Portfolio, *, opening: Sequence[str] = ()
) -> DailyReport:
    """As `build_report`, for an account that is already loaded."""
    failed: dict[str, Problem] = {}
    appraisal = portfolio.appraise()
    gaps = valuation_problems(portfolio)
    attribution = calendar = returns = income = None
    news = []
    verdicts = []
    macro = []
    attention: list[Attention] = []
    with _section("attribution", failed):
        attribution = attribute(appraisal, portfolio.quotes, portfolio.settings.benchmark_symbol)
    with _section("news", failed):
        news = _news(workspace, portfolio, attribution)
    with _section("calendar", failed):
        calendar = _calendar(workspace, portfolio)
    with _section("performance", failed):
        returns = replace(performance_of(portfolio), problems=[])
        income = recent_income(portfolio)
    for name, check in CHECKS.items():
        with _section(name, failed):
            attention += check(workspace, portfolio)
    with _section("verdicts", failed):
        verdicts = _verdicts(workspace, portfolio.day)
    with _section("macro", failed):
        macro = live_prices_of(portfolio).readings
    report = DailyReport(
        as_of=portfolio.day,
        generated_at=workspace.now().replace(microsecond=0),
        name=portfolio.settings.display_name,
        base_currency=portfolio.base,
        total_assets=rounded(appraisal.total),
        complete=is_complete(gaps) and not failed,
        opening=[" ".join(line.split()) for line in opening if line.strip()],
        attribution=attribution,
        names={h.symbol: n for h in appraisal.holdings if (n := _name(portfolio, h.symbol))},
        news=news,
        calendar=calendar,
        performance=returns,
        income_30d=income,
        attention=attention,
        verdicts=verdicts,
        macro=macro,
        failed_sections={name: f"{p.message}. {p.hint}".strip() for name, p in failed.items()},
        problems=[*gaps, *failed.values()],
    )
    return replace(report, summary=summary(report))


@contextmanager
def _section(name: str, failed: dict[str, Problem]) -> Iterator[None]:
    try:
        yield
    except InvestError as error:
        failed[name] = Problem("section_failed", error.message.rstrip("."), error.hint)
    except OSError as error:
        failed[name] = Problem("section_failed", str(error), "Check its path and permissions.")
    except (ArithmeticError, LookupError, ValueError) as error:  # data that nobody foresaw
        hint = "`openinvest doctor` may find its cause. If not, please report it."
        failed[name] = Problem("section_failed", f"{type(error).__name__}: {error}", hint)


def _name(portfolio: Portfolio, symbol: str) -> str | None:
    listed = portfolio.books.snapshot.holding(symbol)
    info = portfolio.market.info(symbol)
    return (listed.display_name if listed else None) or (info.name if info else None)


def _news(
    workspace: Workspace, portfolio: Portfolio, moved: Attribution | None
) -> list[HoldingNews]:
    now = workspace.now()
    end = min(now, datetime.combine(portfolio.day, datetime.max.time(), now.tzinfo))
    events = event_store(workspace).between(end - timedelta(NEWS_DAYS), end)
    moves = {each.symbol: each.local_return_pct for each in moved.holdings} if moved else {}
    held = dict.fromkeys([*moves, *(each.symbol for each in portfolio.appraise().holdings)])
    local = [replace(event, ts=event.ts.astimezone(now.tzinfo)) for event in events]
    return select_news(local, {symbol: _aliases(portfolio, symbol) for symbol in held}, moves)


def _aliases(portfolio: Portfolio, symbol: str) -> list[str]:
    """What else news about a holding may name: its proxy and, for a fund, its index."""
    about = portfolio.instrument(symbol)
    info = portfolio.market.info(symbol)
    source = about.price_symbol or symbol
    if {about.kind, info and info.kind}.isdisjoint(("etf", "fund")):
        return [source, *index_aliases(source, ())]
    tracked = info.industry if info else None
    described = [tracked, _name(portfolio, symbol), info.name if info else None]
    return [source, *index_aliases(source, described), *filter(None, [tracked])]


def _is_single_stock(portfolio: Portfolio, symbol: str) -> bool:
    about = portfolio.instrument(symbol)
    info = portfolio.market.info(symbol)
    kind = (info.kind if info else None) or about.kind
    return about.proxy_kind == "direct" and {kind, about.kind} <= {"stock", "equity"}


def _calendar(workspace: Workspace, portfolio: Portfolio) -> Calendar:
    held = portfolio.appraise().holdings
    stocks = [each.symbol for each in held if _is_single_stock(portfolio, each.symbol)]
    if not stocks:
        return Calendar("ok", note="no single stocks are held")
    if workspace.offline or not portfolio.is_today:
        reason = "offline" if portfolio.is_today else "Yahoo keeps no calendar of past days"
        return Calendar("no_data_source", note=f"no data source ({reason})")
    deadline = time.monotonic() + CALENDAR_SECONDS
    from openinvest.market.sources.news_yahoo import YahooNews

    yahoo = YahooNews(workspace.env.get(RELAY_VARIABLE, "").strip())
    answers = ask_each(stocks, yahoo.calendar, deadline)
    found = [answer for answer in answers.values() if isinstance(answer, list)]
    last = portfolio.day + timedelta(CALENDAR_DAYS)
    events = [
        event
        for answer in found
        for event in answer
        if event.date_ <= last and (event.until or event.date_) >= portfolio.day
    ]
    events.sort(key=lambda event: (event.date_, event.symbol))
    lacking = "; ".join(each.message for each in unanswered(answers, "dates"))
    if not found:
        return Calendar("no_data_source", note=f"no data source ({lacking})")
    return Calendar("partial" if lacking else "ok", events, lacking or None)


def _verdicts(workspace: Workspace, day: date) -> list[CommitteeVerdict]:
    memory = workspace.home.memory
    found = []
    for path in sorted((memory / ".committee" / str(day)).glob("*.md")):
        stated = {label: text.strip() for label, text in _LABELLED.findall(read_text(path))[::-1]}
        if "Verdict" in stated:
            file = path.relative_to(memory).as_posix()
            found.append(CommitteeVerdict(stated.get("Symbol", path.stem), stated["Verdict"], file))
    return found
