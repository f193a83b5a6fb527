"""memory/llm_usage.jsonl: one line for each request to a model, and none of its text."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from openinvest.memory.storage.home import Home
from openinvest.memory.storage.journal import Journal
from openinvest.model.errors import Problem


@dataclass(frozen=True, slots=True)
class Usage:
    """`status` is `ok` or a failure's code. Tokens are `estimated` when the server gave none."""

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
    return home.memory / "llm_usage.jsonl"


def append_usage(home: Home, usage: Usage) -> None:
    Journal(usage_path(home)).append(usage)


def read_usage(home: Home) -> tuple[list[Usage], list[Problem]]:
    """Every call, oldest first, and a problem for each line that cannot be read."""
    entries, problems = Journal(usage_path(home)).read(_parse)
    return [entry.record for entry in entries], problems


def _parse(line: bytes) -> Usage:
    try:
        return msgspec.json.decode(line, type=Usage)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(str(error)) from None
