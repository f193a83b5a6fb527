"""Which purchases each sale used up and which remain, in trade and base currency.

A cost or rate that is unknown is NaN here, so that it spreads to whatever depends on it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, localcontext
from functools import cache, cached_property, partial
from itertools import groupby
from typing import NamedTuple

from openinvest.calc.ledger.by_hand.acquired import PurchaseDates
from openinvest.calc.ledger.lot_picks import first_ids, pick_of, picked
from openinvest.calc.ledger.lot_queue import Lot as Lot
from openinvest.calc.ledger.lot_queue import LotQueue, share_units, summed
from openinvest.model.accounts import NO_ACCOUNTS, UNDECLARED, Accounts
from openinvest.model.activity import Action, Activity, LotPick
from openinvest.model.money import EXACT, ONE, ZERO, as_decimal
from openinvest.model.state import Entry, Move, MoveKind

UNKNOWN = Decimal("NaN")
RateLookup = Callable[[str, date], float | None]
"""Base currency per unit of a currency on a day."""
_ONCE_FOR_A_POOL = (MoveKind.SCALE, MoveKind.RECOST, MoveKind.CARRY_IN)


@dataclass(frozen=True, slots=True)
class Disposal:
    """One lot's part in a sale. Capital returned beyond cost is one with no units.

    `picked` says that the seller chose the lot.
    """

    activity: Activity
    symbol: str
    currency: str
    lot: Lot
    proceeds: Decimal
    proceeds_base: Decimal
    account: str = UNDECLARED
    picked: bool = False


class _Step(NamedTuple):
    """A move as a pool sees it. `accounts` are those of the pool that it happened in."""

    activity: Activity
    move: Move
    accounts: tuple[str, ...]


class _Sale(NamedTuple):
    """A sale's lots. Those `taken` oldest first cost the `average`, if there is one."""

    step: _Step
    chosen: list[Lot]
    taken: list[Lot]
    average: Lot | None


