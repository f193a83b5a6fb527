"""An appraisal under other prices and rates, and today's holdings through a past period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from openinvest.calc.prices.series import Series, union_of_days
from openinvest.calc.prices.staleness import is_stale
from openinvest.calc.valuation.appraisal import Appraisal, CashValue, HoldingValue
from openinvest.model.market import Days, Floats
from openinvest.model.money import at_rate

MAX_GAP_DAYS = 14
"""How old a level may be at either end of a period: longer than any market's holiday."""


@dataclass(frozen=True, slots=True)
class Shock:
    """Factors on symbols' prices, and on currencies' rates into the base currency."""

    prices: Mapping[str, float] = field(default_factory=dict)
    rates: Mapping[str, float] = field(default_factory=dict)


def shocked(appraisal: Appraisal, shock: Shock) -> Appraisal:
    """Revalue an account after a shock. What had no value still has none."""

    def money(each: CashValue) -> CashValue:
        factor = shock.rates.get(each.currency, 1.0)
        rate = each.rate and each.rate * factor
        return replace(each, rate=rate, value_base=at_rate(each.value_base, factor))

    def holding(each: HoldingValue) -> HoldingValue:
        price = shock.prices.get(each.symbol, 1.0)
        rate = shock.rates.get(each.instrument.currency, 1.0)
        return replace(
            each,
            price=each.price and each.price * price,
            rate=each.rate and each.rate * rate,
            value=at_rate(each.value, price),
            value_base=at_rate(each.value_base, price * rate),
        )

    return replace(
        appraisal,
        cash=tuple(map(money, appraisal.cash)),
        holdings=tuple(map(holding, appraisal.holdings)),
        pending=tuple(map(money, appraisal.pending)),
    )


def growth(levels: Series, start: date, end: date) -> Series | None:
    """Rebase levels to 1 at the close of `start`, up to `end`. None unless they reach both."""
    first = levels.on(start)
    if not first or any(is_stale(levels.dated_on(day), day, MAX_GAP_DAYS) for day in (start, end)):
        return None
    inside = (levels.days > start.toordinal()) & (levels.days <= end.toordinal())
    days = np.append(start.toordinal(), levels.days[inside])
    return Series.of(days, np.append(1.0, levels.values[inside] / first))


def held_through(total: float, parts: Sequence[tuple[float, Series]]) -> tuple[Days, Floats]:
    """Value, day by day, an account worth `total` whose `parts` grow and are not traded."""
    days = union_of_days(*(series.days for _, series in parts))
    changes = (value * (series.at(days) - 1) for value, series in parts)
    return days, sum(changes, np.full(len(days), total))
