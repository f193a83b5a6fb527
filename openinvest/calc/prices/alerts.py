"""A holding's price against the alert lines in strategy.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from openinvest.model.messages import Message

_PRICE_LINES = ("price_above", "price_below")


@dataclass(frozen=True, slots=True)
class Alert:
    """One alert line against its reading.

    `distance_pct` is how far there is to go: percent of the price, or percentage points.
    """

    rule: str
    threshold: float
    current: float | None
    distance_pct: float | None
    breached: bool | None
    text: str


def check_alerts(
    lines: Mapping[str, float],
    price: float | None,
    day_change_pct: float | None,
    avg_cost: Decimal | None,
) -> list[Alert]:
    """Check each line. An alert that lacks its reading is neither breached nor clear."""
    readings = {
        "price_above": price,
        "price_below": price,
        "day_rise_pct": day_change_pct,
        "day_drop_pct": None,
        "drawdown_from_cost_pct": None,
    }
    if day_change_pct is not None:
        readings["day_drop_pct"] = -day_change_pct
    if price and avg_cost:
        readings["drawdown_from_cost_pct"] = (1 - price / float(avg_cost)) * 100
    return [
        _alert(rule, line, readings[rule], has_price=price is not None)
        for rule, line in lines.items()
        if rule in readings
    ]


def _alert(rule: str, line: float, reading: float | None, *, has_price: bool) -> Alert:
    if reading is None:
        return Alert(rule, line, None, None, None, _unchecked(rule, line, has_price=has_price))
    room = line - reading
    if rule == "price_below":
        room = reading - line
    distance = round(room, 2)
    if rule in _PRICE_LINES:
        distance = round(room / reading * 100, 2)
    breached = room <= 0
    if breached:
        text = Message("{rule} {line:g} is breached at {at:g}", rule=rule, line=line, at=reading)
    else:
        text = Message("{rule} {line:g} is {far:g}% away", rule=rule, line=line, far=distance)
    return Alert(rule, line, round(reading, 6), distance, breached, text)


def _unchecked(rule: str, line: float, *, has_price: bool) -> Message:
    if not has_price:
        return Message("{rule} {line:g} cannot be checked: no price", rule=rule, line=line)
    if rule == "drawdown_from_cost_pct":
        return Message("{rule} {line:g} cannot be checked: no cost", rule=rule, line=line)
    return Message("{rule} {line:g} cannot be checked: no day's move", rule=rule, line=line)
