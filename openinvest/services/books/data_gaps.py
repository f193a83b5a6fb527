"""What a valuation lacked or had to assume, named for its reader."""

from datetime import date
from itertools import permutations

from openinvest.calc.events.lineage import Lineage
from openinvest.calc.prices.conversion import rate_hint
from openinvest.calc.prices.staleness import age_in_days
from openinvest.calc.valuation.appraisal import HoldingValue
from openinvest.model.errors import Problem
from openinvest.model.messages import Command, Counted, Message
from openinvest.model.money import price_text
from openinvest.model.symbols import rate_symbols
from openinvest.services.books.portfolio import Portfolio

INCOMPLETE = frozenset(
    (
        "missing_price",
        "missing_rate",
        "unreadable_row",
        "ledger_conflict",
        "unrecorded_split",
        "unrecorded_spinoff",
        "stray_copy",
        "tangled_ledger",
        "merge_question",
    )
)
"""The problems that make a result incomplete."""
_QUOTED_IN_CENTS = ("GBP", "ZAR", "ILS")


def valuation_problems(portfolio: Portfolio) -> list[Problem]:
    """List everything that qualifies the portfolio's value, the books' own problems first."""
    appraisal = portfolio.appraise()
    day = _earlier_day(portfolio)
    found = [missing_rate(currency, portfolio.base, day) for currency in appraisal.missing_rates]
    for holding in appraisal.holdings:
        if problem := _price_problem(portfolio, holding):
            found.append(problem)
    found += _stale_rates(portfolio)
    found += portfolio.price_doubts
    found += _future_rows(portfolio)
    if not portfolio.is_today:  # today's rate is the provider's own
        found += portfolio.market.read_rate_problems()
    return [*portfolio.problems, *found]


def is_complete(problems: list[Problem]) -> bool:
    """Tell whether a result with these problems counts everything that it should."""
    return not any(problem.code in INCOMPLETE for problem in problems)


def problems_of_holding(
    portfolio: Portfolio, lineage: Lineage, found: list[Problem]
) -> list[Problem]:
    """Leave out the problems of other symbols, and of currencies that the holding never met."""
    symbols = set(lineage.names)
    currencies = {row.currency for row in lineage.rows}
    for name in lineage.names:
        instrument = portfolio.instrument(name)
        symbols.add(instrument.price_symbol or name)
        currencies |= {instrument.currency, portfolio.quotes.quote_currency(name)}
    symbols |= _pairs_between({*currencies, portfolio.base} - {""})
    return [
        each
        for each in found
        if each.currency in (None, *currencies)
        and (each.symbol is None or not symbols.isdisjoint([each.symbol, *each.symbols]))
    ]


def _pairs_between(currencies: set[str]) -> set[str]:
    """Name the series that may convert among some currencies, directly or through the dollar."""
    if len(currencies) < 2:
        return set()
    ways = permutations({*currencies, "USD"}, 2)
    return {pair for one, other in ways for pair, _ in rate_symbols(one, other)}


def is_stale(portfolio: Portfolio, holding: HoldingValue) -> bool:
    """Tell whether a holding lacks a recent close."""
    return not holding.priced or portfolio.is_stale(holding.price_day)


def missing_rate(currency: str, base: str, day: date | None = None) -> Problem:
    """Report that a total leaves out a currency which has no rate: today, or on `day`."""
    message = Message(
        "There is no {currency} to {base} rate, so what is held in {currency} is left out",
        currency=currency,
        base=base,
    )
    return Problem("missing_rate", message, rate_hint(currency, base, day), currency=currency)


def _earlier_day(portfolio: Portfolio) -> date | None:
    """Give the day that a typed price must be dated, if one of today would come too late."""
    if portfolio.day < portfolio.today:
        return portfolio.day
    return None


