"""Checking proposals, and the limits that they are checked against."""

from msgspec.structs import replace

from openinvest.model.messages import Flag, Message
from openinvest.operations.argument import Argument, Door, Kind, Means, Place
from openinvest.operations.declared import shared
from openinvest.operations.declared.trading import PURCHASE
from openinvest.operations.operation import Effect, Form, Group, Operation, Paging, Tool

_PROFILE = Argument(
    "profile",
    Kind.TEXT,
    Message("A profile of rules.yaml. Default: the one in force."),
    metavar="NAME",
    left_out={Door.MCP: Message("An agent is held to the profile that the user chose.")},
)
_BOOKS_NOTHING = ("note", "account", "idempotency_key", "dry_run")

CHECK = Operation(
    "check",
    Effect.LOGS,
    Message("Ask the risk gate about a buy or a set of weights."),
    details=Message("Nothing is booked."),
    example="check AAPL 10 210",
    service="recording.trading.check_buy",
    view="risk_reports.checked_buy",
    arguments=(
        *PURCHASE,
        Argument(
            "targets",
            Kind.WEIGHTS,
            Message("Check these weights, not a buy. CASH is one."),
            flags=("--target",),
        ),
        Argument(
            "delta",
            Kind.SWITCH,
            Message("Add the targets to the current weights."),
            to="mode",
            means=Means("delta"),
        ),
        replace(_PROFILE, to="context.policy_profile"),
        Argument(
            "intent",
            Kind.TEXT,
            Message("Check the weights in a JSON or YAML file."),
            metavar="FILE",
            to="path",
            left_out={Door.MCP: Message("An agent reads no file but a broker's export.")},
        ),
        Argument(
            "review",
            Kind.SWITCH,
            Message("Add macro series, and the user's model on news and policies."),
            to="with_review",
        ),
        *shared.WRITE_OPTIONS,
    ),
    forms=(
        Form(
            "targets",
            "limits.checking.check_weights",
            "risk_reports.checked_weights",
            renames={"trade_date": "day"},
            ignores=_BOOKS_NOTHING,
        ),
        Form(
            "intent",
            "limits.checking.check_intent_file",
            "risk_reports.checked_weights",
            ignores=_BOOKS_NOTHING,
        ),
    ),
    usage=Message(
        "Give {symbol}, {units} and {price} for a buy, or else weights by {targets}, but not both.",
        symbol=Flag("symbol"),
        units=Flag("units"),
        price=Flag("price"),
        targets=Flag("target"),
    ),
    online=True,
    tool=Tool(
        "Ask the risk gate about a buy (symbol, units, price) or about weights (targets, such as "
        '{"SPY":0.6,"CASH":0.4}). Books nothing.'
    ),
)

STATUS = Operation(
    "risk status",
    Effect.READS,
    Message("Show the portfolio against each limit, with headroom."),
    example="risk status",
    service="limits.standing.risk_status",
    view="risk_reports.status",
    arguments=(shared.AS_OF, _PROFILE),
    online=True,
    tool=Tool(
        "The portfolio against each of the user's limits, with headroom. Weights are fractions.",
        paging=Paging(("limits",)),
    ),
    route="risk",
)

EXPLAIN = Operation(
    "risk explain",
    Effect.READS,
    Message("Show a past check, and work out its decision again."),
    example="risk explain r3f9a",
    service="limits.explaining.explain",
    view="risk_reports.explanation",
    arguments=(
        Argument(
            "trace_id",
            Kind.TEXT,
            Message("A trace id, its start, or a buy's id. Default: the last check."),
            place=Place.POSITION,
            metavar="ID",
        ),
    ),
    failed=lambda result: not (result.reproduced and result.intact),
    tool=Tool("A past check in full, with its metrics and analyses."),
)

CALIBRATE = Operation(
    "risk calibrate",
    Effect.CHANGES,
    Message("Propose limits from random portfolios of stored symbols."),
    example="risk calibrate --n 8 --samples 5000",
    service="limits.calibrating.calibrate_rules",
    view="risk_reports.calibration",
    arguments=(
        replace(shared.AS_OF, help=Message("Use prices up to this day.")),
        Argument(
            "n",
            Kind.COUNT,
            Message("Holdings in each random portfolio."),
            default=5,
            flags=("--n", "-n"),
        ),
        Argument("samples", Kind.COUNT, Message("Random portfolios in each window."), default=5000),
        Argument("seed", Kind.COUNT, Message("The same seed gives the same limits."), default=0),
        Argument(
            "symbols",
            Kind.SYMBOL,
            Message("Draw from these only. Default: all stored."),
            many=True,
            flags=("--symbol",),
        ),
        Argument(
            "max_drift",
            Kind.FRACTION,
            Message("How far a limit may move, as a fraction."),
            default=0.25,
        ),
        Argument("write", Kind.SWITCH, Message("Save the new limits in rules.yaml.")),
        Argument("macro", Kind.SWITCH, Message("Set the thresholds of macro_series.yaml instead.")),
    ),
    forms=(Form("macro", "pricing.macro.calibrate_macro", "agents.macro_calibration"),),
)

DISCIPLINE = Operation(
    "discipline",
    Effect.READS,
    Message("Show how refused and overridden buys have done since."),
    example="discipline",
    service="limits.discipline.discipline",
    view="risk_reports.discipline",
    arguments=(shared.AS_OF,),
    tool=Tool(
        "What the buys that were refused or overridden have earned or lost since.",
        paging=Paging(("trades",)),
    ),
)

MACRO = Operation(
    "macro",
    Effect.READS,
    Message("Show each macro series' change against its thresholds."),
    example="macro --refresh",
    service="pricing.macro.macro_status",
    view="agents.macro",
    arguments=(
        shared.AS_OF,
        Argument("refresh", Kind.SWITCH, Message("Fetch every series, however fresh.")),
    ),
    online=True,
)

GROUP = Group(
    "risk",
    Message("The risk gate and its limits"),
    (CHECK, STATUS, EXPLAIN, CALIBRATE, DISCIPLINE, MACRO),
)
