"""`doctor`'s checks of the books against stored prices."""

from dataclasses import replace
from decimal import Decimal

from openinvest.calc.ledger.instruments import GOLD_BY_GRAM
from openinvest.calc.valuation.appraisal import HoldingValue
from openinvest.model.errors import Problem
from openinvest.model.money import grouped
from openinvest.model.symbols import GOLD, GRAMS_PER_OUNCE
from openinvest.services.books.data_gaps import valuation_problems
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.upkeep.doctor_findings import Examination

_FAULTS = ("missing_rate", "unrecorded_split", "unit_slip", "price_store_unusable")
_OUNCES = ("oz", "ounce", "盎司")


def check_prices(exam: Examination, portfolio: Portfolio) -> None:
    held = portfolio.appraise().holdings
    left_out = {each.symbol for each in held if not each.price}
    of_books = set(portfolio.books.problems)
    problems = [each for each in valuation_problems(portfolio) if each not in of_books]
    for problem in problems:
        unvalued = problem.code == "missing_price" and problem.symbol in left_out
        severity = problem.code in _FAULTS or unvalued
        exam.add("prices", "fault" if severity else "warning", _placed(portfolio, problem))
    for holding in held:
        _check_gold(exam, portfolio, holding)


def _placed(portfolio: Portfolio, problem: Problem) -> Problem:
    """At the row, holding or balance that it is about."""
    if problem.file:
        return problem
    books = portfolio.books
    symbol = problem.symbol or ""
    rows = [entry.activity for entry in portfolio.history.entries if entry.activity.line]
    line = None
    if problem.code == "future_rows":
        line = next((a.line for a in rows if a.day > portfolio.day), None)
    elif problem.code == "unit_slip":
        own = (a for a in rows if a.symbol == symbol and a.price)
        named = (a for a in own if f"{float(a.price or 0):g} on {a.day}" in problem.message)
        line = next((a.line for a in named), None)
    elif symbol and books.file.index(symbol) is None:
        line = next((a.line for a in rows if a.symbol == symbol), None)
    if line:
        return replace(problem, file=str(books.ledger.path), line=line)
    line = books.file.line(symbol) if symbol else _currency_line(portfolio, problem)
    return replace(problem, file=str(books.file.document.path), line=line)


def _currency_line(portfolio: Portfolio, problem: Problem) -> int:
    books = portfolio.books
    words = set(problem.message.split()) - {portfolio.base}
    lines = [books.file.line(currency=code) for code in books.snapshot.cash if code in words]
    lines += [books.file.line(symbol) for symbol, code in books.currencies.items() if code in words]
    if lines:
        return lines[0]
    return 1


def _cost_to_price(portfolio: Portfolio, holding: HoldingValue) -> float | None:
    cost = portfolio.state.positions[holding.symbol].avg_cost
    if cost and holding.priced and holding.price:
        return float(cost) / holding.price
    return None


def _check_gold(exam: Examination, portfolio: Portfolio, holding: HoldingValue) -> None:
    about = holding.instrument
    symbol = holding.symbol
    by_gram = about.proxy_kind == GOLD_BY_GRAM
    listed = portfolio.books.snapshot.holding(symbol)
    if listed is None or not (by_gram or symbol == GOLD):
        return
    label = (listed.unit_label or "").lower()
    ratio = _cost_to_price(portfolio, holding)
    if about.currency != "CNY":
        reason = f"is booked in {about.currency}"
    elif any(word in label for word in _OUNCES):
        reason = f"is counted in {listed.unit_label}"
    elif ratio and ratio > 3:
        reason = f"cost {ratio:.0f} times today's price of a gram"
    else:
        return
    hint = (
        f"An ounce is {GRAMS_PER_OUNCE} grams. If these are ounces, write "
        f"`units: {grouped(listed.units * Decimal(str(GRAMS_PER_OUNCE)))}`, `cost_currency: CNY`, "
        "`unit_label: 克` and the cost of a gram as avg_cost; or `amend` the trades."
    )
    message = f"{symbol} {reason}, but gold is kept in grams and CNY"
    problem = _placed(portfolio, Problem("gold_in_ounces", message, hint, symbol=symbol))
    exam.add("gold_booking", "fault", problem)
