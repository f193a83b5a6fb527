"""A move against the rules: the findings that a decision is the worst of."""

import math
from collections.abc import Iterator

from openinvest.risk.case import DataGap, Finding
from openinvest.risk.metrics import figure
from openinvest.risk.portfolio import Move
from openinvest.risk.quality import data_gaps, is_blind
from openinvest.risk.readings import Reading, read
from openinvest.risk.result import RuleFinding
from openinvest.risk.rules import RULES, Decision, Rule
from openinvest.risk.spelling import comparable

DATA_QUALITY = "data_quality"
_GAPS_QUOTED = 3


def all_findings(move: Move) -> tuple[RuleFinding, ...]:
    """Every finding on a move, worst first."""
    found = [
        *_lists(move),
        *limit_findings(move),
        *_quality(move, data_gaps(move)),
        *_outside(move),
    ]
    return tuple(sorted(found, key=lambda finding: -finding.severity.level))


def decide(move: Move) -> Decision:
    return Decision.worst(finding.severity for finding in all_findings(move))


def breaches(move: Move, severity: Decision = Decision.RESTRICT) -> Iterator[RuleFinding]:
    """The findings at `severity` or worse that trading otherwise could avoid, found lazily.

    At restrict these are exactly the findings that refuse.
    """
    rules = move.board.case.rules
    by_name = {key for table in (*rules.symbols.values(), *rules.kinds.values()) for key in table}
    for finding in (*_lists(move), *_quality(move, ()), *_outside(move)):
        if finding.severity.refuses:
            yield finding
    for rule in RULES.values():
        if not severity.refuses or rule.id in by_name or rules.limit(rule.id).restrict is not None:
            for finding in _findings_of(rule, move):
                if finding.value is not None and finding.severity.level >= severity.level:
                    yield finding


def is_allowed(move: Move, severity: Decision = Decision.RESTRICT) -> bool:
    return next(breaches(move, severity), None) is None


def limit_findings(move: Move) -> list[RuleFinding]:
    """The findings of the table of limits."""
    return [finding for rule in RULES.values() for finding in _findings_of(rule, move)]


def outside_severity(finding: Finding, move: Move) -> Decision:
    """What a finding from outside counts for: at most restrict, and a sale only warns."""
    named = {comparable(symbol) for symbol in finding.symbols}
    bought = [move.board.assets[i] for i in move.bought]
    if named and not any(comparable(s) in named for a in bought for s in (a.symbol, a.proxy) if s):
        return Decision.PASS
    return Decision.at(min(finding.severity, 2 if bought else 1))


def _findings_of(rule: Rule, move: Move) -> Iterator[RuleFinding]:
    for reading in read(rule.id, move):
        if not reading.limit:
            continue
        if math.isnan(reading.value):
            message = f"No data to check {reading.subject}."
            level = reading.limit.restrict if reading.limit.warn is None else reading.limit.warn
            yield RuleFinding(rule.id, Decision.WARN, None, level, message, reading.symbol)
        elif rule.severity(reading.value, reading.limit) is not Decision.PASS:
            yield _breach(rule, reading, move)


def _breach(rule: Rule, reading: Reading, move: Move) -> RuleFinding:
    severity = rule.severity(reading.value, reading.limit)
    base = move.board.case.base
    level = reading.limit.level(severity)
    assert level is not None
    digits = next(
        (n for n in range(6) if rule.text(reading.value, "", n) != rule.text(level, "", n)), 6
    )
    before = figure(reading.before)
    message = (
        f"{reading.subject[0].upper()}{reading.subject[1:]} "
        + (f"would go from {rule.text(before, base, digits)} to " if before else "would be ")
        + f"{rule.text(reading.value, base, digits)}, {'below' if rule.is_floor else 'above'} the "
        + f"{'limit' if severity.refuses else 'warning level'} of {rule.text(level, base, 2)}."
    )
    excuse = reading.excuse or ("" if move.bought else "A sale is never refused.")
    if severity.refuses and excuse:
        severity = Decision.WARN
        message = f"{message} {excuse}"
    value = figure(reading.value, 2 if rule.unit == "money" else 6 + digits)
    return RuleFinding(rule.id, severity, value, level, message, reading.symbol, before)


def _lists(move: Move) -> Iterator[RuleFinding]:
    case = move.board.case
    for asset in (case.assets[i] for i in move.bought):
        symbol = asset.symbol
        for name, severity, listed in (
            ("blocklist", Decision.BLOCK, case.rules.is_blocked),
            ("watchlist", Decision.WARN, case.rules.is_watched),
        ):
            if listed(symbol, asset.proxy):
                who = symbol if listed(symbol) else f"{symbol} is priced by {asset.proxy}, which"
                message = f"{who} is on your {name} in rules.yaml."
                yield RuleFinding("blocklist", severity, None, None, message, symbol)
                break
        if case.universe and symbol not in case.universe:
            message = f"{symbol} is outside the proposal's universe."
            yield RuleFinding("universe", Decision.WARN, None, None, message, symbol)


def _quality(move: Move, gaps: tuple[DataGap, ...]) -> Iterator[RuleFinding]:
    if is_blind(move):
        message = "There is no market data for any proposed holding, so its risk is unknown."
        yield RuleFinding(DATA_QUALITY, Decision.RESTRICT, None, None, message)
    elif gaps:
        more = len(gaps) - _GAPS_QUOTED
        message = " ".join(gap.message for gap in gaps[:_GAPS_QUOTED])
        message += f" And {more} more." if more > 0 else ""
        yield RuleFinding(DATA_QUALITY, Decision.WARN, None, None, message)


def _outside(move: Move) -> Iterator[RuleFinding]:
    review = move.board.case.review
    for finding in review.findings if review else ():
        if (severity := outside_severity(finding, move)) is not Decision.PASS:
            yield RuleFinding(f"review:{finding.risk_type}", severity, None, None, finding.summary)
