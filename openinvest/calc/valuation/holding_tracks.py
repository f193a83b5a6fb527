"""Each holding as an account of its own: purchases flow in; sales and income flow out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from openinvest.calc.ledger.flows import paid_from_outside
from openinvest.calc.prices.quotes import Quotes
from openinvest.calc.prices.splits import later_splits
from openinvest.calc.valuation.nav import NavHistory
from openinvest.calc.valuation.track import Flow, Track
from openinvest.model.activity import Action
from openinvest.model.state import Entry, MoveKind

_PAID_AFTER = timedelta(days=45)
"""How long before its payment a dividend is taken to be earned, when no ex-date is stored."""


def holding_tracks(entries: Sequence[Entry], quotes: Quotes, nav: NavHistory) -> dict[str, Track]:
    """The tracks of the holdings that could be valued throughout."""
    whole = nav.track
    flows: dict[str, list[Flow]] = defaultdict(list)
    for entry in entries:
        at = whole.position(entry.activity.day)
        for symbol, amount, at_close in _flows(entry, at, quotes, nav):
            if entry.activity.action is Action.DIVIDEND and amount < 0:
                sold_at, share = _sold_since_ex_date(entry, quotes, nav)
                flows[symbol].append(Flow(sold_at, amount * share))
                amount *= 1 - share
            flows[symbol].append(Flow(at, amount, at_close))
    tracks = {}
    for symbol, held in nav.held.items():
        own = [flow for flow in flows[symbol] if flow.amount]
        if own and symbol not in nav.unvalued and np.isfinite([f.amount for f in own]).all():
            values = np.nan_to_num(held * nav.worth[symbol])
            tracks[symbol] = _with_late_income(Track(whole.days, values, own, whole.trading))
    return tracks


def _flows(
    entry: Entry, at: int, quotes: Quotes, nav: NavHistory
) -> Iterator[tuple[str, float, bool]]:
    a = entry.activity
    if a.symbol not in nav.held or (a.order_id and not entry.moves):
        return
    if a.symbol in nav.income_in_price and a.action in (Action.DIVIDEND, Action.RETURN_OF_CAPITAL):
        return
    paid = paid_from_outside(a) or [(code, -amount) for code, amount in entry.cash]
    paid = [(a.currency, a.amount)] if a.action is Action.FUND_ORDER_CONFIRMED else paid
    spent = sum(float(amount) * (quotes.rate(code, a.day) or np.nan) for code, amount in paid)
    yield a.symbol, spent, False
    for move in entry.moves:
        value = float(move.units) * float(nav.worth[move.symbol][at]) if move.units else 0.0
        if move.kind is MoveKind.CARRY_IN:
            yield move.origin, -value, True
            yield move.symbol, value, True
        elif not paid and move.proceeds is None and move.kind in (MoveKind.ADD, MoveKind.REMOVE):
            yield move.symbol, value, a.action is Action.CORRECTION


def _sold_since_ex_date(dividend: Entry, quotes: Quotes, nav: NavHistory) -> tuple[int, float]:
    """The day of the last sale since a dividend was earned, and the share of its units now gone."""
    a = dividend.activity
    track = nav.track
    stored = quotes.stored(dividend.activity.symbol)
    listed = [day for day, _ in stored.dividends if day <= a.day] if stored else []
    recent = listed and a.day - listed[-1] <= 2 * _PAID_AFTER
    ex_date = listed[-1] if recent else a.day - _PAID_AFTER
    days = slice(max(track.position(ex_date - timedelta(1)), 0), track.position(a.day) + 1)
    held = nav.held[a.symbol][days] * later_splits(quotes.prices(a.symbol).splits, track.days[days])
    sales = np.flatnonzero(np.diff(held) < -1e-9 * held[:-1])
    if not len(sales) or held[-1] >= held[0]:
        return days.stop - 1, 0.0
    return days.start + int(sales[-1]) + 1, 1 - float(held[-1] / held[0])


def _with_late_income(track: Track) -> Track:
    """Credit a dividend that arrives after the last sale to the last day the holding was held."""
    invested = np.flatnonzero(track.capital > 0)

    def moved(flow: Flow) -> Flow:
        before = int(invested.searchsorted(flow.at, "right")) - 1
        if flow.amount < 0 and before >= 0:
            return replace(flow, at=int(invested[before]))
        return flow

    return replace(track, flows=[moved(flow) for flow in track.flows])
