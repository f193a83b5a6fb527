"""`set_allocations`, `track_asset` and `untrack_asset`: editing strategy.md in place."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from openinvest.memory.documents.document import Document, Place
from openinvest.memory.preferences.strategy_file import (
    Alerts,
    Strategy,
    frontmatter_of,
    load_strategy_document,
    read_targets,
)
from openinvest.memory.storage.files import locked
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.listings import may_mean, without_alias
from openinvest.model.messages import Command, Flag, Joined, Message, listed
from openinvest.model.money import ONE, ZERO, Number, grouped
from openinvest.risk.spelling import CASH
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.symbols import AmbiguousSymbol, Symbols, symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.planning.strategy_values import (
    CAPS,
    alert_line,
    alert_rule,
    clears,
    entry_value,
    split_of,
)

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
    split = split_of(stock, cash)
    weights = target_pcts or {}
    if not (split or weights or alerts):
        hint = Message(
            "Give {stock}, {cash}, {target} or {alert}.",
            stock=Flag("stock"),
            cash=Flag("cash"),
            target=Flag("target_pct"),
            alert=Flag("alert"),
        )
        raise InvestError(Message("there is nothing to set"), hint)

    def change(edit: _Edit) -> None:
        for key, share in split.items():
            edit.set_share(key, share)
        for symbol, weight in weights.items():
            edit.set_asset(symbol, {"target_pct": weight}, {})
        for symbol, lines in (alerts or {}).items():
            if lines is None:
                lines = dict.fromkeys(Alerts.model_fields)
            edit.set_asset(symbol, {}, lines)
        if split or not all(map(clears, weights.values())):
            edit.require_room()

    return _save(workspace, change, dry_run)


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
        raise InvestError(
            Message("two caps per order were given"), Message("Give it in one currency only.")
        )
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

    def change(edit: _Edit) -> None:
        values = {key: value for key, value in given.items() if value is not None}
        edit.set_asset(symbol, values, alerts or {}, track=True)
        if not clears(target_pct):
            edit.require_room()

    return _save(workspace, change, dry_run)


def untrack_asset(workspace: Workspace, symbol: str, *, dry_run: bool = False) -> StrategyChange:
    """Take a symbol's entry out of `target_assets`. What is held does not change."""
    return _save(workspace, lambda edit: edit.remove_asset(symbol), dry_run)


