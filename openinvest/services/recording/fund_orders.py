"""Orders for Chinese open-end funds: cash leaves now, and units arrive at a NAV not yet known."""

import uuid
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from openinvest.market.sources.fund_calendar import BEIJING, order_dates
from openinvest.model.activity import Action, Activity
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import Number, parse_currency, parse_positive, rounded, tidy
from openinvest.model.options import WriteOptions
from openinvest.model.state import FundOrder, LedgerState
from openinvest.model.symbols import parse_fund_symbol
from openinvest.services.books import holdings
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import NotBooked, Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.pricing.funds import fund_nav, fund_profile
from openinvest.services.recording import reviewed
from openinvest.services.recording.cash import balance

UNIT_DECIMALS = 6


def place_fund_order(
    workspace: Workspace,
    symbol: str,
    amount: Number,
    options: WriteOptions | None = None,
    *,
    currency: str = "CNY",
    order_ts: str | None = None,
) -> Receipt:
    """Move cash into a pending order, through the risk gate. A time with no zone is Beijing's."""
    options = options or WriteOptions()
    name = parse_fund_symbol(symbol)
    size = parse_positive(amount, "amount")
    code = parse_currency(currency)
    moment = _order_time(workspace, order_ts, options)
    workspace.require_home()
    profile = fund_profile(workspace, name)
    dates = order_dates(moment, profile.lag_days)
    about = {"nav_date": dates.nav_date, "calendar": dates.calendar, "fund_kind": profile.fund_kind}
    about |= {"lag_days": profile.lag_days, "lag_source": profile.lag_source}
    row = {"order_ts": moment.isoformat(timespec="seconds"), "settle_date": dates.confirm_date}
    row |= about | ({"display_name": profile.name} if profile.name else {})
    guesses = ["holidays are not known that far"] * dates.estimated
    guesses += ["the fund's own lag is not known"] * (profile.lag_source == "default")

    def change(tx: Transaction) -> None:
        holdings.require_counted(tx, name)
        holdings.trade_currency(tx.before, name, code)
        day = tx.day if options.trade_date else min(moment.date(), tx.day)
        order_id = uuid.uuid4().hex
        placed = Activity(Action.FUND_ORDER_PLACED, day, code, name, amount=size, details=row)
        tx.add(replace(placed, order_id=order_id))
        note = f"The dates are estimates: {' and '.join(guesses)}." if guesses else None
        tx.problems += [Problem("estimated_dates", note, symbol=name)] if note else []
        tx.facts = {"action": placed.action, "symbol": name, "order_id": order_id, "amount": size}
        tx.facts |= {"currency": code, "order_date": day, **about, "estimated": bool(guesses)}
        tx.facts |= {"expected_confirm_date": dates.confirm_date, "note": note}
        tx.facts["new_balance"] = balance(tx, code)

    request = {"action": "order", "symbol": name, "amount": size, "currency": code, "at": order_ts}
    manager = PortfolioManager(workspace)
    return reviewed.book_purchase(workspace, options, lambda o: manager.book(request, o, change))


def confirm_fund_order(
    workspace: Workspace,
    order_id: str,
    options: WriteOptions | None = None,
    *,
    nav: Number | None = None,
    fee: Number = 0,
    units: Number | None = None,
) -> Receipt:
    """Turn an order into (amount - fee) / NAV units, or the `units` that the fund really gave.

    Without a NAV, given or published, the status is `pending_nav` and nothing changes.
    """
    manager = PortfolioManager(workspace)
    charge = parse_positive(fee, "fee", or_zero=True)
    stated = None if nav is None else parse_positive(nav, "NAV")
    count = None if units is None else parse_positive(units, "units")
    known = _find(manager.read().history.state, order_id)
    planned = parse_day(known.details.get("nav_date") or workspace.today())
    published = fund_nav(workspace, known.symbol, planned) if known.is_open and not stated else None

    def change(tx: Transaction) -> None:
        order = _open(tx, known.order_id)
        price = stated or (published.nav if published else None)
        if price is None:
            reason, detail = (published.reason, published.detail) if published else (None, "")
            raise NotBooked(
                _unchanged("pending_nav", order, detail, reason=reason, nav_date=planned)
            )
        if charge >= order.amount:
            raise InvestError(
                f"the fee is not less than the order's {order.amount}", "Check --fee."
            )
        priced = published.day if published and published.day else planned
        dates = {"nav_date": priced} | ({} if priced == planned else {"nav_date_planned": planned})
        bought = count or _units(order.amount - charge, price)
        day = _confirmation_day(tx, order, priced)
        confirmed = Activity(Action.FUND_ORDER_CONFIRMED, day, order.currency, order.symbol, bought)
        confirmed = replace(confirmed, price=price, amount=order.amount, fee=charge, details=dates)
        tx.add(replace(confirmed, order_id=order.order_id, account=_account(tx, order)))
        total, average = holdings.position_facts(tx, order.symbol)
        tx.facts = {
            "action": confirmed.action,
            **_facts(order),
            "fee": charge,
            "nav": price,
            **dates,
        }
        tx.facts |= {"units": bought, "total_units": tidy(total), "avg_cost": average}
        tx.facts["confirm_date"] = day

    request = {"action": "confirm", "order": known.order_id, "nav": stated, "fee": charge}
    return manager.book(request | {"units": count}, options, change)


