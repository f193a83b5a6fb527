"""`gains`: realised and unrealised, lot by lot."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

from openinvest.calc.events.lineage import lineages_in
from openinvest.calc.ledger.lots import UNKNOWN, Lot, LotBook
from openinvest.calc.prices.conversion import convert, rate_hint
from openinvest.model.activity import DERIVATIVE_RESULTS, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.frames import frame_of
from openinvest.model.messages import Command, Message
from openinvest.model.money import (
    known_total,
    round_cash_or_none,
    tidy,
)
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete, problems_of_holding, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import never_held, symbols_of
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.lot_book import lots_of, missed_picks, pooled_labels
from openinvest.services.valuation.received import by_currency
from openinvest.services.valuation.tax_year import is_within, narrowed, period

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True, kw_only=True)
class LotGain:
    """The gain on one lot.

    `value` is the proceeds of a lot that was `sold`, or the market value of one still held.
    Base-currency cost is at the rate of its own day. `long_term` means held for over a year.
    `id` is the sale's and `lot_id` the purchase's. `picked` says that the seller chose the lot.
    """

    symbol: str
    currency: str
    units: Decimal
    acquired: date
    sold: date | None
    holding_days: int
    long_term: bool
    cost: Decimal | None
    value: Decimal | None
    gain: Decimal | None
    cost_base: Decimal | None
    value_base: Decimal | None
    gain_base: Decimal | None
    id: str | None = None
    account: str | None = None
    lot_id: str | None = None
    picked: bool = False


@dataclass(frozen=True, slots=True)
class Subtotal:
    """Some sales added up in the base currency, without those whose gain cannot be known."""

    proceeds: Decimal | None
    cost: Decimal | None
    gain: Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Gains:
    """Realised and unrealised gains.

    The totals are in the base currency, and leave out lots whose gain cannot be known. A total is
    None if that leaves nothing to add up. `method` is `mixed` if the accounts have different ones.
    `scope` names the accounts measured, and is None for the whole portfolio.
    `derivatives` is the net result of options and futures, by currency. It is in no total.
    """

    status: str = "ok"
    method: str
    year: int | None
    as_of: date
    base_currency: str
    realized_total: Decimal | None
    unrealized_total: Decimal | None
    complete: bool
    realized: list[LotGain]
    unrealized: list[LotGain]
    problems: list[Problem] = field(default_factory=list)
    start: date | None = None
    end: date | None = None
    scope: list[str] | None = None
    taxable: bool = False
    short_term: Subtotal | None = None
    long_term: Subtotal | None = None
    derivatives: dict[str, Decimal] = field(default_factory=dict)

    def to_frame(self) -> "DataFrame":
        """Make a pandas table with a row for each lot. One still held has no `sold` date."""
        return frame_of(LotGain, [*self.realized, *self.unrealized])


@dataclass(frozen=True, slots=True)
class _ValuedLot:
    """A lot and its unrounded worth on a day, NaN if unknown. `sale` is the row that sold it."""

    symbol: str
    currency: str
    lot: Lot
    day: date
    value: Decimal
    value_base: Decimal
    sale: Activity | None = None
    account: str = ""
    picked: bool = False

    @property
    def long_term(self) -> bool:
        day = self.day
        bought = self.lot.acquired
        return (day.year - 1, day.month, day.day) > (bought.year, bought.month, bought.day)

    @property
    def gain_base(self) -> Decimal:
        return self.value_base - self.lot.cost_base


def gains(
    workspace: Workspace,
    *,
    year: int | None = None,
    method: str | None = None,
    symbol: str | None = None,
    as_of: date | str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
    taxable: bool = False,
) -> Gains:
    """Work out the gains, lot by lot. With a period: its sales, and the unrealised at its end.

    Without a `method`, each account is costed by its own, or else at average cost.
    A `symbol` takes in what was renamed to it or merged into it.
    """
    first, last, day = period(workspace, start, end, as_of)
    if year is not None and not 1900 <= year <= day.year:
        raise InvestError(
            Message("there are no gains in {year} yet", year=year),
            Message("Give a year up to {year}.", year=day.year),
        )
    portfolio = reading.read(workspace, min(day, date(year or day.year, 12, 31)))
    portfolio = narrowed(portfolio, account, owner, taxable)
    result = gains_of(portfolio, year=year, method=method, symbol=symbol, start=first)
    return replace(result, end=last, taxable=taxable)


def gains_of(
    portfolio: Portfolio,
    *,
    year: int | None = None,
    method: str | None = None,
    symbol: str | None = None,
    start: date | None = None,
) -> Gains:
    """Do as `gains` does, for a portfolio that is already loaded."""
    book = lots_of(portfolio, method)
    sold = [each for each in _sold_lots(book) if is_within(each.day, year, start)]
    held = _held_lots(portfolio, book)
    missed = missed_picks(book)
    derivatives = _derivatives(portfolio, year, start)
    misnamed = []
    lineage = None
    if symbol:
        derivatives = {}
        wanted = symbols_of(portfolio).resolve_past(symbol)
        misnamed = never_held(portfolio, wanted)
        lineage = lineages_in(portfolio.history.entries).of(wanted)
        sold = [each for each in sold if each.sale and lineage.has(each.sale)]
        sold = [each for each in sold if each.symbol in lineage.names]
        held = [each for each in held if lineage.was_called(each.symbol, each.day)]
        missed = [each for each in missed if each.symbol in lineage.names]
    unknown = _unknown_gains(portfolio, [*sold, *held])
    problems = valuation_problems(portfolio) + unknown
    if lineage:
        problems = problems_of_holding(portfolio, lineage, problems)
    base = portfolio.base
    return Gains(
        method=_method(portfolio, book),
        year=year,
        as_of=portfolio.day,
        base_currency=base,
        realized_total=_total(sold, base),
        unrealized_total=_total(held, base),
        complete=not unknown and is_complete(problems),
        realized=[_row(each, base) for each in sold],
        unrealized=[_row(each, base) for each in held],
        problems=problems + misnamed + missed + pooled_labels(portfolio, lineage),
        start=start,
        scope=portfolio.scope_names,
        short_term=_subtotal([each for each in sold if not each.long_term], base),
        long_term=_subtotal([each for each in sold if each.long_term], base),
        derivatives=derivatives,
    )


def _derivatives(portfolio: Portfolio, year: int | None, start: date | None) -> dict[str, Decimal]:
    return by_currency(
        paid
        for entry in portfolio.entries
        if entry.activity.action in DERIVATIVE_RESULTS
        and is_within(entry.activity.day, year, start)
        for paid in entry.cash
    )


def _method(portfolio: Portfolio, book: LotBook) -> str:
    """Name the method of the measured accounts that have had any lots."""
    names = {part.account for part in portfolio.parts if part.moves} & portfolio.measured
    methods = {book.method(name) for name in names or {min(portfolio.measured, default="")}}
    if len(methods) > 1:
        return "mixed"
    return methods.pop()


def _sold_lots(book: LotBook) -> list[_ValuedLot]:
    return [
        _ValuedLot(
            symbol=disposal.symbol,
            currency=disposal.currency,
            lot=disposal.lot,
            day=disposal.activity.day,
            value=disposal.proceeds,
            value_base=disposal.proceeds_base,
            sale=disposal.activity,
            account=disposal.account or disposal.activity.account,
            picked=disposal.picked,
        )
        for disposal in book.disposals
    ]


def _held_lots(portfolio: Portfolio, book: LotBook) -> list[_ValuedLot]:
    found = []
    for held in portfolio.appraise().holdings:
        # It is priced in its latest currency, which may be that of a later purchase.
        currency = portfolio.state.positions[held.symbol].currency
        priced_in = held.instrument.currency
        value = convert(portfolio.quotes, held.value, priced_in, portfolio.day, currency).amount
        for account, lot in book.by_account(held.symbol):
            share = lot.units / held.units
            valued = _ValuedLot(
                symbol=held.symbol,
                currency=currency,
                lot=lot,
                day=portfolio.day,
                value=(value or UNKNOWN) * share,
                value_base=(held.value_base or UNKNOWN) * share,
                account=account,
            )
            found.append(valued)
    return found


def _row(valued: _ValuedLot, base: str) -> LotGain:
    lot = valued.lot
    day = valued.day
    bought = lot.acquired
    return LotGain(
        symbol=valued.symbol,
        currency=valued.currency,
        units=tidy(lot.units),
        acquired=bought,
        sold=None if valued.sale is None else day,
        holding_days=(day - bought).days,
        long_term=valued.long_term,
        cost=round_cash_or_none(lot.cost, valued.currency),
        value=round_cash_or_none(valued.value, valued.currency),
        gain=round_cash_or_none(valued.value - lot.cost, valued.currency),
        cost_base=round_cash_or_none(lot.cost_base, base),
        value_base=round_cash_or_none(valued.value_base, base),
        gain_base=round_cash_or_none(valued.gain_base, base),
        id=valued.sale.id if valued.sale else None,
        account=valued.account or None,
        lot_id=lot.id or None,
        picked=valued.picked,
    )


def _subtotal(sold: list[_ValuedLot], base: str) -> Subtotal:
    if sold and all(each.gain_base.is_nan() for each in sold):
        return Subtotal(None, None, None)
    counted = [each for each in sold if not each.gain_base.is_nan()]
    return Subtotal(
        proceeds=round_cash_or_none(known_total(each.value_base for each in counted), base),
        cost=round_cash_or_none(known_total(each.lot.cost_base for each in counted), base),
        gain=_total(counted, base),
    )


def _total(lots: list[_ValuedLot], base: str) -> Decimal | None:
    return round_cash_or_none(known_total(each.gain_base for each in lots), base)


def _unknown_gains(portfolio: Portfolio, lots: list[_ValuedLot]) -> list[Problem]:
    """Say, for each symbol, why some of its gain is in no total."""
    by_symbol: dict[str, list[_ValuedLot]] = {}
    for each in lots:
        if each.gain_base.is_nan():
            by_symbol.setdefault(each.symbol, []).append(each)
    return [
        _without_rate(portfolio, by_symbol[name]) or _unknown(name) for name in sorted(by_symbol)
    ]


def _without_rate(portfolio: Portfolio, lots: list[_ValuedLot]) -> Problem | None:
    """Name the first day on which one symbol's lots lack a rate. Later days fall back on it."""
    needed = {(day, each.currency) for each in lots for day in (each.lot.acquired, each.day)}
    lacking = [(day, code) for day, code in needed if portfolio.quotes.rate(code, day) is None]
    if not lacking:
        return None
    day, currency = min(lacking)
    symbol = lots[0].symbol
    message = Message(
        "Some gain on {symbol} is left out of the totals: "
        "there is no {currency} to {base} rate for {day}",
        symbol=symbol,
        currency=currency,
        base=portfolio.base,
        day=day,
    )
    hint = rate_hint(currency, portfolio.base, day)
    return Problem("unknown_gain", message, hint, symbol=symbol, currency=currency)


def _unknown(symbol: str) -> Problem:
    message = Message(
        "Some gain on {symbol} is left out of the totals: a cost, price or rate is unknown",
        symbol=symbol,
    )
    hint = Message(
        "Give it an avg_cost in portfolio.md, or run {command}.", command=Command("prices refresh")
    )
    return Problem("unknown_gain", message, hint, symbol=symbol)
