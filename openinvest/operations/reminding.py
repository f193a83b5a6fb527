"""Bringing the user's notes to an operation's result, the same way at every door."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from openinvest.model.errors import Problem
from openinvest.model.jsontext import FLATTEN

if TYPE_CHECKING:
    from openinvest.services.books.receipt import Receipt
    from openinvest.services.books.workspace import Workspace
    from openinvest.services.judgments.records import JudgmentResult
    from openinvest.services.notebook.reminders import Reminders
    from openinvest.services.planning.rebalance import RebalancePlan
    from openinvest.services.plans.adding import PlanChange


@dataclass(frozen=True, slots=True)
class Reminded:
    """A result, and what is remembered about its subject. In JSON that is one more key."""

    result: Any = field(metadata=FLATTEN)
    memory: "Reminders"

    @property
    def problems(self) -> Sequence[Problem]:
        """The result's own problems, and then those of reading the notes."""
        return [*self.result.problems, *self.memory.problems]


class _Subject(Struct, frozen=True):
    """What a result is about. `own_id` is the trade or judgment that it made or shows."""

    symbols: Iterable[str | None]
    accounts: Iterable[str | None] = ()
    own_id: str | None = None


def _of_receipt(receipt: "Receipt") -> _Subject:
    facts = receipt.facts
    symbols = [facts.get("symbol"), *receipt.units_moved]
    return _Subject(symbols, [facts.get("account")], receipt.id)


def _of_check(result: Any) -> _Subject:
    """Read the answer about one trade, or about target weights."""
    if hasattr(result, "targets"):
        return _Subject(result.targets)
    return _of_receipt(result)


def _of_plan(change: "PlanChange") -> _Subject:
    return _Subject([change.trade.symbol], [change.trade.account])


def _of_rebalancing(plan: "RebalancePlan") -> _Subject:
    trades = plan.trades
    return _Subject([each.symbol for each in trades], [each.account for each in trades])


def _of_judgment(result: "JudgmentResult") -> _Subject:
    call = result.listed.judgment
    return _Subject([call.symbol], own_id=call.judgment_id)


def _of_committee(result: Any) -> _Subject:
    return _Subject([result.symbol], own_id=getattr(result, "judgment_id", None))


SUBJECTS: dict[str, Callable[[Any], _Subject]] = {
    "check": _of_check,
    "buy": _of_receipt,
    "record_existing_position": _of_receipt,
    "sell": _of_receipt,
    "place_fund_order": _of_receipt,
    "transfer": _of_receipt,
    "record_gift": _of_receipt,
    "amend": _of_receipt,
    "deposit": _of_receipt,
    "withdraw": _of_receipt,
    "plan add": _of_plan,
    "plan execute": _of_receipt,
    "plan cancel": _of_plan,
    "rebalance_plan": _of_rebalancing,
    "judgment propose": _of_judgment,
    "judgment confirm": _of_judgment,
    "judgment show": _of_judgment,
    "judgment outcome": _of_judgment,
    "prepare_committee": _of_committee,
    "run_committee": _of_committee,
    "save_committee": _of_committee,
}
"""The operations whose results come with reminders, and how to find each one's subject."""


def with_reminders(
    workspace: "Workspace", operation: str, values: Mapping[str, Any], result: Any
) -> Any:
    """Give a result as `Reminded` if anything is remembered about its subject, else as it is.

    `operation` is a declared name, and `values` are what it was asked, which name the subject
    where the result does not, as when it is a refusal or a repeat.
    """
    if operation not in SUBJECTS:
        return result
    subject = SUBJECTS[operation](result)
    symbols = _names(subject.symbols) or _names([values.get("symbol")])
    accounts = _names([*subject.accounts, values.get("account"), values.get("to_account")])
    if not symbols and not accounts:
        return result
    from openinvest.services.notebook.reminders import reminders_on

    memory = reminders_on(workspace, symbols, accounts, subject.own_id)
    if memory is None:
        return result
    return Reminded(result, memory)


def _names(found: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, found)))
