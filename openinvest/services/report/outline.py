"""A report as sections of plain text. Every format is drawn from this, so they cannot differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from openinvest.calc.text.news_selection import NEWS_DAYS, HoldingNews, NewsEvent
from openinvest.calc.valuation.attribution import Attribution
from openinvest.model.money import grouped, rounded
from openinvest.services.pricing.live_prices import Reading
from openinvest.services.report.attention import CHECKS
from openinvest.services.report.content import DailyReport
from openinvest.services.report.summary import coming, money, signed

_SOURCES_SHOWN = 3
_NAME_WIDTH = 24


@dataclass(frozen=True, slots=True)
class Item:
    """One bullet. `aside` is of less weight; `links` are pairs of name and web address."""

    text: str
    aside: str = ""
    links: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, slots=True)
class Grid:
    """Each row is a label and then figures, which are right-aligned. `gains` may be coloured."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    gains: bool = False


Block = str | list[Item] | Grid


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: list[Block]


def title(report: DailyReport) -> str:
    owner = f" for {report.name}" if report.name else ""
    return f"Daily report{owner}, {report.as_of}"


def outline(report: DailyReport) -> list[Section]:
    def section(heading: str, key: str, blocks: Iterator[Block]) -> Section:
        failure = report.failed_sections.get(key)
        shown = [f"This section failed: {failure}"] if failure else filter(None, blocks)
        return Section(heading, list(shown))

    sections = [
        section("What matters today", "", _opening(report)),
        section("What moved", "attribution", _moves(report)),
        section(f"News of the last {NEWS_DAYS} days", "news", _news(report)),
        section("The next 7 days", "calendar", _calendar(report)),
        section("Performance and income", "performance", _performance(report)),
        section("Needs attention", "", _attention(report)),
        section("Committee verdicts, model-written", "verdicts", _verdicts(report)),
        section("Macro readings", "macro", iter([readings_grid(report.macro)])),
    ]
    return [each for each in sections if each.blocks]


def readings_grid(readings: Sequence[Reading]) -> Grid:
    return Grid(["Reading", "Level", "Change", "As of"], [_reading(each) for each in readings])


def _opening(report: DailyReport) -> Iterator[Block]:
    yield [Item(line) for line in report.summary]
    if report.opening:
        yield f"Model-written: {' '.join(report.opening)}"


def _moves(report: DailyReport) -> Iterator[Block]:
    moved = report.attribution
    if moved is None:
        return
    if moved.holdings:
        yield _moves_grid(moved, report.names)
        yield f"Returns are in {report.base_currency}, cash excluded. {_benchmark(moved)}".strip()
    elif not moved.excluded:
        yield "Nothing is held yet."
    notes = [Item(f"{each.symbol} {note}.") for each in moved.holdings for note in each.notes]
    yield [Item(f"{each.symbol} is left out: {each.reason}.") for each in moved.excluded] + notes


def _label(symbol: str, names: Mapping[str, str]) -> str:
    """A code made of digits tells a reader nothing, so its name goes with it."""
    name = (
        names.get(symbol, "").removeprefix(symbol).strip() if any(map(str.isdigit, symbol)) else ""
    )
    return f"{symbol} {name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 1] + '…'}".strip()


def _moves_grid(moved: Attribution, names: Mapping[str, str]) -> Grid:
    rows = [
        [
            _label(each.symbol, names) + ("" if each.as_of == moved.as_of else f" ({each.as_of})"),
            f"{rounded(each.weight * 100, 1)}%",
            signed(each.return_pct, "%"),
            signed(each.contribution_pp, " pp"),
            signed(each.local_return_pct, "%"),
            signed(each.currency_return_pct, "%"),
            signed(each.vs_benchmark_pp, " pp"),
        ]
        for each in moved.holdings
    ]
    total = moved.portfolio_return_pct
    lead = signed(moved.vs_benchmark_pp, " pp")
    rows.append(["All holdings", "100.0%", signed(total, "%"), signed(total, " pp"), "", "", lead])
    headings = ["Holding", "Weight", "Return", "Contribution", "Local", "Currency", "vs benchmark"]
    width = len(headings) - (moved.vs_benchmark_pp is None)
    return Grid(headings[:width], [row[:width] for row in rows], gains=True)


