"""How old a price or a rate is, and whether that is too old."""

from datetime import date


def age_in_days(dated: date, day: date) -> int:
    """Count the calendar days from a reading to the day on which it is used."""
    return (day - dated).days


def is_stale(dated: date | None, day: date, stale_days: int) -> bool:
    """Tell whether a reading is over `stale_days` old on `day`. One that is missing is stale."""
    return dated is None or age_in_days(dated, day) > stale_days
