"""Every plan of a home and where it stands, from the journal, 0.67's database and the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from openinvest.calc.ledger.narration import cite
from openinvest.calc.ledger.replay import voided_ids
from openinvest.memory.calls.planned import (
    Plan,
    Status,
    StatusChange,
    plan_journal,
    read_plans,
)
from openinvest.memory.storage.files import locked
from openinvest.model.activity import PLAN_ID, Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.messages import Command, Joined, Message, listed
from openinvest.services.books import reading
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace
from openinvest.services.plans.old_trades import old_store, read_old_trades
from openinvest.services.plans.since import under_todays_name

_SHORTEST_PREFIX = 4


class UnknownPlan(InvestError):
    """No plan has that id."""


class PlanSettled(InvestError):
    """A plan's status rules out what was asked."""


@dataclass(frozen=True, slots=True)
class Register:
    """The plans by id, oldest first. `unsaved` are 0.67's, which the journal does not have yet.

    `executions` are each plan's ledger rows that stand: one, unless the user kept a second.
    `statuses` are as the journal or 0.67 set them.
    """

    portfolio: Portfolio
    plans: dict[str, Plan]
    statuses: dict[str, Status]
    executions: dict[str, list[Activity]]
    unsaved: list[Plan]
    problems: list[Problem]

    def status(self, plan: Plan) -> Status:
        """Say where a plan stands. A trade that was booked outweighs a cancellation."""
        if plan.id in self.executions:
            return "executed"
        return self.statuses.get(plan.id, "planned")

    @property
    def open(self) -> list[Plan]:
        """The plans that are neither executed nor cancelled."""
        return [plan for plan in self.plans.values() if self.status(plan) == "planned"]

    def find(self, typed: str) -> Plan:
        """Find a plan by its id, the start of that, or the number that 0.67 gave it."""
        wanted = typed.strip().lower()
        fitting = [plan for plan in self.plans.values() if _is_named(plan, wanted)]
        if len(fitting) > 1:
            ids = listed(plan.id for plan in fitting)
            message = Message("{id} could be any of {ids}", id=wanted, ids=ids)
            raise InvestError(message, Message("Type the one you mean in full."))
        if not fitting:
            raise UnknownPlan(
                Message("there is no planned trade {id!r}", id=typed[:40]),
                Message("{command} shows the ids.", command=Command("plan list")),
            )
        return fitting[0]


def has_plans(workspace: Workspace) -> bool:
    """Tell whether a home has a file that plans could be in."""
    home = workspace.home
    return plan_journal(home).path.exists() or old_store(home).exists()


def read_register(workspace: Workspace, portfolio: Portfolio | None = None) -> Register:
    """Read the plans, and the books unless today's `portfolio` is given. Nothing is written."""
    workspace.require_home()
    portfolio = portfolio or reading.look(workspace, workspace.today())
    file = read_plans(workspace.home)
    booked = portfolio.books.snapshot.synced_trade_ids
    old = read_old_trades(workspace.home, booked, file.plans)
    statuses = dict(old.settled)
    for plan_id, change in file.changes.items():
        if statuses.get(plan_id) != "executed":
            statuses[plan_id] = change.status
    register = Register(
        portfolio=portfolio,
        plans={plan.id: plan for plan in old.unsaved} | file.plans,
        statuses=statuses,
        executions=_executions(portfolio),
        unsaved=old.unsaved,
        problems=file.problems + old.problems,
    )
    for plan in register.open:
        register.plans[plan.id] = under_todays_name(portfolio, plan)
    return register


@contextmanager
def deciding(workspace: Workspace, *, dry_run: bool = False) -> Iterator[Register]:
    """Read the register, and keep others from changing a plan until the block ends.

    This is not the journal's own lock, which a sync takes while it holds the books'.
    """
    workspace.require_home()
    if dry_run:
        yield read_register(workspace)
        return
    with locked(plan_journal(workspace.home).path.with_suffix("")):
        yield read_register(workspace)


def save(workspace: Workspace, register: Register, *rows: Plan | StatusChange) -> None:
    """Append rows to the journal, after any of 0.67's plans that it lacks."""
    if register.unsaved or rows:
        plan_journal(workspace.home).append(*register.unsaved, *rows)


def take_over(workspace: Workspace, *, dry_run: bool = False) -> tuple[int, list[Problem]]:
    """Copy 0.67's open trades into the journal, where backups reach them, and count them."""
    if not old_store(workspace.home).exists():
        return 0, []
    with deciding(workspace, dry_run=dry_run) as register:
        if not dry_run:
            save(workspace, register)
    return len(register.unsaved), register.problems


def faults_in_plans(workspace: Workspace, portfolio: Portfolio | None = None) -> list[Problem]:
    """List what is amiss with the plans, and say if some are in no backup yet."""
    if not has_plans(workspace):
        return []
    register = read_register(workspace, portfolio)
    problems = [*register.problems, *executed_twice(register)]
    if register.unsaved:
        message = Message("0.67's planned trades are not under memory/ yet, so no backup has them")
        hint = Message("Run {command}.", command=Command("migrate"))
        problems.append(Problem("old_trades", message, hint, str(old_store(workspace.home))))
    return problems


def executed_twice(register: Register) -> list[Problem]:
    """Report each plan that has more than one row, as after keeping both in a merge."""
    problems = []
    for plan_id, rows in register.executions.items():
        if len(rows) > 1:
            message = Message(
                "plan {id} is booked more than once: {rows}",
                id=plan_id,
                rows=Joined("; ", map(cite, rows)),
            )
            undo = Command("undo", rows[-1].transaction_id)
            hint = Message("If you traded only once, run {command}.", command=undo)
            ledger = str(register.portfolio.books.ledger.path)
            problems.append(Problem("executed_twice", message, hint, ledger, rows[-1].line))
    return problems


def _is_named(plan: Plan, wanted: str) -> bool:
    if plan.old_id is not None and wanted == str(plan.old_id):
        return True
    return wanted == plan.id or (len(wanted) >= _SHORTEST_PREFIX and plan.id.startswith(wanted))


def _executions(portfolio: Portfolio) -> dict[str, list[Activity]]:
    activities = portfolio.books.ledger.activities
    undone = voided_ids(activities)
    found: dict[str, list[Activity]] = {}
    for row in activities:
        stands = row.action is not Action.VOID and row.transaction_id not in undone
        if stands and PLAN_ID in row.details:
            found.setdefault(str(row.details[PLAN_ID]), []).append(row)
    return found
