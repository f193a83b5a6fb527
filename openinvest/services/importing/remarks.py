"""What the user should know about an import, as problems that name their lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from openinvest.calc.ledger.narration import cite, narrate
from openinvest.formats.parsing.sequence import Balances
from openinvest.formats.parsing.statement import Entry
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem, locate
from openinvest.model.money import cash_text, grouped
from openinvest.services.importing.matching import find_twins
from openinvest.services.importing.results import Difference
from openinvest.services.importing.walk import IMPLIED

if TYPE_CHECKING:
    from openinvest.services.importing.plan import Plan

_LINES_SHOWN = 8
_TWINS_SHOWN = 20


def at_rows(
    file: str, code: str, rows: Sequence[Entry], message: str, hint: str = ""
) -> list[Problem]:
    """One problem for all these rows, or none if there are none."""
    lines = sorted({row.line for row in rows})
    if not lines:
        return []
    place = locate(file, lines[0])
    if len(lines) > 1:
        more = f" and {len(lines) - _LINES_SHOWN:,} more" if len(lines) > _LINES_SHOWN else ""
        place = f"{file}, lines {', '.join(map(str, lines[:_LINES_SHOWN]))}{more}"
    return [Problem(code, f"{place}: {message}", hint, file, lines[0])]


def of_plan(
    plan: "Plan",
    cautions: Sequence[tuple[Entry, str, str]],
    assumed: Sequence[Entry],
    booked: Sequence[Activity],
) -> Iterator[Problem]:
    file = plan.statement.file
    yield from plan.statement.problems
    alike: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for row, (outcome, detail) in plan.outcomes.items():
        if outcome == "unsupported":
            alike["unsupported_row", str(detail)].append(row)
        elif outcome == "new" and row.caution:
            alike["check_row", row.caution].append(row)
    for row, code, message in cautions:
        alike[code, message].append(row)
    for (code, message), rows in alike.items():
        hint = _what_skipping_books(rows) if code == "unsupported_row" else ""
        yield from at_rows(file, code, rows, message, hint)
    new = [row for row in assumed if plan.outcomes[row][0] == "new"]
    message = f"no currency is given, so {plan.account.base} is assumed"
    yield from at_rows(file, "assumed_currency", new, message, "Name another with --currency.")
    yield from _assumptions(plan)
    yield from _twins(plan, booked)


def _what_skipping_books(rows: Sequence[Entry]) -> str:
    paying = sum(bool(row.day and (row.cash or row.parts)) for row in rows)
    if not paying:
        return "--skip-unsupported books nothing for this, not even cash."
    rest = f" No cash is known for {len(rows) - paying:,} of them." if paying < len(rows) else ""
    return f"--skip-unsupported books only the cash, as a labelled deposit or withdrawal.{rest}"


def balance_slip(file: str, run: Balances) -> Problem:
    assert run.difference is not None
    row, ours = run.difference
    assert row.balance is not None
    message = (
        f"{locate(file, row.line)}: the file's balance is {cash_text(row.balance, run.currency)}, "
        f"but its rows add up to {cash_text(ours, run.currency)}"
    )
    hint = "This is the first difference. The export may leave out rows, such as bank transfers."
    return Problem("balance_differs", message, hint, file, row.line)


def mismatch(file: str, line: int | None, found: Difference) -> Problem:
    message = (
        f"{locate(file, line)}: the file has {grouped(found.stated)} {found.subject} on "
        f"{found.date}, but the books have {grouped(found.booked)}"
    )
    hint = "Import or record what is missing, or correct portfolio.md."
    return Problem("books_differ", message, hint, file, line, found.subject)


def _assumptions(plan: "Plan") -> Iterator[Problem]:
    file = plan.statement.file
    walk = plan.walk
    if walk.implied.units:
        message = f"{file}: the cost of the implied opening positions is estimated or unknown"
        hint = "Import the earlier history, before or after this file, and it replaces them."
        yield Problem("implied_positions", message, hint, file)
    if earlier := sorted({row_id.partition(".")[0] for row_id in walk.shrunk}):
        message = f"{file} shows what the import {', '.join(earlier)} had to assume"
        hint = "That import is booked again as part of this one; undoing this one restores it."
        yield Problem("assumptions_replaced", message, hint, file)
    for own, alias in plan.names.held_back.items():
        message = f"{file}: the books hold {own} under its own id, so its new rows join it there"
        hint = f"Run `openinvest rename --symbol {own} --to {alias}` to give it its symbol."
        yield Problem("alias_held_back", message, hint, file, symbol=own)


def _twins(plan: "Plan", booked: Sequence[Activity]) -> Iterator[Problem]:
    file = plan.statement.file
    lines = {id(a): row.line for row, (_, a) in plan.outcomes.items() if isinstance(a, Activity)}
    stated = [
        a for a in plan.walk.added if IMPLIED not in a.details and a.action is not Action.SPLIT
    ]
    twins = list(find_twins(stated, booked, plan.source))
    for a, other in twins[:_TWINS_SHOWN]:
        line = lines.get(id(a))
        message = f"{locate(file, line)}: {narrate(a)} may be the same as {cite(other)}"
        hint = f"If so, take that one back with `openinvest undo {other.transaction_id}`."
        yield Problem("likely_twin", message, hint, file, line, a.symbol or None)
    if len(twins) > _TWINS_SHOWN:
        message = f"{file}: {len(twins) - _TWINS_SHOWN:,} more rows look like ones in the books"
        hint = "Was this history imported before, in another format or to another --account?"
        yield Problem("likely_twin", message, hint, file)
