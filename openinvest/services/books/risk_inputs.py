"""From a portfolio and its stored prices to the self-contained case that the pipeline reads."""

import math
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.instruments import Instrument
from openinvest.calc.prices.price_checks import UnrecordedSplit
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.prices.staleness import age_in_days
from openinvest.model.accounts import Scope
from openinvest.model.market import Floats, PriceSeries
from openinvest.model.messages import Message, sentences
from openinvest.model.money import ZERO
from openinvest.model.symbols import US_CURRENCY, is_fund, is_spelt_as_us_listing
from openinvest.risk.case import Asset, Case, DataGap
from openinvest.risk.history import (
    LIQUIDITY_SESSIONS,
    Levels,
    correlations,
    daily_returns,
    liquidity,
)
from openinvest.risk.lots import lot_size
from openinvest.risk.pipeline import assess
from openinvest.risk.result import RiskResult
from openinvest.risk.rules import Rules
from openinvest.services.books.own_rules.facts import (
    following_renames,
    with_facts_of_the_books,
    with_plan,
)
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

_OFF_EXCHANGE = ("gold_cny_per_gram", "eastmoney_fund", "fx_pair")


@dataclass(frozen=True, slots=True)
class Holdings:
    """Values in the base currency, by symbol and by currency of cash. None cannot be valued.

    `debts` are what margin accounts owe, by name. `cash` is net of them.
    `margins` are each margin account's own holdings and net assets.
    """

    values: dict[str, float | None]
    cash: dict[str, float]
    units: dict[str, Decimal]
    gaps: tuple[DataGap, ...] = ()
    debts: dict[str, float] = field(default_factory=dict)
    margins: dict[str, tuple[float, float]] = field(default_factory=dict)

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


def with_true_units(portfolio: Portfolio) -> tuple[Portfolio, tuple[DataGap, ...]]:
    """Give the portfolio that the gate measures, and a gap for each way it differs from the books.

    It takes in the splits that the price store knows and the ledger lacks. Without them, units
    from before a split would be valued at prices from after it.
    """
    measured, splits = portfolio.with_unrecorded_splits()
    return measured, tuple(map(_split_gap, splits))


def _split_gap(split: UnrecordedSplit) -> DataGap:
    problem = split.problem
    finding = Message("{finding}. These figures count the split.", finding=problem.message)
    if split.maybe_spinoff:
        finding = Message(
            "{finding}. These figures count only the units in the ledger.", finding=problem.message
        )
    return DataGap(problem.code, sentences(finding, problem.hint), split.symbol)


def holdings_of(
    portfolio: Portfolio, prices: Mapping[str, float] | None = None, gaps: Sequence[DataGap] = ()
) -> Holdings:
    """Take the portfolio's valuation, with `prices` (per unit, in the base currency) laid over it.

    An open fund order counts as the fund it will become, and a holding whose currency has no rate
    counts at its stored quote. `gaps` are those already met, as by `with_true_units`.
    """
    appraisal = portfolio.appraise()
    values: dict[str, float | None] = {}
    quoted_in = set()
    for held in appraisal.holdings:
        if prices and held.symbol in prices:
            values[held.symbol] = float(held.units) * prices[held.symbol]
        elif held.value_base is not None:
            values[held.symbol] = float(held.value_base)
        elif held.rate is None and (
            quoted := stored_quote(portfolio, portfolio.quotes, held.symbol)
        ):
            values[held.symbol] = float(held.units) * quoted
            quoted_in.add(portfolio.instrument(held.symbol).currency)
        else:
            values[held.symbol] = None
    for order in appraisal.pending:
        values[order.symbol] = (values.get(order.symbol) or 0) + float(order.value_base or 0)
    cash = {each.currency: float(each.value_base) for each in appraisal.cash if each.value_base}
    found = [
        missing_rate(currency, portfolio, quoted=currency in quoted_in)
        for currency in appraisal.missing_rates
    ]
    for held in appraisal.holdings:
        if values[held.symbol] is None and held.rate is not None:
            message = Message("{symbol} has no price, so it is left out.", symbol=held.symbol)
            found.append(DataGap("no_price", message, held.symbol))
    units = {held.symbol: held.units for held in appraisal.holdings}
    return Holdings(values, cash, units, (*gaps, *found), _debts(portfolio), _margins(portfolio))


def _margins(portfolio: Portfolio) -> dict[str, tuple[float, float]]:
    """Give the holdings and the net assets of each margin account that can be valued in full."""
    margins = {}
    for account in portfolio.accounts:
        if not account.margin or account.name not in portfolio.measured:
            continue
        own = portfolio.within(Scope(frozenset([account.name]))).appraise()
        if own.complete:
            cash = sum(each.value_base or 0 for each in own.cash)
            margins[account.name] = (float(own.total - cash), float(own.total))
    return margins


