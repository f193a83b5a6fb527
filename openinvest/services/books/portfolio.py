"""The portfolio on one day: its books, its prices, and the one valuation of the two."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from openinvest.calc.ledger.edits.pricing import PricingHistory, pricing_history
from openinvest.calc.ledger.instruments import Instrument, instrument, rows_by_symbol
from openinvest.calc.ledger.replay import Replay, replay_again
from openinvest.calc.prices import staleness
from openinvest.calc.prices.price_checks import (
    UnrecordedSplit,
    hundredfold_slips,
    symbols_in,
    unrecorded_splits,
    with_split,
)
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.prices.series import Series
from openinvest.calc.valuation.appraisal import Appraisal, appraise
from openinvest.model.accounts import PORTFOLIO, Accounts, Scope
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import Problem
from openinvest.model.settings import Settings
from openinvest.model.state import Entry, LedgerState
from openinvest.model.symbols import GOLD, US_CURRENCY, implied_currency
from openinvest.services.books.loading import Books

if TYPE_CHECKING:
    from openinvest.calc.ledger.costing.lot_books import LotBooks
    from openinvest.calc.ledger.lots import LotBook
    from openinvest.calc.prices.day_move import DayMove
    from openinvest.calc.valuation.nav import NavHistory
    from openinvest.services.books.prices import Market

RISK_HISTORY = timedelta(days=400)
"""How far back prices are wanted before today, for volatility and liquidity."""
_TRADING = (Action.BUY, Action.SELL, Action.EXCHANGE)


@dataclass(frozen=True)
class Portfolio:
    """The books and the market data, as they stood at the end of `day`.

    `history` is the replay of all `activities`, in every account and even after `day`. `state`,
    `entries` and all that is valued from them are of the accounts in `scope`.
    Market data after `cutoff` is not seen; it is `day` except in `at_previous_close()`.
    """

    books: Books
    market: "Market"
    settings: Settings
    activities: Sequence[Activity]
    history: Replay
    day: date
    cutoff: date
    today: date
    scope: Scope = PORTFOLIO

    @property
    def is_today(self) -> bool:
        """Whether `day` is today."""
        return self.day == self.today

    @property
    def base(self) -> str:
        """The currency that totals are in."""
        return self.settings.base_currency

    @property
    def state(self) -> LedgerState:
        """The balances at the end of `day`."""
        return self._scoped.state

    @property
    def entries(self) -> Sequence[Entry]:
        """What had happened by the end of `day`."""
        return self._scoped.entries

    @property
    def accounts(self) -> Accounts:
        """The accounts that the user has declared."""
        return self.history.accounts

    @property
    def measured(self) -> frozenset[str]:
        """The names of the accounts that `state` and `entries` add up."""
        return self.accounts.measured(self.scope)

    @property
    def scope_names(self) -> list[str] | None:
        """The measured accounts in the user's order, as results name them. None if not narrowed."""
        if self.scope.names is None:
            return None
        measured = self.measured
        return [each.name for each in self.accounts if each.name in measured]

    @property
    def parts(self) -> Sequence[Entry]:
        """What had happened in each account by the end of `day`, whatever the scope."""
        return self._replay.parts

    @property
    def states(self) -> Mapping[str, LedgerState]:
        """Each account's balances at the end of `day`, by name, whatever the scope."""
        return self._replay.states

    @property
    def problems(self) -> list[Problem]:
        """The problems of the books and of the price files. Ask last: prices load lazily."""
        found = self.with_trade_notes(self.books.problems)
        return self.own_problems([*found, *self.market.problems])

    def with_trade_notes(self, problems: list[Problem], *, booked: bool = False) -> list[Problem]:
        """Add a note on the hand edits that look like trades, whether or not they are `booked`."""
        books = self.books
        if not books.edits or books.conflict or books.unsettled:
            return problems
        from openinvest.calc.lookalikes.notes import with_trade_notes

        return with_trade_notes(problems, books.edits, self.history, self.quotes, booked=booked)

    def own_problems(self, problems: Iterable[Problem]) -> list[Problem]:
        """Leave out the problems of symbols that only accounts beyond the scope have held."""
        if self._scoped is self._replay:
            return list(problems)
        elsewhere = self._replay.state.positions.keys() - self.state.positions.keys()
        elsewhere.discard(self.settings.benchmark_symbol or "")
        return [each for each in problems if each.symbol not in elsewhere]

    @cached_property
    def quotes(self) -> Quotes:
        """The prices and exchange rates up to the cutoff."""
        by_cutoff = self._work.quotes
        if self.cutoff not in by_cutoff:
            by_cutoff[self.cutoff] = self._work.first._first_quotes.until(self.cutoff, self.day)
        return by_cutoff[self.cutoff]

    def quotes_by(self, describe: Callable[[str], Instrument]) -> Quotes:
        """Give the prices and rates, for symbols as `describe` knows them."""
        return self.quotes.described_by(describe, self.base)

    def appraise(self) -> Appraisal:
        """Value the cash, holdings and open fund orders at the end of `day`."""
        return self._appraisal

    @cached_property
    def nav(self) -> "NavHistory | None":
        """The value on every day so far; None with no history. The last is `appraise().total`."""
        from openinvest.calc.valuation.nav import nav_history

        if not self.entries:
            return None
        with self.market.reading_many():
            return nav_history(self.entries, self.quotes, self.day)

    @cached_property
    def price_doubts(self) -> Sequence[Problem]:
        """Where the provider's splits, prices and dividends contradict the ledger."""
        from openinvest.calc.prices.dividends import misbooked_dividends

        quotes = self.quotes
        with self.market.reading_many():
            return (
                *(split.problem for split in unrecorded_splits(self.entries, quotes)),
                *hundredfold_slips(symbols_in(self.entries), quotes),
                *misbooked_dividends(self.parts, quotes, self.market.repaired_payouts),
            )

    def lot_book(self, *, pooled: bool | None = None) -> "LotBook":
        """Work out the scope's lots: at average cost if `pooled`, or by each account's method."""
        return self._lot_books.by(pooled)

    def on(self, day: date) -> "Portfolio":
        """Give the same books at the end of another day."""
        if day == self.day:
            return self._view(day, self.scope)
        other = replace(self, day=day, cutoff=day)
        other._work.pricing = self.pricing
        other._work.past = self._work.past
        return other

    def within(self, scope: Scope) -> "Portfolio":
        """Give the same books and prices, measured over other accounts."""
        if not self.accounts:
            return self
        return self._view(self.cutoff, scope)

    def of(self, account: str | Sequence[str] | None, owner: str | None = None) -> "Portfolio":
        """Measure the accounts that a user named, and one owner's. With neither, the portfolio."""
        return self.within(self.accounts.scope(account, owner))

    def with_activities(self, more: Sequence[Activity]) -> "Portfolio":
        """Give the portfolio as it would be with these added to the ledger."""
        if not more:
            return self
        activities = [*self.activities, *more]
        past = self._work.past
        if self._replay is not self.history:  # rows dated `day` carry on from its end
            past = self._replay
        history = replay_again(self.history, activities, otherwise=past)
        after = replace(self, activities=activities, history=history)
        after._work.past = past
        if all(self.pricing.is_silent(a) and not a.voids for a in more):
            after._work.pricing = self.pricing
        if all(a.action in _TRADING and a.day >= self.day and not a.replaces for a in more):
            after._work.before_trading = self._work.before_trading
        return after

    def with_unrecorded_splits(self) -> tuple["Portfolio", list[UnrecordedSplit]]:
        """Replay the books as if the splits that only the price store knows had been recorded.

        Gives that portfolio, and the splits it met: those up to `day`, whatever the cutoff. One
        that may be a spin-off is listed, but adds no units.
        """
        mended, splits = self._work.first._with_splits
        return mended._view(self.cutoff, self.scope), list(splits)

    def closes(self, symbol: str) -> Series:
        """Give a symbol's closes up to the cutoff, per unit of `day`."""
        return self.quotes.prices(symbol).in_units_of(self.day)

    def day_move(self, symbol: str) -> "DayMove | None":
        """Find the day's move of a symbol, if its last two closes make one."""
        from openinvest.calc.prices.day_move import DayMove, last_move

        move = last_move(symbol, self.quotes, self.day)
        if isinstance(move, DayMove):
            return move
        return None

    def is_stale(self, dated: date | None, on: date | None = None) -> bool:
        """Tell whether a price or rate of that date is stale on `day`, or `on` another day."""
        return staleness.is_stale(dated, on or self.day, self.settings.price_stale_days)

    def at_previous_close(self) -> "Portfolio":
        """Give the same holdings, at the prices and rates known before `day`.

        A rate typed for `day` itself still counts, and so does a price that has none before it.
        """
        return self._view(self.day - timedelta(days=1), self.scope)

    def instrument(self, symbol: str) -> Instrument:
        """Describe any symbol, held or not. One whose currency nothing settles has an empty one."""
        instruments = self._work.instruments
        if symbol not in instruments:
            instruments[symbol] = self._work.first._describe(symbol)
        return instruments[symbol]

    def currency_of(self, symbol: str) -> str | None:
        """Find a symbol's currency: as held, else as last held, as quoted, or by its suffix."""
        position = self.history.state.positions.get(symbol)
        if position and position.units:
            return position.currency
        if held_in := self.books.currencies.get(symbol) or self._currencies_held.get(symbol):
            return held_in
        if symbol == GOLD:
            return "CNY"
        info = self.market.info(symbol)
        if info and info.currency:
            return info.currency
        typed = self.market.typed(symbol)
        if typed and typed[-1].currency:
            return typed[-1].currency
        return implied_currency(symbol)

    def wanted_prices(self, also: Sequence[str] = ()) -> tuple[dict[str, date], dict[str, date]]:
        """List the symbols and currencies that the books and `also` need, with their first days."""
        from openinvest.calc.prices.wanted import wanted_prices

        recent = [*also, *(holding.symbol for holding in self.books.snapshot.holdings)]
        benchmark = self.settings.benchmark_symbol
        since = self.day - RISK_HISTORY
        return wanted_prices(self.history.entries, self.quotes, recent, since, benchmark)

    def _view(self, cutoff: date, scope: Scope) -> "Portfolio":
        """Give the same rows and day up to a cutoff and in a scope. Each view is made once."""
        views = self._work.views
        if (cutoff, scope) not in views:
            other = replace(self, cutoff=cutoff, scope=scope)
            object.__setattr__(other, "_work", self._work)
            views[cutoff, scope] = other
        return views[cutoff, scope]

    def _mend_splits(self) -> tuple["Portfolio", Sequence[UnrecordedSplit]]:
        mended = self
        applied: dict[tuple[str, date], UnrecordedSplit] = {}
        while True:  # one split can show that units were still held at the next
            with self.market.reading_many():
                found = list(unrecorded_splits(mended.history.entries, mended.quotes, self.day))
            split = next((each for each in found if (each.symbol, each.day) not in applied), None)
            if split is None:
                return mended, list(applied.values())
            applied[split.symbol, split.day] = split
            if split.maybe_spinoff:
                continue
            activities = with_split(mended.activities, split, mended.quotes)
            history = replay_again(mended.history, activities)
            mended = replace(mended, activities=activities, history=history)

    def _describe(self, symbol: str) -> Instrument:
        holding = self.books.snapshot.holding(symbol)
        own: Sequence[Activity] = ()
        if holding is None:
            own = self._activities_by_symbol.get(symbol, ())
        if position := self.history.state.positions.get(symbol):
            of_face = position.percent_of_face
        else:
            of_face = any(activity.percent_of_face for activity in own)
        currency = self.currency_of(symbol) or ""
        is_plain_ticker = "." not in symbol and "^" not in symbol
        if not currency and is_plain_ticker:
            currency = US_CURRENCY
        info = self.market.info(symbol)
        found = instrument(symbol, currency, holding, own, percent_of_face=of_face, info=info)
        return self.pricing.describe(found, self.day, listed=holding is not None)

    @cached_property
    def pricing(self) -> PricingHistory:
        """How each holding has been priced."""
        if len(self.activities) == len(self.books.ledger.activities):
            return self.books.pricing
        if self._work.pricing is None:
            self._work.pricing = pricing_history(self.activities, self.books.priced_as)
        return self._work.pricing

    @cached_property
    def _work(self) -> "_SharedWork":
        return _SharedWork(self)

    @cached_property
    def _first_quotes(self) -> Quotes:
        market = self.market
        entries = self.history.entries
        return Quotes(market, self.base, self.cutoff, entries, self.instrument, market.splits)

    @cached_property
    def _lot_books(self) -> "LotBooks":
        from openinvest.calc.ledger.costing.lot_books import LotBooks

        before = None
        untraded = self._work.before_trading
        if untraded is not self._work.first:
            before = untraded._view(self.cutoff, self.scope)._lot_books
        return LotBooks(
            parts=self.parts,
            rate=self.quotes.rate,
            accounts=self.accounts,
            within=self.measured,
            activities=self.activities,
            history=self.history.entries,
            before=before,
        )

    @cached_property
    def _with_splits(self) -> tuple["Portfolio", Sequence[UnrecordedSplit]]:
        before = self._work.before_trading
        if before is self:
            return self._mend_splits()
        mended, splits = before._with_splits  # the trades come after them all
        if mended is before:
            return self, splits
        return mended.with_activities(self.activities[len(before.activities) :]), splits

    @cached_property
    def _replay(self) -> Replay:
        work = self._work
        if self is not work.first:
            return work.first._replay
        entries = self.history.entries
        if entries and entries[-1].activity.day > self.day:
            work.past = replay_again(self.history, self.activities, self.day, work.past)
            return work.past
        return self.history

    @cached_property
    def _scoped(self) -> Replay:
        if self.measured >= self._replay.states.keys():
            return self._replay
        return self._replay.within(self.measured)

    @cached_property
    def _appraisal(self) -> Appraisal:
        with self.market.reading_many():
            return appraise(self.state, self.quotes, self.day)

    @cached_property
    def _currencies_held(self) -> dict[str, str]:
        return {move.symbol: move.currency for e in self.history.entries for move in e.moves}

    @cached_property
    def _activities_by_symbol(self) -> dict[str, list[Activity]]:
        return rows_by_symbol(entry.activity for entry in self.history.entries)


class _SharedWork:
    """What is worked out once for a portfolio's rows and day, and shared by all its `views`.

    `past` is the latest replay up to a past day, here or in the portfolio that `first` was made of.
    `before_trading` is that portfolio, if `first` only adds trades from its day on.
    """

    def __init__(self, first: Portfolio) -> None:
        self.first = first
        self.views = {(first.cutoff, first.scope): first}
        self.quotes: dict[date, Quotes] = {}
        self.instruments: dict[str, Instrument] = {}
        self.pricing: PricingHistory | None = None
        self.past: Replay | None = None
        self.before_trading = first
