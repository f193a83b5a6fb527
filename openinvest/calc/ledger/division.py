"""How portfolio.md divides its totals among accounts, and which of those parts were edited."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from openinvest.calc.ledger.reconcile import same_cash, same_cost, same_units
from openinvest.calc.ledger.replay import Replay
from openinvest.model.activity import Activity
from openinvest.model.money import ZERO, round_price, rounded, tidy
from openinvest.model.snapshot import Snapshot
from openinvest.model.state import LedgerState, Position


class Part(NamedTuple):
    """An amount of cash, or some units and their average cost."""

    size: Decimal
    avg_cost: Decimal | None = None


class Subject(NamedTuple):
    """What a total is of: a holding, or else the cash in one currency."""

    symbol: str = ""
    currency: str = ""

    @property
    def name(self) -> str:
        """The symbol or the currency."""
        return self.symbol or self.currency

    def held(self, state: LedgerState) -> Position:
        """Find it in some books. Cash is given as units that have no cost."""
        if self.symbol:
            return state.positions.get(self.symbol) or Position(self.symbol, "")
        return Position("", self.currency, units=state.cash.get(self.currency, ZERO), cost=None)

    def holders(self, books: Replay) -> dict[str, Position]:
        """Find it in each account that has any."""
        held = {name: self.held(state) for name, state in books.states.items()}
        return {name: position for name, position in held.items() if position.units}

    def total(self, snapshot: Snapshot) -> Part:
        """Give the total that portfolio.md shows."""
        if not self.symbol:
            return Part(snapshot.cash.get(self.currency, ZERO))
        holding = snapshot.holding(self.symbol)
        if holding is None or not holding.counted_units:
            return Part(ZERO)
        return Part(holding.units, holding.avg_cost)

    def same_size(self, shown: Decimal, replayed: Decimal) -> bool:
        """Tell whether two amounts of it are equal but for rounding."""
        if self.symbol:
            return same_units(shown, replayed)
        return same_cash(shown, replayed, self.currency)

    def agrees(self, shown: Part, position: Position) -> bool:
        """Tell whether a figure in the file is what the books have."""
        return self.same_size(shown.size, position.units) and cost_agrees(shown, position)


Division = dict[Subject, dict[str, Part]]
"""Each total's parts, by the name of the account."""


def subject_of(a: Activity) -> Subject:
    """Say which total a stated balance is about."""
    if a.symbol:
        return Subject(symbol=a.symbol)
    return Subject(currency=a.currency)


def part_of(position: Position) -> Part:
    """Give a position as the file shows it."""
    if position.units <= 0 or position.avg_cost is None:
        return Part(tidy(position.units))
    return Part(tidy(position.units), round_price(position.avg_cost))


def division_of(books: Replay) -> Division:
    """Divide every total as the books do."""
    subjects = [Subject(currency=currency) for currency in books.state.cash]
    subjects += [Subject(symbol=symbol) for symbol in books.state.positions]
    return {
        subject: {name: part_of(held) for name, held in subject.holders(books).items()}
        for subject in subjects
    }


def cost_agrees(shown: Part, position: Position) -> bool:
    """Tell whether a cost is the books'. That of no units contradicts nothing."""
    return shown.size <= 0 or same_cost(shown.avg_cost, position)


def cost_rounds_to(shown: Part, position: Position) -> bool:
    """Tell whether a cost that a person worked out is the books', to the digits that they typed."""
    if cost_agrees(shown, position):
        return True
    if shown.avg_cost is None or position.avg_cost is None:
        return False
    places = -int(shown.avg_cost.as_tuple().exponent)
    return shown.avg_cost == rounded(position.avg_cost, max(places, 0))


def edited_parts(
    subject: Subject, shown: Mapping[str, Part], total: Part, known: Sequence[Replay]
) -> dict[str, Part]:
    """Pick out the parts that match none of the `known` books.

    An account with no line is as it was, unless the other lines add up to the whole total.
    """
    parts = dict(shown)
    if parts and subject.same_size(total.size, sum((each.size for each in parts.values()), ZERO)):
        gone = dict.fromkeys(subject.holders(known[-1]), Part(ZERO))
        if not subject.same_size(ZERO, _left_out(subject, shown, known[-1])):
            parts = gone | parts
    return {
        name: part
        for name, part in parts.items()
        if not any(subject.agrees(part, subject.held(books.states[name])) for books in known)
    }


def moved(
    subject: Subject, shown: Part, before: Sequence[Position], after: Position, *, booked: bool
) -> Part:
    """Carry a figure over a change in the books, keeping what was edited in it.

    A size or a cost that is one of those `before` becomes the one `after`. Any other moves by the
    difference from the last of them. `booked` says that an edit of the cost is in the books.
    """
    last = before[-1]
    size = after.units
    if not any(subject.same_size(shown.size, each.units) for each in before):
        size = tidy(shown.size + after.units - last.units)
    if subject.symbol and after.units >= 0:
        size = max(size, ZERO)
    cost = shown.avg_cost
    if cost is None or booked or size <= 0 or any(cost_agrees(shown, each) for each in before):
        return Part(size, part_of(after).avg_cost)
    if last.cost is None or after.cost is None or last.cost == after.cost:
        return Part(size, cost)
    added = (after.cost - last.cost) / after.scale
    return Part(size, round_price(max(cost * shown.size + added, ZERO) / size))


def _left_out(subject: Subject, shown: Mapping[str, Part], books: Replay) -> Decimal:
    """Add up what the accounts that have no line hold."""
    holders = subject.holders(books)
    return sum((held.units for name, held in holders.items() if name not in shown), ZERO)