class LotBook:
    """Every holding's lots, by account or by pool. They leave oldest first, unless picked.

    With `pooled` each costs the average, and with None each account has its own method. Given
    `accounts`, the entries are every account's parts, and the answers are about those `within`.
    `activities` is the whole ledger, through which a pick follows an amended purchase.
    `history` is all its entries, if `entries` stop short: a purchase date may be stated later.

    `picks` has each sale's picked lots as they were found, by its id, and `missed` the sales that
    did not find all their units there.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        rate: RateLookup,
        *,
        pooled: bool | None = True,
        accounts: Accounts = NO_ACCOUNTS,
        within: Collection[str] | None = None,
        activities: Sequence[Activity] = (),
        history: Sequence[Entry] = (),
    ) -> None:
        names = [UNDECLARED, *(each.name for each in accounts)]
        self.picks: dict[str, tuple[LotPick, ...]] = {}
        self.missed: list[Activity] = []
        self._pools = {name: accounts.sharing_cost_with(name) for name in names}
        self._fifo = {name for name in names if _chosen_method(accounts, name) == "fifo"}
        self._pooled = dict.fromkeys(names, bool(pooled))
        if pooled is None:
            self._pooled = {name: name not in self._fifo for name in names}
        self._within = [name for name in names if within is None or name in within]
        self._entries = entries
        self._activities = activities
        self._bought = PurchaseDates(history or entries)
        self._sales: list[Disposal | _Sale] = []
        self._queues: dict[tuple[str, str], LotQueue] = {}
        self._units: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
        self._in_transit: list[Lot] | None = None
        self._rate = cache(partial(_exact_rate, rate))
        self._follow(entries)

    def followed_by(
        self, entries: Sequence[Entry], symbols: Collection[str], activities: Sequence[Activity]
    ) -> "LotBook":
        """Give the book after later entries, which move only `symbols` and state no date."""
        book = copy(self)
        vars(book).pop("disposals", None)
        if activities is not self._activities:
            vars(book).pop("first_ids", None)
        book._activities = activities
        for name in ("picks", "missed", "_sales", "_units", "_queues", "_in_transit"):
            setattr(book, name, copy(getattr(self, name)))
        book._queues |= {
            key: each.copy() for key, each in self._queues.items() if key[1] in symbols
        }
        book._follow(entries)
        return book

    @cached_property
    def disposals(self) -> list[Disposal]:
        """Every sale, lot by lot, in order."""
        found = []
        with localcontext(EXACT):
            for sale in self._sales:
                if isinstance(sale, Disposal):
                    found.append(sale)
                else:
                    found += self._sold(sale)
        return [each for each in found if each.account in self._within]

    def method(self, account: str) -> str:
        """Name the method that an account is costed by."""
        if self._pooled[account]:
            return "average"
        return "fifo"

    def lots(self, symbol: str) -> list[Lot]:
        """List the lots that remain, oldest first."""
        return [lot for _, lot in self.by_account(symbol)]

    def by_account(self, symbol: str) -> list[tuple[str, Lot]]:
        """List the lots that remain, each with its account. A pool's are shared out by units."""
        found = []
        for account, queue, share in self._shares(symbol):
            lots = queue.costed()
            if share != ONE:
                lots = [lot.part(lot.units * share) for lot in lots]
                share_units(lots, min(self._units[account, symbol], queue.pool.units))
            found += [(account, lot) for lot in lots]
        return sorted(found, key=lambda each: each[1].acquired)

    def total(self, symbol: str) -> Lot:
        """Give the whole position, at the cost that selling it would take."""
        totals = []
        for _, queue, share in self._shares(symbol):
            whole = queue.total()
            if share != ONE:
                whole = whole.part(whole.units * share)
            totals.append(whole)
        if len(totals) == 1:
            return totals[0]
        return summed(totals)

    def to_pick_from(self, account: str, symbol: str) -> list[Lot]:
        """List the lots that an account could sell, which are its pool's, at their own costs."""
        queue = self._queue(account, symbol)
        queue.settle()
        return [lot.part(lot.units) for lot in queue.lots]

    @cached_property
    def first_ids(self) -> dict[str, str]:
        """Each row's id before any amendment, by its own id."""
        return first_ids(self._activities or [entry.activity for entry in self._entries])

    def _shares(self, symbol: str) -> Iterator[tuple[str, LotQueue, Decimal]]:
        """Find each account's lots of a symbol, and how much of them is its own."""
        for account in self._within:
            own = self._units[account, symbol]
            if own > 0:
                held = sum(max(self._units[name, symbol], ZERO) for name in self._pools[account])
                yield account, self._queue(account, symbol), own / held

    def _queue(self, account: str, symbol: str) -> LotQueue:
        key = (self._pools[account][0], symbol)
        if key not in self._queues:
            self._queues[key] = LotQueue(self._pooled[account])
        return self._queues[key]

    def _follow(self, entries: Sequence[Entry]) -> None:
        with localcontext(EXACT):
            for step in self._steps(entries):
                if case := _CASES.get(step.move.kind):
                    case(self, step, self._queue(step.accounts[0], step.move.symbol))

    def _steps(self, entries: Sequence[Entry]) -> Iterator[_Step]:
        """Go through the moves. What is done to a whole holding is one step for its pool."""
        if len(self._pools) == 1:
            for entry in entries:
                for move in entry.moves:
                    self._units[UNDECLARED, move.symbol] = move.held
                    yield _Step(entry.activity, move, (UNDECLARED,))
            return
        for _, group in groupby(entries, key=lambda part: id(part.activity)):
            parts = list(group)
            steps = self._pool_steps(parts)
            pools = {self._pools[part.account] for part in parts}
            if parts[0].activity.action is Action.TRANSFER and len(parts) > len(pools):
                list(steps)  # the units change accounts, and the lots stay
            else:
                yield from steps

    def _pool_steps(self, parts: list[Entry]) -> Iterator[_Step]:
        joined: dict[object, _Step] = {}
        for part in parts:
            pool = self._pools[part.account]
            for own in part.moves:
                self._units[part.account, own.symbol] = own.held
                move = own._replace(held=self._held(pool, own.symbol))
                step = _Step(part.activity, move, (part.account,))
                if move.kind in _ONCE_FOR_A_POOL:
                    key = (pool, move.kind, move.symbol)
                    joined[key] = _joined(joined.get(key), step)
                else:
                    yield step
        yield from joined.values()

    def _held(self, accounts: Collection[str], symbol: str) -> Decimal:
        return sum((self._units[name, symbol] for name in accounts), ZERO)

    def _untouched(self, step: _Step, symbol: str) -> Decimal:
        """Count the units in those accounts of a pool that a step did not happen in."""
        others = [name for name in self._pools[step.accounts[0]] if name not in step.accounts]
        return max(self._held(others, symbol), ZERO)

    def _in_base(self, amount: Decimal, currency: str, day: date) -> Decimal:
        if not amount:
            return amount
        rate = self._rate(currency, day)
        if rate == 1:
            return amount
        return EXACT.multiply(amount, rate)

    def _unconverted_fee(self, a: Activity) -> Decimal:
        if a.fee_currency and a.fx_rate is None:
            return self._in_base(a.fee, a.fee_currency, a.day)
        return ZERO

    def _add(self, step: _Step, queue: LotQueue) -> None:
        a, move, _ = step
        if self._in_transit is not None and a.action is Action.TRANSFER:
            self._take_in(step, queue, self._in_transit)
            return
        cost = _or_unknown(move.cost)
        bought = self._bought.of(a)
        base = self._in_base(cost, move.currency, bought) + self._unconverted_fee(a)
        if move.held <= 0:
            return
        lot = Lot(bought, move.units, cost, base, a.id)
        if move.held < move.units:  # the rest covered an oversale
            lot = lot.part(move.held)
        if bought < a.day:
            queue.merge([lot], lot)
        else:
            queue.lots.append(lot)
            queue.pool.add(lot)

    def _take_in(self, step: _Step, queue: LotQueue, lots: list[Lot]) -> None:
        a, move, _ = step
        never_bought = move.units - sum(lot.units for lot in lots)
        if never_bought > 0:
            lots.append(Lot(a.day, never_bought, UNKNOWN, UNKNOWN, a.id))
        queue.merge(lots, summed(lots))
        if move.held < move.units:  # the rest covered an oversale
            queue.take_oldest(move.units - move.held)
        self._in_transit = None

    def _remove(self, step: _Step, queue: LotQueue) -> None:
        a, move, _ = step
        left = -move.units
        if len(self._pools) > 1 and a.action is Action.TRANSFER:
            self._in_transit = queue.send(left)
            return
        chosen = []
        if a.picked_lots:
            chosen = self._take_picked(step, queue)
            left -= sum(lot.units for lot in chosen)
        taken, average = queue.take_oldest(left)
        if move.proceeds is not None and move.units:
            self._sales.append(_Sale(step, chosen, taken, average if queue.pooled else None))

    def _take_picked(self, step: _Step, queue: LotQueue) -> list[Lot]:
        """Take what the picked lots can give of a sale."""
        a = step.activity
        left = -step.move.units
        found = [(pick, picked(pick, queue.lots, self.first_ids)) for pick in a.picked_lots]
        self.picks[a.id] = tuple(
            pick_of(lots[0], queue.lots, pick.units) for pick, lots in found if lots
        )
        chosen = []
        for pick, lots in found:
            wanted = min(pick.units or left, left)
            for lot in lots:
                if units := min(wanted, lot.units):
                    chosen.append(queue.take_from(lot, units))
                    wanted -= units
                    left -= units
        if left and step.accounts[0] in self._within:
            self.missed.append(a)
        return chosen

    def _sold(self, sale: _Sale) -> list[Disposal]:
        a, move, accounts = sale.step
        proceeds = move.proceeds or ZERO
        sold = -move.units
        base = self._in_base(proceeds, move.currency, a.day) - self._unconverted_fee(a)
        taken = sale.taken
        if sale.average:
            taken = [lot.at_cost_of(sale.average) for lot in taken]
        lots = [*sale.chosen, *taken]
        never_bought = sold - sum(lot.units for lot in lots)
        if never_bought > 0:
            lots.append(Lot(a.day, never_bought, UNKNOWN, UNKNOWN))
        found = []
        for index, lot in enumerate(lots):
            share = lot.units / sold
            money = (proceeds * share, base * share)
            chosen = index < len(sale.chosen)
            found.append(Disposal(a, move.symbol, move.currency, lot, *money, accounts[0], chosen))
        return found

    def _scale(self, step: _Step, queue: LotQueue) -> None:
        queue.rescale(max(step.move.held, ZERO))

    def _repay(self, step: _Step, queue: LotQueue) -> None:
        a, move, accounts = step
        amount = move.proceeds or ZERO
        base = self._in_base(amount, move.currency, a.day)
        gains = [(Lot(a.day, ZERO, ZERO, ZERO), amount, base)]
        if queue.pool.units:
            gains = queue.repay(amount, base)
        for gain in gains:
            self._sales.append(Disposal(a, move.symbol, move.currency, *gain, accounts[0]))

    def _recost(self, step: _Step, queue: LotQueue) -> None:
        move = step.move
        cost = move.cost or ZERO
        if step.accounts[0] in self._fifo:
            queue.pool = summed(queue.lots)  # the cost that the user saw, and changed
        pool = queue.pool
        if untouched := self._untouched(step, move.symbol):
            cost += pool.part(untouched).cost
        new_currency = "previous_currency" in step.activity.details
        if pool.cost and not (pool.cost + pool.cost_base).is_nan() and not new_currency:
            factor = cost / pool.cost
            for lot in (pool, *queue.lots):
                lot.cost *= factor
                lot.cost_base *= factor
            return
        for lot in queue.lots:
            lot.cost = cost * lot.units / pool.units
            lot.cost_base = self._in_base(lot.cost, move.currency, lot.acquired)
        pool.cost = cost
        pool.cost_base = sum((lot.cost_base for lot in queue.lots), ZERO)

    def _carry(self, step: _Step, queue: LotQueue) -> None:
        a, move, accounts = step
        origin = self._queue(accounts[0], move.origin)
        untouched = min(self._untouched(step, move.origin), origin.pool.units)
        share = move.share
        if untouched:
            share *= ONE - untouched / origin.pool.units
        pool, *lots = origin.hand_over(share, a.fx_rate or ONE)
        if lots and move.units > 0:
            pool.units = move.units
            share_units(lots, move.units)
            queue.merge(lots, pool)
        if a.action is Action.SPINOFF:
            return
        if untouched:
            origin.rescale(untouched)
        else:
            del self._queues[self._pools[accounts[0]][0], move.origin]


