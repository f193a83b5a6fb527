"""Reviewing a proposal: the macro series, and what the model makes of news and policies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from openinvest.agents import compliance_agent, macro_agent
from openinvest.agents.dossier import Dossier
from openinvest.agents.endpoint import ModelError
from openinvest.calc.text.news_selection import NewsEvent
from openinvest.memory.preferences.macro_file import MacroConfig
from openinvest.memory.preferences.policies import load_policies
from openinvest.model.errors import FileError, Problem
from openinvest.model.messages import Command, Message
from openinvest.risk.case import DataGap, Review
from openinvest.risk.result import RiskResult
from openinvest.services.books.prices import open_market
from openinvest.services.books.workspace import Workspace
from openinvest.services.llm.access import open_model
from openinvest.services.pricing.macro import MacroData, read_macro
from openinvest.services.pricing.news import event_store

_NEWS_DAYS = 30


@dataclass(frozen=True, slots=True)
class Reviewed:
    """A review for the pipeline, and the `problems` that say what was left undone."""

    review: Review
    problems: list[Problem]


def review_proposal(workspace: Workspace, risk: RiskResult) -> Reviewed:
    """Make further findings on a proposal that has been assessed. Call it with no lock held.

    It never fails for want of a model, a source or a readable file.
    """
    day = risk.case.day
    macro = macro_or_none(workspace, day)
    passages, unread = load_policies(workspace.home, day)
    events, no_news = events_until(workspace, day, _NEWS_DAYS)
    market = open_market(workspace)
    readings = macro.readings()
    names = {}
    for asset in risk.case.assets:
        info = market.info(asset.symbol)
        if info and info.name:
            names[asset.symbol] = info.name
    weight = macro.config.text_weight
    dossier = Dossier(risk, names, readings, macro.points, weight, events, passages)
    asked, problems = _ask_model(workspace, dossier)
    findings, calls = macro_agent.measured(readings)
    problems = [*macro.problems, *unread, *no_news, *problems]
    gaps = _file_gaps(workspace, [*macro.problems, *unread])
    for ungraded in (each for each in readings if each.severity is None):
        code = f"macro_{ungraded.state}"
        hint = Message("Run {command}.", command=Command("macro", refresh=True))
        if macro.config.saved or any(macro.points.values()):
            gaps.append(DataGap(code, ungraded.describe()))
        else:
            problems.append(Problem(code, ungraded.describe(), hint))
    review = replace(
        asked,
        findings=(*findings, *asked.findings),
        data_gaps=(*gaps, *asked.data_gaps),
        tool_calls=(*calls, *asked.tool_calls),
        steps=("macro_series", *asked.steps),
    )
    return Reviewed(review, problems)


def macro_or_none(workspace: Workspace, day: date) -> MacroData:
    """Read the macro series, topped up. A faulty macro_series.yaml gives none, and a problem."""
    try:
        return read_macro(workspace, day, fetch=True)
    except FileError as error:
        problem = Problem("bad_macro_file", error.message, error.hint, error.file, error.line)
        return MacroData(day, MacroConfig(0.0, {}, saved=True), {}, [problem])


def events_until(
    workspace: Workspace, day: date, days: int
) -> tuple[list[NewsEvent], list[Problem]]:
    """Read the stored news of the `days` that end with `day`, newest first."""
    now = workspace.now()
    end = min(datetime.combine(day, time.max, now.tzinfo), now)
    try:
        return event_store(workspace).between(end - timedelta(days), end), []
    except FileError as error:
        return [], [Problem("news_unreadable", error.message, error.hint, error.file)]


def _ask_model(workspace: Workspace, dossier: Dossier) -> tuple[Review, list[Problem]]:
    try:
        client = open_model(workspace, "review")
    except ModelError as error:
        problem = error.problem(Message("No model reviewed this"))
        if not compliance_agent.has_data(dossier):
            return Review(), [problem]
        message = Message("Your policies were not read: {reason}.", reason=error.message)
        return Review(data_gaps=(DataGap("policies_unchecked", message),)), [problem]
    from openinvest.agents.review_graph import run_graph

    review, problems = run_graph(client, dossier)
    return review, problems + client.problems


def _file_gaps(workspace: Workspace, problems: Sequence[Problem]) -> list[DataGap]:
    """Make a gap of each unreadable file. The audit keeps it, so its path starts at the home."""
    root = str(workspace.home.root)
    gaps = []
    for problem in problems:
        if problem.code in ("bad_macro_file", "unreadable_policy"):
            fault = problem.message.removeprefix(root).lstrip("/\\")
            gaps.append(DataGap(problem.code, Message("{fault}.", fault=fault)))
    return gaps
