"""`doctor`'s checks of portfolio.md and the ledger, each alone and against the other."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.edit_notes import edit_notes
from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.row_reader import read_row
from openinvest.calc.ledger.validation import explain, faults
from openinvest.memory.books.ledger_file import Ledger
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import grouped
from openinvest.services.books.loading import Books
from openinvest.services.upkeep.doctor_findings import Examination

_EFFECTS = ("cash_effect", "units_effect")


def check_rows(exam: Examination, ledger: Ledger) -> None:
    """What is wrong with the ledger whatever portfolio.md says."""
    for problem in ledger.unreadable:
        after = " Then run `openinvest doctor` again." if ledger.last_seq else ""
        exam.add("ledger", "fault", replace(problem, hint=problem.hint + after))
    if ledger.torn:
        message = "The ledger ends in an unfinished write, which is not counted"
        hint = "`openinvest doctor --fix` sets it aside. Record it again if it is missing."
        torn = Problem("torn_tail", message, hint, str(ledger.path), ledger.torn_line)
        exam.add("ledger", "fault", torn, fixable=True)


def check_books(exam: Examination, books: Books) -> None:
    file = books.file
    path = str(books.file.document.path)
    mark = file.document.line(["ledger_seq"])
    if books.conflict:
        older = books.ledger.last_seq < (books.snapshot.ledger_seq or 0)
        lead = "Put the newer ledger back if you have it: see `openinvest backup --list`. "
        hint = lead * older + books.conflict.hint
        exam.add("books", "fault", replace(books.conflict, hint=hint, file=path, line=mark))
    if books.behind:
        message = "It does not show the ledger's latest transactions, which are counted anyway"
        hint = "`openinvest doctor --fix` brings it up to date."
        behind = Problem("snapshot_behind", message, hint, path, mark)
        exam.add("books", "warning", behind, fixable=True)
    if file.was_v1:
        message = "It is in the v1 format, and is read as v2"
        hint = "Run `openinvest migrate`."
        old = Problem("v1_format", message, hint, path, 1)
        exam.add("portfolio_schema", "warning", old, fixable=True)
    exam.warn("books", [*_differences(books), *books.notes, *file.warnings, *_free_holdings(books)])
    for fault in faults(books.replay) if not books.conflict else ():
        a = fault.activity
        hint = f"Record what is missing before it, or correct it with `openinvest amend {a.id}`."
        place = (str(books.ledger.path), a.line) if a.line else (path, file.line(a.symbol))
        problem = Problem(fault.code, explain(fault), hint, *place, a.symbol or None)
        harmless = fault.code in ("overdraft", "no_holding", "account")
        exam.add("books", "warning" if harmless else "fault", problem)
    for entry in books.booked.entries:
        if problem_found := _effect_mismatch(books, entry.activity):
            exam.add("ledger", "fault", problem_found)


def check_fund_orders(exam: Examination, books: Books, today: date) -> None:
    document = books.file.document
    for index, holding in enumerate(books.snapshot.holdings):
        for at, order in enumerate(holding.fund_orders()):
            due = str(order.details.get("expected_confirm_date") or today)[:10]
            if order.is_open and due < today.isoformat():
                amount = f"{grouped(order.amount)} {order.currency}"
                message = f"The order for {amount} of {order.symbol} was due on {due}"
                command = f"fund_order --order-id {order.order_id}"
                hint = f"Run `openinvest confirm_{command}`, or `cancel_fund_order` if it failed."
                line = document.line(["holdings", index, "extra", "pending_orders", at])
                place = str(document.path), line, order.symbol
                exam.warn("fund_orders", [Problem("overdue_order", message, hint, *place)])


def _differences(books: Books) -> Iterator[Problem]:
    """Hand edits. An older home's opening balances and costs are its starting point, not edits."""
    starting = books.snapshot.ledger_seq is None
    edits = [
        a
        for a in books.edits
        if not starting or (a.action is Action.CORRECTION and a.balance is not None)
    ]
    for a, note in edit_notes(edits, books.booked.state, booked=False):
        if books.conflict and note.code == "hand_edit":
            message = "It differs from the ledger: " + note.message.partition("correction: ")[2]
            hint = "`openinvest sync --from portfolio` would book this."
            note = replace(note, code="differs", message=message, hint=hint)
        line = books.file.line(a.symbol, a.currency)
        yield replace(note, file=str(books.file.document.path), line=line)


def _free_holdings(books: Books) -> Iterator[Problem]:
    """A cost of 0 that no row of the ledger explains. openinvest 0.67 wrote it for unknown."""
    activities = books.ledger.activities
    stated = (Action.OPENING, Action.CORRECTION, Action.DIVIDEND, Action.SPLIT)
    explained = {a.to_symbol or a.symbol for a in activities if a.action not in stated}
    for holding in books.snapshot.holdings:
        if holding.counted_units and holding.avg_cost == 0 and holding.symbol not in explained:
            message = f"{holding.symbol} has an average cost of 0, so its true gain is not known"
            hint = "Write what you paid for each unit as its avg_cost."
            place = str(books.file.document.path), books.file.line(holding.symbol)
            yield Problem("zero_cost", message, hint, *place, holding.symbol)


def _effect_mismatch(books: Books, a: Activity) -> Problem | None:
    """A row that would count differently without its stated effects."""
    if not a.details.keys() & _EFFECTS:
        return None
    try:
        own = read_row({key: value for key, value in a.details.items() if key not in _EFFECTS})
    except InvestError:
        return None  # the effects are all it has, so nothing contradicts them
    if own.units != a.units:
        said = f"its units_effect makes it {grouped(a.units)} units, not {grouped(own.units)}"
    elif abs(own.amount - a.amount) > (0 if a.seq else Decimal("0.01")):
        said = f"its cash_effect makes it {grouped(a.amount)}, not {grouped(own.amount)}"
    else:
        return None
    message = f"{cite(replace(own, id=a.id))} is not counted as it reads: {said}"
    hint = "The stated effect wins. Make the two agree, then run `openinvest sync --from ledger`."
    place = str(books.ledger.path), a.line, a.symbol or None
    return Problem("effect_mismatch", message, hint, *place)
