"""What a unit of each symbol traded for on any day, and what each currency was worth."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from openinvest.calc.ledger.instruments import GOLD_BY_GRAM, Instrument
from openinvest.calc.prices.rates import Rates
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.splits import Split, later_splits, reflected_splits
from openinvest.model.activity import Action, Activity, Funding
from openinvest.model.market import Days, Floats, MarketData, PriceSeries, TypedPrice
from openinvest.model.state import Entry, Move, MoveKind
from openinvest.model.symbols import GRAMS_PER_OUNCE, implied_currency

_TRADES = frozenset((Action.BUY, Action.SELL, Action.FUND_ORDER_CONFIRMED))
_Point = tuple[int, float, str]
"""A day, a price, and its currency."""


@dataclass(frozen=True, slots=True)
class Prices:
    """One symbol's prices in its holding's currency.

    `closes` and `marks` (the prices of its own trades, used until there is a close) are per unit
    after all the ledger's `splits`, so that a price carried over a split stays right.
    `basis` is `raw`, `adjusted`, or None with no stored closes.
    """

    closes: Series
    marks: Series
    splits: Sequence[Split]
    basis: str | None = None
    stored: PriceSeries | None = None

    def at(self, days: Days) -> Floats:
        """The price as traded on each day; NaN when there is neither close nor trade."""
        closes = self.closes.at(days)
        known = np.where(np.isnan(closes), self.marks.at(days), closes)
        return known * later_splits(self.splits, days)

    def on(self, day: date) -> float | None:
        price = float(self.at(np.array([day.toordinal()]))[0])
        if np.isnan(price):
            return None
        return price


class Quotes:
    """Market data up to `cutoff`, read in the light of the whole ledger."""

    def __init__(
        self,
        market: MarketData,
        base: str,
        cutoff: date,
        entries: Sequence[Entry],
        instrument: Callable[[str], Instrument],
    ) -> None:
        self.market = market
        self.base = base
        self.cutoff = cutoff
        self.instrument = instrument
        self._rates = Rates(market, cutoff)
        self._prices: dict[str, Prices] = {}
        self._moves: dict[str, list[tuple[Entry, Move]]] = defaultdict(list)
        self._splits: dict[str, list[Split]] = defaultdict(list)
        self._renamed: dict[str, str] = {}
        for entry in entries:
            a = entry.activity
            for move in entry.moves:
                self._moves[move.symbol].append((entry, move))
            if a.action is Action.SPLIT:
                self._splits[a.symbol].append((a.day, float(a.ratio or 1)))
            elif a.action is Action.RENAME:
                self._renamed[a.symbol] = a.to_symbol

    def rates(self, currency: str, into: str | None = None) -> Series:
        """Base currency (or `into`) per unit of `currency`. Empty when none is stored."""
        return self._rates.series(currency, self.base if into is None else into)

    def rate(self, currency: str, day: date, into: str | None = None) -> float | None:
        same = currency == (self.base if into is None else into)
        if same:
            return 1.0
        return self.rates(currency, into).on(day)

    def prices(self, symbol: str) -> Prices:
        if symbol not in self._prices:
            self._prices[symbol] = Prices(Series.of(), Series.of(), ())  # ends a circle of renames
            self._prices[symbol] = self._build(symbol)
        return self._prices[symbol]

    def total_returns(self, symbol: str) -> Series:
        """A level that grows with price and payouts, in the base currency, on the symbol's days."""
        instrument = self.instrument(symbol)
        stored = self.stored(symbol)
        if stored:
            levels = self._per_unit(instrument, stored, stored.close, self.base)
            return levels.until(self.cutoff)
        closes = self.prices(symbol).closes
        return closes.times(self.rates(instrument.currency).at(closes.days))

    def stored(self, symbol: str) -> PriceSeries | None:
        """The provider's series. One that is missing may be filed under a later name."""
        for name in self.names(symbol):
            source = self.instrument(name).price_symbol
            if source and (series := self.market.series(source)) and len(series.days):
                return series
        return None

    def quote_currency(self, symbol: str) -> str:
        """The currency of the provider's series, which need not be the holding's."""
        instrument = self.instrument(symbol)
        stored = self.stored(symbol)
        if instrument.proxy_kind == GOLD_BY_GRAM:
            return "USD"
        stated = stored and (stored.currency or implied_currency(stored.symbol.upper()))
        return stated or instrument.currency

    def recorded_splits(self, symbol: str) -> list[Split]:
        """The ledger's splits of this symbol, under later names too."""
        return [split for name in self.names(symbol) for split in self._splits.get(name, ())]

    def moves(self, symbol: str) -> Sequence[tuple[Entry, Move]]:
        """Every change to one position, in order."""
        return self._moves.get(symbol, ())

    def trades(self, symbol: str) -> Series:
        """The prices of the symbol's own buys and sales, as traded and without fees."""
        points = [
            (entry.activity.day.toordinal(), float(entry.activity.price), move.currency)
            for entry, move in self._moves.get(symbol, ())
            if entry.activity.price and is_trade(entry.activity)
        ]
        return self._converted(points, self.instrument(symbol).currency)

    def names(self, symbol: str) -> list[str]:
        """The symbol, then each name it was later given."""
        names = [symbol]
        while (later := self._renamed.get(names[-1])) and later not in names:
            names.append(later)
        return names

    def _build(self, symbol: str) -> Prices:
        instrument = self.instrument(symbol)
        stored = self.stored(symbol)
        splits = self.recorded_splits(symbol)
        closes = Series.of()
        basis = None
        if stored:
            basis = "raw" if self._has_raw_closes(symbol, stored) else "adjusted"
            stated = stored.close_raw if basis == "raw" else stored.close
            closes = self._per_unit(instrument, stored, stated, instrument.currency)
            trades = self.trades(symbol) if splits else Series.of()
            undo = reflected_splits(closes, stored.splits, splits, trades)
            undo = undo[: len(stored.splits)] if stored.splits_complete else undo
            closes = closes.times(later_splits(undo, closes.days))
        typed = [
            (each.day.toordinal(), float(each.price), each.currency or instrument.currency)
            for each in self._typed(instrument)
        ]
        closes = closes.overlaid(self._converted(typed, instrument.currency)).until(self.cutoff)
        closes = closes.times(1 / later_splits(splits, closes.days))
        marks = self._marks(instrument, splits, closes)
        return Prices(closes, marks, splits, basis or ("raw" if typed else None), stored)

    def _typed(self, instrument: Instrument) -> list[TypedPrice]:
        """Prices typed for the proxy, then for the holding itself. Gold's are per gram in CNY."""
        names = dict.fromkeys([instrument.price_symbol or instrument.symbol, instrument.symbol])
        typed = [each for name in names for each in self.market.typed(name)]
        if instrument.proxy_kind != GOLD_BY_GRAM:
            return typed
        ounce = Decimal(str(GRAMS_PER_OUNCE))
        return [replace(t, price=t.price / ounce) if t.currency == "USD" else t for t in typed]

    def _has_raw_closes(self, symbol: str, stored: PriceSeries) -> bool:
        moves = self._moves.get(symbol)
        first = min(moves[0][0].activity.day, self.cutoff) if moves else self.cutoff
        start, end = stored.days.searchsorted([first.toordinal(), self.cutoff.toordinal()], "right")
        return not np.isnan(stored.close_raw[max(start - 1, 0) : end]).any()

    def _per_unit(self, of: Instrument, stored: PriceSeries, values: Floats, into: str) -> Series:
        grams = GRAMS_PER_OUNCE if of.proxy_kind == GOLD_BY_GRAM else 1.0
        rates = self.rates(self.quote_currency(of.symbol), into)
        return Series.of(stored.days, values / grams * rates.at(stored.days))

    def _converted(self, points: Sequence[_Point], into: str) -> Series:
        values = [
            price
            if code == into
            else price * (self.rate(code, date.fromordinal(day), into) or np.nan)
            for day, price, code in points
        ]
        return Series.of([point[0] for point in points], values)

    def _marks(self, of: Instrument, splits: Sequence[Split], closes: Series) -> Series:
        """The price that each move before the first close implies, fee included."""
        first_close = date.fromordinal(int(closes.days[0])) if len(closes) else date.max
        points: list[_Point] = []
        later = 1.0
        for entry, move in self._moves.get(of.symbol, ()):
            a = entry.activity
            if a.day >= first_close:
                break
            if not points or points[-1][0] != a.day.toordinal():
                later = float(later_splits(splits, np.array([a.day.toordinal()]))[0])
            if points and move.kind is MoveKind.SCALE and points[-1][0] == a.day.toordinal():
                points[-1] = (points[-1][0], points[-1][1] / float(a.ratio or 1), points[-1][2])
            elif points and move.kind is MoveKind.CARRY_OUT and move.held:
                points.append(
                    (a.day.toordinal(), points[-1][1] * float(1 - move.share), points[-1][2])
                )
            elif (value := self._implied_value(entry, move, first=not points)) is not None:
                units = float(abs(move.units) or move.held) * of.scale
                points.append((a.day.toordinal(), value / units / later, move.currency))
        return self._converted(points, of.currency)

    def _implied_value(self, entry: Entry, move: Move, *, first: bool) -> float | None:
        """What a move's units were worth, if it says. A stated cost counts only as the first."""
        a = entry.activity
        if not (move.units or move.held):
            return None
        if move.kind is MoveKind.REMOVE:
            if move.proceeds and move.proceeds > 0:
                return float(move.proceeds)
            return None
        if move.kind is MoveKind.CARRY_IN and (carried := self._carried_value(entry, move)):
            return carried
        stated = move.kind in (MoveKind.ADD, MoveKind.CARRY_IN, MoveKind.RECOST)
        if move.cost and stated and (first or is_trade(a)):
            return float(move.cost)
        return None

    def _carried_value(self, entry: Entry, move: Move) -> float | None:
        """The share of the old holding's value that a rename, merger or spin-off hands on."""
        a = entry.activity
        left = entry.moves[-2]
        price = self.prices(move.origin).on(a.day - timedelta(a.action is Action.SPINOFF))
        if price is None:
            return None
        whole = price * float(left.held - left.units) * self.instrument(move.origin).scale
        return max((whole - float(entry.cash_effect)) * float(move.share * (a.fx_rate or 1)), 0.0)


def is_trade(a: Activity) -> bool:
    """Whether its price is one that the market gave that day."""
    return a.action in _TRADES and a.funding is not Funding.EXISTING
