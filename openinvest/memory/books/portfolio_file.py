"""portfolio.md, read as a `Snapshot`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openinvest.calc.ledger.instruments import GOLD_BY_GRAM, description
from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_bytes
from openinvest.model.errors import FileError, InvestError, Problem, did_you_mean
from openinvest.model.money import parse_number
from openinvest.model.snapshot import Holding, Snapshot
from openinvest.model.symbols import GOLD

_V1_CASH = {"cash_cny": "CNY", "aud_cash": "AUD"}
_V1_HOLDINGS = {
    ("ndq_shares", "ndq_avg_cost_aud_per_share"): ("NDQ.AX", "AUD", {"kind": "etf"}),
    ("gold_grams", "gold_avg_cost_cny_per_gram"): (GOLD, "CNY", {}),
}
_V1_DEFAULTS: dict[str, dict[str, object]] = {
    "NDQ.AX": {"channel": "CommSec"},
    GOLD: {"channel": "浙商积存金", "sell_fee_pct": 0.0038},
}
_V1_KEYS = [*_V1_CASH, *(key for keys in _V1_HOLDINGS for key in keys)]


@dataclass(slots=True)
class PortfolioFile:
    """The document and what it says. A v1 file is already v2 here, though not yet on disk."""

    document: Document
    snapshot: Snapshot
    was_v1: bool = False
    warnings: list[Problem] = field(default_factory=list)

    @property
    def gold_symbol(self) -> str:
        """The holding that old rows mean by `GOLD-CNY`."""
        holdings = self.snapshot.holdings
        return next((each.symbol for each in holdings if each.proxy_kind == GOLD_BY_GRAM), GOLD)

    def index(self, symbol: str) -> int | None:
        symbols = [holding.symbol for holding in self.snapshot.holdings]
        if symbol in symbols:
            return symbols.index(symbol)
        return None

    def line(self, symbol: str = "", currency: str = "") -> int:
        """Where a holding, or else a cash balance, stands."""
        if not symbol:
            return self.document.line(["cash", self.cash_key(currency)])
        index = self.index(symbol)
        return self.document.line(["holdings"] if index is None else ["holdings", index])

    def cash_key(self, currency: str) -> str:
        """The currency as the file spells it."""
        keys = self.document.get(["cash"]) or {}
        return next((str(key) for key in keys if key.strip().upper() == currency), currency)

    def reread(self) -> None:
        """Bring `snapshot` up to date after editing the document."""
        self.snapshot = _snapshot(self.document)


def read_portfolio(path: Path) -> PortfolioFile:
    if not path.exists():
        hint = "Restore it, or rebuild it from the ledger with `openinvest sync --from ledger`."
        raise FileError(path, None, "is missing", hint)
    return parse_portfolio(path, read_bytes(path))


def parse_portfolio(path: Path, content: bytes) -> PortfolioFile:
    """Any fault is an error with its line: a file that is misread would be booked as an edit."""
    document = Document(path, content, markdown=True)
    was_v1 = document.get(["cash"]) is None and any(key in document.data for key in _V1_KEYS)
    if was_v1:
        _upgrade(document)
    snapshot = _snapshot(document)
    warnings = document.near_misses((), Snapshot.model_fields)
    for index in range(len(snapshot.holdings)):
        warnings += document.near_misses(["holdings", index], Holding.model_fields)
    return PortfolioFile(document, snapshot, was_v1, warnings)


def _snapshot(document: Document) -> Snapshot:
    data = document.data
    _require_sections(document, data)
    for item in data["holdings"] if isinstance(data.get("holdings"), list) else ():
        if isinstance(item, dict) and str(item.get("is_tracking_only")).lower() in ("true", "yes"):
            item["units"] = item.get("units") or "0"
    snapshot = document.validate(Snapshot, data=data)
    currencies = [key.strip().upper() for key in data.get("cash") or {}]
    for index, (key, amount) in enumerate((data.get("cash") or {}).items()):
        if amount is None:
            raise document.error(["cash", key], f"{key} has no amount", f"Write `{key}: 0`.")
        if currencies[index] in currencies[:index]:
            raise document.error(["cash", key], f"{key} is listed twice", "Keep one of the two.")
    first: dict[str, int] = {}
    for index, holding in enumerate(snapshot.holdings):
        if first.setdefault(holding.symbol, index) != index:
            earlier = document.line(["holdings", first[holding.symbol]])
            reason = f"{holding.symbol} is already listed on line {earlier}"
            raise document.error(["holdings", index], reason, "Merge the two into one holding.")
    return snapshot


def _require_sections(document: Document, data: dict[str, Any]) -> None:
    """A lost or misspelt section would read as having given everything away."""
    for name in ("cash", "holdings"):
        for key in data if name not in data else ():
            if did_you_mean(key, [name]) and isinstance(data[key], list | dict):
                raise document.error([key], f"there is {key} but no {name}", f"Spell it {name}.")
    if "cash" not in data and "holdings" not in data:
        hint = "Add them, as `cash: {}` and `holdings: []` if there are none."
        raise FileError(document.path, 1, "has neither cash nor holdings", hint)
    for key, value in data.items():
        stray_cash = key.isupper() and len(key) == 3 and isinstance(value, str)
        if stray_cash or key in ("units", "avg_cost"):
            section = "cash" if stray_cash else "its holding"
            raise document.error(
                [key], f"{key} is outside {section}", f"Indent it under {section}."
            )


def _upgrade(document: Document) -> None:
    def number(key: str) -> Any:
        try:
            return parse_number(document.get([key]) or 0, key)
        except InvestError as error:
            raise document.error([key], error.message, error.hint) from None

    cash = {code: number(key) for key, code in _V1_CASH.items() if number(key)}
    holdings = [
        {"symbol": symbol, **description(symbol, currency, ()), **facts}
        | {"units": number(units), "avg_cost": number(cost), "cost_currency": currency}
        | _V1_DEFAULTS[symbol]
        for (units, cost), (symbol, currency, facts) in _V1_HOLDINGS.items()
        if number(units)
    ]
    document.update([(["schema_version"], 2), (["cash"], cash)])
    document.append(["holdings"], *holdings)
    for key in _V1_KEYS:
        document.remove([key])
