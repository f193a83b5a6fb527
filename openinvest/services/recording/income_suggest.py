"""`income suggest`: the provider's dividends and splits that the ledger lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal

from openinvest.calc.ledger.trades import parse_ratio
from openinvest.calc.prices.price_checks import held_overnight, symbols_in, unrecorded_splits
from openinvest.model.accounts import EVERYTHING
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.listings import without_alias
from openinvest.model.money import ZERO, as_decimal, round_cash, round_price, tidy
from openinvest.model.options import WriteOptions
from openinvest.model.state import Entry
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

    A dividend is gross and dated on its ex-date: the provider knows no tax or payment day. It is
    for the units of one declared `account`, or of none. A split is for them all.
    """

    action: Action
    symbol: str
    trade_date: date
    units: Decimal
    currency: str
    per_unit: Decimal | None = None
    amount: Decimal | None = None
    ratio: float | None = None
    account: str | None = None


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
    label = (options or WriteOptions()).account
    manager = PortfolioManager(workspace)
    if not commit:
        portfolio = manager.read().within(EVERYTHING)
        missing = _missing_for(portfolio, typed, label)
        return Suggestions(suggestions=missing, problems=portfolio.problems + _misdated(portfolio))
    booked: list[Suggestion] = []

    def change(tx: Transaction) -> Figures:
        booked.extend(_missing_for(tx.before, typed, label))
        tx.problems += _misdated(tx.before)
        for each in booked:
            row = replace(_activity(each), note=tx.options.note)
            tx.add(row, as_is=bool(tx.before.accounts))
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
    portfolio = portfolio.within(EVERYTHING)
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


def _missing_for(portfolio: Portfolio, typed: str | None, label: str) -> list[Suggestion]:
    """List what is missing of one symbol or of all. A declared account has only its dividends."""
    symbol = None
    if typed:
        symbol = symbols_of(portfolio).resolve(typed)
    missing = missing_income(portfolio, symbol)
    if not (portfolio.accounts and label.strip()):
        return missing
    name = portfolio.accounts.named(label).name
    return [each for each in missing if each.action is Action.SPLIT or each.account == name]


def _dividends(portfolio: Portfolio, symbol: str) -> Iterator[Suggestion]:
    """Find the stored dividends on units held that the ledger lacks.

    Each recorded payout accounts for the latest ex-date before it that its account still lacks.
    """
    due = _due(portfolio, symbol)
    unpaid = {day: dict(by_account) for day, by_account in due.items()}
    names = portfolio.quotes.names(symbol)
    for part in portfolio.parts if due else ():
        a = part.activity
        if a.action not in _PAYOUTS or a.symbol not in names or a.amount <= 0:
            continue
        near = [
            day for day in due if unpaid[day] and -_RECORDED_EARLY <= a.day - day <= PAID_WITHIN
        ]
        own = [day for day in near if part.account in unpaid[day]]
        days = own or [day for day in near if part.account not in due[day]]
        if days:
            owed = unpaid[max(days)]
            for name in _paid_for(part, owed):
                del owed[name]
    for by_account in unpaid.values():
        yield from (each for each in by_account.values() if each.amount)


def _due(portfolio: Portfolio, symbol: str) -> dict[date, dict[str, Suggestion]]:
    """Work out each stored dividend, by ex-date and by the account that held the units."""
    quotes = portfolio.quotes
    stored = quotes.stored(symbol)
    if stored is None or not stored.dividends:
        return {}
    moves = [
        (part, move) for part in portfolio.parts for move in part.moves if move.symbol == symbol
    ]
    currency = quotes.quote_currency(symbol)
    due: dict[date, dict[str, Suggestion]] = {}
    for day, adjusted in stored.dividends:
        held = {part.account: move.held for part, move in moves if part.activity.day < day}
        holders = {name: units for name, units in held.items() if units > 0}
        if day > portfolio.day or not holders:
            continue
        per_unit = round_price(quotes.prices(symbol).as_paid(adjusted, day))
        due[day] = {
            name: Suggestion(
                action=Action.DIVIDEND,
                symbol=symbol,
                trade_date=day,
                units=tidy(units),
                currency=currency,
                per_unit=per_unit,
                amount=round_cash(units * per_unit, currency),
                account=name or None,
            )
            for name, units in holders.items()
        }
    return due


def _paid_for(payout: Entry, owed: dict[str, Suggestion]) -> list[str]:
    """Name the accounts whose dividend a payout is: as a rule, its own.

    One booked before accounts were declared may be for the whole holding, and one paid into an
    account that held none is another's. The nearest amount tells which.
    """
    a = payout.activity
    own = payout.account
    if own in owed and a.account and a.source != SOURCE:
        return [own]
    choices = [[name] for name in owed if own not in owed or name == own] + [list(owed)]
    if any(each.currency != a.currency for each in owed.values()):
        return [own] if own in owed else list(owed)
    gross = payout.cash_effect + a.tax_withheld

    def distance(names: list[str]) -> Decimal:
        return abs(gross - sum(owed[name].amount or ZERO for name in names))

    return min(choices, key=distance)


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
        account=each.account or "",
    )
