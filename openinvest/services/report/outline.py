"""A report as sections of plain text. Every format is drawn from this, or from parts of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from openinvest.calc.text.news_selection import NEWS_DAYS, HoldingNews, NewsEvent
from openinvest.calc.valuation.attribution import Attribution, HoldingReturn
from openinvest.languages.habits import Named
from openinvest.model.classes import class_label, dimension_label
from openinvest.model.labels import label
from openinvest.model.messages import Joined, Message, Term, listed, phrases, sentences
from openinvest.model.money import (
    DASH,
    amount_text,
    cash_text,
    figure_text,
    grouped,
    percent_text,
    share_text,
)
from openinvest.services.planning.allocation import AllocationRow
from openinvest.services.pricing.live_prices import Reading
from openinvest.services.report.attention import CHECKS
from openinvest.services.report.content import SECTION_NAMES, DailyReport
from openinvest.services.report.summary import coming, full_stop, naming
from openinvest.services.valuation.by_account import AccountLine
from openinvest.services.valuation.performance import Performance

_SOURCES_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Item:
    """One bullet. `aside` is of less weight; `links` are pairs of name and web address."""

    text: str
    aside: str = ""
    links: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, slots=True)
class Grid:
    """A table. Each row is a label and then figures, which are coloured if they are `gains`."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    gains: bool = False


Block = str | list[Item] | Grid


@dataclass(frozen=True, slots=True)
class Section:
    """A heading and what stands under it. `key` names it in any language."""

    title: str
    blocks: list[Block]
    key: str = ""


def title(report: DailyReport) -> str:
    """Give the report its title."""
    if report.name:
        return Message("Daily report for {name}, {day}", name=report.name, day=report.as_of)
    return Message("Daily report, {day}", day=report.as_of)


def outline(report: DailyReport) -> list[Section]:
    """Lay the report out in sections, leaving out the empty ones."""

    def section(heading: str, key: str, blocks: Iterable[Block]) -> Section:
        if failure := report.failed_sections.get(key):
            blocks = [Message("This section failed: {reason}", reason=failure)]
        return Section(heading, [block for block in blocks if block], key)

    sections = [
        section(Message("What matters today"), "summary", _opening(report)),
        section(Message("What moved"), "attribution", _moves(report)),
        section(Message("Accounts"), "accounts", _accounts(report)),
        section(Message("Allocation"), "allocation", _allocations(report)),
        section(Message("Goal"), "goal", _goal(report)),
        section(Message("News of the last {days} days", days=NEWS_DAYS), "news", _news(report)),
        section(Message("The next 7 days"), "calendar", _calendar(report)),
        section(Message("Performance and income"), "performance", _performance(report)),
        section(Message("Planned trades"), "planned trades", _planned(report)),
        section(Message("Needs attention"), "attention", _attention(report)),
        section(Message("Committee verdicts, model-written"), "verdicts", _verdicts(report)),
        section(Message("Macro readings"), "macro", _macro(report)),
    ]
    return [each for each in sections if each.blocks]


def readings_grid(readings: Sequence[Reading]) -> Grid:
    """Lay macro readings out as a table."""
    headings = [
        Term("a market's indicator", "Reading"),
        Message("Level"),
        Message("Change"),
        Message("As of"),
    ]
    return Grid(headings, [_reading(each) for each in readings])


def _macro(report: DailyReport) -> Iterator[Block]:
    if known := [each for each in report.macro if each.value is not None]:
        yield readings_grid(known)


def _change(percent: Decimal | float | None) -> str:
    return percent_text(percent, sign="+")


def _contribution(points: Decimal | float | None) -> str:
    if points is None:
        return DASH
    return Term("a contribution, in a table", "{points} pp", points=figure_text(points, sign="+"))


def _points(points: Decimal | float | None) -> str:
    if points is None:
        return DASH
    return Message("{points} pp", points=figure_text(points, sign="+"))


def _opening(report: DailyReport) -> Iterator[Block]:
    yield [Item(line) for line in report.summary]
    if report.opening:
        yield Message("Model-written: {text}", text=" ".join(report.opening))


def _moves(report: DailyReport) -> Iterator[Block]:
    moved = report.attribution
    if moved is None:
        return
    if moved.holdings:
        yield _moves_grid(moved, report)
        yield sentences(
            Message("Returns are in {currency}, cash excluded.", currency=report.base_currency),
            Message("Shares are of these holdings at the close before, not of total assets."),
            Message("Closes of {day}.", day=moved.as_of),
            _benchmark(moved),
        )
    elif not moved.excluded:
        yield Message("Nothing is held yet.")
    yield [Item(remark) for remark in move_remarks(moved, report.names)]


