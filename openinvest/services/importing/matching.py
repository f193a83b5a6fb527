"""Which of a file's rows the books have already.

Each booked row leaves a mark in its ledger row's `imported` list, so an undo forgets it too.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from openinvest.formats.parsing.statement import Entry, Kind
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.money import tidy

MARKS = "imported"
TWIN_DAYS = 3


@dataclass(frozen=True, slots=True)
class Mark:
    """A row, apart from how its file spelt it and which symbol it was given.

    `cash_alone` is what `figures` would be had the row been unsupported or, if it is one that
    covers a short sale, had it been taken for a purchase.
    """

    account: str
    day: str
    security: str
    figures: str
    time: str = ""
    id: str = ""
    cash_alone: str = field(default="", compare=False)

    def __str__(self) -> str:
        return "|".join((*self.content, self.time, self.id)).rstrip("|")

    @property
    def content(self) -> tuple[str, str, str, str]:
        """What two listings of one row have in common."""
        return self.account, self.day, self.security, self.figures


def mark_of(entry: Entry, account: str, currency: str) -> Mark:
    """Mark a row. `account` is the file's own name for it, or else its label."""
    security = _hash(entry.security.code or entry.security.label)
    if not entry.cash:
        currency = ""
    cash = (_digits(entry.cash), currency)
    units = (_digits(entry.units), entry.ratio)
    if entry.kind is Kind.UNSUPPORTED:
        figures = _hash(*cash)
        otherwise = _hash(Kind.TRADE, *cash, *units)
    else:
        figures = _hash(entry.kind, *cash, *units)
        otherwise = _hash(*cash)
    day = str(entry.written or entry.day)
    return Mark(_hash(account), day, security, figures, entry.time[:5], entry.id, otherwise)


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
                mark = Mark((same or {}).get(parts[0], parts[0]), *parts[1:])
                self._by_content[mark.content].append(mark)
                self._by_id[mark.account, mark.id].append(mark)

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
    known = Booked(booked, {_hash(each): _hash(spellings[0]) for each in spellings})
    same = {entry for entry, mark in marks.items() if known.claim_same(mark)}
    changed = [
        entry
        for entry, mark in marks.items()
        if entry not in same
        and (known.claim_changed(mark) or known.claim_same(replace(mark, figures=mark.cash_alone)))
    ]
    return same | set(changed), changed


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
    return f"{tidy(number):f}"


def _hash(*parts: object) -> str:
    return hashlib.sha256("\x1f".join(map(str, parts)).encode(errors="replace")).hexdigest()[:10]
