"""Targets that lie past a limit, and the `rules` command that would allow each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.classes import ASSET_CLASS, Classification, name_key
from openinvest.model.errors import InvestError, Problem
from openinvest.model.labels import code_label
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import ONE, tidy
from openinvest.risk.constraints import limit_findings
from openinvest.risk.portfolio import Board
from openinvest.risk.rules import RULES, Decision, Limit, Rules, kind_key
from openinvest.services.books.classes.classifier import Classifier, classifier_of
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.own_rules.facts import is_broad_fund, rules_in_force
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.risk_inputs import Holdings, gather
from openinvest.services.books.workspace import Workspace

_CODE = "target_past_limit"
_VOLATILITY_ROOM = 1.1
"""A suggested limit is this many times today's volatility, which drifts."""


def targets_past_limits(
    workspace: Workspace,
    symbols: Mapping[str, Decimal],
    classes: Mapping[str, Decimal] | None = None,
) -> list[Problem]:
    """Name each target just set, as a fraction, that the gate would refuse or warn of.

    Nothing is raised: if the rules or the books cannot be read, that is the problem.
    """
    try:
        portfolio = PortfolioManager(workspace).read()
        rules = rules_in_force(workspace, portfolio)
        classifier = classifier_of(workspace, portfolio)
    except InvestError as error:
        return [_unchecked(error)]
    band = classifier.strategy.band
    aimed_at = {symbol: target for symbol, target in symbols.items() if target}
    problems: list[Problem] = []
    for symbol, target in aimed_at.items():
        problems += _of_symbol(portfolio, rules, symbol, target, band)
    if aimed_at:
        every_target = _with_earlier(classifier, aimed_at)
        problems += _of_kinds(portfolio, rules, every_target, band)
        problems += _of_volatility(portfolio, rules, every_target)
    problems += _of_classes(classifier, rules, aimed_at, classes or {})
    return problems


def set_targets_past_limits(workspace: Workspace) -> list[Problem]:
    """Name each target in strategy.md that the gate would refuse or warn of."""
    try:
        strategy = load_strategy(workspace.home.strategy)
    except InvestError as error:
        return [_unchecked(error)]
    symbols = {each.symbol: each.target_pct for each in strategy.target_assets if each.target_pct}
    classes = {each.name: each.target_pct for each in strategy.class_targets(ASSET_CLASS)}
    if not (symbols or classes):
        return []
    return targets_past_limits(workspace, symbols, classes)


def _unchecked(error: InvestError) -> Problem:
    message = Message("The targets were not held to your limits: {reason}", reason=error.message)
    return Problem("targets_unchecked", message, error.hint)


def _with_earlier(classifier: Classifier, symbols: Mapping[str, Decimal]) -> dict[str, Decimal]:
    tracked = classifier.strategy.target_assets
    return {each.symbol: each.target_pct for each in tracked if each.target_pct} | dict(symbols)


def _of_symbol(
    portfolio: Portfolio, rules: Rules, symbol: str, target: Decimal, band: Decimal
) -> Iterator[Problem]:
    if rules.is_blocked(symbol):
        message = Message("{symbol} has a target, but is on your blocklist", symbol=symbol)
        command = Command("rules remove", "blocklist", symbol)
        yield Problem(_CODE, message, _allows(command), symbol=symbol)
    rule_id = "max_single_weight"
    kind = portfolio.instrument(symbol).kind
    limit = rules.limit(rule_id, symbol, kind)
    is_broad = is_broad_fund(portfolio, rules, symbol)
    if is_broad:
        limit = Limit(restrict=rules.own_levels(rule_id, symbol).get("restrict"))
    if not (past := _past(rule_id, limit, symbol, target)):
        return
    hint: str = _allows(_raising(rule_id, limit, target, band, symbol=symbol))
    info = portfolio.market.info(symbol)
    is_a_company = info and info.kind and kind_key(info.kind) == kind_key("stock")
    if not (is_broad or is_a_company):
        command = Command("rules add", "broad_funds", symbol)
        other_way = Message("If it holds a whole market, run {command} instead.", command=command)
        hint = sentences(hint, other_way)
    yield Problem(_CODE, past, hint, symbol=symbol)


