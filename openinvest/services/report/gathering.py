"""Gathering a report's sections, so that one that fails costs no other."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta

from openinvest import moved
from openinvest.calc.text.news_selection import NEWS_DAYS, HoldingNews, index_aliases, select_news
from openinvest.calc.valuation.attribution import Attribution, attribute
from openinvest.calc.valuation.totals import total_assets
from openinvest.market.news_fetching import ask_each
from openinvest.market.sources.provider import RELAY_VARIABLE
from openinvest.memory.calls.committee_files import read_cuts, stated_header, verdict_words
from openinvest.memory.storage.files import read_text
from openinvest.model.errors import InvestError, Problem
from openinvest.model.judgment import with_cut
from openinvest.model.market import SymbolInfo
from openinvest.model.messages import Command, Joined, Message, sentences
from openinvest.model.progress import Progress, Steps
from openinvest.model.snapshot import EQUITY
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.names import holding_name, strategy_or_empty
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import strategy_as_held, symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.allocation import Allocation, allocation_of
from openinvest.services.planning.goals import GoalProgress, goal_of
from openinvest.services.pricing.live_prices import MACRO_SERIES, live_prices_of
from openinvest.services.pricing.news import event_store, unanswered
from openinvest.services.report.attention import CHECKS, class_drift
from openinvest.services.report.content import Attention, Calendar, CommitteeVerdict, DailyReport
from openinvest.services.report.planned import plans_for, plans_to_look_at
from openinvest.services.report.summary import full_stop, summary
from openinvest.services.valuation.by_account import (
    account_lines,
    in_use,
    net_worth,
    net_worth_excludes,
)
from openinvest.services.valuation.holding_status import alert_lines
from openinvest.services.valuation.performance import performance_of
from openinvest.services.valuation.received import recent_income

CALENDAR_DAYS = 7
CALENDAR_SECONDS = 10.0


def build_report(
    workspace: Workspace,
    as_of: date | str | None = None,
    *,
    opening: Sequence[str] = (),
    progress: Progress | None = None,
) -> DailyReport:
    """Gather the report, after a brief try at fetching stale prices. Saves and sends nothing.

    `opening` is lines that a model wrote; every format marks them so.
    """
    steps = Steps(progress, 2)
    workspace = workspace.loading_once()
    portfolio, problems = PortfolioManager(workspace).read_fresh(as_of, also=watched(workspace))
    steps.advance()
    report = report_of(workspace, portfolio, opening=opening)
    steps.advance()
    problems = portfolio.own_problems(problems)
    stale = [
        Attention("data", each.message, each.hint, each.symbol)
        for each in problems
        if not is_about_macro_alone(each)
    ]
    return replace(report, attention=report.attention + stale, problems=report.problems + problems)


def is_about_macro_alone(problem: Problem) -> bool:
    """Tell a failure to fetch macro readings, which no figure of the portfolio rests on."""
    return bool(problem.symbols) and MACRO_SERIES.keys() >= set(problem.symbols)


def watched(workspace: Workspace) -> list[str]:
    """List the symbols that a report reads besides the holdings."""
    strategy, _ = strategy_or_empty(workspace)  # the check of alerts tells of a broken one
    strategy, _ = strategy_as_held(symbols_in(workspace), strategy)
    alerted = [each.symbol for each in strategy.target_assets if alert_lines(each)]
    return [*MACRO_SERIES, *alerted]


@moved.portfolio_was_account
def report_of(
    workspace: Workspace, portfolio: Portfolio, *, opening: Sequence[str] = ()
) -> DailyReport:
    """Do as `build_report` does, for a portfolio that is already loaded."""
    failed: dict[str, Problem] = {}
    appraisal = portfolio.appraise()
    gaps = valuation_problems(portfolio)
    names = _names(workspace, portfolio)
    attribution = None
    calendar = None
    returns = None
    income = None
    news = []
    verdicts = []
    macro = []
    accounts = []
    allocations = []
    goal = None
    planned = []
    attention: list[Attention] = []
    with _section("attribution", failed):
        attribution = attribute(appraisal, portfolio.quotes, portfolio.settings.benchmark_symbol)
    with _section("accounts", failed):
        new_year = date(portfolio.day.year, 1, 1)
        accounts = in_use(account_lines(portfolio, returns=True, start=new_year))
    with _section("news", failed):
        news = _news(workspace, portfolio, attribution, names)
    with _section("calendar", failed):
        calendar = _calendar(workspace, portfolio)
    with _section("performance", failed):
        returns = replace(performance_of(portfolio), problems=[])
        income = recent_income(portfolio)
    with _section("allocation", failed):
        allocations = targeted_allocations(workspace, portfolio)
    with _section("goal", failed):
        goal = goal_progress(workspace, portfolio)
    for name, check in CHECKS.items():
        with _section(name, failed):
            attention += check(workspace, portfolio)
    attention += class_drift(allocations)
    with _section("planned trades", failed):
        plans = plans_for(workspace, portfolio)
        planned = plans.trades
        attention += plans_to_look_at(plans)
    with _section("verdicts", failed):
        verdicts = _verdicts(workspace, portfolio.day)
    with _section("macro", failed):
        macro = live_prices_of(portfolio).readings
    report = DailyReport(
        as_of=portfolio.day,
        generated_at=workspace.now().replace(microsecond=0),
        name=portfolio.settings.display_name,
        base_currency=portfolio.base,
        total_assets=total_assets(appraisal),
        complete=is_complete(gaps) and not failed,
        opening=[" ".join(line.split()) for line in opening if line.strip()],
        attribution=attribution,
        names=names,
        news=news,
        calendar=calendar,
        performance=returns,
        income_30d=income,
        attention=attention,
        verdicts=verdicts,
        macro=macro,
        failed_sections={
            name: sentences(full_stop(problem.message), problem.hint)
            for name, problem in failed.items()
        },
        problems=[*gaps, *failed.values()],
        accounts=accounts,
        allocations=allocations,
        goal=goal,
        planned_trades=planned,
        net_worth=net_worth(portfolio),
        net_worth_excludes=net_worth_excludes(portfolio),
    )
    return replace(report, summary=summary(report))


@contextmanager
def _section(name: str, failed: dict[str, Problem]) -> Iterator[None]:
    """Note in `failed` why a section could not be gathered, and carry on."""
    try:
        yield
    except InvestError as error:
        failed[name] = Problem("section_failed", error.message, error.hint)
    except OSError as error:
        hint = Message("Check its path and permissions.")
        failed[name] = Problem("section_failed", str(error), hint)
    except (ArithmeticError, LookupError, ValueError) as error:  # data that nobody foresaw
        hint = Message(
            "{command} may find its cause. If not, please report it.", command=Command("doctor")
        )
        failed[name] = Problem("section_failed", f"{type(error).__name__}: {error}", hint)


def _names(workspace: Workspace, portfolio: Portfolio) -> dict[str, str]:
    strategy, _ = strategy_or_empty(workspace)
    names = {}
    for held in portfolio.appraise().holdings:
        if name := holding_name(portfolio, strategy, held.symbol):
            names[held.symbol] = name
    return names


def targeted_allocations(workspace: Workspace, portfolio: Portfolio) -> list[Allocation]:
    """Divide the portfolio by each dimension in which a class has a target."""
    strategy, _ = strategy_or_empty(workspace)  # the check of drift tells of a broken one
    dimensions = dict.fromkeys(each.by for each in strategy.target_classes)
    return [allocation_of(workspace, portfolio, by) for by in dimensions]


def goal_progress(workspace: Workspace, portfolio: Portfolio) -> GoalProgress | None:
    """Measure the goal in strategy.md, if there is one and the file can be read."""
    _, broken = strategy_or_empty(workspace)
    if broken:
        return None
    return goal_of(workspace, portfolio)


def _news(
    workspace: Workspace, portfolio: Portfolio, moved: Attribution | None, names: dict[str, str]
) -> list[HoldingNews]:
    now = workspace.now()
    end = min(now, datetime.combine(portfolio.day, datetime.max.time(), now.tzinfo))
    events = event_store(workspace).between(end - timedelta(NEWS_DAYS), end)
    moves = {}
    if moved:
        moves = {each.symbol: each.local_return_pct for each in moved.holdings}
    held = dict.fromkeys([*moves, *(each.symbol for each in portfolio.appraise().holdings)])
    aliases = {symbol: _aliases(portfolio, symbol, names.get(symbol)) for symbol in held}
    local = [replace(event, ts=event.ts.astimezone(now.tzinfo)) for event in events]
    return select_news(local, aliases, moves)


def _aliases(portfolio: Portfolio, symbol: str, name: str | None) -> list[str]:
    """List what else news about a holding may name: its proxy and, for a fund, its index."""
    about = portfolio.instrument(symbol)
    source = about.price_symbol or symbol
    if about.kind not in ("etf", "fund"):
        return [source, *index_aliases(source, ())]
    stored = portfolio.market.info(symbol) or SymbolInfo(symbol)
    # Any of its names may mention the index, not only the one that is shown.
    described = [stored.industry, name, stored.name]
    if typed := portfolio.books.snapshot.holding(symbol):
        described.append(typed.display_name)
    aliases = [source, *index_aliases(source, described)]
    if stored.industry:
        aliases.append(stored.industry)
    return aliases


def is_single_stock(portfolio: Portfolio, symbol: str) -> bool:
    """Tell whether a symbol is one company's share, priced by itself."""
    about = portfolio.instrument(symbol)
    return about.proxy_kind == "direct" and about.kind == EQUITY


