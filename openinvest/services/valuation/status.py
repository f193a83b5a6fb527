"""`status`: what is held, what it is worth, and how it has done."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from openinvest.calc.ledger.account_labels import debts_by_label
from openinvest.calc.ledger.instruments import GOLD_BY_GRAM
from openinvest.calc.prices.conversion import convert
from openinvest.calc.valuation.appraisal import HoldingValue, appraise_units
from openinvest.calc.valuation.totals import left_out, total_assets, total_cash
from openinvest.memory.books.kept_answers import WantedPrices
from openinvest.model.accounts import UNDECLARED
from openinvest.model.errors import Problem
from openinvest.model.frames import frame_of
from openinvest.model.messages import Message, listed
from openinvest.model.money import (
    ZERO,
    cash_text,
    round_cash_or_none,
    round_price,
    rounded_or_none,
)
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete
from openinvest.services.books.names import strategy_or_empty
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.prices import reading_many
from openinvest.services.books.reuse.answers import are_lasting, reused
from openinvest.services.books.symbols import strategy_as_held, symbols_of
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.by_account import (
    AccountLine,
    account_lines,
    in_use,
    net_worth,
    net_worth_excludes,
)
from openinvest.services.valuation.holding_status import HoldingStatus, alert_lines, holding_status
from openinvest.services.valuation.lot_book import lots_of
from openinvest.services.valuation.performance import Performance, performance_of
from openinvest.services.valuation.received import RecentIncome, recent_income

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True)
class CashStatus:
    """The cash.

    `all_currencies` are the balances, and `in_base` their values: None where there is no rate.
    """

    all_currencies: dict[str, Decimal]
    in_base: dict[str, Decimal | None]
    total_base: Decimal | None
    by_account: dict[str, dict[str, Decimal]]
    cny: Decimal
    aud: Decimal | None
    aud_in_cny: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """The portfolio on one day.

    `total_assets` leaves out what `total_assets_excludes` names, and `complete` then is false.
    It is None if that leaves nothing to add up. `net_worth` adds the accounts that are outside.
    `scope` names the accounts measured, and is None for the whole portfolio.
    """

    status: str = "ok"
    as_of: date
    base_currency: str
    total_assets: Decimal | None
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
    scope: list[str] | None = None
    net_worth: Decimal | None = None
    net_worth_excludes: list[str] = field(default_factory=list)
    accounts: list[AccountLine] = field(default_factory=list)

    def to_frame(self) -> "DataFrame":
        """Make a pandas table with a row for each holding."""
        return frame_of(HoldingStatus, self.all_holdings)


def status(
    workspace: Workspace,
    as_of: date | str | None = None,
    *,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> Status:
    """Value the portfolio on a day, after a few seconds' try at fetching stale prices."""
    work = partial(work_out_status, workspace, as_of, account=account, owner=owner)
    return reused(workspace, ["status", as_of, account, owner], work)


