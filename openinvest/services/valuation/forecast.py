"""`income forecast`: the next twelve months' payouts, if the last twelve months' repeat."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from openinvest.calc.events.lineage import lineages_in
from openinvest.calc.planning.payouts import repeated
from openinvest.calc.planning.schedules import years_after
from openinvest.calc.prices.conversion import convert
from openinvest.model.activity import Action
from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Message
from openinvest.model.money import (
    ZERO,
    as_decimal,
    known_total,
    round_cash,
    round_cash_or_none,
    round_price,
    tidy,
)
from openinvest.model.state import Entry
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete, missing_rate, problems_of_holding
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import never_held, symbols_of
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.tax_year import narrowed

_NOTE = Message(
    "An estimate: the last year's payouts on today's units, before tax, at today's exchange "
    "rates. Interest on cash is left out."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExpectedPayout:
    """A payout that is expected because of the one on `based_on`.

    `source` is `provider`, whose dates are ex-dates, or `ledger`, whose are days of payment.
    """

    expected: date
    symbol: str
    units: Decimal
    per_unit: Decimal
    currency: str
    amount: Decimal
    amount_base: Decimal | None
    based_on: date
    source: str


@dataclass(frozen=True, slots=True)
class ForecastRow:
    """What a month or a symbol is expected to pay, in the base currency: None if a rate lacks."""

    month: str | None
    symbol: str | None
    payouts: int
    amount_base: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    """The payouts expected after `as_of` and up to `end`, before tax.

    `without_payouts` are the holdings of which none is known in the last year.
    """

    status: str = "ok"
    estimate: bool = True
    as_of: date
    end: date
    base_currency: str
    total: Decimal | None
    complete: bool
    by_month: list[ForecastRow]
    by_symbol: list[ForecastRow]
    payments: list[ExpectedPayout]
    without_payouts: list[str]
    scope: list[str] | None
    note: str = _NOTE
    problems: list[Problem] = field(default_factory=list)


class _History(NamedTuple):
    """What one of today's units was paid on each day, as far as that is known."""

    source: str
    currency: str
    per_unit: dict[date, Decimal]
    known_until: date


def income_forecast(
    workspace: Workspace,
    *,
    symbol: str | None = None,
    as_of: date | str | None = None,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
    taxable: bool = False,
) -> Forecast:
    """Project twelve months of payouts on what is held, from the stored ones."""
    books, fetched = reading.read_fresh(workspace, as_of)
    whole, splits = books.with_unrecorded_splits()
    portfolio = narrowed(whole, account, owner, taxable)
    held = [each for each in portfolio.state.positions if portfolio.state.units(each) > 0]
    problems = list(fetched)
    lineage = None
    if symbol:
        wanted = symbols_of(portfolio).resolve(symbol)
        problems += never_held(portfolio, wanted)
        held = [each for each in held if each == wanted]
        lineage = lineages_in(portfolio.history.entries).of(wanted)
    problems += [split.problem for split in splits if split.symbol in held]
    entries = _entries_by_symbol(portfolio.entries)
    payments = []
    for each in held:
        history = _listed(portfolio, each) or _recorded(portfolio, each, entries[each])
        payments += _expected(portfolio, each, history)
        if portfolio.is_stale(history.known_until):
            problems.append(_stale(each, history.known_until))
    payments.sort(key=lambda each: (each.expected, each.symbol))
    unconverted = sorted({each.currency for each in payments if each.amount_base is None})
    problems += [missing_rate(currency, portfolio.base) for currency in unconverted]
    problems = portfolio.problems + problems
    if lineage:
        problems = problems_of_holding(portfolio, lineage, problems)
    paying = {each.symbol for each in payments}
    total = known_total(each.amount_base for each in payments)
    return Forecast(
        as_of=portfolio.day,
        end=years_after(portfolio.day, 1),
        base_currency=portfolio.base,
        total=round_cash_or_none(total, portfolio.base),
        complete=is_complete(problems),
        by_month=_rows(payments, lambda each: (f"{each.expected:%Y-%m}", "")),
        by_symbol=_rows(payments, lambda each: ("", each.symbol)),
        payments=payments,
        without_payouts=[each for each in held if each not in paying],
        scope=portfolio.scope_names,
        problems=problems,
    )


