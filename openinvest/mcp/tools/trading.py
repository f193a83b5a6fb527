"""Money in and out, trades and fund orders."""

from dataclasses import replace
from functools import partial

from openinvest.mcp import guards
from openinvest.mcp.arguments import Number
from openinvest.mcp.registry import Call, Effect, tool
from openinvest.mcp.verdicts import Booking, booking
from openinvest.model.errors import InvestError
from openinvest.model.options import WriteOptions
from openinvest.services.books.receipt import Receipt
from openinvest.services.recording import cash, custody, fund_orders, trading


@tool(Effect.ADDS)
def deposit(call: Call, currency: str, amount: Number, options: WriteOptions) -> Booking:
    """Record money that came into the account from outside."""
    return booking(call, cash.deposit(call.workspace, currency, amount, options))


@tool(Effect.CHANGES)
def withdraw(call: Call, currency: str, amount: Number, options: WriteOptions) -> Booking:
    """Record money that left the account."""
    return booking(call, cash.withdraw(call.workspace, currency, amount, options))


@tool(Effect.ADDS)
def exchange(
    call: Call,
    currency: str,
    amount: Number,
    to_currency: str,
    to_amount: Number,
    options: WriteOptions,
    fee: Number = "0",
) -> Booking:
    """Record a swap of one currency for another."""
    terms = (currency, amount, to_currency, to_amount)
    return booking(call, cash.exchange(call.workspace, *terms, options, fee=fee))


@tool(Effect.ADDS, online=True, gated=True)
def buy(
    call: Call,
    options: WriteOptions,
    symbol: str,
    units: Number,
    price: Number,
    currency: str | None = None,
    fee: Number = "0",
    fee_currency: str | None = None,
    kind: str | None = None,
    unit_label: str | None = None,
    external: bool = False,
    existing_position: bool = False,
    percent_of_face: bool = False,
    accrued_interest: Number = "0",
    judgment: str | None = None,
) -> Booking:
    """Record a purchase the user made, if the risk gate allows it; else status is `refused`, with
    risk.max_units. Symbols are Yahoo's (AAPL, 0700.HK) or FUND:110020. kind: stock, etf, metal,
    crypto, bond, fund or other. external: not paid from the account's cash. judgment: the id of
    the call it follows."""
    terms = (symbol, units, price, currency, fee, fee_currency, kind, unit_label)
    switches = (external, existing_position, percent_of_face)
    request = trading.BuyRequest(*terms, *switches, accrued_interest, judgment=judgment)
    return _buy(call, request, options)


@tool(Effect.ADDS, online=True)
def record_existing_position(
    call: Call,
    options: WriteOptions,
    symbol: str,
    units: Number,
    price: Number,
    currency: str | None = None,
    kind: str | None = None,
    unit_label: str | None = None,
) -> Booking:
    """Record a holding the user already owned, at its average cost. No cash moves. Never use it
    for a new purchase."""
    request = trading.BuyRequest(symbol, units, price, currency, kind=kind, unit_label=unit_label)
    return _buy(call, replace(request, existing_position=True), options)


@tool(Effect.CHANGES)
def sell(
    call: Call,
    options: WriteOptions,
    symbol: str,
    price: Number,
    units: Number | None = None,
    all: bool = False,
    currency: str | None = None,
    fee: Number = "0",
    fee_currency: str | None = None,
    accrued_interest: Number = "0",
    judgment: str | None = None,
) -> Booking:
    """Record a sale of `units`, or of `all`, and get its realised gain."""
    if all == (units is not None):
        raise InvestError("it is not clear how much was sold", "Give `units` or `all`, not both.")
    terms = (symbol, units, price, currency, fee, fee_currency, accrued_interest)
    request = trading.SellRequest(*terms, judgment=judgment)
    return booking(call, trading.sell(call.workspace, request, options))


@tool(Effect.ADDS)
def transfer(
    call: Call,
    to_account: str,
    options: WriteOptions,
    symbol: str | None = None,
    units: Number | None = None,
    currency: str | None = None,
    amount: Number | None = None,
) -> Booking:
    """Move a symbol's units (default all), or cash, from `account` to another."""
    receipt = custody.transfer(
        call.workspace,
        to_account,
        options,
        symbol=symbol,
        units=units,
        currency=currency,
        amount=amount,
    )
    return booking(call, receipt)


@tool(Effect.ADDS)
def record_gift(
    call: Call,
    symbol: str,
    units: Number,
    options: WriteOptions,
    price: Number | None = None,
    currency: str | None = None,
    given: bool = False,
) -> Booking:
    """Record units received as a gift, or `given` away. price is the cost; default: market."""

    def write(chosen: WriteOptions) -> Receipt:
        return custody.record_gift(
            call.workspace, symbol, units, chosen, price=price, currency=currency, given=given
        )

    def growth(trial: Receipt) -> guards.Growth:
        return {trial.facts["symbol"]: trial.facts["units"]}

    return booking(call, guards.guarded(call, options, write, growth))


@tool(Effect.ADDS, online=True, gated=True)
def place_fund_order(
    call: Call,
    symbol: str,
    amount: Number,
    options: WriteOptions,
    currency: str = "CNY",
    order_ts: str | None = None,
) -> Booking:
    """Record an order for a Chinese open-end fund, priced at the next NAV, if the risk gate
    allows it. order_ts: Beijing time, default now."""
    today = partial(fund_orders.place_fund_order, call.workspace, symbol, amount, currency=currency)
    write = partial(today, order_ts=order_ts)
    if order_ts or options.trade_date:
        guards.require_honest_order(call, options, write, today)
    return booking(call, write(options))


@tool(Effect.ADDS, online=True)
def confirm_fund_order(
    call: Call,
    order_id: str,
    options: WriteOptions,
    nav: Number | None = None,
    fee: Number = "0",
    units: Number | None = None,
) -> Booking:
    """Turn an open fund order into units, by default at the published NAV."""
    receipt = fund_orders.confirm_fund_order(
        call.workspace, order_id, options, nav=nav, fee=fee, units=units
    )
    return booking(call, receipt)


@tool(Effect.CHANGES)
def cancel_fund_order(call: Call, order_id: str, options: WriteOptions) -> Booking:
    """Refund an open fund order."""
    return booking(call, fund_orders.cancel_fund_order(call.workspace, order_id, options))


def _buy(call: Call, request: trading.BuyRequest, options: WriteOptions) -> Booking:
    guards.require_honest_buy(call, request, options)
    return booking(call, trading.buy(call.workspace, request, options))
