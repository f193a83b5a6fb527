"""From a file's new rows to the events that happened, and what is left over to remember."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from openinvest.calc.events.open_contracts import CONTRACTS, noted_contracts
from openinvest.formats.parsing.statement import Entry, Kind, Statement
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import FileError, InvestError
from openinvest.services.importing import ratios
from openinvest.services.importing.events import Event, put_together
from openinvest.services.importing.matching import MARKS, Mark, marks_in
from openinvest.services.importing.moves import derivatives, reasons, rights
from openinvest.services.importing.moves.cancelling import apply_cancellations
from openinvest.services.importing.rebooking import join_transfers
from openinvest.services.importing.results import Outcome
from openinvest.services.importing.walk import IMPLIED


@dataclass
class Happenings:
    """The `events` to book, and the `outcomes` of the rows that are not among them.

    `replaced` are the ids of booked rows that fall away, and `unpaid` those of them whose part of
    a share is sold again with its cash. `questions` has the hint for each row that is not
    understood, and `answered` the subjects of the answers that were used. `unmatched` are
    cancellations with no original. `kept_marks` belong to no activity, by account.
    """

    events: list[Event] = field(default_factory=list)
    outcomes: dict[Entry, tuple[Outcome, str]] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)
    unpaid: list[Activity] = field(default_factory=list)
    questions: dict[Entry, str] = field(default_factory=dict)
    answered: set[str] = field(default_factory=set)
    unmatched: list[Entry] = field(default_factory=list)
    kept_marks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def sort_out(
    fresh: Sequence[Event],
    marks: Mapping[Entry, Mark],
    booked: Sequence[Activity],
    file: str,
    answers: Mapping[str, str],
) -> Happenings:
    """Drop what was cancelled, join the rows of each event, and settle why units moved."""
    cancelled = apply_cancellations(fresh, booked)
    found = Happenings(outcomes=cancelled.outcomes, unmatched=cancelled.unmatched)
    events = put_together(cancelled.events)
    for event in events:
        event.marks = [str(marks[row]) for row in dict.fromkeys(event.rows) if row in marks]
    if cancelled.outcomes:
        accounts = {each.rows[0]: each.entry.account for each in fresh}
        standing = {row for event in events for row in event.rows}
        for row in cancelled.outcomes.keys() - standing:
            found.kept_marks[accounts[row]].append(str(marks[row]))
    found.unpaid = ratios.awaiting_cash(events, booked)
    for a in (*cancelled.removed, *found.unpaid):
        found.kept_marks[a.account] += marks_in(a)
        found.replaced.append(a.id)
    if answers:
        for event in events:
            _take_answer(found, event, file, answers)
    found.replaced += join_transfers(events, booked)
    for event in events:
        if reasons.explain(event):
            found.events.append(event)
        else:
            reason, found.questions[event.rows[0]] = reasons.question(event)
            found.outcomes |= dict.fromkeys(event.rows, ("unsupported", reason))
        if not event.entry.cash and event.entry.kind is Kind.DERIVATIVE:
            found.kept_marks[event.entry.account] += event.marks
    found.events = rights.join_subscriptions(found.events)
    return found


def _take_answer(found: Happenings, event: Event, file: str, answers: Mapping[str, str]) -> None:
    subject = reasons.subject_for(event, file, answers)
    if not subject:
        return
    found.answered.add(subject)
    try:
        reasons.take_answer(event, answers[subject])
    except InvestError as error:
        raise FileError(file, event.entry.line, error.message, error.hint) from None


def contracts_by_account(
    statement: Statement,
    labels: Mapping[str, str],
    new_rows: Iterable[Entry],
    booked: Sequence[Activity],
) -> dict[str, tuple[dict[str, Decimal], dict[str, Decimal]]]:
    """Give each account's contracts that the books note, and those open after the file."""
    traded = [row for row in new_rows if row.kind is Kind.DERIVATIVE]
    listed = [row for row in statement.entries if row.kind is Kind.POSITION]
    listed += filter(derivatives.is_listed_contract, statement.entries)
    found = {}
    for name in dict.fromkeys(row.account for row in (*traded, *listed)):
        label = labels.get(name, name)
        known = noted_contracts(a for a in booked if a.account == label)
        ours = [row for row in traded if row.account == name]
        rows = [row for row in statement.entries if row.account == name]
        if any(a.account == label and _is_after(a, rows) for a in booked):
            rows = []  # its list of positions is out of date
        found[label] = (known, derivatives.open_after(known, ours, rows))
    return found


def _is_after(a: Activity, rows: Sequence[Entry]) -> bool:
    days = [row.day for row in rows if row.day]
    return CONTRACTS in a.details and bool(days) and max(days) < a.day


def remember(
    activities: list[Activity], account: str, marks: Sequence[str], contracts: Mapping[str, Decimal]
) -> None:
    """Keep marks and contracts that have no row of their own on the account's last new one.

    Where a file only takes rows out, the marks go on its void.
    """
    if not marks and not contracts:
        return
    places = [index for index, a in enumerate(activities) if _can_carry(a, account)]
    places = places or [index for index, a in enumerate(activities) if a.action is Action.VOID]
    if not places:
        return
    a = activities[places[-1]]
    details = dict(a.details)
    if marks:
        details[MARKS] = [*marks_in(a), *sorted(marks)]
    if contracts:
        details[CONTRACTS] = dict(contracts)
    activities[places[-1]] = replace(a, account=account, details=details)


def _can_carry(a: Activity, account: str) -> bool:
    is_stated = bool(marks_in(a)) and IMPLIED not in a.details
    return is_stated and a.account == account and not a.replaces
