"""Which of a file's rows the books have already.

Each booked row leaves a mark in its ledger row's `imported` list, so an undo forgets it too.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import product

from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.money import EXACT

MARKS = "imported"
TWIN_DAYS = 3
_TOLD_APART = (
    *(Kind.STOCK_DIVIDEND, Kind.RIGHTS, Kind.WRITE_OFF, Kind.FEE_IN_UNITS, Kind.REWARD),
    *(Kind.CASH_IN_LIEU, Kind.DERIVATIVE, Kind.UNEXPLAINED),
)
_ONCE_TAKEN_FOR = (
    *(Kind.TRADE, Kind.TRANSFER, Kind.REWARD, Kind.SWAP, Kind.SPLIT, Kind.SPINOFF),
    Kind.RETURN_OF_CAPITAL,
)
"""The kinds under which the books may have marked a row that is now `_TOLD_APART`."""


@dataclass(slots=True, unsafe_hash=True)
class Mark:
    """A row, apart from how its file spelt it and which symbol it was given.

    `figures` is a digest. `cash_alone` is the text that it would be made from had the row been
    unsupported or, if it is one that covers a short sale, had it been taken for a purchase.
    `formerly` are the texts that an earlier release may have used, and `former` are its marks
    where that read the whole row another way.
    """

    account: str
    day: str
    security: str
    figures: str
    time: str = ""
    id: str = ""
    cash_alone: str = field(default="", compare=False)
    formerly: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    former: tuple["Mark", ...] = field(default=(), compare=False, kw_only=True)

    def __str__(self) -> str:
        return "|".join((*self.content, self.time, self.id)).rstrip("|")

    @property
    def content(self) -> tuple[str, str, str, str]:
        """What two listings of one row have in common."""
        return self.account, self.day, self.security, self.figures


def mark_of(entry: Entry, account: str, currency: str, assumed: Sequence[str] = ()) -> Mark:
    """Mark a row. `account` is the file's own name for it, or else its label.

    `assumed` are the currencies that an earlier release may have given it, if it read none.
    """
    security = _name_digest(entry.security.code or entry.security.label)
    named_currency = currency
    if not entry.cash:
        currency = ""
    cash = _digits(entry.cash)
    units = _digits(entry.units)
    figures = _figures(entry.kind, cash, currency, units, entry.ratio)
    otherwise = _cash_alone(cash, currency)
    if entry.kind is Kind.UNSUPPORTED:
        figures = otherwise
        otherwise = _figures(Kind.TRADE, cash, currency, units, entry.ratio)
    day = str(entry.written or entry.day)
    time = entry.time[:5]
    mark = Mark(_name_digest(account), day, security, _digest(figures), time, entry.id, otherwise)
    if entry.kind in _TOLD_APART or entry.parts:
        mark.formerly = tuple(_former_figures(entry, currency))
    if was := entry.former:
        currencies = [was.currency]
        if not was.currency:
            currencies = [named_currency, *assumed]
        mark.former = tuple(mark_of(was, account, each) for each in currencies)
    return mark


def _former_figures(entry: Entry, currency: str) -> Iterator[str]:
    """Yield a row's figures as read before kinds were told apart, and before rebates counted."""
    units = _digits(entry.units)
    if entry.kind in _TOLD_APART:
        for kind, ratio in product(_ONCE_TAKEN_FOR, dict.fromkeys((entry.ratio, None))):
            yield _figures(kind, _digits(entry.cash), currency, units, ratio)
    charges = (part for part in entry.parts if part.kind in (Kind.FEE, Kind.TAX))
    if rebate := sum(part.cash for part in charges if part.cash > 0):
        for cash in (entry.cash - rebate, entry.cash + rebate):
            yield _figures(entry.kind, _digits(cash), currency, units, entry.ratio)


def id_in(mark: str) -> str:
    """Give the broker's id in a stored mark, if it has one."""
    return "".join(mark.split("|", 5)[5:])


def marks_in(activity: Activity) -> list[str]:
    """List the marks of the rows that an activity was imported from."""
    found = activity.details.get(MARKS)
    if isinstance(found, list):
        return [each for each in found if isinstance(each, str)]
    return []


class Booked:
    """The marks in the books. Each can be claimed once, so identical rows count one by one.

    `same` gives, for the account in a mark, the one that it now goes by.
    """

    def __init__(
        self, activities: Iterable[Activity], same: Mapping[str, str] | None = None
    ) -> None:
        self._by_content: dict[tuple[str, ...], list[Mark]] = defaultdict(list)
        self._by_id: dict[tuple[str, str], list[Mark]] = defaultdict(list)
        for text in (each for activity in activities for each in marks_in(activity)):
            if len(parts := text.split("|", 5)) >= 4:
                account, day, security, figures, time, id_ = [*parts, "", ""][:6]
                account = (same or {}).get(account, account)
                mark = Mark(account, day, security, figures, time, id_)
                self._by_content[mark.content].append(mark)
                self._by_id[mark.account, mark.id].append(mark)

    def __bool__(self) -> bool:
        return any(self._by_content.values())

    def claim_same(self, mark: Mark) -> bool:
        """Claim a row with this content, unless its broker id or time shows it to be another."""
        for other in self._by_content.get(mark.content, ()):
            ids_differ = mark.id and other.id and mark.id != other.id
            times_differ = mark.time and other.time and mark.time != other.time
            if (mark.id and mark.id == other.id) or not (ids_differ or times_differ):
                return self._claim(other)
        return False

    def claim_changed(self, mark: Mark) -> bool:
        """Claim a row with this broker id that differs in one respect. Brokers do reuse ids."""
        if not mark.id:
            return False
        for other in self._by_id.get((mark.account, mark.id), ()):
            if sum(a != b for a, b in zip(mark.content, other.content, strict=True)) == 1:
                return self._claim(other)
        return False

    def claim_former(self, mark: Mark) -> bool:
        """Claim a row that was read another way when it was booked."""
        readings = map(_digest, (mark.cash_alone, *mark.formerly))
        return any(self.claim_same(replace(mark, figures=figures)) for figures in readings)

    def claim_any(self, mark: Mark) -> bool:
        """Claim a row with this mark, however it was read."""
        return self.claim_same(mark) or self.claim_former(mark)

    def claim_by_id(self, mark: Mark) -> bool:
        """Claim a row with this broker id, day and time, whatever it was taken for."""
        for other in self._by_id.get((mark.account, mark.id), ()):
            if mark.id and (mark.day, mark.time) == (other.day, other.time):
                return self._claim(other)
        return False

    def _claim(self, mark: Mark) -> bool:
        self._by_content[mark.content].remove(mark)
        if mark.id:
            self._by_id[mark.account, mark.id].remove(mark)
        return True


