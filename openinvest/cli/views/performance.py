"""Returns, with a small chart of the account's value."""

from rich.console import Console

from openinvest.calc.valuation.track import Track
from openinvest.cli.tables import change, money, pairs, percent, table, text
from openinvest.services.valuation.performance import Performance

_CHART_ROWS = 6
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def performance(console: Console, result: Performance) -> None:
    if result.track is None:
        console.print(text(result.message))
        return
    base = result.base_currency
    console.print(text(f"{result.since} to {result.as_of}, in {base}", "bold"))
    if len(result.track.days) > 2:
        for line in _chart(
            result.track, min(console.width, 100), ascii_only=console.options.ascii_only
        ):
            console.print(text(line, "cyan"))
    console.print()
    console.print(pairs(_figures(result)))
    if result.breakdown:
        last = ">XIRR" if result.by == "holding" else ">Benchmark"
        rows = [
            (
                row.symbol or row.period,
                *map(money, (row.start_value, row.net_flows, row.end_value)),
                change(row.gain),
                change(row.twr, "%"),
                change(row.xirr if row.symbol else row.benchmark, "%"),
            )
            for row in result.breakdown
        ]
        headings = [(result.by or "").title(), ">Start", ">Paid in", ">End", ">Gain", ">TWR", last]
        console.print()
        console.print(table("", headings, rows))


def _figures(result: Performance) -> list[tuple[str, object]]:
    fall = result.max_drawdown
    benchmark = result.benchmark
    rows: list[tuple[str, object]] = [
        ("Value", money(result.nav) + ("" if result.complete else " (incomplete)")),
        *([("At the start", money(result.opening_nav))] if result.opening_nav else []),
        ("Paid in, net", money(result.net_flows)),
        ("Gain", change(result.gain)),
        ("TWR", change(result.twr_all, "%")),
        ("  last 30 days", change(result.twr_30d, "%")),
        ("  year to date", change(result.twr_ytd, "%")),
        ("XIRR", result.xirr_note or change(result.xirr, "% a year")),
        ("Volatility", percent(result.volatility_annual)),
    ]
    if fall and fall.peak:
        rows.append(("Deepest fall", f"{percent(fall.pct)}, {fall.peak} to {fall.trough}"))
    if benchmark:
        same = benchmark.same_deposits
        lead = text("; your lead ")
        rows += [
            (
                benchmark.symbol,
                change(benchmark.return_same_window, "%")
                + lead
                + change(benchmark.excess, " points"),
            ),
            ("  same deposits in it", text(money(same.value)) + lead + change(same.difference)),
        ]
    return rows


def _chart(track: Track, width: int, *, ascii_only: bool) -> list[str]:
    low = float(track.values.min())
    high = float(track.values.max())
    labels = [money(high, 0), *[""] * (_CHART_ROWS - 2), money(low, 0)]
    margin = max(map(len, labels))
    columns = max(width - margin - 2, 2)
    first = int(track.days[0])
    span = int(track.days[-1] - track.days[0])
    days = [first + round(span * column / (columns - 1)) for column in range(columns)]
    values = track.values[track.days.searchsorted(days, "right") - 1]
    heights = [1 + round((v - low) / (high - low or 1) * (_CHART_ROWS * 8 - 1)) for v in values]
    blocks = "  ..::###" if ascii_only else _EIGHTHS
    return [
        f"{label:>{margin}} " + "".join(blocks[min(max(h - row * 8, 0), 8)] for h in heights)
        for label, row in zip(labels, reversed(range(_CHART_ROWS)), strict=True)
    ]
