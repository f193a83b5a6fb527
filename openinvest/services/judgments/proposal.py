"""Staging a judgment, with what is known at that moment frozen into it."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, get_args

from openinvest.calc.judgments.rules import breaches
from openinvest.calc.judgments.scoring import asset_class, take_snapshot
from openinvest.memory.calls.judgments import candidate_journal, row
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.judgment import Conviction, Judgment, Rating, Reading
from openinvest.model.judgment_rules import (
    MACRO_SERIES,
    SPOT,
    Rule,
    parse_choice,
    parse_rule,
    series_of,
)
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import plain
from openinvest.services.books.symbols import Symbols, symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.charts import Charts
from openinvest.services.judgments.records import CANDIDATE_LIFE, JudgmentResult, ListedJudgment

MAX_RULES = 20
MAX_TEXT_CHARS = 10_000
MAX_AUTHOR_CHARS = 80
LONGEST_HORIZON = timedelta(days=30 * 366)


def propose_judgment(
    workspace: Workspace,
    *,
    symbol: str,
    rating: str,
    conviction: str,
    horizon: date | str,
    thesis: str,
    invalidation: str = "",
    rules: Sequence[Rule | Mapping[str, Any] | str] = (),
    author: str = "user",
) -> JudgmentResult:
    """Stage a candidate, which `confirm_judgment` must write within a day.

    A rule that is already breached is refused. A symbol with no price gets no snapshot, and a
    problem saying that it can never be scored.
    """
    workspace.require_home()
    now = workspace.now().replace(microsecond=0)
    symbols = symbols_in(workspace)
    symbol = symbols.resolve_new(symbol)
    ends = _horizon(horizon, now.date())
    rated: Rating = parse_choice(rating, get_args(Rating), Message("a rating"))
    claimed: Conviction = parse_choice(conviction, get_args(Conviction), Message("a conviction"))
    parsed = _rules(symbols, rules, now.date(), ends)
    thesis = checked_text(thesis, Message("the thesis"), required=True)
    invalidation = checked_text(invalidation, Message("the invalidation"), required=not parsed)
    author = checked_author(author) or "user"
    benchmark = workspace.settings.benchmark_symbol
    wanted = filter(None, [symbol, benchmark, *(series_of(rule.metric) for rule in parsed)])
    charts = Charts(workspace, dict.fromkeys(wanted, now.date()))
    own = charts.chart(symbol)
    problems = []
    for rule in parsed:
        chart = charts.chart(series_of(rule.metric) or symbol)
        problems += _check(rule, chart.reading(rule.metric))
    judgment = Judgment(
        judgment_id=secrets.token_hex(6),
        symbol=symbol,
        rating=rated,
        conviction=claimed,
        horizon=ends,
        thesis=thesis,
        invalidation=invalidation,
        rules=parsed,
        author=author,
        asset_class=asset_class(symbol, charts.account.instrument(symbol).kind),
        created_at=now,
        snapshot=take_snapshot(own, parsed, ends, benchmark, charts.chart, now),
    )
    problems = [*_price_problems(charts, judgment), *problems, *charts.problems]
    candidate_journal(workspace.home).append(row(judgment))
    staged = ListedJudgment(judgment=judgment, stage="candidate", expires_at=now + CANDIDATE_LIFE)
    return JudgmentResult("ok", staged, problems=problems)


def checked_text(
    text: str, what: str, *, required: bool = False, limit: int = MAX_TEXT_CHARS
) -> str:
    """Trim text for a journal row, refusing it if too long, or empty when it is `required`."""
    if len(text) > limit:
        message = Message("{what} is over {limit:,} characters", what=what, limit=limit)
        raise InvestError(message, Message("Shorten it."))
    if required and not text.strip():
        raise InvestError(Message("{what} is empty", what=what), Message("Say it in a sentence."))
    return text.strip().encode(errors="replace").decode()


def checked_author(name: str) -> str:
    """Put an author's name on one line, refusing one that is too long."""
    return checked_text(" ".join(name.split()), Message("the author"), limit=MAX_AUTHOR_CHARS)


