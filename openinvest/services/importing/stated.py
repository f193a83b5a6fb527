"""The holdings and balances that a file states: openings to assume, and figures to check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.replay import ON_MARGIN
from openinvest.calc.ledger.trades import consideration
from openinvest.formats.parsing.sequence import Balances
from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, minor_unit, round_cash
from openinvest.services.importing.booking import Booker, price_of
from openinvest.services.importing.events import Event
from openinvest.services.importing.results import Difference
from openinvest.services.importing.walk import IMPLIED, LISTED, Walk

_UNITS_DUST = Decimal("0.0001")


@dataclass(frozen=True, slots=True)
class Opening:
    """What an account held before the file's first row. `event` describes it, if it is units."""

    account: str
    subject: str
    size: Decimal
    event: Event | None = None


def add_up(positions: Sequence[Event]) -> list[Event]:
    """Add a list's lots and sub-accounts up, by account and by symbol or currency."""
    totals: dict[tuple[str, str], Event] = {}
    for event in positions:
        entry = event.entry
        total = totals.setdefault((entry.account, subject(event)), event)
        if total is not event:
            if total.entry.cash and entry.cash:
                total.entry.cash += entry.cash
            else:
                total.entry.cash = ZERO  # one lot's cost is unknown, so the whole's is
            total.entry.units += entry.units
            total.entry.value = (total.entry.value or ZERO) + (entry.value or ZERO)
            total.entry.balance = (total.entry.balance or ZERO) + (entry.balance or ZERO)
            total.absorb(event)
    return list(totals.values())


def subject(position: Event) -> str:
    """Name what a position is of: its symbol, or the currency of a balance."""
    return position.symbol or position.entry.currency


def size(position: Event) -> Decimal:
    """Give a position's units, or its balance if it is cash."""
    if position.symbol:
        return position.entry.units
    return position.entry.balance or ZERO


def difference(walk: Walk, position: Event) -> Difference | None:
    """Say how the books differ from a position. Rows with no account label may count for it."""
    account = position.entry.account
    name = subject(position)
    if position.symbol:
        booked = (walk.own_units(account, name), walk.units(account, name))
        dust = _UNITS_DUST
    else:
        booked = (walk.own_cash(account, name), walk.cash(account, name))
        dust = minor_unit(name)
    if any(abs(each - size(position)) < dust for each in booked):
        return None
    return Difference(account, name, position.day, size(position), booked[1])


def unlisted(walk: Walk, positions: Sequence[Event], known: Set[str]) -> Iterator[Difference]:
    """List what the books hold in an account that one day's list of its holdings leaves out.

    A list with no account may be another broker's, unless it has a symbol that is `known`.
    """
    listed: dict[str, set[str]] = defaultdict(set)
    for each in (position for position in positions if position.symbol):
        listed[each.entry.account].add(each.symbol)
    for account, symbols in listed.items():
        for symbol in sorted(walk.state_of(account).positions.keys() - symbols):
            if (account or symbols & known) and (held := walk.own_units(account, symbol)) > 0:
                yield Difference(account, symbol, positions[0].day, ZERO, held)


def is_known(booked: Sequence[Activity], account: str, name: str, *, by: date) -> bool:
    """Tell whether the books say anything of an account's symbol or currency by this day.

    A symbol typed with no label counts whenever it was typed: it may be these very units.
    """
    for a in booked:
        holds = name in (a.symbol, a.to_symbol) and bool(a.units or a.balance or a.to_symbol)
        pays = name in (a.currency, a.to_currency) and a.funding is Funding.CASH
        pays = pays and bool(a.amount or (a.balance and not a.symbol))
        ours = not account or not a.account or account in (a.account, a.to_account)
        typed = holds and not a.is_imported
        if (holds or pays) and ours and (a.day <= by or typed):
            return True
    return False


def book_position(booker: Booker, position: Event) -> None:
    """Book a position that the books know nothing of as already owned."""
    if not position.symbol:
        details: dict[str, object] = {IMPLIED: LISTED}
        if size(position) < 0:
            details[ON_MARGIN] = True
        booker.flow(position, size(position), details=details)
        return
    a = priced(booker, position)
    if a.price:
        cost = consideration(a.units, a.price, a.currency, percent_of_face=a.percent_of_face)
        if position.entry.cash:
            cost = round_cash(position.entry.cash, a.currency)
        a = replace(a, action=Action.BUY, amount=cost, funding=Funding.EXISTING)
    if not position.entry.cash:
        message = Message("the list has no cost for a position, so its cost is unknown")
        if a.price:
            message = Message(
                "the list has no cost for a position, so its cost is taken to be the listed price"
            )
        booker.caution("no_cost", message)
    booker.emit(replace(a, details={**a.details, IMPLIED: LISTED}))


def priced(booker: Booker, position: Event) -> Activity:
    """Give a position's units at their average cost, or failing that at their listed price."""
    entry = position.entry
    a = booker.template(position)
    if entry.kind is not Kind.POSITION:  # a trade, standing in for the position that it drew on
        value = None
        if not entry.price_currency:
            value = abs(entry.cash)
        entry = replace(entry, units=abs(entry.units), cash=ZERO, value=value)
    worth = entry.units * (entry.price or ZERO)
    hundredth = bool(
        entry.value and worth and Decimal("0.009") < entry.value / worth < Decimal("0.011")
    )
    face = (hundredth and a.currency != "GBP") or (a.percent_of_face and not entry.value)
    paid: Decimal | None = entry.cash
    if not paid and (hundredth or not entry.price):
        paid = entry.value
    if paid and entry.units and a.currency == entry.currency:
        a = replace(a, price=price_of(paid, entry.units, percent_of_face=face))
    return replace(a, percent_of_face=face)


def openings(history: Sequence[Event], closing: Sequence[Event]) -> Iterator[Opening]:
    """Work back through the file's rows from closing positions and running counts of units."""
    if not closing and all(each.entry.units_balance is None for each in history):
        return
    moves: dict[tuple[str, str], list[Event]] = defaultdict(list)
    payments: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in history:
        entry = event.entry
        if entry.kind is not Kind.OUTSIDE_TRADE:
            payments[entry.account, entry.currency].append(event)
        if entry.kind is not Kind.UNSUPPORTED and (entry.units or entry.ratio):
            moves[entry.account, event.symbol].append(event)
    for position in closing:
        key = (position.entry.account, subject(position))
        run = [each for each in moves.pop(key, []) if each.day <= position.day]
        if not position.symbol:
            paid = sum(each.entry.cash for each in payments[key] if each.day <= position.day)
            yield Opening(*key, size(position) - paid)
        elif all(each.entry.units for each in run):
            costed_by = position
            if not position.entry.cash:
                costed_by = next((each for each in run if each.entry.price), position)
            yield Opening(*key, size(position) - _net(run), costed_by)
    for key, run in moves.items():
        today = [each for each in run if each.day == run[0].day]
        if (stated := today[-1].entry.units_balance) is not None:
            yield Opening(*key, stated - _net(today), run[0])


def closing_cash(run: Balances, account: str, day: date) -> Event:
    """Make a running balance's last figure a position to check."""
    entry = Entry(run.last.line, Kind.POSITION, day, account=account, currency=run.currency)
    entry.balance = run.closing
    return Event(entry, day, "", [])


def _net(run: Sequence[Event]) -> Decimal:
    return sum((each.entry.units for each in run), ZERO)