class _Edit:
    """Changes to strategy.md that are not yet saved. `said` describes them."""

    def __init__(self, document: Document, symbols: Symbols) -> None:
        self.document = document
        self.said: list[str] = []
        self._symbols = symbols

    def set_share(self, key: str, share: Decimal | None) -> None:
        """Set or clear the share meant for `stock` or for `cash`."""
        self._put([f"target_allocation_{key}"], share)
        if share is None:
            self.said.append(Message("{key} cleared", key=key))
        else:
            self.said.append(Message("{key} {percent}%", key=key, percent=grouped(share * 100)))

    def set_asset(
        self, text: str, values: AlertLines, alerts: AlertLines, *, track: bool = False
    ) -> None:
        """Write one entry's values and alert lines. Setting any adds the entry if it is missing."""
        symbol, index = self._entry(text)
        new = {key: entry_value(key, value) for key, value in values.items()}
        lines = {alert_rule(rule): alert_line(rule, line) for rule, line in alerts.items()}
        is_new = index is None
        if index is None:
            if not track and all(value is None for value in (*new.values(), *lines.values())):
                raise self._not_tracked(symbol)
            index = len(self._tracked())
            self.document.append(["target_assets"], {"symbol": symbol})
        place: Place = ["target_assets", index]
        changes = listed([*self._set_values(place, new), *self._set_alerts(symbol, place, lines)])
        if is_new and changes:
            self.said.append(
                Message("{symbol} is now tracked, {changes}", symbol=symbol, changes=changes)
            )
        elif is_new:
            self.said.append(Message("{symbol} is now tracked", symbol=symbol))
        elif changes:
            self.said.append(Message("{symbol} {changes}", symbol=symbol, changes=changes))

    def remove_asset(self, text: str) -> None:
        """Remove a symbol's entry, and an old home's `target_asset` if that is the symbol."""
        symbol, index = self._entry(text)
        sole = self.document.get(["target_asset"]) or ""
        is_sole = may_mean(sole, symbol)
        if index is None and not is_sole:
            raise self._not_tracked(symbol)
        if is_sole:
            self.document.set(["target_asset"], "")
        if index is not None:
            self.document.remove(["target_assets", index])
        self.said.append(Message("{symbol} is no longer tracked", symbol=symbol))

    def require_room(self) -> None:
        """Refuse targets that add up to more than the share meant for holdings."""
        strategy = self.document.validate(Strategy)
        total = sum((asset.target_pct or ZERO for asset in strategy.target_assets), ZERO)
        room = strategy.invested_share
        if room is None:
            room = ONE
        if total <= room:
            return
        message = Message(
            "the targets add up to {total}%, over the {room}% for holdings",
            total=grouped(total * 100),
            room=grouped(room * 100),
        )
        hint = Message(
            "Lower another target or raise {flag}, in the same {command} command.",
            flag=Flag("stock"),
            command=Command("set_allocations"),
        )
        raise InvestError(message, hint)

    def _set_values(self, place: Place, values: Mapping[str, object]) -> list[str]:
        changes = []
        for key, value in values.items():
            if key in CAPS:
                for other in CAPS - {key}:
                    self.document.remove([*place, other])
            changes.append(self._put([*place, key], value))
        return changes

    def _set_alerts(self, symbol: str, entry: Place, lines: Mapping[str, object]) -> list[str]:
        place: Place = [*entry, "alerts"]
        changes = [self._put([*place, rule], line) for rule, line in lines.items()]
        if lines and self.document.get(place) == {}:
            self.document.remove(place)
        now = self.document.validate(Alerts, place)
        if lines and now.price_above and now.price_below and now.price_below >= now.price_above:
            message = Message(
                "{symbol}'s price_below, {price}, is not under its price_above",
                symbol=symbol,
                price=now.price_below,
            )
            hint = Message("One of the two would always be breached. Change or clear it.")
            raise InvestError(message, hint)
        return changes

    def _put(self, place: Place, value: object) -> str:
        """Set or clear one key, and say so. Clearing a key that is not there says nothing."""
        if value is not None:
            self.document.set(place, value)
            return Message("{key} {value}", key=place[-1], value=value)
        was = self.document.get(place)
        self.document.remove(place)
        if was is None:
            return ""
        return Message("{key} cleared", key=place[-1])

    def _entry(self, text: str) -> tuple[str, int | None]:
        """Find the symbol meant, and its place in `target_assets` under any spelling."""
        typed = without_alias(text)
        tracked = self._tracked()
        if typed == CASH:
            hint = Message("Use {command}.", command=Command("set_allocations", cash="SHARE"))
            raise InvestError(Message("CASH is not an asset to track"), hint)
        if typed in tracked:
            return typed, tracked.index(typed)
        symbol = self._symbols.resolve(typed, also=tracked)
        if symbol in tracked:
            return symbol, tracked.index(symbol)
        for index, written in enumerate(tracked):
            with suppress(AmbiguousSymbol):
                if may_mean(written, symbol) and self._symbols.resolve(written) == symbol:
                    return symbol, index
        return symbol, None

    def _tracked(self) -> list[str]:
        entries = self.document.get(["target_assets"]) or []
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            self.document.validate(Strategy)
        return [str(each.get("symbol")).strip().upper() for each in entries]

    def _not_tracked(self, symbol: str) -> InvestError:
        near = did_you_mean(symbol, self._tracked())
        hint = near or Message("{command} lists what is.", command=Command("strategy"))
        return InvestError(Message("{symbol} is not tracked", symbol=symbol), hint)


def _save(workspace: Workspace, change: Callable[[_Edit], None], dry_run: bool) -> StrategyChange:
    """Make a change under the file's lock, and save it unless it is a dry run or alters nothing."""
    workspace.require_home()
    with locked(workspace.home.strategy):
        document = load_strategy_document(workspace.home.strategy)
        before = document.content
        edit = _Edit(document, symbols_in(workspace))
        change(edit)
        strategy, problems = read_targets(document)
        saving = document.content != before and not dry_run
        if saving:
            if "updated" in document.data:
                document.set(["updated"], workspace.now().isoformat(timespec="seconds"))
            document.save()
    message = Joined("; ", edit.said)
    if saving:
        problems += back_up_if_asked(workspace, f"strategy: {message}")
    return StrategyChange(
        message=message or Message("nothing changed"),
        dry_run=dry_run,
        target_allocation_stock=strategy.target_allocation_stock,
        target_allocation_cash=strategy.target_allocation_cash,
        target_assets=frontmatter_of(document).get("target_assets") or [],
        problems=problems,
    )
