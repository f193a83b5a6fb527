"""`income`: dividends and interest received, after tax withheld and net of reversals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from openinvest.calc.events.lineage import lineages_in
from openinvest.calc.prices.conversion import convert, rate_hint
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.messages import Message
from openinvest.model.money import (
    ZERO,
    known_total,
    round_cash,
    round_cash_or_none,
)
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete, problems_of_holding
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import never_held, symbols_of
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.received import RecentIncome as RecentIncome
from openinvest.services.valuation.received import by_currency, income_activities, net_of
from openinvest.services.valuation.received import recent_income as recent_income
from openinvest.services.valuation.tax_year import is_within, narrowed, period


@dataclass(frozen=True, slots=True)
class IncomeRow:
    """The income of a month, a symbol, a symbol in a month, or an account, by currency.

    `net_base` is at each payment day's rate, and None if one is missing.
    """

    month: str | None
    symbol: str | None
    gross: dict[str, Decimal]
    tax_withheld: dict[str, Decimal]
    net: dict[str, Decimal]
    net_base: Decimal | None
    account: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Payment:
    """One dividend or payment of interest. Base-currency figures are at its day's rate."""

    paid: date
    account: str | None
    action: Action
    symbol: str | None
    currency: str
    gross: Decimal
    tax_withheld: Decimal
    net: Decimal
    gross_base: Decimal | None
    tax_withheld_base: Decimal | None
    net_base: Decimal | None
    id: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Income:
    """Dividends and interest received. Interest on cash has no symbol.

    `total` is in the base currency, and None if no payment has a rate. It is `gross_total`
    less `tax_withheld_total`. `scope` names the accounts measured, and is None for the portfolio.
    """

    status: str = "ok"
    base_currency: str
    total: Decimal | None
    complete: bool
    by_month: list[IncomeRow]
    by_symbol: list[IncomeRow]
    rows: list[IncomeRow]
    problems: list[Problem] = field(default_factory=list)
    year: int | None = None
    start: date | None = None
    end: date | None = None
    scope: list[str] | None = None
    taxable: bool = False
    gross_total: Decimal | None = None
    tax_withheld_total: Decimal | None = None
    by_account: list[IncomeRow] = field(default_factory=list)
    payments: list[Payment] = field(default_factory=list)


class _Payment(NamedTuple):
    """One payment, after and before tax in the base currency, unrounded: None with no rate."""

    activity: Activity
    net_base: Decimal | None
    gross_base: Decimal | None


def income(
    workspace: Workspace,
    *,
    year: int | None = None,
    symbol: str | None = None,
    as_of: date | str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
    taxable: bool = False,
) -> Income:
    """Add up the dividends and interest received, by month, by symbol and by account.

    A `symbol` takes in what was renamed to it or merged into it.
    """
    first, last, day = period(workspace, start, end, as_of)
    portfolio = narrowed(reading.read(workspace, day), account, owner, taxable)
    result = income_of(portfolio, year=year, symbol=symbol, start=first)
    return replace(result, end=last, taxable=taxable)


def income_of(
    portfolio: Portfolio,
    *,
    year: int | None = None,
    symbol: str | None = None,
    start: date | None = None,
) -> Income:
    """Do as `income` does, for a portfolio that is already loaded."""
    paid = [a for a in income_activities(portfolio) if is_within(a.day, year, start)]
    misnamed = []
    lineage = None
    if symbol:
        wanted = symbols_of(portfolio).resolve_past(symbol)
        misnamed = never_held(portfolio, wanted)
        lineage = lineages_in(portfolio.history.entries).of(wanted)
        paid = [a for a in paid if lineage.has(a)]
    payments = [_converted(portfolio, a) for a in paid]
    base = portfolio.base
    problems = _missing_rates([each.activity for each in payments if each.net_base is None], base)
    total = round_cash_or_none(known_total(each.net_base for each in payments), base)
    gross = round_cash_or_none(known_total(each.gross_base for each in payments), base)
    of_the_books = portfolio.problems
    if lineage:
        of_the_books = problems_of_holding(portfolio, lineage, of_the_books)
    return Income(
        base_currency=base,
        total=total,
        complete=not problems and is_complete(of_the_books),
        by_month=_rows(payments, base, lambda a: (f"{a.day:%Y-%m}", "")),
        by_symbol=_rows(payments, base, lambda a: ("", a.symbol)),
        rows=_rows(payments, base, lambda a: (f"{a.day:%Y-%m}", a.symbol)),
        problems=of_the_books + problems + misnamed,
        year=year,
        start=start,
        scope=portfolio.scope_names,
        gross_total=gross,
        tax_withheld_total=_withheld(gross, total),
        by_account=_by_account(payments, base),
        payments=[_listed(each, base) for each in payments],
    )


def _missing_rates(unconverted: list[Activity], base: str) -> list[Problem]:
    """Name each currency of these payments, and the first day that it needs a rate for."""
    problems = []
    for currency in sorted({a.currency for a in unconverted}):
        message = Message(
            "Some {currency} income has no rate for its day and is left out of the total",
            currency=currency,
        )
        first = min(a.day for a in unconverted if a.currency == currency)
        hint = rate_hint(currency, base, first)
        problems.append(Problem("missing_rate", message, hint, currency=currency))
    return problems


def _converted(portfolio: Portfolio, a: Activity) -> _Payment:
    net = convert(portfolio.quotes, net_of(a), a.currency, a.day).amount
    gross = convert(portfolio.quotes, a.amount, a.currency, a.day).amount
    return _Payment(a, net, gross)


def _withheld(gross: Decimal | None, net: Decimal | None) -> Decimal | None:
    if gross is None or net is None:
        return None
    return gross - net


def _listed(payment: _Payment, base: str) -> Payment:
    a = payment.activity
    gross = round_cash_or_none(payment.gross_base, base)
    net = round_cash_or_none(payment.net_base, base)
    return Payment(
        paid=a.day,
        account=a.account or None,
        action=a.action,
        symbol=a.symbol or None,
        currency=a.currency,
        gross=a.amount,
        tax_withheld=a.tax_withheld,
        net=net_of(a),
        gross_base=gross,
        tax_withheld_base=_withheld(gross, net),
        net_base=net,
        id=a.id or None,
    )


def _by_account(payments: list[_Payment], base: str) -> list[IncomeRow]:
    groups: dict[str, list[_Payment]] = defaultdict(list)
    for payment in payments:
        groups[payment.activity.account].append(payment)
    return [
        replace(_row("", "", groups[name], base), account=name or None) for name in sorted(groups)
    ]


def _rows(
    payments: list[_Payment], base: str, key: Callable[[Activity], tuple[str, str]]
) -> list[IncomeRow]:
    """Group payments by the month and symbol that `key` gives, either of which may be empty."""
    groups: dict[tuple[str, str], list[_Payment]] = defaultdict(list)
    for payment in payments:
        groups[key(payment.activity)].append(payment)
    return [_row(month, symbol, groups[month, symbol], base) for month, symbol in sorted(groups)]


def _row(month: str, symbol: str, payments: list[_Payment], base: str) -> IncomeRow:
    paid = [each.activity for each in payments]
    converted = [each.net_base for each in payments if each.net_base is not None]
    net_base = None
    if len(converted) == len(payments):
        net_base = round_cash(sum(converted, ZERO), base)
    return IncomeRow(
        month or None,
        symbol or None,
        gross=by_currency((a.currency, a.amount) for a in paid),
        tax_withheld=by_currency((a.currency, a.tax_withheld) for a in paid),
        net=by_currency((a.currency, net_of(a)) for a in paid),
        net_base=net_base,
    )
