"""The symbol that each of a file's securities is booked under."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from openinvest.formats.parsing.statement import Entry, Kind, Security
from openinvest.formats.parsing.tickers import is_isin, listed_symbol, own_id
from openinvest.model.activity import Action, Activity

CODE = "security_id"
"""The key of a ledger row that holds the ISIN or CUSIP that the broker gave."""
_PRICED = (Kind.TRADE, Kind.OUTSIDE_TRADE, Kind.POSITION, Kind.TRANSFER, Kind.SWAP, Kind.SPINOFF)
_CHARGES = (Kind.INTEREST, Kind.FEE, Kind.TAX, Kind.CASH, Kind.EXCHANGE)
_NEVER_QUOTED = ("REPO:", "IPO:")


class Names:
    """Tries what the books already call it, the user's aliases, the file, and last its own id.

    `unmapped` collects the securities that get their own id, and `held_back` the aliases that
    are not used because the books hold the security under its own id.
    """

    def __init__(
        self, entries: Iterable[Entry], booked: Sequence[Activity], aliases: Mapping[str, str]
    ) -> None:
        self.unmapped: dict[str, Security] = {}
        self.held_back: dict[str, str] = {}
        self._aliases = aliases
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
        """Income takes the symbol of the same security's trades, whatever it was paid in."""
        if not security:
            return ""
        key = (security, kind in _PRICED)
        if key not in self._cache:
            self._cache[key] = self._resolve(*key)
        symbol = self._cache[key]
        described = not (security.ticker or security.code or security.symbol)
        if (
            described
            and kind in _CHARGES
            and symbol not in self._held
            and security.name not in self._traded
        ):
            return ""  # what stands for a name on such a row is its description
        for rename in self._renames if security.code or symbol in self.unmapped else ():
            if rename.symbol == symbol and rename.day <= day:
                symbol = rename.to_symbol
        return symbol

    def details(self, security: Security, symbol: str) -> dict[str, Any]:
        """What a row that adds units says about the holding."""
        found = {CODE: security.code, "kind": security.kind}
        found["display_name"] = security.name.replace("\ufffd", "")[:100]
        # One file may have a ticker in dollars, which settles it, and in euros, which does not.
        unmapped = symbol in self.unmapped and listed_symbol(security) != symbol
        if unmapped or symbol.startswith(_NEVER_QUOTED):
            found["proxy_kind"] = "" if is_isin(symbol) else "manual"
        return {key: value for key, value in found.items() if value}

    def _resolve(self, security: Security, priced: bool) -> str:
        if not priced or not (security.ticker or security.code):
            known = (self._in_file.get(key) for key in _keys(security) if key)
            security = next(filter(None, known), security) if not security.symbol else security
        own = own_id(security)
        alias = self._alias(security)
        earlier = self._booked.get(security.code)
        if alias and alias != own and own in self._held and not listed_symbol(security):
            if all(rename.symbol != own for rename in self._renames):
                self.held_back[own] = alias
            return own
        if alias:
            return alias
        listed = listed_symbol(security)
        if earlier and not (listed and priced and earlier.currency != security.currency):
            if earlier.symbol == security.code:
                self.unmapped.setdefault(own, security)
            return earlier.symbol
        if not priced and not security.symbol and security.ticker:
            alike = [each for each in self._held if each.partition(".")[0] == security.ticker]
            listed = alike[0] if len(alike) == 1 and listed not in self._held else listed
        if not listed and priced:
            self.unmapped.setdefault(own, security)
        return listed or own

    def _alias(self, security: Security) -> str:
        cusip = security.code[2:11] if security.code.startswith(("US", "CA")) else ""
        names = (*_keys(security), cusip, listed_symbol(security), own_id(security))
        return next((self._aliases[n.upper()] for n in names if n.upper() in self._aliases), "")


def _keys(security: Security) -> tuple[str, str, str]:
    return security.code, security.ticker, security.name
