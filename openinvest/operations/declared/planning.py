"""Targets, rebalancing and scenarios."""

from msgspec.structs import replace

from openinvest.model.messages import Flag, Message
from openinvest.operations.argument import Argument, Door, Kind, Place
from openinvest.operations.declared import shared
from openinvest.operations.declared.ahead import plans
from openinvest.operations.declared.ahead.rebalancing import REBALANCE_PLAN, RECURRING_FILL
from openinvest.operations.operation import Effect, Form, Group, Operation, Paging, Tool

_SYMBOL = replace(shared.SYMBOL, place=Place.EITHER)
_BY = Argument("by", Kind.TEXT, Message("Such as region."), default="class", metavar="DIMENSION")
_USERS_OWN = {Door.MCP: Message("It is the user's to set, at the command line.")}


def _alert(rule: str, help: str, metavar: str) -> Argument:
    """Declare the line of one alert rule."""
    return Argument(
        f"alert_{rule}", Kind.NUMBER, help, metavar=metavar, to=f"alerts.{rule}", obvious=True
    )


def _shorthand(name: str, help: str) -> Argument:
    """Declare one of 0.67's flags for moving a particular symbol or currency."""
    reason = Message("It is 0.67's shorthand for what the other arguments can say.")
    return Argument(name, Kind.NUMBER, help, left_out={Door.MCP: reason})


STRATEGY = Operation(
    "strategy",
    Effect.READS,
    Message("Show your goal, targets, tracked assets and insights."),
    example="strategy",
    service="planning.strategy.strategy",
    view="targets.strategy.strategy",
    tool=Tool("The user's goal, target weights, tracked assets, alerts and own words on strategy."),
)

ALLOCATION = Operation(
    "allocation",
    Effect.READS,
    Message("Show your asset classes against their targets."),
    example="allocation --by class",
    service="planning.allocation.allocation",
    view="targets.classes.allocation",
    arguments=(_BY, shared.AS_OF, *shared.SCOPE),
    online=True,
    tool=Tool("Each asset class's value, weight, target and drift."),
    route="allocation",
)

CLASSIFY = Operation(
    "classify",
    Effect.CHANGES,
    Message("Put a symbol in an asset class, region or the like."),
    details=Message("With no name it shows the symbol's classes. The name `none` clears yours."),
    example="classify VT US=0.6 Other=0.4 --by region",
    service="planning.classifying.classify",
    view="targets.classes.classified",
    arguments=(
        shared.SYMBOL_IN_PLACE,
        Argument(
            "names",
            Kind.TEXT,
            Message("One name, or several as NAME=FRACTION."),
            many=True,
            place=Place.POSITION,
            metavar="NAME",
        ),
        _BY,
        shared.DRY_RUN,
    ),
)

SET_GOAL = Operation(
    "set_goal",
    Effect.CHANGES,
    Message("Set an amount to have by a date."),
    details=Message("Only the values given change. The amount `none` clears the goal."),
    example="set_goal 500000 2045-12-31 --return 5%",
    service="planning.goals.set_goal",
    view="targets.strategy.goal_changed",
    arguments=(
        replace(shared.AMOUNT, required=False, place=Place.EITHER),
        Argument("date", Kind.DATE, Message("By when."), place=Place.EITHER, to="by_date"),
        Argument(
            "yearly_return",
            Kind.NUMBER,
            Message("To assume for a year: 0.05 or 5%."),
            flags=("--return",),
            metavar="SHARE",
        ),
        replace(shared.ANY_CURRENCY, help=Message("At first, the base currency.")),
        shared.DRY_RUN,
    ),
)

SET_ALLOCATIONS = Operation(
    "set_allocations",
    Effect.CHANGES,
    Message("Set target weights and price alerts."),
    example="set_allocations --cash 0.1 --target-pct VT=0.6",
    service="planning.strategy_edits.set_allocations",
    view="targets.strategy.changed",
    arguments=(
        Argument(
            "target_allocation_stock",
            Kind.NUMBER,
            Message("For all holdings: 0.8 or 80%."),
            flags=("--stock",),
            metavar="SHARE",
            to="stock",
        ),
        Argument(
            "target_allocation_cash",
            Kind.NUMBER,
            Message("For cash. One implies the other."),
            flags=("--cash",),
            metavar="SHARE",
            to="cash",
        ),
        Argument(
            "target_pcts",
            Kind.TARGETS,
            Message("Of total assets; none clears it."),
            flags=("--target-pct",),
            obvious=True,
        ),
        Argument(
            "alerts",
            Kind.ALERTS,
            Message("Such as VT:price_below=90. SYMBOL=none clears."),
            flags=("--alert",),
            obvious=True,
        ),
        shared.DRY_RUN,
        Argument(
            "classes",
            Kind.CLASS_TARGETS,
            Message("A class's target: Shares=0.8."),
            flags=("--class",),
            metavar="NAME=SHARE",
            obvious=True,
        ),
        replace(_BY, help=Message("What those classes are of."), left_out=_USERS_OWN),
        Argument(
            "band_pct",
            Kind.NUMBER,
            Message("The drift to leave alone. At first, 5."),
            metavar="POINTS",
            left_out=_USERS_OWN,
        ),
    ),
    tool=Tool(
        'Set targets, as fractions of total assets, and alerts such as {"VT":{"price_below":90}}. '
        '"none" clears a value.'
    ),
)

