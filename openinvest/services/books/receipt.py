"""What a write answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from openinvest.model.errors import InvestError, Problem
from openinvest.model.jsontext import FLATTEN

if TYPE_CHECKING:
    import typing_extensions

    from openinvest.risk.result import RiskResult

    # The default lets a type checker take a bare `Receipt`. Python has it only from 3.13.
    Own = typing_extensions.TypeVar("Own", covariant=True, default=Any)
else:
    Own = TypeVar("Own", covariant=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    """The base of what each write reports. In JSON its fields stand beside the receipt's."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Refusal(Figures):
    """A purchase that the risk gate refused. `hint` says what can be done about it."""

    symbol: str
    error: str
    hint: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Repeat(Figures):
    """A request that was booked before, and so was not booked again."""

    idempotency_key: str | None
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt(Generic[Own]):
    """The outcome of a write. `id` is the transaction's, and is None when nothing was booked.

    `figures` are the write's own when `status` is `ok` or a fund order's state, a `Repeat` when it
    is `duplicate` and a `Refusal` when it is `refused`. `facts` holds the same figures by name.
    Any facts given to the constructor are added to those, and win over them.

    `units_moved` is the change in the units held today, by symbol. A dry run has it too.
    `units_moved_inside` is the same without the outside accounts.
    """

    status: str = "ok"
    id: str | None = None
    summary: str = ""
    trade_date: date | None = None
    dry_run: bool = False
    figures: Own | Repeat | None = field(default=None, metadata=FLATTEN)
    facts: dict[str, Any] = field(default_factory=dict, metadata=FLATTEN)
    risk: "RiskResult | None" = None
    problems: list[Problem] = field(default_factory=list)
    units_moved: Mapping[str, Decimal] = field(default_factory=dict, repr=False)
    units_moved_inside: Mapping[str, Decimal] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        given = self.facts
        if isinstance(given, _Facts):
            given = given.own_keys()
        object.__setattr__(self, "facts", _Facts.of(self.figures, given))

    @property
    def hint(self) -> str:
        """What can be done about a refusal. Any other receipt has none."""
        return self.facts.get("hint") or ""

    def with_hint(self, hint: str) -> Self:
        """Copy a refusal with another remedy, for a door whose caller has other choices."""
        if not isinstance(self.figures, Refusal):
            raise TypeError("only a refusal has a hint")
        return replace(self, figures=replace(self.figures, hint=hint))


class NotBooked(InvestError):
    """A transaction that ended without writing, for a reason that `receipt` gives."""

    def __init__(self, receipt: Receipt) -> None:
        super().__init__(receipt.summary, receipt.hint)
        self.receipt = receipt


class AlreadyBooked(NotBooked):
    """The same request was booked before."""


class RiskRefusal(NotBooked):
    """The risk gate said restrict or block."""


class _Facts(dict[str, Any]):
    """Figures by name. It knows which keys they gave, so new figures can take their place."""

    _derived: dict[str, Any]

    @classmethod
    def of(cls, figures: object, given: dict[str, Any]) -> "_Facts":
        derived = _by_name(figures) or {}
        facts = cls(derived | given)
        facts._derived = derived
        return facts

    def own_keys(self) -> dict[str, Any]:
        """Return what a caller added or changed."""
        derived = getattr(self, "_derived", {})
        return {
            key: value
            for key, value in self.items()
            if key not in derived or derived[key] is not value
        }


def _by_name(value: Any) -> Any:
    """Turn figures into a dict, and likewise any that they hold."""
    if isinstance(value, list):
        return [_by_name(item) for item in value]
    if not is_dataclass(value):
        return value
    found = {}
    for each in fields(value):
        item = _by_name(getattr(value, each.name))
        if each.metadata.get("flatten"):
            found.update(item)
        else:
            found[each.name] = item
    return found
