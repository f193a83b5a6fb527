"""Models' usage, skills, macro series and the committee, drawn for a terminal."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.padding import Padding

from openinvest.cli.tables import MISSING, money, pairs, table, text
from openinvest.cli.views.risk import graded
from openinvest.model.jsontext import dumps

if TYPE_CHECKING:
    from openinvest.services.committee.sitting import (
        CommitteeBrief,
        CommitteeResult,
        ExplainedDecision,
    )
    from openinvest.services.llm.access import Skills
    from openinvest.services.llm.usage import Tally, UsageSummary
    from openinvest.services.pricing.macro import MacroCalibration, MacroStatus

_MARKS = {"percent": "%", "absolute": "", "bps": " bps"}
_UNHEALTHY = ("missing", "partial", "stale", "incomplete", "unreadable")


def usage(console: Console, result: "UsageSummary") -> None:
    if not result.total.calls:
        console.print(
            text("No model was called" + (f" since {result.since}." if result.since else "."))
        )
        return
    groups = {"Model": result.by_model, "Command": result.by_purpose, "Month": result.by_month}
    rows = [
        (label if not n else "", *_tally(each))
        for label, tallies in groups.items()
        for n, each in enumerate(tallies)
    ]
    headings = ["By", "", ">Calls", ">Failed", ">Tokens in", ">Tokens out", ">Seconds"]
    title = "Model calls" + (f" since {result.since}" if result.since else "")
    console.print(table(title, headings, [*rows, ("Total", "", *_tally(result.total)[1:])]))
    if failures := [f"{each.calls} {each.name}" for each in result.by_status if each.failed]:
        console.print(text(f"Failed: {', '.join(failures)}.", "dim"))
    if result.total.estimated:
        console.print(
            text(f"Tokens are estimated for {result.total.estimated} of the calls.", "dim")
        )


def skills(console: Console, result: "Skills") -> None:
    rows = [
        (s.name, s.type, s.policy_version, s.hash, "yours" if s.overridden else "shipped")
        for s in result.skills
    ]
    console.print(table("Skills", ["Name", "Type", ">Version", "Hash", "From"], rows))
    console.print(text(f"Your own versions go in {result.folder}.", "dim"))


def macro(console: Console, result: "MacroStatus") -> None:
    rows = [
        (
            each.name,
            each.date,
            _size(each.value, "absolute", ".7g"),
            _size(each.change, each.unit, "+.4g"),
            _size(each.warn, each.unit),
            _size(each.restrict, each.unit),
            graded(each.state),
        )
        for each in result.series
    ]
    headings = ["Series", "Date", ">Value", ">Change", ">Warn", ">Restrict", "State"]
    console.print(table(f"Macro series on {result.as_of}", headings, rows))


def macro_calibration(console: Console, result: "MacroCalibration") -> None:
    rows = [
        (
            each.name,
            each.changes,
            f"{_size(each.old_warn, each.unit)} → {_size(each.warn, each.unit)}",
            f"{_size(each.old_restrict, each.unit)} → {_size(each.restrict, each.unit)}",
        )
        for each in result.series
        if not each.skipped
    ]
    if rows:
        title = f"Macro thresholds from the three years to {result.as_of}"
        console.print(table(title, ["Series", ">Changes", ">Warn", ">Restrict"], rows))
        console.print(
            text(f"Saved in {result.file}." if result.written else "Add --write to save.")
        )
    for each in result.series:
        if each.skipped:
            console.print(text(f"{each.name} is skipped: {each.skipped}."))


def committee(console: Console, result: "CommitteeResult") -> None:
    for name, said in result.sections.items():
        console.print(text(name, "bold"))
        console.print(Padding(text(said), (0, 0, 1, 2), expand=False))
    health = result.input_health
    lacking = [f"{k} {v}" for k, v in health.items() if k != "state" and v in _UNHEALTHY]
    inputs = f"{health.get('state', MISSING)}{': ' if lacking else ''}{', '.join(lacking)}"
    if not (verdict := result.verdict):
        prices = (result.facts or {}).get("prices")
        spot = prices and f"{prices['spot']} {prices['currency']} on {prices['as_of']}"
        regime = (result.facts or {}).get("regime")
        console.print(pairs([(result.symbol, spot), ("Regime", regime), ("Inputs", inputs)]))
        console.print(text(f"Error: {result.error}.", "bold red"), text(result.hint))
        return
    confirm = f"`openinvest judgment confirm {result.judgment_id}` within a day to have it scored"
    rows = [
        ("Verdict", text(f"{verdict['verdict']} {result.symbol}", "bold")),
        ("Confidence", verdict.get("confidence")),
        ("Amount", f"{money(verdict.get('alloc_cny') or 0)} {verdict.get('alloc_currency', '')}"),
        ("Risk gate", result.gate and result.gate["summary"]),
        ("Inputs", health and inputs),
        ("Judgment", result.judgment_id and confirm),
        ("Transcript", result.saved),
    ]
    console.print(pairs((label, value) for label, value in rows if value not in (None, {})))
    cached = " It is from earlier today; `run_committee --force` asks again."
    said = "This is a model's opinion. Nothing was booked."
    console.print(text(said + cached * (result.status == "cached"), "dim"))


def brief(console: Console, result: "CommitteeBrief") -> None:
    parts = {"facts": dumps(result.facts, indent=2), **result.prompts}
    parts |= {"instructions": result.instructions, "save_command": result.save_command}
    for name, said in parts.items():
        console.print(text(name, "bold"))
        console.print(text(f"{said}\n"))


def decision(console: Console, result: "ExplainedDecision") -> None:
    console.print(text(result.transcript_markdown))


def _tally(each: "Tally") -> tuple[str, ...]:
    counts = (each.calls, each.failed, each.input_tokens, each.output_tokens)
    return (each.name, *(f"{count:,}" for count in counts), money(each.seconds, 1))


def _size(value: float | None, unit: str, form: str = "g") -> str:
    if value is None:
        return MISSING
    return f"{value:{form}}{_MARKS[unit]}"
