"""Booking strategy.md's recurring purchases, as estimates, once for each due date."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import ROUND_DOWN, Decimal

from openinvest.calc.judgments.rules import figure
from openinvest.calc.ledger.account_choice import AccountNeeded
from openinvest.calc.planning.schedules import due_dates
from openinvest.memory.preferences.recurring import RecurringPurchase, load_recurring
from openinvest.model.accounts import Accounts, label_key
from openinvest.model.activity import Activity
from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError
from openinvest.model.messages import Command, Message, listed, sentences
from openinvest.model.money import as_decimal, cash_text, tidy
from openinvest.model.options import WriteOptions
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import AmbiguousSymbol, symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.charts import Charts
from openinvest.services.recording.trading import BuyRequest, buy

CATCH_UP = timedelta(days=35)
"""Older due dates are not booked: the user has most likely recorded them already."""
LONGEST_CLOSURE = timedelta(days=14)
_UNIT_STEP = Decimal("0.000001")


@dataclass(frozen=True, slots=True)
class Instalment:
    """What became of one due date.

    `status` is booked, refused (by the gate), skipped, or waiting (for that day's close, or for
    the plan to name one holding or account). All but `waiting` settle the plan up to `due`.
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
    meant, unclear = _resolved(workspace, plans)
    wanted = dict.fromkeys(meant.values(), today - CATCH_UP - LONGEST_CLOSURE)
    charts = Charts(workspace, wanted, closed_only=True)
    booked = _booked(charts.account)
    for plan, key in zip(
        plans, _keys(plans, charts.account.accounts, booked, settled), strict=True
    ):
        after = max([settled.get(key, date.min), *map(_due_date, booked.get(key, ()))])
        every_date = due_dates(plan.start, plan.every, min(today, plan.end or today))
        dates = [due for due in every_date if due > after]
        if plan.symbol in meant:
            yield from _Run(workspace, charts, plan, meant[plan.symbol], key).instalments(dates)
        elif dates:
            error = unclear[plan.symbol]
            said = Message("waiting, since {reason}.", reason=error.message)
            yield _outcome(key, plan.symbol, dates[0], "waiting", sentences(said, error.hint))


@dataclass(frozen=True, slots=True)
class _Run:
    """One plan being caught up. `symbol` is the holding that it means, however it spells that."""

    workspace: Workspace
    charts: Charts
    plan: RecurringPurchase
    symbol: str
    key: str

    def instalments(self, dates: list[date]) -> Iterator[Instalment]:
        today = self.charts.account.today
        old = [due for due in dates if today - due > CATCH_UP]
        if old:
            yield self._outcome(old[-1], "skipped", _too_old(old))
        ordinals = self.charts.chart(self.symbol).closes.days.tolist()
        closes = [date.fromordinal(ordinal) for ordinal in ordinals]
        for due in dates[len(old) :]:
            day = next((close for close in closes if close >= due), None)
            if day is None:
                said = Message("waiting for a close on or after {due}.", due=due)
                yield self._outcome(due, "waiting", said)
                return
            if self.plan.every == "day" and day != due:
                continue
            if day - due > LONGEST_CLOSURE:
                said = Message("not booked for {due}: no close is stored near it.", due=due)
                yield self._outcome(due, "skipped", said)
            else:
                instalment = self._book(due, day)
                yield instalment
                if instalment.status == "waiting":
                    return

    def _book(self, due: date, day: date) -> Instalment:
        """Book one purchase. A dry run tells what can never be booked from a passing fault."""
        conflict = self.charts.account.books.conflict
        if conflict:
            raise InvestError(conflict.message, conflict.hint)
        options = _options(self.plan, self.key, due, day)
        try:
            request = self._request(due, day)
            buy(self.workspace, request, replace(options, dry_run=True))
        except FileError:
            raise
        except AccountNeeded as error:
            said = Message(
                "waiting, since the plan names no account. In strategy.md, give it an `account`: "
                "one of {names}.",
                names=listed(error.candidates),
            )
            return self._outcome(due, "waiting", said)
        except InvestError as error:
            said = Message("not booked for {due}: {reason}.", due=due, reason=error.message)
            return self._outcome(due, "skipped", sentences(said, error.hint))
        receipt = buy(self.workspace, request, options)
        if receipt.status == "refused" and receipt.risk:
            reasons = sentences(*(each.message for each in receipt.risk.binding_constraints))
            return self._outcome(due, "refused", _refused(due, reasons))
        said = Message("{row}, on {day}, estimated at the close.", row=receipt.summary, day=day)
        return replace(self._outcome(due, "booked", said), id=receipt.id)

    def _request(self, due: date, day: date) -> BuyRequest:
        portfolio = self.charts.account
        plan = self.plan
        about = portfolio.instrument(self.symbol)
        close = portfolio.quotes.prices(self.symbol).on(day)
        if not close or plan.currency not in (None, about.currency):
            raise _other_currency(about.currency)
        price = figure(close)
        units = _units(plan, price * as_decimal(about.scale))
        if not units:
            amount = cash_text(plan.amount, about.currency)
            message = Message("{amount} buys no unit at {price}", amount=amount, price=price)
            raise InvestError(message, Message("Raise the plan's amount."))
        return BuyRequest(
            self.symbol,
            tidy(units),
            price,
            about.currency,
            plan.fee,
            external=plan.external,
            details={"estimated": True, "due_date": str(due)},
        )

    def _outcome(self, due: date, status: str, said: str) -> Instalment:
        return _outcome(self.key, self.symbol, due, status, said)


