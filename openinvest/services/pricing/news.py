"""News: storing what an agent or Yahoo found, grading it, and reading it back."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from openinvest.calc.text.news_selection import (
    NEWS_DAYS,
    SEVERITIES,
    STANCES,
    NewsEvent,
    NewsSource,
)
from openinvest.market.events import EventStore
from openinvest.market.news_fetching import ask_each
from openinvest.market.sources.provider import RELAY_VARIABLE, FetchError
from openinvest.model.dates import EARLIEST, parse_day
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import FLATTEN
from openinvest.model.listings import listing_symbol
from openinvest.model.symbols import is_fund, parse_symbol
from openinvest.services.books.workspace import Workspace

MAX_LINE = 500
MAX_TEXT = 4000
MAX_NAMES = 50
REFRESH_SECONDS = 60.0
_SEVERITY_SPELLINGS = {"1": "low", "2": "mid", "medium": "mid", "3": "high"}
_WEB_ADDRESS = re.compile(r"https?://([^\s/?#]+)\S*", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredEvent:
    """`status` is `duplicate` when it was known already. `graded` says whether it has a grade.

    `ingested`, `duplicates` and `events` (those ingested) say the same as openinvest 0.67 did.
    No event starts a committee, so `committee_task_id` is always None.
    """

    status: str
    graded: bool
    event: NewsEvent = field(metadata=FLATTEN)
    ingested: int = 0
    duplicates: int = 0
    events: list[NewsEvent] = field(default_factory=list)
    committee_task_id: str | None = None
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class RecentEvents:
    """Newest first. `total` counts all that matched."""

    status: str = "ok"
    total: int
    events: list[NewsEvent]
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class NewsRefresh:
    """`status` is `error` when Yahoo was asked and never answered. `symbols` are those that did."""

    status: str
    stored: int
    known: int
    symbols: list[str]
    error: str | None = None
    hint: str | None = None
    problems: list[Problem] = field(default_factory=list)


def event_store(workspace: Workspace) -> EventStore:
    return EventStore(workspace.home.db / "events.db")


def ingest_event(
    workspace: Workspace,
    title: str,
    url: str,
    *,
    snippet: str = "",
    source: str = "",
    published_at: str | None = None,
    ingested_by: str = "host-agent",
    one_line_claim: str | None = None,
    stance: str | None = None,
    severity: str | int | None = None,
    event_type: str | None = None,
    affected_symbols: Iterable[str] | str = (),
    entities: Iterable[str] | str = (),
) -> StoredEvent:
    """Store one event, once however often it is told. Without a severity it is ungraded.

    A time in the future becomes now. Grading a stored headline's address grades that headline.
    """
    workspace.require_home()
    now = workspace.now()
    headline = _line(title, "title", required=True)
    address = _WEB_ADDRESS.fullmatch(_line(url, "url", MAX_TEXT))
    if not address:
        raise InvestError(f"{url[:60]!r} is not a web address", "Give the article's https:// URL.")
    if stance and severity is None:
        raise InvestError("a stance needs a severity", "Add a severity of low, mid or high.")
    moment = _moment(published_at, now) if published_at else now
    name = _line(source, "source") or address[1].rpartition("@")[2].removeprefix("www.")
    event = NewsEvent(
        one_line_claim=_line(one_line_claim or "", "claim") or headline,
        ts=min(moment, now),
        stance=None if severity is None else _stance(stance or "neutral"),
        severity=None if severity is None else _severity(severity),
        event_type=_line(event_type or "", "event type").lower() or "other",
        affected_symbols=(*dict.fromkeys(map(_symbol, _names(affected_symbols))),),
        entities=(*dict.fromkeys(_names(entities)),),
        ingested_by=_line(ingested_by, "author"),
        sources=(NewsSource(name, address[0], headline, _line(snippet, "snippet", MAX_TEXT)),),
    )
    ((stored, outcome),) = event_store(workspace).add([event], now)
    known = outcome == "duplicate"
    return StoredEvent(
        status="duplicate" if known else "ok",
        graded=bool(stored.rank),
        event=stored,
        ingested=int(not known),
        duplicates=int(known),
        events=[] if known else [stored],
        problems=list(_remarks(event, stored, clamped=moment > now)),
    )


def grade_event(
    workspace: Workspace,
    event_id: str,
    *,
    stance: str,
    severity: str | int,
    one_line_claim: str | None = None,
    event_type: str | None = None,
) -> StoredEvent:
    """Grade a stored headline, or grade an event anew. Its id, time and sources stay."""
    workspace.require_home()
    grade = {"stance": _stance(stance), "severity": _severity(severity)}
    grade["one_line_claim"] = _line(one_line_claim or "", "claim")
    grade["event_type"] = _line(event_type or "", "event type").lower()
    changes = {key: value for key, value in grade.items() if value}
    event = event_store(workspace).grade(_line(event_id, "id").lower(), changes)
    if event is None:
        raise InvestError(f"no event has the id {event_id[:40]!r}", "See `openinvest news list`.")
    return StoredEvent(status="ok", graded=True, event=event)


def recent_events(
    workspace: Workspace,
    *,
    days: int = NEWS_DAYS,
    symbol: str | None = None,
    graded: bool | None = None,
    limit: int = 0,
) -> RecentEvents:
    """The stored events of the last `days`: all, only `graded` ones, or only ungraded ones."""
    if not 1 <= days <= 36_500 or limit < 0:
        raise InvestError("the number of days or rows is out of range", "Try --days 7.")
    now = workspace.now()
    wanted = _symbol(symbol) if symbol else None
    events = [
        event
        for event in event_store(workspace).between(now - timedelta(days), now)
        if wanted in (None, *event.affected_symbols) and graded in (None, bool(event.rank))
    ]
    return RecentEvents(total=len(events), events=events[: limit or None])


def refresh_news(workspace: Workspace, symbols: Iterable[str] = ()) -> NewsRefresh:
    """Store Yahoo's headlines, ungraded, for these symbols or for every holding it lists."""
    workspace.require_home()
    if workspace.offline:
        hint = "Leave out --offline and unset INVEST_OFFLINE, or use `ingest_event`."
        raise InvestError("news cannot be fetched offline", hint)
    wanted = [*dict.fromkeys(map(_symbol, symbols))] or _held(workspace)
    if not wanted:
        return NewsRefresh(status="ok", stored=0, known=0, symbols=[])
    from openinvest.market.sources.news_yahoo import YahooNews

    yahoo = YahooNews(workspace.env.get(RELAY_VARIABLE, "").strip())
    now = workspace.now()
    answers = ask_each(wanted, yahoo.headlines, time.monotonic() + REFRESH_SECONDS)
    found = {name: answer for name, answer in answers.items() if isinstance(answer, list)}
    events = [replace(e, ts=min(e.ts, now)) for answer in found.values() for e in answer]
    outcomes = [outcome for _, outcome in event_store(workspace).add(events, now)]
    problems = unanswered(answers, "headlines")
    return NewsRefresh(
        status="ok" if found else "error",
        stored=outcomes.count("stored"),
        known=outcomes.count("duplicate"),
        symbols=list(found),
        error=None if found else problems[0].message,
        hint=None if found else "Check the connection, and try again later.",
        problems=problems,
    )


