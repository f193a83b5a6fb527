"""The symbol that each of a file's securities is booked under."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from openinvest.formats.parsing.statement import Entry, Kind, Security
from openinvest.formats.parsing.tickers import is_isin, listed_symbol, own_id
from openinvest.model.activity import Action, Activity
from openinvest.model.listings import names_its_market, standard_symbol
from openinvest.services.books.symbols import Symbols

CODE = "security_id"
"""The key of a ledger row that holds the ISIN or CUSIP that the broker gave."""
_PRICED = (
    *(Kind.TRADE, Kind.OUTSIDE_TRADE, Kind.POSITION, Kind.TRANSFER, Kind.SWAP, Kind.SPINOFF),
    *(Kind.RIGHTS, Kind.UNEXPLAINED),
)
_CHARGES = (Kind.INTEREST, Kind.FEE, Kind.TAX, Kind.CASH, Kind.EXCHANGE)
_LONGEST_CODE = 6
_NEVER_QUOTED = ("REPO:", "IPO:", "WMP:")


class Names:
    """The symbols of one file's securities.

    It tries what the books already call one, the user's aliases, the file, and last its own id.
    `symbols` respells the answer as the books spell it.
    `unmapped` collects the securities that get their own id, and `held_back` the aliases that
    are not used because the books hold the security under its own id.
    """

    def __init__(
        self,
        entries: Iterable[Entry],
        booked: Sequence[Activity],
        aliases: Mapping[str, str],
        symbols: Symbols | None = None,
    ) -> None:
        self.unmapped: dict[str, Security] = {}
        self.held_back: dict[str, str] = {}
        self._aliases = aliases
        self._symbols = symbols
        self._cache: dict[tuple[Security, bool], str] = {}
        self._renames = [a for a in booked if a.action is Action.RENAME]
        self._booked = {str(a.details[CODE]): a for a in booked if CODE in a.details and a.symbol}
        self._held = {a.symbol for a in booked if a.symbol and a.units}
        self._in_file: dict[str, Security] = {}
        self._traded: set[str] = set()
        for entry in entries:
            if entry.kind in _PRICED:
                self._traded.add(entry.security.name)
            if entry.kind in _PRICED and (entry.security.ticker or entry.security.code):
                for key in filter(None, _keys(entry.security)):
                    if key not in self._in_file or not listed_symbol(self._in_file[key]):
                        self._in_file[key] = entry.security

    def symbol(self, security: Security, kind: Kind, day: date) -> str:
        """Give a security's symbol on a day. Income takes its trades', whatever it was paid in."""
        if not security:
            return ""
        key = (security, kind in _PRICED)
        symbol = self._cache.get(key)
        if symbol is None:
            symbol = self._resolve(*key)
            self._cache[key] = symbol
        described = not (security.ticker or security.code or security.symbol)
        if (
            described
            and kind in _CHARGES
            and symbol not in self._held
            and security.name not in self._traded
        ):
            return ""  # what stands for a name on such a row is its description
        if security.code or symbol in self.unmapped:
            for rename in self._renames:
                if rename.symbol == symbol and rename.day <= day:
                    symbol = rename.to_symbol
        return symbol

    def details(self, security: Security, symbol: str) -> dict[str, Any]:
        """Give what a row that adds units says about the holding."""
        found = {}
        if security.code:
            found[CODE] = security.code
        if security.kind:
            found["kind"] = security.kind
        if name := security.name.replace("\ufffd", "")[:100]:
            found["display_name"] = name
        # One file may have a ticker in dollars, which settles it, and in euros, which does not.
        unmapped = symbol in self.unmapped and listed_symbol(security) != symbol
        if (unmapped or symbol.startswith(_NEVER_QUOTED)) and not is_isin(symbol):
            found["proxy_kind"] = "manual"
        return found

    def _resolve(self, security: Security, priced: bool) -> str:
        is_identified = priced and (security.ticker or security.code)
        if not is_identified and not security.symbol:
            known = (self._in_file.get(key) for key in _keys(security) if key)
            security = next(filter(None, known), security)
        own = own_id(security)
        alias = self._alias(security)
        earlier = self._booked.get(security.code)
        if alias and alias != own and own in self._held and not listed_symbol(security):
            if all(rename.symbol != own for rename in self._renames):
                self.held_back[own] = alias
            return own
        if alias:
            return self._as_held(alias, security)
        listed = self._listing(security)
        if earlier and not (listed and priced and earlier.currency != security.currency):
            if earlier.symbol == security.code:
                self.unmapped.setdefault(own, security)
            return earlier.symbol
        if not priced and not security.symbol and security.ticker:
            alike = [each for each in self._held if each.partition(".")[0] == security.ticker]
            if len(alike) == 1 and listed not in self._held:
                listed = alike[0]
        if not listed and priced:
            self.unmapped.setdefault(own, security)
        if listed:
            return self._as_held(listed, security)
        return own

    def _listing(self, security: Security) -> str:
        """Give the symbol that the file settles. A ticker such as `HK.00700` names its market.

        What an earlier import made of such a ticker stays, so that its rows are not parted.
        """
        listed = listed_symbol(security)
        ticker = security.ticker
        is_booked = (listed or ticker) in self._held
        if security.symbol or is_booked:
            return listed
        if names_its_market(ticker):
            return standard_symbol(ticker)
        if not listed and ticker.isascii() and ticker.isdecimal() and len(ticker) <= _LONGEST_CODE:
            meant = self._as_held(ticker, security)
            if meant != ticker:
                return meant
        return listed

    def _as_held(self, symbol: str, security: Security) -> str:
        if self._symbols is None:
            return symbol
        return self._symbols.resolve_new(symbol, security.currency or None)

    def _alias(self, security: Security) -> str:
        cusip = ""
        if security.code.startswith(("US", "CA")):
            cusip = security.code[2:11]
        names = (*_keys(security), cusip, listed_symbol(security), own_id(security))
        return next((self._aliases[n.upper()] for n in names if n.upper() in self._aliases), "")


def _keys(security: Security) -> tuple[str, str, str]:
    return security.code, security.ticker, security.name
