"""What each symbol is and how it is priced, from portfolio.md or else from the ledger."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from openinvest.model.activity import Activity
from openinvest.model.snapshot import KINDS, Holding
from openinvest.model.symbols import GOLD, is_fund

GOLD_BY_GRAM = "gold_cny_per_gram"
_DESCRIBING = (
    *("kind", "unit_label", "display_name", "channel", "industry"),
    *("proxy_kind", "yfinance_proxy"),
)


@dataclass(frozen=True, slots=True)
class Instrument:
    """`price_symbol` is the stored series behind it; None when only typed prices count."""

    symbol: str
    currency: str
    kind: str
    proxy_kind: str
    price_symbol: str | None
    percent_of_face: bool = False

    @property
    def scale(self) -> float:
        if self.percent_of_face:
            return 0.01
        return 1.0


def description(symbol: str, currency: str, activities: Iterable[Activity]) -> dict[str, Any]:
    """The keys besides units and cost that a new holding gets: the symbol's own, then its rows'."""
    found: dict[str, Any] = {"kind": "equity"}
    if symbol == GOLD and currency == "CNY":
        found = {"kind": "metal", "unit_label": "克"}
        found |= {"proxy_kind": GOLD_BY_GRAM, "yfinance_proxy": GOLD}
    elif is_fund(symbol):
        found = {"kind": "fund", "unit_label": "份", "proxy_kind": "eastmoney_fund"}
    for a in activities:
        if (a.to_symbol or a.symbol) == symbol and a.seq is not None:
            saved = a.details.get("holding")
            found |= described(saved if isinstance(saved, dict) else a.details)
    return found


def rows_by_symbol(activities: Iterable[Activity]) -> dict[str, list[Activity]]:
    """Each activity under the symbol that its row would describe: the new one, if it has two."""
    grouped: dict[str, list[Activity]] = {}
    for a in activities:
        grouped.setdefault(a.to_symbol or a.symbol, []).append(a)
    return grouped


def described(source: Mapping[str, Any]) -> dict[str, str]:
    """The keys of a row or holding that describe an instrument."""
    found = {key: source[key] for key in _DESCRIBING if isinstance(source.get(key), str)}
    return {key: value for key, value in found.items() if key != "kind" or value in KINDS}


def instrument(
    symbol: str,
    currency: str,
    holding: Holding | None = None,
    activities: Iterable[Activity] = (),
    *,
    percent_of_face: bool = False,
) -> Instrument:
    facts = description(symbol, currency, () if holding else activities)
    facts |= described(dict(holding)) if holding else {}
    proxy_kind = facts.get("proxy_kind", "direct")
    if symbol == GOLD and currency == "CNY" and proxy_kind == "direct":
        proxy_kind = GOLD_BY_GRAM
    priced_as = facts.get("yfinance_proxy") or (GOLD if proxy_kind == GOLD_BY_GRAM else symbol)
    source = None if proxy_kind == "manual" else priced_as.strip().upper()
    return Instrument(symbol, currency, facts["kind"], proxy_kind, source, percent_of_face)
