"""The lots of one holding, in one account or one pool of accounts.

A cost or rate that is unknown is NaN here, so that it spreads to whatever depends on it.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.model.money import ONE, ZERO


@dataclass(slots=True)
class Lot:
    """Units that arrived on one day. `cost_base` is at the rates of the days it was paid.

    `id` is that of the row that brought them in.
    """

    acquired: date
    units: Decimal
    cost: Decimal
    cost_base: Decimal
    id: str = ""

    def part(self, units: Decimal) -> "Lot":
        """Give so many of the units, with their share of the cost."""
        share = ONE
        if self.units:
            share = units / self.units
        return Lot(self.acquired, units, self.cost * share, self.cost_base * share, self.id)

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

    def at_cost_of(self, whole: "Lot") -> "Lot":
        """Give the same units at the average cost of `whole`."""
        share = whole.part(self.units)
        return Lot(self.acquired, self.units, share.cost, share.cost_base, self.id)


@dataclass(slots=True)
class LotQueue:
    """Lots, oldest first, and in `pool` all of them at average cost.

    With `pooled`, units leave at the average. The first `averaged` lots were there when some did,
    so the average has become their own cost. `settle` writes that down when it is needed.
    """

    pooled: bool
    lots: deque[Lot] = field(default_factory=deque)
    pool: Lot = field(default_factory=lambda: summed([]))
    averaged: int = 0

    def copy(self) -> "LotQueue":
        """Give a queue that can change while this one stays as it is."""
        pool, *lots = (
            Lot(each.acquired, each.units, each.cost, each.cost_base, each.id)
            for each in (self.pool, *self.lots)
        )
        return LotQueue(self.pooled, deque(lots), pool, self.averaged)

    def costed(self) -> list[Lot]:
        """List the lots at the cost that a sale would take."""
        if self.pooled:
            return [lot.at_cost_of(self.pool) for lot in self.lots]
        return [lot.part(lot.units) for lot in self.lots]

    def total(self) -> Lot:
        """Add the lots up."""
        if self.pooled:
            return self.pool
        return summed(self.lots)

    def take_oldest(self, units: Decimal) -> tuple[list[Lot], Lot]:
        """Remove units, oldest first. Give their lots, and all of them at average cost."""
        lots = self.lots
        taken = []
        at_average = self.pool.take(min(units, self.pool.units))
        while units > 0 and lots:
            if lots[0].units <= units:
                taken.append(lots.popleft())
            else:
                taken.append(lots[0].take(units))
            units -= taken[-1].units
        if self.pooled and taken:
            self.averaged = len(lots)
        return taken, at_average

    def take_from(self, lot: Lot, units: Decimal) -> Lot:
        """Remove units of one lot, at its own cost."""
        self.settle()
        taken = lot.take(units)
        self.lots = deque(each for each in self.lots if each.units)
        if self.pooled:
            self.pool = summed(self.lots)
        else:
            self.pool.take(units)
        return taken

    def send(self, units: Decimal) -> list[Lot]:
        """Give up units to another account. If all of them go, each lot keeps its own cost."""
        self.settle()
        taken, at_average = self.take_oldest(units)
        if self.pooled and self.lots:
            return [lot.at_cost_of(at_average) for lot in taken]
        return taken

    def merge(self, lots: Iterable[Lot], whole: Lot) -> None:
        """Take in lots that keep their dates. `whole` is all of them at average cost."""
        self.settle()
        self.pool.add(whole)
        self.lots = deque(sorted([*self.lots, *lots], key=lambda lot: lot.acquired))

    def hand_over(self, share: Decimal, rate: Decimal) -> list[Lot]:
        """Give up a share of the cost, converted at `rate`: the pool's, and then each lot's."""
        self.settle()
        carried = []
        for lot in (self.pool, *self.lots):
            cost = lot.cost * share
            base = lot.cost_base * share
            carried.append(Lot(lot.acquired, lot.units, cost * rate, base, lot.id))
            lot.cost -= cost
            lot.cost_base -= base
        return carried

    def repay(self, amount: Decimal, base: Decimal) -> list[tuple[Lot, Decimal, Decimal]]:
        """Lower the cost by capital returned. List each cost that it exceeds, and what that got."""
        self.settle()
        units = self.pool.units
        beyond = []
        for lot in (self.pool, *self.lots):
            own = amount * lot.units / units
            own_base = base * lot.units / units
            if lot.cost.is_nan() or own <= lot.cost:
                lot.cost -= own
                lot.cost_base -= own_base
                continue
            if (lot is self.pool) == self.pooled:
                first = self.lots[0] if self.pooled else lot
                spent = Lot(first.acquired, ZERO, lot.cost, lot.cost_base, first.id)
                beyond.append((spent, own, own_base))
            if self.pooled:
                self.averaged = len(self.lots)
            lot.cost = ZERO
            lot.cost_base = ZERO
        return beyond

    def rescale(self, units: Decimal) -> None:
        """Make the lots add up to another number of units, at the same cost."""
        share_units(self.lots, units)
        self.pool.units = units

    def settle(self) -> None:
        """Give the `averaged` lots their cost, so that the lots add up to the pool."""
        if not self.averaged:
            return
        lots = list(self.lots)
        earlier = self.pool.part(self.pool.units)
        earlier.add(summed(lots[self.averaged :]), -1)
        for lot in lots[: self.averaged]:
            share = earlier.part(lot.units)
            lot.cost = share.cost
            lot.cost_base = share.cost_base
        self.averaged = 0


def summed(lots: Iterable[Lot]) -> Lot:
    """Add up lots' units and costs."""
    total = Lot(date.min, ZERO, ZERO, ZERO)
    for lot in lots:
        total.add(lot)
    return total


def share_units(lots: Sequence[Lot], total: Decimal) -> None:
    """Rescale the lots so that they add up to `total` exactly."""
    before = sum(lot.units for lot in lots)
    left = total
    for lot in lots:
        if lot is lots[-1]:
            lot.units = left
        else:
            lot.units = round(lot.units * total / before, 12)
        left -= lot.units
