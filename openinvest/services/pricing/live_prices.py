"""`live_prices`: the 10-year yield, VIX and the user's exchange rates."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.prices.series import Series
from openinvest.model.errors import Problem
from openinvest.model.jsontext import FLATTEN
from openinvest.model.money import round_price, rounded, rounded_or_none, tidy
from openinvest.model.symbols import GOLD, GRAMS_PER_OUNCE
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

MACRO_SERIES = {"^TNX": ("US 10-year yield", "percent"), "^VIX": ("VIX", "points")}


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """`unit` is percent, points or rate. Changes are since the reading before, on `previous_date`.

    With nothing stored, `value` is None.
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
    """`tnx`, `vix` and `fx` repeat the values of `readings`; a rate is base per unit."""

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
    """The latest readings, after a few seconds' try at fetching stale ones."""
    portfolio, problems = PortfolioManager(workspace).read_fresh(as_of, also=list(MACRO_SERIES))
    result = live_prices_of(portfolio)
    return replace(result, problems=result.problems + portfolio.market.problems + problems)


def live_prices_of(portfolio: Portfolio) -> LivePrices:
    """As `live_prices`, for an account that is already loaded. Uses no network."""
    appraisal = portfolio.appraise()
    quotes = portfolio.quotes
    macro = [
        _read(portfolio, Reading(symbol=symbol, name=name, unit=unit), quotes.prices(symbol).closes)
        for symbol, (name, unit) in MACRO_SERIES.items()
    ]
    currencies = {each.currency for each in (*appraisal.cash, *appraisal.pending) if each.amount}
    for each in appraisal.holdings:
        currencies |= {each.instrument.currency, quotes.quote_currency(each.symbol)}
    rates = [
        _read(portfolio, _rate(currency, portfolio.base), quotes.rates(currency))
        for currency in sorted(currencies - {portfolio.base, ""})
    ]
    missing = [each.symbol for each in (*macro, *rates) if each.value is None]
    hint = f"Run `openinvest prices refresh {' '.join(missing)}`."
    return LivePrices(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        tnx=macro[0].value,
        vix=macro[1].value,
        fx={each.symbol.removesuffix("=X").lower(): each.value for each in rates},
        readings=macro + rates,
        fixed=replace(_fixed_quotes(portfolio), TNX=macro[0].value, VIX=macro[1].value),
        problems=[Problem("no_reading", f"Nothing is stored for {', '.join(missing)}", hint)]
        * bool(missing),
    )


def _fixed_quotes(portfolio: Portfolio) -> FixedQuotes:
    gold, ndq = (_last_close(portfolio, symbol) for symbol in (GOLD, "NDQ.AX"))
    usd, aud = (portfolio.quotes.rate(code, portfolio.day, "CNY") for code in ("USD", "AUD"))
    return FixedQuotes(
        GC_F_usd_per_oz=rounded_or_none(gold),
        gold_cny_per_gram_spot=rounded(gold * usd / GRAMS_PER_OUNCE) if gold and usd else None,
        USDCNY=rounded_or_none(usd, 4),
        AUDCNY=rounded_or_none(aud, 4),
        NDQ_AX=rounded_or_none(ndq),
    )


def _last_close(portfolio: Portfolio, symbol: str) -> float | None:
    """As the provider quotes it, whatever unit or currency it is held in."""
    if not (stored := portfolio.market.series(symbol)):
        return None
    adjusted = Series.of(stored.days, stored.close)
    return adjusted.overlaid(Series.of(stored.days, stored.close_raw)).on(portfolio.day)


def _rate(currency: str, base: str) -> Reading:
    return Reading(symbol=f"{currency}{base}=X", name=f"{currency}/{base}", unit="rate")


def _read(portfolio: Portfolio, blank: Reading, stored: Series) -> Reading:
    series = stored.until(portfolio.day)
    day = series.dated_on(portfolio.day)
    if day is None:
        return blank
    value = float(series.values[-1])
    stale = portfolio.settings.price_stale_days
    reading = replace(
        blank, value=round_price(value), as_of=day, is_stale=(portfolio.day - day).days > stale
    )
    if len(series) < 2 or not (before := float(series.values[-2])):
        return reading
    return replace(
        reading,
        previous_date=date.fromordinal(int(series.days[-2])),
        change=tidy(round_price(value) - round_price(before)),
        change_pct=tidy(rounded((value / before - 1) * 100, 4)),
    )
