"""Which account each of a file's rows goes to, and what the books already say of that account."""

from collections.abc import Sequence
from dataclasses import replace

from openinvest.calc.ledger.account_choice import AccountNeeded
from openinvest.calc.ledger.replay import Replay
from openinvest.formats.parsing.statement import Kind, Statement
from openinvest.model.accounts import Accounts
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.errors import FileError, located
from openinvest.model.messages import Flag, Message

_OF_A_LIST = (Kind.POSITION, Kind.IGNORED, Kind.UNSUPPORTED)


def plain_labels(statement: Statement, label: str, booked: Sequence[Activity]) -> dict[str, str]:
    """Choose the label for each of the file's accounts, in a home that declares none.

    A list of positions joins the only account that this broker's files have been imported
    to, whatever that was called.
    """
    entries = statement.entries
    named = {each.account for each in entries if each.day or each.kind is Kind.POSITION}
    several = len(named - {""}) > 1
    labels = dict.fromkeys(named, label or statement.account)
    if several or not label:
        labels |= {name: name for name in named if name}
    is_list = all(each.kind in _OF_A_LIST for each in entries)
    earlier = {a.account for a in booked if a.source.startswith(f"import:{statement.format}")}
    if is_list and not label and not several and len(earlier) == 1:
        unnamed = statement.account in (*earlier, *labels.values())
        if unnamed:
            return dict.fromkeys(named, *earlier)
    return labels


def declared_labels(
    statement: Statement, label: str, accounts: Accounts, *, declaring: bool = False
) -> dict[str, str]:
    """Name the account for each of the file's own. A label that nobody declared stays as it is.

    When `declaring`, a file that names no account may have a new one, under its broker's name.
    """
    names = names_in(statement)
    if is_relabelled(statement, label):
        return dict.fromkeys(names, accounts.name_of(label) or label)
    labels = {}
    for name in filter(None, names):
        in_file = statement.accounts.name_of(name) or name
        labels[name] = accounts.name_of(in_file) or accounts.name_of(name) or in_file
    if "" not in names:
        return labels
    is_ours = any(each.activity for each in statement.entries)
    if label or (is_ours and (labels or statement.accounts)):
        unnamed = label
    elif len(set(labels.values())) == 1:
        unnamed = next(iter(labels.values()))
    elif statement.account and (declaring or accounts.find(statement.account)):
        unnamed = statement.account
    else:
        unnamed = _only_account(statement, accounts)
    if unnamed:
        unnamed = accounts.name_of(unnamed) or unnamed
    return labels | {"": unnamed}


def names_in(statement: Statement) -> list[str]:
    """List what the file calls the accounts of its rows. Those that name none give an empty one."""
    names = []
    for each in statement.entries:
        if each.kind is not Kind.IGNORED and (each.day or each.kind is Kind.POSITION):
            names.append(each.account)
        if each.activity and each.activity.action is Action.TRANSFER:
            names.append(each.activity.to_account)
    return list(dict.fromkeys(names))


def is_relabelled(statement: Statement, label: str) -> bool:
    """Tell whether the account that the user named takes all of a file's rows."""
    if not label:
        return False
    names = {statement.accounts.name_of(name) or name for name in names_in(statement)}
    return len(names - {""}) <= 1


def under_its_name(a: Activity, accounts: Accounts) -> Activity:
    """Label a row with its accounts' present names. A stated total that has no label gets none."""
    account = a.account
    if account or a.action not in BALANCES:
        account = accounts.name_of(account) or account
    to_account = a.to_account
    if a.action is Action.TRANSFER:
        to_account = accounts.name_of(to_account) or to_account
    if (account, to_account) == (a.account, a.to_account):
        return a
    return replace(a, account=account, to_account=to_account)


def rows_of(history: Replay, account: str) -> list[Activity]:
    """List the activities that acted on one account's books."""
    name = history.accounts.name_of(account)
    return [part.activity for part in history.parts if part.account == name]


def _only_account(statement: Statement, accounts: Accounts) -> str:
    in_use = [each for each in accounts if not each.closed]
    inside = [each.name for each in in_use if not each.outside]
    if len(inside) == 1:
        return inside[0]
    reason = Message("does not say which account it is of")
    if not in_use:
        hint = Message("Name it with {flag}.", flag=Flag("account", "NAME"))
        raise FileError(statement.file, None, reason, hint)
    raise AccountNeeded(located(statement.file, None, reason), [each.name for each in in_use])
