"""The arithmetic of a single trade or ratio."""

import re
from decimal import Decimal
from fractions import Fraction

from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError
from openinvest.model.money import EXACT, Number, parse_positive, round_cash, rounded, tidy
from openinvest.model.state import PERCENT

UNIT_DECIMALS = 8
"""Where a count of units that does not come out exactly is rounded."""
MAX_RATIO = 10**6


def consideration(
    units: Decimal, price: Decimal, currency: str, *, percent_of_face: bool = False
) -> Decimal:
    """Units times price, rounded half-up to the currency's minor unit."""
    gross = EXACT.multiply(units, price)
    return round_cash(EXACT.multiply(gross, PERCENT) if percent_of_face else gross, currency)


def trade_total(trade: Activity) -> Decimal:
    """What a buy costs or a sale brings in, in its own currency."""
    fee = 0 if trade.fee_currency else trade.fee
    return trade.amount + trade.accrued + (-fee if trade.action is Action.SELL else fee)


def scaled_units(units: Decimal, ratio: Fraction) -> Decimal:
    """Units after a split or conversion: exact where that takes at most 18 decimals."""
    result = tidy(EXACT.divide(EXACT.multiply(units, ratio.numerator), ratio.denominator))
    if int(result.as_tuple().exponent) >= -18:
        return result
    return tidy(rounded(result, UNIT_DECIMALS))


def parse_ratio(value: Number | Fraction) -> Fraction:
    """New units per old: `4`, `0.1`, `2:3`, `2/3` or `2-for-3`.

    A decimal of twelve places or more is taken for the simple fraction that it spells out.
    """
    new, *old = re.split(r"\s*(?::|/|-?for-?)\s*", str(value).lower(), maxsplit=1)
    first = parse_positive(new, "ratio")
    ratio = Fraction(first) / Fraction(parse_positive(old[0], "ratio") if old else 1)
    if not Fraction(1, MAX_RATIO) <= ratio <= MAX_RATIO:
        raise InvestError(f"a ratio of {value} is absurd", "Give new units per old, such as 4.")
    simple = ratio.limit_denominator(MAX_RATIO)
    spelt_out = int(first.as_tuple().exponent) <= -12 and abs(simple - ratio) < 1e-12
    if spelt_out:
        return simple
    return ratio


def ratio_number(ratio: Fraction) -> Decimal:
    """A ratio as a decimal that `parse_ratio` reads back."""
    return tidy(rounded(EXACT.divide(ratio.numerator, ratio.denominator), 20))
