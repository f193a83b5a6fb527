"""What an agent's brief says, section by section, with the weightiest line of each first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from openinvest.calc.judgments.calibration import Score
from openinvest.memory.pages.insights import finding
from openinvest.memory.pages.notes import Page, current_notes
from openinvest.memory.preferences.policies import load_policies
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.model.judgment import with_cut
from openinvest.model.labels import label
from openinvest.model.messages import Command, Counted, Joined, Message, Term, listed, sentences
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.records import JudgmentList, ListedJudgment, list_judgments
from openinvest.services.judgments.sharing import shared_track_record
from openinvest.services.limits.standing import RiskStatus, risk_status_of
from openinvest.services.notebook import brief_figures as figures
from openinvest.services.notebook.brief_news import (
    News,
    Period,
    news_lines,
    news_of,
    trade_line,
    trades_of,
)
from openinvest.services.notebook.brief_text import Data, name, note_line
from openinvest.services.notebook.happenings import refusals
from openinvest.services.notebook.holding_trail import (
    is_marked,
    is_rule,
    notes_in_turn,
    trails_of,
    varied_first,
    with_names,
)
from openinvest.services.notebook.recall import own_words
from openinvest.services.notebook.reminders import (
    notes_by_symbol,
    notes_on_accounts,
    notes_on_classes,
)
from openinvest.services.plans.listing import ListedPlan, open_plans
from openinvest.services.report.attention import CHECKS, class_drift, limits_passed
from openinvest.services.report.content import Attention
from openinvest.services.report.gathering import goal_progress, targeted_allocations
from openinvest.services.report.summary import full_stop

NEWS = Message("What is new")
_RECENT_TRADES = 5
_NOTES_A_SUBJECT = 3
_PLANS_JUDGED = 10
_OTHER_NOTES = 10
_OUT_OF_DATE = ("stale_price", "stale_rate")
_OLD_PRICES_NAMED = 12


@dataclass(frozen=True, slots=True)
class Section:
    """One part of the brief.

    When space is short the lowest `priority` is served first, with up to its `share` of the room,
    or twice that. `command` shows the rest.
    """

    title: str
    command: str
    priority: int
    double_share: bool
    lines: list[str]
    share: float = 0.1


def sections_of(
    workspace: Workspace, portfolio: Portfolio, period: Period | None = None
) -> tuple[list[Section], list[Problem]]:
    """Write each section, in order of use. A fault in one file costs only its own section."""
    period = period or Period.of(workspace.now(), None, None)
    brief = _Brief(workspace, portfolio, period)
    status = Command("status")
    recall = Command("recall")
    parts: list[tuple[str, str, float, Callable[[], Iterator[str]]]] = [
        (Message("Standing"), status, 1, lambda: figures.standing(portfolio)),
        (Message("Accounts"), Command("account list"), 0.1, lambda: figures.accounts(portfolio)),
        (Message("Needs attention"), Command("daily_report"), 0.12, brief.attention),
        (NEWS, Command("context", since=period.day), 0.14, brief.what_is_new),
        (Message("Goal"), Command("strategy"), 0.05, brief.goal),
        (Term("what was remembered", "Notes"), recall, 0.25, brief.standing_notes),
        (Message("Planned trades"), Command("plan list"), 0.05, brief.plans),
        (Message("Holdings"), status, 0.1, lambda: figures.holdings(portfolio)),
        (Message("Policies"), recall, 0.04, brief.policies),
        (Message("Limits and headroom"), Command("risk status"), 0.05, brief.limits),
        (Message("Profile"), recall, 0.04, brief.profile),
        (Message("Strategy"), Command("strategy"), 0.05, brief.strategy),
        (Message("Open judgments"), Command("judgment list"), 0.05, brief.judgments),
        (Message("Other notes"), recall, 0, brief.other_notes),
        (Message("Recent trades"), Command("history"), 0, brief.earlier_trades),
        (Message("Track record"), Command("calibration"), 0, brief.track_record),
    ]
    sections = [
        Section(title, command, priority, False, brief.written(lines), share)
        for priority, (title, command, share, lines) in enumerate(parts)
    ]
    problems = list(dict.fromkeys(brief.problems))
    faults = list(_fault_lines(problems))
    sections.insert(3, Section(Message("Data problems"), Command("doctor"), 2, False, faults, 0.06))
    return sections, problems


def _fault_lines(problems: list[Problem]) -> Iterator[str]:
    """Write the problems, the weightiest first. Several old prices and rates share one line."""
    old = [each for each in problems if each.code in _OUT_OF_DATE]
    subjects = dict.fromkeys(filter(None, (each.symbol or each.currency for each in old)))
    if len(subjects) > 1:
        problems = [each for each in problems if each not in old]
    for problem in sorted(problems, key=lambda each: is_complete([each])):
        yield _advice(problem.message, problem.hint)
    if len(subjects) > 1:
        yield Message(
            "These prices or rates are out of date: {names}. Run {command}.",
            names=listed(map(name, subjects), _OLD_PRICES_NAMED),
            command=Command("prices refresh"),
        )


def _advice(message: str, hint: str) -> str:
    return Data(sentences(full_stop(message), hint))


def _class_drift(workspace: Workspace, portfolio: Portfolio) -> Iterator[Attention]:
    return class_drift(targeted_allocations(workspace, portfolio))


def _a_few(notes: list[Page]) -> list[Page]:
    """Keep a subject's first notes, other than the marked ones, which are all in the brief."""
    return [note for note in notes if not is_marked(note)][:_NOTES_A_SUBJECT]


