"""What the store covers, and how old it is."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

import numpy as np

from openinvest.calc.prices.splits import later_splits
from openinvest.market.reading import Catalogue, read_catalogue
from openinvest.market.store import StoreError, read_store
from openinvest.market.stored import Market
from openinvest.model.errors import Problem
from openinvest.model.market import SymbolInfo
from openinvest.model.money import round_price
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Coverage:
    """One symbol up to today. `price`, `last` and `source` are its newest, typed or not."""

    symbol: str
    name: str | None
    kind: str | None
    industry: str | None
    currency: str | None
    price: Decimal
    first: date
    last: date
    age_days: int
    stale: bool
    source: str
    rows: int
    rows_without_raw_close: int
    typed: int
    splits: int
    dividends: int
    top_holdings: int
    fetched_at: datetime | None
    fetch_error: str | None


@dataclass(frozen=True, slots=True)
class PriceList:
    as_of: date
    symbols: list[Coverage]
    problems: list[Problem] = field(default_factory=list)


def list_prices(workspace: Workspace, symbols: Iterable[str] = ()) -> PriceList:
    """The coverage of these symbols, or of every one with a price."""
    market = open_market(workspace)
    catalogue = Catalogue()
    with suppress(StoreError):  # the market reports it
        catalogue = read_store(workspace.home.price_store, read_catalogue)
    named = [parse_symbol(text) for text in symbols]
    found = []
    problems = []
    for symbol in named or market.symbols():
        if coverage := _coverage(workspace, market, catalogue, symbol):
            found.append(coverage)
        else:
            message = f"there is no price for {symbol} up to {workspace.today()}"
            hint = "Use `prices refresh`, `prices import` or `prices set`."
            problems.append(Problem("no_price", message, hint, symbol=symbol))
    return PriceList(workspace.today(), found, problems + market.problems)


def _coverage(
    workspace: Workspace, market: Market, catalogue: Catalogue, symbol: str
) -> Coverage | None:
    series = market.series(symbol)
    typed = market.typed(symbol)
    info = market.info(symbol) or SymbolInfo(symbol)
    quotes = [(each.day, each.price, each.currency, "typed") for each in typed]
    if series:
        closes = np.where(np.isnan(series.close_raw), series.close, series.close_raw)
        traded = closes * later_splits(series.splits, series.days)
        quotes += [
            (date.fromordinal(series.days[at]), round_price(float(traded[at])), None, series.source)
            for at in (0, -1)
        ]
    if not quotes:
        return None
    last, price, currency, source = max(quotes, key=lambda quote: quote[0])
    age = (workspace.today() - last).days
    moment = catalogue.fetched_at.get(symbol)
    failure = catalogue.failures.get(symbol)
    return Coverage(
        symbol=symbol,
        name=info.name,
        kind=info.kind,
        industry=info.industry,
        currency=currency or info.currency,
        price=price,
        first=min(quote[0] for quote in quotes),
        last=last,
        age_days=age,
        stale=age > workspace.settings.price_stale_days,
        source=source,
        rows=len(series.days) if series else 0,
        rows_without_raw_close=int(np.isnan(series.close_raw).sum()) if series else 0,
        typed=len(typed),
        splits=len(series.splits) if series else 0,
        dividends=len(series.dividends) if series else 0,
        top_holdings=len(market.top_holdings(symbol)),
        fetched_at=datetime.fromtimestamp(int(moment), workspace.now().tzinfo) if moment else None,
        fetch_error=failure.reason if failure else None,
    )
