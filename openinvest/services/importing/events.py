"""Joining the rows that are one event: a dividend and its tax, the sides of an exchange."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, fields
from datetime import date
from decimal import Decimal
from operator import attrgetter
from typing import Any

from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Activity
from openinvest.model.money import ZERO, round_price

_VALUES_OF = attrgetter(*(each.name for each in fields(Entry)))
IN_LIEU_DAYS = 45
"""How long after a split the cash for a part of a share may come."""
_PAIRABLE = (Kind.EXCHANGE, Kind.SWAP, Kind.TRANSFER, Kind.UNEXPLAINED)
_SPLITTING = (Kind.SPLIT, Kind.STOCK_DIVIDEND, Kind.SWAP, Kind.UNEXPLAINED)


@dataclass(slots=True, eq=False)
class Event:
    """One thing that happened, which a file may spread over several rows.

    `entry` is a private copy, and `rows` are the file's entries that it stands for.
    `other` is the side that receives, in an exchange, a swap or a move between accounts.
    `foreign_fee` is a trade's fee in another currency, with the rate that converts it. `shorted`
    is the change in units sold short to note in the ledger. `restored` is what a row of our own
    export becomes among declared accounts. A split is `paid_in_lieu` if the file has cash for a
    part of a share. `details` go on its first activity.
    """

    entry: Entry
    day: date
    symbol: str
    rows: list[Entry]
    other: "Event | None" = None
    foreign_fee: tuple[Decimal, str, Decimal] | None = None
    marks: list[str] = field(default_factory=list)
    absorbed: bool = False
    shorted: Decimal = ZERO
    restored: list[Activity] = field(default_factory=list)
    paid_in_lieu: bool = False
    details: dict[str, Any] = field(default_factory=dict)

    def absorb(self, event: "Event") -> None:
        """Take over another event's rows."""
        self.rows += event.rows
        event.absorbed = True

    def join(self, event: "Event") -> None:
        """Take another event as the side that receives."""
        self.other = event
        self.absorb(event)


def put_together(events: list[Event]) -> list[Event]:
    """Let each event take in the rows that belong to it, and give those that are left."""
    pairable = [each for each in events if each.entry.kind in _PAIRABLE]
    for legs in _groups(pairable, [Kind.EXCHANGE], lambda e: (e.entry.account, e.entry.group)):
        _pair_exchanges(legs)
    order = [Kind.TRADE, Kind.FEE, Kind.TAX, Kind.EXCHANGE]
    in_orders = [each for each in events if each.entry.group]
    for rows in _groups(in_orders, order, lambda e: (e.entry.account, e.entry.group)):
        _add_charges(rows)
    income = [Kind.DIVIDEND, Kind.TAX]
    for rows in _groups(events, income, lambda e: (e.entry.account, e.symbol, e.entry.currency)):
        _withhold(rows)
    for legs in _groups(pairable, [Kind.SWAP], lambda e: (e.entry.account, e.entry.group)):
        _pair_swaps(legs)
    moved = [Kind.TRANSFER, Kind.UNEXPLAINED]
    for legs in _groups(pairable, moved, lambda e: (e.symbol, abs(e.entry.units))):
        _pair(legs, lambda e: e.entry.units, lambda a, b: a.entry.account != b.entry.account)
        _name_pairs(legs, Kind.TRANSFER)
    for legs in _groups(pairable, [Kind.UNEXPLAINED], lambda e: e.entry.account):
        _pair(legs, lambda e: e.entry.units, lambda a, b: a.symbol == b.symbol)
        _pair(legs, lambda e: e.entry.units, _of_one_company)
        _name_pairs(legs, Kind.SWAP)
    left = [event for event in events if not event.absorbed]
    _note_cash_in_lieu(left)
    return left


def copy_of(entry: Entry, row: Entry) -> Entry:
    """Copy a row or one of its parts, to change freely."""
    copy = Entry(*_VALUES_OF(entry))  # much quicker than `replace`
    copy.account = row.account
    copy.time = row.time
    copy.parts = []
    return copy


def _groups(
    events: Iterable[Event], kinds: list[Kind], key: Callable[[Event], Hashable]
) -> Iterable[list[Event]]:
    groups: dict[Hashable, list[Event]] = defaultdict(list)
    for event in events:
        if event.entry.kind in kinds and not event.absorbed:
            groups[event.day, key(event)].append(event)
    return (group for group in groups.values() if len(group) > 1)


