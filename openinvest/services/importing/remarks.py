"""What the user should know about an import, as problems that name their lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

from openinvest.calc.ledger.narration import cite, narrate
from openinvest.formats.parsing.sequence import Balances
from openinvest.formats.parsing.statement import Entry, Statement
from openinvest.model.accounts import UNDECLARED
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem, located
from openinvest.model.messages import Command, Counted, Flag, Message, listed, sentences
from openinvest.model.money import cash_text, grouped, round_cash
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.importing.implied.money import implied_amounts
from openinvest.services.importing.matching import find_twins
from openinvest.services.importing.naming import Names
from openinvest.services.importing.results import Difference, Outcome
from openinvest.services.importing.walk import IMPLIED, Walk

_LINES_SHOWN = 8
_TWINS_SHOWN = 20


class Unsettled(Protocol):
    """The rows that need an answer, with their hints, and cancellations with no original."""

    @property
    def questions(self) -> dict[Entry, str]:
        """How to answer for each row."""

    @property
    def unmatched(self) -> list[Entry]:
        """The cancellations."""


class Planned(Protocol):
    """What there is to remark on in a file's plan."""

    statement: Statement
    account: Portfolio
    outcomes: dict[Entry, tuple[Outcome, str | Activity]]
    names: Names
    walk: Walk
    source: str

    @property
    def happenings(self) -> Unsettled:
        """What is unsettled about its rows."""


def at_rows(
    file: str, code: str, rows: Sequence[Entry], message: str, hint: str = ""
) -> list[Problem]:
    """Make one problem for all these rows, or none if there are none."""
    lines = sorted({row.line for row in rows})
    if not lines:
        return []
    if len(lines) == 1:
        return [Problem(code, located(file, lines[0], message), hint, file, lines[0])]
    place = Message("{file}, lines {lines}", file=file, lines=listed(lines, _LINES_SHOWN))
    return [
        Problem(
            code, Message("{place}: {reason}", place=place, reason=message), hint, file, lines[0]
        )
    ]


def of_plan(
    plan: Planned,
    cautions: Sequence[tuple[Entry, str, str]],
    assumed: Sequence[Entry],
    booked: Sequence[Activity],
) -> Iterator[Problem]:
    """List a plan's problems. `assumed` are the rows that were given the base currency."""
    yield from plan.statement.problems
    yield from plan.statement.doubts
    yield from _about_rows(plan, cautions)
    new = [row for row in assumed if plan.outcomes[row][0] == "new"]
    message = Message("no currency is given, so {base} is assumed", base=plan.account.base)
    hint = Message("Name another with {flag}.", flag=Flag("currency"))
    yield from at_rows(plan.statement.file, "assumed_currency", new, message, hint)
    message = Message("it cancels a row that is not in this file or in the books")
    hint = Message("It is booked as it stands. Import the earlier history first, and both go.")
    unmatched = plan.happenings.unmatched
    yield from at_rows(plan.statement.file, "lone_cancellation", unmatched, message, hint)
    yield from _implied_money(plan)
    yield from _debts(plan)
    yield from _assumptions(plan)
    yield from _twins(plan, booked)


def balance_slip(file: str, run: Balances) -> Problem:
    """Report the first row whose running balance its file's own rows do not add up to."""
    assert run.difference is not None
    row, ours = run.difference
    message = Message(
        "the file's balance is {stated}, but its rows add up to {added}",
        stated=cash_text(row.balance, run.currency),
        added=cash_text(ours, run.currency),
    )
    hint = Message(
        "This is the first difference. The export may leave out rows, such as bank transfers."
    )
    return Problem("balance_differs", located(file, row.line, message), hint, file, row.line)


def mismatch(file: str, line: int | None, found: Difference) -> Problem:
    """Report a holding or balance that a file and the books disagree on."""
    message = Message(
        "the file has {stated} {subject} on {day}, but the books have {booked}",
        stated=grouped(found.stated),
        subject=found.subject,
        day=found.date,
        booked=grouped(found.booked),
    )
    hint = Message("Import or record what is missing, or correct portfolio.md.")
    return Problem("books_differ", located(file, line, message), hint, file, line, found.subject)


def _about_rows(plan: Planned, cautions: Sequence[tuple[Entry, str, str]]) -> Iterator[Problem]:
    """Say each thing once, with all the lines that it is true of."""
    alike: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for row, (outcome, detail) in plan.outcomes.items():
        if row in plan.happenings.questions and isinstance(detail, str):
            how = plan.happenings.questions[row]
            yield from at_rows(plan.statement.file, "unexplained_units", [row], detail, how)
        elif outcome == "unsupported" and isinstance(detail, str):
            alike["unsupported_row", detail].append(row)
        elif outcome == "new" and row.caution:
            alike["check_row", row.caution].append(row)
    for row, code, message in cautions:
        alike[code, message].append(row)
    for (code, message), rows in alike.items():
        hint = ""
        if code == "unsupported_row":
            hint = _what_skipping_books(rows)
        yield from at_rows(plan.statement.file, code, rows, message, hint)