def known(amount: Decimal) -> Decimal | None:
    """Give an amount, or None for `UNKNOWN`."""
    if amount.is_nan():
        return None
    return amount


def _exact_rate(lookup: RateLookup, currency: str, day: date) -> Decimal:
    rate = lookup(currency, day)
    if rate is None:
        return UNKNOWN
    return as_decimal(rate)


def _or_unknown(amount: Decimal | None) -> Decimal:
    if amount is None:
        return UNKNOWN
    return amount


def _chosen_method(accounts: Accounts, name: str) -> str:
    """Find the method chosen for an account. A pool has one: the first that a member states."""
    pool = accounts.sharing_cost_with(name)
    return next((each.method for each in accounts if each.name in pool and each.method), "")


def _joined(earlier: _Step | None, step: _Step) -> _Step:
    if earlier is None:
        return step
    move = step.move._replace(
        units=earlier.move.units + step.move.units,
        cost=(earlier.move.cost or ZERO) + (step.move.cost or ZERO),
    )
    return _Step(step.activity, move, earlier.accounts + step.accounts)


_CASES: dict[MoveKind, Callable[[LotBook, _Step, LotQueue], None]] = {
    MoveKind.ADD: LotBook._add,
    MoveKind.REMOVE: LotBook._remove,
    MoveKind.SCALE: LotBook._scale,
    MoveKind.REPAY: LotBook._repay,
    MoveKind.RECOST: LotBook._recost,
    MoveKind.CARRY_IN: LotBook._carry,
}
