"""Money in and out, and trades."""

from msgspec.structs import replace

from openinvest.model.messages import Flag, Message
from openinvest.operations.argument import Argument, Door, Kind, Means, Place
from openinvest.operations.declared import shared
from openinvest.operations.operation import Effect, Group, Operation, Tool

_SYMBOL = replace(shared.SYMBOL, place=Place.EITHER)
_UNITS = Argument(
    "units",
    Kind.NUMBER,
    Message("How many; a bond's face value."),
    required=True,
    place=Place.EITHER,
    obvious=True,
)
_PRICE = Argument(
    "price",
    Kind.NUMBER,
    Message("The price of one unit."),
    required=True,
    place=Place.EITHER,
    obvious=True,
)
_FEE = Argument(
    "fee", Kind.NUMBER, Message("Commission and charges, in all."), default="0", obvious=True
)
_FEE_CURRENCY = Argument(
    "fee_currency", Kind.CURRENCY, Message("If not the trade's own."), obvious=True
)
_KIND = Argument(
    "kind",
    Kind.TEXT,
    Message("Of a new holding: stock, etf, metal, crypto, bond, fund, other."),
    metavar="KIND",
)
_UNIT_LABEL = Argument("unit_label", Kind.TEXT, Message("What a unit is called."), obvious=True)
_PERCENT_OF_FACE = Argument(
    "percent_of_face", Kind.SWITCH, Message("A bond: units are face value, prices percent of it.")
)
_ACCRUED = Argument(
    "accrued_interest",
    Kind.NUMBER,
    Message("A bond's accrued interest, in all."),
    default="0",
    obvious=True,
)
_JUDGMENT = Argument(
    "judgment", Kind.TEXT, Message("The id of the judgment that this follows."), metavar="ID"
)

PURCHASE = (
    _SYMBOL,
    _UNITS,
    _PRICE,
    shared.ANY_CURRENCY,
    _FEE,
    _FEE_CURRENCY,
    _KIND,
    _UNIT_LABEL,
    Argument("external", Kind.SWITCH, Message("Paid from outside the account's cash.")),
    Argument(
        "existing_position", Kind.SWITCH, Message("Already owned; the price is what it cost.")
    ),
    _PERCENT_OF_FACE,
    _ACCRUED,
    shared.OVERRIDE,
)
"""The terms of a purchase, which `buy` books and `check` asks about."""

DEPOSIT = Operation(
    "deposit",
    Effect.ADDS,
    Message("Record money coming into the account."),
    example="deposit -c USD -a 10000",
    service="recording.cash.deposit",
    view=shared.RECEIPT,
    arguments=(shared.CURRENCY, shared.AMOUNT, *shared.WRITE_OPTIONS),
    tool=Tool("Record money that came into the account from outside."),
)

WITHDRAW = Operation(
    "withdraw",
    Effect.CHANGES,
    Message("Record money leaving the account."),
    example="withdraw -c USD -a 500",
    service="recording.cash.withdraw",
    view=shared.RECEIPT,
    arguments=(shared.CURRENCY, shared.AMOUNT, *shared.WRITE_OPTIONS),
    tool=Tool("Record money that left the account."),
)

EXCHANGE = Operation(
    "exchange",
    Effect.ADDS,
    Message("Record a swap of one currency for another."),
    example="exchange -c USD -a 1000 --to-currency GBP --to-amount 790",
    service="recording.cash.exchange",
    view=shared.RECEIPT,
    arguments=(
        shared.CURRENCY,
        shared.AMOUNT,
        Argument(
            "to_currency",
            Kind.CURRENCY,
            Message("The currency received."),
            required=True,
            obvious=True,
        ),
        Argument(
            "to_amount", Kind.NUMBER, Message("The amount received."), required=True, obvious=True
        ),
        _FEE,
        *shared.WRITE_OPTIONS,
    ),
    tool=Tool("Record a swap of one currency for another."),
)

