"""The books day by day with a file's rows added, and what has to be assumed to keep them sound."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter
from typing import Any

from openinvest.calc.ledger.combining import combined_state
from openinvest.calc.ledger.replay import ON_MARGIN
from openinvest.calc.ledger.routing import Router
from openinvest.calc.ledger.trades import consideration, scaled_units
from openinvest.model.accounts import NO_ACCOUNTS, UNDECLARED, Accounts
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.money import ZERO, round_price
from openinvest.model.state import Entry, LedgerState, Move, Position
from openinvest.services.importing.margin import Debits, Margin
from openinvest.services.importing.results import Effect, Implied, add_to

IMPLIED = "implied"
"""The key that labels a ledger row which no row of a file states. Its value says why."""
FUNDING = "funding"
OPENING = "opening"
OVERDRAFT = "overdraft"
UNSUPPORTED = "unsupported_row"
LISTED = "position_list"
BORROWED = "transfer"

_NOTES = {
    FUNDING: "Implied funding: the file does not show where this money came from",
    OPENING: "Implied opening balance: held before the file starts",
    OVERDRAFT: "Implied funding of an overdraft, or its repayment",
    BORROWED: "Implied transfer: the file spends in one account what it keeps in another",
}
_REPLACEABLE = (FUNDING, OPENING, LISTED)
_SIGNS = {Action.DEPOSIT: 1, Action.WITHDRAW: -1}
CORPORATE = (Action.SPLIT, Action.RENAME, Action.MERGER, Action.SPINOFF)
_RESTATING = (*CORPORATE[1:], *BALANCES, Action.DELETE_HOLDING)
_REARRANGING = frozenset((Action.SPLIT, Action.TRANSFER, *_RESTATING))

Purse = tuple[str, str]
"""An account and a currency."""


@dataclass
class Walk:
    """The books as they stand on each day in turn, with a file's rows added.

    `added` are the activities to book, and `shrunk` the earlier imports' implied rows that
    this file's real ones replace, by id, with what is left of each.
    `exact` are the purses whose true balance the file gives, so that an overdraft is repaid.
    `together` are the labels of our own export, which draw on each other before anything is
    implied: `borrowed` are the transfers for that. `excused` are its rows that were unsound at home
    too, and are booked as they were. Each of the declared `accounts` has books of its own.
    `debits` are what the file's balances prove to be debt, which nothing is implied for.
    """

    first_day: date
    source: str
    exact: set[Purse] = field(default_factory=set)
    effect: Effect = field(default_factory=Effect)
    implied: Implied = field(default_factory=Implied)
    shrunk: dict[str, Activity | None] = field(default_factory=dict)
    accounts: Accounts = NO_ACCOUNTS
    together: list[str] = field(default_factory=list)
    excused: list[Activity] = field(default_factory=list)
    borrowed: list[Activity] = field(default_factory=list)
    debits: dict[Purse, Debits] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._router = Router(self.accounts)
        self._without = Router(self.accounts)
        self._cancelled = set(self.shrunk)
        self._in_debt: set[Purse] = set()
        self._last_split: dict[tuple[str, str], Move] = {}
        self._added: list[tuple[date, bool, Activity]] = []
        self._cash: dict[Purse, Decimal] = defaultdict(Decimal)
        self._brought: dict[Purse, Decimal] = defaultdict(Decimal)
        self._owed: dict[Purse, Decimal] = defaultdict(Decimal)
        self._splits: dict[str, Fraction] = {}
        self._restated: set[tuple[str, str]] = set()
        self._split_first_day: set[str] = set()
        self.margin = Margin(self._cash, self._router, self.debits)

    @property
    def state(self) -> LedgerState:
        """The balances so far, of all the accounts."""
        states = self._router.states
        if self.accounts:
            return combined_state(states, states)
        return states[UNDECLARED]

    def state_of(self, account: str) -> LedgerState:
        """Give the books that an account's rows go to. Labels that nobody declared share theirs."""
        return self._router.states[self.accounts.name_of(account)]

    @property
    def added(self) -> list[Activity]:
        """The activities to book, by day, with what is implied before the day's own rows."""
        ordered = sorted(self._added, key=itemgetter(0, 1))
        return [self.margin.labelled(a) for _, _, a in ordered]

    def position(self, symbol: str) -> Position | None:
        """Give a symbol's position in any account that holds it. They all keep it alike."""
        for state in self._router.states.values():
            position = state.positions.get(symbol)
            if position and position.units > 0:
                return position
        return None

    def position_in(self, account: str, symbol: str) -> Position | None:
        """Give a symbol's position in an account's books, if any units are held."""
        position = self.state_of(account).positions.get(symbol)
        if position and position.units > 0:
            return position
        return None

    def last_split(self, account: str, symbol: str) -> Move | None:
        """Give what a symbol's latest split did in an account, if it held any units then."""
        return self._last_split.get((symbol, account))

    def own_units(self, account: str, symbol: str) -> Decimal:
        """Count the units under an account's own label."""
        return _labelled(self._router, account, symbol)

    def units(self, account: str, symbol: str) -> Decimal:
        """Count what the account can sell: its own units and those with no label."""
        if not account or self.accounts:
            return self.state_of(account).units(symbol)
        return self.own_units(account, symbol) + self.own_units("", symbol)

    def own_cash(self, account: str, currency: str) -> Decimal:
        """Give the cash under an account's own label."""
        return self._cash[self._holder(account), currency]

    def cash(self, account: str, currency: str) -> Decimal:
        """Give what the account can spend: its own cash and that with no label."""
        total = self.state_of(account).cash.get(currency, ZERO)
        total += self.margin.owed_by_others(self.purse(account, currency))
        if self.accounts or not account:
            return total
        own = self._cash[account, currency]
        if account in self.together:
            shared = sum((self._cash[label, currency] for label in self.together if label), ZERO)
            own = max(own, shared)
        return min(total, own + max(self._cash["", currency], ZERO))

    def purse(self, account: str, currency: str) -> Purse:
        """Name the purse that an account's rows in a currency pay from."""
        return self._holder(account), currency

    def brought(self, purse: Purse) -> Decimal:
        """Give the cash that the file has so far added to a purse."""
        return self._brought.get(purse, ZERO)

    def shortfall(self, purse: Purse) -> Decimal:
        """Give what the file has overdrawn a purse by, if that is above zero."""
        account, currency = purse
        without = self._without.states[self.accounts.name_of(account)].cash.get(currency, ZERO)
        tolerated = min(without + self.margin.owed_by_others(purse), ZERO)
        return min(tolerated - self.cash(*purse), -self.brought(purse))

    def bring_forward(self, deposit: Activity) -> None:
        """Add money that the books have on a later day, and that `shrunk` takes from there."""
        self._added.append((deposit.day, False, deposit))
        self._apply(deposit)

    def replay(self, a: Activity) -> None:
        """Apply an activity that the books have already."""
        if a.id not in self.shrunk and a.details.get(IMPLIED) in _REPLACEABLE:
            self._shrink(a)
        as_booked = self._without.apply(a)
        if kept := self.shrunk.get(a.id, a):
            self._apply(kept)
        elif a.id in self._cancelled:
            for purse, amount in self._payments(as_booked):
                self._brought[purse] -= amount

    def book(self, a: Activity, *, unsound: bool = False) -> None:
        """Add an activity that the file states. If `unsound`, what it overdraws is not funded."""
        # A broker's corporate action may apply to all accounts; count only this one.
        if a.action in CORPORATE and a.account and not (self.accounts and self.together):
            symbols = filter(None, (a.symbol, a.to_symbol))
            before = {symbol: self.units(a.account, symbol) for symbol in symbols}
            parts = self._add(a, a.day, stated=True)
            for symbol, held in before.items():
                add_to(self.effect.units, symbol, self.units(a.account, symbol) - held)
        else:
            parts = self._add(a, a.day, stated=True)
            for part in parts:
                for move in part.moves:
                    add_to(self.effect.units, move.symbol, move.units)
        tally = self.effect.cash
        if a.details.get(IMPLIED) == UNSUPPORTED:
            tally = self.effect.unsupported_cash
        for part in parts:
            for currency, amount in part.cash:
                add_to(tally, currency, amount)
        may_overdraw = unsound or a.details.get(ON_MARGIN)
        if not may_overdraw and not self._in_debt:
            return
        paid = {(part.account, currency) for part in parts for currency, _ in part.cash}
        if may_overdraw:
            self._in_debt |= paid
        if unsound or paid & self._in_debt:
            self.excused.append(a)

    def cover(self, template: Activity, units: Decimal) -> None:
        """Open a position if the template's account has under `units` of its symbol."""
        account = template.account
        symbol = template.symbol
        for other in self._lenders(account):
            lent = min(units - self.units(account, symbol), self.units(other, symbol))
            if lent > 0:
                move = Activity(Action.TRANSFER, template.day, template.currency, symbol, lent)
                self._borrow(move, other, account)
        if (short := units - self.units(account, symbol)) > 0:
            self.open(template, short)

    def open(self, template: Activity, units: Decimal) -> None:
        """Add units as held since the file began, at the template's price for want of a cost."""
        now = self._held_before(template, units, template.price)
        factor = self._splits.get(template.symbol, Fraction(1))
        then = scaled_units(units, 1 / factor)
        restated = (self.accounts.name_of(template.account), template.symbol) in self._restated
        if restated or scaled_units(then, factor) != units:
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
        lent_to = set()
        for purse in list(self._brought):
            account, currency = purse
            if self.may_owe(account, currency):
                continue
            short = ZERO
            if self.brought(purse) < 0:
                short = self.shortfall(purse)
            if (debt := self.margin.debt(purse, day)) > 0:
                short = min(short, -self.cash(*purse) - debt)
                lent_to.add(purse)
            for other in self._lenders(account):
                if (lent := min(short, self.cash(other, currency))) > 0:
                    move = Activity(Action.TRANSFER, day, currency, amount=lent)
                    self._borrow(move, other, account)
                    short -= lent
            if short > 0 and purse in self.exact:
                self.fund(day, purse, short, OVERDRAFT)
                self._owed[purse] += short
            elif short > 0:
                self.fund(day, purse, short, FUNDING)
            elif self._owed[purse] and (repaid := min(self._owed[purse], self.cash(*purse))) > 0:
                self.fund(day, purse, -repaid, OVERDRAFT)
                self._owed[purse] -= repaid
        self.margin.close_day(lent_to)
        states = self._router.states
        self._in_debt = {each for each in self._in_debt if states[each[0]].cash[each[1]] < 0}

    def oversold(self, a: Activity) -> Iterator[Decimal]:
        """Give the units that an activity of the books lacks because the file sold them first."""
        moves_out = a.action is Action.TRANSFER and a.symbol and self.accounts
        if moves_out or a.action is Action.SELL or (a.action is Action.GIFT and a.units < 0):
            could = self._without.units_for(a) >= abs(a.units)
            if could and (short := abs(a.units) - self._router.units_for(a)) > 0:
                yield short

    def _holder(self, label: str) -> str:
        """Name whose cash a label's is: its declared account's, or where none is, its own."""
        if self.accounts:
            return self.accounts.name_of(label)
        return label

    def may_owe(self, account: str, currency: str) -> bool:
        """Tell whether an account's cash may go below zero, whatever the file says."""
        if (self.accounts.name_of(account), currency) in self._in_debt:
            return True
        declared = self.accounts.find(account)
        return bool(declared and declared.may_owe)

    def _lenders(self, account: str) -> list[str]:
        """List the other accounts of our own export, where each has books of its own."""
        if not self.accounts:
            return []
        return [each for each in self.together if self._holder(each) != self._holder(account)]

    def _borrow(self, move: Activity, source: str, target: str) -> None:
        move = replace(move, account=source, to_account=target)
        self.borrowed.append(move)
        self._add(self._labelled_as(move, BORROWED), move.day, stated=True)

    def _shrink(self, a: Activity) -> None:
        """Cut an earlier import's implied row by what this file has since shown."""
        purse = (self._holder(a.account), a.currency)
        if a.action in _SIGNS:
            spare = min(_SIGNS[a.action] * self._brought[purse], a.amount)
            if spare > 0:
                self._brought[purse] -= _SIGNS[a.action] * spare
                self.shrunk[a.id] = None
            if 0 < spare < a.amount:
                self.shrunk[a.id] = replace(a, amount=a.amount - spare)
        elif a.action in (Action.BUY, Action.GIFT):
            spare = self.own_units(a.account, a.symbol)
            spare -= _labelled(self._without, a.account, a.symbol)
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

    def _add(self, a: Activity, day: date, *, stated: bool) -> list[Entry]:
        self._added.append((day, stated, a))
        return self._apply(a, is_new=True)

    def _payments(self, parts: list[Entry]) -> Iterator[tuple[Purse, Decimal]]:
        for part in parts:
            holder = part.activity.account
            if self.accounts:
                holder = part.account
            for currency, amount in part.cash:
                yield (holder, currency), amount

    def _apply(self, a: Activity, *, is_new: bool = False) -> list[Entry]:
        """Change the books by an activity. The cash of one that `is_new` counts as `brought`."""
        parts = self._router.apply(a)
        for purse, amount in self._payments(parts):
            self._cash[purse] += amount
            self.margin.note(a, purse, amount)
            if is_new:
                self._brought[purse] += amount
        if a.action in _REARRANGING:
            self._follow_rearranging(a, parts)
        return parts

    def _follow_rearranging(self, a: Activity, parts: list[Entry]) -> None:
        """Take note of a split, a move of cash between labels, or a holding that is restated."""
        if a.action is Action.SPLIT:
            self._last_split = {k: move for k, move in self._last_split.items() if k[0] != a.symbol}
            self._last_split |= {(a.symbol, p.account): p.moves[0] for p in parts if p.moves}
        if a.action is Action.TRANSFER and not a.symbol and not self.accounts:
            self._cash[a.account, a.currency] -= a.amount
            self._cash[a.to_account, a.currency] += a.amount
        if a.day >= self.first_day and a.action is Action.SPLIT and a.ratio:
            self._splits[a.symbol] = self._splits.get(a.symbol, Fraction(1)) * a.ratio
            if a.day == self.first_day:
                self._split_first_day.add(a.symbol)
        elif a.day >= self.first_day and a.action in _RESTATING:
            restated = [part.account for part in parts]
            if not a.account_only:
                restated = list(self._router.states)
            self._restated |= {(name, a.symbol) for name in restated}


def _labelled(router: Router, account: str, symbol: str) -> Decimal:
    position = router.states[router.accounts.name_of(account)].positions.get(symbol)
    if position is None:
        return ZERO
    if router.accounts:
        return position.units
    if account:
        return position.accounts.get(account, ZERO)
    return max(position.units - sum(position.accounts.values()), ZERO)
