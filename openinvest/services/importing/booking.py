"""Turning one event into activities, given the books as they stand on its day."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from openinvest.calc.events import units as unit_events
from openinvest.calc.ledger.trades import consideration
from openinvest.calc.prices.quotes import Quotes
from openinvest.formats.parsing.statement import Entry, Kind, Security
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, minor_unit, round_cash, round_price
from openinvest.services.importing.events import Event
from openinvest.services.importing.matching import MARKS
from openinvest.services.importing.naming import Names
from openinvest.services.importing.shorts import SHORTED
from openinvest.services.importing.walk import CORPORATE, IMPLIED, UNSUPPORTED, Walk

MOVED = "moved"
"""The key that labels units which came from, or went to, another broker."""

_QUOTED_IN_HUNDREDTHS = ("GBP", "ZAR", "ILS")
_CLOSE_WITHIN_DAYS = 7
_LOW_HUNDREDTH = Decimal("0.008")
_HIGH_HUNDREDTH = Decimal("0.0125")


class Booker:
    """Books events into a walk, with one method for each kind.

    `cautions` collects what the user should check, each with its row. `made` are the current
    event's activities, and `done` the corporate actions in the books so far. `fractions` are the
    parts of shares that wait for their cash, by account and symbol.
    """

    def __init__(
        self, walk: Walk, names: Names, booked: Sequence[Activity], quotes: Quotes | None = None
    ) -> None:
        self.booked = booked
        self.quotes = quotes
        self.fractions: dict[tuple[str, str], Decimal] = {}
        self.walk = walk
        self.names = names
        self.cautions: list[tuple[Entry, str, str]] = []
        self.done = [a for a in booked if a.action in CORPORATE]
        self.held_as: dict[str, Entry] = {}
        self.made: list[Activity] = []

    def begin(self, event: Event) -> None:
        """Start on an event. Its first activity carries the marks of the file's rows."""
        self._event = event
        self.made = []
        if event.entry.units > 0:
            self.held_as[event.symbol] = event.entry

    def template(self, event: Event) -> Activity:
        """Give the event's units with their symbol, currency and price, as a gift."""
        entry = event.entry
        currency = entry.price_currency or entry.currency
        position = self.walk.position(event.symbol)
        price = entry.price
        if position is None:
            face = entry.security.kind == "bond" and (price or ZERO) > 5
        else:
            face = position.percent_of_face
            if position.currency != currency:
                price = None
            currency = position.currency
        a = self.new(event, Action.GIFT, units=entry.units, price=price, percent_of_face=face)
        details = self.names.details(entry.security, event.symbol)
        return a.but(currency=currency, details=details)

    def new(self, event: Event, action: Action, **fields: Any) -> Activity:
        """Make an activity of an event, with `fields` over what its row gives."""
        entry = event.entry
        all_fields = {
            "action": action,
            "day": event.day,
            "currency": entry.currency,
            "symbol": event.symbol,
            "note": entry.note[:500],
            "account": entry.account,
            "source": self.walk.source,
            "details": {},
        }
        all_fields.update(fields)
        return Activity.of(all_fields)

    def emit(self, a: Activity) -> None:
        """Book an activity, first opening a position for any units that it lacks."""
        unsound = self._event.entry.unsound
        leaves = a.action is Action.SELL or (a.action is Action.GIFT and a.units < 0)
        if leaves and not unsound:
            self.walk.cover(a, abs(a.units))
        if not self.made and (carried := _carried_by_first_row(self._event)):
            a = a.but(details={**a.details, **carried})
        if a.action in CORPORATE:
            self.done.append(a)
        self.made.append(a)
        self.walk.book(a, unsound=unsound)

    def emit_all(self, activities: Iterable[Activity]) -> None:
        """Book the rows of one event, in order."""
        for a in activities:
            self.emit(a)

    def add_free(self, template: Activity) -> None:
        """Book units that a holding brought in. They cost nothing, and are no flow."""
        self.emit(template.but(action=Action.BUY, price=None, amount=ZERO))

    def worth(self, template: Activity) -> Decimal | None:
        """Value a template's units at the row's price, or else at a stored close of that week."""
        price = template.price or self._close(template)
        if not price:
            return None
        face = template.percent_of_face
        return consideration(abs(template.units), price, template.currency, percent_of_face=face)

    def _close(self, a: Activity) -> Decimal | None:
        if self.quotes is None or self.quotes.instrument(a.symbol).currency != a.currency:
            return None
        prices = self.quotes.prices(a.symbol)
        dated = prices.closes.dated_on(a.day)
        if dated is None or (a.day - dated).days > _CLOSE_WITHIN_DAYS:
            return None
        return round_price(Decimal(str(prices.on(a.day))))

    def described(self) -> dict[str, Entry]:
        """Give, for each symbol so far, a row that has its name."""
        found = {}
        for a in self.booked:
            if name := a.details.get("display_name"):
                found[a.symbol] = Entry(0, Kind.TRADE, security=Security(name=str(name)))
        return found | self.held_as

    def caution(self, code: str, message: str) -> None:
        """Note something for the user to check on the current row."""
        self.cautions.append((self._event.entry, code, message))

    def flow(self, event: Event, cash: Decimal | None = None, **fields: Any) -> None:
        """Book the event's cash, or `cash`, as a deposit or a withdrawal."""
        if cash is None:
            cash = event.entry.cash
        if cash > 0:
            self.emit(self.new(event, Action.DEPOSIT, symbol="", amount=cash, **fields))
        elif cash < 0:
            self.emit(self.new(event, Action.WITHDRAW, symbol="", amount=-cash, **fields))

    def unsupported(self, event: Event) -> None:
        """Book only the cash of a row that is not supported."""
        what = " ".join(filter(None, (event.entry.security.label[:60], event.entry.note[:200])))
        note = f"Cash of a row that is not booked ({event.entry.reason}) {what}".strip()
        self.flow(event, note=note, details={IMPLIED: UNSUPPORTED})

    def income(self, event: Event) -> None:
        """Book interest, a dividend, or capital returned on a holding in that currency."""
        entry = event.entry
        action = Action.INTEREST if entry.kind is Kind.INTEREST else Action.DIVIDEND
        position = self.walk.position_in(entry.account, event.symbol)
        repays = position and position.currency == entry.currency and entry.cash > 0
        if entry.kind is Kind.RETURN_OF_CAPITAL and repays and not entry.tax:
            self.emit(self.new(event, Action.RETURN_OF_CAPITAL, amount=entry.cash))
        else:
            amount = entry.cash + entry.tax
            self.emit(self.new(event, action, amount=amount, tax_withheld=entry.tax))

    def charge(self, event: Event) -> None:
        """Book a fee or a tax."""
        self.emit(self.new(event, Action(event.entry.kind.value), amount=-event.entry.cash))

    def exchange(self, event: Event) -> None:
        """Book the two sides of a currency exchange."""
        if event.other is None:
            message = Message("one side of an exchange is booked as an outside flow")
            self.caution("lone_exchange", message)
            self.flow(event)
            return
        bought = event.other.entry
        sides = {"amount": -event.entry.cash, "to_amount": bought.cash}
        self.emit(self.new(event, Action.EXCHANGE, symbol="", to_currency=bought.currency, **sides))

    def trade(self, event: Event) -> None:
        """Book a purchase or a sale, with the exchange or the outside flow that settles it."""
        entry = event.entry
        buying = entry.units > 0
        withheld = _take_out_withholding(entry)
        amount = _consideration(entry)
        action = Action.BUY if buying else Action.SELL
        a = self.new(
            event,
            action,
            units=abs(entry.units),
            accrued=entry.accrued,
            details=self.names.details(entry.security, event.symbol),
            amount=amount,
            price=entry.price,
            fee=entry.fee,
        )
        if event.foreign_fee:
            fee, currency, rate = event.foreign_fee
            a = a.but(fee=fee, fee_currency=currency, fx_rate=rate)
        a, exchange = self._in_listing_currency(a, entry)
        a = self._with_true_price(self._in_own_holding(a), entry)
        outside = entry.kind is Kind.OUTSIDE_TRADE
        if buying:
            if exchange:
                self.emit(exchange)
            if outside:
                a = a.but(funding=Funding.EXTERNAL)
            self.emit(a)
            return
        self.emit(a)
        if exchange:
            self.emit(exchange)
        if withheld:
            self.emit(self.new(event, Action.TAX, amount=withheld))
        if outside:
            self.flow(event, withheld - entry.cash)

    def _in_listing_currency(self, a: Activity, entry: Entry) -> tuple[Activity, Activity | None]:
        """Part a trade settled in another currency into a trade and an exchange at its rate."""
        listed = entry.price_currency
        if not listed:
            return a, None
        position = self.walk.position(a.symbol)
        worth = round_cash(a.units * (a.price or ZERO), listed)
        stays = (position and position.currency == a.currency) or entry.kind is Kind.OUTSIDE_TRADE
        if stays or not worth or not a.amount or a.accrued:
            return a.but(price=None), None
        exchange = Activity(Action.EXCHANGE, a.day, a.currency, amount=a.amount)
        exchange = exchange.but(account=a.account, source=a.source)
        if a.action is Action.BUY:
            exchange = exchange.but(to_currency=listed, to_amount=worth)
        else:
            exchange = exchange.but(to_currency=a.currency, to_amount=a.amount)
            exchange = exchange.but(currency=listed, amount=worth)
        if a.fee:
            a = a.but(fee_currency=a.currency, fx_rate=round_price(worth / a.amount))
        return a.but(currency=listed, amount=worth), exchange

    def _in_own_holding(self, a: Activity) -> Activity:
        """Put trades in a second currency in a second holding, since a holding has only one."""
        position = self.walk.position(a.symbol)
        second = f"{a.symbol[:28]}:{a.currency}"
        if (position and position.currency != a.currency) or self.walk.position(second):
            message = Message(
                "{symbol} is held in another currency, so its {currency} units are {second}",
                symbol=a.symbol,
                currency=a.currency,
                second=second,
            )
            self.caution("second_currency", message)
            return a.but(symbol=second, details={"yfinance_proxy": a.symbol, **a.details})
        return a

    def _with_true_price(self, a: Activity, entry: Entry) -> Activity:
        """Keep the stated price where the cash bears it out, else use the one that it implies."""
        position = self.walk.position(a.symbol)
        worth = a.units * (a.price or ZERO)
        if worth and worth == a.amount and not (position and position.percent_of_face):
            return a
        is_bond = entry.security.kind == "bond"
        in_hundredths = worth * _LOW_HUNDREDTH < a.amount < worth * _HIGH_HUNDREDTH
        if in_hundredths:
            worth /= 100
        if position:
            face = position.percent_of_face
        else:
            in_pence = a.currency in _QUOTED_IN_HUNDREDTHS and not is_bond
            face = in_hundredths and not in_pence
        agrees = abs(worth - a.amount) <= a.amount / 50 + minor_unit(a.currency)
        if a.price and not agrees:
            message = Message("the cash is not units times price; the cash is used")
            self.caution("amount_differs", message)
        elif in_hundredths and not position and entry.security.ticker and not is_bond:
            message = Message("the cash shows the price to be in hundredths, such as pence")
            if face:
                message = Message("the cash shows the price to be in percent of face value")
            self.caution("price_unit", message)
        if not (a.price and agrees and face == in_hundredths):
            a = a.but(price=price_of(a.amount, a.units, percent_of_face=face))
        if a.percent_of_face != face:
            a = a.but(percent_of_face=face)
        return a

    def transfer(self, event: Event) -> None:
        """Book units that move between accounts, or to or from another broker."""
        a = self.template(event)
        if event.other:
            self.walk.cover(a, abs(a.units))
            moved = self.new(event, Action.TRANSFER, units=abs(a.units), currency=a.currency)
            self.emit(moved.but(to_account=event.other.entry.account))
            return
        if a.units > 0 and a.price:
            message = Message("units arrive from elsewhere, and their cost is the price on the row")
            self.caution("units_moved_in", message)
            amount = consideration(a.units, a.price, a.currency, percent_of_face=a.percent_of_face)
            a = a.but(action=Action.BUY, amount=amount, funding=Funding.EXISTING)
        elif a.units > 0:
            message = Message("units arrive from elsewhere, and their cost is unknown")
            self.caution("units_moved_in", message)
        if a.units > 0:
            a = a.but(acquired=event.entry.acquired)
        self.emit(a.but(details={**a.details, MOVED: True}))

    def reward(self, event: Event) -> None:
        """Book units earned as income, at what they were worth that day."""
        a = self.template(event)
        if a.units < 0:
            self.emit(at_no_cost(a))
            return
        value = self.worth(a)
        if value is None:
            message = Message("no price is known for the units earned, so they cost nothing")
            self.caution("no_price", message)
        is_coin = event.entry.security.kind == "crypto" or a.symbol.endswith(f"-{a.currency}")
        is_staking = is_coin or not self.walk.position_in(a.account, a.symbol)
        self.emit_all(unit_events.income_in_units(a, a.units, value or ZERO, staking=is_staking))

    def exact(self, event: Event) -> None:
        """Book a row of our own export as it is."""
        assert event.entry.activity is not None
        for a in event.restored or [event.entry.activity.but(account=event.entry.account)]:
            if not a.is_imported:
                a = a.but(source=f"import:{a.source or 'openinvest'}")
            self.emit(a)


