"""Carrying a change in the books over to portfolio.md, touching only the lines it must."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from openinvest.calc.ledger.edits.pricing import PRICING_KEYS, PricingHistory, pricing_history
from openinvest.calc.ledger.instruments import description, rows_by_symbol
from openinvest.calc.ledger.reconcile import same_cash, same_cost, same_units
from openinvest.memory.books.portfolio_file import PARTS, PortfolioFile
from openinvest.memory.books.portfolio_pricing import follow_pricing
from openinvest.memory.books.purchase_dates import follow_dates
from openinvest.memory.documents.document import Place
from openinvest.model.activity import Action, Activity
from openinvest.model.money import ZERO, round_cash, round_price, tidy
from openinvest.model.snapshot import Holding
from openinvest.model.state import FundOrder, LedgerState, Position

FINISHED_ORDERS_KEPT = 20
_BOOKED_KEYS = ("symbol", "units", "avg_cost", "cost_currency", "percent_of_face", "extra")


@dataclass(frozen=True)
class Advance:
    """The books before and after some transactions.

    A value in the file that matches one of the `before` states becomes the one in `after`. Any
    other is a hand edit, and moves by the difference from the last of them. `history` is every
    activity in the ledger, and `applied` those of the transactions.
    """

    before: Sequence[LedgerState]
    after: LedgerState
    history: Sequence[Activity]
    applied: Sequence[Activity]

    @cached_property
    def undone(self) -> set[str]:
        return {a.voids for a in self.applied if a.voids}

    @cached_property
    def by_symbol(self) -> dict[str, list[Activity]]:
        return rows_by_symbol(self.history)

    @cached_property
    def pricing(self) -> PricingHistory:
        return pricing_history(self.history)


def advance(file: PortfolioFile, step: Advance) -> None:
    """Edit the document in memory, and its snapshot with it."""
    step = _follow_renames(file, step)
    follow_pricing(file, step.history, step.applied)
    changes = [*_cash_changes(file, step)]
    added = []
    gone = []
    deleted = {a.symbol for a in step.applied if a.action is Action.DELETE_HOLDING}
    waiting = step.after.pending_fund_orders()
    ordered = {o.symbol for o in waiting if step.before[-1].orders.get(o.order_id) != o}
    for symbol in dict.fromkeys([*step.after.positions, *_symbols_before(step), *deleted]):
        index = file.index(symbol)
        position = step.after.positions.get(symbol)
        unchanged = all(_same(state.positions.get(symbol), position) for state in step.before)
        if unchanged and symbol not in deleted and (index is not None or symbol not in ordered):
            continue
        if index is None:
            added += _new_holding(symbol, step)
        elif position is None and (symbol in deleted or _is_spent(file, index, step)):
            gone.append(index)
        else:
            changes += _holding_changes(file, index, step)
    file.document.update(changes)
    for index in sorted(gone, reverse=True):
        file.document.remove(["holdings", index])
    _add_holdings(file, added, step)
    file.reread()
    follow_dates(file, step.history, step.applied)
    _advance_orders(file, step)


def _add_holdings(file: PortfolioFile, items: Sequence[dict[str, Any]], step: Advance) -> None:
    """Add holdings at the end. One whose deletion is undone goes back under its comment."""
    last = []
    for item in items:
        comment = _undone_deletion(item["symbol"], step).get("comment_above")
        if comment and isinstance(comment, str):
            file.document.add_under("holdings", comment, item)
        else:
            last.append(item)
    if last:
        file.document.append(["holdings"], *last)


def _symbols_before(step: Advance) -> list[str]:
    return [symbol for state in step.before for symbol in state.positions]


def _same(one: Position | None, other: Position | None) -> bool:
    if one is None or other is None:
        return one is other
    return (one.units, one.cost, one.currency) == (other.units, other.cost, other.currency)


def _cash_changes(file: PortfolioFile, step: Advance) -> list[tuple[Place, object]]:
    changes: list[tuple[Place, object]] = []
    for currency in {**step.before[-1].cash, **step.after.cash}:
        shown = file.snapshot.cash.get(currency, ZERO)
        after = step.after.cash.get(currency, ZERO)
        earlier = [state.cash.get(currency, ZERO) for state in step.before]
        unedited = any(same_cash(shown, each, currency) for each in earlier)
        new = tidy(after)
        if not unedited:
            new = tidy(shown + after - earlier[-1])
        if new != shown and any(after != each for each in earlier):
            changes.append((["cash", file.cash_key(currency)], padded(new, currency)))
    return changes


def padded(amount: Decimal, currency: str) -> Decimal:
    """Write 12.5 dollars as 12.50. A whole amount, or one with more digits, stays as it is."""
    padded = round_cash(amount, currency)
    if padded == amount and amount % 1:
        return padded
    return amount


def _merged(holding: Holding | None, symbol: str, step: Advance) -> tuple[Decimal, Decimal | None]:
    """Work out the units and average cost that the file should show."""
    blank = Position(symbol, "")
    after = step.after.positions.get(symbol, blank)
    earlier = [state.positions.get(symbol, blank) for state in step.before]
    shown = ZERO
    cost = None
    if holding and holding.counted_units:
        shown = holding.counted_units
        cost = holding.avg_cost
    if any(same_units(shown, each.units) and same_cost(cost, each) for each in earlier):
        return after.units, after.avg_cost
    before = earlier[-1]
    units = max(shown + after.units - before.units, ZERO)
    if cost is None or not units or before.cost is None or after.cost is None:
        return units, after.avg_cost
    if same_cost(cost, before) and before.avg_cost == after.avg_cost:
        return units, cost
    added_cost = (after.cost - before.cost) / after.scale
    return units, max(cost * shown + added_cost, ZERO) / units


def _holding_changes(file: PortfolioFile, index: int, step: Advance) -> list[tuple[Place, object]]:
    holding = file.snapshot.holdings[index]
    position = step.after.positions.get(holding.symbol)
    units, cost = _merged(holding, holding.symbol, step)
    if holding.is_tracking_only and not units:
        return []
    wanted: dict[str, object] = {"units": tidy(units)}
    if position and units:
        was = step.before[-1].positions.get(holding.symbol)
        moved = was is None or cost != was.avg_cost or not same_cost(holding.avg_cost, was)
        if moved and cost is None:
            wanted["avg_cost"] = None
        elif moved and cost is not None:
            wanted["avg_cost"] = round_price(cost)
        if was is None or was.currency != position.currency or holding.cost_currency is None:
            wanted["cost_currency"] = position.currency
        if position.percent_of_face or (was and was.percent_of_face):
            wanted["percent_of_face"] = position.percent_of_face
        wanted["is_tracking_only"] = False
    return [
        (["holdings", index, key], value)
        for key, value in wanted.items()
        if value != getattr(holding, key)
    ]


def _new_holding(symbol: str, step: Advance) -> list[dict[str, Any]]:
    position = step.after.positions.get(symbol)
    units, cost = _merged(None, symbol, step)
    ordered = any(order.symbol == symbol for order in step.after.pending_fund_orders())
    if position is None or not (units > 0 or ordered):
        return []
    facts = description(symbol, position.currency, step.by_symbol.get(symbol, ()))
    if symbol in step.pricing.stated:
        facts = {key: value for key, value in facts.items() if key not in PRICING_KEYS}
        facts |= step.pricing.latest(symbol)
    fields = {"symbol": symbol, "kind": facts.pop("kind"), "units": tidy(units)}
    if cost is not None:
        fields["avg_cost"] = round_price(cost)
    fields |= {"cost_currency": position.currency, **facts}
    if position.percent_of_face:
        fields["percent_of_face"] = True
    return [fields | _saved_by_deletion(symbol, step)]


def _saved_by_deletion(symbol: str, step: Advance) -> dict[str, Any]:
    """Recover the user's own keys of a holding whose deletion is being undone."""
    saved = _undone_deletion(symbol, step).get("holding", {})
    return {key: value for key, value in saved.items() if key not in _BOOKED_KEYS}


