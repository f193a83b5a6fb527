"""The steps in which a symbol can be bought."""

import re
from decimal import Decimal

from openinvest.calc.ledger.instruments import is_coin
from openinvest.model.listings import standard_key
from openinvest.model.money import EXACT, ONE, ZERO, tidy
from openinvest.model.symbols import is_fund

_BOARD_LOTS = (
    (re.compile(r"68[89]\d{3}\.SS"), 200),  # the STAR Market's smallest order
    (re.compile(r"11\d{4}\.SS|12\d{4}\.SZ"), 10),  # convertible bonds
    (re.compile(r"\d{6}\.(SS|SZ|BJ)"), 100),
)
_DECIMALS = {"crypto": 8, "fund": 2, "metal": 2}
_FRACTIONAL_SHARE_DECIMALS = 4


def lot_size(symbol: str, kind: str | None = None, like: Decimal | None = None) -> Decimal:
    """Give the step in which a symbol is bought.

    That is a board lot in mainland China, a fraction for coins, funds and metal, and otherwise 1.

    `like` is a number of units that the user trades. If it is no whole number of lots, their
    broker deals in fractions, and the lot is fine enough to state it.
    """
    if kind != "fund":
        for pattern, lot in _BOARD_LOTS:
            if pattern.fullmatch(standard_key(symbol)):
                return Decimal(lot)
    if is_fund(symbol):
        kind = "fund"
    elif is_coin(symbol):
        kind = "crypto"
    decimals = _DECIMALS.get(kind or "", 0)
    used = -int(tidy(like or ZERO).as_tuple().exponent)
    if used > decimals:
        decimals = max(used, _FRACTIONAL_SHARE_DECIMALS)
    return ONE.scaleb(-decimals)


def whole_lots(units: Decimal | float, lot: Decimal, *, up: bool = False) -> Decimal:
    """Round `units` (zero or more) down, or up, to whole lots. Float noise is dropped first."""
    if not isinstance(units, Decimal):
        units = Decimal(f"{units:.12g}")
    count, rest = EXACT.divmod(units, lot)
    if up and rest:
        count += 1
    return tidy(EXACT.multiply(count, lot))
