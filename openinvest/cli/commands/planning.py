"""Targets, rebalancing and scenarios."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from openinvest.cli.call import Call
from openinvest.cli.flags import AnySymbol, AsOf
from openinvest.cli.registry import Task, command

Named = Annotated[str | None, Argument(metavar="[SYMBOL]", help="Short for --symbol.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show it, but write nothing.")]
Text = str | None


@command("strategy", Task.RISK, "strategy")
def strategy(call: Call) -> None:
    """Show your targets, tracked assets and insights."""
    from openinvest.services.planning.strategy import strategy

    call.show(strategy(call.workspace), "planning.strategy")


@command("set_allocations", Task.RISK, "set_allocations --cash 0.1 --target-pct VT=0.6")
def set_allocations(
    call: Call,
    stock: Annotated[Text, Option(metavar="SHARE", help="For all holdings: 0.8 or 80%.")] = None,
    cash: Annotated[Text, Option(metavar="SHARE", help="For cash. One implies the other.")] = None,
    target_pct: Annotated[
        list[str] | None,
        Option(metavar="SYMBOL=SHARE", help="Of total assets; none clears it. Repeat it."),
    ] = None,
    alert: Annotated[
        list[str] | None,
        Option(metavar="SYMBOL:RULE=VALUE", help="Such as VT:price_below=90. SYMBOL=none clears."),
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Set target weights and price alerts."""
    from openinvest.services.planning.strategy import set_allocations

    weights = dict(_pair(each, "--target-pct", "VT=0.6") for each in target_pct or ())
    alerts = _alerts(alert or [])
    change = set_allocations(
        call.workspace, stock=stock, cash=cash, target_pcts=weights, alerts=alerts, dry_run=dry_run
    )
    call.show(change, "planning.changed")


