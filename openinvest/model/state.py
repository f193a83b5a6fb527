"""What replaying the ledger produces: balances, and each activity's effect on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from openinvest.model.activity import Activity
from openinvest.model.money import EXACT, ONE, ZERO

PERCENT = Decimal("0.01")


@dataclass(slots=True)
class Position:
    """Units of one symbol and what they cost in all, fees included. An unknown cost is None.

    `accounts` holds the units under each account label; the rest have no label.
    """

    symbol: str
    currency: str
    percent_of_face: bool = False
    units: Decimal = ZERO
    cost: Decimal | None = ZERO
    closed_at_cost: Decimal | None = None
    accounts: dict[str, Decimal] = field(default_factory=dict)

    @property
    def scale(self) -> Decimal:
        """Money per unit at a price of 1."""
        if self.percent_of_face:
            return PERCENT
        return ONE

    @property
    def avg_cost(self) -> Decimal | None:
        """The average cost, as prices are quoted. A position sold out keeps its last one."""
        if self.units <= 0:
            return self.closed_at_cost
        if self.cost is None:
            return None
        return EXACT.divide(self.cost, self.units * self.scale)


@dataclass(frozen=True, slots=True)
class FundOrder:
    """An order for an open-end fund. `details` are its dates and outcome, as portfolio.md shows."""

    order_id: str
    symbol: str
    currency: str
    amount: Decimal
    status: str = "placed"
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        """Whether it is neither confirmed nor cancelled."""
        return self.status == "placed"


@dataclass(slots=True)
class LedgerState:
    """The books at one moment. Only the reducer changes it."""

    cash: dict[str, Decimal] = field(default_factory=dict)
    positions: dict[str, Position] = field(default_factory=dict)
    orders: dict[str, FundOrder] = field(default_factory=dict)
    cash_accounts: dict[str, dict[str, Decimal]] = field(default_factory=dict)

    def units(self, symbol: str) -> Decimal:
        """Count the units of a symbol, held or not."""
        position = self.positions.get(symbol)
        if position:
            return position.units
        return ZERO

    def pending_fund_orders(self) -> list[FundOrder]:
        """List the orders whose cash has left and whose units have not yet arrived."""
        return [order for order in self.orders.values() if order.is_open]


class MoveKind(Enum):
    """The few things that can happen to a position. Every action expands into these."""

    ADD = auto()  # units arrive at `cost`
    REMOVE = auto()  # units leave at their cost; with `proceeds` it is a sale
    SCALE = auto()  # a split: more or fewer units, the same cost
    REPAY = auto()  # `proceeds` come back out of cost, and are a gain only beyond it
    RECOST = auto()  # the cost is restated as `cost`
    CARRY_IN = auto()  # units arrive with `share` of the cost and all the dates of `origin`
    CARRY_OUT = auto()  # the other side of that


class Move(NamedTuple):
    """One change to one position. `units` is signed, and `held` is the count afterwards."""

    kind: MoveKind
    symbol: str
    currency: str
    units: Decimal
    held: Decimal
    cost: Decimal | None = None
    proceeds: Decimal | None = None
    origin: str = ""
    share: Decimal = ONE


class Entry(NamedTuple):
    """An activity and what it did. `pending` is the change in open fund orders' face value.

    `account` is the declared account where it did that, if there is just one.
    """

    activity: Activity
    cash: tuple[tuple[str, Decimal], ...]
    moves: tuple[Move, ...]
    pending: Decimal = ZERO
    account: str = ""

    @property
    def cash_effect(self) -> Decimal:
        """The change in cash, in the activity's own currency."""
        total = ZERO
        for currency, amount in self.cash:
            if currency == self.activity.currency:
                total += amount
        return total

    @property
    def units_effect(self) -> Decimal:
        """The change in the units of the activity's own symbol."""
        total = ZERO
        for move in self.moves:
            if move.symbol == self.activity.symbol:
                total += move.units
        return total


@dataclass(frozen=True, slots=True)
class Fault:
    """Something the history cannot support.

    `code` is `overdraft` or `oversell`, with `subject` the currency or symbol and `short` what it
    lacks at the end of `day`; or `account`, `no_holding`, `no_order` or `currency`. The field
    `account` names the declared account that it is in.
    """

    code: str
    day: date
    subject: str
    activity: Activity
    short: Decimal = ZERO
    account: str = ""
