"""Commands that make judgments and keep their score."""

from typing import Annotated

from typer import Argument, Option

from openinvest.cli.call import Call
from openinvest.cli.flags import AnySymbol, Symbol
from openinvest.cli.registry import Task, command

Id = Annotated[str, Argument(metavar="ID", help="The judgment's id, or the start of it.")]
Author = Annotated[str, Option(metavar="NAME", help="Who says so.")]
AnyAuthor = Annotated[str | None, Option(metavar="NAME", help="Only this author's.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show it, but write nothing.")]

_PROPOSAL = (
    "judgment propose --symbol AAPL --rating buy --conviction medium --horizon 2030-06-28 "
    '--thesis "Services grow" --invalidation "Margins fall" --rule "spot crosses_below 100"'
)


@command("judgment propose", Task.AGENTS, _PROPOSAL)
def propose(
    call: Call,
    symbol: Symbol,
    rating: Annotated[str, Option(metavar="WORD", help="buy, accumulate, hold, trim or sell.")],
    conviction: Annotated[str, Option(metavar="WORD", help="high, medium or low.")],
    horizon: Annotated[str, Option(metavar="DATE", help="The day it is settled.")],
    thesis: Annotated[str, Option(metavar="TEXT", help="Why.")],
    invalidation: Annotated[
        str, Option(metavar="TEXT", help="What would prove it wrong, in words.")
    ] = "",
    rule: Annotated[
        list[str] | None,
        Option("--rule", metavar="RULE", help='Such as "RSI_14 > 80 [until DATE]"; repeatable.'),
    ] = None,
    author: Author = "user",
) -> None:
    """Stage a call on a symbol, freezing today's prices.

    Confirm it within a day. A rule is METRIC OP NUMBER. Metrics: spot, RSI_n, EMA_n, US10Y, VIX
    or a stored symbol. Comparisons: <, >, <=, >=, crosses_below, crosses_above.
    """
    from openinvest.services.judgments.proposal import propose_judgment

    result = propose_judgment(
        call.workspace,
        symbol=symbol,
        rating=rating,
        conviction=conviction,
        horizon=horizon,
        thesis=thesis,
        invalidation=invalidation,
        rules=rule or (),
        author=author,
    )
    call.show(result, "judgments.shown")


@command("judgment confirm", Task.AGENTS, "judgment confirm 3f9a")
def confirm(call: Call, judgment_id: Id) -> None:
    """Put a candidate on the record, for good."""
    from openinvest.services.judgments.records import confirm_judgment

    call.show(confirm_judgment(call.workspace, judgment_id), "judgments.changed")


@command("judgment discard", Task.AGENTS, "judgment discard 3f9a")
def discard(call: Call, judgment_id: Id) -> None:
    """Withdraw a candidate."""
    from openinvest.services.judgments.records import discard_judgment

    call.show(discard_judgment(call.workspace, judgment_id), "judgments.changed")


@command("judgment list", Task.AGENTS, "judgment list --stage open")
def list_(
    call: Call,
    symbol: AnySymbol = None,
    author: AnyAuthor = None,
    stage: Annotated[
        str | None,
        Option(metavar="WORD", help="candidate, open, settled, unverifiable, expired, discarded."),
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the newest N.")] = None,
) -> None:
    """List judgments with their last recorded review."""
    from openinvest.services.judgments.records import list_judgments

    result = list_judgments(call.workspace, symbol=symbol, author=author, stage=stage, limit=limit)
    call.show(result, "judgments.listed")


@command("judgment show", Task.AGENTS, "judgment show 3f9a")
def show(call: Call, judgment_id: Id) -> None:
    """Show a judgment, its frozen evidence and its outcomes."""
    from openinvest.services.judgments.records import show_judgment

    call.show(show_judgment(call.workspace, judgment_id), "judgments.shown")


@command("judgment review", Task.AGENTS, "judgment review")
def review(
    call: Call,
    judgment_id: Annotated[str | None, Argument(metavar="[ID]", help="Default: all open.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Check open judgments against every close since, and score those due."""
    from openinvest.services.judgments.review import review_judgments

    call.show(review_judgments(call.workspace, judgment_id, dry_run=dry_run), "judgments.reviewed")


@command("judgment outcome", Task.AGENTS, 'judgment outcome 3f9a --verdict wrong --note "Margins"')
def outcome(
    call: Call,
    judgment_id: Id,
    verdict: Annotated[
        str | None, Option(metavar="WORD", help="correct, wrong, partly or indeterminate.")
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="What you found.")] = "",
    status: Annotated[
        str | None, Option(metavar="WORD", help="Leave it open: watching, pending or blocked.")
    ] = None,
    author: Author = "user",
) -> None:
    """Answer a judgment that arithmetic cannot decide. It is scored once."""
    from openinvest.services.judgments.review import record_outcome

    result = record_outcome(
        call.workspace, judgment_id, verdict, note=note, status=status, author=author
    )
    call.show(result, "judgments.changed")


@command("calibration", Task.AGENTS, "calibration")
def calibration(call: Call, symbol: AnySymbol = None, author: AnyAuthor = None) -> None:
    """Show how well conviction has matched results."""
    from openinvest.services.judgments.calibration import calibration

    call.show(calibration(call.workspace, symbol=symbol, author=author), "judgments.calibrated")


@command("record_execution", Task.AGENTS, 'record_execution 3f9a --rejected --reason "No cash"')
def record_execution(
    call: Call,
    decision_id: Annotated[
        str, Argument(metavar="ID", help="A judgment's id, or a verdict's DATE/SYMBOL.")
    ],
    rejected: Annotated[bool, Option("--rejected", help="You did not follow it.")] = False,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why.")] = None,
    trade_ids: Annotated[
        str | None, Option(metavar="ID,ID", help="The trades that followed it.")
    ] = None,
) -> None:
    """Note that you followed a call, or turned it down."""
    from openinvest.services.judgments.decisions import record_execution

    result = record_execution(
        call.workspace, decision_id, executed=not rejected, reason=reason, trade_ids=trade_ids
    )
    call.show(result, "judgments.executed")


@command("decisions", Task.AGENTS, "decisions --days 365")
def decisions(
    call: Call,
    days: Annotated[int, Option(metavar="N", help="How far back; 0 for all.")] = 90,
    symbol: AnySymbol = None,
    verdict: Annotated[str | None, Option(metavar="WORD", help="Such as BUY or TRIM.")] = None,
    limit: Annotated[int, Option(metavar="N", help="List the newest N; 0 for all.")] = 20,
) -> None:
    """Show which calls you followed, and what that earned."""
    from openinvest.services.judgments.decisions import decisions

    result = decisions(call.workspace, days=days, symbol=symbol, verdict=verdict, limit=limit)
    call.show(result, "judgments.decided")


@command("dream", Task.AGENTS, "dream")
def dream(call: Call, dry_run: DryRun = False) -> None:
    """Turn settled judgments into insights, and retire those that fail."""
    from openinvest.services.judgments.dream import dream

    call.show(dream(call.workspace, dry_run=dry_run), "judgments.dreamt")
