"""A rule that invalidates a judgment: a metric, a comparison and a number. Never free text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any, Literal, TypeVar, get_args

from openinvest.model import jsontext
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.messages import Flag, Message, listed, sentences
from openinvest.model.money import parse_number, plain
from openinvest.model.symbols import parse_symbol

Op = Literal["<", ">", "<=", ">=", "crosses_below", "crosses_above"]
Choice = TypeVar("Choice", bound=str)

SPOT = "spot"
MACRO_SERIES = {"US10Y": "^TNX", "VIX": "^VIX"}
"""Names for stored series. Any other name is itself a stored symbol."""
MAX_PERIOD = 500

_MAX_RULE_CHARS = 300
_INDICATOR = re.compile(r"(RSI|EMA)_?(\d{1,9})", re.ASCII)
_RULE = re.compile(
    r"([^\s<>]+)(?: ?(<=|>=|<|>) ?| ([a-z_-]+) )(\S+)(?: (?:until|by|horizon) (\S+))?", re.I
)
_HINT = Message(
    'Write METRIC OP NUMBER, as in "spot crosses_below 500" or "RSI_14 > 80 until 2030-01-31". '
    "Put a condition in words under {flag}.",
    flag=Flag("invalidation"),
)


@dataclass(frozen=True, slots=True)
class Rule:
    """A condition that proves a judgment wrong.

    A price `threshold` is as traded on the day of the judgment. `horizon` ends it early.
    """

    metric: str
    op: Op
    threshold: Decimal
    horizon: date | None = None

    def __str__(self) -> str:
        comparison = f"{self.metric} {self.op} {plain(self.threshold)}"
        if self.horizon:
            return f"{comparison} until {self.horizon}"
        return comparison


def parse_rule(given: Rule | Mapping[str, Any] | str) -> Rule:
    """Read `spot < 500 [until DATE]`, or the four fields as a mapping or a JSON object."""
    if isinstance(given, Rule):
        return _rule(given.metric, given.op, given.threshold, given.horizon)
    if isinstance(given, Mapping):
        if not {"metric", "op", "threshold"} <= set(given) <= set(Rule.__slots__):
            message = Message("a rule has metric, op, threshold and perhaps horizon")
            raise InvestError(message, _HINT)
        return _rule(**given)
    text = " ".join(given.split())
    if len(text) <= _MAX_RULE_CHARS:
        if match := _RULE.fullmatch(text):
            metric, sign, word, threshold, horizon = match.groups()
            return _rule(metric, sign or word, threshold, horizon)
        if text.startswith("{"):
            try:
                return parse_rule(jsontext.loads(text))
            except ValueError as error:
                message = Message("the rule is not valid JSON: {reason}", reason=str(error))
                raise InvestError(message, _HINT) from None
    raise InvestError(Message("{text!r} is not a rule", text=text[:60]), _HINT)


def indicator_of(metric: str) -> tuple[str, int] | None:
    """Take an indicator's name apart: `("RSI", 14)` for RSI_14; None for spot and for a series."""
    match = _INDICATOR.fullmatch(metric)
    if match:
        return (match[1], int(match[2]))
    return None


def series_of(metric: str) -> str | None:
    """Name the stored symbol behind a macro metric; None for one of the judged symbol's own."""
    if metric == SPOT or indicator_of(metric):
        return None
    return MACRO_SERIES.get(metric, metric)


def parse_choice(text: object, choices: tuple[Choice, ...], what: str) -> Choice:
    """Read one of `choices`, typed in any case."""
    word = str(text).strip().lower().replace("-", "_")
    for choice in choices:
        if choice == word:
            return choice
    message = Message("{text!r} is not {what}", text=str(text)[:40], what=what)
    options = Message("Use one of: {choices}.", choices=listed(choices))
    raise InvestError(message, sentences(did_you_mean(word[:40], choices), options))


def _rule(metric: object, op: object, threshold: object, horizon: object = None) -> Rule:
    rule = Rule(
        _metric(str(metric)),
        parse_choice(op, get_args(Op), Message("a comparison")),
        parse_number(str(threshold), Message("the threshold")),
    )
    if horizon:
        rule = replace(rule, horizon=parse_day(str(horizon), Message("the rule's horizon")))
    if rule.metric.startswith("RSI_") and not 0 < rule.threshold < 100:
        message = Message("{rule}: RSI runs from 0 to 100", rule=rule)
        raise InvestError(message, Message("Use a threshold between the two."))
    if not series_of(rule.metric) and rule.threshold <= 0:
        message = Message("{rule}: a price is always above zero", rule=rule)
        raise InvestError(message, Message("Use a positive threshold."))
    return rule


def _metric(text: str) -> str:
    name = text.strip().upper()
    if name == SPOT.upper():
        return SPOT
    if indicator := indicator_of(name):
        kind, period = indicator
        if not 2 <= period <= MAX_PERIOD:
            message = Message("{metric} has no usable period", metric=name)
            raise InvestError(message, Message("Use 2 to {most} closes.", most=MAX_PERIOD))
        return f"{kind}_{period}"
    try:
        return parse_symbol(name)
    except InvestError:
        raise InvestError(Message("{text!r} is not a metric", text=text[:40]), _HINT) from None
