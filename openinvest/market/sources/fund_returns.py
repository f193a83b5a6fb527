"""A Chinese fund's published figures, turned into unit NAVs and a total-return series."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from openinvest.model.market import Bar, History, SymbolInfo

_PAYOUT = re.compile(r"每(\d*)份[^\d]*派现金(\d+\.?\d*)")
_CONVERSION = re.compile(r"每(\d*)份[^\d]*(?:折算|分拆|拆分)[^\d]?(\d+\.?\d*)份")
_INCOME_PER_UNITS = 10_000


class Published(NamedTuple):
    """One day's unit NAV, or a money-market fund's income per 10,000 units."""

    day: date
    figure: float
    event: str = ""


def fund_history(
    symbol: str, rows: Iterable[Published], *, money_market: bool, name: str | None = None
) -> History:
    """Turn a fund's published figures into its history.

    Raw closes are unit NAVs. Closes reinvest every payout and end on the last unit NAV.
    """
    ordered = sorted({row.day: row for row in rows}.values())
    if money_market:
        grown, splits, payouts = _income(ordered)
    else:
        grown, splits, payouts = _navs(ordered)
    bars = [Bar(day, nav * units / grown[-1][2], nav) for day, nav, units in grown]
    dividends = []
    for day, paid in payouts:
        for split_day, ratio in splits:
            if split_day >= day:
                paid /= ratio
        dividends.append((day, paid))
    info = SymbolInfo(symbol, name=name, kind="fund")
    return History(symbol, "eastmoney", "CNY", bars, splits, dividends, as_traded=True, info=info)


_Events = list[tuple[date, float]]
_Grown = list[tuple[date, float, float]]
"""Each day, its unit NAV, and the units that one unit has become by then."""


def _navs(rows: list[Published]) -> tuple[_Grown, _Events, _Events]:
    grown = []
    splits = []
    payouts = []
    units = 1.0
    for day, nav, event in rows:
        if nav <= 0:
            continue
        paid = _per_unit(_PAYOUT, event)
        ratio = _per_unit(_CONVERSION, event) or 1.0
        if paid:
            payouts.append((day, paid))
        if ratio != 1:
            splits.append((day, ratio))
        units *= ratio + paid / nav
        grown.append((day, nav, units))
    return grown, splits, payouts


def _income(rows: list[Published]) -> tuple[_Grown, _Events, _Events]:
    """Grow a money-market fund's units, at a price of 1. A weekend's income shows on Monday."""
    grown = []
    units = 1.0
    for day, income, _ in rows:
        units *= 1 + income / _INCOME_PER_UNITS
        if day.weekday() < 5:
            grown.append((day, 1.0, units))
    return grown, [], []


def _per_unit(pattern: re.Pattern[str], event: str) -> float:
    match = pattern.search(event)
    if match:
        return float(match[2]) / (int(match[1] or 1) or 1)
    return 0.0
