"""memory/.risk/audit.jsonl: one line for each check, holding all that is needed to redo it."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from openinvest.memory.storage.home import Home
from openinvest.memory.storage.journal import Entry, Journal, decoded_as
from openinvest.model.errors import Problem
from openinvest.risk.case import SkillUse, ToolCall
from openinvest.risk.record import pack
from openinvest.risk.result import RiskResult, RuleFinding
from openinvest.risk.rules import Decision

OUTCOMES = ("booked", "refused", "overridden", "assessed", "checked")


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditRecord:
    """One check. `rules` and `inputs` are the case, as `risk.record.pack` stores it."""

    schema_version: int = 1
    trace_id: str
    time: datetime
    outcome: str
    decision: Decision
    transaction_id: str | None = None
    override: str | None = None
    profile: str = ""
    findings: tuple[RuleFinding, ...] = ()
    steps: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    models: tuple[str, ...] = ()
    skills: tuple[SkillUse, ...] = ()
    rules_hash: str = ""
    inputs_hash: str = ""
    rules: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)


def audit_path(home: Home) -> Path:
    """Give the path of a home's audit trail."""
    return home.memory / ".risk" / "audit.jsonl"


def append_audit(
    home: Home,
    result: RiskResult,
    now: datetime,
    outcome: str,
    transaction_id: str | None = None,
    override: str | None = None,
) -> None:
    """Add a check to the trail, durably. `outcome` is one of `OUTCOMES`."""
    if outcome not in OUTCOMES:
        raise ValueError(f"outcome must be one of {OUTCOMES}, not {outcome!r}")
    audit = result.audit
    rules, inputs = pack(result.case)
    record = AuditRecord(
        trace_id=result.trace_id,
        time=now.replace(microsecond=0),
        outcome=outcome,
        decision=result.decision,
        transaction_id=transaction_id,
        override=override,
        profile=audit.profile,
        findings=result.findings,
        steps=audit.steps,
        tool_calls=audit.tool_calls,
        models=audit.models,
        skills=audit.skills,
        rules_hash=audit.rules_hash,
        inputs_hash=audit.inputs_hash,
        rules=rules,
        inputs=inputs,
    )
    Journal(audit_path(home)).append(record)


def read_audit(home: Home, containing: str = "") -> tuple[list[Entry[AuditRecord]], list[Problem]]:
    """Read the checks whose line holds `containing`, oldest first, and name unreadable lines."""
    return Journal(audit_path(home)).read(decoded_as(AuditRecord), containing=containing)