def _debts(portfolio: Portfolio) -> dict[str, float]:
    """Add up each margin account's balances that are below zero, in the base currency."""
    debts: dict[str, float] = defaultdict(float)
    for account in portfolio.accounts:
        if not account.margin or account.name not in portfolio.measured:
            continue
        for currency, balance in portfolio.states[account.name].cash.items():
            if balance < 0 and (rate := portfolio.quotes.rate(currency, portfolio.day)):
                debts[account.name] -= float(balance) * rate
    return {name: significant(debt, 14) for name, debt in debts.items()}


def missing_rate(currency: str, portfolio: Portfolio, *, quoted: bool = False) -> DataGap:
    """Make the gap for a currency that has no rate. `quoted` says that a stored quote stood in."""
    words = {"currency": currency, "base": portfolio.base, "day": portfolio.cutoff}
    message = Message(
        "No {currency}/{base} rate up to {day} is stored, so what is in {currency} is left out.",
        **words,
    )
    if quoted:
        message = Message(
            "No {currency}/{base} rate up to {day} is stored. What has a quote in another currency "
            "is weighed at that, and the rest in {currency} is left out.",
            **words,
        )
    return DataGap("missing_rate", message)


def stored_quote(portfolio: Portfolio, quotes: Quotes, symbol: str) -> float | None:
    """Value one unit in the base currency from the provider's close, whatever it is held in.

    Closes that were stored with no currency, under a ticker spelt as US ones are, are in dollars.
    """
    stored = quotes.stored(symbol)
    if not stored:
        return None
    read_in = quotes.quote_currency(symbol)
    currency = read_in
    if not stored.currency and is_spelt_as_us_listing(stored.symbol):
        currency = US_CURRENCY
    rate = quotes.rate(currency, portfolio.day)
    if not rate:
        return None
    as_quoted = replace(quotes.instrument(symbol), currency=read_in, ways=())
    prices = quotes_with(portfolio, as_quoted).prices(symbol)
    close = prices.in_units_of(portfolio.day).on(portfolio.day)
    return close and significant(close * as_quoted.scale * rate, 12)


def quotes_with(portfolio: Portfolio, described: Instrument) -> Quotes:
    """Give the portfolio's quotes, with one symbol described otherwise."""

    def describe(symbol: str) -> Instrument:
        if symbol == described.symbol:
            return described
        return portfolio.instrument(symbol)

    return portfolio.quotes_by(describe)


def gather(
    portfolio: Portfolio,
    rules: Rules,
    holdings: Holdings,
    also: Sequence[str] = (),
    quotes: Quotes | None = None,
    workspace: Workspace | None = None,
) -> Gathered:
    """Make the case for `holdings` as they stand, with market data for `also` as well.

    Nothing after the portfolio's cutoff is seen. `quotes` stand in for the portfolio's own.
    Only with the `workspace` does the case know the user's targets and classes.
    """
    quotes = quotes or portfolio.quotes
    total = holdings.total
    valued = [symbol for symbol, value in holdings.values.items() if value]
    symbols = list(dict.fromkeys([*valued, *also]))
    cutoff = portfolio.cutoff.toordinal()
    histories = [levels_of(quotes, symbol).year_to(cutoff) for symbol in symbols]
    returns = daily_returns(histories)
    related = correlations(returns).round(4).tolist()
    assets = []
    with portfolio.market.reading_many():
        for index, symbol in enumerate(symbols):
            asset = _as_held(describe_asset(portfolio, quotes, symbol), holdings)
            assets.append(_with_history(asset, histories[index], related[index][:index]))
    currencies = [*holdings.cash, *(asset.currency for asset in assets)]
    gaps = [*holdings.gaps, *_stale_rates(portfolio, currencies)]
    size = None
    if total < 0:
        message = Message("Total assets are below zero, so nothing has a weight.")
        gaps.append(DataGap("negative_total", message))
    else:
        size = significant(total, 14)
    cash = {}
    if total > 0:
        cash = {code: significant(value / total, 12) for code, value in holdings.cash.items()}
    case = Case(
        day=portfolio.day,
        base=portfolio.base,
        rules=following_renames(portfolio, rules),
        total=size,
        cash=cash,
        assets=tuple(assets),
        stale_days=portfolio.settings.price_stale_days,
        gaps=tuple(gaps),
        debts=holdings.debts,
        margins=holdings.margins,
    )
    case = with_facts_of_the_books(portfolio, case)
    if workspace:
        case = with_plan(workspace, portfolio, case)
    return Gathered(case, returns)


