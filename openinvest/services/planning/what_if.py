"""`what_if`: the account's value if a price, a currency or everything moved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from openinvest.calc.planning.scenarios import Shock, shocked
from openinvest.calc.valuation.appraisal import Appraisal, CashValue, HoldingValue
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.money import (
    ZERO,
    Number,
    grouped,
    parse_currency,
    parse_number,
    parse_positive,
    round_price,
    rounded,
    rounded_or_none,
    tidy,
)
from openinvest.model.symbols import GOLD
from openinvest.risk.spelling import listing
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.holdings import holding_symbol
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace

MAX_PCT = 100_000
_NDQ = "NDQ.AX"


@dataclass(frozen=True, slots=True, kw_only=True)
class Scenario:
    """`pct` moves `symbol`, else `currency`, else every holding. `price` and `rate` win over it.

    `rate` is the base currency per unit of `currency`. The last five are the flags of
    openinvest 0.67, and may be combined with the others.
    """

    symbol: str | None = None
    pct: Number | None = None
    price: Number | None = None
    currency: str | None = None
    rate: Number | None = None
    gold_price: Number | None = None
    gold_pct: Number | None = None
    ndq_price: Number | None = None
    ndq_pct: Number | None = None
    audcny: Number | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class WhatIf:
    """Keys that end in `_cny` are in CNY, and None without that rate; the rest are in the base.

    `breakdown` is by symbol, with `pending:SYMBOL` for open fund orders; `cash` by currency.
    """

    status: str = "ok"
    as_of: date
    base_currency: str
    scenario: str
    current_total: Decimal
    scenario_total: Decimal
    delta: Decimal
    delta_pct: Decimal | None
    current_total_cny: Decimal | None
    scenario_total_cny: Decimal | None
    delta_cny: Decimal | None
    fx: dict[str, Decimal | None]
    breakdown: dict[str, dict[str, Any]]
    cash: dict[str, dict[str, Any]]
    excluded_from_total: list[str]
    complete: bool
    problems: list[Problem] = field(default_factory=list)


def what_if(workspace: Workspace, scenario: Scenario, as_of: date | str | None = None) -> WhatIf:
    """Value the account under a scenario, after a few seconds' try at fetching stale prices."""
    portfolio, fetched = PortfolioManager(workspace).read_fresh(as_of)
    result = what_if_of(portfolio, scenario)
    return replace(result, problems=result.problems + fetched)


def what_if_of(portfolio: Portfolio, scenario: Scenario) -> WhatIf:
    """The same for an account already read."""
    moves = _Moves(portfolio, scenario)
    now = portfolio.appraise()
    rates = moves.rates
    then = shocked(now, Shock(moves.prices, rates))
    view = _View(portfolio, rates)
    totals = view.values(now.total, then.total)
    problems = valuation_problems(portfolio) + moves.problems
    currencies = {each.currency for each in now.cash} | {*rates}
    currencies |= {each.instrument.currency for each in now.holdings}
    pairs = [("AUD", "CNY"), *((code, now.base) for code in sorted(currencies - {now.base}))]
    return WhatIf(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        scenario="; ".join(moves.said) or "nothing moves",
        current_total=rounded(now.total),
        scenario_total=rounded(then.total),
        delta=rounded(then.total - now.total),
        delta_pct=rounded((then.total / now.total - 1) * 100) if now.total > 0 else None,
        current_total_cny=totals["cur_value_cny"],
        scenario_total_cny=totals["scenario_value_cny"],
        delta_cny=totals["delta_cny"],
        fx={key: rate for pair in pairs for key, rate in view.fx(*pair)},
        breakdown={
            a.symbol: view.holding(a, b) for a, b in zip(now.holdings, then.holdings, strict=True)
        }
        | view.pending(now, then),
        cash={a.currency: view.cash(a, b) for a, b in zip(now.cash, then.cash, strict=True)},
        excluded_from_total=excluded_from(now),
        complete=is_complete(problems),
        problems=problems,
    )


