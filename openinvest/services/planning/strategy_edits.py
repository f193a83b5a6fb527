"""`set_allocations`, `track_asset` and `untrack_asset`: editing strategy.md in place."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from openinvest.memory.documents.document import Document, Place
from openinvest.memory.preferences.strategy_file import (
    Alerts,
    Strategy,
    frontmatter_of,
    load_strategy_document,
    parse_share,
    read_targets,
)
from openinvest.memory.storage.files import locked
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.money import ONE, ZERO, Number, grouped, parse_number, parse_positive
from openinvest.risk.spelling import CASH, listing
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.holdings import holding_symbol
from openinvest.services.books.workspace import Workspace

_SUM_TOLERANCE = Decimal("0.01")
_MAX_LABEL = 200
_CAPS = {"max_single_invest", "max_single_invest_cny"}
_RANGES = {"price_offset_pct": ("-0.1", "0.1"), "sell_fee_pct": ("0", "0.05")}

AlertLines = Mapping[str, Number | None]
"""Thresholds by rule. None or `none` clears a rule."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StrategyChange:
    """strategy.md after the edit. `target_assets` holds every key of each entry."""

    status: str = "ok"
    message: str
    dry_run: bool
    target_allocation_stock: Decimal | None
    target_allocation_cash: Decimal | None
    target_assets: list[dict[str, Any]]
    problems: list[Problem] = field(default_factory=list)


def set_allocations(
    workspace: Workspace,
    *,
    stock: Number | None = None,
    cash: Number | None = None,
    target_pcts: Mapping[str, Number | None] | None = None,
    alerts: Mapping[str, AlertLines | None] | None = None,
    dry_run: bool = False,
) -> StrategyChange:
    """Set the split between holdings and cash, symbols' target weights, and alert lines.

    Either of `stock` and `cash` implies the other. None or `none` in a mapping clears the value.
    A symbol not yet tracked becomes so. Everything is written, or nothing.
    """
    split = _split(stock, cash)
    if not (split or target_pcts or alerts):
        raise InvestError(
            "there is nothing to set", "Give --stock, --cash, --target-pct or --alert."
        )

    def change(document: Document) -> list[str]:
        said = []
        for key, share in split.items():
            _put(document, [f"target_allocation_{key}"], share)
            said.append(f"{key} {_percent(share)}")
        for symbol, weight in (target_pcts or {}).items():
            said += _set_asset(document, symbol, {"target_pct": weight}, {})
        for symbol, lines in (alerts or {}).items():
            cleared: AlertLines = dict.fromkeys(Alerts.model_fields)
            said += _set_asset(document, symbol, {}, cleared if lines is None else lines)
        if split or not all(map(_clears, (target_pcts or {}).values())):
            _require_room(document.validate(Strategy))
        return said

    return _edit(workspace, change, dry_run)


def track_asset(
    workspace: Workspace,
    symbol: str,
    *,
    display_name: str | None = None,
    channel: str | None = None,
    target_pct: Number | None = None,
    max_single_invest: Number | None = None,
    max_single_invest_cny: Number | None = None,
    price_offset_pct: Number | None = None,
    sell_fee_pct: Number | None = None,
    lot_size: Number | None = None,
    alerts: AlertLines | None = None,
    dry_run: bool = False,
) -> StrategyChange:
    """Add a symbol to `target_assets`, or change only the values given. `none` clears one."""
    if max_single_invest is not None and max_single_invest_cny is not None:
        raise InvestError("two caps per order were given", "Give it in one currency only.")
    given = {
        "display_name": display_name,
        "channel": channel,
        "target_pct": target_pct,
        "max_single_invest": max_single_invest,
        "max_single_invest_cny": max_single_invest_cny,
        "price_offset_pct": price_offset_pct,
        "sell_fee_pct": sell_fee_pct,
        "lot_size": lot_size,
    }

    def change(document: Document) -> list[str]:
        values = {key: value for key, value in given.items() if value is not None}
        said = _set_asset(document, symbol, values, alerts or {}, track=True)
        if not _clears(target_pct):
            _require_room(document.validate(Strategy))
        return said

    return _edit(workspace, change, dry_run)


def untrack_asset(workspace: Workspace, symbol: str, *, dry_run: bool = False) -> StrategyChange:
    """Take a symbol's entry out of `target_assets`. What is held does not change."""

    def change(document: Document) -> list[str]:
        name, index = _entry(document, symbol)
        sole = (document.get(["target_asset"]) or "").upper() == name
        if index is None and not sole:
            raise _not_tracked(document, name)
        if sole:
            document.set(["target_asset"], "")
        if index is not None:
            document.remove(["target_assets", index])
        return [f"{name} is no longer tracked"]

    return _edit(workspace, change, dry_run)


def _edit(
    workspace: Workspace, change: Callable[[Document], list[str]], dry_run: bool
) -> StrategyChange:
    workspace.require_home()
    with locked(workspace.home.strategy):
        document = load_strategy_document(workspace.home.strategy)
        before = document.content
        message = "; ".join(change(document))
        strategy, problems = read_targets(document)
        saving = document.content != before and not dry_run
        if saving:
            if "updated" in document.data:
                document.set(["updated"], workspace.now().isoformat(timespec="seconds"))
            document.save()
    return StrategyChange(
        message=message or "nothing changed",
        dry_run=dry_run,
        target_allocation_stock=strategy.target_allocation_stock,
        target_allocation_cash=strategy.target_allocation_cash,
        target_assets=frontmatter_of(document).get("target_assets") or [],
        problems=problems + (back_up_if_asked(workspace, f"strategy: {message}") if saving else []),
    )