def _pair(
    legs: list[Event], size: Callable[[Event], Decimal], fits: Callable[[Event, Event], bool]
) -> None:
    """Join each leg that goes out to the first that comes in and fits it."""
    for out in (each for each in legs if size(each) < 0 and not each.other):
        if found := next(
            (e for e in legs if size(e) > 0 and not e.absorbed and fits(out, e)), None
        ):
            out.join(found)


def _pair_exchanges(legs: list[Event]) -> None:
    def differ(a: Event, b: Event) -> bool:
        return a.entry.currency != b.entry.currency

    _pair(legs, lambda e: e.entry.cash, lambda a, b: differ(a, b) and a.entry.time == b.entry.time)
    _pair(legs, lambda e: e.entry.cash, differ)


def _add_charges(rows: list[Event]) -> None:
    """Make an order's fees part of what its trade cost."""
    trade = next((each for each in rows if each.entry.kind is Kind.TRADE), None)
    if trade is None:
        return
    for charge in rows:
        paid = -charge.entry.cash
        currency = charge.entry.currency
        if (
            charge.entry.kind not in (Kind.FEE, Kind.TAX)
            or paid <= 0
            or charge.symbol != trade.symbol
        ):
            continue
        if currency == trade.entry.currency and not trade.foreign_fee:
            trade.entry.fee += paid
            trade.entry.cash -= paid
            trade.absorb(charge)
        elif not (trade.foreign_fee or trade.entry.fee or trade.entry.price_currency) and (
            rate := _rate(rows, currency, trade.entry.currency)
        ):
            trade.foreign_fee = (paid, currency, rate)
            trade.absorb(charge)


def _rate(rows: list[Event], currency: str, into: str) -> Decimal | None:
    for event in rows:
        if event.entry.kind is Kind.EXCHANGE and event.other:
            sides = {e.currency: abs(e.cash) for e in (event.entry, event.other.entry)}
            if sides.keys() == {currency, into}:
                return round_price(sides[into] / sides[currency])
    return None


def _withhold(rows: list[Event]) -> None:
    for tax in (each for each in rows if each.entry.kind is Kind.TAX and each.symbol):
        for paid in rows:
            dividend = paid.entry
            size = -tax.entry.cash
            fits = dividend.cash * size > 0 and abs(size) <= abs(dividend.cash)
            if dividend.kind is Kind.DIVIDEND and not dividend.tax and fits:
                dividend.tax = size
                dividend.cash -= size
                paid.absorb(tax)
                break


def _pair_swaps(legs: list[Event]) -> None:
    for payment in (each for each in legs if not each.entry.units):
        outs = [each for each in legs if each.entry.units < 0]
        if len(outs) > 1:
            outs = [each for each in outs if each.symbol == payment.symbol]
        if outs:
            outs[0].entry.cash += payment.entry.cash
            outs[0].absorb(payment)

    def units(event: Event) -> Decimal:
        if event.absorbed:
            return ZERO
        return event.entry.units

    _pair(legs, units, lambda a, b: a.symbol == b.symbol)
    if sum(bool(units(each)) and not each.other for each in legs) == 2:
        _pair(legs, units, lambda a, b: True)
    _pair(legs, units, _of_one_company)


def _of_one_company(one: Event, other: Event) -> bool:
    return first_word(one.entry) == first_word(other.entry) != ""


def _name_pairs(legs: list[Event], kind: Kind) -> None:
    for leg in legs:
        if leg.other:
            leg.entry.kind = kind


def _note_cash_in_lieu(events: list[Event]) -> None:
    """Tell each split whether cash for a part of a share follows it."""
    splits = [each for each in events if each.entry.kind in _SPLITTING]
    if not splits:
        return
    for payment in (each for each in events if each.entry.kind is Kind.CASH_IN_LIEU):
        for split in splits:
            new = split.other or split
            is_ours = (split.entry.account, new.symbol) == (payment.entry.account, payment.symbol)
            if is_ours and 0 <= (payment.day - split.day).days <= IN_LIEU_DAYS:
                split.paid_in_lieu = True


def first_word(entry: Entry) -> str:
    """Give the first word of the security's name, which usually outlasts a change of code."""
    return entry.security.name.upper().partition(" ")[0]
