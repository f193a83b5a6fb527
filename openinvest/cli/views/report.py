"""The daily report, news and macro readings on a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from openinvest.calc.text.news_selection import NewsEvent
from openinvest.cli.tables import pairs, table, text
from openinvest.services.pricing.live_prices import LivePrices
from openinvest.services.pricing.news import NewsRefresh, RecentEvents, StoredEvent
from openinvest.services.report import DailyReport
from openinvest.services.report.outline import Grid, Item, outline, readings_grid, title

_TONES = {"+": "green", "-": "red"}


def report(console: Console, result: DailyReport) -> None:
    console.print(text(title(result), "bold"))
    for section in outline(result):
        console.print()
        console.print(text(section.title, "bold underline"))
        for block in section.blocks:
            if isinstance(block, str):
                console.print(text(block, "dim"))
            else:
                console.print(_grid(block) if isinstance(block, Grid) else _bullets(block))
    if result.saved_to:
        console.print()
        console.print(text(f"Saved as {result.saved_to}", "dim"))


def readings(console: Console, result: LivePrices) -> None:
    console.print(_grid(readings_grid(result.readings)))


def event(console: Console, result: StoredEvent) -> None:
    stored = result.event
    console.print(text("Already stored." if result.status == "duplicate" else "Stored.", "bold"))
    rows = [("Id", stored.event_id), ("Claim", stored.one_line_claim), ("Grade", _grade(stored))]
    rows.append(("About", ", ".join((*stored.affected_symbols, *stored.entities))))
    rows.append(("Sources", ", ".join(source.name for source in stored.sources)))
    console.print(pairs(rows))


def events(console: Console, result: RecentEvents) -> None:
    if not result.events:
        console.print("No news is stored for those days. Try `openinvest news refresh`.")
        return
    rows = [
        (e.ts.date(), ", ".join(e.affected_symbols), _grade(e), e.one_line_claim, e.event_id)
        for e in result.events
    ]
    drawn = table("", ["Date", "About", "Grade", "Claim", "Id"], rows)
    drawn.columns[0].no_wrap = drawn.columns[-1].no_wrap = True
    console.print(drawn)
    if result.total > len(rows):
        console.print(text(f"{len(rows)} of {result.total}; -n 0 shows all.", "dim"))


def refreshed(console: Console, result: NewsRefresh) -> None:
    asked = ", ".join(result.symbols) or "no symbol"
    console.print(text(f"Headlines for {asked}: {result.stored} new, {result.known} known."))


def _grade(stored: NewsEvent) -> str:
    if stored.rank:
        return f"{stored.severity} {stored.stance}"
    return "ungraded"


def _grid(grid: Grid) -> Table:
    label, *figures = grid.headings
    tones = _TONES if grid.gains else {}
    rows = [[text(cell, tones.get(cell[:1], "")) for cell in row] for row in grid.rows]
    return table("", [label, *(f">{each}" for each in figures)], rows)


def _bullets(items: list[Item]) -> Table:
    drawn = Table.grid(padding=(0, 1))
    drawn.add_column()
    drawn.add_column(overflow="fold")
    for item in items:
        aside = " ".join(filter(None, [item.aside, *(f"{name} {url}" for name, url in item.links)]))
        drawn.add_row(Text("•"), text(item.text) + text(f" {aside}", "dim"))
    return drawn
