"""Confirming, discarding and reading judgments. Reads here use no prices and write nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, get_args

from openinvest.memory.calls.judgments import (
    Discard,
    candidate_journal,
    judgment_journal,
    read_candidates,
    read_cases,
    row,
)
from openinvest.model import messages
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import FLATTEN
from openinvest.model.judgment import (
    Case,
    Judgment,
    Outcome,
    RuleReading,
    State,
    Verdict,
    Verification,
)
from openinvest.model.judgment_rules import Rule, parse_choice
from openinvest.model.messages import Command, Message, sentences
from openinvest.model.money import plain
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.index import refresh_index
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.selection import Selection

Stage = Literal["candidate", "open", "settled", "unverifiable", "expired", "discarded"]

CANDIDATE_LIFE = timedelta(days=1)
_LIVE_STAGES = ("candidate", "open", "settled", "unverifiable")
_SHORTEST_PREFIX = 4


@dataclass(frozen=True, slots=True)
class ShownRule:
    """A rule as every door shows it: in the units of its last review, if it has had one.

    The `rule`'s threshold and the `baseline` are the frozen ones divided by `split_factor`.
    """

    rule: Rule
    baseline: Decimal | None
    split_factor: Decimal = Decimal(1)
    reading: RuleReading | None = None

    @property
    def text(self) -> str:
        """The rule in words, naming the split if one has restated it."""
        if self.split_factor == 1:
            return str(self.rule)
        factor = plain(self.split_factor)
        return Message("{rule} (after {factor}:1 split)", rule=self.rule, factor=factor)


@dataclass(frozen=True, slots=True, kw_only=True)
class ListedJudgment:
    """A judgment and its last recorded review, which is None throughout if there was none.

    `readings` has one entry for each of the judgment's rules, in order, as of `reviewed_at`.
    """

    judgment: Judgment = field(metadata=FLATTEN)
    stage: Stage
    expires_at: datetime | None = None
    state: State | None = None
    verification_status: Verification | None = None
    verdict: Verdict | None = None
    reviewed_at: datetime | None = None
    readings: tuple[RuleReading, ...] = ()
    outcome: Outcome | None = None

    @property
    def rule_states(self) -> list[tuple[Rule, RuleReading | None]]:
        """Each frozen rule with its last reading, or None for "not yet reviewed"."""
        rules = self.judgment.rules
        if len(self.readings) != len(rules):
            return [(rule, None) for rule in rules]
        return list(zip(rules, self.readings, strict=True))

    @property
    def shown_rules(self) -> list[ShownRule]:
        """Each rule as it is to be shown, restated for the splits that its last review saw."""
        return [self._shown(rule, reading) for rule, reading in self.rule_states]

    def _shown(self, rule: Rule, reading: RuleReading | None) -> ShownRule:
        if reading:
            restated = replace(rule, threshold=reading.threshold)
            return ShownRule(restated, reading.baseline, reading.split_factor, reading)
        snapshot = self.judgment.snapshot
        if snapshot and rule.metric in snapshot.baseline:
            return ShownRule(rule, snapshot.baseline[rule.metric].value)
        return ShownRule(rule, None)


@dataclass(frozen=True, slots=True)
class JudgmentResult:
    """One judgment, with all its `outcomes`. `status` is `duplicate` if this was done before."""

    status: str
    listed: ListedJudgment = field(metadata=FLATTEN)
    outcomes: tuple[Outcome, ...] = ()
    problems: list[Problem] = field(default_factory=list)

    @property
    def judgment_id(self) -> str:
        """The judgment's full id."""
        return self.listed.judgment.judgment_id


@dataclass(frozen=True, slots=True)
class JudgmentList:
    """Judgments, newest first. `total` counts the confirmed that matched, before any limit."""

    judgments: list[ListedJudgment]
    candidates: list[ListedJudgment]
    total: int
    problems: list[Problem]


def confirm_judgment(workspace: Workspace, judgment_id: str) -> JudgmentResult:
    """Write a candidate to the journal, with its snapshot unchanged."""
    workspace.require_home()
    with judgment_journal(workspace.home).writing() as append:
        found = show_judgment(workspace, judgment_id)
        stage = found.listed.stage
        judgment = found.listed.judgment
        again = Message("Propose it again, at today's prices.")
        if stage == "expired":
            message = Message(
                "candidate {id} expired a day after it was proposed", id=found.judgment_id
            )
            raise InvestError(message, again)
        if stage == "discarded":
            raise InvestError(Message("candidate {id} was discarded", id=found.judgment_id), again)
        if stage != "candidate":
            return replace(found, status="duplicate")
        judgment = replace(judgment, confirmed_at=workspace.now().replace(microsecond=0))
        append(row(judgment))
    problems = found.problems + refresh_index(workspace)
    problems += back_up_if_asked(workspace, f"judgment {judgment.judgment_id}")
    return JudgmentResult("ok", listed(Case(judgment)), problems=problems)


def discard_judgment(workspace: Workspace, judgment_id: str) -> JudgmentResult:
    """Withdraw a candidate. A confirmed judgment stays."""
    workspace.require_home()
    with judgment_journal(workspace.home).writing():
        found = show_judgment(workspace, judgment_id)
        if found.listed.stage == "discarded":
            return replace(found, status="duplicate")
        if found.listed.stage not in ("candidate", "expired"):
            message = Message(
                "judgment {id} is confirmed, and stays on the record", id=found.judgment_id
            )
            hint = Message(
                "If it can no longer be judged, record the verdict `indeterminate` and say why."
            )
            raise InvestError(message, hint)
        now = workspace.now().replace(microsecond=0)
        candidate_journal(workspace.home).append(row(Discard(found.judgment_id, now)))
    return replace(found, listed=replace(found.listed, stage="discarded", expires_at=None))


