"""strategy.md: target allocations, tracked assets and caps per order, in its frontmatter."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict

from openinvest.memory.documents.document import Document, Place
from openinvest.model.errors import InvestError, Problem
from openinvest.model.fields import Amount, Size, Symbol, checked
from openinvest.model.money import Number, parse_number, tidy
from openinvest.risk.spelling import comparable

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,24})?", re.ASCII)
_TEXT_KEYS = ("symbol", "name", "display_name", "channel", "target_asset")


def parse_share(value: Number, what: str = "the value") -> Decimal:
    """A fraction of the whole, written `0.3` or `30%`."""
    text = str(value).strip()
    in_percent = text.endswith(("%", "％"))
    share = tidy(parse_number(text[:-1], what) / 100) if in_percent else parse_number(text, what)
    if not 0 <= share <= 1:
        raise InvestError(f"{what} {text} is not between 0 and 1", "Write 30% as 0.3 or as 30%.")
    return share


Share = Annotated[Decimal, checked(parse_share)]


class Alerts(BaseModel):
    """Prices are in the symbol's own currency."""

    model_config = ConfigDict(frozen=True)

    price_above: Size | None = None
    price_below: Size | None = None
    day_drop_pct: Size | None = None
    day_rise_pct: Size | None = None
    drawdown_from_cost_pct: Size | None = None


class _Capped(BaseModel):
    """`max_single_invest` is in the base currency, and wins over the older key. 0 is no cap."""

    model_config = ConfigDict(frozen=True)

    max_single_invest: Size | None = None
    max_single_invest_cny: Size | None = None


class TargetAsset(_Capped):
    """A tracked symbol. `target_pct` is a fraction of total assets.

    `lot_size` is the step it is dealt in, where that does not follow from the symbol.
    """

    symbol: Symbol
    display_name: str | None = None
    channel: str | None = None
    price_offset_pct: Amount | None = None
    sell_fee_pct: Size | None = None
    target_pct: Share | None = None
    lot_size: Size | None = None
    alerts: Alerts = Alerts()


class Strategy(_Capped):
    """Every key is optional. `target_asset` is the single symbol that old homes tracked."""

    target_allocation_stock: Share | None = None
    target_allocation_cash: Share | None = None
    target_asset: str = ""
    target_assets: tuple[TargetAsset, ...] = ()

    @property
    def invested_share(self) -> Decimal | None:
        """The share meant for holdings: as stated, else whatever cash leaves."""
        if self.target_allocation_stock is None and self.target_allocation_cash is not None:
            return 1 - self.target_allocation_cash
        return self.target_allocation_stock

    @property
    def cash_share(self) -> Decimal | None:
        """The share meant to stay in cash: as stated, else whatever holdings leave."""
        if self.target_allocation_cash is None and self.target_allocation_stock is not None:
            return 1 - self.target_allocation_stock
        return self.target_allocation_cash

    def order_cap(self, symbol: str, base: str) -> tuple[Decimal, str] | None:
        """The most that one order should cost, and its currency: the symbol's, else the file's."""
        own = (each for each in self.target_assets if comparable(each.symbol) == comparable(symbol))
        for source in (*own, self):
            caps = ((source.max_single_invest, base), (source.max_single_invest_cny, "CNY"))
            for cap, currency in caps:
                if cap is not None:
                    if cap:
                        return (cap, currency)
                    return None
        return None


def load_strategy_document(path: Path) -> Document:
    """The file, or an unsaved empty one."""
    if path.exists():
        return Document.load(path)
    return Document.new(path, {"name": "strategy", "type": "strategy"})


def load_strategy(path: Path) -> Strategy:
    """The strategy, empty when there is no file. A fault is reported by line."""
    return load_strategy_document(path).validate(Strategy)


def read_targets(document: Document) -> tuple[Strategy, list[Problem]]:
    """The strategy with each symbol listed once, and a warning for each likely misspelt key."""
    strategy = document.validate(Strategy)
    seen = dict[str, int]()
    problems = document.near_misses([], Strategy.model_fields)
    for index, asset in enumerate(strategy.target_assets):
        place: Place = ["target_assets", index]
        if asset.symbol in seen:
            reason = f"{asset.symbol} is listed twice, first on line {seen[asset.symbol]}"
            raise document.error(place, reason, "Merge the two entries.")
        seen[asset.symbol] = document.line(place)
        problems += document.near_misses(place, TargetAsset.model_fields)
        problems += document.near_misses([*place, "alerts"], Alerts.model_fields)
    return strategy, problems


def frontmatter_of(document: Document) -> dict[str, Any]:
    """Every key in the file's order, known or not, with numbers as numbers."""
    known = document.validate(Strategy).model_dump(exclude_unset=True)
    found: dict[str, Any] = typed(document.data, known)
    return found


def typed(data: Any, known: Any = None) -> Any:
    """YAML's text with plain numbers and booleans read. Values in `known` take precedence."""
    if isinstance(data, dict):
        return {
            key: (known or {}).get(key, value)
            if key in _TEXT_KEYS
            else typed(value, (known or {}).get(key))
            for key, value in data.items()
        }
    if isinstance(data, list):
        return [typed(item, known[index] if known else None) for index, item in enumerate(data)]
    if known is not None or data is None:
        return known
    if _NUMBER.fullmatch(data):
        return Decimal(data)
    return {"true": True, "false": False}.get(data, data)
