"""How each holding has been priced over time, as the ledger tells it.

A `correction` with a `pricing` changes that from its day on. Any row's `priced_as` only writes
down how holdings were priced already. Once a ledger has one, it is known to follow portfolio.md,
so that any difference between the two is a hand edit.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from openinvest.calc.ledger.instruments import Instrument, Way, priced_by
from openinvest.calc.ledger.reconcile import HAND_EDIT
from openinvest.calc.ledger.replay import Replay, voided_ids
from openinvest.model.activity import Action, Activity
from openinvest.model.snapshot import Holding, Snapshot

PRICING = "pricing"
PRICED_AS = "priced_as"
WAS_PERCENT_OF_FACE = "was_percent_of_face"
PRICING_KEYS = ("proxy_kind", "yfinance_proxy")
_MAY_PRICE = frozenset((PRICING, PRICED_AS, "holding", *PRICING_KEYS))

Pricing = dict[str, str]
"""The keys of a holding that say where its prices come from."""


@dataclass(slots=True)
class _Period:
    """A way of pricing, and the row that brought it in. The first has none."""

    pricing: Pricing
    row: Activity | None = None


@dataclass(slots=True)
class PricingHistory:
    """Every symbol's ways of pricing. `stated` are the symbols that a row says this of outright.

    `is_kept` says that the ledger follows portfolio.md.
    """

    periods: dict[str, list[_Period]] = field(default_factory=dict)
    stated: set[str] = field(default_factory=set)
    is_kept: bool = False

    def latest(self, symbol: str) -> Pricing:
        """Give the way that a symbol is priced now."""
        if symbol not in self.periods:
            return {}
        return self.periods[symbol][-1].pricing

    def differences(self, snapshot: Snapshot, currencies: Mapping[str, str]) -> dict[str, Pricing]:
        """Give the pricing of each holding that the ledger has otherwise."""
        found = {}
        for holding in snapshot.holdings:
            symbol = holding.symbol
            currency = holding.cost_currency or currencies.get(symbol, "")
            shown = pricing_of(holding)
            if not same_pricing(symbol, currency, shown, self.latest(symbol)):
                found[symbol] = shown
        return found

    def describe(self, found: Instrument, day: date, *, listed: bool) -> Instrument:
        """Add its history to an instrument, which is `listed` if portfolio.md described it.

        It is in percent of face value if it was so on `day`.
        """
        symbol = found.symbol
        periods = self.periods.get(symbol, [])
        if symbol not in self.stated or (listed and len(periods) == 1):
            return found
        ways: list[Way] = []
        of_face = found.percent_of_face
        for period in reversed(periods):
            row = period.row
            about = replace(_repriced(found, period.pricing), percent_of_face=of_face)
            since = date.min
            if row:
                since = row.day
                of_face = bool(row.details.get(WAS_PERCENT_OF_FACE, of_face))
            if not ways or since < ways[0].since:
                ways.insert(0, Way(since, about, row))
        if len(ways) == 1:
            return ways[0].instrument
        then = next(way for way in reversed(ways) if way.since <= day)
        return replace(
            ways[-1].instrument, percent_of_face=then.instrument.percent_of_face, ways=tuple(ways)
        )

    def write_down(self, priced_as: Mapping[str, Any]) -> None:
        """Take in how some symbols are priced already."""
        self.is_kept = True
        for symbol, pricing in priced_as.items():
            self.periods.setdefault(symbol, [_Period({})])[-1].pricing = _picked(pricing)
            self.stated.add(symbol)

    def is_silent(self, a: Activity) -> bool:
        """Tell quickly that a row can add nothing: it names no pricing, and no new symbol."""
        symbol = a.to_symbol or a.symbol
        return (symbol in self.periods or not symbol) and a.details.keys().isdisjoint(_MAY_PRICE)

    def follow(self, a: Activity) -> None:
        """Take in a row that counts."""
        symbol = a.to_symbol or a.symbol
        if is_repricing(a):
            period = _Period(_picked(a.details[PRICING]), a)
            self.periods.setdefault(symbol, [_Period({})]).append(period)
            self.stated.add(symbol)
        elif symbol not in self.periods:
            self.periods[symbol] = [_Period(_described(a))]
        elif not self.is_kept:
            self.periods[symbol][-1].pricing |= _described(a)


def pricing_history(
    activities: Sequence[Activity], assumed: Mapping[str, Pricing] | None = None
) -> PricingHistory:
    """Read the rows, given in file order. `assumed` stands in for a `priced_as` that they lack."""
    history = PricingHistory()
    voided = voided_ids(activities)
    for a in activities:
        if assumed is not None and not history.is_kept and not a.line:
            history.write_down(assumed)
        if history.is_silent(a):
            continue
        if isinstance(priced_as := a.details.get(PRICED_AS), dict):
            history.write_down(priced_as)
        if a.symbol and a.action is not Action.VOID and a.transaction_id not in voided:
            history.follow(a)
    if assumed is not None and not history.is_kept:
        history.write_down(assumed)
    return history


def is_repricing(a: Activity) -> bool:
    """Tell whether a row changes how a holding is priced."""
    return isinstance(a.details.get(PRICING), dict) and a.action is Action.CORRECTION


def pricing_of(holding: Holding) -> Pricing:
    """Give the way that portfolio.md prices a holding."""
    return _picked({key: getattr(holding, key) for key in PRICING_KEYS})


def same_pricing(symbol: str, currency: str, one: Pricing, other: Pricing) -> bool:
    """Tell whether two spellings lead to the same prices."""
    return one == other or priced_by(symbol, currency, one) == priced_by(symbol, currency, other)


def repricings(
    changed: Mapping[str, Pricing],
    history: PricingHistory,
    books: Replay,
    edits: Iterable[Activity],
    day: date,
) -> list[Activity]:
    """Make a row for each symbol with a past whose pricing is `changed`.

    So does one that the other `edits` quote in percent of face value, or no longer.
    """
    positions = books.state.positions
    requoted = {
        a.symbol: a.percent_of_face
        for a in edits
        if a.avg_cost is not None and books.state.units(a.symbol) > 0
        if a.percent_of_face != positions[a.symbol].percent_of_face
    }
    if not (changed or requoted):
        return []
    currencies = {move.symbol: move.currency for entry in books.entries for move in entry.moves}
    rows = []
    for symbol in dict.fromkeys([*changed, *requoted]):
        if symbol not in currencies:
            continue
        details: dict[str, object] = {PRICING: changed.get(symbol, history.latest(symbol))}
        if symbol in requoted:
            details[WAS_PERCENT_OF_FACE] = not requoted[symbol]
        of_face = requoted.get(symbol, symbol in positions and positions[symbol].percent_of_face)
        row = Activity(Action.CORRECTION, day, currencies[symbol], symbol, source=HAND_EDIT)
        rows.append(replace(row, percent_of_face=of_face, details=details))
    return rows


def _repriced(found: Instrument, pricing: Pricing) -> Instrument:
    proxy_kind, price_symbol = priced_by(found.symbol, found.currency, pricing)
    return replace(found, proxy_kind=proxy_kind, price_symbol=price_symbol)


def _described(a: Activity) -> Pricing:
    """Give what a row of ours says of its symbol's pricing in passing."""
    if a.seq is None and a.line:
        return {}
    return _picked(a.details.get("holding", a.details))


def _picked(source: object) -> Pricing:
    if not isinstance(source, Mapping) or source.keys().isdisjoint(PRICING_KEYS):
        return {}
    return {key: source[key] for key in PRICING_KEYS if isinstance(source.get(key), str)}
