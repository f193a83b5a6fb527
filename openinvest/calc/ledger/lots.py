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
from openinvest.model.money import EXACT, ONE, ZERO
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
        share = units / self.units if self.units else ONE
        return Lot(self.acquired, units, self.cost * share, self.cost_base * share)

    def take(self, units: Decimal) -> "Lot":
        taken = self.part(units)
        self.add(taken, -1)
        return taken

    def add(self, other: "Lot", sign: int = 1) -> None:
        self.units += sign * other.units
        self.cost = self.cost + sign * other.cost if self.units else ZERO
        self.cost_base = self.cost_base + sign * other.cost_base if self.units else ZERO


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
    """Lots leave oldest first. With `pooled`, each costs the holding's average, not its own."""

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
        with localcontext(EXACT):
            parts = ([x] if isinstance(x, Disposal) else self._sold(*x) for x in self._sales)
            return [disposal for part in parts for disposal in part]

    def lots(self, symbol: str) -> list[Lot]:
        holding = self._holdings[symbol]
        return [self._costed(holding.pool, lot) for lot in holding.lots]

    def total(self, symbol: str) -> Lot:
        """The whole position at average cost."""
        return self._holdings[symbol].pool

    def _costed(self, pool: Lot, lot: Lot) -> Lot:
        share = pool.part(lot.units) if self._pooled else lot
        return Lot(lot.acquired, lot.units, share.cost, share.cost_base)

    def _in_base(self, amount: Decimal, currency: str, day: date) -> Decimal:
        rate = self._rate(currency, day) if amount else 1.0
        if rate is None:
            return UNKNOWN
        if rate == 1:
            return amount
        return amount * Decimal(repr(rate))

    def _unconverted_fee(self, a: Activity) -> Decimal:
        unconverted = a.fee_currency and a.fx_rate is None
        if unconverted:
            return self._in_base(a.fee, a.fee_currency, a.day)
        return ZERO

    def _add(self, entry: Entry, move: Move, holding: _Holding) -> None:
        a = entry.activity
        cost = UNKNOWN if move.cost is None else move.cost
        base = self._in_base(cost, move.currency, a.day) + self._unconverted_fee(a)
        if move.held > 0:
            lot = Lot(a.day, move.units, cost, base)
            lot = lot.part(move.held) if move.held < move.units else lot
            holding.lots.append(lot)
            holding.pool.add(lot)

    def _remove(self, entry: Entry, move: Move, holding: _Holding) -> None:
        lots = holding.lots
        left = -move.units
        taken = []
        at_average = holding.pool.take(min(left, holding.pool.units))
        while left > 0 and lots:
            taken.append(lots.popleft() if lots[0].units <= left else lots[0].take(left))
            left -= taken[-1].units
        if move.proceeds is not None and move.units:
            self._sales.append((entry.activity, move, taken, at_average))

    def _sold(self, a: Activity, move: Move, taken: list[Lot], at_average: Lot) -> list[Disposal]:
        proceeds = move.proceeds or ZERO
        sold = -move.units
        base = self._in_base(proceeds, move.currency, a.day) - self._unconverted_fee(a)
        lots = [self._costed(at_average, lot) for lot in taken]
        if (never_bought := sold - sum(lot.units for lot in lots)) > 0:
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
                lot.cost, lot.cost_base = lot.cost - own, lot.cost_base - own_base
                continue
            if (lot is holding.pool) == self._pooled:
                first = holding.lots[0] if self._pooled else lot
                spent = Lot(first.acquired, ZERO, lot.cost, lot.cost_base)
                self._sales.append(Disposal(a, move.symbol, move.currency, spent, own, own_base))
            lot.cost = lot.cost_base = ZERO

    def _recost(self, entry: Entry, move: Move, holding: _Holding) -> None:
        cost = move.cost or ZERO
        pool = holding.pool
        if pool.cost and not (pool.cost + pool.cost_base).is_nan() and not _new_currency(entry):
            factor = cost / pool.cost
            for lot in (pool, *holding.lots):
                lot.cost, lot.cost_base = lot.cost * factor, lot.cost_base * factor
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
            lot.cost, lot.cost_base = lot.cost - cost, lot.cost_base - base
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
    if amount.is_nan():
        return None
    return amount


def _new_currency(entry: Entry) -> bool:
    return "previous_currency" in entry.activity.details


def _share_units(lots: deque[Lot], total: Decimal) -> None:
    """Rescale the lots so that they add up to `total` exactly."""
    before = sum(lot.units for lot in lots)
    left = total
    for lot in lots:
        lot.units = left if lot is lots[-1] else round(lot.units * total / before, 12)
        left -= lot.units


_CASES: dict[MoveKind, Callable[[LotBook, Entry, Move, _Holding], None]] = {
    MoveKind.ADD: LotBook._add,
    MoveKind.REMOVE: LotBook._remove,
    MoveKind.SCALE: LotBook._scale,
    MoveKind.REPAY: LotBook._repay,
    MoveKind.RECOST: LotBook._recost,
    MoveKind.CARRY_IN: LotBook._carry,
}
