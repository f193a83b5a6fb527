"""Making judgments. How they scored is left out unless the user shares the track record."""

from dataclasses import replace
from typing import Literal

from openinvest.mcp.registry import Call, Effect, tool
from openinvest.model.errors import InvestError
from openinvest.model.judgment import Conviction, Rating, Verdict
from openinvest.services.judgments import calibration as scores
from openinvest.services.judgments import proposal as judgment_proposal
from openinvest.services.judgments import records as judgments
from openinvest.services.judgments import review as judgment_review
from openinvest.services.judgments.records import JudgmentList, JudgmentResult, ListedJudgment
from openinvest.services.judgments.sharing import shareable


@tool(Effect.ADDS, online=True)
def propose_judgment(
    call: Call,
    symbol: str,
    rating: Rating,
    conviction: Conviction,
    horizon: str,
    thesis: str,
    invalidation: str = "",
    rules: list[str | dict[str, object]] | None = None,
    author: str = "agent",
) -> JudgmentResult:
    """Stage a call to be scored on the `horizon` date, freezing today's prices. Show the user and
    confirm it within a day. invalidation: what would prove it wrong, in words. rules: the same for
    arithmetic, like "spot crosses_below 500" or "RSI_14 > 80" (also EMA_n, US10Y, VIX; <, >, <=,
    >=, crosses_above)."""
    return judgment_proposal.propose_judgment(
        call.workspace,
        symbol=symbol,
        rating=rating,
        conviction=conviction,
        horizon=horizon,
        thesis=thesis,
        invalidation=invalidation,
        rules=rules or (),
        author=author,
    )


@tool(Effect.ADDS)
def confirm_judgment(call: Call, judgment_id: str) -> JudgmentResult:
    """Put a proposed judgment on the record, for good."""
    return _result(call, judgments.confirm_judgment(call.workspace, judgment_id))


@tool(Effect.CHANGES)
def discard_judgment(call: Call, judgment_id: str) -> JudgmentResult:
    """Withdraw a judgment that is not yet confirmed."""
    return judgments.discard_judgment(call.workspace, judgment_id)


@tool(Effect.READS, paged=("judgments", "candidates"), size=("limit", 10))
def list_judgments(
    call: Call,
    symbol: str | None = None,
    stage: Literal["candidate", "open", "settled"] | None = None,
) -> JudgmentList:
    """Judgments, newest first, with the state of their rules at the last review."""
    found = judgments.list_judgments(call.workspace, symbol=symbol, stage=stage)
    return replace(found, judgments=[_listed(call, each) for each in found.judgments])


@tool(Effect.READS)
def show_judgment(call: Call, judgment_id: str) -> JudgmentResult:
    """One judgment with its frozen evidence."""
    return _result(call, judgments.show_judgment(call.workspace, judgment_id))


@tool(Effect.LOGS, online=True, paged=("judgments",), size=("limit", 10))
def review_judgments(call: Call, judgment_id: str | None = None) -> judgment_review.Review:
    """Check open judgments against every close since, and settle those due. A `pending` one needs
    record_outcome."""
    quiet = call.access.read_only
    found = judgment_review.review_judgments(call.workspace, judgment_id, dry_run=quiet)
    return replace(found, judgments=[_listed(call, each) for each in found.judgments])


@tool(Effect.ADDS, online=True)
def record_outcome(
    call: Call,
    judgment_id: str,
    verdict: Verdict | None = None,
    status: Literal["watching", "pending", "blocked"] | None = None,
    note: str = "",
    author: str = "agent",
) -> JudgmentResult:
    """Score, once, a judgment that arithmetic cannot decide, or leave it open with a status."""
    workspace = call.workspace
    shared = call.workspace.settings.share_track_record
    before = judgments.show_judgment(workspace, judgment_id)
    if not shared and any(each.verdict for each in before.outcomes):
        hint = "A judgment is scored once. Propose a new one for a new view."
        raise InvestError(f"judgment {before.judgment_id} is already scored", hint)
    found = judgment_review.record_outcome(
        workspace, judgment_id, verdict, note=note, status=status, author=author
    )
    problems = [each for each in found.problems if shared or each.code != "verdict_differs"]
    return _result(call, replace(found, problems=problems))


@tool(Effect.READS)
def calibration(
    call: Call, symbol: str | None = None, author: str | None = None
) -> scores.JudgmentCalibration:
    """How well conviction has matched results. Withheld unless the user shares the track record."""
    if not call.workspace.settings.share_track_record:
        raise InvestError(
            "the track record is for the user, who has not shared it with agents",
            "Go on without it. The user can see it with `openinvest serve`.",
        )
    return scores.calibration(call.workspace, symbol=symbol, author=author)


def _listed(call: Call, item: ListedJudgment) -> ListedJudgment:
    """An open judgment keeps the readings of its rules, but not its return so far."""
    item = shareable(call.workspace, item)
    if call.workspace.settings.share_track_record:
        return item
    return replace(item, outcome=None)


def _result(call: Call, found: JudgmentResult) -> JudgmentResult:
    outcomes = found.outcomes if call.workspace.settings.share_track_record else ()
    return replace(found, listed=_listed(call, found.listed), outcomes=outcomes)
