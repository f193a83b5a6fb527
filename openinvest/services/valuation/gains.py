"""`gains`: realised and unrealised, lot by lot."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

from openinvest.calc.ledger.lots import UNKNOWN, Lot, LotBook
from openinvest.model.errors import InvestError, Problem
from openinvest.model.frames import frame_of
from openinvest.model.messages import Command, Message
from openinvest.model.money import (
    known_total,
    round_cash_or_none,
    tidy,
)
from openinvest.services.books import reading
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import never_held, symbols_of
from openinvest.services.books.workspace import Workspace
from openinvest.services.valuation.lot_book import lots_of

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True, kw_only=True)
class LotGain:
    """The gain on one lot.

    `value` is the proceeds of a lot that was `sold`, or the market value of one still held.
    Base-currency cost is at the rate of its own day. `long_term` means held for over a year.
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Gains:
    """Realised and unrealised gains.

    The totals are in the base currency, and leave out lots whose gain cannot be known. A total is
    None if that leaves nothing to add up.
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

    def to_frame(self) -> "DataFrame":
        """Make a pandas table with a row for each lot. One still held has no `sold` date."""
        return frame_of(LotGain, [*self.realized, *self.unrealized])


@dataclass(frozen=True, slots=True)
class _ValuedLot:
    """A lot and its unrounded worth on a day, NaN if unknown. `sale` is the id of its sale."""

    symbol: str
    currency: str
    lot: Lot
    day: date
    value: Decimal
    value_base: Decimal
    sale: str | None = None

    @property
    def gain_base(self) -> Decimal:
        return self.value_base - self.lot.cost_base


def gains(
    workspace: Workspace,
    *,
    year: int | None = None,
    method: str = "average",
    symbol: str | None = None,
    as_of: date | str | None = None,
) -> Gains:
    """Work out the gains, lot by lot. With `year`: its sales, and the unrealised at its end."""
    day = workspace.day(as_of, "as-of date")
    if year is not None and not 1900 <= year <= day.year:
        raise InvestError(
            Message("there are no gains in {year} yet", year=year),
            Message("Give a year up to {year}.", year=day.year),
        )
    portfolio = reading.read(workspace, min(day, date(year or day.year, 12, 31)))
    return gains_of(portfolio, year=year, method=method, symbol=symbol)


def gains_of(
    portfolio: Portfolio,
    *,
    year: int | None = None,
    method: str = "average",
    symbol: str | None = None,
) -> Gains:
    """Do as `gains` does, for a portfolio that is already loaded."""
    method = method.lower()
    book = lots_of(portfolio, method)
    sold = _sold_lots(book)
    held = _held_lots(portfolio, book)
    if year is not None:
        sold = [each for each in sold if each.day.year == year]
    misnamed = []
    if symbol:
        wanted = symbols_of(portfolio).resolve_past(symbol)
        misnamed = never_held(portfolio, wanted)
        sold = [each for each in sold if each.symbol == wanted]
        held = [each for each in held if each.symbol == wanted]
    unknown = sorted({each.symbol for each in (*sold, *held) if each.gain_base.is_nan()})
    problems = valuation_problems(portfolio) + [_unknown(name) for name in unknown]
    base = portfolio.base
    return Gains(
        method=method,
        year=year,
        as_of=portfolio.day,
        base_currency=base,
        realized_total=_total(sold, base),
        unrealized_total=_total(held, base),
        complete=not unknown and is_complete(problems),
        realized=[_row(each, base) for each in sold],
        unrealized=[_row(each, base) for each in held],
        problems=problems + misnamed,
    )


def _sold_lots(book: LotBook) -> list[_ValuedLot]:
    return [
        _ValuedLot(
            symbol=disposal.symbol,
            currency=disposal.currency,
            lot=disposal.lot,
            day=disposal.activity.day,
            value=disposal.proceeds,
            value_base=disposal.proceeds_base,
            sale=disposal.activity.id,
        )
        for disposal in book.disposals
    ]


def _held_lots(portfolio: Portfolio, book: LotBook) -> list[_ValuedLot]:
    found = []
    for held in portfolio.appraise().holdings:
        for lot in book.lots(held.symbol):
            share = lot.units / held.units
            valued = _ValuedLot(
                symbol=held.symbol,
                currency=held.instrument.currency,
                lot=lot,
                day=portfolio.day,
                value=(held.value or UNKNOWN) * share,
                value_base=(held.value_base or UNKNOWN) * share,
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
        long_term=(day.year - 1, day.month, day.day) > (bought.year, bought.month, bought.day),
        cost=round_cash_or_none(lot.cost, valued.currency),
        value=round_cash_or_none(valued.value, valued.currency),
        gain=round_cash_or_none(valued.value - lot.cost, valued.currency),
        cost_base=round_cash_or_none(lot.cost_base, base),
        value_base=round_cash_or_none(valued.value_base, base),
        gain_base=round_cash_or_none(valued.gain_base, base),
        id=valued.sale,
    )


def _total(lots: list[_ValuedLot], base: str) -> Decimal | None:
    return round_cash_or_none(known_total(each.gain_base for each in lots), base)


def _unknown(symbol: str) -> Problem:
    message = Message(
        "Some gain on {symbol} is left out of the totals: a cost, price or rate is unknown",
        symbol=symbol,
    )
    hint = Message(
        "Give it an avg_cost in portfolio.md, or run {command}.", command=Command("prices refresh")
    )
    return Problem("unknown_gain", message, hint, symbol=symbol)
