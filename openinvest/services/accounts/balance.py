"""`account balance`: stating how much cash one account holds, or owes."""

from dataclasses import dataclass, replace
from decimal import Decimal

from openinvest.calc.ledger.reconcile import ASSIGNED
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import Number, cash_text, parse_currency, parse_number, round_cash
from openinvest.model.options import WriteOptions
from openinvest.services.books.keys.request import keyed
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.receipt import Figures, Receipt
from openinvest.services.books.transaction import Transaction
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class StatedBalance(Figures):
    """An account's cash as stated, and how far that is from what the books had on that day."""

    account: str
    currency: str
    balance: Decimal
    change: Decimal


@keyed("account balance")
def state_balance(
    workspace: Workspace,
    name: str,
    currency: str,
    amount: Number,
    options: WriteOptions | None = None,
) -> Receipt[StatedBalance]:
    """Book a correction that makes an account's cash in one currency the given amount."""
    code = parse_currency(currency)
    balance = round_cash(parse_number(amount), code)

    def change(tx: Transaction) -> StatedBalance:
        account = tx.before.accounts.named(name)
        if balance < 0 and not account.may_owe:
            raise InvestError(
                Message("the cash of {name} cannot be below zero", name=account.name),
                Message(
                    "If it is a debt, give it `outside: true` or `margin: true` in accounts.md."
                ),
            )
        stated = Activity(Action.CORRECTION, tx.day, code, balance=balance, account=account.name)
        row = tx.add(replace(stated, account_only=True, details={ASSIGNED: True}))
        tx.summary = Message(
            "The cash of {name} is {balance}", name=account.name, balance=cash_text(balance, code)
        )
        moved = round_cash(tx.entry(row).cash_effect, code)
        return StatedBalance(account=account.name, currency=code, balance=balance, change=moved)

    return PortfolioManager(workspace).write(
        replace(options or WriteOptions(), account=name), change
    )
