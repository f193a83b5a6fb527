"""The four analyses, and the reducer that holds every finding to real figures."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from openinvest.model.jsontext import to_builtins
from openinvest.risk.case import Evidence, Finding
from openinvest.risk.constraints import limit_findings, outside_severity
from openinvest.risk.portfolio import Move
from openinvest.risk.quality import lacks_size
from openinvest.risk.result import DroppedEvidence, Metrics, RuleFinding
from openinvest.risk.rules import RULES

_CITED = {
    "market": ("proposed.portfolio_volatility", "proposed.expected_shortfall"),
    "concentration": ("proposed.top_weight", "proposed.hhi", "max_position_delta"),
    "diversification": ("proposed.effective_n",),
    "liquidity": (
        "proposed.weighted_adv", "proposed.weighted_range_bps", "max_adv_ratio", "turnover",
    ),
}  # fmt: skip
_ADVICE = {
    "max_single_weight": "Buy less of {symbol}.",
    "max_kind_weight": "Put the money into another kind of asset.",
    "max_hhi": "Spread the money over more holdings.",
    "max_delta_hhi": "Spread the money over more holdings.",
    "min_effective_n": "Add holdings unlike those you have, or a broad fund.",
    "max_holdings": "Add to a holding you have, or sell one first.",
    "max_portfolio_volatility": "Keep more in cash, or choose something calmer.",
    "max_delta_volatility": "Make the change in steps.",
    "max_adv_ratio": "Split the order for {symbol} over several days.",
    "min_weighted_adv": "Prefer listings that trade more, and use limit orders.",
    "max_weighted_range_bps": "Use limit orders: these prices move far within a day.",
    "max_turnover": "Make the change in steps.",
    "max_position_delta": "Change {symbol} in steps.",
    "max_single_invest": "Split the order for {symbol}.",
}
_MISSING = object()


def analyse(move: Move, metrics: Metrics) -> list[Finding]:
    """One finding for each type of risk, as severe as the worst of its rules."""
    tripped = limit_findings(move)
    return [
        _analysis(kind, [f for f in tripped if RULES[f.rule_id].risk_type == kind], move, metrics)
        for kind in _CITED
    ]


def reduce_findings(
    own: Iterable[Finding], move: Move, metrics: Metrics
) -> tuple[tuple[Finding, ...], tuple[DroppedEvidence, ...]]:
    """Our findings and those from outside, citing only real figures, at their true values.

    A finding's `metrics` are held to the same test: a name there is a `ref`, or a metric's name.
    """
    case = move.board.case
    review = case.review
    facts = {
        "metrics": to_builtins(metrics),
        "rules": {key: to_builtins(limit) for key, limit in case.rules.limits.items() if limit}
        | {name: list(getattr(case.rules, name)) for name in ("blocklist", "watchlist")},
        "tools": {c.id: c.output for c in review.tool_calls if not c.error} if review else {},
    }
    outside = [
        replace(finding, severity=outside_severity(finding, move).level)
        for finding in (review.findings if review else ())
    ]
    kept = []
    dropped = []
    for finding in (*own, *outside):
        cited = {each.ref: _look_up(facts, each.ref) for each in finding.evidence}
        named = {name: _metric(facts, name) for name in finding.metrics}
        dropped += [
            DroppedEvidence(finding.risk_type, ref)
            for ref, value in (cited | named).items()
            if value is _MISSING
        ]
        evidence = tuple(Evidence(ref, v) for ref, v in cited.items() if v is not _MISSING)
        true = {name: value for name, value in named.items() if value is not _MISSING}
        kept.append(replace(finding, evidence=evidence, metrics=true))
    return tuple(kept), tuple(dropped)


def _analysis(kind: str, tripped: list[RuleFinding], move: Move, metrics: Metrics) -> Finding:
    limits = move.board.case.rules.limits
    refs = [f"metrics.{name}" for name in _CITED[kind]]
    refs += [f"rules.{f.rule_id}" for f in tripped if limits.get(f.rule_id)]
    advice = [_advice(finding, move) for finding in tripped]
    return Finding(
        risk_type=kind,
        severity=max((finding.severity.level for finding in tripped), default=0),
        summary=" ".join(finding.message for finding in tripped) or _calm(kind, metrics),
        metrics={name.rpartition(".")[2]: None for name in _CITED[kind]},
        evidence=tuple(map(Evidence, dict.fromkeys(refs))),
        recommendations=tuple(dict.fromkeys(advice)),
    )


def _advice(finding: RuleFinding, move: Move) -> str:
    if finding.value is not None:
        return _ADVICE[finding.rule_id].format(symbol=finding.symbol)
    if finding.rule_id in ("max_adv_ratio", "max_single_invest") and lacks_size(move):
        return "Record a deposit, or give `aum` in an intent file."
    return "Store the missing prices with `openinvest prices refresh` or `prices import`."


def _calm(kind: str, metrics: Metrics) -> str:
    after = metrics.proposed
    rule_id, subject, value = {
        "market": ("max_portfolio_volatility", "Yearly volatility", after.portfolio_volatility),
        "concentration": ("max_single_weight", "The largest weight", after.top_weight),
        "diversification": (
            "min_effective_n",
            "The effective number of holdings",
            after.effective_n,
        ),
        "liquidity": ("max_turnover", "Turnover", metrics.turnover),
    }[kind]
    said = "" if value is None else f"{subject} would be {RULES[rule_id].text(value)}. "
    return f"{said}No {kind} limit is tripped."


def _metric(facts: Mapping[str, Any], name: str) -> Any:
    found = (_look_up(facts, prefix + name) for prefix in ("", "metrics.", "metrics.proposed."))
    return next((value for value in found if value is not _MISSING), _MISSING)


def _look_up(facts: Mapping[str, Any], ref: str) -> Any:
    """The value that a dotted path leads to. A key may hold dots itself, as 0700.HK does."""
    found: Any = facts
    steps = ref.split(".")
    if len(steps) < 2:
        return _MISSING
    while steps:
        if isinstance(found, list | tuple):
            found = {str(index): item for index, item in enumerate(found)}
        if not isinstance(found, Mapping):
            return _MISSING
        size = next(
            (n for n in range(min(len(steps), 4), 0, -1) if ".".join(steps[:n]) in found), 0
        )
        if not size:
            return _MISSING
        found = found[".".join(steps[:size])]
        steps = steps[size:]
    return found
