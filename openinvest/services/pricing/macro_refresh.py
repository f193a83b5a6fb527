"""Fetching macro series. Whatever cannot be fetched is a problem, and what is stored stands."""

import time
from contextlib import suppress
from datetime import date, timedelta
from functools import partial

from openinvest.agents.waiting import within
from openinvest.market.macro_store import LastFetch, last_fetches, store_values
from openinvest.market.sources.provider import NOT_FOUND, RELAY_VARIABLE, TIMED_OUT, FetchError
from openinvest.market.store import StoreError
from openinvest.market.stored import store_problem
from openinvest.memory.preferences.macro_file import MacroConfig, MacroSeries
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Flag, Message
from openinvest.risk.macro import CALIBRATION_DAYS
from openinvest.services.books.prices import refresh_stale
from openinvest.services.books.workspace import Workspace

_FRESH_SECONDS = 6 * 3600
_QUICK_SECONDS = 8.0
_PATIENT_SECONDS = 120.0


def refresh_macro(
    workspace: Workspace, config: MacroConfig, day: date, *, force: bool = False
) -> list[Problem]:
    """Fetch the three years to `day` of each series that is not fresh, or with `force` of all."""
    if workspace.offline:
        hint = Message("Leave out {flag}.", flag=Flag("offline"))
        raise InvestError(Message("macro series cannot be fetched offline"), hint)
    start = day - timedelta(CALIBRATION_DAYS)
    symbols = [each.symbol for each in config.series.values() if each.source == "yahoo"]
    try:
        problems = _refresh_yahoo(workspace, symbols, start, force=force)
        return problems + _refresh_others(workspace, config, start, force=force)
    except StoreError as error:
        return [store_problem(error)]


def _refresh_yahoo(
    workspace: Workspace, symbols: list[str], start: date, *, force: bool
) -> list[Problem]:
    if not symbols:
        return []
    if not force:
        wanted = dict.fromkeys(symbols, start)
        return refresh_stale(workspace, wanted, {}, budget_seconds=_QUICK_SECONDS)
    from openinvest.services.pricing.refreshing import refresh_prices

    return refresh_prices(workspace, symbols, since=start).problems


def _refresh_others(
    workspace: Workspace, config: MacroConfig, start: date, *, force: bool
) -> list[Problem]:
    path = workspace.home.price_store
    now = workspace.now().timestamp()
    problems = []
    earlier = last_fetches(path)
    deadline = time.monotonic() + (_PATIENT_SECONDS if force else _QUICK_SECONDS)
    for name, series in config.series.items():
        last = earlier.get(series.origin)
        fresh = last and 0 <= now - last.at < _FRESH_SECONDS and last.start <= start
        if series.source == "yahoo" or (fresh and not force):
            continue
        try:
            values = _fetch_by(deadline, workspace, series, start)
        except FetchError as error:
            message = Message("{name} was not fetched: {reason}", name=name, reason=error.message)
            problems.append(Problem(error.code, message))
        else:
            store_values(path, series.origin, values, LastFetch(now, start))
    return problems


def _fetch_by(
    deadline: float, workspace: Workspace, series: MacroSeries, start: date
) -> dict[date, float]:
    from openinvest.market.sources.fred import fetch_fred
    from openinvest.market.sources.tushare import TOKEN_VARIABLE, Query, fetch_tushare

    if series.source == "fred":
        fetch = partial(fetch_fred, series.id)
    else:
        query = Query(series.api_name, series.params, series.date_field, series.value_fields)
        fetch = partial(fetch_tushare, query, workspace.env.get(TOKEN_VARIABLE, "").strip())
    relay = workspace.env.get(RELAY_VARIABLE, "").strip()
    left = deadline - time.monotonic()
    values = None
    if left > 0:
        with suppress(TimeoutError):
            values = within(left, lambda: fetch(start, relay))
    if values is None:
        raise FetchError(TIMED_OUT, Message("no answer came in time"))
    if not values:
        raise FetchError(NOT_FOUND, Message("its source has no values for the last three years"))
    return values