def _resolved(
    workspace: Workspace, plans: tuple[RecurringPurchase, ...]
) -> tuple[dict[str, str], dict[str, AmbiguousSymbol]]:
    """Find the holding that each plan's symbol means, and the symbols that could mean several."""
    symbols = symbols_in(workspace)
    meant = {}
    unclear = {}
    for plan in plans:
        try:
            meant[plan.symbol] = symbols.resolve(plan.symbol)
        except AmbiguousSymbol as error:
            unclear[plan.symbol] = error
    return meant, unclear


def _outcome(key: str, symbol: str, due: date, status: str, said: str) -> Instalment:
    message = Message("Recurring {symbol}: {outcome}", symbol=symbol, outcome=said)
    return Instalment(key, symbol, due, status, message)


def _options(plan: RecurringPurchase, key: str, due: date, day: date) -> WriteOptions:
    return WriteOptions(
        trade_date=day,
        note=f"Recurring purchase due {due}, estimated at the close. {plan.note}".strip(),
        account=plan.account,
        idempotency_key=f"{key}:{due}",
        source="recurring",
        may_add_blocked=False,
    )


def _units(plan: RecurringPurchase, cost_of_one: Decimal) -> Decimal | None:
    if not plan.amount:
        return plan.units
    step = Decimal(1) if plan.whole_units else _UNIT_STEP
    return ((plan.amount - plan.fee) / cost_of_one).quantize(step, ROUND_DOWN)


def _too_old(dates: list[date]) -> Message:
    span: object = dates[0]
    if len(dates) > 1:
        span = Message("{first} to {last}", first=dates[0], last=dates[-1])
    return Message(
        "nothing is booked for {span}, over {days} days ago. Record it with {command}.",
        span=span,
        days=CATCH_UP.days,
        command=Command("buy"),
    )


def _refused(due: date, reasons: str) -> str:
    remedy = Message(
        "If it happened, record it with {command}.", command=Command("buy", override="REASON")
    )
    said = Message("the risk gate refused the purchase due {due}.", due=due)
    return sentences(said, reasons, remedy)


def _other_currency(currency: str) -> InvestError:
    if currency:
        message = Message("its prices are in {currency}", currency=currency)
    else:
        message = Message("its prices are in an unknown currency")
    return InvestError(message, Message("State the plan's amount in the currency of its prices."))


def _booked(portfolio: Portfolio) -> dict[str, list[Activity]]:
    """Find the purchases that plans have booked, undone or not, by their plan's key."""
    booked: dict[str, list[Activity]] = {}
    for a in portfolio.books.ledger.activities:
        key, _, due = str(a.details.get("idempotency_key")).rpartition(":")
        if due == a.details.get("due_date"):
            booked.setdefault(key, []).append(a)
    return booked


def _due_date(purchase: Activity) -> date:
    return parse_day(purchase.details["due_date"])


def _keys(
    plans: Sequence[RecurringPurchase],
    accounts: Accounts,
    booked: Mapping[str, Sequence[Activity]],
    settled: Mapping[str, date],
) -> list[str]:
    """Give each plan the key that it goes by, whatever the plans' order.

    Of plans that differ only by account, the one that has been booking under the plain key keeps
    it. Each of the others has `@` and its account added, for good.
    """
    keys: dict[RecurringPurchase, str] = {}
    for plan in plans:
        own = (f"{plan.key}@{label}" for label in _labels(accounts, plan.account))
        if used := next((key for key in own if key in booked or key in settled), None):
            keys[plan] = used

    def claim(plan: RecurringPurchase) -> tuple[bool, bool]:
        labels = _labels(accounts, plan.account)
        booked_last = any(label_key(a.account) in labels for a in booked.get(plan.key, ())[-1:])
        return not plan.account.strip(), booked_last

    for plan in sorted((each for each in plans if each not in keys), key=claim, reverse=True):
        keys[plan] = plan.key
        if list(keys.values()).count(plan.key) > 1:
            keys[plan] = f"{plan.key}@{label_key(plan.account)}"
    return [keys[plan] for plan in plans]


def _labels(accounts: Accounts, typed: str) -> list[str]:
    """List every label that an account has had."""
    labels = [typed]
    if account := accounts.find(typed):
        labels += [account.name, *account.was]
    return [label_key(label) for label in labels]
