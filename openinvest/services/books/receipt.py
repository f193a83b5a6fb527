"""What a write answers."""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import FLATTEN

if TYPE_CHECKING:
    from openinvest.risk.result import RiskResult


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """`status` is `ok`, `duplicate` or `refused`, or a fund order's state.

    `facts` are the command's own figures; in JSON they stand beside the other keys. `id` is the
    transaction's, and is None when nothing was booked.
    """

    status: str = "ok"
    id: str | None = None
    summary: str = ""
    trade_date: date | None = None
    dry_run: bool = False
    facts: dict[str, Any] = field(default_factory=dict, metadata=FLATTEN)
    risk: "RiskResult | None" = None
    problems: list[Problem] = field(default_factory=list)


class NotBooked(InvestError):
    """A transaction that ended without writing, for a reason that `receipt` gives."""

    def __init__(self, receipt: Receipt) -> None:
        super().__init__(receipt.summary, receipt.facts.get("hint", ""))
        self.receipt = receipt


class AlreadyBooked(NotBooked):
    """The same request was booked before."""


class RiskRefusal(NotBooked):
    """The risk gate said restrict or block."""