def _horizon(given: date | str, today: date) -> date:
    day = parse_day(given, Message("the horizon"))
    if day <= today:
        message = Message("the horizon {day} is not in the future", day=day)
        raise InvestError(message, Message("Today is {today}.", today=today))
    if day - today > LONGEST_HORIZON:
        message = Message("the horizon {day} is over 30 years away", day=day)
        raise InvestError(message, Message("Check the year."))
    return day


def _rules(
    symbols: Symbols, given: Sequence[Rule | Mapping[str, Any] | str], today: date, horizon: date
) -> tuple[Rule, ...]:
    if isinstance(given, str):
        given = [given]
    if len(given) > MAX_RULES:
        message = Message("{count} rules are too many", count=len(given))
        raise InvestError(message, Message("The limit is {limit}.", limit=MAX_RULES))
    rules = []
    for rule in map(parse_rule, given):
        if rule.horizon and not today < rule.horizon <= horizon:
            message = Message("the rule {rule} ends outside the judgment's time", rule=rule)
            hint = Message(
                "Use a day after {today}, and no later than {last}.", today=today, last=horizon
            )
            raise InvestError(message, hint)
        if _names_a_symbol(rule):
            rules.append(replace(rule, metric=symbols.resolve(rule.metric)))
        else:
            rules.append(rule)
    return tuple(dict.fromkeys(rules))


def _names_a_symbol(rule: Rule) -> bool:
    return series_of(rule.metric) == rule.metric


def _check(rule: Rule, baseline: Reading) -> list[Problem]:
    """Refuse a rule that is breached or names nothing; warn of one that cannot be read yet."""
    if baseline.value is not None:
        if breaches(rule.op, float(baseline.value), float(rule.threshold)):
            raise _already_breached(rule, baseline.value, baseline.as_of)
        return []
    commands = {
        "refresh": Command("prices refresh", baseline.symbol),
        "load": Command("prices import"),
    }
    if _names_a_symbol(rule):
        message = Message("{metric} is neither a metric nor a stored series", metric=rule.metric)
        near = did_you_mean(rule.metric, [SPOT, "RSI_14", "EMA_50", "EMA_200", *MACRO_SERIES], 0.6)
        hint = Message(
            "Use spot, RSI_n, EMA_n, US10Y, VIX, or a symbol stored by {refresh} or {load}.",
            **commands,
        )
        raise InvestError(message, sentences(near, hint))
    message = Message(
        "the rule {rule} has no baseline ({why}), so it may stay unknown",
        rule=rule,
        why=baseline.note,
    )
    hint = Message("Store prices with {refresh} or {load}.", **commands)
    return [Problem("no_baseline", message, hint, symbol=baseline.symbol)]


def _already_breached(rule: Rule, value: Decimal, day: date | None) -> InvestError:
    message = Message(
        "the rule {rule} is already breached: {metric} was {value} on {day}",
        rule=rule,
        metric=rule.metric,
        value=plain(value),
        day=day,
    )
    hint = Message(
        "A rule says what would prove the call wrong. "
        "Move the threshold or turn the comparison round."
    )
    return InvestError(message, hint)


def _price_problems(charts: Charts, judgment: Judgment) -> list[Problem]:
    symbol = judgment.symbol
    snapshot = judgment.snapshot
    hint = Message(
        "Run {refresh} or {set_by_hand}, and propose it again.",
        refresh=Command("prices refresh", symbol),
        set_by_hand=Command("prices set"),
    )
    if snapshot is None:
        message = Message(
            "{symbol} has no price, so this judgment has no snapshot and is unverifiable",
            symbol=symbol,
        )
        return [Problem("no_snapshot", message, hint, symbol=symbol)]
    if charts.account.is_stale(snapshot.as_of):
        message = Message(
            "the frozen price of {symbol} is of {day}", symbol=symbol, day=snapshot.as_of
        )
        return [Problem("stale_price", message, hint, symbol=symbol)]
    return []
