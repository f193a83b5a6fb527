"""Targets, plans and scenarios, drawn for a terminal."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from rich.console import Console

from openinvest.cli.tables import change, money, pairs, percent, quantity, table, text

if TYPE_CHECKING:
    from openinvest.services.planning.correlate import Correlations
    from openinvest.services.planning.rebalance import RebalancePlan
    from openinvest.services.planning.strategy import StrategyReport
    from openinvest.services.planning.strategy_edits import StrategyChange
    from openinvest.services.planning.what_if import WhatIf
    from openinvest.services.planning.what_if_replay import Replayed

_MATRIX_SYMBOLS = 6
_PAIRS = 15


def strategy(console: Console, result: "StrategyReport") -> None:
    found = result.strategy
    split = (found.get("target_allocation_stock"), found.get("target_allocation_cash"))
    _targets(console, *split, found.get("target_assets") or [])
    if cap := _cap(found):
        console.print(pairs([("Cap per order", cap)]))
    if result.text:
        console.print()
        console.print(text(result.text))
    if result.long_term_insights:
        console.print()
        console.print(
            table("", ["Insight"], [[each["title"]] for each in result.long_term_insights])
        )


def changed(console: Console, result: "StrategyChange") -> None:
    console.print(
        text(("Dry run: " if result.dry_run else "strategy.md: ") + result.message, "bold")
    )
    split = (result.target_allocation_stock, result.target_allocation_cash)
    _targets(console, *split, result.target_assets)


def plan(console: Console, result: "RebalancePlan") -> None:
    base = result.base_currency
    totals = result.totals
    title = f"{result.mode}, band {result.band_pct} points, on {money(result.total_value)} {base}"
    rows = [
        (
            row.symbol,
            *(percent(each, 1) for each in (row.current_pct, row.target_pct, row.after_pct)),
            f"{row.action.lower()} {quantity(row.units)}" if row.units else "",
            money(row.amount) if row.units else "",
            row.risk_decision or "",
        )
        for row in result.rows
    ]
    shares = (totals.cash_before / result.total_value * 100, totals.target_cash_pct)
    rows.append(("Cash", *(percent(each, 1) for each in (*shares, totals.cash_after_pct))))
    headings = ["Symbol", ">Now", ">Target", ">After", "Trade", f">{base}", "Gate"]
    console.print(table(title, headings, rows))
    notes = [(row.symbol, " ".join([row.reason, *row.risk_findings])) for row in result.rows]
    if result.unmanaged:
        notes.append(("No target", ", ".join(each.symbol for each in result.unmanaged)))
    console.print()
    console.print(pairs(notes))
    console.print()
    console.print(text("Once traded, record in this order:" if result.commands else "No trades."))
    for line in result.commands:
        console.print(text(f"  {line}"), soft_wrap=True)
    console.print(text(result.note, "dim"))


def scenario(console: Console, result: "WhatIf") -> None:
    _values(console, f"If {result.scenario}", result)


def replayed(console: Console, result: "Replayed") -> None:
    _values(console, f"Today's holdings from {result.start} to {result.end}", result)
    fall = result.max_drawdown
    worst = result.worst_day
    benchmark = result.benchmark
    rows = []
    if fall["peak"]:
        rows.append(("Deepest fall", f"{percent(fall['pct'])}, {fall['peak']} to {fall['trough']}"))
    if worst:
        rows.append(("Worst day", f"{percent(worst['pct'])} on {worst['date']}"))
    if benchmark:
        rows.append((f"Benchmark {benchmark['symbol']}", percent(benchmark["return_pct"])))
    if result.not_replayed:
        rows.append(("Replayed", f"{percent(result.replayed_pct)} of the account"))
    console.print()
    console.print(pairs(rows))


def correlations(console: Console, result: "Correlations") -> None:
    title = (
        f"Correlation of total returns in {result.base_currency}, {result.start} to {result.end}"
    )
    console.print(text(title, "bold"))
    if len(result.symbols) <= _MATRIX_SYMBOLS:
        rows = [
            (symbol, *map(money, row.values()), percent(result.volatility_pct[symbol], 1))
            for symbol, row in result.correlation_matrix.items()
        ]
        console.print(table("", ["", *(f">{s}" for s in result.symbols), ">Volatility"], rows))
        console.print()
    listed = [
        (each.a, each.b, money(each.correlation), money(each.weekly_correlation), each.days)
        for each in result.pairs[:_PAIRS]
    ]
    console.print(table("", ["Most alike", "", ">Daily", ">Weekly", ">Days"], listed))
    if len(result.pairs) > _PAIRS:
        console.print(text(f"And {len(result.pairs) - _PAIRS} more pairs: see --json.", "dim"))


def _values(console: Console, title: str, result: "WhatIf | Replayed") -> None:
    parts = result.breakdown | {f"{code} cash": each for code, each in result.cash.items()}
    figures = [(name, f["cur_value"], f["scenario_value"], f["delta"]) for name, f in parts.items()]
    figures.append(("Total", result.current_total, result.scenario_total, result.delta))
    rows = [
        (
            name,
            money(now),
            money(then),
            change(delta),
            change(delta / now * 100, "%") if now else "",
        )
        if not parts.get(name, {}).get("unavailable")
        else (name, money(now), None, None, None)
        for name, now, then, delta in figures
    ]
    base = result.base_currency
    console.print(table(title, ["", f">Now, {base}", ">Then", ">Change", ">"], rows))


def _targets(
    console: Console, stock: Decimal | None, cash: Decimal | None, assets: Sequence[dict[str, Any]]
) -> None:
    console.print(pairs([("Holdings", _share(stock)), ("Cash", _share(cash))]))
    rows = [
        (
            each["symbol"],
            each.get("display_name") or "",
            _share(each.get("target_pct")),
            _cap(each),
            ", ".join(f"{rule} {line}" for rule, line in (each.get("alerts") or {}).items()),
        )
        for each in assets
    ]
    if rows:
        console.print()
        console.print(table("", ["Symbol", "Name", ">Target", ">Cap per order", "Alerts"], rows))


def _share(fraction: Decimal | None) -> str:
    return percent(None if fraction is None else fraction * 100, 1)


def _cap(source: Mapping[str, Any]) -> str:
    own = source.get("max_single_invest")
    old = source.get("max_single_invest_cny")
    if own:
        return money(own, 0)
    if old and own is None:
        return f"{money(old, 0)} CNY"
    return ""
