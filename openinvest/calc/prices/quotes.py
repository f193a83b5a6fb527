"""What a unit of each symbol traded for on any day, and what each currency was worth."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from openinvest.calc.ledger.instruments import GOLD_BY_GRAM, Instrument
from openinvest.calc.prices.own_prices import Prices as Prices
from openinvest.calc.prices.rates import Rates
from openinvest.calc.prices.repricing import spliced, traded_in, ways_used
from openinvest.calc.prices.series import Series
from openinvest.calc.prices.splits import (
    Split,
    factor_between,
    in_new_units,
    in_old_units,
    is_recorded,
    reflected_splits,
)
from openinvest.model.activity import Action, Activity, Funding, Nature
from openinvest.model.listings import standard_key
from openinvest.model.market import Floats, MarketData, PriceSeries, TypedPrice
from openinvest.model.money import as_decimal
from openinvest.model.state import Entry, Move, MoveKind
from openinvest.model.symbols import GRAMS_PER_OUNCE, implied_currency

_TRADES = frozenset((Action.BUY, Action.SELL, Action.FUND_ORDER_CONFIRMED))
_PAID_FOR = frozenset((Funding.CASH, Funding.EXTERNAL))
_STATING_COST = (MoveKind.ADD, MoveKind.CARRY_IN, MoveKind.RECOST)
_Point = tuple[int, float, str]
"""A day, a price, and its currency."""


class Quotes:
    """Market data up to `cutoff`, read in the light of the whole ledger.

    `stored_splits` lists the provider's splits of a symbol that has no stored closes.
    `typed_rates_until` lets the user's own exchange rates count past the cutoff. So does a typed
    price of a symbol that has no close by then, which would otherwise be valued at a trade's.
    """

    def __init__(
        self,
        market: MarketData,
        base: str,
        cutoff: date,
        entries: Sequence[Entry],
        instrument: Callable[[str], Instrument],
        stored_splits: Callable[[str], Sequence[Split]] = lambda _: (),
        typed_rates_until: date | None = None,
    ) -> None:
        self.market = market
        self.base = base
        self.cutoff = cutoff
        self.instrument = instrument
        self.stored_splits = stored_splits
        self._typed_until = typed_rates_until or cutoff
        self._rates = Rates(market, cutoff, typed_rates_until)
        self._prices: dict[str, Prices] = {}
        self._levels: dict[str, Series] = {}
        self._moves: dict[str, list[tuple[Entry, Move]]] = defaultdict(list)
        self._splits: dict[str, list[Split]] = defaultdict(list)
        self._renamed: dict[str, str] = {}
        self._first_currencies: dict[str, str | None] = {}
        for entry in entries:
            activity = entry.activity
            for move in entry.moves:
                self._moves[move.symbol].append((entry, move))
            if activity.action in _TRADES:
                continue
            if activity.action is Action.SPLIT:
                self._splits[activity.symbol].append((activity.day, float(activity.ratio or 1)))
            elif activity.action is Action.RENAME:
                self._renamed[activity.symbol] = activity.to_symbol

    def described_by(self, instrument: Callable[[str], Instrument], base: str) -> "Quotes":
        """Give the same data for symbols known otherwise, without reading the ledger again."""
        other = copy(self)
        other.instrument = instrument
        other.base = base
        other._prices = {}
        other._levels = {}
        return other

    def until(self, cutoff: date, typed_rates_until: date) -> "Quotes":
        """Give the same data up to another cutoff, without reading the ledger again."""
        other = self.described_by(self.instrument, self.base)
        other.cutoff = cutoff
        other._typed_until = typed_rates_until
        other._rates = Rates(self.market, cutoff, typed_rates_until)
        return other

    def rates(self, currency: str, into: str | None = None) -> Series:
        """Give the base currency (or `into`) per unit of `currency`. Empty when none is stored."""
        if into is None:
            into = self.base
        return self._rates.series(currency, into)

    def rate(self, currency: str, day: date, into: str | None = None) -> float | None:
        """Give the last of those rates on or before a day."""
        if into is None:
            into = self.base
        if currency == into:
            return 1.0
        return self.rates(currency, into).on(day)

    def prices(self, symbol: str) -> Prices:
        """Give a symbol's prices: the provider's, the typed ones and those of its own trades."""
        if symbol not in self._prices:
            self._prices[symbol] = Prices(Series.of(), Series.of(), ())  # ends a circle of renames
            self._prices[symbol] = self._build(symbol)
        return self._prices[symbol]

    def total_returns(self, symbol: str) -> Series:
        """Give a level that grows with price and payouts, in the base currency."""
        if symbol not in self._levels:
            self._levels[symbol] = self._total_returns(symbol)
        return self._levels[symbol]

    def _total_returns(self, symbol: str) -> Series:
        instrument = self.instrument(symbol)
        stored = self.stored(symbol)
        if stored:
            levels = self._per_unit(instrument, stored, stored.close, self.base)
            return levels.until(self.cutoff)
        closes = self.prices(symbol).in_units_of(date.max)
        return closes.times(self.rates(instrument.currency).at(closes.days))

    def stored(self, symbol: str) -> PriceSeries | None:
        """Find the provider's series. One that is missing may be filed under a later name."""
        for name in self.names(symbol):
            source = self.instrument(name).price_symbol
            if source and (series := self.market.series(source)) and len(series.days):
                return series
        return None

    def quote_currency(self, symbol: str) -> str:
        """Name the currency of the provider's series, which need not be the holding's."""
        instrument = self.instrument(symbol)
        stored = self.stored(symbol)
        if instrument.proxy_kind == GOLD_BY_GRAM:
            return "USD"
        stated = stored and (stored.currency or implied_currency(stored.symbol.upper()))
        return stated or self._traded_in(symbol) or instrument.currency

    def recorded_splits(self, symbol: str) -> list[Split]:
        """List the ledger's splits of this symbol, under later names and earlier spellings too."""
        found = [split for name in self.names(symbol) for split in self._splits.get(name, ())]
        for name in self._earlier_spellings(symbol):
            earlier = [each for each in self._splits.get(name, ()) if not is_recorded(each, found)]
            found = sorted([*earlier, *found])
        return found

    def listed_splits(self, symbol: str) -> Sequence[Split]:
        """List the provider's splits of this symbol, even those after the cutoff."""
        if stored := self.stored(symbol):
            return stored.splits
        for name in self.names(symbol):
            source = self.instrument(name).price_symbol
            if source and (splits := self.stored_splits(source)):
                return splits
        return ()

    def typed(self, symbol: str) -> list[TypedPrice]:
        """List the prices typed under a symbol's earlier spellings, then under its own."""
        names = [*self._earlier_spellings(symbol), symbol]
        return [each for name in names for each in self.market.typed(name)]

    def moves(self, symbol: str) -> Sequence[tuple[Entry, Move]]:
        """List every change to one position, in order."""
        return self._moves.get(symbol, ())

    def trades(self, symbol: str) -> Series:
        """Give the prices of the symbol's own buys and sales, as traded and without fees."""
        points = [
            (entry.activity.day.toordinal(), float(entry.activity.price), move.currency)
            for entry, move in self._moves.get(symbol, ())
            if entry.activity.price and is_trade(entry.activity)
        ]
        return self._converted(points, self.instrument(symbol).currency)

    def names(self, symbol: str) -> list[str]:
        """List the symbol, then each name it was later given."""
        names = [symbol]
        while (later := self._renamed.get(names[-1])) and later not in names:
            names.append(later)
        return names

    def renamed(self) -> dict[str, list[str]]:
        """Give the later names of each symbol that has any."""
        return {symbol: self.names(symbol)[1:] for symbol in self._renamed}

    def _traded_in(self, symbol: str) -> str | None:
        if symbol not in self._first_currencies:
            self._first_currencies[symbol] = traded_in(self.moves(symbol))
        return self._first_currencies[symbol]

    def _earlier_spellings(self, symbol: str) -> list[str]:
        """List the other spellings of one listing that were renamed to this symbol."""
        earlier = [name for name in self._renamed if symbol in self.names(name)[1:]]
        return [name for name in earlier if standard_key(name) == standard_key(symbol)]

    def _spliced(self, of: Instrument) -> Prices:
        """Price each period in the way then in force. One that did not work takes the next."""
        built = [self._priced_as(way.instrument) for way in of.ways]
        first_held = next((entry.activity.day for entry, _ in self.moves(of.symbol)), date.max)
        trades = in_new_units(self.trades(of.symbol), built[-1].splits)
        own = [prices.closes for prices in built]
        used = ways_used(of.ways, own, trades, first_held)
        scaled = [own[i].times(of.ways[i].instrument.scale / of.scale) for i in used]
        count = sum(way.since <= self.cutoff for way in of.ways)
        closes, steps = spliced(of.ways[:count], scaled[:count])
        prices = replace(built[used[count - 1]], basis=built[used[0]].basis, repricings=steps)
        marks = self._marks(of, prices.splits, closes)
        return replace(prices, closes=closes, marks=marks, unspliced=scaled[count - 1])

    def _priced_as(self, way: Instrument) -> Prices:
        other = copy(self)
        other.instrument = lambda name: {way.symbol: way}.get(name) or self.instrument(name)
        return other._build(way.symbol)

    def _build(self, symbol: str) -> Prices:
        instrument = self.instrument(symbol)
        if instrument.ways:
            return self._spliced(instrument)
        stored = self.stored(symbol)
        splits = self.recorded_splits(symbol)
        traded = Series.of()
        restated_for: list[Split] = []
        basis = None
        if stored:
            basis, column = self._closes_to_use(symbol, stored)
            stated = self._per_unit(instrument, stored, column, instrument.currency)
            restated_for = self._restated_for(symbol, stored, stated)
            traded = in_old_units(stated, restated_for)
        typed = [
            (each.day.toordinal(), float(each.price), each.currency or instrument.currency)
            for each in self._typed(instrument)
        ]
        if typed and basis is None:
            basis = "raw"
        own = self._converted(typed, instrument.currency)
        traded = traded.overlaid(own).until(self.cutoff)
        if not len(traded):
            traded = own.until(self._typed_until)
        closes = in_new_units(traded, splits)
        marks = self._marks(instrument, splits, closes)
        return Prices(
            closes, marks, splits, basis, stored, restated_for, self.listed_splits(symbol)
        )

    def _restated_for(self, symbol: str, stored: PriceSeries, stated: Series) -> list[Split]:
        """List the splits to undo in the provider's closes to get the prices as traded."""
        recorded = self.recorded_splits(symbol)
        if not recorded:
            return list(stored.splits)
        found = reflected_splits(stated, stored.splits, recorded, self.trades(symbol))
        if stored.splits_complete:
            return found[: len(stored.splits)]
        return found

    def _typed(self, instrument: Instrument) -> list[TypedPrice]:
        """List the prices typed for the proxy, then for the holding itself."""
        names = dict.fromkeys([instrument.price_symbol or instrument.symbol, instrument.symbol])
        typed = [each for name in names for each in self.typed(name)]
        if instrument.proxy_kind == GOLD_BY_GRAM:
            return [_per_gram(each) for each in typed]
        return typed

    def _closes_to_use(self, symbol: str, stored: PriceSeries) -> tuple[str, Floats]:
        """Choose the raw closes if they cover the whole time held, else the adjusted ones."""
        first = self.cutoff
        if moves := self._moves.get(symbol):
            first = min(moves[0][0].activity.day, first)
        start, end = stored.days.searchsorted([first.toordinal(), self.cutoff.toordinal()], "right")
        if np.isnan(stored.close_raw[max(start - 1, 0) : end]).any():
            return "adjusted", stored.close
        return "raw", stored.close_raw

    def _per_unit(self, of: Instrument, stored: PriceSeries, values: Floats, into: str) -> Series:
        if of.proxy_kind == GOLD_BY_GRAM:
            values = values / GRAMS_PER_OUNCE
        currency = self.quote_currency(of.symbol)
        if currency != into:
            values = values * self.rates(currency, into).at(stored.days)
        return Series.of(stored.days, values)

    def _converted(self, points: Sequence[_Point], into: str) -> Series:
        """Put prices into one currency, dropping any whose day has no rate."""
        values = []
        for day, price, currency in points:
            if currency != into:
                price *= self.rate(currency, date.fromordinal(day), into) or np.nan
            values.append(price)
        return Series.of([day for day, _, _ in points], values)

    def _marks(self, of: Instrument, splits: Sequence[Split], closes: Series) -> Series:
        """Work out the price that each move before the first close implies, fee included."""
        points: list[_Point] = []
        observed: dict[int, int] = {}
        first_close = np.inf
        if len(closes):
            first_close = int(closes.days[0])
        for entry, move in self._moves.get(of.symbol, ()):
            activity = entry.activity
            day = activity.day.toordinal()
            if day >= first_close:
                break
            if points and move.kind is MoveKind.SCALE and points[-1][0] == day:
                _, price, currency = points.pop()
                points.append((day, price / float(activity.ratio or 1), currency))
            elif points and move.kind is MoveKind.CARRY_OUT and move.held:
                _, price, currency = points[-1]
                points.append((day, price * float(1 - move.share), currency))
            elif (value := self._implied_value(entry, move, first=not points)) is not None:
                units = float(abs(move.units) or move.held) * of.scale
                later = factor_between(splits, activity.day)
                points.append((day, value / units / later, move.currency))
                observed[day] = self._observed_on(activity, move).toordinal()
        marks = self._converted(points, of.currency)
        dated = [observed.get(day, day) for day in marks.days.tolist()]
        return replace(marks, dated=np.array(dated, np.int64))

    def _observed_on(self, activity: Activity, move: Move) -> date:
        """Date the price that a move implies. A rename only hands on the old name's."""
        day = activity.day
        if not move.origin or activity.action is not Action.RENAME:
            return day
        old = self.prices(move.origin)
        return old.closes.dated_on(day) or old.marks.dated_on(day) or day

    def _implied_value(self, entry: Entry, move: Move, *, first: bool) -> float | None:
        """Find what a move's units were worth, if it says. A stated cost counts only as `first`."""
        if not (move.units or move.held):
            return None
        if move.kind is MoveKind.REMOVE:
            if move.proceeds and move.proceeds > 0:
                return float(move.proceeds)
            return None
        if move.kind is MoveKind.CARRY_IN and (carried := self._carried_value(entry, move)):
            return carried
        if move.cost and move.kind in _STATING_COST and (first or is_trade(entry.activity)):
            return float(move.cost)
        return None

    def _carried_value(self, entry: Entry, move: Move) -> float | None:
        """Work out the part of the old holding's value that a corporate action hands on."""
        activity = entry.activity
        priced_on = activity.day
        if activity.action is Action.SPINOFF:
            priced_on -= timedelta(days=1)
        price = self.prices(move.origin).on(priced_on)
        if price is None:
            return None
        left = entry.moves[-2]
        whole = price * float(left.held - left.units) * self.instrument(move.origin).scale
        share = float(move.share * (activity.fx_rate or 1))
        return max((whole - float(entry.cash_effect)) * share, 0.0)


def _per_gram(typed: TypedPrice) -> TypedPrice:
    """Restate a price typed for gold per gram. One in dollars is per ounce."""
    if typed.currency != "USD":
        return typed
    return replace(typed, price=typed.price / as_decimal(GRAMS_PER_OUNCE))


def is_trade(a: Activity) -> bool:
    """Tell whether an activity's price is one that the market gave that day."""
    if a.nature and a.nature == Nature.RIGHTS_EXERCISED:
        return False
    return a.action in _TRADES and a.funding in _PAID_FOR
