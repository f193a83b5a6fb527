"""What `doctor` finds, and the record of one examination."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from openinvest.model.errors import FileError, InvestError, Problem, locate

Severity = Literal["fault", "warning"]


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault makes a figure wrong or a command fail. `line` is None for a file as a whole."""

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
    """`done` names the checks that ran to their end."""

    findings: list[Finding] = field(default_factory=list)
    done: set[str] = field(default_factory=set)

    def add(
        self, check: str, severity: Severity, problem: Problem, *, fixable: bool = False
    ) -> None:
        """`problem` must name its file. The place is kept apart from the message."""
        file = problem.file or ""
        line = problem.line
        message = problem.message.removeprefix(locate(file, line)).lstrip(": ")
        if message.startswith(("is ", "has ", "does ", "cannot ")):
            message = f"{'This line' if line else 'It'} {message}"
        facts = problem.code, message, problem.hint, file, line, problem.symbol, fixable
        if (finding := Finding(check, severity, *facts)) not in self.findings[-20:]:
            self.findings.append(finding)

    def warn(self, check: str, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.add(check, "warning", problem)

    @contextmanager
    def checking(self, check: str, path: Path) -> Iterator[None]:
        """A file that cannot be read ends this check with a fault, and lets the others run."""
        try:
            yield
        except FileError as error:
            problem = Problem("unreadable_file", error.message, error.hint, error.file, error.line)
        except InvestError as error:
            problem = Problem("unreadable_file", error.message, error.hint, str(path))
        except OSError as error:
            message = f"cannot be read: {error.strerror}"
            hint = "Check its path and permissions."
            problem = Problem("unreadable_file", message, hint, str(error.filename or path))
        else:
            self.done.add(check)
            return
        hint = problem.hint or "Correct it, or go back to a backup with `openinvest restore`."
        self.add(check, "fault", replace(problem, hint=hint))