BUY = Operation(
    "buy",
    Effect.ADDS,
    Message("Record a purchase, after checking it against your rules."),
    example="buy AAPL 10 210 -c USD --fee 1",
    service="recording.trading.buy",
    view=shared.RECEIPT,
    arguments=(*PURCHASE, _JUDGMENT, *shared.WRITE_OPTIONS),
    online=True,
    tool=Tool(
        "Record a purchase the user made, if the risk gate allows it; else status is `refused`, "
        "with risk.max_units. Symbols are Yahoo's (AAPL, 0700.HK) or FUND:110020."
    ),
)

RECORD_EXISTING_POSITION = Operation(
    "record_existing_position",
    Effect.ADDS,
    Message("Record a holding that you already owned."),
    service="recording.trading.buy",
    arguments=(
        _SYMBOL,
        _UNITS,
        _PRICE,
        shared.ANY_CURRENCY,
        _KIND,
        _UNIT_LABEL,
        _PERCENT_OF_FACE,
        *shared.WRITE_OPTIONS,
    ),
    fixed={"existing_position": True},
    online=True,
    tool=Tool(
        "Record a holding the user already owned, at its average cost. No cash moves. Never use it "
        "for a new purchase."
    ),
)

SELL = Operation(
    "sell",
    Effect.CHANGES,
    Message("Record a sale and show its realised gain."),
    example="sell AAPL 4 230",
    service="recording.trading.sell",
    view=shared.RECEIPT,
    arguments=(
        _SYMBOL,
        _UNITS,
        _PRICE,
        Argument(
            "all",
            Kind.SWITCH,
            Message("Sell every unit held."),
            to="units",
            means=Means(None),
            obvious=True,
        ),
        Argument(
            "lot",
            Kind.TEXT,
            Message("A lot to sell from: its purchase's id or date, then perhaps =UNITS."),
            many=True,
            metavar="LOT",
            to="lots",
        ),
        shared.ANY_CURRENCY,
        _FEE,
        _FEE_CURRENCY,
        _ACCRUED,
        _JUDGMENT,
        replace(
            _KIND,
            hidden=True,
            passed=False,
            left_out={
                Door.MCP: Message("It is accepted for scripts written for 0.67, and ignored.")
            },
        ),
        *shared.WRITE_OPTIONS,
    ),
    usage=Message(
        "Give the symbol, the price, and {units} or {all}, not both.",
        units=Flag("units"),
        all=Flag("all"),
    ),
    tool=Tool("Record a sale of `units`, or of `all`, and get its realised gain."),
)

TRANSFER = Operation(
    "transfer",
    Effect.ADDS,
    Message("Move units or cash between accounts, keeping cost."),
    example="transfer --symbol AAPL --account Schwab --to-account IBKR",
    service="recording.custody.transfer",
    view=shared.RECEIPT,
    arguments=(
        Argument(
            "to_account",
            Kind.TEXT,
            Message("Where to."),
            required=True,
            flags=("--to-account", "--to"),
            metavar="LABEL",
            obvious=True,
        ),
        shared.ANY_SYMBOL,
        Argument("units", Kind.NUMBER, Message("Default: all of them.")),
        shared.ANY_CURRENCY,
        replace(shared.AMOUNT, required=False),
        Argument("all", Kind.SWITCH, Message("The whole account."), to="everything"),
        *shared.WRITE_OPTIONS,
    ),
    tool=Tool("Move a symbol's units, or cash, from `account` to another."),
)

RECORD_GIFT = Operation(
    "record_gift",
    Effect.ADDS,
    Message("Record units received, or given away, as a gift."),
    example="record_gift --symbol AAPL --units 5 --price 120",
    service="recording.custody.record_gift",
    view=shared.RECEIPT,
    arguments=(
        shared.SYMBOL,
        Argument("units", Kind.NUMBER, Message("How many."), required=True, obvious=True),
        Argument("price", Kind.NUMBER, Message("Cost a unit. Default: market.")),
        shared.ANY_CURRENCY,
        _KIND,
        Argument("given", Kind.SWITCH, Message("You gave them away."), obvious=True),
        *shared.WRITE_OPTIONS,
    ),
    tool=Tool("Record units received as a gift, or `given` away."),
)

GROUP = Group(
    "trade",
    Message("Record money and trades"),
    (DEPOSIT, WITHDRAW, EXCHANGE, BUY, RECORD_EXISTING_POSITION, SELL, TRANSFER, RECORD_GIFT),
)
