"""Yahoo Finance, through yfinance. Importing this module loads pandas."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache
from typing import Any

import yfinance
from curl_cffi.requests import Session
from peewee import PeeweeException
from yfinance.data import YfData
from yfinance.exceptions import YFException, YFRateLimitError, YFTickerMissingError
from yfinance.utils import is_isin

from openinvest.market.sources.provider import (
    FAILED,
    NOT_FOUND,
    RATE_LIMITED,
    TIMEOUT_SECONDS,
    Description,
    FetchError,
    routed,
)
from openinvest.model.market import Bar, History, SymbolInfo, TopHolding
from openinvest.model.messages import Message

_KINDS = {
    "EQUITY": "stock",
    "ETF": "etf",
    "MUTUALFUND": "fund",
    "MONEYMARKET": "fund",
    "CRYPTOCURRENCY": "crypto",
}

logging.getLogger("yfinance").addHandler(logging.NullHandler())


class Yahoo:
    """A `Provider` for every symbol but Chinese funds."""

    def __init__(self, relay: str = "") -> None:
        self._session = yahoo_session(relay)

    def history(self, symbol: str, start: date) -> History:
        """Fetch the daily bars, splits and dividends from `start` on."""
        with translated():
            ticker = self._ticker(symbol)
            frame = ticker.history(
                start=start.isoformat(), auto_adjust=False, timeout=TIMEOUT_SECONDS
            )
            history = _read_frame(symbol, frame, ticker.history_metadata)
        if not history.bars:
            raise FetchError(NOT_FOUND, Message("Yahoo has no closes for those days"))
        return history

    def recent(self, symbol: str, start: date) -> History | None:
        """Fetch the last days, which Yahoo serves like any others."""
        return self.history(symbol, start)

    def describe(self, symbol: str, kind: str | None, today: date) -> Description:
        """Fetch a company's industry, or a fund's category and top holdings."""
        with translated():
            if kind in ("etf", "fund"):
                fund = self._ticker(symbol).funds_data
                holdings = [
                    TopHolding(str(held).upper() or None, str(name), float(weight), today)
                    for held, name, weight in fund.top_holdings.itertuples()
                    if weight > 0
                ]
                category = fund.fund_overview.get("categoryName")
                return Description(SymbolInfo(symbol, industry=_text(category)), holdings)
            if kind != "stock":
                return Description(SymbolInfo(symbol))
            industry = self._ticker(symbol).info.get("industry")
            return Description(SymbolInfo(symbol, industry=_text(industry)))

    def _ticker(self, symbol: str) -> Any:
        if is_isin(symbol):  # yfinance would take the first listing it finds, in any currency
            raise FetchError(NOT_FOUND, Message("an ISIN does not say which listing to price"))
        yfinance.config.debug.hide_exceptions = False  # else every fault is an empty frame
        YfData.cache_get.cache_clear()  # it keeps error answers too, which defeats a retry
        return yfinance.Ticker(symbol, session=self._session)


@cache
def yahoo_session(relay: str) -> Any:
    """Make the `session=` for yfinance: one that goes through `relay`, or None for its own."""

    class Relayed(Session[Any]):
        def request(self, method: Any, url: str, *args: Any, **options: Any) -> Any:
            return super().request(method, routed(url, relay), *args, **options)

    if relay:
        return Relayed(impersonate="chrome")
    return None


@contextmanager
def translated() -> Iterator[None]:
    """Turn whatever yfinance raises into a `FetchError`."""
    try:
        yield
    except YFRateLimitError as error:
        raise FetchError(RATE_LIMITED, Message("Yahoo is limiting requests")) from error
    except YFTickerMissingError as error:
        raise FetchError(NOT_FOUND, Message("Yahoo has no prices under that symbol")) from error
    except PeeweeException as error:
        reason = Message("yfinance's cache cannot be used ({error})", error=error)
        raise FetchError(FAILED, reason) from error
    except (YFException, ValueError, LookupError, TypeError, AttributeError) as error:
        raise FetchError(FAILED, Message("Yahoo's answer could not be read")) from error
    except OSError as error:
        raise FetchError(FAILED, Message("Yahoo could not be reached")) from error


def _read_frame(symbol: str, frame: Any, meta: Any) -> History:
    def column(name: str) -> list[float | None]:
        if name not in frame:
            return [None] * len(frame)
        return [_figure(value) for value in frame[name].tolist()]

    days = [moment.date() for moment in frame.index]  # the exchange's own days
    bars = {}
    names = ("Adj Close", "Close", "High", "Low", "Volume")
    for day, adjusted, raw, high, low, volume in zip(days, *map(column, names), strict=True):
        if raw:
            by = (adjusted or raw) / raw
            bars[day] = Bar(day, adjusted or raw, raw, high and high * by, low and low * by, volume)
    payouts = zip(days, column("Dividends"), column("Capital Gains"), strict=True)
    splits = zip(days, column("Stock Splits"), strict=True)
    name = _text(meta.get("longName") or meta.get("shortName"))
    return History(
        symbol,
        "yfinance",
        _text(meta.get("currency")),
        sorted(bars.values()),
        [(day, ratio) for day, ratio in splits if ratio and ratio != 1],
        [(day, (paid or 0) + (gains or 0)) for day, paid, gains in payouts if paid or gains],
        info=SymbolInfo(symbol, name=name, kind=_KINDS.get(meta.get("instrumentType"))),
    )


def _figure(value: object) -> float | None:
    if isinstance(value, int | float) and 0 <= value < math.inf:
        return float(value)
    return None


def _text(value: object) -> str | None:
    if isinstance(value, str):
        return value.strip() or None
    return None
