"""The committee, and following calls through."""

from openinvest.mcp.registry import Call, Effect, tool
from openinvest.services.committee import sitting as committee
from openinvest.services.judgments import decisions as following
from openinvest.services.judgments import execution as judgment_execution


@tool(Effect.READS, online=True)
def prepare_committee(call: Call, symbol: str) -> committee.CommitteeBrief:
    """The facts and role prompts for you to debate a symbol. Then call submit_committee."""
    return committee.prepare_committee(call.workspace, symbol)


@tool(Effect.ADDS, online=True)
def submit_committee(
    call: Call, symbol: str, transcript: str, provider: str = "agent", model: str = ""
) -> committee.CommitteeResult:
    """Save your debate, gate its amount and stage its verdict as a judgment."""
    return committee.submit_committee(
        call.workspace, symbol, transcript, provider=provider, model=model
    )


@tool(Effect.ADDS, online=True, slow=True)
def run_committee(
    call: Call, symbol: str, force: bool = False, max_rounds: int = 1
) -> committee.CommitteeResult:
    """Have the user's own model hold the debate, once a day unless forced. Slow, and spends their
    API credit: prefer prepare_committee."""
    return committee.run_committee(call.workspace, symbol, force=force, max_rounds=max_rounds)


@tool(Effect.READS)
def explain_decision(call: Call, decision_id: str) -> committee.ExplainedDecision:
    """A saved debate, by DATE/SYMBOL."""
    return committee.explain_decision(call.workspace, decision_id)


@tool(Effect.READS, paged=("decisions",), size=("limit", 20))
def decisions(
    call: Call, days: int = 90, symbol: str | None = None, verdict: str | None = None
) -> following.Decisions:
    """Judgments and committee verdicts, and whether the user followed each."""
    return following.decisions(
        call.workspace, days=days, symbol=symbol, verdict=verdict, limit=0, for_agent=True
    )


@tool(Effect.ADDS)
def record_execution(
    call: Call,
    decision_id: str,
    executed: bool,
    reason: str | None = None,
    trade_ids: list[str | int] | None = None,
) -> judgment_execution.ExecutionReceipt:
    """Note that the user followed a judgment or verdict, or turned it down, and why."""
    ids = ",".join(map(str, trade_ids or ())) or None
    return judgment_execution.record_execution(
        call.workspace, decision_id, executed=executed, reason=reason, trade_ids=ids
    )
