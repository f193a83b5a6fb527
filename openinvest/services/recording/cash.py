"""Moving cash: in, out, and between currencies."""

from decimal import Decimal

from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError
from openinvest.model.money import ZERO, Number, parse_currency, parse_positive, round_price
from openinvest.model.options import WriteOptions
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace


def deposit(
    workspace: Workspace, currency: str, amount: Number, options: WriteOptions | None = None
) -> Receipt:
    return _move(workspace, Action.DEPOSIT, "amount_deposited", currency, amount, options)


def withdraw(
    workspace: Workspace, currency: str, amount: Number, options: WriteOptions | None = None
) -> Receipt:
    return _move(workspace, Action.WITHDRAW, "amount_withdrawn", currency, amount, options)


def exchange(
    workspace: Workspace,
    currency: str,
    amount: Number,
    to_currency: str,
    to_amount: Number,
    options: WriteOptions | None = None,
    *,
    fee: Number = 0,
) -> Receipt:
    """Swap one balance for another. No money leaves the account, so the spread is a loss."""
    sold = parse_currency(currency)
    bought = parse_currency(to_currency)
    paid = parse_positive(amount, "amount")
    got = parse_positive(to_amount, "--to-amount")
    charge = parse_positive(fee, "fee", or_zero=True)
    if sold == bought:
        raise InvestError(f"both sides of the exchange are {sold}", "Name two currencies.")
    terms = {
        "currency": sold,
        "amount": paid,
        "to_currency": bought,
        "to_amount": got,
        "fee": charge,
    }

    def change(tx: Transaction) -> None:
        tx.add(Activity(Action.EXCHANGE, tx.day, **terms))  # type: ignore[arg-type]
        tx.facts = {"action": Action.EXCHANGE, **terms, "rate": round_price(got / paid)}
        tx.facts |= {"new_balance": balance(tx, sold), "to_balance": balance(tx, bought)}

    return PortfolioManager(workspace).book({"action": Action.EXCHANGE, **terms}, options, change)


def balance(tx: Transaction, currency: str) -> Decimal:
    return tx.state.cash.get(currency, ZERO)


def _move(
    workspace: Workspace,
    action: Action,
    label: str,
    currency: str,
    amount: Number,
    options: WriteOptions | None,
) -> Receipt:
    code = parse_currency(currency)
    size = parse_positive(amount, "amount")

    def change(tx: Transaction) -> None:
        tx.add(Activity(action, tx.day, code, amount=size))
        tx.facts = {"action": action, "currency": code, label: size}
        tx.facts |= {"new_balance": balance(tx, code), "cny_total": balance(tx, "CNY")}

    request = {"action": action, "currency": code, "amount": size}
    return PortfolioManager(workspace).book(request, options, change)
