"""`what_if`: the account's value if a price, a currency or everything moved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from openinvest.calc.planning.scenarios import Shock, shocked
from openinvest.calc.prices.conversion import rate_hint
from openinvest.calc.valuation.appraisal import Appraisal, CashValue, HoldingValue
from openinvest.calc.valuation.totals import left_out, total_assets
from openinvest.model.errors import InvestError, Problem, did_you_mean
from openinvest.model.messages import Command, Flag, Joined, Message, listed
from openinvest.model.money import (
    Number,
    at_rate,
    grouped,
    parse_currency,
    parse_number,
    parse_positive,
    round_cash,
    round_cash_or_none,
    round_price,
    rounded,
    tidy,
)
from openinvest.model.symbols import GOLD
from openinvest.services.books.data_gaps import is_complete, valuation_problems
from openinvest.services.books.manager import PortfolioManager
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.symbols import symbols_of
from openinvest.services.books.workspace import Workspace

MAX_PCT = 100_000
_NDQ = "NDQ.AX"


@dataclass(frozen=True, slots=True, kw_only=True)
class Scenario:
    """What is to move.

    `pct` moves `symbol`, else `currency`, else every holding. `price` and `rate` win over it.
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
    """The account's value now and under a scenario. A total that is unknown is None.

    Keys that end in `_cny` are in CNY, and None without that rate; the rest are in the base.
    `breakdown` is by symbol, with `pending:SYMBOL` for open fund orders; `cash` by currency.
    `scope` names the accounts valued, and is None for the whole portfolio.
    """

    status: str = "ok"
    as_of: date
    base_currency: str
    scenario: str
    current_total: Decimal | None
    scenario_total: Decimal | None
    delta: Decimal | None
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
    scope: list[str] | None = None


def what_if(
    workspace: Workspace,
    scenario: Scenario,
    as_of: date | str | None = None,
    *,
    account: str | Sequence[str] | None = None,
    owner: str | None = None,
) -> WhatIf:
    """Value the account under a scenario, after a few seconds' try at fetching stale prices."""
    portfolio, fetched = PortfolioManager(workspace).read_fresh(as_of)
    portfolio = portfolio.of(account, owner)
    result = what_if_of(portfolio, scenario)
    return replace(result, problems=result.problems + portfolio.own_problems(fetched))


def what_if_of(portfolio: Portfolio, scenario: Scenario) -> WhatIf:
    """Value a portfolio that is already read under a scenario."""
    moves = _Moves(portfolio, scenario)
    now = portfolio.appraise()
    rates = moves.rates
    then = shocked(now, Shock(moves.prices, rates))
    view = _View(portfolio, rates)
    if total_assets(now) is None:
        totals = view.values(None, None)
    else:
        totals = view.values(now.total, then.total)
    delta_pct = None
    if now.total > 0:
        delta_pct = rounded((then.total / now.total - 1) * 100)
    holdings = zip(now.holdings, then.holdings, strict=True)
    breakdown = {before.symbol: view.holding(before, after) for before, after in holdings}
    problems = valuation_problems(portfolio) + moves.problems
    currencies = {each.currency for each in now.cash} | {*rates}
    currencies |= {each.instrument.currency for each in now.holdings}
    pairs = [("AUD", "CNY"), *((code, now.base) for code in sorted(currencies - {now.base}))]
    return WhatIf(
        as_of=portfolio.day,
        base_currency=portfolio.base,
        scenario=Joined("; ", moves.said) or Message("nothing moves"),
        current_total=totals["cur_value"],
        scenario_total=totals["scenario_value"],
        delta=totals["delta"],
        delta_pct=delta_pct,
        current_total_cny=totals["cur_value_cny"],
        scenario_total_cny=totals["scenario_value_cny"],
        delta_cny=totals["delta_cny"],
        fx={key: rate for pair in pairs for key, rate in view.fx(*pair)},
        breakdown=breakdown | view.pending(now, then),
        cash={a.currency: view.cash(a, b) for a, b in zip(now.cash, then.cash, strict=True)},
        excluded_from_total=excluded_from(now),
        complete=is_complete(problems),
        problems=problems,
        scope=portfolio.scope_names,
    )


def excluded_from(appraisal: Appraisal) -> list[str]:
    """List the symbols and currencies that an appraisal's total leaves out."""
    return left_out(appraisal)


