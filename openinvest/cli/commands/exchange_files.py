"""Commands that bring a history in from other programs' files, and take it out again."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, prompt

from openinvest.cli.call import Call
from openinvest.cli.flags import AsOf
from openinvest.cli.registry import Task, command
from openinvest.model.options import WriteOptions

if TYPE_CHECKING:
    from openinvest.services.importing import ImportResult, Upload

Files = Annotated[
    list[str] | None, Argument(metavar="FILE...", help="Or - for stdin.", show_default=False)
]
Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
]


@command("import", Task.EXCHANGE, "import trades.csv --commit")
def import_(
    call: Call,
    files: Files = None,
    commit: Annotated[bool, Option("--commit", help="Book it. Default: preview.")] = False,
    skip_unsupported: Annotated[
        bool, Option("--skip-unsupported", help="Book the rest, and those rows' cash.")
    ] = False,
    account: Annotated[str, Option(metavar="LABEL", help="Default: the file's own.")] = "",
    format: Annotated[str, Option(metavar="NAME", help="Default: recognised.")] = "",
    date_order: Annotated[str, Option(metavar="dmy|mdy|ymd", help="For 03/04/2025.")] = "",
    decimal: Annotated[str, Option(metavar="point|comma", help="For 1.234 and 1,234.")] = "",
    currency: Annotated[
        str, Option("--currency", "-c", metavar="CCY", help="For rows that name none.")
    ] = "",
    maps: Annotated[
        list[str] | None,
        Option("--map", metavar="ID=SYMBOL", help="The symbol of an ISIN, CUSIP or ticker."),
    ] = None,
    search: Annotated[bool, Option("--search", help="Ask Yahoo about unmapped ids.")] = False,
    rows: Annotated[bool, Option("--rows", help="List every row with its outcome.")] = False,
    trade_date: Annotated[
        str | None, Option(metavar="DATE", help="The day of a list of positions. Default: today.")
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Kept on rows that have none.")] = "",
    idempotency_key: Annotated[
        str, Option(metavar="KEY", help="Makes a repeat of this request harmless.")
    ] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Preview, even with --commit.")] = False,
    file: Annotated[list[str] | None, Option(metavar="FILE", help="The same as FILE.")] = None,
    text: Annotated[str, Option(metavar="CSV", help="A file's content, given here.")] = "",
) -> None:
    """Preview or book the history in a broker's or another tracker's files.

    Each file is one transaction, which `undo` takes back. Rows booked before are not booked again.
    """
    from openinvest.services.importing import ImportOptions, import_files, remember_aliases

    sources = _sources([*(files or ()), *(file or ())], text)
    write = WriteOptions(
        account=account,
        trade_date=trade_date,
        note=note,
        idempotency_key=idempotency_key,
        dry_run=dry_run,
    )
    options = ImportOptions(
        commit=commit,
        skip_unsupported=skip_unsupported,
        format=format,
        date_order=date_order,
        decimal=decimal,
        currency=currency,
        aliases=dict(map(_alias, maps or ())),
        search=search,
        list_rows=rows,
    )
    if search and call.can_ask and not dry_run:
        found = import_files(call.workspace, sources, replace(options, commit=False), write)
        remember_aliases(call.workspace, _confirmed(call, found))
        options = replace(options, search=False)
    with call.progress("Importing"):
        result = import_files(call.workspace, sources, options, write)
    call.show(result, "importing.imported")


def _sources(paths: list[str], text: str) -> list["str | Upload"]:
    from openinvest.formats.reading import MAX_BYTES
    from openinvest.services.importing import Upload

    if not paths and not text and sys.stdin.isatty():
        raise BadParameter("name a file to import", param_hint="FILE")
    given = [Upload("--text", text.encode(errors="replace"))] if text else []
    return given + [
        Upload("standard input", sys.stdin.buffer.read(MAX_BYTES + 1)) if path == "-" else path
        for path in paths or ([] if text else ["-"])
    ]


def _alias(pair: str) -> tuple[str, str]:
    name, equals, symbol = pair.partition("=")
    if not (name.strip() and equals):
        raise BadParameter("write it like US0378331005=AAPL", param_hint="--map")
    return name, symbol


def _confirmed(call: Call, found: "ImportResult") -> dict[str, str]:
    """The listings that the user picks from a search's."""
    from openinvest.cli.tables import show_problems
    from openinvest.cli.views.importing import candidates

    show_problems(
        call.console, [p for p in found.problems if p.code in ("search_failed", "offline")]
    )
    chosen = {}
    for each in found.unmapped:
        if each.candidates:
            candidates(call.console, each)
            number = prompt("Which listing is it (0 for none)", default=0, type=int)
            if 0 < number <= len(each.candidates):
                chosen[each.id] = each.candidates[number - 1].symbol
    return chosen


def _declare_export(format: str, summary: str, file: str) -> None:
    def export(call: Call, output: Output = None, as_of: AsOf = None) -> None:
        from openinvest.services.importing.exporting import export_books

        result = export_books(call.workspace, format, output, as_of=as_of)
        if output is not None:
            call.show(result, "importing.exported")
            return
        call.print_text(result.text.removesuffix("\n"))
        for problem in result.problems:
            print(f"{problem.message}. {problem.hint}", file=sys.stderr)

    export.__doc__ = summary
    command(f"export {format}", Task.EXCHANGE, f"export {format} -o {file}")(export)


_declare_export("csv", "Write the history as CSV, which imports back.", "history.csv")
_declare_export("json", "Write the history as JSON, which imports back.", "history.json")
_declare_export("beancount", "Write the history as a Beancount ledger.", "invest.beancount")
_declare_export("hledger", "Write the history as an hledger journal.", "invest.journal")
_declare_export("ghostfolio", "Write the history for Ghostfolio to import.", "ghostfolio.json")
