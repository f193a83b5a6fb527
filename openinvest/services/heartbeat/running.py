"""`heartbeat`: run what is due in each home, so that one home's failure costs no other."""

import re
import time
import traceback
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from datetime import time as clock_time
from pathlib import Path

from openinvest.memory.logs.heartbeat_state import load_state, save_state
from openinvest.memory.storage.files import locked
from openinvest.model.errors import FileError, InvestError, Problem
from openinvest.services.books.workspace import Workspace
from openinvest.services.heartbeat.jobs import JOBS
from openinvest.services.heartbeat.rounds import Job, Round

BACKOFF_SECONDS: Sequence[float] = (1.0, 4.0)
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


@dataclass(frozen=True, slots=True)
class JobResult:
    """`status` is done, idle (nothing to do), not_due, offline or failed."""

    job: str
    status: str
    summary: str = ""
    hint: str = ""
    attempts: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class HomeResult:
    """`status` is ok, error, or busy while another heartbeat works there.

    `notices` are what this round had to tell the user.
    """

    home: str
    status: str = "ok"
    at: datetime | None = None
    jobs: list[JobResult] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    error: str | None = None
    hint: str | None = None
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Heartbeat:
    """`status` is `error` if anything failed in any home."""

    status: str
    homes: list[HomeResult]
    error: str | None = None
    hint: str | None = None


def heartbeat(
    workspaces: Iterable[Workspace],
    *,
    daily_at: str | None = None,
    jobs: Sequence[Job] | None = None,
) -> Heartbeat:
    """One round. Daily jobs wait until `daily_at`, such as `08:00`, on each home's own clock."""
    start = parse_clock(daily_at or "0:00")
    chosen = JOBS if jobs is None else jobs
    distinct = {each.home.root.resolve(): each for each in workspaces}
    homes = [_visit(workspace, chosen, start) for workspace in distinct.values()]
    failed = [each for each in homes if each.error]
    return Heartbeat(
        status="error" if failed else "ok",
        homes=homes,
        error="; ".join(f"{each.home}: {each.error}" for each in failed) or None,
        hint=failed[0].hint if failed else None,
    )


def parse_interval(text: str) -> int:
    """Seconds, from `45s`, `30m`, `2h` or `1d`."""
    match = re.fullmatch(r"([1-9]\d{0,4}) ?([smhd])", text.strip().lower())
    if not match or (seconds := int(match[1]) * _UNITS[match[2]]) > _UNITS["d"]:
        raise InvestError(f"{text[:40]!r} is not an interval", "Write 30m or 2h; at most 1d.")
    return seconds


def parse_clock(text: str) -> clock_time:
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text.strip())
    if not match:
        raise InvestError(f"{text[:40]!r} is not a time of day", "Write it like 08:00 or 18:30.")
    return clock_time(int(match[1]), int(match[2]))


def _visit(workspace: Workspace, jobs: Sequence[Job], start: clock_time) -> HomeResult:
    """Work that cannot be marked as done would be repeated, so then none is started."""
    blank = HomeResult(home=str(workspace.home.root))
    results = []
    path = workspace.home.memory / ".state" / "heartbeat.json"
    turn = None
    try:
        workspace.require_home()
        blank = replace(blank, at=workspace.now().replace(microsecond=0))
        with ExitStack() as held:
            if not _take_turn(held, path):
                return replace(blank, status="busy")
            turn = Round(workspace, load_state(path))
            save_state(path, turn.state)
            for job in jobs:
                results.append(_run(job, turn, path, start))
    except Exception as error:  # noqa: BLE001 - reported as this home's failure
        results.append(_failure("heartbeat", error, 1))
    failed = [each for each in results if each.status == "failed"]
    return replace(
        blank,
        status="error" if failed else "ok",
        jobs=results,
        notices=turn.notices if turn else [],
        error="; ".join(f"{each.job} failed: {each.summary}" for each in failed) or None,
        hint=failed[0].hint if failed else None,
        problems=list(dict.fromkeys(turn.problems)) if turn else [],
    )


def _take_turn(held: ExitStack, path: Path) -> bool:
    try:
        held.enter_context(locked(path, timeout=0))
    except InvestError:
        return False
    return True


def _run(job: Job, turn: Round, path: Path, start: clock_time) -> JobResult:
    """A failure is told to the home's address too, once a day for each job."""
    now = turn.workspace.now()
    state = turn.state
    if job.daily and (state.done.get(job.name) == now.date() or now.time() < start):
        return JobResult(job.name, "not_due")
    if job.needs_network and turn.workspace.offline:
        return JobResult(job.name, "offline")
    result = _patiently(job, turn, path)
    if result.status != "failed" and job.daily:
        state.done[job.name] = now.date()
    elif (
        result.status == "failed"
        and job.name != "send"
        and state.failed.get(job.name) != now.date()
    ):
        state.failed[job.name] = now.date()
        state.unsent.append(
            f"The heartbeat's {job.name} job failed: {result.summary}. {result.hint}"
        )
    save_state(path, state)
    return result


def _patiently(job: Job, turn: Round, path: Path) -> JobResult:
    """A fault in a user's file or in the program will not mend in seconds: it waits a round."""
    pauses = list(BACKOFF_SECONDS)
    attempts = 0
    while True:
        attempts += 1
        try:
            summary = job.run(turn)
        except (InvestError, OSError) as error:
            if isinstance(error, FileError | PermissionError) or not pauses:
                return _failure(job.name, error, attempts)
        except Exception as error:  # noqa: BLE001 - reported as this job's failure
            return _failure(job.name, error, attempts)
        else:
            return JobResult(job.name, "done" if summary else "idle", summary or "", "", attempts)
        save_state(path, turn.state)
        time.sleep(pauses.pop(0))


def _failure(name: str, error: Exception, attempts: int) -> JobResult:
    """An unexpected error is given by its kind and place: its words might quote a key."""
    if isinstance(error, InvestError):
        return JobResult(name, "failed", error.message.rstrip("."), error.hint, attempts)
    if not isinstance(error, OSError):
        last = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(last.filename).name}, line {last.lineno}"
        hint = "This is a fault in openinvest. Please report it, with this message."
        reason = f"unexpected {type(error).__name__} in {last.name} ({place})"
        return JobResult(name, "failed", reason, hint, attempts)
    reason = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    hint = "Check the path, its permissions and the free space on its disk."
    return JobResult(name, "failed", reason, hint, attempts)
