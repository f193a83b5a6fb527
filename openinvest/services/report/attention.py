"""What the user should look at: one check for each kind of thing."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date

from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.activity import Action
from openinvest.model.classes import class_label
from openinvest.model.labels import label
from openinvest.model.messages import (
    Capitalised,
    Command,
    Joined,
    Message,
    listed,
)
from openinvest.model.money import amount_text, cash_text, figure_text, share_text
from openinvest.model.state import FundOrder
from openinvest.risk.headroom import Standing
from openinvest.risk.rules import RULES
from openinvest.services.books.data_gaps import INCOMPLETE, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.looks import DUE_WITHIN_DAYS
from openinvest.services.judgments.records import ListedJudgment, list_judgments
from openinvest.services.judgments.review import review_judgments
from openinvest.services.limits.standing import RiskStatus, risk_status_of
from openinvest.services.planning.allocation import Allocation
from openinvest.services.planning.rebalance_drift import drift_of
from openinvest.services.recording.income_suggest import missing_income
from openinvest.services.report.alerts import price_alerts
from openinvest.services.report.content import Attention

_DIVIDENDS_NAMED = 3
_WEIGHT_RULES = ("max_single_weight", "max_kind_weight", "max_class_weight")
Check = Callable[[Workspace, Portfolio], Iterator[Attention]]


def _limits(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    return limits_passed(risk_status_of(workspace, portfolio))


def limits_passed(status: RiskStatus) -> Iterator[Attention]:
    """Name the limits that are passed, the blocked symbols held, and what went unchecked."""
    for state in ("restrict", "warn"):
        for limit in status.limits:
            if limit.state == state:
                message = _past_limit(limit, status.base_currency)
                yield Attention("limit", message, symbol=limit.subject, urgent=state == "restrict")
    for symbol in status.blocklisted:
        message = Message("{symbol} is held, and is on your blocklist", symbol=symbol)
        yield Attention("limit", message, symbol=symbol)
    if unknown := Joined("; ", (each.label for each in status.limits if each.state == "no_data")):
        yield Attention("data", Message("Not checked, for lack of data: {limits}", limits=unknown))


def _past_limit(limit: Standing, base: str) -> Message:
    label: str = Capitalised(limit.label)
    if limit.subject:
        label = Message("{label} ({subject})", label=label, subject=limit.subject)
    value = _figure(limit, limit.value, base)
    if limit.rule_id in _WEIGHT_RULES:
        value = Message("{share} of total assets", share=value)
    if limit.state == "restrict":
        return Message(
            "{label} is {value}, past the restrict level of {level}",
            label=label,
            value=value,
            level=_figure(limit, limit.restrict, base),
        )
    return Message(
        "{label} is {value}, past the warn level of {level}",
        label=label,
        value=value,
        level=_figure(limit, limit.warn, base),
    )


def _figure(limit: Standing, value: float | None, base: str) -> str:
    unit = RULES[limit.rule_id].unit
    if value is None:
        return Message("unknown")
    if unit == "share":
        return share_text(value)
    if unit == "money":
        return amount_text(value, base)
    if unit == "bps":
        return Message("{figure} bps", figure=figure_text(value, 0))
    return f"{value:.3g}"


def _drift(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    drift = drift_of(workspace, portfolio)
    for row in drift.rows:
        if row.outside_band:
            message = Message(
                "{symbol} is {share}% of total assets, against a target of {target}%",
                symbol=row.symbol,
                share=row.current_pct,
                target=row.target_pct,
            )
            yield Attention("drift", message, symbol=row.symbol)
    cash = drift.cash_pct
    target = drift.target_cash_pct
    if cash is not None and target is not None and abs(cash - target) > drift.band_pct:
        message = Message(
            "Cash is {share}% of total assets, against a target of {target}%",
            share=cash,
            target=target,
        )
        yield Attention("drift", message)
    for problem in drift.problems:
        yield Attention("data", problem.message, problem.hint)


def class_drift(allocations: Iterable[Allocation]) -> Iterator[Attention]:
    """Tell of the classes that are outside their bands, and of holdings that count in none."""
    for allocation in allocations:
        for row in allocation.rows:
            if row.outside_band and row.target_source == "class":
                message = Message(
                    "{name} is {share}% of total assets, against a target of {target}%",
                    name=class_label(row.name),
                    share=row.weight_pct,
                    target=row.target_pct,
                )
                yield Attention("drift", message)
        for problem in allocation.problems:
            yield Attention("data", problem.message, problem.hint)


def _judgments(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    """Tell of judgments just settled, and of the open ones as a review would find them now."""
    settled = list_judgments(workspace, stage="settled")
    found = [each for each in settled.judgments if _is_just_settled(each, portfolio.day)]
    if portfolio.is_today:
        found += review_judgments(workspace, dry_run=True).judgments
    for each in found:
        if message := judgment_news(each, portfolio.day):
            show = Command("judgment show", each.judgment.judgment_id)
            hint = Message("See {command}.", command=show)
            urgent = each.state == "triggered"
            yield Attention("judgment", message, hint, each.judgment.symbol, urgent)
    for problem in settled.problems:
        yield Attention("data", problem.message, problem.hint)


def _is_just_settled(settled: ListedJudgment, day: date) -> bool:
    """Tell whether a judgment was settled since yesterday, on a horizon that is not long past."""
    if settled.reviewed_at is None:
        return False
    days_since_review = (day - settled.reviewed_at.date()).days
    days_since_horizon = (day - settled.judgment.horizon).days
    return 0 <= days_since_review <= 1 and days_since_horizon <= DUE_WITHIN_DAYS


def judgment_news(listed: ListedJudgment, day: date) -> str:
    """Say what became of a judgment, or nothing. Agents read reports, so no score is given."""
    judgment = listed.judgment
    horizon = judgment.horizon
    call = Message(
        "The {rating} call on {symbol} of {day}",
        rating=label(judgment.rating),
        symbol=judgment.symbol,
        day=judgment.day,
    )
    if listed.state == "triggered":
        return Message("{call} has triggered its rule", call=call)
    if horizon <= day:
        return Message("{call} reached its horizon on {day}", call=call, day=horizon)
    if (horizon - day).days <= DUE_WITHIN_DAYS:
        return Message("{call} is due on {day}", call=call, day=horizon)
    if listed.verification_status in ("pending", "blocked"):
        return Message("{call} cannot be checked by arithmetic, and needs your look", call=call)
    return ""


def _alerts(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    for each in price_alerts(portfolio, load_strategy(workspace.home.strategy)):
        if each.message:
            breached = bool(each.alert.breached)
            yield Attention("alert", each.message, symbol=each.symbol, urgent=breached)


def _fund_orders(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    for order in portfolio.state.pending_fund_orders():
        yield _open_order(order, portfolio.day)


def _open_order(order: FundOrder, day: date) -> Attention:
    due = str(order.details.get("expected_confirm_date") or "")
    facts = {"amount": cash_text(order.amount, order.currency), "symbol": order.symbol, "day": due}
    hint = ""
    if not due:
        message = Message("An order of {amount} for {symbol} is waiting", **facts)
    elif due >= str(day):
        message = Message(
            "An order of {amount} for {symbol} is waiting, to be confirmed on {day}", **facts
        )
    else:
        message = Message(
            "An order of {amount} for {symbol} was due to be confirmed on {day}", **facts
        )
        confirm = Command("confirm_fund_order", order_id=order.order_id[:8])
        hint = Message("Run {command}.", command=confirm)
    return Attention("fund_order", message, hint, order.symbol)


def _unrecorded(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    missing = missing_income(portfolio)
    hint = Message("See {command}.", command=Command("income suggest"))
    for each in missing:
        if each.action is Action.SPLIT:
            message = Message(
                "{symbol} split {ratio:g} for 1 on {day}, and that is not recorded, "
                "so its value is wrong",
                symbol=each.symbol,
                ratio=each.ratio,
                day=each.trade_date,
            )
            yield Attention("unrecorded", message, hint, each.symbol, urgent=True)
    dividends = [
        f"{each.symbol} {cash_text(each.amount, each.currency)} ({each.trade_date})"
        for each in reversed(missing)
        if each.action is Action.DIVIDEND
    ]
    if dividends:
        yield Attention("unrecorded", _unrecorded_dividends(dividends), hint)


def _unrecorded_dividends(newest_first: list[str]) -> Message:
    named = listed(newest_first[:_DIVIDENDS_NAMED])
    earlier = len(newest_first[_DIVIDENDS_NAMED:])
    if not earlier:
        return Message("Dividends not recorded: {dividends}", dividends=named)
    return Message(
        "Dividends not recorded: {dividends}, and {count:,} earlier", dividends=named, count=earlier
    )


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
