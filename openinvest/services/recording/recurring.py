"""Booking strategy.md's recurring purchases, as estimates, once for each due date."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import ROUND_DOWN, Decimal

from openinvest.calc.judgments.rules import figure
from openinvest.calc.planning.schedules import due_dates
from openinvest.memory.preferences.recurring import RecurringPurchase, load_recurring
from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError
from openinvest.model.money import tidy
from openinvest.model.options import WriteOptions
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.charts import Charts
from openinvest.services.recording.trading import BuyRequest, buy

CATCH_UP = timedelta(days=35)
"""Older due dates are not booked: the user has most likely recorded them already."""
LONGEST_CLOSURE = timedelta(days=14)
_UNIT_STEP = Decimal("0.000001")


@dataclass(frozen=True, slots=True)
class Instalment:
    """`status` is booked, refused (by the gate), skipped, or waiting (for that day's close).

    All but `waiting` settle the plan up to `due`.
    """

    plan: str
    symbol: str
    due: date
    status: str
    message: str
    id: str | None = None


def book_recurring(workspace: Workspace, settled: Mapping[str, date]) -> Iterator[Instalment]:
    """Book what is due, yielding each outcome as it happens.

    `settled` is the last due date dealt with, by plan. The ledger's own keys count as well, so
    nothing is booked twice, or again after an undo, even if `settled` is lost.
    """
    plans = load_recurring(workspace.home.strategy)
    if not plans:
        return
    today = workspace.today()
    wanted = dict.fromkeys((plan.symbol for plan in plans), today - CATCH_UP - LONGEST_CLOSURE)
    charts = Charts(workspace, wanted, closed_only=True)
    for plan in plans:
        after = max(settled.get(plan.key, date.min), _last_booked(charts.account, plan))
        dates = due_dates(plan.start, plan.every, min(today, plan.end or today))
        yield from _instalments(workspace, charts, plan, [due for due in dates if due > after])


def _instalments(
    workspace: Workspace, charts: Charts, plan: RecurringPurchase, dates: list[date]
) -> Iterator[Instalment]:
    def outcome(due: date, status: str, text: str) -> Instalment:
        return Instalment(plan.key, plan.symbol, due, status, f"Recurring {plan.symbol}: {text}")

    today = charts.account.today
    if old := [due for due in dates if today - due > CATCH_UP]:
        span = f"{old[0]} to {old[-1]}" if old[1:] else old[0]
        text = f"nothing is booked for {span}, over {CATCH_UP.days} days ago. Record it with `buy`."
        yield outcome(old[-1], "skipped", text)
    closes = [date.fromordinal(day) for day in charts.chart(plan.symbol).closes.days.tolist()]
    for due in dates[len(old) :]:
        day = next((close for close in closes if close >= due), None)
        if day is None:
            yield outcome(due, "waiting", f"waiting for a close on or after {due}.")
            return
        if plan.every == "day" and day != due:
            continue
        if day - due > LONGEST_CLOSURE:
            yield outcome(due, "skipped", f"not booked for {due}: no close is stored near it.")
        else:
            status, text, booked = _book(workspace, charts.account, plan, due, day)
            yield replace(outcome(due, status, text), id=booked)


def _book(
    workspace: Workspace, portfolio: Portfolio, plan: RecurringPurchase, due: date, day: date
) -> tuple[str, str, str | None]:
    """A dry run tells what can never be booked, such as too little cash, from a passing fault."""
    note = f"Recurring purchase due {due}, estimated at the close. {plan.note}".strip()
    options = WriteOptions(
        trade_date=day,
        note=note,
        account=plan.account,
        idempotency_key=f"{plan.key}:{due}",
        source="recurring",
        may_add_blocked=False,
    )
    if conflict := portfolio.books.conflict:
        raise InvestError(conflict.message, conflict.hint)
    try:
        request = _request(portfolio, plan, due, day)
        buy(workspace, request, replace(options, dry_run=True))
    except FileError:
        raise
    except InvestError as error:
        return "skipped", f"not booked for {due}: {error.message}. {error.hint}".strip(), None
    receipt = buy(workspace, request, options)
    if receipt.status == "refused" and receipt.risk:
        reasons = "; ".join(each.message.rstrip(".") for each in receipt.risk.binding_constraints)
        text = f"the risk gate refused the purchase due {due}: {reasons or receipt.risk.decision}."
        return "refused", f"{text} If it happened, record it with `buy --override`.", None
    return "booked", f"{receipt.summary}, on {day}, estimated at the close.", receipt.id


def _request(portfolio: Portfolio, plan: RecurringPurchase, due: date, day: date) -> BuyRequest:
    about = portfolio.instrument(plan.symbol)
    close = portfolio.quotes.prices(plan.symbol).on(day)
    if not close or plan.currency not in (None, about.currency):
        reason = f"its prices are in {about.currency or 'an unknown currency'}"
        raise InvestError(reason, "State the plan's amount in the currency of its prices.")
    price = figure(close)
    units = plan.units
    if plan.amount:
        step = Decimal(1) if plan.whole_units else _UNIT_STEP
        each = price * Decimal(str(about.scale))
        units = ((plan.amount - plan.fee) / each).quantize(step, ROUND_DOWN)
    if not units:
        raise InvestError(f"{plan.amount} buys no unit at {price}", "Raise the plan's amount.")
    details = {"estimated": True, "due_date": str(due)}
    return BuyRequest(
        plan.symbol,
        tidy(units),
        price,
        about.currency,
        plan.fee,
        external=plan.external,
        details=details,
    )


def _last_booked(portfolio: Portfolio, plan: RecurringPurchase) -> date:
    rows = (a.details for a in portfolio.books.ledger.activities if "due_date" in a.details)
    own = (row for row in rows if row.get("idempotency_key") == f"{plan.key}:{row['due_date']}")
    return max((parse_day(row["due_date"]) for row in own), default=date.min)
