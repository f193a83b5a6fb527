"""Staging a judgment, with what is known at that moment frozen into it."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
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
from openinvest.model.money import plain
from openinvest.model.symbols import parse_symbol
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
    symbol = parse_symbol(symbol)
    ends = _horizon(horizon, now.date())
    rated: Rating = parse_choice(rating, get_args(Rating), "a rating")
    claimed: Conviction = parse_choice(conviction, get_args(Conviction), "a conviction")
    parsed = _rules(rules, now.date(), ends)
    thesis = checked_text(thesis, "the thesis", required=True)
    invalidation = checked_text(invalidation, "the invalidation", required=not parsed)
    author = checked_text(" ".join(author.split()), "the author", limit=MAX_AUTHOR_CHARS) or "user"
    benchmark = workspace.settings.benchmark_symbol
    wanted = filter(None, [symbol, benchmark, *(series_of(rule.metric) for rule in parsed)])
    charts = Charts(workspace, dict.fromkeys(wanted, now.date()))
    own = charts.chart(symbol)
    problems = []
    for rule in parsed:
        series = series_of(rule.metric)
        problems += _check(rule, (charts.chart(series) if series else own).reading(rule.metric))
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
    problems = [*_price_problems(workspace, judgment), *problems, *charts.problems]
    candidate_journal(workspace.home).append(row(judgment))
    staged = ListedJudgment(judgment=judgment, stage="candidate", expires_at=now + CANDIDATE_LIFE)
    return JudgmentResult("ok", staged, problems=problems)


def checked_text(
    text: str, what: str, *, required: bool = False, limit: int = MAX_TEXT_CHARS
) -> str:
    """Text for a journal row: trimmed, within its limit, and present if it must be."""
    if len(text) > limit:
        raise InvestError(f"{what} is over {limit:,} characters", "Shorten it.")
    if required and not text.strip():
        raise InvestError(f"{what} is empty", "Say it in a sentence.")
    return text.strip().encode(errors="replace").decode()


def _horizon(given: date | str, today: date) -> date:
    day = parse_day(given, "the horizon")
    if day <= today:
        raise InvestError(f"the horizon {day} is not in the future", f"Today is {today}.")
    if day - today > LONGEST_HORIZON:
        raise InvestError(f"the horizon {day} is over 30 years away", "Check the year.")
    return day


def _rules(
    given: Sequence[Rule | Mapping[str, Any] | str], today: date, horizon: date
) -> tuple[Rule, ...]:
    if len(given) > MAX_RULES:
        raise InvestError(f"{len(given)} rules are too many", f"The limit is {MAX_RULES}.")
    rules = tuple(dict.fromkeys(map(parse_rule, [given] if isinstance(given, str) else given)))
    for rule in rules:
        if rule.horizon and not today < rule.horizon <= horizon:
            hint = f"Use a day after {today}, and no later than {horizon}."
            raise InvestError(f"the rule {rule} ends outside the judgment's time", hint)
    return rules


def _check(rule: Rule, baseline: Reading) -> list[Problem]:
    """Refuse a rule that is breached or names nothing; warn of one that cannot be read yet."""
    if baseline.value is not None:
        if breaches(rule.op, float(baseline.value), float(rule.threshold)):
            raise InvestError(
                f"the rule {rule} is already breached: {rule.metric} was "
                f"{plain(baseline.value)} on {baseline.as_of}",
                "A rule says what would prove the call wrong. Move the threshold or turn the "
                "comparison round.",
            )
        return []
    fetch = f"`openinvest prices refresh {baseline.symbol}` or `prices import`"
    if series_of(rule.metric) == rule.metric:
        near = did_you_mean(rule.metric, [SPOT, "RSI_14", "EMA_50", "EMA_200", *MACRO_SERIES], 0.6)
        hint = f"{near} Use spot, RSI_n, EMA_n, US10Y, VIX, or a symbol stored by {fetch}."
        raise InvestError(f"{rule.metric} is neither a metric nor a stored series", hint.strip())
    message = f"the rule {rule} has no baseline ({baseline.note}), so it may stay unknown"
    return [Problem("no_baseline", message, f"Store prices with {fetch}.", symbol=baseline.symbol)]


def _price_problems(workspace: Workspace, judgment: Judgment) -> list[Problem]:
    symbol = judgment.symbol
    snapshot = judgment.snapshot
    hint = f"Run `openinvest prices refresh {symbol}` or `prices set`, and propose it again."
    if snapshot is None:
        message = f"{symbol} has no price, so this judgment has no snapshot and is unverifiable"
        return [Problem("no_snapshot", message, hint, symbol=symbol)]
    if (judgment.day - snapshot.as_of).days > workspace.settings.price_stale_days:
        message = f"the frozen price of {symbol} is of {snapshot.as_of}"
        return [Problem("stale_price", message, hint, symbol=symbol)]
    return []
