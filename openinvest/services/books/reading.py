"""The one way to read the books. It takes no lock, and loads nothing that only a write needs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from openinvest.memory.books.ledger_file import Ledger
from openinvest.memory.books.seen_edits import save_seen
from openinvest.model.activity import Activity
from openinvest.model.errors import Problem
from openinvest.model.messages import Message
from openinvest.services.books.loading import load_books
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import open_market, pack_large_store, refresh_stale
from openinvest.services.books.workspace import Workspace


def read(workspace: Workspace, as_of: date | str | None = None) -> Portfolio:
    """Read the portfolio at the end of a day, from stored prices, and note any new hand edit."""
    day = workspace.day(as_of, Message("as-of date"))
    portfolio = look(workspace, day)
    if portfolio.books.saw_more:
        save_seen(workspace.home, portfolio.books.seen)
        portfolio.books.saw_more = False
    return portfolio


def look(workspace: Workspace, day: date) -> Portfolio:
    """Read the portfolio and note nothing. In a workspace `loading_once`, reads share the books.

    They share the prices only offline, since a fetch may come between two of them.
    """
    if workspace.loaded is None:
        return load(workspace, day)
    if day not in workspace.loaded:
        workspace.loaded[day] = load(workspace, day)
    shared: Portfolio = workspace.loaded[day]
    if workspace.offline:
        return shared
    return replace(shared, market=open_market(workspace))


def read_fresh(
    workspace: Workspace, as_of: date | str | None = None, *, also: Sequence[str] = ()
) -> tuple[Portfolio, list[Problem]]:
    """Read after a few seconds' try at fetching stale prices, for `also` as well."""
    pack_large_store(workspace)
    portfolio = read(workspace, as_of)
    if workspace.offline:
        return portfolio, []
    problems = refresh_stale(workspace, *portfolio.wanted_prices(also))
    return replace(portfolio, market=open_market(workspace)), problems


def load(
    workspace: Workspace,
    day: date,
    shown: Sequence[Activity] = (),
    edits_in: str = "",
    ledger: Ledger | None = None,
) -> Portfolio:
    """Load the files. `shown` are activities about to be booked that portfolio.md reflects.

    `edits_in` names the account of the edited totals that could be in several. A `ledger`
    stands in for the one on disk.
    """
    market = open_market(workspace)
    settings = workspace.settings
    books = load_books(workspace, market, shown, edits_in=edits_in, ledger=ledger)
    books.notes += workspace.settings_problems
    today = workspace.today()
    return Portfolio(books, market, settings, books.activities, books.replay, day, day, today)
