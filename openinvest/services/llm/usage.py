"""What has been asked of models."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from openinvest.memory.logs.usage_log import Usage, read_usage
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Flag, Message
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Tally:
    """The usage of one group of calls. `calls` includes the `failed` and the `estimated`."""

    name: str
    calls: int
    failed: int
    estimated: int
    input_tokens: int
    output_tokens: int
    seconds: float


@dataclass(frozen=True, slots=True)
class UsageSummary:
    """The usage log, summed in several ways. `since` is None for the whole log."""

    since: date | None
    total: Tally
    by_model: list[Tally]
    by_purpose: list[Tally]
    by_skill: list[Tally]
    by_status: list[Tally]
    by_month: list[Tally]
    problems: list[Problem]


def model_usage(workspace: Workspace, days: int | None = None) -> UsageSummary:
    """Sum up the usage log: all of it, or the last `days` days, today included."""
    workspace.require_home()
    if days is not None and days < 1:
        message = Message("{flag} must be {least} or more", flag=Flag("days"), least=1)
        raise InvestError(message, Message("Leave it out for the whole log."))
    since = None
    if days:
        since = date.fromordinal(max(workspace.today().toordinal() - days + 1, 1))
    logged, problems = read_usage(workspace.home)
    calls = [call for call in logged if not since or call.ts.date() >= since]

    def by(name: Callable[[Usage], str]) -> list[Tally]:
        groups = defaultdict(list)
        for call in calls:
            groups[name(call)].append(call)
        return [_tally(key, groups[key]) for key in sorted(groups)]

    return UsageSummary(
        since,
        _tally("total", calls),
        by(lambda call: call.model),
        by(lambda call: call.purpose),
        by(lambda call: call.skill),
        by(lambda call: call.status),
        by(lambda call: f"{call.ts:%Y-%m}"),
        problems,
    )


def _tally(name: str, calls: Sequence[Usage]) -> Tally:
    return Tally(
        name,
        len(calls),
        sum(call.status != "ok" for call in calls),
        sum(call.estimated for call in calls),
        sum(call.input_tokens for call in calls),
        sum(call.output_tokens for call in calls),
        round(sum(call.latency_ms for call in calls) / 1000, 1),
    )
