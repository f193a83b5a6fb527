"""What a broker's or tracker's file says, in one form whatever its format."""

from dataclasses import dataclass, field
from datetime import date, tzinfo
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Any

from openinvest.model.accounts import NO_ACCOUNTS, Accounts
from openinvest.model.activity import Activity
from openinvest.model.errors import Problem
from openinvest.model.messages import Message
from openinvest.model.money import ZERO

OPTION = Message("options and other derivatives are not supported")
SHORT = Message("short sales are not supported")
MOVES_NOTHING = Message("it moves no cash and no units")
A_TOTAL = Message("a total")
A_BALANCE = Message("a balance, checked against ours")


class Kind(StrEnum):
    """What an entry is. Its `units` and `cash` are signed, so they give the direction."""

    TRADE = "trade"
    OUTSIDE_TRADE = "outside_trade"  # paid for, or paid out, outside the account
    CASH = "cash"  # a deposit or a withdrawal
    DIVIDEND = "dividend"
    INTEREST = "interest"
    FEE = "fee"
    TAX = "tax"
    RETURN_OF_CAPITAL = "return_of_capital"
    EXCHANGE = "exchange"  # one currency's side of it
    TRANSFER = "transfer"  # units that arrive or leave with no cash
    REWARD = "reward"  # units earned, such as by staking
    SPLIT = "split"  # a ratio, a change in units, or both
    SWAP = "swap"  # one side of a merger, a change of name or a split
    SPINOFF = "spinoff"
    STOCK_DIVIDEND = "stock_dividend"  # a bonus issue: more units, for the same cost
    RIGHTS = "rights"  # rights received, or with negative units lapsed or exercised
    WRITE_OFF = "write_off"  # units that became worthless
    FEE_IN_UNITS = "fee_in_units"
    CASH_IN_LIEU = "cash_in_lieu"  # for the fraction that a corporate action left
    DERIVATIVE = "derivative"  # an option's or a future's cash; `units` are contracts
    UNEXPLAINED = "unexplained"  # units that move with no cash, and the file does not say why
    ACTIVITY = "activity"  # a row of our own export
    POSITION = "position"  # a holding, or cash when it has no security
    IGNORED = "ignored"
    UNSUPPORTED = "unsupported"  # its `cash`, if any, still moved


@dataclass(frozen=True, slots=True)
class Security:
    """What a file calls a security.

    `symbol` is set when the file's ticker is already spelt as prices are looked up. `code` is
    an ISIN, CUSIP or other id. `exchange` and `currency` are the listing's.
    """

    ticker: str = ""
    code: str = ""
    name: str = ""
    exchange: str = ""
    currency: str = ""
    symbol: str = ""
    kind: str = ""

    def __bool__(self) -> bool:
        return bool(self.label)

    @property
    def label(self) -> str:
        """The best name that the file gives it."""
        return self.symbol or self.ticker or self.code or self.name


NO_SECURITY = Security()


@dataclass(slots=True, eq=False)
class Entry:
    """One row of a file.

    `cash` is the whole change to the balance in `currency`, after `fee`, `tax` and `accrued`;
    for an outside trade it is what the change would have been, and for a position its cost.
    `price` is in `price_currency` when that is set. `parts` are further movements on the same
    row. Entries with one `group` belong to one order or corporate action. `written` is the day
    as the file spells it, when `day` was moved into the user's time zone. `reason` says why the
    row is left out, and `caution` what the user should check about one that is not. `shorted` is
    the row's change in units sold short, and `repays_short` marks the part that returns them.
    In our own export, a row `declares` an account by its keys, or is `unsound` as it was at home.
    A row that `cancels` takes back an earlier one, whose signs it reverses. `acquired` is when
    transferred units were bought. `former` is the row as earlier releases read it, if otherwise.
    `undoes` is the id of the row that it cancels or, without `cancels`, replaces.
    """

    line: int
    kind: Kind
    day: date | None = None
    written: date | None = None
    time: str = ""
    account: str = ""
    id: str = ""
    group: str = ""
    security: Security = NO_SECURITY
    parent: Security = NO_SECURITY
    currency: str = ""
    cash: Decimal = ZERO
    units: Decimal = ZERO
    price: Decimal | None = None
    price_currency: str = ""
    fee: Decimal = ZERO
    tax: Decimal = ZERO
    accrued: Decimal = ZERO
    value: Decimal | None = None
    ratio: Fraction | None = None
    balance: Decimal | None = None
    units_balance: Decimal | None = None
    short: bool = False
    note: str = ""
    reason: str = ""
    caution: str = ""
    activity: Activity | None = None
    parts: list["Entry"] = field(default_factory=list)
    shorted: Decimal = ZERO
    repays_short: bool = field(default=False, repr=False)
    declares: dict[str, Any] | None = field(default=None, repr=False)
    unsound: bool = field(default=False, repr=False)
    cancels: bool = field(default=False, repr=False)
    acquired: date | None = field(default=None, repr=False)
    former: "Entry | None" = field(default=None, repr=False)
    undoes: str = field(default="", repr=False)

    def leave_out(self, kind: Kind, reason: str) -> "Entry":
        """Mark the entry ignored or unsupported."""
        self.kind = kind
        self.reason = reason
        return self

    def add_part(self, kind: Kind, cash: Decimal, currency: str = "") -> "Entry":
        """Add a further movement of cash on this row, and return it."""
        part = Entry(self.line, kind, self.day, security=self.security, note=self.note)
        part.cash = cash
        part.currency = currency or self.currency
        part.group = self.group
        self.parts.append(part)
        return part


def directed(size: Decimal, *, outward: bool) -> Decimal:
    """Sign units or cash by the way that they move, whatever sign the file gave them."""
    if outward:
        return -abs(size)
    return abs(size)


@dataclass(frozen=True, slots=True)
class Hints:
    """What the user says about a file, where the file itself may not."""

    format: str = ""
    date_order: str = ""
    decimal: str = ""
    currency: str = ""
    zone: tzinfo | None = None
    encoding: str = ""


@dataclass(slots=True)
class Statement:
    """A file's entries, oldest first.

    `account` labels those that name no account, `digest` stands for the file's bytes, and
    `encoding` is what they were read as. `accounts` are those that our own export declares.
    `doubts` are signs that the file is only half read, which stop a commit.
    """

    file: str
    format: str
    entries: list[Entry]
    account: str = ""
    problems: list[Problem] = field(default_factory=list)
    digest: str = ""
    encoding: str = "utf-8"
    accounts: Accounts = NO_ACCOUNTS
    doubts: list[Problem] = field(default_factory=list)
