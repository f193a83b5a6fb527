"""What a made-up home consists of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from openinvest.memory.preferences.classes_file import Classes
from openinvest.model.options import WriteOptions
from openinvest.services.accounts.balance import state_balance
from openinvest.services.books.workspace import Workspace

SESSIONS = 780
_HISTORY_BEFORE = 270


class Series(NamedTuple):
    """A made-up price series, with its daily volatility, and what it prices."""

    name: str
    kind: str
    currency: str
    first: float
    last: float
    spread: float


@dataclass(frozen=True, slots=True)
class Stage:
    """A home with its prices stored. Session 0 is the day on which its books open."""

    workspace: Workspace
    days: list[date]
    closes: dict[str, list[float]]

    def on(self, session: int, account: str = "") -> WriteOptions:
        """Give the options of a write in an account on a session."""
        return WriteOptions(trade_date=self.day(session), account=account, source="demo")

    def day(self, session: int) -> date:
        """Give a session's day."""
        return self.days[_HISTORY_BEFORE + session]

    def close(self, symbol: str, session: int) -> float:
        """Give a symbol's close on a session."""
        return self.closes[symbol][_HISTORY_BEFORE + session]


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """One made-up home. All its words are a user's own, so none is translated.

    Attributes:
        book: Declares its accounts and records its trades.
        targets: The share that it aims at in each class.
        goal: The amount that it saves for, and in how many years.
        calls: Sessions ago, days to the horizon, symbol, rating, conviction, author and thesis.
        notes: Sessions ago, symbol, tag and text.
        mark: Says that a thesis or a note is made up, with `{}` in its place.
        tempting: The symbol of which the rules refuse to buy `too_much` money's worth.
        lot: The number of units that it is bought in.
        tried: Commands to try. `{price}` is the last price of `tempting`.
    """

    name: str
    notice: str
    base_currency: str
    benchmark: str
    series: dict[str, Series]
    classes: Classes
    targets: dict[str, str]
    goal: tuple[int, int]
    book: Callable[[Stage], None]
    calls: tuple[tuple[int, int, str, str, str, str, str], ...]
    notes: tuple[tuple[int, str, str, str], ...]
    mark: str
    tempting: str
    too_much: int
    lot: int
    account: str
    tried: tuple[str, ...]


def state_the_house(
    stage: Stage, accounts: tuple[str, str], balances: Iterable[tuple[int, int, int]]
) -> None:
    """State a house's worth and its mortgage's balance, each session's in the base currency."""
    house, mortgage = accounts
    currency = stage.workspace.settings.base_currency
    for session, worth, owed in balances:
        state_balance(stage.workspace, house, currency, worth, stage.on(session))
        state_balance(stage.workspace, mortgage, currency, owed, stage.on(session))
