"""The books day by day with a file's rows added, and what has to be assumed to keep them sound."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from openinvest.calc.ledger.reducer import Reducer
from openinvest.calc.ledger.trades import consideration, scaled_units
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.money import ZERO, round_price
from openinvest.model.state import Entry, LedgerState, Position
from openinvest.services.importing.results import Effect, Implied, add_to

IMPLIED = "implied"
"""The key that labels a ledger row which no row of a file states. Its value says why."""
FUNDING = "funding"
OPENING = "opening"
OVERDRAFT = "overdraft"
UNSUPPORTED = "unsupported_row"
LISTED = "position_list"

_NOTES = {
    FUNDING: "Implied funding: the file does not show where this money came from",
    OPENING: "Implied opening balance: held before the file starts",
    OVERDRAFT: "Implied funding of an overdraft, or its repayment",
}
_REPLACEABLE = (FUNDING, OPENING, LISTED)
CORPORATE = (Action.SPLIT, Action.RENAME, Action.MERGER, Action.SPINOFF)
_RESTATING = (*CORPORATE[1:], *BALANCES, Action.DELETE_HOLDING)

Purse = tuple[str, str]
"""An account and a currency."""


@dataclass
class Walk:
    """The books as they stand on each day in turn, with a file's rows added.

    `added` are the activities to book, and `shrunk` the earlier imports' implied rows that
    this file's real ones replace, by id, with what is left of each.
    `exact` are the purses whose true balance the file gives, so that an overdraft is repaid.
    """

    first_day: date
    source: str
    exact: set[Purse] = field(default_factory=set)
    effect: Effect = field(default_factory=Effect)
    implied: Implied = field(default_factory=Implied)
    shrunk: dict[str, Activity | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._reducer = Reducer()
        self._without = Reducer()
        self._added: list[tuple[date, bool, Activity]] = []
        self._cash: dict[Purse, Decimal] = defaultdict(Decimal)
        self._brought: dict[Purse, Decimal] = defaultdict(Decimal)
        self._owed: dict[Purse, Decimal] = defaultdict(Decimal)
        self._splits: dict[str, Fraction] = {}
        self._restated: set[str] = set()
        self._split_first_day: set[str] = set()

    @property
    def state(self) -> LedgerState:
        """The balances so far."""
        return self._reducer.state

    @property
    def added(self) -> list[Activity]:
        """The activities to book, by day, with what is implied before the day's own rows."""
        return [a for *_, a in sorted(self._added, key=lambda item: item[:2])]

    def position(self, symbol: str) -> Position | None:
        """Give a symbol's position, if any units are held."""
        position = self.state.positions.get(symbol)
        if position and position.units > 0:
            return position
        return None

    def own_units(self, account: str, symbol: str) -> Decimal:
        """Count the units under an account's own label."""
        return _labelled(self.state, account, symbol)

    def units(self, account: str, symbol: str) -> Decimal:
        """Count what the account can sell: its own units and those with no label."""
        if not account:
            return self.state.units(symbol)
        return self.own_units(account, symbol) + self.own_units("", symbol)

    def own_cash(self, account: str, currency: str) -> Decimal:
        """Give the cash under an account's own label."""
        return self._cash[account, currency]

    def cash(self, account: str, currency: str) -> Decimal:
        """Give what the account can spend: its own cash and that with no label."""
        total = self.state.cash.get(currency, ZERO)
        spare = max(self._cash["", currency], ZERO)
        if account:
            return min(total, self._cash[account, currency] + spare)
        return total

    def replay(self, a: Activity) -> None:
        """Apply an activity that the books have already."""
        if a.id not in self.shrunk and a.details.get(IMPLIED) in _REPLACEABLE:
            self._shrink(a)
        self._without.apply(a)
        if kept := self.shrunk.get(a.id, a):
            self._apply(kept)

    def book(self, a: Activity) -> None:
        """Add an activity that the file states."""
        if a.action in CORPORATE and a.account:  # it applies to all accounts; count only this one
            symbols = filter(None, (a.symbol, a.to_symbol))
            before = {symbol: self.units(a.account, symbol) for symbol in symbols}
            entry = self._add(a, a.day, stated=True)
            for symbol, held in before.items():
                add_to(self.effect.units, symbol, self.units(a.account, symbol) - held)
        else:
            entry = self._add(a, a.day, stated=True)
            for move in entry.moves:
                add_to(self.effect.units, move.symbol, move.units)
        tally = self.effect.cash
        if a.details.get(IMPLIED) == UNSUPPORTED:
            tally = self.effect.unsupported_cash
        for currency, amount in entry.cash:
            add_to(tally, currency, amount)

    def cover(self, template: Activity, units: Decimal) -> None:
        """Open a position if the template's account has under `units` of its symbol."""
        if (short := units - self.units(template.account, template.symbol)) > 0:
            self.open(template, short)

    def open(self, template: Activity, units: Decimal) -> None:
        """Add units as held since the file began, at the template's price for want of a cost."""
        now = self._held_before(template, units, template.price)
        factor = self._splits.get(template.symbol, Fraction(1))
        then = scaled_units(units, 1 / factor)
        if template.symbol in self._restated or scaled_units(then, factor) != units:
            self._add(now, now.day, stated=True)
            add_to(self.implied.units, now.symbol, units)
            return
        price = template.price and round_price(template.price * units / then)
        day = self.first_day
        if template.symbol in self._split_first_day:
            day -= timedelta(days=1)
        self._apply(now)
        self._added.append((day, False, replace(self._held_before(template, then, price), day=day)))
        add_to(self.implied.units, now.symbol, then)

    def fund(self, day: date, purse: Purse, amount: Decimal, why: str) -> None:
        """Add money from outside, or with a negative amount give it back."""
        action = Action.DEPOSIT if amount > 0 else Action.WITHDRAW
        account, currency = purse
        a = Activity(action, day, currency, amount=abs(amount), account=account)
        self._add(self._labelled_as(a, why), day, stated=amount < 0)
        add_to(self.implied.cash, currency, amount)

    def close_day(self, day: date) -> None:
        """Fund what the file has overdrawn, and repay an overdraft that it has since covered."""
        for purse, brought in list(self._brought.items()):
            tolerated = min(self._without.state.cash.get(purse[1], ZERO), ZERO)
            available = self.cash(*purse) - tolerated
            short = min(-available, -brought)
            if short > 0 and purse in self.exact:
                self.fund(day, purse, short, OVERDRAFT)
                self._owed[purse] += short
            elif short > 0:
                self.fund(day, purse, short, FUNDING)
            elif (repaid := min(self._owed[purse], self.cash(*purse))) > 0:
                self.fund(day, purse, -repaid, OVERDRAFT)
                self._owed[purse] -= repaid

    def oversold(self, a: Activity) -> Iterator[Decimal]:
        """Give the units that an activity of the books lacks because the file sold them first."""
        if a.action is Action.SELL or (a.action is Action.GIFT and a.units < 0):
            could = self._without.state.units(a.symbol) >= abs(a.units)
            if could and (short := abs(a.units) - self.state.units(a.symbol)) > 0:
                yield short

    def _shrink(self, a: Activity) -> None:
        """Cut an earlier import's implied row by what this file has since shown."""
        purse = (a.account, a.currency)
        if a.action is Action.DEPOSIT and (spare := min(self._brought[purse], a.amount)) > 0:
            self._brought[purse] -= spare
            self.shrunk[a.id] = None
            if spare < a.amount:
                self.shrunk[a.id] = replace(a, amount=a.amount - spare)
        elif a.action in (Action.BUY, Action.GIFT):
            spare = self.own_units(a.account, a.symbol)
            spare -= _labelled(self._without.state, a.account, a.symbol)
            if spare > 0:
                self.shrunk[a.id] = None
            if 0 < spare < a.units:
                left = a.units - spare
                amount = consideration(left, a.amount / a.units, a.currency)
                self.shrunk[a.id] = replace(a, units=left, amount=amount)

    def _held_before(self, template: Activity, units: Decimal, price: Decimal | None) -> Activity:
        t = template
        face = template.percent_of_face
        a = Activity(Action.GIFT, t.day, t.currency, t.symbol, units, price, account=t.account)
        if price:
            amount = consideration(units, price, t.currency, percent_of_face=face)
            a = replace(a, action=Action.BUY, amount=amount, funding=Funding.EXISTING)
        described = {key: value for key, value in t.details.items() if isinstance(value, str)}
        return self._labelled_as(replace(a, percent_of_face=face), OPENING, described)

    def _labelled_as(
        self, a: Activity, why: str, details: dict[str, Any] | None = None
    ) -> Activity:
        labelled = (details or {}) | {IMPLIED: why}
        return replace(a, source=self.source, note=_NOTES[why], details=labelled)

    def _add(self, a: Activity, day: date, *, stated: bool) -> Entry:
        self._added.append((day, stated, a))
        entry = self._apply(a)
        for currency, amount in entry.cash:
            self._brought[a.account, currency] += amount
        return entry

    def _apply(self, a: Activity) -> Entry:
        entry = self._reducer.apply(a)
        for currency, amount in entry.cash:
            self._cash[a.account, currency] += amount
        if a.action is Action.TRANSFER and not a.symbol:
            self._cash[a.account, a.currency] -= a.amount
            self._cash[a.to_account, a.currency] += a.amount
        if a.day >= self.first_day and a.action is Action.SPLIT and a.ratio:
            self._splits[a.symbol] = self._splits.get(a.symbol, Fraction(1)) * a.ratio
            if a.day == self.first_day:
                self._split_first_day.add(a.symbol)
        elif a.day >= self.first_day and a.action in _RESTATING:
            self._restated.add(a.symbol)
        return entry


def _labelled(state: LedgerState, account: str, symbol: str) -> Decimal:
    position = state.positions.get(symbol)
    if position is None:
        return ZERO
    if account:
        return position.accounts.get(account, ZERO)
    return max(position.units - sum(position.accounts.values()), ZERO)
