"""`status`: what is held, what it is worth, and how it has done."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from openinvest.calc.ledger.instruments import GOLD_BY_GRAM
from openinvest.calc.ledger.lots import LotBook
from openinvest.calc.valuation.appraisal import HoldingValue, appraise_units
from openinvest.memory.preferences.strategy_file import load_strategy
from openinvest.model.errors import FileError, Problem
from openinvest.model.money import ZERO, cash_text, round_price, rounded, rounded_or_none
from openinvest.services.books.data_gaps import is_complete
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.holding_status import HoldingStatus, holding_status
from openinvest.services.valuation.income import RecentIncome, recent_income
from openinvest.services.valuation.performance import Performance, performance_of


@dataclass(frozen=True, slots=True)
class CashStatus:
    """`all_currencies` are the balances; `in_base` their values, None where there is no rate."""

    all_currencies: dict[str, Decimal]
    in_base: dict[str, Decimal | None]
    total_base: Decimal
    by_account: dict[str, dict[str, Decimal]]
    cny: Decimal
    aud: Decimal | None
    aud_in_cny: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """`total_assets` leaves out what `total_assets_excludes` names; `complete` then is false."""

    status: str = "ok"
    as_of: date
    base_currency: str
    total_assets: Decimal
    total_assets_cny: Decimal | None
    total_assets_excludes: list[str]
    complete: bool
    user: dict[str, str]
    cash: CashStatus
    all_holdings: list[HoldingStatus]
    gold: dict[str, Any] | None
    pending_fund_orders: list[dict[str, Any]]
    pending_fund_orders_line: str | None
    income_30d: RecentIncome
    fx: dict[str, Decimal]
    live_prices: dict[str, Any]
    performance: Performance
    problems: list[Problem] = field(default_factory=list)


def status(workspace: Workspace, as_of: date | str | None = None) -> Status:
    """The account on a day, after a few seconds' try at fetching stale prices."""
    portfolio, problems = PortfolioManager(workspace).read_fresh(as_of)
    result = status_of(workspace, portfolio)
    return replace(result, problems=result.problems + problems)


def status_of(workspace: Workspace, portfolio: Portfolio) -> Status:
    """As `status`, for an account that is already loaded."""
    appraisal = portfolio.appraise()
    returns = performance_of(portfolio)
    alerts, problems = _alert_lines(workspace)
    lots = LotBook(portfolio.entries, portfolio.quotes.rate)
    holdings = [
        holding_status(portfolio, value, lots, alerts.get(value.symbol, {}))
        for value in _listed(portfolio)
    ]
    gold = next((each for each in holdings if each.proxy_kind == GOLD_BY_GRAM), None)
    rates = {
        f"{currency}{into}".lower(): round_price(rate)
        for into in dict.fromkeys([portfolio.base, *({"CNY"} & portfolio.state.cash.keys())])
        for currency in sorted({*portfolio.state.cash, *(each.cost_currency for each in holdings)})
        if currency != into and (rate := portfolio.quotes.rate(currency, portfolio.day, into))
    }
    orders = pending_fund_orders(portfolio)
    faces = ", ".join(cash_text(order["amount"], order["currency"]) for order in orders)
    unvalued = [each.symbol for each in appraisal.holdings if each.value_base is None]
    return Status(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        total_assets=rounded(appraisal.total),
        total_assets_cny=_in_cny(portfolio, appraisal.total, portfolio.base),
        total_assets_excludes=unvalued + appraisal.missing_rates,
        complete=is_complete(returns.problems),
        user={
            "name": portfolio.settings.display_name,
            "risk_tolerance": portfolio.settings.risk_tolerance,
        },
        cash=_cash(portfolio),
        all_holdings=holdings,
        gold=_gold(gold) if gold else None,
        pending_fund_orders=orders,
        pending_fund_orders_line=f"Waiting to be confirmed: {faces}" if orders else None,
        income_30d=recent_income(portfolio),
        fx=rates,
        live_prices={
            "gold_usd_per_oz": gold.extra.get("gold_usd_per_oz") if gold else None,
            "usdcny": rounded_or_none(portfolio.quotes.rate("USD", portfolio.day, "CNY"), 6),
        },
        performance=replace(returns, problems=[]),
        problems=returns.problems + problems,
    )


def pending_fund_orders(portfolio: Portfolio) -> list[dict[str, Any]]:
    """The open fund orders, as results show them."""
    return [
        {"order_id": order.order_id, "symbol": order.symbol, "status": order.status}
        | {"amount": order.amount, "currency": order.currency, **order.details}
        for order in portfolio.state.pending_fund_orders()
    ]


def _listed(portfolio: Portfolio) -> list[HoldingValue]:
    """What is held or only watched, in the order of portfolio.md."""
    values = {each.symbol: each for each in portfolio.appraise().holdings}
    listed = portfolio.books.snapshot.holdings
    for each in listed:
        if each.is_tracking_only and each.symbol not in values:
            values[each.symbol] = appraise_units(
                each.symbol, each.units, portfolio.quotes, portfolio.day
            )
    order = dict.fromkeys([*(each.symbol for each in listed), *values])
    return [values[symbol] for symbol in order if symbol in values]


def _alert_lines(workspace: Workspace) -> tuple[dict[str, dict[str, float]], list[Problem]]:
    """A broken strategy.md costs its alerts, not the whole status."""
    try:
        strategy = load_strategy(workspace.home.strategy)
    except FileError as error:
        return {}, [Problem("bad_strategy", error.message, error.hint, error.file, error.line)]
    return {
        asset.symbol: {rule: float(line) for rule, line in asset.alerts if line is not None}
        for asset in strategy.target_assets
    }, []


def _cash(portfolio: Portfolio) -> CashStatus:
    balances = portfolio.state.cash
    values = portfolio.appraise().cash
    by_account: dict[str, dict[str, Decimal]] = {}
    for currency, labels in portfolio.state.cash_accounts.items():
        for label, amount in labels.items():
            by_account.setdefault(label, {})[currency] = amount
    return CashStatus(
        all_currencies={**dict.fromkeys(portfolio.books.snapshot.cash, ZERO), **balances},
        in_base={each.currency: rounded_or_none(each.value_base) for each in values},
        total_base=rounded(sum((each.value_base or ZERO for each in values), ZERO)),
        by_account=by_account,
        cny=balances.get("CNY", ZERO),
        aud=balances.get("AUD"),
        aud_in_cny=_in_cny(portfolio, balances["AUD"], "AUD") if "AUD" in balances else None,
    )


def _in_cny(portfolio: Portfolio, amount: Decimal, currency: str) -> Decimal | None:
    rate = portfolio.quotes.rate(currency, portfolio.day, "CNY")
    if rate is None:
        return None
    return rounded(amount * Decimal(repr(rate)))


def _gold(gold: HoldingStatus) -> dict[str, Any]:
    return {
        "grams": gold.units,
        "avg_cost_cny_per_gram": gold.avg_cost,
        "now_cny_per_gram": rounded_or_none(gold.current_price),
        "value_cny": gold.market_value,
        "pnl_cny": gold.pnl,
        "pnl_pct": gold.pnl_pct,
    }
