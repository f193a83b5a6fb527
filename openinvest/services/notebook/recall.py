"""`recall`: one search over everything that was said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.calc.text.mentions import Security, as_thing, read_query
from openinvest.calc.text.ranking import Query, Thing, excerpt
from openinvest.memory.pages.notes import CURRENT, REPLACED, Day, Page
from openinvest.model.accounts import label_key
from openinvest.model.classes import class_key
from openinvest.model.dates import parse_day
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.judgment_rules import parse_choice
from openinvest.model.listings import may_mean, standard_key
from openinvest.model.messages import Flag, Message
from openinvest.model.money import rounded_or_none
from openinvest.services.books.symbols import symbols_in
from openinvest.services.books.workspace import Workspace
from openinvest.services.notebook.searching import pages, records, reports
from openinvest.services.notebook.searching.items import Asking, Found, Item
from openinvest.services.notebook.searching.ordering import best_first
from openinvest.services.notebook.searching.pages import own_words as own_words
from openinvest.services.notebook.searching.securities import securities_of

_READERS: dict[str, Callable[[Asking], Found]] = {
    "note": pages.notes,
    "judgment": records.judgments,
    "insight": pages.insights,
    "report": reports.reports,
    "file": pages.files,
    "trade": records.trades,
    "refusal": records.refusals,
    "plan": records.plans,
    "policy": pages.policies,
    "verdict": records.verdicts,
}
KINDS = tuple(_READERS)
MAX_QUERY_CHARS = 1_000
_SHOWN_CHARS = 600
_SHOWN_OF_A_REPORT = 240


@dataclass(frozen=True, slots=True, kw_only=True)
class Recollection:
    """One match. `path` is inside memory/; `text` is all of a short item, else its best passage.

    `state` is current, or else replaced, lapsed, retired, executed or cancelled. Only a note has
    an `author`, a last day `until`, and the id of the note that it was `replaced_by`.
    """

    kind: str
    id: str
    path: str
    date: date
    title: str
    text: str
    symbols: tuple[str, ...]
    tags: tuple[str, ...]
    score: Decimal | None
    state: str = CURRENT
    author: str | None = None
    until: Day | None = None
    replaced_by: str | None = None
    accounts: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Recall:
    """A page of matches. `total` counts them all, before `limit` and `offset`."""

    status: str = "ok"
    query: str
    total: int
    results: list[Recollection]
    track_record_withheld: bool
    problems: list[Problem] = field(default_factory=list)


def recall(
    workspace: Workspace,
    query: str = "",
    *,
    symbol: str | None = None,
    tag: str | None = None,
    kind: str | None = None,
    limit: int = 10,
    offset: int = 0,
    for_agent: bool = False,
    account: str | None = None,
    asset_class: str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    as_of: date | str | None = None,
    everything: bool = False,
) -> Recall:
    """Search the home, best match first; with no query, newest first. A `limit` of 0 means all.

    It gives what is current, or was on the day `as_of`; `everything` adds what no longer holds.
    Unless `share_track_record` is on, `for_agent` leaves out insights, outcomes, and reports that
    `daily_report` did not write. What is left out is not searched, so no match gives it away.
    """
    workspace.require_home()
    query = _checked(query, limit, offset)
    withheld = for_agent and not workspace.settings.share_track_record
    then = workspace.day(as_of, Message("as-of date")) if as_of else None
    first, last = _period(start, end, then)
    items, problems = _read(Asking(workspace, withheld, workspace.today(), then), kind)
    securities = securities_of(workspace, {each for item in items for each in item.page.symbols})
    items = [item for item in items if first <= item.page.date <= last]
    if not everything:
        items = [item for item in items if item.state == CURRENT]
    if symbol:
        meant = _meant(workspace, symbol, securities)
        items = [item for item in items if _is_about(item, meant)]
    if tag or account or asset_class:
        items = [item for item in items if _is_filed(item.page, tag, account, asset_class)]
    items.sort(key=lambda item: item.page.date, reverse=True)
    asked = read_query(query, securities)
    found: Sequence[tuple[Item, float | None]]
    if query:
        found = best_first(workspace, query, asked, items, problems)
    else:
        found = [(item, None) for item in items]
    return Recall(
        query=query,
        total=len(found),
        results=[_shown(item, asked, score) for item, score in found[offset:][: limit or None]],
        track_record_withheld=withheld,
        problems=problems,
    )


def _checked(query: str, limit: int, offset: int) -> str:
    if len(query) > MAX_QUERY_CHARS:
        message = Message("the query is over {most:,} characters", most=MAX_QUERY_CHARS)
        raise InvestError(message, Message("Give a few words."))
    if limit < 0 or offset < 0:
        message = Message("the number of results cannot be negative")
        raise InvestError(message, Message("Use 0 for all of them."))
    return " ".join(query.encode(errors="replace").decode().split())


def _period(
    start: date | str | None, end: date | str | None, as_of: date | None
) -> tuple[date, date]:
    first = date.min
    last = as_of or date.max
    if start:
        first = parse_day(start, Message("the first day"))
    if end:
        last = min(last, parse_day(end, Message("the last day")))
    if first > last:
        message = Message("the first day, {first}, is after {last}", first=first, last=last)
        raise InvestError(message, Message("Give {flag} an earlier day.", flag=Flag("from")))
    return first, last


def _read(asking: Asking, kind: str | None) -> Found:
    """Read one kind or all. One whose file is broken is named, and costs no other."""
    kinds: Sequence[str] = KINDS
    if kind:
        singular = kind.lower().replace("policies", "policy").removesuffix("s")
        kinds = [parse_choice(singular, KINDS, Message("a kind"))]
    items = list[Item]()
    problems = list[Problem]()
    for each in kinds:
        try:
            read, unread = _READERS[each](asking)
        except FileError as error:
            read = []
            unread = [Problem("not_searched", error.message, error.hint, error.file, error.line)]
        items += read
        problems += unread
    return items, list(dict.fromkeys(problems))


def _meant(workspace: Workspace, typed: str, securities: Sequence[Security]) -> Thing:
    """Find what a filter means: a symbol that the home knows, else a name, else any symbol."""
    known = [each for each in securities if any(may_mean(typed, s) for s in each.symbols)]
    named = read_query(typed, securities)
    if not known and len(named.things) == 1 and not named.words.strip():
        return named.things[0]
    symbol = symbols_in(workspace).resolve(typed)
    securities = securities_of(workspace, [symbol])
    return as_thing(each for each in securities if standard_key(symbol) in each.symbols)


def _is_about(item: Item, thing: Thing) -> bool:
    """Tell whether an item is filed under a security, or names it in its text."""
    if any(may_mean(each, symbol) for each in item.page.symbols for symbol in thing.symbols):
        return True
    return thing.is_in(item.searched)


def _is_filed(page: Page, tag: str | None, account: str | None, asset_class: str | None) -> bool:
    if asset_class and class_key(asset_class) not in map(class_key, page.classes):
        return False
    asked = ((tag, page.tags), (account, page.accounts))
    return all(
        label_key(label.lstrip("#")) in map(label_key, labels) for label, labels in asked if label
    )


def _shown(item: Item, query: Query, score: float | None) -> Recollection:
    page = item.page
    text = excerpt(query, page.text, _SHOWN_CHARS)
    if item.kind == "report":
        text = excerpt(query, item.searched or page.text, _SHOWN_OF_A_REPORT)
    return Recollection(
        kind=item.kind,
        id=page.id,
        path=page.path,
        date=page.date,
        title=page.title,
        text=text,
        symbols=page.symbols,
        tags=page.tags,
        score=rounded_or_none(score, 3),
        state=item.state,
        author=page.author if item.kind == "note" else None,
        until=page.until,
        replaced_by=page.replaced_by if item.state == REPLACED else None,
        accounts=page.accounts,
        classes=page.classes,
    )
