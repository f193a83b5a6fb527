"""The risk gate's answers, cut to what a model needs. `risk_explain` has the rest."""

from dataclasses import dataclass, field, fields, replace
from decimal import Decimal

from openinvest.mcp.registry import Call
from openinvest.model.jsontext import FLATTEN
from openinvest.model.money import plain, tidy
from openinvest.risk.case import DataGap
from openinvest.risk.result import DataQuality, RiskResult, RuleFinding, Suggestion
from openinvest.risk.rules import Decision
from openinvest.services.books.receipt import Receipt


@dataclass(frozen=True, slots=True)
class Verdict:
    """A `RiskResult` without its metrics, analyses and audit."""

    decision: Decision
    max_units: Decimal | None
    max_amount: Decimal | None
    findings: tuple[RuleFinding, ...]
    binding_constraints: tuple[RuleFinding, ...]
    recommended_actions: tuple[Suggestion, ...]
    data_quality: DataQuality
    data_gaps: tuple[DataGap, ...]
    trace_id: str


@dataclass(frozen=True, slots=True)
class Booking:
    """A receipt whose `risk` is the short one."""

    receipt: Receipt = field(metadata=FLATTEN)
    risk: Verdict | None


def verdict(risk: RiskResult) -> Verdict:
    return Verdict(*(getattr(risk, each.name) for each in fields(Verdict)))


def booking(call: Call, receipt: Receipt) -> Booking:
    """A refusal's hint says what this server lets the agent do next."""
    risk = receipt.risk
    if risk and receipt.status == "refused":
        receipt = replace(receipt, facts=receipt.facts | {"hint": _next_step(call, risk)})
    return Booking(replace(receipt, risk=None), verdict(risk) if risk else None)


def _next_step(call: Call, risk: RiskResult) -> str:
    if risk.decision == "block":
        return "Nothing was booked. The user has blocked this symbol, and no agent can add it."
    if risk.max_units:
        most = f"The most allowed is {plain(tidy(risk.max_units))} units (`risk.max_units`)."
    elif risk.max_units is None and risk.max_amount:
        most = f"The most allowed is an amount of {plain(risk.max_amount)} (`risk.max_amount`)."
    else:
        most = "No smaller order is allowed either."
    otherwise = (
        "If the user wants it booked in full, repeat it with their reason as `override`."
        if call.access.allow_override
        else "Only the user can book it in full, at the command line."
    )
    return f"Nothing was booked. {most} Tell the user before changing the size. {otherwise}"
