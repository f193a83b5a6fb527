"""The prices that judgments are frozen from and measured against."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property

import numpy as np

from openinvest.calc.judgments.rules import Chart
from openinvest.calc.ledger.instruments import GOLD_BY_GRAM, Instrument
from openinvest.calc.prices.quotes import Prices, Quotes
from openinvest.calc.prices.series import Series
from openinvest.market.reading import read_catalogue
from openinvest.market.sources.choice import QUOTES, YAHOO
from openinvest.market.store import StoreError, read_store
from openinvest.model.errors import Problem
from openinvest.model.market import PriceSeries
from openinvest.model.symbols import GOLD, is_fund
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.prices import open_market, refresh_stale
from openinvest.services.books.workspace import Workspace

_WARM_UP = timedelta(days=3 * 365)
"""History fetched before a judgment, so that EMA 200 has forgotten its seed."""
_CLOSED_BY_UTC_HOUR = {
    **dict.fromkeys(("AUD", "CNY", "HKD", "JPY", "KRW", "NZD", "TWD"), 8.5),
    **dict.fromkeys(("IDR", "INR", "MYR", "SGD", "THB"), 10.5),
    **dict.fromkeys(("CHF", "DKK", "EUR", "GBP", "NOK", "PLN", "SEK", "TRY", "ZAR"), 17.0),
    **dict.fromkeys(("BRL", "CAD", "MXN", "USD"), 21.25),
}


class Charts:
    """Charts as of today, after a few seconds' try at fetching `wanted` (symbol: first day).

    With `closed_only`, a bar that was fetched while its day was still trading is left out.
    """

    def __init__(
        self, workspace: Workspace, wanted: Mapping[str, date], *, closed_only: bool = False
    ) -> None:
        self._workspace = workspace
        self._closed_only = closed_only
        self.account = PortfolioManager(workspace).read()
        self._charts: dict[tuple[str, str], Chart] = {}
        self._fetching: list[Problem] = []
        if wanted and not workspace.offline:
            self._fetch(wanted)

    @property
    def problems(self) -> list[Problem]:
        """The problems of fetching and of the price files. Ask last: prices load lazily."""
        return [*self._fetching, *self.account.market.problems]

    def chart(self, symbol: str, currency: str = "") -> Chart:
        """Chart a symbol in `currency`, by default the one the symbol is held or quoted in."""
        if (symbol, currency) not in self._charts:
            self._charts[symbol, currency] = self._build(self._instrument(symbol, currency))
        return self._charts[symbol, currency]

    def _fetch(self, wanted: Mapping[str, date]) -> None:
        symbols = dict[str, date]()
        currencies = dict[str, date]()
        for symbol, day in wanted.items():
            instrument = self._instrument(symbol, "")
            if instrument.price_symbol:
                symbols[instrument.price_symbol] = day - _WARM_UP
            pair = {instrument.currency, self._quotes(instrument).quote_currency(symbol)}
            if len(pair) > 1:
                currencies |= dict.fromkeys(pair - {self.account.base, ""}, day - _WARM_UP)
        self._fetching = refresh_stale(self._workspace, symbols, currencies)
        self.account = replace(self.account, market=open_market(self._workspace))

    def _instrument(self, symbol: str, currency: str) -> Instrument:
        portfolio = self.account
        found = portfolio.instrument(symbol)
        if symbol != GOLD:
            return replace(found, currency=currency or found.currency)
        is_by_the_gram = portfolio.books.snapshot.holding(symbol) or portfolio.base == "CNY"
        if not currency and not is_by_the_gram:
            currency = "USD"
        if currency in ("", found.currency):
            return found
        if currency == "CNY":
            return replace(found, currency=currency, proxy_kind=GOLD_BY_GRAM)
        return replace(found, currency=currency, proxy_kind="direct")

    def _quotes(self, instrument: Instrument) -> Quotes:
        """Quote one instrument in its own currency, so that an index with none needs no rate."""
        portfolio = self.account

        def describe(symbol: str) -> Instrument:
            if symbol == instrument.symbol:
                return instrument
            return portfolio.instrument(symbol)

        return portfolio.quotes.described_by(describe, instrument.currency)

    def _build(self, instrument: Instrument) -> Chart:
        symbol = instrument.symbol
        today = self.account.today
        prices = self._quotes(instrument).prices(symbol)
        closes = prices.in_units_of(today)
        splits = prices.splits_until(today)
        chart = Chart(symbol, closes, _payouts(prices), splits, instrument.currency)
        stored = prices.stored
        typed_days = {each.day for each in self.account.quotes.typed(symbol)}
        if not stored and not len(closes):
            return chart
        if not stored or closes.dated_on(today) in typed_days:
            return replace(chart, source="typed")
        fetched_at = self._fetched_at.get(stored.symbol)
        last = date.fromordinal(int(stored.days[-1]))
        if self._closed_only and fetched_at and _was_trading(stored, last, fetched_at):
            closes = closes.until(last - timedelta(days=1))
        return replace(chart, closes=closes, source=stored.source, fetched_at=fetched_at)

    @cached_property
    def _fetched_at(self) -> dict[str, datetime]:
        zone = self._workspace.now().tzinfo
        try:
            log = read_store(self._workspace.home.price_store, read_catalogue).fetched_at
        except StoreError:  # the market's own problems name it
            return {}
        return {name: datetime.fromtimestamp(int(at), zone) for name, at in log.items()}


def _payouts(prices: Prices) -> Series:
    """Give what a close is multiplied by to reinvest payouts. Adjusted closes need nothing."""
    stored = prices.stored
    if not stored or prices.basis != "raw":
        return Series.of()
    payouts = Series.of(stored.days, stored.close / stored.close_raw)
    if len(payouts) and payouts.days[0] > stored.days[0]:  # no step where raw closes begin
        return payouts.overlaid(Series.of(np.array([1]), payouts.values[:1]))
    return payouts


def _was_trading(stored: PriceSeries, day: date, fetched_at: datetime) -> bool:
    """Tell whether that day's session could still have been open, going by the quote's currency."""
    all_day = "=" in stored.symbol or stored.symbol.endswith(f"-{stored.currency}")
    hours = _CLOSED_BY_UTC_HOUR.get(stored.currency or "", 24)
    if all_day:
        hours = 24
    closed = datetime.combine(day, time(), UTC) + timedelta(hours=hours)
    is_live = stored.source in (YAHOO.stored_as, QUOTES.stored_as) and not is_fund(stored.symbol)
    return is_live and fetched_at < closed
