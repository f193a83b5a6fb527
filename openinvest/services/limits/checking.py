"""Checking a proposal of weights. Nothing is booked; the check is added to the audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from openinvest.memory.documents.document import Document
from openinvest.memory.preferences.rules_file import load_rules, profile_names
from openinvest.memory.storage.files import read_bytes
from openinvest.model.errors import Problem, locate
from openinvest.model.money import ZERO, Number
from openinvest.risk.case import Asset, Review
from openinvest.risk.intent import (
    Intent,
    InvalidProposal,
    normalised,
    parse_intent,
    proposed_weights,
)
from openinvest.risk.lots import whole_lots
from openinvest.risk.result import RiskResult
from openinvest.risk.spelling import CASH, comparable
from openinvest.services.books.gate import record_check, with_order_caps
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.risk_inputs import (
    Gathered,
    Holdings,
    gather,
    holdings_of,
    significant,
)
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class WeightsCheck:
    """`status` is `refused` on restrict or block, else `ok`. `targets` are the weights judged."""

    status: str
    date: date
    mode: str
    base_currency: str
    total_assets: float | None
    targets: dict[str, float]
    risk: RiskResult
    problems: list[Problem]


def check_weights(
    workspace: Workspace,
    targets: Mapping[str, Number] | Sequence[str],
    *,
    mode: str = "target",
    day: date | str | None = None,
    context: Mapping[str, Any] | None = None,
    review: Review | None = None,
    record: bool = True,
    with_review: bool = False,
) -> WeightsCheck:
    """Judge weights by symbol, or a list of `SYMBOL=WEIGHT`. See `check_intent`."""
    data = {"intent": {"targets": targets, "mode": mode, "date": day}, "context": context}
    return check_intent(workspace, data, review=review, record=record, with_review=with_review)


def check_intent_file(
    workspace: Workspace,
    path: str | Path,
    *,
    review: Review | None = None,
    record: bool = True,
    with_review: bool = False,
) -> WeightsCheck:
    """Judge a JSON or YAML file. Each fault in it is named by line."""
    file = Path(path).expanduser()
    document = Document(file, read_bytes(file), markdown=False)
    try:
        return check_intent(
            workspace, document.data, review=review, record=record, with_review=with_review
        )
    except InvalidProposal as error:
        located = [
            replace(
                fault, message=f"{locate(str(file), document.line(fault.place))}: {fault.message}"
            )
            for fault in sorted(error.faults, key=lambda fault: document.line(fault.place))
        ]
        raise InvalidProposal(located) from None


def check_intent(
    workspace: Workspace,
    data: Mapping[str, Any],
    *,
    review: Review | None = None,
    record: bool = True,
    with_review: bool = False,
) -> WeightsCheck:
    """Judge `{intent, context}`, taking what it leaves out from the home.

    Raises `InvalidProposal` with every fault. Without `record`, nothing at all is written to
    memory/. `review` adds findings from outside, which can only raise the decision.
    `with_review` has the macro and compliance agents make them, and logs any model call.
    """
    intent = parse_intent(data, workspace.today(), profile_names(workspace.home.rules))
    named = [s for s in {**intent.targets, **(intent.positions or {})} if s != CASH]
    portfolio, problems = PortfolioManager(workspace).read_fresh(intent.day, also=named)
    portfolio = portfolio.at_previous_close()
    gathered, targets, warnings = _gather(workspace, portfolio, intent)
    if with_review and review is None:
        from openinvest.services.limits.review import review_proposal

        reviewed = review_proposal(workspace, gathered.assess())
        review = reviewed.review
        problems = [*problems, *reviewed.problems]
    risk = replace(gathered, case=replace(gathered.case, review=review)).assess()
    problems = [*warnings, *problems, *portfolio.problems]
    if record:
        problems += record_check(workspace, risk, outcome="checked")
    total = risk.case.total and round(risk.case.total, 2)
    shown = {symbol: round(weight, 6) for symbol, weight in targets.items() if weight}
    status = "refused" if risk.refuses else "ok"
    return WeightsCheck(
        status, portfolio.day, intent.mode, portfolio.base, total, shown, risk, problems
    )


def _gather(
    workspace: Workspace, portfolio: Portfolio, intent: Intent
) -> tuple[Gathered, dict[str, float], list[Problem]]:
    owned = holdings_of(portfolio)
    size = intent.aum or (owned.total if owned.total > 0 else None)
    holdings, problems = _starting_point(portfolio, owned, intent)
    current = {s: v / holdings.total for s, v in holdings.values.items() if v}
    current[CASH] = sum(holdings.cash.values()) / holdings.total
    spelt = {comparable(symbol): symbol for symbol in holdings.values}
    asked: dict[str, float] = {}
    for symbol, weight in intent.targets.items():
        as_held = spelt.get(comparable(symbol), symbol)
        asked[as_held] = asked.get(as_held, 0) + weight
    targets, warnings = proposed_weights(asked, intent.mode, current)
    bought = [s for s, weight in targets.items() if s != CASH and weight > current.get(s, 0)]
    gathered = gather(portfolio, load_rules(workspace.home.rules, intent.profile), holdings, bought)
    case = replace(
        gathered.case,
        total=size and significant(size, 14),
        targets={
            s: significant(weight, 12) for s, weight in targets.items() if s != CASH and weight
        },
        positions_day=intent.positions_day,
        universe=tuple(spelt.get(comparable(symbol), symbol) for symbol in intent.universe),
        account_type=intent.account_type,
        jurisdiction=intent.jurisdiction,
    )
    if intent.aum or holdings is not owned:
        case = replace(case, assets=tuple(_implied_units(asset, size) for asset in case.assets))
    case = with_order_caps(workspace, portfolio, case, bought)
    return replace(gathered, case=case), targets, problems + warnings


def _starting_point(
    portfolio: Portfolio, owned: Holdings, intent: Intent
) -> tuple[Holdings, list[Problem]]:
    """The positions given, else the home's. An empty portfolio is all cash."""
    if intent.positions is None and owned.total > 0:
        return owned, []
    hint = f"Name {CASH} for what is in cash."
    weights, problems = normalised(intent.positions or {CASH: 1}, "The current positions", hint)
    cash = {portfolio.base: weights.pop(CASH, 0.0)}
    gaps = owned.gaps if intent.positions is None else ()
    return Holdings(dict(weights), cash, {}, gaps), problems


def _implied_units(asset: Asset, total: float | None) -> Asset:
    units = (
        whole_lots(asset.weight * total / asset.price, asset.lot) if total and asset.price else ZERO
    )
    return replace(asset, units=units)
