"""The few lines that open a report, and how its figures are written."""

from collections.abc import Iterator
from decimal import Decimal

from openinvest.market.sources.calendar_events import CalendarEvent
from openinvest.model.money import cash_text, round_cash, rounded
from openinvest.services.report.content import DailyReport

_URGENT_SHOWN = 3
_SOON_DAYS = 1
_DATES = {"earnings": "reports earnings", "ex_dividend": "goes ex-dividend", "payment": "pays"}


def signed(value: Decimal | float | None, suffix: str = "", places: int = 2) -> str:
    """`+0.46%`. Zero has no sign, and an unknown figure is a dash."""
    if value is None:
        return "–"
    shown = rounded(value, places)
    return f"{shown:{'+' if shown else ''},f}{suffix}"


def money(amount: Decimal, currency: str, sign: str = "") -> str:
    return cash_text(round_cash(amount, currency), currency, sign if amount else "")


def coming(event: CalendarEvent) -> str:
    """`AAPL reports earnings on 2025-07-31`."""
    when = f"between {event.date_} and {event.until}" if event.until else f"on {event.date_}"
    what = _DATES[event.kind] + (" its dividend" if event.kind == "payment" else "")
    return f"{event.symbol} {what} {when}{' (an estimate)' if event.estimated else ''}"


def summary(report: DailyReport) -> list[str]:
    return [f"{line.rstrip('.')}." for line in (*_day(report), *_urgent(report))]


def _day(report: DailyReport) -> Iterator[str]:
    moved = report.attribution
    base = report.base_currency
    lacking = report.performance is not None and not report.performance.complete
    caveat = ", with data missing" if lacking else ""
    yield f"The account is worth {money(report.total_assets, base)}{caveat}"
    if not moved or moved.change_base is None:
        return
    when = "" if moved.as_of == report.as_of else f" on {moved.as_of}"
    line = f"Holdings moved {signed(moved.portfolio_return_pct, '%')}"
    line += f" ({money(moved.change_base, base, '+')}){when}"
    if moved.benchmark_return_pct is not None:
        line += f", against {signed(moved.benchmark_return_pct, '%')} for {moved.benchmark_symbol}"
    yield line + (f"; {len(moved.excluded)} left out" if moved.excluded else "")
    ranked = sorted(moved.holdings, key=lambda each: each.contribution_pp)
    ends = [(ranked[-1], "added most", 1), (ranked[0], "cost most", -1)] * (len(ranked) > 1)
    drivers = [
        f"{each.symbol} {verb} ({signed(each.contribution_pp, ' pp')})"
        for each, verb, sign in ends
        if rounded(each.contribution_pp) * sign > 0
    ]
    if drivers:
        yield "; ".join(drivers)


def _urgent(report: DailyReport) -> Iterator[str]:
    lines = [each.message for each in report.attention if each.urgent]
    rest = len(report.attention) - len(lines[:_URGENT_SHOWN])
    lines += [
        f"{news.symbol}: {event.one_line_claim}"
        for news in report.news
        for event in news.events[:1]
        if event.severity == "high"
    ]
    soon = report.calendar.events if report.calendar else []
    lines += [coming(each) for each in soon if abs((each.date_ - report.as_of).days) <= _SOON_DAYS]
    yield from lines[:_URGENT_SHOWN]
    if rest:
        more = " more" if rest < len(report.attention) else ""
        yield f"{rest}{more} {'thing needs' if rest == 1 else 'things need'} attention, below"
    if report.failed_sections:
        yield f"Could not be worked out: {', '.join(report.failed_sections)}"