def move_remarks(moved: Attribution, names: Mapping[str, str]) -> Iterator[str]:
    """Say which holdings the day's move leaves out, and where it may not be what was made."""
    for left_out in moved.excluded:
        symbol = Named(left_out.symbol, names.get(left_out.symbol))
        yield Message("{symbol} is left out: {reason}.", symbol=symbol, reason=left_out.reason)
    for held in moved.holdings:
        symbol = Named(held.symbol, names.get(held.symbol))
        for note in held.notes:
            yield Message("{symbol} {note}.", symbol=symbol, note=note)


def _moves_grid(moved: Attribution, report: DailyReport) -> Grid:
    """Lay the moves out, money first. Returns are split only if an exchange rate had a part."""
    base = report.base_currency
    headings = [
        Message("Holding"),
        Message("Gain {currency}", currency=base),
        Message("Return"),
        Message("Share of holdings"),
        Message("Contribution"),
    ]
    rows = [_move_row(each, moved, report) for each in moved.holdings]
    total = moved.portfolio_return_pct
    gain = amount_text(moved.change_base, base, "+")
    whole = [Message("All holdings"), gain, _change(total), share_text(1), _contribution(total)]
    if any(each.currency_return_pct for each in moved.holdings):
        headings.append(Term("a return in the holding's own currency", "Local"))
        headings.append(Term("the exchange rate's part of a return", "Currency"))
        for row, held in zip(rows, moved.holdings, strict=True):
            row.extend([_change(held.local_return_pct), _change(held.currency_return_pct)])
        whole += ["", ""]
    return Grid(headings, [*rows, whole], gains=True)


def _move_row(held: HoldingReturn, moved: Attribution, report: DailyReport) -> list[str]:
    holding: str = Named(held.symbol, report.names.get(held.symbol))
    if held.as_of != moved.as_of:
        holding = Message("{holding} ({day})", holding=holding, day=held.as_of)
    return [
        holding,
        amount_text(held.change_base, report.base_currency, "+"),
        _change(held.return_pct),
        share_text(held.weight),
        _contribution(held.contribution_pp),
    ]


def _benchmark(moved: Attribution) -> str:
    symbol = moved.benchmark_symbol
    if symbol is None:
        return ""
    if moved.benchmark_return_pct is None:
        return Message(
            "The benchmark, {symbol}, is left out: {reason}.",
            symbol=symbol,
            reason=moved.benchmark_unavailable,
        )
    change = _change(moved.benchmark_return_pct)
    if moved.benchmark_as_of == moved.as_of:
        return Message(
            "The benchmark, {symbol}, moved {change} in its own currency.",
            symbol=symbol,
            change=change,
        )
    return Message(
        "The benchmark, {symbol}, moved {change} on {day} in its own currency.",
        symbol=symbol,
        change=change,
        day=moved.benchmark_as_of,
    )


def _accounts(report: DailyReport) -> Iterator[Block]:
    if not report.accounts:
        return
    base = report.base_currency
    inside = [_account_row(line, base) for line in report.accounts if not line.outside]
    outside = [_account_row(line, base) for line in report.accounts if line.outside]
    if outside:
        inside.append([Message("Portfolio"), cash_text(report.total_assets, base), ""])
    whole = [Message("Net worth"), cash_text(report.net_worth, base), ""]
    headings = [Message("Account"), Term("of all the assets", "Value"), Message("Return this year")]
    yield Grid(headings, [*inside, *outside, whole])
    if names := report.net_worth_excludes:
        yield Message("Left out for lack of a price or rate: {names}.", names=listed(names))


def _account_row(line: AccountLine, base: str) -> list[str]:
    value = cash_text(line.value_base, base)
    if line.outside:
        return [Message("{account} (outside)", account=line.label), value, ""]
    return [line.label, value, _change(line.twr)]


def _allocations(report: DailyReport) -> Iterator[Block]:
    for allocation in report.allocations:
        headings = [
            Message("By {dimension}", dimension=dimension_label(allocation.by)),
            Message("Value"),
            Message("Weight"),
            Message("Target"),
            Message("Drift"),
        ]
        yield Grid(headings, [_class_row(row, report.base_currency) for row in allocation.rows])
        yield allocation.source_note


def _class_row(row: AllocationRow, base: str) -> list[str]:
    held = [class_label(row.name), cash_text(row.value, base), percent_text(row.weight_pct)]
    if row.target_pct is None:
        return [*held, "", ""]
    return [*held, percent_text(row.target_pct), _points(row.drift_pct)]


def _goal(report: DailyReport) -> Iterator[Block]:
    if report.goal:
        yield [Item(line) for line in report.goal.summary]


def _news(report: DailyReport) -> Iterator[Block]:
    yield [_story(report, news, event) for news in report.news for event in news.events]


