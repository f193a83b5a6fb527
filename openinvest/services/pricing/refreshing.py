"""Filling the price store from Yahoo and Eastmoney."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from openinvest.market import planning, reading
from openinvest.market.planning import Job
from openinvest.market.store import BUSY_SECONDS, read_store
from openinvest.market.stored import Market
from openinvest.model.errors import InvestError, Problem
from openinvest.model.listings import listing_symbol
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.fetching import FetchRun, Progress, RefreshedSymbol, failure_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace

DEFAULT_HISTORY = timedelta(days=5 * 366)


@dataclass(frozen=True, slots=True)
class Refresh:
    """`status` is `error` when there was something to fetch and none of it arrived."""

    status: str
    refreshed: int
    failed: int
    symbols: list[RefreshedSymbol]
    problems: list[Problem] = field(default_factory=list)
    error: str | None = None
    hint: str | None = None


def refresh_prices(
    workspace: Workspace,
    symbols: Iterable[str] = (),
    *,
    since: date | str | None = None,
    full: bool = False,
    progress: Progress | None = None,
) -> Refresh:
    """Fetch these symbols, or all that the portfolio needs, however fresh they are.

    `since` reaches further back. `full` loads each history anew instead of topping it up.
    """
    _require_network(workspace)
    today = workspace.today()
    earliest = workspace.day(since, "--since") if since else None
    named = [_fetchable(text) for text in symbols]
    needed, currencies = ({}, {}) if named else _wanted(workspace)

    def plan(db: sqlite3.Connection) -> list[Job]:
        catalogue = reading.read_catalogue(db)
        base = workspace.settings.base_currency
        wanted = planning.with_rates(needed, currencies, base, catalogue.spellings)
        for symbol in named:
            is_new = symbol not in catalogue.spellings and not earliest
            wanted[symbol] = today - DEFAULT_HISTORY if is_new else today
        return [
            planning.plan_job(
                db, catalogue, symbol, min(first, earliest or first), full=full, describe_on=today
            )
            for symbol, first in wanted.items()
        ]

    return _refresh(workspace, read_store(workspace.home.price_store, plan), progress)


def backfill_raw_close(
    workspace: Workspace, symbols: Iterable[str] = (), *, progress: Progress | None = None
) -> Refresh:
    """Load anew each symbol with rows that lack a raw close, so that both closes share a date."""
    only = {parse_symbol(text) for text in symbols}

    def plan(db: sqlite3.Connection) -> list[Job]:
        catalogue = reading.read_catalogue(db)
        if unknown := sorted(only - catalogue.spellings.keys()):
            raise InvestError(
                f"nothing is stored for {unknown[0]}", "See `openinvest prices list`."
            )
        return [
            planning.plan_job(db, catalogue, symbol, workspace.today(), full=True)
            for symbol, spellings in catalogue.spellings.items()
            if (not only or symbol in only) and reading.lacks_raw_closes(db, spellings)
        ]

    jobs = read_store(workspace.home.price_store, plan)
    if jobs:
        _require_network(workspace)
    return _refresh(workspace, jobs, progress)


def _refresh(workspace: Workspace, jobs: Sequence[Job], progress: Progress | None) -> Refresh:
    run = FetchRun(workspace, BUSY_SECONDS)
    run.fetch(jobs, progress=progress)
    outcomes = [run.outcomes[job.symbol] for job in jobs]
    market = Market(workspace.home.price_store, workspace.today(), {})
    for job in jobs:
        market.series(job.symbol)
    problems = failure_problems(run.errors) + run.problems + market.problems
    failed = len(run.errors)
    if jobs and failed == len(jobs):
        return Refresh(
            "error", 0, failed, outcomes, problems, problems[0].message, problems[0].hint
        )
    return Refresh("ok", len(jobs) - failed, failed, outcomes, problems)


def _fetchable(text: str) -> str:
    """Short numbers are left alone: outside a table of mainland codes, 700 is not 000700."""
    symbol = parse_symbol(text)
    if len(symbol) >= 6:
        return listing_symbol(symbol)
    return symbol


def _wanted(workspace: Workspace) -> tuple[Mapping[str, date], Mapping[str, date]]:
    return PortfolioManager(workspace).read().wanted_prices()


def _require_network(workspace: Workspace) -> None:
    if workspace.offline:
        raise InvestError(
            "prices cannot be fetched offline",
            "Leave out --offline and unset INVEST_OFFLINE, or use `prices import` or `prices set`.",
        )
