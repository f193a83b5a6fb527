"""Yahoo's search, for the listings of an ISIN or a name. Importing this module loads pandas."""

from dataclasses import dataclass

import yfinance
from yfinance.data import YfData

from openinvest.market.sources.provider import TIMEOUT_SECONDS
from openinvest.market.sources.yahoo import translated, yahoo_session
from openinvest.model.errors import InvestError
from openinvest.model.symbols import parse_symbol

MAX_LISTINGS = 6


@dataclass(frozen=True, slots=True)
class Listing:
    """A security on one exchange."""

    symbol: str
    name: str
    exchange: str


def search_listings(query: str, relay: str = "") -> list[Listing]:
    """Fetch Yahoo's matches, best first. Raises `FetchError` when it cannot be asked."""
    yfinance.config.debug.hide_exceptions = False
    YfData.cache_get.cache_clear()
    with translated():
        quotes = yfinance.Search(
            query,
            max_results=MAX_LISTINGS,
            news_count=0,
            lists_count=0,
            session=yahoo_session(relay),
            timeout=TIMEOUT_SECONDS,
        ).quotes
    listings = []
    for quote in quotes[:MAX_LISTINGS]:
        try:
            symbol = parse_symbol(str(quote["symbol"]))
        except InvestError:
            continue
        name = quote.get("longname") or quote.get("shortname") or ""
        listings.append(Listing(symbol, str(name), str(quote.get("exchDisp") or "")))
    return listings