def _benchmark(moved: Attribution) -> str:
    name = f"Closes of {moved.as_of}. The benchmark, {moved.benchmark_symbol},"
    if moved.benchmark_symbol is None:
        return f"Closes of {moved.as_of}."
    if moved.benchmark_return_pct is None:
        return f"{name} is left out: {moved.benchmark_unavailable}."
    when = "" if moved.benchmark_as_of == moved.as_of else f" on {moved.benchmark_as_of}"
    return f"{name} moved {signed(moved.benchmark_return_pct, '%')}{when} in its own currency."


def _news(report: DailyReport) -> Iterator[Block]:
    items = [_story(news, event) for news in report.news for event in news.events]
    yield items or "Nothing of mid or high severity is stored for your holdings."


def _story(news: HoldingNews, event: NewsEvent) -> Item:
    grade = f"{event.stance}, {event.severity} severity" if event.rank else "ungraded headline"
    sources = event.sources[:_SOURCES_SHOWN]
    links = [(s.name, s.url) for s in sources if s.url.lower().startswith(("http://", "https://"))]
    unlinked = [s.name for s in sources if (s.name, s.url) not in links]
    subject = f"{news.symbol} (through {news.via})" if news.via else news.symbol
    aside = ", ".join([grade, str(event.ts.date()), *unlinked])
    return Item(f"{subject}: {event.one_line_claim}", f"({aside})", links)


def _calendar(report: DailyReport) -> Iterator[Block]:
    calendar = report.calendar
    if calendar is None:
        return
    yield [Item(f"{coming(each)}.") for each in calendar.events]
    if calendar.note or not calendar.events:
        yield f"Earnings and dividend dates: {calendar.note or 'none'}."


def _performance(report: DailyReport) -> Iterator[Block]:
    returns = report.performance
    base = report.base_currency
    if returns is None or report.income_30d is None:
        return
    items = [Item(returns.message)] if returns.message else []
    if returns.twr_all is not None:
        spans = {"in 30 days": returns.twr_30d, "this year": returns.twr_ytd}
        spans[f"since {returns.since}"] = returns.twr_all
        known = [f"{signed(v, '%')} {span}" for span, v in spans.items() if v is not None]
        items.append(Item(f"Time-weighted return: {', '.join(known)}."))
        paid_in = money(returns.opening_nav + returns.net_flows, base)
        items.append(Item(f"Gain: {money(returns.gain, base, '+')} on {paid_in} put in."))
    if returns.xirr is not None:
        items.append(Item(f"Money-weighted return: {signed(returns.xirr, '%')} a year."))
    if against := returns.benchmark:
        text = f"{against.symbol} returned {signed(against.return_same_window, '%')} meanwhile"
        items.append(Item(f"{text}; the difference is {signed(against.excess, ' pp')}."))
    if (fall := returns.max_drawdown) and fall.peak:
        text = f"Deepest fall: {signed(-abs(fall.pct), '%')}, from {fall.peak} to {fall.trough}."
        items.append(Item(text))
    yield [*items, Item(f"{report.income_30d.line}.")]


def _attention(report: DailyReport) -> Iterator[Block]:
    items = [Item(f"{each.message.rstrip('.')}.", each.hint) for each in report.attention]
    failed = [(name, why) for name, why in report.failed_sections.items() if name in CHECKS]
    items += [Item(f"The check of {name} failed: {why}") for name, why in failed]
    yield items or "Nothing."


def _verdicts(report: DailyReport) -> Iterator[Block]:
    yield [Item(f"{each.symbol}: {each.verdict}") for each in report.verdicts]


def _reading(reading: Reading) -> list[str]:
    if reading.value is None:
        return [reading.name, "no data", "", ""]
    level = f"{rounded(reading.value):,}"
    change = signed(reading.change)
    if reading.unit == "percent":
        level = f"{level}%"
        change = signed(reading.change, " pp")
    elif reading.unit == "rate":
        level = grouped(reading.value)
        change = signed(reading.change_pct, "%")
    return [reading.name, level, change, f"{reading.as_of}{' (stale)' if reading.is_stale else ''}"]
