"""Which account a new row goes in, once any is declared."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.account_labels import divided_cash, divided_units
from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.trades import own_fee, trade_total
from openinvest.model.accounts import UNDECLARED, Account, Accounts, label_key
from openinvest.model.activity import BALANCES, INCOME_AND_CHARGES, Action, Activity, Funding
from openinvest.model.errors import InvestError
from openinvest.model.messages import Command, Flag, Message, listed, sentences
from openinvest.model.money import ZERO
from openinvest.model.state import LedgerState

States = Mapping[str, LedgerState]

_NEED_NONE = frozenset(
    (Action.SPLIT, Action.RENAME, Action.DELETE_HOLDING, Action.SPINOFF, Action.MERGER, *BALANCES)
)
_FROM_A_HOLDING = frozenset(
    (Action.SELL, Action.TRANSFER, Action.RETURN_OF_CAPITAL, *INCOME_AND_CHARGES)
)
_PAYING_OUT = frozenset((Action.WITHDRAW, Action.TRANSFER, Action.FEE, Action.TAX))
_CLOSING_AN_ORDER = frozenset((Action.FUND_ORDER_CONFIRMED, Action.FUND_ORDER_CANCELLED))


class AccountNeeded(InvestError):
    """A write could be in any of the `candidates`. A door that can ask the user should."""

    def __init__(self, message: str, candidates: Sequence[str], more: str = "") -> None:
        self.candidates = tuple(name for name in candidates if name)
        hint = Message(
            "Add {flag} with one of: {names}.", flag=Flag("account"), names=listed(self.candidates)
        )
        super().__init__(message, sentences(hint, more))

    def require_candidate(self, answer: str) -> None:
        """Refuse an answer that names none of the candidates."""
        if label_key(answer) not in map(label_key, self.candidates):
            message = Message("{answer!r} is not one of them", answer=answer)
            raise InvestError(
                message, Message("Type one of: {names}.", names=listed(self.candidates))
            )


def account_for(a: Activity, accounts: Accounts, states_on: Callable[[date], States]) -> str:
    """Give the label that a new row is stored with: the one it names, or the only one that fits.

    `states_on` gives each account's balances at the end of a day.
    """
    if a.action is Action.VOID:
        return a.account
    if a.action in _CLOSING_AN_ORDER:
        return _as_ordered(a, accounts, states_on(date.max))
    if a.account:
        return _as_named(a, accounts, states_on)
    if a.action in _NEED_NONE:
        return ""
    return _only_fit(a, accounts, states_on(a.day))


def open_account(accounts: Accounts, typed: str, day: date) -> str:
    """Name a declared account as it was declared, if it takes rows on that day."""
    account = accounts.named(typed)
    if not _is_open(account, day):
        raise InvestError(
            Message("{name} was closed on {day}", name=account.name, day=account.closed),
            Message("Use another account or an earlier date, or reopen it in accounts.md."),
        )
    return account.name


def known_label(typed: str, accounts: Accounts, undeclared: LedgerState) -> str:
    """Spell a label as it is declared, or else as the money that is still under it has it."""
    if not accounts.find(typed):
        in_use = [label for each in undeclared.positions.values() for label in each.accounts]
        in_use += [label for labels in undeclared.cash_accounts.values() for label in labels]
        alike = [label for label in in_use if label_key(label) == label_key(typed)]
        if typed in alike:
            return typed
        if alike:
            return alike[0]
    return accounts.named(typed).name


def _as_named(a: Activity, accounts: Accounts, states_on: Callable[[date], States]) -> str:
    if accounts.find(a.account):
        return open_account(accounts, a.account, a.day)
    label = known_label(a.account, accounts, states_on(a.day)[UNDECLARED])
    if _is_from_a_holding(a) or a.action in _PAYING_OUT or a.action in _NEED_NONE:
        return label
    raise InvestError(
        Message("{label} is not declared, so what it holds can only leave it", label=label),
        Message("{command} declares the labels in use.", command=Command("account adopt")),
    )


def _as_ordered(a: Activity, accounts: Accounts, states: States) -> str:
    """Keep a fund order's confirmation or refund in the account that placed it."""
    placed_in = next((name for name in states if a.order_id in states[name].orders), None)
    if placed_in is None:
        return a.account
    if a.account and accounts.name_of(a.account) != placed_in:
        raise InvestError(
            Message("order {id} was not placed in {account}", id=a.order_id, account=a.account),
            Message("Leave {flag} out: it stays where it was placed.", flag=Flag("account")),
        )
    if placed_in == UNDECLARED:
        return a.account
    return open_account(accounts, placed_in, a.day)


def _only_fit(a: Activity, accounts: Accounts, states: States) -> str:
    others = [each for each in accounts if _is_open(each, a.day) and each.name != a.to_account]
    inside = [each.name for each in others if not each.outside]
    if _is_from_a_holding(a):
        fitting = _holders(a.symbol, [each.name for each in others], states)
    else:
        fitting = _able_to_pay(a, inside, states)
    if a.action is Action.TRANSFER and "" in fitting:
        return ""
    if len(inside) == 1 and (inside[0] in fitting or not fitting):
        return inside[0]
    if len(fitting) == 1:
        return fitting[0]
    if not accounts.find("") and all(each.outside for each in accounts):
        return ""
    raise _not_settled(a, fitting or inside or [each.name for each in others])


def _not_settled(a: Activity, candidates: Sequence[str]) -> InvestError:
    if not candidates:
        return InvestError(
            Message("no account is open on {day} for this", day=a.day),
            Message("{command} declares one.", command=Command("account add", "NAME")),
        )
    more = ""
    if "" in candidates:
        more = Message(
            "What is in no account can be moved to one with {command}.",
            command=Command("transfer", all=True, to_account="NAME"),
        )
    if a.action is Action.TRANSFER:
        message = Message("it is not clear which account to transfer from")
    elif a.action is Action.SELL:
        message = Message("it is not clear which account sells {symbol}", symbol=a.symbol)
    else:
        message = Message("it is not clear which account this is in: {row}", row=narrate(a))
    return AccountNeeded(message, candidates, more)


def _holders(symbol: str, names: Sequence[str], states: States) -> list[str]:
    """List who holds a symbol, or else who once did: a dividend may come after the sale."""
    holding = [name for name in names if states[name].units(symbol) > 0]
    holding += divided_units(states[UNDECLARED], symbol)
    return holding or [name for name in names if symbol in states[name].positions]


def _able_to_pay(a: Activity, names: Sequence[str], states: States) -> list[str]:
    needed = _cash_needed(a)
    if needed <= 0:
        return []
    cash = {name: states[name].cash.get(a.currency, ZERO) for name in names}
    if a.action in _PAYING_OUT:
        cash |= divided_cash(states[UNDECLARED], a.currency)
    return [name for name, balance in cash.items() if balance >= needed]


def _cash_needed(a: Activity) -> Decimal:
    if a.action is Action.BUY and a.funding is Funding.CASH:
        return trade_total(a)
    if a.action in _PAYING_OUT or a.action in (Action.EXCHANGE, Action.FUND_ORDER_PLACED):
        return a.amount + own_fee(a)
    return ZERO


def _is_from_a_holding(a: Activity) -> bool:
    if a.action is Action.GIFT:
        return a.units < 0
    return bool(a.symbol) and a.action in _FROM_A_HOLDING


def _is_open(account: Account, day: date) -> bool:
    return account.closed is None or day <= account.closed
