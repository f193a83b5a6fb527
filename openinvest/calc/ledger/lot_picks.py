"""The lots that a seller picked: how a row keeps them, and which lots they mean."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from openinvest.model.activity import Activity, LotPick
from openinvest.model.dates import parse_day
from openinvest.model.errors import InvestError
from openinvest.model.messages import Message
from openinvest.model.money import parse_positive

if TYPE_CHECKING:
    from openinvest.calc.ledger.lot_queue import Lot


def read_picks(stored: Any) -> tuple[LotPick, ...]:
    """Read a row's `picked_lots`."""
    if not isinstance(stored, list) or not all(isinstance(each, dict) for each in stored):
        raise _unreadable()
    return tuple(_read_pick(each) for each in stored)


def stored_picks(picks: Iterable[LotPick]) -> list[dict[str, Any]]:
    """Spell a row's `picked_lots`."""
    stored = []
    for pick in picks:
        keys: dict[str, Any] = {"id": pick.id, "acquired": pick.acquired.isoformat()}
        if pick.nth > 1:
            keys["nth"] = pick.nth
        keys["units"] = pick.units
        stored.append({key: value for key, value in keys.items() if value})
    return stored


def first_ids(activities: Iterable[Activity]) -> dict[str, str]:
    """Give each row's id before any amendment, by its own id."""
    first: dict[str, str] = {}
    for a in activities:
        first[a.id] = first.get(a.replaces or a.id, a.id)
    return first


def pick_of(lot: "Lot", lots: Iterable["Lot"], units: Decimal | None) -> LotPick:
    """Describe one of a holding's lots so that it can be found again."""
    same_day = [each.id for each in lots if each.acquired == lot.acquired]
    nth = list(dict.fromkeys(same_day)).index(lot.id) + 1
    return LotPick(lot.acquired, units, lot.id, nth)


def picked(pick: LotPick, lots: Sequence["Lot"], first: Mapping[str, str]) -> list["Lot"]:
    """Find what is left of a picked purchase: by its id, or by its day if the ledger lacks that."""
    if pick.id and pick.id in first:
        return [lot for lot in lots if first.get(lot.id) == first[pick.id]]
    same_day = [lot for lot in lots if lot.acquired == pick.acquired]
    wanted = list(dict.fromkeys(lot.id for lot in same_day))[pick.nth - 1 : pick.nth]
    return [lot for lot in same_day if lot.id in wanted]


def _read_pick(keys: Mapping[str, Any]) -> LotPick:
    nth = str(keys.get("nth", 1))
    if not nth.isdecimal() or len(nth) > 6 or not int(nth):
        raise _unreadable()
    units = None
    if keys.get("units") is not None:
        units = parse_positive(keys["units"], Message("a picked lot's units"))
    acquired = parse_day(str(keys.get("acquired", "")), Message("a picked lot's date"))
    return LotPick(acquired, units, str(keys.get("id") or ""), int(nth))


def _unreadable() -> InvestError:
    return InvestError(
        Message("its picked lots cannot be read"),
        Message("Give each the day it was acquired, or take them out to sell the oldest first."),
    )
