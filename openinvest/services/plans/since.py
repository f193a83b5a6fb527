"""What has happened since a trade was planned: a new name, a split, or the trade itself."""

from dataclasses import replace
from datetime import date, datetime

from openinvest.calc.ledger.narration import cite
from openinvest.memory.calls.planned import Plan
from openinvest.model.activity import PLAN_ID, Action, Activity, Funding
from openinvest.model.errors import InvestError, Problem
from openinvest.model.listings import standard_key
from openinvest.model.messages import Command, Flag, Message
from openinvest.services.books.portfolio import Portfolio

_ACTIONS = {"buy": Action.BUY, "sell": Action.SELL}


def under_todays_name(portfolio: Portfolio, plan: Plan) -> Plan:
    """Follow the renames that were recorded after a plan was made."""
    for row in _rows_of(portfolio, Action.RENAME):
        if row.symbol == plan.symbol and _is_since(plan, row):
            plan = replace(plan, symbol=row.to_symbol)
    return plan


def require_no_split(portfolio: Portfolio, plan: Plan, day: date) -> None:
    """Refuse to read a plan's units and price as those of a day after a split."""
    prices = portfolio.quotes.prices(plan.symbol)
    ratio = prices.split_factor(plan.ts.date(), max(day, plan.ts.date()))
    if ratio == 1:
        return
    message = Message(
        "{symbol} has split {ratio:g} for 1 since it was planned", symbol=plan.symbol, ratio=ratio
    )
    hint = Message(
        "Give both {units} and {price}, as it was traded.", units=Flag("units"), price=Flag("price")
    )
    raise InvestError(message, hint)


def traded_already(portfolio: Portfolio, plan: Plan, booked_as: str | None = None) -> list[Problem]:
    """Point out a trade like the plan's that was recorded by hand or imported since.

    `booked_as` is the transaction that has just executed the plan.
    """
    trades = _rows_of(portfolio, _ACTIONS[plan.direction])
    like = (row for row in trades if _is_like(portfolio, plan, row) and _is_since(plan, row))
    row = next(like, None)
    if row is None:
        return []
    message = Message("Plan {id} may be booked already: {row}", id=plan.id, row=cite(row))
    remedy = Command("plan cancel", plan.id)
    if booked_as:
        remedy = Command("undo", booked_as)
    hint = Message("If that is the same trade, run {command}.", command=remedy)
    return [Problem("traded_already", message, hint, symbol=plan.symbol)]


def _is_like(portfolio: Portfolio, plan: Plan, row: Activity) -> bool:
    if row.units != plan.units:
        return False
    if PLAN_ID in row.details or row.funding is Funding.EXISTING or row.day < plan.ts.date():
        return False
    accounts = {portfolio.accounts.name_of(label) or label for label in (plan.account, row.account)}
    return len(accounts - {""}) < 2 and standard_key(row.symbol) == standard_key(plan.symbol)


def _rows_of(portfolio: Portfolio, action: Action) -> list[Activity]:
    """List the rows of one action that stand."""
    return [each.activity for each in portfolio.history.entries if each.activity.action is action]


def _is_since(plan: Plan, row: Activity) -> bool:
    """Tell whether a row was written after a plan. Rows keep whole seconds."""
    try:
        written = datetime.fromisoformat(str(row.details.get("ts")))
    except ValueError:
        return False
    return written.timestamp() >= int(plan.ts.timestamp())
