"""Adding, renaming and closing accounts: the edits of accounts.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from openinvest.calc.ledger.replay import Replay, replay
from openinvest.memory.books.accounts_file import MAX_NAME, accounts_in, open_accounts, put_account
from openinvest.memory.storage.files import locked
from openinvest.model.accounts import UNDECLARED, Account, Accounts, label_key
from openinvest.model.errors import InvestError, Problem, from_os_error
from openinvest.model.messages import Command, Flag, Message, listed
from openinvest.services.accounts.listing import (
    contents,
    undeclared_labels,
    undeclared_money,
)
from openinvest.services.books import reading
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.loading import Books, load_books
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.saving import save_declarations
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Declared:
    """A change to accounts.md. `accounts` names those that it added or changed."""

    summary: str
    accounts: list[str]
    file: str
    problems: list[Problem] = field(default_factory=list)
    status: str = "ok"


class Edit(NamedTuple):
    """An account as it is to be written, and the declaration that it replaces, if any."""

    account: Account
    instead_of: Account | None = None


def add_account(
    workspace: Workspace,
    name: str,
    *,
    owner: str | None = None,
    tax: str | None = None,
    outside: bool = False,
    margin: bool = False,
    pool: str | None = None,
    method: str | None = None,
) -> Declared:
    """Declare an account. Any rows that already bear its name become its own."""
    account = Account(
        name=parse_name(name),
        owner=_optional_name(owner),
        tax=_choice(tax, Flag("tax"), ("taxable", "deferred", "exempt")) or "taxable",
        outside=outside,
        margin=margin,
        pool=_optional_name(pool),
        method=_choice(method, Flag("method"), ("average", "fifo")),
    )

    def edits(portfolio: Portfolio) -> list[Edit]:
        _require_free(portfolio.accounts, account.name)
        return [Edit(account)]

    return redeclare(workspace, edits, Message("Declared the account {name}", name=account.name))


def rename_account(workspace: Workspace, old: str, new: str) -> Declared:
    """Give an account another name. Its rows keep the old one, which goes into `was`."""
    name = parse_name(new)

    def edits(portfolio: Portfolio) -> list[Edit]:
        accounts = portfolio.accounts
        account = accounts.named(old)
        if accounts.find(name) is not account:
            _require_free(accounts, name)
            _require_unused(portfolio, name, account)
        was = [each for each in (*account.was, account.name) if label_key(each) != label_key(name)]
        return [Edit(account._replace(name=name, was=tuple(was)), account)]

    summary = Message("Renamed the account {old} to {new}", old=old.strip(), new=name)
    return redeclare(workspace, edits, summary)


def close_account(workspace: Workspace, name: str) -> Declared:
    """Mark an empty account as closed today. Its history still counts."""

    def edits(portfolio: Portfolio) -> list[Edit]:
        account = portfolio.accounts.named(name)
        if account.closed:
            raise InvestError(
                Message("{name} was closed on {day}", name=account.name, day=account.closed),
                Message("To open it again, remove its `closed` line from accounts.md."),
            )
        _require_empty(portfolio, account)
        return [Edit(account._replace(closed=portfolio.today), account)]

    return redeclare(workspace, edits, Message("Closed the account {name}", name=name.strip()))


def redeclare(
    workspace: Workspace, edits: Callable[[Portfolio], Sequence[Edit]], summary: str
) -> Declared:
    """Change accounts.md under the books' lock, and have portfolio.md follow."""
    workspace.require_home()
    path = workspace.home.accounts
    with locked(workspace.home.portfolio):
        portfolio = reading.read(workspace)
        wanted = edits(portfolio)
        if not wanted:
            return Declared(Message("No account needed declaring"), [], str(path))
        document = open_accounts(path)
        for edit in wanted:
            put_account(document, *edit)
        after = replay(portfolio.activities, accounts=accounts_in(document))
        books = load_books(workspace, portfolio.market, accounts=after.accounts)  # may refuse
        document.save()
        problems = _follow(workspace, books)
    labels = undeclared_labels(portfolio.activities, after.accounts)
    problems += _transfers_needed(portfolio.history, after)
    problems += undeclared_money(after.states[UNDECLARED], labels)
    problems += back_up_if_asked(workspace, summary)
    return Declared(summary, [edit.account.name for edit in wanted], str(path), problems)


