"""The risk gate: one trade against the portfolio it would leave, and the record of the check."""

from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from openinvest.calc.ledger.instruments import instrument
from openinvest.calc.prices.conversion import convert
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.valuation.appraisal import appraise_units
from openinvest.memory.logs.audit import append_audit, audit_path
from openinvest.memory.preferences.rules_file import load_rules
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.accounts import EVERYTHING, PORTFOLIO, UNDECLARED
from openinvest.model.activity import BALANCES, Action, Activity, Funding
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Message
from openinvest.model.money import ONE, ZERO, minor_unit
from openinvest.risk.case import Asset, Case, DataGap, Order, Review, Sale
from openinvest.risk.headroom import broken_by
from openinvest.risk.lots import lot_size
from openinvest.risk.result import RiskResult, RuleFinding
from openinvest.services.books.own_rules.facts import by_day
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.risk_inputs import (
    Holdings,
    gather,
    holdings_of,
    missing_rate,
    quotes_with,
    significant,
    stored_quote,
    trading_of,
    with_true_units,
)
from openinvest.services.books.workspace import Workspace

__all__ = [
    "RiskResult",
    "assess_outside_purchase",
    "assess_purchase",
    "assess_sale",
    "buyers",
    "limits_broken_today",
    "record_check",
    "with_order_caps",
]


def assess_purchase(
    workspace: Workspace,
    before: Portfolio,
    purchase: Activity,
    review: Review | None = None,
    *,
    may_borrow: bool = True,
) -> RiskResult:
    """Judge a buy or a fund order. Reads only: `record_check` writes the audit.

    `before` is the portfolio on the purchase's day without it, at the previous close. `review`
    adds findings from outside, which can only raise the decision. Advice sets `may_borrow` to
    false, so that even on margin the largest order is within the account's cash.
    """
    before, split_gaps = with_true_units(before)
    rules = load_rules(workspace.home.rules)
    symbol = purchase.symbol
    quotes = _quotes_for(before, purchase)
    order = _order(before, quotes, purchase)
    if purchase.funding is Funding.CASH:
        order = _paid_from_cash(order, before, purchase.account, may_borrow=may_borrow)
    traded_at = {}
    if order.rate and not order.by_amount:
        traded_at[symbol] = float(order.price) * order.rate
    holdings = holdings_of(before, traded_at, split_gaps)
    gathered = gather(before, rules, holdings, [symbol], quotes, workspace)
    case = gathered.case
    gaps = list(case.gaps)
    if order.quoted:
        gaps = [gap for gap in gaps if gap != missing_rate(order.currency, before)]
    if not order.rate:
        gaps.append(missing_rate(order.currency, before, quoted=bool(order.quoted)))
    assets = tuple(_in_lots_of(order, asset) for asset in case.assets)
    case = replace(case, assets=assets, order=order, gaps=tuple(dict.fromkeys(gaps)), review=review)
    if purchase.funding is not Funding.EXISTING:
        case = with_order_caps(workspace, before, case, [symbol])
    return replace(gathered, case=case).assess()


def assess_outside_purchase(
    workspace: Workspace, before: Portfolio, purchase: Activity
) -> RiskResult | None:
    """Hold a buy in an outside account to blackouts and cooling off, which span all accounts.

    `before` is the books on its day without it. The answer is None if neither stands against it.
    """
    rules = load_rules(workspace.home.rules)
    if not (rules.blackouts or rules.is_set("cooling_off_days")):
        return None
    before, split_gaps = with_true_units(before.within(EVERYTHING).at_previous_close())
    quotes = _quotes_for(before, purchase)
    holdings = holdings_of(before, gaps=split_gaps)
    gathered = gather(before, rules, holdings, [purchase.symbol], quotes)
    case = replace(gathered.case, order=_order(before, quotes, purchase), outside=True)
    risk = replace(gathered, case=case).assess()
    if not risk.findings:
        return None
    return risk