def show_judgment(workspace: Workspace, judgment_id: str) -> JudgmentResult:
    """Find a judgment or candidate by its id or the first four or more characters of it."""
    workspace.require_home()
    cases, problems = read_cases(workspace.home)
    unconfirmed, more = unconfirmed_judgments(workspace, cases)
    problems += more
    key = find_id(judgment_id, [*cases, *unconfirmed], problems)
    if key in cases:
        return JudgmentResult("ok", listed(cases[key]), cases[key].outcomes, problems)
    return JudgmentResult("ok", unconfirmed[key], problems=problems)


def list_judgments(
    workspace: Workspace,
    *,
    symbol: str | None = None,
    author: str | None = None,
    stage: str | None = None,
    limit: int | None = None,
) -> JudgmentList:
    """List the confirmed judgments, and the candidates that can still be confirmed.

    Expired and discarded candidates are listed only when `stage` asks for them.
    """
    workspace.require_home()
    if limit is not None and limit < 1:
        message = Message("the limit must be 1 or more, not {limit}", limit=limit)
        raise InvestError(message, Message("Leave it out to see all."))
    selection = Selection.of(workspace, symbol, author)
    stages: Sequence[str] = _LIVE_STAGES
    if stage:
        stages = [parse_choice(stage, get_args(Stage), Message("a stage"))]
    cases, problems = read_cases(workspace.home)
    unconfirmed, more = unconfirmed_judgments(workspace, cases)

    def matching(items: Iterable[ListedJudgment]) -> list[ListedJudgment]:
        return [
            item
            for item in reversed(list(items))
            if item.stage in stages and selection.takes(item.judgment.symbol, item.judgment.author)
        ]

    found = matching(map(listed, cases.values()))
    candidates = matching(unconfirmed.values())
    return JudgmentList(found[:limit], candidates[:limit], len(found), problems + more)


def require_judgment(workspace: Workspace, judgment_id: str) -> str:
    """Give the full id of a confirmed judgment, for a trade that follows it."""
    found = show_judgment(workspace, judgment_id)
    key = found.judgment_id
    stage = found.listed.stage
    if stage == "candidate":
        hint = Message("Run {command} first.", command=Command("judgment confirm", key))
        raise InvestError(Message("judgment {id} is only a candidate", id=key), hint)
    again = Message("Propose and confirm it again.")
    if stage == "expired":
        raise InvestError(Message("candidate {id} is expired", id=key), again)
    if stage == "discarded":
        raise InvestError(Message("candidate {id} is discarded", id=key), again)
    return key


def listed(case: Case) -> ListedJudgment:
    """Describe a confirmed judgment as every door shows it."""
    last = case.latest
    if last is None:
        return ListedJudgment(judgment=case.judgment, stage=_stage(case))
    return ListedJudgment(
        judgment=case.judgment,
        stage=_stage(case),
        state=last.state,
        verification_status="unverifiable" if case.is_unverifiable else last.verification_status,
        verdict=last.verdict,
        reviewed_at=last.recorded_at,
        readings=last.readings,
        outcome=last,
    )


def unconfirmed_judgments(
    workspace: Workspace, confirmed: Iterable[str]
) -> tuple[dict[str, ListedJudgment], list[Problem]]:
    """List every proposal that is not among `confirmed`: waiting, expired or discarded."""
    proposed, discarded, problems = read_candidates(workspace.home)
    now = workspace.now().timestamp()
    taken = set(confirmed)
    found = {}
    for key, judgment in proposed.items():
        if key in taken:
            continue
        ends = judgment.created_at + CANDIDATE_LIFE
        if key in discarded:
            found[key] = ListedJudgment(judgment=judgment, stage="discarded")
        elif now <= ends.timestamp():
            found[key] = ListedJudgment(judgment=judgment, stage="candidate", expires_at=ends)
        else:
            found[key] = ListedJudgment(judgment=judgment, stage="expired", expires_at=ends)
    return found, problems


def find_id(given: str, known: Iterable[str], problems: Iterable[Problem] = ()) -> str:
    """Find the one known id that is, or starts with, `given`. `problems` may say why none is."""
    wanted = given.strip().lower()
    found = []
    for key in known:
        if key.lower() == wanted:
            return key
        if len(wanted) >= _SHORTEST_PREFIX and key.lower().startswith(wanted):
            found.append(key)
    if len(found) == 1:
        return found[0]
    if found:
        message = Message("{id} fits {count} judgments", id=wanted, count=len(found))
        raise InvestError(message, Message("Use one: {ids}.", ids=messages.listed(found[:10])))
    hint: str = Message("{command} shows their ids.", command=Command("judgment list"))
    if cause := next(iter(problems), None):
        hint = sentences(hint, Message("{problem}.", problem=cause.message))
    raise InvestError(Message("there is no judgment {id!r}", id=given[:40]), hint)


def _stage(case: Case) -> Stage:
    if case.is_unverifiable:
        return "unverifiable"
    if case.score:
        return "settled"
    return "open"
