"""Terminal views of judgments and their track record."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from openinvest.calc.judgments.calibration import Bucket, Score
from openinvest.calc.judgments.following import Earnings
from openinvest.cli.tables import change, money, pairs, percent, quantity, table, text
from openinvest.model.judgment import Snapshot
from openinvest.model.judgment_rules import Rule
from openinvest.services.judgments.calibration import JudgmentCalibration
from openinvest.services.judgments.decisions import Decision, Decisions
from openinvest.services.judgments.dream import Dream
from openinvest.services.judgments.execution import ExecutionReceipt
from openinvest.services.judgments.records import JudgmentList, JudgmentResult, ListedJudgment
from openinvest.services.judgments.review import Review

_STYLES = {
    **dict.fromkeys(("correct", "holding", "watching"), "green"),
    **dict.fromkeys(("wrong", "triggered"), "red"),
    **dict.fromkeys(("unknown", "pending", "blocked", "partly", "unverifiable"), "yellow"),
}


def shown(console: Console, result: JudgmentResult) -> None:
    item = result.listed
    judgment = result.listed.judgment
    console.print(text(_headline(item), "bold"))
    facts: list[tuple[str, object]] = [
        ("Made", f"{_time(judgment.created_at)} by {judgment.author}"),
        ("Standing", _standing(item)),
        ("Thesis", judgment.thesis),
        ("Wrong if", judgment.invalidation or None),
    ]
    if snapshot := judgment.snapshot:
        spot = f"{quantity(snapshot.spot)} {snapshot.currency}".strip()
        facts += [("Spot", f"{spot} on {snapshot.as_of}"), ("Regime", snapshot.regime)]
        if judgment.rating == "hold":
            facts.append(("Right within", f"±{percent(snapshot.hold_band_pct)}"))
    if item.outcome:
        facts.append(("Reviewed", f"{_time(item.reviewed_at)} by {item.outcome.recorded_by}"))
        facts.append(("Return", change(item.outcome.return_pct, "%")))
        facts += [("Note", item.outcome.note)] if item.outcome.note else []
    console.print(pairs(facts))
    if judgment.rules:
        console.print("", _rules(item))
    if snapshot:
        console.print("", _evidence(snapshot))
    if item.stage == "candidate":
        confirm = f"`openinvest judgment confirm {judgment.judgment_id}`"
        console.print(f"\nRun {confirm} by {_time(item.expires_at)}.")


def changed(console: Console, result: JudgmentResult) -> None:
    already = "already " if result.status == "duplicate" else ""
    console.print(text(f"{_headline(result.listed)}: {already}") + _standing(result.listed))


def listed(console: Console, result: JudgmentList) -> None:
    items = [*result.candidates, *result.judgments]
    if not items:
        console.print("No judgments. Make one with `openinvest judgment propose`.")
        return
    console.print(_ledger("", items))
    if result.total > len(result.judgments):
        console.print(f"The newest {len(result.judgments)} of {result.total}.")


def reviewed(console: Console, result: Review) -> None:
    if not result.judgments:
        console.print("No judgment is open.")
        return
    console.print(_ledger("Dry run: nothing was recorded" * result.dry_run, result.judgments))
    notes = [
        (item.judgment.judgment_id, item.outcome.note)
        for item in result.judgments
        if item.outcome and item.outcome.note
    ]
    if notes:
        console.print()
        console.print(pairs(notes))
    if any(item.verification_status in ("pending", "blocked") for item in result.judgments):
        console.print("\nAnswer an undecided one with `openinvest judgment outcome ID`.")


def calibrated(console: Console, result: JudgmentCalibration) -> None:
    score = result.overall
    left_out = (
        f"{result.open} open, {result.indeterminate} indeterminate, "
        f"{result.unverifiable} unverifiable, {result.never_confirmed} never confirmed"
    )
    facts = [
        ("Scored (n)", f"{score.n} ({result.scored_by_hand} by hand)"),
        ("Hit rate", _rate(score.hit_rate)),
        ("95% interval", _interval(score)),
        ("Brier", f"{money(score.brier, 3)} (coin flip {score.coin_flip_brier}; lower is better)"),
        ("ECE", money(score.ece, 3)),
        ("Left out", left_out),
    ]
    console.print(pairs(facts))
    console.print(text(f"\n{result.note}", "yellow" if score.sample_too_small else ""))
    if not score.n:
        return
    buckets = [
        (b.conviction, _rate(b.probability), b.n, _rate(b.hit_rate), _interval(b))
        for b in score.reliability
    ]
    common = [">n", ">Hit rate", ">95% interval"]
    console.print()
    console.print(table("Reliability", ["Conviction", ">Claims", *common], buckets))
    rows = [
        (
            f"{name.replace('_', ' ')} {label}",
            *(s.n, _rate(s.hit_rate), _interval(s), money(s.brier, 3), money(s.ece, 3)),
            "too small" if s.sample_too_small else "enough",
        )
        for name, stratum in result.strata.items()
        for label, s in stratum.items()
    ]
    console.print()
    console.print(table("Strata", ["Group", *common, ">Brier", ">ECE", "Sample"], rows))


def executed(console: Console, result: ExecutionReceipt) -> None:
    note = result.execution
    lead = "Already noted" if result.status == "duplicate" else "Noted"
    what = "followed" if note.executed else "turned down"
    why = f" ({note.reason})" if note.reason else ""
    console.print(text(f"{lead}: {note.decision_id} was {what}{why}."))


def decided(console: Console, result: Decisions) -> None:
    if not result.decisions:
        console.print("No calls in this time. Try --days 0, or `openinvest judgment propose`.")
        return
    headings = ["Id", "Call", "Risk", "Followed", "Outcome", ">Called way"]
    console.print(table("", headings, map(_decision, result.decisions)))
    if result.returned < result.count:
        console.print(f"The newest {result.returned} of {result.count}.")
    total = result.summary
    known = total.executed + total.not_executed
    facts = [
        ("Followed", f"{total.executed} of {known} ({_rate(total.adoption_rate)})"),
        ("Calls followed", _earnings(total.followed)),
        ("Calls ignored", _earnings(total.ignored)),
        ("Your trades", change(total.earned, f" {result.base_currency} against not trading")),
    ]
    console.print("", pairs(facts))


def dreamt(console: Console, result: Dream) -> None:
    if result.dry_run:
        console.print("Dry run: nothing was written.")
    console.print(f"Judgments settled in the last year: {result.collected}.")
    rows = [
        (
            *(g.symbol, g.rating, g.regime, g.settled, len(g.cases)),
            *(_rate(g.hit_rate), _rate(g.base_rate), "yes" if g.qualifies else "no"),
        )
        for g in result.groups
    ]
    counts = [">Calls", ">Independent", ">Right", ">Base", "Holds"]
    if rows:
        console.print("", table("", ["Symbol", "Rating", "Regime", *counts], rows), "")
    changes = {"Promoted": result.promoted, "Updated": result.updated, "Retired": result.retired}
    lines = [(name, f"{c.path}: {c.reason}") for name, each in changes.items() for c in each]
    console.print(pairs(lines) if lines else "No insight was promoted or retired.")


def _decision(decision: Decision) -> Sequence[object]:
    call = decision.call
    outcome = decision.call.outcome
    followed = {True: "yes", False: "no", None: "-"}[decision.executed]
    if decision.matched_trades and not decision.matched_trades[0].linked:
        followed = "probably"
    result = outcome.verdict or outcome.verification_status if outcome else None
    if outcome and (hit := outcome.hits.get("30d")) is not None:
        result = "correct" if hit else "wrong"
    risk = (decision.risk or {}).get("decision") or ("cut" if decision.intervention else None)
    about = f"{call.verdict.lower()} {call.symbol}" if call.judgment_id else call.verdict.lower()
    gain = change(decision.call_return_pct, "%")
    return call.decision_id, about, risk, followed, _word(result), gain


def _earnings(of: Earnings) -> Text:
    if of.avg_return_pct is None:
        return text("none settled")
    return change(of.avg_return_pct, "%") + f" the called way, the mean of {of.settled} settled"


def _rate(fraction: Decimal | float | None) -> str:
    return percent(None if fraction is None else 100 * fraction, 0)


def _word(value: str | None) -> Text:
    return text(value, _STYLES.get(value or "", ""))


def _interval(of: Score | Bucket) -> str:
    return " to ".join(map(_rate, of.interval or [None]))


def _time(moment: datetime | None) -> str:
    if moment:
        return f"{moment:%Y-%m-%d %H:%M}"
    return "-"


def _headline(item: ListedJudgment) -> str:
    j = item.judgment
    return f"{j.judgment_id} {j.rating} {j.symbol} to {j.horizon}, {j.conviction} conviction"


def _standing(item: ListedJudgment) -> Text:
    if item.stage == "settled":
        return _word(item.verdict)
    return _word(item.verification_status or item.stage)


def _ledger(title: str, items: Sequence[ListedJudgment]) -> Table:
    rows = [
        (
            *(j.judgment_id, j.symbol, j.rating, j.horizon),
            *(_word(item.state) if j.rules else "in words", _standing(item)),
            change(item.outcome.return_pct if item.outcome else None, "%"),
        )
        for item in items
        for j in [item.judgment]
    ]
    return table(title, ["Id", "Symbol", "Rating", "Horizon", "Rules", "Standing", ">Return"], rows)


def _rules(item: ListedJudgment) -> Table:
    baselines = item.judgment.snapshot.baseline if item.judgment.snapshot else {}
    rows: list[Sequence[object]] = []
    for rule, r in item.rule_states:
        if r is None:
            frozen = baselines[rule.metric].value if rule.metric in baselines else None
            rows.append((rule, quantity(frozen), None, None, "not yet reviewed"))
            continue
        split = f" (after {quantity(r.split_factor)}:1 split)" if r.split_factor != 1 else ""
        now = f"{Rule(r.metric, r.op, r.threshold, r.horizon)}{split}"
        rows.append((now, quantity(r.baseline), quantity(r.value), r.as_of, _word(r.state)))
    return table("", ["Rule", ">Baseline", ">Reading", "On", "State"], rows)


def _evidence(snapshot: Snapshot) -> Table:
    rows = [
        (
            f"benchmark {r.symbol}" if r.metric == "benchmark" else r.metric,
            *(quantity(r.value), r.as_of, r.source or r.note, _time(r.fetched_at)),
        )
        for r in snapshot.evidence
    ]
    return table("", ["Evidence", ">Value", "As of", "Source", "Fetched"], rows)
