"""The daily report, news and macro readings."""

from typing import Annotated

from typer import Argument, Option, echo

from openinvest.cli.call import EXIT_FAILED, Call
from openinvest.cli.flags import AnySymbol, AsOf
from openinvest.cli.registry import Task, command

_STANCE = Option(metavar="WORD", help="risk, opportunity or neutral.")
_SEVERITY = Option(metavar="WORD", help="low, mid or high.")
Claim = Annotated[
    str | None, Option("--claim", "--one-line-claim", metavar="TEXT", help="Default: the title.")
]
EventType = Annotated[str | None, Option(metavar="WORD", help="Such as earnings or policy.")]


@command("daily_report", Task.LOOK, "daily_report --format chat")
def daily_report(
    call: Call,
    as_of: AsOf = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="markdown (the default), chat, html or json.")
    ] = None,
    send: Annotated[bool, Option("--send", help="Deliver it to this home's address.")] = False,
) -> None:
    """Report what moved, the news and what needs attention.

    Each run is saved under memory/daily/. The address for --send is INVEST_NOTIFY_URL in the
    home's own .env file.
    """
    from openinvest.services import report
    from openinvest.services.report.formats import parse_format

    name = parse_format(format or ("json" if call.json else "markdown"))
    result = report.daily_report(call.workspace, as_of, send=send)
    call.exit_code = EXIT_FAILED if result.error else 0
    if format is None and call.for_people:
        from openinvest.cli.views.report import report as draw

        draw(call.console, result)
    else:
        call.print_text(report.render(result, name))
    notes = [f"{each.message}. {each.hint}" for each in result.problems if each.code == "not_saved"]
    notes += [f"Sent by {each.service}." for each in result.sent if each.delivered]
    notes += [f"Error: {result.error}. {result.hint}"] if result.error else []
    for note in notes if name != "json" else ():
        echo(note, err=True)


@command("live_prices", Task.PRICES, "live_prices")
def live_prices(call: Call, as_of: AsOf = None) -> None:
    """Show the 10-year yield, VIX and your exchange rates."""
    from openinvest.services.pricing.live_prices import live_prices

    call.show(live_prices(call.workspace, as_of), "report.readings")


@command(
    "ingest_event",
    Task.PRICES,
    'ingest_event --title "Apple cuts guidance" --url https://example.com/a --symbols AAPL',
)
def ingest_event(
    call: Call,
    title: Annotated[str, Option(metavar="TEXT", help="The article's headline.")],
    url: Annotated[str, Option("--url", metavar="URL", help="Where it was published.")],
    snippet: Annotated[str, Option(metavar="TEXT", help="An excerpt.")] = "",
    source: Annotated[str, Option(metavar="NAME", help="Default: the URL's host.")] = "",
    published_at: Annotated[
        str | None, Option("--published-at", "--ts", metavar="TIME", help="Default: now.")
    ] = None,
    ingested_by: Annotated[str, Option(metavar="NAME", help="Who found it.")] = "host-agent",
    claim: Claim = None,
    stance: Annotated[str | None, _STANCE] = None,
    severity: Annotated[str | None, _SEVERITY] = None,
    event_type: EventType = None,
    symbols: Annotated[
        list[str] | None,
        Option(
            "--symbols", "--symbol", "--affected-symbols", metavar="A,B", help="Whom it is about."
        ),
    ] = None,
    entities: Annotated[
        list[str] | None, Option(metavar="A,B", help="Other names, such as an index's.")
    ] = None,
) -> None:
    """Store a news event for the daily report.

    The report shows events of mid or high severity. Storing one twice changes nothing.
    """
    from openinvest.services.pricing.news import ingest_event

    result = ingest_event(
        call.workspace,
        title,
        url,
        snippet=snippet,
        source=source,
        published_at=published_at,
        ingested_by=ingested_by,
        one_line_claim=claim,
        stance=stance,
        severity=severity,
        event_type=event_type,
        affected_symbols=symbols or (),
        entities=entities or (),
    )
    call.show(result, "report.event")


@command("news refresh", Task.PRICES, "news refresh")
def refresh(
    call: Call,
    symbols: Annotated[list[str] | None, Argument(metavar="[SYMBOL]...")] = None,
) -> None:
    """Store Yahoo's headlines for your holdings, ungraded."""
    from openinvest.services.pricing.news import refresh_news

    result = refresh_news(call.workspace, symbols or ())
    call.exit_code = EXIT_FAILED if result.error else 0
    call.show(result, "report.refreshed")


@command("news list", Task.PRICES, "news list --symbol AAPL")
def list_(
    call: Call,
    symbol: AnySymbol = None,
    days: Annotated[int, Option(metavar="N", help="How far back to look.")] = 7,
    ungraded: Annotated[bool, Option("--ungraded", help="Only headlines to grade.")] = False,
    n: Annotated[int, Option("-n", metavar="N", help="How many; 0 for all.")] = 30,
) -> None:
    """Show stored news, newest first."""
    from openinvest.services.pricing.news import recent_events

    graded = False if ungraded else None
    result = recent_events(call.workspace, days=days, symbol=symbol, graded=graded, limit=n)
    call.show(result, "report.events")


@command("news grade", Task.PRICES, "news grade 9f6ad828bf24452f --stance risk --severity mid")
def grade(
    call: Call,
    event_id: Annotated[str, Argument(metavar="ID", help="From `news list`.")],
    stance: Annotated[str, _STANCE],
    severity: Annotated[str, _SEVERITY],
    claim: Claim = None,
    event_type: EventType = None,
) -> None:
    """Grade a stored headline."""
    from openinvest.services.pricing.news import grade_event

    result = grade_event(
        call.workspace,
        event_id,
        stance=stance,
        severity=severity,
        one_line_claim=claim,
        event_type=event_type,
    )
    call.show(result, "report.event")