def cancel_fund_order(
    workspace: Workspace, order_id: str, options: WriteOptions | None = None
) -> Receipt:
    """Refund an order that is still open."""

    def change(tx: Transaction) -> None:
        if _find(tx.state, order_id).status == "confirmed":
            hint = "Sell the units, or `undo` the confirmation first."
            raise InvestError("the order is already confirmed, so nothing was refunded", hint)
        order = _open(tx, order_id)
        refund = Activity(Action.FUND_ORDER_CANCELLED, tx.day, order.currency, order.symbol)
        account = _account(tx, order)
        tx.add(replace(refund, amount=order.amount, order_id=order.order_id, account=account))
        tx.facts = {"action": refund.action, **_facts(order)}
        tx.facts["new_balance"] = balance(tx, order.currency)

    return PortfolioManager(workspace).book(
        {"action": "cancel", "order": order_id}, options, change
    )


def _order_time(workspace: Workspace, given: str | None, options: WriteOptions) -> datetime:
    """In Beijing. A past trade date with no time is taken as before that day's cut-off."""
    now = workspace.now()
    day = workspace.day(options.trade_date, "trade date")
    if not given:
        morning = datetime(day.year, day.month, day.day, 9, 30, tzinfo=BEIJING)
        if day == now.date():
            return now.astimezone(BEIJING)
        return morning
    try:
        moment = datetime.fromisoformat(given.strip())
    except ValueError:
        raise InvestError(f"{given[:40]!r} is not a time", "Write 2025-04-03T14:30.") from None
    moment = moment.astimezone(BEIJING) if moment.tzinfo else moment.replace(tzinfo=BEIJING)
    if moment > now:
        raise InvestError(f"the order time {given} is in the future", "Times are Beijing's.")
    return moment


def _find(state: LedgerState, given: str) -> FundOrder:
    """The order with this id, or the only one whose id starts so."""
    wanted = given.strip().lower()
    found = [order for key, order in state.orders.items() if wanted and key.startswith(wanted)]
    if len(found) != 1:
        waiting = ", ".join(order.order_id for order in state.pending_fund_orders()) or "none"
        raise InvestError(f"no single fund order has the id {given!r}", f"Open orders: {waiting}.")
    return found[0]


def _open(tx: Transaction, order_id: str) -> FundOrder:
    """An order moves only from `placed`, so a repeat answers with its state."""
    order = _find(tx.state, order_id)
    if order.is_open:
        return order
    status = "already_confirmed" if order.status == "confirmed" else "cancelled"
    raise NotBooked(_unchanged(status, order, f"The order is already {order.status}."))


def _confirmation_day(tx: Transaction, order: FundOrder, priced: date) -> date:
    """As given, else when it was due: the units have been the user's since, however late told."""
    if tx.options.trade_date:
        return tx.day
    due = parse_day(order.details.get("expected_confirm_date") or tx.day)
    return max(min(max(due, priced), tx.day), _placement(tx, order).day)


def _placement(tx: Transaction, order: FundOrder) -> Activity:
    entries = tx.before.history.entries
    return next(e.activity for e in reversed(entries) if e.activity.order_id == order.order_id)


def _account(tx: Transaction, order: FundOrder) -> str:
    return tx.options.account or _placement(tx, order).account


def _units(net: Decimal, nav: Decimal) -> Decimal:
    units = tidy(rounded(net / nav, UNIT_DECIMALS))
    if not units:
        raise InvestError(f"{net} buys no units at a NAV of {nav}", "Check --nav.")
    return units


def _facts(order: FundOrder) -> dict[str, object]:
    names = ("order_id", "symbol", "amount", "currency")
    return {name: getattr(order, name) for name in names}


def _unchanged(status: str, order: FundOrder, summary: str, **more: object) -> Receipt:
    facts = {**_facts(order), **order.details, "note": summary, **more}
    return Receipt(status=status, summary=summary, facts=facts)
