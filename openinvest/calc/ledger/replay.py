"""Folding the ledger into balances: what counts, in what order, and what it adds up to."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import localcontext
from itertools import groupby
from operator import attrgetter, is_
from typing import TYPE_CHECKING, Any

from openinvest.calc.ledger.combining import combined_entries, combined_state
from openinvest.calc.ledger.merged import AS_CHANGE, MERGED, RULING
from openinvest.calc.ledger.routing import Router
from openinvest.model.accounts import NO_ACCOUNTS, UNDECLARED, Accounts
from openinvest.model.activity import BALANCES, Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Message
from openinvest.model.money import EXACT, ZERO
from openinvest.model.state import Entry, Fault, LedgerState

if TYPE_CHECKING:
    from openinvest.calc.ledger.costing.lot_costs import LotCosts

ON_MARGIN = "on_margin"
"""The key of a row that its broker's own balances show to have been paid with borrowed money."""
_REORDERING = frozenset((Action.VOID, Action.OPENING))
_OUT_OF_TURN = frozenset((Action.SPLIT, Action.SELL))


@dataclass(frozen=True, slots=True)
class Replay:
    """What a ledger adds up to. `entries` are the activities that count, in the order applied.

    `entries` and `state` are the sum of some accounts, at first of all. `parts` and `states` are
    always every account's own: an entry for each account that an activity touched, and each
    account's balances by its name.

    The rest is for carrying on. `rows` are what `in_order` gave. Where sales go by `lots`,
    `running` are the `states` before they were given the cost of the lots left. `sums` has the
    entries of each set of accounts added up so far, and how many of the `parts` they took in.
    """

    entries: Sequence[Entry]
    state: LedgerState
    faults: Sequence[Fault]
    problems: Sequence[Problem] = ()
    accounts: Accounts = NO_ACCOUNTS
    parts: Sequence[Entry] = ()
    states: Mapping[str, LedgerState] = field(default_factory=dict)
    rows: Sequence[Activity] = field(default=(), compare=False, repr=False)
    lots: "LotCosts | None" = field(default=None, compare=False, repr=False)
    running: Mapping[str, LedgerState] = field(default_factory=dict, compare=False, repr=False)
    sums: dict[frozenset[str], tuple[Sequence[Entry], int]] = field(
        default_factory=dict, compare=False, repr=False
    )

    def within(self, names: Collection[str]) -> "Replay":
        """Add up just these accounts. A transfer to or from any other is then a flow."""
        if not self.accounts:
            return self
        earlier, counted = self.sums.get(frozenset(names), ((), 0))
        with localcontext(EXACT):
            entries = combined_entries(self.parts[counted:], names, earlier)
            state = combined_state(self.states, names)
        self.sums[frozenset(names)] = (entries, len(self.parts))
        return replace(self, entries=entries, state=state)


def replay_ledger(rows: Iterable[Mapping[str, Any]], until: date | None = None) -> Replay:
    """Replay ledger rows of any age. One that cannot be read is named and spoils nothing else."""
    from openinvest.calc.ledger.merged.counting import count
    from openinvest.calc.ledger.merged.reading import read_merged_row
    from openinvest.calc.ledger.merged.rulings import read_ruling

    activities = []
    rulings = []
    problems = []
    for line, row in enumerate(rows, 1):
        try:
            if row.get("action") == RULING:
                rulings.append(read_ruling(row))
            else:
                activities.append(read_merged_row(row, line))
        except InvestError as error:
            message = Message("row {line}: {why}", line=line, why=error.message)
            problems.append(Problem("unreadable_row", message, error.hint, line=line))
    if any(MERGED in a.details for a in activities):
        activities = count(activities, rulings).activities
    return replace(replay(activities, until), problems=problems)


def replay(
    activities: Sequence[Activity], until: date | None = None, accounts: Accounts = NO_ACCOUNTS
) -> Replay:
    """Replay activities, given in file order, up to the end of the day `until`."""
    lots = None
    if _sells_by_lots(activities, accounts):
        from openinvest.calc.ledger.costing.lot_costs import LotCosts

        lots = LotCosts()
    nothing = Replay((), LedgerState(), (), accounts=accounts, lots=lots)
    return _replay_from(nothing, _rows_until(activities, until), activities)


def replay_again(
    earlier: Replay,
    activities: Sequence[Activity],
    until: date | None = None,
    otherwise: Replay | None = None,
) -> Replay:
    """Give what `replay` would for `earlier`'s accounts, carrying on from it where that is safe.

    `otherwise` is a shorter replay of the same accounts, to carry on from where it is not.
    """
    rows = _rows_until(activities, until)
    by_lots = _sells_by_lots(activities, earlier.accounts)
    for start in (earlier, otherwise):
        if start and bool(start.lots) == by_lots and _follows_on(start, rows):
            return _replay_from(start, rows, activities)
    return replay(activities, until, earlier.accounts)


def _rows_until(activities: Sequence[Activity], until: date | None) -> list[Activity]:
    rows = in_order(activities)
    if until:
        return [a for a in rows if a.day <= until]
    return rows


def _follows_on(earlier: Replay, rows: Sequence[Activity]) -> bool:
    """Tell whether `rows` only add to a replay, and cannot change what it made of its last day.

    A split comes before its day's trades, and a later row can mend a fault of its day.
    """
    done = len(earlier.rows)
    if not 0 < done <= len(rows) or not all(map(is_, earlier.rows, rows)):
        return False
    last_day = rows[done - 1].day
    if done == len(rows) or rows[done].day > last_day:
        return True
    if any(fault.day == last_day for fault in earlier.faults):
        return False
    from_that_day = rows[bisect_left(rows, last_day, key=attrgetter("day")) :]
    return not any(a.action is Action.SPLIT for a in from_that_day)


