"""Mainland Chinese codes as data vendors spell them."""

import re

from openinvest.model.symbols import parse_fund_symbol, parse_symbol

_CODE = re.compile(r"(?:(SH|SZ|BJ)\.?)?(\d{6})(?:\.(SH|SS|SZ|BJ|XSHG|XSHE|OF))?")
_SUFFIXES = {"SH": "SS", "XSHG": "SS", "XSHE": "SZ"}


def listing_symbol(text: str) -> str:
    """The store's spelling: `600519` and `600519.SH` are `600519.SS`. Others are left alone.

    A bare code shorter than six digits has lost its leading zeros to a spreadsheet.
    """
    symbol = parse_symbol(text)
    match = _CODE.fullmatch(symbol.zfill(6) if re.fullmatch(r"[1-9]\d{0,3}", symbol) else symbol)
    if not match:
        return symbol
    code = match[2]
    exchange = match[1] or match[3] or _exchange(match[2])
    if exchange == "OF":
        return parse_fund_symbol(code)
    return f"{code}.{_SUFFIXES.get(exchange, exchange)}"


def _exchange(code: str) -> str:
    if code.startswith(("4", "8", "92")):
        return "BJ"
    if code.startswith(("5", "6", "7", "9", "11")):
        return "SS"
    return "SZ"
