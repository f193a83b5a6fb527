"""`income`: dividends and interest received, after tax withheld and net of reversals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.money import ZERO, cash_text, rounded
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class RecentIncome:
    """The last 30 days, by currency."""

    since: date
    dividend: dict[str, Decimal]
    interest: dict[str, Decimal]
    line: str


@dataclass(frozen=True, slots=True)
class IncomeRow:
    """`net_base` is at each payment day's rate, and None if one is missing."""

    month: str | None
    symbol: str | None
    gross: dict[str, Decimal]
    tax_withheld: dict[str, Decimal]
    net: dict[str, Decimal]
    net_base: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Income:
    """Interest on cash has no symbol. `total` is in the base currency."""

    status: str = "ok"
    base_currency: str
    total: Decimal
    complete: bool
    by_month: list[IncomeRow]
    by_symbol: list[IncomeRow]
    rows: list[IncomeRow]
    problems: list[Problem] = field(default_factory=list)


def income(
    workspace: Workspace,
    *,
    year: int | None = None,
    symbol: str | None = None,
    as_of: date | str | None = None,
) -> Income:
    return income_of(PortfolioManager(workspace).read(as_of), year=year, symbol=symbol)


def income_of(
    portfolio: Portfolio, *, year: int | None = None, symbol: str | None = None
) -> Income:
    """As `income`, for an account that is already loaded."""
    wanted = parse_symbol(symbol) if symbol else None
    paid = [
        a for a in _payments(portfolio) if year in (None, a.day.year) and wanted in (None, a.symbol)
    ]
    values = [(a, _in_base(portfolio, a)) for a in paid]
    problems = [
        Problem(
            "missing_rate",
            f"Some {currency} income has no rate for its day and is left out of the total",
            "Run `openinvest prices refresh`.",
        )
        for currency in sorted({a.currency for a, value in values if value is None})
    ]

    def rows(key: Callable[[Activity], tuple[str, str]]) -> list[IncomeRow]:
        groups: dict[tuple[str, str], list[tuple[Activity, Decimal | None]]] = defaultdict(list)
        for a, value in values:
            groups[key(a)].append((a, value))
        return [_row(month, name, groups[month, name]) for month, name in sorted(groups)]

    return Income(
        base_currency=portfolio.base,
        total=rounded(sum((value or ZERO for _, value in values), ZERO)),
        complete=not problems and not portfolio.books.ledger.unreadable,
        by_month=rows(lambda a: (f"{a.day:%Y-%m}", "")),
        by_symbol=rows(lambda a: ("", a.symbol)),
        rows=rows(lambda a: (f"{a.day:%Y-%m}", a.symbol)),
        problems=portfolio.problems + problems,
    )


def recent_income(portfolio: Portfolio) -> RecentIncome:
    since = portfolio.day - timedelta(days=30)
    recent = [a for a in _payments(portfolio) if a.day >= since]
    dividend, interest = (
        _by_currency((a.currency, a.amount - a.tax_withheld) for a in recent if a.action is action)
        for action in (Action.DIVIDEND, Action.INTEREST)
    )
    parts = [
        f"{name} {', '.join(cash_text(amount, currency) for currency, amount in sums.items())}"
        for name, sums in (("dividends", dividend), ("interest", interest))
        if sums
    ]
    return RecentIncome(
        since, dividend, interest, f"Last 30 days: {'; '.join(parts) or 'no income'}"
    )


def _payments(portfolio: Portfolio) -> list[Activity]:
    """A bond's accrued interest is received with a sale, and paid back out with a buy."""
    kinds = (Action.DIVIDEND, Action.INTEREST)
    paid = []
    for a in (entry.activity for entry in portfolio.entries):
        if a.accrued:
            signed = a.accrued if a.action is Action.SELL else -a.accrued
            paid.append(Activity(Action.INTEREST, a.day, a.currency, a.symbol, amount=signed))
        elif a.action in kinds:
            paid.append(a)
    return paid


def _in_base(portfolio: Portfolio, a: Activity) -> Decimal | None:
    rate = portfolio.quotes.rate(a.currency, a.day)
    if rate is None:
        return None
    return (a.amount - a.tax_withheld) * Decimal(repr(rate))


def _row(month: str, symbol: str, group: list[tuple[Activity, Decimal | None]]) -> IncomeRow:
    values = [value for _, value in group if value is not None]
    return IncomeRow(
        month or None,
        symbol or None,
        gross=_by_currency((a.currency, a.amount) for a, _ in group),
        tax_withheld=_by_currency((a.currency, a.tax_withheld) for a, _ in group),
        net=_by_currency((a.currency, a.amount - a.tax_withheld) for a, _ in group),
        net_base=rounded(sum(values, ZERO)) if len(values) == len(group) else None,
    )


def _by_currency(amounts: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    sums: dict[str, Decimal] = {}
    for currency, amount in amounts:
        sums[currency] = sums.get(currency, ZERO) + amount
    return sums
