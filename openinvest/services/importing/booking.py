"""Turning one event into activities, given the books as they stand on its day."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.money import ZERO, minor_unit, round_cash, round_price
from openinvest.services.importing.events import Event
from openinvest.services.importing.matching import MARKS
from openinvest.services.importing.naming import Names
from openinvest.services.importing.shorts import SHORTED
from openinvest.services.importing.walk import CORPORATE, IMPLIED, UNSUPPORTED, Walk

MOVED = "moved"
"""The key that labels units which came from, or went to, another broker."""

_QUOTED_IN_HUNDREDTHS = ("GBP", "ZAR", "ILS")


class Booker:
    """`cautions` collects what the user should check, each with its row. `made` are the current
    event's activities, and `done` the corporate actions in the books so far."""

    def __init__(self, walk: Walk, names: Names, booked: Sequence[Activity]) -> None:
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
        """The event's units with their symbol, currency and price, as a gift."""
        entry = event.entry
        currency = entry.price_currency or entry.currency
        position = self.walk.position(event.symbol)
        face = bool(position and position.percent_of_face)
        face |= not position and entry.security.kind == "bond" and (entry.price or ZERO) > 5
        price = entry.price if not position or position.currency == currency else None
        a = self.new(event, Action.GIFT, units=entry.units, price=price, percent_of_face=face)
        details = self.names.details(entry.security, event.symbol)
        return replace(a, currency=position.currency if position else currency, details=details)

    def new(self, event: Event, action: Action, **fields: Any) -> Activity:
        entry = event.entry
        shared = {"currency": entry.currency, "symbol": event.symbol, "note": entry.note[:500]}
        fields = shared | {"account": entry.account, "source": self.walk.source} | fields
        return Activity(action, event.day, **fields)

    def emit(self, a: Activity) -> None:
        if a.action is Action.SELL or (a.action is Action.GIFT and a.units < 0):
            self.walk.cover(a, abs(a.units))
        if not self.made and self._event.marks:
            a = replace(a, details={**a.details, MARKS: self._event.marks})
        if not self.made and self._event.shorted:
            noted = {self._event.entry.security.label: self._event.shorted}
            a = replace(a, details={**a.details, SHORTED: noted})
        if a.action in CORPORATE:
            self.done.append(a)
        self.made.append(a)
        self.walk.book(a)

    def caution(self, code: str, message: str) -> None:
        self.cautions.append((self._event.entry, code, message))

    def flow(self, event: Event, cash: Decimal | None = None, **fields: Any) -> None:
        cash = event.entry.cash if cash is None else cash
        if cash:
            action = Action.DEPOSIT if cash > 0 else Action.WITHDRAW
            self.emit(self.new(event, action, symbol="", amount=abs(cash), **fields))

    def unsupported(self, event: Event) -> None:
        what = " ".join(filter(None, (event.entry.security.label[:60], event.entry.note[:200])))
        note = f"Cash of a row that is not booked ({event.entry.reason}) {what}".strip()
        self.flow(event, note=note, details={IMPLIED: UNSUPPORTED})

    def income(self, event: Event) -> None:
        entry = event.entry
        action = Action.INTEREST if entry.kind is Kind.INTEREST else Action.DIVIDEND
        position = self.walk.position(event.symbol)
        repays = position and position.currency == entry.currency and entry.cash > 0
        if entry.kind is Kind.RETURN_OF_CAPITAL and repays and not entry.tax:
            self.emit(self.new(event, Action.RETURN_OF_CAPITAL, amount=entry.cash))
        else:
            amount = entry.cash + entry.tax
            self.emit(self.new(event, action, amount=amount, tax_withheld=entry.tax))

    def charge(self, event: Event) -> None:
        self.emit(self.new(event, Action(event.entry.kind.value), amount=-event.entry.cash))

    def exchange(self, event: Event) -> None:
        if event.other is None:
            self.caution("lone_exchange", "one side of an exchange is booked as an outside flow")
            self.flow(event)
            return
        bought = event.other.entry
        sides = {"amount": -event.entry.cash, "to_amount": bought.cash}
        self.emit(self.new(event, Action.EXCHANGE, symbol="", to_currency=bought.currency, **sides))

    def trade(self, event: Event) -> None:
        entry = event.entry
        buying = entry.units > 0
        amount = (-entry.cash - entry.fee if buying else entry.cash + entry.fee) - entry.accrued
        if amount < 0:  # the charges are more than the file's own total
            amount = ZERO if buying else max(entry.cash, ZERO)
            entry.fee = amount - entry.cash
            entry.accrued = ZERO
        action = Action.BUY if buying else Action.SELL
        figures = {"amount": amount, "price": entry.price, "fee": entry.fee}
        details = self.names.details(entry.security, event.symbol)
        a = self.new(
            event, action, units=abs(entry.units), accrued=entry.accrued, details=details, **figures
        )
        if event.foreign_fee:
            fee, currency, rate = event.foreign_fee
            a = replace(a, fee=fee, fee_currency=currency, fx_rate=rate)
        a, exchange = self._in_listing_currency(a, entry)
        a = self._with_true_price(self._in_own_holding(a), entry)
        outside = entry.kind is Kind.OUTSIDE_TRADE
        if exchange and buying:
            self.emit(exchange)
        self.emit(replace(a, funding=Funding.EXTERNAL) if outside and buying else a)
        if exchange and not buying:
            self.emit(exchange)
        if outside and not buying:
            self.flow(event, -entry.cash)

    def _in_listing_currency(self, a: Activity, entry: Entry) -> tuple[Activity, Activity | None]:
        """A trade settled in another currency is an exchange, at the rate paid, and a trade."""
        listed = entry.price_currency
        if not listed:
            return a, None
        position = self.walk.position(a.symbol)
        worth = round_cash(a.units * (a.price or ZERO), listed)
        stays = (position and position.currency == a.currency) or entry.kind is Kind.OUTSIDE_TRADE
        if stays or not worth or not a.amount or a.accrued:
            return replace(a, price=None), None
        exchange = Activity(Action.EXCHANGE, a.day, a.currency, amount=a.amount)
        exchange = replace(exchange, account=a.account, source=a.source)
        if a.action is Action.BUY:
            exchange = replace(exchange, to_currency=listed, to_amount=worth)
        else:
            exchange = replace(exchange, to_currency=a.currency, to_amount=a.amount)
            exchange = replace(exchange, currency=listed, amount=worth)
        if a.fee:
            a = replace(a, fee_currency=a.currency, fx_rate=round_price(worth / a.amount))
        return replace(a, currency=listed, amount=worth), exchange

    def _in_own_holding(self, a: Activity) -> Activity:
        """A holding has one currency, so trades in a second make a second holding."""
        position = self.walk.position(a.symbol)
        second = f"{a.symbol[:28]}:{a.currency}"
        if (position and position.currency != a.currency) or self.walk.position(second):
            message = (
                f"{a.symbol} is held in another currency, so its {a.currency} units are {second}"
            )
            self.caution("second_currency", message)
            return replace(a, symbol=second, details={"yfinance_proxy": a.symbol, **a.details})
        return a

    def _with_true_price(self, a: Activity, entry: Entry) -> Activity:
        """The stated price where the cash bears it out, else the one that the cash implies."""
        position = self.walk.position(a.symbol)
        worth = a.units * (a.price or ZERO)
        hundredth = bool(worth) and Decimal("0.008") < a.amount / worth < Decimal("0.0125")
        in_pence = a.currency in _QUOTED_IN_HUNDREDTHS and entry.security.kind != "bond"
        face = position.percent_of_face if position else hundredth and not in_pence
        worth /= 100 if hundredth else 1
        agrees = abs(worth - a.amount) <= a.amount / 50 + minor_unit(a.currency)
        if a.price and not agrees:
            self.caution("amount_differs", "the cash is not units times price; the cash is used")
        elif hundredth and not position and entry.security.ticker and entry.security.kind != "bond":
            unit = "percent of face value" if face else "hundredths, such as pence"
            self.caution("price_unit", f"the cash shows the price to be in {unit}")
        if a.price and agrees and face == hundredth:
            if face:
                return replace(a, percent_of_face=True)
            return a
        price = round_price(a.amount / a.units * (100 if face else 1))
        return replace(a, price=price, percent_of_face=face)

    def transfer(self, event: Event) -> None:
        a = self.template(event)
        if event.other:
            self.walk.cover(a, abs(a.units))
            moved = self.new(event, Action.TRANSFER, units=abs(a.units), currency=a.currency)
            self.emit(replace(moved, to_account=event.other.entry.account))
            return
        if a.units > 0:
            cost = "the price on the row" if a.price else "unknown"
            self.caution("units_moved_in", f"units arrive from elsewhere, and their cost is {cost}")
        if a.units > 0 and a.price:
            amount = round_cash(a.units * a.price / (100 if a.percent_of_face else 1), a.currency)
            a = replace(a, action=Action.BUY, amount=amount, funding=Funding.EXISTING)
        self.emit(replace(a, details={**a.details, MOVED: True}))

    def reward(self, event: Event) -> None:
        """Units earned are income where the file gives their price, and otherwise cost nothing."""
        a = self.template(event)
        worth = round_cash(a.units * (a.price or ZERO), a.currency)
        if worth > 0:
            self.emit(self.new(event, Action.INTEREST, currency=a.currency, amount=worth))
            self.emit(replace(a, action=Action.BUY, amount=worth))
        else:
            self.emit(replace(a, price=ZERO if a.units > 0 else None))

    def exact(self, event: Event) -> None:
        a = event.entry.activity
        assert a is not None
        source = a.source if a.source.startswith("import") else f"import:{a.source or 'openinvest'}"
        self.emit(replace(a, source=source, account=event.entry.account))
