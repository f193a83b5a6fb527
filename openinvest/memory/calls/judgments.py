"""memory/judgments.jsonl, and the candidates that wait to enter it."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, TypeVar

import msgspec

from openinvest.memory.calls.committee_files import read_cuts
from openinvest.memory.storage.home import Home
from openinvest.memory.storage.journal import Journal, json_object
from openinvest.model.errors import Problem, located
from openinvest.model.jsontext import FLATTEN
from openinvest.model.judgment import Case, Judgment, Outcome
from openinvest.model.judgment_rules import parse_rule
from openinvest.model.messages import Message
from openinvest.model.money import parse_number, parse_positive
from openinvest.model.symbols import parse_symbol

Record = TypeVar("Record")


@dataclass(frozen=True, slots=True)
class Discard:
    """A candidate that was withdrawn."""

    judgment_id: str
    discarded_at: datetime


@dataclass(frozen=True, slots=True)
class Row:
    """A record as it is written: its own fields, after what kind of row it is."""

    type: str
    record: Judgment | Outcome | Discard = field(metadata=FLATTEN)
    schema_version: int = 1


def row(record: Judgment | Outcome | Discard) -> Row:
    """Wrap a record for writing."""
    return Row(type(record).__name__.lower(), record)


def judgment_journal(home: Home) -> Journal:
    """Open judgments.jsonl. Its lock also guards confirming or discarding a candidate."""
    return Journal(home.judgments)


def candidate_journal(home: Home) -> Journal:
    """Open the journal of the judgments that were proposed."""
    return Journal(home.memory / ".state" / "judgment_candidates.jsonl")


def read_cases(home: Home, until: date = date.max) -> tuple[dict[str, Case], list[Problem]]:
    """Read the confirmed judgments by id, oldest first. Of two with one id, the first counts.

    What was confirmed or reviewed after the day `until` is left out.
    """
    journal = judgment_journal(home)
    entries, problems = journal.read(_record)
    judgments: dict[str, Judgment] = {}
    outcomes: dict[str, list[Outcome]] = {}
    for entry in entries:
        record = entry.record
        if isinstance(record, Outcome) and record.recorded_at.date() <= until:
            outcomes.setdefault(record.judgment_id, []).append(record)
        elif isinstance(record, Judgment) and _day_confirmed(record) <= until:
            first = judgments.setdefault(record.judgment_id, record)
            if first != record:
                problems.append(_duplicate(str(journal.path), entry.line, record))
    judgments = _with_cuts(home, judgments)
    cases = {key: Case(each, tuple(outcomes.get(key, ()))) for key, each in judgments.items()}
    return cases, problems


def _day_confirmed(judgment: Judgment) -> date:
    return (judgment.confirmed_at or judgment.created_at).date()


def read_candidates(home: Home) -> tuple[dict[str, Judgment], set[str], list[Problem]]:
    """Read everything ever proposed, by id, and the ids of those that were discarded."""
    entries, problems = candidate_journal(home).read(_record)
    records = [entry.record for entry in entries]
    proposed = {each.judgment_id: each for each in records if isinstance(each, Judgment)}
    discarded = {each.judgment_id for each in records if isinstance(each, Discard)}
    return _with_cuts(home, proposed), discarded, problems


def converted(fields: dict[str, Any], kind: type[Record]) -> Record:
    """Make a record of a row's fields, ignoring unknown keys. `ValueError` names a bad one."""
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _with_cuts(home: Home, judgments: dict[str, Judgment]) -> dict[str, Judgment]:
    """Give each of the committee's calls the cut that the risk gate made to it."""
    if all(each.author != "committee" for each in judgments.values()):
        return judgments
    cuts = read_cuts(home)
    return judgments | {
        key: replace(judgments[key], cut=cut) for key, cut in cuts.items() if key in judgments
    }


def _duplicate(file: str, line: int, judgment: Judgment) -> Problem:
    reason = Message(
        "this line repeats the id {judgment_id}", judgment_id=judgment.judgment_id[:40]
    )
    hint = Message("The first row counts. Give this one its own id, or delete it.")
    return Problem("duplicate_judgment", located(file, line, reason), hint, file, line)


def _record(line: bytes) -> Judgment | Outcome | Discard:
    fields = json_object(line)
    for key in ("rating", "conviction", "verdict", "verification_status"):
        if isinstance(fields.get(key), str):
            fields[key] = fields[key].strip().lower()
    if "verification_status" in fields:
        return converted(fields, Outcome)
    if "discarded_at" in fields:
        return converted(fields, Discard)
    judgment = converted(fields | {"snapshot": fields.get("snapshot") or None}, Judgment)
    if snapshot := judgment.snapshot:
        parse_positive(snapshot.spot, "spot")
        parse_positive(snapshot.hold_band_pct or 1, "hold_band_pct")
        for reading in filter(None, (snapshot.previous_close, *snapshot.baseline.values())):
            parse_positive(parse_number(reading.value or 0), reading.metric, or_zero=True)
    rules = tuple(map(parse_rule, judgment.rules))
    return replace(judgment, symbol=parse_symbol(judgment.symbol), rules=rules)
