"""Recording income and charges: dividends, interest, fees, tax, capital returned, reversals."""

from datetime import timedelta
from decimal import Decimal

from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.trades import UNIT_DECIMALS
from openinvest.model.activity import INCOME_AND_CHARGES, Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import (
    ZERO,
    Number,
    cash_text,
    parse_currency,
    parse_positive,
    round_cash,
    round_price,
    rounded,
    tidy,
)
from openinvest.model.options import WriteOptions
from openinvest.services.books import holdings
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.cash import balance
from openinvest.services.recording.income_suggest import SOURCE as SUGGESTED

_PAID_WITHIN = timedelta(days=60)
REINVEST_PRICE_AGE = timedelta(days=7)


def record_dividend(
    workspace: Workspace,
    amount: Number,
    currency: str | None = None,
    symbol: str | None = None,
    options: WriteOptions | None = None,
    *,
    kind: str = "dividend",
    tax_withheld: Number = 0,
    reinvest: bool = False,
    reinvest_price: Number | None = None,
) -> Receipt:
    """`amount` is gross. Reinvesting spends all the net cash on units, in the same transaction."""
    action = _kind(kind, Action.DIVIDEND, Action.INTEREST)
    name = _symbol(action, symbol)
    gross = parse_positive(amount, "amount")
    tax = _tax(tax_withheld, amount)
    price = None if reinvest_price is None else parse_positive(reinvest_price, "reinvest price")
    reinvest = reinvest or price is not None
    if reinvest and not (name and gross > tax):
        raise InvestError("there is nothing to reinvest", "Give --symbol, and more than the tax.")

    def change(tx: Transaction) -> None:
        code = _currency(tx, name, currency)
        tx.problems += _suggested_already(tx, name)
        details = {"reinvest": reinvest} if action is Action.DIVIDEND else {}
        tx.add(
            Activity(action, tx.day, code, name, amount=gross, tax_withheld=tax, details=details)
        )
        bought = _reinvest(tx, name, code, gross - tax, price) if reinvest else None
        tx.facts = {"action": action, "symbol": name or None, "amount": gross, "gross": gross}
        tx.facts |= {"tax_withheld": tax, "net_cash": gross - tax, "currency": code}
        tx.facts |= {"reinvested": bought, "new_balance": balance(tx, code)}

    request = _request(action, name, gross, currency) | {"tax": tax, "drip": reinvest, "at": price}
    return PortfolioManager(workspace).book(request, options, change)


def record_fee(
    workspace: Workspace,
    amount: Number,
    currency: str | None = None,
    symbol: str | None = None,
    options: WriteOptions | None = None,
    *,
    kind: str = "fee",
) -> Receipt:
    action = _kind(kind, Action.FEE, Action.TAX)
    name = _symbol(action, symbol)
    size = parse_positive(amount, "amount")

    def change(tx: Transaction) -> None:
        code = _currency(tx, name, currency)
        tx.add(Activity(action, tx.day, code, name, amount=size))
        tx.facts = {"action": action, "symbol": name or None, "amount": size, "currency": code}
        tx.facts["new_balance"] = balance(tx, code)

    return PortfolioManager(workspace).book(_request(action, name, size, currency), options, change)


def record_reversal(
    workspace: Workspace,
    amount: Number,
    currency: str | None = None,
    symbol: str | None = None,
    options: WriteOptions | None = None,
    *,
    kind: str = "dividend",
    tax_withheld: Number = 0,
) -> Receipt:
    """The broker took income back, or refunded a charge. A slip of your own is for `undo`."""
    action = _kind(kind, *INCOME_AND_CHARGES)
    name = _symbol(action, symbol)
    size = parse_positive(amount, "amount")
    tax = _tax(tax_withheld, amount)
    if tax and action in (Action.FEE, Action.TAX):
        raise InvestError(f"a {action} has no tax withheld", "Leave --tax-withheld out.")

    def change(tx: Transaction) -> None:
        code = _currency(tx, name, currency)
        reversal = tx.add(Activity(action, tx.day, code, name, amount=-size, tax_withheld=-tax))
        tx.facts = {"action": "reversal", "reverses": action, "symbol": name or None}
        tx.facts |= {"amount": size, "currency": code, "net_cash": tx.entry(reversal).cash_effect}
        tx.facts["new_balance"] = balance(tx, code)

    request = _request(action, name, -size, currency) | {"tax": tax}
    return PortfolioManager(workspace).book(request, options, change)


