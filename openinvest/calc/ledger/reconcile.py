"""Where portfolio.md and the ledger differ, and the rows that bring the ledger into line."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction

from openinvest.calc.ledger.instruments import described
from openinvest.calc.ledger.replay import Replay, replay
from openinvest.calc.ledger.trades import scaled_units
from openinvest.model.activity import Action, Activity
from openinvest.model.money import ONE, ZERO, minor_unit, round_price, rounded, tidy
from openinvest.model.snapshot import Holding, Snapshot
from openinvest.model.state import LedgerState, Position

HAND_EDIT = "hand_edit"
ASSIGNED = "assigned"
"""The key that marks a correction which a program made, and portfolio.md shows only afterwards."""
_SIX_PLACES = Decimal("0.000001")
_CENTS = Decimal("0.05")


def same_cash(shown: Decimal, replayed: Decimal, currency: str) -> bool:
    return abs(shown - replayed) < min(minor_unit(currency), Decimal("0.01")) / 2


def same_units(shown: Decimal, replayed: Decimal) -> bool:
    """Equal but for float noise, or for 0.67's rounding of a longer count to six places."""
    gap = abs(shown - replayed)
    shortened = shown == rounded(shown, 6) and replayed != rounded(replayed, 6) and shown != 0
    return gap <= abs(replayed) * Decimal("1e-15") or (shortened and gap < 2 * _SIX_PLACES)


def same_cost(shown: Decimal | None, position: Position) -> bool:
    """Equal but for the rounding of an average and of the cash behind it.

    A cost that is not shown contradicts nothing, and 0.67 writes 0 for one that is unknown.
    """
    average = position.avg_cost
    if shown is None or average is None:
        return not shown
    gap = abs(shown - average)
    within_cents = gap * position.units * position.scale < min(_CENTS, (position.cost or 0) / 100)
    close = gap <= min(60 * _SIX_PLACES, average / 10_000) or shown == rounded(average, 6)
    return close or within_cents


def corrections(
    snapshot: Snapshot, currencies: Mapping[str, str], state: LedgerState, day: date
) -> list[Activity]:
    """One correction for each balance, unit count, cost or open order that `state` has wrong.

    `currencies` gives each holding's currency, since portfolio.md need not.
    """
    blank = Activity(Action.CORRECTION, day, source=HAND_EDIT)
    found = [
        replace(blank, currency=currency, balance=shown)
        for currency in {**snapshot.cash, **state.cash}
        if not same_cash(
            shown := snapshot.cash.get(currency, ZERO), state.cash.get(currency, ZERO), currency
        )
    ]
    listed = {holding.symbol for holding in snapshot.holdings}
    found += [
        replace(blank, symbol=symbol, currency=position.currency, balance=ZERO)
        for symbol, position in state.positions.items()
        if position.units and symbol not in listed
    ]
    for holding in snapshot.holdings:
        about = replace(blank, symbol=holding.symbol, currency=currencies[holding.symbol])
        found += _holding_corrections(about, holding, state.positions.get(holding.symbol))
    return found + list(_order_corrections(blank, snapshot, state))


def _holding_corrections(
    blank: Activity, holding: Holding, position: Position | None
) -> Iterator[Activity]:
    units = holding.counted_units
    held = position.units if position else ZERO
    blank = replace(blank, percent_of_face=holding.percent_of_face)
    if not same_units(units, held):
        details: dict[str, object] = {**described(dict(holding))} if held <= 0 else {}
        details |= {"is_tracking_only": True} if holding.is_tracking_only else {}
        price = _cost_of_added(holding, position) if units > held else None
        yield replace(blank, balance=units, price=price, details=details)
    if position and held and units:
        terms = (position.currency, position.percent_of_face)
        restated = terms != (blank.currency, holding.percent_of_face) or held < 0
        cost = position.avg_cost if holding.avg_cost is None else holding.avg_cost
        if cost is not None and (restated or not same_cost(holding.avg_cost, position)):
            was = {} if terms[0] == blank.currency else {"previous_currency": terms[0]}
            stated = round_price(cost) if holding.avg_cost is None else cost
            yield replace(blank, avg_cost=stated, details=was)


