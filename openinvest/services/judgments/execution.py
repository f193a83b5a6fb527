"""Noting that a call was followed, or turned down and why."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from openinvest.calc.judgments.following import direction_of
from openinvest.memory.calls.verdicts import Execution, execution_journal, read_executions
from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import FLATTEN
from openinvest.model.messages import Command, Message
from openinvest.services.books.backups import back_up_if_asked
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.workspace import Workspace
from openinvest.services.judgments.calls import Call, read_calls
from openinvest.services.judgments.proposal import checked_text
from openinvest.services.judgments.records import require_judgment
from openinvest.services.judgments.selection import traded_as


@dataclass(frozen=True, slots=True)
class ExecutionReceipt:
    """The note as recorded. `status` is `duplicate` when the call's last note already said this."""

    status: str
    execution: Execution = field(metadata=FLATTEN)
    problems: list[Problem] = field(default_factory=list)


def record_execution(
    workspace: Workspace,
    decision_id: str,
    *,
    executed: bool = True,
    reason: str | None = None,
    trade_ids: str | Sequence[str | int] | None = None,
) -> ExecutionReceipt:
    """Note it for a judgment's id, or a committee verdict's DATE/SYMBOL. The last note counts.

    `trade_ids` are ids from `history`, as a list or separated by commas. Nothing is booked.
    """
    workspace.require_home()
    call = _find(workspace, decision_id)
    trades = _trades(workspace, call, trade_ids or ())
    if trades and not executed:
        message = Message("a call that was turned down has no trades")
        raise InvestError(message, Message("Leave out the trade ids."))
    note = Execution(
        decision_id=call.decision_id,
        executed=executed,
        reason=checked_text(reason or "", Message("the reason")) or None,
        trade_ids=trades or None,
        recorded_at=workspace.now().replace(microsecond=0),
    )
    with execution_journal(workspace.home).writing() as append:
        rows, problems = read_executions(workspace.home)
        earlier = [each for each in rows if each.decision_id == note.decision_id]
        if earlier and replace(earlier[-1], recorded_at=note.recorded_at) == note:
            return ExecutionReceipt("duplicate", earlier[-1], problems)
        append(note)
    problems += back_up_if_asked(workspace, f"record_execution {note.decision_id}")
    return ExecutionReceipt("ok", note, problems)


def _find(workspace: Workspace, given: str) -> Call:
    wanted = given.strip().upper()
    if "/" not in wanted:
        wanted = require_judgment(workspace, given)
    calls, _ = read_calls(workspace)
    for call in calls:
        if wanted in (call.decision_id, call.alias):
            return call
    hint = Message("{command} shows the ids.", command=Command("decisions", days=0))
    raise InvestError(Message("there is no committee verdict {id!r}", id=given[:60]), hint)


def _trades(workspace: Workspace, call: Call, given: str | Sequence[str | int]) -> list[str | int]:
    """Check the ids of a call's trades.

    Whole numbers are ids in 0.67's own list of trades, and are kept for its verdicts.
    """
    ids = _transaction_ids(given)
    if not ids:
        return []
    portfolio = PortfolioManager(workspace).read()
    symbols = traded_as(portfolio, call.symbol)
    activities = (entry.activity for entry in portfolio.entries)
    known = {a.transaction_id for a in activities if a.symbol in symbols and direction_of(a)}
    found: list[str | int] = []
    for each in ids:
        if each in known:
            found.append(each)
        elif each.isdecimal() and len(each) < 19 and not call.judgment_id:
            found.append(int(each))
        else:
            message = Message(
                "{id!r} is not a buy or sale of {symbol}", id=each[:40], symbol=call.symbol
            )
            command = Command("history", symbol=call.symbol)
            raise InvestError(message, Message("{command} shows the ids.", command=command))
    return found


def _transaction_ids(given: str | Sequence[str | int]) -> list[str]:
    """Reduce row ids, listed or separated by commas, to their transactions' ids, once each."""
    if isinstance(given, str):
        given = given.split(",")
    ids = (str(part).strip().partition(".")[0] for part in given)
    return list(dict.fromkeys(each for each in ids if each))
