"""What the user should look at: one check for each kind of thing."""

from collections.abc import Callable, Iterator
from datetime import date

from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.activity import Action
from openinvest.model.money import ZERO, cash_text, rounded
from openinvest.risk.headroom import Standing
from openinvest.risk.rules import RULES
from openinvest.services.books.data_gaps import INCOMPLETE, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.records import ListedJudgment, list_judgments
from openinvest.services.judgments.review import review_judgments
from openinvest.services.limits.standing import risk_status_of
from openinvest.services.planning.rebalance_drift import drift_of
from openinvest.services.recording.income_suggest import missing_income
from openinvest.services.report.alerts import price_alerts
from openinvest.services.report.content import Attention

DUE_WITHIN_DAYS = 7
_DIVIDENDS_NAMED = 3
Check = Callable[[Workspace, Portfolio], Iterator[Attention]]


def _limits(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    status = risk_status_of(workspace, portfolio)
    for state in ("restrict", "warn"):
        for each in (limit for limit in status.limits if limit.state == state):
            level = each.restrict if state == "restrict" else each.warn
            subject = f" ({each.subject})" if each.subject else ""
            label = each.label[0].upper() + each.label[1:]
            message = f"{label}{subject} is {_figure(each, each.value)}"
            message += f", past the {state} level of {_figure(each, level)}"
            yield Attention("limit", message, symbol=each.subject, urgent=state == "restrict")
    for symbol in status.blocklisted:
        yield Attention("limit", f"{symbol} is held, and is on your blocklist", symbol=symbol)
    if unknown := [each.label for each in status.limits if each.state == "no_data"]:
        yield Attention("data", f"Not checked, for lack of data: {'; '.join(unknown)}")


def _figure(limit: Standing, value: float | None) -> str:
    unit = RULES[limit.rule_id].unit
    if value is None or unit == "share":
        if value is None:
            return "unknown"
        return f"{rounded(value * 100, 1)}%"
    shown = f"{value:,.0f}" if unit in ("money", "bps") else f"{value:.3g}"
    if unit == "bps":
        return f"{shown} bps"
    return shown


def _drift(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    drift = drift_of(workspace, portfolio)
    shares = [
        (row.symbol, row.current_pct, row.target_pct) for row in drift.rows if row.outside_band
    ]
    cash = drift.cash_pct
    target = drift.target_cash_pct
    if cash is not None and target is not None and abs(cash - target) > drift.band_pct:
        shares.append(("", cash, target))
    for symbol, share, aim in shares:
        message = f"{symbol or 'Cash'} is {share}% of the account, against a target of {aim}%"
        yield Attention("drift", message, symbol=symbol or None)
    yield from (Attention("data", each.message, each.hint) for each in drift.problems)


def _judgments(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    """Recent ones settled since yesterday, and the open ones as a review would find them now."""
    settled = list_judgments(workspace, stage="settled")
    found = [
        each
        for each in settled.judgments
        if each.reviewed_at and 0 <= (portfolio.day - each.reviewed_at.date()).days <= 1
        if (portfolio.day - each.judgment.horizon).days <= DUE_WITHIN_DAYS
    ]
    found += review_judgments(workspace, dry_run=True).judgments if portfolio.is_today else []
    for each in found:
        if message := judgment_news(each, portfolio.day):
            hint = f"See `openinvest judgment show {each.judgment.judgment_id}`."
            yield Attention(
                "judgment", message, hint, each.judgment.symbol, each.state == "triggered"
            )
    yield from (Attention("data", each.message, each.hint) for each in settled.problems)


def judgment_news(listed: ListedJudgment, day: date) -> str:
    """What became of a judgment, or nothing. Agents read reports, so no score is given."""
    judgment = listed.judgment
    call = f"The {judgment.rating} call on {judgment.symbol} of {judgment.day}"
    if listed.state == "triggered":
        return f"{call} has triggered its rule"
    if judgment.horizon <= day:
        return f"{call} reached its horizon on {judgment.horizon}"
    if (judgment.horizon - day).days <= DUE_WITHIN_DAYS:
        return f"{call} is due on {judgment.horizon}"
    if listed.verification_status in ("pending", "blocked"):
        return f"{call} cannot be checked by arithmetic, and needs your look"
    return ""


def _alerts(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    for each in price_alerts(portfolio, load_strategy(workspace.home.strategy)):
        if each.message:
            breached = bool(each.alert.breached)
            yield Attention("alert", each.message, symbol=each.symbol, urgent=breached)


def _fund_orders(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    for order in portfolio.state.pending_fund_orders():
        due = str(order.details.get("expected_confirm_date") or "")
        late = bool(due) and due < str(portfolio.day)
        message = f"An order of {cash_text(order.amount, order.currency)} for {order.symbol} "
        message += f"was due to be confirmed on {due}" if late else "is waiting"
        message += f", to be confirmed on {due}" if due and not late else ""
        hint = (
            f"Run `openinvest confirm_fund_order --order-id {order.order_id[:8]}`." if late else ""
        )
        yield Attention("fund_order", message, hint, order.symbol)


def _unrecorded(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    missing = missing_income(portfolio)
    hint = "See `openinvest income suggest`."
    for each in missing:
        if each.action is Action.SPLIT:
            message = f"{each.symbol} split {each.ratio:g} for 1 on {each.trade_date}, "
            message += "and that is not recorded, so its value is wrong"
            yield Attention("unrecorded", message, hint, each.symbol, urgent=True)
    dividends = [each for each in reversed(missing) if each.action is Action.DIVIDEND]
    named = [
        f"{each.symbol} {cash_text(each.amount or ZERO, each.currency)} ({each.trade_date})"
        for each in dividends[:_DIVIDENDS_NAMED]
    ]
    if rest := len(dividends) - len(named):
        named.append(f"and {rest:,} earlier")
    if named:
        yield Attention("unrecorded", f"Dividends not recorded: {', '.join(named)}", hint)


def _data(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    for each in dict.fromkeys(valuation_problems(portfolio)):
        if each.code != "unrecorded_split":
            yield Attention("data", each.message, each.hint, each.symbol, each.code in INCOMPLETE)


CHECKS: dict[str, Check] = {
    "limits": _limits,
    "drift": _drift,
    "alerts": _alerts,
    "judgments": _judgments,
    "fund orders": _fund_orders,
    "unrecorded income": _unrecorded,
    "data": _data,
}
