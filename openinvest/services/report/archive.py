"""Saved daily reports: listing them, and reading one."""

from dataclasses import dataclass, field
from pathlib import Path

from openinvest.memory.documents.prose import read_prose
from openinvest.memory.pages.daily import SavedReport, saved_reports
from openinvest.model.errors import InvestError
from openinvest.model.jsontext import FLATTEN
from openinvest.model.messages import Command, Message
from openinvest.services.books.workspace import Workspace

__all__ = ["ReportText", "SavedReport", "list_reports", "read_report", "reports_folder"]


@dataclass(frozen=True, slots=True)
class ReportText:
    """A saved report without its frontmatter. People may edit it, so render no raw HTML."""

    report: SavedReport = field(metadata=FLATTEN)
    markdown: str


def reports_folder(workspace: Workspace) -> Path:
    """Give the folder that reports are saved in."""
    return workspace.home.memory / "daily"


def list_reports(workspace: Workspace) -> list[SavedReport]:
    """List every saved report, newest first, the flat files of openinvest 0.67 included."""
    return saved_reports(reports_folder(workspace))


def read_report(workspace: Workspace, report_id: str | None = None) -> ReportText:
    """Read the report with this id, else the last one of that date; with no id, the newest."""
    reports = list_reports(workspace)
    named = [each for each in reports if report_id == each.id]
    named += [each for each in reports if report_id in (None, str(each.day))]
    if named:
        return ReportText(named[0], read_prose(named[0].path).body.strip())
    hint = Message("Run {command} to write one.", command=Command("daily_report"))
    if report_id:
        raise InvestError(Message("no saved report is called {name!r}", name=report_id[:60]), hint)
    raise InvestError(Message("no report is saved"), hint)
