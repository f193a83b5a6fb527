"""What the sources of prices have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from openinvest.model.errors import InvestError
from openinvest.model.market import History, SymbolInfo, TopHolding

RELAY_VARIABLE = "INVEST_MARKET_RELAY"
TIMEOUT_SECONDS = 10.0

NOT_FOUND = "symbol_not_found"
FAILED = "fetch_failed"
RATE_LIMITED = "rate_limited"
TIMED_OUT = "fetch_timed_out"


class FetchError(InvestError):
    """A source gave no usable answer. Only `NOT_FOUND` is not worth asking again."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True, slots=True)
class Description:
    """What a source says a symbol is. `fund_kind` and `lag_days` are for Chinese funds."""

    info: SymbolInfo
    holdings: Sequence[TopHolding] = ()
    fund_kind: str | None = None
    lag_days: int | None = None


class Provider(Protocol):
    """Each method raises `FetchError`, and may be called from several threads."""

    def history(self, symbol: str, start: date) -> History:
        """Everything from `start` on, and perhaps from earlier."""

    def recent(self, symbol: str, start: date) -> History | None:
        """The last days only; None if this symbol's history cannot be extended that way."""

    def describe(self, symbol: str, kind: str | None, today: date) -> Description: ...


def routed(url: str, relay: str) -> str:
    """With a relay, `https://HOST/PATH` is asked for at `RELAY/HOST/PATH`."""
    if relay:
        return f"{relay.rstrip('/')}/{url.partition('://')[2]}"
    return url
