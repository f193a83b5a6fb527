"""From an account and its stored prices to the self-contained case that the pipeline reads."""

import math
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.instruments import Instrument
from openinvest.calc.prices.quotes import Quotes
from openinvest.model.market import Floats, PriceSeries
from openinvest.model.money import ZERO
from openinvest.model.symbols import is_fund
from openinvest.risk.case import Asset, Case, DataGap
from openinvest.risk.history import (
    LIQUIDITY_SESSIONS,
    Levels,
    correlations,
    daily_returns,
    liquidity,
)
from openinvest.risk.lots import is_coin, lot_size
from openinvest.risk.pipeline import assess
from openinvest.risk.result import RiskResult
from openinvest.risk.rules import Rules
from openinvest.services.books.portfolio import Portfolio

_OFF_EXCHANGE = ("gold_cny_per_gram", "eastmoney_fund", "fx_pair")


@dataclass(frozen=True, slots=True)
class Holdings:
    """Values in the base currency, by symbol and by currency of cash. None cannot be valued."""

    values: dict[str, float | None]
    cash: dict[str, float]
    units: dict[str, Decimal]
    gaps: tuple[DataGap, ...] = ()

    @property
    def total(self) -> float:
        return sum(value or 0 for value in self.values.values()) + sum(self.cash.values())


@dataclass(frozen=True, slots=True)
class Gathered:
    """A case, and its assets' daily returns."""

    case: Case
    returns: Floats

    def assess(self) -> RiskResult:
        """Run the pipeline, under a new trace id."""
        return assess(self.case, "r" + secrets.token_hex(6)[:11], self.returns)


def holdings_of(portfolio: Portfolio, prices: Mapping[str, float] | None = None) -> Holdings:
    """The account's one valuation, with `prices` (per unit, in the base currency) laid over it.

    An open fund order counts as the fund it will become.
    """
    appraisal = portfolio.appraise()
    given = prices or {}
    values: dict[str, float | None] = {}
    for held in appraisal.holdings:
        value = None if held.value_base is None else float(held.value_base)
        values[held.symbol] = (
            float(held.units) * given[held.symbol] if held.symbol in given else value
        )
    for order in appraisal.pending:
        values[order.symbol] = (values.get(order.symbol) or 0) + float(order.value_base or 0)
    cash = {each.currency: float(each.value_base) for each in appraisal.cash if each.value_base}
    gaps = [missing_rate(currency, portfolio) for currency in appraisal.missing_rates]
    gaps += [
        DataGap("no_price", f"{held.symbol} has no price, so it is left out.", held.symbol)
        for held in appraisal.holdings
        if values[held.symbol] is None and held.rate is not None
    ]
    units = {held.symbol: held.units for held in appraisal.holdings}
    return Holdings(values, cash, units, tuple(gaps))


def missing_rate(currency: str, portfolio: Portfolio) -> DataGap:
    message = (
        f"No {currency}/{portfolio.base} rate is stored, so what is in {currency} is left out."
    )
    return DataGap("missing_rate", message)


def gather(
    portfolio: Portfolio,
    rules: Rules,
    holdings: Holdings,
    also: Sequence[str] = (),
    quotes: Quotes | None = None,
) -> Gathered:
    """The case for `holdings` as they stand, with market data for `also` as well.

    Nothing after the account's cutoff is seen. `quotes` stand in for the account's own.
    """
    quotes = quotes or portfolio.quotes
    total = holdings.total
    symbols = list(dict.fromkeys([*(s for s, v in holdings.values.items() if v), *also]))
    history = [
        levels_of(quotes, symbol).year_to(portfolio.cutoff.toordinal()) for symbol in symbols
    ]
    returns = daily_returns(history)
    related = correlations(returns).round(4).tolist()
    assets = [
        replace(
            describe_asset(portfolio, quotes, symbol),
            weight=significant((holdings.values.get(symbol) or 0) / total, 12)
            if total > 0
            else 0.0,
            units=holdings.units.get(symbol, ZERO),
            lot=lot_size(
                symbol, kind_of(portfolio, quotes.instrument(symbol)), holdings.units.get(symbol)
            ),
            sessions=levels.days.size,
            volatility=None if (v := levels.volatility) is None else round(v, 6),
            correlations=tuple(None if math.isnan(c) else c for c in related[index][:index]),
        )
        for index, (symbol, levels) in enumerate(zip(symbols, history, strict=True))
    ]
    gaps = [
        *holdings.gaps,
        *_stale_rates(portfolio, [*holdings.cash, *(a.currency for a in assets)]),
    ]
    if total < 0:
        gaps.append(
            DataGap("negative_total", "Total assets are below zero, so nothing has a weight.")
        )
    case = Case(
        day=portfolio.day,
        base=portfolio.base,
        rules=rules,
        total=significant(total, 14) if total >= 0 else None,
        cash={key: significant(v / total, 12) for key, v in holdings.cash.items()}
        if total > 0
        else {},
        assets=tuple(assets),
        stale_days=portfolio.settings.price_stale_days,
        gaps=tuple(gaps),
    )
    return Gathered(case, returns)


