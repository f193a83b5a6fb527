"""Orders for Chinese open-end funds."""

from msgspec.structs import replace

from openinvest.model.messages import Message
from openinvest.operations.argument import Argument, Kind
from openinvest.operations.declared import shared
from openinvest.operations.operation import Effect, Group, Operation, Tool

_ORDER_ID = Argument(
    "order_id",
    Kind.TEXT,
    Message("The order's id, or its first characters."),
    required=True,
    metavar="ID",
    obvious=True,
)

PLACE_FUND_ORDER = Operation(
    "place_fund_order",
    Effect.ADDS,
    Message("Move cash into an order that prices at the next NAV."),
    example="place_fund_order --symbol FUND:110020 -a 5000",
    service="recording.fund_orders.place_fund_order",
    view=shared.RECEIPT,
    arguments=(
        replace(shared.SYMBOL, help=Message("FUND:110020, 110020 or 110020.OF."), metavar="FUND"),
        shared.AMOUNT,
        replace(shared.CURRENCY, required=False, default="CNY"),
        Argument(
            "order_ts", Kind.TEXT, Message("When, in Beijing time. Default: now."), metavar="TIME"
        ),
        shared.OVERRIDE,
        *shared.WRITE_OPTIONS,
    ),
    online=True,
    tool=Tool(
        "Record an order for a Chinese open-end fund, priced at the next NAV, if the risk gate "
        "allows it."
    ),
)

CONFIRM_FUND_ORDER = Operation(
    "confirm_fund_order",
    Effect.ADDS,
    Message("Turn an order into units."),
    example="confirm_fund_order --order-id 967224fa --fee 6",
    service="recording.fund_orders.confirm_fund_order",
    view=shared.RECEIPT,
    arguments=(
        _ORDER_ID,
        Argument("nav", Kind.NUMBER, Message("Default: as published.")),
        Argument("fee", Kind.NUMBER, Message("The fee inside the amount."), default="0"),
        Argument("units", Kind.NUMBER, Message("As the fund confirmed.")),
        *shared.WRITE_OPTIONS,
    ),
    online=True,
    tool=Tool("Turn an open fund order into units."),
)

CANCEL_FUND_ORDER = Operation(
    "cancel_fund_order",
    Effect.CHANGES,
    Message("Refund an order that is still open."),
    example="cancel_fund_order --order-id 967224fa",
    service="recording.fund_orders.cancel_fund_order",
    view=shared.RECEIPT,
    arguments=(_ORDER_ID, *shared.WRITE_OPTIONS),
    tool=Tool("Refund an open fund order."),
)

GROUP = Group(
    "funds",
    Message("Chinese open-end funds"),
    (PLACE_FUND_ORDER, CONFIRM_FUND_ORDER, CANCEL_FUND_ORDER),
)
