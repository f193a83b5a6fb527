"""What the lots left in each account cost, kept up to date as a replay goes on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext

from openinvest.calc.ledger.by_hand.acquired import is_date_statement
from openinvest.calc.ledger.lot_queue import summed
from openinvest.calc.ledger.lots import LotBook, known
from openinvest.model.accounts import Accounts
from openinvest.model.activity import Activity
from openinvest.model.money import EXACT
from openinvest.model.state import Entry, LedgerState

_Costs = Mapping[str, Decimal | None]
"""The cost of one symbol's lots, by account."""


@dataclass(frozen=True, slots=True)
class LotCosts:
    """The lots after the first `counted` parts of a replay, and their costs by symbol."""

    book: LotBook | None = None
    counted: int = 0
    costs: Mapping[str, _Costs] = field(default_factory=dict)

    def after(
        self, parts: Sequence[Entry], accounts: Accounts, activities: Sequence[Activity]
    ) -> "LotCosts":
        """Take in the parts not yet counted. A purchase date stated among them reorders all."""
        later = parts[self.counted :]
        if self.book is None or any(is_date_statement(each.activity) for each in later):
            book = LotBook(
                parts, lambda *_: 1.0, pooled=None, accounts=accounts, activities=activities
            )
            return LotCosts(book, len(parts), _costs_of(book, _symbols_in(parts)))
        symbols = _symbols_in(later)
        book = self.book.followed_by(later, symbols, activities)
        return LotCosts(book, len(parts), {**self.costs, **_costs_of(book, symbols)})

    def restate(self, states: Mapping[str, LedgerState]) -> None:
        """Give each account's positions the cost of the lots that it has left."""
        for name, state in states.items():
            for symbol, position in state.positions.items():
                position.cost = self.costs.get(symbol, {}).get(name, position.cost)


def _symbols_in(parts: Iterable[Entry]) -> set[str]:
    """Name the symbols whose lots these parts can change."""
    return {name for part in parts for move in part.moves for name in (move.symbol, move.origin)}


def _costs_of(book: LotBook, symbols: Iterable[str]) -> dict[str, _Costs]:
    costs: dict[str, _Costs] = {}
    with localcontext(EXACT):
        for symbol in symbols:
            lots = book.by_account(symbol)
            costs[symbol] = {
                name: known(summed(lot for owner, lot in lots if owner == name).cost)
                for name in {owner for owner, _ in lots}
            }
    return costs
