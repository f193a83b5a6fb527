"""Handing each activity to the accounts that it acts on. Every account has books of its own."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal

from openinvest.calc.ledger.reducer import Reducer
from openinvest.model.accounts import UNDECLARED, Accounts
from openinvest.model.activity import Action, Activity
from openinvest.model.money import ZERO, cash_places, round_cash, rounded, tidy
from openinvest.model.state import Entry, Fault, LedgerState, Position

_UNIT_PLACES = 12
_Step = tuple[str, Activity]
"""An account, and the activity as that account sees it."""


class Router:
    """Applies activities in order, each to its accounts.

    Declaring accounts divides the cash and the units, and never changes their totals. So a
    corporate action or a stated balance is about the whole holding, whatever its label, unless
    its row says `account_only`.
    """

    def __init__(self, accounts: Accounts, start: Mapping[str, LedgerState] | None = None) -> None:
        """Open empty books, or copies of every account's balances at the `start`."""
        self.accounts = accounts
        self.faults: list[Fault] = []
        names = [UNDECLARED, *(each.name for each in accounts)]
        self._reducers = {
            name: Reducer(name, self.faults, one_of_several=bool(accounts)) for name in names
        }
        for name, state in (start or {}).items():
            self._reducers[name].state = deepcopy(state)
        self.states: dict[str, LedgerState] = {
            name: reducer.state for name, reducer in self._reducers.items()
        }

    def apply(self, a: Activity) -> list[Entry]:
        """Change the books by one activity, and say what that did in each account."""
        if len(self.states) == 1:
            return [self._reducers[UNDECLARED].apply(a)]
        if a.action is Action.TRANSFER:
            parts = self._transfer(a)
        else:
            steps = self.steps(a)
            parts = [self._reducers[name].apply(own)._replace(activity=a) for name, own in steps]
        for part in parts:
            for symbol in dict.fromkeys(move.symbol for move in part.moves if move.units >= 0):
                self._require_one_currency(a, part.account, symbol)
            for symbol in {move.symbol for move in part.moves}:
                self._share_cost(part.account, symbol)
        return parts

    def units(self, symbol: str) -> Decimal:
        """Count a symbol's units in all the accounts."""
        return sum((state.units(symbol) for state in self.states.values()), ZERO)

    def units_for(self, a: Activity) -> Decimal:
        """Count the units of an activity's symbol in its own account."""
        return self.states[self.accounts.name_of(a.account)].units(a.symbol)

    def steps(self, a: Activity) -> list[_Step]:
        """List the accounts that an activity would act on now, and what it is for each."""
        own = self.accounts.name_of(a.account)
        if a.order_id:
            return [(self._placed_in(a.order_id, own), a)]
        spread = _ABOUT_THE_WHOLE.get(a.action)
        if spread is None or a.account_only:
            return [(own, a)]
        return spread(self, a, own) or [(own, a)]

    def _placed_in(self, order_id: str, otherwise: str) -> str:
        """Name the account that placed a fund order."""
        for name, state in self.states.items():
            if order_id in state.orders:
                return name
        return otherwise

    def _holders(self, symbol: str) -> dict[str, Decimal]:
        held = {name: state.units(symbol) for name, state in self.states.items()}
        return {name: units for name, units in held.items() if units}

    def _wherever_listed(self, a: Activity, own: str) -> list[_Step]:
        return [(name, a) for name, state in self.states.items() if a.symbol in state.positions]

    def _in_proportion(self, a: Activity, own: str) -> list[_Step]:
        """Give each holder its share of the cash and the units that a holding received."""
        holders = self._holders(a.symbol)
        held = sum(holders.values(), ZERO)
        if held <= 0:
            return []
        cash = a.amount
        if a.action is Action.MERGER and a.price is not None:
            scale = self.states[next(iter(holders))].positions[a.symbol].scale
            cash = round_cash(a.price * held * scale, a.currency)
        amounts = shares(holders, cash, cash_places(a.currency))
        received = shares(holders, a.to_units or ZERO, _UNIT_PLACES)
        return [
            (name, replace(a, price=None, amount=amounts[name], to_units=received[name] or None))
            for name in holders
        ]

    def _own_or_in_proportion(self, a: Activity, own: str) -> list[_Step]:
        if a.symbol in self.states[own].positions:
            return [(own, a)]
        return self._in_proportion(a, own)

    def _stated_total(self, a: Activity, own: str) -> list[_Step]:
        """Restate the accounts' balances so that they add up to a total, and their costs alike."""
        held = {name: _balance(state, a) for name, state in self.states.items()}
        changed: dict[str, Decimal] = {}
        if a.balance is not None:
            changed = _taken_up(held, a.balance - sum(held.values()), own, labelled=bool(a.account))
        if own != UNDECLARED:
            a = replace(a, account="")  # among the undeclared labels, its own means nothing
        steps = [(name, replace(a, balance=balance)) for name, balance in changed.items()]
        if a.avg_cost is not None:
            others = [name for name, units in held.items() if units and name not in changed]
            steps += [(name, replace(a, balance=None)) for name in others]
        return steps

    def _transfer(self, a: Activity) -> list[Entry]:
        """Move cash or units, with their cost, out of one account and into another."""
        source = self._reducers[self.accounts.name_of(a.account)]
        target = self._reducers[self.accounts.name_of(a.to_account)]
        if source is target and source.account != UNDECLARED:
            return [Entry(a, (), (), account=source.account)]
        if source is target:
            return [source.apply(a)]
        sent = source.send(a)
        return [sent, target.take_in(a, sent, source.state.positions.get(a.symbol))]

    def _require_one_currency(self, a: Activity, account: str, symbol: str) -> None:
        """Fault a holding that two accounts keep in different currencies: it has one total."""
        currencies = {each.currency for each in self._positions(symbol, self.states) if each.units}
        if len(currencies) > 1:
            self.faults.append(Fault("currency", a.day, symbol, a, account=account))

    def _share_cost(self, account: str, symbol: str) -> None:
        """Give every account of a pool the pool's average cost."""
        pool = self.accounts.sharing_cost_with(account)
        positions = [each for each in self._positions(symbol, pool) if each.units > 0]
        if len(positions) < 2:
            return
        costs = [each.cost for each in positions if each.cost is not None]
        units = sum(each.units for each in positions)
        for position in positions:
            position.cost = None
            if len(costs) == len(positions):
                position.cost = sum(costs, ZERO) * position.units / units

    def _positions(self, symbol: str, names: Iterable[str]) -> list[Position]:
        found = (self.states[name].positions.get(symbol) for name in names)
        return [each for each in found if each]


