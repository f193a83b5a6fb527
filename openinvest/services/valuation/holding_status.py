"""One holding as `status` shows it."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from openinvest.calc.ledger.instruments import GOLD_BY_GRAM
from openinvest.calc.ledger.lots import UNKNOWN, LotBook
from openinvest.calc.prices.alerts import Alert, check_alerts
from openinvest.calc.valuation.appraisal import HoldingValue
from openinvest.calc.valuation.returns import percent
from openinvest.calc.valuation.weights import weight
from openinvest.model.money import ZERO, round_price, rounded_or_none, tidy
from openinvest.model.snapshot import Holding
from openinvest.model.symbols import GRAMS_PER_OUNCE
from openinvest.services.books.data_gaps import is_stale
from openinvest.services.books.portfolio import Portfolio


@dataclass(frozen=True, slots=True, kw_only=True)
class HoldingStatus:
    """Money is in `cost_currency` unless its name ends in `_base` or `_cny`.

    `pnl_base` is `pnl_price_base` (the price change, at today's rate) plus `pnl_currency_base`
    (the rate's change, on what was paid). A figure that cannot be known is None.
    """

    symbol: str
    display_name: str | None
    kind: str
    units: Decimal
    unit_label: str | None
    avg_cost: Decimal | None
    cost_currency: str
    channel: str | None
    proxy_kind: str
    is_tracking_only: bool
    percent_of_face: bool
    accounts: dict[str, Decimal]
    current_price: Decimal | None
    last_updated: date | None
    price_age_days: int | None
    is_stale: bool
    source: str | None
    day_change_pct: float | None
    market_value: Decimal | None
    market_value_base: Decimal | None
    market_value_cny: Decimal | None
    sell_value: Decimal | None
    weight_pct: float | None
    cost_base: Decimal | None
    pnl: Decimal | None
    pnl_pct: float | None
    pnl_base: Decimal | None
    pnl_price_base: Decimal | None
    pnl_currency_base: Decimal | None
    extra: dict[str, Any] = field(default_factory=dict)
    alerts: list[Alert] = field(default_factory=list)
    weight: Decimal | None = field(default=None, repr=False)


def holding_status(
    portfolio: Portfolio, value: HoldingValue, lots: LotBook, alerts: dict[str, float]
) -> HoldingStatus:
    """`value` may be a tracking-only holding's, which gets a price but no weight or profit."""
    symbol = value.symbol
    about = value.instrument
    typed = portfolio.books.snapshot.holding(symbol) or Holding.model_construct(symbol=symbol)
    position = portfolio.state.positions.get(symbol)
    counted = position if position and position.units else None
    rebought = bool(counted and counted.currency != about.currency)  # later, in another currency
    average = None if rebought else counted.avg_cost if counted else typed.avg_cost
    total = portfolio.appraise().total
    in_base = value.value_base if counted else None
    previous = _previous_close(portfolio, value)
    change = percent(value.price / previous - 1, 4) if value.price and previous else None
    extra = {"prev_close": previous and round_price(previous), "day_change_pct": change}
    info = portfolio.market.info(symbol)
    cny = portfolio.quotes.rate(about.currency, portfolio.day, "CNY")
    return HoldingStatus(
        symbol=symbol,
        display_name=typed.display_name or (info.name if info else None),
        kind=about.kind,
        units=tidy(value.units),
        unit_label=typed.unit_label,
        avg_cost=None if average is None else round_price(average),
        cost_currency=about.currency,
        channel=typed.channel,
        proxy_kind=about.proxy_kind,
        is_tracking_only=typed.is_tracking_only and not counted,
        percent_of_face=about.percent_of_face,
        accounts=dict(counted.accounts) if counted else {},
        current_price=None if value.price is None else round_price(value.price),
        last_updated=value.price_day,
        price_age_days=(portfolio.day - value.price_day).days if value.price_day else None,
        is_stale=is_stale(portfolio, value),
        source=_source(portfolio, value),
        day_change_pct=change,
        market_value=rounded_or_none(value.value),
        market_value_base=rounded_or_none(in_base),
        market_value_cny=rounded_or_none(_times(value.value if counted else None, cny)),
        sell_value=rounded_or_none(_times(value.value, 1 - typed.sell_fee_pct)),
        weight_pct=percent(float(in_base / total)) if in_base is not None and total > 0 else None,
        weight=weight(in_base, total),
        **_profit(value, lots, counted=bool(counted), comparable=not rebought),
        extra=extra | _gold_quotes(portfolio, value, typed.price_offset_pct),
        alerts=check_alerts(alerts, value.price if value.priced else None, change, average),
    )


def _profit(
    value: HoldingValue, lots: LotBook, *, counted: bool, comparable: bool
) -> dict[str, Any]:
    pool = lots.total(value.symbol)
    cost, cost_base = (pool.cost, pool.cost_base) if counted else (UNKNOWN, UNKNOWN)
    gain = UNKNOWN if value.value is None or not comparable else value.value - cost
    in_base = rounded_or_none((value.value_base or UNKNOWN) - cost_base)
    from_price = rounded_or_none(_times(gain, value.rate))
    return {
        "cost_base": rounded_or_none(cost_base),
        "pnl": rounded_or_none(gain),
        "pnl_pct": None if gain.is_nan() or not cost else percent(float(gain / cost)),
        "pnl_base": in_base,
        "pnl_price_base": from_price,
        "pnl_currency_base": None
        if in_base is None or from_price is None
        else in_base - from_price,
    }


def _previous_close(portfolio: Portfolio, value: HoldingValue) -> float | None:
    """The close before the latest one, in today's units."""
    closes = portfolio.quotes.prices(value.symbol).closes.until(portfolio.day)
    if len(closes) < 2 or value.price is None:
        return None
    return float(value.price * closes.values[-2] / closes.values[-1])


def _source(portfolio: Portfolio, value: HoldingValue) -> str | None:
    if not value.priced:
        if value.price is None:
            return None
        return "last_trade"
    stored = portfolio.quotes.stored(value.symbol)
    typed = any(each.day == value.price_day for each in portfolio.market.typed(value.symbol))
    if stored and not typed:
        return stored.source
    return "manual"


def _gold_quotes(portfolio: Portfolio, value: HoldingValue, offset: Decimal) -> dict[str, Any]:
    """The bank's buying price is the world price plus its offset; the value does not include it."""
    if value.instrument.proxy_kind != GOLD_BY_GRAM or not value.priced or not value.price:
        return {}
    rate = portfolio.quotes.rate("USD", value.price_day or portfolio.day, "CNY")
    return {
        "bank_cny_per_gram": round_price(value.price * float(1 + offset)),
        "offset_pct": offset or ZERO,
        "gold_usd_per_oz": rounded_or_none(rate and value.price * GRAMS_PER_OUNCE / rate),
        "usdcny_rate": rate and round_price(rate),
    }


def _times(amount: Decimal | None, factor: Decimal | float | None) -> Decimal | None:
    if amount is None or factor is None:
        return None
    return amount * Decimal(str(factor))