def _what_skipping_books(rows: Sequence[Entry]) -> str:
    flag = Flag("skip_unsupported")
    cashless = [row for row in rows if not (row.day and (row.cash or row.parts))]
    if len(cashless) == len(rows):
        return Message("{flag} books nothing for this, not even cash.", flag=flag)
    hint = Message("{flag} books only the cash, as a labelled deposit or withdrawal.", flag=flag)
    if not cashless:
        return hint
    return sentences(hint, Message("No cash is known for {count:,} of them.", count=len(cashless)))


def _implied_money(plan: Planned) -> Iterator[Problem]:
    """Report the money that is booked as paid in though no row says so."""
    file = plan.statement.file
    amounts = implied_amounts(a for a in plan.walk.added if a.source == plan.source)
    if not amounts:
        return
    message = Message("no row pays for {amounts}, so a deposit is implied", amounts=amounts)
    hint = Message(
        "Import the deposits or the earlier history, and they replace it. If it was borrowed, "
        "run {command} before you import.",
        command=Command("account add", "NAME", margin=True),
    )
    yield Problem("implied_funding", located(file, None, message), hint, file)


def _debts(plan: Planned) -> Iterator[Problem]:
    """Report what the file leaves owing in an account that is not declared to have margin."""
    file = plan.statement.file
    walk = plan.walk
    for account, currency in sorted(walk.margin.owing & walk.debits.keys()):
        owed = round_cash(-walk.own_cash(account, currency), currency)
        if not owed or not walk.added:
            continue
        message = Message("it ends owing {owed}, which is debt", owed=cash_text(owed, currency))
        hint = Message(
            "To have the risk limits watch it, run {command}.",
            command=Command("account add", account or "NAME", margin=True),
        )
        if walk.accounts.find(account):
            hint = Message(
                "To have the risk limits watch it, give {account} margin: true in accounts.md.",
                account=account,
            )
        yield Problem("margin_debt", located(file, None, message), hint, file)


def _assumptions(plan: Planned) -> Iterator[Problem]:
    file = plan.statement.file
    walk = plan.walk
    if walk.implied.units:
        message = Message("the cost of the implied opening positions is estimated or unknown")
        hint = Message(
            "Import the earlier history, before or after this file, and it replaces them."
        )
        yield Problem("implied_positions", located(file, None, message), hint, file)
    if borrowed := walk.borrowed:
        added = Counted(
            "one account spends what is another's, so {count:,} transfer is added",
            "one account spends what is another's, so {count:,} transfers are added",
            len(borrowed),
        )
        hint = Message(
            "The totals are not changed. {command} lists them.", command=Command("history")
        )
        yield Problem("implied_transfers", located(file, None, added), hint, file)
    if earlier := sorted({row_id.partition(".")[0] for row_id in walk.shrunk}):
        message = Message(
            "{file} shows what the import {ids} had to assume", file=file, ids=listed(earlier)
        )
        hint = Message(
            "That import is booked again as part of this one; undoing this one restores it."
        )
        yield Problem("assumptions_replaced", message, hint, file)
    for own, alias in plan.names.held_back.items():
        message = Message(
            "the books hold {symbol} under its own id, so its new rows join it there", symbol=own
        )
        command = Command("rename", symbol=own, to=alias)
        hint = Message("Run {command} to give it its symbol.", command=command)
        yield Problem("alias_held_back", located(file, None, message), hint, file, symbol=own)


def _twins(plan: Planned, booked: Sequence[Activity]) -> Iterator[Problem]:
    if not booked:
        return
    file = plan.statement.file
    lines = {id(a): row.line for row, (_, a) in plan.outcomes.items() if isinstance(a, Activity)}
    stated = [
        a for a in plan.walk.added if IMPLIED not in a.details and a.action is not Action.SPLIT
    ]
    accounts = plan.walk.accounts
    # In another declared account, only the same broker's rows may be this file's.
    ours = {UNDECLARED, *(accounts.name_of(a.account) for a in stated)}
    near = [a for a in booked if accounts.name_of(a.account) in ours or a.source == plan.source]
    twins = list(find_twins(stated, [a for a in near if a.id not in plan.walk.shrunk], plan.source))
    for new, old in twins[:_TWINS_SHOWN]:
        line = lines.get(id(new))
        message = Message("{new} may be the same as {old}", new=narrate(new), old=cite(old))
        command = Command("undo", old.transaction_id)
        hint = Message("If so, take that one back with {command}.", command=command)
        symbol = new.symbol or None
        yield Problem("likely_twin", located(file, line, message), hint, file, line, symbol)
    if rest := twins[_TWINS_SHOWN:]:
        more = Counted(
            "{count:,} more row looks like one in the books",
            "{count:,} more rows look like ones in the books",
            len(rest),
        )
        hint = Message(
            "Was this history imported before, in another format or to another {flag}?",
            flag=Flag("account"),
        )
        yield Problem("likely_twin", located(file, None, more), hint, file)