def record_return_of_capital(
    workspace: Workspace,
    symbol: str,
    amount: Number,
    currency: str | None = None,
    options: WriteOptions | None = None,
) -> Receipt:
    """Cash that lowers the holding's cost. Only what exceeds the cost is a gain."""
    action = Action.RETURN_OF_CAPITAL
    name = holdings.holding_symbol(symbol)
    size = parse_positive(amount, "amount")

    def change(tx: Transaction) -> None:
        code = parse_currency(currency) if currency else holdings.held(tx, name).currency
        repaid = tx.entry(tx.add(Activity(action, tx.day, code, name, amount=size))).moves[0].cost
        excess = ZERO if repaid is None else round_cash(size - repaid, code)
        tx.facts = {"action": action, "symbol": name, "amount": size, "currency": code}
        tx.facts |= {"avg_cost": holdings.position_facts(tx, name)[1], "excess_over_cost": excess}
        tx.facts["new_balance"] = balance(tx, code)

    return PortfolioManager(workspace).book(_request(action, name, size, currency), options, change)


def reinvested_units(cash: Decimal, price: Decimal) -> Decimal:
    units = tidy(rounded(cash / price, UNIT_DECIMALS))
    if not units:
        raise InvestError("the dividend buys no units at that price", "Check the price.")
    return units


def _suggested_already(tx: Transaction, symbol: str) -> list[Problem]:
    """A dividend booked from the provider's ex-date may be this one, seen on its pay date."""
    return [
        Problem(
            "possible_duplicate",
            f"This may be the same payment as {cite(a)}, which `income suggest` booked",
            f"If so, run `openinvest undo {tx.id}`, and `amend {a.id}` to correct that one.",
            symbol=symbol,
        )
        for a in (entry.activity for entry in tx.before.entries)
        if a.source == SUGGESTED and a.action is Action.DIVIDEND and a.symbol == symbol
        if tx.day - a.day <= _PAID_WITHIN
    ][-1:]


def _reinvest(
    tx: Transaction, symbol: str, currency: str, cash: Decimal, price: Decimal | None
) -> dict[str, Decimal]:
    holdings.held(tx, symbol)
    holdings.trade_currency(tx.before, symbol, currency)
    prices = tx.before.quotes.prices(symbol)
    closed = prices.closes.dated_on(tx.day)
    close = prices.on(tx.day)
    if price is None and close and closed and tx.day - closed <= REINVEST_PRICE_AGE:
        price = round_price(close) if prices.basis == "raw" else None
    if price is None:
        message = f"there is no close for {symbol} in the week to {tx.day} to reinvest at"
        raise InvestError(message, "Add --reinvest-price.")
    units = reinvested_units(cash, price)
    key = tx.options.idempotency_key
    details = {"idempotency_key": f"{key}#drip"} if key else {}
    tx.add(
        Activity(
            Action.BUY, tx.day, currency, symbol, units, price, cash, source="drip", details=details
        )
    )
    return {"units": units, "price": price, "cost": cash}


def _kind(text: str, *allowed: Action) -> Action:
    if text.strip().lower() not in allowed:
        raise InvestError(f"{text!r} is not a kind here", f"Use {' or '.join(allowed)}.")
    return Action(text.strip().lower())


def _symbol(action: Action, text: str | None) -> str:
    if not text and action is Action.DIVIDEND:
        raise InvestError("a dividend needs --symbol", "For interest on cash, add --kind interest.")
    if text:
        return holdings.holding_symbol(text)
    return ""


def _tax(withheld: Number, amount: Number) -> Decimal:
    tax = parse_positive(withheld, "tax withheld", or_zero=True)
    if tax > parse_positive(amount, "amount"):
        message = f"the tax withheld, {cash_text(tax, '').strip()}, is more than the amount"
        raise InvestError(message, "Give the amount before tax.")
    return tax


def _currency(tx: Transaction, symbol: str, given: str | None) -> str:
    if given:
        return parse_currency(given)
    if not symbol:
        raise InvestError("the currency is not known", "Add -c, such as -c USD.")
    return holdings.held(tx, symbol).currency


def _request(
    action: Action, symbol: str, amount: Decimal, currency: str | None
) -> dict[str, object]:
    code = currency and parse_currency(currency)
    return {"action": action, "symbol": symbol, "amount": amount, "currency": code}