def _story(report: DailyReport, news: HoldingNews, event: NewsEvent) -> Item:
    grade = Message("ungraded headline")
    if event.stance and event.severity:
        grade = Message(
            "{stance}, {level} severity", stance=label(event.stance), level=label(event.severity)
        )
    subject = news.symbol
    if news.via:
        subject = Message("{symbol} (through {index})", symbol=news.symbol, index=news.via)
    links = []
    unlinked = []
    for source in event.sources[:_SOURCES_SHOWN]:
        if source.url.lower().startswith(("http://", "https://")):
            links.append((source.name, source.url))
        else:
            unlinked.append(source.name)
    text = Message("{subject}: {claim}", subject=subject, claim=event.one_line_claim)
    aside = Message("({details})", details=phrases([grade, event.ts.date(), *unlinked]))
    return Item(naming(report, text, news.symbol), aside, links)


def _calendar(report: DailyReport) -> Iterator[Block]:
    calendar = report.calendar
    if calendar is None:
        return
    yield [Item(full_stop(naming(report, coming(each), each.symbol))) for each in calendar.events]
    if calendar.status != "ok":  # else its silence would read as a week with no dates
        yield Message("Earnings and dividend dates: {note}.", note=calendar.note)


def _performance(report: DailyReport) -> Iterator[Block]:
    if report.performance is None or report.income_30d is None:
        return
    lines = [*_returns(report.performance), full_stop(report.income_30d.line)]
    yield [Item(line) for line in lines]


def _returns(returns: Performance) -> Iterator[str]:
    base = returns.base_currency
    if returns.message:
        yield returns.message
    if returns.twr_all is not None:
        yield Message("Time-weighted return: {spans}.", spans=listed(_spans(returns)))
    if returns.twr_all is not None and returns.net_flows is not None:
        yield Message(
            "Gain: {gain} on {paid_in} put in.",
            gain=cash_text(returns.gain, base, "+"),
            paid_in=cash_text(returns.opening_nav + returns.net_flows, base),
        )
    if returns.xirr is not None:
        yield Message("Money-weighted return: {change} a year.", change=_change(returns.xirr))
    if against := returns.benchmark:
        yield Message(
            "{symbol} returned {change} meanwhile; the difference is {points}.",
            symbol=against.symbol,
            change=_change(against.return_same_window),
            points=_points(against.excess),
        )
    if (fall := returns.max_drawdown) and fall.peak:
        yield Message(
            "Deepest fall: {change}, from {peak} to {trough}.",
            change=_change(-abs(fall.pct)),
            peak=fall.peak,
            trough=fall.trough,
        )


def _spans(returns: Performance) -> Iterator[str]:
    if returns.twr_30d is not None:
        yield Message("{change} in 30 days", change=_change(returns.twr_30d))
    if returns.twr_ytd is not None:
        yield Message("{change} this year", change=_change(returns.twr_ytd))
    yield Message("{change} since {day}", change=_change(returns.twr_all), day=returns.since)


def _planned(report: DailyReport) -> Iterator[Block]:
    items = []
    for plan in report.planned_trades:
        text = Message("{id}: {trade}.", id=plan.id, trade=plan.summary)
        if day := plan.intended_date:
            text = Message("{id}: {trade}, on {day}.", id=plan.id, trade=plan.summary, day=day)
        verdict = ""
        if plan.risk:
            verdict = plan.risk.summary
        items.append(Item(naming(report, text, plan.symbol), verdict))
    yield items


def _attention(report: DailyReport) -> Iterator[Block]:
    items = [
        Item(full_stop(naming(report, each.message, each.symbol)), each.hint)
        for each in report.attention
    ]
    for key, reason in report.failed_sections.items():
        if key in CHECKS:
            name = SECTION_NAMES.get(key, key)
            failure = Message("The check of {name} failed: {reason}", name=name, reason=reason)
            items.append(Item(failure))
    yield items


def _verdicts(report: DailyReport) -> Iterator[Block]:
    yield [
        Item(naming(report, Joined(": ", [each.symbol, each.verdict]), each.symbol))
        for each in report.verdicts
    ]


def _reading(reading: Reading) -> list[str]:
    if reading.value is None:
        return [reading.name, Message("no data"), "", ""]
    day = str(reading.as_of)
    if reading.is_stale:
        day = Message("{day} (stale)", day=reading.as_of)
    if reading.unit == "percent":
        return [reading.name, percent_text(reading.value), _points(reading.change), day]
    if reading.unit == "rate":
        return [reading.name, grouped(reading.value), _change(reading.change_pct), day]
    return [reading.name, figure_text(reading.value), figure_text(reading.change, sign="+"), day]
