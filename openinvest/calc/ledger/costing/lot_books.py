"""The lots of some accounts on one day, worked out once for each cost method."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import is_

from openinvest.calc.ledger.lots import LotBook, RateLookup
from openinvest.model.accounts import Accounts
from openinvest.model.activity import Activity
from openinvest.model.state import Entry


@dataclass(frozen=True, slots=True, kw_only=True)
class LotBooks:
    """What a `LotBook` is made from. `before` is the same without some trades that are tried.

    If those come after all the rest, only they are followed.
    """

    parts: Sequence[Entry]
    rate: RateLookup
    accounts: Accounts
    within: Collection[str]
    activities: Sequence[Activity]
    history: Sequence[Entry]
    before: "LotBooks | None" = None
    _books: dict[bool | None, LotBook] = field(default_factory=dict, init=False)

    def by(self, pooled: bool | None) -> LotBook:
        """Give the lots at average cost if `pooled`, or with None by each account's method."""
        if pooled not in self._books:
            self._books[pooled] = self._worked_out(pooled)
        return self._books[pooled]

    def _worked_out(self, pooled: bool | None) -> LotBook:
        before = self.before
        if before and _opens(before.parts, self.parts) and _opens(before.history, self.history):
            trades = self.parts[len(before.parts) :]
            symbols = {move.symbol for part in trades for move in part.moves}
            return before.by(pooled).followed_by(trades, symbols, self.activities)
        return LotBook(
            self.parts,
            self.rate,
            pooled=pooled,
            accounts=self.accounts,
            within=self.within,
            activities=self.activities,
            history=self.history,
        )


def _opens(first: Sequence[Entry], whole: Sequence[Entry]) -> bool:
    """Tell whether a list starts with the very entries of another."""
    return len(first) <= len(whole) and all(map(is_, first, whole))
