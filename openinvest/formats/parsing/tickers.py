"""From what a broker calls a security to the symbol that its prices are found under."""

import hashlib
import re

from openinvest.formats.parsing.statement import Security
from openinvest.model.tables.words import fold

_ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}\d")
_CUSIP = re.compile(r"\d{3}[A-Z0-9]{5}\d")
_SYMBOL = re.compile(r"[A-Z0-9^](?!.*\.\.)[A-Z0-9._=^:&-]{0,31}")
_OPTION_TICKER = re.compile(
    r"-?[A-Z.]+\d? *\d{6}[CP][\d.]+|\S+ (\d\d/\d\d/\d{4}|\d\d[A-Z]{3}\d\d) [\d.]+ [CP]"
)
_OPTION_NAME = re.compile(r"(CALL|PUT) .*\$\d.*|\S+ [CP]\d[\d.]* \d\d[A-Z]{3}\d\d")
_DERIVATIVE = re.compile(r"opt|fop|fut|cfd|fsopt|.*\b(options?|futures?|cfds?)\b.*")

_EXCHANGES = {
    "": "NYSE NASDAQ ARCA AMEX BATS IEX PINK NYSEARCA NDQ NSY US",
    "L": "LSE LSEETF XLON", "DE": "IBIS IBIS2 XETRA XET XETR", "F": "FWB FWB2 FRA",
    "MU": "GETTEX GETTEX2", "SG": "SWB SWB2", "AS": "AEB EAM XAMS", "PA": "SBF EPA XPAR",
    "BR": "ENEXT.BE EBR", "MI": "BVME BVME.ETF MIL", "MC": "BM MAD", "LS": "BVL", "VI": "VSE",
    "HE": "HEX", "SW": "EBS SWX VIRTX", "ST": "SFB", "CO": "CPH", "OL": "OSE", "WA": "WSE",
    "TO": "TSE TSX", "V": "VENTURE TSXV", "AX": "ASX", "HK": "SEHK HKEX", "T": "TSEJ",
    "SI": "SGX", "NZ": "NZX", "SS": "SEHKNTL", "SZ": "SEHKSZSE", "NS": "NSE", "MX": "MEXI",
}  # fmt: skip
_SUFFIX_OF_EXCHANGE = {name: end for end, names in _EXCHANGES.items() for name in names.split()}
_SUFFIX_OF_CURRENCY = {
    "USD": "", "GBP": "L", "AUD": "AX", "HKD": "HK", "JPY": "T", "CAD": "TO", "CHF": "SW",
    "SEK": "ST", "DKK": "CO", "NOK": "OL", "SGD": "SI", "PLN": "WA", "NZD": "NZ",
}  # fmt: skip


def is_isin(text: str) -> bool:
    """Tell whether a text has the shape of an ISIN."""
    return bool(_ISIN.fullmatch(text))


def is_code(text: str) -> bool:
    """Tell whether this is an ISIN or a CUSIP rather than a ticker."""
    return bool(_ISIN.fullmatch(text) or _CUSIP.fullmatch(text))


def is_exchange(name: str) -> bool:
    """Tell whether this exchange's suffix is known."""
    return name.upper() in _SUFFIX_OF_EXCHANGE


def is_option(security: Security, asset_type: str = "") -> bool:
    """Tell whether this is an option, a future or another derivative."""
    return bool(
        (asset_type and _DERIVATIVE.fullmatch(fold(asset_type)))
        or _OPTION_TICKER.fullmatch(security.ticker)
        or (not security.symbol and _OPTION_NAME.fullmatch(security.name[:120]))
    )


def listed_symbol(security: Security) -> str:
    """Give the symbol that the file settles, or nothing.

    A local ticker needs its exchange, or a currency that has one main exchange: `ALV` is
    Allianz in Frankfurt and Autoliv in New York.
    """
    symbol = security.symbol or _with_suffix(security)
    if _SYMBOL.fullmatch(symbol):
        return symbol
    return ""


def _with_suffix(security: Security) -> str:
    suffix = _suffix(security)
    if suffix is None or not security.ticker:
        return ""
    stem = re.sub(r"[ ./]+", "-", security.ticker.removesuffix(f".{suffix}").strip(". "))
    if not suffix:
        return stem
    if suffix == "HK":
        stem = stem.lstrip("0").zfill(4)
    return f"{stem}.{suffix}"


def _suffix(security: Security) -> str | None:
    """Give the suffix of a security's market, which is empty for the United States."""
    suffix = _SUFFIX_OF_EXCHANGE.get(security.exchange.upper())
    if suffix == "TO" and security.currency == "JPY":  # TSE is Tokyo as well as Toronto
        return "T"
    if suffix is not None:
        return suffix
    if not security.currency and security.code.startswith("US"):
        return ""
    return _SUFFIX_OF_CURRENCY.get(security.currency)


def own_id(security: Security) -> str:
    """Make a symbol for a security that nothing maps, from its code, its ticker or its name."""
    for text in (security.code, security.ticker):
        if _SYMBOL.fullmatch(text):
            return text
    name = fold(security.ticker or security.name or security.code)
    words = "-".join(re.findall(r"[a-z0-9]+", name)).upper()
    if name.isascii() and 0 < len(words) <= 32:
        return words
    digest = hashlib.sha256(re.sub(r"\W", "", name).encode()).hexdigest()[:6].upper()
    return f"{words[:25].strip('-') or 'NAME'}-{digest}"
