"""Which purses owe their broker as the books are walked, and the rows that were paid on credit."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.replay import ON_MARGIN
from openinvest.calc.ledger.routing import Router
from openinvest.model.activity import Activity
from openinvest.model.money import ZERO

Debits = list[tuple[date, Decimal]]
"""What a purse owes its broker from each of these days on."""


class Margin:
    """Follows debts in accounts that are not declared to have margin.

    `owing` are the purses in debt at the last close. `overdrawn` has the ids of the books' own
    rows that another label's debt leaves without cash, where labels share one pot.
    """

    def __init__(
        self,
        cash: Mapping[tuple[str, str], Decimal],
        router: Router,
        debits: Mapping[tuple[str, str], Debits],
    ) -> None:
        self._debits = debits
        self.owing: set[tuple[str, str]] = set()
        self.overdrawn: set[str] = set()
        self._cash = cash
        self._router = router
        self._today: list[tuple[Activity, tuple[str, str]]] = []
        self._on_credit: dict[int, Activity] = {}

    def debt(self, purse: tuple[str, str], day: date) -> Decimal:
        """Give what the file shows a purse to owe. An account with nothing in it gets no loan."""
        debits = self._debits.get(purse)
        if not debits:
            return ZERO
        state = self._router.states[self._router.accounts.name_of(purse[0])]
        sizes = [*state.cash.values(), *(each.units for each in state.positions.values())]
        if not any(size > 0 for size in sizes):
            return ZERO
        return debits[bisect_right(debits, day, key=lambda each: each[0]) - 1][1]

    def note(self, a: Activity, purse: tuple[str, str], amount: Decimal) -> None:
        """Take note of a change to a purse."""
        if amount < 0:
            self._today.append((a, purse))

    def paid_today(self) -> dict[tuple[str, str], bool]:
        """Give the purses that have paid today, and whether the books say that was on credit."""
        paid: dict[tuple[str, str], bool] = {}
        for a, purse in self._today:
            paid[purse] = paid.get(purse, False) or a.details.get(ON_MARGIN) is True
        return paid

    def owed_by_others(self, purse: tuple[str, str]) -> Decimal:
        """Add up what other labels that share a purse's pot owe in its currency."""
        if not self.owing:
            return ZERO
        others = (each for each in self.owing if each != purse and self._shares_pot(each, purse))
        return -sum((min(self._cash[each], ZERO) for each in others), ZERO)

    def close_day(self, lent_to: set[tuple[str, str]]) -> None:
        """Find who owes tonight, and the day's payments that their debts made possible."""
        on_credit = {purse for purse, was_lent in self.paid_today().items() if was_lent}
        self.owing = {each for each in self.owing | lent_to | on_credit if self._cash[each] < 0}
        if self.owing:
            self._note_credit()
        self._today = []

    def _note_credit(self) -> None:
        for a, purse in self._today:
            is_shared = any(self._shares_pot(each, purse) for each in self.owing)
            if purse not in self.owing and not (is_shared and self._pot(purse) < 0):
                continue
            if a.id:
                self.overdrawn.add(a.id)
            else:
                self._on_credit[id(a)] = a

    def labelled(self, a: Activity) -> Activity:
        """Give a new activity as it is to be stored: one paid on credit says so."""
        if id(a) not in self._on_credit or a.details.get(ON_MARGIN):
            return a
        return replace(a, details={**a.details, ON_MARGIN: True})

    def _shares_pot(self, one: tuple[str, str], other: tuple[str, str]) -> bool:
        name_of = self._router.accounts.name_of
        return one[1] == other[1] and name_of(one[0]) == name_of(other[0])

    def _pot(self, purse: tuple[str, str]) -> Decimal:
        account, currency = purse
        return self._router.states[self._router.accounts.name_of(account)].cash.get(currency, ZERO)