@command("track_asset", Task.RISK, "track_asset VT --target-pct 0.6 --alert-day-drop-pct 3")
def track_asset(
    call: Call,
    named: Named = None,
    symbol: AnySymbol = None,
    display_name: Annotated[Text, Option(metavar="TEXT", help="A name to show.")] = None,
    channel: Annotated[Text, Option(metavar="TEXT", help="Where you trade it.")] = None,
    target_pct: Annotated[Text, Option(metavar="SHARE", help="Of total assets: 0.3.")] = None,
    max_single_invest: Annotated[
        Text, Option(metavar="NUMBER", help="Warn above this per order, in the base currency.")
    ] = None,
    max_single_invest_cny: Annotated[Text, Option(metavar="NUMBER", help="Or in CNY.")] = None,
    price_offset_pct: Annotated[Text, Option(metavar="FRACTION", help="Dealer's markup.")] = None,
    sell_fee_pct: Annotated[Text, Option(metavar="FRACTION", help="Charged on a sale.")] = None,
    lot_size: Annotated[Text, Option(metavar="UNITS", help="The step it is dealt in.")] = None,
    alert_price_above: Annotated[Text, Option(metavar="PRICE", help="At or above.")] = None,
    alert_price_below: Annotated[Text, Option(metavar="PRICE", help="At or below.")] = None,
    alert_day_drop_pct: Annotated[Text, Option(metavar="PERCENT", help="A day's fall.")] = None,
    alert_day_rise_pct: Annotated[Text, Option(metavar="PERCENT", help="A day's rise.")] = None,
    alert_drawdown_from_cost_pct: Annotated[
        Text, Option(metavar="PERCENT", help="A fall below average cost.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Track a symbol, or change how it is tracked.

    Only the values given change, and the value `none` clears one.
    """
    from openinvest.services.planning.strategy import track_asset

    alerts = {
        "price_above": alert_price_above,
        "price_below": alert_price_below,
        "day_drop_pct": alert_day_drop_pct,
        "day_rise_pct": alert_day_rise_pct,
        "drawdown_from_cost_pct": alert_drawdown_from_cost_pct,
    }
    change = track_asset(
        call.workspace,
        _symbol(named, symbol),
        display_name=display_name,
        channel=channel,
        target_pct=target_pct,
        max_single_invest=max_single_invest,
        max_single_invest_cny=max_single_invest_cny,
        price_offset_pct=price_offset_pct,
        sell_fee_pct=sell_fee_pct,
        lot_size=lot_size,
        alerts={rule: line for rule, line in alerts.items() if line is not None},
        dry_run=dry_run,
    )
    call.show(change, "planning.changed")


@command("untrack_asset", Task.RISK, "untrack_asset VT")
def untrack_asset(
    call: Call, named: Named = None, symbol: AnySymbol = None, dry_run: DryRun = False
) -> None:
    """Stop tracking a symbol. What you hold stays."""
    from openinvest.services.planning.strategy import untrack_asset

    change = untrack_asset(call.workspace, _symbol(named, symbol), dry_run=dry_run)
    call.show(change, "planning.changed")


@command("rebalance_plan", Task.RISK, "rebalance_plan --mode cash_only --band-pct 3")
def rebalance_plan(
    call: Call,
    mode: Annotated[
        str, Option(metavar="hybrid|cash_only|sell_to_rebalance", help="When to sell.")
    ] = "hybrid",
    band_pct: Annotated[str, Option(metavar="POINTS", help="The drift to leave alone.")] = "5",
    as_of: AsOf = None,
) -> None:
    """List the trades that restore your targets."""
    from openinvest.services.planning.rebalance import rebalance_plan

    call.show(rebalance_plan(call.workspace, mode, band_pct, as_of=as_of), "planning.plan")


@command("what_if", Task.RISK, "what_if --symbol AAPL --pct -20")
def what_if(
    call: Call,
    symbol: AnySymbol = None,
    pct: Annotated[
        Text, Option(metavar="PERCENT", help="The move. Alone, it moves every holding.")
    ] = None,
    price: Annotated[Text, Option(metavar="NUMBER", help="The symbol's price instead.")] = None,
    currency: Annotated[
        Text, Option("--currency", "-c", metavar="CCY", help="A currency to move.")
    ] = None,
    rate: Annotated[Text, Option(metavar="NUMBER", help="Its rate in the base currency.")] = None,
    replay: Annotated[
        Text, Option(metavar="FROM..TO", help="Put today's holdings through a past period.")
    ] = None,
    gold_price: Annotated[Text, Option(metavar="NUMBER", help="GC=F, in CNY a gram.")] = None,
    gold_pct: Annotated[Text, Option(metavar="PERCENT", help="GC=F's move.")] = None,
    ndq_price: Annotated[Text, Option(metavar="NUMBER", help="NDQ.AX's price.")] = None,
    ndq_pct: Annotated[Text, Option(metavar="PERCENT", help="NDQ.AX's move.")] = None,
    audcny: Annotated[Text, Option(metavar="NUMBER", help="CNY per AUD.")] = None,
    as_of: AsOf = None,
) -> None:
    """Value the account if a price or currency moved."""
    from openinvest.services.planning.what_if import Scenario, what_if

    scenario = Scenario(
        symbol=symbol,
        pct=pct,
        price=price,
        currency=currency,
        rate=rate,
        gold_price=gold_price,
        gold_pct=gold_pct,
        ndq_price=ndq_price,
        ndq_pct=ndq_pct,
        audcny=audcny,
    )
    if replay is None:
        call.show(what_if(call.workspace, scenario, as_of), "planning.scenario")
        return
    if scenario != Scenario():
        raise BadParameter("--replay takes no other move")
    from openinvest.services.planning.what_if_replay import what_if_replay

    call.show(what_if_replay(call.workspace, replay, as_of), "planning.replayed")


@command("correlate", Task.RISK, "correlate --symbols SPY,TLT,GLD --period 1y")
def correlate(
    call: Call,
    named: Annotated[list[str] | None, Argument(metavar="[SYMBOL]...")] = None,
    symbols: Annotated[Text, Option(metavar="A,B,...", help="Default: your holdings.")] = None,
    period: Annotated[str, Option(metavar="SPAN", help="Such as 3mo, 1y, ytd or max.")] = "6mo",
    as_of: AsOf = None,
) -> None:
    """Show how symbols have moved together."""
    from openinvest.services.planning.correlate import correlate

    result = correlate(call.workspace, [*(named or ()), symbols or ""], period, as_of=as_of)
    call.show(result, "planning.correlations")


def _symbol(named: str | None, flagged: str | None) -> str:
    if (named is None) == (flagged is None):
        raise BadParameter("give one symbol", param_hint="'--symbol'")
    return named or flagged or ""


def _pair(text: str, flag: str, example: str) -> tuple[str, str]:
    """Split at the last `=`, since a symbol may hold one: GC=F=0.1."""
    name, _, value = text.rpartition("=")
    if not name.strip() or not value.strip():
        raise BadParameter(f"{text[:40]!r} is not like {example}", param_hint=f"'{flag}'")
    return name.strip(), value.strip()


def _alerts(given: list[str]) -> dict[str, dict[str, str] | None]:
    """Lines by symbol. The digits in FUND:110020 are not a rule."""
    found: dict[str, dict[str, str] | None] = {}
    for text in given:
        name, value = _pair(text, "--alert", "VT:price_below=90")
        symbol, _, rule = name.rpartition(":")
        if symbol and not rule.isdigit():
            found[symbol] = (found.get(symbol) or {}) | {rule: value}
        elif value.lower() == "none":
            found[name] = None
        else:
            raise BadParameter(f"{text[:40]!r} names no rule", param_hint="'--alert'")
    return found
