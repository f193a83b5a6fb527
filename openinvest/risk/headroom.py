"""A portfolio as it stands against each of its limits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from openinvest.risk.metrics import figure
from openinvest.risk.portfolio import Board
from openinvest.risk.rules import RULES, Decision, Limit


@dataclass(frozen=True, slots=True)
class Standing:
    """One limit, for the portfolio or for its `subject`: a symbol or a kind.

    `headroom` is the distance to the restrict level, or to the warn level where there is no other
    or the subject is a broad fund; it is negative when past. `state` is pass, warn or restrict,
    `no_data`, or `per_trade` for a limit that only a trade can meet.
    """

    rule_id: str
    label: str
    subject: str | None
    value: float | None
    warn: float | None
    restrict: float | None
    headroom: float | None
    state: str


def standings(board: Board) -> list[Standing]:
    """List every limit that is set, in the table's order. Holdings come largest first."""
    return [each for rule_id in RULES for each in _standings(board, rule_id) if each]


def _standings(board: Board, rule_id: str) -> Iterator[Standing | None]:
    rules = board.case.rules
    now = board.current
    figures = {
        "max_hhi": now.hhi,
        "min_effective_n": now.narrow_effective_n,
        "max_holdings": now.holdings,
        "max_portfolio_volatility": now.volatility,
        "min_weighted_adv": now.average(board.adv),
        "max_weighted_range_bps": now.average(board.range_bps),
    }
    limit = rules.limit(rule_id)
    if rule_id == "max_single_weight" and board.assets:
        largest_first = sorted(range(len(board.assets)), key=lambda i: -now.weights[i])
        for i in largest_first:
            own = board.limit(rule_id, i)
            if not board.may_restrict(rule_id, i):
                own = Limit(own.warn)
            yield _standing(rule_id, own, now.security_weight(i), board.symbols[i])
    elif rule_id == "max_single_weight":
        yield _standing(rule_id, limit, 0.0)
    elif rule_id == "max_kind_weight":
        for kind in rules.kinds:
            yield _standing(rule_id, rules.limit(rule_id, kind=kind), now.kind_weight(kind), kind)
    elif rule_id in figures:
        any_on_exchange = any(asset.on_exchange for asset in board.assets)
        idle = RULES[rule_id].risk_type == "liquidity" and not any_on_exchange
        yield _standing(rule_id, limit, figures[rule_id], idle=idle)
    elif limit:
        label = RULES[rule_id].label
        yield Standing(rule_id, label, None, None, limit.warn, limit.restrict, None, "per_trade")


def _standing(
    rule_id: str,
    limit: Limit,
    value: float | None,
    subject: str | None = None,
    *,
    idle: bool = False,
) -> Standing | None:
    """Hold one value to one limit. An `idle` limit has nothing to apply to."""
    rule = RULES[rule_id]
    level = limit.last
    if level is None:
        return None
    room = None
    if value is None and not idle:
        state = "no_data"
    elif value is None or math.isinf(value):
        state = Decision.PASS.value
    else:
        room = -rule.excess(value, level)
        state = rule.severity(value, limit).value
    places = 2 if rule.unit in ("money", "bps") else 6
    shown = figure(value, places)
    room = figure(room, places)
    return Standing(rule_id, rule.label, subject, shown, limit.warn, limit.restrict, room, state)
