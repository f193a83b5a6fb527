"""Income, charges and corporate actions."""

from typing import Annotated

from typer import Option

from openinvest.cli import flags
from openinvest.cli.buy_flags import show_receipt
from openinvest.cli.call import Call
from openinvest.cli.registry import Task, command
from openinvest.model.options import WriteOptions

TaxWithheld = Annotated[str, Option(metavar="NUMBER", help="Tax taken out of the amount.")]
NewSymbol = Annotated[str, Option("--to", "--to-symbol", metavar="SYMBOL", help="The new symbol.")]
Ratio = Annotated[str | None, Option(metavar="NEW:OLD", help="New units per old: 0.5 or 2:3.")]
Received = Annotated[str | None, Option(metavar="NUMBER", help="The new units received, in all.")]
NewCurrency = Annotated[
    str | None, Option("--currency", "-c", metavar="CCY", help="Of the new holding, if it differs.")
]


@command("record_dividend", Task.EVENTS, "record_dividend --symbol AAPL -a 26 --tax-withheld 3.9")
def record_dividend(
    call: Call,
    amount: flags.Amount,
    options: WriteOptions,
    symbol: flags.AnySymbol = None,
    currency: flags.AnyCurrency = None,
    kind: Annotated[str, Option(metavar="KIND", help="dividend or interest.")] = "dividend",
    tax_withheld: TaxWithheld = "0",
    reinvest: Annotated[bool, Option("--reinvest", help="It bought more units.")] = False,
    reinvest_price: Annotated[
        str | None, Option(metavar="NUMBER", help="Default: that day's close.")
    ] = None,
) -> None:
    """Record a dividend or interest, before tax."""
    from openinvest.services.recording import payments

    receipt = payments.record_dividend(
        call.workspace,
        amount,
        currency,
        symbol,
        options,
        kind=kind,
        tax_withheld=tax_withheld,
        reinvest=reinvest,
        reinvest_price=reinvest_price,
    )
    show_receipt(call, receipt)


@command("record_fee", Task.EVENTS, "record_fee -c USD -a 12.50")
def record_fee(
    call: Call,
    amount: flags.Amount,
    options: WriteOptions,
    symbol: flags.AnySymbol = None,
    currency: flags.AnyCurrency = None,
    kind: Annotated[str, Option(metavar="KIND", help="fee or tax.")] = "fee",
) -> None:
    """Record a fee or a tax paid from the account."""
    from openinvest.services.recording import payments

    show_receipt(
        call, payments.record_fee(call.workspace, amount, currency, symbol, options, kind=kind)
    )


@command("record_reversal", Task.EVENTS, "record_reversal --symbol AAPL -a 26")
def record_reversal(
    call: Call,
    amount: flags.Amount,
    options: WriteOptions,
    symbol: flags.AnySymbol = None,
    currency: flags.AnyCurrency = None,
    kind: Annotated[
        str, Option(metavar="KIND", help="dividend, interest, fee or tax.")
    ] = "dividend",
    tax_withheld: TaxWithheld = "0",
) -> None:
    """Record income taken back, or a charge refunded."""
    from openinvest.services.recording import payments

    receipt = payments.record_reversal(
        call.workspace, amount, currency, symbol, options, kind=kind, tax_withheld=tax_withheld
    )
    show_receipt(call, receipt)


@command("record_return_of_capital", Task.EVENTS, "record_return_of_capital --symbol VNQ -a 10")
def record_return_of_capital(
    call: Call,
    symbol: flags.Symbol,
    amount: flags.Amount,
    options: WriteOptions,
    currency: flags.AnyCurrency = None,
) -> None:
    """Record a payout that lowers a holding's cost."""
    from openinvest.services.recording import payments

    show_receipt(
        call, payments.record_return_of_capital(call.workspace, symbol, amount, currency, options)
    )


@command(
    "record_split", Task.EVENTS, "record_split --symbol AAPL --ratio 4 --trade-date 2020-08-31"
)
def record_split(
    call: Call,
    symbol: flags.Symbol,
    ratio: Annotated[str, Option(metavar="NEW:OLD", help="New units per old: 4, or 1:10.")],
    options: WriteOptions,
    ledger_only: Annotated[
        bool, Option("--ledger-only", help="portfolio.md has it already.")
    ] = False,
) -> None:
    """Record a split or reverse split, on its ex-date."""
    from openinvest.services.recording import corporate_actions

    receipt = corporate_actions.record_split(
        call.workspace, symbol, ratio, options, ledger_only=ledger_only
    )
    show_receipt(call, receipt)


@command("rename", Task.EVENTS, "rename --symbol FB --to META")
def rename(call: Call, symbol: flags.Symbol, to: NewSymbol, options: WriteOptions) -> None:
    """Record a change of ticker."""
    from openinvest.services.recording import corporate_actions

    show_receipt(call, corporate_actions.rename(call.workspace, symbol, to, options))


@command("spinoff", Task.EVENTS, "spinoff --symbol GE --to GEV --ratio 1:4 --cost-fraction 0.2")
def spinoff(
    call: Call,
    symbol: flags.Symbol,
    to: NewSymbol,
    options: WriteOptions,
    units: Received = None,
    ratio: Ratio = None,
    cost_fraction: Annotated[
        str | None, Option(metavar="NUMBER", help="Share of cost moved. Default: by value.")
    ] = None,
    currency: NewCurrency = None,
) -> None:
    """Record shares received in a spin-off."""
    from openinvest.services.recording import corporate_actions

    receipt = corporate_actions.spinoff(
        call.workspace,
        symbol,
        to,
        options,
        units=units,
        ratio=ratio,
        cost_fraction=cost_fraction,
        currency=currency,
    )
    show_receipt(call, receipt)


@command("merger", Task.EVENTS, "merger --symbol XLNX --to AMD --ratio 1.7234")
def merger(
    call: Call,
    symbol: flags.Symbol,
    options: WriteOptions,
    to: Annotated[
        str | None, Option("--to", "--to-symbol", metavar="SYMBOL", help="The buyer.")
    ] = None,
    units: Received = None,
    ratio: Ratio = None,
    cash: Annotated[str | None, Option(metavar="NUMBER", help="Cash received, in all.")] = None,
    cash_per_unit: Annotated[
        str | None, Option(metavar="NUMBER", help="Or for each old unit.")
    ] = None,
    currency: NewCurrency = None,
) -> None:
    """Record a takeover for shares, cash or both."""
    from openinvest.services.recording import corporate_actions

    receipt = corporate_actions.merger(
        call.workspace,
        symbol,
        to,
        options,
        units=units,
        ratio=ratio,
        cash=cash,
        cash_per_unit=cash_per_unit,
        currency=currency,
    )
    show_receipt(call, receipt)


@command("income suggest", Task.EVENTS, "income suggest --commit")
def income_suggest(
    call: Call,
    options: WriteOptions,
    symbol: flags.AnySymbol = None,
    commit: Annotated[bool, Option("--commit", help="Book them, as one transaction.")] = False,
) -> None:
    """List dividends and splits that the ledger lacks."""
    from openinvest.services.recording.income_suggest import suggest_income

    call.show(
        suggest_income(call.workspace, options, symbol=symbol, commit=commit), "books.suggestions"
    )