def parse_name(typed: str) -> str:
    """Read the name of an account, an owner or a pool."""
    name = " ".join(typed.split())
    if not name:
        raise InvestError(Message("the name is empty"), Message("Give one, such as ISA."))
    if len(name) > MAX_NAME or not name.isprintable():
        raise InvestError(
            Message("{name!r} cannot be a name", name=name[: MAX_NAME + 10]),
            Message("Use up to {most} characters, all of them visible.", most=MAX_NAME),
        )
    return name


def _follow(workspace: Workspace, books: Books) -> list[Problem]:
    """Bring portfolio.md up to date. The change stands already, so a failure is no error."""
    try:
        return save_declarations(workspace, books)
    except InvestError as error:
        reason = error.message
    except OSError as error:
        reason = from_os_error(error).message
    message = Message(
        "accounts.md is changed, but portfolio.md does not show it yet: {why}", why=reason
    )
    hint = Message("{command} brings the file up to date.", command=Command("sync"))
    return [Problem("snapshot_behind", message, hint, str(workspace.home.portfolio))]


def _optional_name(typed: str | None) -> str:
    if not typed:
        return ""
    return parse_name(typed)


def _choice(typed: str | None, flag: Flag, choices: Sequence[str]) -> str:
    word = (typed or "").strip().lower()
    if word and word not in choices:
        reason = Message("{flag} cannot be {word!r}", flag=flag, word=word[:40])
        raise InvestError(reason, Message("Use {choices}.", choices=listed(choices)))
    return word


def _require_free(accounts: Accounts, name: str) -> None:
    if taken := accounts.find(name):
        raise InvestError(
            Message("{name} already names the account {taken}", name=name, taken=taken.name),
            Message("Choose another name, or change that account in accounts.md."),
        )


def _require_unused(portfolio: Portfolio, name: str, account: Account) -> None:
    """Refuse a new name that would silently bring other rows into the account."""
    labels = undeclared_labels(portfolio.activities, portfolio.accounts)
    if label_key(name) in map(label_key, labels):
        hint = Message(
            "If they belong to {account}, add that label to its `was` in accounts.md first.",
            account=account.name,
        )
        raise InvestError(Message("other rows already bear the label {name}", name=name), hint)


def _require_empty(portfolio: Portfolio, account: Account) -> None:
    state = portfolio.history.states[account.name]
    held = contents(state)
    if not held:
        return
    hint = Message(
        "Move it all first, with {command}.",
        command=Command("transfer", all=True, account=account.name, to_account="NAME"),
    )
    owed = [code for code, amount in state.cash.items() if amount < 0]
    if owed:
        hint = Message(
            "Pay off what it owes first, or state its balance with {command}.",
            command=Command("account balance", account.name, currency=owed[0], amount=0),
        )
    raise InvestError(Message("{name} still holds {held}", name=account.name, held=held), hint)


def _transfers_needed(before: Replay, after: Replay) -> list[Problem]:
    """Report that, kept apart, the accounts spent each other's cash or sold each other's units."""
    known = {(each.code, each.subject, each.day) for each in before.faults}
    shortfalls = [each for each in after.faults if each.code in ("overdraft", "oversell")]
    new = [each for each in shortfalls if (each.code, each.subject, each.day) not in known]
    if not new:
        return []
    message = Message(
        "Past rows drew on other accounts' cash or units, first {subject} on {day}",
        subject=new[0].subject,
        day=new[0].day,
    )
    hint = Message(
        "{command} shows the transfers that this needs.", command=Command("account adopt")
    )
    return [Problem("transfers_needed", message, hint)]
