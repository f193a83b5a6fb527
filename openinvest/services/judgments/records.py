"""Confirming, discarding and reading judgments. Reads here use no prices and write nothing."""

from collections.abc import Iterable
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
from openinvest.model.messages import Message
from openinvest.model.money import plain
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.index import refresh_index
from openinvest.services.books.workspace import Workspace

Stage = Literal["candidate", "open", "settled", "unverifiable", "expired", "discarded"]

CANDIDATE_LIFE = timedelta(days=1)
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
        return self.listed.judgment.judgment_id


@dataclass(frozen=True, slots=True)
class JudgmentList:
    """Newest first. `total` counts the confirmed judgments that matched, before any limit."""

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
        if stage in ("expired", "discarded"):
            why = "expired a day after it was proposed" if stage == "expired" else "was discarded"
            hint = "Propose it again, at today's prices."
            raise InvestError(f"candidate {judgment.judgment_id} {why}", hint)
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
            raise InvestError(
                f"judgment {found.judgment_id} is confirmed, and stays on the record",
                "If it can no longer be judged, record the verdict `indeterminate` and say why.",
            )
        now = workspace.now().replace(microsecond=0)
        candidate_journal(workspace.home).append(row(Discard(found.judgment_id, now)))
    return replace(found, listed=replace(found.listed, stage="discarded", expires_at=None))


def show_judgment(workspace: Workspace, judgment_id: str) -> JudgmentResult:
    """A judgment or candidate, by its id or the first four or more characters of it."""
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
    """The confirmed judgments, and the candidates that can still be confirmed.

    Expired and discarded candidates are listed only when `stage` asks for them.
    """
    workspace.require_home()
    if limit is not None and limit < 1:
        raise InvestError(f"the limit must be 1 or more, not {limit}", "Leave it out to see all.")
    symbol = parse_symbol(symbol) if symbol else None
    stages = [parse_choice(stage, get_args(Stage), "a stage")] if stage else get_args(Stage)[:4]
    cases, problems = read_cases(workspace.home)
    unconfirmed, more = unconfirmed_judgments(workspace, cases)

    def matching(items: Iterable[ListedJudgment]) -> list[ListedJudgment]:
        return [
            item
            for item in reversed(list(items))
            if item.stage in stages
            and symbol in (None, item.judgment.symbol)
            and (not author or author.casefold() == item.judgment.author.casefold())
        ]

    found = matching(map(listed, cases.values()))
    candidates = matching(unconfirmed.values())
    return JudgmentList(found[:limit], candidates[:limit], len(found), problems + more)


def require_judgment(workspace: Workspace, judgment_id: str) -> str:
    """The full id of a confirmed judgment, for a trade that follows it."""
    found = show_judgment(workspace, judgment_id)
    if found.listed.stage == "candidate":
        hint = f"Run `openinvest judgment confirm {found.judgment_id}` first."
        raise InvestError(f"judgment {found.judgment_id} is only a candidate", hint)
    if found.listed.stage in ("expired", "discarded"):
        hint = "Propose and confirm it again."
        raise InvestError(f"candidate {found.judgment_id} is {found.listed.stage}", hint)
    return found.judgment_id


def listed(case: Case) -> ListedJudgment:
    """A confirmed judgment as every door shows it."""
    stage: Stage = "unverifiable" if case.is_unverifiable else "settled" if case.score else "open"
    if not (last := case.latest):
        return ListedJudgment(judgment=case.judgment, stage=stage)
    return ListedJudgment(
        judgment=case.judgment,
        stage=stage,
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
    """Every proposal that is not among `confirmed`: waiting, expired or discarded."""
    proposed, discarded, problems = read_candidates(workspace.home)
    now = workspace.now().timestamp()
    taken = set(confirmed)
    found = {}
    for key, judgment in proposed.items():
        if key in discarded and key not in taken:
            found[key] = ListedJudgment(judgment=judgment, stage="discarded")
        elif key not in taken:
            ends = judgment.created_at + CANDIDATE_LIFE
            stage: Stage = "candidate" if now <= ends.timestamp() else "expired"
            found[key] = ListedJudgment(judgment=judgment, stage=stage, expires_at=ends)
    return found, problems


def find_id(given: str, known: Iterable[str], problems: Iterable[Problem] = ()) -> str:
    """The one known id that is, or starts with, `given`. `problems` may say why there is none."""
    wanted = given.strip().lower()
    ids = list(known)
    exact = [key for key in ids if key.lower() == wanted]
    long_enough = len(wanted) >= _SHORTEST_PREFIX
    found = exact[:1] or [key for key in ids if long_enough and key.lower().startswith(wanted)]
    if len(found) > 1:
        hint = f"Use one: {', '.join(found[:10])}."
        raise InvestError(f"{wanted} fits {len(found)} judgments", hint)
    if not found:
        hint = "".join(f" {problem.message}." for problem in list(problems)[:1])
        hint = f"`openinvest judgment list` shows their ids.{hint}"
        raise InvestError(f"there is no judgment {given[:40]!r}", hint)
    return found[0]
