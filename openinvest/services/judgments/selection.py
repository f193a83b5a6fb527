"""Matching calls by symbol, however it was spelt when the call was made."""

from dataclasses import dataclass

from openinvest.calc.prices.price_checks import symbols_in as symbols_moved_by
from openinvest.model.listings import may_mean
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Selection:
    """The calls on one symbol, by one author, or both. An empty field leaves none out."""

    symbol: str = ""
    author: str = ""

    @classmethod
    def of(cls, workspace: Workspace, symbol: str | None, author: str | None = None) -> "Selection":
        """Make one from what the user typed."""
        if symbol:
            symbol = symbols_in(workspace).resolve(symbol)
        return cls(symbol or "", author or "")

    def takes(self, symbol: str, author: str) -> bool:
        """Tell whether a call on this symbol by this author is among them."""
        if self.author and self.author.casefold() != author.casefold():
            return False
        return not self.symbol or may_mean(symbol, self.symbol)


def traded_as(portfolio: Portfolio, symbol: str) -> list[str]:
    """List the symbols under which the ledger has trades in what a call names, renames included."""
    booked = symbols_moved_by(portfolio.history.entries)
    spellings = [symbol, *(name for name in booked if may_mean(symbol, name))]
    names = (name for spelling in spellings for name in portfolio.quotes.names(spelling))
    return list(dict.fromkeys(names))
