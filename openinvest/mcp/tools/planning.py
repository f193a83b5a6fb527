"""Targets, rebalancing and scenarios."""

from dataclasses import replace
from typing import Literal

from openinvest.mcp.arguments import Number
from openinvest.mcp.registry import Call, Effect, tool
from openinvest.model.errors import InvestError
from openinvest.services.planning import correlate as correlating
from openinvest.services.planning import rebalance, strategy_edits
from openinvest.services.planning import strategy as targets
from openinvest.services.planning import what_if as scenarios
from openinvest.services.planning.strategy_edits import StrategyChange
from openinvest.services.planning.what_if_replay import Replayed, what_if_replay

_MATRIX_SYMBOLS = 12


@tool(Effect.READS)
def strategy(call: Call) -> targets.StrategyReport:
    """The user's target weights, tracked assets, alerts and own words on strategy."""
    return targets.strategy(call.workspace, for_agent=True)


@tool(Effect.CHANGES)
def set_allocations(
    call: Call,
    target_allocation_stock: Number | None = None,
    target_allocation_cash: Number | None = None,
    target_pcts: dict[str, Number | None] | None = None,
    alerts: dict[str, dict[str, Number | None] | None] | None = None,
    dry_run: bool = False,
) -> StrategyChange:
    """Set targets, as fractions of total assets, and alerts such as {"VT":{"price_below":90}}.
    "none" clears a value."""
    return strategy_edits.set_allocations(
        call.workspace,
        stock=target_allocation_stock,
        cash=target_allocation_cash,
        target_pcts=target_pcts,
        alerts=alerts,
        dry_run=dry_run,
    )


@tool(Effect.CHANGES)
def track_asset(
    call: Call,
    symbol: str,
    display_name: str | None = None,
    channel: str | None = None,
    target_pct: Number | None = None,
    max_single_invest: Number | None = None,
    max_single_invest_cny: Number | None = None,
    price_offset_pct: Number | None = None,
    sell_fee_pct: Number | None = None,
    alert_price_above: Number | None = None,
    alert_price_below: Number | None = None,
    alert_day_drop_pct: Number | None = None,
    alert_day_rise_pct: Number | None = None,
    alert_drawdown_from_cost_pct: Number | None = None,
) -> StrategyChange:
    """Track a symbol, or change the values given; "none" clears one. Alerts are in percent, and
    the other _pct values are fractions."""
    alerts = {
        "price_above": alert_price_above,
        "price_below": alert_price_below,
        "day_drop_pct": alert_day_drop_pct,
        "day_rise_pct": alert_day_rise_pct,
        "drawdown_from_cost_pct": alert_drawdown_from_cost_pct,
    }
    return strategy_edits.track_asset(
        call.workspace,
        symbol,
        display_name=display_name,
        channel=channel,
        target_pct=target_pct,
        max_single_invest=max_single_invest,
        max_single_invest_cny=max_single_invest_cny,
        price_offset_pct=price_offset_pct,
        sell_fee_pct=sell_fee_pct,
        alerts={rule: line for rule, line in alerts.items() if line is not None},
    )


@tool(Effect.CHANGES)
def untrack_asset(call: Call, symbol: str) -> StrategyChange:
    """Drop a symbol's target and alerts. What is held stays."""
    return strategy_edits.untrack_asset(call.workspace, symbol)


@tool(Effect.READS, online=True, paged=("rows", "unmanaged"))
def rebalance_plan(
    call: Call,
    mode: Literal["hybrid", "cash_only", "sell_to_rebalance"] = "hybrid",
    band_pct: Number = "5",
) -> rebalance.RebalancePlan:
    """The trades that would restore the targets, each checked by the risk gate. Books nothing."""
    return rebalance.rebalance_plan(call.workspace, mode, band_pct)


@tool(Effect.READS, online=True)
def what_if(
    call: Call,
    symbol: str | None = None,
    pct: Number | None = None,
    price: Number | None = None,
    currency: str | None = None,
    replay: str | None = None,
) -> scenarios.WhatIf | Replayed:
    """Value the account if a symbol, a currency or else every holding moved by pct percent, or a
    symbol to a price. Or `replay` a past period, such as "2020-02-19..2020-03-23"."""
    scenario = scenarios.Scenario(symbol=symbol, pct=pct, price=price, currency=currency)
    if replay is None:
        return scenarios.what_if(call.workspace, scenario)
    if scenario != scenarios.Scenario():
        raise InvestError("a replay takes no other move", "Give `replay` alone.")
    return what_if_replay(call.workspace, replay)


@tool(Effect.READS, online=True, paged=("pairs",))
def correlate(
    call: Call, symbols: list[str] | None = None, period: str = "6mo"
) -> correlating.Correlations:
    """How symbols, by default the holdings, have moved together."""
    found = correlating.correlate(call.workspace, symbols, period)
    if len(found.symbols) > _MATRIX_SYMBOLS:
        return replace(found, correlation_matrix={})
    return found