def describe_asset(portfolio: Portfolio, quotes: Quotes, symbol: str) -> Asset:
    """What a symbol is, its last price and its liquidity."""
    instrument = quotes.instrument(symbol)
    prices = quotes.prices(symbol)
    day = portfolio.day
    source = instrument.price_symbol or symbol
    kind = kind_of(portfolio, instrument)
    info = portfolio.market.info(source)
    holding = portfolio.books.snapshot.holding(symbol)
    adv, range_bps = trading_of(portfolio, quotes, symbol, portfolio.base)
    price = prices.on(day)
    rate = quotes.rate(instrument.currency or portfolio.base, day)
    inside: dict[str, float] = defaultdict(float)
    for held in portfolio.market.top_holdings(source):
        inside[held.symbol or held.name] += round(held.weight, 6)
    return Asset(
        symbol,
        price=significant(price * instrument.scale * rate, 12) if price and rate else None,
        price_day=prices.closes.dated_on(day),
        currency=instrument.currency,
        kind=kind,
        industry=(holding and holding.industry) or (info and info.industry) or "",
        proxy="" if source == symbol else source,
        on_exchange=_is_on_exchange(instrument, kind, adv),
        adv=adv,
        range_bps=range_bps,
        top_holdings=dict(inside),
    )


def levels_of(quotes: Quotes, symbol: str) -> Levels:
    series = quotes.total_returns(symbol)
    return Levels(series.days, series.values)


def trading_of(
    portfolio: Portfolio, quotes: Quotes, symbol: str, into: str
) -> tuple[float | None, float | None]:
    """Average daily traded value in the currency `into`, and average daily range in bps."""
    stored = quotes.stored(symbol)
    trading = (
        portfolio.market.trading(stored.symbol, _recent(stored, portfolio)) if stored else None
    )
    adv, range_bps = liquidity(trading, portfolio.cutoff.toordinal())
    rate = quotes.rate(quotes.quote_currency(symbol), portfolio.day, into) if adv else None
    return significant(adv * rate, 9) if adv and rate else None, range_bps and round(range_bps, 2)


def _recent(stored: PriceSeries, portfolio: Portfolio) -> date:
    """A day far enough back to take in every session that liquidity is averaged over."""
    end = int(stored.days.searchsorted(portfolio.cutoff.toordinal(), "right"))
    return date.fromordinal(int(stored.days[max(end - 2 * LIQUIDITY_SESSIONS, 0)]))


def kind_of(portfolio: Portfolio, instrument: Instrument) -> str:
    """The holding's kind. Where that is only the default, the store's or the symbol's own."""
    if instrument.kind != "equity":
        return instrument.kind
    info = portfolio.market.info(instrument.symbol)
    kind = (info and info.kind) or ("crypto" if is_coin(instrument.symbol) else "stock")
    return kind.replace("equity", "stock")


def significant(value: float, digits: int) -> float:
    """A float with no more significant digits than the audit needs to keep."""
    return float(f"{value:.{digits}g}")


def _is_on_exchange(instrument: Instrument, kind: str, adv: float | None) -> bool:
    """Open-end funds and metal accounts deal with their issuer, whatever the market trades."""
    if is_fund(instrument.symbol) or instrument.proxy_kind in _OFF_EXCHANGE:
        return False
    if kind == "metal" and (instrument.price_symbol or "").endswith("=F"):
        return False
    return kind not in ("fund", "metal") or adv is not None


def _stale_rates(portfolio: Portfolio, currencies: Sequence[str]) -> Iterator[DataGap]:
    for currency in dict.fromkeys(currencies):
        if currency and currency != portfolio.base:
            dated = portfolio.quotes.rates(currency).dated_on(portfolio.day)
            if (
                dated
                and (age := (portfolio.day - dated).days) > portfolio.settings.price_stale_days
            ):
                pair = f"{currency}/{portfolio.base}"
                yield DataGap("stale_rate", f"The {pair} rate is from {dated}, {age} days earlier.")