def work_out_status(
    workspace: Workspace,
    as_of: date | str | None = None,
    *,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> tuple[Status, WantedPrices | None]:
    """Work out `status` afresh, with the prices it fetches, or None if it must not be reused."""
    whole, problems = reading.read_fresh(workspace, as_of)
    portfolio = whole.of(account, owner)
    with reading_many(workspace):
        result = status_of(workspace, portfolio)
    result = replace(result, problems=result.problems + portfolio.own_problems(problems))
    if problems or not are_lasting(whole.market.problems):
        return result, None
    if workspace.offline:
        return result, WantedPrices()
    return result, WantedPrices(*whole.wanted_prices())


def status_of(
    workspace: Workspace, portfolio: Portfolio, returns: Performance | None = None
) -> Status:
    """Do as `status` does, for a portfolio that is loaded, with its `returns` if they are known."""
    appraisal = portfolio.appraise()
    returns = returns or performance_of(portfolio)
    strategy, problems = strategy_or_empty(workspace)
    strategy, _ = strategy_as_held(symbols_of(portfolio), strategy)
    tracked = {asset.symbol: asset for asset in strategy.target_assets}
    lots = lots_of(portfolio)
    holdings = []
    for value in _held_or_watched(portfolio):
        alerts = alert_lines(tracked.get(value.symbol))
        holdings.append(holding_status(portfolio, value, lots, alerts, strategy))
    gold = next((each for each in holdings if each.proxy_kind == GOLD_BY_GRAM), None)
    orders = pending_fund_orders(portfolio)
    return Status(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        total_assets=total_assets(appraisal),
        total_assets_cny=_total_in_cny(portfolio),
        total_assets_excludes=left_out(appraisal),
        complete=is_complete(returns.problems),
        user={
            "name": portfolio.settings.display_name,
            "risk_tolerance": portfolio.settings.risk_tolerance,
        },
        cash=_cash(portfolio),
        all_holdings=holdings,
        gold=_gold(gold),
        pending_fund_orders=orders,
        pending_fund_orders_line=_orders_line(orders),
        income_30d=recent_income(portfolio),
        fx=_rates(portfolio, holdings),
        live_prices={
            "gold_usd_per_oz": gold.extra.get("gold_usd_per_oz") if gold else None,
            "usdcny": rounded_or_none(portfolio.quotes.rate("USD", portfolio.day, "CNY"), 6),
        },
        performance=replace(returns, problems=[]),
        problems=returns.problems + problems,
        scope=portfolio.scope_names,
        net_worth=net_worth(portfolio),
        net_worth_excludes=net_worth_excludes(portfolio),
        accounts=in_use(account_lines(portfolio)),
    )


def pending_fund_orders(portfolio: Portfolio) -> list[dict[str, Any]]:
    """List the open fund orders, as results show them."""
    return [
        {
            "order_id": order.order_id,
            "symbol": order.symbol,
            "status": order.status,
            "amount": order.amount,
            "currency": order.currency,
            **order.details,
        }
        for order in portfolio.state.pending_fund_orders()
    ]


def _orders_line(orders: list[dict[str, Any]]) -> str | None:
    if not orders:
        return None
    amounts = listed(cash_text(order["amount"], order["currency"]) for order in orders)
    return Message("Waiting to be confirmed: {amounts}", amounts=amounts)


def _held_or_watched(portfolio: Portfolio) -> list[HoldingValue]:
    """Value what is held or only watched, in the order of portfolio.md."""
    values = {each.symbol: each for each in portfolio.appraise().holdings}
    in_file = portfolio.books.snapshot.holdings
    for each in in_file:
        if each.is_tracking_only and each.symbol not in values and portfolio.scope_names is None:
            values[each.symbol] = appraise_units(
                each.symbol, each.units, portfolio.quotes, portfolio.day
            )
    order = dict.fromkeys([*(each.symbol for each in in_file), *values])
    return [values[symbol] for symbol in order if symbol in values]


def _rates(portfolio: Portfolio, holdings: list[HoldingStatus]) -> dict[str, Decimal]:
    """Give each currency's rate into the base currency, and into yuan if there is cash in yuan."""
    currencies = sorted({*portfolio.state.cash, *(each.cost_currency for each in holdings)})
    targets = [portfolio.base]
    if "CNY" in portfolio.state.cash:
        targets.append("CNY")
    rates = {}
    for into in targets:
        for currency in currencies:
            if currency != into and (rate := portfolio.quotes.rate(currency, portfolio.day, into)):
                rates[f"{currency}{into}".lower()] = round_price(rate)
    return rates


def _cash(portfolio: Portfolio) -> CashStatus:
    balances = portfolio.state.cash
    appraisal = portfolio.appraise()
    by_account: dict[str, dict[str, Decimal]] = {}
    for currency, labels in portfolio.state.cash_accounts.items():
        for label, amount in labels.items():
            by_account.setdefault(label, {})[currency] = amount
    for label, currency, debt in _undeclared_debts(portfolio):
        by_account.setdefault(label, {})[currency] = -debt
    aud = balances.get("AUD")
    return CashStatus(
        all_currencies={**dict.fromkeys(_listed_currencies(portfolio), ZERO), **balances},
        in_base={
            each.currency: round_cash_or_none(each.value_base, portfolio.base)
            for each in appraisal.cash
        },
        total_base=total_cash(appraisal),
        by_account=by_account,
        cny=balances.get("CNY", ZERO),
        aud=aud,
        aud_in_cny=_in_cny(portfolio, aud, "AUD"),
    )


def _undeclared_debts(portfolio: Portfolio) -> Iterator[tuple[str, str, Decimal]]:
    """Give each undeclared label's debt, with its currency. The books divide only what is held."""
    pot = portfolio.states.get(UNDECLARED)
    if pot is None or UNDECLARED not in portfolio.measured:
        return
    for currency, balance in pot.cash.items():
        if balance < 0:
            own = (part for part in portfolio.parts if part.account == UNDECLARED)
            for label, debt in debts_by_label(own, currency).items():
                yield label, currency, debt


def _listed_currencies(portfolio: Portfolio) -> list[str]:
    """List the currencies of portfolio.md, but for those that only other accounts have."""
    own = portfolio.state.cash
    in_file = portfolio.books.snapshot.cash
    if portfolio.scope_names is not None:
        return [code for code in in_file if code in own]
    others = [state for name, state in portfolio.states.items() if name not in portfolio.measured]
    elsewhere = {code for state in others for code in state.cash}
    return [code for code in in_file if code in own or code not in elsewhere]


def _total_in_cny(portfolio: Portfolio) -> Decimal | None:
    appraisal = portfolio.appraise()
    if total_assets(appraisal) is None:
        return None
    return _in_cny(portfolio, appraisal.total, portfolio.base)


def _in_cny(portfolio: Portfolio, amount: Decimal | None, currency: str) -> Decimal | None:
    if amount is None:  # so that no rate is read for it
        return None
    return convert(portfolio.quotes, amount, currency, portfolio.day, "CNY").rounded


def _gold(gold: HoldingStatus | None) -> dict[str, Any] | None:
    if gold is None:
        return None
    return {
        "grams": gold.units,
        "avg_cost_cny_per_gram": gold.avg_cost,
        "now_cny_per_gram": rounded_or_none(gold.current_price),
        "value_cny": gold.market_value,
        "pnl_cny": gold.pnl,
        "pnl_pct": gold.pnl_pct,
    }
