"""`live_prices`: the 10-year yield, VIX and the user's exchange rates."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.prices.day_move import move_of
from openinvest.calc.prices.series import Series
from openinvest.model.errors import Problem
from openinvest.model.jsontext import FLATTEN
from openinvest.model.messages import Command, Message, listed
from openinvest.model.money import round_price, rounded, rounded_or_none, tidy
from openinvest.model.symbols import GOLD, GRAMS_PER_OUNCE
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

MACRO_SERIES = {"^TNX": (Message("US 10-year yield"), "percent"), "^VIX": ("VIX", "points")}


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """The latest value of one series, or None with nothing stored.

    `unit` is percent, points or rate. The changes are the day's move, since `previous_date`.
    """

    symbol: str
    name: str
    unit: str
    value: Decimal | None = None
    as_of: date | None = None
    previous_date: date | None = None
    change: Decimal | None = None
    change_pct: Decimal | None = None
    is_stale: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class FixedQuotes:
    """The keys of openinvest 0.67: the last stored values, of any age, or None."""

    GC_F_usd_per_oz: Decimal | None = None
    gold_cny_per_gram_spot: Decimal | None = None
    USDCNY: Decimal | None = None
    AUDCNY: Decimal | None = None
    NDQ_AX: Decimal | None = None
    VIX: Decimal | None = None
    TNX: Decimal | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LivePrices:
    """The readings. `tnx`, `vix` and `fx` repeat their values; a rate is base per unit."""

    status: str = "ok"
    as_of: date
    base_currency: str
    tnx: Decimal | None
    vix: Decimal | None
    fx: dict[str, Decimal | None]
    readings: list[Reading]
    fixed: FixedQuotes = field(default=FixedQuotes(), metadata=FLATTEN)
    problems: list[Problem] = field(default_factory=list)


def live_prices(workspace: Workspace, as_of: date | str | None = None) -> LivePrices:
    """Give the latest readings, after a few seconds' try at fetching stale ones."""
    portfolio, problems = PortfolioManager(workspace).read_fresh(as_of, also=list(MACRO_SERIES))
    result = live_prices_of(portfolio)
    return replace(result, problems=result.problems + portfolio.market.problems + problems)


def live_prices_of(portfolio: Portfolio) -> LivePrices:
    """Give the readings for a portfolio that is already loaded. Uses no network."""
    appraisal = portfolio.appraise()
    quotes = portfolio.quotes
    macro = [
        _read(portfolio, Reading(symbol=symbol, name=name, unit=unit), portfolio.closes(symbol))
        for symbol, (name, unit) in MACRO_SERIES.items()
    ]
    quoted_in = {quotes.quote_currency(each.symbol) for each in appraisal.holdings}
    currencies = appraisal.currencies | quoted_in
    rates = [
        _read(portfolio, _rate(currency, portfolio.base), quotes.rates(currency))
        for currency in sorted(currencies - {portfolio.base, ""})
    ]
    tnx, vix = macro
    return LivePrices(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        tnx=tnx.value,
        vix=vix.value,
        fx={each.symbol.removesuffix("=X").lower(): each.value for each in rates},
        readings=macro + rates,
        fixed=replace(_fixed_quotes(portfolio), TNX=tnx.value, VIX=vix.value),
        problems=_nothing_stored(macro + rates),
    )


def _nothing_stored(readings: list[Reading]) -> list[Problem]:
    missing = [each.symbol for each in readings if each.value is None]
    if not missing:
        return []
    message = Message("Nothing is stored for {symbols}", symbols=listed(missing))
    hint = Message("Run {command}.", command=Command("prices refresh", *missing))
    return [Problem("no_reading", message, hint)]


def _fixed_quotes(portfolio: Portfolio) -> FixedQuotes:
    gold = _last_close(portfolio, GOLD)
    usd_cny = portfolio.quotes.rate("USD", portfolio.day, "CNY")
    aud_cny = portfolio.quotes.rate("AUD", portfolio.day, "CNY")
    per_gram = None
    if gold and usd_cny:
        per_gram = rounded(gold * usd_cny / GRAMS_PER_OUNCE)
    return FixedQuotes(
        GC_F_usd_per_oz=rounded_or_none(gold),
        gold_cny_per_gram_spot=per_gram,
        USDCNY=rounded_or_none(usd_cny, 4),
        AUDCNY=rounded_or_none(aud_cny, 4),
        NDQ_AX=rounded_or_none(_last_close(portfolio, "NDQ.AX")),
    )


def _last_close(portfolio: Portfolio, symbol: str) -> float | None:
    """Give the close as the provider quotes it, whatever unit or currency it is held in."""
    if not (stored := portfolio.market.series(symbol)):
        return None
    return Series.of(stored.days, stored.quoted_close).on(portfolio.day)


def _rate(currency: str, base: str) -> Reading:
    return Reading(symbol=f"{currency}{base}=X", name=f"{currency}/{base}", unit="rate")


def _read(portfolio: Portfolio, blank: Reading, stored: Series) -> Reading:
    series = stored.until(portfolio.day)
    day = series.dated_on(portfolio.day)
    if day is None:
        return blank
    value = round_price(float(series.values[-1]))
    reading = replace(blank, value=value, as_of=day, is_stale=portfolio.is_stale(day))
    move = move_of(series, portfolio.day)
    if isinstance(move, str):
        return reading
    return replace(
        reading,
        previous_date=move.previous_day,
        change=tidy(value - round_price(float(series.values[-2]))),
        change_pct=tidy(rounded(move.change_pct, 4)),
    )