def assess_sale(
    workspace: Workspace,
    before: Portfolio,
    after: Portfolio,
    sale: Activity,
    review: Review | None = None,
) -> RiskResult:
    """Judge a sale, in any account, by the rules on selling. It draws warnings at most.

    `before` and `after` are the books without it and with it. `review` adds outside findings.
    """
    rules = load_rules(workspace.home.rules)
    scope = PORTFOLIO
    if before.accounts.name_of(sale.account) not in before.accounts.measured(PORTFOLIO):
        scope = EVERYTHING
    before, split_gaps = with_true_units(before.on(sale.day).within(scope).at_previous_close())
    disposals = after.on(sale.day).within(EVERYTHING).lot_book().disposals
    lots = by_day(each.lot for each in disposals if each.activity.id == sale.id)
    price = _unit_price(before.quotes, sale)
    rate = before.quotes.rate(sale.currency, sale.day)
    traded_at = {}
    if rate:
        rate = significant(rate, 15)
        traded_at[sale.symbol] = float(price) * rate
    gathered = gather(before, rules, holdings_of(before, traded_at, split_gaps), [sale.symbol])
    sold = Sale(sale.symbol, sale.units, price, sale.currency, rate, lots)
    return replace(gathered, case=replace(gathered.case, sale=sold, review=review)).assess()


def limits_broken_today(
    workspace: Workspace,
    before: Portfolio,
    after: Portfolio,
    symbols: Collection[str] | None = None,
) -> tuple[RuleFinding, ...]:
    """List the limits that a change to the books leaves broken today, worst first.

    They are those of the `symbols` that it added, by default all whose units grew. Both sides are
    valued at the last stored closes, so neither the change's date nor its price matters.
    """
    before = _as_measured_today(before)
    after = _as_measured_today(after)
    prices = _prices_today(after)
    had = holdings_of(before, prices)
    has = holdings_of(after, prices)
    if symbols is None:
        symbols = [each for each, units in has.units.items() if units > had.units.get(each, ZERO)]
    if not symbols or has.total <= 0:
        return ()
    held = {symbol: value for symbol, value in has.values.items() if value}
    if had.total <= 0:
        had = Holdings({}, had.cash, {})
    rules = load_rules(workspace.home.rules)
    case = gather(after, rules, had, [*held, *symbols], workspace=workspace).case
    weights = {symbol: value / has.total for symbol, value in held.items()}
    spent = sum(had.cash.values()) - sum(has.cash.values())
    return broken_by(replace(case, targets=weights), symbols, spent)


def _as_measured_today(portfolio: Portfolio) -> Portfolio:
    measured, _ = with_true_units(portfolio.on(portfolio.today).within(PORTFOLIO))
    return measured.at_previous_close()


def _prices_today(portfolio: Portfolio) -> dict[str, float]:
    """Price a unit of each holding in the base currency: as of yesterday, else as of today."""
    today = portfolio.on(portfolio.today)
    prices = {}
    for held in portfolio.appraise().holdings:
        value = held.value_base
        if not value:
            value = appraise_units(held.symbol, held.units, today.quotes, today.day).value_base
        if value:
            prices[held.symbol] = float(value / held.units)
    return prices


def buyers(portfolio: Portfolio, currency: str) -> list[str]:
    """Name the open accounts that advice could buy in, those with most of a currency first."""
    open_ = [each.name for each in portfolio.accounts if not each.closed]
    names = [name for name in open_ if name in portfolio.measured] or [UNDECLARED]
    return sorted(names, key=lambda name: -portfolio.states[name].cash.get(currency, ZERO))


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
    except OSError as error:
        return [_not_recorded(workspace, result, error.strerror)]
    except InvestError as error:
        return [_not_recorded(workspace, result, error.message)]
    return []


def _not_recorded(workspace: Workspace, result: RiskResult, reason: str | None) -> Problem:
    path = str(audit_path(workspace.home, workspace.now()))
    message = Message(
        "check {trace_id} could not be added to {path}: {reason}",
        trace_id=result.trace_id,
        path=path,
        reason=reason,
    )
    return Problem("audit_not_written", message, Message("Check the folder's permissions."), path)


def with_order_caps(
    workspace: Workspace, portfolio: Portfolio, case: Case, bought: list[str]
) -> Case:
    """Put strategy.md's cap per order on each of `bought`, in the base currency."""
    strategy = load_strategy(workspace.home.strategy)
    assets = list(case.assets)
    gaps = list(case.gaps)
    for index, asset in enumerate(case.assets):
        if asset.symbol not in bought:
            continue
        cap = strategy.order_cap(asset.symbol, case.base)
        if not cap:
            continue
        amount, currency = cap
        in_base = convert(portfolio.quotes, amount, currency, portfolio.day).amount
        if in_base is None:
            message = Message(
                "strategy.md's cap per order needs a {currency}/{base} rate.",
                currency=currency,
                base=case.base,
            )
            gaps.append(DataGap("missing_rate", message))
        else:
            assets[index] = replace(asset, order_cap=significant(float(in_base), 12))
    return replace(case, assets=tuple(assets), gaps=tuple(dict.fromkeys(gaps)))


