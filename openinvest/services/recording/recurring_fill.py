"""`recurring fill`: a recurring plan's past purchases, previewed and then booked."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal

from openinvest.calc.ledger.account_choice import account_for
from openinvest.calc.ledger.validation import require_sound
from openinvest.memory.logs.heartbeat_state import load_state
from openinvest.memory.preferences.recurring import load_recurring
from openinvest.model.accounts import EVERYTHING, PORTFOLIO, label_key
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.messages import Command, Message, listed
from openinvest.model.money import ZERO
from openinvest.services.books.gate import assess_purchase
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.income_suggest import missing_income
from openinvest.services.recording.recurring import LONGEST_CLOSURE, Instalment, Run, runs_of

_RECORDED_WITHIN = timedelta(days=3)
"""A purchase that the user recorded this near to a due date's close is taken to be that one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PastPurchase:
    """One due date that the plan had not booked, and what it buys at the close of `trade_date`.

    `status` is ready (in a preview), booked, recorded (by the user, as row `id`), refused (by the
    gate), skipped, or waiting (for a close, or for the plan to name an account).
    """

    symbol: str
    due: date
    status: str
    message: str
    trade_date: date | None = None
    units: Decimal | None = None
    price: Decimal | None = None
    currency: str | None = None
    fee: Decimal | None = None
    amount: Decimal | None = None
    id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Filled:
    """The past due dates. `count` of them are booked or ready, and cost `totals`, fees included."""

    status: str = "ok"
    committed: bool
    count: int
    totals: dict[str, Decimal]
    purchases: list[PastPurchase]
    problems: list[Problem] = field(default_factory=list)


def fill_recurring(
    workspace: Workspace,
    *,
    symbol: str | None = None,
    account: str | None = None,
    commit: bool = False,
    override: str | None = None,
) -> Filled:
    """List the purchases that the plans would have made since they began; with `commit`, book them.

    Each is booked once, under the key that the heartbeat gives it, so a run can be repeated.
    """
    runs = _chosen(workspace, symbol, account)
    books = runs[0].charts.account.within(EVERYTHING)
    if conflict := books.books.conflict:
        raise InvestError(conflict.message, conflict.hint)
    filling = _Filling(books, (override or "").strip() or None, commit=commit)
    purchases = list(filling.purchases(runs))
    bought = [each for each in purchases if each.status in ("ready", "booked")]
    totals: dict[str, Decimal] = {}
    for each in bought:
        assert each.currency and each.amount is not None
        totals[each.currency] = totals.get(each.currency, ZERO) + each.amount
    problems = [*runs[0].charts.problems, *filling.perhaps_counted(runs, bought)]
    if commit and bought:
        problems += _events_since(workspace, {each.symbol for each in bought})
    return Filled(
        committed=commit, count=len(bought), totals=totals, purchases=purchases, problems=problems
    )


def _chosen(workspace: Workspace, symbol: str | None, account: str | None) -> list[Run]:
    plans = load_recurring(workspace.home.strategy)
    if not plans:
        hint = Message("List one under `recurring`, with its symbol, amount, every and start.")
        raise InvestError(Message("strategy.md has no recurring plan"), hint)
    settled = load_state(workspace.home.heartbeat_state).recurring
    runs = runs_of(workspace, plans, settled, min(plan.start for plan in plans))
    accounts = runs[0].charts.account.accounts
    if symbol:
        wanted = symbols_in(workspace).resolve(symbol)
        runs = [run for run in runs if run.symbol == wanted]
    if account:
        label = label_key(accounts.name_of(account) or account)
        runs = [run for run in runs if _label(run, run.plan.account) == label]
    if not runs:
        hint = Message("There are plans for {symbols}.", symbols=listed(p.symbol for p in plans))
        raise InvestError(Message("no recurring plan fits that"), hint)
    for run in runs:
        if run.unclear:
            raise run.unclear
    return runs


def _label(run: Run, typed: str) -> str:
    return label_key(run.charts.account.accounts.name_of(typed) or typed)


