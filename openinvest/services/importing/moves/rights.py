"""Rights that arrive, lapse or are exercised. Their sale is a plain trade."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from openinvest.calc.events import rights
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Nature
from openinvest.model.messages import Flag, Message
from openinvest.model.money import ZERO
from openinvest.model.tables.words import fold
from openinvest.services.importing.booking import Booker
from openinvest.services.importing.events import Event
from openinvest.services.importing.moves.reasons import RIGHTS_IN_NAME


def join_subscriptions(events: Sequence[Event]) -> list[Event]:
    """Join rights that leave to the shares that they buy that day, and give the events left."""
    for event in events:
        entry = event.entry
        if event.other and entry.kind is Kind.SWAP and _is_subscription(entry, event.other.entry):
            entry.kind = Kind.RIGHTS
        elif entry.kind is Kind.RIGHTS and entry.units < 0 and not event.other:
            _join_purchase(event, events)
    return [event for event in events if not event.absorbed]


def _join_purchase(used: Event, events: Sequence[Event]) -> None:
    if bought := next((each for each in events if _is_bought_with(each, used)), None):
        used.join(bought)
        used.marks += bought.marks


def book_rights(booker: Booker, event: Event) -> None:
    """Book rights as their units and their other side show."""
    if event.entry.units > 0:
        _receive(booker, event)
    elif event.other:
        _exercise(booker, event, event.other)
    else:
        booker.emit_all(rights.lapsed(booker.template(event), -event.entry.units))


def _is_subscription(given: Entry, received: Entry) -> bool:
    is_rights = bool(RIGHTS_IN_NAME.search(given.security.name)) or "subscri" in fold(given.note)
    return is_rights and given.cash + received.cash < 0 and given.currency == received.currency


def _is_bought_with(trade: Event, used: Event) -> bool:
    entry = trade.entry
    is_purchase = entry.kind is Kind.TRADE and entry.units > 0 and not trade.absorbed
    is_plain = not (entry.price_currency or trade.foreign_fee) and trade.symbol != used.symbol
    same_place = (entry.account, entry.currency) == (used.entry.account, used.entry.currency)
    if not (is_purchase and is_plain and same_place and trade.day == used.day):
        return False
    return _is_parent(entry, used.entry)


def _is_parent(shares: Entry, of_rights: Entry) -> bool:
    if of_rights.parent:
        return of_rights.parent.label in (shares.security.label, shares.security.code)
    company = fold(RIGHTS_IN_NAME.sub("", of_rights.security.name))
    name = fold(shares.security.name)
    if RIGHTS_IN_NAME.search(shares.security.name) or not (company and name):
        return False
    return name.startswith(company) or company.startswith(name)


def _receive(booker: Booker, event: Event) -> None:
    entry = event.entry
    base = booker.template(event)
    parent = _parent(booker, event)
    position = booker.walk.position_in(entry.account, parent)
    held = booker.walk.units(entry.account, parent)
    if not position or position.units != held or position.currency != base.currency:
        message = Message("none of its parent's cost is moved to {symbol}", symbol=event.symbol)
        if not parent:
            message = Message(
                "{symbol} costs nothing, since its parent is not known; {flag} names it",
                symbol=event.symbol,
                flag=Flag("why", f"{entry.line}=rights:SYMBOL"),
            )
        booker.caution("spinoff_cost", message)
        booker.add_free(replace(base, nature=Nature.RIGHTS_RECEIVED))
        return
    of_parent = replace(base, symbol=parent, units=held, price=None)
    parent_value = booker.worth(of_parent)
    rights_value = booker.worth(base)
    share = ZERO
    if parent_value and rights_value:
        share = rights.share_of_cost(parent_value, rights_value)
    else:
        message = Message("none of its parent's cost is moved to {symbol}", symbol=event.symbol)
        booker.caution("spinoff_cost", message)
    of_parent = replace(of_parent, details={}, account_only=bool(booker.walk.accounts))
    booker.emit_all(rights.received(of_parent, event.symbol, entry.units, share))


def _parent(booker: Booker, event: Event) -> str:
    """Find the holding that earned the rights: the one that the row names, or one of their name."""
    entry = event.entry
    if entry.parent:
        return booker.names.symbol(entry.parent, Kind.DIVIDEND, event.day)
    alike = [
        symbol
        for symbol, shares in booker.described().items()
        if symbol != event.symbol
        and booker.walk.units(entry.account, symbol) > 0
        and _is_parent(shares, entry)
    ]
    if len(alike) == 1:
        return alike[0]
    return ""


def _exercise(booker: Booker, event: Event, bought: Event) -> None:
    base = booker.template(event)
    used = -event.entry.units
    booker.walk.cover(base, used)
    position = booker.walk.position_in(base.account, event.symbol)
    cost: Decimal = ZERO
    if position and position.cost:
        cost = position.cost * used / position.units
    shares = bought.entry
    paid = -(event.entry.cash + shares.cash) - shares.fee
    given_up, purchase = rights.exercised(
        base, used, cost, bought.symbol, shares.units, paid, shares.fee
    )
    details = booker.names.details(shares.security, bought.symbol)
    booker.emit_all([given_up, replace(purchase, details=details)])