class _Brief:
    def __init__(self, workspace: Workspace, portfolio: Portfolio, period: Period) -> None:
        self.workspace = workspace
        self.portfolio = portfolio
        self.period = period
        self.problems = valuation_problems(portfolio)

    def written(self, lines: Callable[[], Iterator[str]]) -> list[str]:
        """Write one section's lines, or say that its file is at fault."""
        try:
            return list(lines())
        except InvestError as error:
            self._note_fault(error)
            return [Message("Cannot be read: see the data problems.")]

    def attention(self) -> Iterator[str]:
        checks = dict(CHECKS)
        checks["limits"] = lambda *_: limits_passed(self._risk)
        del checks["data"]  # a section of its own
        found = list[Attention]()
        for check in [*checks.values(), _class_drift]:
            try:
                found += check(self.workspace, self.portfolio)
            except InvestError as error:
                self._note_fault(error)
        found.sort(key=lambda each: (not each.urgent, each.kind == "data"))
        yield from (_advice(each.message, each.hint) for each in found)

    def what_is_new(self) -> Iterator[str]:
        elsewhere = {note.id for note in self._standing_notes}
        shared = self.workspace.settings.share_track_record
        return news_lines(self.period, self._news, elsewhere, with_verdicts=shared)

    def goal(self) -> Iterator[str]:
        if progress := goal_progress(self.workspace, self.portfolio):
            yield sentences(*progress.summary)

    def standing_notes(self) -> Iterator[str]:
        yield from map(note_line, self._standing_notes)
        if not self._notes:
            yield Message("There are none. Keep one with {command}.", command=Command("remember"))

    def other_notes(self) -> Iterator[str]:
        told = {note.id for note in [*self._standing_notes, *self._news.shown_notes]}
        others = [note for note in self._notes if note.id not in told]
        yield from map(note_line, varied_first(others)[:_OTHER_NOTES])
        if more := len(others[_OTHER_NOTES:]):
            yield Counted(
                "{count:,} other note: see {command}.",
                "{count:,} other notes: see {command}.",
                more,
                command=Command("recall"),
            )

    def plans(self) -> Iterator[str]:
        """Give the open plans, due ones first. Each verdict is a dry run, so many go without."""
        found = open_plans(self.workspace, judged=False)
        if 0 < found.count <= _PLANS_JUDGED:
            found = open_plans(self.workspace)
        self.problems += found.problems
        return map(_plan, sorted(found.trades, key=lambda each: not each.is_due))

    def profile(self) -> Iterator[str]:
        settings = self.portfolio.settings
        facts = []
        if settings.display_name:
            facts.append(Message("Name {name}", name=Data(settings.display_name, 60)))
        facts.append(
            Message("{level} risk tolerance", level=label(settings.risk_tolerance.lower()))
        )
        facts.append(Message("base currency {currency}", currency=settings.base_currency))
        if settings.benchmark_symbol:
            facts.append(Message("benchmark {symbol}", symbol=settings.benchmark_symbol))
        yield Joined("; ", facts)
        yield from self._prose("user.md")

    def strategy(self) -> Iterator[str]:
        yield from figures.targets(self.workspace, self.portfolio, self.problems)
        yield from self._prose("strategy.md")

    def policies(self) -> Iterator[str]:
        passages, problems = load_policies(self.workspace.home, self.portfolio.day)
        self.problems += problems
        headings = defaultdict[str, dict[str, None]](dict)
        for passage in passages:
            headings[passage.file][passage.heading] = None
        for file, found in headings.items():
            yield Data(Joined(": ", [file, Joined("; ", found)]), 240)

    def limits(self) -> Iterator[str]:
        return figures.limits(self.workspace, self.portfolio, self.problems, self._risk)

    def judgments(self) -> Iterator[str]:
        items = [each for each in self._calls.judgments if each.stage == "open"]
        items.sort(key=lambda each: (each.state == "holding", each.judgment.horizon))
        return map(_judgment, [*items, *self._calls.candidates])

    def earlier_trades(self) -> Iterator[str]:
        told = {row.id for row in self._news.shown_trades}
        latest = trades_of(self.portfolio)[:_RECENT_TRADES]
        return (trade_line(row) for row in latest if row.id not in told)

    def track_record(self) -> Iterator[str]:
        record = shared_track_record(self.workspace)
        if record is None:
            return
        yield _score(record.calibration.overall)
        for page in record.insights:
            words = Data(finding(page))
            yield Message("Insight of {day}: {words}", day=page.date, words=words)
        for each in record.recent:
            line = Message(
                "{day} {rating} {symbol}, {conviction} conviction: {verdict}",
                day=each.judgment.day,
                rating=label(each.judgment.rating),
                symbol=name(each.judgment.symbol),
                conviction=label(each.judgment.conviction),
                verdict=label(each.verdict or "unknown"),
            )
            yield with_cut(line, each.judgment.cut)

    @cached_property
    def _risk(self) -> RiskStatus:
        return risk_status_of(self.workspace, self.portfolio)

    @cached_property
    def _notes(self) -> list[Page]:
        notes, problems = current_notes(self.workspace.home, self.portfolio.day)
        self.problems += problems
        return notes

    @cached_property
    def _standing_notes(self) -> list[Page]:
        """The pinned notes, goals and rules, then a few on each holding, account and class."""
        notes = self._notes
        portfolio = self.portfolio
        rows = [entry.activity for entry in portfolio.history.entries]
        held = [each.symbol for each in figures.largest_first(portfolio)]
        trails = trails_of(held, rows)
        trails = with_names(self.workspace, trails, portfolio.books.snapshot.holdings)
        subjects = list(notes_by_symbol(trails, notes))
        for account in portfolio.accounts:
            if not account.closed:
                subjects.append(notes_on_accounts([account.name], notes))
        try:
            subjects.append(notes_on_classes(self.workspace, portfolio, held, notes))
        except InvestError as error:
            self._note_fault(error)
        pinned = [note for note in notes if note.pinned]
        goals = [note for note in notes if note.is_goal]
        rules = [note for note in notes if is_rule(note)]
        on_what_is_held = notes_in_turn(map(_a_few, subjects))
        chosen = [*notes_in_turn([pinned, goals, rules]), *on_what_is_held]
        return list({note.id: note for note in chosen}.values())

    @cached_property
    def _calls(self) -> JudgmentList:
        try:
            found = list_judgments(self.workspace)
        except InvestError as error:
            self._note_fault(error)
            return JudgmentList([], [], 0, [])
        self.problems += found.problems
        return found

    @cached_property
    def _news(self) -> News:
        refused, problems = refusals(self.workspace)
        self.problems += problems
        return news_of(self.period, self.portfolio, refused, self._calls.judgments, self._notes)

    def _note_fault(self, error: InvestError) -> None:
        problem = Problem("bad_file", error.message, error.hint)
        if isinstance(error, FileError):
            problem = Problem("bad_file", error.message, error.hint, error.file, error.line)
        self.problems.append(problem)

    def _prose(self, file: str) -> Iterator[str]:
        page = own_words(self.workspace, file, [])
        if page is None:
            return
        for paragraph in re.split(r"\n\s*\n", page.text):
            if not re.fullmatch(r"#+ .*", paragraph):
                yield Joined(": ", [file, Data(paragraph, 600)])


