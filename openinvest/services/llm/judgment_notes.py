"""Staging a model's call as a candidate judgment. Only the user confirms it."""

from collections.abc import Sequence
from datetime import timedelta

from openinvest.calc.judgments.rules import breaches
from openinvest.model.errors import InvestError, Problem
from openinvest.model.judgment_rules import Rule, parse_rule, series_of
from openinvest.model.messages import Message
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.charts import Charts
from openinvest.services.judgments.proposal import MAX_RULES, propose_judgment

# Stored in the judgment, in place of what the model left out.
_NO_THESIS = "No reason was given."
_NO_INVALIDATION = "None was given."


def stage_call(
    workspace: Workspace,
    symbol: str,
    author: str,
    *,
    rating: str,
    conviction: str,
    horizon_days: int,
    thesis: str,
    invalidation: str,
    rules: Sequence[str],
) -> tuple[str | None, list[Problem]]:
    """Propose a judgment, and give its id. A rule that cannot be used is dropped, as a problem."""
    charts = Charts(workspace, {})
    kept = []
    problems = []
    for text in rules[:MAX_RULES]:
        try:
            kept.append(_usable(parse_rule(text), symbol, charts, horizon_days))
        except InvestError as error:
            message = Message("A rule was dropped: {reason}", reason=error.message)
            problems.append(Problem("rule_dropped", message))
    invalidation = invalidation.strip()
    if not invalidation and not kept:
        invalidation = _NO_INVALIDATION
    try:
        staged = propose_judgment(
            workspace,
            symbol=symbol,
            rating=rating,
            conviction=conviction,
            horizon=workspace.today() + timedelta(horizon_days),
            thesis=thesis.strip() or _NO_THESIS,
            invalidation=invalidation,
            rules=kept,
            author=author,
        )
    except InvestError as error:
        message = Message("No judgment was staged: {reason}", reason=error.message)
        return None, [*problems, Problem("not_staged", message, error.hint)]
    return staged.judgment_id, problems + staged.problems


def _usable(rule: Rule, symbol: str, charts: Charts, horizon_days: int) -> Rule:
    """Give the rule back, or raise why it cannot be used.

    Only what is stored counts, so a model's rule never has a new symbol fetched.
    """
    now = charts.chart(series_of(rule.metric) or symbol).reading(rule.metric)
    if now.value is None:
        raise InvestError(Message("{rule} cannot be read ({reason})", rule=rule, reason=now.note))
    if breaches(rule.op, float(now.value), float(rule.threshold)):
        raise InvestError(
            Message("{rule} is already breached, at {value}", rule=rule, value=now.value)
        )
    if rule.horizon and not 0 < (rule.horizon - charts.account.today).days <= horizon_days:
        raise InvestError(Message("{rule} ends outside the judgment's time", rule=rule))
    return rule