def unanswered(answers: Mapping[str, object], what: str) -> list[Problem]:
    """One problem for each way in which asking for `what` failed, naming its symbols."""
    failed: dict[tuple[str, str], list[str]] = {}
    for symbol, answer in answers.items():
        if isinstance(answer, FetchError):
            failed.setdefault((answer.code, answer.message), []).append(symbol)
    return [
        Problem(code, f"No {what} for {', '.join(names)}: {reason}")
        for (code, reason), names in failed.items()
    ]


def _held(workspace: Workspace) -> list[str]:
    from openinvest.services.books.manager import PortfolioManager

    portfolio = PortfolioManager(workspace).read()
    names = (each.instrument.price_symbol for each in portfolio.appraise().holdings)
    return [*dict.fromkeys(name for name in names if name and not is_fund(name))]


def _remarks(told: NewsEvent, stored: NewsEvent, *, clamped: bool) -> Iterable[Problem]:
    if clamped:
        yield Problem("future_time", "Its time was in the future, so it is stored as now")
    if not stored.affected_symbols and not stored.entities:
        yield Problem("no_symbols", "It names no symbol, so no report shows it", "Add --symbols.")
    if told.rank and (told.rank, told.stance) != (stored.rank, stored.stance):
        hint = f"To change that, run `openinvest news grade {stored.event_id}`."
        yield Problem("grade_kept", f"It stays graded {stored.severity}, {stored.stance}", hint)


def _line(text: str, what: str, limit: int = MAX_LINE, *, required: bool = False) -> str:
    if len(text) > limit:
        raise InvestError(f"the {what} is over {limit:,} characters", "Shorten it.")
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
    if required and not line:
        raise InvestError(f"the {what} is empty", "Give the article's headline.")
    return line


def _names(given: Iterable[str] | str) -> Sequence[str]:
    texts = [given] if isinstance(given, str) else given
    names = [_line(part, "name") for text in texts for part in re.split("[,，;]", text)]
    if len(names) > MAX_NAMES:
        raise InvestError(f"over {MAX_NAMES} names are given", "Keep those that it is about.")
    return [name for name in names if name]


def _symbol(text: str) -> str:
    symbol = parse_symbol(text)
    if re.fullmatch(r"\d{6}(\.SH)?", symbol):
        return listing_symbol(symbol)
    return symbol


def _severity(given: str | int) -> str:
    word = str(given).strip().lower()
    if (word := _SEVERITY_SPELLINGS.get(word, word)) not in SEVERITIES:
        raise InvestError(f"{word[:40]!r} is not a severity", "Use low, mid or high.")
    return word


def _stance(given: str) -> str:
    if (word := given.strip().lower()) not in STANCES:
        raise InvestError(f"{word[:40]!r} is not a stance", "Use risk, opportunity or neutral.")
    return word


def _moment(text: str, now: datetime) -> datetime:
    """A time with no zone is the user's."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = datetime.combine(parse_day(text, "publication time"), datetime.min.time())
    if moment.date() < EARLIEST:
        raise InvestError(f"{text[:40]!r} is before {EARLIEST.year}", "Check the year.")
    if moment.tzinfo:
        return moment
    return moment.replace(tzinfo=now.tzinfo)