def _split(stock: Number | None, cash: Number | None) -> dict[str, Decimal | None]:
    given = {key: v for key, v in (("stock", stock), ("cash", cash)) if v is not None}
    if all(map(_clears, given.values())):
        return dict.fromkeys(("stock", "cash") if given else ())
    shares = {key: parse_share(value, key) for key, value in given.items()}
    total = sum(shares.values(), ZERO)
    if len(shares) == 2 and abs(total - 1) > _SUM_TOLERANCE:
        hint = "They must add up to 100%. Give one, and the other follows."
        raise InvestError(f"stock and cash add up to {_percent(total)}", hint)
    return {key: shares.get(key, 1 - total) for key in ("stock", "cash")}


def _set_asset(
    document: Document, symbol: str, values: AlertLines, alerts: AlertLines, *, track: bool = False
) -> list[str]:
    """Write one entry's values and alert lines, and say what changed."""
    name, index = _entry(document, symbol)
    new = {key: _value(key, value) for key, value in values.items()}
    lines = {_rule(rule): _threshold(rule, line) for rule, line in alerts.items()}
    said = []
    if index is None:
        if not track and all(value is None for value in (*new.values(), *lines.values())):
            raise _not_tracked(document, name)
        index = len(document.get(["target_assets"]) or ())
        document.append(["target_assets"], {"symbol": name})
        said.append("is now tracked")
    place: Place = ["target_assets", index]
    for key, value in new.items():
        for other in _CAPS - {key} if key in _CAPS else ():
            document.remove([*place, other])
        said += _put(document, [*place, key], value)
    for rule, line in lines.items():
        said += _put(document, [*place, "alerts", rule], line)
    if lines and document.get([*place, "alerts"]) == {}:
        document.remove([*place, "alerts"])
    now = document.validate(Alerts, [*place, "alerts"])
    if lines and now.price_above and now.price_below and now.price_below >= now.price_above:
        message = f"{name}'s price_below, {now.price_below}, is not under its price_above"
        raise InvestError(message, "One of the two would always be breached. Change or clear it.")
    if said:
        return [f"{name} {', '.join(said)}"]
    return []


def _put(document: Document, place: Place, value: object) -> list[str]:
    if value is not None:
        document.set(place, value)
        return [f"{place[-1]} {value}"]
    was = document.get(place)
    document.remove(place)
    if was is None:
        return []
    return [f"{place[-1]} cleared"]


def _entry(document: Document, text: str) -> tuple[str, int | None]:
    """The symbol meant, and its place in `target_assets` if it has one."""
    symbol = holding_symbol(text)
    tracked = _tracked(document)
    if symbol == CASH:
        raise InvestError("CASH is not an asset to track", "Use `set_allocations --cash`.")
    symbol = symbol if symbol in tracked else listing(symbol)
    return symbol, tracked.index(symbol) if symbol in tracked else None


def _tracked(document: Document) -> list[str]:
    entries = document.get(["target_assets"]) or []
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        document.validate(Strategy)
    return [str(each.get("symbol")).strip().upper() for each in entries]


def _not_tracked(document: Document, symbol: str) -> InvestError:
    hint = did_you_mean(symbol, _tracked(document)) or "`openinvest strategy` lists what is."
    return InvestError(f"{symbol} is not tracked", hint)


def _clears(value: object) -> bool:
    return value is None or str(value).strip().lower() in ("none", "null")


def _value(key: str, value: Number | None) -> Decimal | str | None:
    if value is None or _clears(value):
        return None
    if key == "target_pct":
        return parse_share(value, key)
    if key in ("display_name", "channel"):
        label = " ".join(str(value).split())
        if len(label) > _MAX_LABEL or not label.isprintable():
            raise InvestError(f"{key} is not a short line of text", "Shorten or retype it.")
        return label or None
    if key not in _RANGES:
        return parse_positive(value, key, or_zero=key in _CAPS)
    number = parse_number(value, key)
    (low, high) = _RANGES[key]
    if not Decimal(low) <= number <= Decimal(high):
        raise InvestError(f"{key} {number} is not between {low} and {high}", "Write 0.4% as 0.004.")
    return number


def _rule(text: str) -> str:
    rule = text.strip().lower().replace("-", "_")
    known = Alerts.model_fields
    if rule not in known:
        hint = did_you_mean(rule, known) or f"Use one of {', '.join(known)}."
        raise InvestError(f"{text[:40]!r} is not an alert rule", hint)
    return rule


def _threshold(text: str, line: Number | None) -> Decimal | None:
    rule = _rule(text)
    if _clears(line):
        return None
    number = parse_positive(str(line).removesuffix("%" if rule.endswith("_pct") else ""), rule)
    if rule in ("day_drop_pct", "drawdown_from_cost_pct") and number > 100:
        raise InvestError(f"{rule} {number} is over 100", "It is in percent: 3 means 3%.")
    return number


def _require_room(strategy: Strategy) -> None:
    total = sum((asset.target_pct or ZERO for asset in strategy.target_assets), ZERO)
    room = ONE if strategy.invested_share is None else strategy.invested_share
    if total > room:
        raise InvestError(
            f"the targets add up to {_percent(total)}, over the {_percent(room)} for holdings",
            "Lower another target or raise --stock, in the same `set_allocations` command.",
        )


def _percent(share: Decimal | None) -> str:
    if share is None:
        return "cleared"
    return f"{grouped(share * 100)}%"
