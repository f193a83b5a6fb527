"""A rule that invalidates a judgment: a metric, a comparison and a number. Never free text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal, TypeVar, get_args

from openinvest.model import jsontext
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, did_you_mean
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
_HINT = (
    'Write METRIC OP NUMBER, as in "spot crosses_below 500" or "RSI_14 > 80 until 2030-01-31". '
    "Put a condition in words under --invalidation."
)


@dataclass(frozen=True, slots=True)
class Rule:
    """A price `threshold` is as traded on the day of the judgment. `horizon` ends it early."""

    metric: str
    op: Op
    threshold: Decimal
    horizon: date | None = None

    def __str__(self) -> str:
        until = f" until {self.horizon}" if self.horizon else ""
        return f"{self.metric} {self.op} {plain(self.threshold)}{until}"


def parse_rule(given: Rule | Mapping[str, Any] | str) -> Rule:
    """From `spot < 500 [until DATE]`, or from the four fields as a mapping or a JSON object."""
    if isinstance(given, Rule):
        return _rule(given.metric, given.op, given.threshold, given.horizon)
    if isinstance(given, Mapping):
        if not {"metric", "op", "threshold"} <= set(given) <= set(Rule.__slots__):
            raise InvestError("a rule has metric, op, threshold and perhaps horizon", _HINT)
        return _rule(**given)
    text = " ".join(given.split())
    if len(text) <= _MAX_RULE_CHARS:
        if match := _RULE.fullmatch(text):
            return _rule(match[1], match[2] or match[3], match[4], match[5])
        if text.startswith("{"):
            try:
                return parse_rule(jsontext.loads(text))
            except ValueError as error:
                raise InvestError(f"the rule is not valid JSON: {error}", _HINT) from None
    raise InvestError(f"{text[:60]!r} is not a rule", _HINT)


def indicator_of(metric: str) -> tuple[str, int] | None:
    """`("RSI", 14)` for RSI_14; None for spot and for a series."""
    match = _INDICATOR.fullmatch(metric)
    if match:
        return (match[1], int(match[2]))
    return None


def series_of(metric: str) -> str | None:
    """The stored symbol behind a macro metric; None for one of the judged symbol's own."""
    if metric == SPOT or indicator_of(metric):
        return None
    return MACRO_SERIES.get(metric, metric)


def parse_choice(text: object, choices: tuple[Choice, ...], what: str) -> Choice:
    """One of `choices`, typed in any case."""
    word = str(text).strip().lower().replace("-", "_")
    for choice in choices:
        if choice == word:
            return choice
    hint = f"{did_you_mean(word[:40], choices)} Use one of: {', '.join(choices)}."
    raise InvestError(f"{str(text)[:40]!r} is not {what}", hint.strip())


def _rule(metric: object, op: object, threshold: object, horizon: object = None) -> Rule:
    rule = Rule(
        _metric(str(metric)),
        parse_choice(op, get_args(Op), "a comparison"),
        parse_number(str(threshold), "the threshold"),
        parse_day(str(horizon), "the rule's horizon") if horizon else None,
    )
    if rule.metric.startswith("RSI_") and not 0 < rule.threshold < 100:
        raise InvestError(f"{rule}: RSI runs from 0 to 100", "Use a threshold between the two.")
    if not series_of(rule.metric) and rule.threshold <= 0:
        raise InvestError(f"{rule}: a price is always above zero", "Use a positive threshold.")
    return rule


def _metric(text: str) -> str:
    name = text.strip().upper()
    if name == SPOT.upper():
        return SPOT
    if found := indicator_of(name):
        if not 2 <= found[1] <= MAX_PERIOD:
            raise InvestError(f"{name} has no usable period", f"Use 2 to {MAX_PERIOD} closes.")
        return f"{found[0]}_{found[1]}"
    try:
        return parse_symbol(name)
    except InvestError:
        raise InvestError(f"{text[:40]!r} is not a metric", _HINT) from None
