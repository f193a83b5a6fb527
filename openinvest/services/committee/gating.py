"""Putting the amount of a committee's verdict through the risk gate."""

from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal

from openinvest.agents.transcript import ChairVerdict
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.money import ZERO, cash_text, minor_unit, round_cash
from openinvest.services.books.gate import RiskResult, assess_purchase, record_check
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class GatedAmount:
    """Amounts are in the base currency. `rules` are those that cut it, if any did.

    Besides the gate's own, they may be `cash`, `missing_rate` or, for a sale, `holding`.
    """

    asked: Decimal
    allowed: Decimal
    rules: tuple[str, ...]
    summary: str
    decision: str | None = None
    trace_id: str | None = None


def gate_verdict(
    workspace: Workspace, portfolio: Portfolio, symbol: str, said: ChairVerdict
) -> tuple[GatedAmount | None, list[Problem]]:
    """The most of the amount that could be booked today. A purchase's check joins the audit."""
    if not (asked := round_cash(said.amount * _stated_rate(portfolio, said), portfolio.base)):
        return None, []
    if said.verdict in ("TRIM", "SELL"):
        held = [each for each in portfolio.appraise().holdings if each.symbol == symbol]
        value = held[0].value_base if held else ZERO
        allowed = min(asked, round_cash(value or ZERO, portfolio.base))
        return _gated(
            portfolio, asked, allowed, ["missing_rate" if value is None else "holding"]
        ), []
    before = portfolio.at_previous_close()
    currency = portfolio.instrument(symbol).currency
    if not (rate := _rate(before, currency)):
        return _gated(portfolio, asked, ZERO, ["missing_rate"]), []

    def assess(amount: Decimal) -> RiskResult:
        order = Activity(Action.BUY, portfolio.day, currency, symbol, ZERO, None, amount)
        return assess_purchase(workspace, before, order)

    amount = _down(asked / rate, currency)
    risk = assess(amount)
    most = amount if risk.max_amount is None else min(amount, risk.max_amount)
    if risk.refuses and (most == amount or (most and assess(most).refuses)):
        most = ZERO
    allowed = asked if most == amount else _down(most * rate, portfolio.base)
    rules = [finding.rule_id for finding in risk.binding_constraints]
    cap = next(asset.order_cap for asset in risk.case.assets if asset.symbol == symbol)
    if cap and cap < allowed:  # the gate only warns of the user's cap, but advice keeps to it
        allowed = _down(Decimal(str(cap)), portfolio.base)
        rules = ["max_single_invest"]
    cash = risk.case.order.cash if risk.case.order else None
    rules += ["cash"] * (cash is not None and cash < amount)
    problems = record_check(workspace, risk, outcome="checked")
    return _gated(portfolio, asked, allowed, rules, risk), problems


def _gated(
    portfolio: Portfolio,
    asked: Decimal,
    allowed: Decimal,
    rules: list[str],
    risk: RiskResult | None = None,
) -> GatedAmount:
    cut_by = tuple(dict.fromkeys(rules)) if allowed < asked else ()
    summary = f"{cash_text(asked, portfolio.base)} is allowed"
    if risk and risk.findings:
        warnings = dict.fromkeys(finding.rule_id for finding in risk.findings)
        summary += f", with a warning ({', '.join(warnings)})"
    if allowed < asked:
        amounts = (cash_text(each, portfolio.base) for each in (asked, allowed))
        summary = f"{' is cut to '.join(amounts)} ({', '.join(cut_by)})"
    check = (risk.decision.value, risk.trace_id) if risk else ()
    return GatedAmount(asked, allowed, cut_by, summary, *check)


def _stated_rate(portfolio: Portfolio, said: ChairVerdict) -> Decimal:
    rate = _rate(portfolio, said.currency or portfolio.base)
    if rate is None and said.amount:
        hint = f"State the amount as SUGGESTED_ALLOC_{portfolio.base}."
        raise InvestError(f"no {said.currency}/{portfolio.base} rate is stored", hint)
    return rate or ZERO


def _rate(portfolio: Portfolio, currency: str) -> Decimal | None:
    rate = portfolio.quotes.rate(currency, portfolio.day) if currency else None
    if rate:
        return Decimal(f"{rate:.15g}")
    return None


def _down(amount: Decimal, currency: str) -> Decimal:
    return amount.quantize(minor_unit(currency), ROUND_DOWN)
