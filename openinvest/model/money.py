"""Amounts and currencies. Money is `Decimal` from text to text."""

import re
import unicodedata
from decimal import ROUND_HALF_UP, Context, Decimal

from openinvest.model.errors import InvestError

ZERO = Decimal(0)
ONE = Decimal(1)
MAX_AMOUNT = Decimal(10) ** 14
MAX_DECIMALS = 24
EXACT = Context(prec=80, rounding=ROUND_HALF_UP)
"""Wide enough that sums and products of permitted numbers are never rounded."""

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

Number = Decimal | int | float | str
"""What a caller may pass for an amount."""


def parse_number(value: Number, what: str = "amount") -> Decimal:
    """Read a finite number of sane size. `70,000` is seventy thousand; `12,50` is refused."""
    text = unicodedata.normalize("NFKC", str(value)).strip().replace("−", "-")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[, _'’]", "", text)
    elif _DECIMAL_COMMA.fullmatch(text):
        text = re.sub(r"[. ]", "", text).replace(",", ".")
    if not _PLAIN.fullmatch(text):
        comma = "the comma could be a decimal mark or a slip; " if "," in text else ""
        raise InvestError(
            f"{what} {text[:40]!r} is not a number",
            f"Write it like 1234.56: {comma}use a point for decimals and no currency sign.",
        )
    number = Decimal(text)
    if abs(number) > MAX_AMOUNT:
        raise InvestError(f"{what} {text[:40]} is absurdly large", f"The limit is {MAX_AMOUNT:,}.")
    if -int(number.as_tuple().exponent) > MAX_DECIMALS:
        raise InvestError(f"{what} {text[:40]} has over {MAX_DECIMALS} decimals", "Round it.")
    return number


def parse_positive(value: Number, what: str, *, or_zero: bool = False) -> Decimal:
    """Read a number above zero, or at it if `or_zero`."""
    number = parse_number(value, what)
    if number < 0 or (number == 0 and not or_zero):
        bound = "zero or more" if or_zero else "more than zero"
        raise InvestError(
            f"{what} must be {bound}, not {plain(number)}",
            "Leave the sign out: the command says which way the money moves.",
        )
    return abs(number)


def is_currency(code: str) -> bool:
    """Whether this is an upper-case ISO 4217 code, or one of the coins people hold as cash."""
    return code in _MINOR_UNIT


def parse_currency(text: str) -> str:
    """The code of a currency, in any case. Pence are refused, never read as pounds."""
    major, per_major = major_unit(text.strip())
    if per_major != 1:
        raise InvestError(
            f"{text} is 1/{per_major} of {major}",
            f"Use {major}, and divide amounts and prices by {per_major}.",
        )
    if not is_currency(major):
        meant = _NICKNAMES.get(major)
        hint = f"Use {meant}." if meant else "Use a three-letter ISO code such as USD, EUR or CNY."
        raise InvestError(f"{text[:20]!r} is not a currency code", hint)
    return major


def major_unit(quoted: str) -> tuple[str, int]:
    """The currency behind a quote unit, and how many of the unit make one: GBp is (GBP, 100)."""
    return _SUBUNITS.get(quoted) or _SUBUNITS.get(quoted.upper()) or (quoted.upper(), 1)


def minor_unit(currency: str) -> Decimal:
    return _MINOR_UNIT.get(currency, _CENT)


def round_cash(amount: Decimal, currency: str) -> Decimal:
    """Round half-up to the currency's minor unit."""
    return EXACT.quantize(amount, minor_unit(currency))


def rounded(number: Decimal | float, places: int = 2) -> Decimal:
    """Round half-up for a result. A float's binary noise is dropped first; zero has no sign."""
    exact = number if isinstance(number, Decimal) else Decimal(f"{number:.15g}")
    return EXACT.add(EXACT.quantize(exact, _CENT if places == 2 else ONE.scaleb(-places)), ZERO)


def tidy(number: Decimal) -> Decimal:
    """The same value with no trailing zeros and no positive exponent."""
    if number:
        return Decimal(f"{EXACT.normalize(number):f}")
    return ZERO


def round_price(price: Decimal | float) -> Decimal:
    """Round a computed price or average: six decimals, and more for a small one."""
    exact = price if isinstance(price, Decimal) else Decimal(f"{price:.15g}")
    return tidy(rounded(exact, min(max(6, 6 - exact.adjusted()), MAX_DECIMALS)))


def plain(number: Decimal) -> str:
    """Digits with no exponent or grouping, as files hold them."""
    return f"{number:f}"


def grouped(number: Decimal, sign: str = "") -> str:
    """Digits with thousands separators, as sentences show them. `sign="+"` always shows one."""
    return f"{tidy(number):{sign},f}"


def cash_text(amount: Decimal, currency: str, sign: str = "") -> str:
    """`1,234.50 USD`."""
    return f"{EXACT.add(round_cash(amount, currency), ZERO):{sign},f} {currency}"


def rounded_or_none(number: Decimal | float | None, places: int = 2) -> Decimal | None:
    """As `rounded`, for a figure that may be unknown: None or NaN."""
    if number is None or number != number:
        return None
    return rounded(number, places)
