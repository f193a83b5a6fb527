"""Closing the ways round a restrict that the gate leaves open for recording history.

The gate never refuses what has already happened, and takes a buy's date and price as given. Unless
the server allows overrides, an agent may not use that to book what the gate would refuse. The
blocklist is enforced by every transaction of an agent, and here for what a transaction cannot see.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from openinvest.mcp.arguments import agent_options
from openinvest.mcp.registry import Call
from openinvest.memory.logs.audit import read_audit
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.errors import InvestError
from openinvest.model.money import grouped, tidy
from openinvest.model.options import WriteOptions
from openinvest.risk.result import RiskResult
from openinvest.risk.spelling import comparable
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording import trading

REFUSAL_LIFE = timedelta(days=1)
_LEAST_SHARE_OF_CLOSE = Decimal("0.8")
_ASK = "Nothing was booked. If it really happened, the user can record it at the command line."

Write = Callable[[WriteOptions], Receipt]
Growth = Mapping[str, Decimal]
"""Units added, by symbol."""


def guarded(
    call: Call, options: WriteOptions, write: Write, growth: Callable[[Receipt], Growth]
) -> Receipt:
    """Run a write that adds units past the gate. `growth` reads them from its dry run."""
    if standing_refusals(call):
        trial = write(replace(options, dry_run=True))
        if trial.status == "ok":
            require_no_refusal(call, growth(trial))
    return write(options)


def standing_refusals(call: Call) -> dict[str, Mapping[str, str]]:
    """The orders that the gate restricted in the last day and nobody overrode, by symbol."""
    if call.access.allow_override:
        return {}
    since = (call.workspace.now() - REFUSAL_LIFE).timestamp()
    found: dict[str, Mapping[str, str]] = {}
    for entry in read_audit(call.workspace.home, containing='"restrict"')[0]:
        record = entry.record
        order = record.inputs.get("order")
        if not order or record.time.timestamp() < since or not record.decision.refuses:
            continue
        if record.outcome == "overridden":
            found.pop(comparable(order["symbol"]), None)
        elif record.outcome != "assessed" and order.get("funding") != Funding.EXISTING:
            found[comparable(order["symbol"])] = order
    return found


def require_no_refusal(call: Call, growth: Growth) -> None:
    """Refuse units of a symbol that was just refused, if they too would pass a restrict level."""
    refusals = standing_refusals(call)
    for symbol, units in growth.items():
        order = refusals.get(comparable(symbol))
        if not order or units <= 0:
            continue
        held = PortfolioManager(call.workspace).read().state.positions.get(symbol)
        currency = held.currency if held and held.units else order["currency"]
        request = trading.BuyRequest(symbol, units, order["price"], currency)
        risk = _as_if_owned(call, request, None)
        if risk and risk.refuses:
            raise _dodged(symbol, f"adding {grouped(units)} units this way", risk)


def require_unblocked(call: Call, symbols: Iterable[str]) -> None:
    rules = load_rules(call.workspace.home.rules)
    if blocked := next(filter(rules.is_blocked, symbols), None):
        raise InvestError(f"{blocked} is on the blocklist in rules.yaml", _ASK)


def require_honest_buy(call: Call, request: trading.BuyRequest, options: WriteOptions) -> None:
    """Refuse a buy that passes only for being priced far too low, backdated, or called history."""
    if call.access.allow_override:
        return
    trial = trading.buy(call.workspace, request, replace(options, dry_run=True))
    order = trial.risk.case.order if trial.risk else None
    if trial.status != "ok" or not order:
        return
    if request.existing_position or trial.trade_date != call.workspace.today():
        require_no_refusal(call, {order.symbol: order.units})
    risk = None if request.existing_position else _as_if_owned(call, request, options)
    close = risk.case.order.price if risk and risk.refuses and risk.case.order else None
    if risk and close and order.price < close * _LEAST_SHARE_OF_CLOSE:
        raise InvestError(
            f"{grouped(order.price)} {order.currency} is far below {order.symbol}'s last close of "
            f"{grouped(close)}, at which the risk gate refuses this buy: {_reasons(risk)}",
            f"Check the price and its currency. {_ASK}",
        )


def require_honest_order(call: Call, options: WriteOptions, write: Write, today: Write) -> None:
    """Refuse a backdated order for a fund just refused, if placing it `today` is refused too."""
    refusals = standing_refusals(call)
    trial = write(replace(options, dry_run=True)) if refusals else None
    if not trial or trial.status != "ok" or comparable(trial.facts["symbol"]) not in refusals:
        return
    risk = today(agent_options(dry_run=True)).risk
    if risk and risk.refuses:
        raise _dodged(trial.facts["symbol"], "a backdated order", risk)


def require_safe_undo(call: Call, options: WriteOptions, write: Write) -> None:
    """Refuse an undo that brings a purchase back unjudged, or reopens a blocked fund's order."""
    trial = write(replace(options, dry_run=True))
    if trial.status != "ok":
        return
    before = PortfolioManager(call.workspace).read()
    voided = trial.facts["voided"]
    seq = before.books.ledger.last_seq + 2
    void = Activity(Action.VOID, before.today, voids=voided, id="undo", seq=seq)
    was = before.state
    now = before.with_activities([void]).state
    growth = {symbol: tidy(now.units(symbol) - was.units(symbol)) for symbol in now.positions}
    waiting = {order.order_id for order in was.pending_fund_orders()}
    reopened = [each.symbol for each in now.pending_fund_orders() if each.order_id not in waiting]
    require_unblocked(call, reopened)
    undone = {a.action for a in before.activities if a.transaction_id == voided}
    revived = [*(symbol for symbol, units in growth.items() if units > 0), *reopened]
    if revived and undone & {Action.VOID, Action.FUND_ORDER_CANCELLED}:
        if not call.access.allow_override:
            raise InvestError(
                f"that would bring back {revived[0]} without asking the risk gate",
                "Record the purchase again, or `amend` it, so that the gate sees it.",
            )
    else:
        require_no_refusal(call, growth)


def _as_if_owned(
    call: Call, request: trading.BuyRequest, options: WriteOptions | None
) -> RiskResult | None:
    """The verdict on the units at their last close, with no cash paid. Fetches and logs nothing."""
    offline = Workspace(call.workspace.home.root, offline=True)
    dry = agent_options(dry_run=True, trade_date=options.trade_date if options else None)
    return trading.buy(offline, replace(request, existing_position=True, external=False), dry).risk


def _dodged(symbol: str, how: str, risk: RiskResult) -> InvestError:
    return InvestError(
        f"the risk gate refused {symbol} within the last day, and {how} would break a limit too: "
        f"{_reasons(risk)}",
        _ASK,
    )


def _reasons(risk: RiskResult) -> str:
    return " ".join(finding.message for finding in risk.binding_constraints).removesuffix(".")
