"""What a valuation lacked or had to assume, named for its reader."""

from datetime import timedelta

from openinvest.calc.prices.price_checks import hundredfold_slips, symbols_in, unrecorded_splits
from openinvest.calc.valuation.appraisal import HoldingValue
from openinvest.model.errors import Problem
from openinvest.model.money import is_currency
from openinvest.services.books.portfolio import Portfolio

INCOMPLETE = frozenset(
    ("missing_price", "missing_rate", "unreadable_row", "ledger_conflict", "unrecorded_split")
)
"""The problems that make a result incomplete."""
_QUOTED_IN_CENTS = ("GBP", "ZAR", "ILS")


def valuation_problems(portfolio: Portfolio) -> list[Problem]:
    """Everything that qualifies the account's value on its day, the books' own problems first."""
    appraisal = portfolio.appraise()
    quotes = portfolio.quotes
    found = [missing_rate(currency, portfolio.base) for currency in appraisal.missing_rates]
    for holding in appraisal.holdings:
        found += _price_problems(portfolio, holding)
    currencies = {each.currency for each in (*appraisal.cash, *appraisal.pending) if each.amount}
    currencies |= {each.instrument.currency for each in appraisal.holdings}
    for currency in sorted(currencies - {portfolio.base}):
        dated = quotes.rates(currency).dated_on(portfolio.day)
        if dated and portfolio.day - dated > timedelta(portfolio.settings.price_stale_days):
            message = (
                f"The {currency} rate is from {dated}, {(portfolio.day - dated).days} days old"
            )
            found.append(Problem("stale_rate", message, "Run `openinvest prices refresh`."))
    found += [split.problem for split in unrecorded_splits(portfolio.entries, quotes)]
    found += hundredfold_slips(symbols_in(portfolio.entries), quotes)
    later = len(portfolio.history.entries) - len(portfolio.entries)
    if later and portfolio.is_today:
        message = f"{later} ledger rows are dated after today, {portfolio.day}, and are not counted"
        found.append(Problem("future_rows", message, "Check the clock and the timezone setting."))
    return [*portfolio.problems, *found]


def is_complete(problems: list[Problem]) -> bool:
    return not any(problem.code in INCOMPLETE for problem in problems)


def is_stale(portfolio: Portfolio, holding: HoldingValue) -> bool:
    age = (portfolio.day - holding.price_day).days if holding.price_day else 0
    return not holding.priced or age > portfolio.settings.price_stale_days


def missing_rate(currency: str, base: str) -> Problem:
    hint = f"Run `openinvest prices refresh`, or `openinvest prices set {currency}{base}=X RATE`."
    if not is_currency(currency):
        hint = f"{currency} is not an ISO code{': use CNY' if currency == 'RMB' else ''}."
    message = f"There is no {currency} to {base} rate, so what is held in {currency} is left out"
    return Problem("missing_rate", message, hint)


def _price_problems(portfolio: Portfolio, holding: HoldingValue) -> list[Problem]:
    symbol = holding.symbol
    day = holding.price_day
    hint = f"Run `openinvest prices refresh`, or `openinvest prices set {symbol} PRICE`."
    if not holding.priced:
        quoted = portfolio.quotes.quote_currency(symbol)
        held = holding.instrument.currency
        no_rate = portfolio.quotes.rate(quoted, portfolio.day, held) is None
        lack = f"no {quoted} to {held} rate for its price" if no_rate else "no price"
        used = f"is valued at its last trade, on {day}" if holding.price else "is left out"
        return [Problem("missing_price", f"{symbol} has {lack} and {used}", hint, symbol=symbol)]
    cost = float(portfolio.state.positions[symbol].avg_cost or 0)
    price = holding.price or 0.0
    in_cents = holding.instrument.currency in _QUOTED_IN_CENTS and 30 * price < cost < 300 * price
    if in_cents and not len(portfolio.quotes.trades(symbol)):
        message = f"{symbol} cost {cost:.2f} a unit, but is priced at {price:.2f}"
        hint = "If the cost is in pence or cents, divide avg_cost in portfolio.md by 100."
        return [Problem("unit_slip", message, hint, symbol=symbol)]
    if day and is_stale(portfolio, holding):
        message = f"{symbol}'s price is from {day}, {(portfolio.day - day).days} days old"
        return [Problem("stale_price", message, hint, symbol=symbol)]
    return []
