"""The risk gate's answers, cut to what a model needs. `risk_explain` has the rest."""

from dataclasses import dataclass, fields
from decimal import Decimal

from openinvest.risk.case import DataGap
from openinvest.risk.result import DataQuality, RiskResult, RuleFinding, Suggestion
from openinvest.risk.rules import Decision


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


def verdict(risk: RiskResult) -> Verdict:
    """Cut the gate's answer short."""
    return Verdict(*(getattr(risk, each.name) for each in fields(Verdict)))
