"""The one valuation of the account on a day. Every total that is shown comes from here."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.instruments import Instrument
from openinvest.calc.prices.quotes import Quotes
from openinvest.model.money import EXACT, ZERO
from openinvest.model.state import LedgerState


@dataclass(frozen=True, slots=True)
class CashValue:
    """Cash, or an open fund order for `symbol` at face value. Without a rate, no base value."""

    currency: str
    amount: Decimal
    rate: float | None
    value_base: Decimal | None
    symbol: str = ""


@dataclass(frozen=True, slots=True)
class HoldingValue:
    """`priced` is False when `price` is only that of the last trade, or is missing."""

    instrument: Instrument
    units: Decimal
    price: float | None
    price_day: date | None
    priced: bool
    rate: float | None
    value: Decimal | None
    value_base: Decimal | None

    @property
    def symbol(self) -> str:
        return self.instrument.symbol


@dataclass(frozen=True, slots=True)
class Appraisal:
    """Values are unrounded. `total` leaves out whatever has no base value."""

    day: date
    base: str
    cash: tuple[CashValue, ...]
    holdings: tuple[HoldingValue, ...]
    pending: tuple[CashValue, ...]

    @property
    def total(self) -> Decimal:
        values = [each.value_base for each in (*self.cash, *self.pending)]
        values += [each.value_base for each in self.holdings]
        return sum((value for value in values if value is not None), ZERO)

    @property
    def missing_rates(self) -> list[str]:
        cash = [each.currency for each in (*self.cash, *self.pending) if each.value_base is None]
        held = [each.instrument.currency for each in self.holdings if each.rate is None]
        return sorted({*cash, *held})

    @property
    def unpriced(self) -> list[str]:
        return [each.symbol for each in self.holdings if not each.priced]

    @property
    def complete(self) -> bool:
        return not self.missing_rates and not self.unpriced


def appraise(state: LedgerState, quotes: Quotes, day: date) -> Appraisal:
    """Value `state` at the last prices and rates on or before `day`."""

    def money(currency: str, amount: Decimal, symbol: str = "") -> CashValue:
        rate = quotes.rate(currency, day)
        return CashValue(currency, amount, rate, _times(amount, rate) if amount else ZERO, symbol)

    held = [position for position in state.positions.values() if position.units]
    return Appraisal(
        day,
        quotes.base,
        tuple(money(currency, amount) for currency, amount in state.cash.items()),
        tuple(appraise_units(each.symbol, each.units, quotes, day) for each in held),
        tuple(money(o.currency, o.amount, o.symbol) for o in state.pending_fund_orders()),
    )


def appraise_units(symbol: str, units: Decimal, quotes: Quotes, day: date) -> HoldingValue:
    instrument = quotes.instrument(symbol)
    prices = quotes.prices(symbol)
    price = prices.on(day)
    closed = prices.closes.dated_on(day)
    rate = quotes.rate(instrument.currency, day)
    value = _times(_times(units, price), instrument.scale)
    price_day = closed or prices.marks.dated_on(day)
    return HoldingValue(
        instrument, units, price, price_day, closed is not None, rate, value, _times(value, rate)
    )


def _times(amount: Decimal | None, factor: float | None) -> Decimal | None:
    if amount is None or factor is None:
        return None
    return EXACT.multiply(amount, Decimal(f"{factor:.15g}"))
