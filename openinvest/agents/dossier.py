"""What the review's agents are given, and what each hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from openinvest.agents.runtime import Run
from openinvest.calc.text.news_selection import NewsEvent
from openinvest.memory.preferences.policies import Passage
from openinvest.model.errors import Problem
from openinvest.risk.case import Asset, Finding
from openinvest.risk.macro import MacroReading, Point
from openinvest.risk.portfolio import Board
from openinvest.risk.result import RiskResult


@dataclass(frozen=True, slots=True)
class Dossier:
    """All that the tools can reach. Nothing in it is dated after `day`.

    `risk` is the check without a review. `names` are companies' names, by symbol.
    """

    risk: RiskResult
    names: Mapping[str, str]
    readings: Sequence[MacroReading]
    points: Mapping[str, Sequence[Point]]
    text_weight: float
    events: Sequence[NewsEvent]
    passages: Sequence[Passage]

    @property
    def day(self) -> date:
        return self.risk.case.day

    @property
    def bought(self) -> list[Asset]:
        return [self.risk.case.assets[i] for i in Board(self.risk.case).proposed().bought]

    def proposal(self) -> dict[str, Any]:
        """Describe the trade for a model: in weights, with the money of the order alone."""
        case = self.risk.case
        metrics = self.risk.metrics
        order = self.risk.case.order
        return {
            "date": case.day,
            "buying": [
                {
                    "symbol": asset.symbol,
                    "name": self.names.get(asset.symbol),
                    "kind": asset.kind,
                    "industry": asset.industry or None,
                }
                for asset in self.bought
            ],
            "order": order and {"amount": order.units * order.price, "currency": order.currency},
            "weights_now": metrics.current.weights,
            "weights_after": metrics.proposed.weights,
            "account_type": case.account_type or None,
            "jurisdiction": case.jurisdiction or None,
            "numeric_decision": self.risk.decision,
            "rules_tripped": sorted({finding.rule_id for finding in self.risk.findings}),
        }


@dataclass(frozen=True, slots=True)
class Outcome:
    """One agent's work. With an error in its `run` it has no findings."""

    agent: str
    run: Run
    findings: Sequence[Finding] = ()
    problems: list[Problem] = field(default_factory=list)
