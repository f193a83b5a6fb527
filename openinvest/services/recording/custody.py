"""Units that move without a trade: gifts, transfers between accounts, and deleting a holding."""

from decimal import Decimal

from openinvest.calc.valuation.appraisal import appraise_units
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import (
    Number,
    grouped,
    parse_currency,
    parse_positive,
    round_price,
    rounded_or_none,
    tidy,
)
from openinvest.model.options import WriteOptions
from openinvest.model.snapshot import parse_kind
from openinvest.services.books import holdings
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace


def record_gift(
    workspace: Workspace,
    symbol: str,
    units: Number,
    options: WriteOptions | None = None,
    *,
    price: Number | None = None,
    currency: str | None = None,
    kind: str | None = None,
    given: bool = False,
) -> Receipt:
    """Units received, or `given` away: an outside flow at market value, never a gain.

    `price` is the cost per unit to carry; by default, that day's market price.
    """
    name = holdings.holding_symbol(symbol)
    count = parse_positive(units, "units")
    stated = None if price is None else parse_positive(price, "price", or_zero=True)
    code = currency and parse_currency(currency)
    about = {"kind": parse_kind(kind)} if kind else {}

    def change(tx: Transaction) -> None:
        holdings.require_counted(tx, name)
        held_in = holdings.held(tx, name).currency if given else code
        held_in = holdings.trade_currency(tx.before, name, held_in)
        holdings.require_gold_in_grams(name, held_in, None)
        cost = stated if given or stated is not None else _market_price(tx, name, held_in)
        signed = -count if given else count
        tx.add(Activity(Action.GIFT, tx.day, held_in, name, signed, cost, details=about))
        total, average = holdings.position_facts(tx, name)
        tx.facts = {"action": Action.GIFT, "symbol": name, "units": signed, "price": cost}
        tx.facts |= {"currency": held_in, "total_units": tidy(total), "avg_cost": average}

    request = {"action": "gift", "symbol": name, "units": count, "price": stated, "given": given}
    return PortfolioManager(workspace).book(request, options, change)


def transfer(
    workspace: Workspace,
    to_account: str,
    options: WriteOptions | None = None,
    *,
    symbol: str | None = None,
    units: Number | None = None,
    currency: str | None = None,
    amount: Number | None = None,
) -> Receipt:
    """Move units (by default all), or cash, out of the options' account. Cost and dates stay."""
    source = options.account.strip() if options else ""
    target = to_account.strip()
    if not target or source == target:
        raise InvestError("a transfer needs two accounts", "Give --account and --to-account.")
    if bool(symbol) == bool(currency or amount) or bool(currency) != (amount is not None):
        raise InvestError("it is not clear what to move", "Give --symbol, or else -c and -a.")
    name = holdings.holding_symbol(symbol) if symbol else ""
    code = parse_currency(currency) if currency else ""
    stated = units if symbol else amount
    size = None if stated is None else parse_positive(stated, "units" if symbol else "amount")

    def change(tx: Transaction) -> None:
        if name:
            held = holdings.held(tx, name)
            own = held.accounts.get(source) or held.units - sum(held.accounts.values())
            count = size or parse_positive(own, f"the {name} held in {source or 'no account'}")
            tx.add(Activity(Action.TRANSFER, tx.day, held.currency, name, count, to_account=target))
            value = appraise_units(name, count, tx.before.quotes, tx.day).value
            tx.facts = {"symbol": name, "units": count, "currency": held.currency}
        else:
            value = size or Decimal(0)
            tx.add(Activity(Action.TRANSFER, tx.day, code, amount=value, to_account=target))
            tx.facts = {"amount": value, "currency": code}
        flows = {source: rounded_or_none(value and -value), target: rounded_or_none(value)}
        tx.facts |= {"action": Action.TRANSFER, "account_flows": flows}

    request = {"action": "transfer", "what": name or code, "size": size, "to": target}
    return PortfolioManager(workspace).book(request, options, change)


def delete_holding(
    workspace: Workspace, symbol: str, options: WriteOptions | None = None, *, force: bool = False
) -> Receipt:
    """Take a holding off portfolio.md. With `force`, its units leave as a flow at market value."""
    name = holdings.holding_symbol(symbol)

    def change(tx: Transaction) -> None:
        index = tx.books.file.index(name)
        if index is None:
            raise InvestError(f"{name} is not in portfolio.md", "See `openinvest status`.")
        if orders := [o.order_id for o in tx.state.pending_fund_orders() if o.symbol == name]:
            hint = "Run `confirm_fund_order` or `cancel_fund_order` first."
            raise InvestError(f"{name} has the open fund order {orders[0]}", hint)
        if (units := tx.state.units(name) or tx.before.state.units(name)) and not force:
            hint = "Sell them first, or add --force to take them out of the account."
            raise InvestError(f"{grouped(units)} units of {name} remain", hint)
        saved = {"holding": tx.books.file.document.get(["holdings", index])}
        currency = tx.books.currencies[name]
        tx.add(Activity(Action.DELETE_HOLDING, tx.day, currency, name, details=saved))
        if tx.state.units(name):
            hint = "Leave --trade-date out to delete it as of today."
            raise InvestError(f"{name} was added to after {tx.day}", hint)
        tx.facts = {"action": Action.DELETE_HOLDING, "deleted": name, "units_removed": tidy(units)}

    return PortfolioManager(workspace).book({"action": "delete", "symbol": name}, options, change)


def _market_price(tx: Transaction, symbol: str, currency: str) -> Decimal | None:
    value = appraise_units(symbol, Decimal(1), tx.before.quotes, tx.day)
    if value.priced and value.price and value.instrument.currency == currency:
        return round_price(value.price)
    message = f"{symbol} has no price on {tx.day}, so the gift's cost is unknown"
    hint = "Add one with `openinvest amend ID --price`, or as avg_cost in portfolio.md."
    tx.problems.append(Problem("unknown_cost", message, hint, symbol=symbol))
    return None
