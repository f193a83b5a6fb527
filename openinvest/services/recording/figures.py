"""The figures that each write reports on its receipt.

Money is in `currency`. `new_balance` is today's cash in it, and `total_units` and `avg_cost` are
today's, with the write counted. In a declared account they are that account's own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from openinvest.model.activity import Action
from openinvest.model.jsontext import FLATTEN
from openinvest.services.books.receipt import Figures
from openinvest.services.recording.everyday_figures import Deposit as Deposit
from openinvest.services.recording.everyday_figures import Exchange as Exchange
from openinvest.services.recording.everyday_figures import Purchase as Purchase
from openinvest.services.recording.everyday_figures import Sale as Sale
from openinvest.services.recording.everyday_figures import Withdrawal as Withdrawal


@dataclass(frozen=True, slots=True, kw_only=True)
class Reinvestment:
    """The units that a dividend bought."""

    units: Decimal
    price: Decimal
    cost: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Payout(Figures):
    """A dividend or interest. `amount` and `gross` are both before tax."""

    action: Action
    symbol: str | None
    amount: Decimal
    gross: Decimal
    tax_withheld: Decimal
    net_cash: Decimal
    currency: str
    reinvested: Reinvestment | None
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Charge(Figures):
    """A fee or a tax."""

    action: Action
    symbol: str | None
    amount: Decimal
    currency: str
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Reversal(Figures):
    """Income taken back, or a charge refunded. `net_cash` has the sign of the change in cash."""

    action: Literal["reversal"] = "reversal"
    reverses: Action
    symbol: str | None
    amount: Decimal
    currency: str
    net_cash: Decimal
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class CapitalReturned(Figures):
    """Cash that lowered a holding's cost. `excess_over_cost` is the part that is a gain."""

    action: Action = Action.RETURN_OF_CAPITAL
    symbol: str
    amount: Decimal
    currency: str
    avg_cost: Decimal | None
    excess_over_cost: Decimal
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Split(Figures):
    """A split. `units_effect` is what it added on its day, and `units` what is held today."""

    action: Action = Action.SPLIT
    symbol: str
    ratio: Decimal
    units_effect: Decimal
    units: Decimal
    avg_cost: Decimal | None
    follow_up: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversion(Figures):
    """A rename, spin-off or merger. `units` and `avg_cost` are of `to_symbol`, if there is one."""

    action: Action
    symbol: str
    to_symbol: str | None
    units: Decimal
    avg_cost: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Spinoff(Conversion):
    """A new holding, which took `cost_fraction` of its parent's cost."""

    cost_fraction: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Merger(Conversion):
    """A holding given up for shares, for `cash`, or for both."""

    cash: Decimal
    currency: str
    new_balance: Decimal
    realized_gain: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Gift(Figures):
    """Units received, or given away if negative. `price` is the cost per unit that they carry."""

    action: Action = Action.GIFT
    symbol: str
    units: Decimal
    price: Decimal | None
    currency: str
    total_units: Decimal
    avg_cost: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class UnitsTransfer(Figures):
    """Units moved between accounts. `account_flows` is their market value, by account."""

    action: Action = Action.TRANSFER
    symbol: str
    units: Decimal
    currency: str
    account_flows: dict[str, Decimal | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class CashTransfer(Figures):
    """Cash moved between accounts. `account_flows` is what each gained."""

    action: Action = Action.TRANSFER
    amount: Decimal
    currency: str
    account_flows: dict[str, Decimal | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class AccountMoved(Figures):
    """All of an account moved to another: units by symbol, and cash, where a debt is negative."""

    action: Action = Action.TRANSFER
    from_account: str | None
    to_account: str
    holdings: dict[str, Decimal]
    cash: dict[str, Decimal]


@dataclass(frozen=True, slots=True, kw_only=True)
class Deletion(Figures):
    """A holding taken off portfolio.md. `deleted` is its symbol."""

    action: Action = Action.DELETE_HOLDING
    deleted: str
    units_removed: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderFigures(Figures):
    """What every receipt about a fund order says of it."""

    order_id: str
    symbol: str
    amount: Decimal
    currency: str


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderPlaced(OrderFigures):
    """An order that will be priced on `nav_date`. If its dates are `estimated`, `note` says why."""

    action: Action = Action.FUND_ORDER_PLACED
    order_date: date
    nav_date: date
    calendar: str
    fund_kind: str
    lag_days: int
    lag_source: str
    estimated: bool
    expected_confirm_date: date
    note: str | None
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderConfirmed(OrderFigures):
    """An order turned into units. `nav_date_planned` is set if it was priced on another day."""

    action: Action = Action.FUND_ORDER_CONFIRMED
    fee: Decimal
    nav: Decimal
    nav_date: date
    nav_date_planned: date | None
    units: Decimal
    total_units: Decimal
    avg_cost: Decimal | None
    confirm_date: date


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderCancelled(OrderFigures):
    """An order refunded."""

    action: Action = Action.FUND_ORDER_CANCELLED
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderUnchanged(OrderFigures):
    """An order left as it was. `details` are its dates and outcome, as portfolio.md shows them."""

    details: Mapping[str, Any] = field(metadata=FLATTEN)
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderWaiting(OrderUnchanged):
    """An open order with no NAV for `nav_date`: `nav_not_published` or `nav_fetch_failed`."""

    reason: str | None
    nav_date: date


@dataclass(frozen=True, slots=True, kw_only=True)
class Undone(Figures):
    """A transaction voided. `voided` is its id, and `rows` the number of its rows."""

    action: Action = Action.VOID
    voided: str
    rows: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Amended(Figures):
    """A transaction replaced by a corrected copy. `voided` is the id of the original."""

    action: Literal["amend"] = "amend"
    voided: str


@dataclass(frozen=True, slots=True, kw_only=True)
class HandEdit:
    """A balance or cost that portfolio.md states, and what booking it changes."""

    action: Action
    trade_date: date
    symbol: str | None
    currency: str
    balance: Decimal | None
    avg_cost: Decimal | None
    cash_effect: Decimal
    units_effect: Decimal
    summary: str
    account: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Synced(Figures):
    """The hand edits that were booked: as corrections, and as trades or dividends."""

    corrections: list[HandEdit]
    trades: list[HandEdit] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rebuilt(Figures):
    """portfolio.md rewritten from the ledger. `replaced` is what it said before."""

    replaced: list[str]


ChangesCash = (
    Deposit
    | Withdrawal
    | Exchange
    | Purchase
    | Sale
    | Payout
    | Charge
    | Reversal
    | CapitalReturned
    | Merger
    | OrderPlaced
    | OrderCancelled
)
"""The figures that have a `new_balance`."""
