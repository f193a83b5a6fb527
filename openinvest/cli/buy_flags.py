"""The flags of a trade, shared by `buy`, `sell` and `check`, and the short form `AAPL 10 210`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from openinvest.cli.call import EXIT_REFUSED, Call
from openinvest.model.options import WriteOptions

if TYPE_CHECKING:
    from openinvest.services.books.receipt import Receipt
    from openinvest.services.books.workspace import Workspace
    from openinvest.services.recording.trading import BuyRequest

ShortForm = Annotated[
    list[str] | None,
    Argument(metavar="[SYMBOL UNITS PRICE]", help="In place of --symbol, --units and --price."),
]
Units = Annotated[str | None, Option(metavar="NUMBER", help="How many; a bond's face value.")]
Price = Annotated[str | None, Option(metavar="NUMBER", help="The price of one unit.")]
Fee = Annotated[str, Option(metavar="NUMBER", help="Commission and charges, in all.")]
FeeCurrency = Annotated[str | None, Option(metavar="CCY", help="If not the trade's own.")]
Kind = Annotated[
    str | None,
    Option(metavar="KIND", help="Of a new holding: stock, etf, metal, crypto, bond, fund, other."),
]
UnitLabel = Annotated[str | None, Option(metavar="TEXT", help="What a unit is called.")]
External = Annotated[bool, Option("--external", help="Paid from outside the account's cash.")]
Existing = Annotated[
    bool, Option("--existing-position", help="Already owned; the price is what it cost.")
]
PercentOfFace = Annotated[
    bool, Option("--percent-of-face", help="A bond: units are face value, prices percent of it.")
]
Judgment = Annotated[str | None, Option(metavar="ID", help="The judgment that this follows.")]
Accrued = Annotated[str, Option(metavar="NUMBER", help="A bond's accrued interest, in all.")]


def positional(words: list[str] | None, **flags: str | None) -> list[str]:
    """The values of `flags`, in order, with those not given taken from the short form."""
    rest = list(words or [])
    values = []
    for name, value in flags.items():
        if value is None and not rest:
            raise typer.BadParameter(f"--{name} is missing", param_hint=f"'--{name}'")
        values.append(rest.pop(0) if value is None else value)
    if rest:
        raise typer.BadParameter(f"{rest[0]!r} is one value too many")
    return values


def run_buy(
    call: Call,
    service: Callable[["Workspace", "BuyRequest", WriteOptions], "Receipt"],
    request: "BuyRequest",
    options: WriteOptions,
) -> "Receipt":
    """Call `buy` or `check_buy`, asking on a terminal for a currency that nothing settles."""
    from openinvest.services.books.holdings import CurrencyNeeded, quoted_in

    try:
        return service(call.workspace, request, options)
    except CurrencyNeeded:
        if not call.can_ask:
            raise
    currency = call.ask(f"Which currency does {request.symbol.upper()} trade in?", quoted_in)
    return service(call.workspace, replace(request, currency=currency), options)


def show_receipt(call: Call, receipt: "Receipt") -> None:
    """Show what a write answered. A refusal by the risk gate exits with 3."""
    call.exit_code = EXIT_REFUSED if receipt.status == "refused" else 0
    call.show(receipt, "receipt.receipt")