def _plan(plan: ListedPlan) -> str:
    facts: list[str] = [Joined(": ", [name(plan.id), Data(plan.summary, 120)])]
    if plan.is_due:
        facts.append(Message("due since {day}", day=plan.intended_date))
    elif plan.intended_date:
        facts.append(Message("meant for {day}", day=plan.intended_date))
    if plan.note:
        facts.append(Message("reason {words}", words=Data(plan.note, 120)))
    if plan.risk:
        facts.append(Message("the gate now: {verdict}", verdict=Data(plan.risk.summary, 160)))
    return Joined("; ", facts)


def _judgment(item: ListedJudgment) -> str:
    call = item.judgment
    state = label(item.verification_status or "not_yet_reviewed")
    if item.stage == "candidate":
        state = Message("not yet confirmed")
    line = Message(
        "{id} {day}: {rating} {symbol}, {conviction} conviction, until {horizon}, {state}. "
        "Thesis {thesis}",
        id=name(call.judgment_id),
        day=call.day,
        rating=label(call.rating),
        symbol=name(call.symbol),
        conviction=label(call.conviction),
        horizon=call.horizon,
        state=with_cut(state, call.cut),
        thesis=Data(call.thesis, 200),
    )
    conditions: list[str] = [shown.text for shown in item.shown_rules]
    if call.invalidation:
        conditions.insert(0, Data(call.invalidation, 120))
    if not conditions:
        return line
    return sentences(line, Message("Wrong if {conditions}", conditions=Joined("; ", conditions)))


def _score(score: Score) -> str:
    if not score.interval:
        return Message("No judgment has been scored yet.")
    low, high = score.interval
    line = Message(
        "n {count}, hit rate {rate} (95% interval {low} to {high}), "
        "Brier {brier} against a coin flip's {coin}",
        count=score.n,
        rate=score.hit_rate,
        low=low,
        high=high,
        brier=score.brier,
        coin=score.coin_flip_brier,
    )
    if score.sample_too_small:
        return Joined("; ", [line, Message("too few to conclude anything")])
    return line
