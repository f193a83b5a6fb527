"""The limits as they stand, beside the trail of past checks."""

from dataclasses import dataclass, field
from datetime import datetime

from openinvest.memory.logs.audit import AuditRecord, read_audit
from openinvest.model.errors import Problem
from openinvest.model.money import cash_text, grouped
from openinvest.risk.record import unpack
from openinvest.risk.result import RuleFinding
from openinvest.risk.rules import Decision
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.paging import one_page
from openinvest.services.limits.standing import RiskStatus, risk_status_of

PAGE_SIZE = 20


@dataclass(frozen=True, slots=True)
class Check:
    """One line of the audit trail. `proposal` words what was checked."""

    trace_id: str
    time: datetime
    proposal: str
    decision: Decision
    outcome: str
    override: str | None
    findings: tuple[RuleFinding, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class RiskPage:
    """`checks` are one page of the `total` in the trail, newest first."""

    status: RiskStatus
    checks: list[Check]
    total: int
    page: int
    pages: int
    problems: list[Problem] = field(default_factory=list)


def risk_page(workspace: Workspace, page: int = 1) -> RiskPage:
    """From stored prices, writing nothing."""
    status = risk_status_of(workspace, PortfolioManager(workspace).read())
    entries, problems = read_audit(workspace.home)
    page, pages, shown = one_page(entries[::-1], page, PAGE_SIZE)
    return RiskPage(
        status=status,
        checks=[_check(entry.record) for entry in shown],
        total=len(entries),
        page=page,
        pages=pages,
        problems=status.problems + problems,
    )


def _check(r: AuditRecord) -> Check:
    return Check(r.trace_id, r.time, _proposal(r), r.decision, r.outcome, r.override, r.findings)


def _proposal(record: AuditRecord) -> str:
    try:
        order = unpack(record.rules, record.inputs).order
    except ValueError:
        return "a proposal whose record cannot be read"
    if order is None:
        return "a set of weights"
    units = "" if order.by_amount else f"{grouped(order.units)} "
    return f"buy {units}{order.symbol} for {cash_text(order.units * order.price, order.currency)}"