def _replay_from(
    earlier: Replay, rows: Sequence[Activity], activities: Sequence[Activity]
) -> Replay:
    """Apply the `rows` that come after those of an `earlier` replay, which stays as it is."""
    accounts = earlier.accounts
    router = Router(accounts, earlier.running)
    router.faults += earlier.faults
    parts = list(earlier.parts)
    lots = earlier.lots
    with localcontext(EXACT):
        for day, group in groupby(rows[len(earlier.rows) :], key=attrgetter("day")):
            todays: list[Entry] = []
            while parts and parts[-1].activity.day == day:
                todays.insert(0, parts.pop())
            for activity in _within_day(list(group), router):
                if lots and activity.action in BALANCES and activity.symbol:
                    lots = lots.after([*parts, *todays], accounts, activities)
                    lots.restate(router.states)
                if activity.balance is not None and AS_CHANGE in activity.details:
                    activity = _as_change(activity, router)
                todays += router.apply(activity)
            router.faults += _shortfalls(todays, router)
            parts += todays
    states = router.states
    if lots:
        lots = lots.after(parts, accounts, activities)
        states = deepcopy(states)
        lots.restate(states)
    apart = Replay(parts, states[UNDECLARED], router.faults, (), accounts, parts, states)
    apart = replace(apart, rows=rows, lots=lots, running=router.states, sums=dict(earlier.sums))
    return apart.within(states)


def voided_ids(activities: Sequence[Activity]) -> set[str]:
    """Find the transactions that no longer count. Voiding a void brings its target back."""
    voided: set[str] = set()
    for activity in reversed([a for a in activities if a.voids]):
        if activity.action is Action.VOID and activity.transaction_id not in voided:
            voided.add(activity.voids)
    return voided


def in_order(activities: Sequence[Activity]) -> list[Activity]:
    """Sort what counts by trade date and file position. An amendment takes its original's place."""
    if not any(activity.action in _REORDERING for activity in activities):
        return sorted(activities, key=attrgetter("day"))
    places: dict[str, int] = {}
    voided = voided_ids(activities)
    keyed = []
    for index, activity in enumerate(activities):
        place = index
        if activity.replaces:
            place = places.get(activity.replaces, index)
        places[activity.id] = place
        if activity.action is Action.VOID or (voided and activity.transaction_id in voided):
            continue
        keyed.append((activity.day, activity.action is not Action.OPENING, place, index))
    return [activities[key[-1]] for key in sorted(keyed)]


def _as_change(a: Activity, router: Router) -> Activity:
    """Restate a balance as the one that its change leads to. Units stop at none."""
    states = list(router.states.values())
    if a.account_only:
        states = [router.states[router.accounts.name_of(a.account)]]
    change = a.details[AS_CHANGE]
    if a.symbol:
        return replace(a, balance=max(sum(each.units(a.symbol) for each in states) + change, ZERO))
    return replace(a, balance=sum(each.cash.get(a.currency, ZERO) for each in states) + change)


def _sells_by_lots(activities: Sequence[Activity], accounts: Accounts) -> bool:
    """Tell whether any sale can leave a cost other than the running average."""
    first_in_first_out = any(each.method == "fifo" for each in accounts)
    return first_in_first_out or any(a.picked_lots for a in activities)


def _within_day(activities: list[Activity], router: Router) -> Iterator[Activity]:
    """Yield a day in file order, with two exceptions, judged as the caller advances `router`.

    A split of units held overnight comes first, since its ex-date's trades are in new units, and
    counts once however many accounts list it. A sale of units not yet held waits for a later buy.
    """
    actions = {each.action for each in activities}
    if len(activities) == 1 or actions.isdisjoint(_OUT_OF_TURN):
        yield from activities
        return
    rest = activities
    if Action.SPLIT in actions:
        yield from (each for each in activities if each.action is Action.OPENING)
        rest = _without_repeated_splits([a for a in activities if a.action is not Action.OPENING])
        rest.sort(key=lambda each: not (each.action is Action.SPLIT and router.units(each.symbol)))
    waiting: list[Activity] = []
    for activity in rest:
        tried = (activity, *waiting)
        waiting = []
        for each in tried:
            if each.action is not Action.SELL or router.units_for(each) >= each.units:
                yield each
            else:
                waiting.append(each)
        if waiting and waiting[0] is activity:
            waiting.append(waiting.pop(0))
    yield from waiting


def _without_repeated_splits(activities: list[Activity]) -> list[Activity]:
    first = {(a.symbol, a.ratio): a for a in reversed(activities) if a.action is Action.SPLIT}
    return [a for a in activities if a.action is not Action.SPLIT or first[a.symbol, a.ratio] is a]


def _shortfalls(parts: list[Entry], router: Router) -> Iterable[Fault]:
    """Find the balances that a day drew on and left below zero, each with the last row that did."""
    found = {}
    for part in parts:
        a = part.activity
        name = part.account
        for currency, amount in part.cash:
            balance = router.states[name].cash[currency]
            if balance < ZERO and amount < ZERO and not _is_lent(router.accounts, name, a):
                fault = Fault("overdraft", a.day, currency, a, -balance, name)
                found[name, "cash", currency] = fault
        for move in part.moves:
            if move.held < ZERO and move.units < ZERO:
                fault = Fault("oversell", a.day, move.symbol, a, -move.held, name)
                found[name, "units", move.symbol] = fault
    return found.values()


def _is_lent(accounts: Accounts, name: str, a: Activity) -> bool:
    if a.details.get(ON_MARGIN) is True:
        return True
    return name != UNDECLARED and accounts.named(name).may_owe