def _quotes_for(before: Portfolio, purchase: Activity) -> Quotes:
    """Give the portfolio's quotes, knowing a new holding as the purchase describes it."""
    symbol = purchase.symbol
    if before.books.snapshot.holding(symbol):
        return before.quotes
    new = instrument(
        symbol,
        purchase.currency,
        None,
        [replace(purchase, seq=purchase.seq or 0)],
        percent_of_face=purchase.percent_of_face,
        info=before.market.info(symbol),
    )
    if new == before.instrument(symbol):
        return before.quotes
    return quotes_with(before, new)


def _order(before: Portfolio, quotes: Quotes, purchase: Activity) -> Order:
    currency = purchase.currency
    by_amount = purchase.action is Action.FUND_ORDER_PLACED or not purchase.units
    if by_amount:
        units = purchase.amount
        price = ONE
    else:
        units = purchase.units
        price = _unit_price(quotes, purchase)
    costs = purchase.accrued
    foreign_fee = 0.0
    if purchase.fee_currency:
        fee = convert(quotes, purchase.fee, purchase.fee_currency, purchase.day).amount
        foreign_fee = significant(float(fee or 0), 12)
    else:
        costs += purchase.fee
    rate = quotes.rate(currency, purchase.day)
    adv, _ = trading_of(before, quotes, purchase.symbol, currency)
    quoted = None
    if not rate and not by_amount:
        quoted = stored_quote(before, quotes, purchase.symbol)
    return Order(
        symbol=purchase.symbol,
        units=units,
        price=price,
        currency=currency,
        rate=rate and significant(rate, 15),
        costs=costs,
        funding=purchase.funding,
        adv=adv,
        by_amount=by_amount,
        foreign_fee=foreign_fee,
        quoted=quoted,
    )


def _unit_price(quotes: Quotes, purchase: Activity) -> Decimal:
    """Give what one unit costs.

    An existing position's price is an old cost, so the last close stands for it.
    """
    price = purchase.price
    if purchase.funding is Funding.EXISTING:
        close = quotes.prices(purchase.symbol).in_units_of(purchase.day).on(purchase.day)
        if close is not None:
            price = Decimal(f"{close:.12g}")
    if price is None:
        return purchase.amount / purchase.units
    if purchase.percent_of_face:
        return price / 100
    return price


def _in_lots_of(order: Order, asset: Asset) -> Asset:
    """Give the asset that is ordered the lot that the order is cut by. Others stay as they are."""
    if asset.symbol != order.symbol:
        return asset
    if order.by_amount:
        return replace(asset, lot=minor_unit(order.currency))
    return replace(asset, lot=lot_size(order.symbol, asset.kind, order.units))


def _paid_from_cash(order: Order, before: Portfolio, label: str, *, may_borrow: bool) -> Order:
    """Give an order the cash of its own account. That is no bound on one that may borrow."""
    name = before.accounts.name_of(label)
    spare = _spare_cash(before, name, order.currency)
    account = before.accounts.find(label)
    if not (account and account.margin):
        return replace(order, cash=spare)
    balance = before.states[name].cash.get(order.currency, ZERO)
    order = replace(order, margin_account=name, own_cash=max(balance, ZERO))
    if may_borrow:
        return order
    return replace(order, cash=spare)


def _spare_cash(before: Portfolio, account: str, currency: str) -> Decimal:
    """Find an account's least cash at the end of any day from this one on, until it is restated."""
    balance = before.states[account].cash.get(currency, ZERO)
    least = balance
    own = (part for part in before.history.parts if part.account == account)
    later = (part for part in own if part.activity.day > before.day)
    for _, entries in groupby(later, key=lambda entry: entry.activity.day):
        for entry in entries:
            row = entry.activity
            if row.action in BALANCES and row.currency == currency and not row.symbol:
                return least
            balance += sum(amount for code, amount in entry.cash if code == currency)
        least = min(least, balance)
    return least
