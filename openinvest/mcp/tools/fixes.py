"""Putting the books right."""

from functools import partial

from openinvest.mcp import guards
from openinvest.mcp.arguments import Number
from openinvest.mcp.registry import Call, Effect, tool
from openinvest.mcp.verdicts import Booking, booking
from openinvest.model.activity import Action
from openinvest.model.money import parse_number
from openinvest.model.options import WriteOptions
from openinvest.services.books.holdings import holding_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.recording import undo as undoing


@tool(Effect.CHANGES)
def undo(call: Call, options: WriteOptions, id: str | None = None) -> Booking:
    """Void a transaction, by default the latest, as if it never happened."""
    write = partial(undoing.undo, call.workspace, id)
    guards.require_safe_undo(call, options, write)
    return booking(call, write(options))


@tool(Effect.CHANGES, gated=True)
def amend(
    call: Call,
    id: str,
    options: WriteOptions,
    symbol: str | None = None,
    units: Number | None = None,
    price: Number | None = None,
    amount: Number | None = None,
    currency: str | None = None,
    fee: Number | None = None,
    tax_withheld: Number | None = None,
) -> Booking:
    """Correct a transaction. Give only what changes. A larger buy goes through the risk gate."""
    changes = undoing.Amendment(
        symbol=symbol,
        units=units,
        price=price,
        amount=amount,
        currency=currency,
        fee=fee,
        tax_withheld=tax_withheld,
    )

    def growth(trial: Receipt) -> guards.Growth:
        """Nothing, if the gate itself passed it at today's date and its own price."""
        today = call.workspace.today()
        allowed = trial.risk and not trial.risk.refuses
        if allowed and price is None and currency is None and trial.trade_date == today:
            return {}
        return _added(call, id.strip(), trial.facts["voided"], changes)

    write = partial(undoing.amend, call.workspace, id, changes)
    return booking(call, guards.guarded(call, options, write, growth))


def _added(call: Call, row: str, transaction: str, changes: undoing.Amendment) -> guards.Growth:
    """The units that amending a row's symbol or units adds to a holding."""
    rows = [
        a
        for a in PortfolioManager(call.workspace).read().activities
        if a.transaction_id == transaction and a.action is not Action.VOID
    ]
    old = next((a for a in rows if a.id == row), rows[0])
    if old.action not in (Action.BUY, Action.SELL, Action.GIFT, Action.FUND_ORDER_CONFIRMED):
        return {}
    sign = -1 if old.action is Action.SELL or old.units < 0 else 1
    symbol = holding_symbol(changes.symbol) if changes.symbol else old.symbol
    units = abs(old.units) if changes.units is None else parse_number(changes.units)
    growth = {old.symbol: -sign * abs(old.units)}
    return growth | {symbol: growth.get(symbol, 0) + sign * units}