class _Filling:
    """Past purchases being made in date order. In a preview, `books` has those made so far.

    Once the gate has met a split that the ledger lacks, `mended` is the same books with it.
    """

    def __init__(self, books: Portfolio, override: str | None, *, commit: bool) -> None:
        self.books = books
        self.mended: Portfolio | None = None
        self.override = override
        self.commit = commit
        self.by_hand = [
            a
            for a in (entry.activity for entry in books.entries)
            if a.action in (Action.BUY, Action.FUND_ORDER_PLACED)
            and a.source != "drip"
            and "due_date" not in a.details
        ]

    def purchases(self, runs: list[Run]) -> Iterator[PastPurchase]:
        """Deal with every due date that the ledger lacks. A plan that has to wait stops there."""
        dated = []
        for run in runs:
            lacking = [due for due in run.due_dates() if due not in run.booked]
            dated += [(due, day, run) for due, day in run.closing_days(lacking)]
        waiting = set()
        for due, day, run in sorted(dated, key=lambda each: each[0]):
            if run.key in waiting:
                continue
            purchase = self._purchase(run, due, day)
            yield purchase
            if purchase.status == "waiting":
                waiting.add(run.key)

    def perhaps_counted(self, runs: list[Run], bought: list[PastPurchase]) -> Iterator[Problem]:
        """Point to a later purchase or stated balance that may hold the same units already."""
        rows = [entry.activity for entry in runs[0].charts.account.entries]
        others = [*self.by_hand, *(a for a in rows if a.action in BALANCES and a.symbol)]
        for symbol in dict.fromkeys(each.symbol for each in bought):
            first = min(each.due for each in bought if each.symbol == symbol)
            names = self.books.quotes.names(symbol)
            days = [a.day for a in others if a.symbol in names and a.day >= first]
            if not days:
                continue
            message = Message(
                "The ledger has other units of {symbol} from {day}, which no due date accounts for",
                symbol=symbol,
                day=min(days),
            )
            hint = Message(
                "If they came from this plan, they must not count twice: see {command}.",
                command=Command("history", symbol=symbol),
            )
            yield Problem("perhaps_counted_twice", message, hint, symbol=symbol)

    def _purchase(self, run: Run, due: date, day: date | None) -> PastPurchase:
        if day is None or day - due > LONGEST_CLOSURE:
            return _listed(run.without_close(due, day))
        if own := self._take_recorded(run, day):
            said = Message("taken to be your purchase of {day}.", day=own.day)
            return replace(_listed(run.outcome(due, "recorded", said)), id=own.id or None)
        try:
            bought = run.purchase(day)
        except InvestError as error:
            return _listed(run.failure(due, error))
        try:
            instalment = self._made(run, due, day)
        except FileError:
            raise
        except InvestError as error:
            instalment = run.failure(due, error)
        return replace(
            _listed(instalment),
            trade_date=day,
            units=bought.units,
            price=bought.price,
            currency=bought.currency,
            fee=bought.fee,
            amount=bought.cost + bought.fee,
        )

    def _take_recorded(self, run: Run, day: date) -> Activity | None:
        """Find the user's own row for a purchase. Each stands for one due date only."""
        within = _RECORDED_WITHIN
        if run.plan.every == "day":
            within = timedelta()
        names = self.books.quotes.names
        near = [a for a in self.by_hand if abs(a.day - day) <= within]
        near = [a for a in near if run.symbol in names(a.symbol)]
        near = [a for a in near if a.funding is not Funding.EXISTING]
        if label := _label(run, run.plan.account):
            near = [a for a in near if _label(run, a.account) in (label, "")]
        if not near:
            return None
        own = min(near, key=lambda a: abs(a.day - day))
        self.by_hand.remove(own)
        return own

    def _made(self, run: Run, due: date, day: date) -> Instalment:
        if self.commit:
            return run.book(due, day, self.override)
        return self._tried(run, due, day)

    def _tried(self, run: Run, due: date, day: date) -> Instalment:
        """Put a purchase through the ledger's checks and the gate, after the earlier ones."""
        before = self.books.on(day)
        row = self._row(run, due, before)
        after = before.with_activities([row])
        require_sound(before.history, after.history, {row.id}, before.today, set())
        measured = self._measured(before)
        if before.accounts.name_of(row.account) in before.accounts.measured(PORTFOLIO):
            judged = measured.within(PORTFOLIO).at_previous_close()
            risk = assess_purchase(run.workspace, judged, row)
            if risk.decision == "block" or (risk.refuses and not self.override):
                return run.refusal(due, risk)
        self.books = after.on(before.today)
        if self.mended:
            self.mended = measured.with_activities([row])
        return run.outcome(due, "ready", Message("ready to be booked on {day}.", day=day))

    def _measured(self, before: Portfolio) -> Portfolio:
        """Give the books with the splits that they lack. Each takes a whole replay, but once."""
        if self.mended:
            before = self.mended.on(before.day)
        measured, splits = before.with_unrecorded_splits()
        if splits:
            self.mended = measured
        return measured

    def _row(self, run: Run, due: date, before: Portfolio) -> Activity:
        books = self.books
        day = before.day
        bought = run.purchase(day)
        row = Activity(
            Action.BUY,
            day,
            bought.currency,
            run.symbol,
            units=bought.units,
            price=bought.price,
            amount=bought.cost,
            fee=bought.fee,
            funding=Funding.EXTERNAL if run.plan.external else Funding.CASH,
            percent_of_face=books.instrument(run.symbol).percent_of_face,
            account=run.plan.account.strip(),
            id=f"{run.key}:{due}",
            seq=0,
        )
        if not books.accounts:
            return row
        return replace(
            row, account=account_for(row, books.accounts, lambda on: before.on(on).states)
        )


def _listed(instalment: Instalment) -> PastPurchase:
    return PastPurchase(
        symbol=instalment.symbol,
        due=instalment.due,
        status=instalment.status,
        message=instalment.message,
        id=instalment.id,
    )


def _events_since(workspace: Workspace, symbols: set[str]) -> list[Problem]:
    """Point to the dividends and splits that the units just booked have had."""
    portfolio = PortfolioManager(workspace).read()
    lacking = [symbol for symbol in sorted(symbols) if missing_income(portfolio, symbol)]
    if not lacking:
        return []
    message = Message("The ledger lacks dividends or splits of {symbols}", symbols=listed(lacking))
    hint = Message("{command} lists them.", command=Command("income suggest"))
    return [Problem("unrecorded_income", message, hint)]
