"""Previewing and booking brokers' files."""

from dataclasses import replace
from os.path import realpath
from pathlib import Path
from typing import Literal

from openinvest.mcp import guards
from openinvest.mcp.arguments import agent_options
from openinvest.mcp.registry import Call, Effect, tool
from openinvest.model.errors import InvestError
from openinvest.model.money import ZERO
from openinvest.services.importing import ImportOptions, ImportResult, Upload, import_files

_ENDINGS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".xml", ".ofx", ".qfx", ".json")


@tool(Effect.ADDS, paged=("preview", "left_out", "differences", "unmapped"))
def import_(
    call: Call,
    files: list[str] | None = None,
    text: str = "",
    commit: bool = False,
    skip_unsupported: bool = False,
    account: str = "",
    format: str = "",
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    currency: str = "",
    map: dict[str, str] | None = None,
    trade_date: str | None = None,
    rows: bool = False,
) -> ImportResult:
    """Preview brokers' or trackers' exports: `files` by absolute path, or one's content as `text`.
    Show the user, then repeat with `commit`. Rows booked before are skipped. map: {ISIN: symbol}.
    rows: list every row."""
    workspace = call.workspace
    sources: list[Path | Upload] = [_statement(call, name) for name in files or ()]
    sources += [Upload("text", text.encode(errors="replace"))] if text else []
    if not sources:
        raise InvestError("there is nothing to import", "Give `files` or `text`.")
    guards.require_unblocked(call, map or ())
    options = ImportOptions(
        skip_unsupported=skip_unsupported,
        format=format,
        date_order=date_order or "",
        decimal=decimal or "",
        currency=currency,
        aliases=map or {},
        list_rows=rows,
    )
    write = agent_options(account=account, trade_date=trade_date)
    if commit:
        preview = import_files(workspace, sources, options, write)
        stated = preview.effect.units
        implied = preview.implied.units
        growth = {s: stated.get(s, ZERO) + implied.get(s, ZERO) for s in stated | implied}
        guards.require_unblocked(call, (s for s, units in growth.items() if units > 0))
        guards.require_no_refusal(call, growth)
    return import_files(workspace, sources, replace(options, commit=commit), write)


def _statement(call: Call, name: str) -> Path:
    """The path, if it could be a broker's export. Links are judged by where they lead."""
    given = Path(name.replace("~", str(Path.home()), 1) if name[:2] in ("~/", "~\\") else name)
    if not given.is_absolute() or not name.isprintable():
        raise InvestError(f"{name[:200]!r} is not an absolute path", "Give the whole path.")
    home = call.workspace.home
    path = Path(realpath(given))
    root = home.root.resolve()
    parts = path.relative_to(root).parts if path.is_relative_to(root) else path.parts
    if (
        path.suffix.lower() not in _ENDINGS
        or any(part.startswith(".") for part in parts)
        or any(path.is_relative_to(own.resolve()) for own in (home.memory, home.db))
    ):
        raise InvestError(
            f"an agent cannot import {name[:200]}",
            f"The file must end in {', '.join(_ENDINGS)}, and lie outside hidden folders and "
            "the home's memory/ and db/.",
        )
    if not path.is_file():
        raise InvestError(f"{name[:200]} is not a file", "Ask the user where the export is.")
    return path
