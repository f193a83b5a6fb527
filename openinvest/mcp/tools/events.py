"""Income, charges and corporate actions."""

from functools import partial
from typing import Literal

from openinvest.mcp import guards
from openinvest.mcp.arguments import Number, agent_options
from openinvest.mcp.registry import Call, Effect, tool
from openinvest.mcp.verdicts import Booking, booking
from openinvest.model.options import WriteOptions
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.recording import corporate_actions, payments
from openinvest.services.recording.income_suggest import Suggestions, suggest_income


@tool(Effect.ADDS)
def record_dividend(
    call: Call,
    amount: Number,
    options: WriteOptions,
    symbol: str | None = None,
    currency: str | None = None,
    kind: Literal["dividend", "interest"] = "dividend",
    tax_withheld: Number = "0",
    reinvest: bool = False,
    reinvest_price: Number | None = None,
) -> Booking:
    """Record a dividend or interest. amount is the total, before tax."""
    write = partial(
        payments.record_dividend,
        *(call.workspace, amount, currency, symbol),
        kind=kind,
        tax_withheld=tax_withheld,
        reinvest=reinvest,
        reinvest_price=reinvest_price,
    )

    def growth(trial: Receipt) -> guards.Growth:
        bought = trial.facts["reinvested"]
        if bought:
            return {trial.facts["symbol"]: bought["units"]}
        return {}

    return booking(call, guards.guarded(call, options, write, growth))


@tool(Effect.ADDS)
def record_fee(
    call: Call,
    amount: Number,
    options: WriteOptions,
    symbol: str | None = None,
    currency: str | None = None,
    kind: Literal["fee", "tax"] = "fee",
) -> Booking:
    """Record a fee or tax paid from the account, apart from any trade."""
    receipt = payments.record_fee(call.workspace, amount, currency, symbol, options, kind=kind)
    return booking(call, receipt)


@tool(Effect.ADDS)
def record_return_of_capital(
    call: Call, symbol: str, amount: Number, options: WriteOptions, currency: str | None = None
) -> Booking:
    """Record a payout that lowers a holding's cost."""
    receipt = payments.record_return_of_capital(call.workspace, symbol, amount, currency, options)
    return booking(call, receipt)


@tool(Effect.CHANGES)
def record_split(
    call: Call, symbol: str, ratio: Number, options: WriteOptions, ledger_only: bool = False
) -> Booking:
    """Record a split on its ex-date. ratio is new units per old: 4, or "1:10". ledger_only:
    portfolio.md shows it already."""
    receipt = corporate_actions.record_split(
        call.workspace, symbol, ratio, options, ledger_only=ledger_only
    )
    return booking(call, receipt)


@tool(Effect.CHANGES)
def rename(call: Call, symbol: str, to: str, options: WriteOptions) -> Booking:
    """Record a change of ticker."""
    return _convert(call, options, partial(corporate_actions.rename, call.workspace, symbol, to))


@tool(Effect.CHANGES)
def spinoff(
    call: Call,
    symbol: str,
    to: str,
    options: WriteOptions,
    units: Number | None = None,
    ratio: Number | None = None,
    cost_fraction: Number | None = None,
) -> Booking:
    """Record shares of `to` received in a spin-off: `units` in all, or `ratio` per old unit."""
    write = partial(
        corporate_actions.spinoff,
        *(call.workspace, symbol, to),
        units=units,
        ratio=ratio,
        cost_fraction=cost_fraction,
    )
    return _convert(call, options, write)


@tool(Effect.CHANGES)
def merger(
    call: Call,
    symbol: str,
    options: WriteOptions,
    to: str | None = None,
    units: Number | None = None,
    ratio: Number | None = None,
    cash: Number | None = None,
) -> Booking:
    """Record a takeover for shares of `to` (`units` or `ratio`), `cash` in all, or both."""
    write = partial(
        corporate_actions.merger, call.workspace, symbol, to, units=units, ratio=ratio, cash=cash
    )
    return _convert(call, options, write)


@tool(Effect.ADDS, online=True, paged=("suggestions",))
def income_suggest(call: Call, symbol: str | None = None, commit: bool = False) -> Suggestions:
    """List the provider's dividends and splits that the ledger lacks. `commit` books them all."""
    return suggest_income(call.workspace, agent_options(), symbol=symbol, commit=commit)


def _convert(call: Call, options: WriteOptions, write: guards.Write) -> Booking:
    def growth(trial: Receipt) -> guards.Growth:
        new = trial.facts["to_symbol"]
        held = PortfolioManager(call.workspace).read().state
        if new:
            return {new: trial.facts["units"] - held.units(new)}
        return {}

    return booking(call, guards.guarded(call, options, write, growth))
