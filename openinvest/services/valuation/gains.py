"""`gains`: realised and unrealised, lot by lot."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from openinvest.calc.ledger.lots import UNKNOWN, Lot, LotBook
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import ZERO, rounded, rounded_or_none, tidy
from openinvest.model.symbols import parse_symbol
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class LotGain:
    """`value` is the proceeds of a lot that was `sold`, or the market value of one still held.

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
    """The totals are in the base currency, and leave out lots whose gain cannot be known."""

    status: str = "ok"
    method: str
    year: int | None
    as_of: date
    base_currency: str
    realized_total: Decimal
    unrealized_total: Decimal
    complete: bool
    realized: list[LotGain]
    unrealized: list[LotGain]
    problems: list[Problem] = field(default_factory=list)


def gains(
    workspace: Workspace,
    *,
    year: int | None = None,
    method: str = "average",
    symbol: str | None = None,
    as_of: date | str | None = None,
) -> Gains:
    """With `year`: the sales in it, and what was unrealised at its end."""
    day = workspace.day(as_of, "as-of date")
    if year is not None and not 1900 <= year <= day.year:
        raise InvestError(f"there are no gains in {year} yet", f"Give a year up to {day.year}.")
    portfolio = PortfolioManager(workspace).read(min(day, date(year or day.year, 12, 31)))
    return gains_of(portfolio, year=year, method=method, symbol=symbol)


def gains_of(
    portfolio: Portfolio,
    *,
    year: int | None = None,
    method: str = "average",
    symbol: str | None = None,
) -> Gains:
    """As `gains`, for an account that is already loaded."""
    method = method.lower()
    wanted = parse_symbol(symbol) if symbol else None
    if method not in ("average", "fifo"):
        raise InvestError(f"{method!r} is not a cost method", "Use average or fifo.")
    book = LotBook(portfolio.entries, portfolio.quotes.rate, pooled=method == "average")
    realized = [
        _gain(
            d.symbol,
            d.currency,
            d.lot,
            (d.proceeds, d.proceeds_base),
            d.activity.day,
            d.activity.id,
        )
        for d in book.disposals
        if year in (None, d.activity.day.year) and wanted in (None, d.symbol)
    ]
    unrealized = []
    for held in portfolio.appraise().holdings:
        for lot in book.lots(held.symbol) if wanted in (None, held.symbol) else ():
            share = lot.units / held.units
            worth = (held.value or UNKNOWN) * share, (held.value_base or UNKNOWN) * share
            unrealized.append(
                _gain(held.symbol, held.instrument.currency, lot, worth, portfolio.day)
            )
    unknown = sorted({row.symbol for row, gain in (*realized, *unrealized) if gain.is_nan()})
    problems = valuation_problems(portfolio) + [_unknown(name) for name in unknown]
    return Gains(
        method=method,
        year=year,
        as_of=portfolio.day,
        base_currency=portfolio.base,
        realized_total=_total(realized),
        unrealized_total=_total(unrealized),
        complete=not unknown and is_complete(problems),
        realized=[row for row, _ in realized],
        unrealized=[row for row, _ in unrealized],
        problems=problems,
    )


def _gain(
    symbol: str,
    currency: str,
    lot: Lot,
    worth: tuple[Decimal, Decimal],
    day: date,
    sale: str | None = None,
) -> tuple[LotGain, Decimal]:
    """The row, and its gain in the base currency before rounding."""
    bought = lot.acquired
    (value, value_base) = worth
    row = LotGain(
        symbol=symbol,
        currency=currency,
        units=tidy(lot.units),
        acquired=bought,
        sold=None if sale is None else day,
        holding_days=(day - bought).days,
        long_term=(day.year - 1, day.month, day.day) > (bought.year, bought.month, bought.day),
        cost=rounded_or_none(lot.cost),
        value=rounded_or_none(value),
        gain=rounded_or_none(value - lot.cost),
        cost_base=rounded_or_none(lot.cost_base),
        value_base=rounded_or_none(value_base),
        gain_base=rounded_or_none(value_base - lot.cost_base),
        id=sale,
    )
    return row, value_base - lot.cost_base


def _total(rows: list[tuple[LotGain, Decimal]]) -> Decimal:
    return rounded(sum((gain for _, gain in rows if not gain.is_nan()), ZERO))


def _unknown(symbol: str) -> Problem:
    message = f"Some gain on {symbol} is left out of the totals: a cost, price or rate is unknown"
    hint = "Give it an avg_cost in portfolio.md, or run `openinvest prices refresh`."
    return Problem("unknown_gain", message, hint, symbol=symbol)