def _balance(state: LedgerState, a: Activity) -> Decimal:
    if a.symbol:
        return state.units(a.symbol)
    return state.cash.get(a.currency, ZERO)


def _taken_up(
    held: dict[str, Decimal], change: Decimal, own: str, *, labelled: bool
) -> dict[str, Decimal]:
    """Give the new balances of the accounts that take up a change in a total.

    It goes to the row's own account, or to the only holder if the row names none. What that
    account cannot give up comes from the others in turn.
    """
    holders = [name for name, balance in held.items() if balance]
    if len(holders) == 1 and not labelled:
        own = holders[0]
    balances = {own: held[own] + change}
    for name in holders:
        lacking = min(-balances[own], -change, held[name])
        if name != own and lacking > 0:
            balances[name] = held[name] - lacking
            balances[own] += lacking
            change += lacking
    return balances


def shares(holders: dict[str, Decimal], whole: Decimal, places: int) -> dict[str, Decimal]:
    """Divide cash or units by the units held. The last holder takes what rounding leaves."""
    held = sum(holders.values(), ZERO)
    each = {name: tidy(rounded(whole * units / held, places)) for name, units in holders.items()}
    each[next(reversed(each))] += whole - sum(each.values())
    return each


_ABOUT_THE_WHOLE: dict[Action, Callable[[Router, Activity, str], list[_Step]]] = {
    Action.SPLIT: Router._wherever_listed,
    Action.RENAME: Router._wherever_listed,
    Action.DELETE_HOLDING: Router._wherever_listed,
    Action.SPINOFF: Router._in_proportion,
    Action.MERGER: Router._in_proportion,
    Action.RETURN_OF_CAPITAL: Router._own_or_in_proportion,
    Action.CORRECTION: Router._stated_total,
    Action.OPENING: Router._stated_total,
}