def _of_kinds(
    portfolio: Portfolio, rules: Rules, targets: Mapping[str, Decimal], band: Decimal
) -> Iterator[Problem]:
    rule_id = "max_kind_weight"
    by_kind = defaultdict(list)
    for symbol in targets:
        by_kind[kind_key(portfolio.instrument(symbol).kind)].append(symbol)
    for kind in rules.kinds:
        symbols = by_kind[kind_key(kind)]
        target = sum((targets[symbol] for symbol in symbols), Decimal(0))
        limit = rules.limit(rule_id, kind=kind)
        shown = limit
        if all(is_broad_fund(portfolio, rules, symbol) for symbol in symbols):
            shown = Limit(limit.first)
        subject = Message("all {kind} holdings", kind=code_label(kind))
        if past := _past(rule_id, shown, subject, target):
            yield Problem(_CODE, past, _allows(_raising(rule_id, limit, target, band, kind=kind)))


def _of_volatility(
    portfolio: Portfolio, rules: Rules, targets: Mapping[str, Decimal]
) -> Iterator[Problem]:
    """Say if the gate would refuse a move from cash to the targets for their volatility."""
    rule = RULES["max_portfolio_volatility"]
    all_in_cash = Holdings({}, {portfolio.base: 1.0}, {})
    case = gather(portfolio, rules, all_in_cash, list(targets)).case
    weights = {symbol: float(target) for symbol, target in targets.items()}
    for finding in limit_findings(Board(replace(case, targets=weights)).proposed()):
        if finding.rule_id != rule.id or not (finding.severity.refuses and finding.value):
            continue
        message = Message(
            "At these targets yearly volatility is {value}, past your limit of {level}, so buys "
            "will be refused before they are reached",
            value=rule.text(finding.value),
            level=rule.text(finding.limit or 0, digits=2),
        )
        with_room = Decimal(math.ceil(finding.value * _VOLATILITY_ROOM * 100)) / 100
        yield Problem(_CODE, message, _allows(Command("rules set", rule.id, restrict=with_room)))


def _of_classes(
    classifier: Classifier,
    rules: Rules,
    symbols: Mapping[str, Decimal],
    classes: Mapping[str, Decimal],
) -> Iterator[Problem]:
    """Hold each limited class to its own target, or to what its symbols' targets add up to."""
    rule_id = "max_class_weight"
    bands = {name_key(each.name): each.band_pct for each in classifier.targets()}
    for name in rules.classes:
        target = Classification(dict(classes)).share_in(name)
        if symbols:
            targets = _with_earlier(classifier, symbols).items()
            parts = (aim * classifier.as_written(symbol).share_in(name) for symbol, aim in targets)
            target = max(target, sum(parts, Decimal(0)))
        limit = rules.class_limit(name)
        if past := _past(rule_id, limit, name, target):
            band = bands.get(name_key(name), classifier.strategy.band)
            yield Problem(_CODE, past, _allows(_raising(rule_id, limit, target, band, class_=name)))


def _past(rule_id: str, limit: Limit, subject: str, target: Decimal) -> Message | None:
    """Say which level a target is past, if any."""
    rule = RULES[rule_id]
    severity = rule.severity(float(target), limit)
    level = limit.level(severity)
    if severity is Decision.PASS or level is None:
        return None
    words = {
        "subject": subject,
        "target": rule.text(float(target), digits=2),
        "level": rule.text(level, digits=2),
    }
    if severity.refuses:
        return Message(
            "The target of {target} for {subject} is past your limit: buys above {level} "
            "will be refused",
            **words,
        )
    return Message(
        "The target of {target} for {subject} is past your warning level: buys above {level} "
        "will draw a warning",
        **words,
    )


def _raising(rule_id: str, limit: Limit, target: Decimal, band: Decimal, **place: str) -> Command:
    """Make the command that lifts each level which lies lower to the top of the target's band."""
    top = tidy(min(target + band / 100, ONE))
    levels = {"warn": limit.warn, "restrict": limit.restrict}
    lifted = {name: top for name, at in levels.items() if at is not None and at < top}
    return Command("rules set", rule_id, **place, **lifted)


def _allows(command: Command) -> Message:
    return Message("To allow it, run {command}.", command=command)
