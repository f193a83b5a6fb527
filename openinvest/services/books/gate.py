"""The risk gate: one purchase against the portfolio it would leave, and the record of the check."""

from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from openinvest.calc.ledger.instruments import instrument
from openinvest.calc.prices.quotes import Quotes
from openinvest.memory.logs.audit import append_audit, audit_path
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import ONE, ZERO, minor_unit
from openinvest.risk.case import Case, DataGap, Order, Review
from openinvest.risk.lots import lot_size
from openinvest.risk.result import RiskResult
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.risk_inputs import (
    gather,
    holdings_of,
    missing_rate,
    significant,
    trading_of,
)
from openinvest.services.books.workspace import Workspace

__all__ = ["RiskResult", "assess_purchase", "record_check", "with_order_caps"]


def assess_purchase(
    workspace: Workspace, before: Portfolio, purchase: Activity, review: Review | None = None
) -> RiskResult:
    """Judge a buy or a fund order. Reads only: `record_check` writes the audit.

    `before` is the account on the purchase's day without it, at the previous close. `review` adds
    findings from outside, which can only raise the decision.
    """
    rules = load_rules(workspace.home.rules)
    symbol = purchase.symbol
    quotes = _quotes_for(before, purchase)
    order = _order(before, quotes, purchase)
    traded_at = (
        {symbol: float(order.price) * order.rate} if order.rate and not order.by_amount else {}
    )
    gathered = gather(before, rules, holdings_of(before, traded_at), [symbol], quotes)
    case = gathered.case
    gaps = [*case.gaps, *([] if order.rate else [missing_rate(order.currency, before)])]
    assets = tuple(
        replace(asset, lot=_lot(order, asset.kind)) if asset.symbol == symbol else asset
        for asset in case.assets
    )
    case = replace(case, assets=assets, order=order, gaps=tuple(dict.fromkeys(gaps)), review=review)
    if purchase.funding is not Funding.EXISTING:
        case = with_order_caps(workspace, before, case, [symbol])
    return replace(gathered, case=case).assess()


def record_check(
    workspace: Workspace,
    result: RiskResult,
    *,
    outcome: str,
    transaction_id: str | None = None,
    override: str | None = None,
) -> list[Problem]:
    """Append the check to the audit. An audit that cannot be written is a problem, not a failure.

    `outcome` is booked, refused, overridden, assessed or checked.
    """
    try:
        append_audit(workspace.home, result, workspace.now(), outcome, transaction_id, override)
    except (OSError, InvestError) as error:
        path = str(audit_path(workspace.home))
        reason = error.strerror if isinstance(error, OSError) else error.message
        message = f"check {result.trace_id} could not be added to {path}: {reason}"
        return [Problem("audit_not_written", message, "Check the folder's permissions.", path)]
    return []


def with_order_caps(
    workspace: Workspace, portfolio: Portfolio, case: Case, bought: list[str]
) -> Case:
    """The case with strategy.md's cap per order on each of `bought`, in the base currency."""
    strategy = load_strategy(workspace.home.strategy)
    assets = []
    gaps = list(case.gaps)
    for asset in case.assets:
        cap = strategy.order_cap(asset.symbol, case.base) if asset.symbol in bought else None
        rate = portfolio.quotes.rate(cap[1], portfolio.day) if cap else None
        if cap and rate is None:
            message = f"strategy.md's cap per order needs a {cap[1]}/{case.base} rate."
            gaps.append(DataGap("missing_rate", message))
        assets.append(
            replace(asset, order_cap=significant(float(cap[0]) * rate, 12))
            if cap and rate
            else asset
        )
    return replace(case, assets=tuple(assets), gaps=tuple(dict.fromkeys(gaps)))


def _quotes_for(before: Portfolio, purchase: Activity) -> Quotes:
    """The account's quotes, knowing a new holding as the purchase describes it."""
    symbol = purchase.symbol
    if before.books.snapshot.holding(symbol):
        return before.quotes
    rows = [replace(purchase, seq=purchase.seq or 0)]
    new = instrument(
        symbol, purchase.currency, None, rows, percent_of_face=purchase.percent_of_face
    )
    if new == before.instrument(symbol):
        return before.quotes
    return Quotes(
        before.market,
        before.base,
        before.cutoff,
        before.history.entries,
        lambda each: new if each == symbol else before.instrument(each),
    )


def _order(before: Portfolio, quotes: Quotes, a: Activity) -> Order:
    by_amount = a.action is Action.FUND_ORDER_PLACED or not a.units
    rate = quotes.rate(a.currency, a.day)
    fee_rate = quotes.rate(a.fee_currency, a.day) if a.fee_currency else None
    return Order(
        symbol=a.symbol,
        units=a.amount if by_amount else a.units,
        price=ONE if by_amount else _unit_price(quotes, a),
        currency=a.currency,
        rate=rate and significant(rate, 15),
        costs=a.accrued + (ZERO if a.fee_currency else a.fee),
        funding=a.funding,
        cash=_spare_cash(before, a.currency) if a.funding is Funding.CASH else None,
        adv=trading_of(before, quotes, a.symbol, a.currency)[0],
        by_amount=by_amount,
        foreign_fee=significant(float(a.fee) * (fee_rate or 0), 12),
    )


def _unit_price(quotes: Quotes, a: Activity) -> Decimal:
    """The trade's price. An existing position's is an old cost, so the last close stands for it."""
    prices = quotes.prices(a.symbol)
    price = a.price
    if a.funding is Funding.EXISTING and prices.closes.dated_on(a.day):
        price = Decimal(f"{prices.on(a.day):.12g}")
    if price is None:
        return a.amount / a.units
    if a.percent_of_face:
        return price / 100
    return price


def _lot(order: Order, kind: str) -> Decimal:
    if order.by_amount:
        return minor_unit(order.currency)
    return lot_size(order.symbol, kind, order.units)


def _spare_cash(before: Portfolio, currency: str) -> Decimal:
    """The least cash at the end of any day from this one on, until a correction restates it."""
    balance = least = before.state.cash.get(currency, ZERO)
    later = (entry for entry in before.history.entries if entry.activity.day > before.day)
    for _, entries in groupby(later, key=lambda entry: entry.activity.day):
        for entry in entries:
            a = entry.activity
            if a.action in BALANCES and a.currency == currency and not a.symbol:
                return least
            balance += sum(amount for code, amount in entry.cash if code == currency)
        least = min(least, balance)
    return least
