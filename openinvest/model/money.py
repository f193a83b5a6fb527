"""Reading, rounding and showing amounts and currencies. Money is `Decimal` from text to text."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache

from openinvest.model.errors import InvestError
from openinvest.model.messages import Message

ZERO = Decimal(0)
ONE = Decimal(1)
MILLION = 1_000_000
MAX_AMOUNT = Decimal(10) ** 14
MAX_DECIMALS = 24
FUND_UNIT_DECIMALS = 2
"""China's open-end funds count their units in hundredths."""
EXACT = Context(prec=80, rounding=ROUND_HALF_UP)
"""Wide enough that sums and products of permitted numbers are never rounded."""
DASH = "–"
"""What is shown for a figure that is unknown."""

_BY_DECIMALS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
    2: """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BTN BWP BYN
        BZD CAD CDF CHF CNH CNY COP CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS
        GIP GMD GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR
        LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD PAB
        PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP
        SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD UYU UZS VES WST XCD XCG YER ZAR ZMW ZWG""",
    3: "BHD IQD JOD KWD LYD OMR TND",
    8: "BTC ETH USDC USDT",
}
_MINOR_UNIT = {
    code: ONE.scaleb(-places) for places, codes in _BY_DECIMALS.items() for code in codes.split()
}
_CENT = Decimal("0.01")
_MOST_PADDING = 3
"""A price in a coin is not filled out to all of the coin's decimals."""
_SUBUNITS = {
    "GBp": ("GBP", 100),
    "GBX": ("GBP", 100),
    "ZAc": ("ZAR", 100),
    "ZAC": ("ZAR", 100),
    "ILA": ("ILS", 100),
    "USX": ("USD", 100),
    "KWF": ("KWD", 1000),
}
_NICKNAMES = {
    "RMB": "CNY", "YUAN": "CNY", "人民币": "CNY", "NTD": "TWD", "EURO": "EUR", "YEN": "JPY",
    "UKP": "GBP", "STG": "GBP", "NIS": "ILS", "€": "EUR", "£": "GBP", "美元": "USD", "港币": "HKD",
}  # fmt: skip

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(([, _'’]\d{3})+|(,\d\d)+,\d{3})(\.\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[+-]?[1-9]\d{0,2}([. ]\d{3})+,\d+", re.ASCII)
_COUNTED_IN = re.compile(r"(.*\d) ?(千|万|萬|亿|億|万亿)")
_POWERS = {"千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "万亿": 12}

Number = Decimal | int | float | str
"""What a caller may pass for an amount."""
Figure = Decimal | float | None
"""A computed number. None and NaN both mean that it is unknown."""

_AMOUNT = Message("amount")


def half_width(text: str) -> str:
    """Spell full-width digits, letters and punctuation as ASCII does: `１２。５` is `12.5`."""
    return unicodedata.normalize("NFKC", text).replace("。", ".").replace("−", "-")


def parse_number(value: Number, what: str = _AMOUNT) -> Decimal:
    """Read a finite number of sane size. `70,000` and `7万` are read; `12,50` is refused.

    `what` names the number in an error.
    """
    if type(value) is int and abs(value) <= MAX_AMOUNT:  # as a ledger's whole numbers are read
        return Decimal(value)
    typed = half_width(str(value)).strip()
    text = typed
    power = 0
    if counted := _COUNTED_IN.fullmatch(typed):
        text = counted[1]
        power = _POWERS[counted[2]]
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[, _'’]", "", text)
    elif _DECIMAL_COMMA.fullmatch(text):
        text = re.sub(r"[. ]", "", text).replace(",", ".")
    if not _PLAIN.fullmatch(text):
        raise _not_a_number(typed, what)
    number = Decimal(text)
    if power:
        number = tidy(number.scaleb(power, EXACT))
        text = typed
    if abs(number) > MAX_AMOUNT:
        raise InvestError(
            Message("{what} {text} is absurdly large", what=what, text=text[:40]),
            Message("The limit is {limit:,}.", limit=MAX_AMOUNT),
        )
    if -int(number.as_tuple().exponent) > MAX_DECIMALS:
        message = Message(
            "{what} {text} has over {most} decimals", what=what, text=text[:40], most=MAX_DECIMALS
        )
        raise InvestError(message, Message("Round it."))
    return number


def _not_a_number(text: str, what: str) -> InvestError:
    if "," in text:
        hint = Message(
            "Write it like 1234.56: the comma could be a decimal mark or a slip; "
            "use a point for decimals and no currency sign."
        )
    else:
        hint = Message("Write it like 1234.56: use a point for decimals and no currency sign.")
    return InvestError(Message("{what} {text!r} is not a number", what=what, text=text[:40]), hint)


def parse_positive(value: Number, what: str, *, or_zero: bool = False) -> Decimal:
    """Read a number above zero, or at it if `or_zero`."""
    number = parse_number(value, what)
    if number > 0 or (or_zero and number == 0):
        return abs(number)
    if or_zero:
        message = Message("{what} must be zero or more, not {number:f}", what=what, number=number)
    else:
        message = Message("{what} must be more than zero, not {number:f}", what=what, number=number)
    if number == 0:
        raise InvestError(message, Message("Give a number above zero."))
    hint = Message("Leave the sign out: the command says which way the money moves.")
    raise InvestError(message, hint)


def is_currency(code: str) -> bool:
    """Tell whether this is an upper-case ISO 4217 code, or a coin that people hold as cash."""
    return code in _MINOR_UNIT


def parse_currency(text: str) -> str:
    """Read the code of a currency, in any case. Pence are refused, never read as pounds."""
    major, per_major = major_unit(half_width(text).strip())
    if per_major != 1:
        raise InvestError(
            Message("{unit} is 1/{parts} of {major}", unit=text, parts=per_major, major=major),
            Message(
                "Use {major}, and divide amounts and prices by {parts}.",
                major=major,
                parts=per_major,
            ),
        )
    if is_currency(major):
        return major
    if major in _NICKNAMES:
        hint = Message("Use {currency}.", currency=_NICKNAMES[major])
    else:
        hint = Message("Use a three-letter ISO code such as USD, EUR or CNY.")
    raise InvestError(Message("{text!r} is not a currency code", text=text[:20]), hint)


def major_unit(quoted: str) -> tuple[str, int]:
    """Give the currency behind a quote unit, and how many of it make one: GBp is (GBP, 100)."""
    if quoted in _SUBUNITS:
        return _SUBUNITS[quoted]
    code = quoted.upper()
    return _SUBUNITS.get(code, (code, 1))


def minor_unit(currency: str) -> Decimal:
    """Give a currency's smallest amount: 1 for JPY, 0.001 for KWD, 0.01 for an unknown code."""
    return _MINOR_UNIT.get(currency, _CENT)


def cash_places(currency: str) -> int:
    """Count the decimals that a currency's amounts have."""
    return -minor_unit(currency).adjusted()


def as_decimal(number: Decimal | float) -> Decimal:
    """Turn a float into a `Decimal` without its binary noise."""
    if isinstance(number, Decimal):
        return number
    return Decimal(f"{number:.15g}")


def at_rate(amount: Figure, rate: Figure) -> Decimal | None:
    """Multiply an amount by a rate or a price, unrounded. None if either is missing.

    To look an exchange rate up as well, use `calc.prices.conversion.convert`.
    """
    if amount is None or rate is None:
        return None
    return EXACT.multiply(as_decimal(amount), as_decimal(rate))


def known_total(amounts: Iterable[Decimal | None]) -> Decimal | None:
    """Add up the amounts that are known, unrounded.

    Where some are unknown and the rest are all zero, the total is None rather than a false zero.
    """
    every = list(amounts)
    known = [amount for amount in every if amount is not None and not amount.is_nan()]
    if len(known) < len(every) and not any(known):
        return None
    return sum(known, ZERO)


def round_cash(amount: Decimal | float, currency: str) -> Decimal:
    """Round money half-up to its currency's minor unit. Zero has no sign."""
    return _rounded_to(amount, minor_unit(currency))


def round_cash_or_none(amount: Figure, currency: str) -> Decimal | None:
    """Round money that may be unknown, as `round_cash` does."""
    return rounded_or_none(amount, cash_places(currency))


def rounded(number: Decimal | float, places: int = 2) -> Decimal:
    """Round a figure that is not money half-up. Zero has no sign."""
    return _rounded_to(number, _step(places))


def rounded_or_none(number: Figure, places: int = 2) -> Decimal | None:
    """Round a figure that may be unknown, as `rounded` does."""
    if number is None or number != number:  # only NaN differs from itself
        return None
    return rounded(number, places)


@cache
def _step(places: int) -> Decimal:
    return ONE.scaleb(-places)


def _rounded_to(number: Decimal | float, step: Decimal) -> Decimal:
    nearest = EXACT.quantize(as_decimal(number), step)
    return EXACT.add(nearest, ZERO)  # -0 plus 0 is 0


def tidy(number: Decimal) -> Decimal:
    """Give the same value with no trailing zeros and no positive exponent."""
    if number:
        return Decimal(f"{EXACT.normalize(number):f}")
    return ZERO


def round_price(price: Decimal | float) -> Decimal:
    """Round a computed price or average: six decimals, and more for a small one."""
    exact = as_decimal(price)
    places = max(6, 6 - exact.adjusted())
    return tidy(rounded(exact, min(places, MAX_DECIMALS)))


def plain(number: Decimal) -> str:
    """Write digits with no exponent or grouping, as files hold them."""
    return f"{number:f}"


def grouped(number: Decimal, sign: str = "") -> str:
    """Write all of a number's digits, with thousands separators. `sign="+"` always shows one."""
    return f"{tidy(number):{sign},f}"


def figure_text(number: Figure, places: int = 2, sign: str = "") -> str:
    """Show a figure to so many decimals, as `1,234.50`, or a dash if it is unknown.

    With `sign="+"`, a figure above zero shows its sign too. Zero never has one.
    """
    shown = rounded_or_none(number, places)
    if shown is None:
        return DASH
    if not shown:
        return f"{shown:f}"
    return f"{shown:{sign},f}"


def amount_text(amount: Figure, currency: str, sign: str = "") -> str:
    """Show money to its currency's minor unit but without the code, as a table's cell does."""
    return figure_text(amount, cash_places(currency), sign)


def cash_text(amount: Figure, currency: str, sign: str = "") -> str:
    """Show money as `1,234.50 USD` or `1,235 JPY`, or a dash alone if it is unknown."""
    shown = amount_text(amount, currency, sign)
    if shown == DASH:
        return DASH
    return f"{shown} {currency}"


def percent_text(percent: Figure, places: int = 2, sign: str = "") -> str:
    """Show a figure that is in percent as `6.05%`, or a dash alone if it is unknown."""
    shown = figure_text(percent, places, sign)
    if shown == DASH:
        return DASH
    return f"{shown}%"


def share_text(fraction: Figure, places: int = 1, sign: str = "") -> str:
    """Show a fraction of one in percent: 0.25 is `25.0%`."""
    return percent_text(at_rate(fraction, 100), places, sign)


def price_text(price: Figure, currency: str = "") -> str:
    """Show a price to two decimals from 100 up, four below, and more if it is too small for four.

    Trailing zeros fill it out to its currency's decimals: `39.00` dollars, `2,500` yen.
    """
    if price is None or price != price:
        return DASH
    exact = as_decimal(price)
    fewest = min(cash_places(currency), _MOST_PADDING)
    if abs(exact) >= 100:
        shown = rounded(exact, max(2, fewest))
    else:
        shown = rounded(exact, max(4, 3 - exact.adjusted()))
    if shown == rounded(shown, fewest):
        return figure_text(shown, fewest)
    return figure_text(shown, max(2, -int(tidy(shown).as_tuple().exponent)))


def fund_units_text(units: Decimal) -> str:
    """Show a fund's units to two decimals, or to as many more as were booked."""
    if units == rounded(units, FUND_UNIT_DECIMALS):
        return figure_text(units, FUND_UNIT_DECIMALS)
    return grouped(rounded(units, 8))


def units_text(units: Decimal) -> str:
    """Show units in a narrow column: to four decimals, or eight for less than one unit."""
    if units < 1:
        return grouped(rounded(units, 8))
    return grouped(rounded(units, 4))


def millions_text(number: Decimal | float) -> str:
    """Show a sum of a million or more in short, as `1.25m` or `3bn`."""
    millions = as_decimal(number) / MILLION
    if abs(rounded(millions)) < 1000:
        return Message("{millions}m", millions=grouped(rounded(millions)))
    return Message("{billions}bn", billions=grouped(rounded(millions / 1000)))
