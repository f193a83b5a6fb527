"""The macro agent: series graded by code, with the model's reading of the news blended in."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from openinvest.agents.client import ModelClient
from openinvest.agents.dossier import Dossier, Outcome
from openinvest.agents.endpoint import ModelError
from openinvest.agents.runtime import Tool, parameters, run_skill
from openinvest.calc.text.ranking import rank
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message, sentences
from openinvest.risk.case import Evidence, Finding, ToolCall
from openinvest.risk.macro import MacroReading, blend

_RESULTS = 5


def has_data(dossier: Dossier) -> bool:
    """Tell whether there is any news or series to read."""
    return bool(dossier.events or any(dossier.points.values()))


def measured(readings: Sequence[MacroReading]) -> tuple[list[Finding], list[ToolCall]]:
    """Make the series' own finding, which needs no model, with the readings as its evidence."""
    graded = [each for each in readings if each.severity is not None]
    if not graded:
        return [], []
    calls = [
        ToolCall(f"series-{n}", "macro_reading", each.name, _figures(each), provenance=each.source)
        for n, each in enumerate(graded, 1)
    ]
    told = [each for each in graded if each.severity] or graded
    severity = _worst(graded)
    advice: tuple[str, ...] = ()
    if severity:
        advice = (Message("Wait for markets to settle, or buy in steps."),)
    finding = Finding(
        "macro",
        severity,
        sentences(*(each.describe() for each in told)),
        evidence=tuple(Evidence(f"tools.{call.id}") for call in calls),
        recommendations=advice,
    )
    return [finding], calls


def run(client: ModelClient, dossier: Dossier) -> Outcome:
    """Have the model grade the text. That stands beside the measured finding, and can only add."""
    inputs = {"proposal": dossier.proposal(), "readings": dossier.readings}
    done = run_skill(client, "macro", inputs, _tools(dossier))
    if done.answer is None:
        return Outcome("macro", done)
    grade = int(done.answer["severity"])
    cited = done.answer["evidence"]
    real = {call.id for call in done.tool_calls if not call.error}
    if grade and not any(ref.startswith("tools.") and ref.split(".")[1] in real for ref in cited):
        done.error = ModelError("invented_citation", Message("its grade cites no tool result"))
        return Outcome("macro", done)
    summary = Message(
        "The model grades the news {grade} of 3, at a weight of {weight:g}: {said}",
        grade=grade,
        weight=dossier.text_weight,
        said=" ".join(done.answer["summary"].split()),
    )
    severity = blend(_worst(dossier.readings), grade, dossier.text_weight)
    finding = Finding("macro_text", severity, summary, evidence=tuple(map(Evidence, cited)))
    return Outcome("macro", done, [finding])


def _worst(readings: Sequence[MacroReading]) -> int:
    return max((each.severity or 0 for each in readings), default=0)


def _figures(each: MacroReading) -> dict[str, Any]:
    names = ("name", "value", "previous", "change", "unit", "warn", "restrict", "state")
    return {name: getattr(each, name) for name in names} | {"date": str(each.date)}


def _tools(dossier: Dossier) -> list[Tool]:
    series = parameters(
        ["series"],
        series={"type": "string", "description": f"One of: {', '.join(dossier.points)}"},
        points={"type": "integer", "minimum": 2, "maximum": 60},
    )
    query = parameters(["query"], query={"type": "string", "minLength": 1, "maxLength": 300})
    about_search = "Search stored news and the investor's documents by keywords."
    return [
        Tool("macro_timeseries", "A series' latest values.", series, partial(_values, dossier)),
        Tool("macro_search", about_search, query, partial(_search, dossier)),
    ]


def _values(dossier: Dossier, series: str, points: int = 20) -> tuple[Any, Any]:
    for reading in dossier.readings:
        if reading.name.casefold() == series.casefold():
            values = dict(dossier.points[reading.name][-int(points) :])
            provenance = {"source": reading.source, "as_of": dossier.day}
            return {"series": reading.name, "state": reading.state, "values": values}, provenance
    raise InvestError(f"there is no such series; choose from {', '.join(dossier.points)}")


def _search(dossier: Dossier, query: str) -> tuple[Any, Any]:
    found: list[dict[str, Any]] = [
        {
            "source": f"events.db#{event.event_id}",
            "date": event.ts.date(),
            "text": " ".join([event.one_line_claim, *(s.snippet for s in event.sources[:1])])[:600],
            "about": [*event.affected_symbols, *event.entities][:10],
            "severity": event.severity,
        }
        for event in dossier.events
    ]
    found += [
        {"source": f"policies/{p.file}:{p.line}", "date": p.dated, "text": p.text, "about": []}
        for p in dossier.passages
    ]
    texts = [" ".join([each["text"], *each["about"]]) for each in found]
    best = [found[match.index] for match in rank(query, texts)[:_RESULTS]]
    return best, {"sources": [each["source"] for each in best], "as_of": dossier.day}
