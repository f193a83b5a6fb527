"""Where portfolio.md and the ledger differ, and the rows that bring the ledger into line."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction

from openinvest.calc.ledger.instruments import described
from openinvest.calc.ledger.merged import MERGED
from openinvest.calc.ledger.replay import Replay, replay
from openinvest.calc.ledger.trades import scaled_units
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.money import ONE, ZERO, minor_unit, round_price, rounded, tidy
from openinvest.model.snapshot import Holding, Snapshot
from openinvest.model.state import FundOrder, LedgerState, Position

HAND_EDIT = "hand_edit"
ASSIGNED = "assigned"
"""The key that marks a correction which a program made, and portfolio.md shows only afterwards."""
EDITED_FROM = "edited_from"
"""The key that records what was typed into a portfolio.md that was behind the ledger."""
_SIX_PLACES = Decimal("0.000001")
_CENTS = Decimal("0.05")


def same_cash(shown: Decimal, replayed: Decimal, currency: str) -> bool:
    """Tell whether two balances are equal but for rounding to a cent, or a smaller minor unit."""
    return abs(shown - replayed) < min(minor_unit(currency), Decimal("0.01")) / 2


def same_units(shown: Decimal, replayed: Decimal) -> bool:
    """Tell whether two counts are equal but for float noise, or 0.67's rounding to six places."""
    gap = abs(shown - replayed)
    shortened = shown == rounded(shown, 6) and replayed != rounded(replayed, 6) and shown != 0
    return gap <= abs(replayed) * Decimal("1e-15") or (shortened and gap < 2 * _SIX_PLACES)


def same_cost(shown: Decimal | None, position: Position) -> bool:
    """Tell whether two costs are equal but for rounding, of the average or the cash behind it.

    A cost that is not shown contradicts nothing, and 0.67 writes 0 for one that is unknown.
    """
    average = position.avg_cost
    if shown is None or average is None:
        return not shown
    gap = abs(shown - average)
    within_cents = gap * position.units * position.scale < min(_CENTS, (position.cost or 0) / 100)
    close = gap <= min(60 * _SIX_PLACES, average / 10_000) or shown == rounded(average, 6)
    return close or within_cents


def was_in_file(a: Activity) -> bool:
    """Tell whether a row books something that portfolio.md showed before it was written."""
    if MERGED in a.details:
        return False
    if a.action in BALANCES:
        return not a.details.get(ASSIGNED)
    return bool(a.details.get("ledger_only"))


def corrections(
    snapshot: Snapshot, currencies: Mapping[str, str], state: LedgerState, day: date
) -> list[Activity]:
    """Make a correction for each balance, unit count, cost or open order that `state` has wrong.

    `currencies` gives each holding's currency, since portfolio.md need not.
    """
    blank = Activity(Action.CORRECTION, day, source=HAND_EDIT)
    found = []
    for currency in snapshot.cash | state.cash:
        shown = snapshot.cash.get(currency, ZERO)
        if not same_cash(shown, state.cash.get(currency, ZERO), currency):
            found.append(replace(blank, currency=currency, balance=shown))
    listed = {holding.symbol for holding in snapshot.holdings}
    found += [
        replace(blank, symbol=symbol, currency=position.currency, balance=ZERO)
        for symbol, position in state.positions.items()
        if position.units and symbol not in listed
    ]
    for holding in snapshot.holdings:
        about = replace(blank, symbol=holding.symbol, currency=currencies[holding.symbol])
        found += holding_corrections(about, holding, state.positions.get(holding.symbol))
    return found + list(_order_corrections(blank, snapshot, state))


def holding_corrections(
    blank: Activity, holding: Holding, position: Position | None
) -> Iterator[Activity]:
    """Fill in `blank` for the units, and then for the cost, that `position` has wrong."""
    units = holding.counted_units
    held = ZERO
    if position:
        held = position.units
    blank = replace(blank, percent_of_face=holding.percent_of_face)
    if not same_units(units, held):
        details: dict[str, object] = {}
        if held <= 0:
            details.update(described(dict(holding)))
        if holding.is_tracking_only:
            details["is_tracking_only"] = True
        price = None
        if units > held:
            price = _cost_of_added(holding, position)
        yield replace(blank, balance=units, price=price, details=details)
    if position and held and units:
        yield from _cost_correction(blank, holding, position)


def _cost_correction(blank: Activity, holding: Holding, position: Position) -> Iterator[Activity]:
    """Restate a cost that was changed, or whose currency or way of being quoted was."""
    new_currency = position.currency != blank.currency
    new_terms = new_currency or position.percent_of_face != holding.percent_of_face
    if not new_terms and position.units > 0 and same_cost(holding.avg_cost, position):
        return
    cost = holding.avg_cost
    if cost is None and position.avg_cost is not None:
        cost = round_price(position.avg_cost)
    if cost is None:
        return
    details = {}
    if new_currency:
        details["previous_currency"] = position.currency
    yield replace(blank, avg_cost=cost, details=details)


def _cost_of_added(holding: Holding, position: Position | None) -> Decimal | None:
    """Work out what each added unit must have cost for the average to be the one shown."""
    if position is None or position.units <= 0 or position.avg_cost is None:
        return holding.avg_cost
    if holding.avg_cost is None or same_cost(holding.avg_cost, position):
        return None
    added = holding.avg_cost * holding.units - position.avg_cost * position.units
    return round_price(max(added, ZERO) / (holding.units - position.units))


