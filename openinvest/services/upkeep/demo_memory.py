"""The sample's made-up judgments and notes, and its reports, each written as of its own day."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.proposal import propose_judgment
from openinvest.services.judgments.records import confirm_judgment
from openinvest.services.judgments.review import review_judgments
from openinvest.services.notebook.notes import remember
from openinvest.services.report import daily_report

_CALLS = (
    # sessions ago, days to the horizon, symbol, rating, conviction, author, thesis
    (450, 90, "DEMO-WORLD", "accumulate", "high", "user", "the dip is a chance to add"),
    (330, 60, "DEMO-TECH", "buy", "low", "agent", "the new product will lift sales"),
    (260, 90, "DEMO-TECH", "buy", "high", "agent", "margins are widening"),
    (200, 90, "DEMO-BONDS", "hold", "medium", "user", "rates will stay where they are"),
    (150, 60, "DEMO-EURO", "accumulate", "medium", "agent", "exports are picking up"),
    (20, 120, "DEMO-TECH", "accumulate", "high", "user", "orders are coming back"),
)
_NOTES = (
    (500, "DEMO-WORLD", "plan", "The core of the plan. Add twice a year, whatever the news."),
    (89, "DEMO-TECH", "trade", "Sold 8 to keep it near a tenth of the total. Keep the rest."),
    (40, "DEMO-BONDS", "income", "Pays twice a year. The income stays in cash for the next buy."),
    (10, "DEMO-EURO", "currency", "Bought in euros, so part of its result is the exchange rate."),
)


def add_memory(
    sample: Workspace, days: Sequence[date], closes: Mapping[str, Sequence[float]]
) -> None:
    """Add the judgments, notes and reports. `closes` has each symbol's price on each of `days`."""
    now = sample.now()

    def back(sessions: int) -> Workspace:
        then = now - (now.date() - days[-1 - sessions])
        return Workspace(sample.home.root, env={"INVEST_NOW": then.isoformat()})

    for ago, span, symbol, rating, conviction, author, thesis in _CALLS:
        then = back(ago)
        proposed = propose_judgment(
            then,
            symbol=symbol,
            rating=rating,
            conviction=conviction,
            horizon=then.today() + timedelta(span),
            thesis=f"Made up: {thesis}.",
            rules=[f"spot crosses_below {round(closes[symbol][-1 - ago] * 0.92)}"],
            author=author,
        )
        confirm_judgment(then, proposed.judgment_id)
    review_judgments(sample)
    for ago, symbol, tag, text in _NOTES:
        remember(back(ago), f"Made up: {text}", symbol=symbol, tags=tag, source="demo")
    for workspace in (back(1), sample):
        daily_report(workspace)
