"""Placing a split in the books: its day, and whether it is there already."""

from datetime import date
from fractions import Fraction

from openinvest.calc.ledger.narration import cite
from openinvest.calc.prices.price_checks import held_overnight
from openinvest.calc.prices.splits import is_near, is_recorded, is_same_ratio
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Flag, Message
from openinvest.model.money import tidy
from openinvest.services.books.keys.idempotency import duplicate
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.receipt import AlreadyBooked
from openinvest.services.books.transaction import Transaction


def listed_day(portfolio: Portfolio, symbol: str, ratio: Fraction) -> date | None:
    """Find the last day the provider lists such a split of units held, an unrecorded one first."""
    quotes = portfolio.quotes
    alike = [
        day
        for day, listed in quotes.listed_splits(symbol)
        if is_same_ratio(listed, float(ratio))
        and day <= portfolio.day
        and held_overnight(quotes, symbol, day) > 0
    ]
    recorded = quotes.recorded_splits(symbol)
    unrecorded = [day for day in alike if not is_recorded((day, float(ratio)), recorded)]
    return max(unrecorded or alike, default=None)


def has_opening(portfolio: Portfolio, symbol: str) -> bool:
    """Tell whether a holding's first units are worked back from portfolio.md, or will be."""
    if portfolio.books.unopened:
        return True
    return any(a.action is Action.OPENING and a.symbol == symbol for a in portfolio.activities)


def require_new(tx: Transaction, split: Activity) -> None:
    """Stop a split that is booked. It applies to every account, so a second adds nothing."""
    for entry in tx.books.booked.entries:
        a = entry.activity
        same = a.action is Action.SPLIT and (a.symbol, a.ratio) == (split.symbol, split.ratio)
        if same and a.line and is_near(a.day, split.day):
            summary = Message("Already booked, for every account: {row}.", row=cite(a))
            raise AlreadyBooked(duplicate(summary, a.transaction_id))


def require_shown(tx: Transaction, symbol: str) -> None:
    """Refuse a split said to be in portfolio.md already, if it changes the units there."""
    shown = tx.before.history.state.units(symbol)
    if tx.state.units(symbol) != shown:
        message = Message(
            "portfolio.md shows {units} {symbol}, without this split",
            units=tidy(shown),
            symbol=symbol,
        )
        raise InvestError(message, Message("Leave {flag} out.", flag=Flag("ledger_only")))


def remarks(tx: Transaction, split: Activity, *, dated_by_provider: bool) -> list[Problem]:
    """Say where an added split's date came from, and whether it found no units."""
    symbol = split.symbol
    found = []
    if dated_by_provider:
        message = Message("The split is dated {day}, as the price provider lists it", day=split.day)
        found.append(Problem("dated_by_provider", message, symbol=symbol))
    if not tx.entry(split).units_effect:
        message = Message(
            "No {symbol} was held before {day}, so the split changes no units for now",
            symbol=symbol,
            day=split.day,
        )
        hint = Message(
            "It will apply to earlier purchases recorded later. Check the symbol and date."
        )
        found.append(Problem("nothing_held", message, hint, symbol=symbol))
    return found
