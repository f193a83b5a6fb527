"""`income suggest`: the provider's dividends and splits that the ledger lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from openinvest.calc.ledger.trades import parse_ratio
from openinvest.calc.prices.price_checks import held_overnight, symbols_in, unrecorded_splits
from openinvest.calc.prices.splits import later_splits
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.money import round_cash, round_price, tidy
from openinvest.model.options import WriteOptions
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace

PAID_WITHIN = timedelta(days=100)
"""How long after its ex-date a recorded dividend is taken to be the provider's."""
_RECORDED_EARLY = timedelta(days=3)
SOURCE = "provider"


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """A dividend is gross and dated on its ex-date: the provider knows no tax or payment day."""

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
    """`id` is that of the one transaction that booked them, when `committed`."""

    status: str = "ok"
    committed: bool = False
    id: str | None = None
    suggestions: list[Suggestion]
    problems: list[Problem] = field(default_factory=list)


def suggest_income(
    workspace: Workspace,
    options: WriteOptions | None = None,
    *,
    symbol: str | None = None,
    commit: bool = False,
) -> Suggestions:
    """List what is missing, from stored events; with `commit`, book it."""
    wanted = parse_symbol(symbol) if symbol else None
    manager = PortfolioManager(workspace)
    options = options or WriteOptions()
    found: list[Suggestion] = []
    if not commit:
        portfolio = manager.read()
        found = missing_income(portfolio, wanted)
        return Suggestions(suggestions=found, problems=portfolio.problems + _misdated(portfolio))

    def change(tx: Transaction) -> None:
        found.extend(missing_income(tx.before, wanted))
        tx.problems += _misdated(tx.before)
        for each in found:
            tx.add(_activity(each))

    receipt = manager.book({"action": "suggest", "symbol": wanted}, options, change)
    return Suggestions(
        status=receipt.status,
        committed=receipt.id is not None,
        id=receipt.id,
        suggestions=found,
        problems=receipt.problems,
    )


def missing_income(portfolio: Portfolio, symbol: str | None = None) -> list[Suggestion]:
    """By date. Dividends are worked out as if the missing splits had been recorded."""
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
    """Splits that are never suggested, since booking one would apply it twice."""
    splits = unrecorded_splits(portfolio.entries, portfolio.quotes)
    return [split.problem for split in splits if split.misdated]


def _dividends(portfolio: Portfolio, symbol: str) -> Iterator[Suggestion]:
    """Each recorded payout accounts for the latest ex-date before it that has none yet."""
    quotes = portfolio.quotes
    stored = portfolio.quotes.stored(symbol)
    if stored is None:
        return
    due = {
        day: amount
        for day, amount in stored.dividends
        if day <= portfolio.day and held_overnight(quotes, symbol, day) > 0
    }
    payouts = (Action.DIVIDEND, Action.RETURN_OF_CAPITAL, Action.INTEREST)
    names = quotes.names(symbol)
    for a in (entry.activity for entry in portfolio.entries) if due else ():
        paid = a.action in payouts and a.symbol in names and a.amount > 0
        if paid and (near := [d for d in due if -_RECORDED_EARLY <= a.day - d <= PAID_WITHIN]):
            del due[max(near)]
    currency = quotes.quote_currency(symbol)
    splits = stored.splits or quotes.recorded_splits(symbol)
    for day, adjusted in due.items():
        units = held_overnight(quotes, symbol, day)
        per_unit = round_price(
            adjusted * float(later_splits(splits, np.array([day.toordinal()]))[0])
        )
        if amount := round_cash(units * per_unit, currency):
            yield Suggestion(
                action=Action.DIVIDEND,
                symbol=symbol,
                trade_date=day,
                units=tidy(units),
                currency=currency,
                per_unit=per_unit,
                amount=amount,
            )


def _activity(each: Suggestion) -> Activity:
    return Activity(
        each.action,
        each.trade_date,
        each.currency,
        each.symbol,
        amount=each.amount or Decimal(0),
        ratio=parse_ratio(f"{each.ratio:.15g}") if each.ratio else None,
        source=SOURCE,
    )
