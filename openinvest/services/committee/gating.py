"""Putting the amount of a committee's verdict through the risk gate."""

from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Decimal

from openinvest.agents.transcript import ChairVerdict
from openinvest.calc.prices.conversion import convert
from openinvest.model.activity import Action, Activity
from openinvest.model.errors import InvestError, Problem
from openinvest.model.judgment import DIRECTION
from openinvest.model.messages import Message, listed
from openinvest.model.money import ONE, ZERO, as_decimal, cash_text, minor_unit, round_cash
from openinvest.services.books.gate import RiskResult, assess_purchase, buyers, record_check
from openinvest.services.books.own_rules.facts import rules_in_force
from openinvest.services.books.portfolio import Portfolio
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class GatedAmount:
    """The amount that a verdict asked for, and what is allowed of it, in the base currency.

    `rules` are those that cut it, if any did. Besides the gate's own, they may be `cash`,
    `missing_rate` or, for a sale, `holding`.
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
    """Find the most of the amount that could be booked today. A buy's check joins the audit."""
    asked = _in_base(portfolio, said)
    if not asked:
        return _gate_no_amount(workspace, portfolio, symbol, said), []
    if said.verdict in ("TRIM", "SELL"):
        return _gate_sale(portfolio, symbol, asked), []
    return _gate_purchase(workspace, portfolio, symbol, asked)


def _gate_no_amount(
    workspace: Workspace, portfolio: Portfolio, symbol: str, said: ChairVerdict
) -> GatedAmount | None:
    """Stop a call to buy what is blocklisted, even though it names no amount."""
    if DIRECTION[said.verdict.lower()] <= 0:
        return None
    proxy = portfolio.instrument(symbol).price_symbol
    if not rules_in_force(workspace, portfolio).is_blocked(symbol, proxy):
        return None
    return GatedAmount(ZERO, ZERO, ("blocklist",), Message("nothing is allowed (blocklist)"))


def _gate_sale(portfolio: Portfolio, symbol: str, asked: Decimal) -> GatedAmount:
    measured, _ = portfolio.with_unrecorded_splits()  # the fact sheet names them
    values = {each.symbol: each.value_base for each in measured.appraise().holdings}
    value = values.get(symbol, ZERO)
    if value is None:
        return _gated(portfolio, asked, ZERO, ["missing_rate"])
    return _gated(portfolio, asked, min(asked, round_cash(value, portfolio.base)), ["holding"])


def _gate_purchase(
    workspace: Workspace, portfolio: Portfolio, symbol: str, asked: Decimal
) -> tuple[GatedAmount, list[Problem]]:
    before = portfolio.at_previous_close()
    currency = portfolio.instrument(symbol).currency
    rate = convert(before.quotes, ONE, currency, before.day).amount if currency else None
    if not rate:
        return _gated(portfolio, asked, ZERO, ["missing_rate"]), []

    def assess(amount: Decimal) -> RiskResult:
        order = Activity(Action.BUY, portfolio.day, currency, symbol, ZERO, None, amount)
        order = replace(order, account=buyers(portfolio, currency)[0])
        return assess_purchase(workspace, before, order, may_borrow=False)

    amount = _down(asked / rate, currency)
    risk = assess(amount)
    most = amount
    if risk.max_amount is not None:
        most = min(amount, risk.max_amount)
    if risk.refuses and (most == amount or (most and assess(most).refuses)):
        most = ZERO
    allowed = asked
    if most != amount:
        allowed = _down(most * rate, portfolio.base)
    rules = [finding.rule_id for finding in risk.binding_constraints]
    cap = next(asset.order_cap for asset in risk.case.assets if asset.symbol == symbol)
    if cap and cap < allowed:  # the gate only warns of the user's cap, but advice keeps to it
        allowed = _down(as_decimal(cap), portfolio.base)
        rules = ["max_single_invest"]
    order = risk.case.order
    if order and order.cash is not None and order.cash < amount:
        rules.append("cash")
    problems = record_check(workspace, risk, outcome="checked")
    return _gated(portfolio, asked, allowed, rules, risk), problems


def _gated(
    portfolio: Portfolio,
    asked: Decimal,
    allowed: Decimal,
    rules: list[str],
    risk: RiskResult | None = None,
) -> GatedAmount:
    amount = cash_text(asked, portfolio.base)
    cut_by: tuple[str, ...] = ()
    if allowed < asked:
        cut_by = tuple(dict.fromkeys(rules))
        summary = Message(
            "{amount} is cut to {allowed} ({rules})",
            amount=amount,
            allowed=cash_text(allowed, portfolio.base),
            rules=listed(cut_by),
        )
    elif risk and risk.findings:
        warnings = dict.fromkeys(finding.rule_id for finding in risk.findings)
        summary = Message(
            "{amount} is allowed, with a warning ({rules})", amount=amount, rules=listed(warnings)
        )
    else:
        summary = Message("{amount} is allowed", amount=amount)
    if risk is None:
        return GatedAmount(asked, allowed, cut_by, summary)
    return GatedAmount(asked, allowed, cut_by, summary, risk.decision.value, risk.trace_id)


def _in_base(portfolio: Portfolio, said: ChairVerdict) -> Decimal:
    currency = said.currency or portfolio.base
    amount = convert(portfolio.quotes, said.amount, currency, portfolio.day).rounded
    if amount is None:
        message = Message(
            "no {currency}/{base} rate is stored", currency=currency, base=portfolio.base
        )
        hint = Message("State the amount as SUGGESTED_ALLOC_{base}.", base=portfolio.base)
        raise InvestError(message, hint)
    return amount


def _down(amount: Decimal, currency: str) -> Decimal:
    return amount.quantize(minor_unit(currency), ROUND_DOWN)
