"""The risk gate's verdict, drawn for a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from openinvest.cli.tables import money, percent, quantity, table, text
from openinvest.risk.result import RiskResult, Suggestion
from openinvest.risk.rules import Decision

_STYLES = {"pass": "green", "warn": "yellow", "restrict": "bold red", "block": "bold red"}


def verdict(console: Console, risk: RiskResult) -> None:
    """The decision, why, and the way out if there is one."""
    heading = text("Risk gate: ", "bold") + graded(risk.decision)
    console.print(heading + text(f"  (trace {risk.trace_id})", "dim"))
    if risk.findings:
        console.print(_findings(risk))
    for action in risk.recommended_actions:
        _suggestion(console, action, risk)


def _findings(risk: RiskResult) -> Table:
    """Rules that had no data share one line."""
    drawn = Table.grid(padding=(0, 2))
    drawn.add_column(no_wrap=True)
    drawn.add_column(overflow="fold")
    unchecked = [f for f in risk.findings if f.value is None and f.limit is not None]
    for finding in risk.findings:
        if finding not in unchecked:
            said = text(finding.message) + text(f" [{finding.rule_id}]", "dim")
            drawn.add_row(text(f"  {finding.severity}", _STYLES[finding.severity]), said)
    if unchecked:
        names = ", ".join(dict.fromkeys(finding.rule_id for finding in unchecked))
        drawn.add_row(text("  warn", _STYLES[Decision.WARN]), text(f"No data to check {names}."))
    return drawn


def _suggestion(console: Console, action: Suggestion, risk: RiskResult) -> None:
    if action.action != "rebalance":
        console.print(text(action.summary, "bold"))
        return
    trades = {trade.symbol: trade for trade in action.trades}
    now = risk.metrics.current.weights
    asked = risk.metrics.proposed.weights
    rows = []
    for symbol in {**asked, **action.target_weights, **now}:
        shares = (share(each.get(symbol, 0)) for each in (now, asked, action.target_weights))
        trade = trades.get(symbol)
        order = f"{trade.side} {quantity(trade.units) if trade.units else ''}" if trade else ""
        rows.append((symbol, *shares, order, money(trade.value) if trade else ""))
    console.print()
    console.print(text(f"{action.summary} Rechecked: {action.decision}.", "bold"))
    headings = ["Symbol", ">Now", ">Asked", ">Suggested", "Trade", f">{risk.case.base}"]
    console.print(table("", headings, rows))


def graded(state: str) -> Text:
    """A decision, or a limit's state, in its colour."""
    return text(state.replace("_", " "), _STYLES.get(state, "dim"))


def share(fraction: float | None) -> str:
    return percent(None if fraction is None else fraction * 100, 1)
