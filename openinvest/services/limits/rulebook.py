"""The rules in force, listed for their owner."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from openinvest.memory.preferences.rules_doubts import doubtful_amounts
from openinvest.memory.preferences.rules_file import open_rules, profile_names, read_rules
from openinvest.model.classes import is_cash_class
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Message
from openinvest.risk.rules import RULES, Blackout, Limit, Rules
from openinvest.services.books.classes.classifier import classifier_of
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.own_rules.facts import following_renames, is_broad_fund
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class RuleInForce:
    """The levels of one rule for a `scope`: the profile, or the symbol, kind or class `subject`.

    A level that the subject does not set is the profile's.
    """

    rule_id: str
    label: str
    scope: str
    subject: str | None
    warn: float | None
    restrict: float | None


@dataclass(frozen=True, slots=True)
class Rulebook:
    """Every rule of one profile.

    `off` names the rules with no level anywhere. `broad_funds` are those listed by name, and
    `broad_holdings` the holdings that count as broad, by name or by their stored category.
    """

    file: str
    as_of: date
    base_currency: str
    profile: str
    profiles: list[str]
    limits: list[RuleInForce]
    off: list[str]
    blocklist: list[str]
    watchlist: list[str]
    never_sell: list[str]
    blackouts: list[Blackout]
    broad_funds: list[str]
    not_broad_funds: list[str]
    broad_holdings: list[str]
    problems: list[Problem]


def list_rules(workspace: Workspace, *, profile: str | None = None) -> Rulebook:
    """List the rules in force, or those of another profile. Books that do not read only warn."""
    workspace.require_home()
    path = workspace.home.rules
    document = open_rules(path)
    rules = read_rules(document, profile)
    broad_holdings = []
    try:
        portfolio = PortfolioManager(workspace).read()
        renamed = following_renames(portfolio, rules)
        broad_holdings = [s for s in _held(portfolio) if is_broad_fund(portfolio, renamed, s)]
        problems = unused_classes(workspace, portfolio, rules)
    except InvestError as error:
        message = Message("Your holdings were not looked at: {reason}", reason=error.message)
        problems = [Problem("holdings_unread", message, error.hint)]
    return Rulebook(
        file=str(path),
        as_of=workspace.today(),
        base_currency=workspace.settings.base_currency,
        profile=rules.profile,
        profiles=profile_names(path),
        limits=[each for each in limits_of(rules) if each.subject or _has_a_level(each)],
        off=[rule_id for rule_id in RULES if not rules.is_set(rule_id)],
        blocklist=list(rules.blocklist),
        watchlist=list(rules.watchlist),
        never_sell=list(rules.never_sell),
        blackouts=list(rules.blackouts),
        broad_funds=[each for each in dict.fromkeys(rules.broad_funds) if rules.is_broad(each)],
        not_broad_funds=list(rules.not_broad_funds),
        broad_holdings=broad_holdings,
        problems=[*doubtful_amounts(document), *problems],
    )


def limits_of(rules: Rules) -> Iterator[RuleInForce]:
    """Yield the profile's limits, and then those set for symbols, kinds and classes."""
    for rule_id in RULES:
        yield in_force(rules, rule_id, "profile")
    sections = {"symbol": rules.symbols, "kind": rules.kinds, "class": rules.classes}
    for scope, section in sections.items():
        for subject, table in section.items():
            for rule_id in table:
                yield in_force(rules, rule_id, scope, subject)


def in_force(rules: Rules, rule_id: str, scope: str, subject: str | None = None) -> RuleInForce:
    """Give a rule's levels for the profile, or for one symbol, kind or class."""
    limit = _limit(rules, rule_id, scope, subject or "")
    return RuleInForce(rule_id, RULES[rule_id].label, scope, subject, limit.warn, limit.restrict)


def unused_classes(workspace: Workspace, portfolio: Portfolio, rules: Rules) -> list[Problem]:
    """Name each limited class that no holding is in, since that may be a slip of the pen."""
    held = _held(portfolio)
    if not (held and rules.classes):
        return []
    classifier = classifier_of(workspace, portfolio)
    classes = [classifier.as_written(symbol) for symbol in held]
    hint = Message("{command} shows the classes in use.", command=Command("allocation"))
    problems = []
    for name in rules.classes:
        if not (is_cash_class(name) or any(each.share_in(name) for each in classes)):
            message = Message("The class {name} has a limit, but no holding is in it", name=name)
            problems.append(Problem("class_unused", message, hint))
    return problems


def _limit(rules: Rules, rule_id: str, scope: str, subject: str) -> Limit:
    if scope == "class":
        return rules.class_limit(subject)
    if scope == "kind":
        return rules.limit(rule_id, kind=subject)
    return rules.limit(rule_id, symbol=subject)


def _has_a_level(limit: RuleInForce) -> bool:
    return bool(Limit(limit.warn, limit.restrict))


def _held(portfolio: Portfolio) -> list[str]:
    return [symbol for symbol, position in portfolio.state.positions.items() if position.units]
