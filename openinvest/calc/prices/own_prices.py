"""One symbol's prices, as traded or per unit of any day."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from openinvest.calc.prices.repricing import Repricing
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.splits import (
    Split,
    all_splits,
    factor_between,
    later_splits,
)
from openinvest.model.market import Days, Floats, PriceSeries


@dataclass(frozen=True, slots=True)
class Prices:
    """One symbol's prices in its holding's currency.

    To compare, chart or take a return, use `in_units_of`. `closes` and `marks` (the prices of its
    own trades, used until there is a close) are what units are valued from: they are per unit
    after the ledger's `splits` alone, so they still jump at a split that the ledger lacks.
    `basis` is `raw`, `adjusted`, or None with no stored closes. `restated_for` are the splits
    that the stored closes and dividends are adjusted for. `listed` are the provider's splits of a
    symbol with no stored closes. `closes` also jump at the `repricings`; `unspliced` do not.
    """

    closes: Series
    marks: Series
    splits: Sequence[Split]
    basis: str | None = None
    stored: PriceSeries | None = None
    restated_for: Sequence[Split] = field(default=(), repr=False)
    listed: Sequence[Split] = field(default=(), repr=False)
    repricings: Sequence[Repricing] = field(default=(), repr=False)
    unspliced: Series | None = field(default=None, repr=False)

    def at(self, days: Days) -> Floats:
        """Give the price as traded on each day; NaN when there is neither close nor trade."""
        closes = self.closes.at(days)
        if len(self.marks):
            closes = np.where(np.isnan(closes), self.marks.at(days), closes)
        return closes * later_splits(self.splits, days)

    def on(self, day: date) -> float | None:
        """Give the price as traded on one day."""
        price = float(self.at(np.array([day.toordinal()]))[0])
        if np.isnan(price):
            return None
        return price

    def in_units_of(self, day: date) -> Series:
        """Give every close per unit of `day`, with no jump at a split, whoever lists it."""
        splits = self._all_splits()
        closes = self.unspliced or self.closes
        if not splits:
            return closes
        unrecorded = later_splits(splits, closes.days) / later_splits(self.splits, closes.days)
        return closes.times(factor_between(splits, day) / unrecorded)

    def split_factor(self, since: date, until: date) -> float:
        """Work out how many units of `until` one unit of `since` is, whoever lists the splits."""
        return factor_between(self._all_splits(), since, until)

    def splits_until(self, day: date) -> list[Split]:
        """List the splits up to a day, the ledger's and the provider's, oldest first."""
        return [split for split in self._all_splits() if split[0] <= day]

    def as_paid(self, dividend: float, day: date) -> float:
        """Turn a stored dividend into what one unit was paid on its ex-date."""
        return dividend * factor_between(self.restated_for, day)

    def _all_splits(self) -> list[Split]:
        if self.stored is None:
            return all_splits(self.listed, self.splits)
        return all_splits(self.stored.splits, self.splits)