def excluded_from(appraisal: Appraisal) -> list[str]:
    """The symbols and currencies that its total leaves out."""
    unvalued = [each.symbol for each in appraisal.holdings if each.value_base is None]
    return unvalued + appraisal.missing_rates


class _Moves:
    """A scenario as factors on prices and rates, and in words."""

    def __init__(self, portfolio: Portfolio, s: Scenario) -> None:
        self.account = portfolio
        self.held = {each.symbol: each for each in portfolio.appraise().holdings}
        self.prices: dict[str, float] = {}
        self.rates: dict[str, float] = {}
        self.said: list[str] = []
        self.problems: list[Problem] = []
        _require_coherent(s)
        if s.currency:
            self._currency(parse_currency(s.currency), s.pct, s.rate, portfolio.base)
        if s.audcny is not None:
            self._currency("AUD", None, s.audcny, "CNY")
        self._reprice_foreign_quotes()
        if s.pct is not None and not s.symbol and not s.currency:
            factor = self._factor("every holding", s.pct)
            self.prices = {symbol: self.prices.get(symbol, 1) * factor for symbol in self.held}
        for symbol, pct, price in (
            (GOLD, s.gold_pct, s.gold_price),
            (_NDQ, s.ndq_pct, s.ndq_price),
        ):
            if (pct, price) != (None, None):
                self._symbol(symbol, pct, price)
        if s.symbol:
            self._symbol(holding_symbol(s.symbol), s.pct, s.price)
        if not self.said:
            hint = "Give --pct, alone or with --symbol or --currency; or --replay FROM..TO."
            self.problems.append(Problem("no_scenario", "Nothing was asked to move", hint))

    def _factor(self, what: str, pct: Number | None) -> float:
        change = parse_number(str(pct).strip().removesuffix("%"), "the percentage")
        if not -100 <= change <= MAX_PCT:
            hint = f"Give a percentage from -100 to {MAX_PCT:,}: -10 is a fall of a tenth."
            raise InvestError(f"{what} cannot move by {grouped(change)}%", hint)
        self.said.append(f"{what} {grouped(change, '+')}%")
        return float(1 + change / 100)

    def _symbol(self, typed: str, pct: Number | None, price: Number | None) -> None:
        symbol = typed if typed in self.held else listing(typed)
        if symbol not in self.held:
            hint = did_you_mean(typed, self.held) or "See `openinvest status` for what is."
            raise InvestError(f"{typed} is not held", hint)
        held = self.held[symbol]
        if held.value_base is None or not held.price:
            hint = f"See `openinvest status`; `openinvest prices set {symbol} PRICE` gives a price."
            raise InvestError(f"{symbol} has no value today to compare with", hint)
        if price is None:
            self.prices[symbol] = self.prices.get(symbol, 1) * self._factor(symbol, pct)
        else:
            level = parse_positive(price, "the price", or_zero=True)
            self.prices[symbol] = float(level) / held.price
            self.said.append(f"{symbol} at {grouped(level)} {held.instrument.currency}")

    def _currency(self, code: str, pct: Number | None, rate: Number | None, into: str) -> None:
        """The base currency moves by moving every other the opposite way."""
        portfolio = self.account
        now = self.account.appraise()
        present = {each.currency for each in (*now.cash, *now.pending) if each.amount}
        present |= {each.instrument.currency for each in now.holdings}
        present |= {self._quoted_in(each) for each in now.holdings}
        if rate is None:
            factor = self._factor(code, pct)
        elif code == into:
            raise InvestError(f"{code} is the base currency", "Move it with --pct, not --rate.")
        elif today := portfolio.quotes.rate(code, portfolio.day, into):
            level = parse_positive(rate, "the rate")
            factor = float(level) / today
            self.said.append(f"{code} at {grouped(level)} {into}")
        else:
            hint = f"Store one with `openinvest prices set {code}{into}=X RATE`."
            raise InvestError(f"there is no {code} to {into} rate to move from", hint)
        if not factor:
            raise InvestError(f"{code} cannot fall to nothing", "Give a fall of under 100%.")
        moved = {code: factor}
        if code == portfolio.base:
            moved = dict.fromkeys({*present, "CNY", "AUD"} - {code}, 1 / factor)
        self.rates |= {each: self.rates.get(each, 1) * by for each, by in moved.items()}
        if not present & moved.keys():
            message = f"Nothing is held in a currency that this move of {code} changes"
            self.problems.append(Problem("no_exposure", message))

    def _reprice_foreign_quotes(self) -> None:
        """Gold held in CNY is priced in dollars, so a move of either changes its price."""
        for symbol, held in self.held.items():
            quoted = self._quoted_in(held)
            own = held.instrument.currency
            self.prices[symbol] = self.rates.get(quoted, 1) / self.rates.get(own, 1)

    def _quoted_in(self, held: HoldingValue) -> str:
        return self.account.quotes.quote_currency(held.symbol)


