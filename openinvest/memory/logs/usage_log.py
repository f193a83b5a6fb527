"""memory/llm_usage.jsonl: one line for each request to a model, and none of its text."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from openinvest.memory.storage.home import Home
from openinvest.memory.storage.journal import Journal, decoded_as
from openinvest.model.errors import Problem


@dataclass(frozen=True, slots=True)
class Usage:
    """One request to a model.

    `status` is `ok` or a failure's code. Tokens are `estimated` when the server gave none.
    """

    ts: datetime
    purpose: str
    skill: str
    model: str
    status: str
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    latency_ms: int = 0


def usage_path(home: Home) -> Path:
    """Give the path of a home's usage log."""
    return home.memory / "llm_usage.jsonl"


def append_usage(home: Home, usage: Usage) -> None:
    """Add a request to the log, durably."""
    Journal(usage_path(home)).append(usage)


def read_usage(home: Home) -> tuple[list[Usage], list[Problem]]:
    """Read every request, oldest first, with a problem for each line that cannot be read."""
    entries, problems = Journal(usage_path(home)).read(decoded_as(Usage))
    return [entry.record for entry in entries], problems
