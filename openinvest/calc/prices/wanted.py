"""Which prices and rates a history needs, and from when."""

from collections.abc import Sequence
from datetime import date, timedelta

from openinvest.calc.prices.quotes import Quotes
from openinvest.model.state import Entry

_LEAD = timedelta(days=7)
"""How long before a row a close is wanted, in case its own day has none."""


def wanted_prices(
    entries: Sequence[Entry], quotes: Quotes, also: Sequence[str], since: date, benchmark: str
) -> tuple[dict[str, date], dict[str, date]]:
    """List the providers' symbols and the foreign currencies, each with its first day.

    Everything is wanted `since` that day at the latest, and the benchmark as early as anything.
    """
    first, currencies = _first_days(entries, since)
    for symbol in also:
        first.setdefault(symbol, since)
    if benchmark:
        first[benchmark] = min([since, *first.values(), *currencies.values()])
    symbols: dict[str, date] = {}
    for symbol, day in sorted(first.items(), key=lambda item: item[1]):
        found = quotes.instrument(symbol)
        for each in (found, *(way.instrument for way in found.ways)):
            if each.price_symbol:
                symbols.setdefault(each.price_symbol, day)
        for currency in (found.currency, quotes.quote_currency(symbol)):
            currencies[currency] = min(currencies.get(currency, day), day)
    foreign = {code: day for code, day in currencies.items() if code not in (quotes.base, "")}
    return symbols, foreign


def _first_days(entries: Sequence[Entry], since: date) -> tuple[dict[str, date], dict[str, date]]:
    """Find the first day that the entries need each of their symbols, and each currency."""
    symbols: dict[str, date] = {}
    currencies: dict[str, date] = {}
    for entry in entries:
        day = min(entry.activity.day - _LEAD, since)
        for currency, _ in entry.cash:
            currencies.setdefault(currency, day)
        if bought := entry.activity.acquired:
            code = entry.activity.currency
            currencies[code] = min(currencies.get(code, day), bought - _LEAD)
        for move in entry.moves:
            currencies.setdefault(move.currency, day)
            symbols.setdefault(move.symbol, day)
    return symbols, currencies
