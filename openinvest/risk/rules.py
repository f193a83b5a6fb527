"""The one table of limits that drives the analyses, the constraints and the solver."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Literal

from openinvest.model.classes import name_key
from openinvest.model.listings import possible_symbols, standard_key
from openinvest.model.messages import Counted, Message
from openinvest.model.money import at_rate, figure_text
from openinvest.model.snapshot import KINDS, canonical_kind
from openinvest.risk.spelling import list_keys


class Decision(StrEnum):
    """A verdict, and the severity of a finding. Compare by `level`, not as text."""

    PASS = "pass"
    WARN = "warn"
    RESTRICT = "restrict"
    BLOCK = "block"

    @property
    def level(self) -> int:
        """0 for pass to 3 for block."""
        return _ORDER.index(self)

    @property
    def refuses(self) -> bool:
        return self in (Decision.RESTRICT, Decision.BLOCK)

    @staticmethod
    def at(level: int) -> "Decision":
        """Give the decision at a level, or the nearest there is."""
        return _ORDER[min(max(level, 0), 3)]

    @staticmethod
    def worst(decisions: Iterable["Decision"]) -> "Decision":
        """Pick the most severe. None at all is a pass."""
        return max(decisions, key=_ORDER.index, default=Decision.PASS)


_ORDER = tuple(Decision)
_DUST = 1e-9
_TRAILING_ZEROS = re.compile(r"(\.\d*[1-9])0+$|\.0+$")

Levels = dict[str, float | None]
"""Some of `warn` and `restrict`, laid over a limit. None switches a level off."""


@dataclass(frozen=True, slots=True)
class Limit:
    """The levels past which a rule warns and restricts. None is no such level."""

    warn: float | None = None
    restrict: float | None = None

    def __bool__(self) -> bool:
        return self.warn is not None or self.restrict is not None

    @property
    def first(self) -> float | None:
        """The level that is met first: warn, where there is one."""
        if self.warn is None:
            return self.restrict
        return self.warn

    @property
    def last(self) -> float | None:
        """The level that is met last: restrict, where there is one."""
        if self.restrict is None:
            return self.warn
        return self.restrict

    def level(self, severity: Decision) -> float | None:
        """Give the level past which a value has this severity."""
        if severity.refuses:
            return self.restrict
        return self.warn

    def over(self, levels: Levels | None) -> "Limit":
        """Lay `levels` over this limit."""
        if levels:
            return replace(self, **levels)
        return self


@dataclass(frozen=True, slots=True)
class Rule:
    """One row of the table of limits.

    `usual` is the level that a bare number sets. `by_symbol` rules can be set per symbol.
    """

    id: str
    risk_type: str
    label: str
    unit: Literal["share", "index", "count", "money", "bps", "days"]
    default: Limit
    conservative: Limit
    usual: Literal["warn", "restrict"] = "warn"
    by_symbol: bool = False

    @property
    def is_floor(self) -> bool:
        """Whether low is bad."""
        return self.id.startswith("min_") or self.unit == "days"

    def excess(self, value: float, level: float) -> float:
        """Measure how far `value` is on the wrong side of `level`. The right side is negative."""
        if self.is_floor:
            return level - value
        return value - level

    def past(self, value: float, level: float | None) -> bool:
        """Tell whether `value` is on the wrong side of `level`. Exactly on it is not."""
        if level is None:
            return False
        return self.excess(value, level) > _DUST * abs(level)

    def severity(self, value: float, limit: Limit) -> Decision:
        """Grade a value against a limit."""
        if self.past(value, limit.restrict):
            return Decision.RESTRICT
        if self.past(value, limit.warn):
            return Decision.WARN
        return Decision.PASS

    def text(self, value: float, currency: str = "", digits: int = 0) -> str:
        """Write a value as sentences show it, with `digits` more decimals than usual."""
        if self.unit == "days":
            return Counted("{count} day", "{count} days", int(value))
        scale, places, suffix = {
            "share": (100, 1, "%"),
            "index": (1, 3, ""),
            "count": (1, 1, ""),
            "money": (1, 0, f" {currency}".rstrip()),
            "bps": (1, 0, ""),
        }[self.unit]
        number = figure_text(at_rate(value, scale), places + digits)
        number = _TRAILING_ZEROS.sub(r"\1", number)
        if self.unit == "bps":
            return Message("{number} bps", number=number)
        return number + suffix


# fmt: off
RULES = {rule.id: rule for rule in (
    Rule("max_single_weight", "concentration", Message("one holding's weight"),
         "share", Limit(0.30, 0.40), Limit(0.20, 0.30), "restrict", by_symbol=True),
    Rule("max_kind_weight", "concentration", Message("one kind's weight, all holdings together"),
         "share", Limit(), Limit(), "restrict"),
    Rule("max_hhi", "concentration", Message("concentration (HHI)"),
         "index", Limit(0.30), Limit(0.25)),
    Rule("max_delta_hhi", "concentration", Message("the rise in concentration (HHI)"),
         "index", Limit(0.10), Limit(0.05)),
    Rule("min_effective_n", "diversification",
         Message("the effective number of holdings (broad funds aside)"),
         "count", Limit(3), Limit(4)),
    Rule("max_holdings", "diversification", Message("the number of holdings"),
         "count", Limit(), Limit(), "restrict"),
    Rule("max_portfolio_volatility", "market", Message("yearly volatility"),
         "share", Limit(None, 0.24), Limit(None, 0.20), "restrict"),
    Rule("max_delta_volatility", "market", Message("the rise in yearly volatility"),
         "share", Limit(0.10), Limit(0.06)),
    Rule("max_adv_ratio", "liquidity", Message("an order's share of a day's trading"),
         "share", Limit(0.01, 0.10), Limit(0.005, 0.05), "restrict", by_symbol=True),
    Rule("min_weighted_adv", "liquidity", Message("average daily traded value"),
         "money", Limit(3_000_000), Limit(5_000_000), by_symbol=True),
    Rule("max_weighted_range_bps", "liquidity", Message("the average daily price range"),
         "bps", Limit(400), Limit(300)),
    Rule("max_turnover", "liquidity", Message("turnover"),
         "share", Limit(0.50), Limit(0.30)),
    Rule("max_position_delta", "concentration", Message("the change in one holding's weight"),
         "share", Limit(0.30), Limit(0.20), by_symbol=True),
    Rule("max_single_invest", "concentration", Message("one order's value"),
         "money", Limit(), Limit(), by_symbol=True),
    Rule("min_cash", "liquidity", Message("the cash that a buy leaves"),
         "money", Limit(), Limit(), "restrict"),
    Rule("max_class_weight", "concentration", Message("one class's weight, all holdings together"),
         "share", Limit(), Limit(), "restrict"),
    Rule("cooling_off_days", "discipline", Message("the wait to buy back after a loss"),
         "days", Limit(), Limit(), "restrict"),
    Rule("min_holding_days", "discipline", Message("the time held before a sale"),
         "days", Limit(), Limit(), by_symbol=True),
)}
# fmt: on

_ABSENT_UNTIL_SET = ("min_cash", "max_class_weight", "cooling_off_days", "min_holding_days")
"""Rules that `limits` leaves out while they are off, so that they change nobody's rules hash."""