def _undone_deletion(symbol: str, step: Advance) -> Mapping[str, Any]:
    """Find the row of a holding's deletion, if that is being undone."""
    if not step.undone:
        return {}
    for a in step.by_symbol.get(symbol, ()):
        if a.transaction_id in step.undone and isinstance(a.details.get("holding"), dict):
            return a.details
    return {}


def _is_spent(file: PortfolioFile, index: int, step: Advance) -> bool:
    """Say whether a holding that the books no longer have holds nothing that the user wrote."""
    holding = file.snapshot.holdings[index]
    rows = step.by_symbol.get(holding.symbol, ())
    ours = {*_BOOKED_KEYS, *description(holding.symbol, holding.cost_currency or "", rows)}
    if file.is_divided:
        ours.add(PARTS)
    typed = file.document.get(["holdings", index])
    own_keys = set(typed) - ours or set(typed.get("extra") or ()) - {"pending_orders"}
    commented = file.document.has_comments(["holdings", index])
    return not (own_keys or commented or _merged(holding, holding.symbol, step)[0])


def renames(step: Advance) -> list[tuple[str, str]]:
    """List the symbols that a step renames, each with its new one. An undo renames them back."""
    pairs = [(a.symbol, a.to_symbol) for a in step.applied if a.action is Action.RENAME]
    if not step.undone:
        return pairs
    earlier = (a for a in step.history if a.action is Action.RENAME)
    return pairs + [(a.to_symbol, a.symbol) for a in earlier if a.transaction_id in step.undone]