def at_no_cost(gift: Activity) -> Activity:
    """Price units that arrive at nothing. Units that leave take their own cost with them."""
    if gift.units > 0:
        return gift.but(price=ZERO)
    return gift.but(price=None)


def price_of(amount: Decimal, units: Decimal, *, percent_of_face: bool) -> Decimal:
    """Give the price at which units come to an amount."""
    if percent_of_face:
        return round_price(amount / units * 100)
    return round_price(amount / units)


def _carried_by_first_row(event: Event) -> dict[str, Any]:
    """Give the details that go on an event's first activity."""
    carried: dict[str, Any] = {}
    if event.marks:
        carried[MARKS] = event.marks
    carried |= event.details
    if event.shorted:
        carried[SHORTED] = {event.entry.security.label: event.shorted}
    return carried


def _take_out_withholding(entry: Entry) -> Decimal:
    """Give the tax withheld from a sale, and leave the entry's cash as it was before that."""
    if entry.units > 0 or entry.tax <= 0:
        return ZERO
    entry.cash += entry.tax
    return entry.tax


def _consideration(entry: Entry) -> Decimal:
    """Give what a trade's units cost or fetched. Charges beyond its own total are cut to fit."""
    if entry.units > 0:
        amount = -entry.cash - entry.fee - entry.accrued
        least = ZERO
    else:
        amount = entry.cash + entry.fee - entry.accrued
        least = max(entry.cash, ZERO)
    if amount >= 0:
        return amount
    entry.fee = least - entry.cash
    entry.accrued = ZERO
    return least
