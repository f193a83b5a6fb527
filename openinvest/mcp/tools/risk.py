"""Asking the risk gate, and reading its limits."""

from dataclasses import dataclass, field, replace

from openinvest.mcp import guards
from openinvest.mcp.arguments import Number, agent_options
from openinvest.mcp.registry import Call, Effect, tool
from openinvest.mcp.verdicts import Booking, Verdict, booking, verdict
from openinvest.model.errors import InvestError
from openinvest.model.jsontext import FLATTEN
from openinvest.services.limits import discipline as risk_discipline
from openinvest.services.limits import explaining
from openinvest.services.limits import standing as limits
from openinvest.services.limits.checking import WeightsCheck, check_weights
from openinvest.services.recording import trading


@dataclass(frozen=True, slots=True)
class CheckedWeights:
    """A check whose `risk` is the short one."""

    check: WeightsCheck = field(metadata=FLATTEN)
    risk: Verdict


@tool(Effect.LOGS, online=True)
def check(
    call: Call,
    symbol: str | None = None,
    units: Number | None = None,
    price: Number | None = None,
    currency: str | None = None,
    fee: Number | None = None,
    kind: str | None = None,
    external: bool = False,
    targets: dict[str, Number] | None = None,
    delta: bool = False,
    trade_date: str | None = None,
    review: bool = False,
) -> Booking | CheckedWeights:
    """Ask the risk gate about a buy (symbol, units, price) or about weights (targets, such as
    {"SPY":0.6,"CASH":0.4}; with delta, added to the present ones). review: add macro
    readings and the user's own model. Books nothing."""
    workspace = call.workspace
    logged = not call.access.read_only
    if review and not logged:
        hint = "Leave `review` out."
        raise InvestError("a review logs its use of a model, and this server is read-only", hint)
    terms = (symbol, units, price, currency, fee, kind)
    if targets and not external and all(each is None for each in terms):
        mode = "delta" if delta else "target"
        found = check_weights(
            workspace, targets, mode=mode, day=trade_date, record=logged, with_review=review
        )
        return CheckedWeights(found, verdict(found.risk))
    if targets or delta or symbol is None or units is None or price is None:
        hint = "Give `symbol`, `units` and `price` for a buy, or else `targets`, but not both."
        raise InvestError("it is not clear what to check", hint)
    request = trading.BuyRequest(symbol, units, price, currency, fee or 0, kind=kind)
    request = replace(request, external=external)
    options = agent_options(trade_date=trade_date, dry_run=True)
    guards.require_honest_buy(call, request, options)
    if not logged:
        return booking(call, trading.buy(workspace, request, options))
    return booking(call, trading.check_buy(workspace, request, options, with_review=review))


@tool(Effect.READS, online=True, paged=("limits",))
def risk_status(call: Call, as_of: str | None = None) -> limits.RiskStatus:
    """The portfolio against each of the user's limits, with headroom. Weights are fractions."""
    found = limits.risk_status(call.workspace, as_of)
    urgent = sorted(found.limits, key=lambda each: (each.state != "restrict", each.state != "warn"))
    return replace(found, limits=urgent)


@tool(Effect.READS)
def risk_explain(call: Call, trace_id: str | None = None) -> explaining.Explanation:
    """A past check in full, with its metrics and analyses. Default: the last."""
    found = explaining.explain(call.workspace, trace_id)
    return replace(found, record=replace(found.record, rules={}, inputs={}))


@tool(Effect.READS, paged=("trades",))
def discipline(call: Call) -> risk_discipline.Discipline:
    """What the buys that were refused or overridden have earned or lost since."""
    return risk_discipline.discipline(call.workspace)