BROAD_FUNDS = {
    Message("World shares"): "VT ACWI VXUS IXUS VEA IEFA EFA VWO IEMG VTIAX VTWAX",
    Message("US shares"): "SPY VOO IVV SPYM VTI ITOT SCHB VTSAX VFIAX FXAIX FSKAX",
    Message("Bonds"): "BND AGG BNDX BNDW VBTLX AGGG.L",
    Message(
        "Listed in Europe"
    ): "VWRL.L VWRP.L VWRA.L VWRL.AS VWCE.DE IWDA.AS IWDA.L SWDA.L EUNL.DE "
    "CSPX.L VUSA.L VUAG.L SXR8.DE",
    Message(
        "Australia, Canada, Japan"
    ): "VAS.AX A200.AX VGS.AX IVV.AX XEQT.TO VEQT.TO VFV.TO 1306.T",
    Message("China and Hong Kong"): "510300.SS 510310.SS 159919.SZ 510500.SS FUND:110020 2800.HK",
}
"""What a new rules.yaml lists under `broad_funds`, by group."""


def default_limits(profile: str = "default") -> dict[str, Limit]:
    """Give the table's limits for `default` or `conservative`."""
    rules = [rule for rule in RULES.values() if rule.id not in _ABSENT_UNTIL_SET]
    if profile == "conservative":
        return {rule.id: rule.conservative for rule in rules}
    return {rule.id: rule.default for rule in rules}


@dataclass(frozen=True, slots=True)
class Blackout:
    """Days on which `symbols` are not to be traded, both ends included. No symbols means all."""

    symbols: tuple[str, ...]
    start: date
    end: date
    reason: str = ""

    def covers(self, day: date, *names: str | None) -> bool:
        """Tell whether it is in force on a day for a security with any of these names."""
        if not self.start <= day <= self.end:
            return False
        return not self.symbols or _is_among(_keys_of(tuple(self.symbols)), *names)


