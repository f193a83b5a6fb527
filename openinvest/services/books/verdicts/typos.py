"""Signs that a trade was mistyped, typed twice, or typed by mistake."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from openinvest.calc.ledger.narration import narrate
from openinvest.calc.prices.price_checks import OFF_THE_CLOSE, trades_off_the_close
from openinvest.calc.prices.quotes import is_trade
from openinvest.calc.prices.series import Series
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import tidy
from openinvest.services.books.transaction import Transaction

_JUST_NOW = timedelta(hours=1)
_LEAST_SHARE_OF_CLOSE = 0.8


def price_doubt(problems: Iterable[Problem]) -> Problem | None:
    """Find the problem that doubts a trade's price."""
    return next((each for each in problems if each.code in OFF_THE_CLOSE), None)


def close_far_above(tx: Transaction, row: Activity) -> Decimal | None:
    """Give the last close, if the row buys at more than a fifth below it."""
    if row.action is not Action.BUY or row.funding is Funding.EXISTING or row.price is None:
        return None
    close = tx.after.on(row.day).closes(row.symbol).on(row.day)
    if not close or float(row.price) >= close * _LEAST_SHARE_OF_CLOSE:
        return None
    return tidy(Decimal(f"{close:.12g}"))


def note_wild_price(tx: Transaction, purchase: Activity) -> None:
    """Doubt a price that is many times off an older close, where no fresh close has done so."""
    if price_doubt(tx.problems) or not (is_trade(purchase) and purchase.price):
        return
    paid = Series.of([purchase.day.toordinal()], [purchase.price])
    quotes = tx.after.on(purchase.day).quotes
    tx.problems += trades_off_the_close(purchase.symbol, paid, quotes, by_last_close=True)


def refuse_for_the_price(tx: Transaction, fault: InvestError) -> None:
    """Raise the fault behind a doubt on a buy's price, if there is one: it is the likely cause."""
    for row in tx.added:
        if row.action is Action.BUY and not row.is_imported:
            note_wild_price(tx, row)
    if doubt := price_doubt(tx.problems):
        message = Message("{doubt}, and {fault}", doubt=doubt.message, fault=fault.message)
        raise InvestError(message, sentences(as_not_booked(doubt).hint, fault.hint)) from fault


def takes_back_a_slip(tx: Transaction, now: datetime) -> bool:
    """Tell whether this only undoes a sale that the same door just booked, with nothing since.

    That leaves the books exactly as they were before the sale.
    """
    activities = tx.books.ledger.activities
    if len(tx.added) != 1 or tx.books.edits or not activities:
        return False
    last = activities[-1]
    if last.action is not Action.SELL or tx.added[0].voids != last.transaction_id:
        return False
    is_alone = sum(a.transaction_id == last.transaction_id for a in activities) == 1
    return is_alone and last.source == tx.options.source and _is_recent(last, now)


def as_not_booked(problem: Problem) -> Problem:
    """Give a doubt on the price the remedy for a trade that is not in the books."""
    if problem.code not in OFF_THE_CLOSE:
        return problem
    return replace(problem, hint=Message("Check the price and its currency first."))


def repeated_buys(tx: Transaction, purchase: Activity, now: datetime) -> Iterator[Problem]:
    """Point out the latest standing buy of the last hour that this one is identical to."""
    if purchase.action is not Action.BUY or len(tx.added) > 1:
        return
    for entry in reversed(tx.before.history.entries):
        earlier = entry.activity
        if earlier.day < purchase.day:
            return
        if _terms(earlier) == _terms(purchase) and _is_recent(earlier, now):
            message = Message(
                "The same buy was just booked, as {id}: {row}",
                id=earlier.transaction_id,
                row=narrate(earlier),
            )
            yield Problem("identical_buy", message, _if_repeated(tx), symbol=purchase.symbol)
            return


def _terms(a: Activity) -> tuple[object, ...]:
    return (a.action, a.day, a.symbol, a.units, a.price, a.currency, a.fee, a.funding, a.account)


def _is_recent(row: Activity, now: datetime) -> bool:
    try:
        written = datetime.fromisoformat(str(row.details.get("ts")))
    except ValueError:
        return False
    return abs(now.timestamp() - written.timestamp()) <= _JUST_NOW.total_seconds()


def _if_repeated(tx: Transaction) -> str:
    if tx.options.dry_run:
        return Message("Book this one only if you bought twice.")
    return Message("If you bought only once, run {command}.", command=Command("undo", tx.id))