def find_duplicates(
    marks: dict[Entry, Mark], booked: Sequence[Activity], spellings: Sequence[str] = ()
) -> tuple[set[Entry], list[Entry]]:
    """Find the entries that are booked already, and those among them that now read differently.

    `spellings` are the labels of one account. Rows marked with any of them count for the first.
    """
    known = Booked(booked, {_digest(each): _digest(spellings[0]) for each in spellings})
    if not known:
        return set(), []
    same = {entry for entry, mark in marks.items() if known.claim_same(mark)}
    as_before = {
        entry
        for entry, mark in marks.items()
        if entry not in same and any(map(known.claim_any, mark.former))
    }
    changed = [entry for entry in marks if entry in as_before and not _reads_as_before(entry)]
    same |= as_before
    changed += [
        entry
        for entry, mark in marks.items()
        if entry not in same and _claim_read_otherwise(known, entry, mark)
    ]
    return same | set(changed), changed


def _reads_as_before(entry: Entry) -> bool:
    """Tell whether a row moves the cash and the units that it did to an earlier release."""

    def moved(row: Entry) -> tuple[Decimal, Decimal, str]:
        return row.cash + sum(part.cash for part in row.parts), row.units, row.currency

    return entry.former is None or moved(entry) == moved(entry.former)


def _claim_read_otherwise(known: Booked, entry: Entry, mark: Mark) -> bool:
    if known.claim_changed(mark) or known.claim_former(mark):
        return True
    return entry.kind is Kind.DERIVATIVE and known.claim_by_id(mark)


def find_same_activities(entries: Iterable[Entry], booked: Sequence[Activity]) -> set[Entry]:
    """Find the rows of our own export that the books hold as they are."""
    exact = [(entry, entry.activity) for entry in entries if entry.activity]
    if not exact:
        return set()
    left = Counter(map(_bare, booked))
    found = set()
    for entry, activity in exact:
        if left[key := _bare(replace(activity, account=entry.account))] > 0:
            left[key] -= 1
            found.add(entry)
    return found


def find_restored(
    rows: Mapping[Entry, Sequence[Activity]], booked: Sequence[Activity]
) -> set[Entry]:
    """Find the rows of our own export for which the books hold all that they would become."""
    left = Counter((*_bare(a), a.to_account) for a in booked)
    found = set()
    for entry, activities in rows.items():
        needed = Counter((*_bare(a), a.to_account) for a in activities)
        if all(left[key] >= count for key, count in needed.items()):
            left.subtract(needed)
            found.add(entry)
    return found


def find_twins(
    added: Iterable[Activity], booked: Sequence[Activity], source: str
) -> Iterator[tuple[Activity, Activity]]:
    """Pair new rows with like ones typed by hand, or imported another way, a few days apart."""
    others: dict[tuple[object, ...], list[Activity]] = defaultdict(list)
    for a in booked:
        if "implied" not in a.details:
            others[_likeness(a)].append(a)
    for a in added:
        for other in others.get(_likeness(a), ()):
            same_way = other.source.startswith(source) and other.account == a.account
            near = abs((other.day - a.day).days) <= TWIN_DAYS
            if not same_way and (near or (other.funding is Funding.EXISTING and other.day > a.day)):
                others[_likeness(a)].remove(other)
                yield a, other
                break


def _likeness(a: Activity) -> tuple[object, ...]:
    if a.action in (Action.BUY, Action.SELL, Action.GIFT):
        return a.action, a.symbol, a.units
    if a.action is Action.FEE:
        return a.action, a.currency, a.amount
    return a.action, a.symbol, a.currency, a.amount


def _bare(a: Activity) -> tuple[object, ...]:
    figures = (a.units, a.amount, a.fee, a.tax_withheld, a.ratio, a.balance, a.avg_cost)
    return a.action, a.day, a.symbol, a.currency, a.account, a.to_symbol, *figures


def _digits(number: Decimal) -> str:
    if not number:
        return "0"
    return f"{EXACT.normalize(number):f}"


def _cash_alone(cash: str, currency: str) -> str:
    return f"{cash}\x1f{currency}"


def _figures(kind: Kind, cash: str, currency: str, units: str, ratio: Fraction | None) -> str:
    return "\x1f".join((kind, cash, currency, units, str(ratio)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


_name_digest = lru_cache(maxsize=1024)(_digest)  # accounts and securities recur on row after row
