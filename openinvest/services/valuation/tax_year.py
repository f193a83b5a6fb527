"""The days and the accounts that `gains` and `income` are asked about."""

from collections.abc import Sequence
from datetime import date

from openinvest.model.accounts import UNDECLARED
from openinvest.model.dates import parse_day, require_in_order
from openinvest.model.messages import Message
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


def period(
    workspace: Workspace,
    start: date | str | None,
    end: date | str | None,
    as_of: date | str | None,
) -> tuple[date | None, date | None, date]:
    """Read a period's first and last days, and give the day to read the books on.

    The last day may be still to come, as a running tax year's is.
    """
    day = workspace.day(as_of, Message("as-of date"))
    first = None
    last = None
    if end is not None:
        last = parse_day(end, Message("end date"))
        day = min(day, last)
    if start is not None:
        first = workspace.day(start, Message("start date"))
    require_in_order(first, day)
    return first, last, day


def is_within(day: date, year: int | None, start: date | None) -> bool:
    """Tell whether a day is in a year and not before a start, where those are given."""
    return year in (None, day.year) and (start or day) <= day


def narrowed(
    portfolio: Portfolio, account: str | Sequence[str] | None, owner: str | None, taxable: bool
) -> Portfolio:
    """Measure the accounts asked about. One outside counts if it is named, or asked as taxable."""
    accounts = portfolio.accounts
    scope = accounts.scope(account, owner)
    names = scope.names
    if taxable:
        taxed = frozenset([UNDECLARED, *(each.name for each in accounts if each.tax == "taxable")])
        names = taxed & (names or taxed)
    return portfolio.within(scope._replace(names=names, with_outside=taxable or bool(account)))