def _stale_rates(portfolio: Portfolio) -> list[Problem]:
    hint = Message("Run {command}.", command=Command("prices refresh"))
    found = []
    for currency in sorted(portfolio.appraise().currencies - {portfolio.base}):
        dated = portfolio.quotes.rates(currency).dated_on(portfolio.day)
        if dated and portfolio.is_stale(dated):
            message = Message(
                "The {currency} rate is from {day}, {age} days old",
                currency=currency,
                day=dated,
                age=age_in_days(dated, portfolio.day),
            )
            found.append(Problem("stale_rate", message, hint, currency=currency))
    return found


def _future_rows(portfolio: Portfolio) -> list[Problem]:
    if not portfolio.is_today:
        return []
    measured = portfolio.measured
    parts = portfolio.history.parts[len(portfolio.parts) :]
    later = len({id(part.activity) for part in parts if part.account in measured})
    if not later:
        return []
    message = Counted(
        "{count} ledger row is dated after today, {day}, and is not counted",
        "{count} ledger rows are dated after today, {day}, and are not counted",
        later,
        day=portfolio.day,
    )
    return [Problem("future_rows", message, Message("Check the clock and the timezone setting."))]


def _price_problem(portfolio: Portfolio, holding: HoldingValue) -> Problem | None:
    """Find the worst thing about a holding's price: missing, in the wrong unit, or stale."""
    symbol = holding.symbol
    hint = _price_hint(symbol, _earlier_day(portfolio))
    if not holding.priced:
        message = _why_unpriced(portfolio, holding)
        return Problem("missing_price", message, hint, symbol=symbol)
    if slip := _cost_in_cents(portfolio, holding):
        return slip
    if holding.price_day and is_stale(portfolio, holding):
        message = Message(
            "{symbol}'s price is from {day}, {age} days old",
            symbol=symbol,
            day=holding.price_day,
            age=age_in_days(holding.price_day, portfolio.day),
        )
        return Problem("stale_price", message, hint, symbol=symbol)
    return None


def _price_hint(symbol: str, day: date | None) -> Message:
    return Message(
        "Run {refresh}, or {set_by_hand}.",
        refresh=Command("prices refresh"),
        set_by_hand=Command("prices set", symbol, "PRICE", trade_date=day),
    )


def _why_unpriced(portfolio: Portfolio, holding: HoldingValue) -> Message:
    symbol = holding.symbol
    quoted = portfolio.quotes.quote_currency(symbol)
    held = holding.instrument.currency
    has_rate = portfolio.quotes.rate(quoted, portfolio.day, held) is not None
    if has_rate and holding.price:
        return Message(
            "{symbol} has no price and is valued at its last trade, on {day}",
            symbol=symbol,
            day=holding.price_day,
        )
    if has_rate:
        return Message("{symbol} has no price and is left out", symbol=symbol)
    if holding.price:
        return Message(
            "{symbol} has no {quoted} to {held} rate for its price "
            "and is valued at its last trade, on {day}",
            symbol=symbol,
            quoted=quoted,
            held=held,
            day=holding.price_day,
        )
    return Message(
        "{symbol} has no {quoted} to {held} rate for its price and is left out",
        symbol=symbol,
        quoted=quoted,
        held=held,
    )


def _cost_in_cents(portfolio: Portfolio, holding: HoldingValue) -> Problem | None:
    """Report a stated cost of about a hundred times the price, where quotes are in cents."""
    symbol = holding.symbol
    if holding.instrument.currency not in _QUOTED_IN_CENTS:
        return None
    cost = float(portfolio.state.positions[symbol].avg_cost or 0)
    price = holding.price or 0.0
    if not 30 * price < cost < 300 * price or len(portfolio.quotes.trades(symbol)):
        return None
    message = Message(
        "{symbol} cost {cost} a unit, but is priced at {price}",
        symbol=symbol,
        cost=price_text(cost),
        price=price_text(price),
    )
    hint = Message("If the cost is in pence or cents, divide avg_cost in portfolio.md by 100.")
    return Problem("unit_slip", message, hint, symbol=symbol)