def _follow_renames(file: PortfolioFile, step: Advance) -> Advance:
    """Rename holdings in place, so that they keep their lines."""
    for old, new in renames(step):
        index = file.index(old)
        if index is not None and file.index(new) is None and old not in step.after.positions:
            file.document.set(["holdings", index, "symbol"], new)
            if file.snapshot.holdings[index].yfinance_proxy == old:
                file.document.set(["holdings", index, "yfinance_proxy"], new)
            file.reread()
            step = replace(step, before=[_renamed(state, old, new) for state in step.before])
    return step


def _renamed(state: LedgerState, old: str, new: str) -> LedgerState:
    positions = {}
    for symbol, position in state.positions.items():
        if symbol == old:
            positions[new] = position
        elif symbol != new:
            positions[symbol] = position
    return replace(state, positions=positions)


def _advance_orders(file: PortfolioFile, step: Advance) -> None:
    before = step.before[-1].orders
    for order_id, order in (before | step.after.orders).items():
        after = step.after.orders.get(order_id)
        index = file.index(order.symbol)
        if index is not None and after != before.get(order_id):
            _write_order(file, index, order, gone=after is None)
            file.reread()


def _write_order(file: PortfolioFile, index: int, order: FundOrder, *, gone: bool) -> None:
    document = file.document
    place: Place = ["holdings", index, "extra", "pending_orders"]
    listed = file.snapshot.holdings[index].fund_orders()
    at = next((i for i, each in enumerate(listed) if each.order_id == order.order_id), None)
    fields = {"order_id": order.order_id, "status": order.status, "amount": order.amount}
    fields |= {"currency": order.currency, **order.details}
    if at is None:
        added = [] if gone else [fields]
        document.append(place, *added)
    elif gone:
        document.remove([*place, at])
    else:
        typed = document.get([*place, at])
        document.update([([*place, at, k], v) for k, v in fields.items() if typed.get(k) != str(v)])
        for key in {"confirmed_on", "cancelled_on", "nav", "units", "fee"} - set(fields):
            document.remove([*place, at, key])
    statuses = [each["status"].lower() for each in document.get(place) or []]
    finished = [i for i, status in enumerate(statuses) if status != "placed"]
    for old in reversed(finished[:-FINISHED_ORDERS_KEPT]):
        document.remove([*place, old])