def _cost_of_added(holding: Holding, position: Position | None) -> Decimal | None:
    """What each added unit must have cost for the average to be the one shown."""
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
        balance = order.amount if order_id in shown else ZERO
        if balance != (booked[order_id].amount if order_id in booked else ZERO):
            about = replace(blank, symbol=order.symbol, currency=order.currency, order_id=order_id)
            details = {"order": dict(order.details)} if balance else {}
            yield replace(about, balance=balance, details=details)


def openings(
    snapshot: Snapshot,
    currencies: Mapping[str, str],
    replayed: Replay,
    day: date,
    only: Collection[str] | None = None,
) -> list[Activity]:
    """What must have been held on `day`, the ledger's first, for it to add up to the snapshot.

    With `only`, restate just those symbols' openings.
    What no opening can explain, such as fewer units than were bought, is left for corrections.
    """
    blank = Activity(Action.OPENING, day, source="opening")
    state = replayed.state
    found = []
    for currency in {**snapshot.cash, **state.cash} if only is None else ():
        shown = snapshot.cash.get(currency, ZERO)
        summed = state.cash.get(currency, ZERO)
        if not same_cash(shown, summed, currency):
            found.append(replace(blank, currency=currency, balance=tidy(shown - summed)))
    holdings = {holding.symbol: holding for holding in snapshot.holdings}
    symbols = [*holdings, *(each.subject for each in replayed.faults if each.code == "oversell")]
    histories: dict[str, list[Activity]] = {}
    for entry in replayed.entries:
        histories.setdefault(entry.activity.symbol, []).append(entry.activity)
    for symbol in dict.fromkeys(symbols if only is None else only):
        holding = holdings.get(symbol)
        history = histories.get(symbol, [])
        shown = holding.counted_units if holding else ZERO
        if only is None and same_units(shown, state.units(symbol)) and not _short(replayed, symbol):
            continue
        currency = currencies.get(symbol) or next(a.currency for a in history if a.currency)
        own = [a for a in history if a.action is not Action.OPENING]
        row = _opening_position(replace(blank, symbol=symbol, currency=currency), holding, own)
        found += [replace(row, avg_cost=row.price)] if only else [row] if row.balance else []
    return found


def _short(replayed: Replay, symbol: str) -> bool:
    return any(fault.code == "oversell" and fault.subject == symbol for fault in replayed.faults)


def _opening_position(
    blank: Activity, holding: Holding | None, history: list[Activity]
) -> Activity:
    """The units, before later splits, and the cost that lead through `history` to the holding."""
    ratio = Fraction(1)
    needed = Fraction(0)
    held = Fraction(0)
    for entry in replay(history).entries:
        a = entry.activity
        if a.balance is not None or a.action is Action.DELETE_HOLDING:
            break
        ratio *= a.ratio if a.action is Action.SPLIT and a.ratio else 1
        held = Fraction(entry.moves[-1].held) if entry.moves else held
        needed = max(needed, -held / ratio)
    else:
        needed = max(needed, (Fraction(holding.counted_units if holding else 0) - held) / ratio)
    row = replace(blank, balance=scaled_units(ONE, needed))
    if holding is None:
        return row
    row = replace(row, percent_of_face=holding.percent_of_face, details=described(dict(holding)))
    return replace(row, price=_opening_cost(row, holding.avg_cost, history))


def _opening_cost(row: Activity, shown: Decimal | None, history: list[Activity]) -> Decimal | None:
    """The final average is linear in the opening cost, so two trial replays give it."""
    if not shown or not row.balance:
        return None
    trials = [
        replay([replace(row, price=price), *history]).state.positions.get(row.symbol)
        for price in (shown + 1, shown + 2)
    ]
    low, high = (trial.avg_cost if trial else None for trial in trials)
    if low is None or high is None or low == high:
        return None
    cost = shown + 1 + (shown - low) / (high - low)
    if cost >= 0:
        return round_price(cost)
    return shown
