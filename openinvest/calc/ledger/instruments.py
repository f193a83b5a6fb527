"""What each symbol is and how it is priced, from portfolio.md or else from the ledger."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from openinvest.model.activity import Activity
from openinvest.model.market import SymbolInfo
from openinvest.model.snapshot import EQUITY, KINDS, Holding, canonical_kind
from openinvest.model.symbols import GOLD, implied_currency, is_fund

GOLD_BY_GRAM = "gold_cny_per_gram"
_DESCRIBING = (
    "kind",
    "unit_label",
    "display_name",
    "channel",
    "industry",
    "proxy_kind",
    "yfinance_proxy",
)
_MAY_DESCRIBE = (*_DESCRIBING, "holding")


@dataclass(frozen=True, slots=True)
class Instrument:
    """A thing that can be held, with the `kind` that `holding_kind` gives it.

    `price_symbol` is the stored series behind it, and None when only typed prices count.
    If it has been priced in several `ways`, they are listed oldest first.
    """

    symbol: str
    currency: str
    kind: str
    proxy_kind: str
    price_symbol: str | None
    percent_of_face: bool = False
    ways: tuple["Way", ...] = field(default=(), repr=False, compare=False)

    @property
    def scale(self) -> float:
        """The factor that turns units times price into money."""
        if self.percent_of_face:
            return 0.01
        return 1.0


class Way(NamedTuple):
    """How an instrument was priced from one day on, and the row that says so."""

    since: date
    instrument: Instrument
    row: Activity | None


def holding_kind(symbol: str, stated: str | None = None, info: SymbolInfo | None = None) -> str:
    """Decide a holding's kind: as stated, else as the price store has it, else by its spelling.

    A stated `equity` settles nothing, since a holding gets that when nobody names a kind.
    """
    if stated and stated != EQUITY:
        return canonical_kind(stated)
    if info and info.kind:
        return canonical_kind(info.kind)
    if is_coin(symbol):
        return "crypto"
    if is_fund(symbol):
        return "fund"
    return EQUITY


def is_coin(symbol: str) -> bool:
    """Tell whether the symbol is spelt as a coin against a currency: BTC-USD."""
    return "-" in symbol and "." not in symbol and implied_currency(symbol) is not None


def description(symbol: str, currency: str, activities: Iterable[Activity]) -> dict[str, Any]:
    """Give a new holding its keys besides units and cost: the symbol's own, then its rows'."""
    found = _implied_description(symbol, currency)
    for activity in activities:
        if activity.details.keys().isdisjoint(_MAY_DESCRIBE):
            continue
        if _described_symbol(activity) != symbol or activity.seq is None:
            continue
        saved = activity.details.get("holding")
        if isinstance(saved, dict):
            found |= described(saved)
        else:
            found |= described(activity.details)
    return found


def rows_by_symbol(activities: Iterable[Activity]) -> dict[str, list[Activity]]:
    """Group activities under the symbol that each one's row describes."""
    grouped: dict[str, list[Activity]] = {}
    for activity in activities:
        grouped.setdefault(_described_symbol(activity), []).append(activity)
    return grouped


def described(source: Mapping[str, Any]) -> dict[str, str]:
    """Pick the keys of a row or holding that describe an instrument."""
    if source.keys().isdisjoint(_DESCRIBING):
        return {}
    found = {key: source[key] for key in _DESCRIBING if isinstance(source.get(key), str)}
    if found.get("kind") not in KINDS:
        found.pop("kind", None)
    return found


def instrument(
    symbol: str,
    currency: str,
    holding: Holding | None = None,
    activities: Iterable[Activity] = (),
    *,
    percent_of_face: bool = False,
    info: SymbolInfo | None = None,
) -> Instrument:
    """Describe a symbol from its `holding`, or without one from its `activities`.

    `info` is what the price store knows of it.
    """
    if holding:
        facts = _implied_description(symbol, currency) | described(dict(holding))
    else:
        facts = description(symbol, currency, activities)
    proxy_kind, price_symbol = priced_by(symbol, currency, facts)
    return Instrument(
        symbol=symbol,
        currency=currency,
        kind=holding_kind(symbol, facts["kind"], info),
        proxy_kind=proxy_kind,
        price_symbol=price_symbol,
        percent_of_face=percent_of_face,
    )


def priced_by(symbol: str, currency: str, keys: Mapping[str, Any]) -> tuple[str, str | None]:
    """Give the kind of proxy and the stored series that a holding with these keys has."""
    facts = {**_implied_description(symbol, currency), **keys}
    proxy_kind = facts.get("proxy_kind", "direct")
    if symbol == GOLD and currency == "CNY" and proxy_kind == "direct":
        proxy_kind = GOLD_BY_GRAM
    return proxy_kind, _price_symbol(symbol, proxy_kind, facts.get("yfinance_proxy"))


def _implied_description(symbol: str, currency: str) -> dict[str, Any]:
    if symbol == GOLD and currency == "CNY":
        return {
            "kind": "metal",
            "unit_label": "克",
            "proxy_kind": GOLD_BY_GRAM,
            "yfinance_proxy": GOLD,
        }
    if is_fund(symbol):
        return {"kind": "fund", "unit_label": "份", "proxy_kind": "eastmoney_fund"}
    return {"kind": holding_kind(symbol)}


def _described_symbol(activity: Activity) -> str:
    """Name the symbol that a row describes: the new one, if it has two."""
    return activity.to_symbol or activity.symbol


def _price_symbol(symbol: str, proxy_kind: str, proxy: str | None) -> str | None:
    if proxy_kind == "manual":
        return None
    if proxy:
        return proxy.strip().upper()
    if proxy_kind == GOLD_BY_GRAM:
        return GOLD
    return symbol.strip().upper()
