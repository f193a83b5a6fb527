"""Which purchases each sale used up and which remain, in trade and base currency.

A cost or rate that is unknown is NaN here, so that it spreads to whatever depends on it.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal, localcontext
from functools import cache, cached_property

from openinvest.model.activity import Action, Activity
from openinvest.model.money import EXACT, ONE, ZERO, at_rate
from openinvest.model.state import Entry, Move, MoveKind

UNKNOWN = Decimal("NaN")
RateLookup = Callable[[str, date], float | None]
"""Base currency per unit of a currency on a day."""


@dataclass(slots=True)
class Lot:
    """Units that arrived on one day. `cost_base` is at the rates of the days it was paid."""

    acquired: date
    units: Decimal
    cost: Decimal
    cost_base: Decimal

    def part(self, units: Decimal) -> "Lot":
        """Give so many of the units, with their share of the cost."""
        share = ONE
        if self.units:
            share = units / self.units
        return Lot(self.acquired, units, self.cost * share, self.cost_base * share)

    def take(self, units: Decimal) -> "Lot":
        """Remove so many of the units, and give them."""
        taken = self.part(units)
        self.add(taken, -1)
        return taken

    def add(self, other: "Lot", sign: int = 1) -> None:
        """Add another lot, or subtract it. With no units left there is no cost either."""
        self.units += sign * other.units
        if self.units:
            self.cost += sign * other.cost
            self.cost_base += sign * other.cost_base
        else:
            self.cost = ZERO
            self.cost_base = ZERO


@dataclass(frozen=True, slots=True)
class Disposal:
    """One lot's part in a sale. Capital returned beyond cost is one with no units."""

    activity: Activity
    symbol: str
    currency: str
    lot: Lot
    proceeds: Decimal
    proceeds_base: Decimal


@dataclass(slots=True)
class _Holding:
    lots: deque[Lot] = field(default_factory=deque)
    pool: Lot = field(default_factory=lambda: Lot(date.min, ZERO, ZERO, ZERO))


