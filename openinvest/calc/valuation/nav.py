"""The portfolio's value on every day, and the money that crossed its boundary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np

from openinvest.calc.ledger.flows import crosses_the_edge, paid_from_outside
from openinvest.calc.prices.conversion import convert
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.prices.revaluing import revaluations
from openinvest.calc.prices.series import union_of_days
from openinvest.calc.valuation.track import Flow, Track
from openinvest.model.activity import Action
from openinvest.model.errors import Problem
from openinvest.model.frames import daily_frame
from openinvest.model.market import Days, Floats
from openinvest.model.money import ZERO
from openinvest.model.state import Entry, MoveKind

if TYPE_CHECKING:
    from pandas import DataFrame

_PAYOUTS = frozenset((Action.DIVIDEND, Action.RETURN_OF_CAPITAL))
_Asset = tuple[bool, str]
"""Whether it is cash, and its currency or symbol."""


@dataclass(slots=True)
class NavHistory:
    """The portfolio's value on every day, and what had to be assumed to find it.

    `track` is the whole portfolio; `worth` is each symbol's base value per unit on its days.
    A flow is unconverted when a price or rate was missing that day: what could not be valued is
    left out, and comes in as a flow on the first day that it can be, so it is never a gain.
    `unknown_flow_days` are the days of such flows from outside. `unconverted_costs` names each
    part of a payment from outside, such as a fee, that is left out for want of a rate.
    """

    track: Track
    worth: dict[str, Floats] = field(default_factory=dict)
    held: dict[str, Floats] = field(default_factory=dict)
    opening: float = 0.0
    filled_days: int = 0
    unconverted_flows: int = 0
    cost_fallback: list[str] = field(default_factory=list)
    unvalued: list[str] = field(default_factory=list)
    income_in_price: Counter[str] = field(default_factory=Counter)
    unknown_flow_days: list[date] = field(default_factory=list)
    unconverted_costs: list[Problem] = field(default_factory=list)

    def to_frame(self) -> "DataFrame":
        """Make a table by date of the value and the net flow, in the base currency."""
        return daily_frame(self.track.days, value=self.track.values, net_flow=self.track.net_flows)


def nav_history(entries: Sequence[Entry], quotes: Quotes, end: date) -> NavHistory:
    """Value `entries`, which must not be empty, on each trading day up to `end`.

    Days with an activity, and `end` itself, are valued too, at the prices carried to them.
    """
    builder = _Builder(entries, quotes, end)
    builder.count_holdings()
    builder.value_holdings()
    builder.find_flows()
    return builder.result


class _Builder:
    """Works out a `NavHistory` in three passes: quantities, values, then flows."""

    def __init__(self, entries: Sequence[Entry], quotes: Quotes, end: date) -> None:
        self.entries = entries
        self.quotes = quotes
        self.symbols = dict.fromkeys(move.symbol for e in entries for move in e.moves)
        events = np.array([entry.activity.day.toordinal() for entry in entries] + [end.toordinal()])
        trading = self._trading_days(events[0], events[-1])
        self.days = union_of_days(trading, events)
        self.index: list[int] = self.days.searchsorted(events[:-1]).tolist()
        is_trading = np.isin(self.days, trading)
        self.in_cash = np.ones(len(self.days), dtype=bool)
        self.filled = np.zeros(len(self.days), dtype=bool)
        track = Track(self.days, np.zeros(len(self.days)), [], is_trading, self.in_cash)
        self.result = NavHistory(track)
        self.quantity: dict[_Asset, Floats] = {}
        self.worth: dict[_Asset, Floats] = {}
        self.valued_from: dict[_Asset, int] = {}
        self.moved_to_opening: dict[str, Decimal] = defaultdict(Decimal)

    def _trading_days(self, first: int, last: int) -> Days:
        days = union_of_days(*(self.quotes.prices(symbol).closes.days for symbol in self.symbols))
        if not len(days):
            currencies = {currency for entry in self.entries for currency, _ in entry.cash}
            days = union_of_days(
                *(self.quotes.rates(each).dated for each in currencies - {self.quotes.base})
            )
        found: Days = days[(days >= first) & (days <= last)]
        return found

    def count_holdings(self) -> None:
        """Count each asset at each day's end. An open fund order is cash at face value."""
        points: dict[_Asset, dict[int, Decimal]] = defaultdict(dict)
        cash: dict[str, Decimal] = defaultdict(Decimal)
        for at, entry in zip(self.index, self.entries, strict=True):
            for move in entry.moves:
                points[False, move.symbol][at] = move.held
            if self._is_in_price(entry):
                self.result.income_in_price[entry.activity.symbol] += 1
                self.moved_to_opening[entry.activity.currency] += entry.cash_effect
                points[True, entry.activity.currency].setdefault(0, ZERO)
                continue
            for currency, amount in _cash_legs(entry):
                cash[currency] += amount
                points[True, currency][at] = cash[currency]
        for asset, steps in points.items():
            self.quantity[asset] = _carried_forward(steps, len(self.days))
        for currency, amount in self.moved_to_opening.items():
            self.quantity[True, currency] += float(amount)

    def value_holdings(self) -> None:
        """Find each asset's worth per unit, and add up each day's value."""
        rates = {}
        for asset, quantity in self.quantity.items():
            is_cash, name = asset
            currency = name if is_cash else self.quotes.instrument(name).currency
            if currency not in rates:
                rates[currency] = self.quotes.rates(currency).at(self.days)
            worth = rates[currency]
            if not is_cash:
                worth = self._price_holding(name, quantity, worth)
            unknown = np.isnan(worth)
            if (unknown & (quantity != 0)).any():
                self.result.unvalued.append(name)
            self.worth[asset] = worth
            self.valued_from[asset] = int(unknown.sum())
            self.result.track.values[:] += np.nan_to_num(quantity * worth)
        self.result.filled_days = int((self.filled & self.result.track.trading).sum())

    def _price_holding(self, symbol: str, quantity: Floats, rates: Floats) -> Floats:
        """Give a unit's base value on each day, noting the days that had no close of their own."""
        prices = self.quotes.prices(symbol)
        worth = rates * prices.at(self.days) * self.quotes.instrument(symbol).scale
        held = quantity != 0
        closed = prices.closes.dated_at(self.days)
        self.in_cash &= ~held
        self.filled |= held & (closed > 0) & (closed < self.days)
        self.result.worth[symbol] = worth
        self.result.held[symbol] = quantity
        if (~np.isnan(prices.marks.at(self.days[held & (closed == 0)]))).any():
            self.result.cost_fallback.append(symbol)
        return worth

    def find_flows(self) -> None:
        """Find what crossed the boundary, counting an asset that first gets a value as doing so."""
        flows = self.result.track.flows
        for asset, at in self.valued_from.items():
            if 0 < at < len(self.days) and self.quantity[asset][at - 1]:
                value = self.quantity[asset][at] * self.worth[asset][at]
                flows.append(Flow(at, float(value), at_close=True))
                self.valued_from[asset] += 1
        for symbol, day, units in revaluations(self.entries, self.quotes, self.symbols):
            at = self.result.track.position(day)
            flows.append(Flow(at, self._value([((False, symbol), Decimal(units))], at), True))
        opening = [((True, code), amount) for code, amount in self.moved_to_opening.items()]
        self.result.opening = self._value(opening, 0)
        any_valued_late = any(self.valued_from.values())
        for at, entry in zip(self.index, self.entries, strict=True):
            external = crosses_the_edge(entry)
            if (external or any_valued_late) and not self._is_in_price(entry):
                self._add_flows(entry, at, external=external)
        if self.result.opening:
            flows.insert(0, Flow(0, self.result.opening))

    def _add_flows(self, entry: Entry, at: int, *, external: bool) -> None:
        legs = _legs(entry)
        action = entry.activity.action
        is_opening = action is Action.OPENING and not at
        if any(np.isnan(self.worth[asset][at]) for asset, _ in legs):
            self.result.unconverted_flows += 1
            if external and not is_opening:
                self.result.unknown_flow_days.append(entry.activity.day)
        if any(at < self.valued_from[asset] for asset, _ in legs):
            amount = self._value(legs, at)
        elif not external:
            return
        elif (paid := self._paid(entry)) is not None:
            amount = paid
        else:
            amount = self._value(legs, at)
        flows = self.result.track.flows
        if is_opening:
            self.result.opening += amount
        elif arrives_at_the_close(entry) and amount > 0:
            used = amount * self._share_used(*legs[0], at)
            flows += [Flow(at, used), Flow(at, amount - used, at_close=True)]
        elif amount:
            flows.append(Flow(at, amount))

    def _share_used(self, asset: _Asset, added: Decimal, at: int) -> float:
        """Find how much of what came at the close was spent or sold that day, so was at work."""
        return min(max(1 - float(self.quantity[asset][at]) / float(added), 0.0), 1.0)

    def _paid(self, entry: Entry) -> float | None:
        """Add up what was paid from outside, noting any part that has no rate."""
        paid = paid_from_outside(entry.activity)
        if paid is None:
            return None
        day = entry.activity.day
        parts = [convert(self.quotes, amount, code, day) for code, amount in paid]
        if gaps := [part.gap for part in parts if part.gap]:
            self.result.unconverted_flows += 1
            self.result.unknown_flow_days.append(day)
            self.result.unconverted_costs += gaps
        return sum(float(part.amount) for part in parts if part.amount is not None)

    def _value(self, legs: Iterable[tuple[_Asset, Decimal]], at: int) -> float:
        known = ((asset, size) for asset, size in legs if at >= self.valued_from[asset])
        return float(sum(float(size) * self.worth[asset][at] for asset, size in known))

    def _is_in_price(self, entry: Entry) -> bool:
        """Tell whether a payout is already in the adjusted closes that its symbol is valued at."""
        activity = entry.activity
        paid_out = activity.action in _PAYOUTS and activity.symbol in self.symbols
        return paid_out and self.quotes.prices(activity.symbol).basis == "adjusted"


def arrives_at_the_close(entry: Entry) -> bool:
    """Tell whether what an entry brings in has no part in its day's return.

    Units from another account come at the day's close, so the day's move is the sender's.
    """
    if entry.activity.action is Action.TRANSFER:
        return bool(entry.moves)
    return entry.activity.action is Action.CORRECTION


def _carried_forward(steps: dict[int, Decimal], length: int) -> Floats:
    """Spread amounts, by the index of the day they start on, over all days. Before any it is 0."""
    starts = sorted(steps)
    amounts = [0.0, *(float(steps[at]) for at in starts)]
    return np.repeat(amounts, np.diff([0, *starts, length]))


def _cash_legs(entry: Entry) -> Sequence[tuple[str, Decimal]]:
    if entry.pending:
        return (*entry.cash, (entry.activity.currency, entry.pending))
    return entry.cash


def _legs(entry: Entry) -> list[tuple[_Asset, Decimal]]:
    moves = (move for move in entry.moves if move.units and move.kind is not MoveKind.SCALE)
    cash = [((True, currency), amount) for currency, amount in _cash_legs(entry)]
    return [*cash, *(((False, move.symbol), move.units) for move in moves)]
