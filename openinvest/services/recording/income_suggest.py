"""`income suggest`: the provider's dividends and splits that the ledger lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from openinvest.calc.ledger.trades import parse_ratio
from openinvest.calc.prices.price_checks import held_overnight, symbols_in, unrecorded_splits
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.listings import without_alias
from openinvest.model.money import ZERO, as_decimal, round_cash, round_price, tidy
from openinvest.model.options import WriteOptions
from openinvest.services.books.keys.request import keyed
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import Figures
from openinvest.services.books.symbols import symbols_of
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace

PAID_WITHIN = timedelta(days=100)
"""How long after its ex-date a recorded dividend is taken to be the provider's."""
_RECORDED_EARLY = timedelta(days=3)
_PAYOUTS = (Action.DIVIDEND, Action.RETURN_OF_CAPITAL, Action.INTEREST)
SOURCE = "provider"


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """A split or a dividend that the ledger lacks.

    A dividend is gross and dated on its ex-date: the provider knows no tax or payment day.
    """

    action: Action
    symbol: str
    trade_date: date
    units: Decimal
    currency: str
    per_unit: Decimal | None = None
    amount: Decimal | None = None
    ratio: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestions:
    """What the ledger lacks. If `committed`, `id` is the one transaction that booked it all."""

    status: str = "ok"
    committed: bool = False
    id: str | None = None
    suggestions: list[Suggestion]
    problems: list[Problem] = field(default_factory=list)


@keyed("suggest_income")
def suggest_income(
    workspace: Workspace,
    options: WriteOptions | None = None,
    *,
    symbol: str | None = None,
    commit: bool = False,
) -> Suggestions:
    """List what is missing, from stored events; with `commit`, book it."""
    typed = symbol and without_alias(symbol)
    manager = PortfolioManager(workspace)
    if not commit:
        portfolio = manager.read()
        missing = _missing_for(portfolio, typed)
        return Suggestions(suggestions=missing, problems=portfolio.problems + _misdated(portfolio))
    booked: list[Suggestion] = []

    def change(tx: Transaction) -> Figures:
        booked.extend(_missing_for(tx.before, typed))
        tx.problems += _misdated(tx.before)
        for each in booked:
            tx.add(_activity(each))
        return Figures()

    receipt = manager.write(options, change)
    return Suggestions(
        status=receipt.status,
        committed=receipt.id is not None,
        id=receipt.id,
        suggestions=booked,
        problems=receipt.problems,
    )


def missing_income(portfolio: Portfolio, symbol: str | None = None) -> list[Suggestion]:
    """List what the ledger lacks, by date. Dividends allow for the splits that it lacks."""
    splits = [
        Suggestion(
            action=Action.SPLIT,
            symbol=split.symbol,
            trade_date=split.day,
            units=tidy(held_overnight(portfolio.quotes, split.symbol, split.day)),
            currency=portfolio.instrument(split.symbol).currency,
            ratio=split.ratio,
        )
        for split in unrecorded_splits(portfolio.entries, portfolio.quotes)
        if symbol in (None, split.symbol) and not split.misdated
    ]
    after = portfolio.with_activities([_activity(each) for each in splits])
    names = [name for name in symbols_in(after.entries) if symbol in (None, name)]
    dividends = [each for name in names for each in _dividends(after, name)]
    return sorted(splits + dividends, key=lambda each: each.trade_date)


def _misdated(portfolio: Portfolio) -> list[Problem]:
    """Report the splits that are never suggested, since booking one would apply it twice."""
    splits = unrecorded_splits(portfolio.entries, portfolio.quotes)
    return [split.problem for split in splits if split.misdated]


def _missing_for(portfolio: Portfolio, typed: str | None) -> list[Suggestion]:
    if not typed:
        return missing_income(portfolio)
    return missing_income(portfolio, symbols_of(portfolio).resolve(typed))


def _dividends(portfolio: Portfolio, symbol: str) -> Iterator[Suggestion]:
    quotes = portfolio.quotes
    for day, adjusted in _unpaid(portfolio, symbol).items():
        currency = quotes.quote_currency(symbol)
        units = held_overnight(quotes, symbol, day)
        per_unit = round_price(quotes.prices(symbol).as_paid(adjusted, day))
        amount = round_cash(units * per_unit, currency)
        if amount:
            yield Suggestion(
                action=Action.DIVIDEND,
                symbol=symbol,
                trade_date=day,
                units=tidy(units),
                currency=currency,
                per_unit=per_unit,
                amount=amount,
            )


def _unpaid(portfolio: Portfolio, symbol: str) -> dict[date, float]:
    """Find the stored dividends on units held that the ledger lacks, by ex-date.

    Each recorded payout accounts for the latest ex-date before it that has none yet.
    """
    quotes = portfolio.quotes
    stored = quotes.stored(symbol)
    if stored is None:
        return {}
    due = {
        day: amount
        for day, amount in stored.dividends
        if day <= portfolio.day and held_overnight(quotes, symbol, day) > 0
    }
    names = quotes.names(symbol)
    for entry in portfolio.entries:
        if not due:
            break
        a = entry.activity
        if a.action in _PAYOUTS and a.symbol in names and a.amount > 0:
            near = [day for day in due if -_RECORDED_EARLY <= a.day - day <= PAID_WITHIN]
            if near:
                del due[max(near)]
    return due


def _activity(each: Suggestion) -> Activity:
    ratio = None
    if each.ratio:
        ratio = parse_ratio(as_decimal(each.ratio))
    return Activity(
        each.action,
        each.trade_date,
        each.currency,
        each.symbol,
        amount=each.amount or ZERO,
        ratio=ratio,
        source=SOURCE,
    )