class LotBook:
    """Every holding's lots, which leave oldest first. With `pooled`, each costs the average."""

    def __init__(self, entries: Sequence[Entry], rate: RateLookup, *, pooled: bool = True) -> None:
        self._sales: list[Disposal | tuple[Activity, Move, list[Lot], Lot]] = []
        self._holdings: dict[str, _Holding] = defaultdict(_Holding)
        self._pooled = pooled
        self._rate = cache(rate)
        with localcontext(EXACT):
            for entry in entries:
                for move in entry.moves:
                    if case := _CASES.get(move.kind):
                        case(self, entry, move, self._holdings[move.symbol])

    @cached_property
    def disposals(self) -> list[Disposal]:
        """Every sale, lot by lot, in order."""
        found = []
        with localcontext(EXACT):
            for sale in self._sales:
                if isinstance(sale, Disposal):
                    found.append(sale)
                else:
                    found += self._sold(*sale)
        return found

    def lots(self, symbol: str) -> list[Lot]:
        """List the lots that remain, oldest first."""
        holding = self._holdings[symbol]
        return [self._costed(holding.pool, lot) for lot in holding.lots]

    def total(self, symbol: str) -> Lot:
        """Give the whole position at average cost."""
        return self._holdings[symbol].pool

    def _costed(self, pool: Lot, lot: Lot) -> Lot:
        share = lot
        if self._pooled:
            share = pool.part(lot.units)
        return Lot(lot.acquired, lot.units, share.cost, share.cost_base)

    def _in_base(self, amount: Decimal, currency: str, day: date) -> Decimal:
        if not amount:
            return amount
        rate = self._rate(currency, day)
        if rate == 1:
            return amount
        return _or_unknown(at_rate(amount, rate))

    def _unconverted_fee(self, a: Activity) -> Decimal:
        if a.fee_currency and a.fx_rate is None:
            return self._in_base(a.fee, a.fee_currency, a.day)
        return ZERO

    def _add(self, entry: Entry, move: Move, holding: _Holding) -> None:
        a = entry.activity
        cost = _or_unknown(move.cost)
        base = self._in_base(cost, move.currency, a.day) + self._unconverted_fee(a)
        if move.held > 0:
            lot = Lot(a.day, move.units, cost, base)
            if move.held < move.units:  # the rest covered an oversale
                lot = lot.part(move.held)
            holding.lots.append(lot)
            holding.pool.add(lot)

    def _remove(self, entry: Entry, move: Move, holding: _Holding) -> None:
        lots = holding.lots
        left = -move.units
        taken = []
        at_average = holding.pool.take(min(left, holding.pool.units))
        while left > 0 and lots:
            if lots[0].units <= left:
                taken.append(lots.popleft())
            else:
                taken.append(lots[0].take(left))
            left -= taken[-1].units
        if move.proceeds is not None and move.units:
            self._sales.append((entry.activity, move, taken, at_average))

    def _sold(self, a: Activity, move: Move, taken: list[Lot], at_average: Lot) -> list[Disposal]:
        proceeds = move.proceeds or ZERO
        sold = -move.units
        base = self._in_base(proceeds, move.currency, a.day) - self._unconverted_fee(a)
        lots = [self._costed(at_average, lot) for lot in taken]
        never_bought = sold - sum(lot.units for lot in lots)
        if never_bought > 0:
            lots.append(Lot(a.day, never_bought, UNKNOWN, UNKNOWN))
        shares = ((lot, lot.units / sold) for lot in lots)
        return [
            Disposal(a, move.symbol, move.currency, lot, proceeds * share, base * share)
            for lot, share in shares
        ]

    def _scale(self, entry: Entry, move: Move, holding: _Holding) -> None:
        _share_units(holding.lots, max(move.held, ZERO))
        holding.pool.units = max(move.held, ZERO)

    def _repay(self, entry: Entry, move: Move, holding: _Holding) -> None:
        a = entry.activity
        amount = move.proceeds or ZERO
        units = holding.pool.units
        base = self._in_base(amount, move.currency, a.day)
        if not units:
            nothing = Lot(a.day, ZERO, ZERO, ZERO)
            self._sales.append(Disposal(a, move.symbol, move.currency, nothing, amount, base))
            return
        for lot in (holding.pool, *holding.lots):
            own = amount * lot.units / units
            own_base = base * lot.units / units
            if lot.cost.is_nan() or own <= lot.cost:
                lot.cost -= own
                lot.cost_base -= own_base
                continue
            if (lot is holding.pool) == self._pooled:
                first = holding.lots[0] if self._pooled else lot
                spent = Lot(first.acquired, ZERO, lot.cost, lot.cost_base)
                self._sales.append(Disposal(a, move.symbol, move.currency, spent, own, own_base))
            lot.cost = ZERO
            lot.cost_base = ZERO

    def _recost(self, entry: Entry, move: Move, holding: _Holding) -> None:
        cost = move.cost or ZERO
        pool = holding.pool
        if pool.cost and not (pool.cost + pool.cost_base).is_nan() and not _new_currency(entry):
            factor = cost / pool.cost
            for lot in (pool, *holding.lots):
                lot.cost *= factor
                lot.cost_base *= factor
            return
        for lot in holding.lots:
            lot.cost = cost * lot.units / pool.units
            lot.cost_base = self._in_base(lot.cost, move.currency, lot.acquired)
        pool.cost = cost
        pool.cost_base = sum((lot.cost_base for lot in holding.lots), ZERO)

    def _carry(self, entry: Entry, move: Move, holding: _Holding) -> None:
        origin = self._holdings[move.origin]
        rate = entry.activity.fx_rate or ONE
        carried = []
        for lot in (origin.pool, *origin.lots):
            cost = lot.cost * move.share
            base = lot.cost_base * move.share
            carried.append(Lot(lot.acquired, lot.units, cost * rate, base))
            lot.cost -= cost
            lot.cost_base -= base
        pool = carried[0]
        lots = deque(carried[1:])
        if lots and move.units > 0:
            pool.units = move.units
            _share_units(lots, move.units)
            holding.pool.add(pool)
            holding.lots = deque(sorted([*holding.lots, *lots], key=lambda lot: lot.acquired))
        if entry.activity.action is not Action.SPINOFF:
            del self._holdings[move.origin]


def known(amount: Decimal) -> Decimal | None:
    """Give an amount, or None for `UNKNOWN`."""
    if amount.is_nan():
        return None
    return amount


def _or_unknown(amount: Decimal | None) -> Decimal:
    if amount is None:
        return UNKNOWN
    return amount


def _new_currency(entry: Entry) -> bool:
    return "previous_currency" in entry.activity.details


def _share_units(lots: deque[Lot], total: Decimal) -> None:
    """Rescale the lots so that they add up to `total` exactly."""
    before = sum(lot.units for lot in lots)
    left = total
    for lot in lots:
        if lot is lots[-1]:
            lot.units = left
        else:
            lot.units = round(lot.units * total / before, 12)
        left -= lot.units


_CASES: dict[MoveKind, Callable[[LotBook, Entry, Move, _Holding], None]] = {
    MoveKind.ADD: LotBook._add,
    MoveKind.REMOVE: LotBook._remove,
    MoveKind.SCALE: LotBook._scale,
    MoveKind.REPAY: LotBook._repay,
    MoveKind.RECOST: LotBook._recost,
    MoveKind.CARRY_IN: LotBook._carry,
}
