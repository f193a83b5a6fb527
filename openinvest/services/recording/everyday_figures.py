"""The figures of the commonest writes, which load without the rest of `figures`."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from openinvest.model.activity import Action
from openinvest.services.books.receipt import Figures


@dataclass(frozen=True, slots=True, kw_only=True)
class Deposit(Figures):
    """Cash paid in. `cny_total` is the cash held in CNY."""

    action: Action = Action.DEPOSIT
    currency: str
    amount_deposited: Decimal
    new_balance: Decimal
    cny_total: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Withdrawal(Figures):
    """Cash taken out. `cny_total` is the cash held in CNY."""

    action: Action = Action.WITHDRAW
    currency: str
    amount_withdrawn: Decimal
    new_balance: Decimal
    cny_total: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange(Figures):
    """One balance swapped for another. `rate` is `to_currency` per unit of `currency`."""

    action: Action = Action.EXCHANGE
    currency: str
    amount: Decimal
    to_currency: str
    to_amount: Decimal
    fee: Decimal
    rate: Decimal
    new_balance: Decimal
    to_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Purchase(Figures):
    """Units bought, as a `new` holding or to `add` to one. `cost` includes the fee."""

    action: Literal["new", "add"]
    symbol: str
    units_added: Decimal
    price: Decimal
    currency: str
    cost: Decimal
    cost_cny_estimate: Decimal | None
    fee: Decimal
    funding_source: str
    total_units: Decimal
    avg_cost: Decimal | None
    new_balance: Decimal


@dataclass(frozen=True, slots=True, kw_only=True)
class Sale(Figures):
    """Units sold. `realized_gain` is over the cost of its lots, and None when that is unknown."""

    action: Action = Action.SELL
    symbol: str
    units_sold: Decimal
    price: Decimal
    currency: str
    fee: Decimal
    proceeds: Decimal
    proceeds_cny_estimate: Decimal | None
    realized_gain: Decimal | None
    remaining_units: Decimal
    new_balance: Decimal