def _order_corrections(
    blank: Activity, snapshot: Snapshot, state: LedgerState
) -> Iterator[Activity]:
    shown = {order.order_id: order for order in snapshot.pending_fund_orders()}
    booked = {order.order_id: order for order in state.pending_fund_orders()}
    for order_id, order in (booked | shown).items():
        about = replace(blank, symbol=order.symbol, currency=order.currency, order_id=order_id)
        if _open_amount(shown, order_id) == _open_amount(booked, order_id):
            continue
        if _open_amount(shown, order_id):
            yield replace(about, balance=order.amount, details={"order": dict(order.details)})
        else:
            yield replace(about, balance=ZERO)


def _open_amount(orders: Mapping[str, FundOrder], order_id: str) -> Decimal:
    if order_id in orders:
        return orders[order_id].amount
    return ZERO


def openings(
    snapshot: Snapshot,
    currencies: Mapping[str, str],
    replayed: Replay,
    day: date,
    only: Collection[str] | None = None,
) -> list[Activity]:
    """Work out what was held on `day`, the ledger's first, for it to add up to the snapshot.

    With `only`, restate just those symbols' openings.
    What no opening can explain, such as fewer units than were bought, is left for corrections.
    """
    blank = Activity(Action.OPENING, day, source="opening")
    state = replayed.state
    holdings = {holding.symbol: holding for holding in snapshot.holdings}
    histories: dict[str, list[Activity]] = {}
    for entry in replayed.entries:
        histories.setdefault(entry.activity.symbol, []).append(entry.activity)

    def opening(symbol: str) -> Activity:
        history = histories.get(symbol, [])
        currency = currencies.get(symbol) or next(a.currency for a in history if a.currency)
        about = replace(blank, symbol=symbol, currency=currency)
        later = [a for a in history if a.action is not Action.OPENING]
        return _opening_position(about, holdings.get(symbol), later)

    if only is not None:
        restated = map(opening, dict.fromkeys(only))
        return [replace(row, avg_cost=row.price) for row in restated]
    found = list(_cash_openings(blank, snapshot, state))
    oversold = [fault.subject for fault in replayed.faults if fault.code == "oversell"]
    for symbol in dict.fromkeys([*holdings, *oversold]):
        shown = _counted_units(holdings.get(symbol))
        if symbol in oversold or not same_units(shown, state.units(symbol)):
            row = opening(symbol)
            if row.balance:
                found.append(row)
    return found


def restated_openings(
    snapshot: Snapshot,
    currencies: Mapping[str, str],
    replayed: Replay,
    ledger: Sequence[Activity],
    shown: Sequence[Activity],
) -> list[Activity]:
    """Restate the ledger's opening balances that were worked out without the rows now `shown`."""
    if not shown:
        return []
    opened = {a.symbol: a.day for a in ledger if a.action is Action.OPENING}
    restated = [a.symbol for a in shown if a.symbol in opened]
    if not restated:
        return []
    return openings(snapshot, currencies, replayed, opened[restated[0]], restated)


def _cash_openings(blank: Activity, snapshot: Snapshot, state: LedgerState) -> Iterator[Activity]:
    for currency in snapshot.cash | state.cash:
        shown = snapshot.cash.get(currency, ZERO)
        summed = state.cash.get(currency, ZERO)
        if not same_cash(shown, summed, currency):
            yield replace(blank, currency=currency, balance=tidy(shown - summed))


def _counted_units(holding: Holding | None) -> Decimal:
    if holding is None:
        return ZERO
    return holding.counted_units


def _opening_position(
    blank: Activity, holding: Holding | None, history: list[Activity]
) -> Activity:
    """Find the units, before later splits, and the cost that `history` turns into the holding."""
    ratio = Fraction(1)
    needed = Fraction(0)
    held = Fraction(0)
    for entry in replay(history).entries:
        a = entry.activity
        if a.balance is not None or a.action is Action.DELETE_HOLDING:
            break
        if a.action is Action.SPLIT and a.ratio:
            ratio *= a.ratio
        if entry.moves:
            held = Fraction(entry.moves[-1].held)
        needed = max(needed, -held / ratio)
    else:
        needed = max(needed, (Fraction(_counted_units(holding)) - held) / ratio)
    row = replace(blank, balance=scaled_units(ONE, needed))
    if holding is None:
        return row
    row = replace(row, percent_of_face=holding.percent_of_face, details=described(dict(holding)))
    return replace(row, price=_opening_cost(row, holding.avg_cost, history))


def _opening_cost(row: Activity, shown: Decimal | None, history: list[Activity]) -> Decimal | None:
    """Find the opening cost from two trial replays, since the final average is linear in it."""
    if not shown or not row.balance:
        return None
    low = _final_average(replace(row, price=shown + 1), history)
    high = _final_average(replace(row, price=shown + 2), history)
    if low is None or high is None or low == high:
        return None
    cost = shown + 1 + (shown - low) / (high - low)
    if cost >= 0:
        return round_price(cost)
    return shown


def _final_average(opening: Activity, history: list[Activity]) -> Decimal | None:
    position = replay([opening, *history]).state.positions.get(opening.symbol)
    if position is None:
        return None
    return position.avg_cost
