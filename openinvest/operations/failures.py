"""What every door answers when an operation fails."""

from typing import Any

from openinvest.model.errors import FileError, InvestError


def failure_of(error: InvestError) -> dict[str, Any]:
    """Lay out an error as JSON, with its place in a file or its several faults if it has them."""
    answer: dict[str, Any] = {"status": "error", "error": error.message, "hint": error.hint}
    if isinstance(error, FileError):
        answer["file"] = error.file
        answer["line"] = error.line
    if faults := getattr(error, "faults", ()):
        answer["errors"] = [{"error": each.message, "hint": each.hint} for each in faults]
    return answer
