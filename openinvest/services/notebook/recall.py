"""`recall`: searching notes, judgments, insights and daily reports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from openinvest.calc.text.ranking import excerpt, rank
from openinvest.memory.books.new_home import STRATEGY_BODY, USER_BODY
from openinvest.memory.pages.index import loose_pages
from openinvest.memory.pages.insights import active_insights
from openinvest.memory.pages.notes import DAILY, NOTES, Page, load_pages, read_page
from openinvest.model.errors import InvestError, Problem
from openinvest.model.judgment_rules import parse_choice
from openinvest.model.money import rounded
from openinvest.risk.spelling import comparable
from openinvest.services.books.holdings import holding_symbol
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.records import ListedJudgment, list_judgments
from openinvest.services.judgments.sharing import may_share, shareable

KINDS = ("note", "judgment", "insight", "report", "file")
MAX_QUERY_CHARS = 1_000
_REPORT_WEIGHT = 0.5
"""Every report names every holding, so a match in one says less."""
_SCORES = re.compile(r"^.*(?:hit[ _-]?rate|brier|命中率|胜率).*$", re.IGNORECASE | re.MULTILINE)
_IN_CHINESE = {"buy": "买入", "accumulate": "加仓", "hold": "持有", "trim": "减仓", "sell": "卖出"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Recollection:
    """`path` is inside memory/. `text` is the whole of a short item, else its best passage."""

    kind: str
    id: str
    path: str
    date: date
    title: str
    text: str
    symbols: tuple[str, ...]
    tags: tuple[str, ...]
    score: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Recall:
    """`total` counts everything that matched, before `limit` and `offset`."""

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
) -> Recall:
    """The best matches first; with no query, the newest. A `limit` of 0 means all.

    `for_agent` leaves out insights and outcomes unless `share_track_record` is on. What is left
    out is not searched either, so a match cannot give it away.
    """
    workspace.require_home()
    query = _checked(query, limit, offset)
    withheld = for_agent and not workspace.settings.share_track_record
    problems = list[Problem]()
    kinds = [parse_choice(kind.lower().removesuffix("s"), KINDS, "a kind")] if kind else KINDS
    wanted = comparable(holding_symbol(symbol)) if symbol else None
    items = [
        (each, page)
        for each in kinds
        for page in _pages(workspace, each, withheld, problems)
        if (not wanted or _is_about(page, wanted))
        and (not tag or tag.lstrip("#").casefold() in map(str.casefold, page.tags))
    ]
    items.sort(key=lambda item: item[1].date, reverse=True)
    scores = _scores(query, items)
    return Recall(
        query=query,
        total=len(scores),
        results=[
            _shown(*items[at], query, scores[at]) for at in list(scores)[offset:][: limit or None]
        ],
        track_record_withheld=withheld,
        problems=problems,
    )


def own_words(workspace: Workspace, name: str, problems: list[Problem]) -> Page | None:
    """A file at the top of memory/, less the words that a new home starts it with."""
    path = workspace.home.memory / name
    if not path.exists() or not (page := read_page(workspace.home, "", name, path, problems)):
        return None
    text = page.text
    for paragraph in f"{USER_BODY.strip()}\n\n{STRATEGY_BODY.strip()}".split("\n\n"):
        text = re.sub(f"^{re.escape(paragraph)}$", "", text, flags=re.MULTILINE)
    if text.strip():
        return replace(page, text=text.strip())
    return None


def _checked(query: str, limit: int, offset: int) -> str:
    if len(query) > MAX_QUERY_CHARS:
        raise InvestError(f"the query is over {MAX_QUERY_CHARS:,} characters", "Give a few words.")
    if limit < 0 or offset < 0:
        raise InvestError("the number of results cannot be negative", "Use 0 for all of them.")
    return " ".join(query.encode(errors="replace").decode().split())


def _pages(workspace: Workspace, kind: str, withheld: bool, problems: list[Problem]) -> list[Page]:
    home = workspace.home
    if kind == "judgment":
        listing = list_judgments(workspace)
        problems += listing.problems
        return [_as_page(shareable(workspace, j) if withheld else j) for j in listing.judgments]
    if kind == "file":
        names = [home.user.name, home.strategy.name, *loose_pages(home)]
        allowed = [name for name in names if not withheld or may_share(workspace, name)]
        return list(filter(None, (own_words(workspace, name, problems) for name in allowed)))
    if kind == "insight":
        pages, found = ([], []) if withheld else active_insights(home)
    else:
        pages, found = load_pages(home, NOTES if kind == "note" else DAILY)
    problems += found
    if kind == "report" and withheld:
        return [
            replace(p, title=_SCORES.sub("", p.title), text=_SCORES.sub("", p.text)) for p in pages
        ]
    return pages


def _as_page(item: ListedJudgment) -> Page:
    j = item.judgment
    title = f"{j.rating} {j.symbol}, {j.conviction} conviction, until {j.horizon} ({item.stage})"
    text = "\n".join(_judgment_lines(item))
    return Page(j.judgment_id, "judgments.jsonl", title, j.day, (j.symbol,), (), text)


def _judgment_lines(item: ListedJudgment) -> Iterator[str]:
    j = item.judgment
    yield j.thesis
    if conditions := [*filter(None, [j.invalidation]), *map(str, j.rules)]:
        yield f"Wrong if: {'; '.join(conditions)}"
    if item.outcome and item.verdict:
        yield f"Outcome: {item.verdict}. {item.outcome.note}"


def _is_about(page: Page, symbol: str) -> bool:
    """By its frontmatter, or by naming the symbol in capitals."""
    named = re.search(rf"(?<![A-Za-z0-9]){re.escape(symbol)}(?![A-Za-z0-9])", page.text)
    return bool(named) or symbol in map(comparable, page.symbols)


def _scores(query: str, items: list[tuple[str, Page]]) -> dict[int, float | None]:
    """By place in `items`, best first."""
    if not query:
        return dict.fromkeys(range(len(items)))
    weighted = {
        match.index: match.score * (_REPORT_WEIGHT if items[match.index][0] == "report" else 1)
        for match in rank(query, [_searched(kind, page) for kind, page in items])
    }
    return dict(sorted(weighted.items(), key=lambda item: -item[1]))


def _searched(kind: str, page: Page) -> str:
    """Symbols and tags count twice. A judgment's rating is found in Chinese too."""
    rating = _IN_CHINESE[page.title.split()[0]] if kind == "judgment" else ""
    title = "" if page.text.startswith(page.title.removesuffix("…")) else page.title
    name = "" if page.fields.get("id") == page.id else page.id
    labels = [*page.symbols, *page.tags] * 2
    return "\n".join([name, str(page.date), title, rating, *labels, page.text])


def _shown(kind: str, page: Page, query: str, score: float | None) -> Recollection:
    return Recollection(
        kind=kind,
        id=page.id,
        path=page.path,
        date=page.date,
        title=page.title,
        text=excerpt(query, page.text, 240 if kind == "report" else 600),
        symbols=page.symbols,
        tags=page.tags,
        score=None if score is None else rounded(score, 3),
    )