def _calendar(workspace: Workspace, portfolio: Portfolio) -> Calendar:
    held = portfolio.appraise().holdings
    stocks = [each.symbol for each in held if is_single_stock(portfolio, each.symbol)]
    if not stocks:
        return Calendar("ok", note=Message("no single stocks are held"))
    if not portfolio.is_today:
        return _no_calendar(Message("Yahoo keeps no calendar of past days"))
    if workspace.offline:
        return _no_calendar(Message("offline"))
    from openinvest.services.books.fetching import why_yahoo_is_not_asked

    if reason := why_yahoo_is_not_asked(workspace):
        return _no_calendar(reason)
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
    lacking = Joined("; ", (each.message for each in unanswered(answers, Message("dates"))))
    if not found:
        return _no_calendar(lacking)
    if lacking:
        return Calendar("partial", events, lacking)
    return Calendar("ok", events)


def _no_calendar(reason: str) -> Calendar:
    return Calendar("no_data_source", note=Message("no data source ({reason})", reason=reason))


def _verdicts(workspace: Workspace, day: date) -> list[CommitteeVerdict]:
    memory = workspace.home.memory
    cuts = read_cuts(workspace.home)
    found = []
    for path in sorted((memory / ".committee" / str(day)).glob("*.md")):
        stated = stated_header(read_text(path))
        if stated.get("Verdict"):
            file = path.relative_to(memory).as_posix()
            symbol = stated.get("Symbol", path.stem)
            cut = cuts.get(stated.get("Judgment") or f"{day}/{symbol}")
            verdict = with_cut(verdict_words(stated["Verdict"]), cut)
            found.append(CommitteeVerdict(symbol, verdict, file, cut))
    return found