def _listed(portfolio: Portfolio, symbol: str) -> _History | None:
    """Read the provider's dividends, if it lists any."""
    quotes = portfolio.quotes
    stored = quotes.stored(symbol)
    if stored is None or not stored.dividends:
        return None
    prices = quotes.prices(symbol)
    per_unit = {
        day: as_decimal(prices.as_paid(adjusted, day) / prices.split_factor(day, portfolio.day))
        for day, adjusted in stored.dividends
        if day <= portfolio.day
    }
    last_stored = max(date.fromordinal(int(stored.days[-1])), *(day for day, _ in stored.dividends))
    known_until = min(last_stored, portfolio.day)
    return _History("provider", quotes.quote_currency(symbol), per_unit, known_until)


def _entries_by_symbol(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Group the entries under each symbol that they name or move."""
    grouped = defaultdict(list)
    for entry in entries:
        for symbol in {entry.activity.symbol, *(move.symbol for move in entry.moves)}:
            grouped[symbol].append(entry)
    return grouped


def _recorded(portfolio: Portfolio, symbol: str, entries: Sequence[Entry]) -> _History:
    """Read the ledger's dividends and coupons in the latest one's currency, per unit then held."""
    quotes = portfolio.quotes
    currency = portfolio.instrument(symbol).currency
    per_unit: dict[date, Decimal] = defaultdict(Decimal)
    for a in (entry.activity for entry in reversed(entries)):
        if a.action not in (Action.DIVIDEND, Action.INTEREST) or a.symbol != symbol:
            continue
        if not per_unit:
            currency = a.currency
        units = _held_before(entries, symbol, a.day)
        amount = convert(quotes, a.amount, a.currency, a.day, currency).amount
        if units and amount:
            grown = as_decimal(quotes.prices(symbol).split_factor(a.day, portfolio.day))
            per_unit[a.day] += amount / units / grown
    return _History("ledger", currency, per_unit, portfolio.day)


def _held_before(entries: Sequence[Entry], symbol: str, day: date) -> Decimal:
    """Count the units held when a day began, or if there were none, when it ended."""
    units = ZERO
    for entry in entries:
        moved = entry.activity.day
        if moved > day or (moved == day and units):
            break
        for move in entry.moves:
            if move.symbol == symbol:
                units = move.held
    return units


def _expected(portfolio: Portfolio, symbol: str, history: _History) -> list[ExpectedPayout]:
    units = portfolio.state.units(symbol)
    paid = [day for day, amount in history.per_unit.items() if amount > 0]
    payments = []
    for day, expected in repeated(paid, history.known_until, portfolio.day).items():
        amount = round_cash(units * history.per_unit[day], history.currency)
        payout = ExpectedPayout(
            expected=expected,
            symbol=symbol,
            units=tidy(units),
            per_unit=round_price(history.per_unit[day]),
            currency=history.currency,
            amount=amount,
            amount_base=convert(portfolio.quotes, amount, history.currency, portfolio.day).rounded,
            based_on=day,
            source=history.source,
        )
        payments.append(payout)
    return payments


def _stale(symbol: str, known_until: date) -> Problem:
    message = Message(
        "{symbol}'s payouts are stored only up to {day}, so the year before that is used",
        symbol=symbol,
        day=known_until,
    )
    hint = Message("Run {command}.", command=Command("prices refresh"))
    return Problem("stale_price", message, hint, symbol=symbol)


def _rows(
    payments: list[ExpectedPayout], key: Callable[[ExpectedPayout], tuple[str, str]]
) -> list[ForecastRow]:
    groups: dict[tuple[str, str], list[Decimal | None]] = defaultdict(list)
    for payment in payments:
        groups[key(payment)].append(payment.amount_base)
    rows = []
    for (month, symbol), amounts in sorted(groups.items()):
        total = None
        if None not in amounts:
            total = known_total(amounts)
        rows.append(ForecastRow(month or None, symbol or None, len(amounts), total))
    return rows
