"""What a statement says that an account held at its end."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple

from openinvest.calc.ledger.replay import in_order, replay
from openinvest.formats.parsing.statement import Kind, Statement
from openinvest.model.accounts import Scope
from openinvest.model.errors import FileError
from openinvest.model.messages import Message
from openinvest.model.money import ZERO
from openinvest.model.state import LedgerState
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.importing import stated
from openinvest.services.importing.plan import Plan

Basis = Literal["stated", "added_up", "assumed"]
"""A figure is printed in the file, or is the sum of its rows, or needs rows that the file lacks."""


class Subject(NamedTuple):
    """A holding by its symbol, or cash by its currency."""

    name: str
    is_cash: bool


class Figure(NamedTuple):
    """Units or a balance, and how the statement gives it."""

    size: Decimal
    basis: Basis


@dataclass(frozen=True)
class Reading:
    """One account's statement, and the books to read it against."""

    statement: Statement
    portfolio: Portfolio
    account: str
    aliases: Mapping[str, str]
    listed_on: date

    @cached_property
    def row_days(self) -> list[date]:
        """The days of the file's history, which a bare list of positions lacks."""
        rows = self.statement.entries
        return [
            row.day for row in rows if row.day and row.kind not in (Kind.POSITION, Kind.IGNORED)
        ]

    @cached_property
    def day(self) -> date:
        """The statement's date: that of its positions or its last row, and never after today."""
        positions = [row for row in self.statement.entries if row.kind is Kind.POSITION]
        days = [*self.row_days, *(row.day or self.listed_on for row in positions)]
        past = [day for day in days if day <= self.portfolio.today]
        if not past:
            reason = Message("has no positions, balances or past rows to compare")
            raise FileError(self.statement.file, None, reason, Message("Export a statement."))
        return max(past)

    @cached_property
    def booked(self) -> Portfolio:
        """The account as the books have it on the statement's date."""
        return self.own(self.portfolio)

    def plan_on(self, portfolio: Portfolio) -> Plan:
        """Work out what importing the file into some books would add."""
        return Plan(self.statement, portfolio, self.aliases, self.account, self.listed_on)

    def own(self, portfolio: Portfolio) -> Portfolio:
        """Narrow some books to the account, on the statement's date."""
        return portfolio.on(self.day).within(Scope(frozenset([self.account])))

    def once_imported(self, plan: Plan) -> dict[Subject, Decimal]:
        """Give the account's balances, were a plan booked."""
        seq = plan.account.books.ledger.last_seq + 1
        added = [replace(a, id=f"file.{n}", seq=seq) for n, a in enumerate(plan.activities, 1)]
        return balances(self.own(plan.account.with_activities(added)).state)


def balances(state: LedgerState) -> dict[Subject, Decimal]:
    """List every holding's units and every currency's cash."""
    units = {Subject(symbol, False): each.units for symbol, each in state.positions.items()}
    cash = {Subject(currency, True): amount for currency, amount in state.cash.items()}
    return units | cash


def figures_of(reading: Reading) -> tuple[dict[Subject, Figure], Plan]:
    """Find the statement's figures, and the plan that they were read from.

    Where it prints none, its rows are added to what the books held on the eve of the first.
    """
    plan = reading.plan_on(_before_its_rows(reading))
    figures: dict[Subject, Figure] = {}
    if reading.row_days:
        figures = _added_up(reading, plan)
    if any(each.symbol for each in plan.listed):
        held = [*figures, *balances(reading.booked.state)]
        figures |= {each: Figure(ZERO, "stated") for each in held if not each.is_cash}
    for position in plan.listed:
        subject = Subject(stated.subject(position), not position.symbol)
        figures[subject] = Figure(stated.size(position), "stated")
    return figures, plan


def _before_its_rows(reading: Reading) -> Portfolio:
    """Give the books without what the account did from the statement's first day on."""
    portfolio = reading.portfolio
    if not reading.row_days:
        return portfolio
    first = min(reading.row_days)
    earlier = [a for a in in_order(portfolio.activities) if a.day < first]
    history = replay(earlier, accounts=portfolio.accounts)
    return replace(portfolio, activities=earlier, history=history)


def _added_up(reading: Reading, plan: Plan) -> dict[Subject, Figure]:
    implied = plan.walk.implied
    assumed = {Subject(symbol, False) for symbol in implied.units}
    assumed |= {Subject(currency, True) for currency in implied.cash}
    sizes = dict.fromkeys(balances(reading.booked.state), ZERO)
    sizes |= reading.once_imported(plan)
    figures = {subject: Figure(size, "added_up") for subject, size in sizes.items()}
    return figures | {each: Figure(sizes.get(each, ZERO), "assumed") for each in assumed}
