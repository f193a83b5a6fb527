"""The corrections, each in its account, that edits to a total or to its parts call for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from openinvest.calc.ledger.division import Part, Subject, cost_agrees, part_of
from openinvest.calc.ledger.reconcile import holding_corrections
from openinvest.calc.ledger.replay import Replay
from openinvest.model.accounts import UNDECLARED
from openinvest.model.activity import Activity
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, grouped, round_price
from openinvest.model.snapshot import Holding
from openinvest.model.state import Position


@dataclass(frozen=True)
class Total:
    """One total as portfolio.md shows it, beside the books.

    `blank` is a correction of it that states nothing yet. `holding` is its item, if it has one.
    """

    subject: Subject
    shown: Part
    books: Replay
    blank: Activity
    holding: Holding | None

    @property
    def booked(self) -> Position:
        """The total in the books."""
        return self.subject.held(self.books.state)

    @property
    def holders(self) -> dict[str, Position]:
        """What each account has of it in the books."""
        return self.subject.holders(self.books)

    @property
    def size_is_edited(self) -> bool:
        """Whether the amount or the units differ from the books."""
        return not self.subject.same_size(self.shown.size, self.booked.units)

    @property
    def cost_is_edited(self) -> bool:
        """Whether the average cost differs from the books."""
        return not cost_agrees(self.shown, self.booked)

    @property
    def is_one_pool(self) -> bool:
        """Whether all the accounts that hold it share one cost."""
        pools = {self.books.accounts.sharing_cost_with(name) for name in self.holders}
        return len(pools) == 1

    def emptied(self) -> dict[str, Part] | None:
        """Give every holder nothing, if that is all that a total of nothing can mean."""
        holders = self.holders
        if self.shown.size or len({held.units > 0 for held in holders.values()}) > 1:
            return None
        return dict.fromkeys(holders, Part(ZERO))

    def only_account(self) -> str | None:
        """Name the one account that holds it, or the only one that something new can be in."""
        names = list(self.holders)
        if not names:
            names = [each.name for each in self.books.accounts if not (each.closed or each.outside)]
        if len(names) == 1:
            return names[0]
        return None

    def taken_up_by(self, name: str) -> Part:
        """Work out the part that one account must have for the total to be as shown."""
        own = self.subject.held(self.books.states[name])
        size = own.units + self.shown.size - self.booked.units
        if self.subject.symbol and size < 0:
            reason = Message(
                "{account} holds only {units} {symbol}",
                account=name,
                units=grouped(own.units),
                symbol=self.subject.symbol,
            )
            raise InvestError(reason, _edit_the_parts())
        others = [held for other, held in self.holders.items() if other != name]
        if not others:
            return Part(size, self.shown.avg_cost)
        if not self.cost_is_edited:
            return Part(size)
        return Part(size, self._cost_beside(others, name, size))

    def corrections(self, parts: Mapping[str, Part]) -> list[Activity]:
        """Make the rows that give these accounts these parts."""
        rows = self._new_terms()
        for name in sorted(parts, key=lambda name: name != UNDECLARED):
            rows += [self._placed(row, name) for row in self._stating(name, parts[name])]
        return rows

    def _cost_beside(self, others: Sequence[Position], name: str, size: Decimal) -> Decimal:
        """Find the average cost of one account's units that gives the total the one shown."""
        costs = [each.cost for each in others if each.cost is not None]
        whole = (self.shown.avg_cost or ZERO) * self.shown.size
        rest = whole - sum(costs, ZERO) / self.booked.scale
        if len(costs) < len(others) or rest < 0 or not size:
            reason = Message(
                "no cost in {account} gives {symbol} that average",
                account=name,
                symbol=self.subject.symbol,
            )
            raise InvestError(reason, _edit_the_parts())
        return round_price(rest / size)

    def _stating(self, name: str, part: Part) -> list[Activity]:
        own = self.subject.held(self.books.states[name])
        if self.holding is None:
            if self.subject.same_size(part.size, own.units):
                return []
            return [replace(self.blank, balance=part.size)]
        cost = part.avg_cost
        if cost is None and own.units <= 0:
            cost = self.shown.avg_cost
        holding = self.holding.model_copy(update={"units": part.size, "avg_cost": cost})
        own = replace(own, currency=self.blank.currency, percent_of_face=holding.percent_of_face)
        rows = list(holding_corrections(self.blank, holding, own))
        if own.units > 0 and len(self.books.accounts.sharing_cost_with(name)) > 1:
            # A pool would spread the price of added units, and then the restated cost again.
            return [replace(row, price=None) for row in rows]
        return rows

    def _placed(self, row: Activity, name: str) -> Activity:
        """Put a row in an account.

        What is under no account may be declared later, so its balance is stated as the total.
        """
        holders = self.holders
        if name != UNDECLARED:
            return replace(row, account=name, account_only=True)
        if row.balance is None:
            return replace(row, account_only=len(holders) > 1)
        others = sum((held.units for other, held in holders.items() if other != name), ZERO)
        return replace(row, balance=row.balance + others)

    def _new_terms(self) -> list[Activity]:
        """Restate the currency, or the way of quoting, in every account. Each keeps its cost."""
        booked = self.booked
        if self.holding is None or booked.units <= 0 or not self.shown.size:
            return []
        blank = replace(self.blank, percent_of_face=self.holding.percent_of_face)
        if (blank.currency, blank.percent_of_face) == (booked.currency, booked.percent_of_face):
            return []
        costs = {name: part_of(held).avg_cost for name, held in self.holders.items()}
        known = {name: cost for name, cost in costs.items() if cost is not None}
        pools = self.books.accounts.sharing_cost_with
        common = self.shown.avg_cost
        if known:
            common = known[max(known, key=lambda name: len(pools(name)))]
        if common is None:
            return []
        whole = replace(blank, avg_cost=common)
        if blank.currency != booked.currency:
            whole = replace(whole, details={"previous_currency": booked.currency})
        own = {name: cost for name, cost in known.items() if cost != common}
        return [whole, *(self._placed(replace(blank, avg_cost=own[name]), name) for name in own)]


def _edit_the_parts() -> Message:
    return Message("Put the total back, and edit each account's own line instead.")
