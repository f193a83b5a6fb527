"""The order in which one day's events are booked."""

from collections.abc import Iterator, Sequence

from openinvest.formats.parsing.statement import Kind
from openinvest.services.importing.events import Event
from openinvest.services.importing.walk import Walk

_SPLITS = (Kind.SPLIT, Kind.STOCK_DIVIDEND)
_OUT_OF_TURN = (*_SPLITS, Kind.CASH_IN_LIEU)


def in_turn(events: Sequence[Event], walk: Walk) -> Iterator[Event]:
    """Yield a day in the file's order, with exceptions, judged as the caller advances `walk`.

    A split of units held overnight comes first, and units that leave wait for those that
    arrive later in the day. Cash for a part of a share comes last.
    """
    if any(each.entry.kind in _OUT_OF_TURN for each in events):
        events = sorted(events, key=lambda each: _place(each, walk))
    waiting: list[Event] = []
    for event in events:
        earlier = waiting.copy()
        if _has_its_units(event, walk):
            yield event
        else:
            waiting.append(event)
        for other in earlier:
            if other.symbol == event.symbol and _has_its_units(other, walk):
                waiting.remove(other)
                yield other
    yield from waiting


def _place(event: Event, walk: Walk) -> int:
    """Give 0 for an event that comes first, 2 for one that comes last, and 1 for any other."""
    entry = event.entry
    if entry.kind in _SPLITS and walk.position_in(entry.account, event.symbol):
        return 0
    if entry.kind is Kind.CASH_IN_LIEU:
        return 2
    return 1


def _has_its_units(event: Event, walk: Walk) -> bool:
    return -event.entry.units <= walk.units(event.entry.account, event.symbol)
