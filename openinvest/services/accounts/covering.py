"""The transfers that a history needs once its accounts are kept apart.

While labels were one pot, a row could spend any label's cash and sell any label's units.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal, localcontext
from itertools import groupby

from openinvest.calc.ledger.replay import Replay, replay
from openinvest.model.accounts import UNDECLARED, Accounts
from openinvest.model.activity import Action, Activity
from openinvest.model.money import EXACT, ZERO, tidy
from openinvest.model.state import Entry, Fault

SHORTFALLS = ("overdraft", "oversell")
_DEPEND_ON_WHO_HOLDS = frozenset(
    (
        Action.SPLIT,
        Action.RENAME,
        Action.DELETE_HOLDING,
        Action.SPINOFF,
        Action.MERGER,
        Action.RETURN_OF_CAPITAL,
        Action.CORRECTION,
        Action.OPENING,
    )
)
_Asset = tuple[str, str]
"""A currency and a symbol. Cash has no symbol."""
_Held = dict[str, Decimal]
"""How much of one asset each account has."""


def covering_transfers(activities: Sequence[Activity], accounts: Accounts) -> list[Activity]:
    """List the transfers that give each account what it lacked, on the day it lacked it.

    Where all the accounts together fell short, moving the lack to another would mend nothing, so
    that currency or symbol is left as it is.
    """
    apart = replay(activities, accounts=accounts)
    left_alone: set[str] = set()
    while True:
        transfers, covered = _cover(activities, apart, left_alone)
        harmed = {fault.subject for fault in _worse(apart, covered)} - left_alone
        if not harmed:
            return sorted(transfers, key=lambda each: each.day)
        left_alone |= harmed


def _cover(
    activities: Sequence[Activity], replayed: Replay, left_alone: Collection[str]
) -> tuple[list[Activity], Replay]:
    transfers: list[Activity] = []
    since = date.min
    while True:
        with localcontext(EXACT):
            found, since = _next_transfers(replayed, since, left_alone)
        if not found:
            return transfers, replayed
        transfers += found
        replayed = replay([*activities, *transfers], accounts=replayed.accounts)


def _worse(before: Replay, after: Replay) -> Iterator[Fault]:
    known = {(f.code, f.subject, f.day, f.account): f.short for f in before.faults}
    for fault in after.faults:
        if fault.short > known.get((fault.code, fault.subject, fault.day, fault.account), -1):
            yield fault


def _next_transfers(
    replayed: Replay, since: date, left_alone: Collection[str]
) -> tuple[list[Activity], date]:
    """Cover the days from `since`, up to one whose rows the new transfers could change.

    Gives the transfers, and the day to go on from once they have been replayed.
    """
    balances: dict[_Asset, _Held] = defaultdict(lambda: defaultdict(Decimal))
    found: list[Activity] = []
    for day, group in groupby(replayed.parts, key=lambda part: part.activity.day):
        parts = list(group)
        if found and any(part.activity.action in _DEPEND_ON_WHO_HOLDS for part in parts):
            return found, day
        for asset, changes in _changes(parts).items():
            held = balances[asset]
            wanted = day >= since and (asset[1] or asset[0]) not in left_alone
            if wanted and asset[1]:
                lacking = _lacking_at_once(held, changes)
                found += _moves(asset, held, lacking, day - timedelta(days=1), replayed.accounts)
            for part, change in changes:
                held[part.account] += change
            if wanted:
                lacking = _lacking_at_close(asset, held, changes, replayed.accounts)
                found += _moves(asset, held, lacking, day, replayed.accounts)
    return found, date.max


def _changes(parts: Sequence[Entry]) -> dict[_Asset, list[tuple[Entry, Decimal]]]:
    changes: dict[_Asset, list[tuple[Entry, Decimal]]] = defaultdict(list)
    for part in parts:
        for currency, amount in part.cash:
            changes[currency, ""].append((part, amount))
        for move in part.moves:
            changes[move.currency, move.symbol].append((part, move.units))
    return changes


def _lacking_at_once(held: _Held, changes: Sequence[tuple[Entry, Decimal]]) -> _Held:
    """Find the units that a gift or a transfer lacked. Only a sale waits for the day's end."""
    running = defaultdict(Decimal, held)
    lacking: _Held = {}
    for part, change in changes:
        name = part.account
        running[name] += change
        action = part.activity.action
        waits = action is Action.SELL or action in _DEPEND_ON_WHO_HOLDS
        if change < 0 and running[name] < 0 and not waits:
            lacking[name] = max(lacking.get(name, ZERO), -running[name])
    return lacking


def _lacking_at_close(
    asset: _Asset, held: _Held, changes: Sequence[tuple[Entry, Decimal]], accounts: Accounts
) -> _Held:
    """Find what the accounts that drew on an asset lack at the end of the day."""
    drew = [part.account for part, change in changes if change < 0]
    if not asset[1]:
        in_debt = {each.name for each in accounts if each.may_owe}
        drew = [name for name in drew if name not in in_debt]
    return {name: -held[name] for name in drew if held[name] < 0}


def _moves(
    asset: _Asset, held: _Held, lacking: _Held, day: date, accounts: Accounts
) -> list[Activity]:
    """Make up each lack from the other accounts, if they have enough, and update `held`.

    What is in no account goes first, what is outside last, and otherwise the largest balance.
    """
    outside = {each.name for each in accounts if each.outside}
    found = []
    for target, short in lacking.items():
        sources = [name for name in held if held[name] > 0 and name not in lacking]
        if sum(held[name] for name in sources) < short:
            continue
        sources.sort(key=lambda name: (name != UNDECLARED, name in outside, -held[name]))
        for source in sources:
            if size := min(short, held[source]):
                found.append(_transfer(asset, tidy(size), source, target, day))
                held[source] -= size
                held[target] += size
                short -= size
    return found


def _transfer(asset: _Asset, size: Decimal, source: str, target: str, day: date) -> Activity:
    currency, symbol = asset
    if symbol:
        return Activity(
            Action.TRANSFER, day, currency, symbol, size, account=source, to_account=target
        )
    return Activity(Action.TRANSFER, day, currency, amount=size, account=source, to_account=target)
