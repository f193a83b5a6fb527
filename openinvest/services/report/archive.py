"""Saved daily reports: listing them, and reading one."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from openinvest.memory.pages.daily import SavedReport, saved_reports
from openinvest.memory.storage.files import read_text
from openinvest.model.errors import InvestError
from openinvest.model.jsontext import FLATTEN
from openinvest.services.books.workspace import Workspace

__all__ = ["ReportText", "SavedReport", "list_reports", "read_report", "reports_folder"]

_FRONTMATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


@dataclass(frozen=True, slots=True)
class ReportText:
    """`markdown` has no frontmatter. People may edit the file, so render it with raw HTML off."""

    report: SavedReport = field(metadata=FLATTEN)
    markdown: str


def reports_folder(workspace: Workspace) -> Path:
    return workspace.home.memory / "daily"


def list_reports(workspace: Workspace) -> list[SavedReport]:
    """Every saved report, newest first, the flat files of openinvest 0.67 included."""
    return saved_reports(reports_folder(workspace))


def read_report(workspace: Workspace, report_id: str | None = None) -> ReportText:
    """The report with this id, else the last one of that date; with no id, the newest of all."""
    reports = list_reports(workspace)
    named = [each for each in reports if report_id == each.id]
    named += [each for each in reports if report_id in (None, str(each.day))]
    if not named:
        what = (
            f"no saved report is called {report_id[:60]!r}" if report_id else "no report is saved"
        )
        raise InvestError(what, "Run `openinvest daily_report` to write one.")
    text = read_text(named[0].path).replace("\r\n", "\n")
    return ReportText(named[0], _FRONTMATTER.sub("", text).strip())
