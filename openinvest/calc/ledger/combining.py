"""Adding up several accounts' books. What moves between two of them is then no move at all."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from openinvest.model.accounts import UNDECLARED
from openinvest.model.activity import Action
from openinvest.model.money import ZERO
from openinvest.model.state import Entry, LedgerState, Move, Position


def combined_entries(
    parts: Iterable[Entry], names: Collection[str], earlier: Sequence[Entry] = ()
) -> list[Entry]:
    """Give one entry for each activity that touched these accounts, with its effect on them.

    They follow the `earlier` ones, which this gave for the parts before these.
    """
    held = {move.symbol: move.held for entry in earlier for move in entry.moves}
    entries = list(earlier)
    within = (part for part in parts if part.account in names)
    for _, group in groupby(within, key=lambda part: id(part.activity)):
        entries.append(_combined(list(group), held))
    return entries


def combined_state(states: Mapping[str, LedgerState], names: Collection[str]) -> LedgerState:
    """Add up these accounts' balances. Each total says how it is divided among them."""
    total = LedgerState()
    for name, state in states.items():
        if name not in names:
            continue
        total.orders |= state.orders
        for currency, amount in state.cash.items():
            total.cash[currency] = total.cash.get(currency, ZERO) + amount
            labels = _divided(name, amount, state.cash_accounts.get(currency, {}))
            total.cash_accounts.setdefault(currency, {}).update(labels)
        for symbol, position in state.positions.items():
            own = replace(position, accounts=_divided(name, position.units, position.accounts))
            total.positions[symbol] = _joined(total.positions.get(symbol), own)
    return total


def plus(cost: Decimal | None, more: Decimal | None) -> Decimal | None:
    """Add two costs. The sum is unknown if either is."""
    if cost is None or more is None:
        return None
    return cost + more


def _combined(parts: Sequence[Entry], held: dict[str, Decimal]) -> Entry:
    """Join one activity's parts. `held` has the units so far, and is brought up to date."""
    activity = parts[0].activity
    if activity.action is Action.TRANSFER and len(parts) > 1:
        return Entry(activity, (), ())
    cash = parts[0].cash
    moves = parts[0].moves
    account = parts[0].account
    if len(parts) > 1:
        cash = _summed_cash(parts)
        moves = _summed_moves(parts)
        account = UNDECLARED
    counted = []
    for move in moves:
        held[move.symbol] = held.get(move.symbol, ZERO) + move.units
        counted.append(move._replace(held=held[move.symbol]))
    return Entry(activity, cash, tuple(counted), sum((p.pending for p in parts), ZERO), account)


def _summed_cash(parts: Sequence[Entry]) -> tuple[tuple[str, Decimal], ...]:
    cash: dict[str, Decimal] = {}
    for part in parts:
        for currency, amount in part.cash:
            cash[currency] = cash.get(currency, ZERO) + amount
    return tuple(cash.items())


def _summed_moves(parts: Sequence[Entry]) -> tuple[Move, ...]:
    moves: dict[object, Move] = {}
    for part in parts:
        for move in part.moves:
            key = (move.kind, move.symbol)
            if earlier := moves.get(key):
                move = move._replace(
                    units=earlier.units + move.units,
                    cost=plus(earlier.cost, move.cost),
                    proceeds=plus(earlier.proceeds, move.proceeds),
                )
            moves[key] = move
    return tuple(sorted(moves.values(), key=lambda move: move.kind.value))


def _divided(name: str, size: Decimal, labels: Mapping[str, Decimal]) -> dict[str, Decimal]:
    """Say whose a balance is: a declared account's own, or the undeclared labels'."""
    if name == UNDECLARED:
        return dict(labels)
    if not size:
        return {}
    return {name: size}


def _joined(total: Position | None, own: Position) -> Position:
    if total is None:
        return own
    if not own.units:
        return total
    if not (total.units or total.cost):
        return replace(own, accounts=total.accounts | own.accounts)
    return replace(
        total,
        units=total.units + own.units,
        cost=plus(total.cost, own.cost),
        accounts=total.accounts | own.accounts,
    )
