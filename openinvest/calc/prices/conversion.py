"""Converting an amount from one currency to another on a day."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Protocol

from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Message
from openinvest.model.money import ZERO, Figure, at_rate, is_currency, round_cash_or_none


class RateSource(Protocol):
    """Whatever knows the exchange rates, such as `Quotes`."""

    base: str

    def rate(self, currency: str, day: date, into: str | None = None) -> float | None:
        """Give `into` per unit of `currency` on a day, or None if no rate is stored."""


@dataclass(frozen=True, slots=True)
class Converted:
    """What an amount of `currency` is worth in `into` on `day`.

    `amount` is unrounded, for sums. It is None if the rate or the amount itself is unknown.
    """

    amount: Decimal | None
    currency: str
    into: str
    day: date
    rate: float | None

    @property
    def rounded(self) -> Decimal | None:
        """The amount as a result gives it: to the minor unit of `into`."""
        return round_cash_or_none(self.amount, self.into)

    @property
    def gap(self) -> Problem | None:
        """The missing rate that leaves the amount unknown, with its remedy."""
        if self.amount is not None or self.rate is not None:
            return None
        message = Message(
            "There is no {currency} to {into} rate for {day}",
            currency=self.currency,
            into=self.into,
            day=self.day,
        )
        return Problem("missing_rate", message, rate_hint(self.currency, self.into, self.day))


def convert(
    rates: RateSource, amount: Figure, currency: str, day: date, into: str | None = None
) -> Converted:
    """Convert an amount into the base currency, or `into`, at the last rate on or before a day.

    Zero is zero in any currency, and needs no rate.
    """
    if into is None:
        into = rates.base
    rate = rates.rate(currency, day, into)
    if amount == 0:
        return Converted(ZERO, currency, into, day, rate)
    return Converted(at_rate(amount, rate), currency, into, day, rate)


def rate_hint(currency: str, into: str, day: date | None = None) -> Message:
    """Say how to supply a missing rate: today's, or that of `day`."""
    if currency == "RMB":
        return Message("RMB is not an ISO code: use CNY.")
    if not is_currency(currency):
        return Message("{currency} is not an ISO code.", currency=currency)
    return Message(
        "Run {refresh}, or {set_by_hand}.",
        refresh=Command("prices refresh"),
        set_by_hand=Command("prices set", f"{currency}{into}=X", "RATE", trade_date=day),
    )