class _Moves:
    """A scenario as factors on prices and rates, and in words."""

    def __init__(self, portfolio: Portfolio, scenario: Scenario) -> None:
        self.portfolio = portfolio
        self.held = {each.symbol: each for each in portfolio.appraise().holdings}
        self.prices: dict[str, float] = {}
        self.rates: dict[str, float] = {}
        self.said: list[str] = []
        self.problems: list[Problem] = []
        _require_coherent(scenario)
        self._move_currencies(scenario)
        self._move_prices(scenario)
        if not self.said:
            hint = Message(
                "Give {pct}, alone or with {symbol} or {currency}; or {replay}.",
                pct=Flag("pct"),
                symbol=Flag("symbol"),
                currency=Flag("currency"),
                replay=Flag("replay", "FROM..TO"),
            )
            self.problems.append(Problem("no_scenario", Message("Nothing was asked to move"), hint))

    def _move_currencies(self, scenario: Scenario) -> None:
        """Set the rates' factors. They move a holding priced in another currency, as gold is."""
        if scenario.currency:
            code = parse_currency(scenario.currency)
            self._currency(code, scenario.pct, scenario.rate, self.portfolio.base)
        if scenario.audcny is not None:
            self._currency("AUD", None, scenario.audcny, "CNY")
        for symbol, held in self.held.items():
            quoted = self.portfolio.quotes.quote_currency(symbol)
            own = held.instrument.currency
            self.prices[symbol] = self.rates.get(quoted, 1) / self.rates.get(own, 1)

    def _move_prices(self, scenario: Scenario) -> None:
        if scenario.pct is not None and not scenario.symbol and not scenario.currency:
            factor = self._factor(Message("every holding"), scenario.pct)
            self.prices = {symbol: each * factor for symbol, each in self.prices.items()}
        if scenario.gold_pct is not None or scenario.gold_price is not None:
            self._symbol(GOLD, scenario.gold_pct, scenario.gold_price)
        if scenario.ndq_pct is not None or scenario.ndq_price is not None:
            self._symbol(_NDQ, scenario.ndq_pct, scenario.ndq_price)
        if scenario.symbol:
            self._symbol(scenario.symbol, scenario.pct, scenario.price)

    def _factor(self, what: str, pct: Number | None) -> float:
        change = parse_number(str(pct).strip().removesuffix("%"), Message("the percentage"))
        if not -100 <= change <= MAX_PCT:
            message = Message("{what} cannot move by {change}%", what=what, change=grouped(change))
            hint = Message(
                "Give a percentage from -100 to {most:,}: -10 is a fall of a tenth.", most=MAX_PCT
            )
            raise InvestError(message, hint)
        self.said.append(Message("{what} {change}%", what=what, change=grouped(change, "+")))
        return float(1 + change / 100)

    def _level(self, what: str, level: Decimal, currency: str) -> float:
        said = Message(
            "{what} at {level} {currency}", what=what, level=grouped(level), currency=currency
        )
        self.said.append(said)
        return float(level)

    def _symbol(self, text: str, pct: Number | None, price: Number | None) -> None:
        symbol = symbols_of(self.portfolio).resolve(text)
        if symbol not in self.held:
            near = did_you_mean(symbol, self.held)
            hint = near or Message("See {command} for what is.", command=Command("status"))
            if names := self.portfolio.scope_names:
                where = listed(names)
                reason = Message("{symbol} is not held in {where}", symbol=symbol, where=where)
                raise InvestError(reason, hint)
            raise InvestError(Message("{symbol} is not held", symbol=symbol), hint)
        held = self.held[symbol]
        if held.value_base is None or not held.price:
            message = Message("{symbol} has no value today to compare with", symbol=symbol)
            hint = Message(
                "See {status}; {set_price} gives a price.",
                status=Command("status"),
                set_price=Command("prices set", symbol, "PRICE"),
            )
            raise InvestError(message, hint)
        if price is None:
            self.prices[symbol] *= self._factor(symbol, pct)
        else:
            level = parse_positive(price, Message("the price"), or_zero=True)
            self.prices[symbol] = self._level(symbol, level, held.instrument.currency) / held.price

    def _currency(self, code: str, pct: Number | None, rate: Number | None, into: str) -> None:
        """Move a currency. The base currency moves by moving every other the opposite way."""
        factor = self._currency_factor(code, pct, rate, into)
        if not factor:
            message = Message("{currency} cannot fall to nothing", currency=code)
            raise InvestError(message, Message("Give a fall of under 100%."))
        present = self._currencies_present()
        moved = {code: factor}
        if code == self.portfolio.base:
            moved = dict.fromkeys({*present, "CNY", "AUD"} - {code}, 1 / factor)
        self.rates |= {each: self.rates.get(each, 1) * by for each, by in moved.items()}
        if not present & moved.keys():
            message = Message(
                "Nothing is held in a currency that this move of {currency} changes", currency=code
            )
            self.problems.append(Problem("no_exposure", message))

    def _currency_factor(
        self, code: str, pct: Number | None, rate: Number | None, into: str
    ) -> float:
        if rate is None:
            return self._factor(code, pct)
        if code == into:
            hint = Message("Move it with {pct}, not {rate}.", pct=Flag("pct"), rate=Flag("rate"))
            raise InvestError(Message("{currency} is the base currency", currency=code), hint)
        today = self.portfolio.quotes.rate(code, self.portfolio.day, into)
        if not today:
            message = Message(
                "there is no {currency} to {into} rate to move from", currency=code, into=into
            )
            raise InvestError(message, rate_hint(code, into))
        return self._level(code, parse_positive(rate, Message("the rate")), into) / today

    def _currencies_present(self) -> set[str]:
        now = self.portfolio.appraise()
        present = {each.currency for each in (*now.cash, *now.pending) if each.amount}
        present |= {each.instrument.currency for each in now.holdings}
        present |= {self.portfolio.quotes.quote_currency(symbol) for symbol in self.held}
        return present