def _as_held(asset: Asset, holdings: Holdings) -> Asset:
    units = holdings.units.get(asset.symbol, ZERO)
    value = holdings.values.get(asset.symbol)
    weight = 0.0
    if value and holdings.total > 0:
        weight = significant(value / holdings.total, 12)
    return replace(asset, weight=weight, units=units, lot=lot_size(asset.symbol, asset.kind, units))


def _with_history(asset: Asset, levels: Levels, with_earlier: Sequence[float]) -> Asset:
    """Add an asset's volatility, and its correlations with the assets before it."""
    volatility = levels.volatility
    return replace(
        asset,
        sessions=levels.days.size,
        volatility=volatility and round(volatility, 6),
        correlations=tuple(None if math.isnan(each) else each for each in with_earlier),
    )


def describe_asset(portfolio: Portfolio, quotes: Quotes, symbol: str) -> Asset:
    """Say what a symbol is, with its last price and its liquidity."""
    instrument = quotes.instrument(symbol)
    prices = quotes.prices(symbol)
    day = portfolio.day
    source = instrument.price_symbol or symbol
    info = portfolio.market.info(source)
    holding = portfolio.books.snapshot.holding(symbol)
    adv, range_bps = trading_of(portfolio, quotes, symbol, portfolio.base)
    quoted = prices.in_units_of(day).on(day) or prices.on(day)
    rate = quotes.rate(instrument.currency or portfolio.base, day)
    price = None
    if quoted and rate:
        price = significant(quoted * instrument.scale * rate, 12)
    inside: dict[str, float] = defaultdict(float)
    for held in portfolio.market.top_holdings(source):
        inside[held.symbol or held.name] += round(held.weight, 6)
    return Asset(
        symbol,
        price=price,
        price_day=prices.closes.dated_on(day),
        currency=instrument.currency,
        kind=instrument.kind,
        industry=(holding and holding.industry) or (info and info.industry) or "",
        proxy="" if source == symbol else source,
        on_exchange=_is_on_exchange(instrument, adv),
        adv=adv,
        range_bps=range_bps,
        top_holdings=dict(inside),
    )


def levels_of(quotes: Quotes, symbol: str) -> Levels:
    """Give a symbol's total returns in the base currency."""
    series = quotes.total_returns(symbol)
    return Levels(series.days, series.values)


def trading_of(
    portfolio: Portfolio, quotes: Quotes, symbol: str, into: str
) -> tuple[float | None, float | None]:
    """Give the average daily traded value in the currency `into`, and the daily range in bps."""
    stored = quotes.stored(symbol)
    if not stored:
        return None, None
    trading = portfolio.market.trading(stored.symbol, _recent(stored, portfolio))
    adv, range_bps = liquidity(trading, portfolio.cutoff.toordinal())
    range_bps = range_bps and round(range_bps, 2)
    if adv and (rate := quotes.rate(quotes.quote_currency(symbol), portfolio.day, into)):
        return significant(adv * rate, 9), range_bps
    return None, range_bps


def _recent(stored: PriceSeries, portfolio: Portfolio) -> date:
    """Find a day far enough back to take in every session that liquidity is averaged over."""
    end = int(stored.days.searchsorted(portfolio.cutoff.toordinal(), "right"))
    return date.fromordinal(int(stored.days[max(end - 2 * LIQUIDITY_SESSIONS, 0)]))


def kind_of(portfolio: Portfolio, instrument: Instrument) -> str:
    """Give `instrument.kind`. Kept for released programs."""
    return instrument.kind


def significant(value: float, digits: int) -> float:
    """Round a float to no more significant digits than the audit needs to keep."""
    return float(f"{value:.{digits}g}")


def _is_on_exchange(instrument: Instrument, adv: float | None) -> bool:
    """Tell whether liquidity matters. Open-end funds and metal accounts deal with their issuer."""
    kind = instrument.kind
    if is_fund(instrument.symbol) or instrument.proxy_kind in _OFF_EXCHANGE:
        return False
    if kind == "metal" and (instrument.price_symbol or "").endswith("=F"):
        return False
    return kind not in ("fund", "metal") or adv is not None


def _stale_rates(portfolio: Portfolio, currencies: Sequence[str]) -> Iterator[DataGap]:
    for currency in dict.fromkeys(currencies):
        if currency in ("", portfolio.base):
            continue
        dated = portfolio.quotes.rates(currency).dated_on(portfolio.day)
        if dated and portfolio.is_stale(dated):
            message = Message(
                "The {currency}/{base} rate is from {day}, {age} days earlier.",
                currency=currency,
                base=portfolio.base,
                day=dated,
                age=age_in_days(dated, portfolio.day),
            )
            yield DataGap("stale_rate", message)
