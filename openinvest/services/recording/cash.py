"""Moving cash: in, out, and between currencies."""

from decimal import Decimal

from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError
from openinvest.model.messages import Flag, Message
from openinvest.model.money import ZERO, Number, parse_currency, parse_positive, round_price
from openinvest.model.options import WriteOptions
from openinvest.services.books.keys.request import keyed
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace
from openinvest.services.recording.everyday_figures import Deposit, Exchange, Withdrawal


@keyed("deposit")
def deposit(
    workspace: Workspace, currency: str, amount: Number, options: WriteOptions | None = None
) -> Receipt[Deposit]:
    """Pay cash in from outside."""
    code = parse_currency(currency)
    size = parse_positive(amount, Message("amount"))

    def change(tx: Transaction) -> Deposit:
        tx.add(Activity(Action.DEPOSIT, tx.day, code, amount=size))
        return Deposit(
            currency=code,
            amount_deposited=size,
            new_balance=balance(tx, code),
            cny_total=balance(tx, "CNY"),
        )

    return PortfolioManager(workspace).write(options, change)


@keyed("withdraw")
def withdraw(
    workspace: Workspace, currency: str, amount: Number, options: WriteOptions | None = None
) -> Receipt[Withdrawal]:
    """Take cash out."""
    code = parse_currency(currency)
    size = parse_positive(amount, Message("amount"))

    def change(tx: Transaction) -> Withdrawal:
        tx.add(Activity(Action.WITHDRAW, tx.day, code, amount=size))
        return Withdrawal(
            currency=code,
            amount_withdrawn=size,
            new_balance=balance(tx, code),
            cny_total=balance(tx, "CNY"),
        )

    return PortfolioManager(workspace).write(options, change)


@keyed("exchange")
def exchange(
    workspace: Workspace,
    currency: str,
    amount: Number,
    to_currency: str,
    to_amount: Number,
    options: WriteOptions | None = None,
    *,
    fee: Number = 0,
) -> Receipt[Exchange]:
    """Swap one balance for another. No money leaves the account, so the spread is a loss."""
    sold = parse_currency(currency)
    bought = parse_currency(to_currency)
    paid = parse_positive(amount, Message("amount"))
    got = parse_positive(to_amount, Flag("to_amount"))
    charge = parse_positive(fee, Message("fee"), or_zero=True)
    if sold == bought:
        message = Message("both sides of the exchange are {currency}", currency=sold)
        raise InvestError(message, Message("Name two currencies."))

    def change(tx: Transaction) -> Exchange:
        swap = Activity(
            Action.EXCHANGE,
            tx.day,
            sold,
            amount=paid,
            to_currency=bought,
            to_amount=got,
            fee=charge,
        )
        tx.add(swap)
        return Exchange(
            currency=sold,
            amount=paid,
            to_currency=bought,
            to_amount=got,
            fee=charge,
            rate=round_price(got / paid),
            new_balance=balance(tx, sold),
            to_balance=balance(tx, bought),
        )

    return PortfolioManager(workspace).write(options, change)


def balance(tx: Transaction, currency: str) -> Decimal:
    """Give today's cash in a currency, in the transaction's account and with it counted."""
    return tx.own_state.cash.get(currency, ZERO)
