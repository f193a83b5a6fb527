"""What only a file's rows taken together show: their order, short positions and balances."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import groupby, pairwise
from typing import TypeVar

from openinvest.formats.parsing.statement import SHORT, Entry, Kind
from openinvest.model.messages import Message
from openinvest.model.money import ZERO, minor_unit

_Moment = TypeVar("_Moment", date, str)
_NOT_COUNTED = (Kind.POSITION, Kind.OUTSIDE_TRADE)
_WITHOUT_CASH = (Kind.TRANSFER, Kind.UNEXPLAINED)


@dataclass(frozen=True, slots=True)
class Balances:
    """One currency's running balance, from where it starts to where our sum ends.

    `difference` is the first row at which the file and our sum differ, with our figure there.
    """

    account: str
    currency: str
    opening: Decimal
    closing: Decimal
    last: Entry
    difference: tuple[Entry, Decimal] | None


def oldest_first(entries: list[Entry], usually_newest_first: bool) -> list[Entry]:
    """Sort entries by day, and each day's into the order in which they happened."""
    dated = [entry for entry in entries if entry.day]
    days = [entry.day for entry in entries if entry.day]
    times = [entry.time for entry in dated if entry.time]
    trend = _trend(days) or _trend(times) or _balance_trend(dated)
    if trend < 0 or (trend == 0 and usually_newest_first):
        dated.reverse()
    return by_time(dated) + [entry for entry in entries if not entry.day]


def by_time(entries: Iterable[Entry]) -> list[Entry]:
    """Sort by day, and a day's trades by time if each has one. Ties keep their order."""
    by_day = sorted(entries, key=_day)
    if not any(entry.time for entry in by_day):
        return by_day
    ordered: list[Entry] = []
    for _, run in groupby(by_day, key=_day):
        day = list(run)
        places = [index for index, entry in enumerate(day) if entry.kind is Kind.TRADE]
        trades = [day[index] for index in places]
        if all(trade.time for trade in trades):
            trades.sort(key=lambda trade: trade.time)
            for index, trade in zip(places, trades, strict=True):
                day[index] = trade
        ordered += day
    return ordered


def set_aside_shorts(
    entries: Iterable[Entry], earlier: Mapping[tuple[str, str], Decimal] | None = None
) -> None:
    """Mark short sales unsupported, and with them the purchases that cover them.

    `earlier` are the units short at the start, by account and security. Entries may be passed
    again once those are known.
    """
    owed: dict[tuple[str, str], Decimal] = defaultdict(Decimal, earlier or {})
    for entry in entries:
        if not (owed or entry.short or entry.shorted):
            continue
        key = (entry.account, entry.security.label)
        if entry.short:
            entry.shorted = -min(entry.units, owed[key])
            entry.leave_out(Kind.UNSUPPORTED, SHORT)
        elif entry.kind in (Kind.TRADE, *_WITHOUT_CASH) and entry.units > 0 and owed[key]:
            _cover(entry, min(owed[key], entry.units))
        owed[key] += entry.shorted


def _cover(entry: Entry, units: Decimal) -> None:
    """Send these of the units that arrive back to their lender."""
    entry.shorted = -units
    entry.parts = [part for part in entry.parts if not part.repays_short]
    if units == entry.units:
        reason = Message("it covers a short sale, and short sales are not supported")
        entry.leave_out(Kind.UNSUPPORTED, reason)
    else:
        returned = entry.add_part(Kind.TRANSFER, ZERO)
        returned.units = -units
        returned.note = "covers a short sale"
        returned.repays_short = True


def cancel_round_trips(entries: Iterable[Entry]) -> None:
    """Ignore units that leave an account and come back on the same day."""
    waiting: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.kind in _WITHOUT_CASH and not entry.parts:
            place = (entry.account, entry.day, entry.security.label)
            if others := waiting[*place, -entry.units]:
                other = others.pop()
                entry.leave_out(Kind.IGNORED, _paired_with(other))
                other.leave_out(Kind.IGNORED, _paired_with(entry))
            else:
                waiting[*place, entry.units].append(entry)


def _paired_with(other: Entry) -> Message:
    return Message("a move within the account, with line {line}", line=other.line)


def check_balances(entries: Sequence[Entry]) -> Iterator[Balances]:
    """Compare our cash at the end of each day with the balances that the file states that day.

    Brokers do not always list a day's rows in the order in which they ran the balance.
    """
    if all(entry.balance is None for entry in entries):
        return
    runs: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        moves = entry.cash or entry.parts or entry.balance is not None
        if entry.day and moves and entry.kind not in _NOT_COUNTED:
            runs[entry.account, entry.currency].append(entry)
        if entry.day and entry.kind not in (*_NOT_COUNTED, Kind.IGNORED):
            for part in entry.parts:
                if part.cash and part.currency != entry.currency:
                    runs[entry.account, part.currency].append(part)
    for (account, currency), run in runs.items():
        if any(map(_states_balance, run)):
            yield _follow(account, currency, [list(day) for _, day in groupby(run, key=_day)])


def _states_balance(entry: Entry) -> bool:
    """Tell whether a row gives a balance. Zero counts only on a row that is there to give one."""
    return bool(entry.balance) or (entry.kind is Kind.IGNORED and entry.balance == 0)


def _follow(account: str, currency: str, days: list[list[Entry]]) -> Balances:
    opening = None
    moved = ZERO
    slack = minor_unit(currency) / 2
    slip = None
    for day in days:
        before = moved
        moved = moved + sum(map(_change, day))
        stated = {entry.balance for entry in day if entry.balance is not None}
        if stated and opening is None:
            starts = [e.balance - _change(e) - before for e in day if e.balance is not None]
            opening = next((start for start in starts if start + moved in stated), starts[0])
        if opening is None or not stated or slip:
            continue
        if all(abs(opening + moved - balance) > slack for balance in stated):
            slip = _first_slip(day, opening + before)
    opening = opening or ZERO
    return Balances(account, currency, opening, opening + moved, days[-1][-1], slip)


def _first_slip(day: list[Entry], ours: Decimal) -> tuple[Entry, Decimal]:
    for entry in day:
        ours += _change(entry)
        if entry.balance is not None and entry.balance != ours:
            return entry, ours
    return next(e for e in reversed(day) if e.balance is not None), ours


def _change(entry: Entry) -> Decimal:
    if entry.kind is Kind.IGNORED:
        return ZERO
    return entry.cash + sum(part.cash for part in entry.parts if part.currency == entry.currency)


def _day(entry: Entry) -> date:
    return entry.day or date.max


def _trend(values: Sequence[_Moment]) -> int:
    """Count the steps up, less the steps down."""
    return sum((later > earlier) - (later < earlier) for earlier, later in pairwise(values))


def _balance_trend(entries: Sequence[Entry]) -> int:
    """Count the balances that follow from the row above, less those from the row below."""
    stated = [(entry.balance, entry.cash) for entry in entries if entry.balance is not None]
    return sum(
        (first + change == second) - (second + earlier == first)
        for (first, earlier), (second, change) in pairwise(stated)
    )
