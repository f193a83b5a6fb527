"""Money in and out, and trades."""

from dataclasses import replace
from typing import Annotated

from typer import BadParameter, Option

from openinvest.cli import buy_flags as trade
from openinvest.cli import flags
from openinvest.cli.buy_flags import positional, run_buy, show_receipt
from openinvest.cli.call import Call
from openinvest.cli.registry import Task, command
from openinvest.model.options import WriteOptions


@command("deposit", Task.TRADE, "deposit -c USD -a 10000")
def deposit(
    call: Call, currency: flags.Currency, amount: flags.Amount, options: WriteOptions
) -> None:
    """Record money coming into the account."""
    from openinvest.services.recording import cash

    show_receipt(call, cash.deposit(call.workspace, currency, amount, options))


@command("withdraw", Task.TRADE, "withdraw -c USD -a 500")
def withdraw(
    call: Call, currency: flags.Currency, amount: flags.Amount, options: WriteOptions
) -> None:
    """Record money leaving the account."""
    from openinvest.services.recording import cash

    show_receipt(call, cash.withdraw(call.workspace, currency, amount, options))


@command("exchange", Task.TRADE, "exchange -c USD -a 1000 --to-currency GBP --to-amount 790")
def exchange(
    call: Call,
    currency: flags.Currency,
    amount: flags.Amount,
    to_currency: Annotated[str, Option(metavar="CCY", help="The currency received.")],
    to_amount: Annotated[str, Option(metavar="NUMBER", help="The amount received.")],
    options: WriteOptions,
    fee: trade.Fee = "0",
) -> None:
    """Record a swap of one currency for another."""
    from openinvest.services.recording import cash

    receipt = cash.exchange(
        call.workspace, currency, amount, to_currency, to_amount, options, fee=fee
    )
    show_receipt(call, receipt)


@command("buy", Task.TRADE, "buy AAPL 10 210 -c USD --fee 1")
def buy(
    call: Call,
    options: WriteOptions,
    words: trade.ShortForm = None,
    symbol: flags.AnySymbol = None,
    units: trade.Units = None,
    price: trade.Price = None,
    currency: flags.AnyCurrency = None,
    fee: trade.Fee = "0",
    fee_currency: trade.FeeCurrency = None,
    kind: trade.Kind = None,
    unit_label: trade.UnitLabel = None,
    external: trade.External = False,
    existing_position: trade.Existing = False,
    percent_of_face: trade.PercentOfFace = False,
    accrued_interest: trade.Accrued = "0",
    override: flags.Override = None,
    judgment: trade.Judgment = None,
) -> None:
    """Record a purchase, after checking it against your rules."""
    from openinvest.services.recording import trading

    symbol, units, price = positional(words, symbol=symbol, units=units, price=price)
    request = trading.BuyRequest(
        symbol,
        units,
        price,
        currency,
        fee,
        fee_currency,
        kind,
        unit_label,
        external,
        existing_position,
        percent_of_face,
        accrued_interest,
        judgment=judgment,
    )
    show_receipt(call, run_buy(call, trading.buy, request, replace(options, override=override)))


@command("sell", Task.TRADE, "sell AAPL 4 230")
def sell(
    call: Call,
    options: WriteOptions,
    words: trade.ShortForm = None,
    symbol: flags.AnySymbol = None,
    units: trade.Units = None,
    price: trade.Price = None,
    everything: Annotated[bool, Option("--all", help="Sell every unit held.")] = False,
    currency: flags.AnyCurrency = None,
    fee: trade.Fee = "0",
    fee_currency: trade.FeeCurrency = None,
    accrued_interest: trade.Accrued = "0",
    judgment: trade.Judgment = None,
    kind: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Record a sale and show its realised gain."""
    from openinvest.services.recording import trading

    if everything and units is not None:
        raise BadParameter("give --all or --units, not both")
    if everything:
        symbol, price = positional(words, symbol=symbol, price=price)
    else:
        symbol, units, price = positional(words, symbol=symbol, units=units, price=price)
    request = trading.SellRequest(
        symbol, units, price, currency, fee, fee_currency, accrued_interest, judgment=judgment
    )
    show_receipt(call, trading.sell(call.workspace, request, options))


@command("transfer", Task.TRADE, "transfer --symbol AAPL --account Schwab --to-account IBKR")
def transfer(
    call: Call,
    to_account: Annotated[str, Option("--to-account", "--to", metavar="LABEL", help="Where to.")],
    options: WriteOptions,
    symbol: flags.AnySymbol = None,
    units: Annotated[str | None, Option(metavar="NUMBER", help="Default: all of them.")] = None,
    currency: flags.AnyCurrency = None,
    amount: flags.AnyAmount = None,
) -> None:
    """Move units or cash from --account to another, keeping cost."""
    from openinvest.services.recording import custody

    receipt = custody.transfer(
        call.workspace,
        to_account,
        options,
        symbol=symbol,
        units=units,
        currency=currency,
        amount=amount,
    )
    show_receipt(call, receipt)


@command("record_gift", Task.TRADE, "record_gift --symbol AAPL --units 5 --price 120")
def record_gift(
    call: Call,
    symbol: flags.Symbol,
    units: Annotated[str, Option(metavar="NUMBER", help="How many.")],
    options: WriteOptions,
    price: Annotated[
        str | None, Option(metavar="NUMBER", help="Cost a unit. Default: market.")
    ] = None,
    currency: flags.AnyCurrency = None,
    kind: trade.Kind = None,
    given: Annotated[bool, Option("--given", help="You gave them away.")] = False,
) -> None:
    """Record units received, or given away, as a gift."""
    from openinvest.services.recording import custody

    receipt = custody.record_gift(
        call.workspace,
        symbol,
        units,
        options,
        price=price,
        currency=currency,
        kind=kind,
        given=given,
    )
    show_receipt(call, receipt)