def _require_coherent(s: Scenario) -> None:
    if s.symbol and s.currency:
        raise InvestError("both a symbol and a currency were given", "Move one at a time.")
    for name, subject, flag, level in (
        ("symbol", s.symbol, "price", s.price),
        ("currency", s.currency, "rate", s.rate),
    ):
        if subject and s.pct is None and level is None:
            raise InvestError(f"no move was given for {subject[:40]}", f"Add --pct or --{flag}.")
        if level is not None and not subject:
            raise InvestError(f"a {flag} needs a {name}", f"Add --{name}.")


class _View:
    """Figures before and after, as the result shows them."""

    def __init__(self, portfolio: Portfolio, rates: Mapping[str, float]) -> None:
        self.account = portfolio
        self.rates = rates

    def rate(self, code: str, into: str) -> tuple[float | None, float | None]:
        now = self.account.quotes.rate(code, self.account.day, into)
        return now, now and now * self.rates.get(code, 1) / self.rates.get(into, 1)

    def fx(self, code: str, into: str) -> Iterator[tuple[str, Decimal | None]]:
        for when, rate in zip(("cur", "scenario"), self.rate(code, into), strict=True):
            yield f"{code}{into}_{when}".lower(), round_price(rate) if rate else None

    def values(self, now: Decimal | None, then: Decimal | None) -> dict[str, Decimal | None]:
        found: dict[str, Decimal | None] = {}
        for suffix, (a, b) in (("", (1, 1)), ("_cny", self.rate(self.account.base, "CNY"))):
            before = None if now is None or not a else now * Decimal(f"{a:.15g}")
            after = None if then is None or not b else then * Decimal(f"{b:.15g}")
            delta = None if before is None or after is None else after - before
            figures = {"cur_value": before, "scenario_value": after, "delta": delta}
            found |= {key + suffix: rounded_or_none(value) for key, value in figures.items()}
        return found

    def holding(self, now: HoldingValue, then: HoldingValue) -> dict[str, Any]:
        found: dict[str, Any] = {"units": tidy(now.units), "currency": now.instrument.currency}
        for key, price in (("cur_price", now.price), ("scenario_price", then.price)):
            found[key] = None if price is None else round_price(price)
        if now.value_base is None:
            found["unavailable"] = "no price" if now.price is None else "no exchange rate"
        elif not now.priced:
            found["valued_at_last_trade"] = True
        return found | self.values(now.value_base, then.value_base)

    def cash(self, now: CashValue, then: CashValue) -> dict[str, Any]:
        return {"amount": now.amount} | self.values(now.value_base, then.value_base)

    def pending(self, now: Appraisal, then: Appraisal) -> dict[str, dict[str, Any]]:
        orders = defaultdict[str, list[tuple[Decimal, Decimal]]](list)
        for a, b in zip(now.pending, then.pending, strict=True):
            if a.value_base is not None and b.value_base is not None:
                orders[a.symbol].append((a.value_base, b.value_base))
        return {
            f"pending:{symbol}": {"in_transit_fund_order": True}
            | self.values(*(sum(side, ZERO) for side in zip(*values, strict=True)))
            for symbol, values in orders.items()
        }
