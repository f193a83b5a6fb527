"""`diff`: what changed since a backup, in words."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from openinvest.calc.ledger.narration import narrate
from openinvest.calc.ledger.replay import in_order
from openinvest.memory.books.ledger_file import MAX_LEDGER_BYTES, parse_ledger
from openinvest.memory.books.portfolio_file import parse_portfolio
from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_bytes
from openinvest.memory.storage.git import Commit, Repository
from openinvest.memory.storage.home import Home
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import ZERO, grouped, round_price, tidy
from openinvest.model.snapshot import Snapshot
from openinvest.services.books.backups import find_backup
from openinvest.services.books.loading import find_conflict, roll_forward
from openinvest.services.books.workspace import Workspace

_Reader = Callable[[str], bytes | None]


@dataclass(frozen=True, slots=True)
class BalanceChange:
    """`kind` is `units`, `avg_cost`, `on_order` or `cash`, and `name` a symbol or currency."""

    kind: str
    name: str
    before: Decimal | None
    after: Decimal | None
    summary: str


@dataclass(frozen=True, slots=True)
class FileChange:
    """`change` is `added`, `changed` or `removed`."""

    file: str
    change: str
    summary: str


@dataclass(frozen=True, slots=True)
class Difference:
    """`to` is None for the present. `recorded` and `removed` word the ledger's rows."""

    from_: Commit
    to: Commit | None
    summary: str
    balances: list[BalanceChange]
    recorded: list[str]
    removed: list[str]
    files: list[FileChange]
    problems: list[Problem] = field(default_factory=list)


def diff(workspace: Workspace, rev: str | None = None, to: str | None = None) -> Difference:
    """From a backup, by default the last, to a later one or the present. Writes nothing."""
    start = find_backup(workspace, rev or "HEAD")
    return compare(workspace.home, start, find_backup(workspace, to) if to else None)


def compare(home: Home, start: Commit, end: Commit | None) -> Difference:
    repository = Repository(home.memory)
    books = [home.portfolio.name, home.ledger.name]
    old_tree = repository.tree(start)
    new_tree = repository.tree(end) if end else repository.scan(books, store=False)[0]
    old = _reader(repository, old_tree, start)
    new = _reader(repository, new_tree, end)
    names = sorted(n for n in {*old_tree, *new_tree} if old_tree.get(n) != new_tree.get(n))
    files = [_file_change(name, old(name), new(name), keys=name not in books) for name in names]
    balances: list[BalanceChange] = []
    added: list[Activity] = []
    gone: list[Activity] = []
    problems = []
    try:
        if set(names) & set(books):
            (before, earlier), (after, later) = _books(home, old, start), _books(home, new, end)
            added = _not_in(later, earlier)
            gone = _not_in(earlier, later)
            balances = list(_balances(before, after, in_order(added)))
    except InvestError as error:
        message = f"Balances are not compared: {error.message}"
        problems.append(Problem("not_compared", message, error.hint))
    words = [each.summary for each in balances] or [f"{f.file} {f.change}" for f in files]
    summary = "; ".join(words) or "nothing changed"
    recorded, removed = ([f"{a.day} {narrate(a)}" for a in rows] for rows in (added, gone))
    return Difference(start, end, summary, balances, recorded, removed, files, problems)


def _reader(repository: Repository, tree: Mapping[str, str], commit: Commit | None) -> _Reader:
    def read(name: str) -> bytes | None:
        if name not in tree:
            return None
        if commit:
            return repository.content(name, tree[name])
        return read_bytes(repository.folder / name, MAX_LEDGER_BYTES)

    return read


def _books(home: Home, read: _Reader, commit: Commit | None) -> tuple[Snapshot, list[Activity]]:
    prefix = f"{commit.rev}:" if commit else f"{home.memory}/"
    portfolio = home.portfolio.name
    history = home.ledger.name
    file = parse_portfolio(Path(prefix + portfolio), read(portfolio) or b"")
    ledger = parse_ledger(Path(prefix + history), read(history) or b"", file.gold_symbol)
    if not find_conflict(file, ledger) and ledger.last_seq > (file.snapshot.ledger_seq or 0):
        roll_forward(file, ledger.activities)
    return file.snapshot, ledger.activities