@dataclass(frozen=True)
class Rules:
    """The limits of one profile, and the user's lists. A rule absent from `limits` is off."""

    profile: str
    limits: dict[str, Limit]
    blocklist: tuple[str, ...] = ()
    watchlist: tuple[str, ...] = ()
    broad_funds: tuple[str, ...] = ()
    symbols: dict[str, dict[str, Levels]] = field(default_factory=dict)
    kinds: dict[str, dict[str, Levels]] = field(default_factory=dict)
    classes: dict[str, dict[str, Levels]] = field(default_factory=dict)
    never_sell: tuple[str, ...] = ()
    blackouts: tuple[Blackout, ...] = ()
    not_broad_funds: tuple[str, ...] = ()

    def limit(self, rule_id: str, symbol: str = "", kind: str = "") -> Limit:
        """Lay the symbol's levels over its kind's, over the profile's."""
        of_profile = self.limits.get(rule_id, Limit())
        of_kind = self._by_kind.get(kind_key(kind), {}).get(rule_id)
        return of_profile.over(of_kind).over(self.own_levels(rule_id, symbol))

    def own_levels(self, rule_id: str, symbol: str) -> Levels:
        """Give the levels that the user set for this very symbol."""
        return self._by_symbol.get(standard_key(symbol), {}).get(rule_id, {})

    def class_limit(self, name: str) -> Limit:
        """Give the limit on the weight of a class, named in any case."""
        for each, table in self.classes.items():
            if name_key(each) == name_key(name):
                return Limit().over(table.get("max_class_weight"))
        return Limit()

    def is_set(self, rule_id: str) -> bool:
        """Tell whether a rule has a level for the profile, or for any symbol, kind or class."""
        tables = (*self.symbols.values(), *self.kinds.values(), *self.classes.values())
        by_name = any(Limit().over(table.get(rule_id)) for table in tables)
        return by_name or bool(self.limit(rule_id))

    @property
    def judge_sales(self) -> bool:
        """Whether any rule on selling is set."""
        return bool(self.never_sell or self.blackouts) or self.is_set("min_holding_days")

    def blackout_on(self, day: date, symbol: str, proxy: str | None = None) -> Blackout | None:
        """Find the blackout that a symbol is in on a day. Of several, the one that ends last."""
        found = (each for each in self.blackouts if each.covers(day, symbol, proxy))
        return max(found, key=lambda each: each.end, default=None)

    def is_never_sold(self, symbol: str, proxy: str | None = None) -> bool:
        """Tell whether the symbol or its proxy is on the never_sell list."""
        return self._listed("never_sell", symbol, proxy)

    def is_blocked(self, symbol: str, proxy: str | None = None) -> bool:
        """Tell whether the symbol or its proxy is on the blocklist, however either is spelt."""
        return self._listed("blocklist", symbol, proxy)

    def is_watched(self, symbol: str, proxy: str | None = None) -> bool:
        """Tell whether the symbol or its proxy is on the watchlist."""
        return self._listed("watchlist", symbol, proxy)

    def is_broad(self, symbol: str, proxy: str | None = None) -> bool:
        """Tell whether the symbol or its proxy is listed as a broad fund."""
        if self._listed("not_broad_funds", symbol, proxy):
            return False
        return self._listed("broad_funds", symbol, proxy)

    def may_be_broad(self, symbol: str, proxy: str | None = None) -> bool:
        """Tell whether its category may make an unlisted fund broad.

        It may not if the user denied it, or took it off the built-in list.
        """
        if self._listed("not_broad_funds", symbol, proxy):
            return False
        return not _is_among(_keys_of(_built_in_funds()), symbol, proxy)

    def _listed(self, name: str, *symbols: str | None) -> bool:
        return _is_among(self._lists[name], *symbols)

    @cached_property
    def _lists(self) -> dict[str, frozenset[str]]:
        names = ("blocklist", "watchlist", "broad_funds", "never_sell", "not_broad_funds")
        return {name: _keys_of(tuple(getattr(self, name))) for name in names}

    @cached_property
    def _by_kind(self) -> dict[str, dict[str, Levels]]:
        return {kind_key(kind): levels for kind, levels in self.kinds.items()}

    @cached_property
    def _by_symbol(self) -> dict[str, dict[str, Levels]]:
        return {standard_key(symbol): levels for symbol, levels in self.symbols.items()}


def stands_for(entry: str, symbol: str) -> bool:
    """Tell whether an entry of a list such as the blocklist stands for a symbol."""
    return _is_among(_keys_of((entry,)), symbol)


def _is_among(keys: frozenset[str], *symbols: str | None) -> bool:
    """Tell whether any of the symbols, however it is spelt, has one of a list's keys."""
    return any(not keys.isdisjoint(list_keys(symbol)) for symbol in symbols if symbol)


@lru_cache(maxsize=64)
def _keys_of(entries: tuple[str, ...]) -> frozenset[str]:
    """Give every key that a list stands for. Each holding asks about the same long lists."""
    keys = set[str]()
    for entry in entries:
        keys.update(possible_symbols(entry), list_keys(entry))
    return frozenset(keys)


def kind_key(kind: str) -> str:
    """Give the word by which a kind meets its limits: `stock` and `equity` are one.

    A stored case may hold no kind, or one of the price store's own. Neither is `other`.
    """
    if kind in KINDS:
        return canonical_kind(kind)
    return kind


def default_rules(profile: str = "default") -> Rules:
    """Make the rules of a new home."""
    return Rules(profile, default_limits(profile), broad_funds=_built_in_funds())


def _built_in_funds() -> tuple[str, ...]:
    return tuple(" ".join(BROAD_FUNDS.values()).split())
