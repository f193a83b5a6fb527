"""Reading a trade's figures, and making its row of them."""

from dataclasses import dataclass, replace
from decimal import Decimal

from openinvest.calc.ledger.trades import consideration
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Message
from openinvest.model.money import (
    MAX_AMOUNT,
    Number,
    cash_text,
    parse_currency,
    parse_positive,
    round_cash,
    tidy,
)
from openinvest.model.state import Move
from openinvest.services.books.transaction import Transaction


def optional_number(value: Number | None, what: str, *, or_zero: bool = False) -> Decimal | None:
    """Read a number that may be left out, as `parse_positive` does."""
    if value is None:
        return None
    return parse_positive(value, what, or_zero=or_zero)


def optional_currency(text: str | None) -> str | None:
    """Read a currency that may be left out."""
    if not text:
        return None
    return parse_currency(text)


def stated_rate(rate: float) -> Decimal:
    """Give an exchange rate as a ledger row states it: to twelve digits."""
    return tidy(Decimal(f"{rate:.12g}"))


def realized_gain(move: Move) -> Decimal | None:
    """Give what a disposal fetched over its cost, or None if the cost is unknown."""
    if move.cost is None:
        return None
    return round_cash((move.proceeds or 0) - move.cost, move.currency)


@dataclass(frozen=True, slots=True, kw_only=True)
class Terms:
    """The figures that a buy and a sale share. `price` is in `currency`, never in pence."""

    price: Decimal
    currency: str | None
    fee: Decimal
    fee_currency: str | None
    accrued: Decimal

    def row(
        self,
        tx: Transaction,
        action: Action,
        symbol: str,
        units: Decimal,
        currency: str,
        *,
        percent_of_face: bool,
    ) -> Activity:
        """Make the row of a trade on these terms."""
        amount = consideration(units, self.price, currency, percent_of_face=percent_of_face)
        if amount > MAX_AMOUNT:
            message = Message(
                "a trade of {amount} is absurdly large", amount=cash_text(amount, currency)
            )
            raise InvestError(message, Message("Check the figures."))
        trade = Activity(
            action,
            tx.day,
            currency,
            symbol,
            units=units,
            price=self.price,
            amount=amount,
            fee=self.fee,
            fee_currency=self.fee_currency or "",
            accrued=self.accrued,
            percent_of_face=percent_of_face,
        )
        return with_fee_rate(tx, trade)


def with_fee_rate(tx: Transaction, trade: Activity) -> Activity:
    """Fix the rate that brings a fee in another currency into the trade's cost."""
    if not trade.fee or trade.fee_currency in ("", trade.currency):
        return replace(trade, fee_currency="", fx_rate=None)
    rate = tx.before.on(trade.day).quotes.rate(trade.fee_currency, trade.day, trade.currency)
    if rate is not None:
        return replace(trade, fx_rate=stated_rate(rate))
    message = Message(
        "There is no {currency} to {into} rate for {day}, so the average cost leaves the fee out",
        currency=trade.fee_currency,
        into=trade.currency,
        day=trade.day,
    )
    hint = Message("Base-currency figures will include it once there is a rate.")
    tx.problems.append(Problem("missing_rate", message, hint, symbol=trade.symbol))
    return replace(trade, fx_rate=None)
