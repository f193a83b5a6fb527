"""What `doctor` finds, and the record of one examination."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from openinvest.memory.storage.files import file_error
from openinvest.model.errors import FileError, InvestError, Located, Problem
from openinvest.model.messages import Command, Message

Severity = Literal["fault", "warning"]


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong in a home. A fault makes a figure wrong or a command fail.

    `line` is None for a file as a whole.
    """

    check: str
    severity: Severity
    code: str
    message: str
    hint: str
    file: str
    line: int | None = None
    symbol: str | None = None
    fixable: bool = False


@dataclass(slots=True)
class Examination:
    """The findings so far. `done` names the checks that ran to their end."""

    findings: list[Finding] = field(default_factory=list)
    done: set[str] = field(default_factory=set)

    def add(
        self, check: str, severity: Severity, problem: Problem, *, fixable: bool = False
    ) -> None:
        """Record a problem, which must name its file. The place is kept apart from the message."""
        finding = Finding(
            check=check,
            severity=severity,
            code=problem.code,
            message=_without_place(problem),
            hint=problem.hint,
            file=problem.file or "",
            line=problem.line,
            symbol=problem.symbol,
            fixable=fixable,
        )
        if finding not in self.findings[-20:]:
            self.findings.append(finding)

    def warn(self, check: str, problems: Iterable[Problem]) -> None:
        """Record each problem as a warning."""
        for problem in problems:
            self.add(check, "warning", problem)

    @contextmanager
    def checking(self, check: str, path: Path) -> Iterator[None]:
        """Run one check. A file that cannot be read ends it with a fault, and the others go on."""
        try:
            yield
        except FileError as error:
            self._add_unreadable(check, error)
        except InvestError as error:
            self._add_unreadable(check, FileError(path, None, error.message, error.hint))
        except OSError as error:
            self._add_unreadable(check, file_error(path, error))
        else:
            self.done.add(check)

    def _add_unreadable(self, check: str, error: FileError) -> None:
        hint = error.hint or Message(
            "Correct it, or go back to a backup with {command}.", command=Command("restore")
        )
        problem = Problem("unreadable_file", error.message, hint, error.file, error.line)
        self.add(check, "fault", problem)


def _without_place(problem: Problem) -> str:
    """Give a problem's reason alone, if its message was made by `located`."""
    if isinstance(problem.message, Located):
        return problem.message.reason
    return problem.message
