"""Changing the limits of rules.yaml. Only the command line offers it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from openinvest.memory.preferences.rules_doubts import doubt_about
from openinvest.memory.preferences.rules_editor import editing_rules
from openinvest.memory.preferences.rules_file import parse_level
from openinvest.memory.preferences.rules_places import RULES_BY_SECTION
from openinvest.model.errors import InvestError, Problem, UsageError, did_you_mean
from openinvest.model.messages import Command, Flag, Joined, Message, listed
from openinvest.model.money import Number
from openinvest.model.snapshot import parse_kind
from openinvest.risk.rules import RULES, Levels, Limit, Rule, Rules
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.limits.rule_targets import set_targets_past_limits
from openinvest.services.limits.rulebook import RuleInForce, in_force, list_rules

LISTS = ("blocklist", "watchlist", "never_sell", "blackouts", "broad_funds")
_SECTIONS = {"profile": "profiles", "symbol": "symbols", "kind": "kinds", "class": "classes"}
_PROFILE = "profile"
_BEAR_ON_TARGETS = (
    "max_single_weight", "max_kind_weight", "max_class_weight", "max_portfolio_volatility",
)  # fmt: skip
_LONGEST_SHOWN = 40


@dataclass(frozen=True, slots=True)
class Where:
    """What a limit is for: a symbol, a kind, a class or a profile. By default, the one in force."""

    symbol: str | None = None
    kind: str | None = None
    class_name: str | None = None
    profile: str | None = None


@dataclass(frozen=True, slots=True)
class LimitChange:
    """One limit, before and after."""

    before: RuleInForce
    after: RuleInForce


@dataclass(frozen=True, slots=True)
class RulesChanged:
    """What an edit did. `status` is `ok`, or `unchanged` if the rules are as they were."""

    status: str
    summary: str
    file: str
    base_currency: str
    limits: list[LimitChange]
    problems: list[Problem]


def set_rule(
    workspace: Workspace,
    rule: str,
    value: Number | None = None,
    *,
    warn: Number | None = None,
    restrict: Number | None = None,
    request: Where | None = None,
) -> RulesChanged:
    """Set a rule's usual level to `value`, or its levels by name. `none` switches them off.

    The rule `profile` chooses the profile in force.
    """
    workspace.require_home()
    where = request or Where()
    if as_key(rule) == _PROFILE:
        if value is None or where != Where() or (warn, restrict) != (None, None):
            command = Command("rules set", _PROFILE, "NAME")
            hint = Message("Run {command}.", command=command)
            raise UsageError(Message("choosing a profile takes only its name"), hint)
        return _choose_profile(workspace, str(value))
    chosen = _rule_named(rule)
    levels = _levels_given(chosen, value, warn, restrict)
    result = _edit_limit(workspace, chosen, where, levels)
    for typed in (value, warn, restrict):
        if isinstance(typed, str) and (doubt := doubt_about(chosen, typed)):
            result.problems.append(doubt)
    return result


def unset_rule(workspace: Workspace, rule: str, request: Where | None = None) -> RulesChanged:
    """Take a rule out of the file, so that its default, or else the profile's, holds again."""
    workspace.require_home()
    return _edit_limit(workspace, _rule_named(rule), request or Where(), None)


def _edit_limit(
    workspace: Workspace, rule: Rule, where: Where, levels: Levels | None
) -> RulesChanged:
    """Set a rule's levels in one place, or with none take it out."""
    scope, subject = _scope(workspace, rule, where)
    with editing_rules(workspace.home.rules) as editor:
        rules = editor.rules(where.profile)
        before = in_force(rules, rule.id, scope, subject)
        name = subject or rules.profile
        if levels is None:
            editor.unset(_SECTIONS[scope], name, rule)
        else:
            editor.set_levels(_SECTIONS[scope], name, rule, _in_order(rule, levels, before))
        edited = editor.rules(where.profile)
    words = {"rule": rule.id, "name": subject or Message("the {name} profile", name=name)}
    if edited == rules:
        summary = Message("{rule} for {name} is as it was.", **words)
    elif levels is None:
        summary = Message("Unset {rule} for {name}.", **words)
    else:
        summary = Message("Set {rule} for {name}.", **words)
    change = LimitChange(before, in_force(edited, rule.id, scope, subject))
    result = edit_result(workspace, summary, changed=edited != rules)
    if scope == "class":
        result.problems.extend(list_rules(workspace).problems)
    if rule.id in _BEAR_ON_TARGETS:
        result.problems.extend(set_targets_past_limits(workspace))
    return replace(result, limits=[change])


def _choose_profile(workspace: Workspace, name: str) -> RulesChanged:
    with editing_rules(workspace.home.rules) as editor:
        before = editor.rules()
        after = editor.rules(name)
        editor.choose_profile(after.profile)
    summary = Message("The profile in force is {name}.", name=after.profile)
    result = edit_result(workspace, summary, changed=before != after)
    if lost := [each for each in RULES if before.limit(each) and not after.limit(each)]:
        message = Message("This profile does not set {rules}", rules=listed(lost))
        hint = Message("Set them again with {command}.", command=Command("rules set"))
        result.problems.append(Problem("rules_now_off", message, hint))
    result.problems.extend(set_targets_past_limits(workspace))
    return replace(result, limits=list(_differences(before, after)))


