"""What happened: one ledger row, in the only form that the arithmetic reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

from openinvest.model.money import ZERO


class Action(StrEnum):
    """The kinds of activity, and the fields of `Activity` that each uses."""

    DEPOSIT = "deposit"  # currency, amount
    WITHDRAW = "withdraw"  # currency, amount
    EXCHANGE = "exchange"  # currency, amount, to_currency, to_amount, fee
    BUY = "buy"  # symbol, currency, units, price, amount, fee, accrued, funding
    SELL = "sell"  # symbol, currency, units, price, amount, fee, accrued, picked_lots
    DIVIDEND = "dividend"  # symbol, currency, amount (gross), tax_withheld
    INTEREST = "interest"  # currency, amount, tax_withheld, perhaps symbol
    FEE = "fee"  # currency, amount, perhaps symbol
    TAX = "tax"  # currency, amount, perhaps symbol
    RETURN_OF_CAPITAL = "return_of_capital"  # symbol, currency, amount
    SPLIT = "split"  # symbol, ratio
    GIFT = "gift"  # symbol, currency, units (negative when given away), price (cost, if known)
    DELETE_HOLDING = "delete_holding"  # symbol
    RENAME = "rename"  # symbol, to_symbol
    SPINOFF = "spinoff"  # symbol, to_symbol, ratio or to_units, cost_fraction
    MERGER = "merger"  # symbol, currency, amount or price (cash), to_symbol, ratio or to_units
    TRANSFER = "transfer"  # account, to_account; symbol and units, or currency and amount
    FUND_ORDER_PLACED = "fund_order_placed"  # symbol, currency, amount, order_id
    FUND_ORDER_CONFIRMED = "fund_order_confirmed"  # as placed, and units, price, fee
    FUND_ORDER_CANCELLED = "fund_order_cancelled"  # as placed
    CORRECTION = "correction"  # currency, balance or avg_cost; symbol and order_id say of what
    OPENING = "opening"  # as a correction
    VOID = "void"  # voids
    DERIVATIVE_GAIN = "derivative_gain"  # currency, amount
    DERIVATIVE_LOSS = "derivative_loss"  # currency, amount


class Nature(StrEnum):
    """What a row is part of, where its action does not say. It changes no arithmetic."""

    WRITE_OFF = "write_off"  # a sale
    STOCK_DIVIDEND = "stock_dividend"  # a split
    CASH_IN_LIEU = "cash_in_lieu"  # a sale
    SCRIP = "scrip"  # a dividend and a buy
    STAKING = "staking"  # interest and a buy
    FEE_IN_UNITS = "fee_in_units"  # a sale and a fee
    RIGHTS_RECEIVED = "rights_received"  # a spin-off
    RIGHTS_SOLD = "rights_sold"  # a sale
    RIGHTS_LAPSED = "rights_lapsed"  # a sale
    RIGHTS_EXERCISED = "rights_exercised"  # a sale and a buy


class Funding(StrEnum):
    """Where a buy's money came from."""

    CASH = "cash"
    EXTERNAL = "external"
    EXISTING = "existing"


INCOME_AND_CHARGES = (Action.DIVIDEND, Action.INTEREST, Action.FEE, Action.TAX)
"""The actions whose `amount` and `tax_withheld` are negative in a reversal."""
BALANCES = (Action.CORRECTION, Action.OPENING)
"""The actions that state a balance rather than a change."""
PLAN_ID = "plan_id"
"""The key of `details` by which a row names the planned trade that it executes."""
DERIVATIVE_RESULTS = (Action.DERIVATIVE_GAIN, Action.DERIVATIVE_LOSS)
"""The cash of options and futures: part of the return, and neither a flow nor income."""


class LotPick(NamedTuple):
    """A lot that a sale draws on: so many `units`, or with None as many as the sale needs.

    `id` is the purchase's. Where the ledger lacks it, the lot is the `nth` held of its day.
    """

    acquired: date
    units: Decimal | None = None
    id: str = ""
    nth: int = 1


@dataclass(frozen=True)
class Activity:
    """One event in the books. Sizes are positive; the action gives the direction.

    A trade's `amount` is what the units cost or fetched, before `fee` and `accrued` interest.
    `fee_currency` is set only when it differs from `currency`; `fx_rate` then converts the fee
    into `currency`. In a spin-off or merger it converts cost into `to_currency`.
    A corporate action or a stated balance is about the whole holding, unless `account_only`.
    `acquired` is when the units that it adds or states were bought, if that was before `day`.
    `nature` is a `Nature`, or empty.
    `details` holds row fields that the arithmetic does not read, such as `kind`; for an activity
    read from the ledger it is the whole row.
    """

    action: Action
    day: date
    currency: str = ""
    symbol: str = ""
    units: Decimal = ZERO
    price: Decimal | None = None
    amount: Decimal = ZERO
    fee: Decimal = ZERO
    fee_currency: str = ""
    fx_rate: Decimal | None = None
    accrued: Decimal = ZERO
    tax_withheld: Decimal = ZERO
    funding: Funding = Funding.CASH
    percent_of_face: bool = False
    ratio: Fraction | None = None
    to_symbol: str = ""
    to_units: Decimal | None = None
    to_currency: str = ""
    to_amount: Decimal = ZERO
    to_account: str = ""
    cost_fraction: Decimal | None = None
    balance: Decimal | None = None
    avg_cost: Decimal | None = None
    order_id: str = ""
    voids: str = ""
    replaces: str = ""
    account: str = ""
    source: str = ""
    note: str = ""
    details: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    id: str = ""
    seq: int | None = None
    line: int = 0
    account_only: bool = False
    picked_lots: tuple[LotPick, ...] = ()
    acquired: date | None = None
    nature: str = ""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Activity":
        """Make one quickly, setting only the fields given. `details` must be among them."""
        return cls._holding(dict(fields))

    @classmethod
    def _holding(cls, fields: dict[str, Any]) -> "Activity":
        """Make one that takes this very dict for its own."""
        activity = object.__new__(cls)
        object.__setattr__(activity, "__dict__", fields)
        return activity

    def but(self, **changes: Any) -> "Activity":
        """Copy it with some fields changed: `dataclasses.replace`, but much quicker."""
        if not changes.keys() <= self.__dataclass_fields__.keys():
            raise TypeError(f"not all of {list(changes)} are fields of an activity")
        return self._holding(self.__dict__ | changes)

    @property
    def is_imported(self) -> bool:
        """Whether it came from a broker's file, or another program's."""
        return self.source.startswith("import")

    @property
    def transaction_id(self) -> str:
        """The id of the transaction: its first row's. Later rows add `.2`, `.3` and so on."""
        return self.id.partition(".")[0]
