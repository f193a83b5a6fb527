"""Prices, news and the daily report."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from openinvest.mcp.registry import Call, Effect, tool
from openinvest.model.errors import Problem
from openinvest.services import report
from openinvest.services.pricing import live_prices as readings
from openinvest.services.pricing import news
from openinvest.services.pricing.listing import PriceList, list_prices
from openinvest.services.pricing.refreshing import Refresh, refresh_prices

Stance = Literal["risk", "opportunity", "neutral"]
Severity = Literal["low", "mid", "high"]


@dataclass(frozen=True, slots=True, kw_only=True)
class WrittenReport:
    """The daily report as the user would read it."""

    status: str = "ok"
    as_of: date
    base_currency: str
    total_assets: Decimal
    complete: bool
    text: str
    saved_to: str | None
    problems: list[Problem]


@tool(Effect.LOGS, online=True)
def daily_report(
    call: Call, as_of: str | None = None, format: Literal["json", "markdown", "chat"] = "json"
) -> report.DailyReport | WrittenReport:
    """What moved and why, news on the holdings, and what needs attention. Sends nothing."""
    gather = report.build_report if call.access.read_only else report.daily_report
    found = gather(call.workspace, as_of)
    if format == "json":
        return found
    return WrittenReport(
        as_of=found.as_of,
        base_currency=found.base_currency,
        total_assets=found.total_assets,
        complete=found.complete,
        text=report.render(found, format),
        saved_to=found.saved_to,
        problems=found.problems,
    )


@tool(Effect.READS, online=True)
def live_prices(call: Call) -> readings.LivePrices:
    """The US 10-year yield, VIX and the portfolio's exchange rates."""
    return readings.live_prices(call.workspace)


@tool(Effect.READS, paged=("symbols",))
def prices_list(call: Call, symbols: list[str] | None = None) -> PriceList:
    """The last stored price of each symbol, with its date and source."""
    return list_prices(call.workspace, symbols or ())


@tool(Effect.ADDS, online=True)
def prices_refresh(call: Call, symbols: list[str] | None = None) -> Refresh:
    """Fetch and store prices for these symbols, or for the whole portfolio."""
    return refresh_prices(call.workspace, symbols or ())


@tool(Effect.ADDS)
def ingest_event(
    call: Call,
    title: str,
    url: str,
    snippet: str = "",
    source: str = "",
    published_at: str | None = None,
    ingested_by: str = "host-agent",
    one_line_claim: str | None = None,
    stance: Stance | None = None,
    severity: Severity | None = None,
    event_type: str | None = None,
    affected_symbols: list[str] | None = None,
    entities: list[str] | None = None,
) -> news.StoredEvent:
    """Store a news article that you have read, or grade a stored headline by its url. The daily
    report shows mid and high severity."""
    return news.ingest_event(
        call.workspace,
        title,
        url,
        snippet=snippet,
        source=source,
        published_at=published_at,
        ingested_by=ingested_by,
        one_line_claim=one_line_claim,
        stance=stance,
        severity=severity,
        event_type=event_type,
        affected_symbols=affected_symbols or (),
        entities=entities or (),
    )


@tool(Effect.READS, paged=("events",))
def news_list(
    call: Call, symbol: str | None = None, days: int = 7, ungraded: bool = False
) -> news.RecentEvents:
    """Stored news, newest first."""
    graded = False if ungraded else None
    return news.recent_events(call.workspace, days=days, symbol=symbol, graded=graded)


@tool(Effect.ADDS, online=True)
def news_refresh(call: Call) -> news.NewsRefresh:
    """Store Yahoo's headlines for the holdings, ungraded."""
    return news.refresh_news(call.workspace)
