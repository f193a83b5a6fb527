"""A holding's price against the alert lines in strategy.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Alert:
    """`distance_pct` is how far there is to go: percent of the price, or percentage points."""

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
    """An alert that lacks its reading is neither breached nor clear."""
    readings = {
        "price_above": price,
        "price_below": price,
        "day_rise_pct": day_change_pct,
        "day_drop_pct": None if day_change_pct is None else -day_change_pct,
        "drawdown_from_cost_pct": (1 - price / float(avg_cost)) * 100
        if price and avg_cost
        else None,
    }
    return [_alert(rule, line, readings[rule]) for rule, line in lines.items() if rule in readings]


def _alert(rule: str, line: float, reading: float | None) -> Alert:
    if reading is None:
        return Alert(rule, line, None, None, None, f"{rule} {line:g} cannot be checked: no price")
    room = reading - line if rule == "price_below" else line - reading
    distance = round(room / reading * 100 if rule.startswith("price") else room, 2)
    state = f"is breached at {reading:g}" if room <= 0 else f"is {distance:g}% away"
    return Alert(rule, line, round(reading, 6), distance, room <= 0, f"{rule} {line:g} {state}")
