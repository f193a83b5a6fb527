"""The one valuation of the portfolio on a day. Every total that is shown comes from here."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.instruments import Instrument
from openinvest.calc.prices.conversion import convert
from openinvest.calc.prices.quotes import Quotes
from openinvest.model.money import ZERO, at_rate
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
    """A holding's worth. `priced` is False when `price` is only its last trade's, or missing."""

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
        """The holding's symbol."""
        return self.instrument.symbol


@dataclass(frozen=True, slots=True)
class Appraisal:
    """What everything in the portfolio is worth on one day, unrounded."""

    day: date
    base: str
    cash: tuple[CashValue, ...]
    holdings: tuple[HoldingValue, ...]
    pending: tuple[CashValue, ...]

    @property
    def total(self) -> Decimal:
        """The sum in the base currency, leaving out whatever has no base value."""
        values = [each.value_base for each in (*self.cash, *self.pending)]
        values += [each.value_base for each in self.holdings]
        return sum((value for value in values if value is not None), ZERO)

    @property
    def currencies(self) -> set[str]:
        """The currencies in which anything is held."""
        cash = {each.currency for each in (*self.cash, *self.pending) if each.amount}
        return cash | {each.instrument.currency for each in self.holdings}

    @property
    def missing_rates(self) -> list[str]:
        """The currencies that are left out for lack of a rate."""
        cash = [each.currency for each in (*self.cash, *self.pending) if each.value_base is None]
        held = [each.instrument.currency for each in self.holdings if each.rate is None]
        return sorted({*cash, *held})

    @property
    def unpriced(self) -> list[str]:
        """The holdings that have no close."""
        return [each.symbol for each in self.holdings if not each.priced]

    @property
    def complete(self) -> bool:
        """Whether everything has a close and a rate."""
        return not self.missing_rates and not self.unpriced


def appraise(state: LedgerState, quotes: Quotes, day: date) -> Appraisal:
    """Value `state` at the last prices and rates on or before `day`."""

    def money(currency: str, amount: Decimal, symbol: str = "") -> CashValue:
        in_base = convert(quotes, amount, currency, day)
        return CashValue(currency, amount, in_base.rate, in_base.amount, symbol)

    held = [position for position in state.positions.values() if position.units]
    orders = state.pending_fund_orders()
    return Appraisal(
        day,
        quotes.base,
        tuple(money(currency, amount) for currency, amount in state.cash.items()),
        tuple(appraise_units(each.symbol, each.units, quotes, day) for each in held),
        tuple(money(order.currency, order.amount, order.symbol) for order in orders),
    )


def appraise_units(symbol: str, units: Decimal, quotes: Quotes, day: date) -> HoldingValue:
    """Value some units of a symbol at its last close, or else its last trade, up to `day`."""
    instrument = quotes.instrument(symbol)
    prices = quotes.prices(symbol)
    price = prices.on(day)
    closed = prices.closes.dated_on(day)
    rate = quotes.rate(instrument.currency, day)
    value = at_rate(at_rate(units, price), instrument.scale)
    return HoldingValue(
        instrument,
        units,
        price,
        price_day=closed or prices.marks.dated_on(day),
        priced=closed is not None,
        rate=rate,
        value=value,
        value_base=at_rate(value, rate),
    )
