"""What `import` and `export` show on a terminal."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table

from openinvest.cli.tables import change, pairs, quantity, table, text
from openinvest.model.money import ZERO, grouped

if TYPE_CHECKING:
    from openinvest.services.importing.exporting import Export
    from openinvest.services.importing.results import FileResult, ImportResult, Unmapped

_LINES_SHOWN = 4


def imported(console: Console, result: "ImportResult") -> None:
    for each in result.files:
        console.print(_file(each))
        console.print()
    for drawn in (_rows(result), _left_out(result), _cash(result), _units(result), _risk(result)):
        if drawn.row_count:
            console.print(drawn)
            console.print()
    for unmapped in result.unmapped:
        if unmapped.candidates:
            candidates(console, unmapped)
    console.print(text(_verdict(result), "bold"))


def candidates(console: Console, unmapped: "Unmapped") -> None:
    title = " ".join(filter(None, (unmapped.id, unmapped.name, unmapped.currency)))
    rows = ((n, c.symbol, c.name, c.exchange) for n, c in enumerate(unmapped.candidates, 1))
    console.print(table(title, [">", "Symbol", "Name", "Exchange"], rows))
    console.print()


def exported(console: Console, result: "Export") -> None:
    console.print(text(f"Wrote {result.activities:,} activities to {result.path}."))


def _file(each: "FileResult") -> Table:
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in each.rows.items() if count)
    facts = {
        "File": each.file,
        "Format": each.format,
        "Account": ", ".join(each.accounts),
        "Dates": f"{each.first_date} to {each.last_date}" if each.first_date else "",
        "Rows": counts or "none",
        "Booked as": each.id,
    }
    return pairs((label, value) for label, value in facts.items() if value)


def _rows(result: "ImportResult") -> Table:
    shown = result.preview
    new = result.rows["new"]
    title = f"The first {len(shown)} of {new:,} new rows" if len(shown) < new else "Rows"
    rows = (
        (r.line, r.date, r.reason if r.outcome == "new" else f"duplicate: {r.reason}")
        for r in shown
    )
    drawn = table(title, [">Line", "Date", "What it books"], rows)
    drawn.columns[1].no_wrap = True
    return drawn


def _left_out(result: "ImportResult") -> Table:
    lines: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for row in result.left_out:
        if row.outcome == "ignored":
            file = Path(row.file).name if len(result.files) > 1 else ""
            lines[file, row.outcome, row.reason].append(row.line)
    rows = (
        (len(found), why, f"{file} {_some(sorted(found))}".strip())
        for (file, _, why), found in lines.items()
    )
    return table("Ignored", [">Rows", "Why", "Lines"], rows)


def _some(lines: list[int]) -> str:
    return ", ".join(map(str, lines[:_LINES_SHOWN])) + (
        ", ..." if len(lines) > _LINES_SHOWN else ""
    )


def _cash(result: "ImportResult") -> Table:
    columns = {
        ">New rows": result.effect.cash,
        ">Unsupported rows": result.effect.unsupported_cash,
        ">Implied funding": result.implied.cash,
    }
    shown = {heading: sums for heading, sums in columns.items() if sums}
    currencies = sorted({currency for sums in shown.values() for currency in sums})
    if len(shown) > 1:
        totals = {c: sum((sums.get(c, ZERO) for sums in shown.values()), ZERO) for c in currencies}
        shown[">In all"] = totals
    rows = ([code, *(change(sums.get(code)) for sums in shown.values())] for code in currencies)
    return table("Cash", ["Currency", *shown], rows)


def _units(result: "ImportResult") -> Table:
    stated = result.effect.units
    implied = result.implied.units
    rows = (
        [
            s,
            grouped(stated[s], "+") if s in stated else None,
            *([quantity(implied.get(s))] * bool(implied)),
        ]
        for s in sorted({*stated, *implied})
    )
    return table("Units", ["Symbol", ">New rows", *([">Implied opening"] * bool(implied))], rows)


def _risk(result: "ImportResult") -> Table:
    limits = result.risk.limits if result.risk else []
    rows = ((each.label, each.subject, each.state) for each in limits)
    return table(
        "Limits passed afterwards (see `openinvest risk status`)", ["Limit", "Of", "State"], rows
    )


def _verdict(result: "ImportResult") -> str:
    if result.status == "duplicate":
        return "This request was made before, so nothing was booked."
    if result.id:
        return f"Booked. `openinvest undo {result.id}` takes it back."
    if result.committed or not (result.rows["new"] or result.effect.unsupported_cash):
        return "There is nothing new to book."
    skip = " --skip-unsupported" if result.rows["unsupported"] else ""
    return f"This is a preview. Add --commit{skip} to book it."