TRACK_ASSET = Operation(
    "track_asset",
    Effect.CHANGES,
    Message("Track a symbol, or change how it is tracked."),
    details=Message("Only the values given change, and the value `none` clears one."),
    example="track_asset VT --target-pct 0.6 --alert-day-drop-pct 3",
    service="planning.strategy_edits.track_asset",
    view="targets.strategy.changed",
    arguments=(
        _SYMBOL,
        Argument("display_name", Kind.TEXT, Message("A name to show."), obvious=True),
        Argument("channel", Kind.TEXT, Message("Where you trade it.")),
        Argument("target_pct", Kind.NUMBER, Message("Of total assets: 0.3."), metavar="SHARE"),
        Argument(
            "max_single_invest",
            Kind.NUMBER,
            Message("Warn above this per order, in the base currency."),
        ),
        Argument("max_single_invest_cny", Kind.NUMBER, Message("Or in CNY."), obvious=True),
        Argument("price_offset_pct", Kind.NUMBER, Message("Dealer's markup."), metavar="FRACTION"),
        Argument(
            "sell_fee_pct",
            Kind.NUMBER,
            Message("Charged on a sale."),
            metavar="FRACTION",
            obvious=True,
        ),
        Argument("lot_size", Kind.NUMBER, Message("The step it is dealt in."), metavar="UNITS"),
        _alert("price_above", Message("At or above."), "PRICE"),
        _alert("price_below", Message("At or below."), "PRICE"),
        _alert("day_drop_pct", Message("A day's fall."), "PERCENT"),
        _alert("day_rise_pct", Message("A day's rise."), "PERCENT"),
        _alert("drawdown_from_cost_pct", Message("A fall below average cost."), "PERCENT"),
        shared.DRY_RUN,
        Argument("watch", Kind.SWITCH, Message("Also show it in status, unowned.")),
    ),
    tool=Tool(
        'Track a symbol, or change the values given; "none" clears one. Alerts are in percent, and '
        "the other _pct values are fractions."
    ),
)

UNTRACK_ASSET = Operation(
    "untrack_asset",
    Effect.CHANGES,
    Message("Stop tracking a symbol. What you hold stays."),
    example="untrack_asset VT",
    service="planning.strategy_edits.untrack_asset",
    view="targets.strategy.changed",
    arguments=(_SYMBOL, shared.DRY_RUN),
    tool=Tool("Drop a symbol's target and alerts. What is held stays."),
)

WHAT_IF = Operation(
    "what_if",
    Effect.READS,
    Message("Value the account if a price or currency moved."),
    example="what_if --symbol AAPL --pct -20",
    service="planning.what_if.what_if",
    view="planning.scenario",
    arguments=(
        shared.ANY_SYMBOL,
        Argument(
            "pct",
            Kind.NUMBER,
            Message("The move in percent. Alone, it moves every holding."),
            metavar="PERCENT",
        ),
        Argument("price", Kind.NUMBER, Message("The symbol's price instead.")),
        replace(shared.ANY_CURRENCY, help=Message("A currency to move."), obvious=False),
        Argument("rate", Kind.NUMBER, Message("That currency's rate in the base currency.")),
        Argument(
            "replay",
            Kind.TEXT,
            Message("Put today's holdings through a past period."),
            metavar="FROM..TO",
            to="period",
            obvious=True,
        ),
        _shorthand("gold_price", Message("GC=F, in CNY a gram.")),
        _shorthand("gold_pct", Message("GC=F's move.")),
        _shorthand("ndq_price", Message("NDQ.AX's price.")),
        _shorthand("ndq_pct", Message("NDQ.AX's move.")),
        _shorthand("audcny", Message("CNY per AUD.")),
        shared.AS_OF,
        *shared.SCOPE,
    ),
    forms=(Form("replay", "planning.what_if_replay.what_if_replay", "planning.replayed"),),
    usage=Message("A replay takes no other move. Give {flag} alone.", flag=Flag("replay")),
    online=True,
    tool=Tool(
        "Value the account if a symbol, a currency or every holding moved. Or `replay` a past "
        'period, such as "2020-02-19..2020-03-23".'
    ),
)

CORRELATE = Operation(
    "correlate",
    Effect.READS,
    Message("Show how symbols have moved together."),
    example="correlate --symbols SPY,TLT,GLD --period 1y",
    service="planning.correlate.correlate",
    view="planning.correlations",
    arguments=(
        replace(
            shared.SYMBOLS, help=Message("Default: your holdings."), place=Place.EITHER, commas=True
        ),
        Argument(
            "period",
            Kind.TEXT,
            Message("Such as 3mo, 1y, ytd or max."),
            default="6mo",
            metavar="SPAN",
        ),
        shared.AS_OF,
    ),
    online=True,
    tool=Tool(
        "How symbols, by default the holdings, have moved together.", paging=Paging(("pairs",))
    ),
)

GROUP = Group(
    "plan",
    Message("Targets, rebalancing and scenarios"),
    (
        STRATEGY,
        ALLOCATION,
        CLASSIFY,
        SET_ALLOCATIONS,
        SET_GOAL,
        TRACK_ASSET,
        UNTRACK_ASSET,
        REBALANCE_PLAN,
        *plans.OPERATIONS,
        RECURRING_FILL,
        WHAT_IF,
        CORRELATE,
    ),
)