def _differences(before: Rules, after: Rules) -> Iterator[LimitChange]:
    for rule_id in RULES:
        if before.limit(rule_id) != after.limit(rule_id):
            was = in_force(before, rule_id, _PROFILE)
            yield LimitChange(was, in_force(after, rule_id, _PROFILE))


def edit_result(workspace: Workspace, summary: str, *, changed: bool) -> RulesChanged:
    """Make an edit's result, after backing it up if that is asked for."""
    status = "unchanged"
    problems = []
    if changed:
        status = "ok"
        problems = back_up_if_asked(workspace, Joined(": ", ["rules", summary]))
    base = workspace.settings.base_currency
    return RulesChanged(status, summary, str(workspace.home.rules), base, [], problems)


def as_key(typed: str) -> str:
    """Spell a typed name as the file does: `Min-Cash` is `min_cash`."""
    return typed.strip().lower().replace("-", "_")


def not_one_of(reason: str, word: str, known: Collection[str]) -> InvestError:
    """Make the error for a word that is not known, naming the nearest or else all."""
    choices = Message("Use one of {choices}.", choices=listed(known))
    return InvestError(reason, did_you_mean(word, known) or choices)


def _rule_named(typed: str) -> Rule:
    name = as_key(typed)
    if name in RULES:
        return RULES[name]
    if name in LISTS:
        hint = Message(
            "Run {add} or {remove}.",
            add=Command("rules add", name, "SYMBOL"),
            remove=Command("rules remove", name, "SYMBOL"),
        )
        raise InvestError(Message("{name} is a list, not a limit", name=name), hint)
    reason = Message("{name!r} is not a rule", name=typed[:_LONGEST_SHOWN])
    raise not_one_of(reason, name, RULES)


def _levels_given(
    rule: Rule, value: Number | None, warn: Number | None, restrict: Number | None
) -> Levels:
    named = {"warn": warn, "restrict": restrict}
    levels = {name: parse_level(rule, str(at)) for name, at in named.items() if at is not None}
    if (value is None) == (not levels):
        hint = Message(
            "Give a value, or else {warn}, {restrict} or both.",
            warn=Flag("warn"),
            restrict=Flag("restrict"),
        )
        raise UsageError(Message("{rule} needs its level said in one way", rule=rule.id), hint)
    if rule.id == "min_holding_days" and levels.get("restrict") is not None:
        hint = Message("Use {flag}.", flag=Flag("warn"))
        raise InvestError(Message("a sale is never refused, so {rule} warns", rule=rule.id), hint)
    if levels:
        return levels
    level = parse_level(rule, str(value))
    if level is None:
        return {"warn": None, "restrict": None}
    return {rule.usual: level}


def _in_order(rule: Rule, levels: Levels, now: RuleInForce) -> Levels:
    """Keep the warning ahead of the refusal. One that a new restrict level overtakes goes.

    A restrict level is never loosened unless the user says so.
    """
    limit = Limit(now.warn, now.restrict).over(levels)
    if limit.warn is None or limit.restrict is None or not rule.past(limit.warn, limit.restrict):
        return levels
    if "warn" not in levels:
        return levels | {"warn": None}
    reason = Message(
        "{rule} would restrict at {restrict}, before it warns at {warn}",
        rule=rule.id,
        restrict=rule.text(limit.restrict, digits=2),
        warn=rule.text(limit.warn, digits=2),
    )
    hint = Message("Give {flag} a level beyond the warning, or none.", flag=Flag("restrict"))
    raise InvestError(reason, hint)


def _scope(workspace: Workspace, rule: Rule, where: Where) -> tuple[str, str | None]:
    """Give the scope that a request names, and its subject as the books spell it."""
    named = {
        "symbol": where.symbol,
        "kind": where.kind,
        "class": where.class_name,
        _PROFILE: where.profile,
    }
    given = [scope for scope, name in named.items() if name is not None]
    if len(given) > 1:
        flags = {"flag": Flag(given[0]), "other": Flag(given[1])}
        reason = Message("{flag} does not go with {other}", **flags)
        raise UsageError(reason, Message("Limits by name hold under every profile. Give one."))
    scope = next(iter(given), _PROFILE)
    _require_settable(rule, scope)
    if scope == _PROFILE:
        return scope, None
    name = " ".join((named[scope] or "").split())
    if not name:
        raise UsageError(Message("{flag} is empty", flag=Flag(scope)))
    if scope == "symbol":
        return scope, symbols_in(workspace).resolve_new(name)
    if scope == "kind":
        return scope, parse_kind(name)
    return scope, name


def _require_settable(rule: Rule, scope: str) -> None:
    scopes = [each for each, key in _SECTIONS.items() if rule.id in RULES_BY_SECTION[key]]
    if scope in scopes:
        return
    if _PROFILE in scopes:
        reason = Message("{rule} does not go with {flag}", rule=rule.id, flag=Flag(scope))
        raise InvestError(reason, Message("Leave it out, to set the rule for the whole profile."))
    reason = Message("{rule} needs {flag}", rule=rule.id, flag=Flag(scopes[0]))
    raise InvestError(reason, Message("Add {flag}.", flag=Flag(scopes[0], "NAME")))
