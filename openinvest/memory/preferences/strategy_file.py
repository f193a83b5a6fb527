"""strategy.md: target allocations, tracked assets and caps per order, in its frontmatter."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict

from openinvest.memory.documents.document import Document, Place
from openinvest.model.errors import InvestError, Problem
from openinvest.model.fields import Amount, Size, Symbol, checked
from openinvest.model.messages import Message
from openinvest.model.money import Number, parse_number, tidy
from openinvest.risk.spelling import comparable

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,24})?", re.ASCII)
_TEXT_KEYS = ("symbol", "name", "display_name", "channel", "target_asset")


def parse_share(value: Number, what: str = "the value") -> Decimal:
    """Read a fraction of the whole, written `0.3` or `30%`."""
    text = str(value).strip()
    if text.endswith(("%", "％")):
        share = tidy(parse_number(text[:-1], what) / 100)
    else:
        share = parse_number(text, what)
    if not 0 <= share <= 1:
        raise InvestError(
            Message("{what} {text} is not between 0 and 1", what=what, text=text),
            Message("Write 30% as 0.3 or as 30%."),
        )
    return share


Share = Annotated[Decimal, checked(parse_share)]


class Alerts(BaseModel):
    """The levels at which a symbol raises an alert. Prices are in its own currency."""

    model_config = ConfigDict(frozen=True)

    price_above: Size | None = None
    price_below: Size | None = None
    day_drop_pct: Size | None = None
    day_rise_pct: Size | None = None
    drawdown_from_cost_pct: Size | None = None


class _Capped(BaseModel):
    """A cap per order.

    `max_single_invest` is in the base currency, and wins over the older key. 0 is no cap.
    """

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
    """What strategy.md says. Every key is optional.

    `target_asset` is the single symbol that old homes tracked.
    """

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
        """Give the most that one order should cost, and its currency.

        The symbol's own cap wins over the file's.
        """
        own = (each for each in self.target_assets if comparable(each.symbol) == comparable(symbol))
        for source in (*own, self):
            caps = ((source.max_single_invest, base), (source.max_single_invest_cny, "CNY"))
            for cap, currency in caps:
                if cap:
                    return cap, currency
                if cap is not None:
                    return None
        return None


def load_strategy_document(path: Path) -> Document:
    """Read strategy.md, or make an unsaved empty one."""
    if path.exists():
        return Document.load(path)
    return Document.new(path, {"name": "strategy", "type": "strategy"})


def load_strategy(path: Path) -> Strategy:
    """Read the strategy, which is empty when there is no file. A fault is reported by line."""
    return load_strategy_document(path).validate(Strategy)


def read_targets(document: Document) -> tuple[Strategy, list[Problem]]:
    """Read the strategy, refusing a symbol listed twice and warning of likely misspelt keys."""
    strategy = document.validate(Strategy)
    seen = dict[str, int]()
    problems = document.near_misses([], Strategy.model_fields)
    for index, asset in enumerate(strategy.target_assets):
        place: Place = ["target_assets", index]
        if asset.symbol in seen:
            line = seen[asset.symbol]
            reason = Message(
                "{symbol} is listed twice, first on line {line}", symbol=asset.symbol, line=line
            )
            raise document.error(place, reason, Message("Merge the two entries."))
        seen[asset.symbol] = document.line(place)
        problems += document.near_misses(place, TargetAsset.model_fields)
        problems += document.near_misses([*place, "alerts"], Alerts.model_fields)
    return strategy, problems


def frontmatter_of(document: Document) -> dict[str, Any]:
    """Give every key in the file's order, known or not, with numbers as numbers."""
    known = document.validate(Strategy).model_dump(exclude_unset=True)
    found: dict[str, Any] = typed(document.data, known)
    return found


def typed(data: Any, known: Any = None) -> Any:
    """Read the plain numbers and booleans in YAML's text. Values in `known` take precedence."""
    if isinstance(data, dict):
        return _typed_mapping(data, known or {})
    if isinstance(data, list):
        known = known or [None] * len(data)
        return [typed(item, known[index]) for index, item in enumerate(data)]
    if known is not None or data is None:
        return known
    if _NUMBER.fullmatch(data):
        return Decimal(data)
    return {"true": True, "false": False}.get(data, data)


def _typed_mapping(data: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    mapping = {}
    for key, value in data.items():
        if key in _TEXT_KEYS:
            mapping[key] = known.get(key, value)
        else:
            mapping[key] = typed(value, known.get(key))
    return mapping
