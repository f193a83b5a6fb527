"""The accounts that the user has declared, and the sets of them that can be measured."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from openinvest.model.errors import InvestError, did_you_mean
from openinvest.model.messages import Command, Message, listed, sentences

UNDECLARED = ""
"""The name of the one pot that holds everything under no label, or under one nobody declared."""


class Account(NamedTuple):
    """A place where money is kept: one at a broker, a pension, a savings account, a house.

    `was` are other labels that its rows bear, such as its names before a rename. With
    `unlabelled`, the rows that have no label are its own. `method` is empty unless it was chosen.
    """

    name: str
    owner: str = ""
    tax: str = "taxable"
    outside: bool = False
    margin: bool = False
    pool: str = ""
    method: str = ""
    closed: date | None = None
    was: tuple[str, ...] = ()
    unlabelled: bool = False

    @property
    def may_owe(self) -> bool:
        """Whether its cash may go below zero."""
        return self.margin or self.outside


class Scope(NamedTuple):
    """The accounts that were asked about. With no `names`, that is all of them.

    Those outside the portfolio are measured only `with_outside`, or when there are no others.
    Even then, those that were chosen `by_owner` alone are not.
    """

    names: frozenset[str] | None = None
    with_outside: bool = False
    by_owner: frozenset[str] = frozenset()


PORTFOLIO = Scope()
"""Every account but those outside: what the totals, the returns and the gate are about."""
EVERYTHING = Scope(with_outside=True)


class Accounts:
    """The declared accounts, in the user's order. It is false when there are none."""

    def __init__(self, declared: Iterable[Account] = ()) -> None:
        self._declared = tuple(declared)
        self._by_label = {label_key(each.name): each for each in self._declared}
        for account in self._declared:
            for label in account.was:
                self._by_label.setdefault(label_key(label), account)
            if account.unlabelled:
                self._by_label.setdefault("", account)

    def __iter__(self) -> Iterator[Account]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)

    def find(self, label: str) -> Account | None:
        """Find the account that a row's label stands for, in any case."""
        if not self._declared:
            return None
        return self._by_label.get(label_key(label))

    def name_of(self, label: str) -> str:
        """Name the account that a row's label stands for, or else `UNDECLARED`."""
        if self._declared and (account := self.find(label)):
            return account.name
        return UNDECLARED

    def named(self, typed: str) -> Account:
        """Find an account that the user named, or say which is nearest."""
        if typed.strip() and (account := self.find(typed)):
            return account
        reason = Message("there is no account named {name!r}", name=typed.strip()[:60])
        if not self:
            hint = Message(
                "No account is declared yet. {adopt} declares the labels in use, and {add} a new "
                "one.",
                adopt=Command("account adopt"),
                add=Command("account add", "NAME"),
            )
            raise InvestError(reason, hint)
        names = [each.name for each in self]
        hint = Message(
            "The accounts are {names}; {add} declares another.",
            names=listed(names, 12),
            add=Command("account add", typed.strip()[:60] or "NAME"),
        )
        raise InvestError(reason, sentences(did_you_mean(typed, names, 0.6), hint))

    def sharing_cost_with(self, name: str) -> tuple[str, ...]:
        """Name the accounts whose lots are one pool with this one's, itself among them."""
        account = self.find(name)
        if name == UNDECLARED or not account or not account.pool:
            return (name,)
        return tuple(each.name for each in self if label_key(each.pool) == label_key(account.pool))

    def scope(self, accounts: str | Iterable[str] | None = None, owner: str | None = None) -> Scope:
        """Make the scope of some accounts and of one owner's, as the user typed them."""
        if isinstance(accounts, str):
            accounts = [accounts]
        names = {self.named(typed).name for typed in accounts or () if typed}
        owned: set[str] = set()
        if owner:
            owned = {each.name for each in self._owned_by(owner)}
        if not names and not owned:
            return PORTFOLIO
        return Scope(frozenset(names | owned), by_owner=frozenset(owned - names))

    def measured(self, scope: Scope) -> frozenset[str]:
        """Name the accounts whose cash and units count in a scope."""
        chosen = scope.names
        if chosen is None:
            chosen = frozenset([UNDECLARED, *(each.name for each in self)])
        inside = chosen - {each.name for each in self if each.outside}
        if scope.with_outside:
            return chosen
        return inside or chosen - scope.by_owner

    def _owned_by(self, owner: str) -> list[Account]:
        owned = [each for each in self if each.owner and label_key(each.owner) == label_key(owner)]
        if owned:
            return owned
        owners = [each.owner for each in self if each.owner]
        hint = Message("{command} shows who owns each.", command=Command("account list"))
        raise InvestError(
            Message("no account is owned by {owner!r}", owner=owner.strip()[:60]),
            sentences(did_you_mean(owner, owners, 0.6), hint),
        )


def label_key(label: str) -> str:
    """Spell a label so that case and spacing do not matter."""
    return " ".join(label.split()).casefold()


NO_ACCOUNTS = Accounts()