def _not_in(rows: Sequence[Activity], others: Sequence[Activity]) -> list[Activity]:
    known = {a.id: a.details for a in others}
    return [a for a in rows if known.get(a.id) != a.details]


def _balances(
    before: Snapshot, after: Snapshot, added: Sequence[Activity]
) -> Iterator[BalanceChange]:
    old, new = ({h.symbol: h for h in each.holdings} for each in (before, after))
    for symbol in new | old:
        was, now = (side[symbol].counted_units if symbol in side else ZERO for side in (old, new))
        if was != now:
            words = f"{symbol} {_signed(now - was)}{_at_price(symbol, now - was, added)}"
            yield BalanceChange("units", symbol, tidy(was), tidy(now), words)
        elif now and (cost := old[symbol].avg_cost) != (restated := new[symbol].avg_cost):
            first, last = ("unknown" if c is None else grouped(c) for c in (cost, restated))
            words = f"{symbol} cost {first} to {last}"
            yield BalanceChange("avg_cost", symbol, cost, restated, words)
    yield from _moved("on_order", _on_order(before), _on_order(after), " on order")
    yield from _moved("cash", before.cash, after.cash, "")


def _moved(
    kind: str, before: Mapping[str, Decimal], after: Mapping[str, Decimal], suffix: str
) -> Iterator[BalanceChange]:
    for name in {**after, **before}:
        was = before.get(name, ZERO)
        now = after.get(name, ZERO)
        if was != now:
            yield BalanceChange(kind, name, was, now, f"{name} {_signed(now - was)}{suffix}")


def _on_order(snapshot: Snapshot) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = {}
    for order in snapshot.pending_fund_orders():
        totals[order.symbol] = totals.get(order.symbol, ZERO) + order.amount
    return totals


def _at_price(symbol: str, change: Decimal, added: Sequence[Activity]) -> str:
    """The price, when trades in one direction are the whole of the change."""
    sides = (Action.BUY, Action.FUND_ORDER_CONFIRMED) if change > 0 else (Action.SELL,)
    trades = [(a.units, a.price) for a in added if a.symbol == symbol and a.action in sides]
    priced = [(units, price) for units, price in trades if price is not None]
    if sum(units for units, _ in priced) != abs(change):
        return ""
    if len({price for _, price in priced}) == 1:
        return f" at {grouped(tidy(priced[0][1]))}"
    average = round_price(sum(units * price for units, price in priced) / abs(change))
    return f" at {grouped(tidy(average))} on average"


def _signed(change: Decimal) -> str:
    return f"{'+' if change > 0 else '-'}{grouped(tidy(abs(change)))}"


def _file_change(name: str, old: bytes | None, new: bytes | None, *, keys: bool) -> FileChange:
    before = Counter((old or b"").splitlines())
    after = Counter((new or b"").splitlines())
    counts = {"added": (after - before).total(), "removed": (before - after).total()}
    words = [f"{n:,} line{'s' * (n != 1)} {what}" for what, n in counts.items() if n]
    if keys and old and new and name.endswith((".md", ".yaml")):
        words = _key_changes(name, old, new) or words
    change = "added" if old is None else "removed" if new is None else "changed"
    return FileChange(name, change, "; ".join(words) or "no line differs in its text")


def _key_changes(name: str, old: bytes, new: bytes) -> list[str]:
    try:
        first = Document(Path(name), old)
        second = Document(Path(name), new)
    except InvestError:
        return []  # a note with no frontmatter is told by its lines
    before = dict(_leaves(first.data))
    after = dict(_leaves(second.data))
    words = [
        f"{key} {before.get(key) or 'unset'} to {after.get(key) or 'unset'}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    if words and first.body != second.body:
        return [*words, "text edited"]
    return words


def _leaves(value: Any, place: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, list) and not any(isinstance(each, dict | list) for each in value):
        yield place, ", ".join(map(str, value))
    elif isinstance(value, list):
        for index, item in enumerate(value, 1):
            label = item.get("symbol", index) if isinstance(item, dict) else index
            yield from _leaves(item, f"{place}.{label}")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{place}.{key}" if place else key)
    else:
        yield place, value
