"""News on what is held."""

from msgspec.structs import replace

from openinvest.model.messages import Command, Message
from openinvest.operations.argument import Argument, Kind, Means, Place
from openinvest.operations.declared import shared
from openinvest.operations.operation import Effect, Group, Operation, Paging, Tool

_STANCE = Argument(
    "stance",
    Kind.TEXT,
    Message("What it means for a holder."),
    choices=("risk", "opportunity", "neutral"),
    obvious=True,
)
_SEVERITY = Argument(
    "severity",
    Kind.TEXT,
    Message("How much it matters."),
    choices=("low", "mid", "high"),
    obvious=True,
)
_CLAIM = Argument(
    "one_line_claim",
    Kind.TEXT,
    Message("Default: the title."),
    flags=("--claim", "--one-line-claim"),
    obvious=True,
)
_EVENT_TYPE = Argument(
    "event_type", Kind.TEXT, Message("Such as earnings or policy."), metavar="WORD"
)

REFRESH = Operation(
    "news refresh",
    Effect.ADDS,
    Message("Store Yahoo's headlines for your holdings, ungraded."),
    example="news refresh",
    service="pricing.news.refresh_news",
    view="report.refreshed",
    arguments=(shared.SYMBOLS,),
    online=True,
    failed=shared.has_error,
    tool=Tool("Store Yahoo's headlines for the holdings, ungraded."),
)

LIST = Operation(
    "news list",
    Effect.READS,
    Message("Show stored news, newest first."),
    example="news list --symbol AAPL",
    service="pricing.news.recent_events",
    view="report.events",
    arguments=(
        shared.ANY_SYMBOL,
        Argument("days", Kind.COUNT, Message("How far back to look."), default=7, obvious=True),
        Argument(
            "ungraded",
            Kind.SWITCH,
            Message("Only headlines to grade."),
            to="graded",
            means=Means(False),
            obvious=True,
        ),
        Argument(
            "limit",
            Kind.COUNT,
            Message("How many; 0 for all."),
            default=30,
            flags=("-n", "--limit"),
        ),
    ),
    tool=Tool("Stored news, newest first.", paging=Paging(("events",))),
)

GRADE = Operation(
    "news grade",
    Effect.CHANGES,
    Message("Grade a stored headline."),
    example="news grade 9f6ad828bf24452f --stance risk --severity mid",
    service="pricing.news.grade_event",
    view="report.event",
    arguments=(
        Argument(
            "event_id",
            Kind.TEXT,
            Message("From {command}.", command=Command("news list")),
            required=True,
            place=Place.POSITION,
            metavar="ID",
        ),
        replace(_STANCE, required=True),
        replace(_SEVERITY, required=True),
        _CLAIM,
        _EVENT_TYPE,
    ),
)

INGEST_EVENT = Operation(
    "ingest_event",
    Effect.ADDS,
    Message("Store a news event for the daily report."),
    details=Message(
        "The report shows events of mid or high severity. Storing one twice changes nothing."
    ),
    example='ingest_event --title "Apple cuts guidance" --url https://example.com/a --symbols AAPL',
    service="pricing.news.ingest_event",
    view="report.event",
    arguments=(
        Argument(
            "title", Kind.TEXT, Message("The article's headline."), required=True, obvious=True
        ),
        Argument(
            "url",
            Kind.TEXT,
            Message("Where it was published."),
            required=True,
            metavar="URL",
            obvious=True,
        ),
        Argument("snippet", Kind.TEXT, Message("An excerpt."), obvious=True),
        Argument("source", Kind.TEXT, Message("Default: the URL's host."), metavar="NAME"),
        Argument(
            "published_at",
            Kind.TEXT,
            Message("Default: now."),
            flags=("--published-at", "--ts"),
            metavar="TIME",
            obvious=True,
        ),
        Argument(
            "ingested_by",
            Kind.TEXT,
            Message("Who found it."),
            default="host-agent",
            metavar="NAME",
            obvious=True,
        ),
        _CLAIM,
        _STANCE,
        _SEVERITY,
        _EVENT_TYPE,
        Argument(
            "affected_symbols",
            Kind.SYMBOL,
            Message("Whom it is about."),
            many=True,
            flags=("--symbols", "--symbol", "--affected-symbols"),
            metavar="A,B",
            obvious=True,
        ),
        Argument(
            "entities",
            Kind.TEXT,
            Message("Other names, such as an index's."),
            many=True,
            metavar="A,B",
        ),
    ),
    tool=Tool(
        "Store a news article that you have read, or grade a stored headline by its url. The daily "
        "report shows mid and high severity."
    ),
)

GROUP = Group("news", Message("News"), (REFRESH, LIST, GRADE, INGEST_EVENT))
