"""Putting the books right."""

from typing import Annotated

from typer import Argument, Option

from openinvest.cli import flags
from openinvest.cli.buy_flags import show_receipt
from openinvest.cli.call import Call
from openinvest.cli.registry import Task, command
from openinvest.model.options import WriteOptions

New = Annotated[str | None, Option(metavar="NEW", help="Replaces the one recorded.")]


@command("undo", Task.FIX, "undo")
def undo(
    call: Call,
    options: WriteOptions,
    transaction: Annotated[
        str | None, Argument(metavar="[ID]", help="Default: the latest.")
    ] = None,
) -> None:
    """Void a transaction, as if it never happened."""
    from openinvest.services.recording.undo import undo

    show_receipt(call, undo(call.workspace, transaction, options))


@command("amend", Task.FIX, "amend t3f9a1c07b --price 201")
def amend(
    call: Call,
    transaction: Annotated[str, Argument(metavar="ID", help="As `history` shows it.")],
    options: WriteOptions,
    symbol: New = None,
    units: New = None,
    price: New = None,
    amount: flags.AnyAmount = None,
    currency: flags.AnyCurrency = None,
    fee: New = None,
    fee_currency: New = None,
    accrued_interest: New = None,
    tax_withheld: New = None,
    ratio: New = None,
    to_currency: New = None,
    to_amount: New = None,
    override: flags.Override = None,
) -> None:
    """Replace a transaction by a corrected one."""
    from dataclasses import replace

    from openinvest.services.recording.undo import Amendment, amend

    changes = Amendment(
        symbol=symbol,
        units=units,
        price=price,
        amount=amount,
        currency=currency,
        fee=fee,
        fee_currency=fee_currency,
        accrued=accrued_interest,
        tax_withheld=tax_withheld,
        ratio=ratio,
        to_currency=to_currency,
        to_amount=to_amount,
    )
    show_receipt(
        call, amend(call.workspace, transaction, changes, replace(options, override=override))
    )


@command("sync", Task.FIX, "sync")
def sync(
    call: Call,
    source: Annotated[
        str | None,
        Option("--from", metavar="ledger|portfolio", help="Which file wins when they disagree."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show it, but write nothing.")] = False,
) -> None:
    """Book your hand edits to portfolio.md."""
    from openinvest.services.recording.sync import sync

    show_receipt(call, sync(call.workspace, source, dry_run=dry_run))


@command("delete_holding", Task.FIX, "delete_holding --symbol KO")
def delete_holding(
    call: Call,
    symbol: flags.Symbol,
    options: WriteOptions,
    force: Annotated[bool, Option("--force", help="Even if units remain.")] = False,
) -> None:
    """Take a holding off portfolio.md."""
    from openinvest.services.recording import custody

    show_receipt(call, custody.delete_holding(call.workspace, symbol, options, force=force))
