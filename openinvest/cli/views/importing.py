"""What `import` and `export` did, drawn for a terminal."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table

from openinvest.cli.tables import Figures, amount_change, filled, named, quantity, say, table
from openinvest.model.labels import label
from openinvest.model.messages import Command, Counted, Flag, Joined, Message, listed
from openinvest.model.money import ZERO, grouped

if TYPE_CHECKING:
    from openinvest.services.importing.exporting import Export
    from openinvest.services.importing.results import FileResult, ImportResult, Unmapped

_LINES_SHOWN = 4
_DOUBTS = {"unread_columns", "amounts_differ"}


def imported(console: Console, result: "ImportResult") -> None:
    """Draw each file, what its rows do to the books, and whether they were booked."""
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
    if accounts := _accounts(result):
        say(console, accounts)
    say(console, _verdict(result), "bold")


def candidates(console: Console, unmapped: "Unmapped") -> None:
    """Number the listings that a broker's identifier may mean."""
    title = Joined(" ", (unmapped.id, unmapped.name, unmapped.currency))
    headings = [Figures(), Message("Symbol"), Message("Name"), Message("Exchange")]
    rows = [
        (number, listing.symbol, listing.name, listing.exchange)
        for number, listing in enumerate(unmapped.candidates, 1)
    ]
    console.print(table(title, headings, rows))
    console.print()


def exported(console: Console, result: "Export") -> None:
    """Say what was written, and where."""
    said = Counted(
        "Wrote {count:,} activity to {path}.",
        "Wrote {count:,} activities to {path}.",
        result.activities,
        path=result.path,
    )
    say(console, said)


def _file(each: "FileResult") -> Table:
    counts = listed(
        Message("{count:,} {outcome}", count=count, outcome=label(outcome))
        for outcome, count in each.rows.items()
        if count
    )
    dates = None
    if each.first_date:
        dates = Message("{first} to {last}", first=each.first_date, last=each.last_date)
    facts = [
        (Message("File"), each.file),
        (Message("Format"), each.format),
        (Message("Account"), listed(each.accounts)),
        (Message("Dates"), dates),
        (Message("Rows"), counts or Message("none")),
        (Message("Booked as"), each.id),
    ]
    return filled(facts)


def _rows(result: "ImportResult") -> Table:
    shown = len(result.preview)
    new = result.rows["new"]
    if shown < new:
        title = Message("The first {shown} of {new:,} new rows", shown=shown, new=new)
    else:
        title = Message("Rows")
    rows = []
    for row in result.preview:
        if row.outcome == "new":
            rows.append((row.line, row.date, row.reason))
        else:
            rows.append((row.line, row.date, Message("duplicate: {row}", row=row.reason)))
    headings = [Figures(Message("Line")), Message("Date"), Message("What it books")]
    drawn = table(title, headings, rows)
    drawn.columns[1].no_wrap = True
    return drawn


def _left_out(result: "ImportResult") -> Table:
    lines: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in result.left_out:
        if row.outcome == "ignored":
            file = Path(row.file).name if len(result.files) > 1 else ""
            lines[file, row.reason].append(row.line)
    rows = [
        (len(found), reason, Joined(" ", [file, listed(sorted(set(found)), _LINES_SHOWN)]))
        for (file, reason), found in lines.items()
    ]
    headings = [Figures(Message("Rows")), Message("Why"), Message("Lines")]
    return table(Message("Ignored"), headings, rows)


def _cash(result: "ImportResult") -> Table:
    sources = {
        Message("New rows"): result.effect.cash,
        Message("Unsupported rows"): result.effect.unsupported_cash,
        Message("Implied funding"): result.implied.cash,
    }
    columns = {heading: sums for heading, sums in sources.items() if sums}
    currencies = sorted({currency for sums in columns.values() for currency in sums})
    if len(columns) > 1:
        columns[Message("In all")] = {
            currency: sum((sums.get(currency, ZERO) for sums in columns.values()), ZERO)
            for currency in currencies
        }
    rows = [
        [currency, *(amount_change(sums.get(currency), currency) for sums in columns.values())]
        for currency in currencies
    ]
    return table(Message("Cash"), [Message("Currency"), *map(Figures, columns)], rows)


def _units(result: "ImportResult") -> Table:
    stated = {symbol: grouped(units, "+") for symbol, units in result.effect.units.items()}
    implied = {symbol: quantity(units) for symbol, units in result.implied.units.items()}
    columns = {Message("New rows"): stated}
    if implied:
        columns[Message("Implied opening")] = implied
    rows = [
        [named(symbol), *(units.get(symbol) for units in columns.values())]
        for symbol in sorted({*stated, *implied})
    ]
    return table(Message("Units"), [Message("Symbol"), *map(Figures, columns)], rows)


def _risk(result: "ImportResult") -> Table:
    rows = []
    if result.risk:
        for each in result.risk.limits:
            rows.append((each.label, each.subject and named(each.subject), label(each.state)))
    title = Message("Limits exceeded afterwards (see {command})", command=Command("risk status"))
    return table(title, [Message("Limit"), Message("Of"), Message("State")], rows)


def _accounts(result: "ImportResult") -> str:
    """Say which accounts are declared along with the rows, or could be."""
    if result.declared and result.committed:
        return Message("Declared in accounts.md: {names}.", names=listed(result.declared))
    if result.declared:
        return Message("To be declared in accounts.md: {names}.", names=listed(result.declared))
    if result.undeclared and not result.committed and not _must_declare(result):
        return Message(
            "Not declared: {names}. Add {flag} to give each its own cash and lots.",
            names=listed(result.undeclared),
            flag=Flag("declare"),
        )
    return ""


def _must_declare(result: "ImportResult") -> bool:
    return any(each.code == "undeclared_account" for each in result.problems)


def _verdict(result: "ImportResult") -> str:
    if result.status == "duplicate":
        return Message("This request was made before, so nothing was booked.")
    if result.id:
        return Message("Booked. {command} takes it back.", command=Command("undo", result.id))
    is_asked = any(each.code == "unexplained_units" for each in result.problems)
    if result.committed or not (result.rows["new"] or result.effect.unsupported_cash or is_asked):
        return Message("There is nothing new to book.")
    flags = [Flag("commit")]
    if _must_declare(result):
        flags.append(Flag("declare"))
    codes = [each.code for each in result.problems]
    questions = codes.count("unexplained_units")
    if questions:
        flags.append(Flag("why", "LINE=KIND"))
    if result.rows["unsupported"] > questions:
        flags.append(Flag("skip_unsupported"))
    if not _DOUBTS.isdisjoint(codes):
        return Message(
            "This is a preview of a file that may be only half read. To book it as it is, "
            "add {flags}.",
            flags=Joined(" ", [*flags, Flag("accept_doubts")]),
        )
    return Message("This is a preview. Add {flags} to book it.", flags=Joined(" ", flags))