def _require_coherent(scenario: Scenario) -> None:
    if scenario.symbol and scenario.currency:
        message = Message("both a symbol and a currency were given")
        raise InvestError(message, Message("Move one at a time."))
    if scenario.pct is None:
        if scenario.symbol and scenario.price is None:
            raise _no_move(scenario.symbol, Flag("price"))
        if scenario.currency and scenario.rate is None:
            raise _no_move(scenario.currency, Flag("rate"))
    if scenario.price is not None and not scenario.symbol:
        hint = Message("Add {flag}.", flag=Flag("symbol"))
        raise InvestError(Message("a price needs a symbol"), hint)
    if scenario.rate is not None and not scenario.currency:
        hint = Message("Add {flag}.", flag=Flag("currency"))
        raise InvestError(Message("a rate needs a currency"), hint)


def _no_move(subject: str, level: Flag) -> InvestError:
    message = Message("no move was given for {subject}", subject=subject[:40])
    return InvestError(message, Message("Add {pct} or {level}.", pct=Flag("pct"), level=level))


class _View:
    """Figures before and after, as the result shows them."""

    def __init__(self, portfolio: Portfolio, rates: Mapping[str, float]) -> None:
        self.portfolio = portfolio
        self.rates = rates

    def rate(self, code: str, into: str) -> tuple[float | None, float | None]:
        """Give a rate now and under the scenario."""
        now = self.portfolio.quotes.rate(code, self.portfolio.day, into)
        if not now:
            return None, None
        return now, now * self.rates.get(code, 1) / self.rates.get(into, 1)

    def fx(self, code: str, into: str) -> Iterator[tuple[str, Decimal | None]]:
        now, then = self.rate(code, into)
        pair = f"{code}{into}".lower()
        yield f"{pair}_cur", _price(now)
        yield f"{pair}_scenario", _price(then)

    def values(self, now: Decimal | None, then: Decimal | None) -> dict[str, Decimal | None]:
        """Give a value now, under the scenario, and its change: in the base currency and in CNY."""
        base = self.portfolio.base
        rate_now, rate_then = self.rate(base, "CNY")
        in_cny = _change(at_rate(now, rate_now), at_rate(then, rate_then), "CNY")
        return _change(now, then, base) | {f"{key}_cny": each for key, each in in_cny.items()}

    def holding(self, now: HoldingValue, then: HoldingValue) -> dict[str, Any]:
        found: dict[str, Any] = {
            "units": tidy(now.units),
            "currency": now.instrument.currency,
            "cur_price": _price(now.price),
            "scenario_price": _price(then.price),
        }
        if now.value_base is None and now.price is None:
            found["unavailable"] = Message("no price")
        elif now.value_base is None:
            found["unavailable"] = Message("no exchange rate")
        elif not now.priced:
            found["valued_at_last_trade"] = True
        return found | self.values(now.value_base, then.value_base)

    def cash(self, now: CashValue, then: CashValue) -> dict[str, Any]:
        return {"amount": now.amount} | self.values(now.value_base, then.value_base)

    def pending(self, now: Appraisal, then: Appraisal) -> dict[str, dict[str, Any]]:
        """Give each fund's open orders, added up."""
        worth_now = defaultdict[str, Decimal](Decimal)
        worth_then = defaultdict[str, Decimal](Decimal)
        for before, after in zip(now.pending, then.pending, strict=True):
            if before.value_base is not None and after.value_base is not None:
                worth_now[before.symbol] += before.value_base
                worth_then[before.symbol] += after.value_base
        return {
            f"pending:{symbol}": {"in_transit_fund_order": True}
            | self.values(worth_now[symbol], worth_then[symbol])
            for symbol in worth_now
        }


def _change(now: Decimal | None, then: Decimal | None, currency: str) -> dict[str, Decimal | None]:
    delta = None
    if now is not None and then is not None:
        delta = round_cash(then - now, currency)
    return {
        "cur_value": round_cash_or_none(now, currency),
        "scenario_value": round_cash_or_none(then, currency),
        "delta": delta,
    }


def _price(price: float | None) -> Decimal | None:
    if price is None:
        return None
    return round_price(price)
