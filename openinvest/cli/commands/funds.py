"""Orders for Chinese open-end funds."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from openinvest.cli import flags
from openinvest.cli.buy_flags import show_receipt
from openinvest.cli.call import Call
from openinvest.cli.registry import Task, command
from openinvest.model.options import WriteOptions

OrderId = Annotated[str, Option(metavar="ID", help="The order's id, or its first characters.")]


@command("place_fund_order", Task.FUNDS, "place_fund_order --symbol FUND:110020 -a 5000")
def place_fund_order(
    call: Call,
    symbol: Annotated[str, Option(metavar="FUND", help="FUND:110020, 110020 or 110020.OF.")],
    amount: flags.Amount,
    options: WriteOptions,
    currency: flags.Currency = "CNY",
    order_ts: Annotated[
        str | None, Option(metavar="TIME", help="When, in Beijing time. Default: now.")
    ] = None,
    override: flags.Override = None,
) -> None:
    """Move cash into an order that prices at the next NAV."""
    from openinvest.services.recording import fund_orders

    options = replace(options, override=override)
    receipt = fund_orders.place_fund_order(
        call.workspace, symbol, amount, options, currency=currency, order_ts=order_ts
    )
    show_receipt(call, receipt)


@command("confirm_fund_order", Task.FUNDS, "confirm_fund_order --order-id 967224fa --fee 6")
def confirm_fund_order(
    call: Call,
    order_id: OrderId,
    options: WriteOptions,
    nav: Annotated[str | None, Option(metavar="NUMBER", help="Default: as published.")] = None,
    fee: Annotated[str, Option(metavar="NUMBER", help="The fee inside the amount.")] = "0",
    units: Annotated[str | None, Option(metavar="NUMBER", help="As the fund confirmed.")] = None,
) -> None:
    """Turn an order into units."""
    from openinvest.services.recording import fund_orders

    receipt = fund_orders.confirm_fund_order(
        call.workspace, order_id, options, nav=nav, fee=fee, units=units
    )
    show_receipt(call, receipt)


@command("cancel_fund_order", Task.FUNDS, "cancel_fund_order --order-id 967224fa")
def cancel_fund_order(call: Call, order_id: OrderId, options: WriteOptions) -> None:
    """Refund an order that is still open."""
    from openinvest.services.recording import fund_orders

    show_receipt(call, fund_orders.cancel_fund_order(call.workspace, order_id, options))
