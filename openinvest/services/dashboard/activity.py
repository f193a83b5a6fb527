"""The ledger by trade date, a page at a time, with what each row did to the cash."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.narration import narrate, narrate_undo
from openinvest.calc.ledger.replay import voided_ids
from openinvest.model.activity import Action, Activity
from openinvest.model.dates import parse_day, require_in_order
from openinvest.model.errors import Problem
from openinvest.model.messages import worded
from openinvest.model.money import cash_text
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.dashboard.naming import LeadingNames
from openinvest.services.dashboard.paging import one_page
from openinvest.services.dashboard.picker import Picker, picker
from openinvest.services.dashboard.search import Search
from openinvest.services.valuation.history import history

PAGE_SIZE = 50


@dataclass(frozen=True, slots=True)
class ActivityRow:
    """One row of the ledger. `cash` is the change in each balance: none if it was undone.

    One that a merge holds back or the user dropped is `undone`, and also `left_out`.
    """

    id: str
    day: date
    action: str
    symbol: str
    summary: str
    account: str
    note: str
    cash: tuple[tuple[str, Decimal], ...]
    undone: bool
    left_out: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ActivityPage:
    """One page of the `total` rows that matched.

    `symbols`, `actions` and `accounts` are all those in the ledger.
    """

    rows: list[ActivityRow]
    total: int
    page: int
    pages: int
    symbols: list[str]
    actions: list[str]
    accounts: list[str]
    problems: list[Problem] = field(default_factory=list)
    picker: Picker | None = None


def activity_page(
    workspace: Workspace,
    *,
    symbol: str | None = None,
    action: str | None = None,
    account: str | Sequence[str] | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    text: str = "",
    page: int = 1,
    owner: str | None = None,
) -> ActivityPage:
    """List the rows that `history` matches and in which `text` is found."""
    if start and end:
        require_in_order(parse_day(start), parse_day(end))
    found = history(
        workspace,
        0,
        symbol=symbol,
        action=action,
        account=account,
        owner=owner,
        start=start,
        end=end,
    )
    loaded = PortfolioManager(workspace).read()
    if loaded.accounts:
        loaded = loaded.of(account, owner)
    ledger = loaded.books.ledger
    everything = [*ledger.activities, *ledger.left_out]
    lines = {row["line"] for row in found.recent_trades}
    matching = sorted((a for a in everything if a.line in lines), key=lambda a: (a.day, a.line))
    if text.strip():
        matching = _searched(workspace, loaded, matching, Search(text))
    page, pages, shown = one_page(matching[::-1], page, PAGE_SIZE)
    return ActivityPage(
        rows=activity_rows(loaded, shown),
        total=len(matching),
        page=page,
        pages=pages,
        symbols=sorted({name for a in everything for name in (a.symbol, a.to_symbol) if name}),
        actions=sorted({str(a.action) for a in everything}),
        accounts=sorted({name for a in everything for name in (a.account, a.to_account) if name}),
        problems=found.problems,
        picker=picker(loaded, account, owner),
    )


def activity_rows(portfolio: Portfolio, activities: list[Activity]) -> list[ActivityRow]:
    """Describe these activities of the portfolio, in the order given.

    The cash is that of the accounts that were picked, so a transfer out of them shows as money out.
    """
    replayed = portfolio.history
    if portfolio.scope.names:
        replayed = replayed.within(portfolio.scope.names)
    cash = {(e.activity.id, e.activity.line): e.cash for e in replayed.entries}
    ledger = portfolio.books.ledger
    undone = voided_ids(ledger.activities)
    left_out = {a.line for a in ledger.left_out}
    transactions = defaultdict(list)
    for a in ledger.activities:
        transactions[a.transaction_id].append(a)
    return [
        ActivityRow(
            id=a.id,
            day=a.day,
            action=str(a.action),
            symbol=a.symbol,
            summary=_summary(a, transactions),
            account=portfolio.accounts.name_of(a.account) or a.account,
            note=a.note,
            cash=tuple(change for change in cash.get((a.id, a.line), ()) if change[1]),
            undone=a.transaction_id in undone or a.line in left_out,
            left_out=a.line in left_out,
        )
        for a in activities
    ]


def _summary(a: Activity, transactions: dict[str, list[Activity]]) -> str:
    """Word a row. An undo says what it undid, as its receipt did."""
    if a.action is Action.VOID and a.voids in transactions:
        return narrate_undo(transactions[a.voids])
    return narrate(a)


def _searched(
    workspace: Workspace, portfolio: Portfolio, activities: list[Activity], search: Search
) -> list[Activity]:
    """Keep the rows that show what is sought, and those of any account that it names."""
    lines = set()
    if accounts := [each.name for each in portfolio.accounts if search.finds(each.name)]:
        lines = {row["line"] for row in history(workspace, 0, account=accounts).recent_trades}
    names = LeadingNames(workspace)
    for a, row in zip(activities, activity_rows(portfolio, activities), strict=True):
        cash = [cash_text(amount, currency) for currency, amount in row.cash]
        summary = worded(names.within(row.summary, row.symbol))
        if search.finds(summary, row.note, row.id, row.account, a.voids, *cash):
            lines.add(a.line)
    return [a for a in activities if a.line in lines]
